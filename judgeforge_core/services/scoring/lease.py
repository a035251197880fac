"""A lease: one process's turn at a judge. It hands out the judge's work and stores what comes back."""

import logging
import math
import random
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from judgeforge_core.domain.datasets import StoredItem
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.masking.rule import Masking
from judgeforge_core.domain.probes import altered
from judgeforge_core.domain.runs import Run
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.domain.verdicts import ErrorCause, Verdict
from judgeforge_core.judging.replies import CallError, Reply
from judgeforge_core.judging.verdict import read_verdicts
from judgeforge_core.services.catalog import conversations, masking
from judgeforge_core.services.runs import pacing
from judgeforge_core.services.runs.requests import Request, RequestBuilder
from judgeforge_core.services.scoring import sentences, tasks
from judgeforge_core.services.scoring.tasks import Task
from judgeforge_core.services.setup import connections
from judgeforge_core.settings import today
from judgeforge_core.store import calls, definitions, item_batches, items, monitors, runs
from judgeforge_core.store.queue import jobs, judge_lock, judge_sessions, judge_states, ledger
from judgeforge_core.store.queue.judge_lock import JudgeLock
from judgeforge_core.store.queue.ledger import Work

log = logging.getLogger(__name__)
CODE_SECONDS = 2  # a code judge works while it claims, so a slow rule hands back the rest of its batch
REFRESH_SECONDS = 0.25
# Probes come sooner in a short outage. Those that may be billed use the budget, and come half as often.
SOONEST_PROBE_SECONDS, LATEST_PROBE_SECONDS = 1, 15


@dataclass
class Orders:
    """What the database said last about the judge and its runs."""

    judge: Versioned[Judge]
    connection: connections.Connection
    paused: bool = False
    runs: dict[int, Run] = field(default_factory=dict)  # those with pending rows, or with tasks out
    next_call_at: float = 0.0  # as time.time()
    held_since: datetime | None = None
    failing: Sequence[int] = ()
    has_answered: bool = False  # before this lease, and not too long ago
    was_edited: bool = False  # since the last probe
    must_make_way: bool = False  # for a test or a try-out


