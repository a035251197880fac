"""The actor of the present request, page or command. Each door names one, and services ask for it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from judgeforge_core.domain.actors import SYSTEM, Actor

_actor: ContextVar[Actor | None] = ContextVar("actor", default=None)


class _Process:
    # Whoever can start a process can read the database too. The web process serves others, and replaces this.
    find_actor: Callable[[], Actor] = staticmethod(lambda: SYSTEM)


def current() -> Actor:
    return _actor.get() or _Process.find_actor()


@contextmanager
def acting_as(actor: Actor) -> Iterator[None]:
    token = _actor.set(actor)
    try:
        yield
    finally:
        _actor.reset(token)


def find_unnamed_with(find_actor: Callable[[], Actor]) -> None:
    """Say who acts where no `acting_as` does. Streamlit runs callbacks and fragments on threads of its own."""
    _Process.find_actor = staticmethod(find_actor)
