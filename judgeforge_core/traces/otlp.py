"""Decode OTLP's export requests, in protobuf or JSON."""

import base64
import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from google.protobuf.message import DecodeError
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.text import clean
from judgeforge_core.traces.spans import Attributes, Event, Span

TOO_DEEP = "(nested too deeply)"

_MAX_DEPTH = 20
_REMOTE_PARENT = 0x200
_ERROR = 2
_LAST_TIME_NS = 7_258_118_400 * 10**9  # the year 2200
_HEX = re.compile("[0-9a-fA-F]+")
_CAPITAL = re.compile("[A-Z]")


@dataclass(slots=True, kw_only=True)
class LogRecord:
    trace_id: str
    span_id: str
    event: Event
    resource: Attributes


@dataclass(slots=True)
class SpanBatch:
    spans: list[Span] = field(default_factory=list)
    rejected: int = 0  # spans without valid ids


@dataclass(slots=True)
class LogBatch:
    records: list[LogRecord] = field(default_factory=list)
    rejected: int = 0  # records with malformed ids
    unattached: int = 0  # records that name no span, as an application's ordinary logs do


def read_spans(body: bytes, *, is_json: bool) -> SpanBatch:
    """Decode a request to /v1/traces. Raises `InputError` if it is none."""
    return spans_of_json(_parsed(body)) if is_json else _checked(_proto_spans(body))


def spans_of_json(request: object) -> SpanBatch:
    """Read a request to /v1/traces whose JSON is parsed already."""
    return _checked(_json_span(*each) for each in _json_entries(request, "resourceSpans", "scopeSpans", "spans"))


def read_logs(body: bytes, *, is_json: bool) -> LogBatch:
    """Decode a request to /v1/logs. Raises `InputError` if it is none."""
    return logs_of_json(_parsed(body)) if is_json else _attached(_proto_logs(body))


def logs_of_json(request: object) -> LogBatch:
    """Read a request to /v1/logs whose JSON is parsed already."""
    return _attached(_json_logs(request))


def _attached(records: Iterable[LogRecord]) -> LogBatch:
    batch = LogBatch()
    ties: Counter[tuple[str, int]] = Counter()
    for record in records:
        if _has_ids(record):
            # Node stamps all of a call's messages with one time, and their order has to outlast this request.
            moment = record.span_id, record.event.time_ns
            record.event.time_ns += ties[moment]
            ties[moment] += 1
            batch.records.append(record)
        elif record.trace_id.strip("0") and record.span_id.strip("0"):
            batch.rejected += 1
        else:
            batch.unattached += 1
    return batch


def hex_id(given: object) -> str:
    """Give an id in lower-case hex. Protobuf's own JSON writers, and MLflow, spell it in base64."""
    if not isinstance(given, str):
        return "" if given is None else "?"
    if _HEX.fullmatch(given):
        return given.lower()
    try:
        return base64.b64decode(given, validate=True).hex()
    except ValueError:
        return "?"


def _checked(spans: Iterable[Span]) -> SpanBatch:
    batch = SpanBatch()
    for span in spans:
        if not span.parent_id.strip("0"):
            span.parent_id = ""
        if _has_ids(span) and len(span.parent_id) in (0, 16):
            batch.spans.append(span)
        else:
            batch.rejected += 1
    return batch


def _has_ids(each: Span | LogRecord) -> bool:
    trace_id, span_id = each.trace_id, each.span_id
    return (len(trace_id), len(span_id)) == (32, 16) and bool(trace_id.strip("0") and span_id.strip("0"))


def _time(nanoseconds: int) -> int:
    return nanoseconds if 0 < nanoseconds < _LAST_TIME_NS else 0


def _finite(number: float) -> float | None:
    return number if math.isfinite(number) else None


