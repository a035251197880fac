"""What became of a fix, in words."""

from datetime import datetime

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.fixes import Fix, FixResult, Rate
from judgeforge_core.domain.problems import Problem

_NOT_MEASURED = {
    "untracked": "Not measured: track the problem to see whether the fix worked",
    "no before": "Not measured: too few answers from before the fix are judged",
    "judge errors": "Not measured: the judge gave no verdict on too many answers",
    "too rare": "Not measured: too few answers had the problem for a fall to show",
}
_NOT_WATCHED = {
    "untracked": "No monitor judges it now, so a return would go unseen.",
    "no before": "Its judge or definition changed. A return goes unseen until earlier answers are judged again.",
    "judge errors": "Its judge gave no verdict on too many earlier answers, so a return would go unseen.",
}


def outcome(result: FixResult) -> str:
    """Say in one line, without a full stop, whether the fix worked."""
    if result.verdict == "too early":
        if result.reason == "no traffic":
            return "Too early: no new answers are coming in"
        if result.reason == "too few then":
            return "Too early: too few answers were judged by then"
        if result.days_needed is None:
            return "Too early: answers are waiting to be judged"
        return f"Too early: about {wording.count(result.days_needed, 'more day')}"
    if result.verdict == "not measured" or not (result.before and result.after):
        return _NOT_MEASURED.get(result.reason or "", "Not measured")
    before, after = wording.percent(result.before.share), wording.percent(result.after.share)
    if result.verdict == "back again":
        by = ", by its earlier judge or definition" if result.by_earlier else ""
        return f"Back again: {after} of answers, against {before} before the fix{by}"
    if result.reason == "small fall":
        return f"A little better, but not fixed: {before} to {after}"
    if result.verdict == "no change":
        return f"No change: {before} before, {after} since"
    return f"{result.verdict.capitalize()}: {before} to {after}"


def caveat(result: FixResult, waiting: int = 0) -> str:
    """Say why a return of a problem that is fixed would go unseen, if so. `waiting` are new answers without a score."""
    if result.verdict != "fixed":
        return ""
    left_out = f"That leaves out {wording.count(waiting, 'new answer')} not judged yet." if waiting else ""
    return wording.sentences(_NOT_WATCHED.get(result.reason or "", ""), left_out)


def someone_was_first(fix: Fix | None) -> str:
    if not fix:
        return "Someone was first, and took the fix back. Nothing was saved; what you typed is still here."
    note = f", with the note '{fix.note}'" if fix.note else ""
    return (
        f"Someone was first: the latest fix is now that of {wording.moment(fix.shipped_at)}{note}. "
        "Nothing was saved; what you typed is still here. Press the button again to go ahead."
    )


def blind_decision(problem: Problem, result: FixResult) -> str:
    why = "its judge or definition changed" if result.reason == "no before" else "its judge failed on earlier answers"
    return f"A return of '{problem.name}' would go unseen, since {why}. Have its earlier answers judged again."


def blind_alert(dataset: Dataset, problem: Problem, result: FixResult) -> tuple[str, str]:
    return f"{dataset.name}: the fixed problem '{problem.name}' is not watched", blind_decision(problem, result)


def shipped(result: FixResult) -> str:
    return wording.sentences(f"Shipped {wording.moment(result.shipped_at)}.", result.note)


def moved_to(when: datetime) -> str:
    return wording.moment(when)


def stands_on(result: FixResult) -> str:
    """Give both sides' n and intervals, and what they leave out."""
    since = "Since it came back" if result.verdict == "back again" else "Since"
    earlier = "Both were judged before its judge or definition changed." if result.by_earlier else ""
    return wording.sentences(_side("Before", result.before), _side(since, result.after), earlier)


def alert(dataset: Dataset, problem: Problem, result: FixResult) -> tuple[str, str]:
    """Give the title and the body of the alert."""
    news = "got worse after its fix" if result.verdict == "worse" else f"is {result.verdict}"
    title = f"{dataset.name}: the problem '{problem.name}' {news}"
    return title, f"{outcome(result)}. {stands_on(result)}"


def _side(name: str, rate: Rate | None) -> str | None:
    if not rate:
        return None
    errors = f", without {wording.count(rate.errors, 'judge error')}" if rate.errors else ""
    likely = wording.percents(rate.interval)
    return f"{name}: {wording.percent(rate.share)} (likely {likely}) of {wording.count(rate.n, 'answer')}{errors}."
