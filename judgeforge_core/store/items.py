"""Items and their revisions."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from judgeforge_core.domain.datasets import StoredItem
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.text import words
from judgeforge_core.store import db

# A tsvector holds one megabyte.
MAX_SEARCHED_CHARACTERS = 150_000
COLUMNS = """
    i.id, i.external_id, r.dataset_id, r.id AS revision_id, r.revision, r.answer_since, r.edit, r.split,
    i.assigned_split, r.input, r.output, r.output_b, r.reference, r.context, r.created_at, r.group_key, r.metadata
"""
_SELECT = f"SELECT {COLUMNS} FROM items i JOIN revisions r ON r.item_id = i.id"
_GIVEN = """
    json_to_recordset(%(rows)s) AS g (
        place integer, external_id text, item_id bigint, revision integer, answer_since integer, edit text,
        created_at timestamptz, group_key text, split text, tags text[], input json, output text,
        output_b text, reference text, context json, metadata json, words text)
"""
_INSERT = """
    INSERT INTO revisions (
        item_id, revision, answer_since, edit, dataset_id, monitored, created_at, group_key, split, tags,
        input, output, output_b, reference, context, metadata, words)
    SELECT {}, g.edit, %(dataset)s, %(monitored)s, coalesce(g.created_at, now()), g.group_key, g.split,
           g.tags, g.input, g.output, g.output_b, g.reference, g.context, g.metadata,
           array_to_tsvector(string_to_array(g.words, ' '))
"""


def add_new(dataset_id: int, items: Sequence[Item], monitored: bool) -> dict[str, int]:
    """Store those whose id the dataset lacks. Gives their revision ids by the user's id."""
    found = db.rows(
        f"""
        WITH given AS (SELECT * FROM {_GIVEN}),
        numbered AS (  -- numbers follow the file, while locks are taken in one order for all
            SELECT nextval('items_id_seq') AS id, external_id FROM (SELECT external_id FROM given ORDER BY place) AS o),
        made AS (
            INSERT INTO items (id, dataset_id, external_id)
            SELECT id, %(dataset)s, external_id FROM numbered ORDER BY external_id
            ON CONFLICT (dataset_id, external_id) DO NOTHING RETURNING id, external_id),
        first AS (
            {_INSERT.format("made.id, 1, 1")} FROM given g JOIN made USING (external_id) ORDER BY g.place
            RETURNING id, item_id)
        SELECT made.external_id, first.id FROM made JOIN first ON first.item_id = made.id
        """,
        rows=db.as_json([_record(item) | {"place": place} for place, item in enumerate(items)]),
        dataset=dataset_id,
        monitored=monitored,
    )
    return {made.external_id: made.id for made in found}


def add_revisions(dataset_id: int, edits: Sequence[tuple[StoredItem, Item]], monitored: bool) -> list[int]:
    """Put each item in the place of its locked latest revision."""
    db.run(
        "UPDATE revisions SET latest = false WHERE id = ANY(%(ids)s)",
        ids=[old.revision_id for old, _ in edits],
    )
    records = [
        _record(new)
        | {
            "item_id": old.id,
            "revision": old.revision + 1,
            "answer_since": old.answer_since if new.same_answer(old.item) else old.revision + 1,
            "edit": new.edit_from(old.item),
            "created_at": new.created_at or old.item.created_at,
        }
        for old, new in edits
    ]
    return db.column(
        f"{_INSERT.format('g.item_id, g.revision, g.answer_since')} FROM {_GIVEN} RETURNING id",
        rows=db.as_json(records),
        dataset=dataset_id,
        monitored=monitored,
    )


def note_copies(pairs: Iterable[tuple[int, int]]) -> None:
    """Each pair is an original and an item that was made from it."""
    found = list(pairs)
    db.run(
        "INSERT INTO copies SELECT * FROM unnest(%(originals)s::bigint[], %(made)s::bigint[]) ON CONFLICT DO NOTHING",
        originals=[original for original, _ in found],
        made=[made for _, made in found],
    )


def copies(dataset_id: int, item_id: int | None = None) -> list[int]:
    """The items elsewhere that were made from one item, or from any in a dataset, and those made from them."""
    return db.column(
        """
        WITH RECURSIVE made AS (
            SELECT c.item_id FROM copies c JOIN items i ON i.id = c.original_id
            WHERE i.dataset_id = %(dataset)s AND (%(item)s::bigint IS NULL OR i.id = %(item)s)
            UNION SELECT c.item_id FROM copies c JOIN made ON c.original_id = made.item_id)
        SELECT item_id FROM made
        """,
        dataset=dataset_id,
        item=item_id,
    )


def by_name(dataset_id: int, names: Iterable[str], *, lock: bool = False) -> dict[str, StoredItem]:
    """The latest revisions, by the user's id."""
    where = "i.dataset_id = %(dataset)s AND i.external_id = ANY(%(names)s)"
    values: dict[str, Any] = {"dataset": dataset_id, "names": list(names)}
    if lock:  # in a statement of its own, so that the next one sees what the last holder wrote
        db.run(f"SELECT FROM items i WHERE {where} ORDER BY external_id FOR NO KEY UPDATE", **values)
    return {found.external_id: stored(found) for found in db.rows(f"{_SELECT} WHERE {where} AND r.latest", **values)}


def by_id(item_ids: Iterable[int]) -> dict[int, StoredItem]:
    found = db.rows(
        f"{_SELECT} WHERE i.id = ANY(%(ids)s) AND r.item_id = ANY(%(ids)s) AND r.latest", ids=list(item_ids)
    )
    return {r.id: stored(r) for r in found}


def by_revision_id(revision_ids: Iterable[int]) -> dict[int, StoredItem]:
    found = db.rows(f"{_SELECT} WHERE r.id = ANY(%(ids)s)", ids=list(revision_ids))
    return {r.revision_id: stored(r) for r in found}


def revisions(item_id: int) -> list[StoredItem]:
    return [stored(r) for r in db.rows(f"{_SELECT} WHERE i.id = %(id)s ORDER BY r.revision", id=item_id)]


def every(dataset_id: int) -> Iterator[StoredItem]:
    """In the order they came."""
    sql = f"{_SELECT} WHERE i.dataset_id = %(id)s AND r.latest ORDER BY i.id"
    return map(stored, db.stream(sql, id=dataset_id))


def stored(r: db.Row) -> StoredItem:
    """From a row with `COLUMNS`."""
    item = Item.model_construct(
        id=r.external_id,
        input=r.input,
        output=r.output,
        output_b=r.output_b,
        reference=r.reference,
        context=r.context,
        created_at=r.created_at,
        group=r.group_key,
        split=r.split,
        metadata=r.metadata,
    )
    split = r.split or r.assigned_split
    return StoredItem(r.id, r.dataset_id, r.revision_id, r.revision, r.answer_since, r.edit, split, item)


def _record(item: Item) -> dict[str, Any]:
    texts = (item.id, item.output, item.output_b, item.input_text, item.reference, item.context_text)
    found = " ".join(words(" ".join(filter(None, texts))))
    return {
        "external_id": item.id,
        "created_at": item.created_at,
        "group_key": item.group,
        "split": item.split,
        "tags": item.tags(),
        "input": item.input,
        "output": item.output,
        "output_b": item.output_b,
        "reference": item.reference,
        "context": item.context,
        "metadata": item.metadata,
        "words": found[:MAX_SEARCHED_CHARACTERS].rstrip(),
    }
