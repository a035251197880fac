"""What each check of the CI gate found, in words. `share` is the limit that the check holds."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from judgeforge_core import wording
from judgeforge_core.domain import doors
from judgeforge_core.domain.basis import Basis
from judgeforge_core.domain.levels import Level
from judgeforge_core.domain.metrics import Metric, Scope
from judgeforge_core.services.analysis.releases.version_change import VersionChange
from judgeforge_core.services.analysis.sentences.releases import from_units, too_few_units

if TYPE_CHECKING:
    from judgeforge_core.services.analysis.gate_checks import Check
    from judgeforge_core.services.analysis.outcomes import Totals
    from judgeforge_core.services.analysis.scorecards import Scorecard

_TOO_FEW = "Under half of the items were measured, which is too few to pass."

SCORE_AGAIN = "Score them again."
START_A_BACKFILL = "Start a backfill on the Monitors page."


def headline(checks: Sequence["Check"]) -> str:
    """Name what failed, since pytest's summary shows only this line."""
    failed = [f"{check.name} of {check.metric}" if check.metric else check.name for check in checks if not check.passed]
    return f"The gate failed on: {', '.join(dict.fromkeys(failed))}." if failed else "The gate passed."


def finished(run_id: int, state: str, unfinished: int) -> str:
    missing = f", with {wording.count(unfinished, 'verdict')} not given" if unfinished else ""
    return f"Run {run_id} is {state}{missing}."


def not_scored(judge: str, metric: str, dataset: str) -> str:
    return f"{judge} has not scored {metric} in '{dataset}'."


def changed_after_scoring(count: int, scope: Scope, advice: str) -> str:
    what = "answer" if scope == "turn" else "conversation"
    return f"{wording.count(count, what)} changed after being scored. {advice}"


def not_judged(count: int, watched: int, basis: Basis, share: float, advice: str) -> str:
    what = "item" if basis.scope == "turn" else "conversation"
    return (
        f"{basis.judge} has not judged {count:,} of the {wording.count(watched, what)} that its monitor watches "
        f"on {basis.metric}; at most {share * 100:g}% may lack a verdict. {advice}"
    )


def wait(held_up_by: str | None) -> str:
    return wording.sentences(held_up_by, "Check again once they are judged.")


def not_current(run_id: int, *, changed: int, lacking: int, outdated: bool, edited_rubric: str | None) -> str:
    return wording.sentences(
        f"{wording.count(changed, 'item')} changed after run {run_id}." if changed else None,
        f"Run {run_id} lacks {wording.count(lacking, 'item')} of the dataset." if lacking else None,
        f"The judge or a metric has a newer version than run {run_id} used." if outdated else None,
        f"The rubric {edited_rubric} was edited after run {run_id}." if edited_rubric else None,
        f"Run the dataset again, or check that run alone with {doors.option('run')} {run_id}.",
    )


def mixed_files(again: int, size: int) -> str:
    return (
        f"{again:,} of the {size:,} items of the latest file answer a question that an earlier file's item answers "
        "too, so the level mixes two versions. Import each version into a dataset of its own, or give the items ids."
    )


def failures(basis: Basis, share: float, reason: str | None) -> str:
    """`reason` is the commonest one why the judge gave no value."""
    why = f"{basis.judge}: {reason}" if reason else None
    failed = basis.left_out.judge_error
    tried = basis.n + failed
    what = f"{basis.metric} in run {basis.run}" if basis.run else basis.metric
    if not tried:
        return wording.sentences(f"Nothing was measured on {what}.", wording.left_out(basis), why)
    errors = (
        f"The judge gave no verdict on {failed:,} of {tried:,} items on {what}; at most {share * 100:g}% may lack one."
    )
    return wording.sentences(errors, why)


def weighed_failures(metric: str, failed: float, share: float) -> str:
    return (
        f"The judge errors on {metric} stand for {wording.percent(failed)} of the monitored traffic; at most "
        f"{share * 100:g}% may lack a verdict. Retry them on the Queue page."
    )


def missing_outputs(missing: int, blank: int, items: int, share: float) -> str:
    what = "no output, or an empty one" if blank else "no output"
    return f"{missing:,} of {items:,} items have {what}; at most {share * 100:g}% may."


def level_against(
    metric: Metric,
    level: Level,
    basis: Basis,
    threshold: float,
    *,
    by_traffic: float | None,
    missing: int,
    with_missing: float | None,
) -> str:
    weighed = wording.on_scale(metric, by_traffic)
    differs = by_traffic is not None and weighed != wording.on_scale(metric, level.value)
    shown = wording.level_with_units(metric, level)
    return wording.sentences(
        f"{metric.name} is {shown}; the threshold is {wording.on_scale(metric, threshold)}.",
        f"Weighed by the monitored traffic it is {weighed}." if differs else None,
        _missing_count(missing, wording.on_scale(metric, with_missing)),
        wording.left_out(replace(basis, left_out=replace(basis.left_out, no_output=0))),
    )


