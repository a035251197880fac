"""How often a bridged switch of judge alarms, and how soon a later fall shows: python -m bench.bridges [STREAMS]"""

import sys
from collections import Counter
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

import numpy as np

from judgeforge_core.domain.bridges import Shift, Step
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.levels import Tally
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.services.analysis import bridging, period_change
from judgeforge_core.services.analysis.levels import Part, Series
from judgeforge_core.services.analysis.unit_days import BridgedDays, UnitDays
from judgeforge_core.services.monitoring import daily
from judgeforge_core.stats.bridges import Offset, offsets
from judgeforge_core.stats.intervals import Floats
from judgeforge_core.stats.segment_falls import SegmentDays, holds_within, segment_falls

FIRST, SWITCH, AFTER, SAMPLE, WOBBLE, FALL = date(2025, 3, 3), 42, 28, 300, 0.01, 0.1
# The strict judge moves this share of the other's best verdicts to the worst, and the second share the other way.
HARSHER, KINDER = 0.16, 0.15


class Kind(NamedTuple):
    metric: Metric
    shares: tuple[float, ...]  # of its grades under the kind judge, from the worst to the best


KINDS = {
    "boolean": Kind(Metric.parse(name="m", type="boolean"), (0.1, 0.9)),
    "numeric": Kind(Metric.parse(name="m", type="numeric", min=1, max=5, step=1), (0.05, 0.05, 0.1, 0.2, 0.6)),
    "categorical": Kind(
        Metric.parse(name="m", type="categorical", categories=["bad", "fair", "good"], good=["good"]), (0.05, 0.1, 0.85)
    ),
}


def pairs(kind: Kind) -> Floats:
    """Give the chances of each pair of grades: the kind judge's by row, and the strict one's by column."""
    table = np.diag(kind.shares)
    for source, target, share in ((-1, 0, HARSHER), (0, -1, KINDER)):
        table[source, target] = share * kind.shares[source]
        table[source, source] -= table[source, target]
    return table


def measured_step(metric: Metric, table: Floats, chance: np.random.Generator) -> Step:
    old, new = np.divmod(chance.choice(table.size, SAMPLE, p=table.ravel()), len(table))

    def shift(by_grade: list[float]) -> Shift:
        differences = np.array(by_grade)[new] - np.array(by_grade)[old]
        return Shift(value=float(differences.mean()), error=float(differences.std(ddof=1) / np.sqrt(SAMPLE)))

    shares = {name: shift([float(each == name) for each in metric.grades]) for name in metric.categories}
    return Step(n=SAMPLE, level=shift([metric.number(each) or 0 for each in metric.grades]), shares=shares)


def scored(metric: Metric, shares: Floats, days: range, volume: int, fall: int, chance: np.random.Generator) -> Series:
    made = datetime(2025, 1, 1, tzinfo=UTC)
    judge = Versioned(days.start, 1, 1, 1, Judge.parse(name="j", provider="recorded"), "", made, archived=False)
    series = Series(Versioned(1, 1, 1, 1, metric, "", made, archived=False), judge)
    numbers = np.array([metric.number(each) for each in metric.grades])
    for day in days:
        lost = np.clip(FALL * (day >= fall) + chance.normal(0, WOBBLE), -shares[0], shares[-1])
        today = shares.copy()
        today[[0, -1]] += lost, -lost
        counts = chance.multinomial(volume, today)
        buckets = Counter(dict(zip(map(metric.bucket, metric.grades), counts.tolist(), strict=True)))
        tally = Tally(n=volume, total=counts @ numbers, squares=counts @ numbers**2, buckets=buckets)
        series.days[FIRST + timedelta(days=day)] = tally
    return series


def stream(kind: Kind, volume: int, seed: int, fall: int, end: int, *, stricter: bool, switched: bool) -> UnitDays:
    """Without a switch, the new judge has scored all along."""
    chance, table = np.random.default_rng(seed), pairs(kind) if stricter else pairs(kind).T
    new = scored(kind.metric, table.sum(axis=0), range(SWITCH, end), volume, fall, chance)
    old = scored(kind.metric, table.sum(axis=1 if switched else 0), range(SWITCH), volume, fall, chance)
    offset = offsets([(0, 1, measured_step(kind.metric, table, chance))], 1)[0] if switched else Offset()
    series = bridging.of_parts(new, [Part(old, offset), Part(new, Offset())])
    return BridgedDays.joining(series, [UnitDays.of(each, {}) for each in (old, new)])


def row(kind: Kind, volume: int, streams: int, **how: bool) -> list[float]:
    """Give the shares of streams that alarm, whose week moved, and that show each fall within a week."""
    found = np.zeros(5)
    for seed in range(streams):
        steady = stream(kind, volume, seed, 999, SWITCH + AFTER, **how)
        found[0] += any(each.detected >= FIRST.toordinal() + SWITCH for each in daily.detect_in(steady)[1])
        week = Period.week_of(FIRST + timedelta(days=SWITCH))
        (compared,) = period_change.compare_days([stream(kind, volume, seed, 999, SWITCH + 7, **how)], week)
        found[1] += bool(compared.change and compared.change.clear)
        for place, fall in enumerate((SWITCH, SWITCH + 1, SWITCH + 21), 2):
            changes = daily.detect_in(stream(kind, volume, seed, fall, fall + 7, **how))[1]
            found[place] += any(each.detected >= FIRST.toordinal() + fall for each in changes)
    return list(found / streams)


def segment_alarms(seed: int, volume: int, stricter_by: float, fall: int, end: int) -> set[int]:
    """Of ten segments at 90%, the new judge is stricter in the first only, and the second falls by 30 points."""
    chance, day = np.random.default_rng(seed), np.arange(end)
    rates = np.full((10, end), 0.9)
    rates[0, SWITCH:] -= stricter_by
    rates[1, fall:] -= 0.3
    n = chance.poisson(volume / 10, rates.shape).astype(float)
    passed = chance.binomial(n.astype(int), rates).astype(float)
    passed[:, :SWITCH] *= 1 - chance.binomial(SAMPLE, stricter_by / 10) / SAMPLE / 0.9
    days = SegmentDays(n, passed, passed, n.sum(axis=0) - n, passed.sum(axis=0) - passed)
    falls = (each for each in segment_falls(days) if each.detected >= SWITCH)
    return {each.segment for each in falls if holds_within(days, each, day >= SWITCH)}


def main(streams: int) -> None:
    print("| Metric | A day | New judge | Alarm | Week moved | Fall that day | A day later | 3 weeks later |")
    for name, kind in KINDS.items():
        for volume in (100, 5000):
            for stricter in (True, False):
                both = (row(kind, volume, streams, stricter=stricter, switched=each) for each in (True, False))
                cells = " | ".join(f"{own:.0%} ({plain:.0%})" for own, plain in zip(*both, strict=True))
                print(f"| {name} | {volume:,} | {'stricter' if stricter else 'kinder'} | {cells} |", flush=True)
    print("| A day | Stricter in one segment by | Alarm | Another's fall 2 days later | 7 days later |")
    for volume, by in ((500, 0.15), (500, 0.4), (5000, 0.15), (5000, 0.4)):
        shares = [np.mean([bool(segment_alarms(seed, volume, by, 999, SWITCH + AFTER)) for seed in range(streams)])]
        for fall in (SWITCH + 2, SWITCH + 7):
            shares.append(np.mean([1 in segment_alarms(seed, volume, by, fall, fall + 7) for seed in range(streams)]))
        print(f"| {volume:,} | {by * 100:.0f} points | {' | '.join(f'{share:.0%}' for share in shares)} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
