"""An end user's thumb and comment on an answer. It is neither a label nor a metric."""

import re
import uuid
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, field_validator, model_validator

from judgeforge_core.domain.monitors import LIVE
from judgeforge_core.domain.specs import Strict
from judgeforge_core.domain.text import Name

FeedbackFilter = Literal["any", "up", "down", "down_but_passed"]

MAX_COMMENT_CHARACTERS = 10_000
MAX_ID_CHARACTERS = 300
WAITS_FOR_ITS_ITEM = timedelta(days=14)
_TRACE_ID = re.compile(r"(?:0x)?([0-9a-f]{32})")
_THUMBS = {
    **dict.fromkeys(("true", "1", "+1", "up", "thumbsup", "like", "positive", "yes", "👍"), True),
    **dict.fromkeys(("false", "0", "-1", "down", "thumbsdown", "dislike", "negative", "no", "👎"), False),
}


def read_thumb(value: object) -> bool | None:
    """Read true as up and false as down, however they are written. None for anything else, such as 4 stars."""
    if isinstance(value, int | float):
        return value > 0 if value in (1, 0, -1) else None
    if isinstance(value, str):
        return _THUMBS.get(re.sub(r"(?<=[a-z])[ _-]", "", value.strip().casefold()))
    return None


class SentFeedback(Strict):
    dataset: Name | None = Field(None, description=f"By default, the one that has this trace id; else `{LIVE}`.")
    item_id: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_ID_CHARACTERS)]
    value: bool | None = Field(
        None, description='Also 1 or "up", and 0, -1 or "down". Null without a comment takes the feedback back.'
    )
    comment: Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_COMMENT_CHARACTERS)] | None = None

    @field_validator("value", mode="before")
    @classmethod
    def _thumb(cls, value: object) -> bool | None:
        thumb = read_thumb(value)
        if thumb is None and value is not None:
            raise ValueError('must be true, 1 or "up" for thumbs up, or false, 0, -1 or "down" for thumbs down')
        return thumb

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if "value" not in self.model_fields_set and not self.comment:
            raise ValueError("value: required, unless there is a comment")
        return self

    @property
    def trace_id(self) -> str | None:
        """The id in plain hex, if it has the form of a trace's id or a UUID."""
        match = _TRACE_ID.fullmatch(self.item_id.lower().replace("-", ""))
        return match[1] if match else None

    @property
    def spellings(self) -> list[str]:
        """The ids that its item may have, the likeliest first."""
        others = [self.trace_id, str(uuid.UUID(self.trace_id))] if self.trace_id else []
        return list(dict.fromkeys([self.item_id, *others]))

    @property
    def home(self) -> str | None:
        """The dataset's name. None for any: only a trace id is unique across them."""
        return self.dataset or (None if self.trace_id else LIVE)


@dataclass(frozen=True)
class Feedback:
    """What stands for an item, or one thing that was sent for it."""

    value: bool | None
    comment: str
    given_at: datetime | None

    def followed_by(self, sent: "Feedback") -> "Feedback":
        """Apply what was sent. A part that it leaves out stays, and with neither part it takes both back."""
        takes_back = sent.value is None and not sent.comment
        if self.given_at and sent.given_at and sent.given_at < self.given_at:
            # It was overtaken on its way, so it only fills a gap, and never revives what was taken back.
            if takes_back or (self.value is None and not self.comment):
                return self
            value = sent.value if self.value is None else self.value
            return Feedback(value, self.comment or sent.comment, self.given_at)
        if takes_back:
            return sent
        value = self.value if sent.value is None else sent.value
        comment = sent.comment or self.comment
        return self if (value, comment) == (self.value, self.comment) else Feedback(value, comment, sent.given_at)
