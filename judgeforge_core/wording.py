"""Figures in words, the same on a page, in a terminal and in a report."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from datetime import UTC, datetime

from judgeforge_core.domain.basis import Basis
from judgeforge_core.domain.costs import CostEstimate, Spend
from judgeforge_core.domain.levels import Difference, Level
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.reports import Figure
from judgeforge_core.settings import zone
from judgeforge_core.stats.intervals import Interval, Share

NONE = "–"
_LEFT_OUT = {
    "no_output": "without an output",
    "skipped": "skipped for lack of what the metric needs",
    "judge_error": "with a judge error",
    "not_judged": "not judged",
    "answer_replaced": "whose answer was replaced after judging",
    "reference_edited": "whose reference or context was edited after judging",
    "other_version": "scored by another version",
    "other_judge": "scored by another judge",
    "learnt_from": "that it learnt from",
    "not_audited": "of days without an audit",
    "misdated": "dated far from the rest",
}


def count(n: int, noun: str, plural: str | None = None) -> str:
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def unit(metric: Metric, of_a_turn: str = "answer") -> str:
    """Name what a metric has one value for."""
    return "conversation" if metric.scope == "conversation" else of_a_turn


def sentences(*parts: str | None) -> str:
    """Join those that have something to say."""
    return " ".join(part for part in parts if part)


def listed(names: Iterable[str]) -> str:
    """Join names as 'a, b and c', each once."""
    *first, last = dict.fromkeys(names)
    return f"{', '.join(first)} and {last}" if first else last


def percent(value: float | None, digits: int = 0) -> str:
    """Write a share as a percentage, never rounding to 100% or 0% what is not."""
    if value is None:
        return NONE
    if 0 < value < 0.01 or 0.99 < value < 1:
        digits = max(digits, 1)
    return f"{min(value, 0.999) if 0 < value < 1 else value:.{digits}%}"


def percents(interval: Interval | None, digits: int = 0) -> str:
    return f"{percent(interval[0], digits)} to {percent(interval[1], digits)}" if interval else NONE


def rate(share: Share) -> str:
    """Write a share and its interval, all with a decimal if any of them needs one."""
    if share.value is None:
        return NONE
    digits = int(any("." in percent(each) for each in (share.value, *(share.interval or ()))))
    return f"{percent(share.value, digits)} ({percents(share.interval, digits)}, n={share.n:,})"


def figure(value: float | None, interval: Interval | None = None, digits: int = 2) -> str:
    if value is None:
        return "undefined"
    return f"{value:z.{digits}f}" + (f" ({figures(interval, digits)})" if interval else "")


def figures(interval: Interval | None, digits: int = 2) -> str:
    return f"{interval[0]:z.{digits}f} to {interval[1]:z.{digits}f}" if interval else NONE


def measure(metric: Metric) -> str:
    """Say what a metric's level is."""
    if metric.type == "numeric":
        mean = f"mean, {metric.min:g} to {metric.max:g}"
        return mean if metric.higher_is_better else f"{mean}, lower is better"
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
    return str(level_figure(metric, of))


def level_with_units(metric: Metric, of: Level) -> str:
    """Give a level, and beside its n the units that its interval counts."""
    figure = level_figure(metric, of)
    return str(Figure(value=figure.value, detail=f"{figure.detail}{from_units(of.units)}") if of.units else figure)


def from_units(units: int | None) -> str:
    """Follow a count of items with that of their units, where those are fewer."""
    return f" from {count(units, 'user or conversation', 'users or conversations')}" if units else ""


def sample_size(metric: Metric, n: int) -> str:
    return count(n, "conversation") if metric.scope == "conversation" else f"n={n:,}"


def level_figure(metric: Metric, of: Level) -> Figure:
    size = sample_size(metric, of.n)
    if of.value is not None:
        return Figure(value=on_scale(metric, of.value), detail=f"{range_on_scale(metric, of.interval)}, {size}")
    if of.n and metric.type != "text":
        shares = sorted(of.buckets.items(), key=lambda pair: -pair[1])
        commonest = ", ".join(f"{label} {percent(n / of.n)}" for label, n in shares[:4])
        return Figure(value=commonest, detail=size)
    return Figure(value=count(of.n, "score") if of.n or metric.type == "text" else "not measured")


def basis(of: Basis) -> str:
    """Say what a figure stands on, and what it leaves out."""
    what = count(of.n, "conversation" if of.scope == "conversation" else "item")
    place = [f"{of.split} side"] if of.split else []
    place += of.where
    if of.run:
        place.append(f"run {of.run}")
    if of.limit:
        place.append(f"its first {of.limit:,} items")
    where = f"{of.dataset} ({', '.join(place)})" if place else of.dataset
    who = f"{of.metric}{_versions(of.metric_versions)} by {of.judge}{_versions(of.judge_versions)}"
    return sentences(f"From {what} of {where}: {who}.", left_out(of), outdated(of))


