"""Checks that fail a CI job. What could not be measured never passes."""

from dataclasses import dataclass

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.periods import ALWAYS
from judgeforge_core.domain.rubrics import Weighing
from judgeforge_core.domain.runs import Run
from judgeforge_core.domain.selection import Selection
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.services import (
    agreement,
    bot_versions,
    catalog,
    datasets,
    grids,
    levels,
    phrases,
    results,
    runs,
)
from judgeforge_core.services.grid import Grid
from judgeforge_core.services.scorecards import learnt_from_labels, scorecard
from judgeforge_core.stats.paired import compare_numbers

MAX_FAILED = 0.05


@dataclass(frozen=True)
class Limits:
    threshold: float | None = None  # the worst acceptable level of the metric, or of the rubric's total
    baseline: Run | None = None
    min_kappa: float | None = None
    max_failed: float = MAX_FAILED


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    detail: str


def latest_run(dataset: Dataset, metric: str | None, judge: str | None) -> Run | None:
    def fits(run: Run) -> bool:
        metrics, raters = ({each.id for each in group} for group in (run.plan.metrics, run.plan.deciders))
        return (not metric or catalog.stored(Metric, metric).id in metrics) and (
            not judge or catalog.stored_rater(judge).id in raters
        )

    return next(filter(fits, runs.recent(dataset, ["golden"], 200)), None)


def check_run(
    run: Run, limits: Limits, metric: str | None = None, judge: str | None = None, against: str | None = None
) -> list[Check]:
    _need_a_limit(limits)
    wanted = [m for m in run.plan.metrics if not metric or m.id == catalog.stored(Metric, metric).id]
    raters = [r for r in (*run.plan.deciders, *run.plan.judges) if not judge or r.id == catalog.stored_rater(judge).id]
    if not wanted or not raters:
        raise InputError(f"Run {run.id} is of {run.title}, which does not have that metric or judge.")
    if not judge and len(run.plan.deciders) > 1:
        raise InputError(f"Run {run.id} has several judges. Name one with --judge.")
    rater, status = raters[0], runs.status(run)
    found = results.of_run(run, rater, most=None)
    unfinished = status.progress.pending + status.progress.cancelled
    missing = f", with {phrases.count(unfinished, 'verdict')} not given" * bool(unfinished)
    checks = [Check("finished", not unfinished, f"Run {run.id} is {status.state}{missing}.")]
    judged = [m for m in wanted if not found.levels[m.name].all_skipped] or wanted
    checks += [_failures(m.name, found.levels[m.name], limits) for m in judged]
    single = wanted[0].spec if len(wanted) == 1 else None
    if limits.threshold is not None and single:
        checks.append(_threshold(single, found.levels[single.name], limits.threshold))
    elif limits.threshold is not None:
        checks.append(_total(found, run.plan.weighing, limits.threshold))
    if limits.baseline:
        checks += _against_baseline(run, found, limits.baseline, judged, single, limits)
    if limits.min_kappa is not None:
        dataset = datasets.by_id(run.dataset_id)
        for each in [m for m in wanted if m.name in grids.labelled_metrics(dataset)] or wanted[:1]:
            source = grids.Source(f"{rater.name} in run {run.id}", rater, run)
            grid = agreement.load_against(dataset, each, Selection(), against, sources=(source,), look="Gate")
            checks.append(_kappa(grid, source.name, against, limits.min_kappa))
    return checks


def check_scores(
    dataset: Dataset, limits: Limits, metric: str | None, judge: str | None, against: str | None = None
) -> list[Check]:
    """On a judge's current scores, for those that no run made."""
    _need_a_limit(limits)
    if not (metric and judge) or limits.baseline:
        raise InputError(f"'{dataset.name}' has no such run. Name one with --run, or give --metric and --judge.")
    series = levels.narrowed(levels.series(dataset, ALWAYS), metric, judge)
    if not series:
        return [Check("failures", False, f"{judge} has not scored {metric} in '{dataset.name}'.")]
    spec, level = series[-1].metric.spec, series[-1].level(ALWAYS)
    checks = [_failures(spec.name, level, limits)]
    if limits.threshold is not None:
        checks.append(_threshold(spec, level, limits.threshold))
    if limits.min_kappa is not None:
        grid = agreement.load_against(dataset, series[-1].metric, Selection(), against, look="Gate")
        checks.append(_kappa(grid, series[-1].rater.name, against, limits.min_kappa))
    return checks


