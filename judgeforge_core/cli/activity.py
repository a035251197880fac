"""The command that reads the activity log."""

from datetime import datetime
from typing import Annotated, Literal

import typer

from judgeforge_core.cli.common import AsJson, show, table, working

commands = typer.Typer()
Day = Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], metavar="DAY", help="As 2026-01-31; included.")]


@commands.command()
def activity(
    person: Annotated[str | None, typer.Option(metavar="NAME", help="Only what this account or key did.")] = None,
    kind: Annotated[Literal["edit", "export", "deletion", "sign-in"] | None, typer.Option()] = None,
    since: Day = None,
    until: Day = None,
    after: Annotated[int, typer.Option(min=0, max=2**62, metavar="ID", help="Go on after this entry.")] = 0,
    limit: Annotated[int, typer.Option(min=1, max=10**6, metavar="N")] = 100,
    as_json: AsJson = False,
) -> None:
    """List who edited, exported, deleted and signed in, the newest first."""
    with working(as_json):
        from judgeforge_core import wording
        from judgeforge_core.schemas.activity import ActivityRecord
        from judgeforge_core.schemas.base import Page
        from judgeforge_core.services.setup import activity_log

        first, last = (day.date() if day else None for day in (since, until))
        found = activity_log.entries(person=person, kind=kind, since=first, until=last, after=after, limit=limit + 1)
        shown, following = found[:limit], found[limit - 1].id if found[limit:] else None
        rows = [(wording.moment(e.at), e.person, e.door, e.kind, e.action, e.subject) for e in shown]
        lines = [table(("When", "Who", "Through", "Kind", "What", "Of"), rows) if rows else "No entries."]
        if following:
            lines.append(f"There are older ones: add --after {following}.")
        show(as_json, Page(data=list(map(ActivityRecord.of, shown)), next=following), *lines)
