"""People's notes on answers."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from judgeforge_core.domain.datasets import StoredItem
from judgeforge_core.domain.notes import Note, tags_in
from judgeforge_core.domain.text import phrase_words
from judgeforge_core.store import people
from judgeforge_core.store.postgres import db

# Of `notes n` and the item's latest `revisions r`.
IS_CURRENT = "n.answer = coalesce(r.same_answer_as, r.answer_since)"
_JOINED = "notes n JOIN items i ON i.id = n.item_id JOIN revisions r ON r.item_id = n.item_id AND r.latest"
_NOTES = f"""
    SELECT n.item_id AS item_pk, i.external_id AS item_id, n.text, n.tags, {people.person("n.author")} AS author,
           n.written_at, NOT {IS_CURRENT} AS answer_replaced
    FROM {_JOINED}
"""
_SEEN = "(SELECT coalesce(same_answer_as, answer_since) FROM revisions WHERE id = %(revision)s)"
_BY = f"{people.person('author')} = {people.person('%(author)s')}"
_OWN = f"item_id = %(item)s AND answer = {_SEEN} AND {_BY}"
_WORDS = "array_to_tsvector(%(words)s::text[])"


class Tagged(NamedTuple):
    item_id: int
    answer: int
    author: str
    text: str


class TagCount(NamedTuple):
    tag: str
    answers: int
    read: int  # of those, in a sample and read


def newest(dataset_id: int, limit: int, tag: str | None = None, offset: int = 0) -> list[Note]:
    """List the notes on the answers that items have now."""
    where = db.all_of({"n.dataset_id = %(id)s": True, IS_CURRENT: True, "%(tag)s = ANY(n.tags)": tag})
    sql = f"{_NOTES} WHERE {where} ORDER BY n.written_at DESC, n.item_id, n.author LIMIT %(limit)s OFFSET %(offset)s"
    return db.objects(Note, sql, id=dataset_id, limit=limit, tag=tag, offset=offset)


def of_items(item_ids: Sequence[int]) -> list[Note]:
    sql = f"{_NOTES} WHERE n.item_id = ANY(%(ids)s::bigint[]) ORDER BY n.written_at, n.author"
    return db.objects(Note, sql, ids=list(item_ids))


def every(dataset_id: int) -> Iterator[Note]:
    sql = f"{_NOTES} WHERE n.dataset_id = %(id)s ORDER BY n.written_at, n.item_id, n.author"
    return (Note(**row._asdict()) for row in db.stream(sql, id=dataset_id))


def text_of(seen: StoredItem, author: str) -> str:
    """Give a person's note. They have several if they wrote under names that were tied later."""
    sql = f"SELECT string_agg(text, ' · ' ORDER BY written_at, author) FROM notes WHERE {_OWN}"
    return db.value(sql, item=seen.id, revision=seen.revision_id, author=author) or ""


def put(seen: StoredItem, author: str, text: str) -> None:
    """Store a note in place of the person's earlier ones, under whichever name."""
    people.add([author])
    db.run(
        f"""
        WITH earlier AS (DELETE FROM notes WHERE {_OWN} AND author <> %(author)s)
        INSERT INTO notes (item_id, answer, author, dataset_id, text, tags, words)
        VALUES (%(item)s, {_SEEN}, %(author)s, %(dataset)s, %(text)s, %(tags)s, {_WORDS})
        ON CONFLICT (item_id, answer, author)
        DO UPDATE SET text = excluded.text, tags = excluded.tags, words = excluded.words, written_at = now()
        """,
        item=seen.id,
        revision=seen.revision_id,
        dataset=seen.dataset_id,
        author=author,
        **_content(text),
    )


def remove(seen: StoredItem, author: str) -> None:
    db.run(f"DELETE FROM notes WHERE {_OWN}", item=seen.id, revision=seen.revision_id, author=author)


def remove_all(item_id: int, author: str) -> int:
    """Delete an author's notes on an item, those on its earlier answers too."""
    return db.run(f"DELETE FROM notes WHERE item_id = %(item)s AND {_BY}", item=item_id, author=author)


def tagged(dataset_id: int, tag: str) -> list[Tagged]:
    """List the notes with a tag, those on earlier answers too."""
    sql = "SELECT item_id, answer, author, text FROM notes WHERE dataset_id = %(id)s AND %(tag)s = ANY(tags)"
    return db.named_rows(Tagged, sql, id=dataset_id, tag=tag)


def holding(dataset_id: int, quote: str) -> list[Tagged]:
    sql = "SELECT item_id, answer, author, text FROM notes WHERE dataset_id = %(id)s AND strpos(text, %(quote)s) > 0"
    return db.named_rows(Tagged, sql, id=dataset_id, quote=quote)


def reword(note: Tagged, text: str) -> None:
    sql = f"""
        UPDATE notes SET text = %(text)s, tags = %(tags)s, words = {_WORDS}
        WHERE (item_id, answer, author) = (%(item)s, %(answer)s, %(author)s)
    """
    db.run(sql, item=note.item_id, answer=note.answer, author=note.author, **_content(text))


def tag_counts(dataset_id: int) -> list[TagCount]:
    """Count the answers that have each tag, the most used first."""
    sql = f"""
        SELECT tag, count(DISTINCT n.item_id) AS answers, count(DISTINCT n.item_id) FILTER (WHERE n.item_id IN (
            SELECT item_id FROM sample_items JOIN samples ON id = sample_id
            WHERE dataset_id = %(id)s AND kind = 'read' AND state = 'done')) AS read
        FROM notes n JOIN revisions r ON r.item_id = n.item_id AND r.latest, unnest(n.tags) AS tag
        WHERE n.dataset_id = %(id)s AND {IS_CURRENT} GROUP BY tag ORDER BY answers DESC, tag
    """
    return db.named_rows(TagCount, sql, id=dataset_id)


def set_problem_tag(problem_id: int, tag: str | None) -> None:
    db.run("UPDATE problems SET tag = %(tag)s WHERE id = %(id)s", id=problem_id, tag=tag)


def _content(text: str) -> dict[str, object]:
    return {"text": text, "tags": tags_in(text), "words": phrase_words(text)}
