"""The browsers that are signed in, each known by a digest of its cookie."""

from dataclasses import dataclass
from datetime import timedelta

from judgeforge_core.domain.actors import Role
from judgeforge_core.store.postgres import db


@dataclass(frozen=True)
class PasswordHash:
    salt: bytes
    hash: bytes


@dataclass(frozen=True)
class SignIn:
    """All are None for one by APP_PASSWORD."""

    account_id: int | None
    name: str | None
    role: Role | None


def add(digest: bytes, lifetime: timedelta, account_id: int | None) -> None:
    sql = "INSERT INTO sign_ins VALUES (%(digest)s, now() + %(lifetime)s, %(account)s)"
    db.run(sql, digest=digest, lifetime=lifetime, account=account_id)


def find(digest: bytes) -> SignIn | None:
    sql = """
        SELECT s.account_id, a.name, a.role FROM sign_ins s LEFT JOIN accounts a ON a.id = s.account_id
        WHERE s.digest = %(digest)s AND s.expires_at > now() AND a.removed_at IS NULL
    """
    return next(iter(db.objects(SignIn, sql, digest=digest)), None)


def remove_of(account_id: int) -> None:
    db.run("DELETE FROM sign_ins WHERE account_id = %(id)s", id=account_id)


def remove(digest: bytes) -> None:
    db.run("DELETE FROM sign_ins WHERE digest = %(digest)s", digest=digest)


def remove_expired() -> None:
    db.run("DELETE FROM sign_ins WHERE expires_at <= now()")


def password() -> PasswordHash | None:
    return next(iter(db.objects(PasswordHash, "SELECT salt, hash FROM sign_in_password")), None)


def replace_password(new: PasswordHash) -> None:
    """Remove every sign-in with the old one. Within the caller's transaction."""
    db.run("DELETE FROM sign_ins")
    db.run("DELETE FROM sign_in_password")
    db.run("INSERT INTO sign_in_password (salt, hash) VALUES (%(salt)s, %(hash)s)", salt=new.salt, hash=new.hash)
