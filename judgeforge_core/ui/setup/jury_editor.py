"""Add or edit a jury: its members, its quorum, and how each metric is combined."""

from functools import partial

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.juries import STRATEGIES, Jury
from judgeforge_core.domain.markdown import plain
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.services.analysis import jury_choice, load_ratings
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.setup import definitions
from judgeforge_core.ui.common import controls, frame, text, urls
from judgeforge_core.ui.setup import editing, replacing


def show() -> None:
    st.caption("A jury is not automatically better than its best member. Measure it before you pay for it.")
    urls.link("jury", "Jury comparison")
    draft = editing.choose("Jury", definitions.listing(Jury, archived=True), "jury", "New jury…")
    opened, catalog = draft.opened, Catalog()
    name = opened.name if opened else st.text_input("Name", max_chars=100, **draft.widget("name"))
    before = opened.spec.judges if opened else ()
    left, right = st.columns([3, 1])
    members = left.multiselect(
        "Members",
        list(dict.fromkeys([*before, *(judge.name for judge in catalog.every(Judge))])),
        before,
        **draft.widget("members"),
    )
    quorum = right.number_input(
        "Quorum",
        1,
        25,
        None,
        placeholder="Over half",
        help="How many members must give a verdict.",
        **draft.following("quorum", opened.spec.quorum if opened else None),
    )
    strategies = {m: s for m, s in opened.spec.strategies.items() if not catalog.find(Metric, m)} if opened else {}
    with st.expander("How each metric is combined"):
        slots = st.columns(3)
        for place, metric in enumerate(each.spec for each in catalog.every(Metric) if each.spec.type != "text"):
            suitable = STRATEGIES[metric.type]
            now = opened.spec.strategy(metric) if opened else suitable[0]
            chosen = slots[place % 3].selectbox(
                plain(metric.name), suitable, suitable.index(now), **draft.widget(f"strategy:{metric.name}")
            )
            if chosen != suitable[0] or (opened and metric.name in opened.spec.strategies):
                strategies[metric.name] = chosen
    label = editing.version_note(draft)
    editing.show_affected_monitors(opened)
    if opened:
        replacing.offer_for(opened.id)
    build = partial(Jury.parse, name=name, judges=members, quorum=quorum, strategies=strategies)
    editing.save_buttons(draft, build, partial(definitions.save, label=label))
    if draft.stored:
        with text.problems():
            _calibrations(draft, draft.stored, catalog)
    editing.show_versions(opened)


def _calibrations(draft: editing.Editor[Jury], jury: Versioned[Jury], catalog: Catalog) -> None:
    text.heading("Calibration")
    st.caption(
        "Learns from a golden set's dev labels how the members' values map to the human grade. It pays most on "
        "graded scales."
    )
    for name in (name for name, strategy in jury.spec.strategies.items() if strategy == "calibrated"):
        if not (metric := catalog.find(Metric, name)):
            continue
        standing = jury_choice.standing_now(jury, metric)
        if standing.problem or not standing.stored:
            text.alert(
                "warning",
                f"{name}: {standing.problem} The jury gives no verdict until its members have judged the golden "
                "set and it is learnt again.",
            )
        else:
            stored = standing.stored
            text.say(
                f"{name}: calibration {stored.version} is in use, learnt on {wording.moment(stored.created_at)} "
                f"from {stored.model.n:,} dev cases of {stored.dataset}."
            )
    dataset = frame.current()
    labelled = list(load_ratings.labelled_metrics(dataset)) if dataset else []
    if not (dataset and labelled):
        st.caption("Choose a dataset with labels in the sidebar to learn one.")
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox("Metric to calibrate", labelled, width=300)
        pressed = controls.button(plain(f"Learn from {dataset.name}"))
    if pressed:
        jury_choice.calibrate(jury, dataset, catalog.get(Metric, name))
        if not draft.touched:
            draft.close()
        text.done(f"{jury.name} is calibrated for {name}.")
