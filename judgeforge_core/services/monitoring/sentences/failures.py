"""A rise of judge errors or missing answers in words."""

from typing import TYPE_CHECKING

from judgeforge_core import wording
from judgeforge_core.domain.periods import day_name
from judgeforge_core.services.catalog import excerpts

if TYPE_CHECKING:
    from judgeforge_core.services.monitoring.failing_users import FailingUser
    from judgeforge_core.services.monitoring.failures import Rise


def what_rose(rise: "Rise") -> str:
    if rise.end is None:
        when = f"since {day_name(rise.start)}"
    elif rise.end == rise.start:
        when = f"on {day_name(rise.start)}"
    else:
        when = f"from {day_name(rise.start)} to {day_name(rise.end)}"
    after, before = wording.percent(rise.after), wording.percent(rise.before)
    if rise.kind == "missing_answers":
        return f"Missing answers rose: the bot gave none on {after} of turns {when}, against {before} before."
    return f"Judge errors rose: {rise.judge} gave no verdict on {after} of answers {when}, against {before} before."


def failing_user(found: "FailingUser", *, named: bool = True) -> str:
    when = f"on {day_name(found.first)}"
    if found.last != found.first:
        when = f"from {day_name(found.first)} to {day_name(found.last)}"
    if found.series:
        what = f"no verdict from {found.series.rater.name} on {found.failed:,} of {wording.count(found.n, 'answer')}"
    else:
        what = f"no answer on {found.failed:,} of {wording.count(found.n, 'turn')}"
    name = f", {excerpts.line(found.user, 60)}," if named else ""
    return (
        f"One {found.kind}{name} got {what} {when}, against {wording.percent(found.others)} for the "
        f"rest. That counts as one {found.kind}{', not as a general rise' if found.is_alone else ''}."
    )


def evidence(rise: "Rise") -> str:
    noun = "turn" if rise.kind == "missing_answers" else "answer"
    return (
        f"{wording.percent(rise.after, 1)} of {wording.count(rise.n, noun)} ({wording.percents(rise.interval, 1)}), "
        f"against {wording.percent(rise.before, 1)} in up to four weeks before. "
        f"The evidence sufficed on {day_name(rise.detected)}."
    )


def consequence(rise: "Rise") -> str:
    figures = f"The figures of {wording.listed(rise.metrics)}" if rise.metrics else "Scores"
    if rise.kind == "missing_answers":
        return f"{figures} leave these turns out, so they can look calm while users get no answer."
    return f"{figures} leave these answers out, so they say less about those days."
