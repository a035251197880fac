"""The notes that mark a bot's releases on its charts."""

from dataclasses import dataclass
from datetime import date

from judgeforge_core.domain.authors import present_author
from judgeforge_core.store.postgres import db


@dataclass(frozen=True)
class ReleaseNote:
    id: int
    day: date
    text: str
    author: str | None


def release_notes(dataset_id: int) -> list[ReleaseNote]:
    return db.objects(
        ReleaseNote,
        "SELECT id, day, text, author FROM release_notes WHERE dataset_id = %(id)s ORDER BY day",
        id=dataset_id,
    )


def add(dataset_id: int, day: date, text: str) -> None:
    db.run(
        "INSERT INTO release_notes (dataset_id, day, text, author) VALUES (%(id)s, %(day)s, %(text)s, %(author)s)",
        id=dataset_id,
        day=day,
        text=text,
        author=present_author(),
    )


def remove(note_id: int) -> bool:
    return bool(db.run("DELETE FROM release_notes WHERE id = %(id)s", id=note_id))
