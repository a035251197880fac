"""Ratings that a file gives again after the metric was reworded or the judge edited.

Only the ones that differ would be new, and a figure on those alone is badly wrong. So a file that changes such a
rating is taken as a fresh round, and its unchanged ratings are stored under the present version too. One that changes
none is the old file, and adds nothing.
"""

import hashlib
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from judgeforge_core.store.reviews import AuditLabel, NewLabel
from judgeforge_core.store.scores import ImportedScore, NewScore

Record = TypeVar("Record", NewLabel, NewScore)
R = TypeVar("R", bound=AuditLabel | ImportedScore)


class Restatements(Generic[Record, R]):
    """Follows one rater's ratings on one metric through one file."""

    def __init__(self, stored: Callable[[list[int]], Sequence[R]], is_present: Callable[[R], bool]) -> None:
        """`stored` loads the rater's ratings of some items, and `is_present` tells those of the versions in use."""
        self._stored, self._is_present = stored, is_present
        self._repeated: list[Record] = []
        self._changes_any = False

    def note(self, records: Sequence[Record]) -> None:
        """Compare a batch with the stored ratings. Call it before the batch is stored."""
        stored = self._stored([record["item_id"] for record in records])
        known = {row.fingerprint for row in stored}
        outdated = {row.item_id for row in stored} - {row.item_id for row in stored if self._is_present(row)}
        for record in (each for each in records if each["item_id"] in outdated):
            if record["fingerprint"] in known:
                self._repeated.append(record)
            else:
                self._changes_any = True

    def restated(self) -> list[Record]:
        """Give the unchanged ratings to store again, if the file changed any other."""
        return [refingerprinted(record, _versions(record)) for record in self._repeated] if self._changes_any else []


class Rounds(Generic[Record, R]):
    """Follows the labels, or the scores, of one file, by rater and metric."""

    def __init__(self, begin: Callable[[Record], Restatements[Record, R] | None]) -> None:
        """`begin` gives None where nothing has an earlier version, which is the usual case."""
        self._begin: Callable[[Record], Restatements[Record, R] | None] = begin
        self._rounds: dict[tuple[int, object], Restatements[Record, R] | None] = {}

    def note(self, records: Sequence[Record]) -> None:
        by_subject: dict[tuple[int, object], list[Record]] = {}
        for record in records:
            rater = record.get("judge_version_id") or record.get("rater")
            by_subject.setdefault((record["metric_version_id"], rater), []).append(record)
        for subject, own in by_subject.items():
            if subject not in self._rounds:
                self._rounds[subject] = self._begin(own[0])
            if followed := self._rounds[subject]:
                followed.note(own)

    def restated(self) -> list[list[Record]]:
        return [each.restated() for each in self._rounds.values() if each]


LabelRound = Restatements[NewLabel, AuditLabel]
ScoreRound = Restatements[NewScore, ImportedScore]


def refingerprinted(record: Record, reason: str) -> Record:
    """Copy an imported rating so that it is no duplicate of itself, but one of a copy made for the same reason."""
    fingerprint, copy = record["fingerprint"], record.copy()
    assert fingerprint
    copy["fingerprint"] = hashlib.sha256(fingerprint + reason.encode()).digest()[:20]
    return copy


def _versions(record: NewLabel | NewScore) -> str:
    return repr((record["metric_version_id"], record.get("judge_version_id")))
