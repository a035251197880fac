"""Check the actor's role, and log what they did. A service that a door calls says here what it needs."""

import functools
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple, ParamSpec, TypeVar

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


class _Act(NamedTuple):
    right: Right  # that it was allowed by
    is_part: bool  # of a larger act, which speaks for it in the log


_act: ContextVar[_Act | None] = ContextVar("act", default=None)


def may(right: Right) -> bool:
    return acting.current().may(right)


def require(right: Right) -> None:
    if not may(right):
        raise ForbiddenError(f"Only {_WHO[right]} may do this.")


def needs(right: Right, *or_else: Right) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Refuse the call unless the actor has one of these rights, and then open the database to it.

    A service that another calls is part of that one's act, so it is neither checked nor logged again. Only an admin's
    act never hides in a lesser one.
    """

    def guard(service: Callable[P, T]) -> Callable[P, T]:
        if inspect.isgeneratorfunction(service):
            raise TypeError(f"{service.__name__} would run after its check has ended. Return an iterator instead.")

        @functools.wraps(service)
        def guarded(*args: P.args, **kwargs: P.kwargs) -> T:
            outer = _act.get() if acting.is_granted() else None
            if outer and (right != "administer" or outer.right == "administer"):
                act = _Act(outer.right, is_part=True)
            else:
                held = next(filter(may, (right, *or_else)), right)
                require(held)
                if held == "read":  # which opens nothing that the role does not
                    return service(*args, **kwargs)
                act = _Act(held, is_part=False)
            with _doing(act):
                return service(*args, **kwargs)

        return guarded

    return guard


@contextmanager
def housekeeping() -> Iterator[None]:
    """Let a reader write what follows from the stored data, such as a cache. It is nobody's act, and is not logged.

    It must begin outside a viewer's transaction, which stays read-only.
    """
    if not acting.is_granted():
        require("read")
    with _doing(_Act("read", is_part=True)):
        yield


@contextmanager
def _doing(act: _Act) -> Iterator[None]:
    token = _act.set(act)
    try:
        with acting.granted():
            yield
    finally:
        _act.reset(token)


def log(kind: Kind, action: str, subject: str = "") -> None:
    """Add to the activity log, in the caller's transaction. The texts may hold nothing of an item, nor a user's id."""
    act = _act.get()
    if (actor := acting.current()) != SYSTEM and not (act and act.is_part):
        with acting.granted():
            activity.add(actor, kind, action, subject)
