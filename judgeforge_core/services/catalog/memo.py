"""Keep what is slow to compute in this process, for as long as the stored rows behind it stay as they are."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Generic, TypeVar
from weakref import WeakValueDictionary

from judgeforge_core.store.postgres import db

T = TypeVar("T")
MOST_ENTRIES = 64


@dataclass(frozen=True)
class _Entry(Generic[T]):
    stamp: object
    value: T
    weight: int


class Memo(Generic[T]):
    """Holds values up to a total weight, and drops the least recently used first. Threads share the values."""

    def __init__(self, most: int, weigh: Callable[[T], int], on_drop: Callable[[T], None] = lambda _: None) -> None:
        self._most, self._weigh, self._on_drop = most, weigh, on_drop
        self._entries: OrderedDict[Hashable, _Entry[T]] = OrderedDict()
        self._lock = threading.Lock()
        self._makers: WeakValueDictionary[Hashable, threading.Semaphore] = WeakValueDictionary()

    def get(
        self,
        key: Hashable,
        stamp: Callable[[], object],
        make: Callable[[], T],
        still_holds: Callable[[T], bool] = lambda _: True,
    ) -> T:
        """Give the value that was made under the present stamp, or make it. Others who want it meanwhile wait."""
        if db.in_transaction():  # it may see what no other does, and must not wait for another while it holds locks
            return self._unkept(make())
        with self._lock:
            maker = self._makers.setdefault(key, threading.Semaphore())
        with maker:
            before = stamp()
            with self._lock:
                entry = self._entries.pop(key, None)
            if entry and not (entry.stamp == before and still_holds(entry.value)):
                self._on_drop(entry.value)
                entry = None
            if not entry:
                value = make()
                if stamp() != before:  # it is of neither state for sure
                    return self._unkept(value)
                entry = _Entry(before, value, self._weigh(value))
            self._keep(key, entry)
            return entry.value

    def _unkept(self, value: T) -> T:
        self._on_drop(value)
        return value

    def _keep(self, key: Hashable, entry: _Entry[T]) -> None:
        if entry.weight > self._most:
            self._on_drop(entry.value)
            return
        with self._lock:
            entries = self._entries
            entries[key] = entry
            while len(entries) > MOST_ENTRIES or sum(each.weight for each in entries.values()) > self._most:
                self._on_drop(entries.popitem(last=False)[1].value)
