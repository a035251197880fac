"""The gate's checks of a run against an earlier one."""

from collections.abc import Sequence

from judgeforge_core import wording
from judgeforge_core.domain import doors
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.pairing import Pair
from judgeforge_core.domain.runs import Run
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.services.analysis import gate_checks, results
from judgeforge_core.services.analysis.gate_checks import Check, Limits
from judgeforge_core.services.analysis.releases import diff, release
from judgeforge_core.services.analysis.releases.diff import Pairing, ReleaseDiff
from judgeforge_core.services.analysis.releases.paired_scores import PairedScores
from judgeforge_core.services.analysis.releases.release import JudgedRelease, Scored
from judgeforge_core.services.analysis.releases.version_change import VersionChange
from judgeforge_core.services.analysis.results import Results
from judgeforge_core.services.analysis.sentences import gate as sentences
from judgeforge_core.services.analysis.sentences.releases import total_moved


def results_of(baseline: Run, run: Run, found: Results) -> Results:
    """Load the baseline's results by the same judge, if it has that one."""
    if baseline.id == run.id:
        raise InputError(f"Run {run.id} cannot be its own baseline.")
    raters = baseline.plan.scorers
    return results.of_run(baseline, next((each for each in raters if each.id == found.rater.id), None), most=None)


def compare(
    b: JudgedRelease,
    found: Results,
    baseline: Run,
    then: Results,
    metrics: Sequence[Versioned[Metric]],
    limits: Limits,
    *,
    whole_run: bool,
) -> tuple[list[Check], ReleaseDiff]:
    """Check the metrics one by one and as a total. With `whole_run`, none that the baseline measured may be absent."""
    if len(metrics) == 1 and not metrics[0].spec.has_direction:
        raise InputError(f"'{metrics[0].name}' has no good direction, so no run is worse on it than another.")
    earlier = {metric.id: metric for metric in baseline.plan.metrics}
    measured = [m for m in metrics if found.bases[m.name].n or (m.id in earlier and then.bases[m.name].n)]
    if unlike := [m.name for m in measured if m.id not in earlier or earlier[m.id].schema_version != m.schema_version]:
        raise InputError(
            f"The baseline run {baseline.id} did not judge the same metrics on the same scales: it lacks "
            f"{wording.listed(unlike)} as this run has it. Run the baseline's answers again, or name one "
            f"{doors.option('metric')}."
        )
    a, names = release.from_results(baseline, then), [metric.name for metric in measured]
    compared = diff.compare(a, b, names)

    checks = []
    if unlike := diff.judged_otherwise(a, b, names):
        checks.append(Check("versions", False, sentences.judged_otherwise(unlike, baseline.id)))
    # Over the few verdicts that a baseline full of failures has left, no run would look worse.
    checks += [gate_checks.check_failures(then.bases[name], limits, then) for name in names]
    if whole_run:
        absent = [m.name for m in earlier.values() if m.name not in found.bases and then.bases[m.name].n]
        for name in absent:
            checks.append(Check("measured", False, sentences.no_longer_measured(name, baseline.id), name))
    checks += [_pairing(pairing, baseline) for pairing in compared.pairings.values()]
    for metric in measured:
        checks += _still_measured(a.metrics[metric.name], compared.pairings[metric.spec.scope].pairs, found, limits)

    for each in compared.changes:
        checks.append(_not_worse(each.metric.name, each.change, wording.change(each.metric, each.moved), baseline))
    for each in compared.changes:
        checks += _baseline_measured(each.metric.name, each.sides, baseline)
    if compared.total:
        checks.append(_not_worse(None, compared.total, total_moved(compared.total), baseline))
    if not compared.changes:
        checks.append(Check("baseline", False, sentences.nothing_to_compare(baseline.id)))
    return checks, compared


def _pairing(pairing: Pairing, baseline: Run) -> Check:
    detail = sentences.pairing(pairing.paired, pairing.size, baseline.id, enough=pairing.is_enough)
    return Check("pairing", pairing.is_enough, detail)


def _still_measured(earlier: Scored, pairs: Sequence[Pair], found: Results, limits: Limits) -> list[Check]:
    """Fail a run that skips what the baseline measured, as when the bot stopped sending its context."""
    metric = earlier.metric.name
    had = {item_pk for item_pk, value in earlier.values.items() if value is not None}
    skipped = {
        each.item_pk for each in found.items if metric in each.scores and each.scores[metric].status == "skipped"
    }
    measured = [pair for pair in pairs if any(answer.item_pk in had for answer in pair.before)]
    lost = sum(all(a.item_pk in skipped and a.output is not None for a in pair.after) for pair in measured)
    if not lost:
        return []
    detail = sentences.newly_skipped(metric, lost, len(measured), limits.max_failed)
    return [Check("measured", lost / len(measured) <= limits.max_failed, detail, metric, found.bases[metric])]


def _baseline_measured(metric: str, sides: PairedScores, baseline: Run) -> list[Check]:
    """Against a baseline with a handful of values, no run would look worse."""
    if not sides.measured or gate_checks.is_enough(sides.measured, sides.measured_after):
        return []
    detail = sentences.thin_baseline(metric, baseline.id, sides.measured, sides.measured_after)
    return [Check("measured", False, detail, metric)]


def _not_worse(metric: str | None, change: VersionChange, moved: str, baseline: Run) -> Check:
    if not change.result.n:
        return Check("baseline", False, sentences.no_pair(metric, baseline.id), metric)
    detail = sentences.against_baseline(metric, baseline.id, change, moved)
    return Check("baseline", change.result.verdict != "worse" and not change.is_unconfirmed_collapse, detail, metric)
