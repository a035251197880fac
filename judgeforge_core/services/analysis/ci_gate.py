"""Checks that fail a CI job. What could not be measured never passes."""

from dataclasses import dataclass, field, replace
from datetime import date
from itertools import product

from judgeforge_core import wording
from judgeforge_core.domain import doors
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.periods import ALWAYS
from judgeforge_core.domain.rubrics import Rubric, Weighing
from judgeforge_core.domain.runs import Run
from judgeforge_core.domain.selection import ALL, Selection
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.services import links
from judgeforge_core.services.analysis import (
    agreement,
    gate_baseline,
    gate_checks,
    gate_monitors,
    gate_samples,
    levels,
    load_ratings,
    results,
    run_reports,
    unit_days,
)
from judgeforge_core.services.analysis.bases import Traffic
from judgeforge_core.services.analysis.gate_checks import Check, Limits
from judgeforge_core.services.analysis.releases import changed_answers, release
from judgeforge_core.services.analysis.releases.changed_answers import ByMetric, Finding
from judgeforge_core.services.analysis.releases.diff import ReleaseDiff
from judgeforge_core.services.analysis.releases.release import JudgedRelease
from judgeforge_core.services.analysis.results import Results
from judgeforge_core.services.analysis.score_columns import Source
from judgeforge_core.services.analysis.sentences import gate as sentences
from judgeforge_core.services.catalog import datasets, lookup
from judgeforge_core.services.catalog.versions import Versions
from judgeforge_core.services.runs import runs
from judgeforge_core.store import answers


@dataclass(frozen=True, kw_only=True)
class Outcome:
    checks: list[Check]
    url: str
    run: Run | None = None
    judged: JudgedRelease | None = None
    diff: ReleaseDiff | None = None  # against the baseline
    broken: ByMetric = field(default_factory=dict)  # against the baseline
    under_threshold: list[Finding] = field(default_factory=list)  # where a check failed; without the broken ones

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)


def check(
    subject: Run | Dataset,
    limits: Limits,
    metric: str | None = None,
    judge: str | None = None,
    against: str | None = None,
) -> Outcome:
    """Check a run as it was, or a dataset as it stands: by its latest run, else by its current scores."""
    if not limits.are_about_the_bot and limits.min_kappa is None:
        raise InputError("Say what to check: a threshold, a baseline or a lowest kappa.")
    if isinstance(subject, Run):
        return _check_run(subject, limits, metric, judge, against, for_dataset=False)
    if run := _latest_run(subject, metric, judge, limits):
        return _check_run(run, limits, metric, judge, against, for_dataset=True)
    checks = _check_scores(subject, limits, metric, judge, against)
    return Outcome(checks=checks, url=links.url("overview", dataset=subject.name))


def _latest_run(dataset: Dataset, metric: str | None, judge: str | None, limits: Limits) -> Run | None:
    """Find the run to check. None if there is none, or a monitor has overtaken it: current scores count then."""

    def fits(run: Run) -> bool:
        metrics, raters = ({each.id for each in group} for group in (run.plan.metrics, run.plan.deciders))
        return (not metric or lookup.stored(Metric, metric).id in metrics) and (
            not judge or lookup.stored_rater(judge).id in raters
        )

    fitting = list(filter(fits, runs.recent(dataset, ["golden"], 200)))
    run = _of_present_state(fitting) if fitting else None
    is_watched = (
        metric
        and judge
        and gate_monitors.watching(dataset, lookup.stored(Metric, metric).name, lookup.stored_rater(judge).name)
    )
    is_overtaken = run and is_watched and not limits.baseline and (runs.lacks(run) or answers.any_changed(run))
    return None if is_overtaken else run


def _of_present_state(newest_first: list[Run]) -> Run:
    """Give the newest run, unless an edit was undone and an earlier one of the same judges and metrics holds again."""
    newest, versions = newest_first[0], Versions()

    def holds(run: Run) -> bool:
        if run.plan.rubric and _is_edited(run.plan.rubric):
            return False
        asked = product(run.plan.metrics, run.plan.deciders)
        return not (any(versions.is_outdated(*each) for each in asked) or answers.any_changed(run))

    def named(run: Run) -> set[int]:
        """Give what it was started with. A rubric's metrics and a jury's members may have been others."""
        metrics = () if run.plan.rubric and not run.plan.unjudged else run.plan.metrics
        return {each.id for each in (run.plan.rubric, *run.plan.deciders, *metrics) if each}

    alike = [run for run in newest_first[1:] if named(run) == named(newest)]
    if not alike or holds(newest):
        return newest
    return next((run for run in alike if holds(run) and not runs.lacks(run)), newest)


