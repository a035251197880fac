"""The kinds of question that fail more than the rest."""

from typing import Self

from pydantic import Field

from judgeforge_core.domain.basis import Basis
from judgeforge_core.domain.levels import Interval
from judgeforge_core.schemas.base import Schema
from judgeforge_core.services.monitoring.problems import weak_spots
from judgeforge_core.services.monitoring.problems.sentences import weak_spots as sentences
from judgeforge_core.services.monitoring.problems.weak_spots import Choice, Outcome, RepeatedQuestion, Survey

_BRIEF_IDS = 20


class Spot(Schema):
    name: str
    sentence: str
    items: list[str] = Field(description="The ids of its members among the items searched, passing ones too.")
    size: int = Field(description="How many those are.")
    estimated_items: int = Field(description="Its members among all scored items; `size` unless a sample was searched.")
    rate: float = Field(description="The share that fails, among `n` items that had no say in choosing the spot.")
    interval: Interval
    n: int
    rest_rate: float = Field(description="The share that fails among all other items.")
    examples: list[str] = Field(description="Typical questions that fail.")


class WeakSpotsResult(Schema):
    dataset: str
    metric: str
    judge: str | None
    judge_choice: Choice | None
    outcome: Outcome
    summary: str
    weak_spots: list[Spot] = Field(description="The most harmful first.")
    repeated_questions: list[RepeatedQuestion] = Field(description="Without a spot: single ones that fail more.")
    searched: int
    sampled: bool = Field(description="Whether `searched` is a random sample of the basis.")
    basis: Basis | None
    url: str

    @classmethod
    def from_survey(cls, survey: Survey) -> Self:
        spots = [
            Spot(
                name=spot.name,
                sentence=sentences.headline(spot),
                items=list(spot.items.values()),
                size=len(spot.items),
                estimated_items=spot.estimated_items,
                rate=spot.rate,
                interval=spot.interval,
                n=spot.n,
                rest_rate=spot.rest_rate,
                examples=list(weak_spots.examples(spot).values()),
            )
            for spot in survey.spots
        ]
        return cls(
            dataset=survey.dataset.name,
            metric=survey.metric.name,
            judge=survey.basis.judge if survey.basis else None,
            judge_choice=survey.judge_choice,
            outcome=survey.outcome,
            summary=sentences.summary(survey),
            weak_spots=spots,
            repeated_questions=list(survey.repeats),
            searched=survey.searched,
            sampled=survey.is_sample,
            basis=survey.basis,
            url=survey.url,
        )

    @classmethod
    def in_brief(cls, survey: Survey) -> Self:
        """Keep only the first few ids of each spot."""
        whole = cls.from_survey(survey)
        spots = [spot.model_copy(update={"items": spot.items[:_BRIEF_IDS]}) for spot in whole.weak_spots]
        return whole.model_copy(update={"weak_spots": spots})
