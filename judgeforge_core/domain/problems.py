"""A problem is one way in which a bot's answers go wrong. People own it, track it and fix it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from judgeforge_core.domain.levels import Interval
from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.specs import Strict
from judgeforge_core.domain.text import Name

Status = Literal["open", "fix shipped", "fixed", "back again", "dismissed"]
Origin = Literal["model", "tag", "person"]
# An entry's `text` is the comment, a person's note, or the name that the step was about.
EntryKind = Literal[
    "created",
    "comment",
    "renamed",
    "redefined",
    "owner",
    "merged",
    "unmerged",
    "split",
    "tracked",
    "untracked",
    "fix moved",
    "fix taken back",
]
Side = Literal["before", "since", "back"]
ENOUGH = 30  # verdicts, for a share to be told as one
MOST_PROBLEMS = 200  # of a dataset
LONGEST_DEFINITION = 600
LONGEST_COMMENT = 5000


class Description(Strict):
    """What people write of a problem."""

    name: Name
    definition: Annotated[str, StringConstraints(strip_whitespace=True, max_length=LONGEST_DEFINITION)] = Field(
        "", description="One sentence that tells whether an answer has the problem."
    )
    owner: Annotated[str, StringConstraints(strip_whitespace=True, max_length=100)] = ""


@dataclass(frozen=True, kw_only=True)
class Problem:
    id: int
    dataset_id: int
    name: str
    definition: str
    owner: str
    status: Status
    origin: Origin
    tag: str | None
    metric_id: int | None  # of the yes/no metric that tracks it
    merged_into: int | None
    created_at: datetime

    @property
    def description(self) -> Description:
        return Description(name=self.name, definition=self.definition, owner=self.owner)

    @property
    def is_active(self) -> bool:
        """Whether it still needs someone's attention."""
        return self.status not in ("fixed", "dismissed")


@dataclass(frozen=True, kw_only=True)
class Entry:
    """A comment on a problem, or a step in its history. A change of status has the new status as its kind."""

    id: int
    problem_id: int
    kind: EntryKind | Status
    author: str  # empty for JudgeForge itself, and for a person without a name
    text: str
    written_at: datetime


@dataclass(frozen=True, kw_only=True)
class Membership:
    """Whether an answer has a problem. A tag counts as a person's word."""

    problem_id: int
    item_pk: int
    item_id: str
    belongs: bool
    by_person: bool
    is_decided: bool  # on the problem itself, and not by a tag or a model
    author: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class Size:
    """The share of a period's answers that have a problem."""

    share: float
    interval: Interval
    n: int  # answers that were looked at
    left_out: int  # drawn or queued, but without a verdict
    source: Literal["judge", "model", "people"]  # a tracked metric's judge, a model's sorting, or people's reading
    period: Period
    answers: int  # in the period
    side_of_fix: Side | None = None  # where the period begins or ends at the moment of a fix, or of a return
    by_earlier: bool = False  # judged by a judge or a wording that has since been replaced
    sample_id: int | None = None  # unless it is tracked
    is_doubted: bool = False  # the model gave several problems to nearly every answer

    @property
    def is_enough(self) -> bool:
        return self.n >= ENOUGH

    @property
    def is_firm(self) -> bool:
        """Whether it may rank a problem, make a headline or call for a decision."""
        return self.is_enough and not self.is_doubted

    @property
    def affected(self) -> int:
        return round(self.share * self.answers)


def metric_title(metric: str, problem: str) -> str:
    """Name a metric in a sentence: as the problem that it tracks, if any."""
    return f"'{problem}'" if problem else metric
