"""Lasting changes in a bot's scores."""

from dataclasses import replace
from datetime import date, datetime
from typing import Self

from pydantic import Field

from judgeforge_core.domain.basis import Basis
from judgeforge_core.domain.levels import Difference, Interval
from judgeforge_core.domain.periods import ALWAYS
from judgeforge_core.domain.reports import LoudUserNote
from judgeforge_core.schemas.base import Schema
from judgeforge_core.services.analysis.sentences.stretches import with_interval
from judgeforge_core.services.analysis.stretches import Stall, Switch
from judgeforge_core.services.monitoring import drift_details
from judgeforge_core.services.monitoring.drift import Survey
from judgeforge_core.services.monitoring.drift_findings import Cause, Finding
from judgeforge_core.services.monitoring.drift_watch import Watch
from judgeforge_core.services.monitoring.events import Event, Kind
from judgeforge_core.services.monitoring.failures import Kind as RiseKind
from judgeforge_core.services.monitoring.failures import Rise
from judgeforge_core.services.monitoring.incidents import Incident
from judgeforge_core.stats.changes import Change


class LevelChange(Schema):
    metric: str
    judge: str
    start: date
    detected: date
    before: float
    after: float
    before_interval: Interval
    after_interval: Interval
    n_before: int
    n_after: int
    category: str | None
    gradual: bool = Field(description="A slow slide, whose `after` is its last four weeks.")
    summary: str


class ExplainedChange(LevelChange):
    cause: Cause
    evidence: str
    switch: str = Field("", description="Says so if the traffic then went over to a new segment, such as a version.")


class SegmentChange(ExplainedChange):
    segment: str = Field(description="As KEY=VALUE.")
    end: date | None = Field(description="Its last day, once it has recovered.")
    rest: float | None = Field(description="The level of all other traffic on its days.")


class IncidentRecord(Schema):
    metric: str
    judge: str
    start: datetime
    detected: datetime
    end: datetime | None = Field(description="Null while it lasts, and if it never recovered.")
    lasting: bool = Field(description="It did not recover, so it is the level now.")
    usual: float
    during: float
    interval: Interval
    n: int
    summary: str
    told_as: Kind = Field(description="The kind of its event: a collapse that goes on for days becomes a change.")


class FailureRise(Schema):
    kind: RiseKind
    judge: str | None
    metrics: tuple[str, ...]
    start: date
    detected: date
    end: date | None
    before: float
    after: float
    interval: Interval
    n: int
    summary: str


class EventRecord(Schema):
    kind: Kind | RiseKind
    start: date
    detected: date = Field(description="The day on which the first of its tests showed it.")
    metrics: list[str]
    summary: str

    @classmethod
    def from_event(cls, event: Event | Rise) -> Self:
        return cls(
            kind=event.kind, start=event.start, detected=event.detected, metrics=list(event.metrics), summary=event.what
        )


class JudgeSwitch(Schema):
    metric: str
    day: date
    from_judge: str = Field(serialization_alias="from")
    to: str


class BridgedSwitch(JudgeSwitch):
    """One series carries on across it."""

    step: Difference | None = Field(description="The new judge's level minus the old one's, on the same items.")
    share_steps: dict[str, Difference] = Field(description="The same for each category's share.")
    n: int = Field(description="The items on which the step was measured.")


class WatchedSeries(Schema):
    metric: str
    judge: str
    n: int
    days: int
    bridged_days: int = Field(description="Those with another judge's scores, moved onto this one's scale.")
    anchors: int
    smallest_detectable_fall: float | None
    can_tell: bool = Field(description="Whether it is long enough for a change to show.")
    basis: Basis

    @classmethod
    def from_watch(cls, watch: Watch) -> Self:
        return cls(
            metric=watch.metric.name,
            judge=watch.series.rater.name,
            n=watch.series.tally(ALWAYS).n,
            days=len(watch.series.days),
            bridged_days=len(watch.series.bridged_days),
            anchors=len(watch.anchors.values),
            smallest_detectable_fall=watch.detectable(),
            can_tell=watch.can_tell,
            basis=watch.basis,
        )


