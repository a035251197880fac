"""The weekly review's first screen, in words that need no statistics."""

from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING

from judgeforge_core import wording
from judgeforge_core.domain.fixes import FixResult
from judgeforge_core.domain.periods import Period, day_name
from judgeforge_core.domain.problems import Problem, Size
from judgeforge_core.domain.report_lead import Direction, FixLine, JudgeCheck, ProblemLine, TrustVerdict
from judgeforge_core.domain.reports import ChangeNote
from judgeforge_core.services.analysis.levels import Series
from judgeforge_core.services.monitoring.problems.sentences.board import amount
from judgeforge_core.services.monitoring.sentences.bots import moves, too_early, weakest

if TYPE_CHECKING:
    from judgeforge_core.services.monitoring.events import Event
    from judgeforge_core.services.monitoring.overview import MetricState, Overview

BRIDGED = ", bridged across a change of judge"

HELD_UP = "Some answers are not being judged."
GET_THE_JUDGE_GOING = "Have someone get the judging going again: until then, a fall in quality would go unseen."
ROUND_IN_DOUBT = "A model's round of finding problems is in doubt, so their sizes are not known."
KEEP_OR_DISCARD = "Keep or discard the round: its model gave two or more problems to nearly every answer."
MOST_NAMED = 3
_ANSWERS: dict[TrustVerdict, str] = {
    "yes": "Yes",
    "partly": "In part",
    "no": "No",
    "unclear": "Not known yet",
    "not checked": "Not known yet",
}
_FINDINGS: dict[TrustVerdict, str] = {
    "no": "They often disagree with {whom} on {metrics}.",
    "yes": "They agree well with {whom} on {metrics}.",
    "partly": "They agree only fairly with {whom} on {metrics}.",
    "unclear": "The checks so far do not tell for {metrics}.",
    "not checked": "Nobody has checked them on this bot's recent answers for {metrics}.",
}


def movement(
    state: "Overview",
    untracked: Sequence["MetricState"],
    events: Sequence["Event"],
    changed_judges: Sequence[ChangeNote],
    failures: Sequence[ChangeNote],
    *,
    switches: Sequence[str],
    has_worse_fix: bool,
) -> str:
    """Tell the gravest thing that the scores show, and count the rest.

    `switches` has the version that came with each event. A fall's is told with the decision that it asks for.
    """
    bad = [event.what_and_where for event in events if event.is_bad_news]
    good = [
        wording.sentences(event.what_and_where, switch)
        for event, switch in zip(events, switches, strict=True)
        if not event.is_bad_news
    ]
    bad += [note.what for note in failures]
    bad += [f"The judge {judge} changed how it scores." for judge in dict.fromkeys(n.judge for n in changed_judges)]
    if not bad and (worse := moves([each for each in untracked if each.moved == "worse"])):
        bad = [f"{worse} than the week before."]
    if told := [*bad, *good]:
        more = f"The appendix has {wording.count(len(told) - 1, 'more change')}." if told[1:] else ""
        return wording.sentences(told[0], more)
    if not state.scored:
        return f"No {state.unit} was scored this week."
    if better := moves(untracked):
        return wording.sentences(f"{better} than the week before.", too_early(state, "week"))
    scored = wording.count(state.scored, state.unit)
    if not any(each.before.n and each.now.n for each in state.metrics):
        return wording.sentences(f"{scored} scored, with none in the week before to compare with.", weakest(state))
    if has_worse_fix:
        return ""
    if state.too_early:
        return too_early(state, "week")
    other = "other " if len(untracked) < len(state.metrics) else ""
    return f"No {other}score changed clearly in {scored}."


def problem_news(problems: Sequence[ProblemLine], fixes: Sequence[FixLine], week: Period, largest: Size | None) -> str:
    """Name every harmful fix, then the largest problem, those that grow or are back, and those that were fixed."""
    harm = [f"'{fix.problem}' got worse after its fix: {_shares(fix)}." for fix in fixes if fix.verdict == "worse"]
    parts = [_largest(problems[0], largest, week)] if problems else []
    for each in problems[1:]:
        if each.status == "back again":
            parts.append(f"'{each.name}' is back.")
        elif each.direction == "up":
            parts.append(f"'{each.name}' is up to {wording.percent(each.share)}.")
    reopened = {each.id for each in problems}
    for fix in fixes:
        if fix.verdict == "fixed" and fix.before and fix.after and fix.problem_id not in reopened:
            parts.append(f"'{fix.problem}' is fixed: {_shares(fix)}.")
    return wording.sentences(*harm, *parts[:MOST_NAMED])


def _shares(fix: FixLine) -> str:
    return " to ".join(wording.percent(side.share) for side in (fix.before, fix.after) if side)


def _largest(line: ProblemLine, found: Size | None, week: Period) -> str:
    is_back = line.status == "back again"
    if found and found.is_doubted and not is_back:
        return ROUND_IN_DOUBT
    if not (found and found.is_firm):
        return f"The problem '{line.name}' is {'back' if is_back else 'open'}, and its size is not known."
    is_of_week = found.period == week or (found.side_of_fix and _is_within(found.period, week))
    when = "" if is_of_week else f" ({found.period})"
    way = f", {line.direction} from {wording.percent(line.share_before)}" if line.direction else ""
    if not line.share:
        return f"The problem '{line.name}' is open, and was found in no answer{when}{way}."
    verb = "is back, in" if is_back else "affects"
    return f"The largest problem, '{line.name}', {verb} {wording.percent(line.share)} of answers{when}{way}."


