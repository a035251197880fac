"""How datasets are masked, when that changed, and the key of stored placeholders."""

import secrets
from collections.abc import Collection
from datetime import datetime
from typing import Literal, NamedTuple

from judgeforge_core.domain.masking.masker import Masker
from judgeforge_core.domain.masking.rule import Masking
from judgeforge_core.store.postgres import db

Change = Literal["on", "off", "patterns"]
# Follows copies back to their originals, from pairs of an owner and an item.
_COPIES = "SELECT item_id FROM copies UNION ALL SELECT item_id FROM kept_masks"
_SOURCES = """
    WITH RECURSIVE line (owner, item_id) AS (
        {} UNION
        SELECT owner, original_id FROM line, LATERAL (SELECT * FROM copies WHERE item_id = line.item_id OFFSET 0) AS c)
    SELECT DISTINCT owner, found.patterns FROM line, LATERAL (
        SELECT d.mask_patterns FROM items i JOIN datasets d ON d.id = i.dataset_id
        WHERE i.id = line.item_id AND d.mask <> 'off'
        UNION ALL SELECT patterns FROM kept_masks WHERE item_id = line.item_id) AS found (patterns)
    ORDER BY 1, 2
"""


class Masked(NamedTuple):
    dataset_id: int
    patterns: list[str]
    key: bytes


class Source(NamedTuple):
    owner: int  # the item or dataset that was asked about
    patterns: list[str]


class Switch(NamedTuple):
    changed_at: datetime
    change: Change


def masked() -> list[Masked]:
    sql = """
        SELECT id AS dataset_id, mask_patterns AS patterns, coalesce((SELECT key FROM masking_key), '') AS key
        FROM datasets WHERE mask <> 'off' ORDER BY id
    """
    return db.named_rows(Masked, sql)


def patterns_in_storage() -> dict[str, list[str]]:
    """Give the patterns of each name under `mask: store`, also where its dataset is deleted."""
    sql = """
        SELECT name_key, mask_patterns FROM datasets WHERE mask = 'store'
        UNION ALL SELECT name_key, mask_patterns FROM kept_protections WHERE mask = 'store'
    """
    return {row.name_key: row.mask_patterns for row in db.rows(sql)}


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


def sources_of_items(item_ids: Collection[int]) -> list[Source]:
    """List the masks over each item: its dataset's, and those of what it or its conversation was copied from."""
    # A conversation can be very long, so only its copied turns are read. Live traffic takes no copies.
    copied = f"""
        SELECT id, id FROM items WHERE id = ANY(%(ids)s) UNION
        SELECT r.item_id, turn.item_id FROM revisions r JOIN revisions turn USING (dataset_id, session)
        WHERE r.item_id = ANY(%(ids)s) AND r.latest AND turn.latest AND turn.item_id IN ({_COPIES})
          AND (SELECT kind FROM datasets WHERE id = r.dataset_id) <> 'live'
    """
    return db.named_rows(Source, _SOURCES.format(copied), ids=list(item_ids))


def sources_of_datasets(dataset_ids: Collection[int]) -> list[Source]:
    """List the masked sources of any copy in each dataset."""
    copied = f"SELECT dataset_id, id FROM items WHERE dataset_id = ANY(%(ids)s) AND id IN ({_COPIES})"
    return db.named_rows(Source, _SOURCES.format(copied), ids=list(dataset_ids))


def keep_for_copies(dataset_id: int) -> None:
    """Before a dataset goes, leave the masking of its items to their copies."""
    sql = """
        INSERT INTO kept_masks
        SELECT c.item_id, own.patterns FROM copies c JOIN items i ON i.id = c.original_id, LATERAL (
            SELECT mask_patterns FROM datasets WHERE id = i.dataset_id AND mask <> 'off'
            UNION SELECT patterns FROM kept_masks WHERE item_id = i.id) AS own (patterns)
        WHERE i.dataset_id = %(id)s ON CONFLICT DO NOTHING
    """
    db.run(sql, id=dataset_id)


def datasets_of(item_ids: list[int]) -> list[int]:
    return db.column("SELECT DISTINCT dataset_id FROM items WHERE id = ANY(%(ids)s)", ids=item_ids)


def datasets_judged_by(judge_version_id: int) -> list[int]:
    sql = "SELECT DISTINCT dataset_id FROM runs WHERE %(judge)s = ANY(judge_version_ids)"
    return db.column(sql, judge=judge_version_id)


def stored_forms(user_id: str) -> list[str]:
    """List the values under which a `user_id` or `session_id` may be stored: itself, and its pseudonyms."""
    if not (found := key()):
        return [user_id]
    rules = [Masking(True, tuple(patterns), found) for patterns in stored_patterns()]
    masked = (Masker(rule, for_storage=True).value({"user_id": user_id})["user_id"] for rule in rules)
    return list(dict.fromkeys([user_id, *masked]))


def holders(item_ids: list[str]) -> dict[str, list[str]]:
    """Find the name keys of the datasets that have an item of each id."""
    sql = """
        SELECT i.external_id, array_agg(d.name_key) AS datasets FROM datasets d, LATERAL (
            SELECT external_id FROM items WHERE dataset_id = d.id AND external_id = ANY(%(ids)s) OFFSET 0) AS i
        WHERE NOT d.deleted GROUP BY 1
    """
    return {row.external_id: row.datasets for row in db.rows(sql, ids=item_ids)}
