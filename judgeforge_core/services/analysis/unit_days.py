"""A series' days with their units counted. Reading items is slow, so each day is cached while its rollups stay."""

import contextlib
import hashlib
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.errors import UnavailableError
from judgeforge_core.domain.levels import Level, Tally
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.periods import ALWAYS, Period
from judgeforge_core.services import access
from judgeforge_core.services.analysis import levels, units
from judgeforge_core.services.analysis.levels import Part, Series
from judgeforge_core.settings import zone
from judgeforge_core.stats import clusters
from judgeforge_core.stats.clusters import Units, WeighedDay, Worth
from judgeforge_core.stats.intervals import Z
from judgeforge_core.store import units as unit_store
from judgeforge_core.store.units import CachedDay, DayPart, Scores

METHOD = 1  # raised when a day is summed otherwise, so that the cached ones are made again
_DAYS_AT_ONCE = 7


class LoudUnit(NamedTuple):
    key: int
    item: int  # any one of its items, which tells its id
    n: int
    total: float
    squares: float


class UnitDay(NamedTuple):
    worth: Worth
    weighed: WeighedDay
    buckets: dict[str, float]  # weighed
    loud: list[LoudUnit]
    units: Units  # empty unless asked for


class CountedDay(NamedTuple):
    """A day as so many independent items, with no unit outweighing the others."""

    day: date
    n: float
    total: float
    squares: float
    buckets: Mapping[str, float]


@dataclass(frozen=True)
class ByUnit:
    """Values by day, such as scores, thumbs or judge errors."""

    metric: Metric
    tallies: Mapping[date, Tally]
    days: dict[date, UnitDay]  # empty where the items name no units

    def level(self, period: Period) -> Level:
        """Give the mean of all items, with an interval that allows for their units."""
        return self.level_over([day for day in self.tallies if day in period])

    def level_over(self, days: Sequence[date]) -> Level:
        tally = sum((self.tallies[day] for day in days), Tally())
        return levels.level_by_unit(self.metric, tally, self.worth(days))

    def level_on(self, day: date) -> Level:
        return levels.level_by_unit(self.metric, self.tallies[day], self.days[day].worth if day in self.days else None)

    def worth(self, days: Sequence[date]) -> Worth | None:
        tables = [self.days[day].units for day in days if day in self.days]
        return clusters.worth(clusters.merged(np.concatenate(tables))[0]) if tables else None

    def tables(self, period: Period) -> list[Units]:
        return [each.units for day, each in self.days.items() if day in period]

    def step_variance(self, period: Period) -> float:
        """Give what bridges between judges add to the variance of the change since the period before."""
        return 0

    def counted(self) -> list[CountedDay]:
        """List the days that have values."""
        sizes = dict(zip(self.days, clusters.effective_sizes([d.weighed for d in self.days.values()]), strict=True))
        found = []
        for day, tally in sorted(self.tallies.items()):
            if day in self.days:
                size, sums = float(sizes[day]), self.days[day].weighed
                scale = size / sums.weight
                buckets = {name: scale * weight for name, weight in self.days[day].buckets.items()}
                found.append(CountedDay(day, size, scale * sums.total, scale * sums.squares, buckets))
            elif tally.n:
                found.append(CountedDay(day, tally.n, tally.total, tally.squares, tally.buckets))
        return found


@dataclass(frozen=True)
class UnitDays(ByUnit):
    series: Series
    scores: Scores | None = None

    @classmethod
    def of(cls, series: Series, days: dict[date, UnitDay], scores: Scores | None = None) -> "UnitDays":
        return cls(series.metric.spec, series.days, days, series, scores)

    @property
    def by_judge(self) -> list["UnitDays"]:
        """Each judge's days, on its own scale."""
        return [self]


