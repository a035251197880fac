"""Means of a sample whose items had unequal chances, so that each stands for a different number of others."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from judgeforge_core.stats.intervals import Floats, Ints, Mean, effective_size, group_numbers, mean_interval, mean_of


def weighted_mean(
    values: ArrayLike,
    stands_for: ArrayLike | None,
    low: float = 0,
    high: float = 1,
    *,
    groups: ArrayLike | None = None,
) -> Mean:
    """The mean of the values that are not NaN, each counted `stands_for` times. Without those, the plain mean."""
    numbers = np.asarray(values, dtype=float)
    known = ~np.isnan(numbers)
    if stands_for is None or not known.any():
        return mean_of(numbers, low, high, groups=groups)
    numbers, weights = numbers[known], np.asarray(stands_for, dtype=float)[known]
    weights = weights / weights.sum()
    mean, size = float(weights @ numbers), worth(numbers, weights, group_numbers(groups, known))
    interval = mean_interval(size, size * mean, size * float(weights @ numbers**2), low, high)
    # Rounding must not put the mean of equal values a hair beside them.
    return Mean(float(np.clip(mean, numbers.min(), numbers.max())), interval, len(numbers))


def kept_weights(stands_for: ArrayLike | None, kept: NDArray[np.bool_]) -> Floats | None:
    """Give the weights of the kept items, scaled to average 1. None where those all count alike."""
    if stands_for is None:
        return None
    weights = np.asarray(stands_for, dtype=float)[kept]
    return weights / weights.mean() if len(weights) and not np.allclose(weights, weights[0]) else None


def worth(values: Floats, weights: Floats, groups: Ints) -> int:
    """How many independent items of equal chance these are worth. The weights add up to 1.

    That is Kish's number, or fewer where the heavy items are also the unusual ones.
    """
    size, apart = 1 / float(weights @ weights), values - weights @ values
    parts = weights * apart
    if np.ptp(values) > 0:
        size = min(size, float(parts @ apart) / float(parts @ parts))
    return max(round(size * effective_size(parts, groups) / len(values)), 1)
