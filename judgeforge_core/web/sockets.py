"""A websocket shows its cookie only once, when it opens. This ends it when its sign-in ends or its role changes."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from judgeforge_core.domain.actors import NOBODY, Actor
from judgeforge_core.domain.errors import UnavailableError
from judgeforge_core.web import tabs

CHECK_SECONDS = 1
REFUSED = 1008  # the protocol's code for a breach of policy


class SignedInSocket:
    """Checks the sign-in before each message from the browser, and every second while none comes."""

    def __init__(
        self, actor: Actor, look_again: Callable[[], Awaitable[Actor | None]], receive: Receive, send: Send
    ) -> None:
        self._tab = tabs.Tab(actor)
        self._look_again = look_again
        self._receive = receive
        self._send = send
        self._ended = False

    async def serve(self, app: ASGIApp, scope: Scope) -> None:
        with tabs.opened(self._tab, scope) as marked:
            await app(marked, self._receive_while_signed_in, self._send_while_signed_in)

    async def _receive_while_signed_in(self) -> Message:
        arriving = asyncio.ensure_future(self._receive())
        try:
            while not self._ended:
                arrived, _ = await asyncio.wait([arriving], timeout=CHECK_SECONDS)
                if arrived and arriving.result()["type"] != "websocket.receive":
                    return arriving.result()
                if await self._has_changed():
                    await self._close()
                elif arrived:
                    return arriving.result()
        finally:
            arriving.cancel()
        return {"type": "websocket.disconnect", "code": REFUSED}

    async def _send_while_signed_in(self, message: Message) -> None:
        if not self._ended:
            if not self._tab.actor.may("administer"):
                tabs.note_files(self._tab.actor, message.get("bytes") or b"")
            await self._send(message)

    async def _has_changed(self) -> bool:
        try:
            return await self._look_again() != self._tab.actor
        except UnavailableError:
            return False  # the page can neither read nor write meanwhile, and keeps its drafts

    async def _close(self) -> None:
        self._ended = True
        self._tab.actor = NOBODY  # for a page that is still running
        with suppress(OSError, RuntimeError):  # the browser left first; servers differ in how they say so
            await self._send({"type": "websocket.close", "code": REFUSED, "reason": "Signed out"})