@dataclass(frozen=True, kw_only=True)
class BridgedDays(UnitDays):
    """Those of a series with parts. Its `days` tell only how many units there are, and `counted` their values."""

    of_parts: list[UnitDays]

    @classmethod
    def joining(cls, series: Series, of_parts: list[UnitDays]) -> "BridgedDays":
        days: dict[date, UnitDay] = {}
        for day, own in (each for one in of_parts for each in one.days.items()):
            if other := days.get(day):
                worth = Worth(other.worth.units + own.worth.units, other.worth.size + own.worth.size)
                days[day] = own._replace(worth=worth, units=np.concatenate([other.units, own.units]))
            else:
                days[day] = own
        return cls(series.metric.spec, series.days, days, series, of_parts=of_parts)

    @property
    def by_judge(self) -> list[UnitDays]:
        return self.of_parts

    def level_over(self, days: Sequence[date]) -> Level:
        return self._widened(super().level_over(days), days)

    def level_on(self, day: date) -> Level:
        return self._widened(super().level_on(day), [day])

    def step_variance(self, period: Period) -> float:
        now, before = ({day for day in self.tallies if day in each} for each in (period, period.before))
        return self.series.step_variance(now, before)

    def counted(self) -> list[CountedDay]:
        by_day: dict[date, list[CountedDay]] = {}
        for part, own in zip(self.series.parts, self.of_parts, strict=True):
            for each in _moved(part, own.counted()):
                by_day.setdefault(each.day, []).append(each)
        return [_summed(by_day[day]) for day in sorted(by_day)]

    def _widened(self, level: Level, days: Sequence[date]) -> Level:
        reach = Z * math.sqrt(self.series.step_variance(set(days)))
        if not (reach and level.interval) or level.value is None:
            return level
        below, above = (math.hypot(end - level.value, reach) for end in level.interval)
        low, high = (self.metric.min, self.metric.max) if self.metric.type == "numeric" else (0, 1)
        return replace(level, interval=(max(level.value - below, low), min(level.value + above, high)))


def _moved(part: Part, days: list[CountedDay]) -> list[CountedDay]:
    """Days that are moved towards 0 or 100% keep their noise, which is that of fewer items there."""
    if not part.is_bridged:
        return days
    moved = [
        CountedDay(day, n, *part.moved(day, n, total, squares), part.moved_buckets(buckets))
        for day, n, total, squares, buckets in days
    ]
    metric = part.series.metric.spec
    if metric.type == "numeric" or not days:
        return moved
    worth = min((_variety(metric, moved) + 0.01) / (_variety(metric, days) + 0.01), 1)
    return [
        CountedDay(day, worth * n, worth * total, worth * squares, {name: worth * k for name, k in buckets.items()})
        for day, n, total, squares, buckets in moved
    ]


def _variety(metric: Metric, days: list[CountedDay]) -> float:
    """Give the chance that two of the days' items differ."""
    whole = _summed(days)
    counts = (whole.total, whole.n - whole.total) if metric.type == "boolean" else whole.buckets.values()
    return 1 - sum((count / whole.n) ** 2 for count in counts)


def _summed(some: list[CountedDay]) -> CountedDay:
    days, n, total, squares, buckets = zip(*some, strict=True)
    by_name = {name: sum(each.get(name, 0) for each in buckets) for name in set().union(*buckets)}
    return CountedDay(days[0], sum(n), sum(total), sum(squares), by_name)


def read(
    dataset: Dataset, every: Sequence[Series], segment: str = "", *, first: bool = False, units_since: date = date.max
) -> list[UnitDays]:
    """Count the units of series that were loaded with this `segment` and `first`.

    `UnitDays.level` and `tables` serve only the days from `units_since`.
    """
    if any(series.parts for series in every):
        sources = [part.series for series in every for part in series.sources]
        found = iter(read(dataset, sources, segment, first=first, units_since=units_since))
        return [
            BridgedDays.joining(series, [next(found) for _ in series.parts]) if series.parts else next(found)
            for series in every
        ]
    days = [day for series in every for day in series.days]
    if not (days and units.has_units(dataset)):
        return [UnitDays.of(series, {}) for series in every]
    shared = units.shared_ids(dataset)
    edits = unit_store.last_edits(dataset.id, *Period(min(days), max(days)).bounds(zone()))
    return [
        UnitDays.of(series, {})
        if series.metric.spec.type == "text"
        else _read(series, units.scores_of(dataset, series, shared, segment, first=first), edits, units_since)
        for series in every
    ]


def read_shares(scores: Scores, tallies: Mapping[date, Tally]) -> dict[date, UnitDay]:
    """Count the units of some days' judge errors or missing answers."""
    edits = unit_store.last_edits(scores.dataset, *Period(min(tallies), max(tallies)).bounds(zone()))
    states = {day: f"{tally.n} {tally.total} {edits.get(day)}" for day, tally in tallies.items()}
    return _through_cache(scores, states, date.min)


