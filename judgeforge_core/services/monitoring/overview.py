"""How each bot is doing over a period."""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, permutations

from judgeforge_core import wording
from judgeforge_core.domain.basis import Basis
from judgeforge_core.domain.costs import Spend
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.levels import Difference, Level
from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.reports import BotErrors, LoudUserNote
from judgeforge_core.services.analysis import bridging, levels, period_change, stretches
from judgeforge_core.services.analysis.bases import Traffic
from judgeforge_core.services.analysis.levels import Series
from judgeforge_core.services.analysis.period_change import Compared
from judgeforge_core.services.analysis.stretches import Stall, Switch
from judgeforge_core.services.analysis.unit_days import ByUnit, UnitDays
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.catalog.feedback import has_thumbs
from judgeforge_core.services.monitoring import bot_errors, failing_users, feedback, loud_users, troubles
from judgeforge_core.services.monitoring.drift import History
from judgeforge_core.services.monitoring.events import Event
from judgeforge_core.services.monitoring.failures import Rise
from judgeforge_core.services.monitoring.feedback import Thumbs
from judgeforge_core.services.monitoring.problem_names import ProblemNames
from judgeforge_core.services.monitoring.sentences import bots as sentences
from judgeforge_core.services.runs import monitors, queue
from judgeforge_core.services.runs.queue import Backlog, Waiting
from judgeforge_core.settings import zone
from judgeforge_core.store import calls

MOST_TOLD = 2  # of the events, and of the rises
LEAST_COMPARED = 30  # scores in each period, below which finding no change says little


@dataclass(frozen=True, kw_only=True)
class MetricState:
    series: Series
    now: Level
    before: Level
    change: Difference | None  # its interval allows for the other metrics of the overview
    days: UnitDays
    on_older_scale: int  # scores in the period that are left out, since their scale differs
    by_other_judges: int
    traffic: Traffic
    shared: bool  # another judge has a stretch of this metric too
    switches: list[Switch]  # the bridged ones, in this period or the one before

    @cached_property
    def basis(self) -> Basis:
        return self.traffic.basis(self.series, other_version=self.on_older_scale, other_judge=self.by_other_judges)

    @property
    def name(self) -> str:
        return f"{self.series.title} by {self.series.rater.name}" if self.shared else self.series.title

    @property
    def bridging(self) -> str:
        return stretches.describe_steps(self.series, self.switches)

    @property
    def explorer(self) -> dict[str, object]:
        """The parameters with which the Explorer page lists its items."""
        period = self.traffic.period
        about = {"metric": self.series.metric.name, "judge": self.series.rater.name}
        return {**about, "where": self.traffic.segment or None, "from": period.first, "to": period.last}

    @property
    def only_skipped(self) -> bool:
        """Every item lacks the reference or context that the metric needs."""
        return bool(self.now.skipped) and not (self.now.n or self.now.failed or self.before.n)

    @property
    def goodness(self) -> float:
        """Its level from 0, the worst of its scale, to 1. Only for a metric that has a level."""
        assert self.now.value is not None
        return self.series.metric.spec.goodness(self.now.value)

    @property
    def moved(self) -> str | None:
        """'better' or 'worse' when the change is beyond chance."""
        if not (self.change and self.change.clear):
            return None
        metric = self.series.metric.spec
        return "better" if (self.change.value > 0) == (metric.goodness(metric.max) == 1) else "worse"


@dataclass(frozen=True, kw_only=True)
class Overview:
    dataset: Dataset
    period: Period
    segment: str
    metrics: list[MetricState]
    raters: list[str]
    backlog: Backlog
    spend: Spend
    scored: int  # items, going by the metric that has the most
    switches: list[Switch]  # in this period or the one before
    stalls: list[Stall]
    rater: str | None  # the one that was asked for
    compared_thumbs: tuple[ByUnit, Compared] | None
    archived: list[str]  # the metrics that have scores in the period, and are left out since they are archived

    @cached_property
    def history(self) -> History:
        return troubles.history_for(self.dataset, self.period)

    @cached_property
    def events(self) -> list[Event | Rise]:
        """Those of all traffic, so a segment has none."""
        return [] if self.segment else troubles.latest(self.history, self.period)

    @property
    def told(self) -> list[Event | Rise]:
        by_kind = ([each for each in self.events if isinstance(each, kind)] for kind in (Event, Rise))
        return [each for alike in by_kind for each in alike[:MOST_TOLD]]

    @property
    def comparison(self) -> str:
        """Against the period before. It may be empty beside an event."""
        return sentences.overview_headline(self)

    @property
    def headline(self) -> str:
        return wording.sentences(*(each.what for each in self.told), self.comparison)

    @cached_property
    def bot_errors(self) -> BotErrors | None:
        return bot_errors.count(self.dataset, self.period, self.segment)

    @cached_property
    def loud_users(self) -> list[LoudUserNote]:
        failing = [] if self.segment else failing_users.of_period(self.dataset, self.period)
        return loud_users.notes([each.days for each in self.metrics], self.period) + failing

    @cached_property
    def thumbs(self) -> Thumbs | None:
        if not self.compared_thumbs:
            return None
        return feedback.summarise(self.dataset, self.period, self.segment, self.rater, *self.compared_thumbs)

    @property
    def unit(self) -> str:
        """What `scored` counts: conversations if the metric with the most scores is of those."""
        most = max(self.metrics, key=lambda each: (each.now.n, each.series.metric.spec.scope == "turn"), default=None)
        return wording.unit(most.series.metric.spec) if most else "answer"

    @property
    def too_early(self) -> list[MetricState]:
        """The metrics whose level cannot be called steady, the weakest first.

        They have no period before. Or all have so few scores that only a collapse would show.
        """
        rated = [each for each in self.metrics if each.now.value is not None]
        if any(each.moved or min(each.now.n, each.before.n) >= LEAST_COMPARED for each in rated):
            rated = [each for each in rated if not each.change]
        return sorted(rated, key=lambda each: each.goodness)

    @property
    def failed(self) -> int:
        return sum(state.now.failed for state in self.metrics)


