"""What judges and juries say about labelled cases, with every choice made without the case's own label."""

from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from judgeforge_core.stats.calibration import fit, predict
from judgeforge_core.stats.intervals import Floats, Ints
from judgeforge_core.stats.kappa import Weights, kappa_of

Scale = Literal["graded", "boolean", "nominal"]
Method = Literal["single", "vote", "calibrated"]
Members = tuple[int, ...]
# Picks members, given the members from the best to the worst.
Choice = Callable[[list[int]], Sequence[int]]

FOLDS = 5
# More labels than this no longer improve a model so small.
MAX_TRAINING = 3000


def vote(values: Floats, k: int, scale: Scale) -> Ints:
    """Each row's median rounded half up on a graded scale, else its majority.

    As for a live jury, there is no verdict (-1) on a tie, or unless over half of the members have a value.
    """
    voters = (~np.isnan(values)).sum(axis=1)
    if scale == "graded":
        middle = np.column_stack([(voters - 1) // 2, voters // 2])
        median = np.take_along_axis(np.sort(values, axis=1), middle, axis=1).mean(axis=1)
        grades = np.floor(median + 0.5 + 1e-9)
    else:
        counts = np.array([(values == grade).sum(axis=1) for grade in range(k)])
        grades = np.where((counts == counts.max(axis=0)).sum(axis=0) == 1, counts.argmax(axis=0), -1)
    return np.where(voters > values.shape[1] / 2, grades, -1).astype(np.int64)


def folds(groups: Ints, seed: int) -> Ints:
    """The fold of each case. Groups, numbered from 0, are dealt out at random and never split."""
    return np.random.default_rng(seed).permutation(int(groups.max()) + 1)[groups] % FOLDS


class HeldOut:
    """Cross-validation over cases that all have a reference. Values are on the scale of grade indexes."""

    def __init__(
        self,
        values: Floats,
        reference: Ints,
        k: int,
        scale: Scale,
        groups: Ints,
        seed: int,
        stands_for: Floats | None = None,
    ) -> None:
        self._stands_for = np.ones(len(reference)) if stands_for is None else stands_for
        self._values, self._reference, self._k, self._scale = values, reference, k, scale
        self.weights: Weights = "quadratic" if scale == "graded" else "none"
        self._singles = [vote(column[:, None], k, scale) for column in values.T]
        fold_of = folds(groups, seed)
        self._tests = [fold_of == fold for fold in range(FOLDS)]
        self._rankings = [self._rank(~test) for test in self._tests]
        self._shuffled = np.random.default_rng(seed).permutation(len(reference))
        self.ranking = self._rank(np.ones(len(reference), dtype=bool))

    def grades(self, method: Method, choice: Choice) -> Ints:
        """Each case's grade from the members that `choice` picks on the other folds; -1 for no verdict."""
        grades = np.full(len(self._reference), -1)
        for test, ranking in zip(self._tests, self._rankings, strict=True):
            values = self._values[:, sorted(choice(ranking))]
            if method != "calibrated":
                grades[test] = vote(values[test], self._k, self._scale)
                continue
            quorate = (~np.isnan(values)).sum(axis=1) > values.shape[1] / 2
            train = self._shuffled[(quorate & ~test)[self._shuffled]][:MAX_TRAINING]
            if len(train):
                ordered, counted = self._scale != "nominal", self._stands_for[train]
                model = fit(values[train], self._reference[train], self._k, ordered=ordered, stands_for=counted)
                grades[test & quorate] = predict(model, values[test & quorate])
        return grades

    def _rank(self, cases: NDArray[np.bool_]) -> list[int]:
        k, reference, counted = self._k, self._reference[cases], self._stands_for[cases]
        guess = np.bincount(reference, counted, k) / counted.sum()

        def merit(member: int) -> float:
            cells = reference * (k + 1) + self._singles[member][cases] + 1
            table = np.bincount(cells, counted, k * (k + 1)).reshape(k, k + 1)
            return kappa_of(table[:, 1:] + np.outer(table[:, 0], guess), self.weights) or 0

        return sorted(range(len(self._singles)), key=merit, reverse=True)
