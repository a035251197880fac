"""Compare the answers before and after a fix, as one judge scored them on one wording of the metric."""

from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from functools import cached_property
from typing import NamedTuple

import numpy as np

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.fixes import Fix, FixResult, Rate, Reason
from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.problems import Problem
from judgeforge_core.services.analysis import units
from judgeforge_core.services.monitoring.problems import scorers, tracked_metric, tracking
from judgeforge_core.services.monitoring.problems.scorers import Scorer
from judgeforge_core.services.monitoring.problems.tracked_metric import Watch
from judgeforge_core.settings import zone
from judgeforge_core.stats.fix_test import LEAST_ANSWERS, Answers, Baseline
from judgeforge_core.store import fixes
from judgeforge_core.store import tracking as tracking_store
from judgeforge_core.store.fixes import BEFORE, Judged

# A judge may fail on just the answers that have the problem, so more errors than this share decide nothing.
MOST_ERRORS = 0.2
PACE_DAYS, MOST_PACE = 7, 50_000


class Measured(NamedTuple):
    result: FixResult
    fixed_at: datetime | None = None


@dataclass(frozen=True)
class Sides:
    """One scorer's verdicts before and after a fix."""

    before: list[Judged]
    after: list[Judged]

    @property
    def lack(self) -> Reason | None:
        """Why the earlier answers give nothing to compare with."""
        if _is_failing(self.before):
            return "judge errors"
        return "no before" if sum(row.n for row in self.before) < LEAST_ANSWERS else None

    @property
    def are_enough(self) -> bool:
        return not self.lack and sum(row.n for row in self.after) >= LEAST_ANSWERS

    @cached_property
    def baseline(self) -> Baseline:
        return Baseline(_answers(self.before))


def measure(dataset: Dataset, problem: Problem, fix: Fix, until: datetime) -> Measured:
    """Judge a fix by the answers given before `until`. Only clear evidence changes a verdict of fixed.

    Where the present judge and wording have not scored both sides, the latest that did is asked.
    """
    blank = FixResult(problem_id=problem.id, shipped_at=fix.shipped_at, note=fix.note, verdict="not measured")
    fixed_at = fix.fixed_at if fix.fixed_at and fix.fixed_at < until else None
    known, watch = _known(fix, fixed_at, until), tracked_metric.watch_of(dataset, problem)
    since, is_past = tracking.start_of_before(dataset, fix.shipped_at), until < datetime.now(UTC)

    def read(scorer: Scorer) -> Sides:
        return _sides(dataset, scorer, since, fix.shipped_at, fixed_at, until)

    own = read(scorers.present(watch)) if watch else Sides([], [])
    lack = own.lack if watch else "untracked"
    if lack:
        rates = replace(blank, before=_rate(own.before), after=_rate(own.after))
        found = Measured(replace(known or rates, reason=lack), fixed_at)
    else:
        found = _compare(blank, own, known, fixed_at)
    if not own.are_enough or (is_past and found.result.verdict == "too early"):
        period = Period(since.astimezone(zone()).date(), until.astimezone(zone()).date())
        others = (read(each) for each in scorers.earlier(dataset, problem, watch, period))
        for sides in (each for each in others if each.are_enough):
            kept = _compare(replace(blank, by_earlier=bool(watch)), sides, known, fixed_at)
            if kept.result.verdict not in ("too early", "not measured"):
                found = kept
                break
            if is_past and lack and kept.result.verdict == "too early":
                found = Measured(replace(kept.result, reason="too few then"))
    result = found.result
    if result.verdict == "fixed":
        # A judge that came after a past week left that week no blind spot.
        # Nor has simulated traffic one, since no more of it comes.
        result = replace(result, reason=None if dataset.simulated or (is_past and not own.after) else lack)
    elif watch and result.verdict == "too early" and not result.reason:
        result = _too_early(result, dataset, watch, own.baseline, _answers(own.after), until)
    return Measured(result, found.fixed_at)


def _sides(
    dataset: Dataset, scorer: Scorer, since: datetime, shipped_at: datetime, fixed_at: datetime | None, until: datetime
) -> Sides:
    rows = fixes.judged(
        dataset.id,
        metric_id=scorer.metric_id,
        rater_id=scorer.rater_id,
        alike=scorer.alike,
        shared=units.shared_ids(dataset) if units.has_units(dataset) else [],
        since=since,
        shipped_at=shipped_at,
        fixed_at=fixed_at,
        until=until,
    )
    return Sides([row for row in rows if row.part == BEFORE], [row for row in rows if row.part != BEFORE])


