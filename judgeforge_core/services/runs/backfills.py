"""Judge the items that a monitor has missed, once someone accepts the cost."""

from contextlib import suppress
from dataclasses import replace

from judgeforge_core.domain.costs import CostEstimate
from judgeforge_core.domain.errors import InputError, UserError
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.monitors import StoredMonitor
from judgeforge_core.domain.runs import Plan, Run
from judgeforge_core.domain.selection import ALL
from judgeforge_core.services import access
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.runs import monitors, runs, sentences
from judgeforge_core.services.runs.costs import expected_cost_of_chosen
from judgeforge_core.store import monitors as monitor_store
from judgeforge_core.store import replacements
from judgeforge_core.store import runs as run_store
from judgeforge_core.store.postgres import db
from judgeforge_core.store.selection import Chosen, choose


def size(monitor: StoredMonitor, cap: int) -> int:
    """Count the items that wait for a backfill, among the `cap` oldest and `cap` newest.

    What a replaced judge has scored does not wait, though a backfill judges it again.
    """
    with suppress(UserError):
        plan = monitors.plan_of(monitor)
        waiting = replacements.not_judged_before(monitors.unjudged(monitor, plan), monitor.id, plan.deciders[0].id)
        return waiting.at_either_end(cap).count() if monitor.spec.sample else 0
    return 0


def gaps(monitor: StoredMonitor, cap: int) -> dict[str, int]:
    """Count, for each metric of its rubric, the judged items that lack it, among the `cap` oldest and `cap` newest.

    They came before the metric joined the rubric, or while it was archived.
    """
    with suppress(UserError):
        plan = monitors.plan_of(monitor)
        own = monitors.rubric_metrics(monitor, plan)
        if monitor.spec.sample and own[1:]:
            return {each.name: _lacking(monitor, plan, each.name).at_either_end(cap).count() for each in own}
    return {}


def is_due(monitor: StoredMonitor) -> bool:
    return bool(monitors.unjudged(monitor, monitors.plan_of(monitor)).with_text().count(1))


def watched_on(monitor: StoredMonitor, plan: Plan, metric: str) -> Chosen:
    """Choose the items that the monitor watches and could judge on one metric of its plan."""
    judged = runs.judged_by(_only(plan, metric), choose(monitor.dataset_id, ALL))
    return monitors.watched(judged, monitor, plan).with_text()


def due_on(monitor: StoredMonitor, plan: Plan, metric: str) -> Chosen:
    """Choose those of `watched_on` that wait for a backfill to be started."""
    return monitors.unjudged(monitor, _only(plan, metric), sampled_as=plan).with_text()


def never_judged(chosen: Chosen, monitor: StoredMonitor, plan: Plan, metric: str) -> Chosen:
    """Narrow to the items without a score on the metric, by the monitor's judge or by one that it had before."""
    rater_id, metric_id = plan.deciders[0].id, _only(plan, metric).metrics[0].id
    return replacements.not_judged_before(monitor_store.unscored(chosen, rater_id, [metric_id]), monitor.id, rater_id)


def cost(monitor: StoredMonitor, metric: str | None = None) -> CostEstimate:
    return expected_cost_of_chosen(*_work(monitor, metric))


@access.needs("edit")
def start(monitor: StoredMonitor, metric: str | None = None) -> Run:
    """Queue the items that it has not judged or, on one `metric` alone, the judged ones that lack it.

    Their cost was accepted, so they use no daily budget.
    """
    dataset = datasets.by_id(monitor.dataset_id)
    with db.transaction():
        db.lock(f"backfill:{monitor.id}")
        chosen, plan = _work(monitor, metric)
        monitors.run_of(monitor, monitors.plan_of(monitor))  # its first run settles how its sample is drawn
        run_id = run_store.create(dataset.id, "requeue", plan, title=sentences.backfill_title(plan.title))
        if not runs.queue(dataset, run_id, plan, chosen, "backfill"):
            raise InputError("No item is waiting for this monitor.")
        access.log("edit", "Started a backfill", f"run {run_id} of {dataset.name}")
    return runs.get(run_id)


def _work(monitor: StoredMonitor, metric: str | None) -> tuple[Chosen, Plan]:
    plan = monitors.plan_of(monitor)
    if metric is None:
        return monitors.unjudged(monitor, plan), plan
    name = Catalog().get(Metric, metric).name
    return _lacking(monitor, plan, name), _only(plan, name)


def _lacking(monitor: StoredMonitor, plan: Plan, metric: str) -> Chosen:
    own = [each.id for each in monitors.rubric_metrics(monitor, plan)]
    return monitor_store.scored(due_on(monitor, plan, metric), plan.deciders[0].id, own)


def _only(plan: Plan, metric: str) -> Plan:
    if not (alone := tuple(each for each in plan.metrics if each.name == metric)):
        raise InputError(f"This monitor does not judge the metric '{metric}'.")
    return replace(plan, metrics=alone, rubric=None, unjudged=())
