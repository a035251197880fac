"""The actor of the present request, page or command. Each door names one, and services ask for it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from judgeforge_core.domain.actors import SYSTEM, Actor

_actor: ContextVar[Actor | None] = ContextVar("actor", default=None)
_granted: ContextVar[bool] = ContextVar("granted", default=False)


class _Process:
    # Whoever can start a process can read the database too. The web process serves others, and replaces this.
    find_actor: Callable[[], Actor] = staticmethod(lambda: SYSTEM)


def current() -> Actor:
    return _actor.get() or _Process.find_actor()


@contextmanager
def acting_as(actor: Actor) -> Iterator[None]:
    named, afresh = _actor.set(actor), _granted.set(False)
    try:
        yield
    finally:
        _granted.reset(afresh)
        _actor.reset(named)


@contextmanager
def granted() -> Iterator[None]:
    """Open the database to this work, whatever the actor's role. It is for a service that has checked the role."""
    token = _granted.set(True)
    try:
        yield
    finally:
        _granted.reset(token)


def is_granted() -> bool:
    return _granted.get()


def find_unnamed_with(find_actor: Callable[[], Actor]) -> None:
    """Say who acts where no `acting_as` does. Streamlit runs callbacks and fragments on threads of its own."""
    _Process.find_actor = staticmethod(find_actor)
