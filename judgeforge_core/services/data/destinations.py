"""What has to be known of a dataset to take items in. It is kept under a stamp, so that one statement tells it all."""

from dataclasses import dataclass
from functools import lru_cache

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.segments import NotedTags
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.runs.live import Watch
from judgeforge_core.store import segments, stamps


@dataclass(frozen=True)
class Destination:
    dataset: Dataset
    noted: NotedTags
    watch: Watch


def named(name: str) -> Destination:
    """Find it, or make the dataset as a bot's. Use it within one transaction only."""
    stamp = stamps.of_destination(name)
    return _kept(name, stamp) if stamp else _read(name)


@lru_cache(maxsize=200)
def _kept(name: str, _stamp: tuple[str, ...]) -> Destination:
    return _read(name)


def _read(name: str) -> Destination:
    dataset = datasets.ensure(name, "live")
    return Destination(dataset, segments.noted(dataset.id), Watch(dataset))
