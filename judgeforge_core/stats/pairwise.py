"""A pairwise judge's two orders: whether they agree, and which position the judge favours."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from judgeforge_core.stats.intervals import Ints, Share
from judgeforge_core.stats.weighted import weighted_mean

A, B, TIE = 0, 1, 2


@dataclass(frozen=True)
class PositionBias:
    position_agreement: Share
    first_shown_rate: Share


def position_bias(
    ab: ArrayLike, ba: ArrayLike, *, groups: ArrayLike | None = None, stands_for: ArrayLike | None = None
) -> PositionBias:
    """Measure position bias from the grades in both orders, each naming the item's own answer; -1 is a failure.

    Position agreement is the share of items with the same verdict in both orders; as in LLMBar (Zeng et
    al. 2024) two failures agree, so pass only items that were tried. The first-shown rate is the share of
    wins that went to the answer shown first, which is 0.5 without bias. Without any verdict both are None.
    """
    ab, ba = np.asarray(ab), np.asarray(ba)
    verdicts, first_shown = np.append(ab, ba), np.append(ab == A, ba == B)
    wins = np.where((verdicts == A) | (verdicts == B), first_shown, np.nan)
    same = np.where((verdicts >= 0).any(), ab == ba, np.nan)
    twice = None if stands_for is None else np.tile(stands_for, 2)
    return PositionBias(
        weighted_mean(same, stands_for, groups=groups), weighted_mean(wins, twice, groups=case_groups(len(ab), groups))
    )


def both_orders_accuracy(
    reference: ArrayLike,
    ab: ArrayLike,
    ba: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    stands_for: ArrayLike | None = None,
) -> Share:
    """Accuracy as the mean of both orders, over the items with a reference. None without any.

    A failed verdict counts as wrong, as in LLMBar's published figures.
    """
    reference = np.asarray(reference)
    right = np.mean([np.asarray(ab) == reference, np.asarray(ba) == reference], axis=0)
    return weighted_mean(np.where(reference >= 0, right, np.nan), stands_for, groups=groups)


def case_groups(n: int, groups: ArrayLike | None = None) -> Ints:
    """Groups for n AB cases followed by their n BA cases, which keep an item's two orders together."""
    return np.tile(np.arange(n) if groups is None else np.asarray(groups, dtype=np.int64), 2)
