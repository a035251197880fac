"""Krippendorff's alpha: agreement among any number of raters, with gaps."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from judgeforge_core.stats.bootstrap import Bootstrap
from judgeforge_core.stats.intervals import Floats, Interval, group_numbers

Level = Literal["nominal", "ordinal", "interval"]

# Krippendorff's lowest alpha for drawing even tentative conclusions.
RELIABLE = 0.667


@dataclass(frozen=True)
class Alpha:
    value: float | None
    interval: Interval | None
    n: int


def alpha(
    ratings: ArrayLike, level: Level, *, groups: ArrayLike | None = None, stands_for: ArrayLike | None = None
) -> Alpha:
    """Alpha of an items x raters matrix with NaN gaps, over the n items that have two or more ratings.

    1 is full agreement and 0 is chance; below `RELIABLE` the ratings are too noisy to lean on. The value is
    None without such items, or when all their ratings are the same. `stands_for` weighs items of unequal chances.
    """
    matrix = np.atleast_2d(np.asarray(ratings, dtype=float))
    pairable = (~np.isnan(matrix)).sum(axis=1) >= 2
    matrix = matrix[pairable]
    known = ~np.isnan(matrix)
    values, places = np.unique(matrix[known], return_inverse=True)
    if len(values) < 2:
        return Alpha(None, None, len(matrix))
    weights = None if stands_for is None else np.asarray(stands_for, dtype=float)[pairable]
    bootstrap = Bootstrap(group_numbers(groups, pairable), weights)
    counts = np.bincount(places, np.broadcast_to(bootstrap.item_weights[:, None], matrix.shape)[known])
    raters = known.sum(axis=1).astype(float)

    # `apart` sums the squared distances between an item's ratings. `unseen` is what one rating of an
    # unseen item adds to `totals`, and `miss` the squared distance of a typical chance disagreement.
    if level == "nominal":
        labels = np.full(matrix.shape, -1)
        labels[known] = places
        apart = raters**2 - sum((matrix == column[:, None]).sum(axis=1) for column in matrix.T)
        totals = bootstrap.counts(labels, len(values))
        unseen = counts * (counts.sum() - counts)
        unseen, miss = unseen / unseen.sum(), 1.0
    else:
        # The ordinal distance between two grades is the difference of their mid-ranks.
        numbers = (np.cumsum(counts) - counts / 2 if level == "ordinal" else values)[places]
        numbers = (numbers - numbers.mean()) / numbers.std()
        scaled = np.zeros(matrix.shape)
        scaled[known] = numbers
        total, squares = scaled.sum(axis=1), (scaled**2).sum(axis=1)
        apart = 2 * np.maximum(raters * squares - total**2, 0)
        totals = bootstrap.sums(total, squares)
        skew, kurtosis = (numbers**3).mean(), (numbers**4).mean()
        unseen, miss = np.array([skew / 2, (kurtosis + 1) / 2]), kurtosis + 3

    def statistic(sums: Floats) -> Floats:
        observed, n, rest = sums[:, 0], sums[:, 1], sums[:, 2:]
        by_chance = n**2 - (rest**2).sum(axis=1) if level == "nominal" else 2 * (n * rest[:, 1] - rest[:, 0] ** 2)
        result: Floats = 1 - observed * n * (1 - 1 / counts.sum()) / by_chance
        return result

    disagreement = apart / (raters - 1)
    sums = np.hstack([bootstrap.sums(disagreement, raters), totals])
    size, cluster = raters.mean(), bootstrap.cluster_size(disagreement.round(9))
    evenly_split = np.array([miss * size**2 / (2 * (size - 1)), size, *unseen * size])
    unanimous = np.array([0, size, *unseen * size])
    low, high = bootstrap.interval(statistic, sums, cluster * evenly_split, cluster * unanimous)
    value = float(statistic(sums[:1])[0])
    return Alpha(value, (min(max(low, -1.0), value), min(high, 1.0)), len(matrix))
