"""Whether a period's level differs from that of the period before, given that days differ anyway."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from judgeforge_core.stats.intervals import Floats, Interval, Ints

ALPHA = 0.05
# The variance of days beyond sampling, as a share of the items' variance.
USUAL_WOBBLE = 0.003  # two points at a rate of 85%: assumed where the days are too few to tell
_MOST_WOBBLE = 0.03  # more than this is a change within the period
# In degrees of freedom.
_ENOUGH, _PLENTY = 5, 12
# Of a day's wobble with the next. A few weeks cannot rule out the least.
_LEAST_CORRELATION, _MOST_CORRELATION = 0.2, 0.6
# A step within a period or week is no wobble. It must be this large, in all and in standard errors.
_LEAST_STEP, _STEP_ERRORS, _MOST_STEPS = 0.15, 4.0, 3
_STEP_DAYS = 120  # the latest days in which one may begin: among more, it hardly adds to the wobble
_DIP_DAYS = 3


@dataclass(frozen=True, kw_only=True)
class Days:
    """The days that have items, oldest first. Values lie in 0..1."""

    day: Ints  # as an ordinal
    size: Floats  # in independent items
    mean: Floats
    variance: Floats


@dataclass(frozen=True)
class Shift:
    value: float  # between like weekdays
    error: float
    freedom: float
    # The part that a step within the period accounts for. A late step is plain long before the period's mean shows it.
    of_step: "Shift | None" = None

    @property
    def p(self) -> float:
        from scipy.special import stdtr

        own = float(2 * stdtr(self.freedom, -abs(self.value) / self.error))
        return min(own, self.of_step.p) if self.of_step else own

    def interval(self, alpha: float) -> Interval:
        from scipy.special import stdtrit

        reach = self.error * float(stdtrit(self.freedom, 1 - alpha / 2))
        low, high = max(self.value - reach, -1.0), min(self.value + reach, 1.0)
        if self.of_step and self.of_step.p < alpha and low <= 0 <= high:
            nearest = min(*self.of_step.interval(alpha), self.value / 2, key=abs)
            return (low, nearest) if self.value < 0 else (nearest, high)
        return (low, high)


def shift(days: Days, first: int, length: int, more_variance: float = 0.0) -> Shift:
    """Compare the `length` days from `first` with as many before them. Both periods must have a day.

    Each period, and each earlier week, has a level of its own, and each weekday an offset. What is left over, apart
    from plain steps, gives the wobble of days and how it carries over to the next. Earlier days serve only to learn
    those and the offsets.
    """
    back = first - length - days.day
    block = np.where(days.day >= first, 0, np.where(back <= 0, 1, 2 + (back - 1) // 7))
    pooled = _pooled_variance(days, block <= 1)
    sampling = (days.size * days.variance + 20 * pooled) / (days.size + 20) / days.size
    weights = 1 / (pooled / days.size + USUAL_WOBBLE * pooled)
    design, contrast = _model(days.day, block, weights)
    steps = _steps(design, block, weights, days.mean)
    design = np.column_stack([design, *steps])

    # A change within the period is no wobble, so its own days are used only where the others are few.
    used = block > 0
    if _freedom(design[used]) < _PLENTY:
        used = block >= 0
    freedom = _freedom(design[used])
    residuals, kept = _residuals(design[used], weights[used], days.mean[used])
    seen, correlation = 0.0, _LEAST_CORRELATION
    if freedom:
        seen = float((weights[used] @ residuals**2 - kept @ sampling[used]) / kept.sum())
        seen = min(max(seen, 0), _MOST_WOBBLE * pooled + 8 * float(np.median(sampling)))
    if freedom >= _PLENTY:
        correlation = _correlation(days.day[used], residuals * np.sqrt(weights[used]), len(set(block[used])))
    assumed = max(0, _ENOUGH - freedom)
    usual = USUAL_WOBBLE * pooled
    # A few days can be calm by chance, so a low estimate always leans towards the usual.
    wobble = max((freedom * seen + days_more * usual) / (freedom + days_more) for days_more in (assumed, _ENOUGH))

    def tested(parts: Floats) -> Shift:
        of_sampling = float(parts**2 @ sampling) + more_variance
        per_wobble = _carried(days.day, parts, correlation)
        # Sampling is known well, so the few days count only as far as the wobble matters.
        doubtful = per_wobble * max(wobble, usual)
        return Shift(
            value=float(parts @ days.mean),
            error=float(np.sqrt(of_sampling + per_wobble * wobble)),
            freedom=(freedom + 6 * assumed) * (of_sampling + doubtful) / doubtful,
        )

    whole = tested(contrast)
    recent = [step for step in steps if block[step].max() <= 1]
    if len(recent) != 1 or block[recent[0]].max() == 1:
        return whole
    # Outside the step, the period is taken to have the level of the one before.
    joined, root = np.column_stack([recent[0], design[:, 0] + design[:, 1], design[:, 2:]]), np.sqrt(weights)
    joined = joined[:, [0, *np.flatnonzero((joined != joined[:, :1]).any(axis=0))]]
    of_step = tested(contrast @ recent[0] * np.linalg.pinv(joined * root[:, None], rcond=1e-9)[0] * root)
    return replace(whole, of_step=of_step) if of_step.value * whole.value > 0 else whole


def holm_intervals(shifts: Sequence[Shift]) -> list[Interval]:
    """Give each its interval at its level in Holm's procedure: by chance, any of them excludes 0 once in twenty."""
    alphas, left = {}, len(shifts)
    for place in sorted(range(len(shifts)), key=lambda place: shifts[place].p):
        alphas[place] = ALPHA / left
        if shifts[place].p < alphas[place]:
            left -= 1
    return [each.interval(alphas[place]) for place, each in enumerate(shifts)]


