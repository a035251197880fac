"""What each edit of an item changed."""

from judgeforge_core.domain.datasets import ItemEdit
from judgeforge_core.store.postgres import db


def of_item(item_id: int) -> list[ItemEdit]:
    """List the edits, the oldest first. Where a text has expired, the edit's trigger still tells of it."""
    sql = """
        SELECT r.revision, r.received_at AS saved_at, r.answer_since = r.revision AS answer,
               r.edit = 'gold_edit' OR readable AND r.reference IS DISTINCT FROM before.reference AS reference,
               r.edit = 'context_edit' OR readable AND r.context::text IS DISTINCT FROM before.context::text AS context
        FROM revisions r JOIN revisions before ON (before.item_id, before.revision) = (r.item_id, r.revision - 1)
        CROSS JOIN LATERAL (SELECT r.expired_at IS NULL AND before.expired_at IS NULL) AS both_texts (readable)
        WHERE r.item_id = %(id)s ORDER BY r.revision
    """
    return db.objects(ItemEdit, sql, id=item_id)
