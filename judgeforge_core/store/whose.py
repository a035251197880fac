"""Find the items and traces that may be one user's, and take their name out of what outlives items."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from judgeforge_core.domain.messages import Json
from judgeforge_core.domain.quotes import DELETED, Phrase
from judgeforge_core.domain.traces import TraceKey
from judgeforge_core.domain.whose import Condition, plain_part
from judgeforge_core.store.postgres import db

# Up to this length a value surely has a tag, under the condition's key or another spelling of it.
_SURELY_TAGGED = 200
_NAMED = """
    SELECT r.item_id, r.revision, d.name_key AS dataset_key, r.metadata
    FROM revisions r JOIN datasets d ON d.id = r.dataset_id AND NOT d.deleted
"""
_PAIRS = "unnest(%(datasets)s::text[], %(names)s::text[]) AS k (dataset_key, name)"


class Named(NamedTuple):
    item_id: int
    revision: int
    dataset_key: str
    metadata: Json


class Place(NamedTuple):
    dataset: str
    items: int


def revisions_with(condition: Condition, dataset_id: int | None) -> list[Named]:
    """List the revisions, earlier ones too, that have the value under any key. It reads the whole table once."""
    sql = f"""
        {_NAMED} WHERE r.dataset_id = coalesce(%(dataset)s::bigint, r.dataset_id)
          AND r.metadata::text LIKE ANY(%(parts)s)
          AND (%(long)s OR EXISTS (SELECT FROM unnest(r.tags) AS tag
                                   WHERE substr(tag, strpos(tag, '=') + 1) = ANY(%(values)s)))
    """
    return db.named_rows(
        Named,
        sql,
        dataset=dataset_id,
        parts=[f"%{plain_part(value)}%" for value in condition.values],
        long=len(condition.key) + max(map(len, condition.values)) > _SURELY_TAGGED,
        values=[*condition.values, *(f"{value}.0" for value in condition.values)],
    )


def revisions_of(item_ids: Collection[int]) -> list[Named]:
    return db.named_rows(Named, f"{_NAMED} WHERE r.item_id = ANY(%(ids)s)", ids=list(item_ids))


def turns_of(sessions: Collection[tuple[str, str]]) -> list[int]:
    """List the items of these conversations. Each is a dataset's key and a session's id."""
    sql = f"""
        SELECT r.item_id FROM {_PAIRS} JOIN datasets d ON d.name_key = k.dataset_key, LATERAL (
            SELECT item_id FROM revisions WHERE latest AND (dataset_id, session) = (d.id, md5(k.name)::uuid) OFFSET 0) r
    """
    return db.column(sql, **_pairs(sessions))


def items_of(keys: Collection[TraceKey]) -> list[int]:
    sql = f"""
        SELECT i.id FROM {_PAIRS} JOIN datasets d ON d.name_key = k.dataset_key
        JOIN items i ON (i.dataset_id, i.external_id) = (d.id, k.name)
    """
    return db.column(sql, **_pairs(keys))


def traces_of(item_ids: Collection[int]) -> list[TraceKey]:
    sql = """
        SELECT t.dataset_key, t.trace_id FROM items i JOIN datasets d ON d.id = i.dataset_id
        JOIN traces t ON (t.dataset_key, t.trace_id) = (d.name_key, i.external_id) WHERE i.id = ANY(%(ids)s)
    """
    return db.named_rows(TraceKey, sql, ids=list(item_ids))


def traces_with(condition: Condition, dataset_key: str | None) -> list[TraceKey]:
    """List the traces whose spans may hold the value. Only for a user do those that have an item count."""
    sql = """
        SELECT DISTINCT dataset_key, trace_id FROM trace_parts JOIN traces USING (dataset_key, trace_id)
        WHERE dataset_key = coalesce(%(dataset)s::text, dataset_key)
          AND (NOT has_item OR %(is_user)s) AND content LIKE ANY(%(parts)s::bytea[])
    """
    parts = [f"%{plain_part(value)}%".encode() for value in condition.values]
    return db.named_rows(TraceKey, sql, dataset=dataset_key, is_user=condition.is_user, parts=parts)


def traces_in_sessions(dataset_keys: Collection[str]) -> list[TraceKey]:
    """List the traces without an item whose spans may name a conversation."""
    sql = """
        SELECT DISTINCT dataset_key, trace_id FROM trace_parts JOIN traces USING (dataset_key, trace_id)
        WHERE dataset_key = ANY(%(datasets)s) AND NOT has_item
          AND convert_from(content, 'UTF8') ~* 'session|conversation|(thread|chat)_?id'
    """
    return db.named_rows(TraceKey, sql, datasets=list(dataset_keys))


def with_copies(item_ids: Collection[int]) -> list[int]:
    """List these items, those that were made from them, and so on."""
    sql = """
        WITH RECURSIVE made (id) AS (
            SELECT unnest(%(ids)s::bigint[]) UNION SELECT c.item_id FROM copies c JOIN made ON c.original_id = made.id)
        SELECT id FROM made ORDER BY id
    """
    return db.column(sql, ids=list(item_ids))


def made_with_others(item_ids: list[int]) -> list[int]:
    """Pick the pairs that were made of one of these items and of one that is not among them."""
    sql = """
        SELECT item_id FROM copies WHERE item_id = ANY(%(ids)s) GROUP BY item_id
        HAVING bool_or(original_id = ANY(%(ids)s)) AND NOT bool_and(original_id = ANY(%(ids)s))
    """
    return db.column(sql, ids=item_ids)


def places(item_ids: list[int]) -> list[Place]:
    sql = """
        SELECT d.name AS dataset, count(*) AS items FROM items i JOIN datasets d ON d.id = i.dataset_id
        WHERE i.id = ANY(%(ids)s) GROUP BY d.name ORDER BY d.name
    """
    return db.named_rows(Place, sql, ids=item_ids)


def erase_alerts(subjects: Collection[str]) -> None:
    """Delete the alerts on single users or conversations, whose keys hold a digest of the id."""
    sql = "DELETE FROM alerts WHERE starts_with(event, 'user:') AND regexp_replace(event, ':[0-9]+$', '') = ANY(%(of)s)"
    db.run(sql, of=list(subjects))


def erase_mentions(dataset_ids: list[int], mention: Phrase) -> None:
    """Take a user's id out of these datasets' reports and runs, and out of the alerts on all bots."""
    values = {"ids": dataset_ids, "pattern": mention.pattern, "deleted": DELETED}
    for sql in (
        # A report is made again when it is next read.
        """
        DELETE FROM reports WHERE dataset_id = ANY(%(ids)s) AND EXISTS (
            SELECT FROM jsonb_path_query(content::jsonb, 'strict $.** ? (@.type() == "string")') AS said
            WHERE said #>> '{}' ~ %(pattern)s)
        """,
        """
        UPDATE runs SET title = regexp_replace(title, %(pattern)s, %(deleted)s, 'g')
        WHERE dataset_id = ANY(%(ids)s) AND title ~ %(pattern)s
        """,
        """
        UPDATE alerts SET title = regexp_replace(title, %(pattern)s, %(deleted)s, 'g'),
                          body = regexp_replace(body, %(pattern)s, %(deleted)s, 'g')
        WHERE dataset_id IS NULL AND concat_ws(' ', title, body) ~ %(pattern)s
        """,
    ):
        db.run(sql, **values)


def in_batches(keys: list[TraceKey], size: int = 200) -> Iterator[list[TraceKey]]:
    return (keys[start : start + size] for start in range(0, len(keys), size))


def _pairs(given: Collection[tuple[str, str]]) -> dict[str, list[str]]:
    return {"datasets": [key for key, _ in given], "names": [name for _, name in given]}
