"""The alternative annotator test: whether a judge can stand in for one of the people."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from judgeforge_core.stats.intervals import Floats, Ints, Share, effective_size, group_numbers
from judgeforge_core.stats.weighted import kept_weights, weighted_mean, worth

# How much more often a person may win before the judge's lower cost stops making up for it.
EPSILON = {"expert": 0.2, "skilled": 0.15, "crowd": 0.1}
MIN_PEOPLE = 3
MIN_ITEMS = 30


@dataclass(frozen=True)
class Contest:
    """The judge against one person. `holds` when it is shown to be no worse by epsilon."""

    judge_wins: Share
    p_value: float
    holds: bool


@dataclass(frozen=True)
class AltTest:
    passed: bool | None
    contests: tuple[Contest, ...]
    undefined: str | None


def alt_test(
    people: ArrayLike,
    judge: ArrayLike,
    *,
    graded: bool = False,
    epsilon: float = EPSILON["skilled"],
    groups: ArrayLike | None = None,
    stands_for: ArrayLike | None = None,
) -> AltTest:
    """The test of Calderon et al. (ACL 2025), on an items x people matrix and a judge's values; NaN gaps.

    Each person in turn is left out. On each item, whichever of that person and the judge is closer to the
    other people wins (by matches, or by squared error if graded), and a tie counts for both. A one-sided
    t-test, with Benjamini-Yekutieli across people at 0.05, asks whether the person's lead is below
    epsilon. The judge passes when that holds against at least half of them. With fewer than 3 people of
    30 items each, `undefined` says so. `stands_for` weighs items that were drawn with unequal chances.
    """
    matrix, verdicts = np.asarray(people, dtype=float), np.asarray(judge, dtype=float)
    usable = ((~np.isnan(matrix)).sum(axis=1) >= 2) & ~np.isnan(verdicts)
    results = []
    for person, own in enumerate(matrix.T):
        kept = usable & ~np.isnan(own)
        if kept.sum() < MIN_ITEMS:
            continue
        others, numbers = np.delete(matrix[kept], person, axis=1), group_numbers(groups, kept)
        margin = _error(own[kept], others, graded) - _error(verdicts[kept], others, graded)
        margin, weights = margin.round(9), kept_weights(stands_for, kept)
        wins = weighted_mean(margin >= 0, weights, groups=numbers)
        results.append((wins, _p_value(-np.sign(margin), numbers, weights, epsilon)))
    if len(results) < MIN_PEOPLE:
        reason = (
            f"The test needs {MIN_PEOPLE} people who each labelled {MIN_ITEMS} items that the judge and "
            f"another person rated too; so far there are {len(results)}."
        )
        return AltTest(passed=None, contests=(), undefined=reason)
    cutoff = _benjamini_yekutieli([p_value for _, p_value in results])
    contests = tuple(Contest(wins, p_value, holds=p_value <= cutoff) for wins, p_value in results)
    held = sum(contest.holds for contest in contests)
    return AltTest(passed=held >= len(contests) / 2, contests=contests, undefined=None)


def _error(values: Floats, others: Floats, graded: bool) -> Floats:
    squares = (others - values[:, None]) ** 2
    errors: Floats = np.nansum(squares if graded else np.sign(squares), axis=1)
    return errors


def _p_value(leads: Floats, groups: Ints, weights: Floats | None, epsilon: float) -> float:
    from scipy.special import stdtr

    n = effective_size(leads, groups) if weights is None else worth(leads, weights / weights.sum(), groups)
    mean = float(np.average(leads, weights=weights))
    deviation = float(np.average((leads - mean) ** 2, weights=weights)) ** 0.5
    if np.ptp(leads) == 0:
        # The t-test would be certain. This is the highest chance of such a run at a true lead of epsilon.
        return float(((1 - epsilon) / (1 - mean)) ** n) if mean < epsilon else 1.0
    return float(stdtr(n - 1, (mean - epsilon) / deviation * (n - 1) ** 0.5)) if n > 1 else 1.0


def _benjamini_yekutieli(p_values: list[float]) -> float:
    """The largest p-value that is significant, or -1."""
    count = len(p_values)
    step = 0.05 / count / sum(1 / rank for rank in range(1, count + 1))
    return max((p for rank, p in enumerate(sorted(p_values), 1) if p <= rank * step), default=-1)