class DriftResult(Schema):
    changes: list[ExplainedChange]
    anchor_changes: list[LevelChange] = Field(description="Changes of the judge that only its anchors show.")
    segment_changes: list[SegmentChange] = Field(description="Falls within one segment, which the rest does not share.")
    incidents: list[IncidentRecord] = Field(description="Collapses that showed within hours.")
    failure_rises: list[FailureRise] = Field(description="Rises in judge errors or missing answers.")
    events: list[EventRecord] = Field(description="The changes, segment changes, incidents and rises, each event once.")
    loud_users: list[LoudUserNote] = Field(description="Single users whose many failures count as one.")
    switches: list[BridgedSwitch | JudgeSwitch]
    stalls: list[Stall]
    series: list[WatchedSeries]

    @classmethod
    def from_survey(cls, survey: Survey) -> Self:
        watches = survey.watches
        of_segments = [each for watch in watches for each in _segment_changes(watch)]
        incidents = [_incident(each, survey.events) for watch in watches for each in watch.incidents]
        changes = [_explained_change(watch, finding) for watch in watches for finding in watch.findings]
        return cls(
            changes=sorted(changes, key=lambda change: change.start),
            anchor_changes=[
                _level_change(watch, move, watch.hidden_sentence(move))
                for watch in watches
                for move in watch.hidden_judge_changes
            ],
            segment_changes=sorted(of_segments, key=lambda change: change.start),
            incidents=sorted(incidents, key=lambda incident: incident.start),
            failure_rises=[_rise(each) for each in survey.rises],
            events=_events(survey),
            loud_users=[each.note for watch in watches for each in watch.loud_users] + survey.failing_users,
            switches=_switches(watches),
            stalls=survey.stalls,
            series=[WatchedSeries.from_watch(watch) for watch in watches],
        )


def _events(survey: Survey) -> list[EventRecord]:
    every: list[Event | Rise] = [*reversed(survey.events), *survey.rises]
    return [EventRecord.from_event(event) for event in sorted(every, key=lambda each: each.start)]


def _level_change(watch: Watch, change: Change, summary: str) -> LevelChange:
    return LevelChange(
        metric=watch.metric.name,
        judge=watch.series.rater.name,
        start=date.fromordinal(change.start),
        detected=date.fromordinal(change.detected),
        before=change.before.value,
        after=change.after.value,
        before_interval=change.before.interval,
        after_interval=change.after.interval,
        n_before=change.before.n,
        n_after=change.after.n,
        category=change.category,
        gradual=change.gradual,
        summary=summary,
    )


def _explained_change(watch: Watch, finding: Finding) -> ExplainedChange:
    change = _level_change(watch, finding.change, finding.what)
    switch = drift_details.switch_at(watch.dataset, finding)
    return ExplainedChange(**dict(change), cause=finding.cause, evidence=finding.evidence, switch=switch)


def _segment_changes(watch: Watch) -> list[SegmentChange]:
    return [
        SegmentChange(**dict(_explained_change(watch, each)), segment=within.segment, end=within.end, rest=within.rest)
        for each in watch.segment_findings
        if (within := each.within)
    ]


def _incident(own: Incident, events: list[Event]) -> IncidentRecord:
    event = next((each for each in events if each.has(own)), Event((own,)))
    found = replace(own, start=event.start_of(own))
    return IncidentRecord(
        metric=found.series.metric.name,
        judge=found.series.rater.name,
        start=found.start,
        detected=found.detected,
        end=found.end,
        lasting=found.lasting,
        usual=found.usual,
        during=found.during,
        interval=found.interval,
        n=found.n,
        summary=found.what if event.kind == "incident" else event.what,
        told_as=event.kind,
    )


def _rise(found: Rise) -> FailureRise:
    return FailureRise(
        kind=found.kind,
        judge=found.judge,
        metrics=found.metrics,
        start=found.start,
        detected=found.detected,
        end=found.end,
        before=found.before,
        after=found.after,
        interval=found.interval,
        n=found.n,
        summary=found.what,
    )


def _switches(watches: list[Watch]) -> list[BridgedSwitch | JudgeSwitch]:
    """List each switch once, though the series on both of its sides know it."""
    return [
        _switch(each)
        for watch in watches
        for each in watch.switches
        if each.step or each.after is watch.series or not any(other.series is each.after for other in watches)
    ]


def _switch(found: Switch) -> JudgeSwitch:
    names = {"from_judge": found.before.rater.name, "to": found.after.rater.name}
    plain = JudgeSwitch(metric=found.after.metric.name, day=found.day, **names)
    if not (step := found.step):
        return plain
    shares = {name: with_interval(shift) for name, shift in step.shares.items()}
    level = with_interval(step.level) if step.level else None
    return BridgedSwitch(**dict(plain), step=level, share_steps=shares, n=step.n)
