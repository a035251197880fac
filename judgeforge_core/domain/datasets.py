"""A dataset, and an item as it is stored in one."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field, field_validator

from judgeforge_core.domain.items import MAX_TAG_CHARACTERS, Edit, Item, Split
from judgeforge_core.domain.segments import MAX_KEYS
from judgeforge_core.domain.specs import Spec

DatasetKind = Literal["live", "file", "golden"]
Mask = Literal["judge", "store", "off"]
MOST_KEEP_DAYS = 36_500


def is_stricter(mask: Mask, than: Mask) -> bool:
    order = ("off", "judge", "store")
    return order.index(mask) > order.index(than)


@dataclass(frozen=True)
class Dataset:
    id: int
    name: str
    kind: DatasetKind
    simulated: bool
    description: str
    created_at: datetime
    mask: Mask = "off"
    mask_patterns: tuple[str, ...] = ()
    keep_days: int | None = None
    # Whether items may have expired: `keep_days` is or was set, or they expired with their originals or came so.
    has_expiry: bool = field(default=False, compare=False)


class DatasetEntry(Spec):
    """A dataset's settings in lab.yaml. A field that is left out stays as it is."""

    segments: tuple[str, ...] | Literal["auto"] | None = Field(
        None, description="The metadata keys that charts are broken down by; `auto` for those with the fewest values."
    )

    mask: Mask | None = Field(None, description="Mask personal data in what goes to a model, or before it is stored.")
    mask_patterns: tuple[str, ...] | None = Field(None, description="Regular expressions of what else is masked.")
    keep_days: Annotated[int, Field(ge=1, le=MOST_KEEP_DAYS)] | Literal["forever"] | None = Field(
        None, description="After so many days an item's text is removed."
    )

    @field_validator("mask", mode="before")
    @classmethod
    def _bare_off(cls, value: object) -> object:
        """YAML reads `off` as false."""
        return "off" if value is False else value

    @field_validator("keep_days", mode="before")
    @classmethod
    def _days(cls, value: object) -> object:
        days = int(value) if isinstance(value, str) and value.isdecimal() and len(value) < 10 else value
        if days is None or days == "forever" or (type(days) is int and 1 <= days <= MOST_KEEP_DAYS):
            return days
        raise ValueError(f"must be a whole number of days from 1 to {MOST_KEEP_DAYS}, or forever")

    @field_validator("segments", mode="before")
    @classmethod
    def _keys(cls, value: object) -> object:
        if value is None or value == "auto":
            return value
        if not isinstance(value, list | tuple) or not all(isinstance(key, str | int) for key in value):
            raise ValueError("must be a list of metadata keys, such as [topic, language], or auto")
        keys = tuple(dict.fromkeys(str(key).strip().removeprefix("metadata.") for key in value))
        if any(not key or "=" in key or len(key) >= MAX_TAG_CHARACTERS for key in keys):
            raise ValueError("each must be a metadata key without its value, such as topic")
        if len(keys) > MAX_KEYS:
            raise ValueError(f"a dataset has at most {MAX_KEYS}")
        return keys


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


@dataclass(frozen=True, kw_only=True)
class ItemEdit:
    """A revision after the first, and which texts it changed."""

    revision: int
    saved_at: datetime
    answer: bool
    reference: bool
    context: bool

    @property
    def fields(self) -> list[str]:
        changed = {"answer": self.answer, "reference": self.reference, "context": self.context}
        return [name for name, is_changed in changed.items() if is_changed]