def _proto_spans(body: bytes) -> Iterator[Span]:
    try:
        request = TracesData.FromString(body)  # the same on the wire as the service's request
    except DecodeError:
        raise InputError("The body is not an OTLP request of spans in protobuf.") from None
    for group in request.resource_spans:
        resource = _attributes(group.resource.attributes)
        for scoped in group.scope_spans:
            scope = clean(scoped.scope.name)
            for span in scoped.spans:
                yield Span(
                    trace_id=span.trace_id.hex(),
                    span_id=span.span_id.hex(),
                    parent_id=span.parent_span_id.hex(),
                    has_remote_parent=bool(span.flags & _REMOTE_PARENT),
                    name=clean(span.name),
                    scope=scope,
                    start_ns=_time(span.start_time_unix_nano),
                    end_ns=_time(span.end_time_unix_nano),
                    is_error=span.status.code == _ERROR,
                    status_message=clean(span.status.message),
                    attributes=_attributes(span.attributes),
                    dropped_attributes=span.dropped_attributes_count,
                    events=[
                        Event(name=clean(e.name), time_ns=_time(e.time_unix_nano), attributes=_attributes(e.attributes))
                        for e in span.events
                    ],
                    resource=resource,
                )


def _proto_logs(body: bytes) -> Iterator[LogRecord]:
    try:
        request = LogsData.FromString(body)
    except DecodeError:
        raise InputError("The body is not an OTLP request of logs in protobuf.") from None
    for group in request.resource_logs:
        resource = _attributes(group.resource.attributes)
        for record in (record for scoped in group.scope_logs for record in scoped.log_records):
            time_ns = record.time_unix_nano or record.observed_time_unix_nano
            event = _logged(record.event_name, time_ns, _attributes(record.attributes), _value(record.body, 0))
            yield LogRecord(
                trace_id=record.trace_id.hex(), span_id=record.span_id.hex(), event=event, resource=resource
            )


def _logged(name: object, time_ns: int, attributes: Attributes, body: Any) -> Event:
    return Event(
        name=_text(name or attributes.get("event.name")), time_ns=_time(time_ns), attributes=attributes, body=body
    )


def _attributes(pairs: Iterable[KeyValue], depth: int = 0) -> Attributes:
    return {clean(pair.key): _value(pair.value, depth) for pair in pairs}


def _value(value: AnyValue, depth: int) -> Any:
    match value.WhichOneof("value"):
        case "string_value":
            return clean(value.string_value)
        case "int_value":
            return value.int_value
        case "bool_value":
            return value.bool_value
        case "double_value":
            return _finite(value.double_value)
        case "bytes_value":
            return base64.b64encode(value.bytes_value).decode()
        case "array_value" | "kvlist_value" if depth >= _MAX_DEPTH:
            return TOO_DEEP
        case "array_value":
            return [_value(each, depth + 1) for each in value.array_value.values]
        case "kvlist_value":
            return _attributes(value.kvlist_value.values, depth + 1)
    return None


def _parsed(body: bytes) -> object:
    try:
        return json.loads(body) if body.strip() else {}
    except (ValueError, RecursionError):
        raise InputError("The body is not an OTLP request in JSON.") from None


def _json_entries(request: object, *keys: str) -> Iterator[tuple[dict[str, Any], str, Attributes]]:
    """List a request's spans or records, each with its scope and resource."""
    if not isinstance(request, dict):
        raise InputError(f"An OTLP request in JSON is an object with {keys[0]}.")
    for group in _objects(request, keys[0]):
        resource = _json_attributes(_get(group.get("resource"), "attributes"))
        for scoped in _objects(group, keys[1]):
            scope = _text(_get(scoped.get("scope"), "name"))
            yield from ((entry, scope, resource) for entry in _objects(scoped, keys[2]))


def _objects(holder: dict[str, Any], key: str) -> list[dict[str, Any]]:
    listed = _get(holder, key) or []
    if not isinstance(listed, list) or not all(isinstance(each, dict) for each in listed):
        raise InputError(f"In an OTLP request, {key} is a list of objects.")
    return listed


