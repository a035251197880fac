"""The command line's data: the API runs in this process, which also judges."""

import asyncio
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache
from threading import Event

from starlette.testclient import TestClient

from judgeforge.client import Client, OnProgress, Status
from judgeforge.errors import JudgeForgeError
from judgeforge_core.api import app
from judgeforge_core.domain.errors import UserError
from judgeforge_core.services.runs import runs
from judgeforge_core.services.setup import startup
from judgeforge_core.settings import home, secret, settings
from judgeforge_core.worker import foreground

_app = cache(app.create)


class LocalClient(Client):
    uses_workers = False

    def __init__(self, outage_wait: float | None) -> None:
        with _explained():
            startup.prepare()
            # Starlette's way to call an app without a socket. It has a thread of its own, so a loop may be running.
            http = TestClient(_app(), headers={"X-API-Key": secret("admin_api_key")})
            super().__init__(http, "DATABASE_URL" if settings().database_url else str(home()))
        self._outage_wait = outage_wait

    def need_judging(self) -> None:
        """This process judges."""

    def wait_for(self, run: int, on_progress: OnProgress) -> Status:
        interrupted = Event()

        async def report(status: runs.Status) -> None:
            if interrupted.is_set():
                raise asyncio.CancelledError  # the calls in flight are still stored
            on_progress(status.progress.done, status.progress.total)

        with _explained(), ThreadPoolExecutor(1, "judgeforge-judging") as thread:
            found = runs.get(run)
            try:
                work = thread.submit(asyncio.run, foreground.work_on(found, report, outage_wait=self._outage_wait))
                while not wait([work], 0.2).done:  # on Windows, Ctrl-C does not end a wait without a limit
                    pass
            except BaseException:
                interrupted.set()
                runs.cancel(found)
                raise
            work.result()
        return dict(self.get(f"/runs/{run}"))


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise JudgeForgeError(str(error)) from None
