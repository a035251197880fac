"""Remove the demo, of this release or an earlier one. What someone made of it or relies on stays."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.rubrics import Rubric
from judgeforge_core.domain.specs import Spec, Versioned
from judgeforge_core.domain.text import name_key
from judgeforge_core.services import access
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.data import erasing
from judgeforge_core.services.demo.stage import ANCHORS, DEFINITIONS, GOLDEN, TRAFFIC, VERSIONS
from judgeforge_core.store import definitions, demo, monitors
from judgeforge_core.store import erasing as erasing_store
from judgeforge_core.store.postgres import db

_SIMULATED = (TRAFFIC, ANCHORS, *VERSIONS)
_GOLDEN_SETS = (GOLDEN, "corrections-en", "corrections-de", "corrections-ko")
_OF_EARLIER_DEMOS = ("sim-resolved", "sim-helpful", "sim-judge-a", "sim-judge-b", "sim-judge-c")
# Each may name those after it, and so goes first.
_KINDS: tuple[type[Spec], ...] = (Jury, Rubric, Judge, Metric)


@dataclass
class Kept:
    """The names of what a removal left."""

    datasets: list[str] = field(default_factory=list)
    definitions: list[str] = field(default_factory=list)

    @property
    def summary(self) -> str:
        if self.datasets:
            return (
                f"Only part of the demo is removed. You added to or built on {wording.listed(self.datasets)}, which "
                "you can delete on the Data page. The judges and metrics that were used there stay too."
            )
        if self.definitions:
            return f"The demo is removed, but for what you edited or use: {wording.listed(self.definitions)}."
        return "The demo is removed."


def is_demo(dataset: Dataset) -> bool:
    """Tell the demo's datasets from someone's own of the same name."""
    if dataset.name in _GOLDEN_SETS:
        return "a model" in dataset.description.lower()
    return dataset.simulated and dataset.name in _SIMULATED


def is_loaded() -> bool:
    return any(each.simulated and is_demo(each) for each in datasets.listing())


@access.needs("administer")
def remove() -> Kept:
    """Remove it in one transaction, and tell what stays because it is in use."""
    with db.transaction():
        db.lock("demo")
        db.lock("definitions")
        of_demo = [each for each in datasets.listing() if is_demo(each)]
        # One load is one transaction, so all that it made has the same time.
        loads = {each.created_at for each in of_demo if each.simulated or each.name == GOLDEN}
        kept = Kept()
        for dataset in sorted(of_demo, key=lambda each: each.name != TRAFFIC):  # its monitor holds the anchors
            if dataset.created_at not in loads:
                continue
            if _is_relied_on(dataset):
                kept.datasets.append(dataset.name)
            else:
                erasing.erase_dataset(dataset)
        for found in _definitions():
            history = definitions.history(found)
            if history[0].created_at not in loads:
                continue
            if _was_edited(history) or demo.is_named(found.id, found.name) or not demo.delete_unless_used(found.id):
                kept.definitions.append(found.name)
        access.log("deletion", "Removed the demo", "")
    return kept


def _is_relied_on(dataset: Dataset) -> bool:
    """Labels and notes on simulated traffic were practice. On a golden set, they and paid verdicts are work."""
    named = [example.dataset for example in erasing_store.every_example()]
    named += [monitor.spec.anchors for monitor in monitors.every() if monitor.dataset_id != dataset.id]
    if name_key(dataset.name) in {name_key(name) for name in named if name}:
        return True
    return demo.has_later_items(dataset.id) or (not dataset.simulated and demo.was_worked_on(dataset.id))


def _definitions() -> Iterator[Versioned[Spec]]:
    names = [*(spec.name for spec in DEFINITIONS), *_OF_EARLIER_DEMOS]
    for kind in _KINDS:
        yield from filter(None, (definitions.find(kind, name) for name in names))


def _was_edited(history: list[Versioned[Spec]]) -> bool:
    as_loaded = [each.spec for each in history if each.created_at == history[0].created_at]
    return any(each.spec not in as_loaded for each in history)
