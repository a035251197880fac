"""What the list of problems and a problem's own screen both draw."""

import streamlit as st

from judgeforge_core.domain.errors import InputError, validated
from judgeforge_core.domain.markdown import plain
from judgeforge_core.domain.problems import Description, Problem, Status
from judgeforge_core.services.monitoring.problems.standings import Standing
from judgeforge_core.settings import zone
from judgeforge_core.ui.common import charts

_LOOKS: dict[Status, tuple[str, str]] = {
    "open": ("orange", "radio_button_unchecked"),
    "fix shipped": ("blue", "rocket_launch"),
    "fixed": ("green", "check"),
    "back again": ("red", "replay"),
    "dismissed": ("gray", "block"),
}


def badges(problem: Problem) -> None:
    colour, icon = _LOOKS[problem.status]
    shown = [
        f":{colour}-badge[:material/{icon}: {problem.status}]",
        f":gray-badge[:material/person: {plain(problem.owner or 'no owner')}]",
    ]
    if problem.metric_id:
        shown.append(":gray-badge[:material/sensors: tracked]")
    st.markdown(" ".join(shown), width="content")


def trend(standing: Standing, height: int) -> None:
    rows = [
        {"day": charts.midnight(day), "value": share, "low": low, "high": high, "n": n}
        for day, share, (low, high), n in standing.trend
    ]
    marks = []
    if fix := standing.fix:
        shipped_on = fix.shipped_at.astimezone(zone()).date()
        if shipped_on >= standing.trend[0].day:
            marks.append({"day": charts.midnight(shipped_on), "kind": "release", "label": "fix", "text": fix.note})
    charts.problem_trend(rows, marks, height)


def described(**fields: str) -> Description:
    """Validate a form's fields, naming them as the page does."""
    if not fields["name"].strip():
        raise InputError("Give the problem a name.")
    return validated(Description, fields, {"name": "Name", "definition": "Definition", "owner": "Owner"})
