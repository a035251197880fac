"""A metric's level: its mean or rate with an interval, by day and over a period."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.levels import Level, Tally
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.periods import ALWAYS, Period, stray_days
from judgeforge_core.domain.problems import metric_title
from judgeforge_core.domain.raters import Rater, as_rater
from judgeforge_core.domain.specs import Spec, Versioned
from judgeforge_core.services.catalog import lookup, segments
from judgeforge_core.services.runs import monitors
from judgeforge_core.settings import today
from judgeforge_core.stats import bridges
from judgeforge_core.stats.bridges import Offset
from judgeforge_core.stats.clusters import Worth
from judgeforge_core.stats.intervals import Floats, mean_interval, wilson
from judgeforge_core.store import definitions, rollups

Key = tuple[int, int, int]  # of a series: the metric's id, the rater's id and the schema's version


@dataclass
class Series:
    """One rater's scores on one metric under one value schema, so that scales are never mixed."""

    metric: Versioned[Metric]
    rater: Rater
    days: dict[date, Tally] = field(default_factory=dict)
    # The same sums by day, and by the ids of the metric's and the rater's version.
    by_version: dict[date, dict[tuple[int, int], Tally]] = field(default_factory=dict)
    misdated: int = 0  # values that are left out for their day
    problem: str = ""  # the name of the problem that the metric tracks, where the reader has looked it up
    # Across a bridged switch, `days` add up these parts. `by_version` stays the rater's own.
    parts: tuple["Part", ...] = ()
    unjoined: "Series | None" = None
    linked: tuple[int, ...] = ()  # the other raters that bridges lead to, whether or not they have a part

    @property
    def title(self) -> str:
        """What a sentence calls it."""
        return metric_title(self.metric.name, self.problem)

    @property
    def key(self) -> Key:
        return (self.metric.id, self.rater.id, self.metric.schema_version)

    def versions(self, period: Period = ALWAYS) -> set[tuple[int, int]]:
        """The ids of the metric's and the rater's versions that gave a value."""
        return {pins for parts in period.values_in(self.by_version) for pins, tally in parts.items() if tally.n}

    @property
    def last_scored(self) -> date | None:
        return max((day for day, tally in self.days.items() if tally.n), default=None)

    def tally(self, period: Period) -> Tally:
        return sum(period.values_in(self.days), Tally())

    def level(self, period: Period) -> Level:
        return level_of(self.metric.spec, self.tally(period))

    def on(self, days: Collection[date]) -> "Series":
        """Keep only these days."""
        kept = set(days)
        parts = (Part(part.series.on(kept), part.offset) for part in self.parts)
        return replace(
            self,
            days={day: tally for day, tally in self.days.items() if day in kept},
            by_version={day: tallies for day, tallies in self.by_version.items() if day in kept},
            parts=tuple(part for part in parts if part.series.days),
        )

    @property
    def own(self) -> "Series":
        """The rater's own scores, without any bridged day."""
        return self.unjoined or self

    @property
    def rater_ids(self) -> tuple[int, ...]:
        return (self.rater.id, *self.linked)

    @property
    def sources(self) -> tuple["Part", ...]:
        """Its parts, or itself as the only one."""
        return self.parts or (Part(self, Offset()),)

    @property
    def bridged_days(self) -> set[date]:
        return {day for part in self.parts if part.is_bridged for day, tally in part.series.days.items() if tally.n}

    def parts_on(self, day: date) -> list["Part"]:
        """List those that have values on a day, the largest first."""
        found = [part for part in self.sources if day in part.series.days and part.series.days[day].n]
        return sorted(found, key=lambda part: -part.series.days[day].n)

    def judged_from(self, day: date) -> "Series":
        """Give the scores of the rater that judged most of a day, or of the next one with values."""
        later = (self.parts_on(each) for each in self.days if each >= day) if self.parts else ()
        return next((parts[0].series for parts in later if parts), self.own)

    def step_variance(self, days: Collection[date], less: Collection[date] = (), category: str | None = None) -> float:
        """Give the variance that bridges add to the level of some days, or to its difference from that of others."""
        weighted = []
        for side, sign in ((days, 1), (less, -1)):
            sizes = [sum(tally.n for day, tally in part.series.days.items() if day in side) for part in self.parts]
            weighted += [(part.offset, sign * n / sum(sizes)) for part, n in zip(self.parts, sizes, strict=True) if n]
        return bridges.variance(weighted, category)


@dataclass(frozen=True)
class Part:
    """The days that one rater gives to a series, as it scored them, and what puts them on that series' scale."""

    series: Series
    offset: Offset

    @property
    def is_bridged(self) -> bool:
        return bool(self.offset.legs)

    def moved(self, day: date, n: float, total: float, squares: float) -> tuple[float, float]:
        """Move the total and squares of a day, or of some of its items."""
        if not (self.is_bridged and n and (whole := self.series.days[day]).n):
            return total, squares
        return self.moved_among(whole.total / whole.n, n, total, squares)

    def moved_among(
        self, mean: float, n: float, total: float, squares: float, category: str | None = None
    ) -> tuple[float, float]:
        """Move the total and squares of some of the items that have this `mean`, or this share of a category."""
        metric = self.series.metric.spec
        low, high = (metric.min, metric.max) if metric.type == "numeric" else (0, 1)
        intercept, slope = bridges.line(mean, self.offset.value(category), low, high)
        new = intercept * n + slope * total
        most = (low + high) * new - low * high * n  # if all values lay at the ends of the scale, as a rate's do
        return new, min(squares + (new**2 - total**2) / max(n, 1e-9), most) if metric.type == "numeric" else most

    def moved_buckets(self, counts: Mapping[str, float]) -> Mapping[str, float]:
        """Move the counts of categories. A number's histogram has no step, and stays."""
        metric = self.series.metric.spec
        if not self.is_bridged or metric.type not in ("categorical", "pairwise"):
            return counts
        return self.offset.moved_counts(counts, list(map(str, metric.grades)))


