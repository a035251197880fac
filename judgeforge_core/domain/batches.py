"""Cut a stream into batches that fit in memory, however large its members are."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")
MOST_BYTES = 4 * 2**20
MOST_MEMBERS = 1000


def by_size(members: Iterable[T], size_of: Callable[[T], int], most: int = MOST_MEMBERS) -> Iterator[list[T]]:
    """Keep the order. A batch ends with the member that brings it to `MOST_BYTES`, or with its `most`th."""
    batch: list[T] = []
    size = 0
    for member in members:
        batch.append(member)
        size += size_of(member)
        if size >= MOST_BYTES or len(batch) == most:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
