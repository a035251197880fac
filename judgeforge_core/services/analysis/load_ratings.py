"""Load a `RatingsTable`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.labels import deciding_labels
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.runs import Run
from judgeforge_core.domain.scores import Review
from judgeforge_core.domain.selection import ALL, Selection
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.domain.splits import FEWEST_QUESTIONS, Member, families
from judgeforge_core.domain.verdicts import Lane
from judgeforge_core.services.analysis import label_weights
from judgeforge_core.services.analysis.ratings_table import Column, RatingsTable, TableRow
from judgeforge_core.services.analysis.score_columns import ScoreColumns, Source
from judgeforge_core.services.catalog import splits
from judgeforge_core.services.catalog.pseudonyms import Pseudonyms
from judgeforge_core.store import definitions, rating_rows, reviews, rollups
from judgeforge_core.store.rating_rows import RatedItem
from judgeforge_core.store.selection import choose

# Disputed items are picked for being hard, so their labels would understate every judge.
USUAL_LANES: tuple[Lane, ...] = ("curated", "audit")


def sources_of(run: Run) -> list[Source]:
    return [Source(rater.title, rater, run) for rater in run.plan.scorers]


def load(
    dataset: Dataset,
    metric: Versioned[Metric],
    selection: Selection = ALL,
    *,
    sources: Sequence[Source] = (),
    current: bool | None = None,
    unlabelled: int = 0,
    lanes: Sequence[Lane] = USUAL_LANES,
    every_version: bool = False,
    look: str | None = None,
) -> RatingsTable:
    """Load the labelled items, and the newest `unlabelled` others. Has the current scores unless it has `sources`.

    A judge's current scores are those of one version, unless `every_version` asks for them as the traffic got them.
    Whoever shows figures from it names that in `look`, which is counted if test items are among them.
    """
    if metric.spec.type == "text":
        raise InputError(f"'{metric.name}' is a text metric, and texts cannot be compared by agreement.")
    if dataset.kind == "golden" or selection.split or splits.has_sides(dataset):
        splits.ensure(dataset)
    standing = reviews.standing(dataset.id, metric)
    labels = [each for each in standing if each.lane in lanes or each.settles]
    labelled = {label.item_pk for label in labels if not label.settles}
    found = rating_rows.rows(choose(dataset.id, selection), sorted(labelled), unlabelled, metric.spec.scope)
    places = {row.id: place for place, row in enumerate(found)}
    by_row: dict[int, list[Review]] = {}
    for label in labels:
        if label.item_pk in places and label.item_pk in labelled:
            by_row.setdefault(places[label.item_pk], []).append(label)
    shown = Pseudonyms()
    ratings = RatingsTable(
        dataset=dataset,
        metric=metric,
        rows=table_rows(found),
        groups=_groups(found),
        columns=_labellers(by_row, len(found), shown),
        labels={row: list(map(shown.review, deciding_labels(given))) for row, given in by_row.items()},
        selection=selection,
        disputed=len({each.item_pk for each in standing if each.lane == "disputed" and not each.settles} - labelled),
        stands_for=label_weights.weigh(dataset.id, metric.id, labels, list(places)),
    )
    columns = ScoreColumns(dataset, metric, found)
    if not sources if current is None else current:
        ratings.columns += columns.current(every_version=every_version)
    ratings.columns += [columns.of_source(source) for source in sources]

    judged = {row for column in ratings.judges for row in column.score_ids}
    if look and any(found[row].split == "test" and found[row].id in labelled for row in judged):
        splits.count_look(dataset, metric, look, (selection, [(c.name, len(c.score_ids)) for c in ratings.judges]))
    return ratings


def table_rows(found: Sequence[RatedItem]) -> list[TableRow]:
    return [TableRow(r.id, r.external_id, r.split, r.created_at, r.has_output) for r in found]


def labelled_items(dataset: Dataset, metric: Versioned[Metric]) -> set[int]:
    """The items whose labels a judge is measured against."""
    standing = reviews.standing(dataset.id, metric)
    return {label.item_pk for label in standing if label.lane in USUAL_LANES and not label.settles}


def labelled_metrics(dataset: Dataset) -> dict[str, int]:
    """How many items have a label, for each metric that has any on its present scale."""
    counts = reviews.counts(dataset.id)
    found = {
        m.name: counts.get((m.id, m.schema_version), 0) for m in definitions.current(Metric) if m.spec.type != "text"
    }
    return {name: n for name, n in found.items() if n}


def labelled_scored_first(dataset: Dataset) -> list[str]:
    """List the labelled metrics, first those with scores to compare the labels to."""
    scored = {metric for metric, _ in rollups.scorers(dataset.id)}
    return sorted(labelled_metrics(dataset), key=lambda name: name not in scored)


def items_of(run: Run, limit: int = 200_000) -> tuple[int, ...]:
    return tuple(rating_rows.items_of_run(run.id, limit))


def _labellers(by_row: dict[int, list[Review]], size: int, shown: Pseudonyms) -> list[Column]:
    people: dict[str, Column] = {}
    for row, labels in by_row.items():
        for label in sorted(labels, key=lambda each: (each.rated_at, each.id)):
            if not label.settles:
                if label.rater not in people:
                    name = label.rater if label.by_model else shown.name(label.rater)
                    people[label.rater] = Column(name, "model" if label.by_model else "human", size)
                column = people[label.rater]
                column.by_order.setdefault("AB", {})[row] = label.value
                column.notes[row] = label.note
    return sorted(people.values(), key=lambda column: column.name)


def _groups(found: Sequence[RatedItem]) -> Any:
    numbers = families([Member(r.id, r.external_id, r.group_key, r.question, r.answer) for r in found])
    if len(set(numbers)) < FEWEST_QUESTIONS and not any(row.group_key for row in found):
        numbers = list(range(len(found)))
    return np.array(numbers, dtype=np.int64)
