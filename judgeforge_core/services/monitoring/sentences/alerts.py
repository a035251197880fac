"""The titles and bodies of alerts."""

from collections.abc import Iterable
from datetime import datetime
from typing import TYPE_CHECKING

from judgeforge_core import wording
from judgeforge_core.domain.reports import BotReport
from judgeforge_core.services.monitoring.sentences import bots, failures
from judgeforge_core.services.runs.queue import HELD, Backlog

if TYPE_CHECKING:
    from judgeforge_core.services.monitoring.failing_users import FailingUser
    from judgeforge_core.services.monitoring.loud_users import LoudUser


def of_bot(dataset: str, news: str) -> str:
    return f"{dataset}: {news}"


def headlines(reports: Iterable[BotReport]) -> str:
    return "\n".join(of_bot(bot.dataset, bot.headline) for bot in reports)


def judge_paused(judge: str, reason: str, *, is_held: bool) -> tuple[str, str]:
    """Give the title and the body of the alert."""
    if is_held:
        return f"The judge {judge} is held", f"{HELD} {reason}"
    return f"The judge {judge} is paused", reason


def judge_changed(metric: str) -> str:
    return f"The judge of {metric} changed"


def one_users_trouble(found: "LoudUser") -> tuple[str, str]:
    """Give the title and the body of the alert."""
    title = f"One {found.kind} is having trouble with {found.series.title}"
    return title, f"{bots.loud_user(found, named=False)} The Drift page names the {found.kind}."


def one_users_failures(found: "FailingUser") -> tuple[str, str]:
    """Give the title and the body of the alert."""
    title = f"One {found.kind} is getting no {'verdicts' if found.series else 'answers'}"
    return title, f"{failures.failing_user(found, named=False)} The Drift page names the {found.kind}."


def budget_spent(monitor: str, calls: int, cost: float) -> tuple[str, str]:
    """Give the title and the body of the alert."""
    price = f" for {wording.money(cost)}" if cost else ""
    return (
        f"The monitor {monitor} has spent today's budget",
        f"It made {wording.count(calls, 'call')}{price}. New items wait until tomorrow.",
    )


def backlog_grows(dataset: str, backlog: Backlog, oldest: datetime) -> tuple[str, str]:
    """Give the title and the body of the alert."""
    return f"A backlog is growing in {dataset}", f"{backlog} items wait, the oldest for {wording.age(oldest)}."


def certificate_lost(cascade: str, dataset: str, state: str) -> tuple[str, str]:
    goes_on = "It stays within the daily budget, and is certified again once new verdicts allow that."
    return f"The cascade {cascade} has lost its certificate on {dataset}", f"{state} {goes_on}"
