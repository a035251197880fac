"""How large each problem is: by its tracked metric, else by the last sample that a model sorted or people read."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property
from typing import NamedTuple

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.levels import Difference, Interval
from judgeforge_core.domain.periods import ALWAYS, Period
from judgeforge_core.domain.problems import Membership, Problem, Size
from judgeforge_core.domain.selection import Selection
from judgeforge_core.services.analysis import levels, unit_days
from judgeforge_core.services.analysis.levels import Series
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

    @property
    def change(self) -> Difference | None:
        if not (self.size and self.before):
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

    def standing(self, problem: Problem) -> Standing:
        members = self._members[problem.id]
        sizes = self._sampled(problem, {each.item_pk for each in members})
        found = Standing(
            problem=problem,
            size=sizes[-1] if sizes else None,
            before=sizes[-2] if sizes[1:] else None,
            trend=[Point(each.period.last, each.share, each.interval, each.n) for each in sizes],
            members=members,
            series=tracked_series(self.dataset, problem, self._series) if problem.metric_id else None,
        )
        return self._tracked(found, found.series) if found.series else found

    def _tracked(self, sampled: Standing, series: Series) -> Standing:
        week = self.week or Period.ending(max(series.days), 7)
        (days,) = unit_days.read(self.dataset, [series], units_since=week.before.first)
        size = self._judged(days, week)
        if not size or (sampled.size and size.n < ENOUGH):
            return sampled
        by_day = {day: days.level_on(day) for day in sorted(series.days)}
        trend = [
            Point(day, level.value, level.interval, level.n)
            for day, level in by_day.items()
            if level.value is not None and level.interval
        ]
        return replace(sampled, size=size, before=self._judged(days, week.before), trend=trend)

    def _judged(self, days: unit_days.UnitDays, period: Period) -> Size | None:
        level = days.level(period)
        if level.value is None or not level.interval:
            return None
        since, until = period.bounds(zone())
        return Size(
            share=level.value,
            interval=level.interval,
            n=level.n,
            left_out=level.failed + level.skipped,
            source="judge",
            period=period,
            answers=choose(self.dataset.id, Selection(since=since, until=until)).count(),
        )

    def _sampled(self, problem: Problem, members: set[int]) -> list[Size]:
        """Give a size for each sample that a model sorted for this problem, else one for all that people read."""
        asked = [each for each in self._samples if problem.id in each.problem_ids]
        sizes = [size for each in asked if (size := _size(each, self._drawn[each.id], members))]
        if sizes:
            return [size for size in sizes if size.n >= ENOUGH] or sizes[-1:]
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
        size = _size(pooled, [row for each in read for row in self._drawn[each.id]], members)
        return [size] if size else []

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
    def _drawn(self) -> dict[int, list[Drawn]]:
        found = defaultdict(list)
        for row in samples.drawn([each.id for each in self._samples]):
            found[row.sample_id].append(row)
        return found

    @cached_property
    def _series(self) -> list[Series]:
        last = self.week.last if self.week else (levels.span(self.dataset) or Period.ending(today(), 1)).last
        return levels.series(self.dataset, Period(last - timedelta(days=TREND_DAYS - 1), last))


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
    )
