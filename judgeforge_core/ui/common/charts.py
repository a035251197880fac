"""Every chart, drawn with Altair from rows of plain values.

Colours are Okabe and Ito's, which suit colour-blind readers and both themes, and are never the only cue.
Users' text goes into rows, titles and domains, never into a field's name, which Altair would parse.
Channels are given as objects: for a bare string Altair searches its schema, at a millisecond each. They take their
settings as arguments, since methods such as `.axis()` keep their channel in the class, where two visitors swap them.
"""

from collections.abc import Mapping, Sequence
from datetime import date, datetime, time
from typing import Any

import altair as alt
import pandas as pd
import streamlit as st

from judgeforge_core import wording
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.ui.common import point_names

BLUE, ORANGE, GREEN, PURPLE, SKY, GREY = "#0b7fc7", "#d55e00", "#009e73", "#cc79a7", "#56b4e9", "#8a93a3"
YELLOW, AMBER = "#e3cf00", "#e69000"
SERIES = [BLUE, ORANGE, GREEN, PURPLE, SKY, AMBER, GREY]
# Each kind of mark has its own colour, dash and word.
MARKS = {
    "schema": (YELLOW, [1, 0]),
    "prompt": (AMBER, [6, 3]),
    "edit": (GREEN, [2, 3]),
    "masking": (GREY, [4, 4]),
    "cascade": (BLUE, [1, 3]),
    "model": (PURPLE, [2, 2]),
    "switch": (SKY, [10, 2]),
    "release": (GREEN, [8, 3, 2, 3]),
    "change": (ORANGE, [1, 0]),
}
_PERCENT = "~%"  # with as many decimals as the ticks need
Rows = Sequence[Mapping[str, Any]]


def midnight(day: date) -> str:
    """Write a day for a row: without a zone, which a browser reads as its own, so the day stays the day."""
    return datetime.combine(day, time()).isoformat()


def daily_level(metric: Metric, rows: Rows, about: str, height: int) -> None:
    """Draw a line in its band. Rows have day, value, low, high and n; the line breaks where their `part` changes."""
    _draw(_banded_line(metric, rows, None), about, height)


def drift(metric: Metric, judge: str, rows: Rows, *, other_judges: Rows, marks: Rows, title: str) -> None:
    """Draw the daily level with its `expected` one, other judges' days and the marks, and the volume under it."""
    days = [row["day"] for row in (*rows, *other_judges, *marks)]
    x = _day(scale={"domain": [min(days), max(days)], "padding": 10})
    expected = _chart(rows).mark_line(color=GREY, interpolate="step", strokeWidth=2)
    layers = [
        *_banded_line(metric, rows, title),
        expected.encode(x, _level(metric, "expected", title), alt.Detail("part:N")),
        *_marks(marks, x),
    ]
    if other_judges:
        names = list(dict.fromkeys([judge, *(row["judge"] for row in other_judges)]))
        colour = _colour("judge", names, [BLUE, PURPLE, GREEN, AMBER], {"orient": "bottom"})
        lines = _chart([{**row, "level": wording.on_scale(metric, row["value"])} for row in other_judges])
        layers.append(
            lines.mark_line(strokeWidth=1.5, point=alt.OverlayMarkDef(filled=True, size=22)).encode(
                x, _level(metric, "value", title), colour, alt.Detail("part:N"), tooltip=_tips("judge", "level", "n")
            )
        )
    _draw(layers, f"The daily level of {metric.name}", 320, aligned=True)
    own_days = {row["day"] for row in rows}
    volume = _chart([*rows, *(row for row in other_judges if row["day"] not in own_days)]).mark_bar(color=GREY)
    scored = alt.Y("n:Q", title="scored", axis={"tickCount": 2})
    _draw(
        [volume.encode(x, scored, tooltip=_tips("n"))],
        f"The {wording.unit(metric)}s scored each day",
        100,
        aligned=True,
    )