def _pooled_variance(days: Days, chosen: NDArray[np.bool_]) -> float:
    """Of the items. Two imagined ones at the ends of the scale keep equal values from passing for certainty."""
    size, mean = days.size[chosen], days.mean[chosen]
    level = size @ mean / size.sum()
    squares = size @ (days.variance[chosen] + (mean - level) ** 2) + level**2 + (1 - level) ** 2
    return float(squares / (size.sum() + 2))


def _model(day: Ints, block: Ints, weights: Floats) -> tuple[Floats, Floats]:
    """Choose an offset for each weekday, one for the weekend, or none, as the days allow.

    Give the design, and each day's part in the difference.
    """
    weekday, root = (day - 1) % 7, np.sqrt(weights)
    levels = block[:, None] == np.unique(block)
    for offsets, least_freedom in ((weekday, _ENOUGH), (weekday >= 5, 0), (np.zeros_like(day), 0)):
        design = np.hstack([levels, offsets[:, None] == np.unique(offsets)[1:]]).astype(float)
        wanted = np.zeros(design.shape[1])
        wanted[:2] = 1, -1
        contrast = wanted @ np.linalg.pinv(design * root[:, None], rcond=1e-9) * root
        if np.allclose(contrast @ design, wanted, atol=1e-6) and _freedom(design) >= least_freedom:
            break
    return design, contrast


def _steps(design: Floats, block: Ints, weights: Floats, mean: Floats) -> list[NDArray[np.bool_]]:
    """Find the steps that no wobble explains. Each is given as its days: a few, or the rest of a period or week."""
    place, root = np.arange(len(block)), np.sqrt(weights)
    since = place[:, None] - place[-_STEP_DAYS:]
    tails = (block[:, None] == block[-_STEP_DAYS:]) & (since >= 0)
    runs = np.hstack([tails, *(tails & (since < length) for length in range(1, _DIP_DAYS + 1))])
    weighted = np.column_stack([mean, runs]) * root[:, None]
    found: list[NDArray[np.bool_]] = []
    while len(found) < _MOST_STEPS:
        known = np.column_stack([design, *found]) * root[:, None]
        left = weighted - known @ (np.linalg.pinv(known, rcond=1e-9) @ weighted)
        residuals, news = left[:, 0], (left[:, 1:] ** 2).sum(axis=0)
        sizes = np.where(news > 1e-6, residuals @ left[:, 1:] / np.maximum(news, 1e-6), 0)
        gains = np.where(np.abs(sizes) >= _LEAST_STEP, sizes**2 * news, 0)
        if not gains.any():
            break
        # A step of one week can fit as well as the opposite step of another. Take the one that leaves days most alike.
        fitting = np.flatnonzero(gains >= gains.max() - 1e-6)
        best = int(min(fitting, key=lambda each: _unevenness(mean - sizes[each] * runs[:, each], block, weights)))
        noise = (residuals @ residuals - gains[best] + _ENOUGH) / (max(_freedom(known) - 1, 0) + _ENOUGH)
        if gains[best] < _STEP_ERRORS**2 * max(noise, 1):
            break
        found.append(runs[:, best])
    return found


def _unevenness(mean: Floats, block: Ints, weights: Floats) -> float:
    levels = np.bincount(block, weights * mean) / np.maximum(np.bincount(block, weights), 1e-9)
    return float(weights @ (mean - levels[block]) ** 2)


def _freedom(design: Floats) -> int:
    return len(design) - int(np.linalg.matrix_rank(design))


def _residuals(design: Floats, weights: Floats, mean: Floats) -> tuple[Floats, Floats]:
    """Give the residuals, and how much of each day's variance shows in their weighted squares."""
    root = np.sqrt(weights)
    scaled = design * root[:, None]
    inverse = np.linalg.pinv(scaled, rcond=1e-9)
    leverage = np.einsum("ij,ji->i", scaled, inverse)
    return mean - design @ (inverse @ (root * mean)), weights * (1 - leverage)


def _correlation(day: Ints, residuals: Floats, levels: int) -> float:
    """Of a day with the next, corrected for the levels that were taken out."""
    seen = (residuals[1:] * residuals[:-1]) @ (np.diff(day) == 1) / (residuals @ residuals + 1e-9)
    taken = levels / len(day)
    return float(np.clip((seen + taken) / max(1 - 3 * taken, 0.5), _LEAST_CORRELATION, _MOST_CORRELATION))


def _carried(day: Ints, contrast: Floats, correlation: float) -> float:
    """The variance of the difference for a wobble of 1."""
    by_day = np.bincount(day - day[0], contrast)
    alone = float(by_day @ by_day)
    carried = 2 * sum(correlation**lag * float(by_day[lag:] @ by_day[:-lag]) for lag in range(1, 8))
    # Days that are alike also leave smaller residuals within their week.
    return (alone + max(carried, 0)) / (1 - correlation / 2)
