"""Items that a trace is still building. Until someone has used one, it changes without a revision."""

from collections.abc import Sequence

from judgeforge_core.store import feedback
from judgeforge_core.store.items import GIVEN, Encoded, as_list
from judgeforge_core.store.postgres import db
from judgeforge_core.store.selection import Chosen, of_revisions

_USES = ("run_items", "scores", "human_reviews", "review_tasks", "anchors", "upload_rows")


def lock_unused(revision_ids: list[int]) -> set[int]:
    """Lock these revisions' items, and pick the first revisions that nobody has edited, judged, labelled or copied."""
    if not revision_ids:
        return set()
    # In a statement of its own, so that the next one sees what the last holder wrote.
    db.run(
        """
        SELECT FROM items WHERE id = ANY(ARRAY(SELECT item_id FROM revisions WHERE id = ANY(%(ids)s)))
        ORDER BY external_id FOR UPDATE
        """,
        ids=revision_ids,
    )
    unused = " AND ".join(f"NOT EXISTS (SELECT FROM {table} WHERE item_id = r.item_id OFFSET 0)" for table in _USES)
    sql = f"""
        SELECT id FROM revisions r WHERE id = ANY(%(ids)s) AND latest AND revision = 1 AND {unused}
          AND NOT EXISTS (SELECT FROM copies WHERE original_id = r.item_id OFFSET 0)
    """
    return set(db.column(sql, ids=revision_ids))


def amend(revision_ids: list[int], given: Sequence[Encoded]) -> None:
    """Put each item in the place of its locked, unused revision."""
    db.run(
        f"""
        UPDATE revisions r SET
            created_at = coalesce(g.created_at, r.created_at), group_key = g.group_key, split = g.split, tags = g.tags,
            input = g.input, output = g.output, output_b = g.output_b, reference = g.reference, context = g.context,
            metadata = g.metadata, steps = g.steps, tools = g.tools, session = session_of(g.metadata),
            words = array_to_tsvector(string_to_array(g.words, ' ')), twin_question = NULL, twin_answer = NULL
        FROM {GIVEN} WHERE r.id = ANY(%(ids)s) AND r.id = (%(ids)s::bigint[])[g.ordinality]
        """,
        rows=as_list(given),
        ids=revision_ids,
    )


def withdraw(revision_ids: list[int]) -> None:
    """Delete the items of locked, unused revisions."""
    feedback.wait_again(revision_ids)
    sql = "DELETE FROM items WHERE id = ANY(ARRAY(SELECT item_id FROM revisions WHERE id = ANY(%(ids)s)))"
    db.run(sql, ids=revision_ids)


def still_latest(revision_ids: list[int]) -> Chosen:
    return of_revisions(revision_ids).narrowed("r.latest")
