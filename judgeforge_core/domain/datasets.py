"""A dataset, and an item as it is stored in one."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from judgeforge_core.domain.items import Edit, Item, Split

DatasetKind = Literal["live", "file", "golden"]


@dataclass(frozen=True)
class Dataset:
    id: int
    name: str
    kind: DatasetKind
    simulated: bool
    description: str
    created_at: datetime


@dataclass(frozen=True, slots=True)
class StoredItem:
    """One revision. `id` is JudgeForge's own number; the user's is `item.id`."""

    id: int
    dataset_id: int
    revision_id: int
    revision: int
    answer_since: int
    edit: Edit | None
    split: Split | None  # as imported, else as assigned
    item: Item

    @property
    def name(self) -> str:
        return self.item.id or ""
