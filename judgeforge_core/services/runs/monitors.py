"""Monitors: save them, and queue the items that they watch."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Literal

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.errors import ConflictError, InputError, NotFoundError
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.monitors import Monitor, StoredMonitor
from judgeforge_core.domain.rubrics import DEFAULT_RUBRIC, Rubric
from judgeforge_core.domain.runs import Pins, Plan
from judgeforge_core.domain.selection import ALL
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.domain.text import name_key
from judgeforge_core.services import access
from judgeforge_core.services.catalog import datasets, masking
from judgeforge_core.services.catalog.lookup import Catalog, all_archived, missing
from judgeforge_core.services.runs import runs
from judgeforge_core.store import conversations, monitors, traces
from judgeforge_core.store import runs as run_store
from judgeforge_core.store.postgres import db
from judgeforge_core.store.queue import superseded
from judgeforge_core.store.selection import Chosen, choose, of_revisions


def listing(dataset: Dataset | None = None) -> list[StoredMonitor]:
    return monitors.every(dataset.id if dataset else None)


def get(title: str) -> StoredMonitor:
    every = monitors.every()
    found = next((each for each in every if name_key(each.spec.title) == name_key(title)), None)
    if not found:
        raise missing("monitor", title, [each.spec.title for each in every])
    return found


@access.needs("edit")
def save(
    spec: Monitor, replacing: StoredMonitor | None = None, *, new: bool = False
) -> Literal["created", "updated", "unchanged"]:
    """Create it, or update the one of the same name. Items that are there already wait for a backfill."""
    with db.transaction():
        db.lock("monitors")
        tracked = replacing.tracked if replacing else ()
        spec = resolved(spec, tracked)
        plan, dataset = _own_plan(Catalog(), spec, tracked), datasets.get(spec.dataset)
        runs.refuse_paying_for_simulation(dataset, plan)
        every = monitors.every()
        namesake = next((each for each in every if name_key(each.spec.title) == name_key(spec.title)), None)
        if namesake and (replacing.id != namesake.id if replacing else new and namesake.origin == "user"):
            raise ConflictError(
                f"There is already a monitor '{spec.title}'. Edit that one, or name this one in lab.yaml."
            )
        before = replacing or namesake
        if before and before.dataset_id != dataset.id:
            raise InputError(f"The monitor '{spec.title}' watches '{before.spec.dataset}'. Use another name.")
        if before and before.spec == spec and before.origin != "default":
            return "unchanged"
        inherited: list[str] = []
        for other in every:
            if other.origin == "default" and other.dataset_id == dataset.id and other.id != (before and before.id):
                monitors.remove(other.id)
                inherited += other.tracked
        pins = plan.pins() if spec.pinned else None
        if not before:
            monitors.add(spec, dataset.id, "user", pins)
            monitors.take_over_tracked(dataset.id, spec, inherited)
            access.log("edit", "Added a monitor", spec.title)
            return "created"
        if pins and before.pins and (before.spec.rubric, before.spec.rater) == (spec.rubric, spec.rater):
            pins = before.pins
        monitors.change(before.id, spec, "jury" if before.origin == "jury" and not spec.sample else "user", pins)
        monitors.take_over_tracked(dataset.id, spec, inherited)
        move_waiting_work()
        access.log("edit", "Changed a monitor", spec.title)
        return "updated"


def resolved(spec: Monitor, tracked: tuple[str, ...] = ()) -> Monitor:
    """Spell its names as they are stored, and make the datasets that it names."""
    catalog = Catalog()
    plan = _own_plan(catalog, spec, tracked)
    rater = plan.deciders[0].title
    dataset = datasets.ensure(spec.dataset, "live")
    anchors = datasets.find(spec.anchors) if spec.anchors else None
    if spec.anchors and not anchors:
        anchors = masking.inherit(datasets.ensure(spec.anchors, "file"), dataset)
    return spec.changed(
        dataset=dataset.name,
        rubric=spec.rubric and catalog.get(Rubric, spec.rubric).name,
        judge=None if plan.jury else rater,
        jury=rater if plan.jury else None,
        anchors=anchors.name if anchors else spec.anchors,
    )


@access.needs("edit")
def remove(monitor: StoredMonitor) -> None:
    """Remove a monitor. The default one would come back with the next item, so it is switched off instead."""
    with db.transaction():
        if monitor.origin == "default":
            monitors.change(monitor.id, monitor.spec.changed(enabled=False), "default", None)
        else:
            monitors.remove(monitor.id)
        access.log("deletion", "Removed a monitor", monitor.spec.title)


@access.needs("edit")
def switch_anchors_off(monitor: StoredMonitor) -> None:
    """Stop its daily checks, today's included. A default monitor stays the default one."""
    with db.transaction():
        monitors.set_anchors(monitor.id, None)
        if source := datasets.find(monitor.spec.anchors or ""):
            cancel_anchor_checks(monitor, source)
        if monitor.spec.anchors:
            access.log("edit", "Switched a monitor's anchors off", monitor.spec.title)


