"""A problem's size and history, in words."""

from judgeforge_core import wording
from judgeforge_core.domain.problems import Entry, Size

NOT_MEASURED = "Not measured yet. Track it, or let a model sort a sample."
_LOOKED_AT = {"judge": "judged", "model": "sorted by a model", "people": "read by people"}
_STEPS = {
    "created": "made the problem",
    "renamed": "renamed it from '{}'",
    "redefined": "changed its definition from '{}'",
    "owner": "gave it to {}",
    "merged": "merged '{}' into it",
    "unmerged": "took '{}' out of it again",
    "split": "split off '{}'",
    "tracked": "began to track it as the metric {}",
    "untracked": "stopped tracking it",
    "open": "opened it again",
    "dismissed": "dismissed it",
    "fix shipped": "marked a fix as shipped. {}",
    "fixed": "found it fixed. {}",
    "back again": "found it back again. {}",
}


def share(size: Size | None) -> str:
    """Say how many answers have a problem, for a first look."""
    if not size:
        return NOT_MEASURED
    return f"{wording.percent(size.share)} of answers: about {size.affected:,} of {size.answers:,}, {size.period}."


def stands_on(size: Size) -> str:
    """Give a size's interval and n, and what it leaves out."""
    left_out = f" {size.left_out:,} more got no verdict, and are left out." if size.left_out else ""
    return (
        f"Likely {wording.percents(size.interval)}, from {wording.count(size.n, 'answer')} "
        f"{_LOOKED_AT[size.source]}.{left_out}"
    )


def step(entry: Entry) -> str:
    """Word an entry of a problem's history that is no comment."""
    by_itself = entry.kind in ("fixed", "back again")
    who = entry.author or ("JudgeForge" if by_itself else "Someone")
    if entry.kind == "owner" and not entry.text:
        return f"{who} left it without an owner"
    if entry.kind == "redefined" and not entry.text:
        return f"{who} gave it a definition"
    return f"{who} {_STEPS[entry.kind].format(entry.text)}".strip()
