"""Make an item of a turn's fields, also where they are past an item's limit."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from judgeforge_core.domain.errors import InputError, validated
from judgeforge_core.domain.items import MAX_ITEM_CHARACTERS, Item
from judgeforge_core.domain.messages import (
    Attachment,
    Image,
    Json,
    Message,
    Part,
    as_text,
    in_openai_shape,
    opened,
    text_of,
)

_ROOM = MAX_ITEM_CHARACTERS - 10_000
_LARGE_MEDIA = 20_000
_CUT = "\n[The rest was too long to keep.]"


def fitted(messages: list[Message], fields: Json) -> Item:
    """Give up large images and files, then the oldest history, then the ends of the longest texts, until it fits.

    Raises `InputError` if the fields make no item for another reason.
    """
    try:
        return validated(Item, fields | {"input": _input(messages)})
    except InputError:
        if _size(messages, fields) <= _ROOM:
            raise
    fields = _texts_changed(fields, lambda text: text_of([text]))
    fields["metadata"] = fields["metadata"] | {"shortened": True}
    messages = _with_less_history(_with_fewer_images(messages, fields), fields)
    whole = fields | {"input": _input(messages)}
    longest = _ROOM
    shortened = whole
    while len(as_text(shortened)) > _ROOM and longest > 100:
        longest = longest * 3 // 4
        shortened = _texts_changed(whole, partial(_cut, longest))
    return validated(Item, shortened)


def _input(messages: list[Message]) -> list[Json]:
    return [in_openai_shape(replace(message, as_given=None)) for message in messages]


def _size(messages: list[Message], fields: Json) -> int:
    return len(as_text(_input(messages))) + len(as_text(fields))


def _with_fewer_images(messages: list[Message], fields: Json) -> list[Message]:
    """Start with the oldest, so that the image which the question is about stays if it can."""
    excess, kept = _size(messages, fields) - _ROOM, []
    for message in messages:
        lighter = message
        if excess > 0:
            lighter = replace(message, parts=tuple(map(_without_bytes, opened(message.parts))))
            excess -= _size([message], {}) - _size([lighter], {})
        kept.append(lighter)
    return kept


def _without_bytes(part: Part) -> Part:
    if isinstance(part, str) or len(part.url if isinstance(part, Image) else as_text(part.as_given)) < _LARGE_MEDIA:
        return part
    return Attachment("an image", {"type": "image"}) if isinstance(part, Image) else Attachment("a file")


def _with_less_history(messages: list[Message], fields: Json) -> list[Message]:
    """Drop whole turns, so that no result is left without its call."""
    excess = _size(messages, fields) - _ROOM
    last = max((place for place, each in enumerate(messages) if each.role == "user"), default=0)
    for place, message in enumerate(messages[: last + 1]):
        if place == last or (excess <= 0 and (message.role == "user" or not place)):
            return [each for each in messages[:place] if each.role == "system"] + messages[place:]
        if message.role != "system":
            excess -= len(as_text(_input([message])))
    return messages


def _cut(longest: int, text: str) -> str:
    return text if len(text) <= longest else text[:longest] + _CUT


def _texts_changed(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _texts_changed(each, change) for key, each in value.items()}
    if isinstance(value, list):
        return [_texts_changed(each, change) for each in value]
    return change(value) if isinstance(value, str) else value
