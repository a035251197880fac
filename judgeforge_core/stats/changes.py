"""Lasting changes in a daily rate, mean or mix of categories, over a whole history."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from judgeforge_core.domain.errors import InputError
from judgeforge_core.stats import daily_sums
from judgeforge_core.stats.change_placing import Placed, even_days, place_changes
from judgeforge_core.stats.change_scan import RECENT_DAYS
from judgeforge_core.stats.daily_sums import DailySums
from judgeforge_core.stats.intervals import Floats, Interval, Ints, Z, mean_interval
from judgeforge_core.stats.level_steps import MEMORY_DAYS
from judgeforge_core.stats.slides import Shapes

SMALLEST_MEAN_CHANGE = 0.02  # of the scale's range


@dataclass(frozen=True)
class SteadyLevel:
    """The mean of the `n` items from `first` to `last` day. Its interval allows for day-to-day wobble.

    It is that of a whole week, whichever weekdays it has seen, and a short collapse does not drag it.
    """

    value: float
    interval: Interval
    n: int
    first: int
    last: int


@dataclass(frozen=True)
class Change:
    """A new level that began on day `start`, and that the data up to day `detected` first showed.

    Later days never move `detected`, so it can key an alert. They sharpen `start` and `after`.
    For categories, the levels are the share of `category`, the one that moved most clearly.
    A `gradual` change is a slide: `after` is its last four weeks, and it stays one change while it goes on.
    """

    start: int
    detected: int
    before: SteadyLevel
    after: SteadyLevel
    category: str | None = None
    gradual: bool = False

    @property
    def shift(self) -> float:
        return self.after.value - self.before.value


@dataclass(frozen=True)
class Day:
    """A day's value, the level of its time and weekday, and the band that holds at least about 95% of such days."""

    day: int
    n: int
    value: float
    expected: float
    band: Interval


@dataclass(frozen=True)
class Drift:
    """`wobble` is the standard deviation of days beyond sampling, as the detector assumes it now."""

    changes: tuple[Change, ...]
    days: tuple[Day, ...]
    wobble: float | None


@dataclass(frozen=True)
class CategoryDrift:
    """`shares` holds each category's chart, and its levels around every one of the `changes`."""

    changes: tuple[Change, ...]
    shares: dict[str, Drift]


def rate_changes(days: ArrayLike, n: ArrayLike, passed: ArrayLike, *, higher_is_better: bool = True) -> Drift:
    """Find where a pass rate changed for good, from daily counts. `days` are distinct numbers, such as ordinals.

    Each day, the likeliest split of the present level into two is weighed by its binomial likelihood
    ratio (see `level_steps` and `slides`). A change needs a week of history, must last three days with items, and must
    reach `daily_sums.smallest_change`. Then the new level is the baseline. Both directions are found, bad
    news a little sooner. Days without items are left out, and no items give no changes and no days.
    """
    numbers, (counts, total) = _with_items(days, n, passed)
    series = _series(numbers, counts, total, total, None, 1 if higher_is_better else -1)
    return _describe(series, place_changes([series]), 0.0, 1.0)


def mean_changes(
    days: ArrayLike,
    n: ArrayLike,
    total: ArrayLike,
    total_squares: ArrayLike,
    low: float,
    high: float,
    *,
    higher_is_better: bool = True,
    smallest: float = SMALLEST_MEAN_CHANGE,
) -> Drift:
    """Find where a mean on the scale low..high changed for good. `smallest` is a share of that range."""
    numbers, (counts, sums, squares) = _with_items(days, n, total, total_squares)
    width = high - low
    unit_squares = (squares - 2 * low * sums + counts * low**2) / width**2
    better = 1 if higher_is_better else -1
    series = _series(numbers, counts, (sums - counts * low) / width, unit_squares, smallest, better)
    return _describe(series, place_changes([series]), low, width)


def category_changes(days: ArrayLike, counts: ArrayLike, categories: Sequence[str]) -> CategoryDrift:
    """Find lasting changes in counts of days x categories. A shift between categories is one change."""
    table = np.asarray(counts, dtype=float).reshape(-1, len(categories))
    numbers, (n, *columns) = _with_items(days, table.sum(axis=1), *table.T)
    series = [_series(numbers, n, column, column, None, 0) for column in columns]
    found = place_changes(series)
    shares = {name: _describe(one, found, 0.0, 1.0, name) for name, one in zip(categories, series, strict=True)}
    candidates = zip(*(drift.changes for drift in shares.values()), strict=True)
    return CategoryDrift(tuple(max(same, key=_clarity) for same in candidates), shares)


def _clarity(change: Change) -> tuple[float, float]:
    before, after = np.arcsin(np.sqrt([change.before.value, change.after.value]))
    # Two categories move equally; name the one that grew.
    return round(float(abs(after - before)), 9), change.shift


