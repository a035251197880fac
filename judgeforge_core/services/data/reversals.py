"""Ratings without a time that go back to a value which an earlier file gave.

Such a rating looks like a duplicate of the old one. It is new if the last file said something else. What a person
did on a page since then does not enter this, so the same file again never undoes it.
"""

from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Generic

from judgeforge_core.services.data.restatements import Record, refingerprinted
from judgeforge_core.store.reviews import LastImportedLabel
from judgeforge_core.store.scores import LastImportedScore

LastImported = LastImportedLabel | LastImportedScore
_SUBJECT = ("item_id", "metric_id", "metric_schema_version")
LABEL_KEY = (*_SUBJECT, "rater", "lane", "settles")
SCORE_KEY = (*_SUBJECT, "judge_id", "ordering")


class Reversals(Generic[Record]):
    """Follows the labels, or the scores, of one file. Its last word on each counts."""

    def __init__(self, key: Sequence[str], last_imported: Callable[[list[int]], Sequence[LastImported]]) -> None:
        self._key, self._last_imported = key, last_imported
        self._key_of = itemgetter(*key)
        self._found: dict[tuple[object, ...], Record] = {}

    def note(self, records: Sequence[Record], *, all_new: bool) -> None:
        """Find the batch's ratings that go back to an earlier value. Call it after the batch is stored."""
        last_words = {self._key_of(record): record for record in records}
        for key in last_words:
            self._found.pop(key, None)
        undated = {key: r for key, r in last_words.items() if not (r.get("rated_at") or r.get("scored_at"))}
        if all_new or not undated:
            return
        said: dict[tuple[object, ...], list[bytes | None]] = {}
        for record in records:
            said.setdefault(self._key_of(record), []).append(record["fingerprint"])
        for stored in self._last_imported([record["item_id"] for record in undated.values()]):
            key = tuple(getattr(stored, column) for column in self._key)
            if key not in undated or undated[key]["revision"] < stored.answer_since:
                continue
            # Before last words counted, a file with several ratings of one thing may have left another of them.
            is_same_file = stored.before_upgrade and len(said.get(key, ())) > 1 and stored.fingerprint in said[key]
            if _differs(record := undated[key], stored) and not is_same_file:
                self._found[key] = refingerprinted(record, f"after {stored.id}")

    @property
    def found(self) -> list[Record]:
        return list(self._found.values())


def _differs(record: Record, stored: LastImported) -> bool:
    note = record.get("note")
    has_new_note = isinstance(stored, LastImportedLabel) and bool(note) and note != stored.note
    return has_new_note or bool(record["value"] != stored.value)
