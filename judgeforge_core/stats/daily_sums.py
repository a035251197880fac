"""A daily series, and how much each of its days is worth as evidence.

Values lie in 0..1, where a mean m has a variance of at most m (1 - m), which a rate attains. A day of n
items is taken to vary by m (1 - m) spread (1 / n + wobble). The inverse of all but m (1 - m) is the day's
weight: the number of independent pass-or-fail items that it is worth. So one binomial likelihood serves
rates and means, and no volume makes a single day worth more than 1 / wobble of its items.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from judgeforge_core.stats.intervals import Floats, Ints

LEAST_WOBBLE = 0.003  # two points from day to day at a rate of 85%
USUAL_CORRELATION = 0.5  # of one day's wobble with the next day's
OUTLIER = 12.0  # a squared residual, against the usual one
TINY = 1e-9


@dataclass(frozen=True, kw_only=True)
class DailySums:
    """The days that have items, oldest first."""

    days: Ints
    n: Floats
    mean: Floats
    variance: Floats
    smallest: float | None  # a fixed smallest change; None for that of a rate
    better: int = 0  # 1 when a rise is good news, -1 when a fall is, 0 when neither is

    def __getitem__(self, span: slice) -> "DailySums":
        return replace(self, days=self.days[span], n=self.n[span], mean=self.mean[span], variance=self.variance[span])


def smallest_change(level: Floats | float, fixed: float | None) -> Floats | float:
    """Give the smallest change that counts.

    For a rate: 3.5 points at 50%, 2.5 at 85% and 1 from 98% up, where a point is half the failures.
    """
    if fixed is not None:
        return fixed
    return np.maximum(0.01, 0.07 * np.sqrt(np.abs(level * (1 - level))))


def weights(n: Floats, spread: float, wobble: float) -> Floats:
    return n / (spread * (1 + n * wobble))


def divergence(observed: Floats | float, expected: Floats | float) -> Floats:
    """The log-likelihood ratio for each unit of weight (Kullback-Leibler, of two rates)."""
    p = np.minimum(np.maximum(observed, TINY), 1 - TINY)
    q = np.minimum(np.maximum(expected, TINY), 1 - TINY)
    return np.asarray(p * np.log(p / q) + (1 - p) * np.log((1 - p) / (1 - q)))


def split_gain(w_before: Floats, before: Floats, w_after: Floats, after: Floats) -> Floats:
    """The log-likelihood ratio of two levels against one."""
    pooled = (w_before * before + w_after * after) / (w_before + w_after)
    return w_before * divergence(before, pooled) + w_after * divergence(after, pooled)


def best_split(w: Floats, mean: Floats, first: int, last: int) -> int:
    """The likeliest first day of a second level, among the places from `first` to `last`."""
    weight, total = np.cumsum(w), np.cumsum(w * mean)
    w_before, t_before = weight[first - 1 : last] + TINY, total[first - 1 : last]
    w_after, t_after = weight[-1] - w_before + 2 * TINY, total[-1] - t_before
    return first + int(np.argmax(split_gain(w_before, t_before / w_before, w_after, t_after / w_after)))


def relative_variance(series: DailySums) -> float:
    """The items' variance as a share of the most that their mean allows; 1 for a rate.

    Two imagined items at the ends of the scale keep a few equal values from passing for certainty.
    """
    n = series.n.sum()
    level = series.n @ series.mean / n
    most = level * (1 - level)
    if series.smallest is None or most < TINY:
        return 1.0
    variance = series.n @ (series.variance + (series.mean - level) ** 2) / n
    return float((n * min(1.0, variance / most) + 2) / (n + 2))


def levels(w: Floats, mean: Floats, starts: Sequence[int]) -> Floats:
    """Each day's level, when a new one begins at each of `starts`."""
    level = np.add.reduceat(w * mean, starts) / (np.add.reduceat(w, starts) + TINY)
    return np.repeat(level, np.diff([*starts, len(w)]))


def estimate_wobble(n: Floats, mean: Floats, spread: float, starts: Sequence[int]) -> float:
    """The day-to-day variance that sampling does not explain (DerSimonian and Laird's moment estimate)."""
    wobble, days = LEAST_WOBBLE, np.count_nonzero(n)
    if days <= len(starts):
        return wobble
    for _ in range(2):
        w = weights(n, spread, wobble)
        residual = 2 * w @ divergence(mean, levels(w, mean, starts)) * days / (days - len(starts))
        wobble = max(LEAST_WOBBLE, wobble + float((residual - days) / (spread * w.sum())))
    return wobble


def estimate_correlation(n: Floats, mean: Floats, spread: float, wobble: float, starts: Sequence[int]) -> float:
    """Estimate how much of a day's wobble lasts into the next day. Few or thin days leave it near the usual."""
    w = weights(n, spread, wobble)
    residual = (np.sqrt(w) * (mean - levels(w, mean, starts)))[n > 0]
    days = len(residual)
    seen = float(residual[1:] @ residual[:-1] / (residual @ residual + TINY))
    seen += (len(starts) + 3 * seen) / days  # fitted levels hide some of it
    share = spread * wobble * float(w.sum()) / days
    prior_days = 30
    blend = (prior_days * USUAL_CORRELATION + days * share * seen) / (prior_days + days * share**2)
    return min(0.85, max(0.0, blend))


def lasting_wobble(wobble: float, correlation: float, days: int) -> float:
    """Give the wobble of independent days whose mean over `days` would vary as that of these correlated days does."""

    def inflation(r: float) -> float:
        return (1 + r) / (1 - r) - 2 * r * (1 - r**days) / (days * (1 - r) ** 2)

    return max(LEAST_WOBBLE * inflation(USUAL_CORRELATION), wobble * inflation(correlation))


def without_spikes(series: DailySums, spread: float) -> Floats:
    """Give the days' counts, with none for one or two days that lie far from the days on both sides.

    A day is judged by the two that follow it, so the last two keep their counts.
    """
    n = series.n.copy()
    if len(n) >= 5:
        around = np.maximum(np.arange(len(n) - 2) - 2, 0)[:, None] + np.arange(5)
        middle = np.sort(series.mean[around], axis=1)[:, 2]
        # Half an item keeps a middle of 0 or 1 from passing for certainty.
        margin = 0.5 / (1 + n[around].mean(axis=1))
        far = divergence(series.mean[:-2], np.clip(middle, margin, 1 - margin))
        n[:-2][2 * weights(n[:-2], spread, LEAST_WOBBLE) * far > OUTLIER] = 0
    return n


def without_odd_days(series: DailySums, spread: float, starts: Sequence[int], calm: Floats | None = None) -> Floats:
    """Give the days' counts, with none for a day that lies far from its level while most others do not.

    `calm` is `without_spikes`, where that is at hand.
    """
    calm = without_spikes(series, spread) if calm is None else calm
    w = weights(series.n, spread, LEAST_WOBBLE)
    # A trace of weight leaves a level to a stretch that has nothing but spikes.
    level = levels(np.where(calm > 0, w, w / 1000), series.mean, starts)
    margin = 0.5 / (1 + series.n.sum())
    residual = 2 * w * divergence(series.mean, np.clip(level, margin, 1 - margin))
    return np.where(residual < OUTLIER * usual_square(residual), series.n, 0.0)


def usual_square(squares: Floats) -> float:
    """Estimate the mean of squared standard residuals, at least 1, whatever the largest three in ten are."""
    smaller = np.sort(squares)[: 1 + int(0.7 * len(squares))]
    return max(1.0, float(smaller.mean()) / 0.31)  # their mean under a normal law
