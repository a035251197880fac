"""Named API keys, each known by its digest."""

from judgeforge_core.domain.accounts import ApiKey, NewKey
from judgeforge_core.domain.text import name_key
from judgeforge_core.store.postgres import db

_COLUMNS = "id, name, role, dataset, created_by, created_at, last_used_at, revoked_at"


def add(new: NewKey, digest: bytes, created_by: str) -> ApiKey | None:
    """None if a key in use has that name."""
    sql = f"""
        INSERT INTO api_keys (name, name_key, role, dataset, digest, created_by)
        VALUES (%(name)s, %(key)s, %(role)s, %(dataset)s, %(digest)s, %(by)s)
        ON CONFLICT DO NOTHING RETURNING {_COLUMNS}
    """
    added = db.objects(ApiKey, sql, **new.model_dump(), key=name_key(new.name), digest=digest, by=created_by)
    return next(iter(added), None)


def listing() -> list[ApiKey]:
    return db.objects(ApiKey, f"SELECT {_COLUMNS} FROM api_keys ORDER BY revoked_at IS NOT NULL, name_key, id")


def in_use(digest: bytes) -> ApiKey | None:
    sql = f"SELECT {_COLUMNS} FROM api_keys WHERE digest = %(digest)s AND revoked_at IS NULL"
    return next(iter(db.objects(ApiKey, sql, digest=digest)), None)


def note_use(key_id: int) -> None:
    db.run("UPDATE api_keys SET last_used_at = now() WHERE id = %(id)s", id=key_id)


def revoke(name: str) -> ApiKey | None:
    sql = f"UPDATE api_keys SET revoked_at = now() WHERE name_key = %(key)s AND revoked_at IS NULL RETURNING {_COLUMNS}"
    return next(iter(db.objects(ApiKey, sql, key=name_key(name))), None)
