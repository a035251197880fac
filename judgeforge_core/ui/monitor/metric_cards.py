"""One metric on the overview: its level, its change, its trend, and the way to its worst answers."""

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.markdown import plain
from judgeforge_core.domain.periods import Period
from judgeforge_core.services.monitoring.overview import MetricState
from judgeforge_core.services.monitoring.sentences import bots as sentences
from judgeforge_core.services.review import corrected
from judgeforge_core.ui.common import charts, urls

MOVES = {
    "better": ":blue-badge[:material/trending_up: better]",
    "worse": ":orange-badge[:material/warning: worse]",
    None: ":gray-badge[within chance]",
}


def show(state: MetricState, period: Period, segment: str) -> None:
    series, now, metric = state.series, state.now, state.series.metric.spec
    with st.container(border=True, gap="xsmall", height="stretch"):
        st.markdown(
            f"**{plain(series.problem or metric.name)}**  \n"
            f":small[:gray[{plain(f'{wording.measure(metric)}, by {series.rater.name}')}]]"
        )
        if metric.has_direction:
            st.metric(plain(metric.name), wording.on_scale(metric, now.value), label_visibility="collapsed")
        interval = f"{wording.range_on_scale(metric, now.interval)}, " if now.interval else ""
        basis = state.basis
        size = wording.sample_size(metric, now.n)
        counts = wording.sentences(f"{interval}{size}.", wording.left_out(basis), wording.outdated(basis))
        st.caption(plain(counts), help=plain(wording.sentences(wording.basis(basis), sentences.counted_by_unit(now))))
        if state.change:
            change = plain(wording.change(metric, state.change))
            st.markdown(f"{MOVES[state.moved]} :small[{change}]", help=sentences.HOW_PERIODS_COMPARE)
        if metric.has_direction:
            daily = [(day, state.days.level_on(day)) for day in series.days]
            bridged = series.bridged_days
            rows = [
                {
                    "day": charts.midnight(day),
                    "value": lv.value,
                    "low": lv.interval[0],
                    "high": lv.interval[1],
                    "n": lv.n,
                    "bridged": day in bridged,
                    "part": day.toordinal() - place if state.shared else 0,
                }
                for place, (day, lv) in enumerate(daily)
                if lv.interval
            ]
            if len(rows) > 1:
                charts.daily_level(metric, rows, f"The daily level of {metric.name}", 130)
        if state.bridging:
            st.caption(plain(state.bridging))
        if now.n and metric.type != "text" and not (metric.has_direction and len(series.days) > 1):
            charts.distributions(metric, {"now": now.buckets}, f"The values of {metric.name}", 130)
        if metric.has_direction and not segment:
            audit = corrected.estimate_recent_rate(state.traffic, series.own)
            if audit.audited or audit.reworded:
                st.caption(plain(f"{audit.sentence} {audit.advice()}"), help=plain(wording.basis(audit.basis)))
            if audit.reworded:
                urls.link("metrics", "Compare the wordings", metric=metric.name)
        view = {
            "metric": metric.name,
            "judge": series.rater.name,
            "where": segment or None,
            "from": period.first,
            "to": period.last,
        }
        if metric.has_direction:
            urls.link("explorer", f"Worst {wording.unit(metric)}s", **view, sort="worst")
        else:
            urls.link("explorer", f"See the {wording.unit(metric)}s", **view)
