"""A shift: one process's turn at a judge. It hands out the judge's work and stores what comes back."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from judgeforge_core.domain.datasets import StoredItem
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.probes import altered
from judgeforge_core.domain.runs import Run
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.domain.verdicts import Verdict
from judgeforge_core.judging.replies import Reply
from judgeforge_core.judging.verdict import read_verdicts
from judgeforge_core.services import budgets, judges, tasks
from judgeforge_core.services.requests import Asker, Request
from judgeforge_core.services.tasks import Task
from judgeforge_core.settings import today
from judgeforge_core.store import calls, db, definitions, items, jobs, judge_states, ledger, monitors, runs
from judgeforge_core.store.judge_lock import JudgeLock
from judgeforge_core.store.ledger import Work

log = logging.getLogger(__name__)
REFRESH_SECONDS = 0.25


@dataclass
class Orders:
    """What the database said last about the judge and its runs."""

    judge: Versioned[Judge]
    connection: judges.Connection
    paused: bool = False
    runs: dict[int, Run] = field(default_factory=dict)  # those with pending rows, or with tasks out
    next_call_at: float = 0.0  # as time.time()


class Shift:
    """Its methods are called by one thread at a time."""

    def __init__(self, lock: JudgeLock, judge_id: int, only_run: int | None) -> None:
        self._lock = lock
        self._only_run = only_run
        self._askers: dict[tuple[int, ...], Asker] = {}
        self._turn = 0
        self._pending_runs: list[int] = []
        self._refreshed = 0.0
        judge = definitions.by_id(judge_id)
        self.orders = Orders(judge, judges.connection(judge))

    @classmethod
    def begin(cls, judge_id: int, only_run: int | None = None) -> "Shift | None":
        """None when another process has the judge, when it is paused, or when this one lacks its key.

        With `only_run`, other runs are left alone unless workers are about, whose place this shift then takes.
        """
        lock = JudgeLock.take(judge_id)
        if lock is None:
            return None
        try:
            with db.transaction(lock.connection):
                shift = cls(lock, judge_id, only_run)
                ledger.release(judge_id)
                monitors.write_off(judge_id)
                state = judge_states.of(judge_id)
                problem = shift.orders.connection.problem
                if problem != state.missing_key:
                    judge_states.update(judge_id, missing_key=problem)
        except BaseException:
            lock.release()
            raise
        if problem or state.paused_reason:
            lock.release()
            return None
        shift.orders.next_call_at = state.next_call_at.timestamp() if state.next_call_at else 0.0
        return shift

    def store(self, finished: Sequence[Task], next_call_at: float) -> None:
        try:
            with db.transaction(self._lock.connection):
                tasks.store(finished)
                if self.orders.judge.spec.max_per_minute:
                    judge_states.update(self.orders.judge.id, next_call_at=datetime.fromtimestamp(next_call_at, UTC))
        except InputError:
            # Left in the queue, a result that the database refuses would be paid for again and again.
            if len(finished) == 1 and not finished[0].give_up("The result holds a value that cannot be stored."):
                raise
            for task in finished:
                self.store([task], next_call_at)

    def claim(self, room: int, runs_out: set[int]) -> list[Task]:
        """Up to `room` tasks, in equal shares from the runs that have work, so that none starves another."""
        if time.monotonic() - self._refreshed > REFRESH_SECONDS:
            self._refresh(runs_out)
        claimed: list[Task] = []
        self._turn += 1
        waiting = [] if self.orders.paused else self._pending_runs
        for place in range(len(waiting)):
            run = self.orders.runs.get(waiting[(self._turn + place) % len(waiting)])
            share = -(-(room - len(claimed)) // (len(waiting) - place))
            if run and share > 0:
                with db.transaction(self._lock.connection):
                    claimed += self._claim_from(run, share)
        return claimed

    def connection_for(self, judge: Versioned[Judge]) -> judges.Connection:
        if judge.version_id == self.orders.judge.version_id:
            return self.orders.connection
        return judges.connection(judge)

    def pause(self, reason: str) -> None:
        self.orders.paused = True
        with db.transaction(self._lock.connection):
            # An edit that was saved meanwhile may be the cure.
            if definitions.by_id(self.orders.judge.id).version_id == self.orders.judge.version_id:
                judge_states.update(self.orders.judge.id, paused_reason=reason, paused_at=datetime.now(UTC))

    def note(self, text: str) -> None:
        with db.transaction(self._lock.connection):
            judge_states.update(self.orders.judge.id, note=text)

    def end(self) -> None:
        self._lock.release()

    def _refresh(self, runs_out: set[int]) -> None:
        orders = self.orders
        with db.transaction(self._lock.connection):
            orders.judge = definitions.by_id(orders.judge.id)
            orders.connection = judges.connection(orders.judge)
            orders.paused |= bool(judge_states.of(orders.judge.id).paused_reason or orders.connection.problem)
            pending = [pair.run_id for pair in ledger.pending_pairs(orders.judge.id)]
            if self._only_run and pending != [self._only_run] and not jobs.heartbeats():
                pending = [run_id for run_id in pending if run_id == self._only_run]
            self._pending_runs = pending
            orders.runs = runs.by_id({*pending, *runs_out})
        # Deleting an item changes the versions that quote it, and it must not be sent or stored again.
        specs = {judge.version_id: judge.spec for run in orders.runs.values() for judge in run.plan.judges}
        self._askers = {key: asker for key, asker in self._askers.items() if specs.get(key[0]) == asker.judge}
        self._refreshed = time.monotonic()

    def _claim_from(self, run: Run, count: int) -> list[Task]:
        judge = self.orders.judge
        day = today() if run.monitor_id and judge.spec.makes_calls else None
        if run.monitor_id and day:
            db.lock(f"budget:{run.monitor_id}")
            monitor = next((each for each in monitors.every() if each.id == run.monitor_id), None)
            if monitor is None or not monitor.spec.enabled:
                return []
            count = min(count, budgets.allowance(monitor, judge, len(run.plan.judges), day))
        # When live traffic outruns its budget, today's answers matter more than last week's.
        rows = ledger.claim(judge.id, run.id, count, newest_first=run.purpose == "monitor") if count else []
        if not rows:
            return []
        if run.monitor_id and day:
            monitors.charge(run.monitor_id, day, judge.id, calls=len(rows))
        stored = items.by_revision_id({row.revision_id for row in rows})
        claimed = [self._task(row, run, stored[row.revision_id]) for row in rows]
        for task in claimed:
            task.charged_on = day
        if not run.fresh:
            self._reuse([task for task in claimed if task.request.prompt and task.work.repeat == 0])
        return claimed

    def _task(self, work: Work, run: Run, item: StoredItem) -> Task:
        judge = next(each for each in run.plan.judges if each.version_id == work.judge_version_id)
        metrics = tuple(each for each in run.plan.metrics if each.version_id in work.metric_version_ids)
        key = (judge.version_id, *work.metric_version_ids)
        if key not in self._askers:
            asker = Asker(judge.spec, tuple(metric.spec for metric in metrics))
            if definitions.hold_unchanged(judge):  # else the prompt may quote an item that is being deleted
                calls.add_prompt(asker.digest, judge.version_id, asker.instructions.system, asker.instructions.schema)
            self._askers[key] = asker
        try:
            request = self._askers[key].request(altered(item.item, run.alteration), work.ordering)
        except Exception as error:  # one odd item must not stop its judge for good
            log.exception("Could not prepare item %s", item.id)
            failure = Verdict.failed("internal", f"JudgeForge could not prepare this item ({type(error).__name__}).")
            request = Request({metric.name: failure for metric in metrics})
        return Task(work, run, item, judge, metrics, self._askers[key], request)

    def _reuse(self, asked: list[Task]) -> None:
        known = calls.reusable(self.orders.judge.id, [task.request.hash for task in asked]) if asked else {}
        for task in asked:
            if call := known.get(task.request.hash):
                reply = Reply(call.reply, call.finish_reason)
                task.request = Request(read_verdicts(reply, task.asker.metrics, task.work.ordering))
                task.reused_call = call.id
