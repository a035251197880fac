"""Store a version of a bot's answers, and start a run of exactly those in the same transaction."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.errors import InputError, SetupError
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.runs import Plan, Run
from judgeforge_core.domain.selection import Selection
from judgeforge_core.domain.text import shorten
from judgeforge_core.files.items import ItemRow, LabelColumn, read_items
from judgeforge_core.files.tables import Table
from judgeforge_core.services import access
from judgeforge_core.services.catalog import datasets, masking
from judgeforge_core.services.data import imports, masked_writes, question_ids, revising, span_files, task_answers
from judgeforge_core.services.data.ratings import RatingWriter
from judgeforge_core.services.runs import runs
from judgeforge_core.services.setup import connections
from judgeforge_core.store import evaluations
from judgeforge_core.store import items as item_store
from judgeforge_core.store.postgres import db, intake


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    dataset: str
    plan: Plan
    replace_labelled: bool = False
    fresh: bool = False
    wake: bool = True  # false for a caller that will judge the run itself


@dataclass(frozen=True)
class Source:
    table: Table
    mapping: Mapping[str, str]
    labels: Sequence[LabelColumn]


@access.needs("edit")
def of_file(wanted: Evaluation, source: Source) -> Run:
    """Evaluate the answers that a file has, and store their labels."""
    with intake.transaction():
        dataset = _target(wanted)
        rows = list(masked_writes.rows(dataset, masking.in_storage(dataset), iter(_read(dataset, source))))
        named = question_ids.named(dataset, list(map(_as_given, rows)))
        selection = _store(wanted, dataset, named)
        writer = RatingWriter(dataset)
        writer.write([rating for row, item in zip(rows, named, strict=True) for rating in row.as_item(item).ratings])
        writer.finish()
        access.log("edit", f"Evaluated {wording.count(len(named), 'item')}", dataset.name)
        return runs.launch(dataset, wanted.plan, selection, fresh=wanted.fresh, wake=wanted.wake)


@access.needs("edit")
def questions(wanted: Evaluation, source: Source) -> list[Item]:
    """Read what to ask the bot. Refuses now what would be refused once the bot has answered, and stores nothing."""
    with db.rehearsal():
        dataset = _target(wanted)
        rows = {row.item.id: row for row in _read(dataset, source)}  # a row that comes twice with its id is one
        asked = [task_answers.unanswered(_as_given(row)) for row in rows.values()]
        named = question_ids.named(dataset, masked_writes.items(dataset, masking.in_storage(dataset), asked))
        _need_whole_conversations(wanted, dataset, named)
        known = item_store.by_name(dataset.id, [item.id or "" for item in named])
        labelled = revising.labelled_among(list(known.values()))
        _protect_labels(wanted, dataset, [name for name, each in known.items() if each.id in labelled])
    return asked


@access.needs("edit")
def of_items(wanted: Evaluation, given: Sequence[Item]) -> Run:
    with intake.transaction():
        dataset = _target(wanted)
        masked = masked_writes.items(dataset, masking.in_storage(dataset), given)
        selection = _store(wanted, dataset, question_ids.named(dataset, masked))
        access.log("edit", f"Evaluated {wording.count(len(given), 'item')}", dataset.name)
        return runs.launch(dataset, wanted.plan, selection, fresh=wanted.fresh, wake=wanted.wake)


def _target(wanted: Evaluation) -> Dataset:
    """Check the judges, and get the dataset. Evaluations of one dataset take turns from here to their commit."""
    for judge in wanted.plan.judges:
        if problem := connections.connection(judge).problem:
            raise SetupError(f"{judge.name}: {problem}")
    dataset = datasets.ensure(wanted.dataset, "file")
    if dataset.kind == "live":
        raise InputError(f"'{dataset.name}' holds a bot's traffic, which a test would distort. Name another dataset.")
    runs.refuse_paying_for_simulation(dataset, wanted.plan)
    db.lock(f"evaluation:{dataset.id}")
    return dataset


def _read(dataset: Dataset, source: Source) -> list[ItemRow]:
    labels = imports.with_types(source.labels)
    table = span_files.to_import(dataset, source.table, source.mapping, labels)
    rows = list(read_items(table, source.mapping, labels))
    if not rows:
        raise InputError("The file holds no items.")
    return rows


def _as_given(row: ItemRow) -> Item:
    """The reader makes an id from the whole row, so a new answer would be a new item."""
    return row.item.model_copy(update={"id": None}) if row.has_made_id else row.item


def _store(wanted: Evaluation, dataset: Dataset, given: Sequence[Item]) -> Selection:
    """The items stay locked until the commit, so the run pins these very revisions."""
    _need_whole_conversations(wanted, dataset, given)
    by_name = {item.id or "": item for item in given}
    replaced = revising.store(dataset, list(by_name.values()), "file").unlabelled
    stored = item_store.by_name(dataset.id, by_name)
    # An answer that a person edited outlasts a file, but it is not what the bot says.
    if edited := [item for name, item in by_name.items() if not item.same_answer(stored[name].item)]:
        replaced += revising.store(dataset, edited, "person").unlabelled
    _protect_labels(wanted, dataset, replaced)
    return Selection(item_ids=tuple(each.id for each in stored.values()))


def _need_whole_conversations(wanted: Evaluation, dataset: Dataset, given: Sequence[Item]) -> None:
    """A conversation is judged with all its stored turns, so one of an earlier version would mix in."""
    if not wanted.plan.conversation_metrics:
        return
    sessions = [item.metadata for item in given if item.session_id]
    if turn := evaluations.turn_outside(dataset.id, sessions, [item.id or "" for item in given]):
        raise InputError(
            f"In '{dataset.name}', a conversation of these rows also has the turn '{shorten(turn, 60)}', which would "
            "be judged with them. Nothing was stored. Evaluate into another dataset, or use new session ids."
        )


def _protect_labels(wanted: Evaluation, dataset: Dataset, names: Sequence[str]) -> None:
    if names and not wanted.replace_labelled:
        raise InputError(
            f"This would replace {wording.count(len(names), 'labelled answer')} of '{dataset.name}', such as that of "
            f"the item '{shorten(names[0], 60)}', and their labels would stop counting. Nothing was stored. "
            "Evaluate into another dataset, or pass replace=True."
        )