def episode(rows: Rows, span: tuple[str, str], usual: float, title: str, *, is_share: bool, hourly: bool) -> None:
    """Draw a level around a shaded span of time, against the usual one. Rows have time, value, when, level and n."""
    clock = "timeFormat(datum.value, '%H:%M')" if hourly else "''"
    label = f"hours(datum.value) || minutes(datum.value) ? {clock} : timeFormat(datum.value, '%-d %b')"
    x = alt.X("time:T", title=None, axis={"labelExpr": label, "tickCount": 8, "labelSeparation": 8, "grid": False})
    y = alt.Y(
        "value:Q",
        title=title,
        scale={"zero": is_share},
        axis={"tickCount": 4, "format": _PERCENT if is_share else "~g"},
    )
    shade = _chart([{"time": span[0], "until": span[1]}]).mark_rect(color=ORANGE, opacity=0.15)
    level = _chart([{"value": usual}])
    points = alt.OverlayMarkDef(filled=True, size=22, color=BLUE)
    line = _chart(rows).mark_line(color=BLUE, strokeWidth=1.5, point=points)
    layers = [
        shade.encode(x, alt.X2("until")),
        level.mark_rule(color=GREY, strokeDash=[6, 3], strokeWidth=2).encode(y),
        line.encode(x, y, tooltip=_tips("when", "level", "n")),
        level.mark_text(text="usual", align="left", dx=6, color=_ink()).encode(y, x=alt.value("width")),
    ]
    _draw(layers, f"The {title}", 240)


def segment_against_rest(metric: Metric, rows: Rows, segment: str) -> None:
    """Draw two daily lines, the segment's in colour. Rows have day, line and value."""
    names = list(dict.fromkeys([segment, *(row["line"] for row in rows)]))
    colour = _colour("line", names, [ORANGE, GREY], {"orient": "top", "labelLimit": 400})
    base = _chart([{**row, "date": row["day"][:10], "level": wording.on_scale(metric, row["value"])} for row in rows])
    lines = base.mark_line(strokeWidth=2, point=alt.OverlayMarkDef(filled=True, size=18))
    y = _level(metric, "value", wording.measure(metric))
    about = f"The daily level of {metric.name} in one segment, and in the rest"
    _draw([lines.encode(_day(), y, colour, tooltip=_tips("line", "date", "level"))], about, 280)


def problem_trend(rows: Rows, marks: Rows, height: int) -> None:
    """Draw a problem's share of answers from zero, in its band. Rows have day, value, low, high and n."""
    base = _chart([{**row, "date": row["day"][:10], "share": wording.percent(row["value"], 1)} for row in rows])
    low, share = (alt.Y(field, title=None, axis={"tickCount": 3, "format": _PERCENT}) for field in ("low:Q", "value:Q"))
    line = base.mark_line(color=ORANGE, strokeWidth=1.5, point=alt.OverlayMarkDef(filled=True, size=22, color=ORANGE))
    layers = [
        base.mark_area(opacity=0.18, color=ORANGE).encode(_day(), low, alt.Y2("high")),
        line.encode(_day(), share, tooltip=_tips("date", "share", "n")),
        *_marks(marks, _day()),
    ]
    _draw(layers, "The share of answers that have the problem", height)


def distributions(metric: Metric, sides: Mapping[str, Mapping[str, int]], about: str, height: int = 200) -> None:
    """Draw the share of each value, for one or more sides."""
    labels = {metric.bucket(grade): metric.show(grade) for grade in metric.grades}
    labels = labels or {bucket: bucket for bucket in sorted({b for side in sides.values() for b in side}, key=float)}
    rows = [
        {
            "value": label,
            "side": side,
            "share": counts.get(bucket, 0) / max(sum(counts.values()), 1),
            "n": counts.get(bucket, 0),
        }
        for bucket, label in labels.items()
        for side, counts in sides.items()
    ]
    if len(sides) > 1:
        colour = _colour("side", list(sides), [GREY, BLUE], {"orient": "top"})
    else:
        colour = _colour("side", list(sides), [BLUE], None)
    x = alt.X("value:N", title=None, sort=None, axis={"labelAngle": 0})
    y = alt.Y("share:Q", title=None, axis={"format": _PERCENT, "tickCount": 3})
    bars = _chart(rows).mark_bar()
    offset = alt.XOffset("side:N", title=None, sort=None)
    _draw([bars.encode(x, y, offset, colour, tooltip=_tips("side", "value", "n"))], about, height)


