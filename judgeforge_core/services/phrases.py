"""Figures in words, the same on a page, in a terminal and in a report."""

from collections.abc import Iterable
from datetime import UTC, datetime

from judgeforge_core.domain.metrics import Metric
from judgeforge_core.services.estimates import Estimate
from judgeforge_core.services.levels import Difference, Level
from judgeforge_core.settings import zone
from judgeforge_core.stats.intervals import Interval, Share
from judgeforge_core.store.calls import Spend

NONE = "–"


def count(n: int, noun: str, plural: str | None = None) -> str:
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def listed(names: Iterable[str]) -> str:
    """'a, b and c', each once."""
    *first, last = dict.fromkeys(names)
    return f"{', '.join(first)} and {last}" if first else last


def percent(value: float | None, digits: int = 0) -> str:
    """Never rounds up to 100% or down to 0% what is not."""
    if value is None:
        return NONE
    near_an_end = int(0 < value < 0.01 or 0.99 < value < 1)
    return f"{min(value, 0.999) if 0 < value < 1 else value:.{max(digits, near_an_end)}%}"


def percents(interval: Interval | None) -> str:
    return f"{percent(interval[0])} to {percent(interval[1])}" if interval else NONE


def rate(share: Share) -> str:
    return NONE if share.value is None else f"{percent(share.value)} ({percents(share.interval)}, n={share.n:,})"


def figure(value: float | None, interval: Interval | None = None, digits: int = 2) -> str:
    if value is None:
        return "undefined"
    return f"{value:z.{digits}f}" + (f" ({figures(interval, digits)})" if interval else "")


def figures(interval: Interval | None, digits: int = 2) -> str:
    return f"{interval[0]:z.{digits}f} to {interval[1]:z.{digits}f}" if interval else NONE


def measure(metric: Metric) -> str:
    """What a metric's level is."""
    if metric.type == "numeric":
        return f"mean, {metric.min:g} to {metric.max:g}" + ", lower is better" * (not metric.higher_is_better)
    if metric.type == "boolean":
        return "pass rate" if metric.higher_is_better else "yes rate, lower is better"
    return f"share {' or '.join(metric.good)}" if metric.good else "no good direction"


def on_scale(metric: Metric, value: float | None) -> str:
    if value is None:
        return NONE
    return f"{value:.2f}" if metric.type == "numeric" else percent(value, 1)


def range_on_scale(metric: Metric, interval: Interval | None) -> str:
    return f"{on_scale(metric, interval[0])} to {on_scale(metric, interval[1])}" if interval else NONE


def level(metric: Metric, of: Level) -> str:
    if of.value is not None:
        return f"{on_scale(metric, of.value)} ({range_on_scale(metric, of.interval)}, n={of.n:,})"
    if of.n and metric.type != "text":
        shares = sorted(of.buckets.items(), key=lambda pair: -pair[1])
        return ", ".join(f"{label} {percent(n / of.n)}" for label, n in shares[:4]) + f" (n={of.n:,})"
    return count(of.n, "score")


def shift(metric: Metric, value: float) -> str:
    return f"{value:+z.2f}" if metric.type == "numeric" else f"{value * 100:+z.1f} points"


def change(metric: Metric, difference: Difference | None) -> str:
    if difference is None:
        return NONE
    low, high = (shift(metric, end).removesuffix(" points") for end in difference.interval)
    return f"{shift(metric, difference.value)} ({low} to {high})"


def money(dollars: float) -> str:
    return f"${dollars:,.2f}" if dollars >= 0.1 or not dollars else f"${max(dollars, 0.0001):.4f}"


def cost(of: Spend | Estimate) -> str:
    """Unknown cost is not zero."""
    if of.unpriced and of.unpriced >= of.calls:
        return "unknown"
    return money(of.cost) + f" plus {count(of.unpriced, 'call')} of unknown price" * bool(of.unpriced)


def estimate(of: Estimate) -> str:
    items = count(of.items, "item")
    reused = f" {count(of.reused, 'stored verdict')} will be reused for free." * bool(of.reused)
    if not of.calls:
        return f"{items}, no model calls, no cost.{reused}"
    price = "the price is unknown (set it on the judge)" if of.unpriced >= of.calls else f"about {cost(of)}"
    return f"{items}, {count(of.calls, 'model call')}; {price}.{reused}"


def moment(when: datetime) -> str:
    return f"{when.astimezone(zone()):%Y-%m-%d %H:%M}"


def age(when: datetime) -> str:
    seconds = max(int((datetime.now(UTC) - when).total_seconds()), 0)
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * length:
            return count(seconds // length, unit)
    return count(seconds, "second")
