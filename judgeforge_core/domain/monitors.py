"""A monitor judges a dataset's new items as they arrive."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from judgeforge_core.domain.items import Item
from judgeforge_core.domain.rubrics import DEFAULT_RUBRIC
from judgeforge_core.domain.runs import Pins
from judgeforge_core.domain.specs import Strict
from judgeforge_core.domain.text import Name

LIVE = "live"
ONLY_TRACKED = "tracked problems"
QUIET_MINUTES = 15
MOST_QUIET_MINUTES = 7 * 24 * 60
Origin = Literal["user", "default", "jury"]


class Monitor(Strict):
    """Known by its dataset, rubric and judge or jury, unless it is given a name."""

    name: Name | None = Field(None, description="Without one, it is known by its dataset, rubric and judge.")
    dataset: Name = LIVE
    rubric: Name | None = Field(DEFAULT_RUBRIC, description="Null for a monitor that judges only tracked problems.")
    judge: Name | None = Field(None, description="Give a judge or a jury.")
    jury: Name | None = None
    sample: float = Field(1.0, ge=0, le=1, description="The share of items that is judged.")
    where: dict[str, str] = Field({}, description="Only items with this metadata are judged.")
    daily_calls: int = Field(5000, ge=0, le=10**9, description="The daily budget in calls.")
    daily_cost: float = Field(
        10.0, ge=0, le=1e9, description="The daily budget in US dollars, where the price is known."
    )
    quiet_minutes: float = Field(
        QUIET_MINUTES,
        ge=0,
        le=MOST_QUIET_MINUTES,
        exclude_if=lambda given: given == QUIET_MINUTES,  # so that lab.yaml is exported as by earlier releases
        description="A conversation is judged as a whole once it has had no turn for so long.",
    )
    pinned: bool = Field(False, description="Keep the versions in use when this was switched on.")
    enabled: bool = Field(True, description="Switched off, it queues nothing, and its queued calls wait.")
    anchors: Name | None = Field(None, description="The dataset whose items are judged again each day.")
    anchor_count: int = Field(50, ge=1, le=1000, description="How many of them.")
    audit_size: int = Field(30, ge=0, le=1000, description="Items drawn for review each week.")

    @field_validator("where", mode="before")
    @classmethod
    def _as_text(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return {key: str(wanted).lower() if isinstance(wanted, bool) else wanted for key, wanted in value.items()}

    @model_validator(mode="after")
    def _one_rater(self) -> Self:
        if (self.judge is None) == (self.jury is None):
            raise ValueError("a monitor needs either a judge or a jury")
        return self

    @property
    def rater(self) -> str:
        return self.judge or self.jury or ""

    def with_rater(self, kind: str, name: str) -> Self:
        """Give it another `judge` or `jury`."""
        return self.changed(**{"judge": None, "jury": None, kind: name})

    @property
    def title(self) -> str:
        return self.name or f"{self.dataset}: {self.rubric or ONLY_TRACKED} by {self.rater}"

    @property
    def tags(self) -> list[str]:
        return Item(input="-", metadata=self.where).tags()


@dataclass(frozen=True)
class StoredMonitor:
    id: int
    dataset_id: int
    origin: Origin
    spec: Monitor
    pins: Pins | None
    swept_to: int
    created_at: datetime
    began_as_default: bool = False
    tracked: tuple[str, ...] = ()  # the metrics of tracked problems, which it judges beside its rubric
