"""The activity log."""

from datetime import datetime
from typing import Literal, NamedTuple

from judgeforge_core.domain.actors import Actor
from judgeforge_core.store.postgres import db

Kind = Literal["edit", "export", "deletion", "sign-in"]


class Entry(NamedTuple):
    id: int
    at: datetime
    person: str
    door: str
    kind: Kind
    action: str
    subject: str


def add(actor: Actor, kind: Kind, action: str, subject: str) -> None:
    sql = """
        INSERT INTO activity (actor, door, kind, action, subject)
        VALUES (%(actor)s, %(door)s, %(kind)s, %(action)s, %(subject)s)
    """
    db.run(sql, actor=actor.name, door=actor.door, kind=kind, action=action, subject=subject)


def newest(
    actors: list[str] | None, kind: Kind | None, between: tuple[datetime, datetime], after: int, limit: int
) -> list[Entry]:
    where = db.all_of(
        {
            "at >= %(start)s AND at < %(end)s": True,
            # Nobody is known to have made a failed sign-in, so its subject says whose name was tried.
            "(actor = ANY(%(actors)s::text[]) OR kind = 'sign-in' AND subject = ANY(%(actors)s::text[]))": actors
            is not None,
            "kind = %(kind)s": kind,
            "id < %(after)s": after,
        }
    )
    sql = f"""
        SELECT id, at, actor AS person, door, kind, action, subject FROM activity
        WHERE {where} ORDER BY id DESC LIMIT %(limit)s
    """
    return db.named_rows(
        Entry, sql, actors=actors, kind=kind, start=between[0], end=between[1], after=after, limit=limit
    )


def actors() -> list[str]:
    return db.column("SELECT actor FROM activity UNION SELECT name FROM accounts")
