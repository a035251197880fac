"""Items and their revisions."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from pydantic_core import to_json

from judgeforge_core.domain.datasets import StoredItem
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.masking.rule import pseudonym
from judgeforge_core.domain.overrides import Overrides
from judgeforge_core.domain.text import words
from judgeforge_core.store import item_rows, masking
from judgeforge_core.store.deleted_datasets import NOT_DELETED
from judgeforge_core.store.postgres import db, intake

# A tsvector holds one megabyte.
MAX_SEARCHED_CHARACTERS = 150_000
GIVEN = """
    ROWS FROM (json_to_recordset(%(rows)s) AS (
        external_id text, created_at timestamptz, group_key text, split text, tags text[], input json, output text,
        output_b text, reference text, context json, metadata json, words text, steps json, tools json)
    ) WITH ORDINALITY AS g
"""
_INSERT = """
    INSERT INTO revisions (
        item_id, revision, answer_since, same_answer_as, overrides, edit, created_at, dataset_id, monitored,
        group_key, split, tags, input, output, output_b, reference, context, metadata, steps, tools, session, words)
    SELECT {}, %(dataset)s, %(monitored)s, g.group_key, g.split, g.tags,
           g.input, g.output, g.output_b, g.reference, g.context, g.metadata, g.steps, g.tools, session_of(g.metadata),
           array_to_tsvector(string_to_array(g.words, ' '))
"""


@dataclass(frozen=True, slots=True)
class Encoded:
    """An item that has an id, as it is sent. Making it needs no connection, so it can be done ahead."""

    item: Item
    tags: list[str]
    json: bytes

    @property
    def name(self) -> str:
        return self.item.id or ""


@dataclass(frozen=True, slots=True)
class Revision:
    old: StoredItem
    new: Encoded
    overrides: Overrides
    sent_by_bot: bool
    keeps_answer: bool  # so its labels go on counting


@dataclass(frozen=True, slots=True)
class Origin:
    sent_by_bot: bool  # its first revision did not come from a file
    overrides: Overrides


def searched_words(item: Item) -> str:
    texts = (item.id, item.output, item.output_b, item.input_text, item.reference, item.context_text, item.steps_text)
    return " ".join(words(" ".join(filter(None, texts))))[:MAX_SEARCHED_CHARACTERS].rstrip()


def encode(item: Item) -> Encoded:
    tags = item.tags()
    record = {
        "external_id": item.id,
        "created_at": item.created_at and item.created_at.isoformat(),
        "group_key": item.group,
        "split": item.split,
        "tags": tags,
        "input": item.input,
        "output": item.output,
        "output_b": item.output_b,
        "reference": item.reference,
        "context": item.context,
        "metadata": item.metadata,
        "steps": item.steps,
        "tools": item.tools,
        "words": searched_words(item),
    }
    return Encoded(item, tags, to_json(record))


@contextmanager
def in_bulk() -> Iterator[None]:
    """Within a transaction: let the search indexes take new entries in large steps, and catch up at the end."""
    db.run("SELECT set_config('gin_pending_list_limit', '32MB', true), set_config('work_mem', '128MB', true)")
    yield
    intake.merge_search_entries()


def add_new(dataset_id: int, given: Sequence[Encoded], monitored: bool) -> dict[str, int]:
    """Store those whose id the dataset lacks. Gives their revision ids by the user's id."""
    # `IS TRUE` makes the `IN` one hashed look-up. As a join, it may be planned as a loop over all of `made`.
    found = db.rows(
        f"""{db.PREPARED}
        WITH given AS (  -- numbers follow the file, while locks are taken in one order for all
            SELECT nextval('items_id_seq') AS id, g.* FROM {GIVEN}),
        made AS (
            INSERT INTO items (id, dataset_id, external_id)
            SELECT id, %(dataset)s, external_id FROM given ORDER BY external_id
            ON CONFLICT (dataset_id, external_id) DO NOTHING RETURNING id),
        first AS (
            {_INSERT.format("g.id, 1, 1, NULL, NULL, NULL, coalesce(g.created_at, now())")}
            FROM given g WHERE (g.id IN (SELECT id FROM made)) IS TRUE RETURNING id, item_id)
        SELECT given.external_id, first.id FROM given JOIN first ON first.item_id = given.id
        """,
        rows=as_list(given),
        dataset=dataset_id,
        monitored=monitored,
    )
    return {row[0]: row[1] for row in found}


