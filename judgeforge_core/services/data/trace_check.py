"""Say what exporters have sent lately, and what to fix."""

import logging
import time
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta

from judgeforge_core.domain import acting
from judgeforge_core.domain.errors import UserError
from judgeforge_core.domain.text import name_key
from judgeforge_core.domain.traces import Refusal
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.data import trace_sentences as sentences
from judgeforge_core.services.runs import live
from judgeforge_core.store import traces as trace_store
from judgeforge_core.store.queue import jobs
from judgeforge_core.store.traces import OutcomeCount

WINDOW = timedelta(hours=1)
NOTE_EVERY_SECONDS = 2.0
_ALWAYS_A_PROBLEM = ("no_text", "unreadable", "golden")
# A bot that gives items also has such traces: its health checks, and its calls that only ask for a tool.
_A_PROBLEM_IF_ALL = ("no_model_call", "only_tool_calls", "no_spans")
_noted_at: dict[Refusal, float] = {}


@dataclass(frozen=True, kw_only=True)
class TraceTrouble:
    kind: str  # a trace's outcome, the reason for a refusal, no_worker or no_monitor
    dataset: str | None = None
    advice: str


@dataclass(frozen=True, kw_only=True)
class Arrived:
    dataset: str
    traces: int
    items: int
    waiting: int  # for more spans
    without_item: dict[str, int]  # by reason
    last_at: datetime


@dataclass(frozen=True, kw_only=True)
class TraceCheck:
    summary: str
    arrived: list[Arrived]
    problems: list[TraceTrouble]


def check(dataset: str | None = None) -> TraceCheck:
    """Look at the last hour. A refused request has no dataset, so those are always listed."""
    by_dataset: dict[str, list[OutcomeCount]] = {}
    for count in trace_store.outcomes(WINDOW):
        if not dataset or count.dataset_key == name_key(dataset):
            by_dataset.setdefault(count.dataset_key, []).append(count)
    problems = [] if jobs.heartbeats() else [TraceTrouble(kind="no_worker", advice=sentences.NO_WORKER)]
    problems += [
        TraceTrouble(kind=reason, advice=sentences.refused(reason, when))
        for reason, when in trace_store.refusals(WINDOW)
    ]
    arrived = [_arrived(counts) for counts in by_dataset.values()]
    for each, counts in zip(arrived, by_dataset.values(), strict=True):
        problems += _problems(each, counts)
    summary = sentences.arrived(
        traces=sum(each.traces for each in arrived),
        items=sum(each.items for each in arrived),
        waiting=sum(each.waiting for each in arrived),
    )
    return TraceCheck(summary=summary, arrived=arrived, problems=problems)


def note_refusal(reason: Refusal) -> None:
    """Remember it for the check. A sender without a key can cause this, so it writes seldom, and never fails."""
    if time.monotonic() < _noted_at.get(reason, float("-inf")) + NOTE_EVERY_SECONDS:
        return
    _noted_at[reason] = time.monotonic()
    try:
        with acting.granted():  # also for a sender without a key
            trace_store.note_refusal(reason)
    except UserError as error:
        logging.getLogger(__name__).debug("A refusal was not noted: %s", error)


def _arrived(counts: list[OutcomeCount]) -> Arrived:
    by_outcome: Counter[str] = Counter()
    for count in counts:
        by_outcome[count.outcome] += count.n
    return Arrived(
        dataset=counts[0].dataset_name,
        traces=by_outcome.total(),
        items=by_outcome.pop("item", 0),
        waiting=by_outcome.pop("waiting", 0),
        without_item=dict(by_outcome),
        last_at=counts[0].last_at,
    )


def _problems(arrived: Arrived, counts: list[OutcomeCount]) -> list[TraceTrouble]:
    """`counts` has the latest first."""
    kinds = [kind for kind in _ALWAYS_A_PROBLEM if kind in arrived.without_item]
    if not (kinds or arrived.items or arrived.waiting):
        kinds = [kind for kind in _A_PROBLEM_IF_ALL if kind in arrived.without_item]
    problems = []
    for kind in kinds:
        latest = next(count for count in counts if count.outcome == kind)
        advice = sentences.without_item(latest, arrived.without_item[kind], arrived.traces)
        problems.append(TraceTrouble(kind=kind, dataset=arrived.dataset, advice=advice))
    dataset = datasets.find(arrived.dataset)
    if arrived.items and dataset and not live.Watch(dataset).judges_new_items:
        problems.append(
            TraceTrouble(kind="no_monitor", dataset=dataset.name, advice=sentences.no_monitor(dataset.name))
        )
    return problems
