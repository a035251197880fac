"""What the worker does by the clock, and the long jobs that pages hand it."""

import asyncio
import threading
import time
from collections.abc import Callable
from contextlib import suppress

import procrastinate
from procrastinate import JobContext
from procrastinate.exceptions import AlreadyEnqueued

from judgeforge_core.domain.errors import UnavailableError
from judgeforge_core.domain.runs import Run
from judgeforge_core.services import upkeep
from judgeforge_core.services.catalog import segments
from judgeforge_core.services.lab import tuning
from judgeforge_core.services.lab.tries import lifecycle, work
from judgeforge_core.services.monitoring.problems import round_work
from judgeforge_core.services.runs import runs
from judgeforge_core.services.runs.runs import Status
from judgeforge_core.worker.standstill import Standstill

# Each may hold a connection to the database.
BOTS_AT_ONCE = 3  # for each part of the upkeep
LONG_JOBS_AT_ONCE = 8  # of each kind
WAIT_FOR_ROOM_SECONDS = 3


def add_to(app: procrastinate.App, ending: threading.Event) -> None:
    _add_upkeep(app, ending)
    _add_long_jobs(app, ending)


def _add_upkeep(app: procrastinate.App, ending: threading.Event) -> None:
    turns = {name: asyncio.Semaphore(BOTS_AT_ONCE) for name in upkeep.PARTS}
    turns["week"] = turns["review"]  # so it comes after the bots' reviews, and finds their reports stored

    @app.task(name="upkeep")
    async def do_part(part: str, dataset_id: int | None) -> None:
        async with turns[part]:
            if not ending.is_set():
                await asyncio.to_thread(upkeep.do_and_tell, part, dataset_id)

    @app.periodic(cron="* * * * *")
    @app.task(name="sweep", queueing_lock="sweep", lock="sweep")
    def sweep(timestamp: int) -> None:
        upkeep.sweep(upkeep.queue_part)

    @app.periodic(cron="* * * * * */5")
    @app.task(name="conversations", queueing_lock="conversations", lock="conversations")
    def queue_conversations(timestamp: int) -> None:
        upkeep.queue_quiet_conversations()

    @app.periodic(cron="* * * * * */10")
    @app.task(name="explanations", queueing_lock="explanations", lock="explanations")
    def tend_search(timestamp: int) -> None:
        upkeep.tend_search(ending.is_set)

    @app.periodic(cron="* * * * * */10")
    @app.task(name="expiry", queueing_lock="expiry", lock="expiry")
    def expire_and_delete(timestamp: int) -> None:
        upkeep.expire_and_delete(ending.is_set)

    @app.periodic(cron="*/10 * * * *")
    @app.task(name="review", queueing_lock="review", lock="review")
    def review(timestamp: int) -> None:
        upkeep.review(upkeep.queue_part)


def _add_long_jobs(app: procrastinate.App, ending: threading.Event) -> None:
    def long_job(name: str) -> Callable[[Callable[..., None]], None]:
        """One that finds no room goes back to the queue, where it outlives this worker."""
        room = asyncio.Semaphore(LONG_JOBS_AT_ONCE)

        def add(carry_out: Callable[..., None]) -> None:
            @app.task(name=name, pass_context=True)
            async def job(context: JobContext, /, **arguments: int) -> None:
                if room.locked():
                    later = app.configure_task(
                        name, queueing_lock=context.job.queueing_lock, schedule_in={"seconds": WAIT_FOR_ROOM_SECONDS}
                    )
                    with suppress(AlreadyEnqueued):
                        await later.defer_async(**arguments)
                    return
                async with room:
                    await asyncio.to_thread(carry_out, **arguments)

        return add

    def wait_for(run: Run) -> Status:
        """The drain jobs do the work. A held judge is waited for as long as a command would."""
        standstill = Standstill()
        while (status := runs.status(run)).state == "running" or status.held:
            if not status.held:
                standstill.reset()
            elif standstill.held_too_long(status):
                break
            if ending.is_set():
                raise UnavailableError("The worker was stopped.")
            time.sleep(0.5)
        return status

    @long_job("tune")
    def tune(tuning_id: int) -> None:
        tuning.carry_out(tuning_id, wait_for)

    @long_job("discover")
    def discover(round_id: int, turn: int) -> None:
        round_work.carry_out(round_id, turn, ending.is_set)

    @long_job("try")
    def answer_questions(try_id: int) -> None:
        work.carry_out(try_id, ending.is_set)

    @app.periodic(cron="* * * * * */10")
    @app.task(name="tries", queueing_lock="tries", lock="tries")
    def wake_tries(timestamp: int) -> None:
        lifecycle.wake_abandoned()

    @long_job("segments")
    def rebuild_segments(dataset_id: int) -> None:
        segments.rebuild(dataset_id)
