"""Check a request's key and size before its body is read."""

import base64
import hmac
from contextlib import suppress

from fastapi import HTTPException
from fastapi.responses import JSONResponse, Response
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from judgeforge_core.api import otlp, otlp_replies
from judgeforge_core.domain.traces import MAX_REQUEST_MB
from judgeforge_core.services.catalog import splits
from judgeforge_core.settings import secret

MAX_BODY_MB = 32
MAX_IMPORT_MB = 2048
# What the ingest key may POST to.
INGEST_PATHS = {"/api/ingest", "/api/feedback", "/api/public/scores", *otlp.PATHS}
_NO_KEY = "Send a valid key in the X-API-Key header. `judgeforge keys` prints the keys."
_WRONG_KEY = "The ingest key can only POST /api/ingest, traces and feedback. Use ADMIN_API_KEY."


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "")
        if scope["type"] != "http" or not path.startswith(("/api/", "/v1/")) or path == "/api/health":
            return await self.app(scope, receive, send)
        headers = Headers(scope=scope)
        ingesting = scope["method"] == "POST" and path in INGEST_PATHS
        keys = _keys(headers, also_as_authorization=ingesting)
        is_admin, is_bot = _has_key(keys, "admin_api_key"), _has_key(keys, "ingest_api_key")
        megabytes = _most_megabytes(path)
        too_large = f"The request is larger than the limit of {megabytes} MB."
        left = megabytes * 2**20
        is_too_large = int(headers.get("content-length") or 0) > left

        refusal: Response | None = None
        if ingesting and path in otlp.PATHS:
            if not (is_admin or is_bot) or is_too_large:
                refusal = await otlp_replies.refusal(headers, "too_large" if is_admin or is_bot else "key")
        elif scope["method"] == "POST" and path.startswith("/v1/"):
            refusal = await otlp_replies.refusal(headers, "address")
        elif not (is_admin or is_bot):
            refusal = JSONResponse({"detail": _NO_KEY}, 401)
        elif not (is_admin or ingesting):
            refusal = JSONResponse({"detail": _WRONG_KEY}, 403)
        elif is_too_large:
            refusal = JSONResponse({"detail": too_large}, 413)
        if refusal:
            return await refusal(scope, receive, send)

        async def counted() -> Message:
            nonlocal left
            message = await receive()
            left -= len(message.get("body", b""))
            if left < 0:
                raise HTTPException(413, too_large)
            return message

        splits.enter_by("API")
        scope.setdefault("state", {})["is_admin"] = is_admin
        return await self.app(scope, counted, send)


def _most_megabytes(path: str) -> int:
    if path in otlp.PATHS:
        return MAX_REQUEST_MB
    return MAX_IMPORT_MB if path.startswith(("/api/import", "/api/evaluations")) else MAX_BODY_MB


def _keys(headers: Headers, *, also_as_authorization: bool) -> list[bytes]:
    """List what may be a key. Some SDKs can only send a bearer token, or Basic's password."""
    keys = [headers.get("x-api-key", "").encode("latin-1")]
    scheme, _, credentials = headers.get("authorization", "").strip().partition(" ")
    if also_as_authorization and scheme.lower() == "bearer":
        keys.append(credentials.strip().encode("latin-1"))
    elif also_as_authorization and scheme.lower() == "basic":
        with suppress(ValueError):
            keys.append(base64.b64decode(credentials).partition(b":")[2])
    return keys


def _has_key(keys: list[bytes], name: str) -> bool:
    return any(hmac.compare_digest(key, secret(name).encode()) for key in keys)