def intervals(rows: Rows, title: str, about: str) -> None:
    """Draw a dot with its interval for each row of name, value, low and high."""
    base = _chart([{**row, "figure": wording.figure(row["value"], (row["low"], row["high"]))} for row in rows])
    y, domain = alt.Y("name:N", title=None, sort=None, axis={"labelLimit": 260}), _kappa_domain(rows)
    low, value = (alt.X(field, title=title, scale={"domain": domain}) for field in ("low:Q", "value:Q"))
    bars = base.mark_rule(color=BLUE, strokeWidth=2).encode(low, y, alt.X2("high"))
    dots = base.mark_circle(color=BLUE, size=90, opacity=1).encode(value, y, tooltip=_tips("name", "figure"))
    _draw([bars, dots], about, 70 + 26 * len(rows))


def changes(rows: Rows) -> None:
    """Draw each change with its interval, against zero. Rows have name, value, low, high, verdict and change."""
    base, y = _chart(rows), alt.Y("name:N", title=None, sort=None, axis={"labelLimit": 200})
    reach = max(0.05, *(abs(row[end]) for row in rows for end in ("low", "high")))
    low, value = (
        alt.X(
            field,
            title="← worse · better →",
            scale={"domain": [-reach, reach]},
            axis={"format": _PERCENT, "tickCount": 3},
        )
        for field in ("low:Q", "value:Q")
    )
    colour = _colour("verdict", ["worse", "inconclusive", "better"], [ORANGE, GREY, BLUE], None)
    layers = [
        base.mark_rule(strokeWidth=2).encode(low, y, colour, alt.X2("high")),
        base.mark_circle(size=90, opacity=1).encode(value, y, colour, tooltip=_tips("name", "change")),
        _chart([{"value": 0}]).mark_rule(color=_ink(), strokeDash=[4, 3]).encode(value),
    ]
    _draw(layers, "Each metric's change, with its 95% interval", 80 + 30 * len(rows))


def bot_versions(metric: Metric, rows: Rows) -> None:
    """Draw a level for each version. Rows have version, value, low, high, level and judged; `part` breaks the line."""
    base, title = _chart(rows), wording.measure(metric)
    x = alt.X("version:N", title=None, sort=None, axis={"labelAngle": -30 if len(rows) > 4 else 0, "labelLimit": 200})
    legend = {"orient": "top", "labelLimit": 400} if rows[-1]["part"] else None
    y, shape = _level(metric, "value", title), alt.Shape("judged:N", title=None, sort="descending", legend=legend)
    dots = base.mark_point(color=BLUE, filled=True, size=90, opacity=1)
    layers = [
        base.mark_rule(color=BLUE, opacity=0.5, strokeWidth=2).encode(x, _level(metric, "low", title), alt.Y2("high")),
        base.mark_line(color=BLUE, strokeWidth=1.5).encode(x, y, alt.Detail("part:N")),
        dots.encode(x, y, shape, tooltip=_tips("version", "level")),
    ]
    _draw(layers, f"The level of {metric.name} in each version", 320)


def shares_that_fail(rows: Rows, about: str) -> None:
    """Draw a bar for each row of name, value, shown, low and high. The first is in colour."""
    base, y = _chart(rows), alt.Y("name:N", title=None, sort=None)
    value, low, high = (
        alt.X(field, title=None, scale={"domain": [0, 1]}, axis={"format": _PERCENT, "tickCount": 5})
        for field in ("value:Q", "low:Q", "high:Q")
    )
    colour = _colour("name", [row["name"] for row in rows], [ORANGE, GREY], None)
    layers = [
        base.mark_bar(size=18).encode(value, y, colour, tooltip=_tips("name", "shown")),
        base.mark_rule(color=_ink(), strokeWidth=1.5).encode(low, y, alt.X2("high")),
        base.mark_text(align="left", dx=6, color=_ink()).encode(high, y, alt.Text("shown:N")),
    ]
    _draw(layers, about, 100)


def kappa_by_week(rows: Rows) -> None:
    """Draw a line with an interval at each point. Rows have day, week, kappa, low, high and n."""
    base, domain = _chart(rows), _kappa_domain(rows)
    low, kappa = (
        alt.Y(field, title="kappa", scale={"domain": domain}, axis={"tickCount": 4}) for field in ("low:Q", "kappa:Q")
    )
    bars = base.mark_rule(color=BLUE, opacity=0.5, strokeWidth=2).encode(_day(), low, alt.Y2("high"))
    line = base.mark_line(color=BLUE, point=alt.OverlayMarkDef(color=BLUE, size=60))
    line = line.encode(_day(), kappa, tooltip=_tips("week", "kappa", "n"))
    _draw([bars, line], "Kappa against the audit labels, by week", 200)


