"""The test side is kept out of prompts and error lists, and each look at it is counted."""

import asyncio

import pytest
import yaml
from fastapi.testclient import TestClient

from judgeforge_core.api.app import create
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.judges import Example
from judgeforge_core.mcp import server
from judgeforge_core.services.analysis import comparison
from judgeforge_core.services.catalog import splits
from judgeforge_core.services.lab import regression
from tests import build
from tests.services.lab.scripted import experiment, golden, halves, measure, row, sides, variant

ON = ("--dataset", "golden", "--metric", "correct")


@pytest.fixture
def api(database):
    return TestClient(create(), headers={"X-API-Key": "admin-key"})


def with_example(provider, item):
    judge = {"name": "model", "provider": "openai-compatible", "base_url": provider.url, "model": "model"}
    return judge | {"examples": {"correct": [{"item": item, "value": True}]}}


def doors():
    return [look.door for look in reversed(splits.looks(experiment().dataset, experiment().metric))]


def test_no_door_takes_a_test_item_as_an_anchor(cli, api, model, tmp_path):
    golden(halves(12))
    judge = with_example(model, {"input": "question  <2>", "output": "A sound answer\n"})
    (tmp_path / "lab.yaml").write_text(yaml.safe_dump({"judges": [judge]}))
    assert "'i2' is on the test side" in cli("apply", "lab.yaml", status=2)["error"]
    for path, body in (("/api/judges", judge), ("/api/apply", {"judges": [judge]})):
        answer = api.post(path, json=body)
        assert answer.status_code == 422 and "test side" in answer.text
    at = experiment()
    edited = at.varied(at.judge.spec, None, [Example.model_validate(judge["examples"]["correct"][0])])
    with pytest.raises(InputError, match="test side"):
        at.add_variant("leaky", edited)
    with pytest.raises(InputError, match="test side"):
        regression.start(at, edited)
    with pytest.raises(InputError, match="Only labelled dev items"):
        at.examples([at.ratings([], at.side("test")).rows[0].item_pk])
    assert experiment().variants() == [at.judge]
    assert api.post("/api/judges", json=with_example(model, row(0))).status_code == 200


def test_a_dev_item_that_another_set_tests_on_is_not_offered_and_its_refusal_names_both(model):
    golden(halves(8))
    golden([row(0, id="elsewhere", split="test")], "other")
    at = experiment()
    dev = {each.item_id: each.item_pk for each in at.ratings([], at.side("dev")).rows}
    assert set(dev) == {"i0", "i1", "i4", "i5"}
    assert {each.id for each in at.usable_as_examples(list(dev.values()))} == {dev["i1"], dev["i4"], dev["i5"]}
    with pytest.raises(
        InputError, match="'elsewhere', which has the same text as 'i0', is on the test side of 'other'"
    ):
        variant(examples=[dev["i0"]])


def test_an_item_is_refused_by_its_assigned_side(cli, api, model):
    rows = [row(n, input=[{"role": "user", "content": f'Où est "{n}"?'}]) for n in range(4)]
    golden(rows)
    statuses = [api.post("/api/judges", json=with_example(model, each)).status_code for each in rows]
    assert statuses == [{"dev": 200, "test": 422}[sides(cli)[each["id"]]] for each in rows]
    assert set(statuses) == {200, 422}


def test_an_imported_test_item_is_refused_before_it_has_a_label(api, model):
    build.items(halves(4))
    assert api.post("/api/judges", json=with_example(model, row(2))).status_code == 422


def test_the_error_lists_hold_no_test_item_or_twin_of_one(model):
    golden([*halves(24), row(3, id="twin", split="dev")])
    versions = [experiment().judge, variant()]
    measure(versions, "test")
    ratings = measure(versions)
    compared = comparison.of_columns(ratings, *ratings.judges, ratings.reference())
    assert [ratings.rows[each].item_id for each in compared.fixed] == [f"i{n}" for n in range(1, 24, 4)]


def test_an_anchor_and_its_twin_are_left_out_of_the_variants_score(model):
    golden([*halves(24), row(0, id="twin", split="dev")])
    at = experiment()
    ratings = measure([at.judge, variant(examples=at.side("dev").item_ids[:2])])
    assert {entry.card.name: entry.card.n for entry in at.leaderboard(ratings)} == {"in use": 13, "strict": 10}


def test_an_anchor_written_without_an_id_is_left_out_too(cli, model):
    golden(halves(12))
    build.judge(model, examples=with_example(model, row(0, id=None))["examples"])
    build.run()
    assert cli("agreement", *ON)["raters"][0]["n"] == 11


def test_a_look_is_counted_by_every_door_unless_it_is_at_dev_alone(cli, api, model):
    golden(halves(24))
    build.judge(model, "other")
    run = build.run(raters=("model", "other")).run.id
    tools = server.create()

    def look(**split):
        option = [word for side in split.values() for word in ("--split", side)]
        about = {"dataset": "golden", "metric": "correct", **split}
        for command in (["agreement"], ["compare", "model", "other"]):
            cli(*command, *ON, *option)
        for path in ("agreement", "compare"):
            assert api.get(f"/api/analytics/{path}", params=about | {"a": "model", "b": "other"}).status_code == 200
        asyncio.run(tools.call_tool("lab_agreement", about))

    look(split="dev")
    assert doors() == []
    look(split="test")
    look()
    assert doors() == ["command line", "command line", "API", "API", "MCP"] * 2
    cli("jury", *ON)
    cli("gate", *ON, "--judge", "model", "--min-kappa", -1)
    api.get(f"/api/analytics/runs/{run}")
    asyncio.run(tools.call_tool("lab_run_scorecard", {"run": run}))
    assert doors()[10:] == ["command line", "command line", "API", "MCP"]
    assert cli("agreement", *ON, "--split", "dev")["test_looks"] == 14


def test_a_page_that_redraws_has_looked_once(model):
    golden(halves(12))
    at = experiment()
    try:
        splits.enter_by("page", "one visit")
        measure([at.judge])
        assert doors() == []
        for _ in range(2):
            measure([at.judge], "test")
        assert doors() == ["page"]
        measure([at.judge, variant()], "test")
        assert doors() == ["page"] * 2
    finally:
        splits.enter_by("API")


def test_a_tuned_judge_is_given_its_test_figure(cli, model):
    golden(halves(24))
    experiment().promote(variant())
    build.run()
    assert cli("agreement", *ON)["raters"][0]["test"]["n"] == 12