def _get(holder: object, key: str) -> Any:
    """Give a field by its name in lowerCamelCase, or by the snake_case that protobuf's writers can also use."""
    if not isinstance(holder, dict):
        return None
    return holder[key] if key in holder else holder.get(_snake_case(key))


@cache
def _snake_case(key: str) -> str:
    return _CAPITAL.sub(r"_\g<0>", key).lower()


def _json_span(span: dict[str, Any], scope: str, resource: Attributes) -> Span:
    events = span.get("events")
    return Span(
        trace_id=hex_id(_get(span, "traceId")),
        span_id=hex_id(_get(span, "spanId")),
        parent_id=hex_id(_get(span, "parentSpanId")),
        has_remote_parent=bool(_integer(span.get("flags")) & _REMOTE_PARENT),
        name=_text(span.get("name")),
        scope=scope,
        start_ns=_time(_integer(_get(span, "startTimeUnixNano"))),
        end_ns=_time(_integer(_get(span, "endTimeUnixNano"))),
        is_error=_get(span.get("status"), "code") in (_ERROR, "2", "STATUS_CODE_ERROR"),
        status_message=_text(_get(span.get("status"), "message")),
        attributes=_json_attributes(span.get("attributes")),
        dropped_attributes=_integer(_get(span, "droppedAttributesCount")),
        events=[
            Event(
                name=_text(_get(event, "name")),
                time_ns=_time(_integer(_get(event, "timeUnixNano"))),
                attributes=_json_attributes(_get(event, "attributes")),
            )
            for event in (events if isinstance(events, list) else ())
        ],
        resource=resource,
    )


def _json_logs(request: object) -> Iterator[LogRecord]:
    for record, _, resource in _json_entries(request, "resourceLogs", "scopeLogs", "logRecords"):
        time_ns = _integer(_get(record, "timeUnixNano")) or _integer(_get(record, "observedTimeUnixNano"))
        attributes, body = _json_attributes(record.get("attributes")), _json_value(record.get("body"), 0)
        yield LogRecord(
            trace_id=hex_id(_get(record, "traceId")),
            span_id=hex_id(_get(record, "spanId")),
            event=_logged(_get(record, "eventName"), time_ns, attributes, body),
            resource=resource,
        )


def _json_attributes(pairs: object, depth: int = 0) -> Attributes:
    return {
        clean(pair["key"]): _json_value(pair.get("value"), depth)
        for pair in (pairs if isinstance(pairs, list) else ())
        if isinstance(pair, dict) and isinstance(pair.get("key"), str)
    }


def _json_value(value: object, depth: int) -> Any:
    for kind, given in value.items() if isinstance(value, dict) else ():
        if given is None:
            continue
        match kind:
            case "stringValue" | "bytesValue" | "string_value" | "bytes_value":
                return _text(given)
            case "intValue" | "int_value":
                return _integer(given)
            case "boolValue" | "bool_value":
                return given in (True, "true")
            case "doubleValue" | "double_value":
                return _decimal(given)
            case "arrayValue" | "kvlistValue" | "array_value" | "kvlist_value" if depth >= _MAX_DEPTH:
                return TOO_DEEP
            case "arrayValue" | "array_value":
                values = _get(given, "values")
                return [_json_value(each, depth + 1) for each in values] if isinstance(values, list) else []
            case "kvlistValue" | "kvlist_value":
                return _json_attributes(_get(given, "values"), depth + 1)
    return None


def _text(given: object) -> str:
    return clean(given) if isinstance(given, str) else ""


def _integer(given: Any) -> int:
    try:
        number = int(given or 0)
    except (TypeError, ValueError, OverflowError):
        number = int(_decimal(given) or 0)
    return number if abs(number) < 2**64 else 0


def _decimal(given: Any) -> float | None:
    try:
        return _finite(float(given))
    except (TypeError, ValueError, OverflowError):
        return None
