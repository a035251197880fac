"""What became of a fix, in words."""

from judgeforge_core import wording
from judgeforge_core.domain.fixes import FixResult

_NOT_MEASURED = {
    "untracked": "Not measured: track the problem to see whether the fix worked",
    "no before": "Not measured: too few answers from before the fix are judged",
    "judge errors": "Not measured: the judge gave no verdict on too many answers",
}


def outcome(result: FixResult) -> str:
    """Say in one line, without a full stop, whether the fix worked."""
    if result.verdict == "too early":
        if result.reason == "no traffic":
            return "Too early: no new answers are coming in"
        if result.days_needed is None:
            return "Too early: answers are waiting to be judged"
        return f"Too early: about {wording.count(result.days_needed, 'more day')}"
    if result.verdict == "not measured" or not (result.before and result.after):
        return _NOT_MEASURED.get(result.reason or "", "Not measured")
    before, after = wording.percent(result.before.share), wording.percent(result.after.share)
    if result.verdict == "back again":
        return f"Back again: {after} of answers, against {before} before the fix"
    if result.reason == "small fall":
        return f"A little better, but not fixed: {before} to {after}"
    if result.verdict == "no change":
        return f"No change: {before} before, {after} since"
    return f"{result.verdict.capitalize()}: {before} to {after}"
