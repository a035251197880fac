"""How large each problem is: by its tracked metric, else by the last sample that a model sorted or people read."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.fixes import BEFORE_DAYS, FixResult, Rate
from judgeforge_core.domain.levels import Difference, Interval
from judgeforge_core.domain.periods import ALWAYS, Period
from judgeforge_core.domain.problems import ENOUGH, Membership, Problem, Side, Size
from judgeforge_core.domain.selection import Selection
from judgeforge_core.services.analysis import bridging, levels, unit_days
from judgeforge_core.services.analysis.levels import Series
from judgeforge_core.services.analysis.unit_days import UnitDays
from judgeforge_core.services.monitoring.problems import fixes, scorers
from judgeforge_core.services.monitoring.problems.scorers import Scored
from judgeforge_core.settings import today, zone
from judgeforge_core.stats.intervals import difference_interval
from judgeforge_core.stats.strata import Stratum, stratified_share
from judgeforge_core.store import problem_metrics, problems, samples
from judgeforge_core.store.samples import Drawn, Sample
from judgeforge_core.store.selection import choose

TREND_DAYS = 56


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
    series: Series | None  # of the metric that tracks it, or once did
    fix: FixResult | None  # its latest

    @property
    def change(self) -> Difference | None:
        """The change since `before`. Across a fix there is none, since the fix has a test of its own."""
        if not (self.size and self.before and self.size.is_firm and self.before.is_firm) or self.size.side_of_fix:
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
    return sorted(
        found, key=lambda each: (-each.size.share if each.size and each.size.is_firm else 1, -len(each.members))
    )


def of_problem(dataset: Dataset, problem: Problem) -> Standing:
    return _Measures(dataset, problems.every(dataset.id), None).standing(problem)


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
        scored = self._scored(problem)
        found = Standing(
            problem=problem,
            size=sizes[-1] if sizes else None,
            before=sizes[-2] if sizes[1:] else None,
            trend=[Point(each.period.last, each.share, each.interval, each.n) for each in sizes],
            members=members,
            series=scored[0].series if scored else None,
            fix=self._fixes.get(problem.id),
        )
        if not (chosen := self._choose(scored)):
            return found
        one, period = chosen
        if found.size and found.size.is_enough:
            is_current = period == self.week or (not self.week and problem.metric_id and not one.is_earlier)
            if one.series.tally(period).n < ENOUGH or (not is_current and found.size.period.last > period.last):
                return found
        return self._tracked(found, one, period)

    def _scored(self, problem: Problem) -> list[Scored]:
        if not (metric_id := self._metric_ids.get(problem.id)):
            return []
        found = scorers.by_wording(self.dataset, self._series, metric_id)
        return found if found or problem.metric_id else scorers.by_wording(self.dataset, self._older_series, metric_id)

    def _choose(self, scored: list[Scored]) -> tuple[Scored, Period] | None:
        """Take the first with enough verdicts: in the week, else in its own last 7 or 28 days. Else take the first."""
        options = [(one, self.week) for one in scored if self.week]
        options += [(one, Period.ending(max(one.series.days), days)) for one in scored for days in (7, BEFORE_DAYS)]
        for least in (ENOUGH, 1):
            for one, period in options:
                if one.series.tally(period).n >= least:
                    return one, period
        return None

    def _tracked(self, sampled: Standing, scored: Scored, period: Period) -> Standing:
        series = scored.series
        if scored.is_whole:
            (days,) = unit_days.read(self.dataset, [series], units_since=period.before.first)
        else:
            days = UnitDays.of(series, {})
        size, before = self._across_fix(sampled.fix, period, max(series.days)) or (
            self._judged(days, period),
            self._judged(days, period.before),
        )
        if not size:
            return sampled
        by_day = {day: days.level_on(day) for day in sorted(days.series.days)}
        trend = [
            Point(day, level.value, level.interval, level.n)
            for day, level in by_day.items()
            if level.value is not None and level.interval
        ]
        size = replace(size, by_earlier=scored.is_earlier)
        is_back = sampled.fix is not None and sampled.fix.verdict == "back again"
        if before and (not before.is_enough or (is_back and not size.side_of_fix)):
            before = None  # a return was found by a test of its own, which a change by weeks would contradict
        return replace(sampled, size=size, before=before, trend=trend[-TREND_DAYS:], series=series)

    def _across_fix(self, fix: FixResult | None, week: Period, last_scored: date) -> tuple[Size, Size] | None:
        """Give the sizes since a return or a fix of the week, and before the fix. The week's share would mix them."""
        if not (fix and fix.before and fix.after) or fix.after.n < ENOUGH:
            return None
        if fix.last_day and fix.last_day < last_scored:  # another judge has taken over since
            return None
        if fix.verdict == "not measured" and fix.reason == "no before":  # its judge may have begun long after the fix
            return None
        day = fix.shipped_at.astimezone(zone()).date()
        if not fix.back_at and day not in week:
            return None
        start = fix.back_at or fix.shipped_at
        since, earlier = Period(start.astimezone(zone()).date(), week.last), Period.ending(day, BEFORE_DAYS + 1)
        if fix.last_day and fix.last_day < since.last:
            judged = Period(since.first, max(since.first, fix.last_day))
            if self._count(judged.bounds(zone())[1], since.bounds(zone())[1]):
                since = judged
        return (
            self._of_rate(fix.after, since, start, since.bounds(zone())[1], "back" if fix.back_at else "since"),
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
        judged = sorted(day for day, tally in days.series.days.items() if tally.n and day in period)
        answers = sum(self._count(*run.bounds(zone())) for run in _runs(judged))
        if answers < self._count(*period.bounds(zone())):  # the share says nothing of the other days' answers
            period = Period(judged[0], judged[-1])
        return Size(
            share=level.value,
            interval=level.interval,
            n=level.n,
            left_out=level.failed + level.skipped,
            source="judge",
            period=period,
            answers=answers,
        )

    def _sampled(self, problem: Problem, members: Sequence[Membership]) -> list[Size]:
        """Give a size for each period that a model sorted for this problem, else one for all that people read."""
        confirmed = {each.item_pk for each in members if each.by_person}
        asked = [each for each in self._samples if problem.id in each.problem_ids]
        measured = (_size(each, self._drawn[each.id], confirmed | self._finds[each.id, problem.id]) for each in asked)
        if sizes := [size for size in measured if size]:
            return _one_after_another([size for size in sizes if size.is_enough] or sizes[-1:])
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
    def _metric_ids(self) -> dict[int, int]:
        return {each.problem_id: each.metric_id for each in problem_metrics.of_dataset(self.dataset.id)}

    @cached_property
    def _recent(self) -> Period:
        last = self.week.last if self.week else (levels.span(self.dataset) or Period.ending(today(), 1)).last
        return Period.ending(last, TREND_DAYS)

    @cached_property
    def _series(self) -> list[Series]:
        return bridging.Bridges(self.dataset).join_period(levels.series(self.dataset, self._recent))

    @cached_property
    def _older_series(self) -> list[Series]:
        """For a problem whose tracking stopped long ago."""
        return levels.series(self.dataset, Period(ALWAYS.first, self._recent.before.last))


def _runs(days: Sequence[date]) -> list[Period]:
    """Join the days that follow each other."""
    runs = (list(run) for _, run in groupby(enumerate(days), key=lambda each: each[1].toordinal() - each[0]))
    return [Period(run[0][1], run[-1][1]) for run in runs]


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
