"""Give a dataset back: its items, scores and reviews in the formats that import reads, its feedback and notes."""

from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Any, Literal

from judgeforge_core.domain.datasets import Dataset, StoredItem
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.scores import Review, Score
from judgeforge_core.files.export import csv_lines, jsonl_lines
from judgeforge_core.services import access
from judgeforge_core.services.catalog import splits
from judgeforge_core.services.catalog.feedback import catch_up
from judgeforge_core.services.catalog.pseudonyms import Pseudonyms
from judgeforge_core.store import feedback, item_batches, notes, reviews, scores

Part = Literal["items", "scores", "reviews", "feedback", "notes"]
Format = Literal["jsonl", "csv"]

MOST_DOWNLOADED = 20_000
_RATING = ("item_id", "metric", "rater", "rater_kind", "value", "explanation", "rated_at")
COLUMNS: dict[Part, tuple[str, ...]] = {
    "items": tuple(Item.model_fields),
    "scores": (
        *_RATING,
        *("order", "status", "failure", "mark", "current", "pending_trigger", "judge_prompt_hash"),
        *("metric_schema_version", "revision", "run", "reused", "answer_replaced", "decided_by"),
    ),
    "reviews": (*_RATING, "lane", "chance", "settles", "answer_replaced", "scale_replaced"),
    "feedback": feedback.FeedbackRow._fields,
    "notes": ("item_id", "text", "tags", "author", "written_at", "answer_replaced"),
}


def lines(dataset: Dataset, part: Part, file_format: Format = "jsonl", *, bom: bool = False) -> Iterator[str]:
    rows = records(dataset, part)
    if file_format == "jsonl":
        return jsonl_lines(rows)
    return chain(["\ufeff"] if bom else [], csv_lines(rows, COLUMNS[part]))


def download(dataset: Dataset, part: Part, file_format: Format) -> bytes:
    """Export into memory, for a page. Excel needs the byte order mark to read UTF-8."""
    return "".join(lines(dataset, part, file_format)).encode("utf-8-sig" if file_format == "csv" else "utf-8")


@access.needs("edit")
def records(dataset: Dataset, part: Part) -> Iterator[Mapping[str, Any]]:
    access.log("export", f"Exported the {part}", dataset.name)
    if part == "items":
        splits.ensure(dataset)
        return map(item_record, item_batches.every(dataset.id))
    if part == "scores":
        return map(score_record, scores.every(dataset.id))
    if part == "feedback":
        catch_up(dataset.id)
        return (row._asdict() for row in feedback.every(dataset.id))
    if part == "notes":
        return ({column: getattr(note, column) for column in COLUMNS[part]} for note in notes.every(dataset.id))
    return map(review_record, map(Pseudonyms().review, reviews.every(dataset.id)))


def page_of_scores(
    dataset: Dataset, after: int, limit: int, item: StoredItem | None, *, only_current: bool
) -> list[Score]:
    return scores.after(dataset.id, after, limit, item_id=item.id if item else None, only_current=only_current)


def page_of_reviews(dataset: Dataset, after: int, limit: int) -> list[Review]:
    return list(map(Pseudonyms().review, reviews.after(dataset.id, after, limit)))


def item_record(stored: StoredItem) -> dict[str, Any]:
    record = {field: getattr(stored.item, field) for field in COLUMNS["items"]} | {"split": stored.split}
    return record | stored.item.model_dump(include={"steps"}) if stored.item.steps else record


def score_record(score: Score) -> dict[str, Any]:
    renamed = {"rater_kind": "judge", "rated_at": score.scored_at}
    return {column: renamed[column] if column in renamed else getattr(score, column) for column in COLUMNS["scores"]}


def review_record(review: Review) -> dict[str, Any]:
    renamed = {"rater_kind": "model" if review.by_model else "human", "explanation": review.note}
    return {column: renamed[column] if column in renamed else getattr(review, column) for column in COLUMNS["reviews"]}
