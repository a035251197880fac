"""End users' thumbs, in words."""

from judgeforge_core import wording
from judgeforge_core.domain.feedback import WAITS_FOR_ITS_ITEM
from judgeforge_core.services.catalog.explorer import COUNT_CAP
from judgeforge_core.services.monitoring.feedback import Thumbs


def coverage(thumbs: Thumbs) -> str:
    if not thumbs.now.n:
        return "No answer has a thumb."
    covered = thumbs.now.n / max(thumbs.answers, thumbs.now.n)
    return f"{wording.percent(covered)} of {wording.count(thumbs.answers, 'answer')} got a thumb."


def down_but_passed(thumbs: Thumbs) -> str:
    return f"more than {COUNT_CAP:,}" if thumbs.down_but_passed > COUNT_CAP else f"{thumbs.down_but_passed:,}"


def weekly_line(thumbs: Thumbs | None) -> str:
    if thumbs is None:
        return ""
    if not thumbs.now.n:
        return f"End users gave no thumb, after {thumbs.before.n:,} the week before."
    moved = f"{thumbs.moved} than" if thumbs.moved else "no clear change from"
    against = f", {moved} the week before ({wording.percent(thumbs.before.value)})" if thumbs.change else ""
    passed = f"Thumbs down, but the judge passed it: {down_but_passed(thumbs)} of {thumbs.down:,}."
    return wording.sentences(
        f"End users' thumbs up: {wording.rate(thumbs.now)}{wording.from_units(thumbs.units)}{against}.",
        coverage(thumbs),
        passed if thumbs.down else None,
    )


def waiting(items: int) -> str:
    return (
        f"Feedback waits for {wording.count(items, 'item')} that this dataset lacks, for up to "
        f"{WAITS_FOR_ITS_ITEM.days} days. If that lasts, check that its item_id is the id of the item or trace."
    )
