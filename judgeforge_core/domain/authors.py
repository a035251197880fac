"""Whose name stands on a version, a run, a try or a release note."""

from judgeforge_core.domain import acting
from judgeforge_core.domain.actors import SYSTEM


def present_author() -> str | None:
    """Name the actor, unless it is JudgeForge itself or a bot that is only sending its answers."""
    actor = acting.current()
    return actor.name if actor != SYSTEM and actor.may("edit") else None


def by(author: str | None) -> str:
    """Give the words that follow a time, such as " by anna"."""
    return f" by {author}" if author else ""
