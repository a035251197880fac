"""How far a mean moves when another judge scores the same items."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from judgeforge_core.stats.intervals import Interval, Z, group_numbers, labels_needed
from judgeforge_core.stats.paired import compare_numbers

FEWEST_ITEMS, FEWEST_UNITS = 30, 10
PINNED = 0.02  # of the scale, to either side


@dataclass(frozen=True, kw_only=True)
class JudgeStep:
    old: float
    new: float
    interval: Interval  # of new minus old
    more_needed: int  # items, to narrow the interval to `PINNED`

    @property
    def value(self) -> float:
        return self.new - self.old

    @property
    def error(self) -> float:
        """The standard error that gives as wide an interval. Unlike the sample's own, it is never zero."""
        return (self.interval[1] - self.interval[0]) / 2 / Z


def judge_step(old: ArrayLike, new: ArrayLike, low: float, high: float, units: ArrayLike) -> JudgeStep | None:
    """Measure new minus old where neither is NaN, with each unit as one piece of evidence. None from too few."""
    before, after = np.asarray(old, dtype=float), np.asarray(new, dtype=float)
    both = ~np.isnan(before + after)
    if both.sum() < FEWEST_ITEMS or group_numbers(units, both).max() + 1 < FEWEST_UNITS:
        return None
    compared = compare_numbers(before, after, low, high, groups=units)
    assert compared.interval
    return JudgeStep(
        old=float(before[both].mean()),
        new=float(after[both].mean()),
        interval=compared.interval,
        more_needed=labels_needed(compared.n, compared.interval, PINNED * (high - low)),
    )