def _need_a_limit(limits: Limits) -> None:
    if (limits.threshold, limits.baseline, limits.min_kappa) == (None, None, None):
        raise InputError("Say what to check: --threshold, --baseline or --min-kappa.")


def _failures(what: str, level: levels.Level, limits: Limits) -> Check:
    tried = level.n + level.failed
    detail = f"{level.failed:,} of {tried:,} verdicts on {what} failed; at most {limits.max_failed * 100:g}% may."
    skipped = f" {level.skipped:,} more were skipped." * bool(level.skipped)
    return Check("failures", level.n > 0 and level.failed / tried <= limits.max_failed, detail + skipped)


def _total(found: results.Results, weighing: Weighing, threshold: float) -> Check:
    if not weighing.low <= threshold <= weighing.high:
        raise InputError(f"The threshold must lie on the rubric's scale, from {weighing.low:g} to {weighing.high:g}.")
    total = found.totals(weighing)
    mean = phrases.figure(total.mean, total.interval)
    detail = f"The mean total is {mean}, n={total.n:,}; the threshold is {threshold:g}."
    return Check("threshold", total.mean is not None and total.mean >= threshold - 1e-12, detail)


def _against_baseline(
    run: Run,
    found: results.Results,
    baseline: Run,
    metrics: list[Versioned[Metric]],
    single: Metric | None,
    limits: Limits,
) -> list[Check]:
    """The baseline's failures count too: over the few verdicts that are left, no run would look worse."""
    if baseline.id == run.id:
        raise InputError(f"Run {run.id} cannot be its own baseline.")
    if single and not single.has_direction:
        raise InputError(f"'{single.name}' has no good direction, so no run is worse on it than another.")
    if not {(m.id, m.schema_version) for m in metrics} <= {(m.id, m.schema_version) for m in baseline.plan.metrics}:
        raise InputError(f"The baseline run {baseline.id} did not judge the same metrics on the same scales.")
    raters = (*baseline.plan.deciders, *baseline.plan.judges)
    then = results.of_run(baseline, next((r for r in raters if r.id == found.rater.id), None), most=None)
    sides = (bot_versions.goodness_of_run(each, run.plan.weighing, single) for each in (then, found))
    result = compare_numbers(*bot_versions.paired(*sides))
    difference = phrases.figure(result.difference, result.interval, 3)
    detail = f"Against run {baseline.id}: {result.verdict}, {difference} of the scale on {result.n:,} shared inputs."
    failures = [_failures(f"{m.name} in run {baseline.id}", then.levels[m.name], limits) for m in metrics]
    return [*failures, Check("baseline", result.n > 0 and result.verdict != "worse", detail)]


def _threshold(metric: Metric, level: levels.Level, threshold: float) -> Check:
    if not metric.has_direction:
        raise InputError(f"'{metric.name}' has no good direction, so it cannot have a threshold.")
    if not metric.min <= threshold <= metric.max:
        raise InputError(
            f"The threshold must lie on the scale of '{metric.name}', from {metric.min:g} to {metric.max:g}."
        )
    passed = level.value is not None and metric.goodness(level.value) >= metric.goodness(threshold) - 1e-12
    return Check(
        "threshold",
        passed,
        f"{metric.name} is {phrases.level(metric, level)}; the threshold is {phrases.on_scale(metric, threshold)}.",
    )


def _kappa(grid: Grid, name: str, against: str | None, least: float) -> Check:
    reference = grid.reference(against)
    column = next((each for each in grid.judges if each.name == name), None)
    if not (column and reference.n):
        return Check("kappa", False, f"No item has both a label and a score on {grid.metric.name}.")
    tuned = learnt_from_labels(column, grid.metric.spec)
    kappa = scorecard(grid, column, agreement.only_test(grid, reference) if tuned else reference).headline
    side = " on the test items" * tuned
    figure = phrases.figure(kappa.value, kappa.interval)
    detail = f"Kappa on {grid.metric.name}{side} is {figure}, n={kappa.n:,}; it must be at least {least:g}."
    return Check("kappa", kappa.value is not None and kappa.value >= least, detail)
