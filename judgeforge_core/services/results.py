"""What a run found: levels, rubric totals, and the worst answers. No labels are needed."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, islice
from typing import Any

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.rubrics import DEFAULT_RUBRIC, Rubric, Total, Weighing
from judgeforge_core.domain.runs import Run
from judgeforge_core.domain.scores import Score
from judgeforge_core.domain.selection import ALL
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.judging.code import can_judge
from judgeforge_core.services.catalog import Catalog
from judgeforge_core.services.levels import Level, Tally, level_of
from judgeforge_core.stats.intervals import Interval, mean_interval
from judgeforge_core.store import items, scores
from judgeforge_core.store.selection import choose

MAX_ITEMS = 20_000
LOOKED_AT = 500


@dataclass(frozen=True)
class ItemResult:
    """One rater's scores for one item, by metric."""

    item_pk: int
    item_id: str
    scores: dict[str, Score]

    def total(self, weighing: Weighing) -> Total | None:
        return weighing.total({name: score.verdict for name, score in self.scores.items()})

    @property
    def prefiltered(self) -> bool:
        return all(score.mark == "prefiltered" for score in self.scores.values())


@dataclass(frozen=True)
class Totals:
    mean: float | None
    interval: Interval | None
    n: int
    partial: int
    missing: int  # items where a metric failed, or all were skipped
    verdicts: dict[str, int]


@dataclass(frozen=True)
class Results:
    rater: Versioned[Any]
    items: list[ItemResult]
    levels: dict[str, Level]
    more: bool  # the run has more items, and only the first are here

    @property
    def called(self) -> list[Score]:
        """The scores that the rater was asked for: neither skipped nor pre-filtered."""
        scores = (score for result in self.items for score in result.scores.values())
        return [score for score in scores if score.status != "skipped" and score.mark != "prefiltered"]

    def totals(self, weighing: Weighing) -> Totals:
        found = [total for result in self.items if (total := result.total(weighing))]
        values = [total.value for total in found]
        return Totals(
            sum(values) / len(values) if values else None,
            mean_interval(len(values), sum(values), sum(v * v for v in values), weighing.low, weighing.high),
            len(values),
            sum(total.partial for total in found),
            len(self.items) - len(found),
            dict(Counter(total.verdict for total in found)),
        )

    def worst(self, weighing: Weighing, count: int) -> list[tuple[ItemResult, Total]]:
        """The lowest totals that are not good."""
        weighed = [(result, total) for result in self.items if (total := result.total(weighing))]
        return sorted((pair for pair in weighed if pair[1].verdict != "good"), key=lambda p: p[1].value)[:count]


def of_run(run: Run, rater: Versioned[Any] | None = None, most: int | None = MAX_ITEMS) -> Results:
    """Of the jury or the first judge, unless another rater of the run is given."""
    rater = rater or run.plan.deciders[0]
    found = list(islice(by_item(run, rater), most and most + 1))
    tallies = {metric.name: Tally() for metric in run.plan.metrics}
    specs = {metric.name: metric.spec for metric in run.plan.metrics}
    for result in found[:most]:
        for name, score in result.scores.items():
            tallies[name].add_verdict(score.verdict, specs[name])
    levels = {name: level_of(specs[name], tally) for name, tally in tallies.items()}
    return Results(rater, found[:most], levels, len(found) > len(found[:most]))


def by_item(run: Run, rater: Versioned[Any]) -> Iterator[ItemResult]:
    """A pairwise metric has one value here: a win counts only when both orders agree, and is else a tie."""
    mine = (score for score in scores.of_run(run.id) if score.judge_version_id == rater.version_id)
    for (item_pk, item_id), given in groupby(mine, key=lambda score: (score.item_pk, score.item_id)):
        merged: dict[str, Score] = {}
        for score in given:
            other = merged.get(score.metric)
            merged[score.metric] = score.with_other_order(other) if other and other.order != score.order else score
        yield ItemResult(item_pk, item_id, merged)


def metrics_that_apply(
    dataset: Dataset, rater: Versioned[Any], rubric: str = DEFAULT_RUBRIC
) -> list[Versioned[Metric]]:
    """The rubric's metrics that this rater can judge, and that some of the dataset's items have the fields for."""
    catalog = Catalog()
    sample = [each.item for each in items.by_revision_id(choose(dataset.id, ALL).some(LOOKED_AT)).values()]
    judges = catalog.plan([rater.title], rubric=rubric).judges
    return [
        metric
        for metric in catalog.metrics_of(catalog.get(Rubric, rubric).spec)
        if any(metric.spec.skip_reason(item) is None for item in sample)
        and any(judge.spec.makes_calls or can_judge(judge.spec, metric.spec) for judge in judges)
    ]
