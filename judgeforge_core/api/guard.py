"""Check a request's key and size before its body is read."""

import hmac

from fastapi import HTTPException
from fastapi.responses import JSONResponse
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from judgeforge_core.services.catalog import splits
from judgeforge_core.settings import secret

MAX_BODY_MB = 32
MAX_IMPORT_MB = 2048


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "")
        if scope["type"] != "http" or not path.startswith("/api/") or path == "/api/health":
            return await self.app(scope, receive, send)
        headers = Headers(scope=scope)
        megabytes = MAX_IMPORT_MB if path.startswith("/api/import") else MAX_BODY_MB
        too_large = (413, f"The request is larger than the limit of {megabytes} MB.")
        left = megabytes * 2**20
        refusal = _refusal(
            headers.get("x-api-key", ""),
            scope["method"] == "POST" and path in ("/api/ingest", "/api/feedback", "/api/public/scores"),
        )
        if refusal or int(headers.get("content-length") or 0) > left:
            status, detail = refusal or too_large
            return await JSONResponse({"detail": detail}, status)(scope, receive, send)

        async def counted() -> Message:
            nonlocal left
            message = await receive()
            left -= len(message.get("body", b""))
            if left < 0:
                raise HTTPException(*too_large)
            return message

        splits.enter_by("API")
        scope.setdefault("state", {})["is_admin"] = _is_key(headers.get("x-api-key", ""), "admin_api_key")
        return await self.app(scope, counted, send)


def _is_key(key: str, name: str) -> bool:
    return hmac.compare_digest(key.encode("latin-1"), secret(name).encode())


def _refusal(key: str, ingesting: bool) -> tuple[int, str] | None:
    if _is_key(key, "admin_api_key"):
        return None
    if _is_key(key, "ingest_api_key"):
        return None if ingesting else (403, "The ingest key can only POST /api/ingest. Use ADMIN_API_KEY.")
    return (401, "Send a valid key in the X-API-Key header. `judgeforge keys` prints the keys.")
