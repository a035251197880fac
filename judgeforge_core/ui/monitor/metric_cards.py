"""One metric on the overview: its level, its change, its trend, and the way to its worst answers."""

from collections.abc import Sequence

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from judgeforge_core import wording
from judgeforge_core.domain.markdown import plain
from judgeforge_core.services.monitoring.overview import MetricState
from judgeforge_core.services.monitoring.sentences import bots as sentences
from judgeforge_core.services.review import corrected
from judgeforge_core.ui.common import charts, text, urls

MOVES = {
    "better": ":blue-badge[:material/trending_up: better]",
    "worse": ":orange-badge[:material/warning: worse]",
    None: ":gray-badge[no clear change]",
}


def show_all(states: Sequence[MetricState], slots: Sequence[DeltaGenerator]) -> None:
    """Draw a card in each slot. Their bases come last, so that the browser draws while the items are counted."""
    places = [_card(state, slot) for state, slot in zip(states, slots, strict=False)]
    for state, (under_level, at_foot) in zip(states, places, strict=True):
        with under_level:
            text.note(wording.counted(state.basis, state.now.n))
            if outdated := wording.outdated(state.basis):
                text.note(outdated)
        with at_foot:
            _fine_print(state)


def _card(state: MetricState, slot: DeltaGenerator) -> tuple[DeltaGenerator, DeltaGenerator]:
    """Give the places for its basis: under the level, and at the foot."""
    series, now, metric = state.series, state.now, state.series.metric.spec
    with slot.container(border=True, gap="xsmall", height="stretch"):
        st.markdown(
            f"**{plain(series.problem or metric.name)}**  \n"
            f":small[:gray[{plain(f'{wording.measure(metric)}, by {series.rater.name}')}]]"
        )
        if metric.has_direction:
            st.metric(plain(metric.name), wording.on_scale(metric, now.value), label_visibility="collapsed")
        under_level = st.container(gap="xsmall")
        if state.change:
            st.markdown(f"{MOVES[state.moved]} :small[{plain(wording.shift(metric, state.change.value))}]")
        _chart(state)
        if not now.n:
            if now.failed:
                urls.link("explorer", "See the judge errors", **state.explorer, status="failed")
        elif metric.has_direction:
            urls.link("explorer", f"Worst {wording.unit(metric)}s", **state.explorer, sort="worst")
        else:
            urls.link("explorer", f"See the {wording.unit(metric)}s", **state.explorer)
        return under_level, st.container(gap="xsmall")


def _chart(state: MetricState) -> None:
    series, metric = state.series, state.series.metric.spec
    if metric.has_direction:
        daily = [(day, state.days.level_on(day)) for day in series.days]
        bridged = series.bridged_days
        rows = [
            {
                "day": charts.midnight(day),
                "value": level.value,
                "low": level.interval[0],
                "high": level.interval[1],
                "n": level.n,
                "bridged": day in bridged,
                "part": day.toordinal() - place if state.shared else 0,
            }
            for place, (day, level) in enumerate(daily)
            if level.interval
        ]
        if len(rows) > 1:
            charts.daily_level(metric, rows, f"The daily level of {metric.name}", 130)
    if state.now.n and metric.type != "text" and not (metric.has_direction and len(series.days) > 1):
        charts.distributions(metric, {"now": state.now.buckets}, f"The values of {metric.name}", 130)


def _fine_print(state: MetricState) -> None:
    metric, now = state.series.metric.spec, state.now
    said = [
        wording.sentences(sentences.level_with_interval(metric, now), sentences.counted_by_unit(now)),
        wording.basis(state.basis),
        sentences.against_period_before(metric, state.change),
        state.bridging,
    ]
    if metric.has_direction and not state.traffic.segment:
        audit = corrected.estimate_recent_rate(state.traffic, state.series.own)
        if audit.audited or audit.reworded:
            said.append(wording.sentences(audit.sentence, audit.advice(), wording.basis(audit.basis)))
        if audit.reworded:
            urls.link("metrics", "Compare the wordings", metric=metric.name)
    text.how_we_know(*said)
