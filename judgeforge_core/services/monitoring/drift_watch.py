"""Where one metric's level changed for good, and whether the product, the judge or a definition did it."""

import math
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING

from judgeforge_core.domain.basis import Basis
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.periods import Period
from judgeforge_core.services.analysis import stretches, unit_days
from judgeforge_core.services.analysis.levels import Key, Series
from judgeforge_core.services.analysis.stretches import Stall, Switch
from judgeforge_core.services.monitoring import (
    anchors,
    daily,
    events,
    incidents,
    loud_users,
)
from judgeforge_core.services.monitoring.anchors import AnchorLog
from judgeforge_core.services.monitoring.drift_findings import Finding
from judgeforge_core.services.monitoring.events import Sign
from judgeforge_core.services.monitoring.incidents import Incident
from judgeforge_core.services.monitoring.loud_users import LoudUser
from judgeforge_core.services.monitoring.markers import Marker
from judgeforge_core.services.monitoring.segment_changes import SegmentChange, SegmentDay
from judgeforge_core.services.monitoring.sentences import drift as sentences
from judgeforge_core.settings import today, zone
from judgeforge_core.stats.anchor_changes import anchor_changes
from judgeforge_core.stats.cause import LEAST_ANCHORS, cause_of
from judgeforge_core.stats.change_scan import FIRST_DAYS, LASTING_DAYS
from judgeforge_core.stats.changes import Change, Drift
from judgeforge_core.stats.detectable import detectable_fall

if TYPE_CHECKING:
    from judgeforge_core.services.monitoring.drift import History

# The start of a change is itself an estimate, and the less sure the longer the change took to show.
NEAR_DAYS, FARTHEST_DAYS = 2, 7
RECENT_DAYS = 14


