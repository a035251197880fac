"""That a judge has stalled, or has taken over from another, in words."""

from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING

from judgeforge_core import wording
from judgeforge_core.domain.bridges import Shift
from judgeforge_core.domain.levels import Difference
from judgeforge_core.domain.periods import day_name
from judgeforge_core.stats.intervals import Z

if TYPE_CHECKING:
    from judgeforge_core.services.analysis.levels import Series
    from judgeforge_core.services.analysis.stretches import Stall, Switch

MOST_TOLD = 2  # switches, the latest


def stall(*alike: "Stall") -> str:
    """Word the stalls of one judge that began on one day."""
    errors = wording.count(sum(each.errors for each in alike), "judge error")
    metrics = wording.listed(each.title for each in alike)
    return f"{alike[0].judge} has scored nothing on {metrics} since {day_name(alike[0].since)}: {errors}."


def switch(found: "Switch") -> str:
    return f"{found.after.rater.name} took over from {found.before.rater.name}"


def stalls(found: Sequence["Stall"]) -> str:
    alike: dict[tuple[str, date], list[Stall]] = {}
    for each in found:
        alike.setdefault((each.judge, each.since), []).append(each)
    return wording.sentences(*(stall(*group) for group in alike.values()))


def switches(found: Sequence["Switch"]) -> str:
    return wording.sentences(
        _told([each for each in found if not each.step], "Two judges' levels cannot be compared."),
        _told([each for each in found if each.step], "The trend is bridged, so the switch is no change."),
    )


def steps(series: "Series", found: Sequence["Switch"]) -> str:
    told = [f"{switch(each)} on {day_name(each.day)}{_step(each)}." for each in found]
    return wording.sentences(_untold(told), *told[-MOST_TOLD:], bridged_days(series))


def _untold(told: Sequence[str]) -> str:
    return f"The judge changed {len(told)} times." if len(told) > MOST_TOLD else ""


def bridged_days(series: "Series") -> str:
    if not series.bridged_days:
        return ""
    names = wording.listed([part.series.rater.name for part in series.parts if part.is_bridged])
    days = wording.count(len(series.bridged_days), "day")
    return f"The scores of {names} on {days} are bridged to the scale of {series.rater.name}."


def _told(found: Sequence["Switch"], meaning: str) -> str:
    # Of a switch that was made twice on a day the later counts, so that the last one named is the present judge.
    latest_first = dict.fromkeys(f"{switch(each)} on {day_name(each.day)}" for each in reversed(found))
    told = list(reversed(latest_first))
    return wording.sentences(_untold(told), f"{'; '.join(told[-MOST_TOLD:])}.", meaning) if told else ""


def _step(found: "Switch") -> str:
    metric, step = found.after.metric.spec, found.step
    if not (step and (step.level or step.shares)):
        return ""
    if step.level:
        size = wording.change(metric, with_interval(step.level))
    else:
        name, shift = max(step.shares.items(), key=lambda each: abs(each[1].value))
        size = f"{wording.change(metric, with_interval(shift))} in the share of '{name}'"
    return f", with a step of {size}, measured on {wording.count(step.n, wording.unit(metric))}"


def with_interval(shift: Shift) -> Difference:
    return Difference(shift.value, shift.interval or (shift.value - Z * shift.error, shift.value + Z * shift.error))
