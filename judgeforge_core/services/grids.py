"""Load a `Grid`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.runs import Run
from judgeforge_core.domain.selection import ALL, Selection
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.domain.splits import FEWEST_QUESTIONS, Member, families
from judgeforge_core.domain.verdicts import Lane
from judgeforge_core.services import splits
from judgeforge_core.services.grid import Column, Grid, Row
from judgeforge_core.store import db, definitions, grids, reviews
from judgeforge_core.store.selection import choose

# Disputed items are picked for being hard, so their labels would understate every judge.
USUAL_LANES: tuple[Lane, ...] = ("curated", "audit")


@dataclass(frozen=True)
class Source:
    """A column other than a judge's current scores: what one version said, or said in one run."""

    name: str
    rater: Versioned[Any]
    run: Run | None = None


def sources_of(run: Run) -> list[Source]:
    return [Source(rater.title, rater, run) for rater in (*filter(None, [run.plan.jury]), *run.plan.judges)]


def load(
    dataset: Dataset,
    metric: Versioned[Metric],
    selection: Selection = ALL,
    *,
    sources: Sequence[Source] = (),
    current: bool | None = None,
    unlabelled: int = 0,
    lanes: Sequence[Lane] = USUAL_LANES,
    up_to_date: bool = False,
    look: str | None = None,
) -> Grid:
    """The labelled items, and the newest `unlabelled` others. Has the current scores unless it has `sources`.

    `up_to_date` leaves out the current scores that were given before a judge or the metric last changed.
    Whoever shows figures from it names that in `look`, which is counted if test items are among them.
    """
    if metric.spec.type == "text":
        raise InputError(f"'{metric.name}' is a text metric, and texts cannot be compared by agreement.")
    if dataset.kind == "golden" or selection.split:
        splits.ensure(dataset)
    labels = [each for each in reviews.standing(dataset.id, metric) if each.lane in lanes or each.settles]
    labelled = {label.item_pk for label in labels if not label.settles}
    found = grids.rows(choose(dataset.id, selection), sorted(labelled), unlabelled)
    places = {row.id: place for place, row in enumerate(found)}
    grid = Grid(
        dataset,
        metric,
        [Row(r.id, r.external_id, r.split, r.created_at) for r in found],
        _groups(found),
        [],
        {},
    )

    people: dict[str, Column] = {}
    for label in sorted(labels, key=lambda each: (each.rated_at, each.id)):
        if label.item_pk not in places or label.item_pk not in labelled or label.value is None:
            continue
        if label.settles:
            grid.settled[places[label.item_pk]] = label.value
            continue
        column = people.setdefault(label.rater, Column(label.rater, "model" if label.by_model else "human", len(found)))
        column.by_order.setdefault("AB", {})[places[label.item_pk]] = label.value
        column.notes[places[label.item_pk]] = label.note
    grid.columns += sorted(people.values(), key=lambda column: column.name)

    ids = list(places)
    if not sources if current is None else current:
        by_judge: dict[int, list[db.Row]] = {}
        scores = grids.current_scores(ids, metric.id, metric.schema_version)
        for score in _up_to_date(scores, metric) if up_to_date else scores:
            by_judge.setdefault(score.judge_id, []).append(score)
        versions = definitions.by_version_id({s.judge_version_id for given in by_judge.values() for s in given})
        columns = [_column(None, given, versions, grid, found, places) for given in by_judge.values()]
        grid.columns += sorted((column for column in columns if column.by_order), key=lambda column: column.name)
    for source in sources:
        given = _scores_of(source, metric, ids)
        grid.columns.append(_column(source, given, {source.rater.version_id: source.rater}, grid, found, places))

    judged = {row for column in grid.judges for row in column.score_ids}
    if look and any(found[row].split == "test" and found[row].id in labelled for row in judged):
        splits.count_look(dataset, metric, look, (selection, [(c.name, len(c.score_ids)) for c in grid.judges]))
    return grid


def labelled_metrics(dataset: Dataset) -> dict[str, int]:
    """How many items have a label, for each metric that has any on its present scale."""
    counts = reviews.counts(dataset.id)
    found = {
        m.name: counts.get((m.id, m.schema_version), 0) for m in definitions.current(Metric) if m.spec.type != "text"
    }
    return {name: n for name, n in found.items() if n}


def items_of(run: Run, limit: int = 200_000) -> tuple[int, ...]:
    return tuple(grids.items_of_run(run.id, limit))


def _scores_of(source: Source, metric: Versioned[Metric], item_ids: list[int]) -> Sequence[db.Row]:
    if source.run:
        given = grids.scores_of_run(item_ids, metric.id, metric.schema_version, source.run.id)
        return [score for score in given if score.judge_version_id == source.rater.version_id]
    return grids.scores_of_version(item_ids, _alike(metric), source.rater.version_id)


def _up_to_date(scores: Sequence[db.Row], metric: Versioned[Metric]) -> list[db.Row]:
    raters = [definitions.by_id(rater_id) for rater_id in {score.judge_id for score in scores}]
    fitting = {each for judge in raters if isinstance(judge.spec, Judge) for each in _alike(judge)} | {*_alike(metric)}
    return [score for score in scores if {score.judge_version_id, score.metric_version_id} <= fitting]


def _alike(version: Versioned[Any]) -> list[int]:
    """The versions of a metric or judge under which the answers are the same as under this one."""
    every = definitions.history(version.id)
    return [each.version_id for each in every if each.spec.as_judged == version.spec.as_judged]


def _column(
    source: Source | None,
    given: Sequence[db.Row],
    versions: dict[int, Versioned[Any]],
    grid: Grid,
    found: Sequence[db.Row],
    places: dict[int, int],
) -> Column:
    used = {score.judge_version_id for score in given}
    rater = source.rater if source else versions[max(used)]

    column = Column(
        source.name if source else rater.name,
        "jury" if isinstance(rater.spec, Jury) else "judge",
        len(found),
        rater,
    )
    shown = {version_id: _anchors(versions[version_id], grid) for version_id in used}
    for item_id, _, version_id, _, order, status, value, score_id, revision in given:
        row = places[item_id]
        if revision < found[row].answer_since:
            continue
        column.asked.add(row)
        if status != "skipped" and found[row].answer not in shown[version_id]:
            column.by_order.setdefault(order, {})[row] = value
            column.score_ids.setdefault(row, {})[order] = score_id
    return column


def _anchors(rater: Versioned[Any], grid: Grid) -> set[str]:
    """The answers that a judge was shown with their labels. They, and their twins, are left out of its score."""
    if not isinstance(rater.spec, Judge):
        return set()
    return splits.answers_of(rater.spec.examples.get(grid.metric.name, ()))


def _groups(found: Sequence[db.Row]) -> Any:
    numbers = families([Member(r.id, r.external_id, r.group_key, r.question, r.answer) for r in found])
    if len(set(numbers)) < FEWEST_QUESTIONS and not any(row.group_key for row in found):
        numbers = list(range(len(found)))
    return np.array(numbers, dtype=np.int64)