def kappa_matrix(rows: Rows, order: list[str]) -> None:
    """Draw a coloured cell for each pair of raters. Rows have a, b, kappa, n and the kappa as `shown`."""
    base, angle = _chart(rows), -35 if len(order) > 6 else 0
    x = alt.X("a:N", title=None, sort=order, axis={"labelAngle": angle, "labelLimit": 200, "labelOverlap": False})
    y = alt.Y("b:N", title=None, sort=order, axis={"labelLimit": 220, "labelOverlap": False})
    colour = alt.Color("kappa:Q", title="kappa", scale={"domain": [-1, 0, 1], "range": [ORANGE, "#f2f2f2", "#4aa3df"]})
    cells = base.mark_rect(stroke="white", invalid=None).encode(x, y, colour, tooltip=_tips("a", "b", "shown", "n"))
    labels = base.mark_text(color="#16181d", fontSize=13 if len(order) < 10 else 10).encode(x, y, alt.Text("shown:N"))
    _draw([cells, labels], "Kappa between every two raters", 110 + len(order) * (44 if len(order) < 8 else 26))


def kappa_against_cost(rows: Rows, kinds: list[str]) -> None:
    """Draw a point for each option. Rows have option, name, kind, cost, kappa, low, high and `best`."""
    most = 1.2 * max(row["cost"] for row in rows)
    x = alt.X(
        "cost:Q",
        title="US dollars for 1,000 calls",
        scale={"domain": [0, most]},
        axis={"format": "$,.3~r", "tickCount": 6},
    )
    low, kappa = (
        alt.Y(field, title="Cross-validated kappa", scale={"zero": False, "padding": 16})
        for field in ("low:Q", "kappa:Q")
    )
    colour = _colour("kind", kinds, SERIES[: len(kinds)], {"orient": "top"})
    shape = alt.Shape("kind:N", title=None, sort=None, scale={"domain": kinds})
    dots = _chart(rows[::-1]).mark_point(filled=True, size=110, opacity=0.9)
    best = _chart([row for row in rows if row["best"]])
    layers = [
        best.mark_rule(color=GREY).encode(x, low, alt.Y2("high")),
        dots.encode(x, kappa, colour, shape, tooltip=_tips("option", "kappa")),
    ]
    ends = [row[end] for row in rows for end in (("low", "high") if row["best"] else ("kappa",))]
    span = max(ends) - min(ends) or 1
    points = [point_names.Point(row["name"], row["cost"] / most, (row["kappa"] - min(ends)) / span) for row in rows]
    sides = point_names.sides(points)
    for side, dx in (("right", point_names.GAP), ("left", -point_names.GAP)):
        named = _chart([row for row, own in zip(rows, sides, strict=True) if own == side])
        names = named.mark_text(align="left" if dx > 0 else "right", dx=dx, color=_ink())
        layers.append(names.encode(x, kappa, alt.Text("name:N")))
    _draw(layers, "Kappa against cost for single judges and juries", 380)


def score_history(metric: Metric, rows: Rows, marks: Rows, turns: Sequence[int], judges: Sequence[str]) -> None:
    """Draw one item's scores on one scale, in order. Rows have turn, value, score, judge, line and why."""
    x = alt.X(
        "turn:Q",
        title="Judging",
        scale={"domain": [turns[0] - 0.7, turns[-1] + 0.5], "nice": False},
        axis={"values": sorted({row["turn"] for row in rows}), "format": "d", "grid": False},
    )
    if metric.type == "numeric":
        ticks = metric.grades if 0 < len(metric.grades) <= 11 else (metric.min, metric.max)
        y = alt.Y(
            "value:Q",
            title=metric.name,
            scale={"domain": [metric.min, metric.max], "padding": 22, "nice": False},
            axis={"values": [float(each) for each in ticks]},
        )
    else:
        grades = [metric.show(each) for each in sorted(metric.grades, key=lambda each: each in metric.good)][::-1]
        given = {row["score"] for row in rows}
        shown = grades if len(grades) <= 8 else [each for each in grades if each in given]
        y = alt.Y("score:N", title=metric.name, scale={"domain": shown}, axis={"grid": True})
    base, colour = _chart(rows), _colour("judge", list(judges), SERIES, {"orient": "bottom"})
    lines = base.mark_line(point=alt.OverlayMarkDef(size=70))
    lines = lines.encode(x, y, colour, alt.Detail("line:N"), tooltip=_tips("judge", "score", "why"))
    labels = base.mark_text(dy=-12, color=_ink()).encode(x, y, alt.Text("score:N"))
    _draw([*_marks(marks, x), lines, labels], f"The scores of {metric.name} over all re-judges", 300)


