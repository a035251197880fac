"""Whether a judge overrates its own model's answers."""

import math

import numpy as np
from numpy.typing import ArrayLike

from judgeforge_core.stats.intervals import Mean, difference_interval
from judgeforge_core.stats.weighted import weighted_mean

FEWEST = 3


def own_answer_bonus(human: ArrayLike, judge: ArrayLike, own: ArrayLike, stands_for: ArrayLike | None = None) -> Mean:
    """How much higher the judge scores its own answers than others that people scored alike, on a scale of 0 to 1.

    Answers are compared within five bands of the human score, because a judge with plain noise overrates bad
    answers and underrates good ones, whoever wrote them. Bands are weighed by their size, and their intervals
    added in squares. Pairs with a NaN are left out. Without a band that has both kinds, the value is None.
    `stands_for` weighs answers that were drawn with unequal chances.
    """
    people, given, mine = np.asarray(human, float), np.asarray(judge, float), np.asarray(own, bool)
    bands = np.where(np.isnan(people + given), -1, np.round(np.nan_to_num(people) * 4))
    counted = np.ones(len(given)) if stands_for is None else np.asarray(stands_for, float)
    parts = []
    for band in range(5):
        sides = [(bands == band) & side for side in (mine, ~mine)]
        ours, theirs = (weighted_mean(np.where(side, given, np.nan), stands_for) for side in sides)
        if min(ours.n, theirs.n) < FEWEST:
            continue
        assert ours.value is not None and ours.interval and theirs.value is not None and theirs.interval
        low, high = difference_interval(theirs.value, theirs.interval, ours.value, ours.interval)
        gap = ours.value - theirs.value
        of_ours, of_theirs = (counted[side].sum() for side in sides)
        parts.append((of_ours * of_theirs / (of_ours + of_theirs), gap, gap - low, high - gap, ours.n + theirs.n))
    if not parts:
        return Mean(None, None, 0)
    weights, gaps, below, above, sizes = np.array(parts).T
    weights /= weights.sum()
    value = float(weights @ gaps)
    return Mean(value, (value - math.hypot(*weights * below), value + math.hypot(*weights * above)), int(sizes.sum()))
