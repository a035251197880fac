"""The views of the Jury comparison page."""

from typing import Any

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.text import shorten
from judgeforge_core.services import access
from judgeforge_core.services.analysis import cascade_study, jury_choice, jury_insight, jury_members
from judgeforge_core.services.analysis.cascade_study import Study
from judgeforge_core.services.analysis.jury_choice import Choice
from judgeforge_core.services.analysis.ratings_table import Column, RatingsTable, Reference
from judgeforge_core.services.analysis.scorecards import scorecard as card_of
from judgeforge_core.services.analysis.sentences import cascades as cascade_sentences
from judgeforge_core.services.analysis.sentences import juries as jury_sentences
from judgeforge_core.stats.jury_options import Option
from judgeforge_core.ui.common import charts, drafts, text, urls
from judgeforge_core.ui.lab import cascade_view, jury_saving, scorecard

_KINDS = {"single": "single judge", "vote": "vote", "calibrated": "calibrated"}
_CROSS_VALIDATED = (
    "Cross-validated: each option is chosen and trained on four fifths of the labels, and scored on the rest. "
    "A tie or a judge error counts as a guess."
)
_HEADLINES = {
    "best_single": "The best single judge",
    "vote": "A vote of all",
    "calibrated": "A calibrated jury of all",
}


def put_members_in_address() -> None:
    st.query_params.update(members=st.session_state["members"])


def warn_of_missing(reasons: dict[str, str]) -> None:
    for note in jury_members.notes(reasons):
        text.alert("warning", note)


def show_choice(found: Choice) -> None:
    options = found.options
    text.lead(found.conclusion, opening=jury_sentences.what_to_use(found))
    basis = f"Against {found.reference.name}, on the items that all were asked. {wording.basis(found.basis)}"
    if not options.recommended_option:
        urls.link("review", "Label more items", metric=found.ratings.metric.name)
        text.how_we_know(basis)
        return
    has_costs = options.cost_unit == "money" and any(option.cost for option in options.options)
    best = found.names(options.best_single)
    study = cascade_study.beside(found.ratings, best, found.members, found.reference) if has_costs else None
    _offer_to_save(found, options.recommended_option)
    if has_costs:
        _kappa_against_cost(found, study)
    listed = {f"Recommended: {found.describe(options.recommended_option)}": options.recommended_option}
    listed |= {label: getattr(options, key) for key, label in _HEADLINES.items()}
    text.table([{"Option": label} | _figures(option) for label, option in listed.items()])
    if study:
        said = f"A cascade up to {study.final.name}: {study.conclusion}"
        text.say(wording.sentences(said, cascade_sentences.agreement(study)))
        about = {"metric": found.ratings.metric.name, "final": study.final.name}
        urls.link("jury", "See the cascade", view=cascade_view.TITLE, **about)
    with text.how_we_know(basis, _CROSS_VALIDATED):
        _overlap(found)


def _overlap(found: Choice) -> None:
    """Show how much the members add to each other."""
    options, votes = found.options, found.votes
    if votes.value is not None and len(found.members) > 1:
        text.say(
            f"Effective votes: the {len(found.members)} judges are worth "
            f"{wording.figure(votes.value, votes.interval, 1)} independent ones, since they make some of the "
            f"same mistakes (n={votes.n:,})."
        )
    if options.losses:
        text.say("What is lost by dropping each member, in kappa. Below zero, the jury is better off without it.")
        singles = {option.members[0]: option for option in options.options if option.method == "single"}
        text.table(
            [
                {
                    "Member": found.members[loss.member].name,
                    "Its kappa alone": wording.figure(
                        singles[loss.member].kappa.value, singles[loss.member].kappa.interval
                    )
                    if loss.member in singles
                    else None,
                    "Lost from the vote": wording.figure(loss.vote.value, loss.vote.interval),
                    "Lost from the calibrated jury": wording.figure(loss.calibrated.value, loss.calibrated.interval),
                }
                for loss in options.losses
            ]
        )


def show_agreement(ratings: RatingsTable, members: list[Column], reference: Reference) -> None:
    insight = jury_insight.insight(ratings, members)
    text.lead(insight.finding)
    if len(insight.tendencies) > 1:
        text.note("Also: " + "; ".join(f"{name} is {way}" for name, way in insight.tendencies.items()) + ".")
    pairs = jury_insight.pairs(ratings, members, reference)
    order = list(dict.fromkeys(name for pair in pairs for name in (pair.a, pair.b)))
    rows = [
        {
            "a": p.a,
            "b": p.b,
            "kappa": p.kappa,
            "shown": wording.figure(p.kappa) if p.kappa is not None else "–",
            "n": p.n,
        }
        for p in pairs
    ]
    charts.kappa_matrix(rows, order)
    text.heading("One pair")
    references = {reference.name: reference} if reference.n else {}
    references |= {member.name: Reference(member.name, member.values, member) for member in members}
    with st.container(horizontal=True):
        first = references[urls.pick("Rows", list(references), "a", resets=["cell", "page"])]
        others = {member.name: member for member in members if member is not first.column}
        second = others[urls.pick("Columns", list(others), "b", resets=["cell", "page"])]
    scorecard.show(ratings, card_of(ratings, second, first))


def _offer_to_save(found: Choice, recommended: Option) -> None:
    if not access.may("edit"):
        return
    named = {found.describe(option): option for option in (recommended, *found.options.options)}
    first, metric = next(iter(named)), found.ratings.metric.name
    draft = drafts.open_form("recommendation", metric, stored=None)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = st.selectbox(
            "Option", list(named), format_func=lambda each: f"{each} (recommended)" if each == first else each
        )
        name = st.text_input("Save as the jury", f"{metric[:80]}-choice", 100, width=260, **draft.widget("name"))
        pressed = st.button("Save", type="primary")
    jury_saving.save(
        draft,
        name,
        chosen,
        lambda overwrite: jury_choice.save(found, named[chosen], name, overwrite=overwrite),
        pressed=pressed,
    )


def _figures(option: Option) -> dict[str, object]:
    return {
        "Kappa": wording.figure(option.kappa.value, option.kappa.interval),
        "n": option.kappa.n,
        "No verdict": option.no_verdict,
    }


def _short_name(found: Choice, option: Option) -> str:
    """Name a point by its members. Its shape tells how they are combined."""
    names = found.names(option)
    who = f"all {len(names)}" if 2 < len(names) == len(found.members) else shorten(" + ".join(names), 40)
    return f"{who} (recommended)" if option == found.options.recommended_option else who


def _kappa_against_cost(found: Choice, study: Study | None) -> None:
    rows: list[dict[str, Any]] = [
        {
            "option": found.describe(option),
            "name": _short_name(found, option),
            "kind": _KINDS[option.method],
            "cost": option.cost * 1000,
            "kappa": round(option.kappa.value, 2),
            "low": option.kappa.interval[0],
            "high": option.kappa.interval[1],
            "best": option == found.options.recommended_option,
        }
        for option in found.options.options
        if option.kappa.value is not None and option.kappa.interval
    ]
    if study and study.cards and study.costs and (kappa := study.cards[0].headline).value is not None:
        point = {"option": f"a cascade up to {study.final.name}", "name": "cascade", "kind": "cascade", "best": False}
        rows.append(point | {"cost": study.costs[0] * 1000, "kappa": round(kappa.value, 2)})
    # Where names would overlap, the earlier row keeps its own.
    rows.sort(key=lambda row: (not row["best"], row["kind"] not in (_KINDS["single"], "cascade")))
    charts.kappa_against_cost(rows, [*_KINDS.values(), "cascade"])
