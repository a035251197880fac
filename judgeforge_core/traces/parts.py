"""What one request brought of one trace, and the form in which that is kept."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from typing import Any

from judgeforge_core.traces.otlp import LogRecord
from judgeforge_core.traces.spans import Attributes, Event, Span
from judgeforge_core.traces.turns import needed

# A request has a resource and a scope once, and each of its spans gets a copy.
_MAX_RESOURCE_KEYS = 40
_MAX_SHARED_TEXT = 200
_FIELDS = {kind: [each.name for each in fields(kind)] for kind in (Span, Event)}


@dataclass(slots=True)
class Part:
    spans: dict[str, Span] = field(default_factory=dict)  # by id
    logs: dict[str, tuple[str, Event]] = field(default_factory=dict)  # by digest, each with its span's id
    _copies: dict[str, int] = field(default_factory=dict)

    @property
    def keys(self) -> list[str]:
        """What tells a repeat from news."""
        return [*self.spans, *self.logs]

    @property
    def has_root(self) -> bool:
        return any(span.is_root for span in self.spans.values())

    def add(self, entry: Span | LogRecord) -> None:
        if isinstance(entry, Span):
            self.spans.setdefault(entry.span_id, needed(entry))
        else:
            logged = (entry.span_id, entry.event)
            # Equal records in one request are separate events: a chat can hold the same message twice.
            key = digest = hashlib.sha256(_as_json(logged)).hexdigest()[:20]
            if digest in self.logs:
                self._copies[digest] = self._copies.get(digest, 0) + 1
                key = f"{digest}-{self._copies[digest]}"
            self.logs[key] = logged

    def without(self, seen: Iterable[str]) -> "Part":
        known = set(seen)
        spans = {key: span for key, span in self.spans.items() if key not in known}
        return Part(spans, {key: logged for key, logged in self.logs.items() if key not in known})

    def encode(self) -> bytes:
        return _as_json({"spans": self.spans, "logs": self.logs})

    @classmethod
    def decode(cls, content: bytes) -> "Part":
        stored = json.loads(content)
        spans = {
            key: Span(**span | {"events": [Event(**event) for event in span["events"]]})
            for key, span in stored["spans"].items()
        }
        return cls(spans, {key: (span_id, Event(**event)) for key, (span_id, event) in stored["logs"].items()})


def whole_spans(parts: list[Part]) -> list[Span]:
    """Join a trace's parts. Log records become events of their spans, in the order of their times."""
    spans = {key: span for part in parts for key, span in part.spans.items()}
    logged: dict[str, list[Event]] = {}
    for span_id, event in sorted((each for part in parts for each in part.logs.values()), key=lambda e: e[1].time_ns):
        logged.setdefault(span_id, []).append(event)
    return [replace(span, events=span.events + logged[key]) if key in logged else span for key, span in spans.items()]


def trim_shared(entries: Iterable[Span | LogRecord]) -> None:
    """Cut down what many spans share, so that a small request cannot make a large store."""
    last: Attributes | None = None
    trimmed: Attributes = {}
    for entry in entries:
        if entry.resource is not last:
            last = entry.resource
            short = [pair for pair in last.items() if len(pair[0]) + len(str(pair[1])) <= _MAX_SHARED_TEXT]
            short.sort(key=lambda pair: not pair[0].startswith(("service.", "deployment.")))
            trimmed = dict(short[:_MAX_RESOURCE_KEYS])
        entry.resource = trimmed
        if isinstance(entry, Span):
            entry.scope = entry.scope[:_MAX_SHARED_TEXT]


def _as_json(content: object) -> bytes:
    return json.dumps(content, default=_as_dict, separators=(",", ":")).encode()


def _as_dict(given: Span | Event) -> dict[str, Any]:
    return {name: getattr(given, name) for name in _FIELDS[type(given)]}
