"""Drain one judge's queue: keep its slots full, and store verdicts in small batches as they arrive."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Literal, NamedTuple

from judgeforge_core.domain.errors import ConflictError
from judgeforge_core.domain.judges import Judge
from judgeforge_core.judging.providers.client import Client
from judgeforge_core.judging.providers.presets import in_flight_limit
from judgeforge_core.judging.replies import CallError, Reply
from judgeforge_core.services.scoring import sentences
from judgeforge_core.services.scoring.lease import Lease
from judgeforge_core.services.scoring.tasks import Task
from judgeforge_core.worker.clients import Clients
from judgeforge_core.worker.streak import Streak, may_be_the_judges
from judgeforge_core.worker.throttle import Throttle

POLL_SECONDS = 0.2
GATHER_SECONDS = 0.05
LINGER_SECONDS = 2.0
STOP_SECONDS = 5.0
CODE_BATCH = 250
FEWEST_AT_HAND = 4
LONGEST_RETRY_AFTER = 120
HUNG_SECONDS = 30
# What to try next when the judge is in doubt: a waiting item, then one that it has answered before, then nothing.
Probe = Literal["waiting item", "known item", "hold"]


async def drain(
    judge_id: int,
    stopping: Callable[[], bool],
    *,
    only_run: int | None = None,
    linger: float = LINGER_SECONDS,
) -> None:
    """Make the judge's calls until it has been idle for `linger` seconds, is paused or held, or is not to be had."""
    lease = await asyncio.to_thread(Lease.begin, judge_id, only_run)
    if lease is None:
        return
    loop = _Drain(lease)
    try:
        await loop.run(stopping, linger)
    finally:
        await loop.close()


def _reached_as(judge: Judge) -> tuple[object, ...]:
    """The settings for which a provider may turn every call away."""
    return (judge.provider, judge.route, judge.model, judge.output_mode, judge.max_tokens, judge.parameters)


class _Asked(NamedTuple):
    task: Task
    call: asyncio.Task[None]

    def may_answer(self, other: Task) -> bool:
        """Tell whether its reply, once stored, may serve the same request of another run."""
        return self.task.run.id != other.run.id and (not self.call.done() or isinstance(self.task.answer, Reply))


async def _wait_for(twin: asyncio.Task[None]) -> None:
    """Another run is paying for the same request. This one then goes back to the queue, and reuses that reply."""
    await asyncio.wait([twin])


