"""A trial's findings and a switch, in words."""

from dataclasses import replace

from judgeforge_core import wording
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.services.lab.replacing.findings import Findings, OnTraffic, Saving, WithPeople
from judgeforge_core.services.lab.replacing.trials import Trial
from judgeforge_core.services.runs import runs
from judgeforge_core.stats.judge_step import FEWEST_ITEMS, FEWEST_UNITS, JudgeStep


def lead(trial: Trial, found: OnTraffic, people: WithPeople | None) -> str:
    """Say in one sentence what the candidate does to a metric."""
    metric, new, old = found.metric.spec, trial.new.name, trial.old.name
    if metric.type == "text":
        return "A text has no trend, so nothing is compared."
    if found.level:
        effect = _level(metric, found.level, new, old)
    elif found.shares:
        label, step = max(found.shares.items(), key=lambda pair: abs(pair[1].value))
        effect = f"{new} says {label} for {wording.percent(step.new)} where {old} does for {wording.percent(step.old)}"
    else:
        effect = f"Too few {wording.unit(metric)}s have a verdict from both judges to tell how {new} differs"
    if not people:
        return f"{effect}."
    agrees = {
        "better": "it agrees more often with",
        "worse": "it agrees less often with",
        "inconclusive": "neither is shown to agree more often with",
    }
    return f"{effect}, and {agrees[people.compared.accuracy.verdict]} {people.new.against}."


def _level(metric: Metric, step: JudgeStep, new: str, old: str) -> str:
    levels = f"{wording.on_scale(metric, step.new)} against {wording.on_scale(metric, step.old)} on the same items"
    if step.interval[0] <= 0 <= step.interval[1]:
        return f"{new} is not measurably stricter or milder than {old} ({levels})"
    is_stricter = metric.goodness(step.new) < metric.goodness(step.old)
    return f"{new} is {'stricter' if is_stricter else 'milder'} than {old} ({levels})"


def step(found: OnTraffic) -> str:
    metric = found.metric.spec
    if found.level:
        return f"The trend will step by {_step(metric, found.level)}."
    if found.shares:
        return f"The shares will step: {'; '.join(f'{k} {_step(metric, each)}' for k, each in found.shares.items())}."
    if not found.restarts:
        return ""
    return f"A step takes {FEWEST_ITEMS} values from {FEWEST_UNITS} users or conversations; it has {found.basis.n:,}."


def _step(metric: Metric, of: JudgeStep) -> str:
    low, high = (wording.shift(metric, end).removesuffix(" points") for end in of.interval)
    return f"{wording.shift(metric, of.value)} ({low} to {high})"


def precision(found: OnTraffic) -> str:
    if not found.step:
        return ""
    within = "2% of the scale" if found.metric.spec.type == "numeric" else "2 points"
    if not found.more_needed:
        return f"That is known to within {within}."
    return f"About {wording.count(found.more_needed, 'more item')} would pin it to {within}."


def agreement(trial: Trial, found: OnTraffic) -> str:
    if found.agreement.value is None:
        return ""
    return f"It agrees with {trial.old.name} on {wording.rate(found.agreement)}."


def left_out(trial: Trial, found: OnTraffic) -> str:
    errors = ""
    if found.old_errors or found.new_errors:
        errors = f"Judge errors: {found.new_errors:,} by {trial.new.name}, {found.old_errors:,} by {trial.old.name}."
    return wording.sentences(wording.basis(replace(found.basis, outdated=False)), errors)


def saving(trial: Trial, found: Findings) -> str:
    if not any(each.basis.n for each in found.metrics):
        return "The saving is not known yet, since no item has a verdict from both."
    if not (found.saving.uncertified and (last := trial.run.plan.last_judge)):
        return _saving(trial, found.saving)
    return (
        f"{_saving(trial, found.saving)} In this trial {trial.new.name} had no certificate for "
        f"{wording.listed(found.saving.uncertified)}, so it asked {last.name} about every answer. After a switch it "
        "certifies itself once it has enough verdicts, and can save only from then on."
    )


def _saving(trial: Trial, of: Saving) -> str:
    new, old = ("an unknown amount" if each is None else wording.money(each) for each in (of.new, of.old))
    costs = f"1,000 items cost {new} with {trial.new.name}, and {old} with {trial.old.name}."
    if of.new is None or of.old is None:
        return f"The saving is unknown: {costs} A price can be given on the Judges page."
    if abs(of.new - of.old) <= 0.005 * of.old:
        return f"It costs the same: {costs}"
    if of.share is None:
        return f"It costs more: {costs}"
    if of.share < 0:
        return f"It costs {wording.percent(-of.share)} more: {costs}"
    return f"It saves {wording.percent(of.share)}: {costs}"


def restarts(found: Findings) -> str:
    names = [each.metric.name for each in found.metrics if each.restarts]
    if not names:
        return ""
    return f"The trend of {wording.listed(names)} restarts at a switch, since too few items show its step."


def state(trial: Trial) -> str:
    stored, new, old = trial.stored, trial.new.name, trial.old.name
    when = f"on {wording.moment(stored.changed_at)}" + (f", by {stored.author}" if stored.author else "")
    if stored.state == "tried":
        return f"The trial of {new} in the place of {old} was started {when}."
    if stored.state == "undone":
        return f"The switch to {new} was undone {when}."
    bridged = {bridge.metric_id for bridge in stored.bridges}
    with_trend = [metric for metric in trial.old_plan.metrics if metric.spec.type != "text"]
    carried, cut = ([m.name for m in with_trend if (m.id in bridged) == wanted] for wanted in (True, False))
    return wording.sentences(
        f"{new} took over from {old}. The switch was made {when}.",
        f"The trend of {wording.listed(carried)} is bridged." if carried else None,
        f"The trend of {wording.listed(cut)} restarts." if cut else None,
        _history(trial),
    )


def _history(trial: Trial) -> str:
    if not trial.backfill or (status := runs.status(trial.backfill, with_spend=False)).state != "finished":
        return ""
    return f"History was judged again: {wording.count(status.progress.ok, 'score')}."
