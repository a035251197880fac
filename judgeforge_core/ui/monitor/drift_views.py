"""The charts of the Drift page."""

from bisect import bisect
from collections.abc import Sequence
from datetime import date
from typing import Any

import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.levels import Difference
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.periods import ALWAYS, Period
from judgeforge_core.services.monitoring import drift_details, events
from judgeforge_core.services.monitoring.drift_details import Where
from judgeforge_core.services.monitoring.drift_findings import Finding
from judgeforge_core.services.monitoring.drift_watch import Watch
from judgeforge_core.services.monitoring.events import Event
from judgeforge_core.services.review import corrected
from judgeforge_core.stats.changes import Drift
from judgeforge_core.ui.common import charts, items, text, urls

MOST_SEGMENTS = 8
MOST_EVENTS = 5
_WHAT_IS_DRAWN = {
    "turn": "Each item's first score, on its day: a later answer under the same id does not move it.",
    "conversation": "Each conversation's score, on the day of its last judged turn.",
}
_MARK_WORDS = {
    "prompt": "prompt edit",
    "masking": "masking switched",
    "cascade": "certificate",
    "schema": "new scale",
    "model": "new model",
    "switch": "other judge",
    "release": "release",
}


def link_events(dataset: Dataset, happened: Sequence[Event]) -> None:
    if happened:
        text.heading("Other changes")
    for event in happened[:MOST_EVENTS]:
        about = event.lead.series
        words, end = st.columns((4, 1), vertical_alignment="center")
        with words:
            text.say(wording.sentences(event.what, drift_details.switch_at(dataset, event.lead)))
        with end:
            urls.link(
                "drift",
                "Open its chart",
                "history",
                metric=about.metric.name,
                judge=about.rater.name,
                schema=about.metric.schema_version,
                change=events.address(event.lead),
                **{name: urls.get(name) for name in ("days", "from", "to")},
            )
    if len(happened) > MOST_EVENTS:
        text.note(f"{len(happened) - MOST_EVENTS:,} earlier ones show when you choose their period.")


def show_level(watch: Watch, category: str | None, period: Period) -> None:
    """Draw the daily level in the band of its time, with the volume under it."""
    rows = _days(watch.charts[category], period)
    if not rows:
        where = "in this period" if watch.charts[category].days else "only failures or skips"
        st.info(f"This judge has no values on this metric, {where}.")
        return
    marks = [
        {"day": charts.midnight(m.day), "kind": m.kind, "label": _MARK_WORDS[m.kind], "text": m.text}
        for m in watch.markers
        if m.day in period
    ]
    marks += [
        {
            "day": charts.midnight(f.start),
            "kind": "change",
            "label": "fell at its fix" if f.is_fall_at_fix else f"change: {f.cause}",
            "text": f.what,
        }
        for f in watch.findings
        if f.start in period
    ]
    marks += [
        {"day": charts.midnight(day), "kind": "change", "label": "incident", "text": incident.what}
        for incident in watch.incidents
        if not incident.lasting
        and (day := events.first_day(incident)) in period
        and all(abs((day - f.start).days) > 2 for f in watch.findings)
    ]
    others = [
        row | {"judge": other.series.rater.name}
        for other in watch.other_stretches
        if category in other.charts
        for row in _days(other.charts[category], period)
    ]
    _break_at_other_judges(rows, others)
    bridged = set(map(charts.midnight, watch.series.bridged_days))
    rows = [row | {"bridged": row["day"] in bridged} for row in rows]
    title = f"share {category}" if category else wording.measure(watch.metric)
    charts.drift(watch.metric, watch.series.rater.name, rows, other_judges=others, marks=marks, title=title)
    if watch.bridging:
        hollow = " Bridged days have hollow points." if any(row["bridged"] for row in rows) else ""
        text.note(watch.bridging + hollow)
    text.how_we_know(
        f"{_WHAT_IS_DRAWN[watch.metric.scope]} The grey line is the level of its time, and the band "
        "holds about 95% of ordinary days of that volume.",
        wording.basis(watch.basis),
        label="How to read this chart",
    )


def _break_at_other_judges(rows: list[dict[str, Any]], others: list[dict[str, Any]]) -> None:
    """Number the parts of each line, so that none is drawn across days that only the other side judged."""
    for own, theirs in ((rows, others), (others, rows)):
        foreign = sorted({row["day"] for row in theirs} - {row["day"] for row in own})
        for row in own:
            row["part"] = bisect(foreign, row["day"])


def show_finding(watch: Watch, finding: Finding, category: str | None, detected: str) -> None:
    """Show answers from after a lasting change, and fold away the evidence for it and its cause."""
    where = drift_details.where(watch.dataset, finding) if finding.cause in ("product", "both", "unknown") else None
    if where:
        _examples(watch, finding, where)
    with text.how_we_know(detected, finding.evidence, watch.sensitivity()):
        _before_and_after(watch, finding, category)
        if where:
            _segments(watch.metric, where)


