"""Check the actor's role, and log what they did. A service that a door calls says here what it needs."""

import functools
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from judgeforge_core.domain import acting
from judgeforge_core.domain.actors import SYSTEM, Right
from judgeforge_core.domain.errors import ForbiddenError
from judgeforge_core.store import activity
from judgeforge_core.store.activity import Kind

P = ParamSpec("P")
T = TypeVar("T")
_WHO: dict[Right, str] = {
    "read": "a viewer, an analyst or an admin",
    "label": "a labeller, an analyst or an admin",
    "edit": "an analyst or an admin",
    "ingest": "an ingest key, an analyst or an admin",
    "administer": "an admin",
}


def may(right: Right) -> bool:
    return acting.current().may(right)


def require(right: Right) -> None:
    if not may(right):
        raise ForbiddenError(f"Only {_WHO[right]} may do this.")


def needs(right: Right) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Refuse the call unless the actor has this right."""

    def guard(service: Callable[P, T]) -> Callable[P, T]:
        @functools.wraps(service)
        def guarded(*args: P.args, **kwargs: P.kwargs) -> T:
            require(right)
            return service(*args, **kwargs)

        return guarded

    return guard


def log(kind: Kind, action: str, subject: str = "") -> None:
    """Add to the activity log, in the caller's transaction. The texts may hold nothing of an item, nor a user's id."""
    if (actor := acting.current()) != SYSTEM:
        activity.add(actor, kind, action, subject)
