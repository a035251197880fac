"""Blank the text of revisions, and all that was written about them. Every number stays."""

from collections.abc import Callable, Sequence

from judgeforge_core.domain.datasets import StoredItem
from judgeforge_core.domain.expiry import Keeping, answer_digest
from judgeforge_core.domain.items import EXPIRED
from judgeforge_core.store import erasing
from judgeforge_core.store.postgres import db
from judgeforge_core.store.splits import ANSWER, QUESTION

# A field that was missing or blank stays so, since figures count those. The numbers keep any two expired questions or
# answers from being the same to SQL; `items` leaves them out when it reads.
_ANSWER = "%(expired)s || ' ' || r.item_id || '.' || coalesce(r.same_answer_as, r.answer_since)"
_BLANKED = rf"""
    expired_at = now(), input = to_json(%(expired)s || ' ' || r.item_id),
    output = CASE WHEN r.output ~ '\S' THEN {_ANSWER} ELSE r.output END,
    output_b = CASE WHEN r.output_b ~ '\S' THEN {_ANSWER} ELSE r.output_b END,
    reference = CASE WHEN r.reference ~ '\S' THEN %(expired)s ELSE r.reference END,
    context = CASE WHEN r.context::text ~ '[^][\s",]' THEN to_json(%(expired)s::text) ELSE r.context END,
    steps = CASE WHEN r.steps::text <> '[]' THEN '[{{}}]'::json ELSE r.steps END,
    tools = NULL, overrides = NULL, as_sent = NULL, words = ''
"""
_TEXT_METRICS = "ARRAY(SELECT id FROM versions WHERE spec ->> 'type' = 'text')"
_VALUE = f"""
    value = CASE WHEN value IS NOT NULL AND metric_version_id = ANY({_TEXT_METRICS})
                 THEN to_jsonb(%(expired)s::text) ELSE value END
"""
# The array has the rows found by their item's index, however many the planner expects.
_OF_REVISIONS = """
    item_id = ANY(%(items)s)
    AND (item_id, revision) IN (SELECT * FROM unnest(%(items)s::bigint[], %(numbers)s::integer[]))
"""
_OF_WHOLE = "item_id = ANY(%(whole)s::bigint[])"
_OF_ANSWERS = """
    item_id = ANY(%(items)s) AND NOT EXISTS (
        SELECT FROM revisions r WHERE r.item_id = t.item_id AND r.expired_at IS NULL
          AND coalesce(r.same_answer_as, r.answer_since) = t.answer AND t.item_id <> ALL(%(whole)s::bigint[]) OFFSET 0)
"""
_STATEMENTS = (
    # The ledger first, as in a worker's transaction: a verdict that is under way is then not stored.
    """
    UPDATE run_items SET state = 'cancelled'
    WHERE item_id = ANY(%(items)s) AND revision_id = ANY(%(ids)s) AND state || '' IN ('pending', 'leased', 'waiting')
    """,
    "DELETE FROM try_questions WHERE revision_id = ANY(%(ids)s)",
    # JudgeForge's own reason for a skip quotes nothing.
    f"""
    UPDATE scores SET {_VALUE}, explanation = CASE WHEN explanation <> '' THEN %(expired)s ELSE '' END
    WHERE {_OF_REVISIONS} AND (status <> 'skipped' OR call_id IS NOT NULL OR run_id IS NULL)
    """,
    f"""
    UPDATE human_reviews SET {_VALUE}, note = CASE WHEN note <> '' THEN %(expired)s ELSE '' END WHERE {_OF_REVISIONS}
    """,
    """
    UPDATE calls c SET reply = NULL, reusable = false, error = CASE WHEN error IS NOT NULL THEN '' END
    WHERE item_id = ANY(%(items)s) AND (reply IS NOT NULL OR error <> '') AND NOT EXISTS (
        SELECT FROM run_items w JOIN revisions r ON r.id = w.revision_id
        WHERE w.id = c.run_item_id AND r.expired_at IS NULL OFFSET 0)
    """,
    # `true` stands for the revision's own text, so the scored sheet says that the row expired.
    """
    UPDATE upload_rows t SET cells = coalesce((
        SELECT json_object_agg(name, CASE WHEN is_kept THEN t.cells -> name ELSE 'true' END)
        FROM uploads u, json_array_elements(u.columns) AS c,
             LATERAL (SELECT c ->> 0 AS name, c ->> 2 IN ('id', 'created_at', 'group', 'split') AS is_kept) AS each
        WHERE u.id = t.upload_id AND (is_kept OR c ->> 2 IN ('input', 'output', 'output_b', 'reference'))), '{}')
    WHERE item_id = ANY(%(items)s) AND revision_id = ANY(%(ids)s)
    """,
    # A note's tags stay, since they put its answer into problems.
    f"""
    UPDATE notes t SET words = '', text = concat_ws(' #', %(expired)s::text, nullif(array_to_string(tags, ' #'), ''))
    WHERE {_OF_ANSWERS}
    """,
    f"UPDATE problem_items t SET reason = %(expired)s WHERE {_OF_ANSWERS} AND reason <> ''",
    f"UPDATE feedback SET comment = %(expired)s WHERE {_OF_WHOLE} AND comment <> ''",
    f"DELETE FROM sample_items WHERE {_OF_WHOLE} AND state = 'waiting'",
    f"DELETE FROM reading_places WHERE {_OF_WHOLE}",
    """
    DELETE FROM traces t USING items i JOIN datasets d ON d.id = i.dataset_id
    WHERE i.id = ANY(%(whole)s::bigint[]) AND (t.dataset_key, t.trace_id) = (d.name_key, i.external_id)
    """,
    # Queued again, for the explanations that stay and in case the indexer has just read the others.
    "DELETE FROM explanation_words WHERE item_id = ANY(%(items)s)",
    "INSERT INTO unindexed_items SELECT dataset_id, id FROM items WHERE id = ANY(%(items)s)",
)
# Errors that a provider gave, as table, column and a dataset's rows.
_ERRORS = (
    ("discovery_rounds", "detail", "dataset_id = %(dataset)s"),
    ("tries", "detail", "%(dataset)s IN (source_id, dataset_id)"),
    ("judge_states", "paused_reason", "true"),
    ("alerts", "body", "starts_with(event, 'paused:')"),
    ("calls", "error", "item_id IS NULL AND dataset_id = %(dataset)s"),
)


