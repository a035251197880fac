"""An item: one answer to judge, with what it answers."""

import hashlib
import json
import math
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from judgeforge_core.domain import turns
from judgeforge_core.domain.errors import InputError, validated
from judgeforge_core.domain.message_shapes import read_messages
from judgeforge_core.domain.messages import Message, Step, as_text
from judgeforge_core.domain.text import WrittenNumber, clean, shorten
from judgeforge_core.domain.transcripts import Entry, entries_of, entries_of_steps, plain_text

Split = Literal["dev", "test"]
Edit = Literal["gold_edit", "context_edit", "item_edit"]

MAX_ITEM_CHARACTERS = 1_000_000
MAX_DEPTH = 32
MAX_TAG_CHARACTERS = 300
# The input of a turn that failed before its question was recorded.
NO_QUESTION = "(The question was not recorded.)"
# Stands in the place of a text that is past its dataset's `keep_days`.
EXPIRED = "[expired]"
_SPLITS = {
    "dev": "dev",
    "development": "dev",
    "train": "dev",
    "training": "dev",
    "val": "dev",
    "valid": "dev",
    "validation": "dev",
    "test": "test",
    "holdout": "test",
}


class Item(BaseModel):
    """One turn of a bot. Fields that are not named here become metadata."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    id: Annotated[str, Field(max_length=300)] | None = None
    input: str | list[dict[str, Any]] = Field(description="Text, or the messages up to the user's last turn.")
    output: str | None = None
    output_b: str | None = Field(None, description="The second answer, for pairwise metrics.")
    reference: str | None = None
    context: str | list[str] | None = None
    created_at: datetime | None = Field(None, description="When the answer was given.")
    group: Annotated[str, Field(max_length=300)] | None = None
    split: Split | None = None
    metadata: dict[str, Any] = {}
    # Left out while unused, so that a judge's examples are stored and exported as by earlier releases.
    steps: list[Step] | None = Field(
        None, exclude_if=lambda given: given is None, description="The tool calls between input and output, in order."
    )
    tools: list[dict[str, Any]] | None = Field(
        None, exclude_if=lambda given: given is None, description="The definitions of the tools that were offered."
    )

    @model_validator(mode="before")
    @classmethod
    def _gather(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        fields = _storable_fields(data)
        extra = {key: fields.pop(key) for key, value in list(fields.items()) if not _is_field(key, value)}
        metadata = {} if fields.get("metadata") is None else fields["metadata"]
        if not isinstance(metadata, dict):
            raise InputError("metadata: must be an object")
        if twice := [key for key in extra if metadata.get(key, extra[key]) != extra[key]]:
            raise InputError(f"{shorten(twice[0], 60)}: has another value in metadata; keep one, or rename it")
        return fields | {"metadata": extra | metadata}

    @field_validator("input", mode="before")
    @classmethod
    def _has_input(cls, value: Any) -> Any:
        if value is None or value == [] or (isinstance(value, str) and not value.strip()):
            raise ValueError("must not be empty")
        if isinstance(value, list):
            if not all(isinstance(turn, dict) and isinstance(turn.get("role"), str) for turn in value):
                raise ValueError("a conversation is a list of messages, each with a role and its content")
        elif isinstance(value, dict | bool):
            raise ValueError("must be text, or a list of messages with role and content")
        return value

    @field_validator("output", "output_b", "reference", mode="before")
    @classmethod
    def _digits_as_written(cls, value: Any) -> Any:
        return value.digits if isinstance(value, WrittenNumber) else value

    @field_validator("context", mode="wrap")
    @classmethod
    def _passages(cls, value: Any, validate: Callable[[Any], Any]) -> Any:
        if isinstance(value, list):
            value = [as_text(passage) if isinstance(passage, dict) else passage for passage in value]
        try:
            return validate(value)
        except ValidationError:
            raise ValueError("must be text, or a list of texts") from None

    @field_validator("id", "group", "split", "created_at", mode="before")
    @classmethod
    def _trimmed(cls, value: Any) -> Any:
        return value.strip() or None if isinstance(value, str) else value

    @field_validator("split", mode="before")
    @classmethod
    def _split_word(cls, value: Any) -> Any:
        return _SPLITS.get(value.strip().casefold(), value) if isinstance(value, str) else value

    @field_validator("created_at")
    @classmethod
    def _plausible(cls, value: datetime | None) -> datetime | None:
        if value is not None and not 1970 <= value.year <= 2200:
            raise ValueError("must lie between the years 1970 and 2200")
        return value

    @classmethod
    def parse(cls, fields: object) -> "Item":
        """Validate, and arrange messages of any shape as a turn. Raises `InputError` with a message for users."""
        if isinstance(fields, dict) and turns.needs_arranging(fields):
            fields = turns.arranged(_storable_fields(fields))
        return validated(cls, fields)

    @property
    def is_expired(self) -> bool:
        """Tell whether nothing is left of its text. A row of an export says so in the same way."""
        if self.input != EXPIRED or self.steps or self.tools:
            return False
        texts = (self.output, self.output_b, self.reference, self.context_text)
        return all((text or "").strip() in ("", EXPIRED) for text in texts)

    @property
    def history(self) -> list[Entry]:
        """The input, as who said what."""
        if isinstance(self.input, str):
            return [Message("user", (self.input,))]
        return entries_of(read_messages(self.input, strict=False))

    @property
    def reply(self) -> list[Message]:
        """What ended the turn: the answer, the bot's error, or nothing."""
        if self.output is not None:
            return [Message("assistant", (self.output,))]
        return [Message("error", (self.bot_error,))] if self.bot_error else []

    @property
    def bot_error(self) -> str | None:
        """Why the bot gave no answer, where its sender said so."""
        error = self.metadata.get("error")
        return as_text(error) if error and self.output is None else None

    @property
    def session_id(self) -> str | None:
        given = self.metadata.get("session_id")
        return None if given is None else as_text(given).strip(" ") or None

    @property
    def question(self) -> str:
        """The user's last words."""
        if isinstance(self.input, str):
            return self.input
        said = [entry for entry in self.history if isinstance(entry, Message)]
        return next((each for each in reversed(said) if each.role == "user"), said[-1]).text if said else ""

    @property
    def input_text(self) -> str:
        """The input as text; a conversation has one `role: content` paragraph for each turn."""
        if isinstance(self.input, str):
            return self.input
        return plain_text(self.history)

    @property
    def steps_text(self) -> str:
        return plain_text(entries_of_steps(self.steps)) if self.steps else ""

    @property
    def passages(self) -> list[str]:
        """The context, in rank order."""
        return self.context if isinstance(self.context, list) else [self.context] if self.context else []

    @property
    def context_text(self) -> str:
        return "\n\n".join(self.context) if isinstance(self.context, list) else self.context or ""

    def digest(self) -> bytes:
        """Hash the content, without id and time."""
        content = [self.input, self.output, self.output_b, self.reference, self.context]
        metadata = self.metadata
        if self.steps is not None or self.tools is not None:
            metadata = metadata | self.model_dump(include={"steps", "tools"})
        text = json.dumps([*content, self.group, self.split, metadata], sort_keys=True)
        return hashlib.sha256(text.encode()).digest()

    def tags(self) -> list[str]:
        """List the metadata as `key=value`, which filters and segments match. Nested keys join with a dot."""
        return sorted({tag for tag in _tags("", self.metadata) if len(tag) <= MAX_TAG_CHARACTERS})

    def same_answer(self, other: "Item") -> bool:
        """Tell whether a label given to one still holds for the other."""
        own, theirs = ((each.input, each.output, each.output_b, each.steps or None) for each in (self, other))
        return own == theirs

    def edit_from(self, earlier: "Item") -> Edit:
        """Tell why this revision is judged again."""
        if self.same_answer(earlier):
            if self.reference != earlier.reference:
                return "gold_edit"
            if self.context != earlier.context:
                return "context_edit"
        return "item_edit"


