"""Datasets, items, scores and reviews: read, import, export, delete."""

import asyncio
import tempfile
from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from fastapi.responses import StreamingResponse
from pydantic import AwareDatetime, Field

from judgeforge_core.api.common import After, Limit, OfDataset, Page, Selected, page, page_of_list
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.selection import ItemStatus
from judgeforge_core.domain.specs import Strict
from judgeforge_core.domain.text import Name
from judgeforge_core.files.tables import Table, open_table
from judgeforge_core.services import (
    catalog,
    datasets,
    documents,
    erasing,
    explorer,
    exports,
    imports,
    reviewing,
)
from judgeforge_core.services.documents import Document
from judgeforge_core.services.imports import Imported

router = APIRouter()
Filename = Annotated[str, Query(description="Its ending tells the format.", examples=["answers.csv"])]
_FILE_BODY = {
    "requestBody": {
        "required": True,
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}


class NewReview(Strict):
    item_id: str
    metric: Name
    rater: Name
    value: bool | float | str
    note: str = Field("", max_length=10_000)


@router.get("/datasets", tags=["Datasets"])
def list_datasets(after: After = 0, limit: Limit = 100) -> Page:
    return page_of_list(datasets.listing(), after, limit, documents.dataset)


@router.delete("/datasets", tags=["Datasets"], status_code=204)
def delete_dataset(dataset: OfDataset) -> None:
    """For good, with its items, scores, reviews, calls, runs and monitors."""
    erasing.erase_dataset(dataset)


@router.get("/items", tags=["Items"])
def list_items(
    dataset: OfDataset,
    selection: Selected,
    q: Annotated[str, Query(description="Words that the item holds.")] = "",
    metric: str | None = None,
    judge: str | None = None,
    status: ItemStatus | None = None,
    at_least: Annotated[float | None, Query(allow_inf_nan=False)] = None,
    at_most: Annotated[float | None, Query(allow_inf_nan=False)] = None,
    since: AwareDatetime | None = None,
    until: AwareDatetime | None = None,
    after: After = 0,
    limit: Limit = 100,
) -> Page:
    """In the order they came, each with its current scores."""
    scores: dict[str, Any] = {
        "metric": metric,
        "judge": judge,
        "status": status,
        "at_least": at_least,
        "at_most": at_most,
    }
    wanted = replace(selection, words=q, since=since, until=until, **scores)
    return page(explorer.page_after(dataset, wanted, after, limit + 1), limit, documents.item, lambda j: j.stored.id)


@router.get("/items/{item_id:path}", tags=["Items"])
def get_item(dataset: OfDataset, item_id: str) -> Document:
    stored = explorer.item(dataset, item_id)
    history = [exports.score_record(point.score) for point in explorer.history(stored)]
    return documents.item(explorer.judged([stored.id])[0]) | {"history": history}


@router.delete("/items/{item_id:path}", tags=["Items"], status_code=204)
def delete_item(dataset: OfDataset, item_id: str) -> None:
    """For good, with every text that quotes it."""
    erasing.erase_item(explorer.item(dataset, item_id))


@router.get("/scores", tags=["Scores"])
def list_scores(
    dataset: OfDataset,
    item_id: str | None = None,
    current: bool = False,
    after: After = 0,
    limit: Limit = 100,
) -> Page:
    """History included, unless `current`."""
    item = explorer.item(dataset, item_id) if item_id else None
    found = exports.page_of_scores(dataset, after, limit + 1, item, only_current=current)
    return page(found, limit, exports.score_record, lambda score: score.id)


@router.get("/reviews", tags=["Reviews"])
def list_reviews(dataset: OfDataset, after: After = 0, limit: Limit = 100) -> Page:
    return page(exports.page_of_reviews(dataset, after, limit + 1), limit, exports.review_record, lambda r: r.id)


@router.post("/reviews", tags=["Reviews"], status_code=201)
def add_review(dataset: OfDataset, review: NewReview) -> Document:
    """A curated label. A rater's latest counts."""
    metric = catalog.Catalog().get(Metric, review.metric)
    value = reviewing.label(explorer.item(dataset, review.item_id), metric, review.rater, review.value, review.note)
    return {"value": value}


@router.post("/import", tags=["Files"], openapi_extra=_FILE_BODY)
async def import_items(request: Request, dataset: str, filename: Filename, day_first: bool | None = None) -> Imported:
    """The body is the file. Nothing is judged until you ask."""
    return await _upload(request, filename, lambda table: imports.import_items(table, dataset, day_first=day_first))


@router.post("/import-ratings", tags=["Files"], openapi_extra=_FILE_BODY)
async def import_ratings(request: Request, dataset: str, filename: Filename, day_first: bool | None = None) -> Imported:
    return await _upload(request, filename, lambda table: imports.import_ratings(table, dataset, day_first=day_first))


@router.get("/export", tags=["Files"], response_class=StreamingResponse)
def export(dataset: OfDataset, part: exports.Part, format: exports.Format = "jsonl") -> StreamingResponse:
    chunks = ("".join(lines) for lines in imports.batches(exports.lines(dataset, part, format), 200))
    return StreamingResponse(chunks, media_type="text/csv" if format == "csv" else "application/x-ndjson")


async def _upload(request: Request, filename: str, take: Callable[[Table], Imported]) -> Imported:
    with tempfile.TemporaryFile() as file:
        async for chunk in request.stream():
            file.write(chunk)
        file.seek(0)
        return await asyncio.to_thread(lambda: take(open_table(file, filename)))
