"""A run with no result says why."""

from fastapi.testclient import TestClient

from judgeforge_core.api.app import create
from judgeforge_core.domain.juries import Jury
from judgeforge_core.mcp.lab_tools import lab_run_scorecard
from judgeforge_core.schemas.base import jsonable
from judgeforge_core.schemas.runs import RunStatus
from judgeforge_core.services.setup import definitions
from tests import build
from tests.provider import Http

RUN = ("run", "--dataset", "golden", "--metric", "correct", "--judge", "model")


def test_every_door_names_the_columns_that_may_hold_the_answer(cli, provider):
    build.metric()
    build.judge(provider)
    build.items([{"input": "Q", "what it said": "A", "topic": "billing"}])
    document = cli(*RUN)
    (end,) = document["no_result"]
    assert (end["missing"], end["unmapped_columns"], end["items"]) == ("output", ["what it said", "topic"], 1)
    assert "--map output=COLUMN" in end["message"]
    with TestClient(create(), headers={"X-API-Key": "admin-key"}) as api:
        by_api = end | {"message": end["message"].replace("--map ", "map=")}
        assert api.get(f"/api/runs/{document['run']}").json()["no_result"] == [by_api]
    assert jsonable(lab_run_scorecard(document["run"]))["no_result"] == [end]
    assert end["message"] in cli(*RUN, text=True)


def test_only_the_metrics_without_any_value_are_named(cli, provider):
    for name, needs in {"correct": "requires_reference", "grounded": "requires_context"}.items():
        build.metric(name, **{needs: True})
    build.judge(provider)
    build.items([{"input": "Q", "output": "A", "context": "C"}, {"input": "Q", "output": "B"}])
    (end,) = cli(*RUN, "--metric", "grounded")["no_result"]
    assert (end["metrics"], end["missing"], end["items"]) == (["correct"], "reference", 2)
    assert "requires a reference" in end["message"]


def test_the_providers_error_is_given_for_a_jury_too(cli, provider):
    build.metric()
    build.items(2)
    members = [build.judge(provider, name).name for name in ("model", "other")]
    definitions.save(Jury.parse(name="pair", judges=members))
    usual, provider.answer = provider.answer, lambda _: Http(400, {"error": {"message": "Odd request"}})
    status = build.run(raters=["pair"])
    errors = {end.judge: end.message for end in RunStatus.from_status(status).no_result}
    assert errors.keys() == {"model", "other", "pair"} and "Odd request" in errors["model"]
    provider.answer = usual
    assert cli(*RUN)["no_result"] == []
