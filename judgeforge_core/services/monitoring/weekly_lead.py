"""The first screen of a bot's weekly review: its state, top problems and fixes, and what needs a decision."""

from collections.abc import Iterator, Sequence

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.report_lead import LARGE_SHARE, Decision, DecisionKind, Link
from judgeforge_core.domain.reports import LOUD_USER, BotReport
from judgeforge_core.services import links
from judgeforge_core.services.monitoring import weekly_problems
from judgeforge_core.services.monitoring.problems import board
from judgeforge_core.services.monitoring.sentences import weekly as sentences
from judgeforge_core.services.monitoring.sentences.bots import NOTHING_TO_DO, WORK_ON_THE_PROBLEMS
from judgeforge_core.services.monitoring.weekly_problems import Case

TOP = 3
MOST_DECISIONS = 5
MOST_EVENTS = 2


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
    decisions = [
        *_failed_fixes(report, cases),
        *_about_scores(report),
        *_doubted_round(report, still_open),
        *_neglected(report, still_open),
    ]
    lead = {
        "headline": wording.sentences(*((report.headline, news) if has_fallen else (news, report.headline))),
        "state": wording.sentences(
            *((movement, news) if has_fallen else (news, movement)), LOUD_USER if report.loud_users else ""
        ),
        "trend": report.trend or next((each.trend for each in problems if each.trend), None),
        "problems": problems,
        "open_problems": len(still_open),
        "problems_note": sentences.other_problems(len(problems), len(still_open), is_recorded=is_recorded),
        "problems_link": _link(report, "All problems", "problems")
        if is_recorded
        else _link(report, "Read a sample of answers", "problems", view="Read"),
        "fixes": fixes,
        "decisions": decisions[:MOST_DECISIONS],
        "next_steps": steps or [NOTHING_TO_DO],
    }
    return report.model_copy(update=lead)


def _failed_fixes(report: BotReport, cases: Sequence[Case]) -> Iterator[Decision]:
    """A problem that has since been fixed or dismissed needs no decision any more."""
    for case in sorted(cases, key=lambda each: each.status != "back again"):
        if not case.problem.is_active:
            continue
        if case.status == "back again":
            yield _about_problem(report, case, "back again", sentences.is_back(case.problem))
        elif case.status == "fix shipped" and case.fix and case.fix.verdict in ("no change", "worse"):
            yield _about_problem(report, case, "failed fix", sentences.fix_failed(case.problem, case.fix))


def _about_scores(report: BotReport) -> Iterator[Decision]:
    if report.held_up:
        yield _decision("held up", sentences.GET_THE_JUDGE_GOING, _link(report, "Open the queue", "queue"))
    distrusted = [check for check in report.trust.checks if check.verdict == "no"] if report.trust else []
    for judge in dict.fromkeys(check.judge for check in distrusted):
        own = [check for check in distrusted if check.judge == judge]
        label, page = ("Open the chart", "drift") if own[0].changed else ("Open the Prompt lab", "lab")
        yield _decision(
            "judge", sentences.mend_judge(own), _link(report, label, page, metric=own[0].metric, judge=judge)
        )
    for event in [each for each in report.events if each.worse and (each.release or not each.explained)][:MOST_EVENTS]:
        link = _link(report, "Open the chart", "drift", metric=event.metric, judge=event.judge, change=event.address)
        if event.release:
            yield _decision("release", sentences.weigh_release(event), link)
        else:
            yield _decision("unexplained", sentences.explain(event), link)


def _doubted_round(report: BotReport, still_open: Sequence[Case]) -> Iterator[Decision]:
    if any(case.problem.is_active and case.size and case.size.is_doubted for case in still_open):
        link = _link(report, "Open the round", "problems", view="How it fails")
        yield _decision("round in doubt", sentences.KEEP_OR_DISCARD, link)


def _neglected(report: BotReport, still_open: Sequence[Case]) -> Iterator[Decision]:
    for case in still_open:
        problem, size = case.problem, case.standing.size
        if problem.is_active and size and size.share >= LARGE_SHARE and not (problem.owner and problem.metric_id):
            kind: DecisionKind = "untracked" if problem.owner else "no owner"
            yield _about_problem(report, case, kind, sentences.take_on(problem, size))


def _about_problem(report: BotReport, case: Case, kind: DecisionKind, text: str) -> Decision:
    return _decision(kind, text, _link(report, "Open the problem", "problems", problem=case.problem.id))


def _decision(kind: DecisionKind, text: str, link: Link) -> Decision:
    return Decision(kind=kind, text=text, link=link, url=links.url(link.page, **link.parameters))


def _link(report: BotReport, label: str, page: str, **parameters: object) -> Link:
    given = {name: str(value) for name, value in parameters.items() if value}
    return Link(label=label, page=page, parameters={"dataset": report.dataset, **given})
