"""How much failures say about a group of questions, when users come back and questions are asked again."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import betainc
from scipy.stats import hypergeom

from judgeforge_core.stats.intervals import Floats, Ints, Share, mean_of

Mask = NDArray[np.bool_]
_LEAST_CAP, _USUAL_SIZES = 10, 3
_ALWAYS_FAILS = 0.9
_TESTED_EXACTLY = 20


class Evidence:
    """Items, by the numbers of their question and unit, in random order. Masks and groups are of questions."""

    def __init__(self, questions: Ints, units: Ints, failed: Mask) -> None:
        self.count = int(questions.max()) + 1
        kept = np.flatnonzero(_within_cap(questions))
        kept = kept[_within_cap(units[kept])]
        self._questions, self._units, self._failed = questions[kept], units[kept], failed[kept]
        weights = _copy_weights(self._questions, self._failed, self.count)[self._questions]
        self.sizes: Floats = np.bincount(self._questions, weights, self.count).astype(float)
        self.failures: Floats = np.bincount(self._questions, weights * self._failed, self.count).astype(float)
        places, shape = (self._questions, self._units), (self.count, int(units.max()) + 1)
        self._sizes_by_unit = sparse.csr_matrix((weights, places), shape)
        self._failures_by_unit = sparse.csr_matrix((weights * self._failed, places), shape)

    @property
    def worth(self) -> float:
        """How many independent items there are in all."""
        return float(np.minimum(np.asarray(self._sizes_by_unit.sum(axis=0)), 1).sum())

    def strongest(self, groups: sparse.csr_matrix, among: Mask) -> tuple[Mask, float]:
        """Find the group that fails most surely more than the rest, with its p by Fisher's exact test."""
        groups = groups @ sparse.diags(among.astype(float))
        by_unit = groups @ self._sizes_by_unit
        once = by_unit.copy()  # within a group, a unit counts as one item at most
        once.data = 1 / np.maximum(once.data, 1)
        n, k = (
            np.asarray(each.multiply(once).sum(axis=1)).ravel() for each in (by_unit, groups @ self._failures_by_unit)
        )
        total, failures = self.sizes @ among, self.failures @ among
        rough = np.where(k > 0, betainc(k + 1e-9, n - k + 1, min(failures / max(total, 1e-9), 1)), 1)
        best = np.argsort(rough, kind="stable")[:_TESTED_EXACTLY]
        rest_n, rest_k = total - groups[best] @ self.sizes, failures - groups[best] @ self.failures
        k, passed, rest_k, rest_passed = np.rint([k[best], n[best] - k[best], rest_k, rest_n - rest_k])
        p = np.nan_to_num(hypergeom.sf(k - 1, k + passed + rest_k + rest_passed, k + rest_k, k + passed), nan=1)
        return groups[best[p.argmin()]].toarray()[0] > 0, float(p.min())

    def rate(self, chosen: Mask) -> Share:
        """The share that fails. Its interval allows for units or for repeats, whichever makes it wider."""
        inside = chosen[self._questions]
        both = [mean_of(self._failed[inside], groups=each[inside]) for each in (self._units, self._questions)]
        return max(both, key=lambda share: share.interval[1] - share.interval[0] if share.interval else 0)


def _within_cap(numbers: Ints) -> Mask:
    """Keep only the first items of a user or question that has far more than is usual."""
    order = np.argsort(numbers, kind="stable")
    _, starts, sizes = np.unique(numbers[order], return_index=True, return_counts=True)
    places = np.empty_like(numbers)
    places[order] = np.arange(len(numbers)) - np.repeat(starts, sizes)
    return np.asarray(places < max(_LEAST_CAP, _USUAL_SIZES * np.median(sizes)))


def _copy_weights(questions: Ints, failed: Mask, count: int) -> Floats:
    """Weigh each question's copies by how alike copies fare. Where they all fare the same, a question counts once."""
    copies = np.maximum(np.bincount(questions, minlength=count), 1)
    rates = np.bincount(questions, failed, count) / copies
    repeated = copies > 1
    likeness = 1.0
    if repeated.any() and 0 < (mean := rates[repeated].mean()) < 1:
        within = (rates * (1 - rates) * copies)[repeated] / (copies[repeated] - 1)
        # A few repeated questions cannot show that copies are independent.
        likeness = max(1 - within.mean() / (mean * (1 - mean)), repeated.sum() ** -0.5)
    return np.asarray(1 / (1 + (copies - 1) * np.where(rates >= _ALWAYS_FAILS, 1, likeness)))
