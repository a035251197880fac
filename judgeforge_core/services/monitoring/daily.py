"""Give a series' days to the detector of lasting changes, counted by their units."""

from dataclasses import replace
from datetime import date

import numpy as np

from judgeforge_core.domain.periods import Period
from judgeforge_core.services.analysis.levels import Series
from judgeforge_core.services.analysis.unit_days import UnitDays
from judgeforge_core.stats.changes import Change, Drift, SteadyLevel, category_changes, mean_changes, rate_changes

Detected = tuple[dict[str | None, Drift], tuple[Change, ...]]


def detect_in(source: UnitDays) -> Detected:
    """Give one chart under the key None, or one for each category; and the changes. The days are of first values."""
    charts, changes = _detect(source)
    if not source.days:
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


def _chart_of_items(series: Series, chart: Drift) -> Drift:
    days = tuple(replace(each, n=series.days[date.fromordinal(each.day)].n) for each in chart.days)
    return replace(chart, days=days, changes=_of_items(series, chart.changes))


def _of_items(series: Series, changes: tuple[Change, ...]) -> tuple[Change, ...]:
    """Put the count of items where the detector has their effective size."""

    def counted(level: SteadyLevel) -> SteadyLevel:
        return replace(level, n=series.tally(Period(date.fromordinal(level.first), date.fromordinal(level.last))).n)

    return tuple(replace(each, before=counted(each.before), after=counted(each.after)) for each in changes)
