"""Load a `RatingsTable`."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.labels import deciding_labels
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.raters import Rater
from judgeforge_core.domain.runs import Run
from judgeforge_core.domain.scores import Review
from judgeforge_core.domain.selection import ALL, Selection
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.domain.splits import FEWEST_QUESTIONS, Member, families
from judgeforge_core.domain.verdicts import Lane
from judgeforge_core.services.analysis import label_weights
from judgeforge_core.services.analysis.ratings_table import Column, RatingsTable, TableRow
from judgeforge_core.services.analysis.score_columns import ScoreColumns, Source
from judgeforge_core.services.catalog import learning, splits
from judgeforge_core.services.catalog.learning import Learnt
from judgeforge_core.services.catalog.memo import Memo
from judgeforge_core.services.catalog.pseudonyms import Pseudonyms
from judgeforge_core.services.catalog.versions import Versions
from judgeforge_core.store import audits, definitions, rating_rows, reviews, rollups, stamps
from judgeforge_core.store.rating_rows import RatedItem
from judgeforge_core.store.selection import choose

# Disputed items are picked for being hard, so their labels would understate every judge.
USUAL_LANES: tuple[Lane, ...] = ("curated", "audit")
MOST_KEPT_CELLS = 900_000  # about 150 MB
CELLS_FOR_A_ROW = 5  # an item and its label take as much memory as so many scores


@dataclass(frozen=True, kw_only=True)
class _Wanted:
    dataset: Dataset
    metric: Versioned[Metric]
    selection: Selection
    sources: Sequence[Source]
    current: bool
    unlabelled: int
    lanes: Sequence[Lane]
    every_version: bool


@dataclass(frozen=True)
class _Loaded:
    ratings: RatingsTable
    learnt: list[tuple[Rater, Learnt]]
    shows_test_items: bool

    def cells(self) -> int:
        return len(self.ratings.rows) * (len(self.ratings.columns) + CELLS_FOR_A_ROW)

    def forget_figures(self) -> None:
        """They refer to their table, which would then stay in memory until the rare full garbage collection."""
        self.ratings.figures = None


_kept: Memo[_Loaded] = Memo(MOST_KEPT_CELLS, _Loaded.cells, _Loaded.forget_figures)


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
    wanted = _Wanted(
        dataset=dataset,
        metric=metric,
        selection=selection,
        sources=sources,
        current=not sources if current is None else current,
        unlabelled=unlabelled,
        lanes=lanes,
        every_version=every_version,
    )
    if not look:
        return _load(wanted, Pseudonyms()).ratings
    loaded = _kept_or_loaded(wanted)
    if loaded.shows_test_items:
        seen = (selection, [(column.name, len(column.score_ids)) for column in loaded.ratings.judges])
        splits.count_look(dataset, metric, look, seen)
    return loaded.ratings


def _kept_or_loaded(wanted: _Wanted) -> _Loaded:
    """A page loads its table again with each click, so it is kept until anything that it was made from changes."""
    dataset, metric, shown = wanted.dataset, wanted.metric, Pseudonyms()
    run_ids = [source.run.id for source in wanted.sources if source.run]

    def stamp() -> object:
        chosen = choose(dataset.id, wanted.selection)
        rows = stamps.of_ratings(chosen, metric, wanted.unlabelled, run_ids, current=wanted.current)
        return rows, audits.task_chances(dataset.id, metric.id), audits.later_draws(dataset.id, metric.id)

    def make() -> _Loaded:
        loaded = _load(wanted, shown)
        loaded.ratings.figures = {}
        return loaded

    def has_learnt_the_same(loaded: _Loaded) -> bool:
        versions = Versions()
        return all(learning.learnt_by(rater, metric, dataset, versions) == then for rater, then in loaded.learnt)

    key = hashlib.sha256(repr((wanted, shown.every())).encode()).digest()
    return _kept.get(key, stamp, make, has_learnt_the_same)


def _load(wanted: _Wanted, shown: Pseudonyms) -> _Loaded:
    dataset, metric, selection = wanted.dataset, wanted.metric, wanted.selection
    standing = reviews.standing(dataset.id, metric)
    labels = [each for each in standing if each.lane in wanted.lanes or each.settles]
    labelled = {label.item_pk for label in labels if not label.settles}
    found = rating_rows.rows(choose(dataset.id, selection), sorted(labelled), wanted.unlabelled, metric.spec.scope)
    places = {row.id: place for place, row in enumerate(found)}
    by_row: dict[int, list[Review]] = {}
    for label in labels:
        if label.item_pk in places and label.item_pk in labelled:
            by_row.setdefault(places[label.item_pk], []).append(label)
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
    if wanted.current:
        ratings.columns += columns.current(every_version=wanted.every_version)
    ratings.columns += [columns.of_source(source) for source in wanted.sources]

    judged = {row for column in ratings.judges for row in column.score_ids}
    shows_test_items = any(found[row].split == "test" and found[row].id in labelled for row in judged)
    return _Loaded(ratings, columns.learnt, shows_test_items)


def table_rows(found: Sequence[RatedItem]) -> list[TableRow]:
    return [TableRow(r.id, r.external_id, r.split, r.created_at, r.has_output) for r in found]


def labelled_items(dataset: Dataset, metric: Versioned[Metric]) -> set[int]:
    """The items whose labels a judge is measured against."""
    return set(reviews.labelled_items(dataset.id, metric, USUAL_LANES))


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


def items_of(run: Run) -> tuple[int, ...]:
    return tuple(rating_rows.items_of_run(run.id))


def labelled_in(run: Run) -> tuple[int, ...]:
    """List the run's items that have any label."""
    return tuple(rating_rows.labelled_in_run(run.dataset_id, run.id))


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
