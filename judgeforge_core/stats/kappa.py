"""Cohen's kappa: agreement between two raters beyond what chance gives."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from judgeforge_core.stats.bootstrap import Bootstrap
from judgeforge_core.stats.intervals import Floats, Interval, Ints, group_numbers

Weights = Literal["none", "linear", "quadratic"]


@dataclass(frozen=True)
class Kappa:
    value: float | None
    interval: Interval | None
    n: int
    left_out: int
    undefined: str | None


def kappa(
    reference: ArrayLike,
    rated: ArrayLike,
    k: int,
    *,
    weights: Weights = "none",
    groups: ArrayLike | None = None,
    stands_for: ArrayLike | None = None,
) -> Kappa:
    """Kappa over the items that both sides graded (Cohen 1960; weighted, 1968).

    1 is full agreement and 0 is what guessing gives. Weights make a near miss cost less than a far one.
    Items that were drawn with unequal chances count by `stands_for`, the inverse of those.
    Without such items, or when both sides use one and the same label, `undefined` says why there is no value.
    """
    first, second = np.asarray(reference, dtype=np.int64), np.asarray(rated, dtype=np.int64)
    both = (first >= 0) & (second >= 0)
    first, second = first[both], second[both]
    n, left_out = len(first), int((~both).sum())
    if not n:
        return Kappa(
            value=None, interval=None, n=0, left_out=left_out, undefined="No item has a value from both sides."
        )
    if len(np.union1d(first, second)) == 1:
        reason = "Both sides gave every item the same label, so agreement cannot be told from chance."
        return Kappa(value=None, interval=None, n=n, left_out=left_out, undefined=reason)
    counted = np.ones(n) if stands_for is None else np.asarray(stands_for, dtype=float)[both]
    if groups is None:
        # The same table then gets the same interval, in whatever order its items come.
        order = np.lexsort((counted, first, second))
        first, second, counted = first[order], second[order], counted[order]
    draws = KappaDraws(first, second, k, weights, Bootstrap(group_numbers(groups, both), counted))
    return Kappa(value=draws.value, interval=draws.interval(), n=n, left_out=left_out, undefined=None)


def kappa_of(confusion: ArrayLike, weights: Weights = "none") -> float | None:
    """Kappa from a square table of counts, without an interval. None where it is undefined."""
    table = np.asarray(confusion, dtype=float)
    if not table.any():
        return None
    cost = disagreement_costs(len(table), weights)
    by_chance = table.sum(axis=1) @ cost @ table.sum(axis=0)
    return float(1 - (table * cost).sum() * table.sum() / by_chance) if by_chance else None


def disagreement_costs(k: int, weights: Weights) -> Floats:
    """What it costs to give one grade where the reference has another."""
    distance = np.abs(np.subtract.outer(np.arange(k), np.arange(k))).astype(float)
    costs: Floats = {"none": np.sign(distance), "linear": distance, "quadratic": distance**2}[weights]
    return costs


class KappaDraws:
    """One rater's kappa in each bootstrap draw. The two sides together must use at least two labels.

    Every item needs a reference. A rating of -1 counts as a blind guess at the reference's label
    frequencies, so that raters who abstain on different items can be compared on all of them.
    """

    def __init__(self, reference: Ints, rated: Ints, k: int, weights: Weights, bootstrap: Bootstrap) -> None:
        self._bootstrap, self._k = bootstrap, k
        self._cost = cost = disagreement_costs(k, weights)
        guess = np.bincount(reference, bootstrap.item_weights, k) / len(reference)
        guessed = rated < 0
        costs = np.where(guessed, (cost @ guess)[reference], cost[reference, rated])
        disagreement, guesses = bootstrap.sums(costs, guessed.astype(float)).T
        rated_counts = bootstrap.counts(rated, k) + np.outer(guesses, guess)
        self._sums = np.column_stack([disagreement, bootstrap.counts(reference, k), rated_counts])
        self.value = float(self._kappa(self._sums[:1])[0])

        # The unseen item has the labels, and if it is a miss the cost, of a typical chance disagreement.
        used = guess + rated_counts[0] / len(reference)
        misses = np.outer(used, used) * cost
        misses /= misses.sum()
        labels = np.tile(misses.sum(axis=0), 2)
        size = bootstrap.cluster_size(costs)
        self._miss, self._hit = size * np.append((misses * cost).sum(), labels), size * np.append(0, labels)

    def interval(self) -> Interval:
        low, high = self._bootstrap.interval(self._kappa, self._sums, self._miss, self._hit)
        return (min(max(low, -1.0), self.value), min(high, 1.0))

    def gain_over(self, other: "KappaDraws") -> Interval:
        """The paired interval of this kappa minus another's from the same bootstrap."""
        width = self._sums.shape[1]
        low, high = self._bootstrap.interval(
            lambda sums: self._kappa(sums[:, :width]) - self._kappa(sums[:, width:]),
            np.hstack([self._sums, other._sums]),
            worst=np.append(self._miss, other._hit),
            best=np.append(self._hit, other._miss),
        )
        return (max(low, -2.0), min(high, 2.0))

    def _kappa(self, sums: Floats) -> Floats:
        reference, rated = sums[:, 1 : self._k + 1], sums[:, self._k + 1 :]
        by_chance = ((reference @ self._cost) * rated).sum(axis=1)
        values: Floats = 1 - sums[:, 0] * reference.sum(axis=1) / by_chance
        return values
