"""Sign a browser in and out. Sign-ins are kept in the database, so every web process knows the same ones."""

import hashlib
import hmac
import json
import secrets
from datetime import timedelta

from judgeforge_core.domain import acting
from judgeforge_core.domain.accounts import SHARED_PASSWORD, THIS_COMPUTER, Account
from judgeforge_core.domain.actors import NOBODY, Actor
from judgeforge_core.domain.errors import InputError
from judgeforge_core.services import access
from judgeforge_core.services.setup.accounts import LOCK, hashed, matches
from judgeforge_core.settings import settings
from judgeforge_core.store import accounts, sign_ins
from judgeforge_core.store.postgres import db
from judgeforge_core.store.sign_ins import PasswordHash

LIFETIME = timedelta(days=14)


def visitor(token: str) -> Actor | None:
    """Tell who a browser is: its sign-in's actor, or whoever sits at this computer while nobody has to sign in."""
    return actor_of(token) or (None if are_configured() or has_accounts() else THIS_COMPUTER)


def are_configured() -> bool:
    return bool(settings().app_password or settings().oidc_issuer)


def has_accounts() -> bool:
    """Removed ones count too: removing the last must not let everybody in."""
    return accounts.any_ever()


def with_password(name: str, password: str) -> str | None:
    """Sign in, and give the token for the cookie, or None. An empty name stands for APP_PASSWORD."""
    account = None
    if name:
        account = accounts.find(name)
        known = accounts.password_hash(account.id) if account else None
        if matches(known, password) and account:
            with db.transaction():
                db.lock(LOCK)
                if accounts.password_hash(account.id) == known:  # it was not changed or removed meanwhile
                    return begin(account)
    elif (shared := settings().app_password) and hmac.compare_digest(password.encode(), shared.encode()):
        return begin(None)
    # What was typed as a name may be a password, so only an account's own name is logged.
    log(NOBODY, "Failed to sign in", account.name if account else "")
    return None


def begin(account: Account | None) -> str:
    """Sign in a browser that has proved who it is, and give the token for its cookie."""
    token = secrets.token_urlsafe(32)
    with db.transaction():
        if not sign_ins.password():  # a restore has emptied it
            follow_password()
        sign_ins.add(_digest(token), LIFETIME, account.id if account else None)
        if account:
            accounts.note_sign_in(account.id)
        log(account.actor if account else SHARED_PASSWORD, "Signed in")
    return token


def actor_of(token: str) -> Actor | None:
    """Tell who is signed in by this token, with the role that they have now."""
    found = sign_ins.find(_digest(token)) if token else None
    if not found:
        return None
    if found.name is None:
        return SHARED_PASSWORD
    return Actor(name=found.name, role=found.role, door="page", account_id=found.account_id) if found.role else None


def mark(actor: Actor) -> str:
    """Give a text that changes when a tab's person or role does."""
    return f"{actor.account_id or 0}-{actor.role}"


def end(token: str) -> None:
    if token:
        sign_ins.remove(_digest(token))


def sign_out(token: str) -> None:
    with db.transaction():
        if actor := actor_of(token):
            log(actor, "Signed out")
        end(token)


@access.needs("read", "label")
def has_own_password(actor: Actor) -> bool:
    return actor.account_id is not None and accounts.password_hash(actor.account_id) is not None


def change_password(actor: Actor, present: str, new: str) -> str:
    """Change the actor's own password. That ends all their sign-ins, so this gives the token of a new one."""
    with db.transaction():
        db.lock(LOCK)
        if actor.account_id is None or not matches(accounts.password_hash(actor.account_id), present):
            raise InputError("That is not your present password.")
        accounts.set_password_hash(actor.account_id, hashed(new))
        sign_ins.remove_of(actor.account_id)
        log(actor, "Changed their password")
        return begin(accounts.by_id(actor.account_id))


def log(actor: Actor, action: str, subject: str = "") -> None:
    with acting.acting_as(actor):
        access.log("sign-in", action, subject)


def follow_password() -> None:
    """End every sign-in if the password has changed, so that going back to the old one revives none."""
    if not settings().app_password:
        return
    with db.transaction():
        db.lock("password")
        known = sign_ins.password()
        if not known or known != _hashed(known.salt):
            sign_ins.replace_password(_hashed(secrets.token_bytes(16)))


def _digest(token: str) -> bytes:
    """Keyed, so that a token from a process that still has another password opens nothing here."""
    return hmac.digest(_key(), token.encode(), "sha256")


def _hashed(salt: bytes) -> PasswordHash:
    return PasswordHash(salt, hashlib.scrypt(_key(), salt=salt, n=2**14, r=8, p=5))


def _key() -> bytes:
    return json.dumps([settings().app_password, settings().session_secret]).encode()