def of_parts(parts: list[DayPart]) -> dict[date, UnitDay]:
    """Sum up rows that are in the order of their days, without the cache."""
    return {day: unit_day(*_summarise_parts(list(of_day))) for day, of_day in groupby(parts, key=lambda p: p.day)}


def warm(dataset: Dataset) -> None:
    if units.has_units(dataset):
        for first in (False, True):
            read(dataset, levels.series(dataset, ALWAYS, first=first), first=first)


def summarise(rows: Units, buckets: Sequence[str], items: Sequence[int]) -> tuple[dict[str, Any], Units]:
    """Sum up one day's rows, each of a unit and a bucket, as it is cached."""
    table, places = clusters.merged(rows)
    names, columns = np.unique(buckets, return_inverse=True)
    counts = np.zeros((len(names), len(table)))
    np.add.at(counts, (columns, places), rows["n"])
    weights, worth = clusters.item_weights(table), clusters.worth(table)
    summary = {
        "worth": [worth.units, worth.size],
        "weighed": list(clusters.weighed(table, list(counts) if len(names) > 1 else ())),
        "buckets": {str(name): float(weights @ column) for name, column in zip(names, counts, strict=True)},
        "loud": [
            [key, items[int(np.argmax(rows["key"] == key))], int(n), total, squares]
            for key, n, total, squares in table[clusters.loud(table)].tolist()
        ],
    }
    return summary, table


def unit_day(summary: dict[str, Any], table: Units) -> UnitDay:
    loud = [LoudUnit(*each) for each in summary["loud"]]
    return UnitDay(Worth(*summary["worth"]), WeighedDay(*summary["weighed"]), summary["buckets"], loud, table)


def _read(series: Series, scores: Scores, edits: dict[date, int], units_since: date) -> UnitDays:
    states = {
        day: f"{tally.n} {tally.total:.9g} {tally.squares:.9g} {edits.get(day)} "
        + _digest((sorted(tally.buckets.items()), sorted(series.by_version[day])))
        for day, tally in series.days.items()
        if tally.n
    }
    return UnitDays.of(series, _through_cache(scores, states, units_since), scores)


def _through_cache(scores: Scores, states: dict[date, str], units_since: date) -> dict[date, UnitDay]:
    """A day's state is a text that changes whenever its values do."""
    name = _digest(scores._replace(good=None, shared=[]))
    method = _digest((METHOD, str(zone()), scores))
    wanted = {day: f"{method} {state}" for day, state in states.items()}
    cached = unit_store.cached(scores.dataset, name, list(wanted), units_since)
    known = {each.day: each for each in cached if each.fingerprint == wanted[each.day]}
    for period in _stretches(sorted(wanted.keys() - known.keys())):
        parts = unit_store.day_parts(scores, *period.bounds(zone()))
        by_day = groupby(parts, key=lambda part: part.day)
        made = [_to_cache(day, wanted[day], list(of_day)) for day, of_day in by_day if day in wanted]
        # A database that is full or read-only still shows its figures.
        with access.housekeeping(), contextlib.suppress(UnavailableError):
            unit_store.cache(scores.dataset, name, made)
        known |= {each.day: each for each in made}
    return {
        day: unit_day(known[day].summary, np.frombuffer(known[day].units, clusters.UNIT_ROW)) for day in sorted(known)
    }


def _to_cache(day: date, fingerprint: str, parts: list[DayPart]) -> CachedDay:
    summary, table = _summarise_parts(parts)
    return CachedDay(day, fingerprint, summary, table.tobytes())


def _summarise_parts(parts: list[DayPart]) -> tuple[dict[str, Any], Units]:
    rows = np.array([(part.key, part.n, part.total, part.squares) for part in parts], clusters.UNIT_ROW)
    return summarise(rows, [part.bucket for part in parts], [part.item for part in parts])


def _stretches(days: list[date]) -> Iterator[Period]:
    """Cut the days into short runs without gaps."""
    while days:
        run = [day for place, day in enumerate(days[:_DAYS_AT_ONCE]) if day == days[0] + timedelta(days=place)]
        yield Period(run[0], run[-1])
        days = days[len(run) :]


def _digest(content: object) -> str:
    return hashlib.blake2b(repr(content).encode(), digest_size=12).hexdigest()