class _Drain:
    def __init__(self, lease: Lease) -> None:
        self.lease = lease
        spec = lease.orders.judge.spec
        self.throttle = Throttle(in_flight_limit(spec), spec.max_per_minute, lease.orders.next_call_at)
        self.clients = Clients(lease)
        self.out: dict[asyncio.Task[None], Task] = {}
        self.asking: dict[bytes, _Asked] = {}  # by the request's hash, until it is stored
        self.probes: set[int] = set()  # the rows that were claimed as probes
        self.finished: list[Task] = []
        self.arrived = asyncio.Event()
        self.pause_error: CallError | None = None
        self.notes = ""
        self.streak = Streak(lease.orders.failing, lambda: bool(self.throttle.answers) or lease.orders.has_answered)
        self.undecided: list[Task] = []  # rejected, and not stored until the next call shows whose fault that was
        self.probe: Probe | None = "waiting item" if lease.orders.held_since else None
        self.last_error: CallError | None = None

    async def run(self, stopping: Callable[[], bool], linger: float) -> None:
        busy_at = time.monotonic()
        stop_by: float | None = None
        while True:
            if stop_by is None and stopping():
                stop_by = time.monotonic() + STOP_SECONDS
            orders = self.lease.orders
            halted = stop_by is not None or self.pause_error is not None or orders.paused or orders.must_make_way
            if self.probe and orders.was_edited:
                self.probe = None  # the edit may be the cure
                self.streak.rows.clear()
            self._recall(halted, even_sent=stop_by is not None and time.monotonic() > stop_by)
            claimed = await self._exchange(0 if halted or self.probe else self._room())
            if self.probe and not (halted or claimed or self.out or self.finished):
                claimed = await self._next_probe()
            elif self.probe and orders.held_since and not halted and self._probes_hang():
                claimed = await asyncio.to_thread(lambda: self.lease.claim_probe() or self.lease.known_item())
            if self.probe:
                self.probes.update(task.work.id for task in claimed)
            for task in claimed:
                await self._start(task)
            if not (claimed or self.out):
                self._decide(excused=False)
            if self.out or self.finished or (self.probe and not halted):
                busy_at = time.monotonic()
            elif halted or time.monotonic() - busy_at >= max(linger, self.streak.worth_waiting):
                return
            if claimed and self.lease.is_keeping_up:  # or each item that a bot sends would cost two transactions
                await asyncio.sleep(POLL_SECONDS)
            await self._gather()

    async def close(self) -> None:
        for call in list(self.out):
            call.cancel()
        await asyncio.gather(*self.out, return_exceptions=True)
        try:
            await asyncio.shield(asyncio.to_thread(self.lease.end))  # it may have to wait for its turn at the session
        finally:
            await self.clients.close()

    def _room(self) -> int:
        spec = self.lease.orders.judge.spec
        self.throttle.limit, self.throttle.per_minute = in_flight_limit(spec), spec.max_per_minute
        return (max(self.throttle.capacity, FEWEST_AT_HAND) if spec.makes_calls else CODE_BATCH) - len(self.out)

    async def _gather(self) -> None:
        """Wait for a batch worth a transaction, but never leave a verdict unstored for long."""
        if self.finished and not self.out:
            return
        if self.probe and not self.out:
            return
        self.arrived.clear()
        if not self._batch_ready():
            with suppress(TimeoutError):
                async with asyncio.timeout((GATHER_SECONDS if self.out else POLL_SECONDS) * self.lease.crowding):
                    await self.arrived.wait()

    def _batch_ready(self) -> bool:
        return len(self.finished) * 2 >= max(len(self.out), 1)

    async def _exchange(self, room: int) -> list[Task]:
        finished, self.finished = self.finished, []
        for task in finished:
            if (asked := self.asking.get(task.request.hash)) and asked.task is task:
                del self.asking[task.request.hash]
        notes = self.clients.notes()
        runs_out = {task.run.id for task in self.out.values()}
        unsent = [task for task in self.out.values() if task.sent_at is None]
        failing, is_well = list(self.streak.rows), not self.probe

        def exchange() -> list[Task]:
            if finished:
                self.lease.store(finished, self.throttle.next_call_at)
                finished.clear()
            if self.pause_error and not self.lease.orders.paused:
                self.lease.pause(self.pause_error)
            self.lease.mark_withdrawn(unsent)
            self.lease.note_health(failing, is_well=is_well)
            if notes != self.notes:
                self.lease.note(notes)
                self.notes = notes
            return self.lease.claim(room, runs_out)

        try:
            return await asyncio.to_thread(exchange)
        except ConflictError:
            if not finished:
                raise  # a claim may be half made; the next lease takes it back
            self.finished += finished
            return []

    def _probes_hang(self) -> bool:
        """Another goes out beside them, so a hung one hides no return, and a slow model still has its time."""
        sent = [task.sent_at or time.monotonic() for task in self.out.values()]
        return 0 < len(sent) < self.throttle.limit and time.monotonic() - max(sent) > HUNG_SECONDS

    async def _next_probe(self) -> list[Task]:
        """Every call under way has failed. Try one more, or else hold the judge."""
        step = self.probe
        if step == "waiting item":
            found = await asyncio.to_thread(self.lease.claim_probe)
            if not found or found[0].request.prompt:  # one that needs no call shows nothing
                self.probe = "known item"
            return found
        if step == "known item":
            self.probe = "hold"
            is_refusal = self.last_error is None or self.last_error.action == "slow_down"
            return [] if is_refusal else await asyncio.to_thread(self.lease.known_item)
        await asyncio.to_thread(self.lease.hold, self.last_error, self.streak.rows)
        return []

    async def _start(self, task: Task) -> None:
        if not task.request.prompt:
            self.finished.append(task)
            return
        opened = await self.clients.for_task(task)
        if opened.client is None:
            task.answer = CallError("fail", "rejected", opened.way.problem or "")
            self.finished.append(task)
            return
        twin = self.asking.get(task.request.hash)
        if twin and twin.may_answer(task) and not (task.run.fresh or self.probe):
            call = asyncio.create_task(_wait_for(twin.call))
        else:
            call = asyncio.create_task(self._call(task, opened.client))
            self.asking[task.request.hash] = _Asked(task, call)
        self.out[call] = task
        call.add_done_callback(self._returned)

    async def _call(self, task: Task, client: Client) -> None:
        assert task.request.prompt
        await self.throttle.enter()
        try:
            if self.pause_error or task.is_withdrawn or (self.probe and task.work.id not in self.probes):
                return
            self.streak.sent(task)
            started = task.sent_at = time.monotonic()
            answers = self.throttle.answers
            answer = task.answer = await client.ask(task.request.prompt)
            task.latency_ms = round((time.monotonic() - started) * 1000)
            if isinstance(answer, CallError) and not answer.discarded:
                self._heed(task, answer)
                if answer.failure == "timeout":
                    self.throttle.timed_out(self.throttle.answers - answers)
            else:
                self.throttle.accepted()
                self.streak.replied(task, to_known_item=task.is_repeat)
                self._decide(excused=False)
                self.probe = None
        finally:
            self.throttle.leave()

    def _heed(self, task: Task, error: CallError) -> None:
        # Another version's model, settings or address must not stop the one in use. An outage is the server's.
        in_use = self.lease.orders.judge.spec
        is_in_use = _reached_as(task.builder.judge) == _reached_as(in_use)
        is_same_server = (task.builder.judge.provider, task.builder.judge.base_url) == (
            in_use.provider,
            in_use.base_url,
        )
        if error.action == "slow_down":
            self.throttle.refused(error.retry_after)
            self.last_error = error
            if self.throttle.hopeless or (error.retry_after or 0) > LONGEST_RETRY_AFTER:
                self.probe = "hold"
        elif error.action == "pause":
            if is_in_use:
                self.pause_error = error
            else:
                message = sentences.of_earlier_version(task.judge.version, error)
                task.answer = replace(error, action="fail", message=message)
        elif may_be_the_judges(error) and not task.is_repeat:
            if self.lease.is_rerouted(task):
                task.excused = True  # its address was mended while the call was under way
            elif is_in_use or (is_same_server and error.action == "retry"):
                self._blame(task, error)
        elif self.probe and not task.is_repeat:
            self.probe = "waiting item"  # this one was too long or was filtered, which shows nothing

    def _blame(self, task: Task, error: CallError) -> None:
        self.last_error, blame = error, self.streak.blame(task, error)
        if blame == "judge" or self.probe:
            task.excused, self.probe = True, self.probe or "waiting item"
            self._decide(excused=True)
        elif blame == "later":
            self.undecided.append(task)

    def _decide(self, *, excused: bool) -> None:
        for task in self.undecided:
            task.excused = excused
            if not any(task is each for each in self.out.values()):  # else it is about to return
                self.finished.append(task)
        self.undecided = []

    def _returned(self, call: asyncio.Task[None]) -> None:
        task = self.out.pop(call)
        if not call.cancelled() and (error := call.exception()):
            task.answer = CallError("retry", "internal", sentences.failed_on_call(error))
        if not any(task is each for each in self.undecided):
            self.finished.append(task)
        if self._batch_ready():
            self.arrived.set()

    def _recall(self, everything: bool, *, even_sent: bool) -> None:
        """Hand back the tasks that should not be sent any more."""
        cancelled = {run.id for run in self.lease.orders.runs.values() if run.cancelled}
        now = time.monotonic()
        for call, task in self.out.items():
            is_unwanted = everything or task.run.id in cancelled
            if task.sent_at is None:
                is_stale = task.is_withdrawn or self.lease.is_rerouted(task)
                if is_unwanted or is_stale or (self.probe and task.work.id not in self.probes):
                    call.cancel()
            elif (is_unwanted and even_sent) or (now - task.sent_at > STOP_SECONDS and self.lease.is_rerouted(task)):
                call.cancel()
