"""A message of a conversation, whichever stack wrote it, and a tool call with its result."""

import json
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, field_validator

from judgeforge_core.domain.text import MAX_NESTING, clean_all

Json = dict[str, Any]

_ARGUMENT_DEPTH = 20
_INLINE_DATA = re.compile(r"(data:[\w.+-]{1,40}/[\w.+-]{1,80};base64,[A-Za-z0-9+/]{16,}={0,2})")


@dataclass(frozen=True, slots=True)
class Image:
    url: str  # a `data:` URL, or an address, which is never fetched

    @property
    def media_type(self) -> str | None:
        """Its type, if its bytes are here."""
        return self.url[5 : self.url.index(";")].lower() if _INLINE_DATA.fullmatch(self.url) else None

    @property
    def base64(self) -> str:
        return self.url.partition(",")[2]


@dataclass(frozen=True, slots=True)
class Attachment:
    """Something that no judge can be shown."""

    kind: str  # as a sentence names it, such as "audio"
    as_given: Any = field(default=None, compare=False)


Part = str | Image | Attachment


@dataclass(frozen=True, slots=True)
class ToolCall:
    name: str
    arguments: Json
    id: str | None = None


@dataclass(frozen=True, slots=True)
class Message:
    """`role` is system, user, assistant or tool, or another name that the log gave to a speaker."""

    role: str
    parts: tuple[Part, ...] = ()
    calls: tuple[ToolCall, ...] = ()
    name: str | None = None  # of the speaker or the tool
    call_id: str | None = None  # which call a tool's message answers
    is_error: bool = False  # the tool failed
    passages: tuple[str, ...] = ()  # what was retrieved for it
    as_given: Json | None = field(default=None, compare=False)  # if it came in OpenAI's shape

    @property
    def text(self) -> str:
        return text_of(self.parts)

    @property
    def is_blank(self) -> bool:
        return not self.calls and all(isinstance(part, str) and not part.strip() for part in self.parts)


class Step(BaseModel):
    """One tool call, with what came of it."""

    model_config = ConfigDict(frozen=True, extra="allow", coerce_numbers_to_str=True)

    name: str
    arguments: Json = {}
    result: Any = None
    error: Any = None
    id: str | None = Field(None, exclude_if=lambda given: given is None, description="The call's id.")
    text: str | None = Field(
        None, exclude_if=lambda given: given is None, description="What the bot said before the call."
    )

    @field_validator("arguments", mode="before")
    @classmethod
    def _as_object(cls, value: object) -> Json:
        return read_arguments(value)

    @property
    def has_failed(self) -> bool:
        return bool(self.error)


def read_arguments(given: object) -> Json:
    """Read a call's arguments as an object. What is none, such as broken JSON, is kept under `input`."""
    value = given
    if isinstance(given, str):
        try:  # what is read here has passed no check for what Postgres can store
            value = clean_all(json.loads(given, parse_constant=str, parse_float=_finite), MAX_NESTING - _ARGUMENT_DEPTH)
        except (ValueError, RecursionError):
            value = given.strip()
    if isinstance(value, dict):
        return value
    return {} if value in (None, "") else {"input": given}


def _finite(digits: str) -> float | str:
    number = float(digits)
    return number if math.isfinite(number) else digits


def from_json(text: str) -> Any:
    """Give the value that a text spells as JSON, or else the text."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def parts_in(text: str) -> list[Part]:
    """Part a text from the `data:` URLs in it, so that no base64 is taken for words."""
    if ";base64," not in text:
        return [text]
    parts: list[Part] = []
    for place, piece in enumerate(_INLINE_DATA.split(text)):
        if place % 2:
            parts.append(Image(piece) if piece.startswith("data:image/") else Attachment("a file", piece))
        elif piece:
            parts.append(piece)
    return parts


def opened(parts: Iterable[Part]) -> list[Part]:
    """List the parts, with the images and files that their texts hold."""
    return [piece for part in parts for piece in (parts_in(part) if isinstance(part, str) else [part])]


def text_of(parts: Iterable[Part]) -> str:
    """Join parts for reading or searching. What is not text is named in brackets."""
    return "\n".join(_named(part) for part in opened(parts))


def inlined(parts: Iterable[Part]) -> str:
    """Join parts for a field that is text. An image stands there as its URL, where `parts_in` finds it again."""
    return "\n".join(part.url if isinstance(part, Image) else _named(part) for part in parts)


def in_openai_shape(message: Message) -> Json:
    """Write a message as it is stored and exported. A failed tool's message also has `is_error`."""
    if message.as_given is not None:
        return message.as_given
    written: Json = {"role": message.role, "content": _content(message)}
    if message.calls:
        written["tool_calls"] = [_written_call(call) for call in message.calls]
    if message.passages:
        written["retrieval_context"] = list(message.passages)
    optional = {"name": message.name, "tool_call_id": message.call_id, "is_error": message.is_error}
    return written | {key: value for key, value in optional.items() if value}


def _named(part: Part) -> str:
    if isinstance(part, str):
        return part
    return "[an image]" if isinstance(part, Image) else f"[{part.kind}]"


def _content(message: Message) -> str | list[Any] | None:
    if not message.parts:
        return None if message.calls else ""
    texts = [part for part in message.parts if isinstance(part, str)]
    return "\n".join(texts) if len(texts) == len(message.parts) else [_written_part(part) for part in message.parts]


def _written_part(part: Part) -> Any:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    if isinstance(part, Image):
        return {"type": "image_url", "image_url": {"url": part.url}}
    return part.as_given if isinstance(part.as_given, dict) else {"type": "file", "file": {}}


def _written_call(call: ToolCall) -> Json:
    function = {"name": call.name, "arguments": as_text(call.arguments)}
    return ({"id": call.id} if call.id else {}) | {"type": "function", "function": function}
