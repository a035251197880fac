"""How a cascade stands, on its monitor's card and under its editor."""

from collections.abc import Sequence

import streamlit as st

from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.markdown import plain
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.services.analysis import cascade_states, certifying, levels
from judgeforge_core.services.analysis.cascade_states import CascadeState
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.ui.common import controls, frame, text


def show_states(states: Sequence[CascadeState]) -> None:
    for each in states:
        if each.needs_attention:
            text.alert("warning", each.sentence)
        else:
            text.say(each.sentence)
    if any(each.state != "certified" for each in states):
        text.note("A monitor's cascade certifies itself once its last judge has given enough verdicts, some hundreds.")


def show_certificates(jury: Versioned[Jury], catalog: Catalog) -> None:
    """Tell how it stands on the dataset in the sidebar, and offer to certify it there."""
    text.heading("Certificates")
    dataset, last = frame.current(), jury.spec.judges[-1]
    scored = levels.who_scored(dataset) if dataset else {}
    metrics = [m for m in catalog.every(Metric) if last in scored.get(m.name, ()) and m.spec.type != "text"]
    if not (dataset and metrics):
        text.note(
            f"Without a certificate, {last} is asked about every answer. Give the cascade a monitor, and it certifies "
            "itself. Or choose a dataset in the sidebar that all its judges have scored."
        )
        return
    plans = [certifying.plan_of(jury, [metric]) for metric in metrics]
    show_states([state for plan in plans for state in cascade_states.of_plan(plan, dataset.id)])
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox("Metric to certify", [metric.name for metric in metrics], width=300)
        pressed = controls.button(plain(f"Certify on {dataset.name}"))
    if pressed:
        study = certifying.certify(jury, dataset, catalog.get(Metric, name))
        text.flash(study.conclusion, "success" if study.rule else "warning")
        st.rerun()
