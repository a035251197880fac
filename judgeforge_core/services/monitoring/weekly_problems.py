"""A bot's problems and fixes as they stood in a week. Nothing here is stored, so a deleted item is gone from it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from judgeforge_core.domain.datasets import Dataset, StoredItem
from judgeforge_core.domain.fixes import FixResult
from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.problems import Entry, Problem, Size, Status
from judgeforge_core.domain.report_lead import (
    Decision,
    Direction,
    FixLine,
    Link,
    ProblemLine,
    QuotedAnswer,
    Trend,
    TrendPoint,
)
from judgeforge_core.domain.reports import MetricLine
from judgeforge_core.domain.selection import Selection
from judgeforge_core.services import links
from judgeforge_core.services.catalog import excerpts, explorer
from judgeforge_core.services.monitoring.problems import board, standings, tracking
from judgeforge_core.services.monitoring.problems.sentences.board import stands_on
from judgeforge_core.services.monitoring.problems.sentences.fixes import blind_decision, outcome
from judgeforge_core.services.monitoring.problems.standings import Standing
from judgeforge_core.services.monitoring.sentences import weekly as sentences
from judgeforge_core.settings import today, zone

_STATUSES: tuple[Status, ...] = ("open", "fix shipped", "fixed", "back again", "dismissed")
_CANDIDATES = 10  # of a judge's finds, for an example that people have not ruled out


@dataclass(frozen=True, kw_only=True)
class Case:
    """A problem that the week's review tells of."""

    standing: Standing
    status: Status  # at the end of the week
    fix: FixResult | None  # if it is news
    too_few: Size | None = None  # taken out of `standing`, so that it makes no headline and no decision

    @property
    def problem(self) -> Problem:
        return self.standing.problem

    @property
    def is_open(self) -> bool:
        return self.status != "fixed"

    @property
    def size(self) -> Size | None:
        """Firm or not."""
        return self.standing.size or self.too_few

    @property
    def is_absent(self) -> bool:
        """Whether enough answers were looked at, and none had it."""
        return bool(self.standing.size and not self.standing.size.share)

    @property
    def is_blind(self) -> bool:
        """Whether it was fixed, still is, and a return would go unseen."""
        return self.status == self.problem.status == "fixed" and bool(self.standing.fix and self.standing.fix.is_blind)


def cases_of(dataset: Dataset, week: Period) -> list[Case]:
    """List the problems that were open, unwatched or had news of a fix, the largest first."""
    return _worth_telling(standings.of_dataset(dataset, week), week)


def present_cases(dataset: Dataset) -> list[Case]:
    """List the same as they stand now, with the sizes that the Problems page gives."""
    return _worth_telling(standings.of_dataset(dataset), Period.ending(today(), 7))


def _worth_telling(every: Sequence[Standing], week: Period) -> list[Case]:
    cases = (_case(each, week) for each in every)
    return [case for case in cases if case and (case.is_open or case.fix or case.is_blind)]


def blind_decisions(dataset: Dataset, cases: Sequence[Case]) -> list[Decision]:
    found = []
    for case in cases:
        if case.is_blind and case.standing.fix and not tracking.is_catching_up(dataset, case.problem):
            parameters = {"dataset": dataset.name, "problem": str(case.problem.id)}
            link = Link(label="Open the problem", page="problems", parameters=parameters)
            text = blind_decision(case.problem, case.standing.fix)
            found.append(Decision(kind="unwatched", text=text, link=link, url=links.url(link.page, **parameters)))
    return found


def problem_line(dataset: Dataset, week: Period, case: Case, lines: Sequence[MetricLine]) -> ProblemLine:
    problem, size, before = case.problem, case.standing.size, case.standing.before
    direction = direction_of(case, lines)
    line = ProblemLine(
        id=problem.id,
        name=problem.name,
        definition=problem.definition,
        owner=problem.owner,
        status=case.status,
        tracked=bool(problem.metric_id),
        size=sentences.size(case.size, before, direction, week),
        trend=_trend(case.standing),
        example=_example(dataset, week, case.standing),
        url=links.url("problems", dataset=dataset.name, problem=problem.id),
    )
    if not size:
        return line
    numbers = {
        "stands_on": stands_on(size),
        "share": size.share,
        "interval": size.interval,
        "n": size.n,
        "affected": size.affected,
        "answers": size.answers,
        "first_day": size.period.first,
        "last_day": size.period.last,
        "source": size.source,
        "share_before": before.share if before else None,
        "direction": direction,
    }
    return line.model_copy(update=numbers)


