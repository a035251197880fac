"""What pydantic and the JSON reader complain of, in plain words. No wording quotes a value: it may be a key."""

import re
from collections.abc import Mapping
from json import JSONDecodeError
from typing import Any

Problem = Mapping[str, Any]  # one of a `ValidationError`'s `errors()`
Place = tuple[str | int, ...]

# By the problem's type, with the names of its `ctx` in braces.
_BY_TYPE = {
    "missing": "is missing",
    "extra_forbidden": "not a known field",
    "greater_than": "must be more than {gt}",
    "greater_than_equal": "must be at least {ge}",
    "less_than": "must be less than {lt}",
    "less_than_equal": "must be at most {le}",
    "multiple_of": "must be a multiple of {multiple_of}",
    "finite_number": "must be an ordinary number, not infinity or NaN",
    "int_parsing_size": "is too large a number",
    "string_too_short": "must have at least {min_length} characters",
    "string_too_long": "must have at most {max_length} characters",
    "string_pattern_mismatch": "is not written in the expected form",
    "string_unicode": "must be text without broken characters",
    "too_short": "must have at least {min_length} entries",
    "too_long": "must have at most {max_length} entries",
    "literal_error": "must be {expected}",
    "enum": "must be {expected}",
    "none_required": "must be left out",
    "invalid_key": "a field's name must be text",
    "recursion_loop": "is nested too deeply",
}
# By the first word of any other type, such as `int_parsing` or `int_type`.
_BY_KIND = {
    **dict.fromkeys(("string", "bytes"), "must be text"),
    "int": "must be a whole number",
    **dict.fromkeys(("float", "decimal"), "must be a number"),
    "bool": "must be true or false",
    **dict.fromkeys(("list", "tuple", "set", "frozen"), "must be a list, such as [one, two]"),
    **dict.fromkeys(("dict", "mapping", "model", "dataclass"), "must be a set of named fields"),
    "date": "must be a date, such as 2026-03-31",
    **dict.fromkeys(("datetime", "timezone"), "must be a date and time, such as 2026-03-31T14:30:00Z"),
    "zoneinfo": "must be a time zone, such as Europe/Berlin",
    "url": "must be an address, such as https://example.com",
    "path": "must be a path",
}
# By the start of the JSON reader's message.
_OF_JSON = {
    "Expecting value": "a value is missing, or text lacks its double quotes",
    "Expecting property name": "a name in double quotes is missing",
    "Expecting ','": "a comma or a closing bracket is missing",
    "Expecting ':'": "a colon is missing after the name",
    "Unterminated string": "a text lacks its closing quote",
    "Invalid control": "a line break or tab within a text must be written \\n or \\t",
    "Invalid \\": "a backslash within a text must be doubled",
    "Extra data": "more follows after the end",
}
# Where a field takes one of several types, pydantic adds the one that it tried to the place.
_TRIED_TYPE = re.compile(r"str|int|float|bool|bytes|date|datetime|constrained-\w+|[a-z-]*\[.*\]|(?:[A-Z][a-z]+){2,}")


def place_of(problem: Problem) -> Place:
    """Give the fields and the positions in lists that lead to the problem."""
    place = tuple(problem["loc"])
    own = 1 if problem["type"] in ("extra_forbidden", "missing") else 0  # the last is then a field for sure
    tried = {part for part in place[1 : len(place) - own] if isinstance(part, str) and _TRIED_TYPE.fullmatch(part)}
    return tuple(part for part in place if part not in tried)


def wording_of(problem: Problem) -> str:
    """Say what is wrong, in words that follow the field's name."""
    kind, context = problem["type"], problem.get("ctx", {})
    if kind == "value_error":  # raised by a validator of ours
        return str(context["error"])
    if kind in ("string_too_short", "too_short") and context["min_length"] == 1:
        return "must not be empty"
    if kind in _BY_TYPE:
        return _BY_TYPE[kind].format(**{name: _shown(limit) for name, limit in context.items()})
    return _BY_KIND.get(kind.partition("_")[0], "cannot be used")


def json_fault(error: ValueError | RecursionError) -> str:
    """Say where and why a text is not JSON, in words that follow a colon."""
    if isinstance(error, JSONDecodeError):
        if not error.doc.strip():
            return "it is empty"
        return f"on line {error.lineno}, at character {error.colno}, {json_cause(error)}"
    if isinstance(error, RecursionError):
        return "it is nested too deeply"
    return "it is not UTF-8 text" if isinstance(error, UnicodeError) else "a number is too long"


def json_cause(error: JSONDecodeError) -> str:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos : error.pos + 3]
    if rest.startswith(("//", "/*", "#", "```")):
        return "remove the comment or code fence"
    if (before.endswith(",") and rest.startswith(("]", "}"))) or "trailing comma" in error.msg:
        return "remove the comma before the closing bracket"
    return next((words for start, words in _OF_JSON.items() if error.msg.startswith(start)), "it cannot be read")


def _shown(limit: object) -> str:
    if isinstance(limit, float) and limit.is_integer():
        limit = int(limit)
    return f"{limit:,}" if isinstance(limit, int) else str(limit)
