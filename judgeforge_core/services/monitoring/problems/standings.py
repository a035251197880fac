"""How large each problem is: by its tracked metric, else by the last sample that a model sorted or people read."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from functools import cached_property
from typing import NamedTuple

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.fixes import BEFORE_DAYS, FixResult, Rate
from judgeforge_core.domain.levels import Difference, Interval, Tally
from judgeforge_core.domain.periods import ALWAYS, Period
from judgeforge_core.domain.problems import Membership, Problem, Side, Size
from judgeforge_core.domain.selection import Selection
from judgeforge_core.services.analysis import levels, unit_days
from judgeforge_core.services.analysis.levels import Series
from judgeforge_core.services.analysis.unit_days import UnitDays
from judgeforge_core.services.catalog.versions import Versions
from judgeforge_core.services.monitoring.problems import fixes
from judgeforge_core.services.runs import monitors
from judgeforge_core.settings import today, zone
from judgeforge_core.stats.intervals import difference_interval
from judgeforge_core.stats.strata import Stratum, stratified_share
from judgeforge_core.store import problems, samples
from judgeforge_core.store.samples import Drawn, Sample
from judgeforge_core.store.selection import choose

TREND_DAYS = 56
# With fewer verdicts, a new figure waits while there is an earlier one.
ENOUGH = 30


class Point(NamedTuple):
    day: date
    share: float
    interval: Interval
    n: int


@dataclass(frozen=True, kw_only=True)
class Standing:
    problem: Problem
    size: Size | None  # None while nothing has measured it
    before: Size | None  # the week or the sample before, from the same source
    trend: list[Point]  # by day when it is tracked, else by sample
    members: list[Membership]  # the answers that have it, those that people confirmed first
    series: Series | None  # of its tracked metric
    fix: FixResult | None  # its latest

    @property
    def change(self) -> Difference | None:
        """The change since `before`. Across a fix there is none, since the fix has a test of its own."""
        if not (self.size and self.before) or self.size.side_of_fix:
            return None
        interval = difference_interval(self.before.share, self.before.interval, self.size.share, self.size.interval)
        return Difference(self.size.share - self.before.share, interval)


def of_dataset(dataset: Dataset, week: Period | None = None) -> list[Standing]:
    """Measure every problem, the largest first. A tracked one is measured in `week`, or over its last seven days."""
    every = problems.every(dataset.id)
    if not every:
        return []
    measures = _Measures(dataset, every, week)
    found = [measures.standing(each) for each in every if not each.merged_into]
    return sorted(found, key=lambda each: (-each.size.share if each.size else 1, -len(each.members)))


def of_problem(dataset: Dataset, problem: Problem) -> Standing:
    return _Measures(dataset, problems.every(dataset.id), None).standing(problem)


def tracked_series(dataset: Dataset, problem: Problem, every: Sequence[Series]) -> Series | None:
    """Pick the scores of a problem's metric: on its present scale, and by a monitor's own judge or jury if any."""
    deciders = {monitor.spec.rater for monitor in monitors.listing(dataset)}
    own = [one for one in every if one.metric.id == problem.metric_id and one.metric.spec.type == "boolean"]
    return max(
        own,
        key=lambda one: (one.metric.schema_version, one.rater.name in deciders, one.tally(ALWAYS).n),
        default=None,
    )


@dataclass
class _Measures:
    """What all of a dataset's problems are measured from, read once."""

    dataset: Dataset
    every: list[Problem]
    week: Period | None
    _counts: dict[tuple[datetime, datetime], int] = field(default_factory=dict)

    def standing(self, problem: Problem) -> Standing:
        members = self._members[problem.id]
        sizes = self._sampled(problem, members)
        found = Standing(
            problem=problem,
            size=sizes[-1] if sizes else None,
            before=sizes[-2] if sizes[1:] else None,
            trend=[Point(each.period.last, each.share, each.interval, each.n) for each in sizes],
            members=members,
            series=tracked_series(self.dataset, problem, self._series) if problem.metric_id else None,
            fix=self._fixes.get(problem.id),
        )
        return self._tracked(found, found.series) if found.series else found

    def _tracked(self, sampled: Standing, series: Series) -> Standing:
        week = self.week or Period.ending(max(series.days), 7)
        if reworded := _of_present_wording(series):
            days = UnitDays.of(reworded, {})
        else:
            (days,) = unit_days.read(self.dataset, [series], units_since=week.before.first)
        size, before = self._across_fix(sampled.fix, week) or (
            self._judged(days, week),
            self._judged(days, week.before),
        )
        if not size or (sampled.size and size.n < ENOUGH):
            return sampled
        by_day = {day: days.level_on(day) for day in sorted(days.series.days)}
        trend = [
            Point(day, level.value, level.interval, level.n)
            for day, level in by_day.items()
            if level.value is not None and level.interval
        ]
        return replace(sampled, size=size, before=before, trend=trend)

    def _across_fix(self, fix: FixResult | None, week: Period) -> tuple[Size, Size] | None:
        """Give the sizes since and before a fix that was shipped in the week, whose own share would mix the two."""
        if not (fix and fix.before and fix.after) or fix.after.n < ENOUGH or fix.verdict == "back again":
            return None
        day = fix.shipped_at.astimezone(zone()).date()
        if day not in week:
            return None
        since, earlier = Period(day, week.last), Period.ending(day, BEFORE_DAYS + 1)
        return (
            self._of_rate(fix.after, since, fix.shipped_at, since.bounds(zone())[1], "since"),
            self._of_rate(fix.before, earlier, earlier.bounds(zone())[0], fix.shipped_at, "before"),
        )

    def _of_rate(self, rate: Rate, period: Period, since: datetime, until: datetime, side: Side) -> Size:
        return Size(
            share=rate.share,
            interval=rate.interval,
            n=rate.n,
            left_out=rate.errors,
            source="judge",
            period=period,
            answers=self._count(since, until),
            side_of_fix=side,
        )

    def _count(self, since: datetime, until: datetime) -> int:
        if (since, until) not in self._counts:
            self._counts[since, until] = choose(self.dataset.id, Selection(since=since, until=until)).count()
        return self._counts[since, until]

    def _judged(self, days: UnitDays, period: Period) -> Size | None:
        level = days.level(period)
        if level.value is None or not level.interval:
            return None
        return Size(
            share=level.value,
            interval=level.interval,
            n=level.n,
            left_out=level.failed + level.skipped,
            source="judge",
            period=period,
            answers=self._count(*period.bounds(zone())),
        )

    def _sampled(self, problem: Problem, members: Sequence[Membership]) -> list[Size]:
        """Give a size for each period that a model sorted for this problem, else one for all that people read."""
        confirmed = {each.item_pk for each in members if each.by_person}
        asked = [each for each in self._samples if problem.id in each.problem_ids]
        measured = (_size(each, self._drawn[each.id], confirmed | self._finds[each.id, problem.id]) for each in asked)
        if sizes := [size for size in measured if size]:
            return _one_after_another([size for size in sizes if size.n >= ENOUGH] or sizes[-1:])
        has_tag = any(each.tag for each in self.every if problem.id in (each.id, each.merged_into))
        read = [each for each in self._samples if each.kind == "read"]
        if not (has_tag and read):
            return []
        pooled = replace(
            read[-1],
            first_day=min(each.first_day for each in read),
            last_day=max(each.last_day for each in read),
            populations=[max(sum(each.populations) for each in read)],
        )
        size = _size(pooled, [row for each in read for row in self._drawn[each.id]], confirmed)
        return [size] if size else []

    @cached_property
    def _fixes(self) -> dict[int, FixResult]:
        return {each.problem_id: each for each in fixes.results(self.dataset, self.week.last if self.week else None)}

    @cached_property
    def _members(self) -> dict[int, list[Membership]]:
        found = defaultdict(list)
        for each in problems.memberships(self.dataset.id):
            if each.belongs:
                found[each.problem_id].append(each)
        return found

    @cached_property
    def _samples(self) -> list[Sample]:
        """Those that begin by the end of the week."""
        every = samples.every(self.dataset.id)
        return [each for each in every if not self.week or each.first_day <= self.week.last]

    @cached_property
    def _finds(self) -> dict[tuple[int, int], set[int]]:
        """The answers in which a model found a problem, by sample and problem."""
        found = defaultdict(set)
        for row in samples.finds([each.id for each in self._samples]):
            found[row.sample_id, row.problem_id].add(row.item_pk)
        return found

    @cached_property
    def _drawn(self) -> dict[int, list[Drawn]]:
        found = defaultdict(list)
        for row in samples.drawn([each.id for each in self._samples]):
            found[row.sample_id].append(row)
        return found

    @cached_property
    def _series(self) -> list[Series]:
        last = self.week.last if self.week else (levels.span(self.dataset) or Period.ending(today(), 1)).last
        return levels.series(self.dataset, Period(last - timedelta(days=TREND_DAYS - 1), last))