def blank_revisions(dataset_id: int, revisions: Sequence[StoredItem], keeping: Keeping) -> list[str]:
    """Blank a dataset's locked revisions. Gives the tags that they lost."""
    ids = [each.revision_id for each in revisions]
    tags = {row.id: row.tags for row in db.rows("SELECT id, tags FROM revisions WHERE id = ANY(%(ids)s)", ids=ids)}
    lost = {tag for own in tags.values() for tag in own if not keeping.keeps(tag)}
    known = db.column("SELECT unnest(tags) FROM segments WHERE dataset_id = %(id)s", id=dataset_id)
    if listed := sorted(lost.intersection(known)):
        _take_out_of_rollups(ids, listed)
    rows = [
        {
            "id": each.revision_id,
            "digest": answer_digest(each.item),
            "metadata": keeping.metadata(each.item.metadata),
            "tags": [tag for tag in tags[each.revision_id] if tag not in lost],
        }
        for each in revisions
    ]
    db.run(
        f"""
        UPDATE revisions r SET {_BLANKED}, answer_digest = g.digest, metadata = g.metadata, tags = g.tags,
            twin_question = {QUESTION}, twin_answer = {ANSWER}
        FROM json_to_recordset(%(rows)s) AS g (id bigint, digest bytea, metadata json, tags text[])
        WHERE r.id = g.id AND r.id = ANY(%(ids)s)
        """,
        rows=db.as_json(rows),
        ids=ids,
        expired=EXPIRED,
    )
    if listed:
        erasing.forget_tags(dataset_id, listed)
    return sorted(lost)


def mark(revision_ids: list[int]) -> None:
    """Mark new revisions that came without their text, from an export."""
    db.run(f"UPDATE revisions r SET {_BLANKED} WHERE id = ANY(%(ids)s)", ids=revision_ids, expired=EXPIRED)


def blank_what_was_written(revision_ids: list[int]) -> list[int]:
    """Blank what was said of expired revisions, and end their waiting work. Gives the items that expired whole."""
    found = db.rows("SELECT item_id, revision, latest FROM revisions WHERE id = ANY(%(ids)s)", ids=revision_ids)
    whole = [row.item_id for row in found if row.latest]
    db.run("SELECT set_config('judgeforge.erasing', 'on', true), set_config('judgeforge.expiring', 'on', true)")
    items, numbers = [row.item_id for row in found], [row.revision for row in found]
    for sql in _STATEMENTS:
        db.run(sql, ids=revision_ids, items=items, numbers=numbers, whole=whole, expired=EXPIRED)
    return whole


def blank_other_calls(dataset_id: int, reworded: Callable[[list[str]], dict[str, str]]) -> None:
    """Blank the replies to discovery and the tuner, which read many items. Replace the errors that are `reworded`."""
    sql = "UPDATE calls SET reply = NULL WHERE item_id IS NULL AND dataset_id = %(dataset)s AND reply IS NOT NULL"
    db.run(sql, dataset=dataset_id)
    each = (f"SELECT {column} FROM {table} WHERE {where} AND {column} <> ''" for table, column, where in _ERRORS)
    errors = [error for error in db.column(" UNION ".join(each), dataset=dataset_id) if not error.endswith(EXPIRED)]
    if changed := errors and reworded(errors):
        for table, column, where in _ERRORS:
            sql = f"""
                UPDATE {table} SET {column} = e.new FROM unnest(%(old)s::text[], %(new)s::text[]) AS e (old, new)
                WHERE {where} AND {column} = e.old
            """
            db.run(sql, dataset=dataset_id, old=list(changed), new=list(changed.values()))


def _take_out_of_rollups(revision_ids: list[int], tags: list[str]) -> None:
    """Take these revisions' scores out of the segments that they are about to leave, as a rebuild would."""
    db.run(
        """
        WITH counted AS (
            SELECT array_agg(s.id) AS ids, array_agg(part.now) AS now, array_agg(part.first) AS first
            FROM revisions r JOIN current_scores c ON c.item_id = r.item_id,
                 LATERAL (VALUES (c.score_id, 1, 0), (c.first_score_id, 0, 1)) AS part (id, now, first),
                 LATERAL (SELECT id FROM scores WHERE id = part.id AND revision = r.revision OFFSET 0) AS s
            WHERE r.id = ANY(%(ids)s) AND r.tags && %(tags)s::text[])
        UPDATE rollups t SET n = t.n - x.n, total = t.total - x.total, squares = t.squares - x.squares,
            first_n = t.first_n - x.first_n, first_total = t.first_total - x.first_total,
            first_squares = t.first_squares - x.first_squares
        FROM counted, rollup_rows(counted.ids, counted.now, counted.first) AS x
        WHERE x.segment = ANY(%(tags)s)
          AND (t.dataset_id, t.segment, t.hour, t.metric_version_id, t.judge_version_id, t.status, t.bucket)
            = (x.dataset_id, x.segment, x.hour, x.metric_version_id, x.judge_version_id, x.status, x.bucket)
        """,
        ids=revision_ids,
        tags=tags,
    )
