"""Everything that one run found."""

from dataclasses import asdict
from typing import Literal, Self

from pydantic import Field

from judgeforge_core.domain.basis import Basis
from judgeforge_core.domain.levels import Interval, Level
from judgeforge_core.domain.runs import Run
from judgeforge_core.schemas.agreement import Card
from judgeforge_core.schemas.base import Schema
from judgeforge_core.schemas.runs import RunStatus
from judgeforge_core.services.analysis import buckets, run_summaries
from judgeforge_core.services.analysis.outcomes import Totals
from judgeforge_core.services.analysis.results import Summary
from judgeforge_core.services.analysis.run_reports import labelled_metrics, ratings_of
from judgeforge_core.services.analysis.scorecards import scorecard
from judgeforge_core.services.runs import ended


class BucketAccuracy(Schema):
    value: float | None
    interval: Interval | None
    n: int
    failed: int


class RaterResults(Schema):
    name: str
    changed_since: int
    levels: dict[str, Level] = Field(description="By metric.")
    bases: dict[str, Basis]
    total: Totals | None
    buckets: dict[str, BucketAccuracy] | None


class RunCard(Card):
    split: Literal["test"] | None = Field(description="A rater that learnt from the labels is measured on test items.")


class RunScorecard(RunStatus):
    results: list[RaterResults]
    agreement: dict[str, list[RunCard]] = Field(description="By metric, where the items have labels.")

    @classmethod
    def from_run(cls, run: Run) -> Self:
        found = [_rater_results(run, run_summaries.of_run(run, rater)) for rater in run.plan.deciders]
        cards = {}
        for metric in labelled_metrics(run):
            ratings = ratings_of(run, metric)
            measured = [scorecard(ratings, column, ratings.reference()) for column in ratings.judges]
            cards[metric.name] = [
                RunCard.from_scorecard(card, split="test" if card.held_out else None) for card in measured
            ]
        return cls(**dict(RunStatus.from_status(ended.status(run))), results=found, agreement=cards)


def _rater_results(run: Run, found: Summary) -> RaterResults:
    weighing, by_bucket = run.plan.weighing, None
    if weighing.rubric.buckets and (card := buckets.card(found, weighing, run_summaries.bucket_labels(run, found))):
        by_bucket = {
            name: BucketAccuracy(**asdict(card.accuracy(name)), failed=card.failed(name)) for name in card.buckets
        }
    return RaterResults(
        name=found.rater.title,
        changed_since=found.changed,
        levels=found.levels,
        bases=found.bases,
        total=found.totals,
        buckets=by_bucket,
    )
