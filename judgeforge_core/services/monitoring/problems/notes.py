"""Write, find and tag notes on answers."""

from dataclasses import dataclass

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset, StoredItem
from judgeforge_core.domain.errors import ConflictError, InputError, NotFoundError, TooLargeError
from judgeforge_core.domain.levels import Interval
from judgeforge_core.domain.notes import LONGEST_NOTE, Note, as_tag, retagged
from judgeforge_core.domain.problems import Description, Problem
from judgeforge_core.domain.text import clean, name_key, shorten
from judgeforge_core.services import access
from judgeforge_core.services.catalog import authors, masking
from judgeforge_core.services.monitoring.problems import board
from judgeforge_core.stats.strata import Stratum, stratified_share
from judgeforge_core.store import datasets, items, notes, problems, reading, samples
from judgeforge_core.store.postgres import db


@dataclass(frozen=True, kw_only=True)
class Tag:
    """A tag in use. Its share is of the random samples alone, since people choose where else they write notes."""

    name: str
    answers: int
    among_read: int
    read: int
    share: float | None
    interval: Interval | None
    problem: Problem | None


def recent(dataset: Dataset, limit: int) -> list[Note]:
    """List the notes on the answers that items have now, the newest first."""
    return notes.newest(dataset.id, limit)


def listing(dataset: Dataset, limit: int, *, tag: str | None = None, offset: int = 0) -> list[Note]:
    """List a page of the `recent` notes, or of those with a tag."""
    return notes.newest(dataset.id, limit, name_key(as_tag(tag)) if tag else None, offset)


def of_item(stored: StoredItem) -> list[Note]:
    """List an item's notes, the oldest first, those on its earlier answers too."""
    return notes.of_items([stored.id])


def own(seen: StoredItem, author: str) -> str:
    """Give the text of an author's note on the answer, or ''."""
    return notes.text_of(seen, authors.signed(author))


@access.needs("edit")
def write(seen: StoredItem, text: str, author: str, *, opened: str | None = None) -> str:
    """Save an author's note on the answer that was seen, and give it as stored. An empty text deletes it.

    `opened` is the note as the writer found it. What was saved under that name since then is kept, before the new text.
    """
    text, author = masking.storable(seen.dataset_id, clean(text).strip()), authors.signed(author)
    if len(text) > LONGEST_NOTE:
        raise TooLargeError(f"A note has at most {LONGEST_NOTE:,} characters.")
    with db.transaction():
        problems.lock(seen.dataset_id)
        if not items.by_id([seen.id]):
            raise ConflictError(f"The item '{shorten(seen.name, 80)}' was deleted meanwhile.")
        stored = notes.text_of(seen, author)
        if text in (stored, opened):
            return stored
        if opened is not None and stored != opened:
            text = masking.storable(seen.dataset_id, " · ".join(filter(None, [stored, text])))
        if text:
            notes.put(seen, author, text)
        else:
            notes.remove(seen, author)
        return text


@access.needs("edit")
def replace(seen: StoredItem, text: str, author: str) -> Note:
    """Save a note in place of the author's earlier one, and give it."""
    if not text.strip():
        raise InputError("The note is empty.")
    with db.transaction():
        saved = (write(seen, text, author), authors.person(authors.signed(author)))
        return next(note for note in reversed(of_item(seen)) if (note.text, note.author) == saved)


@access.needs("edit")
def remove(stored: StoredItem, author: str) -> None:
    """Delete an author's notes on an item."""
    author = authors.whose_to_remove(author)
    if not notes.remove_all(stored.id, author):
        whose = f"by '{author}'" if author else "without an author"
        raise NotFoundError(f"The item '{shorten(stored.name, 80)}' has no note {whose}.")
    access.log("deletion", "Removed a note", datasets.by_id(stored.dataset_id).name)


def tags(dataset: Dataset) -> list[Tag]:
    """List the tags in use, the most used first."""
    read = sum(entry.state == "done" for entry in reading.entries(dataset.id))
    population = max((sum(each.populations) for each in samples.every(dataset.id) if each.kind == "read"), default=0)
    every = {each.id: each for each in problems.every(dataset.id)}
    made = {each.tag: every[each.merged_into or each.id] for each in every.values()}
    found = []
    for count in notes.tag_counts(dataset.id):
        share = stratified_share([Stratum(population, read, count.read)])
        found.append(
            Tag(
                name=count.tag,
                answers=count.answers,
                among_read=count.read,
                read=read,
                share=share.value,
                interval=share.interval,
                problem=made.get(count.tag),
            )
        )
    return found


def make_problem(dataset: Dataset, tag: str, name: str, definition: str, author: str) -> Problem:
    if not definition.strip():
        raise InputError("Write the definition: one sentence that tells whether an answer has the problem.")
    return board.create(dataset, Description.parse(name=name, definition=definition), author, tag=as_tag(tag))


@access.needs("edit")
def rename_tag(dataset: Dataset, tag: str, to: str) -> str:
    """Rename a tag in every note, and give its new name. If that is in use, the two become one."""
    written = as_tag(masking.storable(dataset.id, to))
    old, new = name_key(as_tag(tag)), name_key(written)
    with db.transaction():
        problems.lock(dataset.id)
        tagged = notes.tagged(dataset.id, old)
        if not tagged:
            raise NotFoundError(f"No note has the tag #{old}.")
        if old != new:
            _move_problem(dataset, old, new)
        for note in tagged:
            notes.reword(note, retagged(note.text, old, written))
        if as_tag(tag) != written:
            access.log("edit", f"Renamed a tag in {wording.count(len(tagged), 'note')}", dataset.name)
    return new


def _move_problem(dataset: Dataset, old: str, new: str) -> None:
    """Let the old tag's problem follow it. A tag belongs to one problem, so two problems must be merged first."""
    by_tag = {each.tag: each for each in problems.every(dataset.id)}
    moving, staying = by_tag.get(old), by_tag.get(new)
    if not moving:
        return
    if not staying:
        notes.set_problem_tag(moving.id, new)
        return
    one, other = board.get(dataset, moving.id), board.get(dataset, staying.id)
    if one.id != other.id:
        raise ConflictError(
            f"#{old} is the problem '{one.name}', and #{new} is '{other.name}'. Merge the two problems first."
        )
    notes.set_problem_tag(moving.id, None)
