"""Carry a database's accounts and keys across a restore, which must neither lock people out nor let any back in."""

from collections.abc import Iterator
from contextlib import contextmanager

from judgeforge_core.store.postgres import db, migrations

_SINCE = "029_sign_in.sql"
# Rows of the backup keep their ids, which its other tables refer to.
_LAY_OVER = (
    """
    UPDATE accounts a SET issuer = NULL, subject = NULL, role = NULL, removed_at = now()
    FROM own_accounts o WHERE (o.issuer, o.subject) = (a.issuer, a.subject)
    """,
    """
    INSERT INTO accounts (
        name, name_key, role, created_at, removed_at, password_hash, issuer, subject, email, role_from_group,
        signed_in_at)
    SELECT name, name_key, role, created_at, removed_at, password_hash, issuer, subject, email, role_from_group,
           signed_in_at
    FROM own_accounts ORDER BY id
    ON CONFLICT (name_key) DO UPDATE SET
        role = excluded.role, removed_at = excluded.removed_at, password_hash = excluded.password_hash,
        issuer = excluded.issuer, subject = excluded.subject, role_from_group = excluded.role_from_group,
        email = excluded.email, signed_in_at = excluded.signed_in_at
    """,
    "DELETE FROM api_keys WHERE digest IN (SELECT digest FROM own_keys)",
    """
    UPDATE api_keys SET revoked_at = now()
    WHERE revoked_at IS NULL AND name_key IN (SELECT name_key FROM own_keys WHERE revoked_at IS NULL)
    """,
    """
    INSERT INTO api_keys (name, name_key, role, dataset, digest, created_by, created_at, last_used_at, revoked_at)
    SELECT name, name_key, role, dataset, digest, created_by, created_at, last_used_at, revoked_at
    FROM own_keys ORDER BY id
    """,
)


def exist() -> bool:
    sql = "SELECT EXISTS (SELECT FROM accounts) OR EXISTS (SELECT FROM api_keys)"
    return _SINCE in migrations.applied() and bool(db.value(sql))


@contextmanager
def kept() -> Iterator[None]:
    """Lay the present ones over those that the block loads. Within the caller's transaction."""
    if not exist():
        yield
        return
    db.run("CREATE TEMPORARY TABLE own_accounts ON COMMIT DROP AS TABLE accounts")
    db.run("CREATE TEMPORARY TABLE own_keys ON COMMIT DROP AS TABLE api_keys")
    yield
    for statement in _LAY_OVER:
        db.run(statement)
