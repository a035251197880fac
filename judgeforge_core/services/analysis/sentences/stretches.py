"""That a judge has stalled, or has taken over from another, in words."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from judgeforge_core import wording
from judgeforge_core.domain.periods import day_name

if TYPE_CHECKING:
    from judgeforge_core.services.analysis.stretches import Stall, Switch


def stall(found: "Stall") -> str:
    errors = wording.count(found.errors, "judge error")
    return f"{found.judge} has scored nothing on {found.title} since {day_name(found.since)}: {errors}."


def switch(found: "Switch") -> str:
    return f"{found.after.rater.name} took over from {found.before.rater.name}"


def stalls(found: Sequence["Stall"]) -> str:
    return wording.sentences(*map(stall, {each.judge: each for each in reversed(found)}.values()))


def switches(found: Sequence["Switch"]) -> str:
    told = dict.fromkeys(f"{switch(each)} on {day_name(each.day)}" for each in found)
    return f"{'; '.join(told)}. Two judges' levels cannot be compared." if told else ""
