"""What an evaluation asks of a dataset's revisions."""

from collections.abc import Sequence

from judgeforge_core.store.postgres import db


def items_asking(dataset_id: int, inputs: Sequence[object]) -> list[int]:
    """List the items that have one of these inputs now."""
    sql = """
        SELECT item_id FROM revisions WHERE dataset_id = %(dataset)s AND latest
           AND input::jsonb IN (SELECT jsonb_array_elements(%(inputs)s::jsonb))
    """
    return db.column(sql, dataset=dataset_id, inputs=db.as_json(inputs))


def turn_outside(dataset_id: int, metadata: Sequence[object], names: list[str]) -> str | None:
    """Name a stored turn that is in a session of this metadata, and has none of these ids."""
    sql = """
        SELECT min(i.external_id) FROM revisions r JOIN items i ON i.id = r.item_id
        WHERE r.dataset_id = %(dataset)s AND r.latest
          AND r.session IN (SELECT session_of(given) FROM json_array_elements(%(metadata)s::json) AS given)
          AND NOT EXISTS (SELECT FROM unnest(%(names)s::text[]) AS name WHERE name = i.external_id)
    """
    found: str | None = db.value(sql, dataset=dataset_id, metadata=db.as_json(metadata), names=names)
    return found


def bot_errors(dataset_id: int, item_ids: list[int]) -> dict[tuple[int, int], str]:
    """Give why the bot did not answer, by item and revision."""
    sql = """
        SELECT item_id, revision, metadata ->> 'error' AS error FROM revisions
        WHERE dataset_id = %(dataset)s AND item_id = ANY(%(ids)s::bigint[]) AND output IS NULL
          AND metadata ->> 'error' IS NOT NULL
    """
    return {(row.item_id, row.revision): row.error for row in db.rows(sql, dataset=dataset_id, ids=item_ids)}
