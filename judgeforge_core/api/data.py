"""Datasets, items, scores and reviews: read, edit, copy, delete."""

from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Body, Query
from pydantic import AwareDatetime, Field

from judgeforge_core.api.common import After, ItemChoice, Limit, OfDataset, Selected, page, page_of_list
from judgeforge_core.domain.calls import CallRecord
from judgeforge_core.domain.datasets import Mask
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.feedback import FeedbackFilter
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.selection import EVERYWHERE, ItemStatus, Source
from judgeforge_core.domain.specs import Strict
from judgeforge_core.domain.text import Name, shorten
from judgeforge_core.schemas.base import Page
from judgeforge_core.schemas.data import (
    DatasetSummary,
    EditedItem,
    FoundItem,
    ItemHistory,
    ReviewRecord,
    ScoredItem,
    ScoreRecord,
    StoredLabel,
    item_with_history,
)
from judgeforge_core.schemas.notes import MatchRecord
from judgeforge_core.services import access
from judgeforge_core.services.catalog import datasets, explorer, matches
from judgeforge_core.services.catalog.feedback import of_items as feedback_of
from judgeforge_core.services.data import curation, erasing, exports, ingest
from judgeforge_core.services.data.imports import Imported
from judgeforge_core.services.review import offers
from judgeforge_core.services.runs import queue
from judgeforge_core.services.setup import mask_setting

router = APIRouter()
EDITABLE = tuple(field for field in Item.model_fields if field != "id")


class Copy(ItemChoice):
    to: Name = Field(description="The golden set; made on first use.")


class MaskSetting(Strict):
    """A field that is left out stays as it is."""

    mask: Mask | None = None
    mask_patterns: list[str] | None = Field(None, description="Regular expressions of what else is masked.")


class NewReview(Strict):
    item_id: str
    metric: Name
    rater: Name = Field(description="Only an admin's key can choose it. Another labels under its own name.")
    value: bool | float | str
    note: str = Field("", max_length=10_000)


@router.get("/datasets", tags=["Datasets"])
def list_datasets(after: After = 0, limit: Limit = 100) -> Page[DatasetSummary]:
    return page_of_list(datasets.listing(), after, limit, DatasetSummary.from_dataset)


@router.put("/datasets/masking", tags=["Datasets"])
def set_masking(dataset: OfDataset, wanted: MaskSetting) -> DatasetSummary:
    """Mask personal data in what goes to a model (`judge`), before it is stored (`store`), or not at all (`off`)."""
    access.require("administer")
    mask_setting.change(dataset, wanted.mask, wanted.mask_patterns)
    return DatasetSummary.from_dataset(datasets.by_id(dataset.id))


@router.delete("/datasets", tags=["Datasets"], status_code=204)
def delete_dataset(dataset: OfDataset, with_copies: bool = False) -> None:
    """For good, with its items, scores, reviews, calls, runs and monitors. Copies elsewhere stay, unless asked for."""
    erasing.erase_dataset(dataset, with_copies=with_copies)


@router.get("/items", tags=["Items"])
def list_items(
    dataset: OfDataset,
    selection: Selected,
    q: Annotated[str, Query(description="Words that the item's texts, a note or its explanations hold.")] = "",
    q_in: Annotated[Source | None, Query(description="Look for `q` only there.")] = None,
    metric: str | None = None,
    judge: str | None = None,
    status: ItemStatus | None = None,
    at_least: Annotated[float | None, Query(allow_inf_nan=False)] = None,
    at_most: Annotated[float | None, Query(allow_inf_nan=False)] = None,
    since: AwareDatetime | None = None,
    until: AwareDatetime | None = None,
    feedback: Annotated[FeedbackFilter | None, Query(description="By end users' thumbs.")] = None,
    after: After = 0,
    limit: Limit = 100,
) -> Page[FoundItem]:
    """In the order they came, each with its current scores. A page of large items holds fewer than `limit`."""
    scores: dict[str, Any] = {
        "metric": metric,
        "judge": judge,
        "status": status,
        "at_least": at_least,
        "at_most": at_most,
    }
    sources = (q_in,) if q_in else EVERYWHERE
    wanted = replace(selection, words=q, words_in=sources, since=since, until=until, feedback=feedback, **scores)
    found, last = explorer.page_after(dataset, wanted, after, limit)
    given = feedback_of(dataset.id, [judged.stored.id for judged in found])
    matched = matches.of_items(dataset.id, wanted, found)

    def listed(judged: explorer.Judged) -> FoundItem:
        where = [MatchRecord.model_validate(each, from_attributes=True) for each in matched[judged.stored.id]]
        return FoundItem(**dict(ScoredItem.from_judged(judged)), feedback=given.get(judged.stored.id), matches=where)

    return Page(data=list(map(listed, found)), next=last)


