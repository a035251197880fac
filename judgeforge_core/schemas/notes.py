"""People's notes on answers, and where a search matched."""

from datetime import datetime

from pydantic import Field

from judgeforge_core.domain.selection import Source
from judgeforge_core.schemas.base import Schema


class NoteRecord(Schema):
    item_id: str
    text: str
    tags: list[str] = Field(description="The words of the text that start with #, in lower case.")
    author: str
    written_at: datetime
    answer_replaced: bool = Field(description="It is about an answer that the item no longer has.")


class MatchRecord(Schema):
    source: Source
    by: str = Field(description="The note's author, or the judge.")
    metric: str | None
    text: str = Field(description="The matching passage of a note or an explanation.")
