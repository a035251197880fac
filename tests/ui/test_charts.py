import json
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