class Lease:
    """Its methods are called by one thread at a time."""

    def __init__(self, lock: JudgeLock, judge_id: int, only_run: int | None) -> None:
        self._lock = lock
        self._only_run = only_run
        self._builders: dict[tuple[int, Masking, tuple[int, ...]], RequestBuilder] = {}
        self._maskings: dict[int, Masking] = {}
        self._turn = 0
        self.is_keeping_up = False  # the last claim was of live traffic alone, and left none waiting
        self._pending_runs: list[int] = []
        self._refreshed = self._screened = 0.0
        judge = definitions.by_id(Judge, judge_id)
        self.orders = Orders(judge, connections.connection(judge))

    @classmethod
    def begin(cls, judge_id: int, only_run: int | None = None) -> "Lease | None":
        """Take the judge. None if another process has it, if it is paused and no probe is due, or without its key.

        With `only_run`, other runs are left alone unless workers are about, whose place this lease then takes.
        """
        lock = JudgeLock.take(judge_id)
        if lock is None:
            return None
        try:
            with lock.transaction():
                lease = cls(lock, judge_id, only_run)
                ledger.release(judge_id)
                monitors.write_off(judge_id)
                state = judge_states.get(judge_id)
                problem = lease.orders.connection.problem
                if problem != state.missing_key:
                    judge_states.update(judge_id, missing_key=problem)
                lease.orders.must_make_way = judge_lock.is_wanted(judge_id)
                lease.orders.has_answered = bool(state.failing and ledger.last_answered(judge_id))
        except BaseException:
            lock.release()
            raise
        is_due = state.probe_at is not None and state.probe_at <= datetime.now(UTC)
        if problem or lease.orders.must_make_way or (state.paused_reason and not is_due):
            lock.release()
            return None
        lease.orders.held_since, lease.orders.failing = state.paused_at, state.failing
        lease.orders.next_call_at = state.next_call_at.timestamp() if state.next_call_at else 0.0
        return lease

    @property
    def crowding(self) -> float:
        """How many times less often to look for news, so that many judges' looking leaves time for their work."""
        return judge_sessions.crowding()

    def store(self, finished: Sequence[Task], next_call_at: float) -> None:
        try:
            with self._lock.transaction():
                tasks.store(finished)
                if self.orders.judge.spec.max_per_minute:
                    judge_states.update(self.orders.judge.id, next_call_at=datetime.fromtimestamp(next_call_at, UTC))
        except InputError:
            # Left in the queue, a result that the database refuses would be paid for again and again.
            if len(finished) == 1 and not finished[0].give_up(sentences.UNSTORABLE_RESULT):
                raise
            for task in finished:
                self.store([task], next_call_at)

    def claim(self, room: int, runs_out: set[int]) -> list[Task]:
        """Claim up to `room` tasks, in equal shares from the runs that have work, so that none starves another."""
        if time.monotonic() - self._refreshed > REFRESH_SECONDS * self.crowding:
            self._refresh(runs_out)
        claimed: list[Task] = []
        self._turn += 1
        waiting = [] if self.orders.paused else self._pending_runs
        self.is_keeping_up = room > 0
        for place in range(len(waiting)):
            run = self.orders.runs.get(waiting[(self._turn + place) % len(waiting)])
            share = math.ceil((room - len(claimed)) / (len(waiting) - place))
            if run and share > 0:
                with self._lock.transaction():
                    taken = self._claim_from(run, share)
                claimed += taken
                self.is_keeping_up &= run.purpose == "monitor" and len(taken) < share
        return claimed

    def claim_probe(self) -> list[Task]:
        """Claim one waiting item, from the runs in turn."""
        self._refresh(set(self.orders.runs))
        for run_id in random.sample(self._pending_runs, len(self._pending_runs)):
            with self._lock.transaction():
                if found := self._claim_from(self.orders.runs[run_id], 1, as_probe=True):
                    return found
        return []

    def known_item(self) -> list[Task]:
        """Pick an item that the judge has answered. If it does so again, the failures were the other items' own."""
        if all(self.orders.runs[run_id].attempts == 1 for run_id in self._pending_runs):
            return []  # such a run has a hard limit of calls
        with self._lock.transaction():
            if not (work := ledger.last_answered(self.orders.judge.id)):
                return []
            run, item = runs.by_id([work.run_id])[work.run_id], items.by_revision_id([work.revision_id])
            self._follow_masking()
            stored = item[work.revision_id]
            [seen] = _as_seen([work], run, item)
            task = self._task(work, run, stored, seen, masking.of_items([stored])[stored.id])
        task.is_repeat = True
        return [task] if task.request.prompt and task.builder.judge.base_url == self.orders.judge.spec.base_url else []

    def mark_withdrawn(self, unsent: Sequence[Task]) -> None:
        """Mark the claimed tasks whose prompts may no longer be sent. It looks a few times a second."""
        if time.monotonic() - self._screened < REFRESH_SECONDS * self.crowding:
            return
        self._screened = time.monotonic()
        if not unsent:
            return
        with self._lock.transaction():
            intact = items.with_text({task.work.revision_id for task in unsent})
            rules = masking.of_items([task.item for task in unsent])
        for task in unsent:
            task.is_withdrawn = task.work.revision_id not in intact or not task.builder.rule.covers(rules[task.item.id])

    def connection_for(self, spec: Judge) -> connections.Connection:
        with self._lock.transaction():
            return connections.connect(spec, judge_id=self.orders.judge.id)

    def is_rerouted(self, task: Task) -> bool:
        if task.claimed_under == self.orders.judge.version_id:
            return False
        return self._spec_for(task.run, task.judge).route != task.builder.route

    def pause(self, error: CallError) -> None:
        self._stop(error.without_item, datetime.now(UTC), None, error.cause)

    def hold(self, error: CallError | None, failing: Sequence[int]) -> None:
        """Pause the judge until the next probe. Without an error there was nothing to probe with."""
        now = datetime.now(UTC)
        since = self.orders.held_since or now
        wait = min(max((now - since).total_seconds() / 4, SOONEST_PROBE_SECONDS), LATEST_PROBE_SECONDS)
        with self._lock.transaction():
            if error is None:
                self._stop(judge_states.get(self.orders.judge.id).paused_reason, since, now + timedelta(seconds=wait))
                return
            if error.action == "slow_down":
                wait = max(wait, error.retry_after or 0)
            elif error.billed:
                wait *= 2
            self._stop(sentences.held_for(error), since, now + timedelta(seconds=wait))
            judge_states.update(self.orders.judge.id, held_for=error.failure)
            ledger.forgive(failing)

    def note_health(self, failing: Sequence[int], *, is_well: bool) -> None:
        """Keep the failures in a row for the next lease, and end a hold once the judge has replied."""
        orders = self.orders
        if is_well:
            orders.was_edited = False
        is_back = is_well and orders.held_since and not orders.paused
        if is_back or list(failing) != list(orders.failing):
            with self._lock.transaction():
                if is_back:
                    judge_states.resume(orders.judge.id)
                    orders.held_since = None
                judge_states.update(orders.judge.id, failing=list(failing))
                orders.has_answered |= bool(failing and not orders.failing and ledger.last_answered(orders.judge.id))
            orders.failing = failing

    def note(self, text: str) -> None:
        with self._lock.transaction():
            judge_states.update(self.orders.judge.id, note=text)

    def end(self) -> None:
        self._lock.release()

    def _stop(
        self, reason: str | None, since: datetime, probe_at: datetime | None, cause: ErrorCause | None = None
    ) -> None:
        self.orders.paused = True
        with self._lock.transaction():
            # An edit that was saved meanwhile may be the cure.
            if reason and definitions.by_id(Judge, self.orders.judge.id).version_id == self.orders.judge.version_id:
                judge_states.update(
                    self.orders.judge.id, paused_reason=reason, paused_cause=cause, paused_at=since, probe_at=probe_at
                )

    def _spec_for(self, run: Run, judge: Versioned[Judge]) -> Judge:
        """A run keeps its version of the judge, but follows an address that was mended after it began."""
        in_use = self.orders.judge
        return judge.spec.reached_as(in_use.spec) if in_use.created_at > run.created_at else judge.spec

    def _refresh(self, runs_out: set[int]) -> None:
        orders = self.orders
        with self._lock.transaction():
            before, orders.judge = orders.judge, definitions.by_id(Judge, orders.judge.id)
            orders.was_edited |= before.version_id != orders.judge.version_id
            orders.must_make_way |= judge_lock.is_wanted(orders.judge.id)
            orders.connection = connections.connection(orders.judge)
            state = judge_states.get(orders.judge.id)
            orders.paused |= bool((state.paused_reason and not state.probe_at) or orders.connection.problem)
            pending = [pair.run_id for pair in ledger.pending_pairs(orders.judge.id)]
            if self._only_run and pending != [self._only_run] and not jobs.heartbeats():
                pending = [run_id for run_id in pending if run_id == self._only_run]
            self._pending_runs = pending
            orders.runs = runs.by_id({*pending, *runs_out})
        # Deleting an item changes the versions that quote it, and it must not be sent or stored again.
        specs = {judge.version_id: judge.spec for run in orders.runs.values() for judge in run.plan.judges}
        self._builders = {
            key: builder for key, builder in self._builders.items() if _is_alike(specs.get(key[0]), builder.judge)
        }
        self._refreshed = time.monotonic()

    def _claim_from(self, run: Run, count: int, *, as_probe: bool = False) -> list[Task]:
        judge = self.orders.judge
        day = today() if run.monitor_id and judge.spec.makes_calls else None
        if not (count := pacing.room(run, judge, count, day or today())):
            return []
        if as_probe:
            rows = ledger.claim_least_tried(judge.id, run.id)
        else:
            # When live traffic outruns its budget, today's answers matter more than last week's.
            rows = ledger.claim(judge.id, run.id, count, newest_first=run.purpose == "monitor")
        if not rows:
            return []
        if not judge.spec.makes_calls:  # a model's claims are bounded by its calls in flight
            fitting = next(item_batches.split_by_revision(rows, lambda row: row.revision_id))
            if rest := rows[len(fitting) :]:
                ledger.finish([ledger.ending(left, None, left.attempts, 0) for left in rest])
            rows = fitting
        if rows[0].judge_version_id not in {each.version_id for each in run.plan.judges}:
            run = runs.by_id([run.id])[run.id]  # it has just been given the mended version
        if run.monitor_id and day:
            monitors.charge(run.monitor_id, day, judge.id, calls=len(rows))
        stored = items.by_revision_id({row.revision_id for row in rows})
        self._follow_masking()
        rules = masking.of_items(stored.values())
        claimed: list[Task] = []
        deadline = time.monotonic() + CODE_SECONDS
        for row, seen in zip(rows, _as_seen(rows, run, stored), strict=True):
            if claimed and not judge.spec.makes_calls and time.monotonic() > deadline:
                ledger.finish([ledger.ending(left, None, left.attempts, 0) for left in rows[len(claimed) :]])
                break
            item = stored[row.revision_id]
            claimed.append(self._task(row, run, item, seen, rules[item.id]))
        for task in claimed:
            task.charged_on = day
        if not run.fresh:
            self._reuse([task for task in claimed if task.request.prompt])
        return claimed

    def _follow_masking(self) -> None:
        """A switch holds from the next claim on, also for the examples in a prompt."""
        if (now := masking.every()) != self._maskings:
            self._maskings, self._builders = now, {}

    def _task(self, work: Work, run: Run, item: StoredItem, seen: Item, rule: Masking) -> Task:
        judge = next(each for each in run.plan.judges if each.version_id == work.judge_version_id)
        metrics = tuple(each for each in run.plan.metrics if each.version_id in work.metric_version_ids)
        in_use = self.orders.judge
        is_mended = in_use.created_at > run.created_at
        # Deleting an item rewords the versions that quote it.
        wordings = (hash((each.spec.judge_instructions, each.spec.explanation)) for each in metrics)
        asked = (in_use.version_id, is_mended, run.monitor_id or 0, *work.metric_version_ids, *wordings)
        key = (judge.version_id, rule, asked)
        if key not in self._builders:
            # A monitor's anchors may come from another dataset, and are judged as its traffic is.
            watched = [each.dataset_id for each in monitors.every() if each.id == run.monitor_id]
            rule |= masking.own(*watched)
            builder = RequestBuilder(self._spec_for(run, judge), tuple(metric.spec for metric in metrics), rule)
            # Else the prompt may quote an item that is being deleted.
            if definitions.hold_unchanged(judge) and all(map(definitions.hold_unchanged, metrics)):
                fixed = builder.instructions
                calls.add_prompt(builder.digest, judge.version_id, fixed.system, fixed.schema, rule)
            self._builders[key] = builder
        try:
            request = self._builders[key].request(altered(seen, run.alteration), work.ordering)
        except Exception as error:  # one odd item must not stop its judge for good
            log.exception("Could not prepare item %s", item.id)
            failure = Verdict.failed("internal", sentences.could_not_prepare(error))
            request = Request({metric.name: failure for metric in metrics})
        return Task(
            work=work,
            run=run,
            item=item,
            judge=judge,
            metrics=metrics,
            builder=self._builders[key],
            request=request,
            claimed_under=in_use.version_id,
        )

    def _reuse(self, asked: list[Task]) -> None:
        known = calls.reusable(self.orders.judge.id, [task.request.hash for task in asked]) if asked else {}
        for task in asked:
            if call := known.get(task.request.hash):
                reply = Reply(call.reply, call.finish_reason)
                task.request = Request(read_verdicts(reply, task.builder.metrics, task.work.ordering))
                task.reused_call = call.id


def _as_seen(rows: Sequence[Work], run: Run, stored: dict[int, StoredItem]) -> Iterator[Item]:
    """Give each row's item as its metrics see it: by itself, or with its whole conversation."""
    of_conversations = {each.version_id for each in run.plan.conversation_metrics}
    whole = {row.id: stored[row.revision_id] for row in rows if of_conversations.intersection(row.metric_version_ids)}
    joined = conversations.each_up_to(whole.values())
    return (next(joined) if row.id in whole else stored[row.revision_id].item for row in rows)


def _is_alike(stored: Judge | None, asking: Judge) -> bool:
    return stored is not None and stored.reached_as(asking) == asking
