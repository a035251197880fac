"""The weekly quality review: which bots it covers, what of it is stored, and what is added when it is read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Literal

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.periods import ALWAYS, Period
from judgeforge_core.domain.reports import BotReport, Report
from judgeforge_core.files.report import as_html, as_markdown
from judgeforge_core.services import access, links
from judgeforge_core.services.analysis import levels
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.monitoring import (
    anchors,
    bot_errors,
    feedback,
    loud_users,
    overview,
    weekly_answers,
    weekly_figures,
    weekly_lead,
    weekly_problems,
)
from judgeforge_core.services.monitoring.problem_names import ProblemNames
from judgeforge_core.services.monitoring.problems import board
from judgeforge_core.services.monitoring.sentences import bots as sentences
from judgeforge_core.services.monitoring.sentences.drift import stuck_items
from judgeforge_core.services.monitoring.sentences.feedback import weekly_line
from judgeforge_core.services.monitoring.weekly_problems import Case
from judgeforge_core.services.review import labelling
from judgeforge_core.services.runs import queue
from judgeforge_core.services.runs.queue import Waiting
from judgeforge_core.settings import today, zone
from judgeforge_core.store import reports as report_store
from judgeforge_core.store import traffic

METHOD = 15  # raised when a figure is computed otherwise, so that stored reports are made again
# A change late in a week is only detected, and its cause only settled, in the days after.
SETTLING_DAYS = 14
REFRESHED_WEEKS = 12


@access.needs("read")
def as_document(report: Report, kind: Literal["html", "markdown"]) -> str:
    """Write the report to be passed on. It quotes customers, so that counts as an export."""
    access.log("export", f"Exported the weekly review as {kind}", ", ".join(bot.dataset for bot in report.bots))
    return (as_html if kind == "html" else as_markdown)(report, links.url)


def last_full_week() -> Period:
    return Period.week_of(today() - timedelta(days=7))


def of_week(day: date, dataset: Dataset | None = None, progress: Callable[[int, int], object] | None = None) -> Report:
    """Make the review of this day's week. A finished one is stored, and made again when labels or scores come late.

    `progress` is told how many bots are done, and of how many.
    """
    if not 1971 <= day.year <= 2199:
        raise InputError("The week must lie between the years 1971 and 2199.")
    week = Period.week_of(day)
    scored, waiting = [dataset] if dataset else _scored_bots(week), queue.waiting()
    covered = scored if dataset else _with_problems(scored)
    bots = []
    for each in covered:
        bots.append(_read(each, week, waiting, expects_scores=each in scored))
        if progress:
            progress(len(bots), len(covered))
    return Report(
        monday=week.first,
        finished=week.last < today(),
        headline=sentences.weekly_lead(bots),
        summary=sentences.weekly_summary(bots),
        bots=bots,
        made=wording.moment(datetime.now(UTC)),
    )


def bots_of(week: Period) -> list[Dataset]:
    """List the datasets that a week's review covers."""
    return _with_problems(_scored_bots(week))


def count_unmade(bots: Sequence[Dataset], week: Period) -> int:
    """Count the bots whose review would have to be computed now, which takes about a second for each."""
    if week.last >= today():
        return len(bots)
    unmade = 0
    for bot in bots:
        stored = report_store.stored_report(bot.id, week.first)
        if not stored or stored.basis != _Recipe.of(bot, week, weekly_problems.cases_of(bot, week)).basis():
            unmade += 1
    return unmade


def datasets_with_stored() -> set[int]:
    return set(report_store.stored_mondays(today() - timedelta(weeks=REFRESHED_WEEKS)))


def refresh_stored(dataset: Dataset) -> None:
    """Make last week's report of a bot, and those of its stored ones that are out of date, so that no page has to."""
    stored = report_store.stored_mondays(today() - timedelta(weeks=REFRESHED_WEEKS)).get(dataset.id, [])
    new = [last_full_week().first] if overview.is_bot(dataset) else []
    for monday in sorted({*new, *stored}, reverse=True):
        week = Period.week_of(monday)
        _figures(dataset, week, weekly_problems.cases_of(dataset, week))


def _scored_bots(week: Period) -> list[Dataset]:
    """The live and watched datasets, and imported logs: files whose scored answers span weeks around this one."""
    bots = overview.bots()
    files = (each for each in datasets.listing() if each.kind == "file" and not each.simulated and each not in bots)
    spans = [(each, span) for each in files if (span := levels.span(each))]
    logs = [each for each, s in spans if s.days > week.days and s.first <= week.last and s.last >= week.first]
    return ([each for each in bots if not _began_after(each, week)] or bots) + logs


def _began_after(bot: Dataset, week: Period) -> bool:
    is_younger = bot.created_at.astimezone(zone()).date() > week.last
    return is_younger and not traffic.in_period(bot.id, Period(ALWAYS.first, week.last), ()).count(1)


def _with_problems(scored: list[Dataset]) -> list[Dataset]:
    return scored + [each for each in datasets.listing() if each not in scored and board.listing(each)]


