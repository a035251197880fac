"""What needs a decision about a bot. The weekly review and the overview both go by these rules."""

from collections.abc import Iterator, Sequence

from judgeforge_core.domain.report_lead import LARGE_SHARE, Decision, DecisionKind, Link, Trust
from judgeforge_core.domain.reports import ChangeNote
from judgeforge_core.services import links
from judgeforge_core.services.monitoring.sentences import weekly as sentences
from judgeforge_core.services.monitoring.weekly_problems import Case

MOST_EVENTS = 2


def needed(
    bot: str, cases: Sequence[Case], events: Sequence[ChangeNote], trust: Trust | None, *, held_up: bool
) -> list[Decision]:
    """List them, the most pressing first."""
    still_open = [case for case in cases if case.is_open]
    return [
        *_failed_fixes(bot, cases),
        *_about_scores(bot, events, trust, held_up),
        *_doubted_round(bot, still_open),
        *_neglected(bot, still_open),
    ]


def _failed_fixes(bot: str, cases: Sequence[Case]) -> Iterator[Decision]:
    """A problem that has since been fixed or dismissed needs no decision any more."""
    for case in sorted(cases, key=lambda each: each.status != "back again"):
        if not case.problem.is_active:
            continue
        if case.status == "back again":
            yield _about_problem(bot, case, "back again", sentences.is_back(case.problem))
        elif case.status == "fix shipped" and case.fix and case.fix.verdict in ("no change", "worse"):
            yield _about_problem(bot, case, "failed fix", sentences.fix_failed(case.problem, case.fix))


def _about_scores(bot: str, events: Sequence[ChangeNote], trust: Trust | None, held_up: bool) -> Iterator[Decision]:
    if held_up:
        yield _decision("held up", sentences.GET_THE_JUDGE_GOING, link_to(bot, "Open the queue", "queue"))
    distrusted = [check for check in trust.checks if check.verdict == "no"] if trust else []
    for judge in dict.fromkeys(check.judge for check in distrusted):
        own = [check for check in distrusted if check.judge == judge]
        label, page = ("Open the chart", "drift") if own[0].changed else ("Open the Prompt lab", "lab")
        yield _decision(
            "judge", sentences.mend_judge(own), link_to(bot, label, page, metric=own[0].metric, judge=judge)
        )
    for event in [each for each in events if each.worse and (each.release or not each.explained)][:MOST_EVENTS]:
        link = link_to(bot, "Open the chart", "drift", metric=event.metric, judge=event.judge, change=event.address)
        if event.release:
            yield _decision("release", sentences.weigh_release(event), link)
        else:
            yield _decision("unexplained", sentences.explain(event), link)


def _doubted_round(bot: str, still_open: Sequence[Case]) -> Iterator[Decision]:
    if any(case.problem.is_active and case.size and case.size.is_doubted for case in still_open):
        link = link_to(bot, "Open the round", "problems", view="How it fails")
        yield _decision("round in doubt", sentences.KEEP_OR_DISCARD, link)


def _neglected(bot: str, still_open: Sequence[Case]) -> Iterator[Decision]:
    for case in still_open:
        problem, size = case.problem, case.standing.size
        if problem.is_active and size and size.share >= LARGE_SHARE and not (problem.owner and problem.metric_id):
            kind: DecisionKind = "untracked" if problem.owner else "no owner"
            yield _about_problem(bot, case, kind, sentences.take_on(problem, size))


def _about_problem(bot: str, case: Case, kind: DecisionKind, text: str) -> Decision:
    return _decision(kind, text, link_to(bot, "Open the problem", "problems", problem=case.problem.id))


def _decision(kind: DecisionKind, text: str, link: Link) -> Decision:
    return Decision(kind=kind, text=text, link=link, url=links.url(link.page, **link.parameters))


def link_to(bot: str, label: str, page: str, **parameters: object) -> Link:
    given = {name: str(value) for name, value in parameters.items() if value}
    return Link(label=label, page=page, parameters={"dataset": bot, **given})
