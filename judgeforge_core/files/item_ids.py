"""Give each item of one file an id, and notice an id that is used for two different items."""

import hashlib
import sqlite3
from datetime import UTC

from judgeforge_core.domain import doors
from judgeforge_core.domain.items import Item
from judgeforge_core.files.rows import ChoiceError, quoted


class ItemIds:
    def __init__(self) -> None:
        # A nameless SQLite database spills to a temporary file, so memory does not grow with the rows.
        self._seen = sqlite3.connect("", check_same_thread=False)
        self._seen.execute("PRAGMA cache_size = -16000")
        self._seen.execute("CREATE TABLE seen (id TEXT PRIMARY KEY, digest, place, times) WITHOUT ROWID")

    def close(self) -> None:
        self._seen.close()

    def identified(self, place: str, item: Item) -> Item:
        """Give the item an id made from its content, unless it has one. An id with other content is refused."""
        digest = item.digest()[:16]
        name = item.id or _derived(item, digest)
        times = self._count(name, digest, place)
        if item.id:
            return item
        if times > 1:
            name = f"{name}-{times}"
            self._count(name, digest, place)
        return item.model_copy(update={"id": name})

    def _count(self, name: str, digest: bytes, place: str) -> int:
        """Record the id, and return how often it has come."""
        if self._seen.execute("INSERT OR IGNORE INTO seen VALUES (?, ?, ?, 1)", (name, digest, place)).rowcount:
            return 1
        self._seen.execute("UPDATE seen SET times = times + 1 WHERE id = ?", (name,))
        found = self._seen.execute("SELECT digest, place, times FROM seen WHERE id = ?", (name,))
        earlier, first, times = found.fetchone()
        if earlier != digest:
            raise ChoiceError(
                f"{place}: the id {quoted(name)} is also in {first}, with other content.",
                by_option=f"Give each item its own id, or leave the column unmapped ({doors.mapping('id', '')}) "
                "to have ids made.",
                on_page="Give each item its own id, or choose no column under Id to have ids made.",
            )
        return int(times)


def _derived(item: Item, digest: bytes) -> str:
    if moment := item.created_at:
        spelt = (moment.astimezone(UTC) if moment.tzinfo else moment).isoformat()
        digest = hashlib.sha256(digest + spelt.encode()).digest()
    return digest.hex()[:16]
