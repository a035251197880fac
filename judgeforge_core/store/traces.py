"""Traces and their raw parts, until they expire."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from datetime import datetime, timedelta
from typing import NamedTuple

from judgeforge_core.domain.traces import Refusal, Trace, TraceKey
from judgeforge_core.store.postgres import db
from judgeforge_core.store.selection import Chosen

EXPIRED_AT_ONCE = 5000
_KEYS = "unnest(%(datasets)s::text[], %(ids)s::text[]) AS k (dataset_key, trace_id)"
_COLUMNS = [each.name for each in fields(Trace)]
_CHANGING = _COLUMNS[3:]


class OutcomeCount(NamedTuple):
    dataset_key: str
    dataset_name: str
    outcome: str
    convention: str
    n: int
    detail: str
    last_at: datetime


class Refused(NamedTuple):
    reason: Refusal
    refused_at: datetime


def now() -> datetime:
    """Give the database's time, which all processes share."""
    found: datetime = db.value("SELECT clock_timestamp()")
    return found


def lock(names: Mapping[TraceKey, str]) -> list[Trace]:
    """Lock these traces, in one order for all, and start those that are new. `names` has their datasets' names."""
    return db.objects(
        Trace,
        """
        INSERT INTO traces AS t (dataset_key, trace_id, dataset_name)
        SELECT * FROM unnest(%(datasets)s::text[], %(ids)s::text[], %(names)s::text[]) ORDER BY 1, 2
        ON CONFLICT (dataset_key, trace_id) DO UPDATE SET size = t.size RETURNING *
        """,
        names=list(names.values()),
        **_keys(list(names)),
    )


def lock_due(limit: int, only: TraceKey | None = None) -> list[Trace]:
    """Lock the traces that the worker has to look at, unless someone else has them.

    One whose item is with a judge stays, so that a revision which asks the same finds that reply.
    """
    chosen = "(dataset_key, trace_id) = (%(dataset)s, %(id)s)" if only else "true"
    return db.objects(
        Trace,
        f"""
        SELECT * FROM traces t WHERE due_at <= now() AND {chosen} AND NOT (has_item AND outcome = 'waiting' AND EXISTS (
            SELECT FROM datasets d JOIN items i ON i.dataset_id = d.id JOIN run_items w ON w.item_id = i.id
            WHERE d.name_key = t.dataset_key AND i.external_id = t.trace_id AND w.state = 'leased'
              AND t.due_at > now() - interval '1 minute' OFFSET 0))
        ORDER BY due_at LIMIT %(limit)s FOR UPDATE SKIP LOCKED
        """,
        limit=limit,
        dataset=only and only.dataset_key,
        id=only and only.trace_id,
    )


def put_off(dataset_key: str, delay: timedelta) -> None:
    """Have the worker look at a dataset's due traces later."""
    sql = """
        UPDATE traces SET due_at = now() + %(delay)s WHERE ctid = ANY(ARRAY(
            SELECT ctid FROM traces WHERE dataset_key = %(key)s AND due_at <= now() FOR UPDATE SKIP LOCKED))
    """
    db.run(sql, key=dataset_key, delay=delay)


def save(traces: Sequence[Trace]) -> None:
    # The keys are given twice, so that the planner looks them up and does not read the whole table.
    db.run(
        f"""
        UPDATE traces t SET ({", ".join(_CHANGING)}) = ({", ".join(f"g.{name}" for name in _CHANGING)})
        FROM json_populate_recordset(NULL::traces, %(rows)s) AS g
        WHERE (t.dataset_key, t.trace_id) = (g.dataset_key, g.trace_id)
          AND t.dataset_key = ANY(%(datasets)s) AND t.trace_id = ANY(%(ids)s)
        """,
        rows=db.as_json([{name: getattr(trace, name) for name in _COLUMNS} for trace in traces]),
        datasets=list({trace.dataset_key for trace in traces}),
        ids=[trace.trace_id for trace in traces],
    )


def add_parts(parts: Mapping[TraceKey, bytes]) -> None:
    with db.driver().cursor().copy("COPY trace_parts FROM STDIN (FORMAT binary)") as copy:
        copy.set_types(["text", "text", "bytea"])
        for key, content in parts.items():
            copy.write_row((*key, content))


def parts(keys: Sequence[TraceKey]) -> dict[TraceKey, list[bytes]]:
    found: dict[TraceKey, list[bytes]] = {key: [] for key in keys}
    sql = f"""
        SELECT k.*, p.content FROM {_KEYS}, LATERAL (
            SELECT content FROM trace_parts WHERE (dataset_key, trace_id) = (k.dataset_key, k.trace_id) OFFSET 0) AS p
    """
    for row in db.rows(sql, **_keys(keys)) if keys else ():
        found[TraceKey(row.dataset_key, row.trace_id)].append(row.content)
    return found


def taken(keys: Sequence[TraceKey]) -> set[TraceKey]:
    """Pick the traces whose id an item of their dataset has, or had until it was deleted."""
    sql = f"""
        SELECT k.* FROM {_KEYS} LEFT JOIN datasets d ON d.name_key = k.dataset_key
        WHERE EXISTS (SELECT FROM items WHERE (dataset_id, external_id) = (d.id, k.trace_id) OFFSET 0)
           OR EXISTS (SELECT FROM erased_traces WHERE (dataset_id, trace_id) = (d.id, k.trace_id) OFFSET 0)
           OR EXISTS (SELECT FROM erased_stray_traces s
                      WHERE (s.dataset_key, s.trace_id) = (k.dataset_key, k.trace_id) OFFSET 0)
    """
    return set(db.named_rows(TraceKey, sql, **_keys(keys))) if keys else set()


