"""Anchors: a frozen set that is judged again each day. If their scores move, the judge has moved."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from judgeforge_core.domain.costs import CostEstimate
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.errors import UserError
from judgeforge_core.domain.metrics import Metric, Value
from judgeforge_core.domain.monitors import StoredMonitor
from judgeforge_core.domain.runs import Plan
from judgeforge_core.services.analysis import load_ratings
from judgeforge_core.services.analysis.levels import Series
from judgeforge_core.services.analysis.ratings_table import Floats
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.runs import monitors, runs
from judgeforge_core.services.runs.costs import expected_cost_of_chosen
from judgeforge_core.settings import today
from judgeforge_core.stats.cause import LEAST_ANCHORS
from judgeforge_core.store import anchors as anchor_store
from judgeforge_core.store import runs as run_store
from judgeforge_core.store.postgres import db
from judgeforge_core.store.selection import of_revisions

# Of the default monitor's anchors: the most of its budget that they take, and the days without traffic that stop them.
BUDGET_SHARE = 0.5
REST_AFTER_DAYS = 7


@dataclass(frozen=True, kw_only=True)
class DailyCheck:
    cost: CostEstimate
    cut_by_budget: bool
    resting: bool  # until the next item comes


@dataclass(frozen=True)
class AnchorLog:
    """Each anchor's value on each day (as ordinals) on which it was judged."""

    metric: Metric
    days: list[int]
    values: list[dict[int, Value]]
    # By day, the run, or for imported verdicts the versions that they were imported under.
    asked_with: dict[int, str] = field(default_factory=dict)

    def would_show_edit(self, first: int, last: int) -> bool:
        """Whether the anchors were asked in more than one way on these days. A history imported in one go was not."""
        return len({way for day, way in self.asked_with.items() if first <= day <= last}) > 1

    def matrix(self, category: str | None = None) -> Floats:
        """Anchors by days, with NaN for a gap. For a category, 1 where it was the value."""

        def number(value: Value | None) -> float | None:
            return None if value is None else float(value == category) if category else self.metric.number(value)

        rows = [[number(anchor.get(day)) for day in self.days] for anchor in self.values]
        return np.array(rows, dtype=float).reshape(len(self.values), len(self.days))

    def transitions(self, before: range, after: range) -> tuple[list[str], list[list[int]]]:
        """The labels, and the anchors by their commonest label before (rows) and after."""
        moves: Counter[tuple[str, str]] = Counter()
        for anchor in self.values:
            sides = [[self.metric.bucket(v) for day, v in anchor.items() if day in days] for days in (before, after)]
            if all(sides):
                moves[Counter(sides[0]).most_common(1)[0][0], Counter(sides[1]).most_common(1)[0][0]] += 1
        buckets = [self.metric.bucket(grade) for grade in self.metric.grades] or sorted(
            {b for m in moves for b in m}, key=float
        )
        labels = [self.metric.show(grade) for grade in self.metric.grades] or buckets
        return labels, [[moves[old, new] for new in buckets] for old in buckets]


def log_for(dataset: Dataset, series: Series, named: Dataset | None = None) -> AnchorLog:
    """Load the anchors' values from the dataset that is named, else from those of the dataset's monitors."""
    key = (series.metric.id, series.metric.schema_version, series.rater.id)
    for source in [named] if named else sets_of(dataset):
        found = anchor_store.anchor_verdicts(source.id, *key, only_checks=True)
        if not found and source.id != dataset.id:
            found = anchor_store.anchor_verdicts(source.id, *key, only_checks=False)
        by_anchor: dict[int, dict[int, Value]] = {}
        for row in found:
            by_anchor.setdefault(row.anchor, {})[row.day.toordinal()] = row.value
        if by_anchor:
            asked_with = {row.day.toordinal(): row.asked_with for row in found}
            return AnchorLog(series.metric.spec, sorted(asked_with), list(by_anchor.values()), asked_with)
    return AnchorLog(series.metric.spec, [], [])


def sets_of(dataset: Dataset) -> list[Dataset]:
    """The datasets that its monitors take their anchors from."""
    named = [each.spec.anchors for each in monitors.listing(dataset) if each.spec.anchors]
    return [found for name in named if (found := datasets.find(name))]