class Watch:
    """One series over its whole history. Each item counts with its first value, on the day of the answer."""

    def __init__(self, history: "History", series: Series) -> None:
        self.dataset, self.traffic, self.series, self._history = history.dataset, history.traffic, series, history
        self._anchor_logs: dict[Key, AnchorLog] = {}
        self.metric: Metric = series.metric.spec
        self._by_unit = unit_days.read(self.dataset, [series], first=True)[0]
        self.charts, self.changes = daily.detect_in(self._by_unit)

    @property
    def can_tell(self) -> bool:
        """Whether it is long enough for a change to show."""
        return len(self.series.days) >= FIRST_DAYS + LASTING_DAYS

    @property
    def calm(self) -> str:
        """What to say when it has no change."""
        return sentences.no_change(len(self.series.days), can_tell=self.can_tell)

    @cached_property
    def basis(self) -> Basis:
        own_days = self.series.days
        others = (one.series.days.items() for one in self.other_stretches)
        elsewhere = sum(tally.n for days in others for day, tally in days if day not in own_days)
        joined = self._history.joined_current_scores if self.series.parts else []
        current = next((one for one in joined if one.key == self.series.key), self.current)
        return self.traffic.basis(self.series, current, other_judge=elsewhere)

    @property
    def current(self) -> Series:
        """The same items' current scores."""
        nothing = Series(self.series.metric, self.series.rater)
        return next((one for one in self.traffic.current_scores if one.key == self.series.key), nothing)

    @property
    def switches(self) -> list[Switch]:
        return [each for each in self._history.switches if each.concerns(self.series)]

    @property
    def bridging(self) -> str:
        """Tell its bridged switches with their steps, and which days they move."""
        return stretches.describe_steps(self.series, self.switches)

    @property
    def other_stretches(self) -> list["Watch"]:
        """Those of the judges that it took over from, or gave way to, without a bridge."""
        sides = {one.key: one for each in self.switches if not each.step for one in (each.before, each.after)}
        return [self._history.watch(one) for key, one in sides.items() if key != self.series.key]

    @cached_property
    def markers(self) -> list[Marker]:
        switches = [Marker(each.day, "switch", str(each)) for each in self.switches]
        found = set(self._history.markers.of(self.series.own) + switches)
        for earlier in (part.series for part in self.series.parts if part.is_bridged):
            found |= {each for each in self._history.markers.of(earlier) if each.day <= max(earlier.days)}
        return sorted(found)

    @property
    def anchors(self) -> AnchorLog:
        return self._anchors_of(self.series)

    def anchors_at(self, change: Change) -> AnchorLog:
        """Give the anchors of the judge that saw a change. No step holds for anchors, so they are never bridged."""
        logs = [self._anchors_of(self.series.judged_from(date.fromordinal(change.start))), self.anchors]
        # After history was judged again, only the earlier judge has anchors from those days.
        logs += [self._anchors_of(each.before) for each in self.switches if each.step]
        return next((log for log in logs if log.days and log.days[0] < change.start <= log.days[-1]), logs[0])

    def _anchors_of(self, series: Series) -> AnchorLog:
        if series.key not in self._anchor_logs:
            self._anchor_logs[series.key] = anchors.log_for(self.dataset, series, self._history.anchor_set)
        return self._anchor_logs[series.key]

    @cached_property
    def findings(self) -> list[Finding]:
        return [self._explain(change) for change in self.changes]

    @cached_property
    def segment_findings(self) -> list[Finding]:
        return [self._explain(each.change, each) for each in self._history.segments.changes(self.series)]

    @cached_property
    def incidents(self) -> list[Incident]:
        return incidents.find(self.dataset, self.series, self._history.incidents_since)

    @cached_property
    def loud_users(self) -> list[LoudUser]:
        return loud_users.find(self._by_unit)

    @property
    def signs(self) -> list[Sign]:
        """What all detectors found."""
        return [*self.findings, *self.segment_findings, *self.incidents]

    def days_of(self, segment: str) -> list[SegmentDay]:
        return self._history.segments.days(self.series, segment)

    def _explain(self, change: Change, within: SegmentChange | None = None) -> Finding:
        log = self.anchors_at(change)
        attribution = cause_of(change, log.days, log.matrix(change.category), self.metric.min, self.metric.max)
        reach = min(max(change.detected - change.start, NEAR_DAYS), FARTHEST_DAYS)
        # Across a gap in the traffic, anything since the old level's last day may be the cause.
        since = min(change.start - reach, change.before.last)
        return Finding(
            series=self.series,
            change=change,
            attribution=attribution,
            near=[marker for marker in self.markers if since <= marker.day.toordinal() <= change.start + reach],
            anchors_saw_edit=log.would_show_edit(change.before.first, change.after.last),
            within=within,
            own_fix=self._fix_at(change),
        )

    def _fix_at(self, change: Change) -> date | None:
        """Find the day near a change on which a fix was shipped for the problem that this metric tracks."""
        own = (fix for fix in self._history.names.fixes if fix.metric_id == self.series.metric.id)
        days = (fix.shipped_at.astimezone(zone()).date() for fix in own)
        first, last = min(change.start - FARTHEST_DAYS, change.before.last), change.start + events.SAME_METRIC_DAYS
        near = [day for day in days if first <= day.toordinal() <= last]
        return min(near, key=lambda day: abs(day.toordinal() - change.start), default=None)

    @cached_property
    def anchor_drift(self) -> Drift | None:
        if not (self.metric.has_direction and len(self.anchors.values) >= LEAST_ANCHORS):
            return None
        higher = self.metric.goodness(self.metric.max) == 1
        return anchor_changes(
            self.anchors.days,
            self.anchors.matrix(),
            self.metric.min,
            self.metric.max,
            higher_is_better=higher,
        )

    @property
    def hidden_judge_changes(self) -> list[Change]:
        """The anchors moved while the traffic did not, which can mean that a kinder judge hides a worse product."""
        known = [each.start for each in self.changes] + [m.day.toordinal() for m in self.markers if m.is_edit]
        moves = self.anchor_drift.changes if self.anchor_drift else ()
        return [move for move in moves if all(abs(move.start - day) > 2 * NEAR_DAYS for day in known)]

    def hidden_sentence(self, move: Change) -> str:
        return sentences.hidden_judge_change(self.series, move)

    @property
    def is_running(self) -> bool:
        """False for a judge that has given way to another, or gives only errors."""
        return not self.stall and max(self.series.days) >= max(self._history.last_days(self.series.metric.id))

    @property
    def stall(self) -> Stall | None:
        own = (self.metric.name, self.series.rater.name)
        return next((each for each in self._history.stalls if (each.metric, each.judge) == own), None)

    def detectable(self, until: date | None = None) -> float | None:
        """Find the smallest lasting turn for the worse that the volume of the two weeks up to `until` could show."""
        until = until or max(self.series.days)
        days = [day for day, tally in self.series.days.items() if tally.n and day <= until]
        if not (self.series.tally(Period.ending(until, RECENT_DAYS)).n and self.metric.has_direction):
            return None
        # Days on both sides of a step would give a level that never was, and the step as the items' spread.
        steps = [date.fromordinal(each.start) for each in self.changes if each.start <= until.toordinal()]
        recent = self.series.tally(Period(max([Period.ending(until, RECENT_DAYS).first, *steps]), until))
        history, mean = (until - days[0]).days + 1, recent.total / recent.n
        deviation = math.sqrt(max(recent.squares / recent.n - mean**2, 0)) if self.metric.type == "numeric" else None
        worth = sum(each.n for each in self._by_unit.counted() if each.day in Period.ending(until, RECENT_DAYS))
        return detectable_fall(
            worth / min(history, RECENT_DAYS),
            mean,
            self.metric.min,
            self.metric.max,
            deviation=deviation,
            wobble=self.charts[None].wobble if None in self.charts else None,
            baseline_days=min(history, 30),
            higher_is_better=self.metric.goodness(self.metric.max) == 1,
        )

    def sensitivity(self, until: date | None = None) -> str:
        """Say how large a turn for the worse could show, or why none could."""
        last = max(self.series.days)
        if not self.metric.has_direction:
            return ""
        is_quiet = self.dataset.kind == "live" and last not in Period.ending(today(), RECENT_DAYS)
        if not self.is_running and (until is None or until > last):
            return sentences.stopped_scoring(self.series.rater.name, last)
        return sentences.sensitivity(self.metric, self.detectable(until), last if is_quiet and not until else None)