def _read(dataset: Dataset, week: Period, waiting: list[Waiting], *, expects_scores: bool) -> BotReport:
    """Add to a bot's figures what is never stored: any text of an item or a problem, and feedback, which comes late."""
    cases = weekly_problems.cases_of(dataset, week)
    report = weekly_answers.with_texts(_figures(dataset, week, cases))
    thumbs = weekly_line(overview.thumbs_of(dataset, week))
    report = report.model_copy(update={"feedback": thumbs, "expects_scores": expects_scores})
    report = _with_present_state(report, dataset, week, waiting, _has_worse_fix(cases))
    report = weekly_lead.added_to(report, dataset, week, cases)
    decisions = [*report.decisions, *weekly_problems.blind_decisions(dataset, cases)]
    return report.model_copy(update={"decisions": decisions[: weekly_lead.MOST_DECISIONS]})


def _has_worse_fix(cases: list[Case]) -> bool:
    return any(case.fix and case.fix.verdict == "worse" for case in cases)


@dataclass(frozen=True, kw_only=True)
class _Recipe:
    """What a bot's figures for a week are made from."""

    dataset: Dataset
    week: Period
    names: ProblemNames
    tracked: dict[int, int]  # the problems' ids, by those of their metrics
    has_worse_fix: bool

    @classmethod
    def of(cls, dataset: Dataset, week: Period, cases: list[Case]) -> "_Recipe":
        names = ProblemNames.of(dataset)
        # A fix's result stands when tracking stops, and goes on telling of the metric.
        told = {case.problem.id for case in cases if case.problem.metric_id or (case.fix and case.fix.after)}
        tracked = {each.metric_id: each.problem_id for each in names.metrics if each.problem_id in told}
        return cls(dataset=dataset, week=week, names=names, tracked=tracked, has_worse_fix=_has_worse_fix(cases))

    def basis(self) -> str:
        """Give a text that changes whenever a finished week's figures would."""
        dataset, week = self.dataset, self.week
        settled_on = min(today() - timedelta(days=1), week.last + timedelta(days=SETTLING_DAYS))
        anchor_sets = [each.id for each in anchors.sets_of(dataset)]
        return (
            f"{METHOD} {settled_on} {zone()} {report_store.report_basis(dataset.id, anchor_sets, week, settled_on)}"
            f" {list(datasets.segments(dataset))} {feedback.fingerprint(dataset, week)} {sorted(self.tracked.items())}"
            f" {self.names.fingerprint} {self.has_worse_fix}"
        )

    def make(self, names: ProblemNames) -> BotReport:
        return weekly_figures.make(self.dataset, self.week, self.tracked, names, has_worse_fix=self.has_worse_fix)


def _figures(dataset: Dataset, week: Period, cases: list[Case]) -> BotReport:
    recipe = _Recipe.of(dataset, week, cases)
    if week.last >= today():
        return recipe.make(recipe.names)
    basis, stored = recipe.basis(), report_store.stored_report(dataset.id, week.first)
    if stored and stored.basis == basis:
        return recipe.names.fill_in(stored.content)
    made = recipe.make(recipe.names.blanked()).as_stored()
    with access.housekeeping():
        report_store.store_report(dataset.id, week.first, basis, made)
    return recipe.names.fill_in(made)


def _with_present_state(
    report: BotReport, dataset: Dataset, week: Period, waiting: list[Waiting], has_worse_fix: bool
) -> BotReport:
    """Add what is never stored: what waits and the bot's errors, which change while the scores stay, and users' ids."""
    backlog, owed = queue.backlog_of(dataset, waiting), labelling.audit_owed(dataset)
    steps = list(report.next_steps)
    if errors := bot_errors.count(dataset, week):
        steps.append(sentences.READ_THE_BOTS_ERRORS)
    if loud := loud_users.of_period(dataset, week):
        steps.append(sentences.READ_THE_LOUD_USERS_ITEMS)
    if owed:
        steps.append(sentences.give_owed_labels(owed))
    if backlog.items:
        steps.append(sentences.see_why_items_wait(backlog))
    stuck = queue.stuck_backlog(dataset, waiting)
    if stuck and any(line.basis and line.basis.left_out.not_judged for line in report.metrics):
        is_calm = not (report.changes or report.moved or report.too_early or has_worse_fix)
        headline = wording.sentences(stuck_items(stuck), sentences.CALM_SO_FAR if is_calm else report.headline)
        report = report.model_copy(update={"headline": headline, "held_up": True})
    if week.last >= today() - timedelta(weeks=1) and backlog.stopped:
        headline = wording.sentences(*(each.reason for each in backlog.stopped), report.headline)
        report = report.model_copy(update={"headline": headline, "held_up": True})
    operations = report.operations | sentences.present_state(backlog, owed)
    present = {"operations": operations, "next_steps": steps, "bot_errors": errors, "loud_users": loud}
    return report.model_copy(update=present)
