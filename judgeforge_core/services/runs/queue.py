"""Why has this not been judged?"""

from dataclasses import dataclass
from datetime import datetime

from judgeforge_core import wording
from judgeforge_core.domain.calls import CallRecord
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.monitors import StoredMonitor
from judgeforge_core.services import access
from judgeforge_core.services.catalog import datasets, lookup
from judgeforge_core.services.runs import budgets, monitors, sentences, unwatched
from judgeforge_core.store import calls, definitions
from judgeforge_core.store import runs as run_store
from judgeforge_core.store.postgres import db
from judgeforge_core.store.queue import backlog, jobs, judge_states, ledger
from judgeforge_core.store.queue.judge_states import JudgeState

HELD = sentences.HELD
SEARCHED_CALLS = 20_000
COUNTED_FAILURES = backlog.COUNTED_FAILURES


@dataclass(frozen=True, kw_only=True)
class Waiting:
    dataset_id: int
    judge: str
    run: int
    title: str
    purpose: str
    items: int
    calls: int  # at most: an item that lacks what a metric needs, or whose verdict is reused, takes none
    capped: bool  # there are more than were counted
    oldest: datetime
    reason: str | None  # None while it is being worked on
    is_escalated: bool = False  # they wait for a cascade's last judge, and so for no other member

    @property
    def items_wait(self) -> str:
        return "1 item waits" if self.items == 1 else f"{self.items:,}{'+' if self.capped else ''} items wait"


@dataclass(frozen=True, kw_only=True)
class Trouble:
    judge: str
    reason: str | None
    paused_at: datetime | None
    last_error: str | None
    last_error_at: datetime | None


@dataclass(frozen=True, kw_only=True)
class Failures:
    judge: str
    failure: str
    n: int
    example: str
    retryable: bool


@dataclass(frozen=True)
class Backlog:
    items: int
    capped: bool
    oldest: datetime | None
    stopped: list[unwatched.Stopped]  # the dataset's monitors that cannot judge

    def __str__(self) -> str:
        return f"{self.items:,}+" if self.capped else f"{self.items:,}"


def workers() -> dict[int, datetime]:
    """Give each living worker's last heartbeat."""
    return jobs.heartbeats()


def waiting() -> list[Waiting]:
    """List the waiting work of all datasets, the longest wait first."""
    rows = backlog.waiting()
    if not rows:
        return []
    names = {judge.id: judge.name for judge in definitions.current(Judge, archived=True)}
    states, alive = judge_states.every(), bool(jobs.heartbeats())
    catalog, with_work = lookup.Catalog(), {row.monitor_id for row in rows}
    held: dict[int | None, str | None] = {
        monitor.id: _held_because(monitor, catalog) for monitor in monitors.listing() if monitor.id in with_work
    }

    return [
        Waiting(
            dataset_id=r.dataset_id,
            judge=names[r.judge_id],
            run=r.run_id,
            title=r.title,
            purpose=r.purpose,
            items=r.items,
            calls=r.calls,
            capped=r.calls >= backlog.CAP,
            oldest=r.oldest,
            reason=_why_it_waits(held.get(r.monitor_id), states.get(r.judge_id), has_worker=alive),
            is_escalated=r.is_escalated,
        )
        for r in rows
    ]


def backlog_of(dataset: Dataset, every: list[Waiting]) -> Backlog:
    """Count the dataset's items that are queued, or that came for a monitor which is stopped.

    Anchors have their scores, and only wait to be checked again.
    """
    mine = [each for each in every if each.dataset_id == dataset.id and each.purpose != "anchor"]
    capped, queued = any(each.capped for each in mine), max((each.items for each in mine), default=0)
    if mine[1:] and not capped:  # several runs or judges may wait for one item
        queued = max(queued, backlog.count_items([each.run for each in mine]))
    stopped = unwatched.stopped_monitors(dataset)
    missed = max((each.missed for each in stopped), default=0)
    return Backlog(queued + missed, capped or missed == backlog.CAP, mine[0].oldest if mine else None, stopped)


def runs_going_on_with(definition_id: int) -> list[int]:
    """List the runs that someone started and that still use this definition. They finish even if it is archived."""
    started = run_store.by_id({each.run for each in waiting() if each.purpose not in ("monitor", "anchor")})
    return sorted(run.id for run in started.values() if definition_id in {part.id for part in run.plan.parts})


