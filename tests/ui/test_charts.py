import json
import sys
import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

import pyarrow as pa
from streamlit.testing.v1 import AppTest

from judgeforge_core.domain.metrics import Metric
from judgeforge_core.ui.common import charts

# Altair would read this as an aggregate with a type, and Vega-Lite as a path.
ODD = "mean(a.b[0]):Q"
METRIC = Metric(name=ODD, type="boolean")


def drawn(draw):
    """Give the specification and the tables of each chart, as the browser gets them."""

    def page(draw):
        draw()

    app = AppTest.from_function(page, args=(draw,), default_timeout=60).run()
    assert not app.exception
    return [
        (json.loads(chart.spec), {d.name: pa.ipc.open_stream(d.data.data).read_all() for d in chart.datasets})
        for chart in (element.proto for element in app.get("vega_lite_chart"))
    ]


def days(count, first=date(2000, 1, 1), **more):
    level = {"value": 0.5, "expected": 0.5, "low": 0.4, "high": 0.6, "n": 9, "part": 0}
    return [{"day": charts.midnight(first + timedelta(n)), **level, **more} for n in range(count)]


def test_a_chart_takes_more_rows_than_altairs_own_limit():
    ((_, tables),) = drawn(lambda: charts.daily_level(METRIC, days(6000), "The level", 100))
    assert [len(table) for table in tables.values()] == [6000]


def test_the_drift_chart_names_other_judges_as_they_are_and_counts_each_day_once():
    others = days(4, date(2000, 1, 3), judge=ODD)
    (level, _), (_, volume) = drawn(
        lambda: charts.drift(METRIC, "own", days(3), other_judges=others, marks=[], title=ODD)
    )
    encoding = level["layer"][-1]["encoding"]
    assert encoding["color"]["scale"]["domain"] == ["own", ODD]
    assert (encoding["y"]["field"], encoding["y"]["title"]) == ("value", ODD)
    assert [len(table) for table in volume.values()] == [6]


def test_a_score_history_keeps_users_text_in_its_data():
    rows = [{"turn": n, "value": 1, "score": ODD, "judge": ODD, "line": "a", "why": "a run"} for n in (1, 2)]
    marks = [{"turn": 1.5, "kind": "schema", "label": "schema 2", "text": "schema 2"}]
    ((spec, tables),) = drawn(lambda: charts.score_history(METRIC, rows, marks, [1, 2], [ODD]))
    rule, _, _, labels = spec["layer"]
    assert rule["mark"]["color"] == charts.YELLOW
    assert labels["encoding"]["text"]["field"] == "score"
    assert tables[labels["data"]["name"]]["score"].to_pylist() == [ODD, ODD]


def test_a_pair_without_a_kappa_keeps_its_cell():
    rows = [{"a": "x", "b": ODD, "kappa": None, "shown": "–", "n": 0}]
    ((spec, tables),) = drawn(lambda: charts.kappa_matrix(rows, ["x", ODD]))
    assert spec["layer"][0]["mark"]["invalid"] is None
    assert [table.to_pylist() for table in tables.values()] == [rows]


def every_chart(name):
    """Draw each kind of chart, with `name` wherever a user's text goes."""
    metric, scale = Metric(name=name, type="boolean"), Metric(name=name, type="numeric", min=1, max=5)
    texts = dict.fromkeys(["name", "judge", "line", "version", "score", "a", "b", "shown", "kind", "option"], name)
    more = {"time": "2000-01-01", "kappa": 0.5, "cost": 1, "best": True, "turn": 1, "verdict": "worse", "bridged": True}
    rows, marks = days(3, **texts, **more), days(1, turn=1, kind="model", label=name, text=name)
    charts.daily_level(scale, rows, name, 100)
    charts.drift(metric, "own", rows, other_judges=rows, marks=marks, title=name)
    charts.episode(rows, ("2000-01-01", "2000-01-02"), 0.5, name, is_share=True, hourly=True)
    charts.segment_against_rest(metric, rows, name)
    charts.problem_trend(rows, marks, 100)
    charts.distributions(metric, {name: {"true": 1}}, name)
    charts.distributions(metric, {name: {"true": 1}, "other": {"false": 1}}, name)
    charts.intervals(rows, name, name)
    charts.changes(rows)
    charts.bot_versions(metric, rows)
    charts.bot_versions(metric, [row | {"part": 1} for row in rows])
    charts.shares_that_fail(rows, name)
    charts.kappa_by_week(rows)
    charts.kappa_matrix(rows, [name])
    charts.kappa_against_cost(rows, [name])
    charts.score_history(metric, rows, marks, [1, 2], [name])
    charts.score_history(scale, rows, marks, [1, 2], [name])


def test_charts_that_are_drawn_at_once_keep_their_own_axes(monkeypatch):
    made = defaultdict(list)
    monkeypatch.setattr(charts.st, "altair_chart", lambda chart, **_: made[threading.get_ident()].append(chart))

    def specifications(name):
        every_chart(name)
        return made.pop(threading.get_ident())

    names, interval = ["one", "two", "three"], sys.getswitchinterval()
    alone = [specifications(name) for name in names]
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(len(names)) as threads:
            together = list(threads.map(specifications, names))
    finally:
        sys.setswitchinterval(interval)
    for own, beside_others in zip(alone, together, strict=True):
        assert [chart.to_dict() for chart in beside_others] == [chart.to_dict() for chart in own]
