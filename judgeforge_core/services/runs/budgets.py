"""A monitor's daily budget, in calls and in money. Calls are charged when they are claimed."""

from bisect import bisect_left
from dataclasses import dataclass
from datetime import date

from judgeforge_core.domain.errors import UserError
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.monitors import Monitor, StoredMonitor
from judgeforge_core.domain.runs import Plan
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.judging.prices import cost_of
from judgeforge_core.services.runs import reply_lengths
from judgeforge_core.services.runs.monitors import plan_of
from judgeforge_core.settings import today
from judgeforge_core.store import monitors
from judgeforge_core.store.monitors import DaySpend

TYPICAL_INPUT_TOKENS = 1000
_NOTHING = DaySpend(0, 0, 0.0, 0.0)


@dataclass(frozen=True)
class Spent:
    calls: int
    cost: float
    exhausted: bool


def spent(monitor: StoredMonitor) -> Spent:
    """Sum today's calls and cost, and tell whether the budget is used up."""
    spend, plan = monitors.spend(monitor.id, today()), _plan(monitor)
    exhausted = any(not _room(monitor.spec, judge, plan, spend) for judge in _paid(plan))
    return Spent(sum(each.calls for each in spend.values()), sum(each.cost for each in spend.values()), exhausted)


def allowance(monitor: StoredMonitor, judge: Versioned[Judge], plan: Plan, day: date, escalated: int = 0) -> int:
    """Count how many more calls this judge may start. The caller holds the monitor's budget lock.

    `escalated` calls wait for a cascade's last judge.
    """
    spend = monitors.spend(monitor.id, day)
    room = _room(monitor.spec, judge, plan, spend, escalated)
    mine = spend.get(judge.id, _NOTHING)
    if not mine.settled and _list_price(judge):
        return min(room, max(1 - mine.calls, 0))  # one call first, to learn the price
    return room


def _room(
    budget: Monitor, judge: Versioned[Judge], plan: Plan | None, spend: dict[int, DaySpend], escalated: int = 0
) -> int:
    """The calls that still fit, when enough is kept back for every other member to get as far.

    Otherwise the quickest member would spend the day's budget on items that never reach a quorum.
    """
    last = plan.last_judge if plan else None
    others = [] if last and last.id == judge.id else _paid(plan)
    members = {each.id: each for each in (*others, judge)}
    mine = spend.get(judge.id, _NOTHING)
    behind = {key: mine.calls - spend.get(key, _NOTHING).calls for key in members}
    if last and last.id in members and last.id != judge.id:
        # It owes only what has been passed on to it, and what still may be.
        behind[last.id] = escalated + mine.calls - min(spend.get(k, _NOTHING).settled for k in members if k != last.id)
    prices = {key: spend.get(key, _NOTHING).price for key in members}
    if unknown := [key for key in members if not prices[key]]:
        # All members see the same texts, so one's real price tells how far off the others' guesses are.
        listed = _list_price(judge) if mine.price else 0
        length = mine.price / listed if listed else 1
        prices |= {key: _list_price(members[key]) * length for key in unknown}
    calls_left = budget.daily_calls - sum(each.calls for each in spend.values())
    money_left = budget.daily_cost - sum(each.committed for each in spend.values())

    def too_many(count: int) -> bool:
        needed = {key: max(behind[key] + count, 0) for key in members}
        cost = sum(needed[key] * prices[key] for key in members)
        # A guessed price does not stop a budget that has money left from making its first call.
        trial = count == 1 and not mine.settled and money_left > 0
        return sum(needed.values()) > calls_left or (cost > max(money_left, 0) + 1e-12 and not trial)

    return bisect_left(range(1, calls_left + 1), True, key=too_many)


def _list_price(judge: Versioned[Judge]) -> float:
    """Of a typical call. 0 for a free or unpriced judge, of which only the calls can be counted."""
    if not cost_of(judge.spec, None, TYPICAL_INPUT_TOKENS, 1):
        return 0  # spares the query, which would otherwise run at each claim
    return cost_of(judge.spec, None, TYPICAL_INPUT_TOKENS, reply_lengths.expected(judge).tokens) or 0


def _paid(plan: Plan | None) -> list[Versioned[Judge]]:
    return [judge for judge in plan.judges if judge.spec.makes_calls] if plan else []


def _plan(monitor: StoredMonitor) -> Plan | None:
    try:
        return plan_of(monitor)
    except UserError:
        return None
