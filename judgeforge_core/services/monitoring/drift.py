"""The history of all of a dataset's metrics, and what happened in it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.periods import ALWAYS, Period
from judgeforge_core.domain.reports import LoudUserNote
from judgeforge_core.services.analysis import bridging, levels, stretches
from judgeforge_core.services.analysis.bases import Traffic
from judgeforge_core.services.analysis.levels import Key, Series
from judgeforge_core.services.analysis.stretches import Stall, Stretch, Switch
from judgeforge_core.services.monitoring import (
    drift_details,
    events,
    failing_users,
    failures,
)
from judgeforge_core.services.monitoring.drift_watch import Watch
from judgeforge_core.services.monitoring.events import Event, Sign
from judgeforge_core.services.monitoring.failures import Rise
from judgeforge_core.services.monitoring.markers import Markers
from judgeforge_core.services.monitoring.problem_names import ProblemNames
from judgeforge_core.services.monitoring.segment_changes import Segments
from judgeforge_core.services.monitoring.sentences import drift as sentences
from judgeforge_core.services.runs import queue
from judgeforge_core.services.runs.queue import Backlog

JOINING_DAYS = 14  # more than the signs of one event lie apart


class History:
    """All of one dataset's series of first values, with what their watches share.

    With `since`, incidents that had ended by that day are not looked for. With `news_from`, neither are those that
    are too old to be part of an event that is news from that day on. Bridged series are on the scale of
    their present judge, or of the one in `onto`.
    """

    def __init__(
        self,
        dataset: Dataset,
        anchor_set: Dataset | None = None,
        since: date | None = None,
        *,
        names: ProblemNames | None = None,
        onto: Collection[Key] = (),
        news_from: date | None = None,
    ) -> None:
        self._since, self._news_from, self.names = since, news_from, names or ProblemNames.of(dataset)
        self.dataset, self.anchor_set, self.traffic = dataset, anchor_set, Traffic(dataset, ALWAYS)
        self._strays = levels.strays(dataset)
        every = levels.series(dataset, ALWAYS, first=True, without=self._strays)
        self._unjoined = self.names.given_to(one for one in every if one.metric.spec.type != "text")
        self.bridges = bridging.Bridges(dataset)
        self.series = self.bridges.join(self._unjoined, onto=onto)
        self._watches: dict[Key, Watch] = {}

    @cached_property
    def incidents_since(self) -> date | None:
        if not self._news_from:
            return self._since
        # A change that is detected late may have begun with an incident, and a segment's fall takes in all of its time.
        reach = timedelta(days=JOINING_DAYS)
        found = [each for watch in self.reported for each in (*watch.findings, *watch.segment_findings)]
        lately = self._news_from - reach
        starts = [
            each.start
            for each in found
            if each.detected >= lately or (each.within and (each.within.end or date.max) >= lately)
        ]
        return min([self._news_from, *starts]) - reach

    @cached_property
    def replaced(self) -> list[Series]:
        """The judges whose days another carries on. Each is shown only when it is asked for."""
        return bridging.left_behind(self.series, self._unjoined)

    @cached_property
    def joined_current_scores(self) -> list[Series]:
        return self.bridges.join(self.traffic.current_scores, onto={one.key for one in self.series})

    @cached_property
    def stretches(self) -> list[Stretch]:
        return stretches.find(self.dataset, self.series, every_scale=True)

    @cached_property
    def switches(self) -> list[Switch]:
        found = stretches.switches(self.stretches) + self.bridges.switches(self.series, self._unjoined)
        return sorted(found, key=lambda switch: switch.day)

    @cached_property
    def stalls(self) -> list[Stall]:
        return stretches.stalls(self.dataset, self.names.given_to(self.traffic.current_scores))

    def last_days(self, metric_id: int) -> list[date]:
        """List the day on which each judge that speaks for this metric last judged, with or without success."""
        speaking = {stretch.series.rater.name for stretch in self.stretches} | {each.judge for each in self.stalls}
        own = (one for one in self.traffic.current_scores if one.metric.id == metric_id and one.rater.name in speaking)
        return [max(one.days.keys() - self._strays, default=date.min) for one in own] or [date.min]

    @cached_property
    def markers(self) -> Markers:
        return Markers(self.dataset, self._unjoined, self.names.fixes)

    def watch(self, series: Series) -> Watch:
        if series.key not in self._watches:
            self._watches[series.key] = Watch(self, series)
        return self._watches[series.key]

    @property
    def reported(self) -> list[Watch]:
        """The watches of the judges that speak, or once spoke, for each metric."""
        return [self.watch(stretch.series) for stretch in self.stretches]

    @cached_property
    def segments(self) -> Segments:
        return Segments(self.dataset, self._unjoined)

    @cached_property
    def events(self) -> list[Event]:
        """What happened in the reported judges' stretches, each thing once, the latest first."""
        return events.join(
            sign
            for stretch in self.stretches
            for sign in self.watch(stretch.series).signs
            if stretch.days and events.first_day(sign) <= max(stretch.days)
        )

    @cached_property
    def rises(self) -> list[Rise]:
        """The rises in judge errors and missing answers, the latest first."""
        return failures.find(self.dataset, self.traffic.current_scores)[::-1]

    @cached_property
    def stuck(self) -> Backlog | None:
        return queue.stuck_backlog(self.dataset, queue.waiting())

    def events_of(self, watches: Sequence[Watch]) -> list[Event]:
        """List the events that these watches saw, with those that only a judge who is not reported saw."""
        signs = [sign for watch in watches for sign in watch.signs]
        told = [event for event in self.events if any(map(event.has, signs))]
        others = [own for own in events.join(signs) if not any(e.has(sign) for e in told for sign in own.signs)]
        return sorted([*told, *others], key=lambda event: event.start, reverse=True)

    def when_detected(self, sign: Sign) -> str:
        seen = self.events_of([self.watch(sign.series)])
        own = events.detected_on(sign)
        return sentences.when_detected(next((event.detected for event in seen if event.has(sign)), own), own)

    def events_in(self, period: Period) -> list[Event]:
        return [event.told_in(period) for event in self.events if event.is_news_in(period)]

    def rises_in(self, period: Period) -> list[Rise]:
        return [rise for rise in self.rises if rise.is_in(period)]

    def headline(self, period: Period = ALWAYS) -> str:
        return sentences.headline(self, period)


