"""Switch a monitor to a candidate that was tried, and back."""

from dataclasses import replace
from datetime import UTC, datetime

from judgeforge_core.domain.bridges import Bridge, Shift, Step
from judgeforge_core.domain.costs import CostEstimate
from judgeforge_core.domain.errors import ConflictError
from judgeforge_core.domain.monitors import StoredMonitor
from judgeforge_core.domain.periods import ALWAYS, Period
from judgeforge_core.domain.replacements import Way
from judgeforge_core.domain.runs import Plan
from judgeforge_core.domain.text import name_key
from judgeforge_core.services import access
from judgeforge_core.services.analysis import levels
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.lab.replacing import findings, trials
from judgeforge_core.services.lab.replacing.trials import Trial
from judgeforge_core.services.runs import backfills, monitors, runs
from judgeforge_core.settings import today
from judgeforge_core.store import bridges, replacements
from judgeforge_core.store import monitors as monitor_store
from judgeforge_core.store.postgres import db


def obstacle(trial: Trial) -> str | None:
    """Say why the monitor cannot be switched now. The golden set is not waited for: the old judge may be gone."""
    if reason := trials.stale_because(trial):
        return f"{reason} Try the candidate again."
    status = runs.status(trial.run, with_spend=False)
    for judge, reason in runs.unfinished_because(trial.run).items():
        if reason:
            return f"The trial waits for {judge}: {reason}"
    if status.active:
        return f"{trial.new.name} is still judging the sample."
    if not status.progress.ok:
        return f"{trial.new.name} has given no verdict on the sample."
    return None


def history_cost(trial: Trial) -> CostEstimate:
    """Work out what the candidate would spend on the monitor's history. Its calls on the sample are reused."""
    if trial.stored.state == "switched":
        return backfills.cost(trial.monitor)
    return backfills.cost(_judged_by(trial.monitor, trial.run.plan))


@access.needs("edit")
def switch(trial: Trial, way: Way) -> Trial:
    """Move the monitor, and store a bridge for each metric whose step is known. Asked again, it switches once."""
    with db.transaction():
        trial = _locked(trial)
        if trial.stored.state == "switched":
            _require_standing(trial)
        else:
            if reason := obstacle(trial):
                raise ConflictError(f"Nothing was switched. {reason}")
            made = _bridges(trial)
            _hand_over(trial.monitor, trials.candidate_plan(trial.old_plan, trial.new.name), made)
            replacements.set_state(trial.id, "switched", made)
            trial = trials.get(trial.id)
            access.log("edit", f"Replaced the judge {trial.old.name} by {trial.new.name}", trial.monitor.spec.title)
        if way == "history":
            _judge_history(trial)
    return trials.get(trial.id)


@access.needs("edit")
def undo(trial: Trial) -> Trial:
    """Move the monitor back, and cancel what remains of judging history. The candidate's scores stay."""
    with db.transaction():
        trial = _locked(trial)
        if trial.stored.state == "undone":
            if trial.monitor.spec.rater != trial.old.name:
                raise ConflictError(f"That switch was undone before. The judge is now {trial.monitor.spec.rater}.")
            return trial
        _require_standing(trial)
        if trial.backfill:
            runs.cancel(trial.backfill)
        _hand_over(trial.monitor, trial.old_plan, [_reversed(bridge) for bridge in trial.stored.bridges])
        replacements.set_state(trial.id, "undone", trial.stored.bridges)
        trial = trials.get(trial.id)
        access.log("edit", f"Undid the replacement of {trial.old.name} by {trial.new.name}", trial.monitor.spec.title)
    return trial


def _locked(trial: Trial) -> Trial:
    """Read it again once nothing that it rests on can change. lab.yaml takes the last two locks in this order."""
    for name in (f"replacement:{trial.monitor.id}", "definitions", "monitors"):
        db.lock(name)
    return trials.get(trial.id)


def _require_standing(trial: Trial) -> None:
    if trial.stored.state == "tried":
        raise ConflictError(f"The monitor was never switched to {trial.new.name}.")
    standing = trials.standing_switch(trial.monitor)
    if not standing or standing.id != trial.id:
        raise ConflictError(f"The monitor's judge was changed again after this switch, to {trial.monitor.spec.rater}.")


def _bridges(trial: Trial) -> list[Bridge]:
    now = datetime.now(UTC)
    return [
        Bridge(
            dataset_id=trial.monitor.dataset_id,
            metric_id=each.metric.id,
            schema_version=each.metric.schema_version,
            old_id=trial.old.id,
            new_id=trial.new.id,
            step=each.step,
            switched_at=now,
        )
        for each in findings.on_traffic(trial).metrics
        if each.step
    ]


def _reversed(bridge: Bridge) -> Bridge:
    def back(shift: Shift) -> Shift:
        interval = shift.interval and (-shift.interval[1], -shift.interval[0])
        return replace(shift, value=-shift.value, interval=interval)

    there = bridge.step
    shares = {label: back(shift) for label, shift in there.shares.items()}
    step = Step(n=there.n, level=back(there.level) if there.level else None, shares=shares)
    return replace(bridge, old_id=bridge.new_id, new_id=bridge.old_id, step=step, switched_at=datetime.now(UTC))


def _judged_by(monitor: StoredMonitor, plan: Plan) -> StoredMonitor:
    """Give the monitor with the plan's judge. A pinned one keeps the versions of its metrics."""
    name = plan.deciders[0].name
    pins = monitor.pins and monitor.pins.copy()
    if pins:
        pins["judge_version_ids"] = plan.pins()["judge_version_ids"]
        pins["jury_version_id"] = plan.pins()["jury_version_id"]
    return replace(monitor, spec=monitor.spec.with_rater("jury" if plan.jury else "judge", name), pins=pins)


def _hand_over(monitor: StoredMonitor, plan: Plan, crossing: list[Bridge]) -> None:
    """Change the monitor in place, so that its anchors, tracked problems and the day's spend stay with it."""
    moved = _judged_by(monitor, plan)
    monitors.plan_of(moved)  # refuses a judge that is archived
    title = name_key(moved.spec.title)
    if any(name_key(each.spec.title) == title and each.id != monitor.id for each in monitors.listing()):
        raise ConflictError(f"There is already a monitor '{moved.spec.title}'. Remove that one first.")
    monitor_store.change(monitor.id, moved.spec, "user", moved.pins)
    monitors.move_waiting_work()
    if anchors := datasets.find(monitor.spec.anchors or ""):
        monitors.cancel_anchor_checks(monitor, anchors)
    scored = levels.series(datasets.by_id(monitor.dataset_id), Period(ALWAYS.first, today()), first=True)
    last_days = {one.key: one.last_scored for one in scored}
    for bridge in crossing:
        old = (bridge.metric_id, bridge.old_id, bridge.schema_version)
        bridges.add(replace(bridge, scored_until=last_days.get(old)))


def _judge_history(trial: Trial) -> None:
    is_under_way = trial.backfill and runs.unfinished_judges(trial.backfill)
    if not is_under_way and backfills.is_due(trial.monitor):
        replacements.set_backfill(trial.id, backfills.start(trial.monitor).id)
        access.log("edit", f"Had {trial.new.name} judge history again", trial.monitor.spec.title)
