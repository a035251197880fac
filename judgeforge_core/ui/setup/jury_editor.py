"""Add or edit a jury: its members, and how it decides."""

from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from judgeforge_core import wording
from judgeforge_core.domain.cascades import LOOSEST_DISAGREEMENT, MAX_DISAGREEMENT
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.juries import STRATEGIES, Jury
from judgeforge_core.domain.markdown import plain
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.services.analysis import jury_choice, load_ratings
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.setup import definitions
from judgeforge_core.ui.common import controls, frame, text, urls
from judgeforge_core.ui.setup import cascade_panel, editing, replacing


def show() -> None:
    st.caption("A jury is not automatically better than its best member. Measure it before you pay for it.")
    urls.link("jury", "Jury comparison")
    draft = editing.choose("Jury", definitions.listing(Jury, archived=True), "jury", "New jury…")
    opened, catalog = draft.opened, Catalog()
    name = opened.name if opened else st.text_input("Name", max_chars=100, **draft.widget("name"))
    before = opened.spec.judges if opened else ()
    is_cascade = st.toggle(
        "A cascade: ask the last member only where the others leave doubt",
        bool(opened and opened.spec.is_cascade),
        **draft.widget("cascade"),
    )
    left, right = st.columns([3, 1])
    members = left.multiselect(
        "Members",
        list(dict.fromkeys([*before, *(judge.name for judge in catalog.every(Judge))])),
        before,
        **draft.widget("members"),
    )
    fields = _cascade_fields(draft, right, members) if is_cascade else _voting_fields(draft, right, catalog)
    label = editing.version_note(draft)
    editing.show_affected_monitors(opened)
    if opened:
        replacing.offer_for(opened.id)
    build = partial(Jury.parse, name=name, judges=members, **fields)
    editing.save_buttons(draft, build, partial(definitions.save, label=label))
    if draft.stored:
        with text.problems():
            if draft.stored.spec.is_cascade:
                cascade_panel.show_certificates(draft.stored, catalog)
            else:
                _calibrations(draft, draft.stored, catalog)
    editing.show_versions(opened)


def _cascade_fields(draft: editing.Editor[Jury], beside: DeltaGenerator, members: list[str]) -> dict[str, object]:
    before = draft.opened.spec.max_disagreement if draft.opened else MAX_DISAGREEMENT
    percent = beside.number_input(
        "May differ on at most (%)",
        min(0.5, before * 100),
        LOOSEST_DISAGREEMENT * 100,
        before * 100,
        0.5,
        "%g",
        **draft.widget("max_disagreement"),
    )
    if members:
        text.note(f"{members[-1]} stands last, and has the final word.")
    return {"strategy": "cascade", "max_disagreement": round(percent / 100, 9)}


def _voting_fields(draft: editing.Editor[Jury], beside: DeltaGenerator, catalog: Catalog) -> dict[str, object]:
    before = draft.opened.spec if draft.opened and not draft.opened.spec.is_cascade else None
    quorum = beside.number_input(
        "Quorum",
        1,
        25,
        None,
        placeholder="Over half",
        help="How many members must give a verdict.",
        **draft.following("quorum", before.quorum if before else None),
    )
    strategies = {m: s for m, s in before.strategies.items() if not catalog.find(Metric, m)} if before else {}
    with st.expander("How each metric is combined"):
        slots = st.columns(3)
        for place, metric in enumerate(each.spec for each in catalog.every(Metric) if each.spec.type != "text"):
            suitable = STRATEGIES[metric.type]
            now = before.strategy_for(metric) if before else suitable[0]
            chosen = slots[place % 3].selectbox(
                plain(metric.name), suitable, suitable.index(now), **draft.widget(f"strategy:{metric.name}")
            )
            if chosen != now or (before and metric.name in before.strategies):
                strategies[metric.name] = chosen
    return {"quorum": quorum, "strategy": before.strategy if before else None, "strategies": strategies}


def _calibrations(draft: editing.Editor[Jury], jury: Versioned[Jury], catalog: Catalog) -> None:
    text.heading("Calibration")
    st.caption(
        "Learns from a golden set's dev labels how the members' values map to the human grade. It pays most on "
        "graded scales."
    )
    for name in jury_choice.calibrated_metrics(jury):
        standing = jury_choice.standing_now(jury, catalog.get(Metric, name))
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
