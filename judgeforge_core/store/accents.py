"""Index again the words that were stored while search still told accents apart."""

from judgeforge_core.domain.text import phrase_words
from judgeforge_core.store import items
from judgeforge_core.store.postgres import db

BATCH = 500
# The blocks from Latin-1 to Arabic, and the further Latin and Greek ones. Other texts keep their words.
_ACCENTED = "[\u00c0-\u06ff\u1e00-\u1fff]"


def index_again() -> None:
    _index_items()
    _index_notes()
    _queue_explanations()


def _index_items() -> None:
    sql = """
        SELECT id FROM revisions WHERE latest AND expired_at IS NULL
           AND concat(input, output, output_b, reference, context, steps, words) ~ %(accented)s ORDER BY id
    """
    ids = db.column(sql, accented=_ACCENTED)
    for start in range(0, len(ids), BATCH):
        found = items.by_revision_id(ids[start : start + BATCH])
        _replace_words({each: items.searched_words(stored.item) for each, stored in found.items()})


def _index_notes() -> None:
    """An expired note has no words, and gets none."""
    sql = "SELECT item_id, answer, author, text FROM notes WHERE words <> '' AND text ~ %(accented)s"
    for note in db.rows(sql, accented=_ACCENTED):
        db.run(
            """
            UPDATE notes SET words = array_to_tsvector(%(words)s::text[])
            WHERE (item_id, answer, author) = (%(item)s, %(answer)s, %(author)s)
            """,
            words=phrase_words(note.text),
            item=note.item_id,
            answer=note.answer,
            author=note.author,
        )


def _queue_explanations() -> None:
    db.run(
        """
        INSERT INTO unindexed_items SELECT DISTINCT c.dataset_id, c.item_id
        FROM current_scores c JOIN scores s ON s.id = c.score_id WHERE s.explanation ~ %(accented)s
        """,
        accented=_ACCENTED,
    )


def _replace_words(words: dict[int, str]) -> None:
    db.run(
        """
        UPDATE revisions t SET words = given.words
        FROM (SELECT id, array_to_tsvector(string_to_array(words, ' ')) AS words
              FROM unnest(%(ids)s::bigint[], %(words)s::text[]) AS g (id, words)) AS given
        WHERE t.id = given.id AND t.id = ANY(%(ids)s::bigint[]) AND t.words <> given.words
        """,
        ids=list(words),
        words=list(words.values()),
    )
