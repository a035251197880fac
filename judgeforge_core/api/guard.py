"""Check a request's key and size before its body is read, and name its actor."""

from fastapi import HTTPException
from fastapi.responses import JSONResponse, Response
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from judgeforge_core.api import otlp, otlp_replies
from judgeforge_core.api.key_holders import KeyHolders
from judgeforge_core.domain.acting import acting_as
from judgeforge_core.domain.actors import SYSTEM, Actor
from judgeforge_core.domain.errors import UnavailableError
from judgeforge_core.domain.traces import MAX_REQUEST_MB
from judgeforge_core.services.catalog import splits

MAX_BODY_MB = 32
MAX_IMPORT_MB = 2048
# What an ingest key may POST to.
INGEST_PATHS = {"/api/ingest", "/api/feedback", "/api/public/scores", *otlp.PATHS}
_NO_KEY = "Send a valid key in the X-API-Key header. Make one on the Team page, or run `judgeforge keys`."
_ONLY_INGEST = "The ingest key can only POST /api/ingest, traces and feedback. Use a key with a role, or ADMIN_API_KEY."
_NO_INGEST = "Only an ingest key, or an analyst's or an admin's, may send items, traces and feedback."
_KEY_UNCHECKED = "The database cannot be reached, so the key cannot be checked. Try again."


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self.holders = KeyHolders()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "")
        if scope["type"] != "http" or not path.startswith(("/api/", "/v1/")):
            return await self.app(scope, receive, send)
        with acting_as(SYSTEM):
            if path == "/api/health":
                return await self.app(scope, receive, send)
            admitted = await self._admit(scope["method"], path, Headers(scope=scope))
        if isinstance(admitted, Response):
            return await admitted(scope, receive, send)
        left = _most_megabytes(path) * 2**20

        async def counted() -> Message:
            nonlocal left
            message = await receive()
            left -= len(message.get("body", b""))
            if left < 0:
                raise HTTPException(413, _too_large(path))
            return message

        splits.enter_by("API")
        with acting_as(admitted):
            return await self.app(scope, counted, send)

    async def _admit(self, method: str, path: str, headers: Headers) -> Actor | Response:
        """Give the key's actor, or the refusal."""
        ingesting = method == "POST" and path in INGEST_PATHS
        exporting = ingesting and path in otlp.PATHS
        if method == "POST" and path.startswith("/v1/") and not exporting:
            return await otlp_replies.refusal(headers, "address")
        try:
            actor = await self.holders.find(headers, also_as_authorization=ingesting)
        except UnavailableError:
            if exporting:
                return otlp_replies.try_again(headers, _KEY_UNCHECKED)
            return JSONResponse({"detail": _KEY_UNCHECKED}, 503, {"Retry-After": "2"})
        if not actor:
            return await otlp_replies.refusal(headers, "key") if exporting else _refusal(401, _NO_KEY)
        if ingesting and not actor.may("ingest"):
            return otlp_replies.forbidden(headers, _NO_INGEST) if exporting else _refusal(403, _NO_INGEST)
        if not ingesting and actor.role == "ingest":
            return _refusal(403, _ONLY_INGEST)
        if int(headers.get("content-length") or 0) > _most_megabytes(path) * 2**20:
            return await otlp_replies.refusal(headers, "too_large") if exporting else _refusal(413, _too_large(path))
        return actor


def _refusal(status: int, detail: str) -> Response:
    return JSONResponse({"detail": detail}, status)


def _too_large(path: str) -> str:
    return f"The request is larger than the limit of {_most_megabytes(path)} MB."


def _most_megabytes(path: str) -> int:
    if path in otlp.PATHS:
        return MAX_REQUEST_MB
    return MAX_IMPORT_MB if path.startswith(("/api/import", "/api/evaluations")) else MAX_BODY_MB