def _of_present_wording(series: Series) -> Series | None:
    """Leave out the scores that were given under an earlier definition. None if there are none."""
    alike = set(Versions().alike(series.metric, series.rater)[0])
    if all(metric_version in alike for metric_version, _ in series.versions()):
        return None
    days = {
        day: sum((tally for (metric_version, _), tally in parts.items() if metric_version in alike), Tally())
        for day, parts in series.by_version.items()
    }
    return replace(series, days=days)


def _one_after_another(sizes: Sequence[Size]) -> list[Size]:
    """Keep the last size, and before each the latest one of earlier days. Two of much the same days are no trend."""
    kept = [sizes[-1]]
    for size in sorted(sizes[:-1], key=lambda each: (each.period.last, each.sample_id), reverse=True):
        earlier, later = size.period, kept[0].period
        shared = (earlier.last - max(earlier.first, later.first)).days + 1
        if earlier.last < later.last and 2 * shared < min(earlier.days, later.days):
            kept.insert(0, size)
    return kept


def _size(sample: Sample, drawn: Sequence[Drawn], members: set[int]) -> Size | None:
    done = {row.item_pk: row.stratum for row in drawn if row.state == "done"}
    looked_at, hits = Counter(done.values()), Counter(done[each] for each in members & done.keys())
    found = stratified_share(
        [Stratum(population, looked_at[place], hits[place]) for place, population in enumerate(sample.populations)]
    )
    if found.value is None or not found.interval:
        return None
    return Size(
        share=found.value,
        interval=found.interval,
        n=found.n,
        left_out=sum(row.state == "left out" for row in drawn),
        source="people" if sample.kind == "read" else "model",
        period=sample.period,
        answers=sum(sample.populations),
        sample_id=sample.id,
        is_doubted=sample.is_doubted,
    )