def fix_line(dataset: Dataset, problem: Problem, fix: FixResult) -> FixLine:
    shipped_on = fix.shipped_at.astimezone(zone()).date()
    return FixLine(
        problem_id=problem.id,
        problem=problem.name,
        shipped_on=shipped_on,
        note=fix.note,
        verdict=fix.verdict,
        outcome=outcome(fix),
        shipped=sentences.shipped(shipped_on, fix.note),
        before=fix.before,
        after=fix.after,
        days_needed=fix.days_needed,
        url=links.url("problems", dataset=dataset.name, problem=problem.id),
    )


def direction_of(case: Case, lines: Sequence[MetricLine]) -> Direction | None:
    """Give a clear change: by the test of its metric's line, or else by that of the two samples."""
    size, before, series = case.standing.size, case.standing.before, case.standing.series
    if not (size and before) or size.side_of_fix or before.period.last >= size.period.last:
        return None
    is_clear = bool(case.standing.change and case.standing.change.clear)
    if series and size.source == "judge":
        own = (line for line in lines if (line.metric, line.judge) == (series.metric.name, series.rater.name))
        is_clear = next((bool(line.moved) for line in own), is_clear)
    if not is_clear:
        return None
    return "up" if size.share > before.share else "down"


def _case(standing: Standing, week: Period) -> Case | None:
    problem, fix, (start, end) = standing.problem, standing.fix, week.bounds(zone())
    # One that was found later counts for the week whose answers it was measured on, unless people threw it out.
    if problem.created_at >= end and (not standing.size or problem.status == "dismissed"):
        return None
    steps = [each for each in board.history(problem) if each.written_at < end]
    status = _status(steps, fix)
    if status == "dismissed":
        return None
    was_found_fixed = any(each.kind == "fixed" and each.written_at >= start for each in steps)
    is_news = fix and (was_found_fixed or status in ("fix shipped", "back again") or _is_recent(fix, week))
    case = Case(standing=standing, status=status, fix=fix if is_news else None)
    if standing.size and not standing.size.is_firm:
        return replace(case, standing=replace(standing, size=None, before=None), too_few=standing.size)
    return case


def _status(steps: Sequence[Entry], fix: FixResult | None) -> Status:
    """Replay the history. A fix's result counts before it, since the status follows that only a little later."""
    status: Status = "open"
    is_reopened = False
    for step in steps:
        if step.kind in _STATUSES:
            status = step.kind
            is_reopened = bool(status == "open" and fix and step.written_at >= fix.shipped_at)
        elif step.kind == "fix taken back" and status != "dismissed":
            status = "open"
    if not fix or status == "dismissed" or is_reopened:
        return status
    if fix.verdict == "fixed" or fix.verdict == "back again":
        return fix.verdict
    return status if fix.verdict == "not measured" and status != "open" else "fix shipped"


def _is_recent(fix: FixResult, week: Period) -> bool:
    is_new = fix.shipped_at.astimezone(zone()).date() >= week.first - timedelta(days=7)
    return is_new or bool(fix.decided_on and fix.decided_on in week)


def _trend(standing: Standing) -> Trend | None:
    if not (standing.size and standing.trend):
        return None
    by_day = standing.size.source == "judge"
    last_of_day = {each.day: TrendPoint(day=each.day, value=each.share, n=each.n) for each in standing.trend}
    points = [last_of_day[day] for day in sorted(last_of_day)]
    title = sentences.problem_chart(standing.problem.name, by_day=by_day)
    return Trend(title=title, points=points, from_zero=True, by_day=by_day)


def _example(dataset: Dataset, week: Period, standing: Standing) -> QuotedAnswer | None:
    """Take one of the week's answers if any is known to have the problem, and never a later one."""
    since, until = week.bounds(zone())
    stored = (
        _member(dataset, standing, Selection(since=since, until=until))
        or _found_by_judge(dataset, standing, Selection(since=since, until=until))
        or _member(dataset, standing, Selection(until=until))
    )
    if not stored:
        return None
    return QuotedAnswer(
        item_id=stored.item.id or "",
        input=excerpts.question(stored.item, 160),
        output=excerpts.answer(stored.item, 280),
    )


def _member(dataset: Dataset, standing: Standing, within: Selection) -> StoredItem | None:
    members = tuple(each.item_pk for each in standing.members)
    if not members:
        return None
    found = set(explorer.find(dataset, replace(within, item_ids=members), cap=len(members)).ids)
    first = next((each for each in members if each in found), None)
    return explorer.stored_items([first]).get(first) if first else None


def _found_by_judge(dataset: Dataset, standing: Standing, within: Selection) -> StoredItem | None:
    if not (series := standing.series):
        return None
    ruled_out = {each.item_pk for each in board.memberships(standing.problem) if not each.belongs}
    found = explorer.worst(dataset, series.metric.spec, series.rater.name, within, _CANDIDATES)
    return next((each.stored for each in found if each.stored.id not in ruled_out), None)
