"""How far the reviewers agree with each other, the conflicts that are left to settle, and the settled ones."""

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset, StoredItem
from judgeforge_core.domain.markdown import plain
from judgeforge_core.domain.metrics import Metric, Value
from judgeforge_core.domain.scores import Review
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.services.analysis import agreement, load_ratings
from judgeforge_core.services.analysis.ratings_table import RatingsTable
from judgeforge_core.services.catalog import explorer
from judgeforge_core.services.review import labelling
from judgeforge_core.ui.common import controls, items, text, urls
from judgeforge_core.ui.lab import review_desk, scorecard

PAGE = 3
SETTLEMENTS_A_PAGE = 10
_OUTCOME = "outcome of settling"
_REVIEWERS = {"skilled": "Skilled reviewers", "expert": "Experts", "crowd": "Crowd workers"}


def show(dataset: Dataset, metric: Versioned[Metric], name: str) -> None:
    ratings = load_ratings.load(dataset, metric, lanes=labelling.ALL_LANES)
    _agreement(dataset, metric, ratings)
    with st.container():  # always takes one place, so that the widgets below keep theirs
        if outcome := st.session_state.pop(_OUTCOME, None):
            text.alert(*outcome)
    _conflicts(ratings, name)
    _settlements(dataset, metric, name)


def _agreement(dataset: Dataset, metric: Versioned[Metric], ratings: RatingsTable) -> None:
    people = agreement.among_people(ratings)
    if not people:
        st.info("No item has labels from two people yet. A set share of each lane goes to a second reviewer.")
        return
    text.lead(people.ceiling())
    if people.warning:
        text.alert("warning", people.warning)
    rows = [{"Pair": f"{pair.against} and {pair.name}"} | scorecard.agreement_cells(pair) for pair in people.pairs]
    text.table(rows)
    text.how_we_know(
        text.KAPPA, "Krippendorff's alpha is the same idea for several people.", label="What kappa and alpha mean"
    )
    _alternative_annotator_test(dataset, metric)


def _alternative_annotator_test(dataset: Dataset, metric: Versioned[Metric]) -> None:
    opened = st.expander("Could a judge stand in for a person? (the alternative annotator test)", on_change="rerun")
    if not opened.open:
        return
    with opened:
        ratings = load_ratings.load(dataset, metric, look="Alternative annotator test")
        st.caption(
            "Each person is left out in turn. The judge passes when it matches the others about as well as at "
            "least half of the people do."
        )
        kind = st.selectbox(
            "The people are",
            list(_REVIEWERS),
            format_func=lambda each: _REVIEWERS[each],
            width=260,
            help="The dearer the people, the more slack the judge gets.",
        )
        tests = {
            column.name: test
            for column in ratings.judges
            if (test := agreement.could_replace_a_person(ratings, column, kind))
        }
        text.table(
            [
                {
                    "Judge": judge,
                    "Result": test.undefined or ("passes" if test.passed else "does not pass"),
                    "Holds against": f"{sum(c.holds for c in test.contests)} of {len(test.contests)}",
                    "Items": max((c.judge_wins.n for c in test.contests), default=0),
                }
                for judge, test in tests.items()
            ]
        )


def _conflicts(ratings: RatingsTable, name: str) -> None:
    rows, metric = labelling.conflicts(ratings), ratings.metric.spec
    if len(ratings.people) > 1:
        text.heading(f"{wording.count(len(rows), 'conflict')} to settle")
    if rows:
        st.caption(
            "The label that you choose becomes the reference. The reviewers' own labels stay as they are."
            if name
            else "Type your name above to settle them."
        )
    shown = rows[urls.page_of(len(rows), PAGE)]
    stored = explorer.stored_items([ratings.rows[row].item_pk for row in shown])
    for row in shown:
        item = stored[ratings.rows[row].item_pk]
        said = {
            person.name: (person.by_order["AB"][row], person.notes[row])
            for person in ratings.people
            if row in person.notes
        }
        with st.container(border=True):
            text.note(review_desk.name_of(item, metric))
            items.to_label(item, metric)
            st.text("\n".join(f"{who}: {metric.show(value)}. {note}" for who, (value, note) in said.items()))
            with st.container(horizontal=True):
                for value in (
                    metric.grades
                    if 0 < len(metric.grades) <= 11
                    else dict.fromkeys(value for value, _ in said.values())
                ):
                    label = plain(f"Settle as {metric.show(value)}")
                    controls.button(
                        label,
                        key=f"settle:{item.id}:{item.answer_since}:{ratings.metric.schema_version}:{value}",
                        disabled=not name,
                        on_click=_settle,
                        args=(item, ratings.metric, name, value),
                    )


def _settle(item: StoredItem, metric: Versioned[Metric], name: str, value: Value) -> None:
    if change := labelling.settle(item, metric, name, value):
        kept = f"Your settlement is kept for the earlier {change}, and does not count for the new one."
        st.session_state[_OUTCOME] = ("warning", f"{review_desk.describe_change(change, item)} {kept}")
    else:
        st.session_state[_OUTCOME] = (
            "success",
            f"{review_desk.name_of(item, metric.spec)} is settled as {metric.spec.show(value)}.",
        )


def _settlements(dataset: Dataset, metric: Versioned[Metric], name: str) -> None:
    settled = labelling.settlements(dataset, metric)
    if not settled:
        return
    text.heading(wording.count(len(settled), "settlement"))
    if not name:
        st.caption("Type your name above to take one back.")
    for each in settled[urls.page_of(len(settled), SETTLEMENTS_A_PAGE, "settled_page")]:
        with st.container(horizontal=True, vertical_alignment="center"):
            urls.link("explorer", f"{wording.unit(metric.spec, 'item').capitalize()} {each.item_id}", item=each.item_id)
            st.text(f"Settled as {metric.spec.show(each.value)} by {each.rater}, {wording.moment(each.rated_at)}")
            controls.button(
                "Take back", key=f"unsettle:{each.id}", disabled=not name, on_click=_unsettle, args=(each, name)
            )


def _unsettle(settlement: Review, name: str) -> None:
    labelling.unsettle(settlement, name)
    st.session_state[_OUTCOME] = ("success", f"The settlement of item {settlement.item_id} is taken back.")
