"""Change how a dataset is masked."""

from collections.abc import Sequence

from judgeforge_core.domain.datasets import Dataset, Mask
from judgeforge_core.services import access
from judgeforge_core.store import datasets
from judgeforge_core.store.postgres import db


def change(dataset: Dataset, mask: Mask, patterns: Sequence[str]) -> bool:
    """True if that changed something."""
    if (mask, tuple(patterns)) == (dataset.mask, dataset.mask_patterns):
        return False
    access.require("administer")
    with db.transaction():
        datasets.set_mask(dataset.id, mask, patterns)
        access.log("edit", f"Set masking to {mask}", dataset.name)
    return True
