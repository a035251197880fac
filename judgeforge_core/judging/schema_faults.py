"""How a value breaks a JSON schema, in plain words."""

import json
from typing import Any

from judgeforge_core.domain.text import clean, shorten

_MOST_FORMS = 5
_TYPES = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": "a list",
    "object": "an object",
    "null": "null",
}
# By the schema's keyword. The braces take its value.
_BY_KEYWORD = {
    "const": "must be {}",
    "enum": "must be one of {}",
    "minimum": "must be at least {}",
    "maximum": "must be at most {}",
    "exclusiveMinimum": "must be more than {}",
    "exclusiveMaximum": "must be less than {}",
    "multipleOf": "must be a multiple of {}",
    "minLength": "must have {} or more characters",
    "maxLength": "must have {} or fewer characters",
    "minItems": "must have {} or more entries",
    "maxItems": "must have {} or fewer entries",
    "minProperties": "must have {} or more fields",
    "maxProperties": "must have {} or fewer fields",
    "pattern": "must fit the pattern {}",
    "uniqueItems": "must not hold an entry twice",
    "anyOf": "must have one of the allowed forms",
    "oneOf": "must have exactly one of the allowed forms",
    "not": "has a form that is ruled out",
    "contains": "must hold an entry that fits {}",
    "minContains": "must hold {} or more entries that fit",
    "maxContains": "must hold {} or fewer entries that fit",
    **dict.fromkeys(("dependencies", "dependentRequired"), "lacks a field that another one needs, by the rule {}"),
    **dict.fromkeys(("items", "additionalItems", "unevaluatedItems"), "has more entries than are allowed"),
    "unevaluatedProperties": "has a field that is not allowed",
}


def describe(error: Any) -> str:
    """Say which field of the value is wrong and how, from one of jsonschema's errors."""
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in error.absolute_path)
    subject = shorten(place.removeprefix(".")) or "it"
    found = "" if isinstance(error.instance, dict | list) else f", but is {_quoted(error.instance)}"
    fault = _fault(error)
    return clean(f"{subject} {fault}{found if fault.startswith('must') else ''}")


def _fault(error: Any) -> str:
    keyword, wanted = error.validator, error.validator_value
    if keyword == "type":
        return "must be " + " or ".join(_TYPES[each] for each in ([wanted] if isinstance(wanted, str) else wanted))
    if keyword == "anyOf" and error.context and not any(each.relative_path for each in error.context):
        first, *others = list(dict.fromkeys(map(_fault, error.context)))[:_MOST_FORMS]
        return ", or ".join([first, *(each.removeprefix("must be ") for each in others)])
    if keyword == "required":
        return f"lacks the field {_quoted(next(name for name in wanted if name not in error.instance))}"
    if keyword == "additionalProperties":
        extra = next(name for name in error.instance if name not in error.schema.get("properties", {}))
        return f"has the field {_quoted(extra)}, which is not allowed"
    # Draft 4 makes a bound exclusive by a flag beside it.
    if keyword in ("minimum", "maximum") and error.schema.get(f"exclusive{keyword.capitalize()}") is True:
        keyword = f"exclusive{keyword.capitalize()}"
    return _BY_KEYWORD.get(keyword, "is not allowed").format(_quoted(wanted, 200))


def _quoted(value: object, length: int = 60) -> str:
    return shorten(json.dumps(value, ensure_ascii=False), length)
