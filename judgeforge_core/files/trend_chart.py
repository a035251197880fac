"""A trend as an SVG chart, which the page and the HTML report both show, and as a line of text for Markdown.

The SVG holds only numbers and dates, never a user's text. It takes its ink from the text around it.
"""

import math
from collections.abc import Sequence
from datetime import date, timedelta

from judgeforge_core.domain.periods import Period, day_name
from judgeforge_core.domain.report_lead import Trend

WIDTH = 350
LEFT, RIGHT, TOP, BOTTOM = 42, 20, 16, 22
BLUE = "#1f8ad6"  # stands out on white and on black
MOST_DATES = 5
# A narrower axis would make a day's noise look like a fall.
LEAST_SPAN, LEAST_SPAN_FROM_ZERO = 0.2, 0.02
_BARS = "▁▂▃▄▅▆▇█"


def as_svg(trend: Trend, week: Period, height: int) -> str:
    """Draw the points over dated axes, with the week shaded. A line by day breaks where a day has no value."""
    first = min(Period.week_of(trend.points[0].day).first, week.before.first)
    days = Period(first, max(week.last, trend.points[-1].day))
    ticks, floor = _ticks(trend), height - BOTTOM

    def x(day: date, part: float = 0.5) -> float:
        return round(LEFT + ((day - first).days + part) / days.days * (WIDTH - LEFT - RIGHT), 1)

    def y(value: float) -> float:
        return round(floor - (value - ticks[0]) / (ticks[-1] - ticks[0]) * (floor - TOP), 1)

    start, end = x(week.first, 0), x(week.last, 1)
    parts = [
        f'<rect x="{start}" y="{TOP}" width="{end - start:.1f}" height="{floor - TOP}" opacity=".08"/>',
        f'<text x="{end}" y="{TOP - 5}" text-anchor="end">this week</text>',
    ]
    for tick in ticks:
        parts.append(f'<path d="M{LEFT},{y(tick)}H{WIDTH - RIGHT}" stroke="currentColor" opacity=".18"/>')
        parts.append(f'<text x="{LEFT - 6}" y="{y(tick) + 4}" text-anchor="end">{_tick_label(trend, tick)}</text>')
    for monday in _mondays(days, week):
        parts.append(f'<path d="M{x(monday)},{floor}v4" stroke="currentColor"/>')
        parts.append(f'<text x="{x(monday)}" y="{height - 5}" text-anchor="middle">{day_name(monday)}</text>')
    line, dots, before = "", "", None
    for point in trend.points:
        is_joined = before and (not trend.by_day or (point.day - before).days == 1)
        line += f"{'L' if is_joined else 'M'}{x(point.day)},{y(point.value)}"
        dots += f"M{x(point.day)},{y(point.value)}h0"
        before = point.day
    for path, width in ((line, 1.6), (dots, 3.5 if len(trend.points) > 14 else 6)):
        parts.append(f'<path d="{path}" fill="none" stroke="{BLUE}" stroke-width="{width}" stroke-linecap="round"/>')
    return (
        f'<svg viewBox="0 0 {WIDTH} {height}" width="100%" style="max-width: {WIDTH * 1.2:.0f}px" role="img" '
        f'aria-label="{_ends(trend)}" fill="currentColor" font-size="12">{"".join(parts)}</svg>'
    )


def as_text(trend: Trend) -> str:
    """Give a bar for each point, on the chart's scale, and the first and the last value."""
    if len(trend.points) == 1:
        return _ends(trend)
    low, *_, high = _ticks(trend)
    bars = (_BARS[round((point.value - low) / (high - low) * (len(_BARS) - 1))] for point in trend.points)
    return f"{''.join(bars)} {_ends(trend)}"


def _ends(trend: Trend) -> str:
    ends = trend.points[:1] + trend.points[1:][-1:]
    return " to ".join(f"{each.value:{'.2f' if trend.scale else '.0%'}} on {day_name(each.day)}" for each in ends)


def _ticks(trend: Trend) -> list[float]:
    """Choose round values, a few steps apart, that hold all the points."""
    values = [point.value for point in trend.points]
    bottom, top = trend.scale or (0, 1)
    low, high = bottom if trend.from_zero else min(values), max(values)
    span = max(high - low, (top - bottom) * (LEAST_SPAN_FROM_ZERO if trend.from_zero else LEAST_SPAN))
    low = max(bottom, min((low + high - span) / 2, top - span))
    power = 10 ** math.floor(math.log10(span / 3))
    step = next(each * power for each in (1, 2, 5, 10) if each * power >= span / 3 - 1e-9 * power)
    first, last = math.floor((low - bottom) / step + 1e-9), math.ceil((low + span - bottom) / step - 1e-9)
    return [min(bottom + place * step, top) for place in range(first, last + 1)]


def _tick_label(trend: Trend, value: float) -> str:
    return f"{value:g}" if trend.scale else f"{value * 100:g}%"


def _mondays(days: Period, week: Period) -> Sequence[date]:
    """Space the dates evenly, with the week's own Monday among them."""
    step = 7 * math.ceil(days.days / 7 / MOST_DATES)
    first = (week.first - days.first).days % step
    return [days.first + timedelta(days=offset) for offset in range(first, days.days, step)]
