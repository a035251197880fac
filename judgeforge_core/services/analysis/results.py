"""What a run found: levels, rubric totals, and the worst answers. No labels are needed."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, takewhile

from judgeforge_core.domain.basis import Basis
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.levels import Level, Tally
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.raters import Rater
from judgeforge_core.domain.rubrics import DEFAULT_RUBRIC, Rubric, Total, Weighing
from judgeforge_core.domain.runs import Run
from judgeforge_core.domain.scores import Score
from judgeforge_core.domain.selection import ALL
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.judging.code import can_judge
from judgeforge_core.services.analysis import bases, item_units
from judgeforge_core.services.analysis.levels import level_by_unit
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.stats.intervals import Interval, mean_interval
from judgeforge_core.store import answers, item_batches, scores
from judgeforge_core.store.answers import RunItem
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
    missing: int  # items where a metric failed or is not judged yet, or all were skipped
    verdicts: dict[str, int]
    units: int | None = None  # the users, conversations and lone items behind `interval`, where fewer than `n`


@dataclass(frozen=True)
class Results:
    rater: Rater
    items: list[ItemResult]
    judged: list[RunItem]  # all of its items, also those that have no score yet
    levels: dict[str, Level]
    bases: dict[str, Basis]
    units: dict[int, int]  # by item, the number of its user or conversation
    more: bool  # the run has more items, and only the first are here

    @property
    def changed(self) -> int:
        """How many of its items were edited or replaced afterwards."""
        return sum(item.changed for item in self.judged)

    @property
    def called(self) -> list[Score]:
        """The scores that the rater was asked for: neither skipped nor pre-filtered."""
        scores = (score for result in self.items for score in result.scores.values())
        return [score for score in scores if score.status != "skipped" and score.mark != "prefiltered"]

    def totals(self, weighing: Weighing) -> Totals:
        by_item = {result.item_pk: total for result in self.items if (total := result.total(weighing))}
        found = list(by_item.values())
        values = [total.value for total in found]
        worth = item_units.worth(values, [self.units[item_pk] for item_pk in by_item])
        scale = worth.size / len(values) if worth else 1
        sums = (scale * len(values), scale * sum(values), scale * sum(v * v for v in values))
        return Totals(
            mean=sum(values) / len(values) if values else None,
            interval=mean_interval(*sums, weighing.low, weighing.high),
            n=len(values),
            partial=sum(total.partial for total in found),
            missing=len(self.judged) - len(found),
            verdicts=dict(Counter(total.verdict for total in found)),
            units=worth.units if worth and worth.units < len(values) else None,
        )

    def worst(self, weighing: Weighing, count: int) -> list[tuple[ItemResult, Total]]:
        """The lowest totals that are not good."""
        weighed = [(result, total) for result in self.items if (total := result.total(weighing))]
        return sorted((pair for pair in weighed if pair[1].verdict != "good"), key=lambda p: p[1].value)[:count]


def of_run(run: Run, rater: Rater | None = None, most: int | None = MAX_ITEMS) -> Results:
    """Load a run's results by its jury or first judge, unless another of its raters is given."""
    rater = rater or run.plan.deciders[0]
    judged = answers.run_items(run.id, most and most + 1)
    more, judged = len(judged) > len(judged[:most]), judged[:most]
    last = judged[-1].item_pk if judged else 0
    found = list(takewhile(lambda result: result.item_pk <= last, by_item(run, rater)))
    numbers = item_units.of_items([item.revision_id for item in judged]).numbers.tolist()
    units = {item.item_pk: number for item, number in zip(judged, numbers, strict=True)}
    levels, of_metric = {}, {}
    for metric in run.plan.metrics:
        given = {result.item_pk: score for result in found if (score := result.scores.get(metric.name))}
        counted = judged
        if metric.spec.scope == "conversation":
            counted = [item for item in judged if item.ends_conversation]
            given = {item.item_pk: given[item.item_pk] for item in counted if item.item_pk in given}
        tally = Tally()
        for score in given.values():
            tally.add_verdict(score.verdict, metric.spec)
        values = {pk: metric.spec.number(score.value) or 0 for pk, score in given.items() if score.value is not None}
        worth = item_units.worth(list(values.values()), [units[item_pk] for item_pk in values])
        levels[metric.name] = level_by_unit(metric.spec, tally, worth)
        of_metric[metric.name] = bases.of_run(run, metric, rater, counted, given, limit=most if more else None)
    return Results(rater=rater, items=found, judged=judged, levels=levels, bases=of_metric, units=units, more=more)


def by_item(run: Run, rater: Rater) -> Iterator[ItemResult]:
    """Group a rater's scores by item. A pair's two orders make one value: a win when they agree, and else a tie."""
    pairwise = {metric.name for metric in run.plan.metrics if metric.spec.type == "pairwise"}
    # A run has one jury, which may have decided again as its next version.
    is_jury = isinstance(rater.spec, Jury)
    mine = (s for s in scores.of_run(run.id) if (s.by_jury if is_jury else s.judge_version_id == rater.version_id))
    for (item_pk, item_id), of_item in groupby(mine, key=lambda score: (score.item_pk, score.item_id)):
        given = list(of_item)
        revision = max(score.revision for score in given)
        latest = {(score.metric, score.order): score for score in given if score.revision == revision}
        merged = {name: score for (name, _), score in latest.items() if name not in pairwise}
        for name in pairwise:
            if (name, "AB") in latest and (name, "BA") in latest:
                merged[name] = latest[name, "AB"].with_other_order(latest[name, "BA"])
        yield ItemResult(item_pk, item_id, merged)


def metrics_that_apply(dataset: Dataset, rater: Rater, rubric: str = DEFAULT_RUBRIC) -> list[Versioned[Metric]]:
    """The rubric's metrics that this rater can judge, and that some of the dataset's items have the fields for."""
    catalog = Catalog()
    metrics = catalog.metrics_of(catalog.get(Rubric, rubric).spec)
    sample = item_batches.each_revision(choose(dataset.id, ALL).some(LOOKED_AT))
    fitting = {metric.id for each in sample for metric in metrics if metric.spec.skip_reason(each.item) is None}
    judges = catalog.plan([rater.title], rubric=rubric).judges
    return [
        metric
        for metric in metrics
        if metric.id in fitting
        and any(judge.spec.makes_calls or can_judge(judge.spec, metric.spec) for judge in judges)
    ]