def cancel_anchor_checks(monitor: StoredMonitor, source: Dataset) -> None:
    for check in runs.recent(source, ["anchor"], 20):
        if check.monitor_id == monitor.id and not check.cancelled and runs.unfinished_judges(check):
            run_store.cancel(check.id)


def plan_of(monitor: StoredMonitor, catalog: Catalog | None = None) -> Plan:
    """Build the monitor's plan. Raises `UserError` when a judge, the rubric or every metric of it is archived."""
    catalog = catalog or Catalog()
    if monitor.pins:
        plan = _pinned_plan(catalog, monitor.pins, monitor.tracked)
    else:
        plan = _own_plan(catalog, monitor.spec, monitor.tracked)
    return with_tracked(plan, monitor.tracked, catalog)


def why_stopped(monitor: StoredMonitor, catalog: Catalog | None = None) -> str | None:
    """Say why it has no plan, if it has none."""
    try:
        plan_of(monitor, catalog)
    except (NotFoundError, InputError) as error:
        return str(error)
    return None


def with_tracked(plan: Plan, names: Iterable[str], catalog: Catalog) -> Plan:
    """Add the metrics of tracked problems. They are never pinned, and weigh nothing in the rubric's total."""
    own = {metric.id: metric for metric in plan.metrics if plan.rubric}
    tracked = filter(None, (catalog.find(Metric, name) for name in names))
    return replace(plan, metrics=(*own.values(), *(metric for metric in tracked if metric.id not in own)))


def _own_plan(catalog: Catalog, spec: Monitor, tracked: tuple[str, ...]) -> Plan:
    if spec.rubric:
        return catalog.plan([spec.rater], rubric=spec.rubric)
    return catalog.plan([spec.rater], metrics=_tracked_in_use(catalog, tracked))


def _pinned_plan(catalog: Catalog, pins: Pins, tracked: tuple[str, ...]) -> Plan:
    """Pins hold versions. What is archived is out of use all the same, and only that which they name matters."""
    pinned = run_store.pinned_plan(pins)
    for used in (pinned.rubric, pinned.jury, *pinned.judges):
        if used:
            catalog.get(type(used.spec), used.name)
    if not pinned.rubric:
        _tracked_in_use(catalog, tracked)
        return pinned
    if not (in_use := [metric.version_id for metric in pinned.metrics if not metric.archived]):
        raise all_archived(pinned.rubric.name)
    if len(in_use) == len(pinned.metrics):
        return pinned
    return run_store.pinned_plan({**pins, "metric_version_ids": in_use})


def _tracked_in_use(catalog: Catalog, tracked: tuple[str, ...]) -> list[str]:
    if not (in_use := [name for name in tracked if catalog.find(Metric, name)]):
        raise InputError("A monitor needs a rubric, unless it judges a tracked problem.")
    return in_use


def working(dataset: Dataset | None = None) -> Iterator[tuple[StoredMonitor, Plan]]:
    """List the monitors that are switched on and can judge, each with its plan."""
    return with_plans([monitor for monitor in listing(dataset) if monitor.spec.enabled])


def with_plans(found: list[StoredMonitor]) -> Iterator[tuple[StoredMonitor, Plan]]:
    """Pair each monitor with its plan, and leave out those that have none."""
    catalog = Catalog() if found else None
    for monitor in found:
        try:
            plan = plan_of(monitor, catalog)
        except (NotFoundError, InputError):
            continue  # the Monitors and Queue pages say why
        yield monitor, plan


def affected_by(definition_id: int) -> list[StoredMonitor]:
    """List the monitors that use a metric, rubric, judge or jury. A pinned one keeps the version it has."""
    return [monitor for monitor, plan in working() if definition_id in {each.id for each in plan.parts}]


def queue_for_jury(dataset: Dataset, jury: str | bool, chosen: Chosen) -> None:
    """Queue items that ask for a jury. A monitor with a sample of 0 holds the daily budget for those."""
    name = jury_named(jury)
    watching = [monitor for monitor in listing(dataset) if monitor.origin != "jury" and monitor.spec.rubric]
    rubric = watching[0].spec.rubric if watching else DEFAULT_RUBRIC
    spec = Monitor(dataset=dataset.name, rubric=rubric, jury=name, sample=0, audit_size=0)
    if not any(monitor.spec.jury == name for monitor in listing(dataset)):
        monitors.add(spec, dataset.id, "jury")
    for monitor, plan in working(dataset):
        if monitor.spec.jury == name:
            queue(dataset, monitor, plan, chosen)


