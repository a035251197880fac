"""Collapses of a metric's level that last for hours or days, each with its start and end."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property
from itertools import chain, pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.levels import Interval
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.selection import Selection
from judgeforge_core.domain.specs import Spec
from judgeforge_core.services.analysis import units
from judgeforge_core.services.analysis.levels import Part, Series, as_goodness
from judgeforge_core.services.catalog import explorer
from judgeforge_core.services.catalog.explorer import Judged
from judgeforge_core.services.monitoring.sentences import incidents as sentences
from judgeforge_core.settings import zone
from judgeforge_core.stats.bridges import MARGIN
from judgeforge_core.stats.incidents import DAY, DIP, HISTORY_DAYS, HOUR, LASTING_DAYS, Alarm, Collapse, collapses
from judgeforge_core.stats.intervals import Floats, Ints, mean_interval
from judgeforge_core.stats.minute_sums import STEP, Steps
from judgeforge_core.stats.usual_level import Hours
from judgeforge_core.store import definitions
from judgeforge_core.store import incidents as store
from judgeforge_core.store.incidents import HourSums
from judgeforge_core.store.units import Scores, StepSums, in_steps

Sums = TypeVar("Sums", HourSums, StepSums)


class Spell(NamedTuple):
    start: datetime
    end: datetime
    level: float  # on the metric's scale


@dataclass(frozen=True, kw_only=True)
class Incident:
    series: Series
    start: datetime
    detected: datetime  # the end of the five minutes in which the evidence sufficed, by the time of the items
    end: datetime | None  # None while it lasts, and if it did not recover within a week
    lasting: bool  # it did not recover within a week, so it is the level now and no longer open
    usual: float  # both on the metric's scale
    during: float
    n: int
    interval: Interval  # of `during`
    is_announced: bool  # by an alert of its own, or of the event that it is part of
    worst: Spell | None = None  # hours that were far worse than the rest of it

    @property
    def is_open(self) -> bool:
        return self.end is None and not self.lasting

    @property
    def depth(self) -> float:
        return abs(self.usual - self.during)

    @property
    def until(self) -> datetime:
        """The end of the time that its figures cover."""
        return self.end or self.start + timedelta(days=LASTING_DAYS)

    @property
    def judge(self) -> str:
        """Who scored its answers. Across a bridged switch, that may be an earlier judge than the series'."""
        return self.series.judged_from(self.start.date()).rater.name

    @property
    def what(self) -> str:
        return sentences.what_happened(self)

    @property
    def in_brief(self) -> str:
        return sentences.in_brief(self)

    @property
    def evidence(self) -> str:
        return sentences.evidence(self)

    @property
    def explorer(self) -> dict[str, str]:
        """The Explorer's filter for the answers of its days, the worst first."""
        last = min((self.until - timedelta(seconds=1)).date(), max(self.series.days))
        names = {"metric": self.series.metric.name, "judge": self.judge}
        return names | {"sort": "worst", "from": str(self.start.date()), "to": str(last)}


class HourLevel(NamedTuple):
    start: datetime
    value: float
    n: int


def find(dataset: Dataset, series: Series, since: date | None = None) -> list[Incident]:
    """Find the incidents of a series of first values, the earliest first; or those that had not ended by `since`."""
    metric = series.metric.spec
    if not (metric.has_direction and series.days):
        return []
    first, last = min(series.days), max(series.days)
    if since:  # far enough back for an incident that is still open to have its whole history
        first = max(first, min(since, last) - timedelta(days=HISTORY_DAYS + 2 * LASTING_DAYS))
    by_judge = [_hourly(dataset, part, *Period(first, last).bounds(zone())) for part in series.sources]
    if not (rows := sorted(chain(*by_judge), key=lambda row: row.time)):
        return []
    hours = _as_hours(metric, rows)
    read = _StepReader(dataset, series, hours.time)
    scale = (dataset.id, series.metric.id, series.metric.schema_version)
    announced = sorted({each for rater_id in series.rater_ids for each in store.announced(*scale, rater_id)})
    edits = sorted(time for own in by_judge if own for time in _edits(own))
    found = [_as_incident(series, each, announced) for each in collapses(hours, read, edits, announced)]
    found = [each for each in found if each.is_announced or not _is_within_margin(each)]
    return [each for each in found if since is None or each.is_open or each.until.date() >= since]


