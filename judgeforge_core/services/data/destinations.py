"""What has to be known of a dataset to take items in. It is kept under a stamp, so that one statement tells it all."""

from dataclasses import dataclass
from functools import lru_cache

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.segments import NotedTags
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.runs.live import Watch
from judgeforge_core.store import segments, stamps
from judgeforge_core.store.stamps import DestinationStamp

KEPT = 200


@dataclass(frozen=True)
class Destination:
    dataset: Dataset
    noted: NotedTags
    watch: Watch


def named(name: str) -> Destination:
    """Find it, or make the dataset as a bot's. Use it within one transaction only."""
    stamp = stamps.of_destination(name)
    if not stamp:
        dataset = datasets.ensure(name, "live")
        return Destination(dataset, segments.noted(dataset.id), Watch(dataset))
    dataset, watch = _watched(name, stamp.of_the_rest)
    return Destination(dataset, _noted(dataset.id, stamp), watch)


@lru_cache(KEPT)
def _watched(name: str, _stamp: tuple[str, ...]) -> tuple[Dataset, Watch]:
    dataset = datasets.ensure(name, "live")
    return dataset, Watch(dataset)


@lru_cache(KEPT)
def _noted(dataset_id: int, _stamp: DestinationStamp) -> NotedTags:
    """Kept apart, since a young dataset's tags change with every other request."""
    return segments.noted(dataset_id)