def _check_run(
    run: Run, limits: Limits, metric: str | None, judge: str | None, against: str | None, *, for_dataset: bool
) -> Outcome:
    """Check a run against the limits. With `for_dataset`, it must speak for its whole dataset as that stands now."""
    wanted = [m for m in run.plan.metrics if not metric or m.id == lookup.stored(Metric, metric).id]
    raters = [r for r in run.plan.scorers if not judge or r.id == lookup.stored_rater(judge).id]
    if not wanted or not raters:
        raise InputError(f"Run {run.id} is of {run.title}, which does not have that metric or judge.")
    if not judge and len(run.plan.deciders) > 1:
        raise InputError(f"Run {run.id} has several judges. Name one with {doors.option('judge')}.")
    found = results.of_run(run, raters[0], most=None)
    then = gate_baseline.results_of(limits.baseline, run, found) if limits.baseline else None

    checks = [_finished(run)]
    if for_dataset:
        checks += _still_current(run, found, wanted, limits, whole_run=not metric)
    # A rubric may hold metrics that do not apply to these items. One that was asked for by name has to be measured.
    judged = [m for m in wanted if not (run.plan.rubric and found.levels[m.name].all_skipped)] or wanted
    checks += [gate_checks.check_failures(found.bases[m.name], limits, found) for m in judged]
    first, blank = found.bases[wanted[0].name], sum(each.is_blank for each in found.judged)
    checks += gate_checks.check_outputs(first.left_out.no_output, blank, first.items, limits)

    if limits.threshold is not None and len(wanted) == 1:
        level, basis = found.levels[wanted[0].name], found.bases[wanted[0].name]
        checks.append(gate_checks.check_threshold(wanted[0].spec, level, basis, limits.threshold))
    elif limits.threshold is not None:
        checks.append(gate_checks.check_total(found, run.plan.weighing, limits.threshold))
    version, compared = release.from_results(run, found), None
    if limits.baseline and then:
        against_baseline, compared = gate_baseline.compare(
            version, found, limits.baseline, then, wanted, limits, whole_run=not metric
        )
        checks += [_finished(limits.baseline), *against_baseline]
    if len(wanted) > 1 or (not metric and not run.plan.unjudged):
        checks += _floors(run, found, then, limits)
    if limits.min_kappa is not None:
        checks += _kappas(run, found, wanted, against, limits.min_kappa)
    url = (
        compared.url if compared else links.url("runs", dataset=version.release.dataset.name, run=run.id, view="Totals")
    )
    broken = changed_answers.by_metric(compared, "broken") if compared else {}
    outcome = Outcome(checks=checks, url=url, run=run, judged=version, diff=compared, broken=broken)
    if outcome.passed or limits.threshold is None:
        return outcome
    listed = {each.after.item_pk for findings in broken.values() for each in findings}
    under = _under(version, wanted, run.plan.weighing, limits.threshold)
    return replace(outcome, under_threshold=[each for each in under if each.after.item_pk not in listed])


def _under(
    version: JudgedRelease, metrics: list[Versioned[Metric]], total: Weighing, threshold: float
) -> list[Finding]:
    """Find the answers that pull the level under the threshold. With several metrics, that is the total's."""
    least = (threshold - total.low) / (total.high - total.low) if metrics[1:] else metrics[0].spec.goodness(threshold)
    return changed_answers.failing(version, [each.name for each in metrics if each.spec.has_direction], least)


