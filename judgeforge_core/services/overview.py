"""How each bot is doing over a period."""

from dataclasses import dataclass

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.periods import Period
from judgeforge_core.services import datasets, levels, monitors, phrases, queue
from judgeforge_core.services.levels import Difference, Level, Series
from judgeforge_core.services.queue import Backlog, Waiting
from judgeforge_core.settings import zone
from judgeforge_core.store import calls
from judgeforge_core.store.calls import Spend


@dataclass(frozen=True)
class MetricState:
    series: Series
    now: Level
    before: Level
    change: Difference | None
    on_older_scale: int  # scores in the period that are left out, since their scale differs

    @property
    def only_skipped(self) -> bool:
        """Every item lacks the reference or context that the metric needs."""
        return bool(self.now.skipped) and not (self.now.n or self.now.failed or self.before.n)

    @property
    def moved(self) -> str | None:
        """'better' or 'worse' when the change is beyond chance."""
        if not (self.change and self.change.clear):
            return None
        metric = self.series.metric.spec
        return "better" if (self.change.value > 0) == (metric.goodness(metric.max) == 1) else "worse"


@dataclass(frozen=True)
class Overview:
    dataset: Dataset
    period: Period
    metrics: list[MetricState]
    raters: list[str]
    backlog: Backlog
    spend: Spend

    @property
    def scored(self) -> int:
        """Items, going by the metric that has the most."""
        return max((state.now.n for state in self.metrics), default=0)

    @property
    def headline(self) -> str:
        if not self.scored:
            return "No answer was scored in this period."
        if not any(state.change for state in self.metrics):
            return f"{self.scored:,} scored, with no period before to compare with."
        return f"{self.moves} than in the period before." if self.moves else "No metric moved beyond chance."

    @property
    def moves(self) -> str:
        """Such as 'a and b are worse, and c is better'. Empty when no metric moved beyond chance."""
        ways = {way: [s.series.metric.name for s in self.metrics if s.moved == way] for way in ("worse", "better")}
        return ", and ".join(
            f"{phrases.listed(names)} {'are' if names[1:] else 'is'} {way}" for way, names in ways.items() if names
        )

    @property
    def failed(self) -> int:
        return sum(state.now.failed for state in self.metrics)


def bots() -> list[Dataset]:
    """The datasets of live traffic, and any other that a monitor watches."""
    watched = {monitor.dataset_id for monitor in monitors.listing()}
    return [dataset for dataset in datasets.listing() if dataset.kind == "live" or dataset.id in watched]


def of_all(period: Period, waiting: list[Waiting]) -> list[Overview]:
    return [of(dataset, period, waiting=waiting) for dataset in bots()]


def of(
    dataset: Dataset,
    period: Period,
    segment: str = "",
    rater: str | None = None,
    *,
    waiting: list[Waiting] | None = None,
) -> Overview:
    """Backlog and spend are the whole dataset's, whatever the segment."""
    every = levels.series(dataset, Period(period.before.first, period.last), segment)
    wanted = levels.narrowed(every, None, rater)
    states = []
    for one in levels.leading(dataset, wanted):
        now, before = one.level(period), one.level(period.before)
        others = [o for o in wanted if (o.metric.id, o.rater.id) == (one.metric.id, one.rater.id) and o is not one]
        left_out = sum(other.tally(period).n for other in others)
        states.append(MetricState(one, now, before, levels.difference(before, now), left_out))
    return Overview(
        dataset,
        period,
        states,
        list(dict.fromkeys(one.rater.name for one in every)),
        queue.backlog_of(dataset, queue.waiting() if waiting is None else waiting),
        calls.spend_between(dataset.id, *period.bounds(zone())),
    )
