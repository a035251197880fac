"""The overview of a bot, its release notes, and the weekly report's link."""

from dataclasses import asdict
from datetime import date, datetime
from typing import Self

from pydantic import Field

from judgeforge_core.domain.basis import Basis
from judgeforge_core.domain.costs import Spend
from judgeforge_core.domain.levels import Difference, Interval, Level
from judgeforge_core.domain.reports import BotErrors, LoudUserNote, Report
from judgeforge_core.schemas.base import Schema
from judgeforge_core.schemas.drift import EventRecord
from judgeforge_core.services.monitoring.overview import MetricState, Overview


class MetricOverview(Schema):
    metric: str
    judge: str
    value: float | None
    interval: Interval | None
    n: int
    failed: int
    skipped: int
    buckets: dict[str, int]
    units: int | None = Field(description="The users and conversations that `interval` counts, where fewer than `n`.")
    before: Level
    change: Difference | None
    moved: str | None = Field(description="`better` or `worse`, when the change is beyond chance.")
    basis: Basis
    bridging: str = Field(description="Which days another judge scored, and the step that moves them. Else empty.")

    @classmethod
    def from_state(cls, state: MetricState) -> Self:
        return cls(
            metric=state.series.metric.name,
            judge=state.series.rater.name,
            **asdict(state.now),
            before=state.before,
            change=state.change,
            moved=state.moved,
            basis=state.basis,
            bridging=state.bridging,
        )


class Backlog(Schema):
    items: int
    capped: bool
    oldest: datetime | None


class BotOverview(Schema):
    dataset: str
    first_day: date
    last_day: date
    scored: int
    headline: str
    events: list[EventRecord] = Field(description="Of the period's last two weeks, in all traffic. A segment has none.")
    metrics: list[MetricOverview]
    backlog: Backlog
    spend: Spend
    bot_errors: BotErrors | None
    loud_users: list[LoudUserNote]

    @classmethod
    def from_overview(cls, overview: Overview) -> Self:
        return cls(
            dataset=overview.dataset.name,
            first_day=overview.period.first,
            last_day=overview.period.last,
            scored=overview.scored,
            headline=overview.headline,
            events=[EventRecord.from_event(each) for each in overview.events],
            metrics=[MetricOverview.from_state(state) for state in overview.metrics],
            backlog=Backlog.model_validate(overview.backlog, from_attributes=True),
            spend=overview.spend,
            bot_errors=overview.bot_errors,
            loud_users=overview.loud_users,
        )


class AddedReleaseNote(Schema):
    day: date
    author: str | None


class LinkedReport(Report):
    url: str
