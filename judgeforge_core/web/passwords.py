"""The forms that take a password: `/login` and `/password`."""

import asyncio
from urllib.parse import parse_qsl

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response

from judgeforge_core.domain.actors import Actor
from judgeforge_core.domain.errors import InputError
from judgeforge_core.services.setup import sign_ins
from judgeforge_core.settings import settings
from judgeforge_core.web import cookies, tries
from judgeforge_core.web.login_page import login_page, notice_page, password_page

MAX_FORM_BYTES = 10_000
HASHES_AT_ONCE = 2  # each takes 64 MB
_BROWSER_COOKIE = "judgeforge_browser"
_YEAR = 365 * 24 * 3600
_TOO_MANY = "Too many tries. Wait a minute."
_RETRY = {"Retry-After": str(tries.TRIES_SECONDS)}


async def login_form(status: int = 200, problem: str = "", name: str = "") -> Response:
    asks_name = not settings().app_password or await run_in_threadpool(sign_ins.has_accounts)
    return HTMLResponse(login_page(problem, asks_name=asks_name, name=name), status, _RETRY if status == 429 else None)


class Passwords:
    def __init__(self) -> None:
        self._tries = tries.Tries()
        self._hashing = asyncio.Semaphore(HASHES_AT_ONCE)

    async def login(self, request: Request) -> Response:
        if request.method != "POST":
            return await login_form()
        if (form := await _form(request)) is None:
            return _too_long()
        name = form.get("name", "").strip()
        counts = _counts(request, name)
        if not self._tries.take(counts):
            return await login_form(429, _TOO_MANY, name)
        async with self._hashing:
            token = await run_in_threadpool(sign_ins.with_password, name, form.get("password", ""))
        if not token:
            return await login_form(401, "The name or the password is wrong." if name else "That is not the password.")
        self._tries.give_back(counts)
        response = cookies.onward(request.query_params.get("next", "/"))
        await run_in_threadpool(cookies.hand_over, request, response, token)
        cookies.put(request, response, _BROWSER_COOKIE, tries.browser_cookie(name), _YEAR)
        return response

    async def change(self, request: Request, actor: Actor) -> Response:
        if not await run_in_threadpool(sign_ins.has_own_password, actor):
            return HTMLResponse(notice_page("No password", "You have no password of your own here.", "/", "Back"), 404)
        if request.method != "POST":
            return HTMLResponse(password_page(actor.name))
        if (form := await _form(request)) is None:
            return _too_long()
        new, counts = form.get("new", ""), _counts(request, actor.name)
        if new != form.get("again", ""):
            return HTMLResponse(password_page(actor.name, "The two new passwords differ."), 422)
        if not self._tries.take(counts):
            return HTMLResponse(password_page(actor.name, _TOO_MANY), 429, _RETRY)
        try:
            async with self._hashing:
                token = await run_in_threadpool(sign_ins.change_password, actor, form.get("password", ""), new)
        except InputError as error:
            return HTMLResponse(password_page(actor.name, str(error)), 422)
        self._tries.give_back(counts)
        done = notice_page("Password changed", "Your other browsers are signed out.", "/", "Back to JudgeForge")
        return await run_in_threadpool(cookies.hand_over, request, HTMLResponse(done), token)


def _counts(request: Request, name: str) -> tries.Counts:
    return tries.counts(request.client.host if request.client else "", name, request.cookies.get(_BROWSER_COOKIE, ""))


async def _form(request: Request) -> dict[str, str] | None:
    """None if it is too long."""
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_FORM_BYTES:
            return None
    return dict(parse_qsl(body.decode(errors="replace")))


def _too_long() -> Response:
    return PlainTextResponse("That is too long for a password.", 413)
