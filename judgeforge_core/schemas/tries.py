"""A try of a bot's prompt."""

from datetime import datetime

from pydantic import Field

from judgeforge_core.domain.costs import CostEstimate
from judgeforge_core.domain.tries import State, Try, TryRequest
from judgeforge_core.schemas.base import Schema
from judgeforge_core.services.lab.tries import lifecycle, sentences
from judgeforge_core.services.lab.tries.planning import TryCost


class TryEstimate(Schema):
    answering: CostEstimate
    judging: CostEstimate = Field(description="Of the new answers.")
    baseline: CostEstimate = Field(description="Of judging the version to compare with.")
    total: CostEstimate
    summary: str

    @classmethod
    def of(cls, request: TryRequest, cost: TryCost) -> "TryEstimate":
        summary = sentences.expected_cost(request, cost.answering, cost.judging + cost.baseline)
        return cls(
            answering=cost.answering, judging=cost.judging, baseline=cost.baseline, total=cost.total, summary=summary
        )


class TryStatus(Schema):
    id: int
    name: str = Field(description="Of the dataset that holds the answers.")
    dataset: str | None = Field(description="Whose questions were asked; null once it is deleted.")
    state: State
    summary: str
    request: TryRequest
    answered: int
    failed: int = Field(description="Questions without an answer, which count against the version.")
    waiting: int
    run: int | None
    baseline_run: int | None
    link: str | None = Field(description="To the comparison, once it is finished.")
    created_at: datetime
    author: str | None

    @classmethod
    def of(cls, found: Try) -> "TryStatus":
        now = lifecycle.standing(found)
        return cls(
            id=found.id,
            name=found.name,
            dataset=found.source,
            state=now.state,
            summary=now.sentence,
            request=found.request,
            answered=found.answered,
            failed=found.failed,
            waiting=found.waiting,
            run=found.run_id,
            baseline_run=found.baseline_run_id,
            link=now.link,
            created_at=found.created_at,
            author=found.author,
        )
