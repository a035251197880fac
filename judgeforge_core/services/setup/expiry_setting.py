"""Change how long a dataset keeps its items' text."""

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.services import access
from judgeforge_core.store import datasets
from judgeforge_core.store.postgres import db


def change(dataset: Dataset, keep_days: int | None) -> bool:
    """None keeps it for ever. True if that changed something."""
    if keep_days == dataset.keep_days:
        return False
    access.require("administer")
    with db.transaction():
        datasets.set_keep_days(dataset.id, keep_days)
        access.log("edit", f"Set keep_days to {keep_days or 'forever'}", dataset.name)
    return True
