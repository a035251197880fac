"""A run's or a dataset's scores by column, as a DataFrame wants them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.runs import Run
from judgeforge_core.domain.scores import Score
from judgeforge_core.domain.verdicts import Status
from judgeforge_core.services.analysis import results
from judgeforge_core.store import definitions, evaluations, scores


@dataclass(frozen=True, kw_only=True)
class ScoreTable:
    """Lists of one length. A pair's two orders are one row."""

    item_id: list[str]
    metric: list[str]
    judge: list[str]
    status: list[Status]
    value: list[bool | int | float | str | None]
    explanation: list[str]


def of_run(run: Run) -> ScoreTable:
    found = (
        result.scores[metric.name]
        for rater in run.plan.deciders
        for result in results.by_item(run, rater)
        for metric in run.plan.metrics
        if metric.name in result.scores
    )
    return _table(run.dataset_id, found)


def of_dataset(dataset: Dataset) -> ScoreTable:
    found = (score for score in scores.current_in(dataset.id) if not score.answer_replaced)
    return _table(dataset.id, _with_orders_joined(found))


def _with_orders_joined(found: Iterable[Score]) -> Iterator[Score]:
    pairwise = {each.name for each in definitions.current(Metric, archived=True) if each.spec.type == "pairwise"}
    for (_, metric, _), group in groupby(found, key=lambda score: (score.item_pk, score.metric, score.rater)):
        first, *others = group
        yield first.with_other_order(others[0]) if others and metric in pairwise else first


def _table(dataset_id: int, given: Iterable[Score]) -> ScoreTable:
    found = list(given)
    errors = evaluations.bot_errors(dataset_id, list({s.item_pk for s in found if s.status == "skipped"}))

    def explanation(score: Score) -> str:
        error = errors.get((score.item_pk, score.revision)) if score.status == "skipped" else None
        return f"The bot gave no answer: {error}" if error else score.explanation

    return ScoreTable(
        item_id=[score.item_id for score in found],
        metric=[score.metric for score in found],
        judge=[score.rater for score in found],
        status=[score.status for score in found],
        value=[score.value for score in found],
        explanation=list(map(explanation, found)),
    )
