"""Read the rows of Phoenix's, MLflow's and Langfuse's exports, and of OTLP's JSON files, as spans."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.message_parts import first_of
from judgeforge_core.domain.messages import Json, as_text
from judgeforge_core.domain.text import clean
from judgeforge_core.traces import otlp
from judgeforge_core.traces.conventions.langfuse import PREFIX
from judgeforge_core.traces.payloads import decoded, object_in, under
from judgeforge_core.traces.spans import Attributes, Event, Span

Reader = Callable[[Json], list[Span]]

_OBSERVATIONS = {
    "GENERATION",
    "SPAN",
    "EVENT",
    "AGENT",
    "TOOL",
    "CHAIN",
    "RETRIEVER",
    "EVALUATOR",
    "EMBEDDING",
    "GUARDRAIL",
}
# Phoenix nests what a span had as dotted names. Below these, the nesting is the value's own.
_WHOLE = {"value", "metadata", "json_schema", "invocation_parameters", "arguments", "result", "usage_details"}
_NUMBERED = {"input_messages", "output_messages", "contents", "tool_calls", "tools", "documents", "output_documents"}
_LAST_SECOND = 7_258_118_400  # the year 2200


def reader_for(row: Json) -> Reader | None:
    """Find the reader for a file that starts with this row. None if it holds no spans."""
    if any(isinstance(row.get(key), list) for key in ("resourceSpans", "scopeSpans", "resource_spans", "scope_spans")):
        return _otlp
    if isinstance(row.get("info"), dict) and isinstance(object_in(row.get("data")).get("spans"), list):
        return _mlflow
    has_attributes = isinstance(row.get("attributes"), dict) or any(key.startswith("attributes.") for key in row)
    if has_attributes and _id(row, "trace_id") and _id(row, "span_id"):
        return _span_row
    has_ids = row.get("id") and first_of(row, "trace_id", "traceId")
    if has_ids and first_of(row, "start_time", "startTime") and str(row.get("type")) in _OBSERVATIONS:
        return _langfuse
    return None


def _otlp(row: Json) -> list[Span]:
    """A row is a request, or one resource of the file's only request. A collector's file can also hold logs."""
    request = {"resourceSpans": [row]} if row.keys() & {"scopeSpans", "scope_spans"} else row
    batch = otlp.spans_of_json(request)
    if batch.rejected:
        raise InputError("a span has no valid trace id or span id")
    records = otlp.logs_of_json(request).records
    return batch.spans + [Span(trace_id=each.trace_id, span_id=each.span_id, events=[each.event]) for each in records]


def _mlflow(row: Json) -> list[Span]:
    info, listed = object_in(row.get("info")), object_in(row.get("data")).get("spans")
    if not isinstance(listed, list):
        raise InputError("an MLflow trace has its spans under data.spans")
    spans = [span for each in listed for span in _span_row(object_in(each))]
    said = object_in(info.get("tags")) | object_in(first_of(info, "trace_metadata", "request_metadata"))
    own = {key: value for key, value in said.items() if not key.startswith(("service.", "telemetry."))}
    for span in spans:
        span.resource = said
        if span.is_root:
            span.attributes["metadata"] = own
    return spans


def _span_row(row: Json) -> list[Span]:
    """Read a span as Phoenix, MLflow or the Python SDK's `to_json` write it."""
    trace_id, span_id = _id(row, "trace_id"), _id(row, "span_id")
    if not trace_id or not span_id:
        raise InputError("a span has no trace id or span id")
    status = object_in(row.get("status"))
    attributes = dict(_flattened(object_in(row.get("attributes")) | under(row, "attributes."), ""))
    if row.get("span_kind"):
        attributes.setdefault("openinference.span.kind", row["span_kind"])
    events = decoded(row.get("events"))
    span = Span(
        trace_id=trace_id,
        span_id=span_id,
        parent_id=_id(row, "parent_id") or _id(row, "parent_span_id"),
        name=_text(row.get("name")),
        start_ns=_nanoseconds(first_of(row, "start_time", "start_time_unix_nano")),
        end_ns=_nanoseconds(first_of(row, "end_time", "end_time_unix_nano")),
        is_error=str(row.get("status_code") or first_of(status, "code", "status_code")).endswith("ERROR"),
        status_message=_text(row.get("status_message") or first_of(status, "message", "description")),
        attributes=attributes,
        events=[
            _event(object_in(each), place) for place, each in enumerate(events if isinstance(events, list) else ())
        ],
        resource=object_in(object_in(row.get("resource")).get("attributes")),
    )
    return [span]