def had_roots(dataset_key: str) -> list[bool]:
    """Say of a dataset's latest turns whether their root came. Those that still wait for it are left out."""
    sql = """
        SELECT has_root FROM traces WHERE dataset_key = %(key)s AND has_item AND (has_root OR due_at IS NULL)
        ORDER BY heard_at DESC LIMIT 20
    """
    return db.column(sql, key=dataset_key)


def has_answers(dataset_key: str) -> bool:
    sql = "SELECT EXISTS (SELECT FROM traces WHERE dataset_key = %(key)s AND outcome = 'item' AND detail <> 'failed')"
    return bool(db.value(sql, key=dataset_key))


def conventions_without_text(dataset_key: str, but_ids: list[str]) -> list[str]:
    sql = """
        SELECT DISTINCT convention FROM traces
        WHERE dataset_key = %(key)s AND outcome = 'no_text' AND trace_id <> ALL(%(ids)s)
    """
    return db.column(sql, key=dataset_key, ids=but_ids)


def remove(keys: Sequence[TraceKey]) -> None:
    if keys:
        db.run(f"DELETE FROM traces WHERE (dataset_key, trace_id) IN (SELECT * FROM {_KEYS})", **_keys(keys))


def hold(keys: Sequence[TraceKey]) -> None:
    """Lock those of these traces that exist, in the order of `lock`."""
    chosen = f"(dataset_key, trace_id) IN (SELECT * FROM {_KEYS})"
    db.run(f"SELECT FROM traces WHERE {chosen} ORDER BY dataset_key, trace_id FOR UPDATE", **_keys(keys))


def erase(keys: Sequence[TraceKey]) -> None:
    """Delete these traces' spans, and keep later ones from making an item."""
    hold(keys)
    remove(keys)
    db.run(
        f"""
        WITH given AS (SELECT k.*, d.id FROM {_KEYS} LEFT JOIN datasets d ON d.name_key = k.dataset_key),
        stray AS (
            INSERT INTO erased_stray_traces SELECT dataset_key, trace_id FROM given WHERE id IS NULL
            ON CONFLICT DO NOTHING)
        INSERT INTO erased_traces SELECT id, trace_id FROM given WHERE id IS NOT NULL ON CONFLICT DO NOTHING
        """,
        **_keys(keys),
    )


def erase_of_items(item_ids: list[int]) -> None:
    """Erase the traces of items that are about to be deleted."""
    sql = """
        SELECT d.name_key AS dataset_key, i.external_id AS trace_id FROM items i JOIN datasets d ON d.id = i.dataset_id
        WHERE i.id = ANY(%(ids)s) AND i.external_id ~ '^[0-9a-f]{32}$'
    """
    erase(db.named_rows(TraceKey, sql, ids=item_ids))


def erase_of_dataset(dataset_id: int) -> None:
    db.run("DELETE FROM traces WHERE dataset_key = (SELECT name_key FROM datasets WHERE id = %(id)s)", id=dataset_id)


def expire(age: timedelta) -> None:
    """Delete the traces that have been quiet so long, unless the worker has yet to look at them."""
    sql = """
        DELETE FROM traces WHERE ctid = ANY(ARRAY(
            SELECT ctid FROM traces WHERE heard_at < now() - %(age)s AND due_at IS NULL
            LIMIT %(batch)s FOR UPDATE SKIP LOCKED))
    """
    while db.run(sql, age=age, batch=EXPIRED_AT_ONCE) == EXPIRED_AT_ONCE:
        pass


def not_held(chosen: Chosen) -> Chosen:
    """Narrow to the items that wait for no further spans."""
    return chosen.narrowed("NOT EXISTS (SELECT FROM traces WHERE held_revision_id = r.id)")


def outcomes(within: timedelta) -> list[OutcomeCount]:
    return db.named_rows(
        OutcomeCount,
        """
        SELECT dataset_key, min(dataset_name) AS dataset_name, outcome, convention, count(*) AS n,
               max(detail) AS detail, max(heard_at) AS last_at
        FROM traces WHERE heard_at > now() - %(within)s GROUP BY dataset_key, outcome, convention ORDER BY last_at DESC
        """,
        within=within,
    )


def note_refusal(reason: Refusal) -> None:
    sql = "INSERT INTO trace_refusals VALUES (%(reason)s, now()) ON CONFLICT (reason) DO UPDATE SET refused_at = now()"
    db.run(sql, reason=reason)


def refusals(within: timedelta) -> list[Refused]:
    sql = "SELECT * FROM trace_refusals WHERE refused_at > now() - %(within)s ORDER BY refused_at DESC"
    return db.named_rows(Refused, sql, within=within)


def _keys(keys: Sequence[TraceKey]) -> dict[str, list[str]]:
    return {"datasets": [key.dataset_key for key in keys], "ids": [key.trace_id for key in keys]}
