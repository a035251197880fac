"""The activity log."""

from typing import Literal

from judgeforge_core.domain.actors import Actor
from judgeforge_core.store.postgres import db

Kind = Literal["edit", "export", "deletion", "sign-in"]


def add(actor: Actor, kind: Kind, action: str, subject: str) -> None:
    sql = """
        INSERT INTO activity (actor, door, kind, action, subject)
        VALUES (%(actor)s, %(door)s, %(kind)s, %(action)s, %(subject)s)
    """
    db.run(sql, actor=actor.name, door=actor.door, kind=kind, action=action, subject=subject)
