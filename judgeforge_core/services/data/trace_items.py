"""Make one item of each trace, and hand it to the monitors once its trace is quiet.

An item is a draft until then: it can be read, and further spans amend it. After that they make a revision.
"""

import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import timedelta
from itertools import groupby

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.errors import ConflictError, InputError, UnavailableError
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.text import clean, shorten
from judgeforge_core.domain.traces import Trace, TraceKey
from judgeforge_core.services.catalog import datasets, masking, segments
from judgeforge_core.services.data import destinations, ingest, revising
from judgeforge_core.store import drafts
from judgeforge_core.store import traces as trace_store
from judgeforge_core.store.postgres import db, intake
from judgeforge_core.traces.parts import Part, read_parts
from judgeforge_core.traces.spans import Reading

log = logging.getLogger(__name__)
BUSY_BOT_WAITS = timedelta(seconds=5)
SETTLED_AT_ONCE = 500
READ_AT_ONCE_BYTES = 32 * 2**20


def without_the_taken(traces: list[Trace]) -> list[Trace]:
    """Drop the locked traces whose item is not theirs to change.

    It was deleted, came another way, or was made of spans that have expired: what came since is only a part of it.
    """
    taken = trace_store.taken([trace.key for trace in traces if not trace.has_item])
    trace_store.remove(list(taken))
    return [trace for trace in traces if trace.key not in taken]


def draft(traces: list[Trace], whole: Mapping[TraceKey, list[Part]]) -> None:
    """Make or amend the items of locked traces, where that needs no revision. `whole` spares loading some parts."""
    unused = _unused_drafts(traces)
    _store_items([t for t in traces if not t.has_item or t.held_revision_id in unused], whole, unused)
    for trace in traces:
        if trace.outcome != "waiting" and trace.held_revision_id is None:
            trace.due_at = None


def settle_quiet() -> bool:
    """Read the traces that have gone quiet, and queue their items. True if more may be due."""
    due: list[Trace] = []
    try:
        with intake.impatiently():
            due = trace_store.lock_due(SETTLED_AT_ONCE)
            _settle(due)
    except Exception as error:  # one trace, or one bot that is busy, must not hold up the others
        if not due or (isinstance(error, UnavailableError) and not isinstance(error, intake.BusyError)):
            raise
        _settle_each(due)
        return False
    return len(due) == SETTLED_AT_ONCE


def _settle_each(due: list[Trace]) -> None:
    busy: set[str] = set()
    for trace in due:
        if trace.dataset_key in busy:
            continue
        try:
            with suppress(ConflictError):
                _settle_alone(trace.key)
        except intake.BusyError:
            busy.add(trace.dataset_key)
            trace_store.put_off(trace.dataset_key, BUSY_BOT_WAITS)


def _settle_alone(key: TraceKey) -> None:
    try:
        with intake.impatiently():
            _settle(trace_store.lock_due(1, key))
    except (UnavailableError, ConflictError):
        raise
    except Exception as error:
        log.exception("The item of the trace %s could not be stored.", key.trace_id)
        detail = str(error) if isinstance(error, InputError) else "the worker's log has the error"
        with db.transaction():
            for trace in trace_store.lock_due(1, key):
                _note(trace, Reading(lack="unreadable", detail=detail))
                trace.held_revision_id = trace.due_at = None  # the monitors' sweep finds what it held
                trace_store.save([trace])


def _settle(due: list[Trace]) -> None:
    if not (traces := without_the_taken(due)):
        return
    unread = [trace for trace in traces if trace.outcome == "waiting"]
    _store_items(unread, {}, _unused_drafts(unread))
    now = trace_store.now()
    rootless = {trace.dataset_key for trace in traces if trace.held_revision_id and not trace.has_root}
    had_roots = {key: trace_store.had_roots(key) for key in rootless}
    judged_at = {trace.key: trace.judged_at(had_roots.get(trace.dataset_key, [])) for trace in traces}
    ready = [trace for trace in traces if trace.held_revision_id and judged_at[trace.key] <= now]
    for name, own in by_dataset(ready):
        held = [trace.held_revision_id for trace in own if trace.held_revision_id]
        if datasets.find(name):
            destinations.named(name).watch.queue_new(drafts.still_latest(held))
    for trace in ready:
        trace.held_revision_id = None
    for trace in traces:
        trace.due_at = judged_at[trace.key] if trace.held_revision_id else None
    trace_store.save(traces)


