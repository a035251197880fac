"""What became of a fix, in words."""

from datetime import datetime

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.fixes import FixResult, Rate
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


def caveat(result: FixResult) -> str:
    """Say why a problem that is fixed is not being watched, if so."""
    return _NOT_WATCHED.get(result.reason or "", "") if result.verdict == "fixed" else ""


def shipped(result: FixResult) -> str:
    return wording.sentences(f"Shipped {wording.moment(result.shipped_at)}.", result.note)


def moved_to(when: datetime) -> str:
    return wording.moment(when)


def stands_on(result: FixResult) -> str:
    """Give both sides' n and intervals, and what they leave out."""
    since = "Lately" if result.verdict == "back again" else "Since"
    return wording.sentences(_side("Before", result.before), _side(since, result.after))


def alert(dataset: Dataset, problem: Problem, result: FixResult) -> tuple[str, str]:
    """Give the title and the body of the alert."""
    title = f"{dataset.name}: the problem '{problem.name}' is {result.verdict}"
    return title, f"{outcome(result)}. {stands_on(result)}"


def _side(name: str, rate: Rate | None) -> str | None:
    if not rate:
        return None
    errors = f", without {wording.count(rate.errors, 'judge error')}" if rate.errors else ""
    likely = wording.percents(rate.interval)
    return f"{name}: {wording.percent(rate.share)} (likely {likely}) of {wording.count(rate.n, 'answer')}{errors}."
