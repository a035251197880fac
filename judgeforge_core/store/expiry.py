"""Which revisions are past their dataset's `keep_days`, and which have expired."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from judgeforge_core.domain.expiry import Keeping, ValueUse, holds_categories
from judgeforge_core.store.postgres import db
from judgeforge_core.store.units import PLACEHOLDERS

GRACE_HOURS = 24
ITEMS_A_VALUE = 200  # that are read to tell how a segment's value is used
_MAY_GO = """
    r.expired_at IS NULL AND NOT EXISTS (SELECT FROM anchors a WHERE (a.item_id, a.revision_id) = (r.item_id, r.id))
"""
# Written as in the index `revisions_to_expire`.
_IS_OLD = f"""
    r.dataset_id = %(dataset)s AND {_MAY_GO}
    AND least(r.created_at, r.received_at) < now() - make_interval(days => %(days)s)
"""
# It was old when it came, after `keep_days` was set, and has yet to be judged. A file waits for someone to start a run.
_IS_SPARED = f"""
    r.received_at > now() - interval '{GRACE_HOURS} hours'
    AND r.received_at > coalesce((SELECT set_at FROM expiry_states WHERE dataset_id = %(dataset)s), '-infinity')
    AND (EXISTS (SELECT FROM run_items w
                 WHERE (w.item_id, w.revision_id) = (r.item_id, r.id) AND w.state || '' IN ('pending', 'leased')
                   AND w.judge_id NOT IN (SELECT judge_id FROM judge_states WHERE missing_key IS NOT NULL) OFFSET 0)
         OR EXISTS (SELECT FROM traces WHERE held_revision_id = r.id OFFSET 0)
         OR EXISTS (SELECT FROM monitors m JOIN open_conversations o ON o.monitor_id = m.id
                    WHERE m.dataset_id = r.dataset_id AND o.session = r.session OFFSET 0)
         OR r.latest AND NOT r.monitored AND NOT EXISTS (
             SELECT FROM scores s WHERE (s.item_id, s.revision) = (r.item_id, r.revision) OFFSET 0))
"""
# A pair of answers keeps its name when it is made again from newer ones. Those are then its only source.
_PAIRED_ANEW = """
    r.latest AND r.revision > 1 AND r.output_b IS NOT NULL AND (
        SELECT count(*) FROM copies c JOIN revisions source ON source.item_id = c.original_id AND source.latest
        WHERE c.item_id = r.item_id AND source.expired_at IS NULL AND source.item_id <> ALL(%(ids)s::bigint[])
          AND source.output IN (r.output, r.output_b)) >= 2
