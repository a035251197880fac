"""A run judges a dataset's items with pinned versions."""

from dataclasses import astuple, dataclass
from datetime import datetime
from typing import Literal, TypedDict

from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.raters import Rater
from judgeforge_core.domain.rubrics import Rubric, Weighing
from judgeforge_core.domain.specs import Spec, Versioned

Purpose = Literal["monitor", "golden", "requeue", "anchor", "experiment", "probe", "trial"]
ATTEMPTS = 4


class Pins(TypedDict):
    """A plan as it is stored: the ids of its versions."""

    metric_version_ids: list[int]
    judge_version_ids: list[int]
    rubric_version_id: int | None
    jury_version_id: int | None


@dataclass(frozen=True)
class Plan:
    """Who judges what. With a jury, `judges` are its members."""

    metrics: tuple[Versioned[Metric], ...]
    judges: tuple[Versioned[Judge], ...]
    rubric: Versioned[Rubric] | None = None
    jury: Versioned[Jury] | None = None
    unjudged: tuple[Metric, ...] = ()  # the rest of the rubric, where only a part of it is run

    @property
    def title(self) -> str:
        what = self.rubric.name if self.rubric else ", ".join(metric.name for metric in self.metrics)
        return f"{what} by {', '.join(rater.title for rater in self.deciders)}"

    @property
    def deciders(self) -> tuple[Rater, ...]:
        """Whose scores are the result: the jury's, or each judge's."""
        return (self.jury,) if self.jury else self.judges

    @property
    def last_judge(self) -> Versioned[Judge] | None:
        """The member of a cascade that has the final word."""
        return self.judges[-1] if self.jury and self.jury.spec.is_cascade else None

    @property
    def first_judges(self) -> tuple[Versioned[Judge], ...]:
        """Those that are asked about every item."""
        return self.judges[:-1] if self.last_judge else self.judges

    @property
    def scorers(self) -> tuple[Rater, ...]:
        """Whose scores make a figure, the deciders first. A cascade's last judge sees only the hard items."""
        return (self.jury, *self.first_judges) if self.jury else self.judges

    @property
    def conversation_metrics(self) -> tuple[Versioned[Metric], ...]:
        return tuple(metric for metric in self.metrics if metric.spec.scope == "conversation")

    @property
    def is_of_conversations(self) -> bool:
        """Whether no metric is about a single turn."""
        return len(self.conversation_metrics) == len(self.metrics)

    @property
    def parts(self) -> list[Versioned[Spec]]:
        return [each for each in (self.jury, *self.judges, self.rubric, *self.metrics) if each]

    @property
    def archived(self) -> list[str]:
        """The names of its parts that are archived."""
        return [each.name for each in self.parts if each.archived]

    @property
    def weighing(self) -> Weighing:
        """Without a rubric the metrics weigh the same."""
        metrics = {metric.name: metric.spec for metric in self.metrics}
        rubric = self.rubric.spec if self.rubric else Rubric.parse(name="-", metrics=list(metrics))
        return Weighing(rubric, metrics, self.unjudged)

    def pins(self) -> Pins:
        return {
            "metric_version_ids": [metric.version_id for metric in self.metrics],
            "judge_version_ids": [judge.version_id for judge in self.judges],
            "rubric_version_id": self.rubric.version_id if self.rubric else None,
            "jury_version_id": self.jury.version_id if self.jury else None,
        }


@dataclass(frozen=True)
class Run:
    id: int
    dataset_id: int
    purpose: Purpose
    title: str
    plan: Plan
    monitor_id: int | None
    fresh: bool
    attempts: int
    alteration: str | None
    cancelled: bool
    created_at: datetime
    author: str | None = None

    @property
    def counts(self) -> bool:
        """Whether its scores become the items' current ones."""
        return self.purpose in ("monitor", "golden", "requeue")


@dataclass(frozen=True)
class Progress:
    """Verdicts, one for each item, metric, judge and order."""

    ok: int = 0
    failed: int = 0
    skipped: int = 0
    pending: int = 0
    cancelled: int = 0

    def __add__(self, other: "Progress") -> "Progress":
        return Progress(*(mine + theirs for mine, theirs in zip(astuple(self), astuple(other), strict=True)))

    @property
    def done(self) -> int:
        return self.ok + self.failed + self.skipped

    @property
    def total(self) -> int:
        return self.done + self.pending + self.cancelled