def keep_announced(dataset: Dataset, incident: Incident) -> None:
    """Keep it listed from now on, whatever later scores show."""
    store.add_announced(dataset.id, *_ids(incident.series), incident.start, incident.detected)


def hours_around(dataset: Dataset, incident: Incident) -> list[HourLevel]:
    """Give the level of each hour in it, and for as long before and after, but at least half a day."""
    margin = max((incident.end or incident.detected) - incident.start, timedelta(hours=12))
    if incident.series.tally(Period.ending(incident.start.date(), 2)).n < 200 or incident.end is None:
        margin = max(margin, timedelta(days=2))
    sums: dict[int, tuple[int, float]] = {}
    span = (incident.start - margin, incident.until + margin)
    for row in (row for part in incident.series.sources for row in _hourly(dataset, part, *span)):
        n, total = sums.get(row.time, (0, 0))
        sums[row.time] = (n + row.n, total + row.total)
    return [HourLevel(_moment(time), total / n, n) for time, (n, total) in sorted(sums.items())]


def examples(dataset: Dataset, incident: Incident, count: int = 3) -> list[Judged]:
    """Find some of its worst answers."""
    series, during = incident.series, Selection(since=incident.start, until=incident.until)
    return explorer.worst(dataset, series.metric.spec, incident.judge, during, count)


class _StepReader:
    """Reads a series in steps, and each hour's items at most once."""

    def __init__(self, dataset: Dataset, series: Series, hours: Ints) -> None:
        self._dataset, self._series, self._hours = dataset, series, hours
        self._read: dict[int, Floats] = {}  # by the hour's place: rows of time, unit, n, total and squares
        self._numbers: dict[str | None, int] = {None: 0}

    def __call__(self, since: int, until: int) -> Steps:
        first, stop = np.searchsorted(self._hours, [since - HOUR + 1, until])
        if missing := [place for place in range(first, stop) if place not in self._read]:
            self._load(missing[0], missing[-1])
        tables = [self._read[place] for place in range(first, stop)]
        time, unit, n, total, squares = np.vstack([np.empty((0, 5)), *tables]).T
        total, squares = as_goodness(self._series.metric.spec, n, total, squares)
        steps = Steps(time=time.astype(int), unit=unit.astype(int), n=n, total=total, squares=squares)
        return steps.between(since, until)

    @cached_property
    def _scores(self) -> list[Scores]:
        shared = units.shared_ids(self._dataset) if units.has_units(self._dataset) else []
        return [units.scores_of(self._dataset, part.series, shared, "", first=True) for part in self._series.sources]

    def _load(self, first: int, last: int) -> None:
        since, until = _moment(self._hours[first]), _moment(self._hours[last] + HOUR)
        rows: list[StepSums] = []
        for part, scores in zip(self._series.sources, self._scores, strict=True):
            read = in_steps(scores, since, until, STEP)
            rows += _moved_steps(part, read) if self._series.parts else read
        rows.sort(key=lambda row: row.time)
        table = np.array([self._numbered(row) for row in rows], dtype=float).reshape(-1, 5)
        for place in range(first, last + 1):
            self._read[place] = table[slice(*np.searchsorted(table[:, 0], self._hours[place] + np.array([0, HOUR])))]

    def _numbered(self, row: StepSums) -> tuple[float, ...]:
        return (row.time, self._numbers.setdefault(row.unit, len(self._numbers)), row.n, row.total, row.squares)


def _ids(series: Series) -> tuple[int, int, int]:
    return series.metric.id, series.metric.schema_version, series.rater.id


def _hourly(dataset: Dataset, part: Part, since: datetime, until: datetime) -> list[HourSums]:
    rows = store.hourly(units.scores_of(dataset, part.series, [], "", first=True), since, until)
    rows = [row for row in rows if row.day in part.series.days]
    return [_moved(part, row.day, row) for row in rows] if part.is_bridged else rows