def jury_named(jury: str | bool) -> str:
    """Give the jury's stored name. True stands for the only jury there is."""
    catalog = Catalog()
    if isinstance(jury, str):
        name = catalog.get(Jury, jury).name
    elif len(juries := [rater for rater in catalog.raters() if isinstance(rater.spec, Jury)]) == 1:
        name = juries[0].name
    else:
        raise InputError(f"There are {len(juries)} juries, so give the name of one.")
    catalog.plan([name], rubric=DEFAULT_RUBRIC)
    return name


def sweep() -> int:
    """Queue what came for a monitor and was missed, such as while its judge was archived."""
    queued = 0
    for monitor, plan in working():
        with suppress(ConflictError), db.transaction():
            recent = monitors.missed(unjudged(monitor, plan), monitor)
            if monitor.spec.sample and recent.count(1):
                queued += queue(datasets.by_id(monitor.dataset_id), monitor, plan, recent)
            monitors.advance(monitor)
    return queued


def move_waiting_work(restored_id: int | None = None) -> None:
    """Hand the live items that still wait to the new judge or rubric. `restored_id` is of a definition that is back."""
    for monitor, plan in working():
        regained = next((metric.id for metric in plan.metrics if metric.id == restored_id), None)
        if not (taken := superseded.take_out(monitor.id, plan, regained)):
            continue
        dataset = datasets.by_id(monitor.dataset_id)
        if turns := [each.revision_id for each in taken if each.of_its_turn]:
            queue(dataset, monitor, plan, of_revisions(turns))
        if plan.conversation_metrics and (ends := [each.revision_id for each in taken if not each.of_its_turn]):
            runs.queue(dataset, run_of(monitor, plan), plan, of_revisions(ends), "ingest", scope="conversation")


def unjudged(monitor: StoredMonitor, plan: Plan, *, sampled_as: Plan | None = None) -> Chosen:
    """Choose the watched items that have no score by the plan. `sampled_as` is the whole, if `plan` is a part of it."""
    due = watched(runs.judged_by(plan, choose(monitor.dataset_id, ALL)), monitor, sampled_as or plan)
    due = traces.not_held(due)
    if plan.is_of_conversations:
        due = conversations.not_open(due, monitor.id)
    # An item that was judged for a tracked problem alone still waits for the rubric.
    own = rubric_metrics(monitor, plan) or plan.metrics
    return monitors.unqueued(due, monitor.id, plan.deciders[0].id, [metric.id for metric in own])


def rubric_metrics(monitor: StoredMonitor, plan: Plan) -> list[Versioned[Metric]]:
    return [metric for metric in plan.metrics if metric.name not in monitor.tracked]


def watched(chosen: Chosen, monitor: StoredMonitor, plan: Plan) -> Chosen:
    return monitors.watched(chosen, monitor, whole_sessions=bool(plan.conversation_metrics))


def queue(
    dataset: Dataset,
    monitor: StoredMonitor,
    plan: Plan,
    chosen: Chosen,
    *,
    run_id: int | None = None,
    wake: bool = True,
) -> int:
    """Queue the turns at once. A conversation that can go on waits until it is quiet."""
    run_id = run_id or run_of(monitor, plan)
    if not plan.conversation_metrics:
        return runs.queue(dataset, run_id, plan, chosen, "ingest", wake=wake)
    conversations.note_turns(monitor.id, chosen)
    complete = conversations.without_session(chosen)
    turns = runs.queue(dataset, run_id, plan, chosen, "ingest", wake=wake, scope="turn")
    return turns + runs.queue(dataset, run_id, plan, complete, "ingest", wake=wake, scope="conversation")


def reopen_conversations(dataset: Dataset, chosen: Chosen) -> None:
    """Have the monitors judge these turns' conversations again, after a change that brought no new turn."""
    for monitor, plan in working(dataset):
        if plan.conversation_metrics and monitor.spec.sample:
            conversations.note_turns(monitor.id, watched(chosen, monitor, plan))


def run_of(monitor: StoredMonitor, plan: Plan) -> int:
    """Find or make the monitor's run."""
    return run_store.create(monitor.dataset_id, "monitor", plan, monitor_id=monitor.id, once_key=run_key(monitor, plan))


def run_key(monitor: StoredMonitor, plan: Plan) -> str:
    """Name the monitor's run. It has one for each set of versions."""
    return f"monitor:{monitor.id}:{hashlib.sha256(repr(plan.pins()).encode()).hexdigest()[:20]}"
