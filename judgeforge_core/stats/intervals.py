"""95% intervals for shares and bounded means, which stay honest in small samples."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from judgeforge_core.domain.levels import Interval as Interval

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

Z = 1.959963984540054


@dataclass(frozen=True)
class Share:
    """A figure with its interval and the number of items behind it. Both are None without items."""

    value: float | None
    interval: Interval | None
    n: int


Mean = Share


def wilson(successes: float, n: int) -> Interval | None:
    """Wilson's score interval for a share. None without items."""
    return mean_interval(n, successes, successes, 0, 1)


def share(successes: float, n: int) -> Share:
    """A share of independent items, with Wilson's interval."""
    return Share(float(successes / n) if n else None, wilson(successes, n), int(n))


def mean_interval(n: float, total: float, total_squares: float, low: float, high: float) -> Interval | None:
    """The interval of a mean on the scale low..high, from sums. None without items.

    Each end asks how many values at that end of the scale the sample could have missed. So equal values
    do not give a point, and on zeros and ones this is exactly Wilson's interval.
    """
    if n <= 0:
        return None
    mean = total / n
    return _around(mean, total_squares / n - mean**2, n, low, high)


def mean_of(values: ArrayLike, low: float = 0, high: float = 1, *, groups: ArrayLike | None = None) -> Mean:
    """The mean of the values that are not NaN (of booleans: their share), allowing for groups."""
    numbers = np.asarray(values, dtype=float)
    known = ~np.isnan(numbers)
    numbers = numbers[known]
    if not len(numbers):
        return Mean(None, None, 0)
    mean, size = float(numbers.mean()), effective_size(numbers, group_numbers(groups, known))
    return Mean(mean, _around(mean, float(numbers.var()), size, low, high), len(numbers))


def difference_interval(a: float, a_interval: Interval, b: float, b_interval: Interval) -> Interval:
    """The interval of b minus a for independent samples, from their own intervals (Newcombe's MOVER)."""
    below = math.hypot(b - b_interval[0], a_interval[1] - a)
    above = math.hypot(b_interval[1] - b, a - a_interval[0])
    return (float(b - a - below), float(b - a + above))


def labels_needed(n: int, interval: Interval, half_width: float) -> int:
    """About how many more labels narrow an interval from n labels to ± half_width. 0 if it is there."""
    ratio = (interval[1] - interval[0]) / 2 / half_width
    return max(math.ceil(max(n, 1) * ratio**2 - 1e-9) - n, 0)


def group_numbers(groups: ArrayLike | None, kept: NDArray[np.bool_]) -> Ints:
    """The groups of the kept items, numbered from 0 without gaps. Without groups each item is its own."""
    if groups is None:
        return np.arange(int(kept.sum()))
    return np.unique(np.asarray(groups)[kept], return_inverse=True)[1]


def effective_size(values: Floats, groups: Ints) -> float:
    """How many independent items these grouped ones are worth (Korn and Graubard's design effect)."""
    n, sizes = len(values), np.bincount(groups)
    count = len(sizes)
    if count in (1, n):
        return float(count)
    if np.ptp(values) == 0:
        # Equal values cannot show how alike a group's items are, so each group counts once.
        return n**2 / float(sizes @ sizes)
    sums = np.bincount(groups, values - values.mean())
    design_effect = float(sums @ sums) * count / (count - 1) / (n * float(values.var()))
    return max(n / max(design_effect * (student(count - 1) / Z) ** 2, 1), 1)


def student(degrees: int) -> float:
    """The 97.5% point of Student's t, with at least one degree of freedom."""
    from scipy.special import stdtrit

    return float(stdtrit(max(degrees, 1), 0.975))


def _around(mean: float, variance: float, n: float, low: float, high: float) -> Interval:
    mean = min(max(mean, low), high)
    # Rounding in stored sums can put the variance outside what the scale allows.
    variance = min(max(variance, 0), (mean - low) * (high - mean))

    def reach(room: float) -> float:
        if room <= 0:
            return 0
        a, b = n / Z**2 + 1, room - variance / room
        return (b + math.sqrt(b**2 + 4 * a * variance)) / (2 * a)

    return (float(max(mean - reach(mean - low), low)), float(min(mean + reach(high - mean), high)))
