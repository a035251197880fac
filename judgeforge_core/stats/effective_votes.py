"""How many independent judges a jury is worth."""

from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from judgeforge_core.stats.alpha import alpha
from judgeforge_core.stats.bootstrap import Bootstrap
from judgeforge_core.stats.intervals import Floats, Interval, group_numbers
from judgeforge_core.stats.weighted import kept_weights

MIN_ITEMS = 10


@dataclass(frozen=True)
class EffectiveVotes:
    value: float | None
    interval: Interval | None
    n: int
    basis: Literal["errors", "agreement"]


def effective_votes(
    values: ArrayLike,
    reference: ArrayLike | None = None,
    *,
    graded: bool = False,
    groups: ArrayLike | None = None,
    stands_for: ArrayLike | None = None,
) -> EffectiveVotes:
    """Estimate how many independent judges the k members are worth.

    That is k / (1 + (k - 1) r), Kish's design effect, with r the mean correlation of their errors.

    It runs from 1 (they fail together) to k. `values` is items x members and `reference` is in the same
    units, both with NaN gaps. On a graded scale an error is the signed difference, otherwise a miss.
    `stands_for` weighs labels that were drawn with unequal chances.

    With fewer than `MIN_ITEMS` labels, r is the members' agreement itself and `basis` says so. That also
    counts being right together, so it reads low. None with too few items, or when nothing varies.
    """
    matrix = np.asarray(values, dtype=float)
    k = matrix.shape[1]
    basis: Literal["errors", "agreement"] = "agreement"
    if k == 1:
        return EffectiveVotes(1, (1, 1), int((~np.isnan(matrix)).sum()), basis)
    if reference is not None:
        errors = matrix - np.asarray(reference, dtype=float)[:, None]
        if _shared(errors).sum() >= MIN_ITEMS:
            matrix, basis = errors if graded else np.abs(np.sign(errors)), "errors"
    kept = _shared(matrix)
    n, numbers = int(kept.sum()), group_numbers(groups, kept)

    if n < MIN_ITEMS:
        r, interval = None, None
    elif basis == "errors":
        r, interval = _mean_correlation(matrix[kept], Bootstrap(numbers, kept_weights(stands_for, kept)))
    elif graded:
        r, interval = _mean_correlation(matrix[kept], Bootstrap(numbers))
    else:
        agreement = alpha(matrix[kept], "nominal", groups=numbers)
        r, interval = agreement.value, agreement.interval
    if r is None or interval is None:
        return EffectiveVotes(None, None, n, basis)
    value, most, least = (k / (1 + (k - 1) * min(max(each, 0), 1)) for each in (r, *interval))
    return EffectiveVotes(value, (least, most), n, basis)


def _shared(matrix: Floats) -> NDArray[np.bool_]:
    return np.asarray((~np.isnan(matrix)).sum(axis=1) >= 2)


def _mean_correlation(matrix: Floats, bootstrap: Bootstrap) -> tuple[float | None, Interval | None]:
    """Over the pairs of columns that both vary on the items that they share."""
    correlations = []
    for first, second in combinations(matrix.T, 2):
        both = ~np.isnan(first + second)
        if both.sum() < MIN_ITEMS or not np.ptp(first[both]) > 1e-9 or not np.ptp(second[both]) > 1e-9:
            continue
        x, y = (np.where(both, column - column[both].mean(), 0) for column in (first, second))
        n, sx, sy, sxx, syy, sxy = bootstrap.sums(both.astype(float), x, y, x * x, y * y, x * y).T
        correlations.append((n * sxy - sx * sy) / np.sqrt((n * sxx - sx**2) * (n * syy - sy**2)))
    if not correlations:
        return None, None
    mean = np.mean(correlations, axis=0)
    return float(mean[0]), bootstrap.percentiles(mean)
