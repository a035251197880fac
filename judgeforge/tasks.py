"""Put questions to the user's bot, several at a time."""

import asyncio
import contextvars
import copy
import inspect
import os
import threading
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from functools import cache
from typing import Any

from judgeforge.client import OnProgress
from judgeforge.rows import plain

Reply = dict[str, Any]  # `returned`, or `error`
_starting = threading.Lock()


def ask_all(task: Callable[[Any], object], inputs: Sequence[Any], at_once: int, on_progress: OnProgress) -> list[Reply]:
    """Give a reply for each input, in order. With `at_once` 1, a plain task stays on the caller's thread."""
    asker = _Asker(task)
    threads = ThreadPoolExecutor(at_once, "judgeforge-task")
    try:
        if at_once == 1:
            replies = []
            for given in inputs:
                replies.append(asker.ask(given))
                on_progress(len(replies), len(inputs))
            return replies
        asked = [threads.submit(contextvars.copy_context().run, asker.ask, given) for given in inputs]
        for done, future in enumerate(as_completed(asked), 1):
            future.result()
            on_progress(done, len(inputs))
        return [future.result() for future in asked]
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        asker.cancel()


class _Asker:
    def __init__(self, task: Callable[[Any], object]) -> None:
        self._task = task
        self._awaited: list[Future[tuple[object, BaseException | None]]] = []

    def ask(self, given: Any) -> Reply:
        try:
            returned = self._task(copy.deepcopy(given))  # a bot may append its answer to the messages
            if inspect.isawaitable(returned):
                returned = self._await(returned)
            return {"returned": plain(returned)}
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            return {"error": f"{type(error).__name__}: {error}".removesuffix(": ")}

    def cancel(self) -> None:
        for future in list(self._awaited):
            future.cancel()

    def _await(self, awaitable: Awaitable[object]) -> object:
        with _starting:
            loop = _loop(os.getpid())
        future = asyncio.run_coroutine_threadsafe(_outcome(awaitable), loop)
        self._awaited.append(future)
        returned, error = future.result()
        if error is not None:
            raise error
        return returned


async def _outcome(awaitable: Awaitable[object]) -> tuple[object, BaseException | None]:
    """Hand every exception over, since `SystemExit` would stop the loop."""
    try:
        return await awaitable, None
    except BaseException as error:
        return None, error


@cache
def _loop(process: int) -> asyncio.AbstractEventLoop:
    """One for the process's life: a bot's async client keeps connections that belong to the loop they were made in."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="judgeforge-tasks", daemon=True).start()
    return loop
