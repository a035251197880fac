"""Where one segment of a bot's traffic got worse, while the rest did not."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.periods import Period
from judgeforge_core.services.analysis import units
from judgeforge_core.services.analysis.levels import Series, as_goodness
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.monitoring import segment_sums
from judgeforge_core.settings import zone
from judgeforge_core.stats.changes import Change, SteadyLevel
from judgeforge_core.stats.intervals import Floats, mean_interval
from judgeforge_core.stats.segment_falls import Fall, SegmentDays, holds_within, segment_falls, without_echoes

# These name a unit, whose failing is no segment's.
_NO_SEGMENTS = ("user_id", "session_id")
CONFIRMING_DAYS = 7
FEWEST_UNITS = 5
CONFIRMING_ERRORS = 2.0


@dataclass(frozen=True, kw_only=True)
class SegmentChange:
    segment: str
    change: Change
    end: date | None  # its last day, once it has recovered
    rest: float | None  # the level of the other traffic on its days
    traffic_share: float


@dataclass(frozen=True)
class SegmentDay:
    day: date
    n: int
    value: float | None
    rest: float | None


class Segments:
    """All of one dataset's series by segment, read together. `every` has each judge's own, before any are joined."""

    def __init__(self, dataset: Dataset, every: Sequence[Series]) -> None:
        self._dataset = dataset
        self._every = [one for one in every if one.metric.spec.has_direction]
        self._joined: dict[segment_sums.Key, Floats] = {}
        by_key = datasets.segments(dataset)
        self._tags = [tag for key, tags in by_key.items() if key not in _NO_SEGMENTS and tags[1:] for tag in tags]

    def changes(self, series: Series) -> list[SegmentChange]:
        """Find a series' falls, the earliest first. One that shows under several keys is given for the clearest."""
        if not (self._tags and series.metric.spec.has_direction):
            return []
        days = self._as_goodness(series)
        falls = [fall for fall in segment_falls(days) if _holds_for_one_judge(series, days, fall)]
        falls = [fall for fall in falls if self._holds_by_unit(series, fall)]
        keys = [tag.partition("=")[0] for tag in self._tags]
        return [self._describe(series, fall) for fall in without_echoes(falls, keys)]

    def days(self, series: Series, segment: str) -> list[SegmentDay]:
        n, total, _ = self._sums(series)[:, self._tags.index(segment)]
        return [
            SegmentDay(day, round(own_n), _mean(own_n, own), _mean(whole.n - own_n, whole.total - own))
            for (day, whole), own_n, own in zip(series.days.items(), n.tolist(), total.tolist(), strict=True)
        ]

    @cached_property
    def _stored(self) -> dict[segment_sums.Key, Floats]:
        return segment_sums.by_day(self._dataset, self._every, self._tags)

    def _sums(self, series: Series) -> Floats:
        """Give n, total and squares, as an array of 3 x segments x its days."""
        stored = {one.key: one for one in self._every}
        if stored.get(series.key) is series:
            return self._stored[series.key]
        if series.key not in self._joined:
            places = {day: place for place, day in enumerate(series.days)}
            sums = self._joined[series.key] = np.zeros((3, len(self._tags), len(places)))
            for part in series.sources:
                for place, day in enumerate(stored[part.series.key].days):
                    if day in part.series.days:
                        rows = self._stored[part.series.key][:, :, place].T.tolist()
                        sums[:, :, places[day]] += np.array([(row[0], *part.moved(day, *row)) for row in rows]).T
        return self._joined[series.key]

    def _as_goodness(self, series: Series) -> SegmentDays:
        metric = series.metric.spec
        n, total, squares = self._sums(series)
        whole_n, whole = np.array([(tally.n, tally.total) for tally in series.days.values()]).T
        # Scores may have come between the reading of the whole and that of its segments.
        rest_n = np.maximum(whole_n - n, 0)
        rest = np.clip(as_goodness(metric, rest_n, whole - total, squares)[0], 0, rest_n)
        total, squares = as_goodness(metric, n, total, squares)
        return SegmentDays(n=n, total=total, squares=squares, rest_n=rest_n, rest_total=rest)

    def _holds_by_unit(self, series: Series, fall: Fall) -> bool:
        """Tell whether it is still a fall when each user or conversation counts once."""
        if not units.has_units(self._dataset):
            return True
        days, metric = list(series.days), series.metric.spec
        period = Period(days[fall.start], days[min(fall.last, fall.detected + CONFIRMING_DAYS)])
        day = days[fall.detected]
        part = series.parts_on(day)[0]
        found = units.by_unit(self._dataset, part.series, *period.bounds(zone()), self._tags[fall.segment])
        values = np.array([metric.goodness(part.moved(day, u.n, u.total, 0)[0] / u.n) for u in found if u.n])
        if len(values) < FEWEST_UNITS:
            return False
        # One failing unit must not carry it, so the worst is left out.
        others = np.sort(values)[1:]
        error = np.sqrt(min(fall.dispersion, 1) * fall.expected * (1 - fall.expected) / len(others))
        return bool(fall.expected - others.mean() > CONFIRMING_ERRORS * error)

    def _describe(self, series: Series, fall: Fall) -> SegmentChange:
        days, metric = list(series.days), series.metric.spec
        sums = self._sums(series)[:, fall.segment]
        before = _level(metric, sums, days, fall.since, fall.start - 1, fall.dispersion)
        after = _level(metric, sums, days, fall.start, fall.last, fall.dispersion)
        whole = series.tally(Period(days[fall.start], days[fall.last]))
        return SegmentChange(
            segment=self._tags[fall.segment],
            change=Change(start=after.first, detected=days[fall.detected].toordinal(), before=before, after=after),
            end=days[fall.last] if fall.has_ended else None,
            rest=_mean(whole.n - after.n, whole.total - after.n * after.value),
            traffic_share=after.n / whole.n,
        )


def _holds_for_one_judge(series: Series, sums: SegmentDays, fall: Fall) -> bool:
    """A bridge is measured on all traffic, while a new judge may be stricter in one segment only."""
    if not series.parts:
        return True
    judges = [[part.series.rater.id for part in series.parts_on(day)] for day in series.days]
    own = judges[fall.detected][:1]
    return holds_within(sums, fall, np.array([each in (own, []) for each in judges]))


def _level(metric: Metric, sums: Floats, days: list[date], first: int, last: int, dispersion: float) -> SteadyLevel:
    n, total, squares = sums[:, first : last + 1].sum(axis=1).tolist()
    size = max(round(n / max(dispersion, 1)), 1)
    interval = mean_interval(size, size * total / n, size * squares / n, metric.min, metric.max)
    return SteadyLevel(
        value=total / n,
        interval=interval or (metric.min, metric.max),
        n=round(n),
        first=days[first].toordinal(),
        last=days[last].toordinal(),
    )


def _mean(n: float, total: float) -> float | None:
    return total / n if n > 0 else None
