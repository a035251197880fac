"""What a figure stands on: which items, versions and labels, and what was left out for which reason."""

from dataclasses import astuple, dataclass
from typing import Literal

from judgeforge_core.domain.items import Split
from judgeforge_core.domain.metrics import Scope
from judgeforge_core.domain.periods import Period

Reason = Literal[
    "no_output",
    "skipped",
    "judge_error",
    "not_judged",
    "answer_replaced",
    "reference_edited",
    "other_version",
    "other_judge",
    "learnt_from",
    "not_audited",
    "misdated",
]


@dataclass(frozen=True, kw_only=True)
class LeftOut:
    """Items that a figure is not computed from. Each is counted under one reason."""

    no_output: int = 0
    skipped: int = 0  # it lacks the reference or context that the metric needs
    judge_error: int = 0
    not_judged: int = 0
    answer_replaced: int = 0  # its score was given to an earlier answer
    reference_edited: int = 0  # the reference or context that its judge saw has been edited since
    other_version: int = 0  # its score is from another version of the judge or the metric
    other_judge: int = 0  # it is of another judge's stretch
    learnt_from: int = 0  # the judge was tuned on it, or shown its label
    not_audited: int = 0  # of days that no audit has sampled
    misdated: int = 0  # dated far from all other traffic

    @property
    def total(self) -> int:
        return sum(astuple(self))


@dataclass(frozen=True, kw_only=True)
class Basis:
    """`n` and `left_out` add up to the items that the figure is about: with `labels`, the labelled ones."""

    dataset: str
    metric: str
    metric_versions: tuple[int, ...]
    judge: str
    judge_versions: tuple[int, ...]
    outdated: bool  # the judge or the metric was edited since, so no score here is from the versions in use
    n: int
    left_out: LeftOut
    labels: str | None = None  # the reference, as a sentence names it
    run: int | None = None  # then the items are in the revisions that it judged; else in their latest
    period: Period | None = None
    where: tuple[str, ...] = ()
    split: Split | None = None
    limit: int | None = None  # set when only so many items were read
    scope: Scope = "turn"  # whether it counts items, or conversations

    @property
    def items(self) -> int:
        return self.n + self.left_out.total