def _draw(layers: Sequence[alt.Chart], about: str, height: int, *, aligned: bool = False) -> None:
    """Show the layers. `aligned` charts leave the same room for their y axis, so that their days line up."""
    for place, layer in enumerate(layers):
        layer.name = f"layer{place}"  # else Altair makes a name, from a printout of the data
    chart = layers[0] if len(layers) == 1 else alt.layer(*layers)
    chart.height, chart.usermeta = height, {"embedOptions": {"actions": False}}
    if aligned:
        chart = chart.configure_axisY(minExtent=44)
    st.altair_chart(chart, width="stretch", alt=about)


def _chart(rows: Rows) -> alt.Chart:
    # Streamlit sends a data frame as Arrow, so Altair's limit of 5,000 rows does not apply.
    return alt.Chart(pd.DataFrame(rows))


def _ink() -> str:
    return "#e8eaed" if st.context.theme.type == "dark" else "#31333f"


def _day(**more: Any) -> alt.X:
    label = "hours(datum.value) ? '' : timeFormat(datum.value, '%-d %b')"  # a few days get ticks within them
    axis = {"labelExpr": label, "tickCount": 5, "labelSeparation": 8, "grid": False}
    return alt.X("day:T", title=None, axis=axis, **more)


def _level(metric: Metric, field: str, title: str | None) -> alt.Y:
    axis = {"tickCount": 4} if metric.type == "numeric" else {"tickCount": 4, "format": _PERCENT}
    return alt.Y(f"{field}:Q", title=title, scale={"zero": False}, axis=axis)


def _colour(field: str, names: list[str], colours: list[str], legend: Mapping[str, Any] | None) -> alt.Color:
    return alt.Color(f"{field}:N", title=None, sort=None, scale={"domain": names, "range": colours}, legend=legend)


def _tips(*fields: str) -> list[alt.Tooltip]:
    return [alt.Tooltip(f"{field}:N") for field in fields]


def _kappa_domain(rows: Rows) -> list[float]:
    return [min([0, *(row["low"] for row in rows)]), 1]


def _banded_line(metric: Metric, rows: Rows, title: str | None) -> list[alt.Chart]:
    base = _chart(
        [{"part": 0, **r, "date": r["day"][:10], "level": wording.on_scale(metric, r["value"])} for r in rows]
    )
    band = base.mark_area(opacity=0.18, color=BLUE) if len(rows) > 1 else base.mark_rule(opacity=0.18, color=BLUE)
    points = alt.OverlayMarkDef(filled=True, size=22 if len(rows) > 14 else 45, color=BLUE)
    line = base.mark_line(color=BLUE, strokeWidth=1.5, point=points)
    layers = [
        band.encode(_day(), _level(metric, "low", title), alt.Y2("high"), alt.Detail("part:N")),
        line.encode(_day(), _level(metric, "value", title), alt.Detail("part:N"), tooltip=_tips("date", "level", "n")),
    ]
    if any(row.get("bridged") for row in rows):
        hollow = base.transform_filter("datum.bridged").mark_point(color=BLUE, fill="white", size=45, opacity=1)
        layers.append(
            hollow.encode(_day(), _level(metric, "value", title), tooltip=_tips("date", "level", "n", "bridged"))
        )
    return layers


def _marks(rows: Rows, x: alt.X) -> list[alt.Chart]:
    """Labelled vertical lines. Rows have the field of `x`, a `kind` of `MARKS`, a `label` and a `text`."""
    layers = []
    for place, kind in enumerate(kind for kind in MARKS if any(row["kind"] == kind for row in rows)):
        colour, dash = MARKS[kind]
        base = _chart([row for row in rows if row["kind"] == kind])
        line = base.mark_rule(color=colour, strokeWidth=2.5, strokeDash=dash)
        words = base.mark_text(align="center", dy=-8 - 13 * place, fontSize=11, color=_ink())
        layers += [line.encode(x, tooltip=_tips("text")), words.encode(x, alt.Text("label:N"), y=alt.value(0))]
    return layers
