"""What there is to label. A labeller learns only of the datasets, metrics and items that are queued."""

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.services import access
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.store import datasets as dataset_store
from judgeforge_core.store import review_queue


@access.needs("read", "label")
def datasets() -> list[Dataset]:
    every = dataset_store.listing()
    if access.may("read"):
        return every
    queued = review_queue.metrics_by_dataset()
    return [each for each in every if each.id in queued]


@access.needs("read", "label")
def metrics(dataset: Dataset) -> list[Versioned[Metric]]:
    every = Catalog().every(Metric)
    if access.may("read"):
        return every
    queued = review_queue.metrics_by_dataset().get(dataset.id, [])
    return [each for each in every if each.id in queued]