_FIELDS = frozenset(Item.model_fields)


def parse_filter(condition: str) -> str:
    """Turn a typed `KEY=VALUE` into the tag that it matches."""
    key, equals, value = clean(condition).partition("=")
    if not equals or not key.strip():
        raise InputError(f"A metadata filter is written KEY=VALUE, not '{shorten(clean(condition))}'.")
    return f"{key.strip().removeprefix('metadata.')}={value.strip()}"


def _is_field(key: str, value: object) -> bool:
    if key == "steps":
        return value is None or turns.are_steps(value)
    if key == "tools":
        return value is None or turns.are_tools(value)
    return key in _FIELDS


def _storable_fields(given: dict[Any, Any]) -> dict[str, Any]:
    size = [0]
    fields = {_storable(str(key), key, 0, size): _storable(value, key, 0, size) for key, value in given.items()}
    if size[0] > MAX_ITEM_CHARACTERS:
        raise InputError(f"the item is longer than the limit of {MAX_ITEM_CHARACTERS:,} characters")
    return fields


def _storable(value: Any, field: str, depth: int, size: list[int]) -> Any:
    """Clean a value for storing, and add its length to `size`."""
    if isinstance(value, str):
        size[0] += len(value)
        return clean(value)
    size[0] += 1
    if isinstance(value, float) and not math.isfinite(value):
        return None  # pandas writes an empty cell as NaN
    if isinstance(value, dict | list) and depth >= MAX_DEPTH:
        raise InputError(f"{clean(str(field))}: nested deeper than the limit of {MAX_DEPTH} levels")
    if isinstance(value, dict):
        return {
            _storable(str(key), field, depth, size): _storable(child, field, depth + 1, size)
            for key, child in value.items()
        }
    if isinstance(value, list):
        return [_storable(child, field, depth + 1, size) for child in value]
    return value


def _tags(key: str, value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for name, child in value.items():
            yield from _tags(f"{key}.{name}" if key else name, child)
    elif isinstance(value, list):
        for child in value:
            yield from _tags(key, child)
    elif value is not None:
        yield f"{key}={value.strip() if isinstance(value, str) else json.dumps(value)}"