def _compare(blank: FixResult, sides: Sides, known: FixResult | None, fixed_at: datetime | None) -> Measured:
    baseline, after = sides.baseline, sides.after
    first_day = date.fromordinal(int(baseline.answers.day.min()))
    found = replace(
        blank,
        before=_rate([row for row in sides.before if row.day >= first_day]),
        after=_rate(after),
        last_day=max((row.day for row in after), default=None),
    )
    if known and known.back_at:
        back = _back(replace(found, decided_on=known.decided_on), after, known.back_at)
        return Measured(back if back.after and back.after.n >= LEAST_ANSWERS else known, fixed_at)
    if fixed_at := fixed_at or _first_fixed(baseline, after):
        fixed = replace(found, verdict="fixed", decided_on=fixed_at.astimezone(zone()).date())
        if known and not sides.are_enough:
            fixed = known
        fixed = _unless_back(fixed, baseline, after, fixed_at)
        if fixed.verdict == "fixed" and baseline.compare(_answers(after)) == "small fall":
            fixed = replace(found, verdict="no change", reason="small fall")  # its first days flattered it
        return Measured(fixed, fixed_at)
    if _is_failing(after):
        return Measured(replace(found, reason="judge errors"))
    match baseline.compare(_answers(after)):
        case "small fall":
            return Measured(replace(found, verdict="no change", reason="small fall"))
        case "no change" | "worse" as verdict:
            return Measured(replace(found, verdict=verdict))
    return Measured(replace(found, verdict="too early"))


def _known(fix: Fix, fixed_at: datetime | None, until: datetime) -> FixResult | None:
    """Give what was decided by then. It stands when its scores can no longer be compared."""
    if not (fixed_at and fix.result and fix.result.decided_on):
        return None
    if fix.result.decided_on <= (until - timedelta(microseconds=1)).astimezone(zone()).date():
        return replace(fix.result, reason=None)
    return None


def _first_fixed(baseline: Baseline, after: list[Judged]) -> datetime | None:
    """Look at each day's end, so that the verdict is the same whether or not someone looked then."""
    answers, errors = _answers(after), np.array([row.errors for row in after if row.n])
    lost = [row for row in after if not row.n]
    for day in sorted({row.day for row in after}):
        so_far = answers.where(answers.day <= day.toordinal())
        failed = int(errors[answers.day <= day.toordinal()].sum()) + sum(row.errors for row in lost if row.day <= day)
        if failed <= MOST_ERRORS * (failed + so_far.count) and baseline.compare(so_far) == "fixed":
            return max(row.last for row in after if row.day == day)
    return None


def _unless_back(fixed: FixResult, baseline: Baseline, after: list[Judged], fixed_at: datetime) -> FixResult:
    scored = [row for row in after if row.n]
    answers = _answers(scored)
    is_later = np.array([row.last > fixed_at for row in scored], bool)
    for day in np.unique(answers.day[is_later]):
        so_far = answers.day <= day
        if recent := baseline.returned(answers.where(so_far), is_later[so_far]):
            back_at = max(fixed_at, datetime.combine(date.fromordinal(int(recent.day.min())), time(), zone()))
            return _back(replace(fixed, decided_on=date.fromordinal(int(day))), after, back_at)
    return fixed


def _back(found: FixResult, after: list[Judged], back_at: datetime) -> FixResult:
    """Give the rate since it came back. That is a day's start, or just after the answer that showed it fixed."""
    is_midnight = back_at.astimezone(zone()).time() == time()
    rows = [row for row in after if row.last > back_at or (is_midnight and row.last == back_at)]
    return replace(found, verdict="back again", after=_rate(rows), back_at=back_at)


def _too_early(
    early: FixResult, dataset: Dataset, watch: Watch, baseline: Baseline, after: Answers, until: datetime
) -> FixResult:
    spec, end = watch.monitor.spec, min(until, datetime.now(UTC))
    too_rare = replace(early, verdict="not measured", reason="too rare")
    if baseline.days_needed(after, MOST_PACE) is None:
        return too_rare
    given = tracking.answers(dataset, spec, early.shipped_at, until).count(MOST_PACE)
    if after.count < LEAST_ANSWERS <= given * spec.sample / 2:
        return early  # the answers are there, and their scores are not
    lately = tracking_store.sent(tracking.answers(dataset, spec, end - timedelta(days=PACE_DAYS), end))
    a_day = min(lately.count(MOST_PACE) / _days_of(baseline, end) * spec.sample, spec.daily_calls)
    if not a_day:
        return replace(early, reason="no traffic")
    needed = baseline.days_needed(after, a_day)
    return replace(early, days_needed=needed) if needed else too_rare


def _days_of(baseline: Baseline, end: datetime) -> int:
    """Count the days of the last week on which the bot existed."""
    return min(PACE_DAYS, max(end.astimezone(zone()).toordinal() - int(baseline.answers.day.min()), 1))


def _is_failing(rows: list[Judged]) -> bool:
    errors = sum(row.errors for row in rows)
    return errors >= 5 and errors > MOST_ERRORS * (errors + sum(row.n for row in rows))


def _answers(rows: list[Judged]) -> Answers:
    scored = [row for row in rows if row.n]
    return Answers(
        np.array([row.day.toordinal() for row in scored], int),
        np.array([row.unit for row in scored], int),
        np.array([row.n for row in scored], float),
        np.array([row.hits for row in scored], float),
    )


def _rate(rows: list[Judged]) -> Rate | None:
    answers = _answers(rows)
    if not answers.count:
        return None
    low, high = answers.interval()
    errors = sum(row.errors for row in rows)
    return Rate(share=answers.share, interval=(float(low), float(high)), n=answers.count, errors=errors)
