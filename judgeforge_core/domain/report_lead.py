"""The parts of the weekly review's first screen: plain words, with the numbers beside them."""

from datetime import date
from typing import Literal

from pydantic import BaseModel, Field

from judgeforge_core.domain.fixes import Rate, Verdict
from judgeforge_core.domain.levels import Interval
from judgeforge_core.domain.problems import Status, metric_title

# From this share of the answers on, a problem alone makes its bot need attention.
LARGE_SHARE = 0.05
Direction = Literal["up", "down"]
TrustVerdict = Literal["yes", "partly", "no", "unclear", "not checked"]
DecisionKind = Literal[
    "back again",
    "failed fix",
    "held up",
    "judge",
    "unexplained",
    "release",
    "no owner",
    "untracked",
    "unwatched",
    "round in doubt",
]


class Link(BaseModel):
    """A view of the app."""

    label: str
    page: str
    parameters: dict[str, str]


class TrendPoint(BaseModel):
    day: date
    value: float
    n: int


class Trend(BaseModel):
    title: str
    points: list[TrendPoint] = Field(description="At least one, the earliest first.")
    scale: Interval | None = Field(None, description="The ends of a numeric metric's scale. Null for shares.")
    from_zero: bool = False
    by_day: bool = Field(True, description="False if each point is a sample.")


class QuotedAnswer(BaseModel):
    item_id: str
    input: str
    output: str


class ProblemLine(BaseModel):
    id: int
    name: str
    definition: str
    owner: str
    status: Status = Field(description="As it was at the end of the week.")
    tracked: bool
    size: str = Field(description="The share and its direction, in words.")
    stands_on: str = ""
    share: float | None = None
    interval: Interval | None = None
    n: int | None = None
    affected: int | None = Field(None, description="Of the `answers` from `first_day` to `last_day`.")
    answers: int | None = None
    first_day: date | None = None
    last_day: date | None = None
    source: Literal["judge", "model", "people"] | None = None
    share_before: float | None = None
    direction: Direction | None = Field(None, description="Null unless the change is clear.")
    trend: Trend | None = None
    example: QuotedAnswer | None = None
    url: str

    @property
    def is_large(self) -> bool:
        return (self.share or 0) >= LARGE_SHARE

    @property
    def standing(self) -> str:
        owner = f"Owner: {self.owner}" if self.owner else "No owner"
        return f"{self.status.capitalize()} · {owner}"


class FixLine(BaseModel):
    problem_id: int
    problem: str
    shipped_on: date
    note: str
    verdict: Verdict
    outcome: str = Field(description="The verdict and the shares, in words.")
    shipped: str = Field(description="The day and the note, in words.")
    before: Rate | None
    after: Rate | None
    days_needed: int | None
    url: str


class Decision(BaseModel):
    kind: DecisionKind
    text: str
    link: Link
    url: str


class JudgeCheck(BaseModel):
    """One judge on one metric, against the audit labels of the weeks up to this one."""

    metric: str
    judge: str
    verdict: TrustVerdict
    changed: bool = Field(description="Whether the judge began to score the same answers differently this week.")
    labelled: int
    kappa: float | None
    kappa_interval: Interval | None
    by_model: bool = Field(False, description="Whether a model wrote any of the labels.")
    problem: str = Field("", description="The name of the problem that the metric tracks, or once did.")
    first_day: date | None = Field(None, description="Labels count on answers from this day to `last_day`.")
    last_day: date | None = None

    @property
    def title(self) -> str:
        return metric_title(self.metric, self.problem)


class Trust(BaseModel):
    verdict: TrustVerdict = Field(description="'yes' only if it is so for every one of the `checks`.")
    sentence: str
    checks: list[JudgeCheck]

    @property
    def to_label(self) -> dict[str, str]:
        """The parameters of the Review page for the check that most lacks labels. Empty if none does."""
        lacking = [check for check in self.checks if check.verdict in ("unclear", "not checked")]
        if not lacking:
            return {}
        check = min(lacking, key=lambda each: each.labelled)
        days = {"from": str(check.first_day), "to": str(check.last_day)} if check.first_day else {}
        return {"metric": check.metric, "lane": "audit", **days}
