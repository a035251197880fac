"""Each metric's level in a period, and whether it moved since the period before."""

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple

import numpy as np

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.levels import Difference, Interval, Level
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.periods import Period
from judgeforge_core.services.analysis import bridging, levels, unit_days
from judgeforge_core.services.analysis.levels import Series
from judgeforge_core.services.analysis.unit_days import ByUnit, UnitDays
from judgeforge_core.stats import clusters, period_shift
from judgeforge_core.stats.period_shift import Days, Shift

# A shorter period learns how much days differ from so many days before the two that are compared.
EARLIER_DAYS = 28
# An effective size is itself an estimate, so the test takes a little less.
_TRUSTED = 0.85


class Compared(NamedTuple):
    now: Level
    before: Level
    change: Difference | None


def read_days(dataset: Dataset, shown: Sequence[Series], period: Period, segment: str = "") -> list[UnitDays]:
    """Read what it takes to compare series of current scores that cover the period and the one before."""
    if period.days < EARLIER_DAYS and any(one.tally(period.before).n for one in shown):
        weeks = Period.ending(period.before.first - timedelta(days=1), EARLIER_DAYS)
        earlier = {one.key: one for one in levels.series(dataset, weeks, segment)}
        shown = [_joined(earlier[one.key], one) if one.key in earlier else one for one in shown]
        if bridged := {one.key for one in shown if one.linked}:
            every = levels.series(dataset, Period(weeks.first, period.last), segment)
            longer = {one.key: one for one in bridging.Bridges(dataset).join(every, segment, onto=bridged)}
            shown = [longer[one.key] if one.linked else one for one in shown]
    return unit_days.read(dataset, shown, segment, units_since=period.before.first)


def compare_days(every: Sequence[ByUnit], period: Period) -> list[Compared]:
    """Each difference is that of the two levels. The intervals hold together, for all metrics at once."""
    found = [Compared(days.level(period), days.level(period.before), None) for days in every]
    values = {
        place: each.now.value - each.before.value
        for place, each in enumerate(found)
        if each.now.value is not None and each.before.value is not None
    }
    intervals = period_shift.holm_intervals([_shift(every[place], period) for place in values])
    for (place, value), (low, high) in zip(values.items(), intervals, strict=True):
        _, width = _scale(every[place].metric)
        interval = _reaching(value, (width * low, width * high), width)
        found[place] = found[place]._replace(change=Difference(value, interval))
    return found


def _reaching(value: float, interval: Interval, most: float) -> Interval:
    """Widen the test's interval to hold the plain difference, with as much room on its side away from zero.

    The two differ since the test compares like weekdays and bounds each unit's weight.
    """
    low, high = interval
    farthest = min(max(value + math.copysign((high - low) / 2, value), -most), most)
    return (min(low, value, farthest), max(high, value, farthest))


def _shift(days: ByUnit, period: Period) -> Shift:
    low, width = _scale(days.metric)
    counted = days.counted()
    size, total, squares = np.array([(each.n, each.total, each.squares) for each in counted], dtype=float).T
    mean, items = total / size, np.array([days.tallies[each.day].n for each in counted])
    scaled = Days(
        day=np.array([each.day.toordinal() for each in counted]),
        size=np.where(size < items - 0.5, _TRUSTED * size, size),
        mean=(mean - low) / width,
        variance=np.maximum(squares / size - mean**2, 0) / width**2,
    )
    before, after = days.tables(period.before), days.tables(period)
    returning = clusters.variance_across_days(before, after) / width**2 if before and after else 0
    of_bridges = days.step_variance(period) / width**2
    return period_shift.shift(scaled, period.first.toordinal(), period.days, returning + of_bridges)


def _scale(metric: Metric) -> tuple[float, float]:
    """Its lowest value and its width."""
    return (metric.min, metric.max - metric.min) if metric.type == "numeric" else (0, 1)


def _joined(earlier: Series, later: Series) -> Series:
    return replace(later, days=earlier.days | later.days, by_version=earlier.by_version | later.by_version)
