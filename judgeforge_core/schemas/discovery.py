"""A round of discovery, with the problems as they stand."""

from datetime import date, datetime
from typing import Literal, Self

from pydantic import Field

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.discovery import Allowance, Ending, Round
from judgeforge_core.domain.problems import Status
from judgeforge_core.schemas.base import Schema
from judgeforge_core.services.monitoring.problems import standings
from judgeforge_core.services.monitoring.problems.sentences import discovery as sentences


class DiscoveredProblem(Schema):
    id: int
    name: str
    definition: str
    status: Status
    new: bool = Field(description="This round proposed it.")
    items: list[str] = Field(description="The ids of the answers that are known to have it.")
    share: float | None = Field(description="Of all answers; null while nothing has measured it.")
    interval: tuple[float, float] | None
    n: int = Field(description="The answers that the share stands on.")
    doubted: bool = Field(description="The share is from a round that is in doubt.")
    remark: str = Field(description="Says so if the share is in doubt, or is not from this round.")


class DiscoveryRound(Schema):
    id: int
    dataset: str
    judge: str
    state: Literal["running"] | Ending
    summary: str
    started_at: datetime
    week: date | None = Field(description="The Monday of a weekly round's answers.")
    proposal: Literal["usable", "unusable"] | None
    sorted: int
    left_out: int
    waiting: int
    can_continue: bool
    doubted: bool = Field(description="It gave several problems to nearly every answer, and nobody has kept it.")
    discarded: bool
    calls: int
    max_calls: int
    cost: float = Field(description="US dollars, without the `unpriced` calls.")
    unpriced: int

    @classmethod
    def of(cls, dataset: Dataset, found: Round, **more: object) -> Self:
        same = ("id", "judge", "started_at", "week", "proposal", "left_out", "waiting", "can_continue")
        spent = ("calls", "max_calls", "cost", "unpriced")
        told = {
            "dataset": dataset.name,
            "state": found.ending or "running",
            "summary": sentences.outcome(found),
            "sorted": found.done,
            "doubted": found.is_doubted,
            "discarded": found.is_discarded,
        }
        return cls.model_validate({name: getattr(found, name) for name in (*same, *spent)} | told | more)


class Discovery(DiscoveryRound):
    problems: list[DiscoveredProblem] = Field(description="All that are not dismissed, the largest first.")


class DiscoverySchedule(Schema):
    weekly: Allowance | None = Field(description="Null while weekly rounds are off.")


def read_discovery(dataset: Dataset, found: Round) -> Discovery:
    listed = [each for each in standings.of_dataset(dataset) if each.problem.status != "dismissed"]
    problems = [
        DiscoveredProblem(
            id=each.problem.id,
            name=each.problem.name,
            definition=each.problem.definition,
            status=each.problem.status,
            new=each.problem.id in found.added,
            items=[member.item_id for member in each.members],
            share=each.size.share if each.size else None,
            interval=each.size.interval if each.size else None,
            n=each.size.n if each.size else 0,
            doubted=bool(each.size and each.size.is_doubted),
            remark=sentences.source(found, each.size),
        )
        for each in listed
    ]
    summary = wording.sentences(sentences.outcome(found), sentences.other_shares(found, [each.size for each in listed]))
    return Discovery.of(dataset, found, summary=summary, problems=problems)
