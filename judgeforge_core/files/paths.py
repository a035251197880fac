"""Dotted paths to a value inside a cell, such as `data.question` or `messages.0.content`."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from judgeforge_core.domain.errors import InputError
from judgeforge_core.files.columns import find_column, header_key
from judgeforge_core.files.literals import json_in
from judgeforge_core.files.rows import Row, Table, listed, quoted

_BRACKETS = re.compile(r"\[(-?\d+)\]")
_INDEX = re.compile(r"-?[0-9]{1,9}")
_OFFERED_DEPTH = 3
_MOST_OFFERED = 300


@dataclass(frozen=True)
class Path:
    """A column, or a place inside its cells."""

    column: str
    keys: tuple[str, ...] = ()

    def __str__(self) -> str:
        return ".".join((self.column, *self.keys))

    @property
    def name(self) -> str:
        return self.keys[-1] if self.keys else self.column

    def child(self, key: str) -> "Path":
        return Path(self.column, (*self.keys, key))

    def read(self, cells: dict[str, Any]) -> Any:
        return value_at(cells.get(self.column), self.keys)


def split(path: str) -> tuple[str, ...]:
    return tuple(_BRACKETS.sub(r".\1", path.strip()).removeprefix(".").split("."))


def value_at(value: Any, keys: Sequence[str]) -> Any:
    """Follow the keys, also into JSON that is held as text. None where they lead nowhere."""
    while keys:
        value = json_in(value)
        if isinstance(value, list) and _INDEX.fullmatch(keys[0]) and -len(value) <= int(keys[0]) < len(value):
            value, keys = value[int(keys[0])], keys[1:]
        elif isinstance(value, dict) and (found := _key_in(value, keys)):
            value, keys = value[found[0]], found[1]
        else:
            return None
    return value


def without(value: Any, keys: Sequence[str]) -> Any:
    """Give what remains of a value once the keys' end is taken out, or None. A list stays whole."""
    if not keys:
        return None
    holder = json_in(value)
    if not (isinstance(holder, dict) and (found := _key_in(holder, keys))):
        return value
    key, rest = found[0], without(holder[found[0]], found[1])
    return {k: rest if k == key else v for k, v in holder.items() if k != key or rest is not None} or None


def find_path(table: Table, name: str) -> Path:
    """Find the column that a user means or, failing that, a place inside one that some row has."""
    with suppress(InputError):
        return Path(find_column(name, table.columns))
    columns = table.columns
    if table.typed:  # a key may first appear after the rows that gave the table its columns
        columns = list(dict.fromkeys(key for row in table.rows() for key in row.cells))
    keys = split(name)
    with suppress(InputError):
        return Path(find_column(name, columns))
    for length in range(len(keys) - 1, 0, -1):
        try:
            path = Path(find_column(".".join(keys[:length]), columns), keys[length:])
        except InputError:
            continue
        if any(path.read(row.cells) is not None for row in table.rows()):
            return path
    inner = [str(path) for path in paths_in(columns, table.sample())]
    raise InputError(
        f"The file has no column {quoted(name)}. Its columns are {listed(columns)}."
        + (f" Inside them are {listed(inner)}." if inner else "")
    )


def children(path: Path, rows: Sequence[Row]) -> list[Path]:
    """List the keys of the objects that stand at a path."""
    objects = (value for row in rows if isinstance(value := json_in(path.read(row.cells)), dict))
    return [path.child(key) for key in dict.fromkeys(key for each in objects for key in each)]


def paths_in(columns: Sequence[str], rows: Sequence[Row]) -> list[Path]:
    """List the places inside the columns' objects, the outer ones first."""
    found: list[Path] = []
    level = [Path(column) for column in columns]
    for _ in range(_OFFERED_DEPTH):
        level = [child for path in level for child in children(path, rows)][: _MOST_OFFERED - len(found)]
        found += level
    return found


def _key_in(holder: dict[str, Any], keys: Sequence[str]) -> tuple[str, Sequence[str]] | None:
    """Find the key that the path goes on with, and the rest of the path. A key with dots of its own wins."""
    for length in range(len(keys), 0, -1):
        if (key := ".".join(keys[:length])) in holder:
            return key, keys[length:]
    alike = [key for key in holder if header_key(key) == header_key(keys[0]) != ""]
    return (alike[0], keys[1:]) if len(alike) == 1 else None