def counted(of: Basis, n: int) -> str:
    """Say in a few words what a figure stands on: '364 answers · 1 judge error · 2 left out'."""
    errors, others = of.left_out.judge_error, of.left_out.total - of.left_out.judge_error
    parts = [count(n, "conversation" if of.scope == "conversation" else "answer")]
    if errors:
        parts.append(count(errors, "judge error"))
    if others:
        parts.append(f"{others:,} left out")
    return " · ".join(parts)


def left_out(of: Basis) -> str:
    reasons = [f"{n:,} {_LEFT_OUT[reason]}" for reason, n in asdict(of.left_out).items() if n]
    return f"Left out: {', '.join(reasons)}." if reasons else ""


def outdated(of: Basis) -> str:
    if not of.outdated:
        return ""
    return f"These scores are from an earlier version: {of.judge} or {of.metric} has changed since."


def _versions(numbers: tuple[int, ...]) -> str:
    if not numbers:
        return ""
    return f" (version{'s' if numbers[1:] else ''} {listed(map(str, numbers))})"


def shift(metric: Metric, value: float) -> str:
    """Word a change on the metric's scale, with its sign."""
    return f"{value:+z.2f}" if metric.type == "numeric" else f"{value * 100:+z.1f} points"


def change(metric: Metric, difference: Difference | None) -> str:
    return str(change_figure(metric, difference))


def change_figure(metric: Metric, difference: Difference | None) -> Figure:
    if difference is None:
        return Figure(value=NONE)
    low, high = (shift(metric, end).removesuffix(" points") for end in difference.interval)
    return Figure(value=shift(metric, difference.value), detail=f"{low} to {high}")


def money(dollars: float) -> str:
    return f"${dollars:,.2f}" if dollars >= 0.1 or not dollars else f"${max(dollars, 0.0001):.4f}"


def cost(of: Spend | CostEstimate) -> str:
    """Word a cost. An unknown one is not zero."""
    if of.unpriced and of.unpriced >= of.calls:
        return "unknown"
    if of.unpriced:
        return f"{money(of.cost)} plus {count(of.unpriced, 'call')} of unknown price"
    return money(of.cost)


def saving(of: Spend) -> str:
    """Say what prompt caching did to the cost, if anything."""
    if of.saved > 0:
        return f"Prompt caching saved {money(of.saved)} ({percent(of.saved / (of.cost + of.saved))})."
    if of.saved < 0:
        return f"Prompt caching added {money(-of.saved)}: the cache was written, and too seldom read."
    return ""


def spend(of: Spend) -> str:
    return sentences(f"{count(of.calls, 'model call')}, cost {cost(of)}.", saving(of))


def expected_cost(of: CostEstimate) -> str:
    """Say how many calls a run would make, and what they would cost."""
    items = count(of.items, "item")
    reused = f" {count(of.reused, 'stored verdict')} will be reused for free." if of.reused else ""
    if not of.calls:
        return f"{items}, no model calls, no cost.{reused}"
    price = "the price is unknown (set it on the judge)" if of.unpriced >= of.calls else f"about {cost(of)}"
    guess = ""
    if of.guessed:
        guess = " That is a guess until the judge has scored some items: long thinking costs more."
    ceiling = " That is the most: a certified cascade spares its last judge." if of.is_ceiling else ""
    return f"{items}, {count(of.calls, 'model call')}; {price}.{ceiling}{guess}{reused}"


def moment(when: datetime) -> str:
    return f"{when.astimezone(zone()):%Y-%m-%d %H:%M}"


def age(when: datetime) -> str:
    seconds = max(int((datetime.now(UTC) - when).total_seconds()), 0)
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * length:
            return count(seconds // length, unit)
    return count(seconds, "second")


def open_conversations(n: int, quiet_minutes: float) -> str:
    """Say how many of a monitor's conversations are not yet quiet."""
    minutes = f"{quiet_minutes:g} minute{'' if quiet_minutes == 1 else 's'}"
    return f"{count(n, 'conversation waits', 'conversations wait')} to be quiet for {minutes} before being judged."


def joined(metric: str, rubric: str, monitors: Sequence[str]) -> str:
    """Say that a metric joined a rubric, and which monitors judge it now."""
    if not monitors:
        return f"{metric} joined the rubric {rubric}. No monitor judges it yet."
    return (
        f"{metric} joined the rubric {rubric}, so these monitors judge it from their next item on, at their judges' "
        f"cost: {'; '.join(monitors)}."
    )
