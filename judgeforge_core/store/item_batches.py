"""Load any number of items in batches that are bounded by bytes. One item may hold a million characters."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

from judgeforge_core.domain.batches import MOST_MEMBERS, by_size
from judgeforge_core.domain.datasets import StoredItem
from judgeforge_core.store import items
from judgeforge_core.store.postgres import db

T = TypeVar("T")
_TEXTS = ("input", "output", "output_b", "reference", "context", "metadata", "steps", "tools")
# Not `pg_column_size`, which tells the compressed size.
_SIZE = " + ".join(f"coalesce(octet_length(r.{name}::text), 0)" for name in _TEXTS)


def split_items(item_ids: Iterable[int]) -> Iterator[list[int]]:
    return _split(item_ids, int, _item_sizes)


def split_by_revision(members: Iterable[T], revision_of: Callable[[T], int]) -> Iterator[list[T]]:
    """Cut anything that stands for a revision, such as the rows of a run, by the size of those revisions."""
    return _split(members, revision_of, revision_sizes)


def revision_sizes(revision_ids: list[int]) -> dict[int, int]:
    sql = f"SELECT r.id, {_SIZE} FROM revisions r WHERE r.id = ANY(%(ids)s)"
    return {row[0]: row[1] for row in db.rows(sql, ids=revision_ids)}


def each_item(item_ids: Iterable[int]) -> Iterator[StoredItem]:
    """Stream these items in the order given, but for those that are deleted."""
    for batch in split_items(item_ids):
        yield from _in_order(batch, items.by_id(batch))


def each_revision(revision_ids: Iterable[int]) -> Iterator[StoredItem]:
    for batch in split_by_revision(revision_ids, int):
        yield from _in_order(batch, items.by_revision_id(batch))


def every(dataset_id: int) -> Iterator[StoredItem]:
    """Stream a dataset's items, in the order they came, and in the revisions that they had at the start."""
    sql = f"SELECT r.id, {_SIZE} AS size FROM revisions r WHERE r.dataset_id = %(id)s AND r.latest ORDER BY r.item_id"
    for batch in by_size(db.stream(sql, id=dataset_id), lambda row: row.size):
        revision_ids = [row.id for row in batch]
        yield from _in_order(revision_ids, items.by_revision_id(revision_ids))


def _item_sizes(item_ids: list[int]) -> dict[int, int]:
    sql = f"SELECT r.item_id, {_SIZE} FROM revisions r WHERE r.item_id = ANY(%(ids)s) AND r.latest"
    return {row[0]: row[1] for row in db.rows(sql, ids=item_ids)}


def _split(
    members: Iterable[T], id_of: Callable[[T], int], sizes_of: Callable[[list[int]], dict[int, int]]
) -> Iterator[list[T]]:
    coming = iter(members)
    while some := list(islice(coming, MOST_MEMBERS)):
        sizes = sizes_of(list(map(id_of, some)))
        sized = [(member, sizes.get(id_of(member), 0)) for member in some]
        for batch in by_size(sized, lambda pair: pair[1]):
            yield [member for member, _ in batch]


def _in_order(ids: Sequence[int], found: dict[int, StoredItem]) -> Iterator[StoredItem]:
    return (found[each] for each in ids if each in found)