def _with_items(days: ArrayLike, *columns: ArrayLike) -> tuple[Ints, list[Floats]]:
    numbers = np.asarray(days, dtype=np.int64)
    arrays = [np.asarray(column, dtype=float) for column in columns]
    if any(array.shape != numbers.shape or not np.isfinite(array).all() for array in arrays):
        raise InputError("Give one finite count and sum for each day.")
    order = np.argsort(numbers)
    if (np.diff(numbers[order]) == 0).any():
        raise InputError("A day is given twice: add up its counts first.")
    order = order[arrays[0][order] > 0]
    return numbers[order], [array[order] for array in arrays]


def _series(days: Ints, n: Floats, total: Floats, squares: Floats, smallest: float | None, better: int) -> DailySums:
    mean = np.clip(total / n, 0, 1)
    variance = np.clip(squares / n - mean**2, 0, mean * (1 - mean))
    return DailySums(days=days, n=n, mean=mean, variance=variance, smallest=smallest, better=better)


def _describe(series: DailySums, found: list[Placed], low: float, width: float, category: str | None = None) -> Drift:
    if not len(series.n):
        return Drift((), (), None)
    starts = [0, *(each.start for each in found)]
    even, offsets = even_days(series, starts)
    weekly = float(series.n @ offsets / series.n.sum())
    levels: list[SteadyLevel] = []
    days: list[Day] = []
    ordinary: list[Floats] = []
    flat: list[Floats] = []
    slid = [False, *(each.gradual for each in found)]
    for first, end, gradual in zip(starts, [*starts[1:], len(series.n)], slid, strict=True):
        part, raw = even[first:end], series[first:end]
        spread = daily_sums.relative_variance(part)
        course, n, wobble = _course(part, spread, gradual=gradual)
        ordinary.append(n)
        flat.append(part.mean - course + course.mean())

        recent = slice(-RECENT_DAYS if gradual else 0, None)
        counted = np.where(n > 0, raw.n, daily_sums.TINY * raw.n)
        whole_week = replace(part, n=counted, mean=part.mean + weekly)
        levels.append(_level(whole_week[recent], float(raw.n[recent].sum()), wobble, low, width))

        expected = np.clip(course + offsets[first:end], 0, 1)
        variance = spread * expected * (1 - expected)
        # Half an item more, since counts move in whole items.
        reach = Z * np.sqrt(variance * (1 / raw.n + wobble)) + 0.5 * np.sqrt(spread) / raw.n
        lines = low + width * np.clip([raw.mean, expected, expected - reach, expected + reach], 0, 1)
        days += [
            Day(day=day, n=round(items), value=seen, expected=middle, band=(lower, upper))
            for day, items, seen, middle, lower, upper in zip(
                raw.days.tolist(), raw.n.tolist(), *lines.tolist(), strict=True
            )
        ]
    changes = tuple(
        Change(
            start=int(series.days[each.start]),
            detected=int(series.days[each.detected]),
            before=before,
            after=after,
            category=category,
            gradual=each.gradual,
        )
        for each, before, after in zip(found, levels, levels[1:], strict=False)
    )
    if found:
        # The few days of a young level tell little, and the first of them may be part of the step.
        since = max(0, min(starts[-1], len(series.n) - MEMORY_DAYS))
        known = sorted({max(0, start - since) for start in starts})
        wobble = daily_sums.estimate_wobble(np.hstack(ordinary)[since:], np.hstack(flat)[since:], spread, known)
    return Drift(changes, tuple(days), width * float(np.sqrt(variance.mean() * wobble)))


def _course(part: DailySums, spread: float, *, gradual: bool) -> tuple[Floats, Floats, float]:
    """Fit one level or slide. Give each day's place on it, the counts without odd days, and the wobble around it."""
    ramp = Shapes(part, daily_sums.without_spikes(part, spread), 0, 0).ramp if gradual else None
    slope = ramp.fitted - ramp.fitted.mean() if ramp else np.zeros(len(part.n))
    flat = replace(part, mean=part.mean - slope)
    n = daily_sums.without_odd_days(flat, spread, [0])
    level = float(np.average(flat.mean, weights=n if n.any() else part.n))
    return level + slope, n, daily_sums.estimate_wobble(n, flat.mean, spread, [0])


def _level(part: DailySums, items: float, wobble: float, low: float, width: float) -> SteadyLevel:
    counted = float(part.n.sum())
    mean = float(np.clip(part.n @ part.mean / counted, 0, 1))
    squares = min(mean, float(part.n @ (part.variance + part.mean**2)) / counted)
    size = max(1, round(counted / (1 + wobble * float(part.n @ part.n) / counted)))
    lower, upper = mean_interval(size, size * mean, size * squares, 0, 1) or (0, 1)
    return SteadyLevel(
        value=low + width * mean,
        interval=(low + width * lower, low + width * upper),
        n=round(items),
        first=int(part.days[0]),
        last=int(part.days[-1]),
    )