def size(now: Size | None, before: Size | None, direction: Direction | None, week: Period) -> str:
    if not now:
        return "Not measured for this week."
    share = amount(now, ",")
    if now.is_doubted:
        return f"{share}."
    if now.side_of_fix and before:
        return (
            f"{share}. It was {wording.percent(before.share)} before{' the fix' if now.side_of_fix == 'back' else ''}."
        )
    if now.period != week:
        share += f", measured on {now.period}"
    if not _is_within(now.period, week):
        share += " and not on this week alone" if now.period.last >= week.first else " and not on this week"
    if not before or before.period.last >= now.period.last:
        return f"{share}."
    earlier = "the week before" if before.period == week.before else f"up to {day_name(before.period.last)}"
    way = direction.capitalize() if direction else "No clear change"
    return f"{share}. {way} from {wording.percent(before.share)} {earlier}."


def _is_within(period: Period, week: Period) -> bool:
    return period.first in week and period.last in week


def other_problems(shown: int, in_all: int, *, is_recorded: bool) -> str:
    if not is_recorded:
        return "No problems are recorded, which does not mean that there are none. Reading some answers finds them."
    if not in_all:
        return "No recorded problem was open in this week."
    if not shown:
        return f"{wording.count(in_all, 'open problem was', 'open problems were')} found in no answer."
    return f"{wording.count(in_all - shown, 'more problem is', 'more problems are')} open." if in_all > shown else ""


def shipped(day: date, note: str) -> str:
    return f"Shipped on {day_name(day)}: {note}" if note else f"Shipped on {day_name(day)}."


def metric_chart(series: Series) -> str:
    metric = series.metric.spec
    if series.problem and metric.type == "boolean":
        return problem_chart(series.problem, by_day=True)
    if metric.type == "numeric":
        return f"Average '{metric.name}', by day ({'higher' if metric.higher_is_better else 'lower'} is better)"
    units = f"{wording.unit(metric).capitalize()}s"
    if metric.good:
        return f"{units} that are {' or '.join(metric.good)} on '{metric.name}', by day"
    return f"{units} {'that pass' if metric.higher_is_better else 'flagged as'} '{metric.name}', by day"


def problem_chart(name: str, *, by_day: bool) -> str:
    return f"Answers with '{name}', by {'day' if by_day else 'sample'}"


def trust(verdict: TrustVerdict, checks: Sequence[JudgeCheck]) -> str:
    parts = [f"Can the judges be trusted? {_ANSWERS[verdict]}."]
    if changed := [check.judge for check in checks if check.changed]:
        parts.append(f"{wording.listed(changed)} began to score the same answers differently.")
    for found, sentence in _FINDINGS.items():
        if own := [check for check in checks if check.verdict == found and not check.changed]:
            parts.append(sentence.format(whom=_whom(own), metrics=_some([check.title for check in own])))
    return wording.sentences(*parts, _labels_behind(checks))


def _labels_behind(checks: Sequence[JudgeCheck]) -> str:
    """Name them, since other pages check a judge on other labels and days."""
    days = [day for check in checks if check.labelled for day in (check.first_day, check.last_day) if day]
    if not days:
        return ""
    labels = wording.count(sum(check.labelled for check in checks), "audit label")
    return f"That goes by {labels} on the answers of {Period(min(days), max(days))}."


def _whom(checks: Sequence[JudgeCheck]) -> str:
    return "model-labelled answers" if any(check.by_model for check in checks) else "people"


def _some(metrics: Sequence[str]) -> str:
    names = list(dict.fromkeys(metrics))
    if len(names) > MOST_NAMED:
        names[MOST_NAMED - 1 :] = [f"{len(names) - MOST_NAMED + 1} more"]
    return wording.listed(names)


def is_back(problem: Problem) -> str:
    return f"'{problem.name}' is back after its fix. Decide who looks at it again."


def fix_failed(problem: Problem, fix: FixResult) -> str:
    if fix.verdict == "worse":
        return f"'{problem.name}' got worse after its fix. Decide whether to take the fix back."
    result = "helped only a little" if fix.reason == "small fall" else "has not clearly helped"
    return f"The fix for '{problem.name}' {result}. Decide what to try next."


def mend_judge(checks: Sequence[JudgeCheck]) -> str:
    """Word the checks that one judge failed."""
    judge, metrics = checks[0].judge, _some([check.title for check in checks])
    if checks[0].changed:
        return f"The judge {judge} changed how it scores. Have it tested again before you act on {metrics}."
    return f"The judge {judge} often disagrees with {_whom(checks)} on {metrics}. Have it improved or replaced."


def explain(event: ChangeNote) -> str:
    when = f" on {day_name(event.start)}" if event.start else ""
    if event.switch:
        return f"{event.title} got worse{when}. {event.switch} Decide who finds out whether that is why."
    return f"Nothing on record explains what happened to {event.title}{when}. Decide who finds out."


def weigh_release(event: ChangeNote) -> str:
    when = f" on {day_name(event.start)}" if event.start else ""
    return f"{event.title} got worse{when}, after a release ({event.release}). Decide whether to keep it."


def take_on(problem: Problem, found: Size) -> str:
    subject = f"'{problem.name}' ({wording.percent(found.share)} of answers)"
    if problem.owner:
        return f"{subject} is not tracked, so no fix can be shown to work. Track it."
    if problem.metric_id:
        return f"{subject} has no owner. Name one."
    return f"{subject} has no owner and is not tracked. Name an owner, and track it."
