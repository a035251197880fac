"""A round of discovery: a model proposes problems from the evidence, and sorts a random sample into them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal

from pydantic import Field

from judgeforge_core.domain.costs import Spend
from judgeforge_core.domain.specs import Strict
from judgeforge_core.domain.text import Name

DEFAULT_CALLS, FEWEST_CALLS, MOST_CALLS = 200, 3, 5000
_NEARLY_ALL, _FEWEST_TO_DOUBT = 0.8, 3
Source = Literal["note", "judge", "user"]
Ending = Literal[
    "finished",
    "stopped",  # by a person
    "limit",  # of calls or dollars
    "error",  # of the provider or the set-up
    "interrupted",  # its process ended
    "no proposal",  # that could be used, and there was no earlier problem to sort into
    "unreadable",  # were the replies on one answer after another
]


def is_doubtful(problem_counts: Sequence[int]) -> bool:
    """Tell whether a model gave several problems to nearly every answer, as one does that agrees to anything."""
    several = sum(count > 1 for count in problem_counts)
    return several >= max(_NEARLY_ALL * len(problem_counts), _FEWEST_TO_DOUBT)


class Allowance(Strict):
    """Which model a round asks, and the most that it may spend."""

    judge: Name
    max_calls: int = Field(DEFAULT_CALLS, ge=FEWEST_CALLS, le=MOST_CALLS, description="Retries count too.")
    max_cost: float | None = Field(None, gt=0, le=100_000, description="US dollars. The judge needs a price.")


@dataclass(frozen=True, kw_only=True)
class Case:
    """One piece of evidence: what someone said against an answer, with excerpts."""

    item_pk: int
    source: Source
    remark: str
    question: str
    answer: str


@dataclass(frozen=True, kw_only=True)
class Round:
    id: int
    dataset_id: int
    judge: str
    author: str
    week: date | None  # the Monday of a weekly round's answers
    max_calls: int
    max_cost: float | None
    calls: int
    unpriced: int
    cost: float
    cases: int
    proposal: Literal["usable", "unusable"] | None
    added: list[int]
    sample_id: int | None
    ending: Ending | None  # None while it runs
    detail: str
    turn: int
    taken: bool
    in_worker: bool
    started_at: datetime
    is_doubted: bool  # and nobody has kept it
    is_discarded: bool
    # The sample's answers, by state.
    done: int
    left_out: int
    waiting: int

    @property
    def drawn(self) -> int:
        return self.done + self.left_out + self.waiting

    @property
    def spend(self) -> Spend:
        return Spend(calls=self.calls, unpriced=self.unpriced, cost=self.cost)

    @property
    def can_continue(self) -> bool:
        return self.ending is not None and self.waiting > 0 and not self.is_discarded

    @property
    def has_failed(self) -> bool:
        """Whether it ended for a reason that someone should look into."""
        if self.ending in ("limit", "finished"):
            return not self.done and (self.ending == "limit" or self.left_out > 0)
        return self.ending not in (None, "stopped")
