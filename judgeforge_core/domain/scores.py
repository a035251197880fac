"""A score and a review as they are stored."""

from dataclasses import dataclass, replace
from datetime import datetime

from judgeforge_core.domain.metrics import Value
from judgeforge_core.domain.verdicts import Failure, Lane, Mark, Order, Status, Verdict


@dataclass(frozen=True, slots=True)
class Score:
    id: int
    item_pk: int
    item_id: str
    revision: int
    metric: str
    metric_version_id: int
    metric_schema_version: int
    rater: str
    by_jury: bool
    judge_version_id: int
    order: Order
    status: Status
    value: Value | None
    explanation: str
    failure: Failure | None
    mark: Mark | None
    judge_prompt_hash: str | None
    pending_trigger: str
    scored_at: datetime
    run: int | None
    call_id: int | None
    reused: bool
    counts: bool  # false for anchor checks, experiments and probes
    current: bool
    answer_replaced: bool  # it was given to an earlier answer, and counts in no figure
    decided_by: str | None = None  # the members of a cascade that gave it

    @property
    def verdict(self) -> Verdict:
        return Verdict(self.status, self.value, self.explanation, self.failure, self.mark)

    def with_other_order(self, other: "Score") -> "Score":
        """Join a pair's two orders: a win counts only when both agree, and one failed order fails the pair."""
        if self.status != "ok" or other.status != "ok":
            return other if self.status == "ok" else self
        if self.value == other.value:
            return self
        return replace(self, value="tie", explanation="The verdict changed with the order of the answers.")


@dataclass(frozen=True, slots=True)
class Review:
    id: int
    item_pk: int
    item_id: str
    metric: str
    metric_version_id: int
    rater: str
    by_model: bool
    value: Value | None
    note: str
    lane: Lane
    chance: float | None
    settles: bool
    rated_at: datetime
    answer_replaced: bool = False  # it was given to another answer than the item has now
    scale_replaced: bool = False  # it was given on another scale than the metric has now
