"""The weekly report as one HTML file that needs no network, and as Markdown."""

from collections.abc import Callable, Sequence
from pathlib import Path

import jinja2

from judgeforge_core.domain.markdown import plain
from judgeforge_core.domain.reports import Report

WIDTH, HEIGHT = 140, 30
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
        report=report, link=link, sparkline=_sparkline, width=WIDTH, height=HEIGHT
    )


def _sparkline(values: Sequence[float | None]) -> str:
    """The points of an SVG polyline."""
    known = {place: value for place, value in enumerate(values) if value is not None}
    if len(known) < 2:
        return ""
    low, span = min(known.values()), max(known.values()) - min(known.values()) or 1
    return " ".join(
        f"{place / (len(values) - 1) * WIDTH:.1f},{HEIGHT - 2 - (value - low) / span * (HEIGHT - 4):.1f}"
        for place, value in known.items()
    )