@router.get("/items/{item_id:path}", tags=["Items"])
def get_item(dataset: OfDataset, item_id: str) -> ItemHistory:
    """One item, with its revisions and scores."""
    return item_with_history(explorer.item(dataset, item_id))


@router.patch("/items/{item_id:path}", tags=["Items"])
def edit_item(
    dataset: OfDataset, item_id: str, fields: Annotated[dict[str, Any], Body(examples=[{"reference": "Paris"}])]
) -> EditedItem:
    """Changes the fields given. That makes a new revision, which the dataset's monitors judge."""
    stored = explorer.item(dataset, item_id)
    if unknown := fields.keys() - EDITABLE:
        raise InputError(f"{shorten(min(unknown), 60)}: cannot be edited. Use {', '.join(EDITABLE)}.")
    changed = ingest.edit(dataset, stored.name, **fields)
    return EditedItem(**dict(get_item(dataset, item_id)), change="updated" if changed else "unchanged")


@router.post("/items/copy", tags=["Items"])
def copy_items(dataset: OfDataset, wanted: Copy) -> Imported:
    """Into a golden set, with their labels."""
    return curation.copy_to_golden(dataset, wanted.selection(dataset), wanted.to)


@router.delete("/items/{item_id:path}", tags=["Items"], status_code=204)
def delete_item(dataset: OfDataset, item_id: str) -> None:
    """For good, with its copies in other datasets and every text that quotes it."""
    erasing.erase_item(explorer.item(dataset, item_id))


@router.get("/scores", tags=["Scores"])
def list_scores(
    dataset: OfDataset,
    item_id: str | None = None,
    current: bool = False,
    after: After = 0,
    limit: Limit = 100,
) -> Page[ScoreRecord]:
    """History included, unless `current`."""
    item = explorer.item(dataset, item_id) if item_id else None
    found = exports.page_of_scores(dataset, after, limit + 1, item, only_current=current)
    return page(found, limit, ScoreRecord.from_score, lambda score: score.id)


@router.get("/calls", tags=["Scores"])
def list_calls(
    dataset: OfDataset, q: str = "", judge: str | None = None, only_errors: bool = False, limit: Limit = 100
) -> list[CallRecord]:
    """The newest calls to judges, with their raw replies."""
    return queue.call_log(dataset, q, judge, only_errors=only_errors, limit=limit)


@router.get("/reviews", tags=["Reviews"])
def list_reviews(dataset: OfDataset, after: After = 0, limit: Limit = 100) -> Page[ReviewRecord]:
    """People's labels."""
    return page(exports.page_of_reviews(dataset, after, limit + 1), limit, ReviewRecord.from_review, lambda r: r.id)


@router.post("/reviews", tags=["Reviews"], status_code=201)
def add_review(dataset: Annotated[str, Query(examples=["live"])], review: NewReview) -> StoredLabel:
    """A curated label. A rater's latest counts. A conversation's goes to its last turn, whichever turn is named."""
    value = offers.label_by_name(dataset, review.item_id, review.metric, review.rater, review.value, review.note)
    return StoredLabel(value=value)
