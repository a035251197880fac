"""For admins: the activity log, and reviewers' earlier names."""

from dataclasses import asdict
from datetime import date
from typing import Annotated

from fastapi import APIRouter, Query

from judgeforge_core.api.common import After, Limit, page, page_of_list
from judgeforge_core.domain.specs import Strict
from judgeforge_core.domain.text import Name
from judgeforge_core.schemas.activity import ActivityRecord, ReviewerName
from judgeforge_core.schemas.base import Page
from judgeforge_core.services.setup import activity_log, earlier_names

router = APIRouter(tags=["Activity and reviewers"])
Day = Annotated[date | None, Query(description="This day is included.")]


class Tie(Strict):
    account: Name


@router.get("/activity")
def list_activity(
    person: str | None = None,
    kind: activity_log.Kind | None = None,
    since: Day = None,
    until: Day = None,
    after: After = 0,
    limit: Limit = 100,
) -> Page[ActivityRecord]:
    """Edits, exports, deletions and sign-ins, the newest first."""
    found = activity_log.entries(person=person, kind=kind, since=since, until=until, after=after, limit=limit + 1)
    return page(found, limit, ActivityRecord.of, lambda entry: entry.id)


@router.get("/reviewers")
def list_reviewers(after: After = 0, limit: Limit = 100) -> Page[ReviewerName]:
    """The names on people's labels and notes."""
    return page_of_list(earlier_names.listing(), after, limit, lambda each: ReviewerName(**asdict(each)))


@router.put("/reviewers/tie", status_code=204)
def tie_reviewer(name: str, tie: Tie) -> None:
    """Count the labels and notes under this name as the account's."""
    earlier_names.tie(name, tie.account)


@router.delete("/reviewers/tie", status_code=204)
def untie_reviewer(name: str) -> None:
    """The name's labels and notes count as its own again."""
    earlier_names.untie(name)
