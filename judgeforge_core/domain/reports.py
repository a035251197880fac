"""The weekly report, as text and figures that a page, an HTML file and Markdown all draw alike."""

from collections.abc import Iterable
from datetime import date
from typing import Literal

from pydantic import BaseModel, Field, JsonValue

from judgeforge_core.domain.basis import Basis
from judgeforge_core.domain.costs import Spend
from judgeforge_core.domain.levels import Difference, Interval, Level
from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.problems import metric_title
from judgeforge_core.domain.report_lead import Decision, FixLine, Link, ProblemLine, Trend, Trust

# The operations that tell how things stand when the report is read, and not in its week.
PRESENT_STATE = ("Backlog", "Audit labels owed")
LOUD_USER = "A single user or conversation had trouble."
SIMULATED = "This bot is simulated: its answers, verdicts and labels are model-written."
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
    explained: bool = Field(True, description="False if no edit, change of the judge or release note accounts for it.")
    release: str = Field("", description="The releases and fixes on or just before the start of a lasting change.")
    switch: str = Field("", description="Says so if the traffic then went over to another segment, such as a version.")
    problem: str = Field("", description="The name of the problem that the metric tracks, or once did.")

    @property
    def title(self) -> str:
        return metric_title(self.metric, self.problem)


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
    problem_id: int | None = Field(None, description="Of the problem that it tracks, as which the review tells it.")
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
    too_early: bool = Field(False, description="A metric has no week before, or all have too few scores to compare.")
    movement: str = Field("", description="What the scores did, in plain words.")
    trend: Trend | None = None
    trust: Trust | None = None
    # Filled in for reading, and never stored.
    state: str = Field("", description="How the bot is doing, in one line.")
    problems: list[ProblemLine] = Field([], description="The largest of those that are neither fixed nor dismissed.")
    open_problems: int = Field(0, description="How many of those there are in all.")
    problems_note: str = Field("", description="Says that there are none, or how many more.")
    problems_link: Link | None = None
    fixes: list[FixLine] = []
    decisions: list[Decision] = []
    expects_scores: bool = Field(True, exclude=True)  # False if only its problems put it in the review

    @property
    def name(self) -> str:
        return f"{self.dataset} (simulated)" if self.simulated else self.dataset

    @property
    def title(self) -> str:
        return f"{self.dataset} (simulated data)" if self.simulated else self.dataset

    @property
    def origin(self) -> str:
        return SIMULATED if self.simulated else ""

    @property
    def moved(self) -> list[MetricLine]:
        """The metrics that are better or worse, but for those that are told as a problem."""
        return [line for line in self.metrics if line.moved and not line.problem_id]

    @property
    def concerns(self) -> tuple[float, ...]:
        """Measure each kind of bad news, the gravest kind first."""
        kinds = [decision.kind for decision in self.decisions]
        return (
            sum(change.worse for change in self.changes)
            + kinds.count("back again")
            + sum(fix.verdict == "worse" for fix in self.fixes),
            self.held_up,
            sum(line.moved == "worse" for line in self.moved) + sum(each.direction == "up" for each in self.problems),
            sum(each.share or 0 for each in self.problems if each.is_large),
            kinds.count("failed fix") + kinds.count("judge"),
            self.scored == 0 and self.expects_scores,
            len(self.loud_users),
        )

    @property
    def summary(self) -> str:
        """The headline, which a stored report keeps free of single users, with a word on them."""
        return f"{self.headline} {LOUD_USER}" if self.loud_users else self.headline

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
    def week(self) -> Period:
        return Period.week_of(self.monday)

    @property
    def worst_first(self) -> list[BotReport]:
        return worst_first(self.bots)

    def operation_title(self, name: str, bot: BotReport) -> str:
        if name == SCORED:
            return f"{bot.unit.capitalize()}s scored"
        return f"{name} on {self.made}" if name in PRESENT_STATE else name

    @property
    def title(self) -> str:
        title = f"Quality review, {self.week}"
        return title if self.finished else f"{title} (so far)"
