"""How often a fix is called fixed, or back again, and how soon: python -m bench.fixes"""

from dataclasses import dataclass, replace

import numpy as np

from judgeforge_core.domain.fixes import BEFORE_DAYS
from judgeforge_core.stats.fix_test import FIXED_SHARE, Answers, Baseline


@dataclass(frozen=True)
class Bot:
    a_day: int = 100
    turns: int = 1  # of a conversation, which all have the problem or none
    wobble: float = 0.0  # of the days' log odds
    weekend: float = 1.0  # its odds, against a weekday's
    bad_week: bool = False  # the fix follows the worst of eight weeks
    sampled: bool = False  # only 500 answers are judged from before the last three days
    looks: int = 1  # a day


BOTS = {
    "independent answers": Bot(),
    "1,000 a day": Bot(1000),
    "conversations of 8": Bot(400, turns=8),
    "wobbling days": Bot(1000, wobble=0.3),
    "calm weekends": Bot(1000, weekend=0.3),
    "after the worst of 8 weeks": Bot(1000, wobble=0.3, bad_week=True),
    "tracked in that week": Bot(1000, wobble=0.3, bad_week=True, sampled=True),
}


def traffic(bot, rng, after, days, back_on=None):
    """Give the baseline at 17%, the answers since the fix, and the look at which each row is first seen."""
    shipped = 70 + int(rng.integers(7))
    noise = np.zeros(shipped + days)
    for day in range(1, len(noise)):
        noise[day] = 0.5 * noise[day - 1] + rng.normal(0, bot.wobble * 0.75**0.5)
    if bot.bad_week:
        shipped = max(range(shipped - 49, shipped + 1, 7), key=lambda end: noise[end - 7 : end].sum())
    look = np.arange(-BEFORE_DAYS * bot.looks, days * bot.looks)
    a_day = np.where(bot.sampled & (look < -3 * bot.looks), 20, bot.a_day)
    units = rng.poisson(a_day / bot.looks / bot.turns)
    look = np.repeat(look, units) if bot.turns > 1 else look[units > 0]
    day = shipped + look // bot.looks
    rate = np.where((look < 0) | (day - shipped >= (back_on or days)), 0.17, after)
    odds = rate / (1 - rate) * np.exp(noise[day]) * np.where((day - 1) % 7 >= 5, bot.weekend, 1)
    if bot.turns > 1:
        n, unit = np.full(len(day), bot.turns), np.arange(len(day)) + 1
        hits = n * rng.binomial(1, odds / (1 + odds))
    else:
        n, unit = units[units > 0], np.zeros(len(day), int)
        hits = rng.binomial(n, odds / (1 + odds))
    every = Answers(day, unit, n.astype(float), hits.astype(float))
    return Baseline(every.where(look < 0)), every.where(look >= 0), look[look >= 0]


def first_fixed(baseline, answers, look):
    # For speed, it asks only at the looks at which the rate has fallen far enough to be called fixed.
    is_low = np.cumsum(answers.hits) <= FIXED_SHARE * baseline.answers.share * np.cumsum(answers.n) + 1e-9
    return next(
        (int(at) for at in np.unique(look[is_low]) if baseline.compare(answers.where(look <= at)) == "fixed"), None
    )


def false_fixes(bot, trials, days=60):
    rng = np.random.default_rng(1)
    return np.mean([first_fixed(*traffic(bot, rng, 0.17, days)) is not None for _ in range(trials)])


def days_to_fixed(bot, trials):
    """The median and the 90th percentile, for 17% to 4%."""
    rng = np.random.default_rng(2)
    found = [first_fixed(*traffic(bot, rng, 0.04, 60)) for _ in range(trials)]
    return np.percentile([61 if at is None else at + 1 for at in found], [50, 90])


def returns(bot, trials, back_on=None, days=90):
    """Give the look at which each trial is called back again, or None."""
    rng, found = np.random.default_rng(3), []
    for _ in range(trials):
        baseline, answers, look = traffic(bot, rng, 0.04, days, back_on)
        if (fixed := first_fixed(baseline, answers, look)) is not None:
            later = np.unique(look[look > fixed])
            back = (at for at in later if baseline.returned(answers.where(look <= at), look[look <= at] > fixed))
            found.append(next(back, None))
    return found


def report(trials=400):
    for name, bot in BOTS.items():
        daily, hourly = false_fixes(bot, trials), false_fixes(replace(bot, looks=24), trials)
        usual, slow = days_to_fixed(bot, trials)
        false = np.mean([at is not None for at in returns(replace(bot, looks=3), trials // 8)])
        delay = np.median([60 if at is None else at - 29 for at in returns(bot, trials // 8, back_on=30)])
        print(
            f"{name}: falsely fixed {daily:.1%} (daily), {hourly:.1%} (hourly); 17% to 4% in {usual:.0f} days "
            f"(9 in 10: {slow:.0f}); falsely back in 90 days {false:.1%}; a return found in {delay:.0f} days",
            flush=True,
        )


if __name__ == "__main__":
    report()
