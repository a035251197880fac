"""What surrounds the pages: Streamlit's settings, the API, access control, and a worker beside the server."""

import asyncio
import os
import subprocess
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any

from starlette.middleware import Middleware
from starlette.routing import BaseRoute, Route
from streamlit import config

from judgeforge_core.api import app as api
from judgeforge_core.domain import acting
from judgeforge_core.domain.actors import SYSTEM
from judgeforge_core.services import upkeep
from judgeforge_core.services.setup import sign_ins, startup
from judgeforge_core.web import tabs
from judgeforge_core.web.auth import Access

MAX_UPLOAD_MB = 200
_STREAMLIT = {
    "browser.gatherUsageStats": False,
    "client.showErrorDetails": "none",
    "client.showErrorLinks": False,
    "client.toolbarMode": "viewer",
    "client.allowedOrigins": [],
    "client.disableDataExport": True,  # JudgeForge's own exports make formulas inert
    "global.disableWidgetStateDuplicationWarning": True,
    "logger.enableRich": False,
    "runner.magicEnabled": False,
    "runner.postScriptGC": False,
    "server.fileWatcherType": "none",
    "server.headless": True,
    "server.maxUploadSize": MAX_UPLOAD_MB,
    "server.trustedUserHeaders": {tabs.VISITOR_HEADER: "visitor"},
    "theme.baseFontSize": 15,
    "theme.headingFontSizes": ["2rem", "1.45rem", "1.2rem", "1.05rem", "1rem", "1rem"],
    "theme.metricValueFontSize": "1.8rem",
    "theme.light.primaryColor": "#0b6bcb",
    "theme.dark.primaryColor": "#2374cc",
}


@dataclass
class Options:
    with_worker: bool = True


options = Options()


def configure_streamlit() -> None:
    """Set Streamlit's options in code, so that they hold for an installed wheel and from any folder."""

    def apply() -> None:
        for name, value in _STREAMLIT.items():
            config.set_option(name, value)

    apply()
    config.on_config_parsed(apply, force_connect=True)


def routes() -> list[BaseRoute]:
    served = api.create()
    return [Route(pattern, served) for prefix in api.PATHS for pattern in (prefix, prefix + "/{rest:path}")]


def middleware() -> list[Middleware]:
    return [Middleware(Access)]


@asynccontextmanager
async def lifespan(_: Any) -> AsyncIterator[None]:
    acting.find_unnamed_with(tabs.find_actor)
    with acting.acting_as(SYSTEM):
        await asyncio.to_thread(startup.prepare)
        await asyncio.to_thread(upkeep.follow_time_zone)
        await asyncio.to_thread(sign_ins.follow_password)
    stop = threading.Event()
    keeper = threading.Thread(target=_keep_worker, args=(stop,), daemon=True)
    if options.with_worker:
        keeper.start()
    try:
        yield
    finally:
        stop.set()
        if options.with_worker:
            await asyncio.to_thread(keeper.join)


def _keep_worker(stop: threading.Event) -> None:
    """Start it again if it dies. Closing its stdin ends it, which also happens when this process is killed."""
    command = [sys.executable, "-P", "-m", "judgeforge_core", "worker", "--with-server"]
    while not stop.is_set():
        # Its own session: Ctrl-C goes to the server, which then ends the worker in good order.
        with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=os.name == "posix") as worker:
            while worker.poll() is None and not stop.wait(0.5):
                pass
            assert worker.stdin
            worker.stdin.close()
            with suppress(subprocess.TimeoutExpired):
                worker.wait(15)
            worker.kill()
        stop.wait(1)
