"""The tool calls that a bot is expected to make, as a judge or an item lists them."""

import json
import re
from typing import Any, Literal

from pydantic import Field, field_validator, model_validator

from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.message_parts import first_of
from judgeforge_core.domain.messages import Json, read_arguments
from judgeforge_core.domain.specs import Strict

ToolMatch = Literal["at-least", "in-order", "exact"]
MAX_EXPECTED = 500

_NAME = re.compile(r"[^\W\d][\w./:-]*")
_ARGUMENTS = ("arguments", "args", "kwargs", "input_parameters", "parameters", "tool_input", "input")
_HOW = 'must be names, such as search, book, or a JSON list, such as ["search", {"name": "book", "arguments": {}}]'


class ExpectedTool(Strict):
    name: str = Field(min_length=1, max_length=300)
    arguments: Json = Field(
        {}, exclude_if=lambda given: not given, description="The call must have these, and may have others."
    )

    @model_validator(mode="before")
    @classmethod
    def _bare_name(cls, data: Any) -> Any:
        return {"name": data.strip()} if isinstance(data, str) else data

    @field_validator("arguments")
    @classmethod
    def _json(cls, value: Json) -> Json:
        return checked_json(value)


def checked_json(value: Json) -> Json:
    """Give it back, or raise `ValueError` if JSON cannot hold it."""
    try:
        json.dumps(value, allow_nan=False)
    except (TypeError, ValueError):
        raise ValueError("must be JSON, whose numbers are finite") from None
    return value


def names_in(text: str) -> list[str] | None:
    """Read tools' names between commas or on lines. None if the text is anything else."""
    names = [name.strip() for name in re.split(r"[,\n]", text) if name.strip()]
    return names if names and all(_NAME.fullmatch(name) for name in names) else None


def read_expected(given: object) -> tuple[ExpectedTool, ...]:
    """Read names, or calls as the common stacks write them, also from JSON text. Raises `InputError`."""
    if isinstance(given, str):
        try:
            given = names_in(given) or json.loads(given)
        except (ValueError, RecursionError):
            raise InputError(_HOW) from None
    entries = given if isinstance(given, list) else [given]
    if len(entries) > MAX_EXPECTED:
        raise InputError(f"must list at most {MAX_EXPECTED} calls")
    return tuple(map(_expected, entries))


def _expected(entry: object) -> ExpectedTool:
    if isinstance(entry, dict) and isinstance(entry.get("function"), dict):
        entry = entry["function"]
    call = entry if isinstance(entry, dict) else {"name": entry}
    name = first_of(call, "name", "tool_name", "tool")
    if not isinstance(name, str) or not name.strip():
        raise InputError(_HOW)
    return ExpectedTool.parse(name=name.strip(), arguments=read_arguments(first_of(call, *_ARGUMENTS)))
