"""A span as a bot sent it, and the turn that a trace's spans make."""

from dataclasses import dataclass, field
from typing import Any

from judgeforge_core.domain.items import Item

Attributes = dict[str, Any]  # plain values: text, numbers, booleans, and lists and dicts of them


@dataclass(slots=True, kw_only=True)
class Event:
    """Something that happened in a span, or a log record that names the span."""

    name: str
    time_ns: int = 0
    attributes: Attributes = field(default_factory=dict)
    body: Any = None  # of a log record


@dataclass(slots=True, kw_only=True)
class Span:
    trace_id: str  # ids are in lower-case hex
    span_id: str
    parent_id: str = ""
    has_remote_parent: bool = False  # its parent is in another process, and may never come
    name: str = ""
    scope: str = ""  # the instrumentation that made it
    start_ns: int = 0
    end_ns: int = 0
    is_error: bool = False
    status_message: str = ""
    attributes: Attributes = field(default_factory=dict)
    dropped_attributes: int = 0
    events: list[Event] = field(default_factory=list)
    resource: Attributes = field(default_factory=dict)

    @property
    def is_root(self) -> bool:
        return not self.parent_id or self.has_remote_parent


@dataclass(frozen=True, slots=True, kw_only=True)
class Reading:
    """What one trace gave: an item, or the reason that it makes none."""

    item: Item | None = None
    lack: str | None = None  # no_model_call, no_text, only_tool_calls or unreadable
    detail: str = ""  # for unreadable: what could not be read. For an item: its `Mark`, if it has one
    convention: str = ""  # whose names its spans use, such as openinference
