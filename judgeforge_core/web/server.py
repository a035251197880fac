"""`judgeforge serve`: pages and API on one port."""

import contextvars
import runpy
import signal
import socket
import sys

import uvicorn
from streamlit import config

from judgeforge_core.domain.errors import SetupError
from judgeforge_core.services.setup import sign_ins, startup
from judgeforge_core.settings import APP_FOLDER
from judgeforge_core.web import wiring
from judgeforge_core.web.auth import is_loopback


def listen(host: str, port: int) -> socket.socket:
    """Open the port. Call it before anything slow is started, so that a taken port is reported at once."""
    if not (is_loopback(host) or sign_ins.are_configured()):
        startup.prepare()
        if not sign_ins.has_accounts():
            raise SetupError(
                f"Add an account (`judgeforge users add NAME --role admin`) or set APP_PASSWORD before serving on "
                f"{host}: without a sign-in, only this computer is served."
            )
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        raise SetupError(f"Cannot listen on {host}:{port} ({error.strerror}). Choose another with --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(listener: socket.socket, *, with_worker: bool) -> None:
    wiring.options.with_worker = with_worker
    # After each word with Postgres, a request waits so long for a thread that computes, such as an import's.
    sys.setswitchinterval(0.0005)
    host, port = listener.getsockname()[:2]
    config.set_option("server.port", port)
    app = runpy.run_path(str(APP_FOLDER / "streamlit_app.py"))["app"]

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            if self.started:
                shown = "localhost" if host in ("0.0.0.0", "::", "::1") else host
                print(f"JudgeForge is at http://{shown}:{port}  (Ctrl-C stops it)", flush=True)

    # uvicorn raises the signal again once it has shut down; ending by `exit` lets Postgres be stopped too.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: sys.exit(0))
    server = Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=5, lifespan="on"))
    # In an empty context, or every request would inherit the actor of the command that started the server.
    contextvars.Context().run(server.run, [listener])
