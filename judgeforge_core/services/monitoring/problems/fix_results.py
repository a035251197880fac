"""Compare the answers before and after a fix, as one judge scored them on one wording of the metric."""

from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

import numpy as np

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.fixes import Fix, FixResult, Rate
from judgeforge_core.domain.problems import Problem
from judgeforge_core.services.analysis import units
from judgeforge_core.services.monitoring.problems import tracked_metric, tracking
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


def measure(dataset: Dataset, problem: Problem, fix: Fix, until: datetime) -> Measured:
    """Judge a fix by the answers given before `until`. Only clear evidence changes a verdict of fixed."""
    blank = FixResult(problem_id=problem.id, shipped_at=fix.shipped_at, note=fix.note, verdict="not measured")
    fixed_at = fix.fixed_at if fix.fixed_at and fix.fixed_at < until else None
    known = _known(fix, fixed_at, until)
    if known and known.verdict == "back again":
        return Measured(known, fixed_at)
    watch = tracked_metric.watch_of(dataset, problem)
    if not watch:
        return Measured(replace(known or blank, reason="untracked"), fixed_at)
    since = tracking.start_of_before(dataset, fix.shipped_at)
    rows = fixes.judged(
        dataset.id,
        metric_id=watch.plan.metrics[0].id,
        rater_id=watch.plan.deciders[0].id,
        alike=watch.alike,
        shared=units.shared_ids(dataset) if units.has_units(dataset) else [],
        since=since,
        shipped_at=fix.shipped_at,
        fixed_at=fixed_at,
        until=until,
    )
    before, after = [row for row in rows if row.part == BEFORE], [row for row in rows if row.part != BEFORE]
    if sum(row.n for row in before) < LEAST_ANSWERS or _is_failing(before):
        found = known or replace(blank, before=_rate(before), after=_rate(after))
        return Measured(replace(found, reason="judge errors" if _is_failing(before) else "no before"), fixed_at)
    baseline = Baseline(_answers(before))
    first_day = date.fromordinal(int(baseline.answers.day.min()))
    found = replace(blank, before=_rate([row for row in before if row.day >= first_day]), after=_rate(after))
    if fixed_at := fixed_at or _first_fixed(baseline, after):
        fixed = replace(found, verdict="fixed", decided_on=fixed_at.astimezone(zone()).date())
        if known and sum(row.n for row in after) < LEAST_ANSWERS:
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
    return Measured(_too_early(found, dataset, watch, baseline, _answers(after), until))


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
            rows = [row for row in after if row.last > fixed_at and recent.day.min() <= row.day.toordinal() <= day]
            return replace(fixed, verdict="back again", after=_rate(rows), decided_on=date.fromordinal(int(day)))
    return fixed


def _too_early(
    found: FixResult, dataset: Dataset, watch: Watch, baseline: Baseline, after: Answers, until: datetime
) -> FixResult:
    early, spec, end = replace(found, verdict="too early"), watch.monitor.spec, min(until, datetime.now(UTC))
    if baseline.days_needed(after, MOST_PACE) is None:
        return replace(found, reason="too rare")
    given = tracking.answers(dataset, spec, found.shipped_at, until).count(MOST_PACE)
    if after.count < LEAST_ANSWERS <= given * spec.sample / 2:
        return early  # the answers are there, and their scores are not
    lately = tracking_store.sent(tracking.answers(dataset, spec, end - timedelta(days=PACE_DAYS), end))
    a_day = min(lately.count(MOST_PACE) / _days_of(baseline, end) * spec.sample, spec.daily_calls)
    if not a_day:
        return replace(early, reason="no traffic")
    needed = baseline.days_needed(after, a_day)
    return replace(early, days_needed=needed) if needed else replace(found, reason="too rare")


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
