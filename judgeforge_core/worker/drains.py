"""A worker's drains, on an event loop of their own. However busy they are, the schedules' loop keeps time."""

import asyncio
import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Self

from judgeforge_core.domain.errors import ConflictError, UnavailableError
from judgeforge_core.worker.drain import STOP_SECONDS, drain

log = logging.getLogger(__name__)
# Never reached. Threads are made as they are needed, so that nothing waits for one that something else is blocked in.
MOST_THREADS = 10_000


class Drains:
    """Use it with `async with`. Leaving gives the calls under way their time to end."""

    def __init__(self, ending: threading.Event) -> None:
        self._ending = ending
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self._loop = self._runner.get_loop()
        self._loop.set_default_executor(ThreadPoolExecutor(MOST_THREADS))
        self._thread = threading.Thread(target=self._run, name="drains")
        self._left = asyncio.Event()
        self._running: dict[int, asyncio.Task[None]] = {}

    async def __aenter__(self) -> Self:
        self._thread.start()
        return self

    async def __aexit__(self, *error: object) -> None:
        self._loop.call_soon_threadsafe(self._left.set)
        await asyncio.to_thread(self._thread.join)

    def start(self, judge_id: int) -> None:
        """Have a judge drained, unless this worker is at it already."""
        self._loop.call_soon_threadsafe(self._start, judge_id)

    def _start(self, judge_id: int) -> None:
        if judge_id not in self._running and not self._ending.is_set():
            task = self._running[judge_id] = asyncio.create_task(_drain(judge_id, self._ending.is_set))
            task.add_done_callback(lambda _: self._running.pop(judge_id))

    def _run(self) -> None:
        with self._runner:
            self._runner.run(self._until_left())

    async def _until_left(self) -> None:
        await self._left.wait()
        if self._running:
            await asyncio.wait(self._running.values(), timeout=STOP_SECONDS + 2)


async def _drain(judge_id: int, stopping: Callable[[], bool]) -> None:
    """After a failure, the worker's next look finds the judge's rows again."""
    try:
        await drain(judge_id, stopping)
    except (UnavailableError, ConflictError):
        return
    except Exception:
        log.exception("The work of judge %s stopped, and will go on.", judge_id)
