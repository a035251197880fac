"""Who may reach the pages, their websocket, uploads and media. The API checks its own keys."""

import ipaddress
from urllib.parse import quote, urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection, Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from judgeforge_core.api.app import PATHS as API_PATHS
from judgeforge_core.domain.accounts import THIS_COMPUTER
from judgeforge_core.domain.acting import acting_as
from judgeforge_core.domain.actors import SYSTEM, Actor
from judgeforge_core.domain.errors import UnavailableError
from judgeforge_core.services.setup import sign_ins
from judgeforge_core.settings import settings
from judgeforge_core.web import cookies, oidc, tabs
from judgeforge_core.web.passwords import Passwords, login_form
from judgeforge_core.web.sockets import REFUSED, SignedInSocket

RETRY_SECONDS = 3
_ONLY_LOCAL = "JudgeForge serves only this computer until it has an account, or APP_PASSWORD is set."
_OTHER_SITE = "This form came from another address. Behind a proxy, set JUDGEFORGE_PUBLIC_URL."
_STREAMLITS_OWN = "/static/"  # scripts and fonts, the same for everyone
# Even if some text were rendered by mistake, the browser would fetch nothing from another origin.
_HEADERS = {
    "content-security-policy": "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'none'",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


def is_loopback(host: str | None) -> bool:
    try:
        address = ipaddress.ip_address(host or "")
    except ValueError:
        return host == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


class Access:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self.needs_sign_in = sign_ins.are_configured()  # as last seen
        self.passwords = Passwords()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)

        request = HTTPConnection(scope)
        is_static = scope["path"].startswith(_STREAMLITS_OWN)
        try:
            with acting_as(SYSTEM):
                answer = await self._answer(request, receive)
        except UnavailableError:
            # An open page loads further scripts to say that the database is away.
            answer = None if is_static and scope["type"] == "http" else _database_away(request)

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                if self.needs_sign_in and not is_static:
                    headers["cache-control"] = "no-store"  # or a download would outlive its sign-in in a cache
                if isinstance(answer, Actor):
                    headers[tabs.VISITOR_HEADER] = sign_ins.mark(answer)  # an open tab watches it
            await send(message)

        if scope["type"] == "http":
            return await (answer if isinstance(answer, Response) else self.app)(scope, receive, send_guarded)
        if not isinstance(answer, Actor):
            return await send({"type": "websocket.close", "code": REFUSED})
        socket = SignedInSocket(answer, lambda: self._visitor(request), receive, send_guarded)
        return await socket.serve(self.app, scope)

    async def _answer(self, request: HTTPConnection, receive: Receive) -> Response | Actor | None:
        """An actor is let through to the pages, and None to the API."""
        path, is_http = request.scope["path"], request.scope["type"] == "http"
        if not is_http and not _same_origin(request):
            return Response(status_code=403)
        is_local = _is_local(request)
        # A path with a line break matches no route of the API, and would go on to the pages.
        is_api = is_http and path.isprintable() and any(f"{path}/".startswith(f"{prefix}/") for prefix in API_PATHS)
        if is_api and (is_local or self.needs_sign_in):
            return None
        try:
            actor = await self._visitor(request)
        except UnavailableError:
            if self.needs_sign_in or not is_local:
                raise
            actor = THIS_COMPUTER  # the page says that the database is away
        if actor == THIS_COMPUTER:
            if not is_local:
                return PlainTextResponse(_ONLY_LOCAL, 403)
            return RedirectResponse("/", 303) if is_http and path in ("/login", "/logout") else THIS_COMPUTER
        if is_api:
            return None
        if is_http and (answer := await self._sign_in_or_out(Request(request.scope, receive))):
            return answer
        if not actor:
            return await _ask_to_sign_in(request)
        if is_http and path == "/password":
            return await self.passwords.change(Request(request.scope, receive), actor)
        return actor if _may_fetch(actor, path) else PlainTextResponse("Your role does not allow this.", 403)

    async def _visitor(self, request: HTTPConnection) -> Actor | None:
        with acting_as(SYSTEM):
            actor = await run_in_threadpool(sign_ins.visitor, cookies.token(request))
        self.needs_sign_in = actor != THIS_COMPUTER
        return actor

    async def _sign_in_or_out(self, request: Request) -> Response | None:
        path = request.scope["path"]
        if request.method == "POST" and path in ("/login", "/password") and not _same_origin(request):
            return PlainTextResponse(_OTHER_SITE, 403)
        if path == "/login":
            return await self.passwords.login(request)
        if path in (oidc.START, oidc.CALLBACK) and settings().oidc_issuer:
            return await (oidc.start if path == oidc.START else oidc.finish)(request)
        if path == "/logout":
            await run_in_threadpool(sign_ins.sign_out, cookies.token(request))
            response = RedirectResponse("/login", 303)
            response.delete_cookie(cookies.COOKIE)
            return response
        return None


async def _ask_to_sign_in(request: HTTPConnection) -> Response:
    if "text/html" not in request.headers.get("accept", ""):
        return await login_form(401)
    wanted = f"{request.scope['path']}?{request.scope['query_string'].decode('latin-1')}".rstrip("?")
    return RedirectResponse("/login?next=" + quote(wanted, safe=""), 303)


def _may_fetch(actor: Actor, path: str) -> bool:
    """Streamlit serves uploads and media by itself, where no service checks the role."""
    if path.startswith("/_stcore/upload_file"):
        return actor.may("edit")
    if path.startswith("/media/"):
        return actor.may("administer") or tabs.was_offered(actor, path)
    return True


def _database_away(request: HTTPConnection) -> Response:
    """Nobody is let in unchecked. The cookie stays, so that a sign-out is made once it can be."""
    undone = "You are not signed out yet. " if request.scope["path"] == "/logout" else ""
    headers = {"Retry-After": str(RETRY_SECONDS), "Refresh": str(RETRY_SECONDS)}
    return PlainTextResponse(f"{undone}The database cannot be reached. This page tries again by itself.", 503, headers)


def _is_local(request: HTTPConnection) -> bool:
    """The Host must be local too: a web page can point its own name at 127.0.0.1. A proxy's clients are not."""
    if {"forwarded", "x-forwarded-for", "x-real-ip"} & set(request.headers):
        return False
    host = request.headers.get("host", "").lower()
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    return is_loopback(request.client.host if request.client else None) and is_loopback(name)


def _same_origin(request: HTTPConnection) -> bool:
    """Browsers let any site open a websocket or post a form, with the visitor's cookies."""
    origin = request.headers.get("origin")
    ours = (
        request.headers.get("host"),
        request.headers.get("x-forwarded-host"),
        urlsplit(settings().public_url).netloc,
    )
    return origin is None or origin.partition("://")[2] in ours