def bots() -> list[Dataset]:
    """The datasets of live traffic, and any other that a monitor watches."""
    watched = {monitor.dataset_id for monitor in monitors.listing()}
    return [dataset for dataset in datasets.listing() if dataset.kind == "live" or dataset.id in watched]


def unequal_samples(dataset: Dataset) -> str:
    """Say so if one judge's monitors take different shares of their traffic, since a level counts each score once."""
    sampling = [each.spec for each in monitors.listing(dataset) if each.spec.enabled and each.spec.sample]
    for more, less in permutations(sampling, 2):
        if more.rater == less.rater and more.sample > less.sample and not set(more.tags) <= set(less.tags):
            return sentences.unequal_samples(more.tags)
    return ""


def is_bot(dataset: Dataset) -> bool:
    return dataset.kind == "live" or bool(monitors.listing(dataset))


def summarise(
    dataset: Dataset,
    period: Period,
    segment: str = "",
    rater: str | None = None,
    *,
    waiting: list[Waiting] | None = None,
    names: ProblemNames | None = None,
) -> Overview:
    """Sum up a bot's period beside the one before. Backlog and spend are the whole dataset's, whatever the segment."""
    traffic = Traffic(dataset, period, segment)
    every = (names or ProblemNames.of(dataset)).given_to(traffic.with_period_before.current_scores)
    bridges = bridging.Bridges(dataset)
    joined = bridges.join_period(every, segment)
    bridged = [each for each in bridges.switches(joined, every) if period.before.first <= each.day <= period.last]
    wanted = levels.narrowed([*joined, *bridging.left_behind(joined, every)] if rater else joined, None, rater)
    found = stretches.find(dataset, wanted)
    read = period_change.read_days(dataset, [stretch.series for stretch in found], period, segment)
    thumbs = feedback.read_days(dataset, period, segment)
    changes = period_change.compare_days([*read, thumbs] if thumbs else read, period)
    compared = {days.series.key: (days, change) for days, change in zip(read, changes, strict=False)}
    states, scored = [], 0
    for _, of_metric in groupby((stretch.series for stretch in found), key=lambda one: one.metric.id):
        shown = list(of_metric)
        metric = shown[0].metric
        older = [one for one in wanted if one.metric.id == metric.id and one.metric.version_id != metric.version_id]
        by_any = traffic.scored_by_any(shown)
        for one in shown:
            days, (now, before, change) = compared[one.key]
            left_out = sum(other.tally(period).n for other in older if other.rater.id == one.rater.id)
            states.append(
                MetricState(
                    series=one,
                    now=now,
                    before=before,
                    change=change,
                    days=days,
                    on_older_scale=left_out,
                    by_other_judges=by_any - now.n,
                    traffic=traffic,
                    shared=len(shown) > 1,
                    switches=[each for each in bridged if each.concerns(one)],
                )
            )
        on_older = [one for one in older if one.tally(period).n]
        scored = max(scored, traffic.scored_by_any(shown + on_older) if on_older else by_any)
    return Overview(
        dataset=dataset,
        period=period,
        segment=segment,
        metrics=states,
        raters=list(dict.fromkeys(one.rater.name for one in every)),
        backlog=queue.backlog_of(dataset, queue.waiting() if waiting is None else waiting),
        spend=calls.spend_between(dataset.id, *period.bounds(zone())),
        scored=scored,
        switches=stretches.switches(found) + [each for state in states for each in state.switches],
        stalls=stretches.stalls(dataset, levels.narrowed(every, None, rater)),
        rater=rater,
        compared_thumbs=(thumbs, changes[-1]) if thumbs else None,
        archived=list(dict.fromkeys(one.title for one in wanted if one.metric.archived and one.tally(period).n)),
    )


def thumbs_of(dataset: Dataset, period: Period) -> Thumbs | None:
    """Sum up the thumbs alone. Whether they moved depends on the metrics that are looked at with them."""
    return summarise(dataset, period).thumbs if has_thumbs(dataset) else None
