"""The weekly rhythm of a daily series: by how much each weekday lies above or below the usual one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import fdtrc

from judgeforge_core.stats import daily_sums as sums
from judgeforge_core.stats.daily_sums import TINY, DailySums
from judgeforge_core.stats.intervals import Floats

_BY_CHANCE = 0.005


def weekday_offsets(series: DailySums, starts: Sequence[int]) -> Floats:
    """Learn seven offsets, indexed by day % 7, from a series whose levels begin at `starts`.

    They are all zero unless the weekdays differ beyond chance (an F test), which takes about two weeks to show.
    """
    weekday, none = series.days % 7, np.zeros(7)
    w = sums.weights(series.n, sums.relative_variance(series), sums.LEAST_WOBBLE)
    level = float(w @ series.mean / w.sum())
    w = w / max(level * (1 - level), TINY)

    # Medians first, so that a collapse is neither learnt as a weekday's habit nor hides one.
    residual = series.mean - sums.levels(w, series.mean, starts)
    ordered, counts = residual[np.lexsort((residual, weekday))], np.bincount(weekday, minlength=7)
    middles = np.minimum(np.cumsum(counts) - counts + np.array([(counts - 1) // 2, counts // 2]), len(w) - 1)
    squares = w * (residual - ordered[middles].mean(axis=0)[weekday]) ** 2
    w = np.where(squares < sums.OUTLIER * sums.usual_square(squares), w, 0.0)

    weight = np.bincount(weekday, w, 7) + TINY
    seen = np.bincount(weekday, w, 7) > 0
    effects = int(seen.sum()) - 1
    freedom = np.count_nonzero(w) - effects - len(starts)
    if effects < 1 or freedom < 4:
        return none
    offsets = none
    for _ in range(min(3, len(starts))):
        residual = series.mean - sums.levels(w, series.mean - offsets[weekday], starts)
        offsets = np.bincount(weekday, w * residual, 7) / weight
    # Days are seldom as restless as their weights allow, so the noise may be well under 1.
    noise = max(0.3, float(w @ (residual - offsets[weekday]) ** 2) / freedom)
    if fdtrc(effects, freedom, float(weight @ offsets**2) / effects / noise) > _BY_CHANCE:
        return none
    offsets = np.where(seen, offsets - np.median(offsets[seen]), 0.0)
    # A weekday with few items is believed only in part.
    largest = float(np.max(offsets**2)) + TINY
    return np.asarray(offsets * largest / (largest + noise / weight))


def without_weekdays(series: DailySums, offsets: Floats, level: float) -> DailySums:
    """Move each day to the usual weekday, near `level`. One that is noisier where it really lies counts for less."""
    if not offsets.any():
        return series
    usual, own = np.clip(level, 0.01, 0.99), np.clip(level + offsets, 0.01, 0.99)
    worth = np.minimum(1.0, usual * (1 - usual) / (own * (1 - own)))
    weekday = series.days % 7
    return replace(series, n=series.n * worth[weekday], mean=series.mean - offsets[weekday])
