"""Find, list and create datasets."""

from itertools import chain, count

from judgeforge_core.domain.datasets import Dataset, DatasetKind
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.specs import Spec
from judgeforge_core.services.catalog import segments as segmenting
from judgeforge_core.services.catalog import sentences
from judgeforge_core.services.catalog.lookup import missing
from judgeforge_core.store import datasets

COUNT_CAP = 100_000


def get(name: str) -> Dataset:
    found = datasets.find(name)
    if not found:
        raise missing("dataset", name, [dataset.name for dataset in datasets.listing()])
    return found


def find(name: str) -> Dataset | None:
    return datasets.find(name)


def free_name(wanted: str) -> str:
    """Give the name, with a number after it if a dataset has it."""
    names = chain([wanted[:100]], (f"{wanted[:90]} {number}" for number in count(2)))
    return next(name for name in names if not datasets.find(name))


def by_id(dataset_id: int) -> Dataset:
    return datasets.by_id(dataset_id)


def listing() -> list[Dataset]:
    return datasets.listing()


def ensure(name: str, kind: DatasetKind, description: str = "", *, simulated: bool = False) -> Dataset:
    """Find the dataset of this name, or make it with these properties. A bot's new traffic is masked for judges."""
    if found := datasets.find(name):
        if found.kind != "live" or kind == "live":
            return found
        # An entry in lab.yaml does not say what the dataset will hold.
        datasets.set_kind_if_only_declared(found.id, kind)
        return get(name)
    try:
        name = Spec.parse(name=name).name
    except InputError as error:
        raise InputError(f"dataset {error}") from None
    datasets.create(name, kind, description, simulated, "judge" if kind == "live" and not simulated else "off")
    return get(name)


def size(dataset: Dataset, cap: int | None = None) -> int:
    return datasets.size(dataset.id, cap)


def size_in_words(dataset: Dataset) -> str:
    return sentences.size(size(dataset, COUNT_CAP + 1), COUNT_CAP)


def segments(dataset: Dataset) -> dict[str, list[str]]:
    """List the metadata keys that charts can be broken down by, each with its `key=value` tags."""
    return segmenting.tags(dataset)
