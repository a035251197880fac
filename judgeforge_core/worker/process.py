"""The worker: procrastinate's jobs and schedules, restarted whenever the database has been away."""

import asyncio
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import procrastinate
import psycopg
from procrastinate.jobs import Status

from judgeforge_core.domain.errors import ConflictError, UnavailableError
from judgeforge_core.services import upkeep
from judgeforge_core.worker import schedules
from judgeforge_core.worker.drain import STOP_SECONDS
from judgeforge_core.worker.drains import MOST_THREADS, Drains

log = logging.getLogger(__name__)
# Never reached, so that no schedule waits for a slot. `schedules` limits each kind of heavy job.
JOBS_AT_ONCE = 10_000
LOOK_SECONDS = 1.0
RESTART_SECONDS = 2.0


def work(*, until_stdin_closes: bool = False) -> None:
    """Run until SIGINT or SIGTERM. A worker that `serve` started also ends when `serve` is gone, however it went."""
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s worker: %(message)s")
    logging.getLogger().handlers[0].addFilter(_worth_saying)
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    if until_stdin_closes:
        threading.Thread(target=_watch_pipe, args=(_take_stdin(), stop), daemon=True).start()
    # Async psycopg cannot use the loop that Windows has by default.
    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop if sys.platform == "win32" else None) as runner:
        runner.run(keep_working(stop))


async def keep_working(stop: threading.Event) -> None:
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(MOST_THREADS))
    while not stop.is_set():
        try:
            await _work_while_connected(stop)
        except (UnavailableError, ConflictError, procrastinate.exceptions.ConnectorException) as error:
            log.warning("Waiting for the database: %s", _why(error.__cause__ or error))
        except Exception:  # such as a table that a restore has just replaced
            log.exception("Starting again after an error")
        if not stop.is_set():
            await asyncio.sleep(RESTART_SECONDS)


def _why(error: BaseException) -> str:
    if isinstance(error, psycopg.errors.ForeignKeyViolation | psycopg.errors.InternalError_):
        return "it changed under this worker, as in a restore. The worker starts again."
    return str(error).strip().partition("\n")[0]


async def _work_while_connected(stop: threading.Event) -> None:
    ending = threading.Event()
    address = await asyncio.to_thread(upkeep.queue_address)
    async with Drains(ending) as drains, _app(address, drains, ending).open_async() as app:
        worker = asyncio.create_task(
            app.run_worker_async(
                concurrency=JOBS_AT_ONCE,
                fetch_job_polling_interval=LOOK_SECONDS,
                update_heartbeat_interval=3,
                stalled_worker_timeout=upkeep.STALLED_SECONDS,
                shutdown_graceful_timeout=STOP_SECONDS + 2,
                delete_jobs="always",
                install_signal_handlers=False,
            )
        )
        loops = [
            asyncio.create_task(_repeat(step)) for step in (upkeep.wake_judges_with_work, upkeep.settle_quiet_traces)
        ]
        try:
            while not (stop.is_set() or worker.done()):
                ended, _ = await asyncio.wait([worker, *loops], timeout=LOOK_SECONDS, return_when="FIRST_COMPLETED")
                await asyncio.gather(*ended)
        finally:
            ending.set()
            for task in (worker, *loops):
                task.cancel()
            await asyncio.gather(*loops, return_exceptions=True)
            with suppress(asyncio.CancelledError):
                await worker


async def _repeat(step: Callable[[], bool | None]) -> None:
    """Do a step each second, and at once again if it says that more is due. A job each time would cost more than it."""
    while True:
        if not await asyncio.to_thread(step):
            await asyncio.sleep(LOOK_SECONDS)


def _app(address: str, drains: Drains, ending: threading.Event) -> procrastinate.App:
    connector = procrastinate.PsycopgConnector(
        conninfo=address, configure=upkeep.configure_queue_session, min_size=1, timeout=5
    )
    app = procrastinate.App(connector=connector)

    @app.task(name="drain")
    async def drain_judge(judge_id: int) -> None:
        drains.start(judge_id)

    @app.periodic(cron="* * * * * */10")
    @app.task(name="recover", queueing_lock="recover")
    async def recover(timestamp: int) -> None:
        for job in await app.job_manager.get_stalled_jobs(seconds_since_heartbeat=upkeep.STALLED_SECONDS):
            await app.job_manager.finish_job(job, Status.FAILED, delete_job=True)
        await app.job_manager.prune_stalled_workers(upkeep.STALLED_SECONDS * 30)
        await asyncio.to_thread(upkeep.settle_juries)

    schedules.add_to(app, ending)
    return app


def _worth_saying(record: logging.LogRecord) -> bool:
    """An outage or a restore gets our one line, in place of a traceback from each of procrastinate's tasks."""
    error = record.exc_info[1] if record.exc_info else None
    away = UnavailableError | ConflictError | procrastinate.exceptions.ConnectorException | psycopg.OperationalError
    outage = isinstance(error, away)
    return not (outage or record.name in ("psycopg.pool", "procrastinate.blueprints"))


def _take_stdin() -> int:
    """Move the pipe to a descriptor of its own, and leave the null device as stdin.

    On Windows, loading scipy or numpy inspects stdin, and that waits for as long as another thread reads the pipe.
    """
    pipe, null = os.dup(0), os.open(os.devnull, os.O_RDONLY)
    os.dup2(null, 0)
    os.close(null)
    return pipe


def _watch_pipe(pipe: int, stop: threading.Event) -> None:
    while os.read(pipe, 1024):
        pass
    stop.set()
