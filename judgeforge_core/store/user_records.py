"""What is stored about some items, as rows for the person whose items they are. No reviewer is named."""

from collections import defaultdict
from collections.abc import Collection

from judgeforge_core.domain.messages import Json
from judgeforge_core.domain.traces import TraceKey
from judgeforge_core.store.postgres import db

# In these queries `own` has the revisions that may be shown.
_OWN = """
    own AS (SELECT r.* FROM unnest(%(items)s::bigint[], %(revisions)s::integer[]) AS k (item_id, revision)
            JOIN revisions r USING (item_id, revision))
"""
_METRIC = "JOIN versions v ON v.id = t.metric_version_id JOIN definitions metric ON metric.id = t.metric_id"
# What was said of a whole conversation may quote anyone who took part.
_IS_PRIVATE = "(t.item_id <> ALL(%(shared)s::bigint[]) OR v.spec ->> 'scope' IS DISTINCT FROM 'conversation')"
_HAS_ANSWER = "EXISTS (SELECT FROM own WHERE (item_id, coalesce(same_answer_as, answer_since)) = (t.item_id, t.answer))"
_PARTS = {
    "revisions": """
        SELECT item_id, revision, created_at, received_at, input, output, output_b, reference, context, steps, tools,
               metadata, group_key AS "group", as_sent
        FROM own ORDER BY revision
    """,
    "scores": f"""
        SELECT t.item_id, t.revision, metric.name AS metric, judge.name AS judge, t.status, t.value, t.explanation,
               t.scored_at
        FROM scores t JOIN own USING (item_id, revision) {_METRIC} JOIN definitions judge ON judge.id = t.judge_id
        WHERE {_IS_PRIVATE} ORDER BY t.id
    """,
    "labels": f"""
        SELECT t.item_id, t.revision, metric.name AS metric, t.value, t.note, t.by_model, t.rated_at
        FROM human_reviews t JOIN own USING (item_id, revision) {_METRIC} WHERE {_IS_PRIVATE} ORDER BY t.id
    """,
    "notes": f"""
        SELECT item_id, text, written_at FROM notes t
        WHERE item_id = ANY(%(items)s) AND {_HAS_ANSWER} ORDER BY written_at
    """,
    "problems": f"""
        SELECT t.item_id, t.problem_id, t.belongs, t.reason, t.said_at FROM problem_items t
        WHERE t.item_id = ANY(%(items)s) AND {_HAS_ANSWER} ORDER BY t.said_at
    """,
    "feedback": """
        SELECT item_id, value, comment, given_at FROM feedback JOIN own USING (item_id) WHERE own.latest
    """,
    "calls": f"""
        SELECT t.item_id, t.created_at, t.model, t.reply, t.error, t.input_tokens, t.output_tokens
        FROM calls t LEFT JOIN run_items w ON w.id = t.run_item_id
        WHERE t.item_id = ANY(%(items)s) AND (w.id IS NULL OR w.revision_id IN (SELECT id FROM own) AND NOT EXISTS (
            SELECT FROM versions v WHERE v.id = ANY(w.metric_version_ids) AND NOT {_IS_PRIVATE}))
        ORDER BY t.id
    """,
}


def of_items(revisions: Collection[tuple[int, int]], shared: list[int]) -> list[Json]:
    """Give one record for each item. `revisions` has item ids and revision numbers.

    `shared` lists the items whose conversation has other users' turns.
    """
    values = {"items": [item for item, _ in revisions], "revisions": [number for _, number in revisions]}
    parts: dict[int, dict[str, list[Json]]] = defaultdict(lambda: {name: [] for name in _PARTS})
    for name, sql in _PARTS.items():
        rows: list[Json] = db.objects(dict, f"WITH {_OWN} {sql}", shared=shared, **values)
        for row in rows:
            parts[row.pop("item_id")][name].append(row)
    sql = """
        SELECT i.id, i.external_id, d.name FROM items i JOIN datasets d ON d.id = i.dataset_id
        WHERE i.id = ANY(%(ids)s) ORDER BY d.name, i.id
    """
    return [{"dataset": row.name, "id": row.external_id, **parts[row.id]} for row in db.rows(sql, ids=values["items"])]


def waiting_feedback(keys: list[TraceKey]) -> list[Json]:
    """List the feedback on these traces that has found no item."""
    sql = """
        SELECT w.id_key AS trace_id, w.value, w.comment, w.given_at FROM waiting_feedback w
        WHERE EXISTS (SELECT FROM unnest(%(datasets)s::text[], %(ids)s::text[]) AS k (dataset_key, trace_id)
                      WHERE k.trace_id = w.id_key AND coalesce(w.dataset_key, k.dataset_key) = k.dataset_key)
        ORDER BY w.id
    """
    return db.objects(dict, sql, datasets=[key.dataset_key for key in keys], ids=[key.trace_id for key in keys])