def sources_for(plan: Plan) -> list[Dataset]:
    """The golden sets that are labelled on any of its metrics, and so hold items of the right kind."""
    names = {metric.name for metric in plan.metrics}
    golden = (each for each in datasets.listing() if each.kind == "golden" and not each.simulated)
    return [each for each in golden if names & load_ratings.labelled_metrics(each).keys()][::-1]


def daily_cost(source: Dataset, plan: Plan, count: int) -> CostEstimate:
    chosen = anchor_store.anchor_candidates(source.id, count, first=source.kind == "live")
    return expected_cost_of_chosen(of_revisions([row.id for row in chosen]), plan, fresh=True)


def daily_check(monitor: StoredMonitor) -> DailyCheck | None:
    """Tell what the monitor's anchors cost on a day on which all are judged. None if it checks none."""
    source = datasets.find(monitor.spec.anchors) if monitor.spec.anchors else None
    if not source or source.simulated or not monitor.spec.enabled:
        return None
    try:
        plan = monitors.plan_of(monitor)
    except UserError:
        return None
    chosen = _choose(monitor, source)
    within = _within_budget(monitor, plan, source, list(chosen.values()))
    return DailyCheck(
        cost=expected_cost_of_chosen(of_revisions(within), plan, fresh=True),
        cut_by_budget=len(within) < len(chosen),
        resting=_is_resting(monitor, source),
    )


def check_today() -> int:
    """Queue each monitor's anchors, once a day and within its budget. Gives the number of runs started."""
    started = 0
    for monitor, plan in monitors.working():
        source = datasets.find(monitor.spec.anchors) if monitor.spec.anchors else None
        key = f"anchor:{monitor.id}:{today()}"
        if not source or source.simulated or run_store.with_key(key) or _is_resting(monitor, source):
            continue
        with db.transaction():
            chosen = _choose(monitor, source)
            anchor_store.freeze_anchors(monitor.id, chosen)
            if _is_sparing(monitor, source):
                paid_for = anchor_store.paid_for_on(list(chosen), today())
                chosen = {item: revision for item, revision in chosen.items() if item not in paid_for}
            if not (due := _within_budget(monitor, plan, source, list(chosen.values()))):
                continue
            monitors.cancel_anchor_checks(monitor, source)  # judged today, an older one would only repeat today's
            title = f"Anchors of {monitor.spec.title}"
            run_id = run_store.create(
                source.id, "anchor", plan, title=title, monitor_id=monitor.id, fresh=True, once_key=key
            )
            runs.queue(source, run_id, plan, of_revisions(due), "anchor_check")
            started += 1
    return started


def _choose(monitor: StoredMonitor, source: Dataset) -> dict[int, int]:
    """Give each anchor's revision, by item: the frozen ones, and as many more as there is room for."""
    count, chosen = monitor.spec.anchor_count, anchor_store.frozen_anchors(monitor.id, source.id)
    if len(chosen) < count:
        offered = anchor_store.anchor_candidates(source.id, count, first=source.kind == "live")
        chosen |= {row.item_id: row.id for row in offered if row.item_id not in chosen}
    return dict(list(chosen.items())[:count])


def _is_sparing(monitor: StoredMonitor, source: Dataset) -> bool:
    """Nobody asked for the default monitor's anchors, so they spend no more than they must."""
    return monitor.began_as_default and source.id == monitor.dataset_id


def _is_resting(monitor: StoredMonitor, source: Dataset) -> bool:
    last = anchor_store.last_arrival(source.id) if _is_sparing(monitor, source) else None
    return last is not None and (today() - last).days > REST_AFTER_DAYS


def _within_budget(monitor: StoredMonitor, plan: Plan, source: Dataset, revisions: list[int]) -> list[int]:
    """Keep as many of the default anchors as leave half of the budget to the traffic, if they are enough to tell."""
    if not (revisions and _is_sparing(monitor, source)):
        return revisions
    cost = expected_cost_of_chosen(of_revisions(revisions), plan, fresh=True)
    limits = ((monitor.spec.daily_calls, cost.calls), (monitor.spec.daily_cost, cost.cost))
    share = min((BUDGET_SHARE * budget / needed for budget, needed in limits if needed), default=1)
    if share >= 1:
        return revisions
    fitting = int(share * len(revisions) + 1e-9)
    return revisions[:fitting] if fitting >= LEAST_ANCHORS else []
