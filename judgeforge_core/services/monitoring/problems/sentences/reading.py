"""The words for reading, notes and tags."""

from judgeforge_core import wording
from judgeforge_core.domain.notes import Note
from judgeforge_core.services.monitoring.problems.notes import Tag
from judgeforge_core.services.monitoring.problems.reading import Progress


def progress(done: Progress) -> str:
    skipped = f", {done.skipped:,} skipped" if done.skipped else ""
    return f"{done.read:,} of {done.drawn:,} read{skipped}. Drawn at random from {done.period}."


def finished(done: Progress) -> str:
    if done.waiting:
        return f"Nothing is left for you. Still open with other readers: {wording.count(done.waiting, 'answer')}."
    return "The sample is finished. Make a problem of a tag that recurs, or draw more while you still find new things."


def share(tag: Tag) -> str:
    if tag.share is None or not tag.interval:
        return "Read a sample to learn its share"
    low, high = tag.interval
    return f"{tag.among_read:,} of {tag.read:,} read: {tag.share:.0%} ({low:.0%} to {high:.0%})"


def byline(note: Note) -> str:
    parts = [note.author, wording.moment(note.written_at), "on an earlier answer" if note.answer_replaced else ""]
    return " · ".join(filter(None, parts))
