"""Whether a problem's rate fell after a fix, and whether it came back. It may be asked as often as one likes.

Rates are compared as angles, 2 asin(sqrt(rate)), whose variance is 1/n at any rate. The evidence is a one-sided normal
mixture of likelihood ratios. Without a change, it ever reaches 20 in about 1 case of 20 (Ville's inequality).
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from judgeforge_core.stats.intervals import Floats, Interval, Ints, mean_interval
from judgeforge_core.stats.period_shift import USUAL_WOBBLE

Finding = Literal["fixed", "small fall", "no change", "worse", "too early"]

LEAST_ANSWERS = 30
FIXED_SHARE = 0.5  # of the rate before, at most
PATIENCE_DAYS = 14  # for a fall that is neither clear nor ruled out
MOST_DAYS = 60
# Problems are noticed in bad weeks, so a fall is counted from this share of the rate before.
_AFTER_A_BAD_WEEK = 0.85
_CLEAR, _CLEARLY_BACK = 20.0, 200.0  # a return has many days on which it could begin
_USUAL_SHIFT = 0.3  # the spread of the mixture: 17% to 8%
_WITHIN_A_DAY = 0.002  # the variance between two stretches of one day
_CORRELATION = 0.5  # of a day's wobble with the next
_ENOUGH_DAYS, _ENOUGH_UNITS, _LEAST_LIKENESS = 5, 20, 0.05
_RETURN_DAYS = (1, 2, 4, 7, 14, 28)


@dataclass(frozen=True)
class Answers:
    """Judged answers: a row for each day and unit. Those that stand alone share the unit 0."""

    day: Ints  # as an ordinal
    unit: Ints
    n: Floats
    hits: Floats

    def where(self, kept: NDArray[np.bool_]) -> "Answers":
        return Answers(self.day[kept], self.unit[kept], self.n[kept], self.hits[kept])

    @cached_property
    def count(self) -> int:
        return round(float(self.n.sum()))

    @cached_property
    def share(self) -> float:
        return float(self.hits.sum()) / max(self.count, 1)

    @cached_property
    def days(self) -> tuple[Ints, Floats, Floats]:
        """The days, each with its answers and its hits."""
        days, place = np.unique(self.day, return_inverse=True)
        return days, _sums(place, self.n), _sums(place, self.hits)

    @cached_property
    def units(self) -> tuple[Floats, Floats]:
        """The answers and the hits of each user or conversation."""
        named = self.unit != 0
        place = np.unique(self.unit[named], return_inverse=True)[1]
        return _sums(place, self.n[named]), _sums(place, self.hits[named])

    @cached_property
    def likeness(self) -> float:
        """The correlation of one unit's answers. Where too few units tell, they are taken to be all alike."""
        n, hits = self.units
        share, pairs = self.share, float((n * (n - 1)).sum())
        if (n > 1).sum() < _ENOUGH_UNITS or not 0 < share < 1:
            return 1.0
        products = (hits - n * share) ** 2 - hits * (1 - share) ** 2 - (n - hits) * share**2
        return min(max(float(products.sum()) / pairs / (share * (1 - share)), _LEAST_LIKENESS), 1.0)

    def worth(self, likeness: float) -> float:
        """Count the independent answers that these are worth."""
        n = self.units[0]
        return self.count / (1 + likeness * float((n * (n - 1)).sum()) / max(self.count, 1))

    def interval(self) -> Interval:
        size = self.worth(self.likeness)
        return mean_interval(size, size * self.share, size * self.share, 0, 1) or (0.0, 1.0)