def _unused_drafts(traces: list[Trace]) -> set[int]:
    return drafts.lock_unused([trace.held_revision_id for trace in traces if trace.held_revision_id])


def _store_items(traces: list[Trace], whole: Mapping[TraceKey, list[Part]], unused: set[int]) -> None:
    for name, own in by_dataset(traces):
        items = dict(_read(own, whole))
        for trace in _lone_failures(own):
            del items[trace.key]
            trace.outcome, trace.detail = "no_text", ""
        # Further spans can show that what looked like an answer was a step on the way.
        if mistaken := [t for t in own if t.held_revision_id in unused and t.outcome in ("only_tool_calls", "no_text")]:
            drafts.withdraw([trace.held_revision_id for trace in mistaken if trace.held_revision_id])
            for trace in mistaken:
                trace.has_item, trace.held_revision_id = False, None
        if not items:
            continue
        dataset = datasets.ensure(name, "live")
        answered = [trace for trace in own if trace.key in items]
        others = [trace for trace in answered if trace.held_revision_id not in unused]
        _amend(dataset, {t.held_revision_id: items[t.key] for t in answered if t.held_revision_id in unused})
        for is_admin in (False, True):
            if some := [trace for trace in others if trace.may_change_golden == is_admin]:
                _add(dataset, some, items, may_change_golden=is_admin)


def _lone_failures(read: list[Trace]) -> list[Trace]:
    """Pick the failed turns of a bot whose answers all come without text, or it would seem to fail on every turn."""
    key = read[0].dataset_key
    failed = [trace for trace in read if trace.detail == "failed" and not trace.has_item]
    if not failed or any(t.outcome == "item" and t.detail != "failed" for t in read) or trace_store.has_answers(key):
        return []
    textless = {t.convention for t in read if t.outcome == "no_text"}
    textless.update(trace_store.conventions_without_text(key, but_ids=[trace.trace_id for trace in read]))
    return [trace for trace in failed if trace.convention in textless]


def _read(traces: list[Trace], whole: Mapping[TraceKey, list[Part]]) -> Iterator[tuple[TraceKey, Item]]:
    """Note each trace's outcome, and give the items."""
    for some in _in_batches(traces):
        stored = trace_store.parts([trace.key for trace in some if trace.key not in whole])
        for trace in some:
            reading = read_parts(whole.get(trace.key) or [Part.decode(each) for each in stored[trace.key]])
            _note(trace, reading)
            if reading.item:
                yield trace.key, reading.item


def _in_batches(traces: list[Trace]) -> Iterator[list[Trace]]:
    batch: list[Trace] = []
    size = 0
    for trace in traces:
        if batch and size + trace.size > READ_AT_ONCE_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(trace)
        size += trace.size
    yield batch


def _note(trace: Trace, reading: Reading) -> None:
    trace.outcome, trace.convention = reading.lack or "item", reading.convention
    trace.detail = shorten(clean(reading.detail), 300)


def _amend(dataset: Dataset, by_revision: dict[int, Item]) -> None:
    if by_revision:
        encoded = revising.encode(dataset, masking.in_storage(dataset), list(by_revision.values()))
        segments.note(dataset, {tag for each in encoded for tag in each.tags})
        drafts.amend(list(by_revision), encoded)


def _add(dataset: Dataset, traces: list[Trace], items: dict[TraceKey, Item], *, may_change_golden: bool) -> None:
    """Store items as new ones or as revisions, and hold them back from the monitors."""
    if not may_change_golden and ingest.is_closed_to_bots(dataset):
        for trace in traces:
            trace.outcome = "golden"
        return
    rule = None if may_change_golden else ingest.revision_rule(dataset)
    stored = revising.store(dataset, [items[trace.key] for trace in traces], "bot", rule)
    for place, (trace, revision_id) in enumerate(zip(traces, stored.revision_ids, strict=True)):
        trace.has_item = True
        trace.held_revision_id = revision_id or trace.held_revision_id
        if place in stored.refused:
            trace.outcome = "golden"


def by_dataset(traces: Iterable[Trace]) -> Iterator[tuple[str, list[Trace]]]:
    for _, group in groupby(sorted(traces, key=lambda trace: trace.key), lambda trace: trace.dataset_key):
        own = list(group)
        yield own[0].dataset_name, own
