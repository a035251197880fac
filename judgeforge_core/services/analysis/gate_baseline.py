"""The gate's checks of a run against an earlier one."""

from collections.abc import Sequence

from judgeforge_core import wording
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.metrics import Metric, Scope, Value
from judgeforge_core.domain.pairing import Pair, pair_for, without_superseded
from judgeforge_core.domain.runs import Run
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.services.analysis import gate_checks, paired_scores, results, version_change
from judgeforge_core.services.analysis.gate_checks import Check, Limits
from judgeforge_core.services.analysis.paired_scores import PairedScores
from judgeforge_core.services.analysis.results import Results
from judgeforge_core.services.analysis.sentences import gate as sentences
from judgeforge_core.services.analysis.version_change import LEVEL
from judgeforge_core.services.catalog.versions import Versions
from judgeforge_core.store import answers


def results_of(baseline: Run, run: Run, found: Results) -> Results:
    """Load the baseline's results by the same judge, if it has that one."""
    if baseline.id == run.id:
        raise InputError(f"Run {run.id} cannot be its own baseline.")
    raters = (*baseline.plan.deciders, *baseline.plan.judges)
    return results.of_run(baseline, next((each for each in raters if each.id == found.rater.id), None), most=None)


def compare(
    run: Run,
    found: Results,
    baseline: Run,
    then: Results,
    metrics: Sequence[Versioned[Metric]],
    limits: Limits,
    *,
    whole_run: bool,
) -> list[Check]:
    """Check the metrics one by one and as a total. With `whole_run`, none that the baseline measured may be absent."""
    if len(metrics) == 1 and not metrics[0].spec.has_direction:
        raise InputError(f"'{metrics[0].name}' has no good direction, so no run is worse on it than another.")
    earlier = {metric.id: metric for metric in baseline.plan.metrics}
    measured = [m for m in metrics if found.bases[m.name].n or (m.id in earlier and then.bases[m.name].n)]
    if unlike := [m.name for m in measured if m.id not in earlier or earlier[m.id].schema_version != m.schema_version]:
        raise InputError(
            f"The baseline run {baseline.id} did not judge the same metrics on the same scales: it lacks "
            f"{wording.listed(unlike)} as this run has it. Run the baseline's answers again, or name one --metric."
        )

    checks = _same_judging(measured, earlier, found, then, baseline)
    # Over the few verdicts that a baseline full of failures has left, no run would look worse.
    checks += [gate_checks.check_failures(then.bases[metric.name], limits) for metric in measured]
    if whole_run:
        absent = [m.name for m in earlier.values() if m.name not in found.bases and then.bases[m.name].n]
        for name in absent:
            checks.append(Check("measured", False, sentences.no_longer_measured(name, baseline.id), name))

    before = answers.of_run(baseline.id)
    after = without_superseded(answers.of_run(run.id), before)
    scopes: list[Scope] = sorted({metric.spec.scope for metric in measured}) or ["turn"]
    pairs = {scope: pair_for(scope, before, after) for scope in scopes}
    sizes = {"turn": len(then.judged), "conversation": sum(item.ends_conversation for item in then.judged)}
    checks += [_pairing(pairs[scope], sizes[scope], baseline) for scope in scopes]
    for metric in measured:
        checks += _still_measured(metric.name, pairs[metric.spec.scope], then, found, limits)

    sides = {
        metric.name: paired_scores.line_up(
            pairs[metric.spec.scope], metric.spec, _values(then, metric.name), _values(found, metric.name)
        )
        for metric in measured
        if metric.spec.has_direction
    }
    for name, each in sides.items():
        its_pairs = pairs[next(m.spec.scope for m in measured if m.name == name)]
        checks.append(_not_worse(name, each, its_pairs, baseline, LEVEL / len(sides)))
    checks += [check for name, each in sides.items() for check in _baseline_measured(name, each, baseline)]
    if len(sides) > 1:
        # A total is of one kind of pair: turns, unless every metric is about conversations.
        entries = [(entry, m) for entry, m in run.plan.weighing.entries if m.name in sides and m.scope == scopes[-1]]
        weighed = [(entry.weight, sides[m.name]) for entry, m in entries]
        if weighed:
            total = paired_scores.weigh(weighed)
            checks.append(_not_worse(None, total, pairs[scopes[-1]], baseline, LEVEL))
    if not sides:
        checks.append(Check("baseline", False, sentences.nothing_to_compare(baseline.id)))
    return checks


def _same_judging(
    metrics: Sequence[Versioned[Metric]],
    earlier: dict[int, Versioned[Metric]],
    found: Results,
    then: Results,
    baseline: Run,
) -> list[Check]:
    """A kinder judge would hide a worse bot."""
    known = Versions()
    unlike = [m.name for m in metrics if known.signature(m, found.rater) != known.signature(earlier[m.id], then.rater)]
    if not unlike:
        return []
    return [Check("versions", False, sentences.judged_otherwise(unlike, baseline.id))]


def _pairing(pairs: Sequence[Pair], size: int, baseline: Run) -> Check:
    paired = sum(len(pair.before) for pair in pairs)
    enough = paired >= size / 2
    return Check("pairing", enough, sentences.pairing(paired, size, baseline.id, enough=enough))


def _still_measured(metric: str, pairs: Sequence[Pair], then: Results, found: Results, limits: Limits) -> list[Check]:
    """Fail a run that skips what the baseline measured, as when the bot stopped sending its context."""
    had = {item_pk for item_pk, value in _values(then, metric).items() if value is not None}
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


def _not_worse(metric: str | None, sides: PairedScores, pairs: Sequence[Pair], baseline: Run, level: float) -> Check:
    change = version_change.of_scores(pairs, sides, level)
    if not change.result.n:
        return Check("baseline", False, sentences.no_pair(metric, baseline.id), metric)
    detail = sentences.against_baseline(metric, baseline.id, change, level)
    return Check("baseline", change.result.verdict != "worse", detail, metric)


def _values(found: Results, metric: str) -> dict[int, Value | None]:
    return {each.item_pk: each.scores[metric].value for each in found.items if metric in each.scores}
