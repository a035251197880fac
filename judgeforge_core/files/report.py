"""The weekly report as one HTML file that needs no network, and as Markdown."""

from collections.abc import Callable, Sequence
from pathlib import Path

import jinja2

from judgeforge_core.domain.leads import first_and_rest
from judgeforge_core.domain.markdown import plain
from judgeforge_core.domain.reports import Report
from judgeforge_core.files import trend_chart

WIDTH, HEIGHT = 168, 40  # of a metric's small line in the appendix
BOT_CHART, PROBLEM_CHART = 140, 115  # heights
# The address of a page, given its name and parameters.
Link = Callable[..., str]


def as_html(report: Report, link: Link) -> str:
    return _render("report.html", report, link, jinja2.Environment(autoescape=True))


def as_markdown(report: Report, link: Link) -> str:
    def escaped(value: object) -> str:
        return str(value) if isinstance(value, _Address) else plain(str(value))

    environment = jinja2.Environment(finalize=escaped, trim_blocks=True, keep_trailing_newline=True)
    return _render("report.md", report, lambda *args, **kwargs: _Address(link(*args, **kwargs)), environment)


class _Address(str):
    """Made by JudgeForge and already quoted, so it is not escaped."""


def _render(template: str, report: Report, link: Link, environment: jinja2.Environment) -> str:
    source = (Path(__file__).parent / "templates" / template).read_text(encoding="utf-8")
    return environment.from_string(source).render(
        report=report,
        link=link,
        first_and_rest=first_and_rest,
        sparkline=_sparkline,
        width=WIDTH,
        height=HEIGHT,
        bot_chart=lambda trend: trend_chart.as_svg(trend, report.week, BOT_CHART),
        problem_chart=lambda trend: trend_chart.as_svg(trend, report.week, PROBLEM_CHART),
        trend_text=trend_chart.as_text,
    )


def _sparkline(values: Sequence[float | None]) -> str:
    """An SVG path from the lowest value to the highest, broken where a day has none."""
    known = {place: value for place, value in enumerate(values) if value is not None}
    low, high = min(known.values()), max(known.values())
    steps = []
    for place, value in known.items():
        height = (value - low) / (high - low) if high > low else 0.5
        point = f"{(place + 0.5) / len(values) * WIDTH:.1f},{HEIGHT - 3 - height * (HEIGHT - 6):.1f}"
        steps.append(f"L{point}" if place - 1 in known else f"M{point}h0")
    return "".join(steps)