def level_of(metric: Metric, tally: Tally) -> Level:
    value = interval = None
    if tally.n and metric.has_direction:
        value = tally.total / tally.n
        if metric.type == "numeric":
            interval = mean_interval(tally.n, tally.total, tally.squares, metric.min, metric.max)
        else:
            interval = wilson(round(tally.total), tally.n)
    return Level(value, interval, tally.n, tally.failed, tally.skipped, dict(tally.buckets))


def level_by_unit(metric: Metric, tally: Tally, worth: Worth | None) -> Level:
    """Give the mean of all items, with the interval of as many independent ones as they are worth."""
    level = level_of(metric, tally)
    if worth is None or level.value is None or worth.units >= tally.n:
        return level
    scale = worth.size / tally.n
    low, high = (metric.min, metric.max) if metric.type == "numeric" else (0, 1)
    interval = mean_interval(worth.size, scale * tally.total, scale * tally.squares, low, high)
    return replace(level, interval=interval, units=worth.units)


def as_goodness(metric: Metric, n: Floats, total: Floats, squares: Floats) -> tuple[Floats, Floats]:
    """Move a total and its squares to the scale from 0 (worst) to 1 (best)."""
    offset = metric.goodness(0)
    slope = metric.goodness(1) - offset
    return offset * n + slope * total, offset**2 * n + 2 * offset * slope * total + slope**2 * squares


def series(
    dataset: Dataset, period: Period, segment: str = "", *, first: bool = False, without: Collection[date] = ()
) -> list[Series]:
    """Load the current scores, or each item's first value, by the time of the item. Older schemas come first."""
    if segment:
        segments.require(dataset, segment)
    rows = rollups.daily(dataset.id, period, segment, first=first)
    versions = definitions.by_version_id(
        Spec, {each for r in rows for each in (r.metric_version_id, r.judge_version_id)}
    )
    newest = _newest_versions(versions.values())
    found: dict[tuple[int, int, int], Series] = {}
    for row in rows:
        metric, rater = versions[row.metric_version_id], versions[row.judge_version_id]
        key = (metric.id, rater.id, metric.schema_version)
        if key not in found:
            found[key] = Series(newest[metric.id, metric.schema_version].of_kind(Metric), as_rater(newest[rater.id, 1]))
        one = found[key]
        if row.day in without:
            one.misdated += row.n
            continue
        if row.day not in one.days:
            one.days[row.day], one.by_version[row.day] = Tally(), {}
        parts, pins = one.by_version[row.day], (metric.version_id, rater.version_id)
        if pins not in parts:
            parts[pins] = Tally()
        one.days[row.day].add_row(row, one.metric.spec)
        parts[pins].add_row(row, one.metric.spec)
    return [found[key] for key in sorted(found) if found[key].days]


def narrowed(every: Sequence[Series], metric: str | None, rater: str | None) -> list[Series]:
    """Keep the metric or rater that is named. A name that does not exist is an error, not an empty result."""
    metric_id = lookup.stored(Metric, metric).id if metric else None
    rater_id = lookup.stored_rater(rater).id if rater else None
    return [one for one in every if metric_id in (None, one.metric.id) and rater_id in (None, one.rater.id)]


def who_scored(dataset: Dataset) -> dict[str, list[str]]:
    """List, by metric, the judges and juries that have current scores here; a monitor's own come first."""
    deciders = {monitor.spec.rater for monitor in monitors.listing(dataset)}
    found: dict[str, list[str]] = {}
    for metric, rater in rollups.scorers(dataset.id):
        found.setdefault(metric, []).append(rater)
    return {metric: sorted(raters, key=lambda name: name not in deciders) for metric, raters in found.items()}


def span(dataset: Dataset) -> Period | None:
    """Find the period from the first to the last day that has a score, apart from stray days."""
    counts = rollups.scores_by_day(dataset.id)
    days = counts.keys() - stray_days(counts, today())
    return Period(min(days), max(days)) if days else None


def strays(dataset: Dataset) -> set[date]:
    return stray_days(rollups.scores_by_day(dataset.id), today())


def _newest_versions(used: Iterable[Versioned[Spec]]) -> dict[tuple[int, int], Versioned[Spec]]:
    """By definition and scale, the one in use today where it has that scale. A rater's scale is always 1."""
    ordered = [*sorted(used, key=lambda each: each.version_id), *definitions.all_current()]
    return {(each.id, each.schema_version if isinstance(each.spec, Metric) else 1): each for each in ordered}