def is_stuck(dataset: Dataset, every: list[Waiting]) -> bool:
    """Tell whether something holds up the monitored items that wait."""
    return any(each.reason for each in every if each.purpose == "monitor" and each.dataset_id == dataset.id)


def stuck_backlog(dataset: Dataset, every: list[Waiting]) -> Backlog | None:
    """Count the monitored items that wait, if something holds them up."""
    monitored = [each for each in every if each.purpose == "monitor"]
    return backlog_of(dataset, monitored) if is_stuck(dataset, every) else None


def troubles(dataset: Dataset | None = None) -> list[Trouble]:
    """List the judges that are paused, lack a key, or had an error within a day: on its items, given a dataset."""
    states, errors = judge_states.every(), backlog.last_errors(dataset.id if dataset else None)
    found = []
    for judge in definitions.current(Judge):
        state, error = states.get(judge.id, JudgeState(judge.id)), errors.get(judge.id)
        reason = state.paused_reason or state.missing_key
        if reason or error:
            found.append(
                Trouble(
                    judge=judge.name,
                    reason=reason,
                    paused_at=state.paused_at,
                    last_error=error.error if error else None,
                    last_error_at=error.created_at if error else None,
                )
            )
    return found


def judges_of(dataset: Dataset, every: list[Waiting], failed: list[Failures]) -> set[str]:
    """Name the judges that watch the dataset, or for which its items wait, or that gave it errors."""
    watching = {judge.name for _, plan in monitors.working(dataset) for judge in plan.judges}
    return watching | {each.judge for each in every if each.dataset_id == dataset.id} | {each.judge for each in failed}


def monitor_problem(monitor: StoredMonitor) -> str | None:
    """Say why the monitor is not judging new items now, if it is not."""
    if datasets.by_id(monitor.dataset_id).simulated:
        return sentences.MONITOR_SIMULATED
    return _held_because(monitor, lookup.Catalog())


def held_up_by(monitor: StoredMonitor) -> str | None:
    """Say why an item that came for the monitor now would wait, if it would."""
    catalog = lookup.Catalog()
    if why := _held_because(monitor, catalog):
        return why
    states, alive = judge_states.every(), bool(jobs.heartbeats())
    judges = monitors.plan_of(monitor, catalog).judges
    return next(filter(None, (_why_it_waits(None, states.get(each.id), has_worker=alive) for each in judges)), None)


def failures(dataset: Dataset) -> list[Failures]:
    return [
        Failures(judge=r.judge, failure=r.failure, n=r.n, example=r.example, retryable=r.retryable)
        for r in backlog.failures(dataset.id)
    ]


@access.needs("edit")
def retry(dataset: Dataset, judge: str, failure: str, most: int | None = None) -> int:
    """Queue again the calls of a judge that ended in this kind of failure, and count them."""
    judge_id = lookup.stored(Judge, judge).id
    with db.transaction():
        queued = ledger.retry_failed(dataset_id=dataset.id, judge_id=judge_id, failure=failure, most=most)
        monitors.move_waiting_work()  # the judge may have been mended since they failed
        jobs.wake([judge_id])
        if queued:
            access.log("edit", f"Retried {wording.count(queued, 'failure')}", f"{judge} on {dataset.name}")
    return queued


def call_log(
    dataset: Dataset, text: str = "", judge: str | None = None, *, only_errors: bool = False, limit: int = 100
) -> list[CallRecord]:
    judge_id = lookup.stored(Judge, judge).id if judge else None
    return calls.search(dataset.id, judge_id, text, only_errors=only_errors, window=SEARCHED_CALLS, limit=limit)


def _why_it_waits(of_monitor: str | None, state: JudgeState | None, *, has_worker: bool) -> str | None:
    if state and state.probe_at:
        return of_monitor or sentences.held(state.paused_reason)
    if state and (why := state.paused_reason or state.missing_key):
        return sentences.paused(why)
    return of_monitor or (None if has_worker else sentences.NO_WORKER)


def _held_because(monitor: StoredMonitor, catalog: lookup.Catalog) -> str | None:
    if why := monitors.why_stopped(monitor, catalog):
        return why
    if not monitor.spec.enabled:
        return sentences.MONITOR_OFF
    if budgets.spent(monitor).exhausted:
        return sentences.BUDGET_SPENT
    last = monitors.plan_of(monitor, catalog).last_judge if monitor.spec.jury else None
    if last and (why := judge_states.get(last.id).paused_reason):
        return f"The cascade waits for its last judge, {last.name}. {why}"
    return None
