"""Queue new items for the monitors that watch their dataset. On `live`, the first item starts a default monitor."""

import time
from dataclasses import dataclass

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.judges import MCP_PREFIX
from judgeforge_core.domain.monitors import LIVE, Monitor, StoredMonitor
from judgeforge_core.domain.runs import Plan
from judgeforge_core.domain.text import name_key
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.runs import monitors
from judgeforge_core.store import monitors as monitor_store
from judgeforge_core.store import runs as run_store
from judgeforge_core.store.selection import Chosen

_AWAKE_SECONDS = 0.5


@dataclass
class _Watcher:
    """A working monitor. It remembers what the next request need not ask again."""

    monitor: StoredMonitor
    plan: Plan
    _run_id: int | None = None
    _awake_until: float = 0

    def queue(self, dataset: Dataset, chosen: Chosen) -> None:
        # A run that this transaction makes is not remembered, since it may yet be taken back.
        self._run_id = self._run_id or run_store.made_earlier(monitors.run_key(self.monitor, self.plan))
        watched = monitors.watched(chosen, self.monitor, self.plan)
        monitors.queue(dataset, self.monitor, self.plan, watched, run_id=self._run_id, wake=self._is_time_to_wake())

    def _is_time_to_wake(self) -> bool:
        """A judge that was woken just now is still at work. If not, a worker finds its rows within a second."""
        now = time.monotonic()
        if now < self._awake_until:
            return False
        self._awake_until = now + _AWAKE_SECONDS
        return True


class Watch:
    """A dataset's monitors as they stand now."""

    def __init__(self, dataset: Dataset) -> None:
        working = list(monitors.working(dataset))
        is_unwatched = all(monitor.origin == "jury" or not monitor.spec.rubric for monitor, _ in working)
        self._dataset = dataset
        self._watchers = [_Watcher(monitor, plan) for monitor, plan in working if monitor.spec.sample]
        self._default_judge = _default_judge() if is_unwatched and name_key(dataset.name) == LIVE else None

    @property
    def judges_new_items(self) -> bool:
        """A monitor samples the traffic, or the default one starts with the next item."""
        return bool(self._watchers or self._default_judge)

    def queue_new(self, chosen: Chosen) -> None:
        """Queue new items, within the transaction that stores them."""
        watchers = self._watchers
        if self._default_judge and (judge := _default_judge()):  # storing the items may have taken long
            _start_default(self._dataset, judge)
            watchers = Watch(self._dataset)._watchers
        for watcher in watchers:
            watcher.queue(self._dataset, chosen)


def _default_judge() -> str | None:
    """With one model judge and no monitor of anyone's own, that judge watches `live`."""
    judges = [judge for judge in Catalog().model_judges() if not judge.name.startswith(MCP_PREFIX)]
    if len(judges) != 1 or any(each.origin == "user" or not each.spec.enabled for each in _of_real_traffic()):
        return None
    return judges[0].name


def _of_real_traffic() -> list[StoredMonitor]:
    simulated = {each.id for each in datasets.listing() if each.simulated}
    return [each for each in monitor_store.every() if each.dataset_id not in simulated and each.spec.rubric]


def _start_default(dataset: Dataset, judge: str) -> None:
    anchors: str | None = dataset.name
    inherited: list[str] = []
    for other in _of_real_traffic():
        # One with this judge was started just now by another request, and has its items queued.
        if other.origin == "default" and other.spec.judge != judge:
            monitor_store.remove(other.id)  # its judge is archived
            anchors = other.spec.anchors  # switched off, they stay off
            inherited += other.tracked
    spec = Monitor(dataset=dataset.name, judge=judge, anchors=anchors)
    monitor_store.add(spec, dataset.id, "default")
    monitor_store.take_over_tracked(dataset.id, spec, inherited)
