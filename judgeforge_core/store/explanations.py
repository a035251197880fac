"""The index of the words in judges' explanations. Triggers queue the items whose scores changed."""

from judgeforge_core.domain.items import EXPIRED
from judgeforge_core.domain.text import phrase_words
from judgeforge_core.store.postgres import db
from judgeforge_core.store.same_answer import has_answer

BATCH = 500
# A tsvector holds a megabyte, and a pair of letters takes up to twelve bytes of it.
MOST_WORDS = 20_000


def dataset_word(dataset_id: int) -> str:
    """Give the word that every row of a dataset has, so that the index passes over the others. No text has it."""
    return f"#{dataset_id}"


def index_batch(dataset_id: int) -> bool:
    """Index the newest of a dataset's queued items. True if more may wait."""
    with db.transaction():
        db.lock(f"explanations:{dataset_id}")
        db.run("SET LOCAL enable_seqscan = off")  # a queue's statistics are always stale
        taken = db.column(
            """
            DELETE FROM unindexed_items WHERE dataset_id = %(id)s AND item_id = ANY(ARRAY(
                SELECT item_id FROM unindexed_items WHERE dataset_id = %(id)s ORDER BY item_id DESC LIMIT %(batch)s))
            RETURNING item_id
            """,
            id=dataset_id,
            batch=BATCH,
        )
        if taken:
            _index(dataset_id, sorted(set(taken)))
        db.run("RESET enable_seqscan")
        return len(taken) >= BATCH


def _index(dataset_id: int, item_ids: list[int]) -> None:
    """A judge error's details are left out, since they expire, and so is a jury's list of votes."""
    found = db.rows(
        f"""
        SELECT r.item_id, r.answer_since, said.text FROM unnest(%(ids)s::bigint[]) AS queued (id)
        CROSS JOIN LATERAL (SELECT * FROM revisions WHERE item_id = queued.id AND latest OFFSET 0) r
        CROSS JOIN LATERAL (
            SELECT string_agg(s.explanation, ' ') AS text FROM current_scores c
            CROSS JOIN LATERAL (SELECT explanation, revision FROM scores WHERE id = c.score_id OFFSET 0) AS s
            WHERE c.item_id = r.item_id AND c.status = 'ok' AND {has_answer("s.revision")}
              AND s.explanation NOT IN ('', %(expired)s)
              AND c.judge_id <> ALL(ARRAY(SELECT id FROM definitions WHERE kind = 'jury'))) AS said
        WHERE said.text IS NOT NULL
        """,
        ids=item_ids,
        expired=EXPIRED,
    )
    rows = [
        {
            "item_id": row.item_id,
            "answer_since": row.answer_since,
            "words": " ".join([dataset_word(dataset_id), *phrase_words(row.text)[:MOST_WORDS]]),
        }
        for row in found
    ]
    db.run("DELETE FROM explanation_words WHERE item_id = ANY(%(ids)s::bigint[])", ids=item_ids)
    db.run(
        """
        INSERT INTO explanation_words SELECT item_id, answer_since, array_to_tsvector(string_to_array(words, ' '))
        FROM json_to_recordset(%(rows)s) AS given (item_id bigint, answer_since integer, words text)
        """,
        rows=db.as_json(rows),
    )


def waiting(dataset_id: int, cap: int) -> int:
    sql = """
        SELECT count(*) FROM (
            SELECT DISTINCT item_id FROM unindexed_items WHERE dataset_id = %(id)s ORDER BY item_id LIMIT %(cap)s
        ) AS queued
    """
    return int(db.value(sql, id=dataset_id, cap=cap))


def next_dataset(after: int) -> int | None:
    """Find the next dataset that has queued items. It may have been deleted."""
    found: int | None = db.value("SELECT min(dataset_id) FROM unindexed_items WHERE dataset_id > %(id)s", id=after)
    return found


def scores_came_within(count: int, seconds: float) -> bool:
    sql = (
        "SELECT scored_at > now() - %(seconds)s * interval '1 s' FROM scores ORDER BY id DESC OFFSET %(count)s LIMIT 1"
    )
    return bool(db.value(sql, count=count, seconds=seconds))
