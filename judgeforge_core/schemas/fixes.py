"""A problem's tracking, and what became of its latest fix."""

from dataclasses import asdict
from datetime import date, datetime
from typing import Self

from pydantic import Field

from judgeforge_core.domain.costs import CostEstimate
from judgeforge_core.domain.fixes import FixResult, Rate, Reason, Verdict
from judgeforge_core.schemas.base import Schema
from judgeforge_core.services.monitoring.problems.sentences import fixes as sentences


class FixRecord(Schema):
    problem_id: int
    shipped_at: datetime
    note: str
    verdict: Verdict
    reason: Reason | None
    outcome: str
    before: Rate | None
    after: Rate | None
    days_needed: int | None
    decided_on: date | None

    @classmethod
    def from_result(cls, result: FixResult) -> Self:
        shown = {name: value for name, value in asdict(result).items() if name in cls.model_fields}
        return cls(**shown, outcome=sentences.outcome(result))


class Tracking(Schema):
    tracked: bool
    metric: str
    judge: str
    monitor: str
    scorecard_run: int | None = Field(description="The run that scores the answers that people labelled.")
    cost: CostEstimate = Field(description="Of what a POST judges at once. New answers use the monitor's budget.")