"""


class Expired(NamedTuple):
    name: str
    digest: bytes | None  # None for a row of an export, which came without its text
    created_at: datetime
    latest: bool


def count_old(dataset_id: int, keep_days: int) -> int:
    """Count the items that would lose their text if `keep_days` were set now."""
    sql = f"SELECT count(*) FROM revisions r WHERE {_IS_OLD} AND r.latest"
    return int(db.value(sql, dataset=dataset_id, days=keep_days))


def count_expired(dataset_id: int) -> int:
    sql = "SELECT count(*) FROM revisions WHERE dataset_id = %(id)s AND latest AND expired_at IS NOT NULL"
    return int(db.value(sql, id=dataset_id))


def count_anchors(dataset_id: int) -> int:
    sql = "SELECT count(DISTINCT item_id) FROM anchors JOIN items i ON i.id = item_id WHERE i.dataset_id = %(id)s"
    return int(db.value(sql, id=dataset_id))


def among(item_ids: list[int]) -> set[int]:
    sql = "SELECT item_id FROM revisions WHERE item_id = ANY(%(ids)s::bigint[]) AND latest AND expired_at IS NOT NULL"
    return set(db.column(sql, ids=item_ids))


def due(dataset_id: int, keep_days: int, count: int) -> list[int]:
    """List revisions that are due, the oldest first."""
    sql = f"""
        SELECT r.id FROM revisions r WHERE {_IS_OLD} AND NOT ({_IS_SPARED})
        ORDER BY least(r.created_at, r.received_at) LIMIT %(count)s
    """
    return db.column(sql, dataset=dataset_id, days=keep_days, count=count)


def take(revision_ids: list[int]) -> list[int]:
    """Lock these revisions' items, and give all revisions that go with them. An item in use is left for later.

    A latest revision takes the earlier ones with it, and the item's copies outside golden sets.
    """
    # Shorter than the deadlock timeout, so that this transaction gives way and never ingest or judging.
    db.run("SET LOCAL lock_timeout = '500ms'")
    sql = """
        SELECT id FROM items WHERE id = ANY(ARRAY(SELECT item_id FROM revisions WHERE id = ANY(%(ids)s)))
        FOR NO KEY UPDATE SKIP LOCKED
    """
    locked = set(db.column(sql, ids=revision_ids))
    found = db.rows(
        f"SELECT id, item_id, latest FROM revisions r WHERE id = ANY(%(ids)s) AND {_MAY_GO}", ids=revision_ids
    )
    found = [row for row in found if row.item_id in locked]
    whole = db.column(
        """
        WITH RECURSIVE made AS (
            SELECT unnest(%(ids)s::bigint[]) AS id
            UNION SELECT c.item_id FROM made JOIN copies c ON c.original_id = made.id
            JOIN items i ON i.id = c.item_id JOIN datasets d ON d.id = i.dataset_id WHERE d.kind <> 'golden')
        SELECT id FROM items WHERE id = ANY(ARRAY(SELECT id FROM made)) FOR NO KEY UPDATE
        """,
        ids=[row.item_id for row in found if row.latest],
    )
    sql = f"SELECT id FROM revisions r WHERE item_id = ANY(%(ids)s::bigint[]) AND {_MAY_GO} AND NOT ({_PAIRED_ANEW})"
    others = db.column(sql, ids=whole)
    return sorted({*(row.id for row in found), *others, *_pairs_of([row.id for row in found if not row.latest])})


def _pairs_of(revision_ids: list[int]) -> list[int]:
    """Lock and list the revisions of pairs that were made from these answers, which have been replaced since."""
    sql = f"""
        SELECT r.id FROM revisions source
        JOIN copies c ON c.original_id = source.item_id JOIN items i ON i.id = c.item_id
        JOIN datasets d ON d.id = i.dataset_id AND d.kind <> 'golden' JOIN revisions r ON r.item_id = i.id
        WHERE source.id = ANY(%(ids)s::bigint[]) AND source.output IN (r.output, r.output_b) AND {_MAY_GO}
          AND NOT EXISTS (SELECT FROM revisions WHERE item_id = source.item_id AND latest AND output = source.output)
        FOR NO KEY UPDATE OF i
    """
    return db.column(sql, ids=revision_ids) if revision_ids else []


def take_late(count: int) -> list[int]:
    """Take items about which something was written after they expired, and give their expired revisions."""
    sql = """
        WITH taken AS (
            DELETE FROM late_texts WHERE ctid = ANY(ARRAY(
                SELECT ctid FROM late_texts LIMIT %(count)s FOR UPDATE SKIP LOCKED)) RETURNING item_id)
        SELECT id FROM revisions WHERE item_id = ANY(ARRAY(SELECT item_id FROM taken)) AND expired_at IS NOT NULL
    """
    return db.column(sql, count=count)


def keeping(dataset_id: int) -> Keeping:
    """A small dataset takes any key for a segment, even a personal one, so its values' use decides."""
    dataset = db.rows("SELECT declared_segments, mask_patterns FROM datasets WHERE id = %(id)s", id=dataset_id)[0]
    patterns = tuple(dataset.mask_patterns)
    if dataset.declared_segments is not None:
        return Keeping(declared=dataset.declared_segments, patterns=patterns)
    sql = f"""
        SELECT s.key, count(*) AS items, count(DISTINCT r.who) AS people,
               min(r.created_at) AS first, max(r.created_at) AS last
        FROM segments s, unnest(s.tags) AS tag, LATERAL (
            SELECT created_at, coalesce(
                (SELECT min(own) FROM unnest(tags) AS own
                 WHERE starts_with(own, 'user_id=') AND lower(substr(own, 9)) <> ALL(%(nobody)s)),
                session::text, item_id::text) AS who
            FROM revisions WHERE dataset_id = %(id)s AND latest AND tags @> ARRAY[tag] LIMIT {ITEMS_A_VALUE}) AS r
        WHERE s.dataset_id = %(id)s AND s.tracked GROUP BY s.key, tag
    """
    uses: dict[str, list[ValueUse]] = {}
    for row in db.rows(sql, id=dataset_id, nobody=list(PLACEHOLDERS)):
        uses.setdefault(row.key, []).append(ValueUse(row.items, row.people, row.first, row.last))
    return Keeping(categories=[key for key, own in uses.items() if holds_categories(key, own)], patterns=patterns)


def named(dataset_id: int, names: Sequence[str]) -> list[Expired]:
    """List the expired revisions of the items with these ids, where the latest is one of them."""
    sql = """
        SELECT i.external_id AS name, r.answer_digest AS digest, r.created_at, r.latest
        FROM unnest(%(names)s::text[]) AS given (name),
             LATERAL (SELECT * FROM items WHERE (dataset_id, external_id) = (%(dataset)s, given.name) OFFSET 0) AS i,
             LATERAL (SELECT * FROM revisions WHERE item_id = i.id AND expired_at IS NOT NULL OFFSET 0) AS r
    """
    found = db.named_rows(Expired, sql, dataset=dataset_id, names=list(names))
    gone = {each.name for each in found if each.latest}
    return [each for each in found if each.name in gone]


def note_setting(dataset_id: int) -> None:
    sql = """
        INSERT INTO expiry_states (dataset_id) VALUES (%(id)s)
        ON CONFLICT (dataset_id) DO UPDATE SET set_at = now(), logged_at = NULL
    """
    db.run(sql, id=dataset_id)


def note_expired(dataset_id: int) -> None:
    """Note that a dataset got items that had expired elsewhere."""
    db.run("INSERT INTO expiry_states (dataset_id) VALUES (%(id)s) ON CONFLICT DO NOTHING", id=dataset_id)


def add_unlogged(dataset_id: int, count: int) -> None:
    sql = """
        INSERT INTO expiry_states AS s (dataset_id, unlogged) VALUES (%(id)s, %(count)s)
        ON CONFLICT (dataset_id) DO UPDATE SET unlogged = s.unlogged + excluded.unlogged
    """
    db.run(sql, id=dataset_id, count=count)


def take_unlogged() -> dict[str, int]:
    """Give the counts of expired items by dataset, each at most once a day."""
    sql = """
        WITH taken AS (
            SELECT dataset_id, unlogged FROM expiry_states
            WHERE unlogged > 0 AND (logged_at IS NULL OR logged_at < now() - interval '1 day') FOR UPDATE SKIP LOCKED)
        UPDATE expiry_states s SET unlogged = 0, logged_at = now() FROM taken JOIN datasets d ON d.id = taken.dataset_id
        WHERE s.dataset_id = taken.dataset_id RETURNING d.name, taken.unlogged
    """
    return {row.name: row.unlogged for row in db.rows(sql)}
