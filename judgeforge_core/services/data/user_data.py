"""Find everything of one user, or of any one metadata value, and erase it. `user_export.py` has the same reach."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from judgeforge_core.domain import whose
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.errors import ConflictError
from judgeforge_core.domain.judges import Example
from judgeforge_core.domain.messages import Json
from judgeforge_core.domain.text import name_key
from judgeforge_core.domain.traces import TraceKey
from judgeforge_core.domain.whose import USER, Condition
from judgeforge_core.services import access
from judgeforge_core.services.catalog import masking
from judgeforge_core.services.data import erasing, sentences
from judgeforge_core.store import datasets, feedback, instruction_texts, problem_texts, traces
from judgeforge_core.store import erasing as erasing_store
from judgeforge_core.store import whose as store
from judgeforge_core.store.postgres import db
from judgeforge_core.store.units import PLACEHOLDERS
from judgeforge_core.traces.metadata import said_by
from judgeforge_core.traces.parts import Part

ATTEMPTS = 3


@dataclass(frozen=True, kw_only=True)
class Reach:
    item_ids: list[int]  # with their copies
    traces: list[TraceKey]
    examples: list[Example]  # few-shot anchors whose own metadata matches


@dataclass(frozen=True, kw_only=True)
class Found:
    places: dict[str, int]  # the number of items in each dataset
    traces: int
    examples: int

    @property
    def items(self) -> int:
        return sum(self.places.values())

    @property
    def is_empty(self) -> bool:
        return not (self.places or self.traces or self.examples)

    @property
    def extent(self) -> str:
        return sentences.user_extent(self.places, self.traces, self.examples)


def condition(where: list[str]) -> Condition:
    key, value = whose.parse(where)
    return Condition(key, tuple(masking.stored_forms(value)))


@access.needs("administer")
def find(where: list[str], dataset: Dataset | None = None) -> Found:
    return _counted(reach(condition(where), dataset))


@access.needs("administer")
def erase(where: list[str], dataset: Dataset | None = None) -> Found:
    """Erase all or nothing. A deadlock with a worker is no reason to fail, so it tries again."""
    wanted = condition(where)
    for _ in range(ATTEMPTS - 1):
        with suppress(ConflictError):
            return _erase(wanted, dataset)
    return _erase(wanted, dataset)


def reach(wanted: Condition, dataset: Dataset | None, *, lock: bool = False) -> Reach:
    """With `lock`, none of the traces makes an item until the transaction ends."""
    scope, dataset_id = (name_key(dataset.name), dataset.id) if dataset else (None, None)
    naming = {key: said for key, said in _read(store.traces_with(wanted, scope)) if any(map(wanted.matches, said))}
    if lock:
        traces.hold(list(naming))
    matching = [each for each in store.revisions_with(wanted, dataset_id) if wanted.matches(each.metadata)]
    item_ids, trace_keys = {each.item_id for each in matching}, set(naming)
    if wanted.is_user:
        sources = [(each.dataset_key, each.metadata) for each in matching]
        sources += [(key.dataset_key, each) for key, said in naming.items() for each in _unless_shared(wanted, said)]
        sessions = {(key, session) for key, metadata in sources for session in _real(metadata, "session_id")}
        unnamed = _traces_of_sessions(wanted, sessions)
        if lock:
            traces.hold(unnamed)
        trace_keys.update(unnamed)
        near = store.revisions_of({*store.turns_of(sessions), *store.items_of(trace_keys)} - item_ids)
        of_others = {each.item_id for each in near if names_another(wanted, each.metadata)}
        item_ids |= {each.item_id for each in near} - of_others
    with_copies = store.with_copies(item_ids)
    examples = [
        each
        for each in erasing_store.every_example()
        if wanted.matches(each.item.metadata) and scope in (None, name_key(each.dataset or ""))
    ]
    return Reach(
        item_ids=with_copies,
        traces=sorted(trace_keys.union(store.traces_of(with_copies))),
        examples=list({each.model_dump_json(): each for each in examples}.values()),
    )


def names_another(wanted: Condition, metadata: Json) -> bool:
    """Tell whether this is another user's. What senders write for nobody, such as "anonymous", is no user."""
    return wanted.is_user and bool(_real(metadata, USER)) and not wanted.matches(metadata)


def read_traces(keys: list[TraceKey]) -> Iterator[tuple[TraceKey, list[Part]]]:
    for some in store.in_batches(keys):
        for key, contents in traces.parts(some).items():
            yield key, [Part.decode(content) for content in contents]


def metadata_in(parts: list[Part]) -> list[Json]:
    return [said_by(span) for part in parts for span in (*part.spans.values(), *part.logs.values())]


def _erase(wanted: Condition, dataset: Dataset | None) -> Found:
    erasing.finish_deletions()  # no search finds what is left of a deleted dataset
    with db.transaction():
        db.lock("definitions")
        reached = reach(wanted, dataset, lock=True)
        found = _counted(reached)
        traces.erase(reached.traces)
        erasing_store.examples(lambda example: example in reached.examples)
        erasing.erase_items(reached.item_ids, is_one_users=wanted.is_user)
        feedback.erase_waiting_for_traces(reached.traces)
        dataset_ids = [dataset.id] if dataset else [each.id for each in datasets.listing()]
        store.erase_alerts([whose.alert_subject(each, wanted.key, v) for each in dataset_ids for v in wanted.values])
        if wanted.is_user:
            _erase_mentions(wanted, dataset_ids)
        what = "Erased a user" if wanted.is_user else "Deleted items by their metadata"
        access.log("deletion", what, sentences.user_count(found.items, dataset.name if dataset else None))
    return found


def _erase_mentions(wanted: Condition, dataset_ids: list[int]) -> None:
    for mention in map(whose.mention, wanted.values):
        instruction_texts.take_out([mention])
        for dataset_id in dataset_ids:
            problem_texts.take_out(dataset_id, mention)
        store.erase_mentions(dataset_ids, mention)


def _counted(reached: Reach) -> Found:
    places = dict(store.places(reached.item_ids))
    return Found(places=places, traces=len(reached.traces), examples=len(reached.examples))


def _read(keys: list[TraceKey]) -> Iterator[tuple[TraceKey, list[Json]]]:
    return ((key, metadata_in(parts)) for key, parts in read_traces(keys))


def _unless_shared(wanted: Condition, said: list[Json]) -> list[Json]:
    return [] if any(names_another(wanted, each) for each in said) else said


def _traces_of_sessions(wanted: Condition, sessions: set[tuple[str, str]]) -> list[TraceKey]:
    """List the turns of these conversations that have made no item, and name no other user."""
    return [
        key
        for key, said in _read(store.traces_in_sessions({dataset_key for dataset_key, _ in sessions}))
        if any(
            (key.dataset_key, session) in sessions
            for each in _unless_shared(wanted, said)
            for session in _real(each, "session_id")
        )
    ]


def _real(metadata: Json, key: str) -> set[str]:
    return {value for value in whose.values_of(metadata, key) if value.lower() not in PLACEHOLDERS}
