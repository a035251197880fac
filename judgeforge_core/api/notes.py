"""Notes on answers: list, write, delete."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field, StringConstraints

from judgeforge_core.api.common import After, Limit, OfDataset, page, page_of_list
from judgeforge_core.domain.notes import LONGEST_NOTE, Note, as_tag
from judgeforge_core.domain.specs import Strict
from judgeforge_core.domain.text import name_key
from judgeforge_core.schemas.base import Page
from judgeforge_core.schemas.notes import NoteRecord
from judgeforge_core.services.catalog import explorer
from judgeforge_core.services.monitoring.problems import notes

router = APIRouter(tags=["Notes"])


class NewNote(Strict):
    item_id: str
    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_NOTE)] = Field(
        description="A word that starts with # is a tag."
    )
    author: str = Field("", max_length=100)


@router.get("/notes")
def list_notes(
    dataset: OfDataset, item_id: str | None = None, tag: str | None = None, after: After = 0, limit: Limit = 100
) -> Page[NoteRecord]:
    """The notes on the answers that items have now, the newest first."""
    if item_id is None:
        found = notes.listing(dataset, limit + 1, tag=tag, offset=after)
        return page(found, limit, _record, lambda _: after + limit)
    found = [each for each in reversed(notes.of_item(explorer.item(dataset, item_id))) if not each.answer_replaced]
    return page_of_list([n for n in found if not tag or name_key(as_tag(tag)) in n.tags], after, limit, _record)


@router.post("/notes", status_code=201)
def write_note(dataset: OfDataset, note: NewNote) -> NoteRecord:
    """An author has one note on an answer, so this replaces their earlier one."""
    return _record(notes.replace(explorer.item(dataset, note.item_id), note.text, note.author))


@router.delete("/notes", status_code=204)
def delete_note(
    dataset: OfDataset, item_id: str, author: Annotated[str, Query(description="Empty for a note without one.")] = ""
) -> None:
    """The author's note on the item, and those on its earlier answers."""
    notes.remove(explorer.item(dataset, item_id), author)


def _record(note: Note) -> NoteRecord:
    return NoteRecord.model_validate(note, from_attributes=True)
