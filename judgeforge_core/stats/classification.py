"""The confusion matrix and the shares that are read from it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from judgeforge_core.stats.intervals import Floats, Ints, Share, share
from judgeforge_core.stats.weighted import weighted_mean


@dataclass(frozen=True)
class LabelQuality:
    precision: Share
    recall: Share


def confusion(reference: ArrayLike, rated: ArrayLike, k: int) -> list[list[int]]:
    """Counts of the items that both sides graded; rows are the reference. All zeros without any."""
    first, second = np.asarray(reference, dtype=np.int64), np.asarray(rated, dtype=np.int64)
    cells = (first * k + second)[(first >= 0) & (second >= 0)]
    table: list[list[int]] = np.bincount(cells, minlength=k * k).reshape(k, k).tolist()
    return table


def confusion_shares(reference: Ints, rated: Ints, k: int, stands_for: Floats) -> list[list[float]]:
    """Estimate the share of the population in each cell, from items that were drawn with unequal chances."""
    both = (reference >= 0) & (rated >= 0)
    totals = np.bincount((reference * k + rated)[both], stands_for[both], k * k).reshape(k, k)
    table: list[list[float]] = (totals / (totals.sum() or 1)).tolist()
    return table


def accuracy(
    reference: ArrayLike, rated: ArrayLike, *, groups: ArrayLike | None = None, stands_for: ArrayLike | None = None
) -> Share:
    """The share of equal grades among the items that both sides graded. None without any.

    Where one label is much commoner than the rest, guessing it scores well too: read this beside kappa.
    """
    first, second = np.asarray(reference), np.asarray(rated)
    return weighted_mean(np.where((first >= 0) & (second >= 0), first == second, np.nan), stands_for, groups=groups)


def per_label(confusion: ArrayLike) -> list[LabelQuality]:
    """For each label, how often the rater is right in giving it (precision) and finds it (recall).

    A label that the rater never gave has no precision; one that the reference never gave has no recall.
    """
    table = np.asarray(confusion, dtype=np.int64)
    return [
        LabelQuality(share(row[label], table[:, label].sum()), share(row[label], row.sum()))
        for label, row in enumerate(table)
    ]


def weighted_per_label(reference: Ints, rated: Ints, k: int, stands_for: Floats) -> list[LabelQuality]:
    """As `per_label`, for items that were drawn with unequal chances."""
    right = np.where((reference >= 0) & (rated >= 0), reference == rated, np.nan)

    def among(side: Ints, label: int) -> Share:
        return weighted_mean(np.where(side == label, right, np.nan), stands_for)

    return [LabelQuality(among(rated, label), among(reference, label)) for label in range(k)]