def _check_scores(
    dataset: Dataset, limits: Limits, metric: str | None, judge: str | None, against: str | None
) -> list[Check]:
    """Check a judge's current scores against the limits, where no run made them."""
    if not (metric and judge) or limits.baseline:
        raise InputError(
            f"'{dataset.name}' has no such run. Name one with {doors.option('run')}, or give "
            f"{doors.option('metric')} and {doors.option('judge')}."
        )
    every = levels.narrowed(levels.series(dataset, ALWAYS), metric, judge)
    if not every:
        return [Check("failures", False, sentences.not_scored(judge, metric, dataset.name))]
    series = every[-1]
    traffic = Traffic(dataset, ALWAYS).counted_for(series)
    basis, watching = traffic.basis(series), gate_monitors.watching(dataset, series.metric.name, series.rater.name)
    sampled = None
    if watching and limits.are_about_the_bot:
        owed = [gate_monitors.owed(each, basis) for each in watching]
        sampled = gate_samples.weigh(series, watching, max(each.items for each in owed), limits)
        checks = [gate_samples.check_failures(sampled, basis, limits)]
        checks += gate_checks.check_outputs(sampled.missing, sampled.blank, sampled.items, limits)
        checks += gate_monitors.check_owed(owed, basis, limits)
    else:
        checks = [gate_checks.check_failures(basis, limits)]
        checks += gate_checks.check_outputs(basis.left_out.no_output, traffic.blank_outputs(), basis.items, limits)
    if basis.outdated:
        checks.append(Check("current", False, wording.outdated(basis)))
    if limits.are_about_the_bot:
        checks += gate_monitors.check_changed(traffic, series, watching)
    if limits.threshold is not None:
        spec, level = series.metric.spec, unit_days.read(dataset, [series], units_since=date.min)[0].level(ALWAYS)
        checks.append(gate_checks.check_threshold(spec, level, basis, limits.threshold, sampled))
    if limits.min_kappa is not None:
        ratings = agreement.load_against(dataset, series.metric, ALL, against, look="Gate")
        checks.append(gate_checks.check_kappa(ratings, series.rater.name, against, limits.min_kappa, basis.n))
        if not basis.outdated and checks[-1].basis and checks[-1].basis.outdated:
            checks.append(Check("current", False, wording.outdated(checks[-1].basis)))
    return checks


def _finished(run: Run) -> Check:
    status = runs.status(run, with_spend=False)
    unfinished = status.progress.pending + status.progress.cancelled
    return Check("finished", not unfinished, sentences.finished(run.id, status.state, unfinished))


def _still_current(
    run: Run, found: Results, metrics: list[Versioned[Metric]], limits: Limits, *, whole_run: bool
) -> list[Check]:
    if limits.are_about_the_bot:
        lacking = runs.lacks(run)
    else:  # a judge is measured on the labelled items, and may be on their test side alone
        dev = runs.lacks(run, Selection(labelled=True, split="dev"))
        lacking = runs.lacks(run, Selection(labelled=True)) - dev
    outdated = any(found.bases[metric.name].outdated for metric in metrics)
    rubric = run.plan.rubric
    edited = rubric.name if whole_run and limits.are_about_the_bot and rubric and _is_edited(rubric) else None
    checks = []
    if found.changed or lacking or outdated or edited:
        detail = sentences.not_current(
            run.id, changed=found.changed, lacking=lacking, outdated=outdated, edited_rubric=edited
        )
        checks.append(Check("current", False, detail))
    return checks + _one_file(run) if limits.threshold is not None else checks


def _is_edited(rubric: Versioned[Rubric]) -> bool:
    return lookup.stored(Rubric, rubric.name).spec.metrics != rubric.spec.metrics


def _one_file(run: Run) -> list[Check]:
    """A second file without ids replaces nothing, so the earlier answers would prop up its level."""
    again, size = answers.asked_again(run.dataset_id)
    if again <= size / 2:
        return []
    return [Check("current", False, sentences.mixed_files(again, size))]


def _floors(run: Run, found: Results, then: Results | None, limits: Limits) -> list[Check]:
    """A baseline alone asks only that nothing gets worse, so a floor that it missed too is not held against the run."""
    checks = gate_checks.check_floors(found, run.plan.weighing, limits)
    if limits.threshold is not None:
        return checks
    if not then:
        return []
    met = {check.metric for check in gate_checks.check_floors(then, run.plan.weighing, limits) if check.passed}
    return [check for check in checks if check.metric in met]


def _kappas(
    run: Run, found: Results, metrics: list[Versioned[Metric]], against: str | None, least: float
) -> list[Check]:
    rater = found.rater
    dataset, labelled = datasets.by_id(run.dataset_id), run_reports.labelled_metrics(run)
    source = Source(f"{rater.name} in run {run.id}", rater, run)
    within = Selection(item_ids=load_ratings.labelled_in(run))
    checks = []
    for metric in [each for each in metrics if each in labelled] or metrics[:1]:
        ratings = agreement.load_against(dataset, metric, within, against, sources=(source,), look="Gate")
        checks.append(gate_checks.check_kappa(ratings, source.name, against, least, found.bases[metric.name].n))
    return checks
