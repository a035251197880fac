"""Read a random sample of a dataset's answers, one at a time. No score is read, so no verdict can leak."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from judgeforge_core.domain.datasets import Dataset, StoredItem
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.selection import ALL, Selection
from judgeforge_core.services.monitoring.problems import notes
from judgeforge_core.settings import zone
from judgeforge_core.store import items, reading, samples
from judgeforge_core.store.postgres import db
from judgeforge_core.store.reading import Entry
from judgeforge_core.store.samples import State
from judgeforge_core.store.selection import choose

SIZE, LARGEST = 50, 1000
RECENT_DAYS = 28
HELD_FOR = timedelta(minutes=15)
Step = Literal["next", "skip", "back"]


@dataclass(frozen=True, kw_only=True)
class Progress:
    read: int
    skipped: int
    waiting: int
    period: Period | None  # that the last sample was drawn from

    @property
    def drawn(self) -> int:
        return self.read + self.skipped + self.waiting


@dataclass(frozen=True, kw_only=True)
class OpenAnswer:
    """An answer as a reader was shown it, with the note that it had then."""

    stored: StoredItem
    state: State
    author: str
    note: str
    has_earlier: bool


def draw(dataset: Dataset, size: int = SIZE) -> int:
    """Draw answers that were never drawn for reading, and give how many. Recent ones, unless those are too few."""
    if not 1 <= size <= LARGEST:
        raise InputError(f"Draw from 1 to {LARGEST:,} answers.")
    with db.transaction():
        reading.lock(dataset.id)
        span = reading.first_and_last_answer(dataset.id)
        if not span:
            return 0
        first, last = (moment.astimezone(zone()).date() for moment in span)
        period = Period(max(first, last - timedelta(days=RECENT_DAYS - 1)), last)
        chosen = reading.not_drawn(choose(dataset.id, Selection(since=period.bounds(zone())[0])).with_text())
        if chosen.count(size) < size:
            period, chosen = Period(first, last), reading.not_drawn(choose(dataset.id, ALL).with_text())
        if count := chosen.count(size):
            samples.draw(dataset.id, "read", period, [samples.Part(chosen, size)])
        return count


def progress(dataset: Dataset) -> Progress:
    states = [entry.state for entry in reading.entries(dataset.id)]
    periods = [each.period for each in samples.every(dataset.id) if each.kind == "read"]
    return Progress(
        read=states.count("done"),
        skipped=states.count("left out"),
        waiting=states.count("waiting"),
        period=periods[-1] if periods else None,
    )


def unread(dataset: Dataset) -> set[int]:
    """Give the items that were drawn and not read, whose verdicts a reader must not meet."""
    return {entry.item_pk for entry in reading.entries(dataset.id) if entry.state != "done"}


def offer_skipped(dataset: Dataset) -> None:
    with db.transaction():
        reading.lock(dataset.id)
        skipped = [entry for entry in reading.entries(dataset.id) if entry.state == "left out"]
        stored = items.by_id(entry.item_pk for entry in skipped)
        for entry in skipped:
            if entry.item_pk in stored and not stored[entry.item_pk].item.is_expired:
                reading.mark(entry, "waiting", None)


@dataclass(frozen=True)
class Reader:
    """One browser's way through a dataset's samples."""

    dataset: Dataset
    key: str

    def open(self, author: str) -> OpenAnswer | None:
        """Give the answer where the reader was, else the first that waits and that nobody else has open."""
        with db.transaction():
            reading.lock(self.dataset.id)
            entries, places = reading.entries(self.dataset.id), reading.places(self.dataset.id, HELD_FOR)
            own = {place.item_pk for place in places if place.reader == self.key}
            held = {place.item_pk for place in places if place.is_fresh}
            candidates = [each for each in entries if each.item_pk in own]
            candidates += [each for each in entries if each.state == "waiting" and each.item_pk not in held]
            entry = next(iter(candidates), None)
            stored = items.by_id([entry.item_pk]).get(entry.item_pk) if entry else None
            if not (entry and stored):
                return None
            reading.move(self.dataset.id, self.key, entry.item_pk)
            return OpenAnswer(
                stored=stored,
                state=entry.state,
                author=author,
                note=notes.own(stored, author),
                has_earlier=bool(self._around(entries, entry)[0]),
            )

    def leave(self, shown: OpenAnswer, text: str, step: Step) -> bool:
        """Save the text on the answer that was shown, and take a step.

        False if the item got another answer meanwhile. The note then goes to the earlier one, and the reader stays.
        """
        with db.transaction():
            reading.lock(self.dataset.id)
            notes.write(shown.stored, text, shown.author, opened=shown.note)
            now = items.by_id([shown.stored.id]).get(shown.stored.id)
            if not now or now.answer_since != shown.stored.answer_since:
                return False
            entries = reading.entries(self.dataset.id)
            entry = next(each for each in entries if each.item_pk == now.id)
            # Whoever wrote a note has read the answer, whichever way they left it.
            if entry.state != "done" and (step == "next" or text.strip()):
                reading.mark(entry, "done", self.key)
            elif entry.state == "waiting" and step == "skip":
                reading.mark(entry, "left out", self.key)
            earlier, later = self._around(entries, entry)
            goal = (earlier or now.id) if step == "back" else later
            reading.move(self.dataset.id, self.key, goal)
            return True

    def last_finished(self) -> int | None:
        return self._around(reading.entries(self.dataset.id), None)[0]

    def back_to_last(self) -> None:
        with db.transaction():
            reading.lock(self.dataset.id)
            reading.move(self.dataset.id, self.key, self.last_finished())

    def _around(self, entries: list[Entry], at: Entry | None) -> tuple[int | None, int | None]:
        """Find the items before and after one, among those that this reader finished. Any other comes after them."""
        finished = [each.item_pk for each in entries if each.reader == self.key]
        place = finished.index(at.item_pk) if at and at.item_pk in finished else len(finished)
        return finished[place - 1] if place else None, next(iter(finished[place + 1 :]), None)