def _before_and_after(watch: Watch, finding: Finding, category: str | None) -> None:
    old, new = finding.periods
    left, right = st.columns(2, gap="large")
    with left:
        text.heading("Before and after")
        for name, side in (("Before", finding.change.before), ("After", finding.change.after)):
            text.note(
                f"{name}: {wording.on_scale(watch.metric, side.value)} "
                f"({wording.range_on_scale(watch.metric, side.interval)}, {wording.sample_size(watch.metric, side.n)})"
            )
        charts.distributions(
            watch.metric,
            {"before": watch.series.tally(old).buckets, "after": watch.series.tally(new).buckets},
            "The values before and after",
        )
    with right:
        text.heading("The anchors")
        days = [range(side.first, side.last + 1) for side in (finding.change.before, finding.change.after)]
        labels, counts = watch.anchors_at(finding.change).transitions(days[0][-len(days[1]) :], days[1][: len(days[0])])
        if not any(map(any, counts)):
            st.caption("None were judged on both sides of this change.")
            return
        if watch.anchor_drift and not category and watch.anchors_at(finding.change) is watch.anchors:
            charts.daily_level(watch.metric, _days(watch.anchor_drift), "The anchors' daily level", 150)
        st.caption("Each anchor's commonest verdict, before (rows) against after (columns).")
        text.table(
            [
                {"Before": label} | {f"after: {to}": n for to, n in zip(labels, row, strict=True)}
                for label, row in zip(labels, counts, strict=True)
            ]
        )


def _segments(metric: Metric, where: Where) -> None:
    text.heading("Where it comes from")
    text.say(where.sentence)
    if where.compared:
        text.note(f"This compares {where.compared[0]} with {where.compared[1]}.")
    for found in where.explanations[:2]:
        text.table(
            [
                {
                    found.key: each.name,
                    "Before": f"{wording.on_scale(metric, each.before)} (n={each.n_before:,})",
                    "After": f"{wording.on_scale(metric, each.after)} (n={each.n_after:,})",
                    "Its part of the change": wording.change(
                        metric, Difference(each.contribution.value, each.contribution.interval)
                    ),
                    "From quality": wording.shift(metric, each.quality.value),
                    "From the mix": wording.shift(metric, each.mix.value),
                }
                for each in found.breakdown.segments[:MOST_SEGMENTS]
            ]
        )


def _examples(watch: Watch, finding: Finding, where: Where) -> None:
    metric, rater = watch.metric, finding.judge
    text.heading(f"{wording.unit(metric).capitalize()}s from after the change")
    items.listing(drift_details.examples(watch.dataset, finding, where.tags), metric, rater)
    urls.link(
        "explorer",
        "More examples",
        metric=metric.name,
        judge=rater,
        where=next(iter(where.tags), None),
        sort="worst",
        **{"from": finding.start},
    )


def show_against_people(watch: Watch) -> None:
    weeks = drift_details.agreement_by_week(watch.dataset, watch.series)
    if not weeks:
        st.caption("There are no audit labels for this metric yet.")
        urls.link("review", "Label a random sample", metric=watch.metric.name, lane="audit")
        return
    if watch.metric.has_direction:
        each = corrected.estimate_rate(watch.traffic, watch.current)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            wanted = st.select_slider(
                "Wanted precision, in percent of the scale", [1, 2, 3, 5, 10], 5, lambda n: f"±{n}", width=300
            )
            text.say(f"{each.sentence} {each.advice(wanted / 100)}")
        text.basis(each.basis)
        if each.reworded:
            urls.link("metrics", "Compare the wordings", metric=watch.metric.name)
    rows: list[dict[str, Any]] = [
        {
            "day": charts.midnight(week.first),
            "kappa": round(k.value, 2),
            "low": k.interval[0],
            "high": k.interval[1],
            "n": card.n,
            "week": str(week),
        }
        for week, card in weeks.items()
        if (k := card.headline).value is not None and k.interval
    ]
    if rows:
        charts.kappa_by_week(rows)
    lacking = len(weeks) - len(rows)
    undefined = f" It is undefined in {wording.count(lacking, 'week')}." if lacking else ""
    text.note(
        f"Kappa by week, on {wording.count(sum(card.n for card in weeks.values()), 'audit label')} in "
        f"all.{undefined} {text.KAPPA}"
    )


def _days(drift: Drift, period: Period = ALWAYS) -> list[dict[str, Any]]:
    return [
        {
            "day": charts.midnight(date.fromordinal(d.day)),
            "value": d.value,
            "expected": d.expected,
            "low": d.band[0],
            "high": d.band[1],
            "n": d.n,
        }
        for d in drift.days
        if date.fromordinal(d.day) in period
    ]