def monitored_part(filters: Sequence[str]) -> str:
    return f"Only the traffic with {' or '.join(dict.fromkeys(filters))} is monitored, and counts." if filters else ""


def too_few(thin_filters: Sequence[str], needed: int) -> str:
    """`thin_filters` are those of the monitors whose sample has too few verdicts, if that is the reason."""
    if not thin_filters:
        return _TOO_FEW
    sample = f"The sample of {wording.listed(thin_filters)}" if all(thin_filters) else "A sample"
    return f"{sample} needs {needed} verdicts to pass. Wait for more, or run the dataset."


def total_against(
    total: "Totals", threshold: float, *, missing: int, with_missing: float | None, rare: Sequence[str], enough: bool
) -> str:
    """`missing` counts the items without an output, and `rare` names the metrics that few items were measured on."""
    mean, without = wording.figure(total.mean, total.interval), total.missing - missing
    return wording.sentences(
        f"The mean total is {mean}, n={total.n:,}{wording.from_units(total.units)}; the threshold is {threshold:g}.",
        _missing_count(missing, wording.figure(with_missing)),
        f"Left out: {without:,} with a judge error or nothing to judge." if without else None,
        f"Too few items were measured on {wording.listed(rare)} to say anything of that." if rare else None,
        None if enough else _TOO_FEW,
    )


def floor(metric: Metric, level: Level, least: float, share: float) -> str:
    rule = f"its floor is {least:g}"
    if metric.goodness(least) == 1:
        rule = f"its floor demands the best value, and it may fall {share * 100:g}% short"
    return f"{metric.name} is {wording.level_with_units(metric, level)}; {rule}."


def no_kappa(metric: str) -> str:
    return f"No item has both a label and a score on {metric}."


def kappa(card: "Scorecard", least: float, *, enough: bool, labels_needed: int | None) -> str:
    side = " on the test items" if card.held_out else ""
    figure = wording.figure(card.headline.value, card.headline.interval)
    return wording.sentences(
        f"Kappa on {card.metric.name}{side} is {figure}, n={card.n:,}; it must be at least {least:g}.",
        wording.left_out(card.basis),
        None if enough else _TOO_FEW,
        f"It takes at least {labels_needed} labelled items to pass." if labels_needed else None,
    )


def no_longer_measured(metric: str, baseline: int) -> str:
    return f"Run {baseline} measured {metric}, and this run did not."


def nothing_to_compare(baseline: int) -> str:
    return f"No metric of run {baseline} can be compared with this one's."


def judged_otherwise(metrics: Sequence[str], baseline: int) -> str:
    return (
        f"Run {baseline} was judged on {wording.listed(metrics)} by another judge, or under another version of the "
        "judge or the metric, so a difference need not be the bot's. Run the baseline's answers again."
    )


def pairing(paired: int, size: int, baseline: int, *, enough: bool) -> str:
    return wording.sentences(
        f"{paired:,} of the {size:,} items of run {baseline} pair with one of this run; half must.",
        None if enough else "Items pair by input, and equal inputs by id or context.",
    )


def newly_skipped(metric: str, lost: int, measured: int, share: float) -> str:
    return (
        f"{metric} was skipped on {lost:,} of the {measured:,} paired items that the baseline measured, for lack "
        f"of a reference or context; at most {share * 100:g}% may be."
    )


def thin_baseline(metric: str, baseline: int, before: int, after: int) -> str:
    return (
        f"Run {baseline} measured {metric} on only {before:,} of the paired items and this run on "
        f"{after:,}, which is too few to compare."
    )


def no_pair(metric: str | None, baseline: int) -> str:
    return f"{metric or 'The total'} has no pair with a value both here and in run {baseline}."


def against_baseline(metric: str | None, baseline: int, change: VersionChange, moved: str) -> str:
    result, against = change.result, f"against run {baseline}"
    evidence = f"{moved} on {wording.count(result.n, 'shared input')}"
    if change.only_on_these:
        return f"Worse on these answers: {metric or 'the total'} {against}, {evidence}, {too_few_units(change)}."
    if change.is_unconfirmed_collapse:
        return f"{metric or 'The total'} {against}: {evidence}. That is too few to confirm the fall, or to pass it."
    verdict = f"{result.verdict} at the {change.level * 100:.2g}% level"
    return f"{metric or 'The total'} {against}: {verdict}, {evidence}{from_units(change)}."


def _missing_count(missing: int, level: str) -> str | None:
    if not missing:
        return None
    counted = f"With {wording.count(missing, 'missing output')} counted as the worst value"
    return f"{counted}, it is {level}, which decides." if level != wording.NONE else "There is no output to measure."
