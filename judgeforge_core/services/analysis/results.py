"""What a run found: levels, rubric totals, and the worst answers. No labels are needed."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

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
from judgeforge_core.domain.verdicts import are_prefiltered
from judgeforge_core.judging.code import can_judge
from judgeforge_core.services.analysis import bases, item_units
from judgeforge_core.services.analysis.levels import level_by_unit
from judgeforge_core.services.analysis.outcomes import Outcomes, Totals
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.store import answers, item_batches, scores
from judgeforge_core.store.answers import RunItem
from judgeforge_core.store.selection import choose

MAX_ITEMS = 20_000
MOST_WORST = 200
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
        return are_prefiltered(score.verdict for score in self.scores.values())


class Weighed(NamedTuple):
    item_pk: int
    revision_id: int
    total: Total


@dataclass(frozen=True, kw_only=True)
class Summary:
    """A run's figures, by one rater. It holds no words of an item or a judge."""

    rater: Rater
    levels: dict[str, Level]
    bases: dict[str, Basis]
    outcomes: Outcomes
    totals: Totals  # by the run's own rubric
    worst: list[Weighed]
    unscored: dict[int, int]  # for each reason to have no value, the id of its first score and the number of them
    changed: int  # items that were edited or replaced afterwards
    more: bool  # the run has more items, and only the first are here

    @property
    def size(self) -> int:
        return len(self.outcomes.units)


@dataclass(frozen=True, kw_only=True)
class Results(Summary):
    items: list[ItemResult]
    judged: list[RunItem]  # all of its items, also those that have no score yet

    @property
    def called(self) -> list[Score]:
        """The scores that the rater was asked for: neither skipped nor pre-filtered."""
        scores = (score for result in self.items for score in result.scores.values())
        return [score for score in scores if score.status != "skipped" and score.mark != "prefiltered"]


def of_run(run: Run, rater: Rater | None = None, most: int | None = MAX_ITEMS) -> Results:
    """Load a run's results by its jury or first judge, unless another of its raters is given."""
    rater = rater or run.plan.deciders[0]
    judged = answers.run_items(run.id, most and most + 1)
    more, judged = len(judged) > len(judged[:most]), judged[:most]
    revisions = {item.item_pk: item.revision_id for item in judged}
    found = [each for each in by_item(run, rater, list(revisions) if more else None) if each.item_pk in revisions]
    numbers = item_units.of_items(list(revisions.values())).numbers.tolist()
    units = dict(zip(revisions, numbers, strict=True))
    levels, of_metric = {}, {}
    for metric in run.plan.metrics:
        given = {result.item_pk: score for result in found if (score := result.scores.get(metric.name))}
        counted = judged
        if metric.spec.scope == "conversation":
            counted = [item for item in judged if item.ends_conversation]
            given = {item.item_pk: given[item.item_pk] for item in counted if item.item_pk in given}
        levels[metric.name] = _level(metric.spec, given, units)
        of_metric[metric.name] = bases.of_run(run, metric, rater, counted, given, limit=most if more else None)
    weighing, specs = run.plan.weighing, [metric.spec for metric in run.plan.metrics]
    outcomes = Outcomes.from_scores({each.item_pk: each.scores for each in found}, units, specs)
    return Results(
        rater=rater,
        levels=levels,
        bases=of_metric,
        outcomes=outcomes,
        totals=outcomes.totals(weighing),
        worst=[Weighed(item_pk, revisions[item_pk], total) for item_pk, total in outcomes.worst(weighing, MOST_WORST)],
        unscored=_unscored(found),
        changed=sum(item.changed for item in judged),
        more=more,
        items=found,
        judged=judged,
    )


def _level(metric: Metric, given: dict[int, Score], units: dict[int, int]) -> Level:
    tally = Tally()
    for score in given.values():
        tally.add_verdict(score.verdict, metric)
    values = {pk: metric.number(score.value) or 0 for pk, score in given.items() if score.value is not None}
    return level_by_unit(metric, tally, item_units.worth(list(values.values()), [units[pk] for pk in values]))


def _unscored(found: list[ItemResult]) -> dict[int, int]:
    by_reason: dict[tuple[str, str, str], list[int]] = {}
    for score in (score for result in found for score in result.scores.values() if score.status != "ok"):
        by_reason.setdefault((score.status, score.metric, score.failure or score.explanation), []).append(score.id)
    return {ids[0]: len(ids) for ids in by_reason.values()}


def by_item(run: Run, rater: Rater, item_pks: list[int] | None = None) -> Iterator[ItemResult]:
    """Group a rater's scores by item. A pair's two orders make one value: a win when they agree, and else a tie."""
    pairwise = {metric.name for metric in run.plan.metrics if metric.spec.type == "pairwise"}
    # A run has one jury, which may have decided again as its next version.
    is_jury = isinstance(rater.spec, Jury)
    every = scores.of_run(run.id, item_pks)
    mine = (s for s in every if (s.by_jury if is_jury else s.judge_version_id == rater.version_id))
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