class Baseline:
    """The answers from before a fix, to which later ones are compared. It needs at least one."""

    def __init__(self, before: Answers) -> None:
        self.answers = _since_onset(before)
        self._wobble = _wobble(self.answers)

    def compare(self, after: Answers) -> Finding:
        if after.count < LEAST_ANSWERS:
            return "too early"
        level, variance = self._contrast(self.answers, after)
        # The figures that people read must show the fall too.
        is_substantial = after.share <= FIXED_SHARE * min(level, self.answers.share)
        # Half an answer is added to each outcome, since angles make too much of a few answers without the problem.
        worth = after.worth(self.answers.likeness)
        steadied = (after.share * worth + 0.5) / (worth + 1)
        if is_substantial and _evidence(_AFTER_A_BAD_WEEK * level, steadied, variance) >= _CLEAR:
            return "fixed"
        if after.share > self.answers.share and _evidence(after.share, level, variance) >= _CLEAR:
            return "worse"
        is_ruled_out = _angle(after.share) - _angle(FIXED_SHARE * level) > 1.645 * math.sqrt(variance)
        has_waited = len(after.days[0]) >= PATIENCE_DAYS
        if after.share < self.answers.share and _evidence(level, steadied, variance) >= _CLEAR:
            return "small fall" if is_ruled_out or (has_waited and not is_substantial) else "too early"
        return "no change" if is_ruled_out and (has_waited or after.share > 0.75 * level) else "too early"

    def returned(self, after: Answers, is_later: NDArray[np.bool_]) -> Answers | None:
        """Give the latest answers if they show the problem back. `is_later` marks those since it was found fixed."""
        for days in _RETURN_DAYS:
            is_recent = is_later & (after.day > after.day.max() - days)
            recent, calm = after.where(is_recent), after.where(~is_recent)
            if recent.count < LEAST_ANSWERS or not calm.count:
                continue
            level, variance = self._contrast(self.answers, recent)
            if recent.share < (level + min(calm.share, level)) / 2:
                continue
            above_half = _evidence(recent.share, FIXED_SHARE * level, variance)
            if max(above_half, _evidence(recent.share, *self._contrast(calm, recent))) >= _CLEARLY_BACK:
                return recent
        return None

    def days_needed(self, after: Answers, a_day: float) -> int | None:
        """Estimate the further days, at `a_day` answers each, to show a fall to a quarter. None if it cannot show."""
        before, so_far = self.answers, len(after.days[0])
        worth = before.worth(before.likeness)
        known = 1 / worth + self._wobble / len(before.days[0])
        hoped = after.share if after.count >= LEAST_ANSWERS else before.share / 4
        for level, most in ((hoped, PATIENCE_DAYS), (before.share / 4, MOST_DAYS), (0.0, MOST_DAYS)):
            for days in range(1, most + 1):
                answers = after.count + days * a_day
                variance = known + before.count / worth / answers + (self._wobble + _WITHIN_A_DAY) / (so_far + days)
                if answers >= LEAST_ANSWERS and _evidence(_AFTER_A_BAD_WEEK * before.share, level, variance) >= _CLEAR:
                    return days if level <= FIXED_SHARE * before.share and level == hoped else self._wait(days, after)
        return None

    def _wait(self, days: int, after: Answers) -> int:
        """A middling fall is told when patience ends."""
        is_middling = after.count >= LEAST_ANSWERS and FIXED_SHARE < after.share / self.answers.share < 0.75
        return max(days, PATIENCE_DAYS - len(after.days[0])) if is_middling else days

    def _contrast(self, earlier: Answers, later: Answers) -> tuple[float, float]:
        """Give the earlier rate on the later mix of weekdays and weekends, and the variance of their difference."""
        (days, n, hits), (later_days, later_n, _) = earlier.days, later.days
        weights, weekend = n / n.sum(), _is_weekend(days)
        if weekend.any() and not weekend.all():
            mix = later_n[_is_weekend(later_days)].sum() / later_n.sum()
            weights = n * np.where(weekend, mix / n[weekend].sum(), (1 - mix) / n[~weekend].sum())
        likeness = self.answers.likeness
        sampling = float((weights**2 / n).sum()) * earlier.count / earlier.worth(likeness) + 1 / later.worth(likeness)
        both, signed = np.concatenate([days, later_days]), np.concatenate([weights, -later_n / later_n.sum()])
        apart = np.abs(both[:, None] - both)
        wobbling = max(float(signed @ _CORRELATION**apart @ signed), float(signed @ (apart == 0) @ signed))
        return float(weights @ (hits / n)), sampling + _WITHIN_A_DAY / len(later_days) + self._wobble * wobbling


def _evidence(high: float, low: float, variance: float) -> float:
    """Weigh the claim that one rate is above another."""
    total = variance + _USUAL_SHIFT**2
    z = min((_angle(high) - _angle(low)) * _USUAL_SHIFT / math.sqrt(variance * total), 20.0)
    return math.sqrt(variance / total) * math.exp(z**2 / 2) * math.erfc(-z / math.sqrt(2)) if z > 0 else 0.0


def _since_onset(before: Answers) -> Answers:
    """Leave out the days before a problem began. A rise of this size is no bad week."""
    best, found = 5.0, before
    for day in before.days[0][1:]:
        old, new = before.where(before.day < day), before.where(before.day >= day)
        if new.share >= 4 * old.share and new.count >= LEAST_ANSWERS:
            sampling = 1 / old.worth(before.likeness) + 1 / new.worth(before.likeness)
            z = (_angle(new.share) - _angle(old.share)) / math.sqrt(sampling + USUAL_WOBBLE)
            if z > best:
                best, found = z, new
    return found


def _wobble(before: Answers) -> float:
    """Estimate the variance of days beyond sampling, with weekends apart. It is never below the usual."""
    days, n, hits = before.days
    if len(days) < _ENOUGH_DAYS:
        return 2 * USUAL_WOBBLE
    sizes = n * before.worth(before.likeness) / before.count
    excess = weight = 0.0
    for kind in (_is_weekend(days), ~_is_weekend(days)):
        if kind.sum() > 1:
            size, angles = sizes[kind], 2 * np.arcsin(np.sqrt((hits[kind] + 3 / 8) / (n[kind] + 3 / 4)))
            excess += float(size @ (angles - np.average(angles, weights=size)) ** 2) - (len(size) - 1)
            weight += float(size.sum() - size @ size / size.sum())
    return max(excess / weight, USUAL_WOBBLE)


def _angle(share: float) -> float:
    return 2 * math.asin(math.sqrt(min(share, 1.0)))


def _is_weekend(days: Ints) -> NDArray[np.bool_]:
    return (days - 1) % 7 >= 5


def _sums(place: Ints, values: Floats) -> Floats:
    return np.bincount(place, values).astype(float)
