"""From several audits of uneven traffic to one corrected mean.

Each label stands for the traffic that its item was drawn from. What no label can stand for is not guessed: it may
lie anywhere on the scale, and widens the interval by that much.
"""

import statistics
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from judgeforge_core.stats.audit_windows import audit_windows
from judgeforge_core.stats.forecasts import Forecast
from judgeforge_core.stats.ppi import Estimate, JudgedMean, corrected_mean

BARELY_BEGUN = 10  # labels of one draw
_STILL_THERE = 0.98  # of the items that were predicted
_ALMOST_ALL = 0.999  # so that an item that was imported or drawn later all the same has a chance above zero


@dataclass(frozen=True, kw_only=True)
class TrafficDay:
    traffic: float  # the answers that the metric applies to, in the monitor's sample or not
    scored: int  # by the one version of the judge that stands for this day
    total: float
    squares: float
    errors: int = 0
    others: int = 0  # judged by another version
    unasked: int = 0  # not judged, yet within the audit's reach

    @property
    def judged(self) -> int:
        """Count the items that an audit could draw."""
        return self.scored + self.errors + self.others + self.unasked


class Predicted(NamedTuple):
    """The predictions for one day's items, as they were at a draw."""

    n: int
    total: float
    squares: float


@dataclass(frozen=True, kw_only=True)
class Draw:
    days: range  # as ordinals
    made: float = float("inf")  # when, as a timestamp
    reach: float = 1.0  # the share of its days' judged items that were there by then
    pool: float = 1.0  # the share that it drew from, which is less those that earlier draws had taken
    taken: float = 0.0  # the share of its pool that it took, whether labelled or not
    predicted: Mapping[int, Predicted] = field(default_factory=dict)  # by day; empty for a plain draw
    looked_at: float = 1.0  # the share of its pool that was predicted


@dataclass(frozen=True, kw_only=True)
class Audited:
    day: int
    draw: int | None  # None for an imported label
    label: float | None  # None where the reviewers skipped it, or its answer was replaced since
    value: float | None  # from the version that stands for its day
    error: bool = False  # that version failed on it
    since: float = 0.0  # from when it could be drawn
    chance: float | None = None  # as its draw stored it, or the file of an imported label gave it
    prediction: float | None = None  # of its label, frozen at its draw
    spread: float = 0.0  # the expected error of that prediction


@dataclass(frozen=True, kw_only=True)
class Audit:
    """The three shares are of the traffic that the estimate is about, and have no label to stand for them."""

    estimate: Estimate
    days: list[int]
    judged: JudgedMean
    skipped: float
    errors: float
    late: float  # scored after its days were drawn from

    @property
    def unknown(self) -> float:
        return self.skipped + self.errors + self.late


def combine_audits(
    days: Mapping[int, TrafficDay], draws: Mapping[int, Draw], items: Sequence[Audited], low: float, high: float
) -> Audit | None:
    """Estimate the people's mean over the audited days. None with too few labels.

    Skipped items are counted once at each end of the scale, which gives the interval's two ends.
    """
    days = {day: each for day, each in days.items() if each.judged}
    draws, items = _with_windows(days, draws, [item for item in items if item.day in days])
    design = _Design(days, draws)
    labelled = design.without_barely_begun([item for item in items if item.label is not None])
    used = {item.draw for item in labelled}
    covered = sorted(day for day in days if any(day in draws[draw].days for draw in used if draw is not None))
    if not any(days[day].scored for day in covered):
        return None
    judged = _judged([days[day] for day in covered])

    foreseeing = design.with_sound_predictions()

    def estimate(some: Sequence[Audited], skipped_as: float) -> Estimate | None:
        labels = [skipped_as if item.label is None else item.label for item in some]
        # An item without a value gets the judge's mean, so its label alone speaks for it. So does one of a draw with
        # predictions, which hold all that the judge said.
        values = [judged.mean if item.value is None or item.draw in foreseeing else item.value for item in some]
        chances, forecast = design.chances(some), design.forecast(some, foreseeing)
        return corrected_mean(labels, values, judged, low, high, chances=chances, forecast=forecast)

    point = estimate(labelled, low)
    if not point:
        return None
    reached = [item for item in items if item.draw in used]
    lowest, highest = estimate(reached, low), estimate(reached, high)
    bottom = min(point.interval[0], lowest.interval[0] if lowest else low)
    top = max(point.interval[1], highest.interval[1] if highest else high)

    errors, late = design.unreached(covered, reached)
    known = 1 - errors - late
    weights = 1 / np.array(design.chances(reached))
    skipped = known * float(weights[[item.label is None for item in reached]].sum() / weights.sum())
    interval = (low + known * (bottom - low), high - known * (high - top))
    return Audit(
        estimate=replace(point, interval=interval),
        days=covered,
        judged=judged,
        skipped=skipped,
        errors=errors,
        late=late,
    )


