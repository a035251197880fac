"""People's notes on answers."""

from judgeforge_core.domain.notes import Note
from judgeforge_core.store.postgres import db

_IS_CURRENT = "n.answer = coalesce(r.same_answer_as, r.answer_since)"
_NOTES = f"""
    SELECT n.item_id AS item_pk, i.external_id AS item_id, n.text, n.tags, n.author, n.written_at,
           NOT {_IS_CURRENT} AS answer_replaced
    FROM notes n JOIN items i ON i.id = n.item_id JOIN revisions r ON r.item_id = n.item_id AND r.latest
"""


def newest(dataset_id: int, limit: int) -> list[Note]:
    sql = f"{_NOTES} WHERE n.dataset_id = %(id)s AND {_IS_CURRENT} ORDER BY n.written_at DESC, n.item_id DESC LIMIT %(limit)s"
    return db.objects(Note, sql, id=dataset_id, limit=limit)
