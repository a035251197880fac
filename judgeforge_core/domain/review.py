"""What waits for a reviewer."""

from dataclasses import dataclass

from judgeforge_core.domain.verdicts import Lane


@dataclass(frozen=True)
class ReviewTask:
    id: int
    item_id: int
    lane: Lane
    chance: float | None


@dataclass(frozen=True)
class LaneCount:
    metric: str
    lane: Lane
    tasks: int
    owed: int  # that nobody has labelled
    open_to_me: int
    mine: int
