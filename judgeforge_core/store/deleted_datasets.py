"""Delete a dataset in two steps: `hide` it in one short transaction, then `purge` its rows in batches."""

from collections.abc import Sequence
from typing import NamedTuple

from judgeforge_core.store.postgres import db

BATCH = 5000
NOT_DELETED = "dataset_id NOT IN (SELECT id FROM datasets WHERE deleted)"
# These grow with the items, and are only ever reached through their dataset.
_LEFT_TO_PURGE = ("items", "runs", "rollups", "uploads", "erased_traces")


class Reference(NamedTuple):
    """A foreign key."""

    parent: str
    parent_column: str
    child: str
    child_column: str
    cascades: bool  # else it is set to null


def hide(dataset_id: int) -> None:
    """Free the dataset's name, stop its work, and cut every tie that leads to it from elsewhere."""
    db.run("UPDATE runs SET cancelled = true, once_key = NULL WHERE dataset_id = %(id)s", id=dataset_id)
    for state in ("pending", "leased", "waiting"):
        _drop_unfinished_work(dataset_id, state)
    for key in references():
        if key.parent == "datasets" and key.child not in _LEFT_TO_PURGE:
            action = f"DELETE FROM {key.child}" if key.cascades else f"UPDATE {key.child} SET {key.child_column} = NULL"
            db.run(f"{action} WHERE {key.child_column} = %(id)s", id=dataset_id)
    for sql in (
        "DELETE FROM copies c USING items i WHERE i.id = c.original_id AND i.dataset_id = %(id)s",
        "DELETE FROM copies c USING items i WHERE i.id = c.item_id AND i.dataset_id = %(id)s",
        "DELETE FROM anchors a USING items i WHERE i.id = a.item_id AND i.dataset_id = %(id)s",
        "DELETE FROM try_questions q USING revisions r WHERE r.id = q.revision_id AND r.dataset_id = %(id)s",
        "DELETE FROM calls WHERE item_id IS NULL AND dataset_id = %(id)s",
        # No name's key has capitals.
        "UPDATE datasets SET deleted = true, name_key = 'DELETED ' || id WHERE id = %(id)s",
    ):
        db.run(sql, id=dataset_id)


def hold(dataset_id: int) -> bool:
    """Wait for the dataset's writers, and keep out further ones. False if it is deleted already."""
    _drop_unfinished_work(dataset_id, "pending")  # a long backlog, before any judge has to wait for the lock
    return bool(db.rows("SELECT FROM datasets WHERE id = %(id)s AND NOT deleted FOR UPDATE", id=dataset_id))


def hidden() -> list[int]:
    return db.column("SELECT id FROM datasets WHERE deleted ORDER BY id")


def purge_batch(dataset_id: int) -> bool:
    """Delete some of a hidden dataset's rows, and at last the dataset. True if more are left."""
    with db.transaction():
        db.lock(f"explanations:{dataset_id}")  # keeps out the indexer, and others who purge
        return _delete_items(dataset_id) or _delete_the_rest(dataset_id)


def references() -> list[Reference]:
    sql = """
        SELECT confrelid::regclass::text AS parent, p.attname::text AS parent_column,
               conrelid::regclass::text AS child, c.attname::text AS child_column, confdeltype = 'c' AS cascades
        FROM pg_constraint
        JOIN pg_attribute p ON (p.attrelid, p.attnum) = (confrelid, confkey[1])
        JOIN pg_attribute c ON (c.attrelid, c.attnum) = (conrelid, conkey[1])
        WHERE contype = 'f' AND connamespace = %(schema)s::regnamespace ORDER BY pg_constraint.oid
    """
    return db.named_rows(Reference, sql, schema=db.SCHEMA)


def _drop_unfinished_work(dataset_id: int, state: str) -> None:
    """Rows that a worker has just now go later, with their items."""
    sql = """
        DELETE FROM run_items WHERE id = ANY(ARRAY(
            SELECT id FROM run_items
            WHERE state = %(state)s AND run_id = ANY(ARRAY(SELECT id FROM runs WHERE dataset_id = %(id)s))
            FOR UPDATE SKIP LOCKED))
    """
    db.run(sql, id=dataset_id, state=state)


def _delete_items(dataset_id: int) -> bool:
    sql = "SELECT id FROM items WHERE dataset_id = %(id)s LIMIT %(batch)s"
    ids = db.column(sql, id=dataset_id, batch=BATCH)
    if not ids:
        return False
    keys = references()
    has_triggers = not _switch_triggers_off()
    db.run("SET LOCAL enable_seqscan = off")
    # The ledger first, as in a worker's transaction: once these rows are gone, no verdict under way is stored.
    _delete(keys, "run_items", "item_id", ids)
    if has_triggers:  # without revisions, the rollup trigger finds nothing to subtract
        _delete(keys, "revisions", "item_id", ids)
        _delete(keys, "current_scores", "item_id", ids)
    _delete(keys, "items", "id", ids)
    _delete(keys, "explanation_words", "item_id", ids)
    db.run("DELETE FROM unindexed_items WHERE dataset_id = %(id)s AND item_id = ANY(%(ids)s)", id=dataset_id, ids=ids)
    db.run("SET LOCAL enable_seqscan = DEFAULT")
    if not has_triggers:
        db.run("SET LOCAL session_replication_role = DEFAULT")
    return True


def _switch_triggers_off() -> bool:
    """Postgres follows each foreign key once for each row, which is most of the work. Only a superuser can stop it."""
    sql = """
        SELECT set_config('session_replication_role', 'replica', true) WHERE current_setting('is_superuser') = 'on'
    """
    return bool(db.rows(sql))


def _delete(keys: Sequence[Reference], table: str, column: str, ids: list[int]) -> None:
    """Delete rows, and then what refers to them, as their foreign keys would. In this order, no orphan can be added."""
    sql = f"DELETE FROM {table} WHERE {column} = ANY(%(ids)s::bigint[])"
    children = [key for key in keys if key.parent == table]
    if not children:
        db.run(sql, ids=ids)
    elif gone := db.column(f"{sql} RETURNING id", ids=ids):
        for key in children:
            _delete(keys, key.child, key.child_column, gone)


def _delete_the_rest(dataset_id: int) -> bool:
    # A request that had found the dataset before it was hidden may have added a little. That goes by the cascade.
    db.run("DELETE FROM rollups WHERE dataset_id = %(id)s", id=dataset_id)
    db.run("DELETE FROM datasets WHERE id = %(id)s", id=dataset_id)
    db.run("DELETE FROM calls WHERE item_id IS NULL AND dataset_id = %(id)s", id=dataset_id)
    db.run("DELETE FROM unindexed_items WHERE dataset_id = %(id)s", id=dataset_id)
    return False
