"""Give a series' days to the detector of lasting changes, counted by their units."""

import math
from dataclasses import replace
from datetime import date

import numpy as np

from judgeforge_core.domain.periods import Period
from judgeforge_core.services.analysis.levels import Series
from judgeforge_core.services.analysis.unit_days import UnitDays
from judgeforge_core.stats.bridges import MARGIN
from judgeforge_core.stats.changes import Change, Drift, SteadyLevel, category_changes, mean_changes, rate_changes

SAME_CHANGE_DAYS = 7

Detected = tuple[dict[str | None, Drift], tuple[Change, ...]]


def detect_in(source: UnitDays) -> Detected:
    """Give one chart under the key None, or one for each category; and the changes. The days are of first values."""
    charts, changes = _detect(source)
    if source.series.parts:
        changes = _beyond_the_steps(source, changes)
        starts = {each.start for each in changes}
        charts = {
            name: replace(chart, changes=tuple(each for each in chart.changes if each.start in starts))
            for name, chart in charts.items()
        }
    if not (source.days or source.series.parts):
        return charts, changes
    series = source.series
    return {name: _chart_of_items(series, chart) for name, chart in charts.items()}, _of_items(series, changes)


def _detect(source: UnitDays) -> Detected:
    metric, counted = source.series.metric.spec, source.counted()
    days = [each.day.toordinal() for each in counted]
    n, total = [each.n for each in counted], [each.total for each in counted]
    if metric.type in ("categorical", "pairwise"):
        labels = list(map(str, metric.grades))
        counts = np.array([[each.buckets.get(label, 0) for label in labels] for each in counted])
        shares = category_changes(days, counts, labels)
        return dict(shares.shares.items()), shares.changes
    if metric.type == "boolean":
        drift = rate_changes(days, n, total, higher_is_better=metric.higher_is_better)
    else:
        squares = [each.squares for each in counted]
        drift = mean_changes(days, n, total, squares, metric.min, metric.max, higher_is_better=metric.higher_is_better)
    return {None: drift}, drift.changes


def _beyond_the_steps(source: UnitDays, changes: tuple[Change, ...]) -> tuple[Change, ...]:
    """Drop the changes that a bridge's error may have made, unless one judge's own days show them too."""
    doubted = [each for each in changes if _is_within_margin(source.series, each)]
    own = [change for days in source.by_judge for change in _detect(days)[1]] if doubted else []
    return tuple(each for each in changes if each not in doubted or any(_are_one(each, other) for other in own))


def _is_within_margin(series: Series, change: Change) -> bool:
    sides = (change.after, change.before)
    after, before = ({day for day in series.days if side.first <= day.toordinal() <= side.last} for side in sides)
    return abs(change.shift) < MARGIN * math.sqrt(series.step_variance(after, before, change.category))


def _are_one(joined: Change, own: Change) -> bool:
    is_alike = joined.category != own.category or joined.shift * own.shift > 0
    if joined.gradual or own.gradual:  # a slide's start is vague
        return is_alike and own.start <= joined.detected and joined.start <= own.detected
    return is_alike and abs(joined.start - own.start) <= SAME_CHANGE_DAYS


def _chart_of_items(series: Series, chart: Drift) -> Drift:
    days = tuple(replace(each, n=series.days[date.fromordinal(each.day)].n) for each in chart.days)
    return replace(chart, days=days, changes=_of_items(series, chart.changes))


def _of_items(series: Series, changes: tuple[Change, ...]) -> tuple[Change, ...]:
    """Put the count of items where the detector has their effective size."""

    def counted(level: SteadyLevel) -> SteadyLevel:
        return replace(level, n=series.tally(Period(date.fromordinal(level.first), date.fromordinal(level.last))).n)

    return tuple(replace(each, before=counted(each.before), after=counted(each.after)) for each in changes)
