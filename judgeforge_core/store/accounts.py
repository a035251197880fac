"""Accounts, with their passwords' hashes and their identities."""

from judgeforge_core.domain.accounts import Account, Identity
from judgeforge_core.domain.actors import Role
from judgeforge_core.domain.text import name_key
from judgeforge_core.store.postgres import db

_SELECT = """
    SELECT id, name, role, issuer, subject, email, role_from_group, created_at, signed_in_at, removed_at FROM accounts
"""


def _one(condition: str, **values: object) -> Account | None:
    return next(iter(db.objects(Account, f"{_SELECT} WHERE {condition}", **values)), None)


def find(name: str) -> Account | None:
    """Find one by name, also if it was removed."""
    return _one("name_key = %(key)s", key=name_key(name))


def by_id(account_id: int) -> Account:
    return db.objects(Account, f"{_SELECT} WHERE id = %(id)s", id=account_id)[0]


def of_identity(identity: Identity) -> Account | None:
    return _one("issuer = %(issuer)s AND subject = %(subject)s", issuer=identity.issuer, subject=identity.subject)


def listing() -> list[Account]:
    return db.objects(Account, f"{_SELECT} ORDER BY name_key")


def any_ever() -> bool:
    return bool(db.value("SELECT EXISTS (SELECT FROM accounts)"))


def create(name: str, identity: Identity | None = None) -> int:
    """Add one that has no role and no password yet."""
    sql = """
        INSERT INTO accounts (name, name_key, issuer, subject, email)
        VALUES (%(name)s, %(key)s, %(issuer)s, %(subject)s, %(email)s) RETURNING id
    """
    issuer, subject, email = (identity.issuer, identity.subject, identity.email) if identity else (None, None, None)
    return int(db.value(sql, name=name, key=name_key(name), issuer=issuer, subject=subject, email=email))


def set_role(account_id: int, role: Role | None, *, from_group: bool = False) -> None:
    """Give it a role, which also brings a removed one back."""
    sql = "UPDATE accounts SET role = %(role)s, role_from_group = %(from_group)s, removed_at = NULL WHERE id = %(id)s"
    db.run(sql, id=account_id, role=role, from_group=from_group)


def password_hash(account_id: int) -> str | None:
    found: str | None = db.value("SELECT password_hash FROM accounts WHERE id = %(id)s", id=account_id)
    return found


def set_password_hash(account_id: int, hashed: str) -> None:
    db.run("UPDATE accounts SET password_hash = %(hash)s WHERE id = %(id)s", id=account_id, hash=hashed)


def note_sign_in(account_id: int) -> None:
    db.run("UPDATE accounts SET signed_in_at = now() WHERE id = %(id)s", id=account_id)


def remove(account_id: int) -> None:
    db.run("UPDATE accounts SET removed_at = now(), role = NULL, password_hash = NULL WHERE id = %(id)s", id=account_id)
