"""Read revisions as items."""

from datetime import datetime
from typing import Any, NamedTuple

from judgeforge_core.domain.datasets import StoredItem
from judgeforge_core.domain.items import EXPIRED, Edit, Item, Split
from judgeforge_core.domain.messages import Step
from judgeforge_core.store.postgres import db

_SELECT = """
    SELECT i.id, i.external_id, r.dataset_id, r.id AS revision_id, r.revision, r.answer_since, r.edit, r.split,
           i.assigned_split, r.input, r.output, r.output_b, r.reference, r.context, r.created_at, r.group_key,
           r.metadata, r.steps, r.tools, r.expired_at
    FROM items i JOIN revisions r ON r.item_id = i.id
"""


class _Row(NamedTuple):
    id: int
    external_id: str
    dataset_id: int
    revision_id: int
    revision: int
    answer_since: int
    edit: Edit | None
    split: Split | None
    assigned_split: Split | None
    input: str | list[dict[str, Any]]
    output: str | None
    output_b: str | None
    reference: str | None
    context: str | list[str] | None
    created_at: datetime | None
    group_key: str | None
    metadata: dict[str, Any]
    steps: list[dict[str, Any]] | None
    tools: list[dict[str, Any]] | None
    expired_at: datetime | None


def load(where: str, **values: object) -> list[StoredItem]:
    """`where` speaks of the item `i` and its revision `r`."""
    return [_stored(row) for row in db.named_rows(_Row, f"{_SELECT} WHERE {where}", **values)]


def _stored(r: _Row) -> StoredItem:
    item = Item.model_construct(
        id=r.external_id,
        input=r.input,
        output=r.output,
        output_b=r.output_b,
        reference=r.reference,
        context=r.context,
        created_at=r.created_at,
        group=r.group_key,
        split=r.split,
        metadata=r.metadata,
        steps=None if r.steps is None else [Step.model_construct(**step) for step in r.steps],
        tools=r.tools,
    )
    if r.expired_at:  # without the numbers that tell expired texts apart in SQL
        answers = {name: EXPIRED for name in ("output", "output_b") if (getattr(r, name) or "").strip()}
        item = item.model_copy(update=answers | {"input": EXPIRED, "steps": None})
    split = r.split or r.assigned_split
    return StoredItem(r.id, r.dataset_id, r.revision_id, r.revision, r.answer_since, r.edit, split, item)
