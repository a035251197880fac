"""The API, `--json` and MCP give typed JSON."""

import math

import pytest

from judgeforge_core.domain.reports import BotReport
from judgeforge_core.schemas.base import jsonable
from judgeforge_core.schemas.data import StoredLabel
from judgeforge_core.schemas.judges import TrialResult

NOT_JSON = {"/api/backup", "/api/export-user", "/api/export", "/api/lab", "/api/runs/{run_id}/sheet"}


def names_its_fields(schema, components):
    if "$ref" in schema:
        fields = components[schema["$ref"].rpartition("/")[2]].get("properties", {})
        return names_its_fields(fields["data"], components) if "data" in fields else bool(fields)
    if "anyOf" in schema:
        return all(names_its_fields(each, components) for each in schema["anyOf"])
    return names_its_fields(schema["items"], components) if "items" in schema else schema.get("type") == "string"


def test_every_json_route_publishes_its_fields(api_app):
    published = api_app.openapi()
    components = published["components"]["schemas"]
    answers = {
        f"{method} {path}": answer["content"]["application/json"]["schema"]
        for path, methods in published["paths"].items()
        for method, route in methods.items()
        for status, answer in route["responses"].items()
        if status in ("200", "201", "202") and path not in NOT_JSON
    }
    assert len(answers) > 40
    assert [route for route, schema in answers.items() if not names_its_fields(schema, components)] == []
    assert {"kappa", "quadratic_kappa", "test"} <= components["RaterCard"]["properties"].keys()
    assert "from" in components["JudgeSwitch"]["properties"]


def test_a_figure_of_another_type_of_metric_is_absent_and_an_empty_field_is_null(api, cli, golden):
    found = api("GET /analytics/agreement", dataset="golden", metric="correctness")
    assert found["raters"] == cli("agreement", "--dataset", "golden", "--metric", "correctness")["raters"]
    card = found["raters"][0]
    assert card["test"] is None and card["kappa"] > 0
    assert not {"quadratic_kappa", "position_agreement"} & card.keys()


def test_nan_is_null_and_a_value_keeps_its_type():
    trial = TrialResult(value=None, explanation="", seconds=math.inf, cost=math.nan, notes=())
    assert jsonable(trial) == {"value": None, "explanation": "", "seconds": None, "cost": None, "notes": []}
    given = [jsonable(StoredLabel(value=value))["value"] for value in (True, 4, 4.0, "4")]
    assert list(map(type, given)) == [bool, int, float, str]


@pytest.mark.parametrize(
    ("arguments", "named"),
    [(["agreement"], "--dataset"), (["run", "--limit", "x"], "--limit"), (["nope"], "nope"), (["--nope"], "--nope")],
)
def test_a_usage_error_is_json_when_json_is_asked_for(cli, arguments, named):
    assert named in cli(*arguments, status=2)["error"]
    assert cli(*arguments, status=2, text=True) == ""


def test_the_report_has_numbers_beside_its_texts_and_opens_without_them(api, golden):
    day = api("GET /analytics/overview", dataset="golden")["last_day"]
    (bot,) = api("GET /analytics/report", dataset="golden", week=day)["bots"]
    line = next(each for each in bot["metrics"] if each["judge"] == "code-contains")
    assert (line["this_week_level"]["value"], line["this_week_level"]["n"], bot["scored"]) == (0.5, 12, 12)
    assert "50" in line["this_week"] and line["difference"] is None
    del bot["scored"], line["this_week_level"]
    assert BotReport.model_validate(bot).scored is None
