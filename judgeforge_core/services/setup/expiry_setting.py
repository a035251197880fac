"""Change how long a dataset keeps its items' text."""

from dataclasses import dataclass

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.services import access
from judgeforge_core.store import datasets, expiry, segments
from judgeforge_core.store.postgres import db
from judgeforge_core.store.queue import jobs

GOLDEN = "A golden set does not expire, so keep_days has no effect on it."


@dataclass(frozen=True, kw_only=True)
class ExpiryState:
    keep_days: int | None
    expires: bool  # false without `keep_days`, and for a golden set
    expired: int  # the items that have lost their text
    anchors: int  # the items that keep it as anchors


@access.needs("read")
def state(dataset: Dataset) -> ExpiryState:
    return ExpiryState(
        keep_days=dataset.keep_days,
        expires=dataset.keep_days is not None and dataset.kind != "golden",
        expired=expiry.count_expired(dataset.id),
        anchors=expiry.count_anchors(dataset.id),
    )


@access.needs("read")
def would_expire(dataset: Dataset, keep_days: int | None) -> int:
    """Count the items that would lose their text at once."""
    return expiry.count_old(dataset.id, keep_days) if keep_days and dataset.kind != "golden" else 0


@access.needs("read")
def kept_keys(dataset: Dataset) -> list[str]:
    """List the metadata keys of which some value would stay on an expired item."""
    keeping = expiry.keeping(dataset.id)
    return [key for key, tags in segments.every_tag(dataset.id).items() if any(map(keeping.keeps, tags))]


def change(dataset: Dataset, keep_days: int | None) -> bool:
    """None keeps it for ever. True if that changed something. The worker starts on it at once."""
    if keep_days == dataset.keep_days:
        return False
    access.require("administer")
    with db.transaction():
        datasets.set_keep_days(dataset.id, keep_days)
        expiry.note_setting(dataset.id)
        action = f"Set keep_days to {keep_days or 'forever'}"
        if count := would_expire(dataset, keep_days):
            action += f", which removes the text of {wording.count(count, 'item')}"
        access.log("edit", action, dataset.name)
        if keep_days:
            jobs.defer("expiry", "expiry", timestamp=0)
    return True