def _langfuse(row: Json) -> list[Span]:
    trace_id, span_id = _text(first_of(row, "trace_id", "traceId")), _text(row.get("id"))
    if not trace_id or not span_id:
        raise InputError("an observation has no id or trace_id")
    own = object_in(row.get("metadata"))
    attributes = {
        PREFIX + "type": row.get("type"),
        PREFIX + "input": _unquoted(row.get("input")),
        PREFIX + "output": _unquoted(row.get("output")),
        PREFIX + "model.name": first_of(row, "provided_model_name", "providedModelName", "model"),
        PREFIX + "usage_details": first_of(row, "usage_details", "usageDetails", "usage"),
        PREFIX + "level": row.get("level"),
        PREFIX + "status_message": first_of(row, "status_message", "statusMessage"),
        "metadata": {
            k: v for k, v in own.items() if not k.startswith(("attributes.", "resourceAttributes.", "scope."))
        },
        "session.id": first_of(row, "session_id", "sessionId"),
        "user.id": first_of(row, "user_id", "userId"),
        "langfuse.trace.tags": first_of(row, "tags", "traceTags"),
        "langfuse.environment": row.get("environment"),
        "langfuse.release": row.get("release") or row.get("version"),
    }
    span = Span(
        trace_id=trace_id,
        span_id=span_id,
        parent_id=_text(first_of(row, "parent_observation_id", "parentObservationId")),
        has_remote_parent=first_of(row, "is_root_observation", "isRootObservation") in (True, "true", "True"),
        name=_text(row.get("name")),
        start_ns=_nanoseconds(first_of(row, "start_time", "startTime")),
        end_ns=_nanoseconds(first_of(row, "end_time", "endTime")),
        attributes={key: value for key, value in attributes.items() if value not in (None, "")},
    )
    return [span]


def _unquoted(cell: object) -> object:
    return decoded(cell, quoted=True) if isinstance(cell, str) and cell.startswith('"') else cell


def _event(fields: Json, place: int) -> Event:
    return Event(
        name=_text(fields.get("name")),
        time_ns=place,
        attributes=dict(_flattened(object_in(fields.get("attributes")), "")),
    )


def _flattened(nested: Attributes, prefix: str) -> Iterator[tuple[str, Any]]:
    for key, given in nested.items():
        name, last = prefix + key, key.rpartition(".")[2]
        is_numbered = last in _NUMBERED and name.startswith(("llm.", "retrieval.", "reranker."))
        value = decoded(given) if is_numbered else given
        if is_numbered and isinstance(value, list):
            yield from _flattened({str(place): each for place, each in enumerate(value)}, name + ".")
        elif isinstance(value, dict) and last not in _WHOLE and not name.startswith("mlflow.span"):
            yield from _flattened(value, name + ".")
        elif value is not None:
            yield name, given


def _id(row: Json, key: str) -> str:
    given = first_of(row, f"context.{key}", key) or object_in(row.get("context")).get(key)
    text = _text(given).removeprefix("0x")
    return otlp.hex_id(text) if text.endswith("=") else text


def _text(cell: object) -> str:
    return clean(as_text(cell)).strip() if isinstance(cell, str | int) else ""


def _nanoseconds(cell: object) -> int:
    """Read a time in ISO 8601, in UTC unless it says otherwise, or as a count of any unit since 1970."""
    with suppress(ValueError, OverflowError):
        if isinstance(cell, str) and not cell.replace(".", "").isdecimal():
            moment = datetime.fromisoformat(cell.strip())
            count: float = round(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1e6) * 1000
            return int(count) if 0 < count < _LAST_SECOND * 10**9 else 0
        count = cell if isinstance(cell, int) else float(str(cell))
        for unit in (10**9, 10**6, 10**3, 1):
            if 0 < count * unit < _LAST_SECOND * 10**9:
                return int(count * unit)
    return 0
