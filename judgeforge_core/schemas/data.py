"""Datasets, items, scores, reviews and calls. Items, scores and reviews have the columns of their exports."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field

from judgeforge_core.domain.datasets import Dataset, DatasetKind, Mask, StoredItem
from judgeforge_core.domain.feedback import Feedback
from judgeforge_core.domain.items import Split
from judgeforge_core.domain.messages import Step
from judgeforge_core.domain.scores import Review, Score
from judgeforge_core.domain.verdicts import Failure, Lane, Mark, Order, Status
from judgeforge_core.schemas.base import RatedValue, Schema
from judgeforge_core.schemas.notes import MatchRecord, NoteRecord
from judgeforge_core.services.catalog import datasets, explorer, feedback
from judgeforge_core.services.catalog.explorer import Judged
from judgeforge_core.services.data import exports
from judgeforge_core.services.data.user_data import Found


class DatasetSummary(Schema):
    name: str
    kind: DatasetKind
    simulated: bool
    description: str
    created_at: datetime
    items: int
    segments: list[str]
    keep_days: int | None
    mask: Mask
    mask_patterns: list[str]

    @classmethod
    def from_dataset(cls, dataset: Dataset) -> Self:
        return cls(
            name=dataset.name,
            kind=dataset.kind,
            simulated=dataset.simulated,
            description=dataset.description,
            created_at=dataset.created_at,
            items=datasets.size(dataset),
            segments=list(datasets.segments(dataset)),
            keep_days=dataset.keep_days,
            mask=dataset.mask,
            mask_patterns=list(dataset.mask_patterns),
        )


class Expiry(Schema):
    keep_days: int | None
    expires: bool = Field(description="False without `keep_days`, and for a golden set.")
    expired: int = Field(description="The items that have lost their text.")
    due: int = Field(description="The items that are old enough to lose it.")
    anchors: int = Field(description="The items that keep it as anchors.")


class _Rating(Schema):
    item_id: str
    metric: str
    rater: str
    rater_kind: Literal["judge", "human", "model"]
    value: RatedValue | None
    explanation: str
    rated_at: datetime


class ScoreRecord(_Rating):
    order: Order
    status: Status
    failure: Failure | None
    mark: Mark | None
    current: bool
    pending_trigger: str
    judge_prompt_hash: str | None
    metric_schema_version: int
    revision: int
    run: int | None
    reused: bool
    answer_replaced: bool
    decided_by: str | None = Field(description="The members of a cascade that gave it.")

    @classmethod
    def from_score(cls, score: Score) -> Self:
        return cls(**exports.score_record(score))


class ReviewRecord(_Rating):
    lane: Lane
    chance: float | None
    settles: bool
    answer_replaced: bool
    scale_replaced: bool

    @classmethod
    def from_review(cls, review: Review) -> Self:
        return cls(**exports.review_record(review))


class FeedbackRecord(Schema):
    item_id: str
    value: bool | None = Field(description="True is a thumb up. Null where there is only a comment.")
    comment: str
    given_at: datetime


class ItemRecord(Schema):
    id: str | None
    input: str | list[dict[str, Any]]
    output: str | None
    output_b: str | None
    reference: str | None
    context: str | list[str] | None
    created_at: datetime | None
    group: str | None
    split: Split | None
    metadata: dict[str, Any]
    steps: list[Step] | None
    tools: list[dict[str, Any]] | None


class ScoredItem(ItemRecord):
    revision: int
    expired: bool = Field(description="Its text was removed, and reads `[expired]`.")
    pending: list[str]
    scores: list[ScoreRecord] = Field(description="The current ones.")

    @classmethod
    def from_judged(cls, judged: Judged) -> Self:
        return cls(
            **exports.item_record(judged.stored),
            revision=judged.stored.revision,
            expired=judged.stored.item.is_expired,
            pending=judged.pending,
            scores=[ScoreRecord.from_score(score) for score in judged.scores],
        )


class ListedItem(ScoredItem):
    feedback: Feedback | None = Field(description="An end user's thumb and comment.")


class FoundItem(ListedItem):
    matches: list[MatchRecord] = Field(description="Where the words of `q` were found.")


class ItemHistory(ListedItem):
    history: list[ScoreRecord]


class EditedItem(ItemHistory):
    change: Literal["updated", "unchanged"]


class WorstItems(Schema):
    items: list[ScoredItem]


class StoredLabel(Schema):
    value: RatedValue


class Deleted(Schema):
    deleted: str


class DeletedItems(Schema):
    deleted: int  # items, with their copies
    datasets: dict[str, int]
    traces: int

    @classmethod
    def from_found(cls, found: Found) -> "DeletedItems":
        return cls(deleted=found.items, datasets=found.places, traces=found.traces)


class BackupFile(Schema):
    file: Path
    rows: dict[str, int] = Field(description="By table.")


_RECORDS: dict[exports.Part, type[Schema]] = {
    "items": ItemRecord,
    "scores": ScoreRecord,
    "reviews": ReviewRecord,
    "notes": NoteRecord,
    "feedback": FeedbackRecord,
}


def export_records(dataset: Dataset, part: exports.Part) -> Iterator[Schema]:
    return map(_RECORDS[part].model_validate, exports.records(dataset, part))


def item_with_history(stored: StoredItem) -> ItemHistory:
    item = ScoredItem.from_judged(explorer.judged([stored.id])[0])
    given = feedback.of_items(stored.dataset_id, [stored.id]).get(stored.id)
    return ItemHistory(
        **dict(item), feedback=given, history=[ScoreRecord.from_score(each.score) for each in explorer.history(stored)]
    )