class _Design:
    """The chance that each item had, as it turned out: reviewers may have got through only a part of a draw.

    Tasks are offered in random order, so that part is still a random sample. Judge errors are a stratum of their own.
    """

    def __init__(self, days: Mapping[int, TrafficDay], draws: Mapping[int, Draw]) -> None:
        self._days, self._draws = days, dict(sorted(draws.items(), key=lambda entry: entry[1].made))
        self._sizes: dict[tuple[int, bool], float] = {}
        for number, draw in self._draws.items():
            own = [each for day, each in days.items() if day in draw.days]
            errors = sum(each.errors for each in own)
            self._sizes[number, True] = errors * draw.pool
            self._sizes[number, False] = (sum(each.judged for each in own) - errors) * draw.pool

    def chances(self, items: Sequence[Audited]) -> list[float]:
        rates = self._rates(items)
        stated: dict[tuple[int | None, bool], list[float]] = {}
        for item in items:
            if item.chance:
                stated.setdefault((item.draw, item.error), []).append(1 / item.chance)
        usual = {stratum: statistics.fmean(weights) for stratum, weights in stated.items()}

        def chance(item: Audited) -> float:
            even, later = self._even_chance(item, rates)
            if not item.chance:
                return even
            # Stated chances share out the traffic that their draw's labels stand for. To a later draw, which could
            # not take the item again, it stands for itself alone (Des Raj's estimator).
            return even / (later + (1 - later) / item.chance / usual[item.draw, item.error])

        return [chance(item) for item in items]

    def with_sound_predictions(self) -> set[int]:
        """Find the draws with predictions whose items are still there. After a deletion their mean is of others."""
        sound = set()
        for number, draw in self._draws.items():
            days = draw.predicted.keys() & self._days.keys()
            then = sum(draw.predicted[day].n for day in days) / draw.looked_at
            if days and sum(self._days[day].judged for day in days) >= _STILL_THERE * then:
                sound.add(number)
        return sound

    def forecast(self, items: Sequence[Audited], numbers: set[int]) -> Forecast | None:
        """Set each prediction of these draws against the mean one of the traffic that its draw stands for."""
        rates, means, variance = self._rates(items), {}, 0.0
        traffic = sum(1 / chance for chance in self.chances(items))
        for number in (each for each in numbers if (each, False) in rates):
            draw = self._draws[number]
            days = sorted(draw.predicted.keys() & self._days.keys())
            typical = [Audited(day=day, draw=number, label=None, value=None, since=draw.made) for day in days]
            weights = np.array([1 / self._even_chance(item, rates)[0] for item in typical])
            n, total, squares = np.array([draw.predicted[day] for day in days]).T
            mass = float(weights @ n)
            means[number] = mean = float(weights @ total) / mass
            unseen = np.array([1 - draw.looked_at * self._days[day].judged / self._days[day].traffic for day in days])
            apart = np.maximum(squares - 2 * mean * total + n * mean**2, 0)
            scale = rates[number, False] / draw.looked_at / traffic
            variance += scale**2 * float((weights**2 * unseen) @ apart)
        if not means:
            return None
        return Forecast(
            expected=np.array([i.prediction if i.draw in means and not i.error else None for i in items], dtype=float),
            spread=np.array([item.spread for item in items]),
            usual=np.array([means.get(item.draw or 0, 0) for item in items]),
            variance=variance,
        )

    def _rates(self, items: Sequence[Audited]) -> dict[tuple[int, bool], float]:
        counts = Counter((item.draw, item.error) for item in items)
        return {key: counts[key] / max(size, 1) for key, size in self._sizes.items() if counts[key]}

    def _even_chance(self, item: Audited, rates: Mapping[tuple[int, bool], float]) -> tuple[float, float]:
        """The item's chance had every draw been plain, and the chance that a draw after its own would have taken it."""
        drawn, free, missed, is_later = 0.0, 1.0, 1.0, False
        for (number, error), rate in rates.items():  # in the order in which they were made
            if error == item.error and self._offers(number, item):
                drawn += free * rate
                free *= 1 - min(self._draws[number].taken, _ALMOST_ALL)
                if is_later and number > 0:  # an imported audit may have taken any item
                    missed *= 1 - min(rate, 1)
                is_later = is_later or number == item.draw
        day = self._days[item.day]
        return min(drawn, 1) * day.judged / day.traffic, 1 - missed

    def without_barely_begun(self, items: list[Audited]) -> list[Audited]:
        """Leave out a week with only its first few labels, which would outweigh every finished week.

        Such a draw waits until it adds precision. The choice looks at counts alone, never at what the labels say.
        """

        def worth(some: list[Audited]) -> float:
            weights = 1 / np.array(self.chances(some))
            return float(weights.sum() ** 2 / (weights @ weights)) if some else 0

        labelled = Counter(item.draw for item in items)
        begun = sorted((draw for draw, n in labelled.items() if n < BARELY_BEGUN), key=labelled.__getitem__)
        return max(([i for i in items if i.draw not in begun[:count]] for count in range(len(begun) + 1)), key=worth)

    def unreached(self, covered: list[int], items: Sequence[Audited]) -> tuple[float, float]:
        """The shares of the traffic that no item stands for: judge errors, and answers that came too late."""
        strata = {(item.draw, item.error) for item in items}
        errors = late = 0.0
        for day in covered:
            each = self._days[day]
            offering = {number: draw.reach for number, draw in self._draws.items() if day in draw.days}
            reach = {
                error: max((share for number, share in offering.items() if (number, error) in strata), default=0)
                for error in (False, True)
            }
            failing = each.errors / each.judged
            errors += each.traffic * failing * (1 - reach[True])
            late += each.traffic * (1 - failing) * (1 - reach[False])
        traffic = sum(self._days[day].traffic for day in covered)
        return errors / traffic, late / traffic

    def _offers(self, number: int, item: Audited) -> bool:
        draw = self._draws[number]
        return number == item.draw or (item.day in draw.days and item.since <= draw.made)