def add_revisions(dataset_id: int, changes: Sequence[Revision], monitored: bool) -> list[int]:
    """Put each item in the place of its locked latest revision. Gives the new revisions' ids, in order."""
    db.run("UPDATE revisions SET latest = false WHERE id = ANY(%(ids)s)", ids=[c.old.revision_id for c in changes])
    steps = [
        {
            "place": place,
            "item_id": c.old.id,
            "revision": c.old.revision + 1,
            "answer_since": c.old.answer_since if c.keeps_answer else c.old.revision + 1,
            "overrides": c.overrides or None,
            "edit": c.new.item.edit_from(c.old.item),
            "created_at": c.old.item.created_at,
        }
        for place, c in enumerate(changes, 1)
    ]
    same_answer_as = """
        (SELECT min(answer_since) FROM revisions earlier
         WHERE earlier.item_id = e.item_id AND earlier.revision < e.answer_since
           AND (earlier.output, earlier.output_b) IS NOT DISTINCT FROM (g.output, g.output_b)
           AND earlier.input::jsonb = g.input::jsonb
           AND coalesce(earlier.steps::jsonb, '[]') = coalesce(g.steps::jsonb, '[]'))
    """
    values = f"""
        e.item_id, e.revision, e.answer_since, {same_answer_as}, e.overrides, e.edit,
        coalesce(g.created_at, e.created_at)
    """
    return db.column(
        f"""
        {_INSERT.format(values)}
        FROM {GIVEN} JOIN json_to_recordset(%(steps)s) AS e (
            place bigint, item_id bigint, revision integer, answer_since integer, overrides json, edit text,
            created_at timestamptz) ON e.place = g.ordinality
        ORDER BY e.place RETURNING id
        """,
        rows=as_list([change.new for change in changes]),
        steps=db.as_json(steps),
        dataset=dataset_id,
        monitored=monitored,
    )


def histories(item_ids: list[int]) -> dict[int, Origin]:
    sql = """
        SELECT r.item_id, first.monitored, r.overrides FROM revisions r
        JOIN revisions first ON first.item_id = r.item_id AND first.revision = 1
        WHERE r.item_id = ANY(%(ids)s) AND r.latest
    """
    return {row.item_id: Origin(row.monitored, row.overrides or {}) for row in db.rows(sql, ids=item_ids)}


def with_made_ids(dataset_id: int, output_digests: list[str]) -> list[StoredItem]:
    """Find the items whose id an import made, and whose output has one of these MD5 digests."""
    where = """
        r.dataset_id = %(dataset)s AND r.latest AND i.external_id ~ '^[0-9a-f]{16}(-[0-9]+)?$'
        AND md5(coalesce(r.output, '')) IN (SELECT unnest(%(digests)s::text[])) ORDER BY i.id
    """
    return item_rows.load(where, dataset=dataset_id, digests=output_digests)


def has_any(dataset_id: int, *, names: list[str], tags: list[str]) -> bool:
    """Tell whether an item of the dataset has one of these ids, or one of these tags."""
    # A join, since `&&` compares every pair, and a file can give a million tags.
    sql = """
        SELECT FROM items WHERE dataset_id = %(dataset)s AND external_id IN (SELECT unnest(%(names)s::text[]))
        UNION ALL
        SELECT FROM revisions r, unnest(r.tags) AS tag
        WHERE r.dataset_id = %(dataset)s AND r.latest AND tag IN (SELECT unnest(%(tags)s::text[]))
        LIMIT 1
    """
    return bool(db.rows(sql, dataset=dataset_id, names=names, tags=tags))


def note_copies(pairs: Iterable[tuple[int, int]]) -> None:
    """Record which item was made from which. Each pair is an original and its copy."""
    found = list(pairs)
    db.run(
        "INSERT INTO copies SELECT * FROM unnest(%(originals)s::bigint[], %(made)s::bigint[]) ON CONFLICT DO NOTHING",
        originals=[original for original, _ in found],
        made=[made for _, made in found],
    )


def copies(dataset_id: int, item_id: int | None = None) -> list[int]:
    """List the items elsewhere that were made from one item, or from any in a dataset, and those made from them."""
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


