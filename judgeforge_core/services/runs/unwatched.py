"""The items that no monitor judges: they are outside its filter or its sample, or there is none that works."""

from dataclasses import dataclass

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.monitors import Monitor
from judgeforge_core.domain.selection import ALL, Selection
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.runs import monitors, runs, sentences
from judgeforge_core.store import monitors as monitor_store
from judgeforge_core.store.queue import backlog
from judgeforge_core.store.selection import choose

LOOKED_AT = 5000  # of the newest items


@dataclass(frozen=True, kw_only=True)
class Unwatched:
    """An item that has its judge's score all the same, or waits for it, is in neither count."""

    monitor: Monitor
    looked_at: int
    has_older: bool  # the dataset has more items than were looked at
    outside_filter: int
    outside_sample: int  # of those that pass the filter
    by_conversation: bool  # the sample takes or leaves whole conversations


@dataclass(frozen=True, kw_only=True)
class Unmonitored:
    items: int  # that have no score from any judge
    has_older: bool  # the dataset has more items than were looked at


@dataclass(frozen=True, kw_only=True)
class Stopped:
    """A bot's traffic that nothing queues."""

    dataset: str
    monitor: str | None  # None where it has no monitor
    reason: str
    missed: int = 0  # items that came since, and are queued once the monitor can judge; up to 50,000


def stopped_monitors(dataset: Dataset | None = None) -> list[Stopped]:
    """List the monitors that are switched on and cannot judge, since something that they use is archived."""
    meant = [each for each in monitors.listing(dataset) if each.spec.enabled and each.spec.sample]
    catalog, found = Catalog() if meant else None, []
    for monitor in meant:
        if (why := monitors.why_stopped(monitor, catalog)) and not datasets.by_id(monitor.dataset_id).simulated:
            reason = sentences.monitor_stopped(monitor.spec.title, why)
            watched = monitor_store.watched(choose(monitor.dataset_id, ALL), monitor, whole_sessions=False)
            missed = monitor_store.missed(watched, monitor).count(backlog.CAP)
            found.append(
                Stopped(dataset=monitor.spec.dataset, monitor=monitor.spec.title, reason=reason, missed=missed)
            )
    return found


def stopped_bots() -> list[Stopped]:
    """List the stopped monitors, and the bots that have unjudged items and no monitor."""
    alone = [each.name for each in datasets.listing() if each.kind == "live" and without_monitor(each)]
    return stopped_monitors() + [
        Stopped(dataset=name, monitor=None, reason=sentences.no_monitor(name)) for name in alone
    ]


def without_monitor(dataset: Dataset) -> Unmonitored | None:
    """Count the unjudged items of a dataset that has no monitor, if it has any."""
    if dataset.simulated or monitors.listing(dataset):
        return None
    items = choose(dataset.id, Selection(status="unjudged")).among_newest(LOOKED_AT).count()
    return Unmonitored(items=items, has_older=datasets.size(dataset, LOOKED_AT + 1) > LOOKED_AT) if items else None


def of_dataset(dataset: Dataset) -> list[Unwatched]:
    """Count them for each working monitor that leaves any out."""
    narrow = [
        (monitor, plan)
        for monitor, plan in monitors.working(dataset)
        if monitor.origin != "jury" and (monitor.spec.where or monitor.spec.sample < 1)
    ]
    size = datasets.size(dataset, LOOKED_AT + 1) if narrow else 0
    found = []
    for monitor, plan in narrow:
        newest = runs.judged_by(plan, choose(dataset.id, ALL).among_newest(LOOKED_AT))
        metric_ids = [metric.id for metric in plan.metrics]
        unjudged = monitor_store.unqueued(newest, monitor.id, plan.deciders[0].id, metric_ids)
        by_conversation = bool(plan.conversation_metrics)
        by_filter, by_sample = monitor_store.count_unwatched(unjudged, monitor, whole_sessions=by_conversation)
        if by_filter or by_sample:
            found.append(
                Unwatched(
                    monitor=monitor.spec,
                    looked_at=min(size, LOOKED_AT),
                    has_older=size > LOOKED_AT,
                    outside_filter=by_filter,
                    outside_sample=by_sample,
                    by_conversation=by_conversation,
                )
            )
    return found