def _with_windows(
    days: Mapping[int, TrafficDay], draws: Mapping[int, Draw], items: list[Audited]
) -> tuple[dict[int, Draw], list[Audited]]:
    """Give imported labels the draws that their days suggest, under negative numbers."""
    imported = Counter(item.day for item in items if item.draw is None)
    in_order = sorted(days)
    found = audit_windows([imported[day] for day in in_order], [days[day].judged for day in in_order])
    windows = {-place: Draw(days=range(in_order[w[0]], in_order[w[-1]] + 1)) for place, w in enumerate(found, 1)}

    def placed(item: Audited) -> Audited:
        return replace(item, draw=next(number for number, window in windows.items() if item.day in window.days))

    return {**draws, **windows}, [placed(item) if item.draw is None else item for item in items]


def _judged(days: list[TrafficDay]) -> JudgedMean:
    """The judge's mean with each day counted by its traffic, however much of that was scored."""
    scored = [day for day in days if day.scored]
    weights = np.array([day.traffic / day.judged for day in scored])  # of one score
    n, total, squares = np.array([(day.scored, day.total, day.squares) for day in scored]).T
    mass = float(weights @ n)
    mean = float(weights @ total) / mass
    return JudgedMean(mean, max(float(weights @ squares) / mass - mean**2, 0), round(mass**2 / float(weights**2 @ n)))