@dataclass(frozen=True)
class Survey:
    """All that was found in a dataset, or for one of its metrics or judges."""

    watches: list[Watch]
    stalls: list[Stall]
    rises: list[Rise]
    failing_users: list[LoudUserNote]
    events: list[Event]

    def told_under(self, watch: Watch) -> list[str]:
        """Word a series' events, the earliest first. Each is told under one series, to which the others refer."""
        shown, said = {each.series.key for each in self.watches}, []
        for event in reversed(self.events):
            signs = [sign for sign in event.one_sign_a_metric if sign.series.key in shown]
            for sign in (each for each in signs if each.series.key == watch.series.key):
                if sign is signs[0]:
                    said.append(wording.sentences(event.in_full, drift_details.switch_at(watch.dataset, event.lead)))
                else:
                    said.append(sentences.told_under(signs[0].series, event.beside_the_lead(sign)))
        return said


def survey(
    dataset: Dataset, metric: str | None = None, judge: str | None = None, anchor_set: Dataset | None = None
) -> Survey:
    history = History(dataset, anchor_set)
    offered = [*history.series, *history.replaced] if judge else history.series
    watches = [history.watch(one) for one in levels.narrowed(offered, metric, judge)]
    current = levels.narrowed(history.traffic.current_scores, metric, judge)
    return Survey(
        watches=watches,
        stalls=stretches.stalls(dataset, current),
        rises=failures.find(dataset, current),
        failing_users=failing_users.notes(dataset, current),
        events=history.events_of(watches),
    )
