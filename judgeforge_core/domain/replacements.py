"""A replacement tries a candidate in the place of a monitor's judge, and may then switch to it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pydantic import Field

from judgeforge_core.domain.bridges import Bridge
from judgeforge_core.domain.runs import Pins
from judgeforge_core.domain.specs import Strict
from judgeforge_core.domain.text import Name

SAMPLE = 300
MOST_ITEMS = 20_000
State = Literal["tried", "switched", "undone"]
Way = Literal["bridge", "history"]


class TrialRequest(Strict):
    candidate: Name = Field(description="A judge or a jury.")
    golden: Name | bool = Field(True, description="A golden set's name; true for the likeliest one, false for none.")
    items: int = Field(SAMPLE, ge=1, le=MOST_ITEMS, description="About so many recent items are judged.")


@dataclass(frozen=True, kw_only=True)
class Replacement:
    id: int
    monitor_id: int
    old_id: int
    new_id: int
    old_pins: Pins
    run_id: int  # the candidate, on the sample
    drawn_until: datetime
    golden_id: int | None
    golden_run_ids: list[int]
    state: State
    bridges: list[Bridge]  # of its last switch
    backfill_run_id: int | None
    changed_at: datetime
    author: str | None
