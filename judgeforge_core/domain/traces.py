"""A trace while its spans arrive: where it goes, what became of it, and how long it is waited for."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from judgeforge_core.domain.monitors import LIVE
from judgeforge_core.domain.text import clean

# SDKs export every 5 s, so the rest of a trace that has ended comes within this.
QUIET_WITH_ROOT = timedelta(seconds=8)
QUIET_WITHOUT_ROOT = timedelta(seconds=10)
# Without its root, the turn may still be under way. It is shown, but not yet paid for.
WAIT_FOR_ROOT = timedelta(seconds=30)
WAIT_FOR_LIKELY_ROOT = timedelta(minutes=2)
# A root that came alone may have overtaken its children.
WAIT_FOR_CHILDREN = timedelta(seconds=20)
MAX_TRACE_ENTRIES = 10_000
MAX_TRACE_MB = 128
MAX_REQUEST_MB = 64
_MAX_NAME = 100
_ENOUGH_TRACES = 3
_USUALLY = 0.8

# Of a trace's item: the bot failed, the answer looks like a step on the way, or only the root span has come.
Mark = Literal["failed", "intermediate", "lone_root"]
Refusal = Literal["key", "address", "content_type", "too_large", "undecodable", "bad_ids", "golden", "trace_too_large"]


class TraceKey(NamedTuple):
    dataset_key: str
    trace_id: str


@dataclass(slots=True, kw_only=True)
class Trace:
    """A row of `traces`, whose columns sql/018 explains."""

    dataset_key: str
    trace_id: str
    dataset_name: str
    seen: list[str]
    size: int
    has_root: bool
    may_change_golden: bool
    has_item: bool
    held_revision_id: int | None
    outcome: str  # waiting, item, golden, no_spans, or the `lack` of its reading
    detail: str  # what could not be read, or its item's `Mark`
    convention: str
    heard_at: datetime
    due_at: datetime | None

    @property
    def key(self) -> TraceKey:
        return TraceKey(self.dataset_key, self.trace_id)

    @property
    def read_at(self) -> datetime:
        return self.heard_at + (QUIET_WITH_ROOT if self.has_root else QUIET_WITHOUT_ROOT)

    def judged_at(self, had_roots: Sequence[bool]) -> datetime:
        """`had_roots` says of the dataset's latest turns whether their root came."""
        if self.has_root:
            return self.heard_at + (WAIT_FOR_CHILDREN if self.detail == "lone_root" else QUIET_WITH_ROOT)
        roots = sum(had_roots)
        are_usual = roots >= max(_ENOUGH_TRACES, _USUALLY * len(had_roots))
        never_come = bool(had_roots) and not roots
        is_under_way = are_usual or (self.detail == "intermediate" and not never_come)
        return self.heard_at + (WAIT_FOR_LIKELY_ROOT if is_under_way else WAIT_FOR_ROOT)


def dataset_name(asked_for: str, service: object) -> str:
    """Name a span's dataset: the one that its request asks for, else its service, else `live`."""
    is_named = isinstance(service, str | int | float) and not str(service).startswith("unknown_service")
    return as_name(asked_for) or (as_name(str(service)) if is_named else "") or LIVE


def as_name(given: str) -> str:
    """Make a dataset's name of any text, since an exporter drops a batch that is refused. Long ones stay apart."""
    given = clean(given)
    name = "".join(each if each.isprintable() else " " for each in given[: 10 * _MAX_NAME]).strip()
    if len(name) <= _MAX_NAME:
        return name
    return f"{name[: _MAX_NAME - 9]}-{hashlib.sha256(given.encode()).hexdigest()[:8]}"
