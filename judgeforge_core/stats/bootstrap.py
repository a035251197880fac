"""The seeded cluster bootstrap that kappa, alpha and their differences share.

It is Rubin's Bayesian bootstrap: a draw gives each group a random weight, so no draw loses a rare label.
Statistics are written on sums, which makes all draws one matrix product.
"""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from judgeforge_core.stats.intervals import Floats, Interval, Ints, Z, effective_size, student

DRAWS = 2000
MAX_BLOCKS = 1000
SEED = 20_240_229


class Bootstrap:
    """Draws over items whose groups are numbered from 0. Sums from one instance are paired.

    Every result has one row for the sample itself, followed by one for each draw.
    """

    def __init__(self, groups: Ints, stands_for: Floats | None = None) -> None:
        """`stands_for` weighs items that were drawn with unequal chances."""
        self.item_weights = np.ones(len(groups)) if stands_for is None else stands_for / stands_for.mean()
        self._groups, self._group_count = groups, int(groups.max()) + 1
        self._count = min(self._group_count, MAX_BLOCKS)
        # Groups pooled at random are still independent, and the cost stops growing with their number.
        self._blocks = np.random.default_rng(SEED).permutation(self._group_count)[groups] % self._count

    def sums(self, *columns: Floats) -> Floats:
        """The weighted sum of each column of per-item values."""
        return self._weigh(
            np.column_stack([np.bincount(self._blocks, c * self.item_weights, self._count) for c in columns])
        )

    def counts(self, labels: Ints, k: int) -> Floats:
        """The weighted count of each label 0..k-1. An item may have a row of labels; -1 is not counted."""
        labels = labels.reshape(len(self._blocks), -1)
        cells = (self._blocks[:, None] * k + labels)[labels >= 0]
        weights = np.broadcast_to(self.item_weights[:, None], labels.shape)[labels >= 0]
        return self._weigh(np.bincount(cells, weights, self._count * k).reshape(-1, k).astype(float))

    def cluster_size(self, values: Floats) -> float:
        """How many items tend to move as one, going by these per-item values. 1 without groups or weights."""
        return len(values) / effective_size(values, self._groups) * float((self.item_weights**2).mean())

    def interval(self, statistic: Callable[[Floats], Floats], sums: Floats, worst: Floats, best: Floats) -> Interval:
        """The 95% interval of a statistic of `sums`.

        Resampling cannot produce what the sample lacks, so 10 agreements in 10 would give a point. As in
        the Clopper-Pearson interval, the lower end therefore allows for one unseen cluster of items
        that adds `worst` to the sums, and the upper end for one that adds `best`.
        """
        unseen = _weights()[-1, 1:, None]
        value = float(statistic(sums[:1])[0])
        low = float(np.quantile(statistic(sums[1:] + unseen * worst), 0.025))
        high = float(np.quantile(statistic(sums[1:] + unseen * best), 0.975))
        return self._widen(value, low, high)

    def percentiles(self, values: Floats) -> Interval:
        """The plain 95% interval of a statistic that is already computed for each row."""
        low, high = np.quantile(values[1:], [0.025, 0.975])
        return self._widen(float(values[0]), float(low), float(high))

    def _widen(self, value: float, low: float, high: float) -> Interval:
        # A few groups understate their own spread, as a few values do in a t-test.
        factor = math.sqrt(student(self._group_count - 1) / Z)
        return (value - factor * max(value - low, 0), value + factor * max(high - value, 0))

    def _weigh(self, table: Floats) -> Floats:
        # Not `@`: on a busy machine BLAS threads wait for each other, many times longer than this takes.
        sums: Floats = np.einsum("bc,bd->cd", table, _weights()[: self._count]).T
        return sums


@cache
def _weights() -> Floats:
    """A row for each block and a last one for the unseen cluster; the first column is the sample itself."""
    weights = np.random.default_rng(SEED).standard_exponential((MAX_BLOCKS + 1, DRAWS + 1))
    weights[:, 0] = 1
    return weights
