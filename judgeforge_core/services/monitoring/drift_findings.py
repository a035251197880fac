"""A lasting change with its cause."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from judgeforge_core.domain.periods import Period
from judgeforge_core.services.analysis.levels import Series
from judgeforge_core.services.monitoring.markers import Marker
from judgeforge_core.services.monitoring.segment_changes import SegmentChange
from judgeforge_core.services.monitoring.sentences import drift as sentences
from judgeforge_core.stats.cause import Attribution
from judgeforge_core.stats.changes import Change

Cause = Literal["product", "judge", "both", "definition", "unknown"]


@dataclass(frozen=True, kw_only=True)
class Finding:
    series: Series
    change: Change
    attribution: Attribution
    near: list[Marker]
    anchors_saw_edit: bool
    within: SegmentChange | None = None  # set for a fall of one segment alone
    own_fix: date | None = None  # when a fix was shipped, near its start, for the problem that the metric tracks
    with_fix: "Finding | None" = None  # a problem's fall at its fix, with which this metric got better
    outlasts_week: bool = False  # it is told for a week, and later answers have moved its new level

    @property
    def start(self) -> date:
        return date.fromordinal(self.change.start)

    @property
    def detected(self) -> date:
        return date.fromordinal(self.change.detected)

    @property
    def judge(self) -> str:
        """Who scored the answers after it. Across a bridged switch, that may be an earlier judge than the series'."""
        return self.series.judged_from(self.detected).rater.name

    @property
    def periods(self) -> tuple[Period, Period]:
        """The days of the old level, and of the new one."""
        before, after = (
            Period(*map(date.fromordinal, (s.first, s.last))) for s in (self.change.before, self.change.after)
        )
        return before, after

    @property
    def edits(self) -> list[Marker]:
        return [marker for marker in self.near if marker.is_edit]

    @property
    def releases(self) -> list[Marker]:
        """The releases and fixes that can have caused it, and so none from after its start."""
        return [marker for marker in self.near if marker.kind == "release" and marker.day <= self.start]

    @property
    def is_fall_at_fix(self) -> bool:
        """Whether a problem became rarer when its own fix was shipped."""
        return self.own_fix is not None and self.is_worse is False

    @property
    def cause(self) -> Cause:
        """An edit at that time explains it, unless anchors judged on both sides of the edit did not move."""
        harmless = self.attribution.cause == "product" and self.anchors_saw_edit
        return "definition" if self.edits and not harmless else self.attribution.cause

    @property
    def is_worse(self) -> bool | None:
        metric, category = self.series.metric.spec, self.change.category
        if not metric.has_direction:
            return None
        return (self.change.shift < 0) == (category in metric.good if category else metric.higher_is_better)

    @property
    def what(self) -> str:
        return sentences.what_changed(self)

    @property
    def in_brief(self) -> str:
        return sentences.in_brief(self)

    @property
    def evidence(self) -> str:
        return sentences.evidence(self)
