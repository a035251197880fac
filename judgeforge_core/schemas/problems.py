"""A bot's problems."""

from datetime import date, datetime
from typing import Literal, Self

from pydantic import Field

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.levels import Interval
from judgeforge_core.domain.problems import Origin, Status
from judgeforge_core.schemas.base import Schema
from judgeforge_core.schemas.fixes import FixRecord
from judgeforge_core.services import links
from judgeforge_core.services.monitoring.problems import board, fixes, standings
from judgeforge_core.services.monitoring.problems.sentences import board as sentences
from judgeforge_core.services.monitoring.problems.standings import Standing


class ShareOfDay(Schema):
    day: date
    share: float
    interval: Interval
    n: int


class ProblemRecord(Schema):
    id: int
    name: str
    definition: str
    owner: str
    status: Status
    origin: Origin
    tracked: bool
    items: list[str] = Field(description="The ids of its examples, those that people confirmed first.")
    share: float | None = Field(description="Of the period's answers. Null while nothing has measured it.")
    firm: bool = Field(description="False if there is no share, or it is in doubt or from too few answers.")
    interval: Interval | None
    n: int = Field(description="The answers that were looked at.")
    left_out: int
    measured_by: Literal["judge", "model", "people"] | None
    first_day: date | None
    last_day: date | None
    affected: int | None = Field(description="About how many of the period's answers have it.")
    summary: str
    stands_on: str
    fix: FixRecord | None = Field(description="What became of its latest fix.")
    url: str

    @classmethod
    def from_standing(cls, dataset: Dataset, standing: Standing, most_items: int | None = None) -> Self:
        problem, size = standing.problem, standing.size
        return cls(
            id=problem.id,
            **problem.description.model_dump(),
            status=problem.status,
            origin=problem.origin,
            tracked=bool(problem.metric_id),
            items=[each.item_id for each in standing.members[:most_items]],
            share=size.share if size else None,
            firm=bool(size and size.is_firm),
            interval=size.interval if size else None,
            n=size.n if size else 0,
            left_out=size.left_out if size else 0,
            measured_by=size.source if size else None,
            first_day=size.period.first if size else None,
            last_day=size.period.last if size else None,
            affected=size.affected if size else None,
            summary=sentences.summary(standing),
            stands_on=sentences.stands_on(size) if size else "",
            fix=FixRecord.from_result(standing.fix) if standing.fix else None,
            url=links.url("problems", dataset=dataset.name, problem=problem.id),
        )


class ProblemList(Schema):
    dataset: str
    headline: str
    problems: list[ProblemRecord] = Field(description="The largest first.")

    @classmethod
    def from_dataset(cls, dataset: Dataset, status: Status | None = None, most_items: int | None = None) -> Self:
        fixes.settle(dataset)
        every = standings.of_dataset(dataset)
        wanted = [each for each in every if status in (None, each.problem.status)]
        return cls(
            dataset=dataset.name,
            headline=sentences.headline(every),
            problems=[ProblemRecord.from_standing(dataset, each, most_items) for each in wanted],
        )


class ExampleRecord(Schema):
    item_id: str
    belongs: bool = Field(description="False for an answer that a person ruled out.")
    by_person: bool
    author: str
    reason: str


class EntryRecord(Schema):
    id: int
    kind: str = Field(description="`comment`, a new status, or another step.")
    author: str
    text: str
    written_at: datetime


class MergedProblem(Schema):
    id: int
    name: str


class ProblemDetail(ProblemRecord):
    trend: list[ShareOfDay]
    examples: list[ExampleRecord]
    history: list[EntryRecord]
    merged: list[MergedProblem] = Field(description="The problems that were merged into this one.")

    @classmethod
    def from_id(cls, dataset: Dataset, wanted: int | str) -> Self:
        fixes.settle(dataset)
        problem = board.get(dataset, wanted)
        standing = standings.of_problem(dataset, problem)
        return cls(
            **dict(ProblemRecord.from_standing(dataset, standing)),
            trend=[ShareOfDay(**each._asdict()) for each in standing.trend],
            examples=[ExampleRecord.model_validate(each, from_attributes=True) for each in board.memberships(problem)],
            history=[EntryRecord.model_validate(each, from_attributes=True) for each in board.history(problem)],
            merged=[MergedProblem(id=each.id, name=each.name) for each in board.merged_into(problem)],
        )
