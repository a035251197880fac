"""The weekly report, as text and figures that a page, an HTML file and Markdown all draw alike."""

from collections.abc import Iterable
from datetime import date
from typing import Literal

from pydantic import BaseModel, Field, JsonValue

from judgeforge_core.domain.basis import Basis
from judgeforge_core.domain.costs import Spend
from judgeforge_core.domain.levels import Difference, Interval, Level
from judgeforge_core.domain.periods import Period

# The operations that tell how things stand when the report is read, and not in its week.
PRESENT_STATE = ("Backlog", "Audit labels owed")
SCORED = "Answers scored"  # a key of the JSON, whatever was scored


class ChangeNote(BaseModel):
    metric: str
    judge: str
    worse: bool
    what: str
    why: str
    start: date | None = None  # of a change in the traffic
    kind: Literal["change", "segment_change", "incident", "judge_errors", "missing_answers"] = "change"
    address: str | None = None  # the `change` that opens it on the Drift page


class Figure(BaseModel):
    """A figure in words, with its interval and n apart, so that they can be set smaller."""

    value: str
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.value} ({self.detail})" if self.detail else self.value


class MetricLine(BaseModel):
    metric: str
    measure: str
    judge: str
    this_week: str
    last_week: str
    change: str
    moved: str | None
    failed: int
    basis: Basis
    stands_on: str  # the basis of this week's level, in words
    corrected: str
    agreement: str  # empty when every item was skipped
    sensitivity: str
    trend: list[float | None]  # by day, over the weeks up to this one
    trend_range: tuple[str, str] | None
    # The numbers behind the texts above. They have defaults, so that a report that was stored without them opens.
    this_week_level: Level | None = None
    last_week_level: Level | None = None
    difference: Difference | None = None
    corrected_value: float | None = None
    corrected_interval: Interval | None = None
    kappa: float | None = None
    kappa_interval: Interval | None = None
    accuracy: float | None = None
    labelled: int | None = None  # the items behind `kappa` and `accuracy`
    smallest_detectable_fall: float | None = None
    # `this_week`, `last_week` and `change` in their parts. They are for layout: stored, but not published.
    parts: list[Figure] = Field([], exclude=True)

    @property
    def figures(self) -> list[Figure]:
        """This week's level, last week's and the change."""
        return self.parts or [Figure(value=text) for text in (self.this_week, self.last_week, self.change)]


class WorstAnswer(BaseModel):
    """Stored as `score_id` alone; the texts are filled in for reading, so a deleted item is gone from it."""

    score_id: int
    score: str
    item_id: str = ""
    input: str = ""
    output: str = ""
    explanation: str = ""


class BotErrors(BaseModel):
    """The turns on which the bot gave no answer."""

    failed: int
    turns: int
    sentence: str
    explorer: dict[str, str] = Field(description="The parameters with which the Explorer page lists them.")


class LoudUserNote(BaseModel):
    """One user, or one conversation, with much of the traffic and far worse scores than the rest."""

    user: str
    metric: str
    first_day: date
    last_day: date
    sentence: str
    explorer: dict[str, str] = Field(description="The parameters with which the Explorer page lists their items.")


class BotReport(BaseModel):
    dataset: str
    simulated: bool
    headline: str
    changes: list[ChangeNote]
    events: list[ChangeNote] = Field([], description="The `changes`, with one entry for all metrics of an event.")
    metrics: list[MetricLine]
    worst: list[WorstAnswer]
    operations: dict[str, str]
    next_steps: list[str]
    feedback: str = ""  # end users' thumbs in one line; empty without any
    # The week's numbers behind `operations`.
    scored: int | None = None
    failed: int | None = None
    spend: Spend | None = None
    unit: str = "answer"  # what `scored` counts: "answer" or "conversation"
    bot_errors: BotErrors | None = None
    loud_users: list[LoudUserNote] = []  # never stored, since they hold ids
    held_up: bool = False  # a judge gives only errors, or items wait for it

    @property
    def name(self) -> str:
        return f"{self.dataset} (simulated)" if self.simulated else self.dataset

    @property
    def concerns(self) -> tuple[int, ...]:
        """Count each kind of bad news, the gravest kind first."""
        return (
            sum(change.worse for change in self.changes),
            self.held_up,
            sum(line.moved == "worse" for line in self.metrics),
            self.scored == 0,
            len(self.loud_users),
        )

    @property
    def summary(self) -> str:
        """The headline, which a stored report keeps free of single users, with a word on them."""
        return f"{self.headline} A single user or conversation had trouble." if self.loud_users else self.headline

    def as_stored(self) -> dict[str, JsonValue]:
        content = self.model_dump(mode="json")
        for stored, line in zip(content["metrics"], self.metrics, strict=True):
            stored["parts"] = [part.model_dump() for part in line.parts]
        return content


def worst_first(bots: Iterable[BotReport]) -> list[BotReport]:
    return sorted(bots, key=lambda bot: (not bot.simulated, bot.concerns), reverse=True)


class Report(BaseModel):
    monday: date
    finished: bool
    headline: str
    summary: str = Field(description="The headline, and a line for each bot, the worst first.")
    bots: list[BotReport]
    made: str  # when

    @property
    def worst_first(self) -> list[BotReport]:
        return worst_first(self.bots)

    def operation_title(self, name: str, bot: BotReport) -> str:
        if name == SCORED:
            return f"{bot.unit.capitalize()}s scored"
        return f"{name} on {self.made}" if name in PRESENT_STATE else name

    @property
    def title(self) -> str:
        title = f"Quality review, {Period.week_of(self.monday)}"
        return title if self.finished else f"{title} (so far)"
