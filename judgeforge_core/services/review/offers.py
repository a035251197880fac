"""What there is to label. A labeller learns only of the datasets, metrics and items that are queued."""

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.errors import ForbiddenError, NotFoundError
from judgeforge_core.domain.metrics import Metric, Value
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.services import access
from judgeforge_core.services.catalog import conversations, explorer
from judgeforge_core.services.catalog.datasets import get as get_dataset
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.review import labelling
from judgeforge_core.store import datasets as dataset_store
from judgeforge_core.store import review_queue

_NOT_QUEUED = "A labeller may label only an item that is queued for this metric."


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


@access.needs("label")
def label_by_name(dataset: str, item: str, metric_name: str, rater: str, raw: object, note: str) -> Value:
    """Store a curated label. A conversation's goes to its last turn."""
    try:
        home, metric = get_dataset(dataset), Catalog().get(Metric, metric_name)
        stored = explorer.item(home, item)
    except NotFoundError:
        if access.may("read"):
            raise
        raise ForbiddenError(_NOT_QUEUED) from None  # its message would tell which names exist
    if metric.spec.scope == "conversation":
        stored = conversations.last_turn(stored)
    if not (access.may("read") or stored.id in review_queue.queued(home.id, metric.id)):
        raise ForbiddenError(_NOT_QUEUED)
    value = labelling.label(stored, metric, rater, raw, note, passed_on=True)
    if access.may("administer"):
        access.log("edit", "Labelled in a reviewer's name", f"{metric.name} in {home.name}")
    return value
