"""Whose an item is: the condition that picks one user's data. Unlike a tag, it matches values of any length."""

import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from judgeforge_core.domain.beside import ids_in
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.items import parse_filter
from judgeforge_core.domain.messages import Json
from judgeforge_core.domain.quotes import Phrase

USER = "user_id"
# An id of one of these shapes is no ordinary word or number.
_TELLING = re.compile(r"(?=.*\d)(?=.*[^\W\d]).{4,}|(?=.*[@_=|:]).{4,}|.{8,}", re.DOTALL)
_AFTER_ITS_NAME = "(?:(?<=[Uu]ser )|(?<=[Cc]ustomer )|(?<=user_id[= ])|(?<=user_id: ))"


@dataclass(frozen=True)
class Condition:
    key: str
    values: tuple[str, ...]  # the forms in which one value may be stored

    @property
    def is_user(self) -> bool:
        return self.key == USER

    def matches(self, metadata: Json) -> bool:
        return not values_of(metadata, self.key).isdisjoint(self.values)


def parse(conditions: list[str]) -> tuple[str, str]:
    """Read exactly one `KEY=VALUE`, of which neither side is empty."""
    if len(conditions) != 1:
        raise InputError("Give exactly one condition, such as user_id=ann.")
    key, _, value = parse_filter(conditions[0]).partition("=")
    if not key or not value:
        raise InputError("The condition needs both a key and a value, such as user_id=ann.")
    return key, value


def values_of(metadata: Json, key: str) -> set[str]:
    """List what the metadata has under a key, as text. A user or session also counts under its other spellings."""
    return {value for name, value in pairs(metadata | ids_in(metadata)) if name == key}


def pairs(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Flatten metadata as tags do. A whole number that pandas wrote as 12.0 is given as 12 too."""
    if isinstance(value, dict):
        for name, child in value.items():
            yield from pairs(child, f"{key}.{name}" if key else name)
    elif isinstance(value, list):
        for child in value:
            yield from pairs(child, key)
    elif isinstance(value, str):
        yield key, value.strip()
    elif value is not None:
        yield key, json.dumps(value)
        if isinstance(value, float) and value.is_integer():
            yield key, str(int(value))


def plain_part(value: str) -> str:
    """Give the longest part of a value that JSON writes as it is, however it escapes. It may be empty."""
    return max(re.split(r"[^A-Za-z0-9_.@-]", value), key=len)


def mention(user: str) -> Phrase:
    """Describe where free text names this user. An id such as 12 or ann counts only after "user" or "customer"."""
    start = "(?<![A-Za-z0-9])(?<![A-Za-z0-9][-_.@])" if _TELLING.fullmatch(user) else _AFTER_ITS_NAME
    return Phrase(user, f"{start}{re.escape(user)}(?![-_.@]?[A-Za-z0-9])")


def alert_subject(dataset_id: int, field: str, value: str) -> str:
    """Give the start of the key of an alert on one user, conversation or group."""
    return f"user:{dataset_id}:{hashlib.sha256(f'{field}={value}'.encode()).hexdigest()[:16]}"
