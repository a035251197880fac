"""A monitor's daily budget, in calls and in money. Calls are charged when they are claimed."""

import math
from dataclasses import dataclass
from datetime import date

from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.monitors import StoredMonitor
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.judging.prices import cost_of
from judgeforge_core.settings import today
from judgeforge_core.store import monitors


@dataclass(frozen=True)
class Spent:
    calls: int
    cost: float
    exhausted: bool


def spent(monitor: StoredMonitor) -> Spent:
    rows = monitors.spend(monitor.id, today())
    calls, cost = sum(row.calls for row in rows), sum(row.cost for row in rows)
    # A jury's members have equal shares, so a remainder smaller than the jury cannot be spent.
    out_of_calls = monitor.spec.daily_calls - calls < max(len(rows), 1)
    return Spent(calls, cost, out_of_calls or (cost > 0 and cost >= monitor.spec.daily_cost))


def allowance(monitor: StoredMonitor, judge: Versioned[Judge], members: int, day: date) -> int:
    """How many more calls this judge may start. The caller holds the monitor's budget lock.

    Each member of a jury gets an equal share of the calls, or the quickest would leave the others none.
    Calls under way count at the day's average price, so the money is overrun by about one call at most.
    """
    rows = monitors.spend(monitor.id, day)
    mine = next((row for row in rows if row.judge_id == judge.id), None)
    made = mine.calls if mine else 0
    left = min(monitor.spec.daily_calls - sum(row.calls for row in rows), monitor.spec.daily_calls // members - made)
    if not cost_of(judge.spec, judge.spec.model, 1000, 100) and not (mine and mine.cost):
        return max(left, 0)  # free or unpriced: only the calls can be counted
    money = monitor.spec.daily_cost - sum(row.cost * row.calls / row.settled for row in rows if row.settled)
    if money <= 0:
        return 0
    if not (mine and mine.settled):
        return max(min(left, 1 - made), 0)  # one call first, to learn the price
    affordable = math.ceil(money / members / (mine.cost / mine.settled)) if mine.cost else left
    return max(min(left, affordable), 0)
