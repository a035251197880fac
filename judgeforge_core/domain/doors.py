"""The door that a call came through, so that advice names things as the caller knows them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal

Door = Literal["command", "page", "api", "python"]
_door: ContextVar[Door] = ContextVar("door", default="command")
_LONGEST_FIELD = 60


@contextmanager
def entered(door: Door) -> Iterator[None]:
    token = _door.set(door)
    try:
        yield
    finally:
        _door.reset(token)


def worded(command: str, *, api: str, python: str | None = None, page: str | None = None) -> str:
    """Choose the caller's words. Python's are the API's unless given, and a page's the command's."""
    words = {"command": command, "api": api, "python": python, "page": page}[_door.get()]
    if words is not None:
        return words
    return api if _door.get() == "python" else command


def field(place: Sequence[str | int], names: Mapping[str, str]) -> str:
    """Name a field within others: `steps[0].name` for a program, and "Steps, entry 1, name" on a page.

    `names` has what the caller calls a field, where that differs.
    """
    door = _door.get()
    parts = [part if isinstance(part, int) else names.get(part) or _field_name(part, door) for part in place]
    if door in ("api", "python"):
        return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in parts).removeprefix(".")
    words = ", ".join(f"entry {part + 1}" if isinstance(part, int) else part for part in parts)
    return words[:1].upper() + words[1:] if door == "page" else words


def _field_name(name: str, door: Door) -> str:
    shown = name if len(name) <= _LONGEST_FIELD else f"{name[:_LONGEST_FIELD]}…"
    return shown.replace("_", " ") if door == "page" else shown


def option(name: str) -> str:
    """Name an option that takes a value."""
    return worded(f"--{name}", api=f"`{name}`")


def flag(name: str) -> str:
    """Spell an option that is switched on."""
    return worded(f"--{name}", api=f"{name}=true", python=f"{name}=True")


def mapping(field: str, column: str = "COLUMN") -> str:
    """Spell how a field gets its column, or with an empty `column` gets none."""
    return worded(
        f"--map {field}={column}",
        api=f"map={field}={column}",
        python=f'columns={{"{field}": "{column}"}}',
        page=f"under {field.replace('_', ' ').capitalize()}",
    )


def label(column: str) -> str:
    """Spell how a column becomes a metric's labels."""
    return worded(f"--label {column}=METRIC", api=f"label={column}=METRIC", python=f'labels={{"{column}": "METRIC"}}')