def _moved_steps(part: Part, rows: Sequence[StepSums]) -> list[StepSums]:
    dated = ((_moment(row.time).date(), row) for row in rows)
    return [_moved(part, day, row) for day, row in dated if day in part.series.days]


def _moved(part: Part, day: date, row: Sums) -> Sums:
    total, squares = part.moved(day, row.n, row.total, row.squares)
    return row._replace(total=total, squares=squares)


def _is_within_margin(incident: Incident) -> bool:
    """Tell whether no collapse is left of it once the error of a bridge is allowed for."""
    series, start = incident.series, incident.start.date()
    metric, history = series.metric.spec, Period.ending(start - timedelta(days=1), HISTORY_DAYS)
    during = Period(start, incident.until.date())
    now, before = ({day for day in series.days if day in period} for period in (during, history))
    error = math.sqrt(series.step_variance(now, before))
    left = incident.depth - MARGIN * error
    return error > 0 and left < DIP * (metric.max - metric.min)


def _as_hours(metric: Metric, rows: Sequence[HourSums]) -> Hours:
    table = np.array([(r.time, r.day.toordinal(), r.clock, r.n, r.total, r.squares) for r in rows], dtype=float)
    firsts = np.unique(table[:, 0], return_index=True)[1]
    time, day, clock = table[firsts, :3].astype(int).T
    n, total, squares = np.add.reduceat(table[:, 3:], firsts).T
    total, squares = as_goodness(metric, n, total, squares)
    return Hours(time=time, day=day, clock=clock, n=n, total=total, squares=squares)


def _edits(rows: Sequence[HourSums]) -> list[int]:
    """List the hours in which another wording of the metric or judge first gave a value, or came to give the most."""
    pins = sorted({(row.metric_version_id, row.judge_version_id) for row in rows})
    if len(pins) == 1:
        return []
    versions = definitions.by_version_id(Spec, {each for pair in pins for each in pair})

    def as_judged(version_id: int) -> object:
        version = versions[version_id]
        return (
            (version.spec.as_judged, version.schema_version) if isinstance(version.spec, Metric | Judge) else version_id
        )

    wordings = [tuple(map(as_judged, pair)) for pair in pins]
    wording_of = {pair: wordings.index(its) for pair, its in zip(pins, wordings, strict=True)}
    firsts: dict[int, int] = {}
    leaders: dict[int, int] = {}
    for row in sorted(rows, key=lambda row: (row.time, row.n)):
        leaders[row.time] = wording_of[row.metric_version_id, row.judge_version_id]
        firsts.setdefault(leaders[row.time], row.time)
    takeovers = [time for before, time in pairwise(leaders) if leaders[before] != leaders[time]]
    return sorted({*takeovers, *firsts.values()} - {rows[0].time})


def _as_incident(series: Series, found: Collapse, announced: Sequence[Alarm]) -> Incident:
    metric, worst = series.metric.spec, found.worst

    def on_scale(goodness: float) -> float:
        return (goodness - metric.goodness(0)) / (metric.goodness(1) - metric.goodness(0)) + 0.0

    worth, until = round(found.worth), found.end or found.start + LASTING_DAYS * DAY
    low, high = sorted(map(on_scale, mean_interval(worth, found.during * worth, found.squares * worth, 0, 1) or (0, 1)))
    return Incident(
        series=series,
        start=_moment(found.start),
        detected=_moment(found.detected),
        end=_moment(found.end) if found.end else None,
        lasting=found.lasting,
        usual=on_scale(found.usual),
        during=on_scale(found.during),
        n=found.n,
        interval=(low, high),
        worst=Spell(_moment(worst.start), _moment(worst.end), on_scale(worst.level)) if worst else None,
        is_announced=any(start < until and detected > found.start for start, detected in announced),
    )


def _moment(seconds: int) -> datetime:
    return datetime.fromtimestamp(int(seconds), zone())
