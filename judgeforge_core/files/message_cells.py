"""Tell the cells that are meant as messages from those that hold other JSON, or text."""

import re
from collections.abc import Sequence
from typing import Any

from judgeforge_core.domain.message_shapes import MESSAGE_KEYS, holds_messages, read_messages
from judgeforge_core.files.columns import header_key
from judgeforge_core.files.literals import json_in
from judgeforge_core.files.rows import is_empty

_STARTS_AS_MESSAGES = re.compile(r"""\s*(\[\s*)+\{\s*["']|\s*\{\s*["'](messages|role)["']""")


def is_named_for_messages(name: str) -> bool:
    return header_key(name) in MESSAGE_KEYS


def are_conversations(cells: Sequence[Any]) -> bool:
    """Tell whether most of a column's filled cells hold messages in which a user speaks."""
    filled = [json_in(cell) for cell in cells if not is_empty(cell)]
    return sum(_speaks("user", value) for value in filled) * 2 > len(filled)


def is_conversation(value: object, *, among_conversations: bool) -> bool:
    """Tell whether an input is meant as messages, readable or not."""
    if holds_messages(value):
        return True
    if not isinstance(value, list):
        return False
    objects = [each for each in value if isinstance(each, dict)]
    return bool(objects) and (among_conversations or any(map(holds_messages, objects)))


def is_broken_conversation(value: object) -> bool:
    """Tell a text that starts as messages do and is no JSON, such as one that a spreadsheet has cut."""
    return isinstance(value, str) and _STARTS_AS_MESSAGES.match(value) is not None and json_in(value) is value


def reply_in(value: Any) -> Any:
    """Give an answer's messages, or None. A bot's own JSON may have a key `role` too, so the assistant must speak."""
    first = value[0] if isinstance(value, list) and value else None
    if isinstance(first, dict) and "message" in first and first.keys() & {"index", "finish_reason"}:
        value = {"choices": value}  # as Braintrust logs a completion
    return value if _speaks("assistant", value) else None


def asks(value: object, question: object) -> bool:
    """Tell whether a user says this text in these messages."""
    return isinstance(question, str) and question.strip() in user_texts(value)


def user_texts(value: object) -> list[str]:
    messages = read_messages(value, strict=False) if holds_messages(value) else []
    return [message.text.strip() for message in messages if message.role == "user"]


def _speaks(role: str, value: object) -> bool:
    return holds_messages(value) and any(message.role == role for message in read_messages(value, strict=False))
