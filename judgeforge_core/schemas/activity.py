"""The activity log, and reviewers' earlier names."""

from datetime import datetime
from typing import Self

from pydantic import Field

from judgeforge_core.schemas.base import Schema
from judgeforge_core.services.setup.activity_log import Entry, Kind


class ActivityRecord(Schema):
    id: int
    at: datetime
    person: str = Field(description="An account, a key, or what stands for an admin without either.")
    door: str
    kind: Kind
    action: str
    subject: str

    @classmethod
    def of(cls, entry: Entry) -> Self:
        return cls(**entry._asdict())


class ReviewerName(Schema):
    name: str
    account: str | None
    tied: bool = Field(description="By an admin. An account of the same name needs no tie.")
    pseudonym: str
    labels: int
    notes: int
