"""What one request brought of one trace, and the form in which that is kept."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields
from typing import Any

from judgeforge_core.traces.otlp import LogRecord
from judgeforge_core.traces.spans import Attributes, Event, Reading, Span
from judgeforge_core.traces.turns import needed, read_trace

# A request has a resource and a scope once, and each of its spans gets a copy.
_MAX_RESOURCE_KEYS = 40
_MAX_SHARED_TEXT = 300
_FIELDS = {kind: [each.name for each in fields(kind)] for kind in (Span, Event)}


@dataclass(slots=True)
class Part:
    spans: dict[str, Span] = field(default_factory=dict)  # by id
    logs: dict[str, Span] = field(default_factory=dict)  # by digest: a bare span with the record as its event

    @property
    def keys(self) -> list[str]:
        """What tells a repeat from news."""
        return [*self.spans, *self.logs]

    @property
    def has_root(self) -> bool:
        return any(span.is_root for span in self.spans.values())

    def without(self, seen: Iterable[str]) -> "Part":
        known = set(seen)
        spans, logs = ({key: span for key, span in own.items() if key not in known} for own in (self.spans, self.logs))
        return Part(spans, logs)

    def encode(self) -> bytes:
        return _as_json([self.spans, self.logs])

    @classmethod
    def decode(cls, content: bytes) -> "Part":
        spans, logs = ({key: _span(span) for key, span in own.items()} for own in json.loads(content))
        return cls(spans, logs)


def kept(entries: Iterable[Span | LogRecord]) -> Iterator[tuple[object, Span, str | None]]:
    """List what a reading may use: each span with its service's name and, if it stands for a log record, its digest."""
    resource: Attributes | None = None
    service, trimmed = None, {}
    for entry in entries:
        if entry.resource is not resource:
            resource = entry.resource
            service, trimmed = resource.get("service.name"), _trimmed(resource)
        if isinstance(entry, Span):
            entry.resource, entry.scope = trimmed, entry.scope[:_MAX_SHARED_TEXT]
            yield service, needed(entry), None
        elif (bare := needed(Span(trace_id=entry.trace_id, span_id=entry.span_id, events=[entry.event]))).events:
            yield service, bare, hashlib.sha256(_as_json(bare)).hexdigest()[:20]


def read_parts(parts: list[Part]) -> Reading:
    reading = read_trace([span for part in parts for own in (part.spans, part.logs) for span in own.values()])
    return reading if reading.item or any(part.spans for part in parts) else Reading(lack="no_spans")


def _trimmed(resource: Attributes) -> Attributes:
    short = [pair for pair in resource.items() if len(pair[0]) + len(str(pair[1])) <= _MAX_SHARED_TEXT]
    used = needed(Span(trace_id="", span_id="", resource=dict(short))).resource
    return dict(list(used.items())[:_MAX_RESOURCE_KEYS])


def _span(stored: dict[str, Any]) -> Span:
    events = [Event(**event) for event in stored.pop("events")]
    return Span(**stored, events=events)


def _as_json(content: object) -> bytes:
    return json.dumps(content, default=_as_dict, separators=(",", ":")).encode()


def _as_dict(given: Span | Event) -> dict[str, Any]:
    return {name: getattr(given, name) for name in _FIELDS[type(given)]}
