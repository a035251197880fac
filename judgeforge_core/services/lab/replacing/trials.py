"""Look up a candidate's trial, and tell whether it still describes the monitor."""

from dataclasses import dataclass, replace

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.errors import InputError, NotFoundError, UserError
from judgeforge_core.domain.monitors import StoredMonitor
from judgeforge_core.domain.raters import Rater
from judgeforge_core.domain.replacements import Replacement
from judgeforge_core.domain.runs import Plan, Run
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.catalog.lookup import Catalog, stored_rater
from judgeforge_core.services.catalog.versions import Versions
from judgeforge_core.services.runs import monitors, runs
from judgeforge_core.store import replacements
from judgeforge_core.store import runs as run_store


@dataclass(frozen=True, kw_only=True)
class Trial:
    """A replacement with what it refers to. `run` is the candidate's, on the sample."""

    stored: Replacement
    monitor: StoredMonitor
    old_plan: Plan
    run: Run

    @property
    def id(self) -> int:
        return self.stored.id

    @property
    def old(self) -> Rater:
        return self.old_plan.deciders[0]

    @property
    def new(self) -> Rater:
        return self.run.plan.deciders[0]

    @property
    def golden(self) -> Dataset | None:
        return datasets.by_id(self.stored.golden_id) if self.stored.golden_id else None

    @property
    def runs(self) -> list[Run]:
        return [self.run, *run_store.by_id(self.stored.golden_run_ids).values()]

    @property
    def backfill(self) -> Run | None:
        return runs.get(self.stored.backfill_run_id) if self.stored.backfill_run_id else None


def replaceable(dataset: Dataset | None = None) -> list[StoredMonitor]:
    """List the monitors that have a trend. One that only holds a jury's budget has none."""
    return [monitor for monitor in monitors.listing(dataset) if monitor.origin != "jury"]


def get(replacement_id: int) -> Trial:
    found = replacements.by_id(replacement_id) if 0 < replacement_id < 2**63 else None
    if not found:
        raise NotFoundError(f"There is no replacement {replacement_id}.")
    return _trial(found, monitor_now(found.monitor_id))


def monitor_now(monitor_id: int) -> StoredMonitor:
    found = next((each for each in monitors.listing() if each.id == monitor_id), None)
    if not found:
        raise NotFoundError("Someone has removed this monitor.")
    return found


def of_monitor(monitor: StoredMonitor) -> list[Trial]:
    """List a monitor's trials, the one that changed last first."""
    return [_trial(each, monitor) for each in replacements.of_monitor(monitor.id)]


def open_trial(monitor: StoredMonitor, candidate: str | None = None) -> Trial | None:
    """Find the last trial against the monitor's present judge, of this candidate or of any."""
    present = stored_rater(monitor.spec.rater).id
    wanted = stored_rater(candidate).id if candidate else None
    for each in replacements.of_monitor(monitor.id):
        if each.state != "switched" and each.old_id == present and wanted in (None, each.new_id):
            return _trial(each, monitor)
    return None


def standing_switch(monitor: StoredMonitor) -> Trial | None:
    """Find the switch that gave the monitor its present judge."""
    last = next((each for each in replacements.of_monitor(monitor.id) if each.state == "switched"), None)
    return _trial(last, monitor) if last and last.new_id == stored_rater(monitor.spec.rater).id else None


def candidate_plan(present: Plan, candidate: str) -> Plan:
    """Give the monitor's plan with the candidate in its judge's place."""
    plan = Catalog().plan_of_metrics([candidate], present.metrics)
    new = plan.deciders[0]
    if new.id == present.deciders[0].id:
        raise InputError(f"'{new.name}' is this monitor's judge already. Copy it with another model, or name another.")
    if "@" in candidate and new != Catalog().rater(new.name):
        raise InputError("A monitor takes a judge's version in use, so name the candidate without a version.")
    return replace(present, judges=plan.judges, jury=plan.jury)


def stale_because(trial: Trial) -> str | None:
    """Say what has changed, if the trial no longer tells what a switch would do. A new price or limit is no change."""
    try:
        present = monitors.plan_of(trial.monitor)
        if present.deciders[0].id != trial.old.id:
            return f"The monitor's judge is now {present.deciders[0].name}."
        candidate = candidate_plan(present, trial.new.name)
    except UserError as error:
        return str(error)
    tried = {metric.id: metric for metric in trial.old_plan.metrics}
    if tried.keys() != {metric.id for metric in present.metrics}:
        return "The monitor's metrics have changed since this trial."
    versions = Versions()
    for metric in present.metrics:
        then = tried[metric.id]
        if (then.spec.as_judged, then.spec.good) != (metric.spec.as_judged, metric.spec.good):
            return f"The metric {metric.name} was edited after this trial."
        for before, now in ((trial.old, present.deciders[0]), (trial.new, candidate.deciders[0])):
            if versions.signature(then, before) != versions.signature(metric, now):
                return f"{now.name} was edited after this trial."
    return None


def _trial(stored: Replacement, monitor: StoredMonitor) -> Trial:
    old_plan = run_store.pinned_plan(stored.old_pins)
    return Trial(stored=stored, monitor=monitor, old_plan=old_plan, run=runs.get(stored.run_id))
