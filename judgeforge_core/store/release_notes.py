"""The notes that mark a bot's releases on its charts."""

from dataclasses import dataclass
from datetime import date

from judgeforge_core.store.postgres import db


@dataclass(frozen=True)
class ReleaseNote:
    id: int
    day: date
    text: str


def release_notes(dataset_id: int) -> list[ReleaseNote]:
    return db.objects(
        ReleaseNote,
        "SELECT id, day, text FROM release_notes WHERE dataset_id = %(id)s ORDER BY day",
        id=dataset_id,
    )


def add(dataset_id: int, day: date, text: str) -> None:
    db.run(
        "INSERT INTO release_notes (dataset_id, day, text) VALUES (%(id)s, %(day)s, %(text)s)",
        id=dataset_id,
        day=day,
        text=text,
    )


def remove(note_id: int) -> bool:
    return bool(db.run("DELETE FROM release_notes WHERE id = %(id)s", id=note_id))
