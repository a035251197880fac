"""Read the activity log."""

from datetime import date
from typing import get_args

from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.periods import ALWAYS, Period
from judgeforge_core.domain.text import name_key
from judgeforge_core.services import access
from judgeforge_core.settings import zone
from judgeforge_core.store import activity
from judgeforge_core.store.activity import Entry as Entry
from judgeforge_core.store.activity import Kind as Kind

KINDS: tuple[Kind, ...] = get_args(Kind)


@access.needs("administer")
def entries(
    *,
    person: str | None = None,
    kind: Kind | None = None,
    since: date | None = None,
    until: date | None = None,
    after: int = 0,
    limit: int = 100,
) -> list[Entry]:
    """List entries, the newest first. Both days are included, and `after` is the last id of the page before."""
    if since and until and since > until:
        raise InputError("The period's first day is after its last.")
    first, last = (min(max(day, ALWAYS.first), ALWAYS.last) for day in (since or ALWAYS.first, until or ALWAYS.last))
    named = [each for each in activity.actors() if name_key(each) == name_key(person)] if person else None
    return activity.newest(named, kind, Period(first, last).bounds(zone()), after, limit)


@access.needs("administer")
def persons() -> list[str]:
    """List everyone who has an entry."""
    return sorted(activity.actors(), key=name_key)
