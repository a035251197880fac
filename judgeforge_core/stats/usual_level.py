"""What each hour of a day should look like, given the hours before it. Values run from 0 (worst) to 1 (best)."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from judgeforge_core.stats.intervals import Floats, Ints

LEAST_DAYS, LEAST_VALUES = 2, 60
# A pattern must stand out from this much daily wobble, which a few days cannot measure.
_ASSUMED_WOBBLE = 0.02
# Grades that hardly vary still have their rare outliers.
_LEAST_SPREAD = 0.3
_KEPT_DAYS = 1000  # of all metrics together; at most 27 MB


@dataclass(frozen=True, kw_only=True)
class Hours:
    """Sums for each hour that has values, the earliest first."""

    time: Ints  # its start, in seconds since 1970
    day: Ints  # the ordinal of its local date
    clock: Ints  # its local hour, 0 to 23
    n: Floats
    total: Floats
    squares: Floats

    @property
    def is_weekend(self) -> NDArray[np.bool_]:
        return (self.day - 1) % 7 >= 5


@dataclass(frozen=True, kw_only=True)
class Usual:
    by_clock: Floats  # the level of each of the day's 24 hours
    n: float  # the values that it rests on
    wobble: float  # the standard deviation of a day's true level
    spread: float  # the variance of a value, as a share of a pass rate's at this level
    clumping: float  # the variance of an hour, as a multiple of that of independent values
    is_clumping_known: bool  # else it is taken as 1


def usual_level(hours: Hours, history: Ints, day: int) -> Usual | None:
    """Predict a day from the hours at the places `history`, with weekends and nights. None if they are too few."""
    columns = (hours.n, hours.total, hours.squares, hours.day, hours.clock)
    return _predicted(np.array([column[history] for column in columns], dtype=float).tobytes(), day)


@lru_cache(_KEPT_DAYS)
def _predicted(history: bytes, day: int) -> Usual | None:
    """A past day's history seldom changes, so a page that is loaded again predicts only the newest days."""
    table = np.frombuffer(history).reshape(5, -1)
    (n, total, squares), (days, clock) = table[:3], table[3:].astype(int)
    day_number = np.unique(days, return_inverse=True)[1]
    if n.sum() < LEAST_VALUES or day_number[-1] + 1 < LEAST_DAYS:
        return None
    mean = total.sum() / n.sum()
    variance = max(squares.sum() / n.sum() - mean**2, 1e-4)
    left = total / n - mean

    def take_out(groups: Ints, size: int, hours_a_day: int) -> Floats:
        """Find each group's effect, shrunk to nothing within two standard errors, and take it out of what is left."""
        weight = np.maximum(np.bincount(groups, n, size), 1e-9)
        effect = np.bincount(groups, n * left, size) / weight
        seen_days = np.maximum(np.bincount(groups, minlength=size) / hours_a_day, 1)
        noise = variance / weight + _ASSUMED_WOBBLE**2 / seen_days
        effect *= np.maximum(1 - 4 * noise / np.maximum(effect**2, 1e-12), 0)
        left[:] -= effect[groups]
        return effect

    weekday = (day - 1) % 7
    level = mean + take_out((days >= day - 7).astype(int), 2, 24)[1]
    level += take_out(((days - 1) % 7 >= 5).astype(int), 2, 24)[int(weekday >= 5)]
    by_clock = np.repeat(take_out(clock // 3, 8, 3), 3) + take_out(clock, 24, 1)
    measured = _clumping(left, n, day_number, variance)
    clumping = measured or 1.0
    wobble = _wobble(left, n, day_number, variance * clumping)
    # One good Tuesday promises little for the next, while a bad one is a reason for patience.
    level += min(take_out((days - 1) % 7, 7, 24)[weekday], 0)
    return Usual(
        by_clock=np.clip(level + by_clock, 0, 1),
        n=float(n.sum()),
        wobble=wobble,
        spread=float(np.clip(variance / max(mean * (1 - mean), 1e-4), _LEAST_SPREAD, 1)),
        clumping=clumping,
        is_clumping_known=measured is not None,
    )


def _clumping(left: Floats, n: Floats, day_number: Ints, variance: float) -> float | None:
    """Compare neighbouring hours of one day, which share its wobble. None if there are too few."""
    same_day = np.diff(day_number) == 0
    if same_day.sum() < 10:
        return None
    squares = np.diff(left) ** 2 / (variance * (1 / n[1:] + 1 / n[:-1]))
    return max(float(squares[same_day].mean()), 1.0)


def _wobble(left: Floats, n: Floats, day_number: Ints, variance: float) -> float:
    """Use the median step between days, which a change of level leaves alone."""
    sizes = np.bincount(day_number, n)
    if len(sizes) < 5:
        return _ASSUMED_WOBBLE
    levels = np.bincount(day_number, n * left) / sizes
    steps = np.sort(np.abs(np.diff(levels)))
    # Days that zigzag by chance have steps far beyond their spread, which would hide a collapse.
    deviation = min(steps[len(steps) // 2] / (0.6745 * math.sqrt(2)), 1.25 * levels.std(ddof=1))
    return math.sqrt(max(deviation**2 - 1.5 * variance / sizes.mean(), 0))
