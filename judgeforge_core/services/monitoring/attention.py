"""A bot's state in one line, and what to do about it: the top of the overview."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_args

from judgeforge_core import wording
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.report_lead import LARGE_SHARE, Trust
from judgeforge_core.services import access
from judgeforge_core.services.monitoring import bot_errors, decisions, score_news, weekly_problems
from judgeforge_core.services.monitoring.decisions import link_to
from judgeforge_core.services.monitoring.score_news import ScoreNews, Step
from judgeforge_core.services.monitoring.sentences import attention as sentences
from judgeforge_core.services.monitoring.sentences.bots import largest_problem
from judgeforge_core.services.monitoring.sentences.weekly import HELD_UP
from judgeforge_core.services.monitoring.weekly_problems import Case
from judgeforge_core.services.runs import budgets, monitors, queue, unwatched
from judgeforge_core.services.runs.queue import Waiting

# The gravest first.
Verdict = Literal[
    "got worse", "needs attention", "not measured", "too early", "scoring changed", "got better", "nothing stands out"
]


@dataclass(frozen=True, kw_only=True)
class Attention:
    dataset: Dataset
    verdict: Verdict
    news: str  # what the scores show
    problem: str  # the largest open one, if any
    steps: list[Step]  # the most pressing first
    trust: Trust | None

    @property
    def line(self) -> str:
        return wording.sentences(self.news, self.problem)

    @property
    def rank(self) -> tuple[bool, int, int]:
        """Sorts real bots before simulated ones, and then the worst first."""
        return (self.dataset.simulated, get_args(Verdict).index(self.verdict), -len(self.steps))


@access.needs("read")
def of_bot(dataset: Dataset, period: Period, waiting: list[Waiting]) -> Attention:
    """Tell the gravest news and the largest problem, and list what to do by the rules of the weekly review."""
    news, cases = score_news.of_bot(dataset, period), weekly_problems.present_cases(dataset)
    is_stuck = queue.is_stuck(dataset, waiting)
    stopped = unwatched.stopped_monitors(dataset)
    of_monitors = [each.reason for each in stopped]
    if is_stuck and any(budgets.spent(monitor).exhausted for monitor in monitors.listing(dataset)):
        of_monitors.append(sentences.RAISE_THE_BUDGET)
    steps = [Step(text, link_to(dataset.name, "Open the monitor", "monitors")) for text in of_monitors]
    steps += _steps(dataset, news, cases, held_up=(is_stuck and not of_monitors) or news.is_stalled)
    if errors := bot_errors.count(dataset, period):
        steps.append(
            Step(errors.sentence, link_to(dataset.name, "See the failed turns", "explorer", **errors.explorer))
        )
    still_open = [case for case in cases if case.problem.is_active]
    verdict = _verdict(news, steps, still_open)
    if still_open and not any(step.link.page == "problems" for step in steps):
        steps.append(Step(sentences.WORK_ON_THE_PROBLEMS, link_to(dataset.name, "All problems", "problems")))
    problem = largest_problem([replace(case.standing, size=case.size) for case in still_open]) if still_open else ""
    told = wording.sentences(HELD_UP if is_stuck or stopped else "", news.line)
    return Attention(dataset=dataset, verdict=verdict, news=told, problem=problem, steps=steps, trust=news.trust)


def _steps(dataset: Dataset, news: ScoreNews, cases: Sequence[Case], *, held_up: bool) -> list[Step]:
    """What the scores show comes before the problems, which are known already."""
    notes = [news.gravest[0]] if news.gravest else []
    needed = decisions.needed(dataset.name, cases, notes, news.trust, held_up=held_up)
    needed += weekly_problems.blind_decisions(dataset, cases)
    steps = [Step(each.text, each.link) for each in needed]
    if news.gravest and not any(each.kind in ("release", "unexplained") for each in needed):
        steps.insert(0, Step(sentences.READ_THE_FALL, news.gravest[1]))
    return sorted([*steps, *news.steps], key=lambda step: step.link.page == "problems")


def _verdict(news: ScoreNews, steps: Sequence[Step], still_open: Sequence[Case]) -> Verdict:
    if news.got_worse:
        return "got worse"
    if steps or any(case.standing.size and case.standing.size.share >= LARGE_SHARE for case in still_open):
        return "needs attention"
    if not news.is_scored:
        return "not measured"
    if news.is_too_early:
        return "too early"
    if news.got_better:
        return "got better"
    return "scoring changed" if news.has_gain else "nothing stands out"
