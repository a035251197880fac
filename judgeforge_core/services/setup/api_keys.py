"""Make, list and revoke named API keys, and find whose a key is."""

import hashlib
import secrets
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from judgeforge_core.domain import acting
from judgeforge_core.domain.accounts import ApiKey, NewKey
from judgeforge_core.domain.actors import Actor
from judgeforge_core.domain.errors import CannotStoreError, ConflictError, ForbiddenError, NotFoundError
from judgeforge_core.domain.text import clean, name_key, shorten
from judgeforge_core.services import access
from judgeforge_core.store import api_keys
from judgeforge_core.store.postgres import db, intake

PREFIX = "jf_"
# A server trusts a key that it has looked up for this long, so that a busy bot's requests need no query.
TRUSTED_SECONDS = 0.5
_USE_NOTED_EVERY = timedelta(minutes=1)


@access.needs("administer")
def listing() -> list[ApiKey]:
    return api_keys.listing()


@access.needs("administer")
def add(name: str, role: str, dataset: str | None = None) -> tuple[ApiKey, str]:
    """Make a key, and give it with its secret, which is not stored."""
    new, secret = NewKey.parse(name=name, role=role, dataset=dataset), PREFIX + secrets.token_urlsafe(32)
    with db.transaction():
        key = api_keys.add(new, _digest(secret.encode()), acting.current().name)
        if not key:
            raise ConflictError(f"There is a key named '{new.name}' already. Revoke it, or choose another name.")
        access.log("edit", f"Made an API key as {key.role}", key.name)
    return key, secret


@access.needs("administer")
def revoke(name: str) -> ApiKey:
    """Once this returns, no server takes the key."""
    with db.transaction():
        key = api_keys.revoke(name)
        if not key:
            raise NotFoundError(f"There is no key named '{shorten(clean(name))}' in use.")
        access.log("deletion", "Revoked an API key", key.name)
    time.sleep(TRUSTED_SECONDS)
    return key


def actor_of(secret: bytes) -> Actor | None:
    with intake.transaction():  # refused during a restore, where it would wait to the end
        key = api_keys.in_use(_digest(secret))
    if not key:
        return None
    if not key.last_used_at or datetime.now(UTC) - key.last_used_at > _USE_NOTED_EVERY:
        with suppress(CannotStoreError):  # reading goes on while the disk is full
            api_keys.note_use(key.id)
    return key.actor


def dataset_to_send_to(named: str | None) -> str | None:
    """Give the dataset that a request names, or its key's own. A key that has one may name no other."""
    own = acting.current().only_dataset
    if own and named and name_key(named) != name_key(own):
        raise ForbiddenError(f"This key can only send to the dataset '{own}'. Name that one, or none.")
    return own or named


def _digest(secret: bytes) -> bytes:
    """A key is 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(secret).digest()