def link_copies_past(dataset_id: int) -> None:
    """Before a dataset goes, tie the copies of its items to their originals, so that erasing still reaches them."""
    masking.keep_for_copies(dataset_id)
    db.run(
        """
        INSERT INTO copies
        SELECT earlier.original_id, later.item_id FROM copies earlier
        JOIN items i ON i.id = earlier.item_id JOIN copies later ON later.original_id = i.id
        WHERE i.dataset_id = %(dataset)s AND earlier.original_id <> later.item_id ON CONFLICT DO NOTHING
        """,
        dataset=dataset_id,
    )


def dataset_names(item_ids: list[int]) -> list[str]:
    sql = "SELECT name FROM datasets WHERE id IN (SELECT dataset_id FROM items WHERE id = ANY(%(ids)s)) ORDER BY 1"
    return db.column(sql, ids=item_ids)


def held_only_by(dataset_id: int, given: Sequence[Item]) -> list[Item]:
    """Pick the given items whose input and answers this dataset has, in any revision, and no other."""
    where = f"coalesce(r.output, '') = ANY(%(outputs)s) AND r.{NOT_DELETED}"
    holders: list[set[int]] = [set() for _ in given]
    for found in item_rows.load(where, outputs=[item.output or "" for item in given]) if given else ():
        for item, datasets in zip(given, holders, strict=True):
            if item.same_answer(found.item):
                datasets.add(found.dataset_id)
    return [item for item, datasets in zip(given, holders, strict=True) if datasets == {dataset_id}]


def by_name(dataset_id: int, names: Iterable[str], *, lock: bool = False) -> dict[str, StoredItem]:
    """Load the latest revisions, by the user's id. An item that is stored under a pseudonym is found by its real id."""
    wanted = list(names)
    found = _by_stored_name(dataset_id, wanted, lock)
    if (missing := [name for name in wanted if name not in found]) and (key := masking.key()):
        real = {pseudonym(key, name): name for name in missing}
        found |= {real[name]: each for name, each in _by_stored_name(dataset_id, list(real), lock).items()}
    return found


def _by_stored_name(dataset_id: int, names: list[str], lock: bool) -> dict[str, StoredItem]:
    where = "i.dataset_id = %(dataset)s AND i.external_id = ANY(%(names)s)"
    values: dict[str, Any] = {"dataset": dataset_id, "names": names}
    if lock:  # in a statement of its own, so that the next one sees what the last holder wrote
        db.run(f"SELECT FROM items i WHERE {where} ORDER BY external_id FOR NO KEY UPDATE", **values)
    return {each.name: each for each in item_rows.load(f"{where} AND r.latest", **values)}


def by_id(item_ids: Iterable[int]) -> dict[int, StoredItem]:
    # The ids are given for both tables, since the planner carries no `ANY` across a join.
    where = "i.id = ANY(%(ids)s) AND r.item_id = ANY(%(ids)s) AND r.latest"
    return {each.id: each for each in item_rows.load(where, ids=list(item_ids))}


def edited(item_ids: Iterable[int]) -> dict[int, StoredItem]:
    """Do as `by_id`, but leave out the items that have only one revision."""
    where = "i.id = ANY(%(ids)s) AND r.item_id = ANY(%(ids)s) AND r.latest AND r.revision > 1"
    return {each.id: each for each in item_rows.load(where, ids=list(item_ids))}


def hold(item_ids: list[int]) -> set[int]:
    """Tell which of these items still exist, and keep them from being deleted until the transaction ends."""
    return set(db.column("SELECT id FROM items WHERE id = ANY(%(ids)s) ORDER BY id FOR KEY SHARE", ids=item_ids))


def with_text(revision_ids: Iterable[int]) -> set[int]:
    """Tell which of these revisions are neither deleted nor expired."""
    sql = "SELECT id FROM revisions WHERE id = ANY(%(ids)s) AND expired_at IS NULL"
    return set(db.column(sql, ids=list(revision_ids)))


def by_revision_id(revision_ids: Iterable[int]) -> dict[int, StoredItem]:
    return {each.revision_id: each for each in item_rows.load("r.id = ANY(%(ids)s)", ids=list(revision_ids))}


def revisions(item_id: int) -> list[StoredItem]:
    return item_rows.load("i.id = %(id)s ORDER BY r.revision", id=item_id)


def revisions_of(item_ids: list[int]) -> list[StoredItem]:
    return item_rows.load("i.id = ANY(%(ids)s) AND r.item_id = ANY(%(ids)s) ORDER BY i.id, r.revision", ids=item_ids)


def as_list(given: Sequence[Encoded]) -> str:
    return f"[{b','.join(each.json for each in given).decode()}]"
