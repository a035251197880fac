"""The gate's checks of a dataset's current scores: what lacks one, and whether a monitor is about to give it."""

from collections.abc import Sequence
from dataclasses import dataclass

from judgeforge_core.domain.basis import Basis
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.monitors import StoredMonitor
from judgeforge_core.domain.runs import Plan
from judgeforge_core.services.analysis.bases import Traffic
from judgeforge_core.services.analysis.gate_checks import Check, Limits
from judgeforge_core.services.analysis.levels import Series
from judgeforge_core.services.analysis.sentences import gate as sentences
from judgeforge_core.services.runs import backfills, monitors, queue
from judgeforge_core.store.selection import Chosen, of_revisions


@dataclass(frozen=True)
class Watcher:
    """A monitor whose plan has the metric. It may be switched off."""

    monitor: StoredMonitor
    plan: Plan
    metric: str

    @property
    def watched(self) -> Chosen:
        return backfills.watched_on(self.monitor, self.plan, self.metric)

    @property
    def due(self) -> Chosen:
        return backfills.due_on(self.monitor, self.plan, self.metric)

    def count_never_judged(self, chosen: Chosen, cap: int) -> int:
        return backfills.never_judged(chosen, self.monitor, self.plan, self.metric).count(cap)


@dataclass(frozen=True)
class Owed:
    """The items that a monitor watches and has not judged."""

    items: int
    late: int  # those that it is not about to judge
    watched: int  # all that it watches; counted only if some are late
    advice: str


def watching(dataset: Dataset, metric: str, rater: str) -> list[Watcher]:
    """List the monitors that sample the traffic for these scores: those that are on, or else those that are off."""
    of_rater = [each for each in monitors.listing(dataset) if each.spec.rater == rater and each.spec.sample]
    found = [
        Watcher(monitor, plan, metric)
        for monitor, plan in monitors.with_plans(of_rater)
        if any(each.name == metric for each in plan.metrics)
    ]
    return [each for each in found if each.monitor.spec.enabled] or found


def check_changed(traffic: Traffic, series: Series, watchers: list[Watcher]) -> list[Check]:
    """Fail on what changed after it was scored, but for traffic that a working monitor is about to judge again.

    The unchanged items keep their scores, so a sample of the changed ones would count for too little.
    """
    changed = traffic.changed_since_scored(series)
    if not changed:
        return []
    unwatched = set(of_revisions(changed).with_text().some(len(changed)))
    left = []
    for watcher in watchers:
        watched = watcher.watched.among(changed).some(len(changed))
        unwatched -= set(watched)
        if due := watcher.due.among(changed).count():
            left.append((due, sentences.START_A_BACKFILL))
        elif advice := _why_behind(watcher.monitor):
            left.append((len(watched), advice))
    if unwatched:
        left = [(len(changed), sentences.SCORE_AGAIN)]
    details = (sentences.changed_after_scoring(count, traffic.scope, advice) for count, advice in left if count)
    return [Check("current", False, detail) for detail in dict.fromkeys(details)]


def owed(watcher: Watcher, basis: Basis) -> Owed:
    items = watcher.count_never_judged(watcher.watched, cap=basis.left_out.not_judged)
    due = watcher.count_never_judged(watcher.due, cap=items)
    late, advice = due, sentences.START_A_BACKFILL
    if items > due and (wait := _why_behind(watcher.monitor)):
        late, advice = items, advice if due else wait
    return Owed(items=items, late=late, watched=watcher.watched.count() if late else 0, advice=advice)


def check_owed(owed: Sequence[Owed], basis: Basis, limits: Limits) -> list[Check]:
    """An item that a monitor is not about to judge lacks its verdict as much as one with a judge error."""
    return [
        Check("finished", False, sentences.not_judged(each.late, each.watched, basis, limits.max_failed, each.advice))
        for each in owed
        if each.late > each.watched * limits.max_failed
    ]


def _why_behind(monitor: StoredMonitor) -> str | None:
    """Say what to wait for, if the monitor is held up or a run that someone started is under way."""
    held_up_by = queue.held_up_by(monitor)
    started = (each for each in queue.waiting() if each.purpose in ("golden", "requeue"))
    is_behind = held_up_by or any(each.dataset_id == monitor.dataset_id for each in started)
    return sentences.wait(held_up_by) if is_behind else None
