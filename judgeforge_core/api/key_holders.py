"""Find the actor behind a request's key."""

import base64
import hmac
import time
from contextlib import suppress

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers

from judgeforge_core.domain.accounts import ADMIN_KEY, INGEST_KEY
from judgeforge_core.domain.actors import Actor
from judgeforge_core.services.setup import api_keys
from judgeforge_core.settings import secret


class KeyHolders:
    def __init__(self) -> None:
        self._trusted: dict[bytes, tuple[Actor, float]] = {}  # valid keys only, each until a time

    async def find(self, headers: Headers, *, also_as_authorization: bool) -> Actor | None:
        keys = _keys(headers, also_as_authorization=also_as_authorization)
        for name, actor in (("admin_api_key", ADMIN_KEY), ("ingest_api_key", INGEST_KEY)):
            if any(hmac.compare_digest(key, secret(name).encode()) for key in keys):
                return actor
        for key in keys:
            if key.startswith(api_keys.PREFIX.encode()) and (named := await self._named(key)):
                return named
        return None

    async def _named(self, key: bytes) -> Actor | None:
        asked_at = time.monotonic()
        if (known := self._trusted.get(key)) and asked_at < known[1]:
            return known[0]
        if actor := await run_in_threadpool(api_keys.actor_of, key):
            self._trusted[key] = (actor, asked_at + api_keys.TRUSTED_SECONDS)
        return actor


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
