"""What a trial has shown: agreement with people and with the old judge, the trend's step, and the saving."""

import math
from dataclasses import dataclass, replace

import numpy as np

from judgeforge_core.domain.basis import Basis
from judgeforge_core.domain.bridges import Shift, Step
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.runs import Plan, Run
from judgeforge_core.domain.selection import ALL, Selection
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.services.analysis import bases, call_prices, comparison, item_units, load_ratings, scorecards
from judgeforge_core.services.analysis.comparison import Compared
from judgeforge_core.services.analysis.ratings_table import Column, Floats, RatingsTable, Reference
from judgeforge_core.services.analysis.score_columns import ScoreColumns, Source
from judgeforge_core.services.analysis.scorecards import Scorecard
from judgeforge_core.services.catalog import certificates, datasets
from judgeforge_core.services.lab.replacing.trials import Trial
from judgeforge_core.stats.intervals import Share, mean_of
from judgeforge_core.stats.judge_step import FEWEST_ITEMS, JudgeStep, judge_step
from judgeforge_core.store import definitions, rating_rows, replacements
from judgeforge_core.store.selection import choose


@dataclass(frozen=True, kw_only=True)
class WithPeople:
    """Both judges on the same labels, which neither has learnt from."""

    old: Scorecard
    new: Scorecard
    compared: Compared


@dataclass(frozen=True, kw_only=True)
class OnTraffic:
    metric: Versioned[Metric]
    basis: Basis
    old_errors: int
    new_errors: int
    agreement: Share  # of the two judges
    level: JudgeStep | None
    shares: dict[str, JudgeStep]
    more_needed: int  # items of the sample, to pin every figure of the step

    @property
    def step(self) -> Step | None:
        """What a bridge would hold. None for text, and from too few items."""
        if not (self.level or self.shares):
            return None
        shares = {label: _shift(step) for label, step in self.shares.items()}
        return Step(n=self.basis.n, level=_shift(self.level) if self.level else None, shares=shares)

    @property
    def restarts(self) -> bool:
        """Whether a switch would cut its trend. A text metric has none."""
        return not self.step and self.metric.spec.type != "text"


@dataclass(frozen=True, kw_only=True)
class Saving:
    """US dollars for 1,000 items at today's prices, from the calls on the items that both judged. None is unknown."""

    old: float | None
    new: float | None
    uncertified: list[str]  # the metrics on which the candidate, a cascade, had to ask its last judge about everything

    @property
    def share(self) -> float | None:
        return 1 - self.new / self.old if self.old and self.new is not None else None


@dataclass(frozen=True, kw_only=True)
class Findings:
    items: int  # in the sample
    metrics: list[OnTraffic]
    saving: Saving

    @property
    def more_needed(self) -> int:
        return max(each.more_needed for each in self.metrics)


def on_traffic(trial: Trial) -> Findings:
    sample = replacements.sample(trial.run.id)
    tables = [_table(trial, metric, tuple(sample)) for metric in trial.run.plan.metrics]
    old, new = _price(trial.old_plan, tables, 0), _price(trial.run.plan, tables, 1)
    return Findings(
        items=len(sample),
        metrics=[_measured(table, sample) for table in tables],
        saving=Saving(old=old, new=new, uncertified=_uncertified(trial.run)),
    )


def with_people(trial: Trial) -> dict[str, WithPeople]:
    """Compare the two on each metric that the golden set has labels for, by its name."""
    if not (golden := trial.golden):
        return {}
    labelled = load_ratings.labelled_metrics(golden)
    found = {each.name: _with_people(trial, golden, each) for each in trial.run.plan.metrics if each.name in labelled}
    return {name: each for name, each in found.items() if each}


