"""A problem's size and history, in words."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from judgeforge_core import wording
from judgeforge_core.domain.periods import day_name
from judgeforge_core.domain.problems import Entry, Membership, Size

if TYPE_CHECKING:
    from judgeforge_core.services.monitoring.problems.standings import Standing

NOT_MEASURED = "Not measured yet. Track it, or let a model sort a sample."
NO_LONGER_WATCHED = "It is no longer watched."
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
    "fix moved": "moved the fix to {}",
    "fix taken back": "took the fix back. {}",
    "fixed": "found it fixed. {}",
    "back again": "found it back again. {}",
}


def headline(every: Sequence["Standing"]) -> str:
    """Sum up a bot's problems, which come the largest first."""
    active = [each for each in every if each.problem.is_active]
    if not active:
        return "No problem is open." if every else "No problem has been recorded for this dataset yet."
    largest, unowned = active[0], sum(not each.problem.owner for each in active)
    parts = [f"{wording.count(len(active), 'problem')} {'are' if active[1:] else 'is'} open."]
    if largest.size and largest.size.is_firm and largest.size.share and active[1:]:
        parts.append(f"The largest is '{largest.problem.name}', in {wording.percent(largest.size.share)} of answers.")
    if unowned:
        parts.append(f"{unowned} {'has' if unowned == 1 else 'have'} no owner.")
    return " ".join(parts)


def movement(standing: "Standing") -> str:
    """Say how the share compares with the one before, if there is one."""
    if not (standing.before and standing.change):
        return ""
    earlier = f"{wording.percent(standing.before.share)} ({standing.before.period})"
    if not standing.change.clear:
        return f"No clear change from {earlier}."
    return f"{'Up' if standing.change.value > 0 else 'Down'} from {earlier}."


def examples(said: Sequence[Membership]) -> str:
    if not said:
        return "None yet. Tag answers while you read, let a model sort a sample, or add one by its id."
    confirmed = sum(each.belongs and each.by_person for each in said)
    suggested, ruled_out = sum(not each.by_person for each in said), sum(not each.belongs for each in said)
    return (
        f"{confirmed:,} confirmed by people, {suggested:,} suggested and {ruled_out:,} ruled out. "
        "What people say here becomes the first labels of its metric."
    )


def membership(said: Membership) -> str:
    if not said.by_person:
        return f"Suggested by {said.author}."
    verb = "Ruled out" if not said.belongs else "Confirmed" if said.is_decided else "Tagged"
    return f"{verb} by {said.author}." if said.author else f"{verb}."


def summary(standing: "Standing") -> str:
    """Say how many answers have a problem, and whether that is still being measured."""
    is_tracked = bool(standing.problem.metric_id)
    if not standing.size and is_tracked:
        return "Not measured yet. It is tracked, and no recent answer is judged."
    return wording.sentences(share(standing.size), NO_LONGER_WATCHED if standing.series and not is_tracked else "")


def share(size: Size | None) -> str:
    """Say how many answers have a problem, for a first look."""
    if not size:
        return NOT_MEASURED
    return f"{amount(size, ':')}." if size.side_of_fix else f"{amount(size, ':')}, {size.period}."


def amount(size: Size, mark: str) -> str:
    """Give a share and its count, parted by `mark`, without a full stop."""
    looked_at = f"{wording.count(size.n, 'answer')} {_LOOKED_AT[size.source]}"
    if size.is_doubted:
        return "Its share is in doubt: the model gave two or more problems to nearly every answer"
    if not size.is_enough:
        return f"Too few answers to tell its share: {'found' if size.share else 'none found'} among {looked_at}"
    since = ""
    if size.side_of_fix:
        since = (
            f" since it came back on {day_name(size.period.first)}" if size.side_of_fix == "back" else " since the fix"
        )
    if not size.share:
        return f"None found among {looked_at}{since}"
    return f"{wording.percent(size.share)} of answers{since}{mark} about {size.affected:,} of {size.answers:,}"


def stands_on(size: Size) -> str:
    """Give a size's interval and n, and what it leaves out."""
    earlier = " before its judge or definition changed" if size.by_earlier else ""
    why = "skipped" if size.source == "people" else "without a verdict"
    left_out = f" Left out: {size.left_out:,} {why}." if size.left_out else ""
    likely = "From" if size.is_doubted else f"Likely {wording.percents(size.interval)}, from"
    return f"{likely} {wording.count(size.n, 'answer')} {_LOOKED_AT[size.source]}{earlier}.{left_out}"


def step(entry: Entry) -> str:
    """Word an entry of a problem's history that is no comment."""
    by_itself = entry.kind in ("fixed", "back again")
    who = entry.author or ("JudgeForge" if by_itself else "Someone")
    if entry.kind == "owner" and not entry.text:
        return f"{who} left it without an owner"
    if entry.kind == "redefined" and not entry.text:
        return f"{who} gave it a definition"
    return f"{who} {_STEPS[entry.kind].format(entry.text)}".strip()
