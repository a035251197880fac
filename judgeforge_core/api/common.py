"""Parameters and answers that several routes share."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Query
from pydantic import BaseModel, Field

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.items import Split, parse_filter
from judgeforge_core.domain.selection import Selection
from judgeforge_core.domain.specs import Strict
from judgeforge_core.schemas.base import Page
from judgeforge_core.services.catalog import datasets, explorer

T = TypeVar("T")
Shown = TypeVar("Shown")
MAX_PAGE = 1000


class Refusal(BaseModel):
    detail: str


class ItemChoice(Strict):
    """Some of a dataset's items; all of them by default."""

    items: list[str] | None = Field(None, max_length=MAX_PAGE, description="Their ids.")
    split: Split | None = None
    where: list[str] = Field([], description="Metadata, as KEY=VALUE.")
    limit: int | None = Field(None, ge=1, le=10**9)

    def selection(self, dataset: Dataset) -> Selection:
        ids = None if self.items is None else tuple(explorer.item(dataset, name).id for name in self.items)
        return Selection(split=self.split, tags=tuple(map(parse_filter, self.where)), item_ids=ids, limit=self.limit)


PROBLEMS: dict[int | str, dict[str, Any]] = {
    status: {"model": Refusal, "description": description}
    for status, description in {
        400: "The body cannot be read",
        401: "No valid key",
        403: "The key's role does not allow this",
        404: "No such name or id",
        409: "Someone else changed it first",
        413: "Past a size limit",
        422: "Bad input; nothing was stored",
        503: "The database cannot be reached, or cannot store; try again",
    }.items()
}


def _dataset(dataset: Annotated[str, Query(examples=["live"])]) -> Dataset:
    return datasets.get(dataset)


def _selection(
    split: Split | None = None,
    where: Annotated[list[str] | None, Query(description="Metadata, as KEY=VALUE.")] = None,
) -> Selection:
    return Selection(split=split, tags=tuple(map(parse_filter, where or ())))


OfDataset = Annotated[Dataset, Depends(_dataset)]
Selected = Annotated[Selection, Depends(_selection)]
Limit = Annotated[int, Query(ge=1, le=MAX_PAGE)]
After = Annotated[int, Query(ge=0, lt=2**62, description="The `next` of the page before.")]


def page(found: Sequence[T], limit: int, describe: Callable[[T], Shown], cursor: Callable[[T], int]) -> Page[Shown]:
    """Make a page of `found`, which holds one more than `limit` when there is a further page."""
    return Page(data=list(map(describe, found[:limit])), next=cursor(found[limit - 1]) if found[limit:] else None)


def page_of_list(every: Sequence[T], after: int, limit: int, describe: Callable[[T], Shown]) -> Page[Shown]:
    return page(every[after : after + limit + 1], limit, describe, lambda _: after + limit)
