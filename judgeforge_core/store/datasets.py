"""Datasets."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from judgeforge_core.domain.datasets import Dataset, DatasetKind, Mask
from judgeforge_core.domain.text import name_key
from judgeforge_core.settings import zone
from judgeforge_core.store.postgres import db

_SELECT = """
    SELECT id, name, kind, simulated, description, created_at, mask, mask_patterns, keep_days,
           EXISTS (SELECT FROM expiry_states WHERE dataset_id = datasets.id) AS has_expiry
    FROM datasets
"""
_IS_PROTECTED = "NOT simulated AND (mask_chosen AND mask <> 'off' OR keep_days IS NOT NULL)"


class KeptProtection(NamedTuple):
    mask: Mask
    mask_patterns: list[str]
    keep_days: int | None


def find(name: str) -> Dataset | None:
    sql = f"{_SELECT} WHERE name_key = %(key)s"
    return next(iter(db.objects(_dataset, sql, key=name_key(name))), None)


def by_id(dataset_id: int) -> Dataset:
    return db.objects(_dataset, f"{_SELECT} WHERE id = %(id)s", id=dataset_id)[0]


def listing(*, with_deleted: bool = False) -> list[Dataset]:
    return db.objects(_dataset, f"{_SELECT} WHERE %(all)s OR NOT deleted ORDER BY name_key", all=with_deleted)


def create(name: str, kind: DatasetKind, description: str = "", simulated: bool = False, mask: Mask = "off") -> None:
    """It takes over the masking and expiry of a deleted namesake. A golden set never expires."""
    db.run(
        """
        WITH kept AS (DELETE FROM kept_protections WHERE name_key = %(key)s AND NOT %(simulated)s RETURNING *),
        masked AS (SELECT * FROM kept WHERE mask <> 'off'),
        made AS (
            INSERT INTO datasets (name, name_key, kind, description, simulated, hour_origin,
                                  mask, mask_chosen, mask_patterns, keep_days)
            VALUES (%(name)s, %(key)s, %(kind)s, %(description)s, %(simulated)s, %(origin)s,
                    coalesce((SELECT mask FROM masked), %(mask)s), EXISTS (SELECT FROM masked),
                    coalesce((SELECT mask_patterns FROM kept), '{}'),
                    (SELECT keep_days FROM kept WHERE %(kind)s <> 'golden'))
            ON CONFLICT DO NOTHING RETURNING id, keep_days)
        INSERT INTO expiry_states (dataset_id) SELECT id FROM made WHERE keep_days IS NOT NULL
        """,
        name=name,
        key=name_key(name),
        kind=kind,
        description=description,
        simulated=simulated,
        origin=hour_origin(),
        mask=mask,
    )


def is_protected(dataset_id: int) -> bool:
    """Tell whether someone has set its masking or expiry."""
    return bool(db.rows(f"SELECT FROM datasets WHERE id = %(id)s AND {_IS_PROTECTED}", id=dataset_id))


def keep_protection(dataset_id: int) -> None:
    """Keep its masking and expiry for the next dataset of its name."""
    db.run(
        f"""
        INSERT INTO kept_protections SELECT name_key, mask, mask_patterns, keep_days FROM datasets
        WHERE id = %(id)s AND {_IS_PROTECTED}
        """,
        id=dataset_id,
    )


def protections() -> dict[str, KeptProtection]:
    """Give the masking and expiry that someone has set, by the key of a dataset's name, deleted or not."""
    sql = f"""
        SELECT name_key, mask, mask_patterns, keep_days FROM datasets WHERE NOT deleted AND {_IS_PROTECTED}
        UNION ALL SELECT name_key, mask, mask_patterns, keep_days FROM kept_protections
    """
    return {key: KeptProtection(*protection) for key, *protection in db.rows(sql)}


def keep_for_name(key: str, protection: KeptProtection) -> None:
    """Have the next dataset of this name take it over."""
    sql = """
        INSERT INTO kept_protections VALUES (%(key)s, %(mask)s, %(mask_patterns)s, %(keep_days)s)
        ON CONFLICT (name_key) DO UPDATE
        SET mask = excluded.mask, mask_patterns = excluded.mask_patterns, keep_days = excluded.keep_days
    """
    db.run(sql, key=key, **protection._asdict())


def kept_protection(name: str) -> KeptProtection | None:
    """Give what the next dataset of this name will take over."""
    sql = "SELECT mask, mask_patterns, keep_days FROM kept_protections WHERE name_key = %(key)s"
    return next(iter(db.named_rows(KeptProtection, sql, key=name_key(name))), None)


def hour_origin() -> datetime:
    return datetime(2025, 1, 1, tzinfo=zone())


def set_mask(dataset_id: int, mask: Mask, patterns: Sequence[str]) -> None:
    sql = "UPDATE datasets SET mask = %(mask)s, mask_patterns = %(patterns)s, mask_chosen = true WHERE id = %(id)s"
    db.run(sql, id=dataset_id, mask=mask, patterns=list(patterns))


def set_keep_days(dataset_id: int, keep_days: int | None) -> None:
    db.run("UPDATE datasets SET keep_days = %(days)s WHERE id = %(id)s", id=dataset_id, days=keep_days)


def set_kind(dataset_id: int, kind: DatasetKind) -> None:
    db.run("UPDATE datasets SET kind = %(kind)s WHERE id = %(id)s", id=dataset_id, kind=kind)


def set_kind_if_only_declared(dataset_id: int, kind: DatasetKind) -> None:
    sql = """
        UPDATE datasets d SET kind = %(kind)s, mask = CASE WHEN mask_chosen THEN mask ELSE 'off' END
         WHERE id = %(id)s AND (declared_segments IS NOT NULL OR id IN (SELECT dataset_id FROM applied_entries))
           AND NOT EXISTS (SELECT FROM items WHERE dataset_id = d.id)
           AND NOT EXISTS (SELECT FROM monitors WHERE dataset_id = d.id)
    """
    db.run(sql, id=dataset_id, kind=kind)


def headers(dataset_id: int) -> dict[str, str]:
    """Give the item field, or '' for metadata, under each header of the sheet that was imported."""
    return dict(db.value("SELECT headers FROM datasets WHERE id = %(id)s", id=dataset_id))


def set_headers(dataset_id: int, fields: dict[str, str]) -> None:
    text = db.as_json(list(fields.items()))
    db.run("UPDATE datasets SET headers = %(headers)s WHERE id = %(id)s", id=dataset_id, headers=text)


def size(dataset_id: int, cap: int | None = None) -> int:
    sql = "SELECT count(*) FROM (SELECT FROM items WHERE dataset_id = %(id)s LIMIT %(cap)s) AS counted"
    return int(db.value(sql, id=dataset_id, cap=cap))


def reformed_at(dataset_id: int) -> datetime | None:
    """Tell when judges began to get the dataset's conversations in their present form, if they had another."""
    found: datetime | None = db.value("SELECT reformed_at FROM datasets WHERE id = %(id)s", id=dataset_id)
    return found


def _dataset(*, mask_patterns: list[str], **columns: Any) -> Dataset:
    return Dataset(mask_patterns=tuple(mask_patterns), **columns)
