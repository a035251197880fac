"""Take in the spans and log records that exporters send. `trace_items.py` makes the items of them."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from judgeforge_core.domain.errors import ConflictError, UnavailableError
from judgeforge_core.domain.text import name_key
from judgeforge_core.domain.traces import (
    MAX_TRACE_ENTRIES,
    MAX_TRACE_MB,
    Refusal,
    Trace,
    TraceKey,
    as_name,
    dataset_name,
)
from judgeforge_core.services import access
from judgeforge_core.services.catalog import datasets, masking
from judgeforge_core.services.data import ingest, masked_writes, trace_items
from judgeforge_core.settings import settings
from judgeforge_core.store import traces as trace_store
from judgeforge_core.store.postgres import intake
from judgeforge_core.traces import otlp
from judgeforge_core.traces.otlp import LogRecord
from judgeforge_core.traces.parts import Part, kept, read_parts
from judgeforge_core.traces.spans import Span

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Sender:
    dataset: str = ""  # the one that it asks for, if any
    may_change_golden: bool = True  # false for the ingest key


@dataclass(kw_only=True)
class Received:
    given: int  # distinct spans, or log records that a reading may use
    rejected: Counter[Refusal] = field(default_factory=Counter)


@dataclass(frozen=True)
class Arrivals:
    parts: dict[TraceKey, Part] = field(default_factory=dict)
    names: dict[TraceKey, str] = field(default_factory=dict)  # of their datasets
    with_bad_ids: int = 0


def read_spans(body: bytes, sender: Sender, *, is_json: bool) -> Arrivals:
    """Sort a request's spans by trace. Raises `InputError` if the body is no such request."""
    batch = otlp.read_spans(body, is_json=is_json)
    return _by_trace(batch.spans, batch.rejected, sender)


def read_logs(body: bytes, sender: Sender, *, is_json: bool) -> Arrivals:
    """Do as `read_spans`, for the log records that belong to a span."""
    batch = otlp.read_logs(body, is_json=is_json)
    return _by_trace(batch.records, batch.rejected, sender)


def expire() -> None:
    trace_store.expire(timedelta(hours=settings().judgeforge_span_retention_hours))


@access.needs("ingest")
def receive(arrivals: Arrivals, sender: Sender) -> Received:
    """Store what a request brought, all or none."""
    rejected: Counter[Refusal] = Counter({"bad_ids": arrivals.with_bad_ids})
    if arrivals.parts:
        with intake.transaction():
            rules = masking.stored_masked()
        for key, part in arrivals.parts.items():
            if rule := rules.get(key.dataset_key):
                arrivals.parts[key] = masked_writes.part(rule, part)
        bots = len({key.dataset_key for key in arrivals.parts})
        try:
            rejected += intake.store(lambda: _store(arrivals, sender, makes_items=True), datasets=bots)
        except UnavailableError:
            raise
        except Exception as error:  # one trace must not lose the batch; the worker takes them one by one
            if not isinstance(error, ConflictError):
                log.exception("The items of a request's traces could not be stored, and are left to the worker.")
            rejected += intake.store(lambda: _store(arrivals, sender, makes_items=False), datasets=bots)
    given = sum(len(part.keys) for part in arrivals.parts.values()) + arrivals.with_bad_ids
    return Received(given=given, rejected=+rejected)


def _by_trace(entries: Sequence[Span | LogRecord], with_bad_ids: int, sender: Sender) -> Arrivals:
    arrivals, last_service, name, key = Arrivals(with_bad_ids=with_bad_ids), object(), "", ""
    for service, span, log_digest in kept(entries):
        if service is not last_service:
            last_service, name = service, dataset_name(sender.dataset, service)
            key = name_key(name)
        if (place := TraceKey(key, span.trace_id)) not in arrivals.parts:
            arrivals.parts[place], arrivals.names[place] = Part(), name
        if log_digest:
            arrivals.parts[place].logs[log_digest] = span
        else:
            arrivals.parts[place].spans.setdefault(span.span_id, span)
    return arrivals


def _store(arrivals: Arrivals, sender: Sender, *, makes_items: bool) -> Counter[Refusal]:
    """Store what is new, in the caller's transaction. Counts the entries that were rejected for each reason."""
    rejected: Counter[Refusal] = Counter()
    closed = _closed_datasets(arrivals, sender)
    rejected["golden"] = sum(len(part.keys) for key, part in arrivals.parts.items() if key.dataset_key in closed)
    locked = trace_store.lock({key: name for key, name in arrivals.names.items() if key.dataset_key not in closed})
    now = trace_store.now()
    grown: list[Trace] = []
    contents: dict[TraceKey, bytes] = {}
    whole: dict[TraceKey, list[Part]] = {}  # of the traces that start with this request
    never_started = []
    for trace in trace_items.without_the_taken(locked):
        news = arrivals.parts[trace.key].without(trace.seen)
        if not news.keys:
            continue
        content = news.encode()
        if _is_too_large(trace, news, content):
            rejected["trace_too_large"] += len(news.keys)
            if not trace.seen:
                never_started.append(trace.key)
            continue
        if not trace.seen:
            whole[trace.key] = [news]
        contents[trace.key] = content
        trace.seen += news.keys
        trace.size += len(content)
        trace.has_root |= news.has_root
        trace.may_change_golden &= sender.may_change_golden
        trace.outcome, trace.heard_at = "waiting", now
        trace.due_at = trace.read_at
        grown.append(trace)
    trace_store.remove(never_started)
    if grown:
        trace_store.add_parts(contents)
        if makes_items:
            _start_datasets(grown, whole, sender)
            trace_items.draft([trace for trace in grown if trace.has_root], whole)
        trace_store.save(grown)
    return rejected


def _is_too_large(trace: Trace, news: Part, content: bytes) -> bool:
    """The part that ends a trace holds its answer, so it gets more room."""
    room = 2 if news.has_root else 1
    entries, size = len(trace.seen) + len(news.keys), trace.size + len(content)
    return entries > room * MAX_TRACE_ENTRIES or size > room * MAX_TRACE_MB * 2**20


def _closed_datasets(arrivals: Arrivals, sender: Sender) -> set[str]:
    if sender.may_change_golden:
        return set()
    found = (datasets.find(name) for name in set(arrivals.names.values()))
    return {name_key(dataset.name) for dataset in found if dataset and ingest.is_closed_to_bots(dataset)}


def _start_datasets(traces: list[Trace], whole: dict[TraceKey, list[Part]], sender: Sender) -> None:
    """Make the dataset that was asked for, and that of each service which calls a model."""
    for name, own in trace_items.by_dataset(traces):
        if datasets.find(name):
            continue
        readings = (read_parts(whole[trace.key]) for trace in own if trace.key in whole)
        if as_name(sender.dataset) or any(reading.lack != "no_model_call" for reading in readings):
            datasets.ensure(name, "live")