def _with_people(trial: Trial, golden: Dataset, metric: Versioned[Metric]) -> WithPeople | None:
    sources = [Source(rater.name, rater) for rater in (trial.old, trial.new)]
    ratings = load_ratings.load(golden, metric, sources=sources, look=f"Replace {trial.old.name} by {trial.new.name}")
    old, new = ratings.columns[-2:]
    fair = bases.of_agreement(ratings, [old, new], ratings.reference())
    if not fair.basis.n:
        return None
    both = fair.reference.only(set(range(len(ratings.rows))) - old.failed - new.failed)
    return WithPeople(
        old=scorecards.scorecard(ratings, old, both),
        new=scorecards.scorecard(ratings, new, both),
        compared=replace(comparison.of_columns(ratings, old, new, fair.reference), basis=fair.basis),
    )


def _table(trial: Trial, metric: Versioned[Metric], item_pks: tuple[int, ...]) -> RatingsTable:
    """Load the sample, with the old judge's column and then the candidate's."""
    dataset = datasets.by_id(trial.run.dataset_id)
    found = rating_rows.rows(choose(dataset.id, Selection(item_ids=item_pks)), [], len(item_pks), metric.spec.scope)
    columns = ScoreColumns(dataset, metric, found)
    sources = (Source(trial.old.name, trial.old), Source(trial.new.name, trial.new, trial.run))
    return RatingsTable(
        dataset=dataset,
        metric=metric,
        rows=load_ratings.table_rows(found),
        groups=np.arange(len(found)),
        columns=[columns.of_source(source) for source in sources],
        labels={},
        selection=ALL,
        disputed=0,
    )


def _measured(table: RatingsTable, sample: dict[int, int]) -> OnTraffic:
    metric, (old, new) = table.metric.spec, table.columns
    everything = Reference("", [True] * len(table.rows))
    basis = replace(bases.of_agreement(table, [old, new], everything, with_learnt=True).basis, labels=None)
    units = item_units.of_items([sample[row.item_pk] for row in table.rows]).numbers
    level, shares, agreement, more = None, {}, Share(None, None, 0), 0
    if metric.type != "text":
        agreement = mean_of(comparison.matches(table, old.values, new.values), groups=units)
        level = judge_step(table.numbers(old.values), table.numbers(new.values), metric.min, metric.max, units)
        for label in map(metric.bucket, metric.grades if metric.type in ("categorical", "pairwise") else ()):
            if step := judge_step(_is(old, label), _is(new, label), 0, 1, units):
                shares[label] = step
        steps = [level] if level else shares.values()
        more = max((step.more_needed for step in steps), default=max(FEWEST_ITEMS, basis.n))
    return OnTraffic(
        metric=table.metric,
        basis=basis,
        old_errors=len(old.failed),
        new_errors=len(new.failed),
        agreement=agreement,
        level=level,
        shares=shares,
        # Only some of the sample's items give it a value, such as the last turns for a metric of conversations.
        more_needed=math.ceil(more * len(sample) / basis.n) if basis.n else 0,
    )


def _is(column: Column, label: str) -> Floats:
    return np.array([None if value is None else value == label for value in column.values], dtype=float)


def _price(plan: Plan, tables: list[RatingsTable], side: int) -> float | None:
    if not any(judge.spec.makes_calls for judge in plan.judges):
        return 0.0
    score_ids: list[int] = []
    items = set()
    for table in tables:
        old, new = table.columns
        for row in (old.score_ids.keys() & new.score_ids.keys()) - old.failed - new.failed:
            score_ids += table.columns[side].score_ids[row]
            items.add(table.rows[row].item_pk)
    judges: dict[int | None, Judge] = {judge.id: definitions.by_id(Judge, judge.id).spec for judge in plan.judges}
    costs = [call_prices.of_call(call, judges.get(call.judge_id)) for call in replacements.calls_behind(score_ids)]
    return 1000 * sum(filter(None, costs)) / len(items) if costs and None not in costs else None


def _uncertified(run: Run) -> list[str]:
    return [
        standing.metric.name
        for standing in certificates.standings(run.plan, run.dataset_id)
        if not standing.in_force or standing.in_force.created_at > run.created_at
    ]


def _shift(step: JudgeStep) -> Shift:
    return Shift(value=step.value, error=step.error, interval=step.interval)
