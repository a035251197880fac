"""Seeded simulations of incidents and of rising errors: python -m bench.incidents

Everything is simulated. The tests run smaller versions of these functions.
"""

from datetime import date

import numpy as np

from bench.simulations import heading, show
from judgeforge_core.stats.incidents import DAY, HOUR, collapses
from judgeforge_core.stats.minute_sums import STEP, Steps
from judgeforge_core.stats.rises import rises
from judgeforge_core.stats.usual_level import Hours

MONDAY = date(2025, 3, 3).toordinal()
STEPS = DAY // STEP


def stream(*arguments, **options):
    """Find the collapses of a simulated stream."""
    return collapses(*simulate(*arguments, **options))


def simulate(rng, volume, days=90, *, rate=0.85, wobble=0.0, memory=0.0, nights=0.0, weekends=0.0, **more):
    """Give a stream's hours, and a reader of its steps.

    `fall` is its start, end and size, and `loud` the days of one failing user.

    With `turns`, each conversation's turns share a verdict; they name it unless `named` is False.
    """
    time = np.arange(days * STEPS) * STEP
    day, clock, first = time // DAY, time % DAY // HOUR, MONDAY + rng.integers(7)
    moods = rng.normal(0, wobble, days)
    for each in range(1, days):
        moods[each] = memory * moods[each - 1] + np.sqrt(1 - memory**2) * moods[each]
    chance = rate + moods[day] - nights * (clock < 6) - weekends * ((first + day - 1) % 7 >= 5)
    start, end, size = more.get("fall", (0, 0, 0))
    chance = np.clip(chance - size * ((time >= start) & (time < end)), 0, 1)
    turns = more.get("turns", 1)
    busy = (
        (clock == 12) * (time % HOUR == 0) * STEPS if more.get("at_noon") else 1 - 0.5 * np.cos(time / DAY * 2 * np.pi)
    )
    count = rng.poisson(volume / STEPS / turns * busy)
    passed = rng.binomial(count, chance)
    loud = rng.poisson(0.3 * volume / STEPS * busy * np.isin(day, more.get("loud", ())))

    def read(since, until):
        own = np.arange(since // STEP, min(until // STEP, len(time)))
        if turns > 1 and more.get("named", True):
            step = np.repeat(own, count[own])
            good = np.arange(len(step)) - np.searchsorted(step, step) < passed[step]
            rows = [step, np.arange(len(step)) + 2, np.full(len(step), turns), good * turns]
        else:
            rows = [own, 0 * own, count[own] * turns, passed[own] * turns]
        rows = np.hstack([rows, [own, 0 * own + 1, loud[own], 0 * own]])
        rows = rows[:, rows[2] > 0]
        step, unit, n, total = rows[:, np.argsort(rows[0], kind="stable")]
        return Steps(time=step * STEP, unit=unit, n=n * 1.0, total=total * 1.0, squares=total * 1.0)

    n, total = (each.reshape(-1, HOUR // STEP).sum(axis=1) * 1.0 for each in (count * turns + loud, passed * turns))
    hour = np.flatnonzero(n)
    sums = {"n": n[hour], "total": total[hour], "squares": total[hour]}
    return Hours(time=hour * HOUR, day=first + hour // 24, clock=hour % 24, **sums), read


def is_timely(rng, **more):
    start = 14 * DAY + rng.integers(DAY // STEP) * STEP
    found = stream(rng, 10_000, 16, fall=(start, 16 * DAY, 0.3), **more)
    return len(found) == 1 and start < found[0].detected <= start + HOUR


def is_one(rng, volume, hours, size, slack, **more):
    """Whether a collapse that recovers is one incident, with both ends within `slack` hours."""
    start = 14 * DAY + rng.integers(DAY // STEP) * STEP
    end = start + hours * HOUR
    found = stream(rng, volume, 21, fall=(start, end, size), **more)
    if len(found) != 1 or found[0].end is None:
        return False
    return max(abs(found[0].start - start), abs(found[0].end - end)) <= slack * HOUR


def is_one_lasting(rng, volume):
    found = stream(rng, volume, 60, fall=(20 * DAY, rng.integers(30, 70) * DAY, 0.35), wobble=0.02)
    return [each.lasting for each in found] == [True]


def is_not_split(rng, volume, size):
    """Whether a lasting fall that is hardly deep enough for an incident is at most one, without an end."""
    found = stream(rng, volume, 32, fall=(20 * DAY, 32 * DAY, size), wobble=0.02)
    return [each.end for each in found] in ([], [None])


def errors(rng, volume, share, *, days=90, bursts=0.0, rise=(0, 0, 0)):
    """Find the rises of a failure share. `bursts` is the share of days with an outage of up to two hours."""
    day, n = np.arange(days), rng.poisson(volume, days)
    chance = np.where((day >= rise[0]) & (day < rise[1]), rise[2], share) * rng.lognormal(0, 0.2, days)
    chance += (rng.random(days) < bursts) * rng.uniform(0, 2 / 24, days)
    return rises(n, rng.binomial(n, np.clip(chance, 0, 1)))


def is_one_rise(rng, volume, to, days, within):
    found = errors(rng, volume, 0.02, days=40, rise=(20, 20 + days, to))
    return len(found) == 1 and 20 <= found[0].detected < 20 + within and (found[0].end is None) == (days >= 20)


FALSE = {
    "10,000 a day": lambda rng: stream(rng, 10_000),
    "10,000 a day, wobble of 3 points, days correlated at 0.5": lambda rng: stream(
        rng, 10_000, wobble=0.03, memory=0.5
    ),
    "10,000 a day, nights 20 points lower": lambda rng: stream(rng, 10_000, nights=0.2, wobble=0.01),
    "1,000 a day, weekends 20 points lower": lambda rng: stream(rng, 1000, weekends=0.2, wobble=0.02),
    "10,000 a day, conversations of 8": lambda rng: stream(rng, 10_000, turns=8),
    "1,000 a day, conversations of 8": lambda rng: stream(rng, 1000, turns=8),
    "1,000 a day, conversations of 8, lower weekends, wobble": lambda rng: stream(
        rng, 1000, turns=8, weekends=0.2, wobble=0.02
    ),
    "200 a day, conversations of 8": lambda rng: stream(rng, 200, turns=8),
    "200 a day, conversations of 8, all at noon": lambda rng: stream(rng, 200, turns=8, at_noon=True),
    "1,000 a day, conversations of 4 without ids": lambda rng: stream(rng, 1000, turns=4, named=False),
    "100 a day, wobble of 2 points": lambda rng: stream(rng, 100, wobble=0.02),
    "1,000 a day, one failing user adds 30%": lambda rng: stream(rng, 1000, 25, loud=(20, 21, 22)),
    "10,000 a day, a lasting fall of 10 points": lambda rng: stream(
        rng, 10_000, 35, wobble=0.01, fall=(20 * DAY, 35 * DAY, 0.1)
    ),
}
FOUND = {
    "85% to 55% at 10,000 a day, within the hour": lambda rng: is_timely(rng, wobble=0.01),
    "the same in conversations of 4": lambda rng: is_timely(rng, turns=4),
    "3 hours at 55%, 10,000 a day, ends within 30 minutes": lambda rng: is_one(rng, 10_000, 3, 0.3, 0.5),
    "4 hours at 20%, 1,000 a day, ends within an hour": lambda rng: is_one(rng, 1000, 4, 0.65, 1),
    "8 hours at 20%, 100 a day, ends within 4 hours": lambda rng: is_one(rng, 100, 8, 0.65, 4),
    "2 days at 40%, 100 a day, ends within 12 hours": lambda rng: is_one(rng, 100, 48, 0.45, 12),
    "2 days at 40%, 200 a day, all at noon": lambda rng: is_one(rng, 200, 48, 0.45, 24, at_noon=True),
    "50% for good, or for 10 days or more, 1,000 a day": lambda rng: is_one_lasting(rng, 1000),
    "65% for good, 1,000 a day: at most one, with no end": lambda rng: is_not_split(rng, 1000, 0.2),
    "55% for good, 100 a day: at most one, with no end": lambda rng: is_not_split(rng, 100, 0.3),
}
FALSE_RISES = {
    "1%, 100 a day": lambda rng: errors(rng, 100, 0.01),
    "5%, 100 a day, with bursts": lambda rng: errors(rng, 100, 0.05, bursts=0.1),
    "2%, 10,000 a day, with bursts": lambda rng: errors(rng, 10_000, 0.02, bursts=0.1),
}
RISES = {
    "2% to 30% for one day, 100 a day": lambda rng: is_one_rise(rng, 100, 0.3, 1, 1),
    "2% to 15% for good, 100 a day, within 4 days": lambda rng: is_one_rise(rng, 100, 0.15, 20, 4),
    "2% to 8% for good, 1,000 a day, within 4 days": lambda rng: is_one_rise(rng, 1000, 0.08, 20, 4),
}


def report(runs=100):
    for title, cases in (
        ("Streams with a false incident", FALSE),
        ("Found as one incident", FOUND),
        ("Steady failure shares with a false rise", FALSE_RISES),
        ("Found as one rise", RISES),
    ):
        heading(title)
        for name, case in cases.items():
            show(name, lambda rng, case=case: [bool(case(rng)) for _ in range(runs)])


if __name__ == "__main__":
    report()
