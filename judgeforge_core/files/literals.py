"""A list or an object inside a text cell, written as JSON or as pandas writes it."""

import ast
import json
import re
import warnings
from contextlib import suppress
from typing import Any

from judgeforge_core.domain.items import MAX_ITEM_CHARACTERS
from judgeforge_core.domain.text import read_decimal
from judgeforge_core.files.inert import Plain, may_be_list

_STRING = re.compile(r"""('(?:[^'\\]|\\.)*+'?|"(?:[^"\\]|\\.)*+"?)(\s*(?=['"]))?""", re.DOTALL)
_STARTS_AS_JSON = re.compile(r'\s*[\[{"]')
_BETWEEN_OBJECTS = re.compile(r"\}\s*\n\s*\{")
_ESCAPES = re.compile(r"\\\\|(?:\\u(?!00[0-7])[0-9a-fA-F]{4})+")


def may_be_json(text: str) -> bool:
    return _STARTS_AS_JSON.match(text) is not None and not isinstance(text, Plain)


def json_in(cell: Any) -> Any:
    """Give the list or object that a text spells, or else the cell as it is."""
    if not (isinstance(cell, str) and may_be_json(cell)):
        return cell
    try:  # not strict: a line break that was typed into the cell has only one meaning
        value = json.loads(cell, strict=False, parse_float=read_decimal)
    except (ValueError, RecursionError):
        value = literal(cell)
    if value is None and _BETWEEN_OBJECTS.search(cell):  # a printed array has line breaks for commas
        value = literal(_BETWEEN_OBJECTS.sub("},{", cell))
    return value if isinstance(value, list | dict) else cell


def unescaped(text: str) -> str:
    """Spell out the letters that JSON in a cell has as escapes. Any other text stays as it is."""
    if not any(match[0] != "\\\\" for match in _ESCAPES.finditer(text)):
        return text
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return text
    if isinstance(value, str):
        return value
    return _ESCAPES.sub(lambda match: match[0] if match[0] == "\\\\" else json.loads(f'"{match[0]}"'), text)


def list_in(cell: str) -> object:
    """Parse a cell that looks like a list. None for any other."""
    return literal(cell) if may_be_list(cell) else None


def literal(text: str) -> object:
    """The value that the text spells, or None."""
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    if len(text) > MAX_ITEM_CHARACTERS:
        return None
    # A printed array has no commas, and Python would join its strings into one.
    source = _STRING.sub(lambda match: match[1] if match[2] is None else match[1] + ",", text.strip())
    with (
        suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError, OverflowError),
        warnings.catch_warnings(action="ignore"),
    ):
        return json.loads(json.dumps(ast.literal_eval(source)))
    return None
