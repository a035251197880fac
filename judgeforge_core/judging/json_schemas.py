"""The `json-schema` judge: whether the output is JSON that fits a schema. Nothing is ever fetched."""

import json
import math
import re
import time
from collections.abc import Iterator
from contextvars import ContextVar
from fractions import Fraction
from functools import lru_cache
from typing import Any, NoReturn

from jsonschema import Draft3Validator, Draft202012Validator, SchemaError, ValidationError, validators
from jsonschema.exceptions import best_match
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import specification_with

from judgeforge_core.domain.complaints import json_fault
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.messages import Json
from judgeforge_core.domain.metrics import SKIP_REASONS
from judgeforge_core.domain.regexes import compiled
from judgeforge_core.domain.text import shorten
from judgeforge_core.domain.verdicts import Verdict
from judgeforge_core.judging import patterns
from judgeforge_core.judging.findings import Finding, comparable
from judgeforge_core.judging.schema_faults import describe

_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)
_deadline: ContextVar[float] = ContextVar("deadline")
Errors = Iterator[ValidationError]


def check(judge: Judge, item: Item) -> Finding | Verdict:
    """A code fence around the whole output is taken off. Raises `TimeoutError`."""
    if item.output is None:
        return Verdict.skipped(SKIP_REASONS["output"])
    validator = validator_of(judge.json_schema or {})
    fenced = _FENCED.fullmatch(item.output.strip())
    subject = "The output, inside its code fence," if fenced else "The output"
    _deadline.set(time.monotonic() + patterns.SECONDS)
    try:
        try:
            value = json.loads(fenced[1] if fenced else item.output, parse_constant=_refuse)
        except ValueError as error:
            fault = error if isinstance(error, InputError) else json_fault(error)
            return Finding.all_or_nothing(False, f"{subject} is not JSON: {fault}.")
        if first := next(validator.iter_errors(value), None):
            return Finding.all_or_nothing(False, f"{subject} breaks the schema: {describe(best_match([first]))}.")
    except RecursionError:
        return Verdict.failed("too_long", "The output is nested too deeply, or the schema refers to itself in a loop.")
    return Finding.all_or_nothing(True, f"{subject} is JSON that fits the schema.")


def validator_of(schema: Json) -> Any:
    """Raises `InputError` for a schema that cannot be used."""
    return _validator(json.dumps(schema))


@lru_cache(maxsize=64)
def _validator(text: str) -> Any:
    schema = json.loads(text)
    draft = _draft(schema)
    try:
        parts = _parts(schema, draft)
    except SchemaError as error:
        raise InputError(f"The schema is not valid: {describe(error)}.") from None
    for part in parts:
        part.pop("$schema", None)  # where it meets one, the library goes back to its own keywords
        for pattern in [part.get("pattern", ""), *part.get("patternProperties", ())]:
            compiled(pattern)
    if {"patternProperties", "unevaluatedProperties"} <= {keyword for part in parts for keyword in part}:
        raise InputError(
            "A schema with both patternProperties and unevaluatedProperties cannot be checked within a time limit. "
            "Use additionalProperties."
        )
    keywords = {name: _in_time(_OWN_KEYWORDS.get(name, stock)) for name, stock in draft.VALIDATORS.items()}
    return validators.extend(draft, keywords)(schema, registry=Registry())  # type: ignore[no-untyped-call]


def _draft(schema: Json) -> Any:
    if "$schema" not in schema:
        return Draft202012Validator
    named = str(schema["$schema"]).partition("://")[2].rstrip("#")
    for scheme in ("http", "https"):
        draft: Any = validators.validator_for({"$schema": f"{scheme}://{named}"}, default=Draft3Validator)
        if draft is not Draft3Validator:
            return draft
    raise InputError("The schema's $schema must name draft 4, 6, 7, 2019-09 or 2020-12, or be left out.")


def _parts(schema: Json, draft: Any) -> list[Json]:
    """Check the schema, and list it with all the schemas that it holds or refers to."""
    draft.check_schema(schema, format_checker=None)
    dialect = specification_with(draft.ID_OF(draft.META_SCHEMA))
    found: dict[int, Json] = {}
    waiting = [(schema, Registry[Any]().resolver_with_root(dialect.create_resource(schema)))]
    while waiting:
        part, resolver = waiting.pop()
        if not isinstance(part, dict) or id(part) in found:
            continue
        found[id(part)] = part
        for child in dialect.subresources_of(part):
            if isinstance(child, dict):
                waiting.append((child, resolver.in_subresource(dialect.create_resource(child))))
        for reference in (part[key] for key in ("$ref", "$dynamicRef") if key in part):
            try:
                target = resolver.lookup(str(reference))
            except (Unresolvable, ValueError, TypeError):
                raise InputError(
                    f"The schema refers to '{shorten(str(reference), 80)}', which is not in it. "
                    "Nothing is fetched, so copy that part into $defs."
                ) from None
            if id(target.contents) not in found:
                draft.check_schema(target.contents, format_checker=None)
                waiting.append((target.contents, target.resolver))
    return list(found.values())


def _refuse(constant: str) -> NoReturn:
    raise InputError(f"{constant} is no JSON value")


def _in_time(keyword: Any) -> Any:
    def limited(*arguments: Any) -> Any:
        patterns.seconds_until(_deadline.get())
        return keyword(*arguments)

    return limited


def _matches(pattern: str, text: str) -> bool:
    return patterns.search(pattern, text, _deadline.get()) is not None


def _pattern(validator: Any, pattern: str, value: Any, schema: Json) -> Errors:
    if isinstance(value, str) and not _matches(pattern, value):
        yield ValidationError(f"{value!r} does not match {pattern!r}")


def _pattern_properties(validator: Any, by_pattern: Json, value: Any, schema: Json) -> Errors:
    for key in value if isinstance(value, dict) else ():
        for pattern, inner in by_pattern.items():
            if _matches(pattern, key):
                yield from validator.descend(value[key], inner, path=key, schema_path=pattern)


def _additional_properties(validator: Any, allowed: Any, value: Any, schema: Json) -> Errors:
    if isinstance(value, dict):
        matched = {key: True for key in value for each in schema.get("patternProperties", ()) if _matches(each, key)}
        named = {"properties": matched | schema.get("properties", {})}
        for error in Draft202012Validator.VALIDATORS["additionalProperties"](validator, allowed, value, named):
            if allowed is False:
                error.schema = named  # so that a key which fits a pattern is not named as the extra one
            yield error


def _unique_items(validator: Any, wanted: bool, value: Any, schema: Json) -> Errors:
    if wanted and isinstance(value, list) and len(set(map(comparable, value))) < len(value):
        yield ValidationError(f"{value!r} has non-unique elements")


def _multiple_of(validator: Any, unit: float, value: Any, schema: Json) -> Errors:
    if validator.is_type(value, "number") and (abs(value) == math.inf or Fraction(str(value)) % Fraction(str(unit))):
        yield ValidationError(f"{value!r} is not a multiple of {unit}")


# The library's own search without a time limit, compare every pair, or find that 19.99 is no multiple of 0.01.
_OWN_KEYWORDS = {
    "pattern": _pattern,
    "patternProperties": _pattern_properties,
    "additionalProperties": _additional_properties,
    "uniqueItems": _unique_items,
    "multipleOf": _multiple_of,
}
