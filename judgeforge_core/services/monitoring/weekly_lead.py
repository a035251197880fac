"""The first screen of a bot's weekly review: its state, top problems and fixes, and what needs a decision."""

from collections.abc import Sequence

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.reports import LOUD_USER, BotReport
from judgeforge_core.services.monitoring import decisions, weekly_problems
from judgeforge_core.services.monitoring.problems import board
from judgeforge_core.services.monitoring.sentences import weekly as sentences
from judgeforge_core.services.monitoring.sentences.bots import NOTHING_TO_DO, WORK_ON_THE_PROBLEMS
from judgeforge_core.services.monitoring.weekly_problems import Case

TOP = 3
MOST_DECISIONS = 5


def added_to(report: BotReport, dataset: Dataset, week: Period, cases: Sequence[Case]) -> BotReport:
    still_open = [case for case in cases if case.is_open]
    ranked = [case for case in still_open if not case.is_absent or case.status == "back again"]
    # One that grows, or is back, is news however small it still is.
    top = [
        case
        for place, case in enumerate(ranked)
        if place < TOP or case.status == "back again" or weekly_problems.direction_of(case, report.metrics) == "up"
    ]
    problems = [weekly_problems.problem_line(dataset, week, case, report.metrics) for case in top]
    fixes = [weekly_problems.fix_line(dataset, case.problem, case.fix) for case in cases if case.fix]
    news = sentences.problem_news(problems, fixes, week, top[0].size if top else None)
    has_fallen = (
        report.held_up
        or any(each.worse for each in report.changes)
        or any(line.moved == "worse" for line in report.moved)
    )
    movement = wording.sentences(sentences.HELD_UP if report.held_up else "", report.movement)
    is_recorded = bool(cases or board.listing(dataset))
    steps = [*report.next_steps, WORK_ON_THE_PROBLEMS] if problems else report.next_steps
    needed = decisions.needed(report.dataset, cases, report.events, report.trust, held_up=report.held_up)
    lead = {
        "headline": wording.sentences(*((report.headline, news) if has_fallen else (news, report.headline))),
        "state": wording.sentences(
            *((movement, news) if has_fallen else (news, movement)), LOUD_USER if report.loud_users else ""
        ),
        "trend": report.trend or next((each.trend for each in problems if each.trend), None),
        "problems": problems,
        "open_problems": len(still_open),
        "problems_note": sentences.other_problems(len(problems), len(still_open), is_recorded=is_recorded),
        "problems_link": decisions.link_to(report.dataset, "All problems", "problems")
        if is_recorded
        else decisions.link_to(report.dataset, "Read a sample of answers", "problems", view="Read"),
        "fixes": fixes,
        "decisions": needed[:MOST_DECISIONS],
        "next_steps": steps or [NOTHING_TO_DO],
    }
    return report.model_copy(update=lead)
