"""How datasets are masked, when that changed, and the key of stored placeholders."""

import secrets
from datetime import datetime
from typing import Literal, NamedTuple

from judgeforge_core.domain.datasets import Mask
from judgeforge_core.store.postgres import db

Change = Literal["on", "off", "patterns"]


class Masked(NamedTuple):
    dataset_id: int
    name_key: str
    mask: Mask
    patterns: list[str]
    key: bytes


class Switch(NamedTuple):
    changed_at: datetime
    change: Change


def masked() -> list[Masked]:
    sql = """
        SELECT id AS dataset_id, name_key, mask, mask_patterns AS patterns,
               coalesce((SELECT key FROM masking_key), '') AS key
        FROM datasets WHERE mask <> 'off' ORDER BY id
    """
    return db.named_rows(Masked, sql)


def key() -> bytes | None:
    """None as long as nothing was stored masked."""
    return next(iter(db.column("SELECT key FROM masking_key")), None)


def ensure_key() -> bytes:
    if found := key():
        return found
    db.run("INSERT INTO masking_key (key) VALUES (%(key)s) ON CONFLICT DO NOTHING", key=secrets.token_bytes(32))
    return bytes(db.value("SELECT key FROM masking_key"))


def note_switch(dataset_id: int, change: Change) -> None:
    db.run("INSERT INTO mask_changes (dataset_id, change) VALUES (%(id)s, %(change)s)", id=dataset_id, change=change)


def switches(dataset_id: int) -> list[Switch]:
    sql = "SELECT changed_at, change FROM mask_changes WHERE dataset_id = %(id)s ORDER BY 1"
    return db.named_rows(Switch, sql, id=dataset_id)


def stored_patterns() -> list[list[str]]:
    """List each set of patterns under which items may have been stored."""
    return db.column("SELECT DISTINCT patterns FROM stored_patterns")


def note_stored_patterns(patterns: tuple[str, ...]) -> None:
    sql = "INSERT INTO stored_patterns SELECT %(patterns)s::text[] EXCEPT SELECT patterns FROM stored_patterns"
    db.run(sql, patterns=list(patterns))


def tracks_a_problem(metric: str) -> bool:
    sql = "SELECT FROM problem_metrics p JOIN definitions d ON d.id = p.metric_id WHERE d.name = %(name)s"
    return bool(db.rows(sql, name=metric))


def unmasked_with_copies(dataset_id: int, made_before: datetime) -> list[str]:
    sql = """
        SELECT DISTINCT d.name FROM copies c JOIN items original ON original.id = c.original_id
        JOIN revisions r ON r.item_id = c.item_id AND r.latest JOIN datasets d ON d.id = r.dataset_id
        WHERE original.dataset_id = %(id)s AND d.mask = 'off' AND r.received_at < %(before)s ORDER BY 1
    """
    return db.column(sql, id=dataset_id, before=made_before)


def holders(item_ids: list[str]) -> dict[str, list[str]]:
    """Find the name keys of the datasets that have an item of each id."""
    sql = """
        SELECT i.external_id, array_agg(d.name_key) AS datasets FROM datasets d, LATERAL (
            SELECT external_id FROM items WHERE dataset_id = d.id AND external_id = ANY(%(ids)s) OFFSET 0) AS i
        GROUP BY 1
    """
    return {row.external_id: row.datasets for row in db.rows(sql, ids=item_ids)}
