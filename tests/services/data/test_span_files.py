import json
from pathlib import Path

import pandas as pd
import pytest
from fastapi.testclient import TestClient

from judgeforge_core.api.app import create
from judgeforge_core.traces.turns import read_trace
from tests.traces.captured import CAPTURES, EXPORTS, traces

D = ("--dataset", "traced")
PHOENIX, MLFLOW = str(EXPORTS / "phoenix-dataframe.jsonl"), str(EXPORTS / "mlflow-trace.json")
QUESTION, ANSWER = "How long do I have to return boots?", "You have 30 days, and return postage is free."
PASSAGES = ["Unused items can be returned within 30 days.", "Return postage is free in Norway and Sweden."]
OBSERVATION = {"trace_id": "t1", "start_time": "2027-01-01 06:00:00.250000", "end_time": "2027-01-01 06:00:01.000000"}
LANGFUSE = [
    OBSERVATION
    | {
        "id": "o2",
        "type": "GENERATION",
        "parent_observation_id": "o1",
        "input": json.dumps([{"role": "user", "content": QUESTION}]),
        "output": json.dumps({"role": "assistant", "content": '{"role": "assistant", "content": "x"}'}),
        "provided_model_name": "m",
        "usage_details": {"input": 20, "output": 10},
        "session_id": "s1",
    },
    OBSERVATION | {"id": "o3", "trace_id": "t2", "type": "EMBEDDING", "input": "a text"},
    OBSERVATION | {"id": "o1", "type": "SPAN", "parent_observation_id": "", "input": json.dumps(QUESTION)},
]


def lines(rows, name="spans.jsonl"):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return name


def counts(done):
    return done["accepted"], done["duplicates"]


def check_the_rag_turn(item):
    assert (item["input"][-1]["content"], item["output"], item["context"]) == (QUESTION, ANSWER, PASSAGES)
    assert (item["metadata"]["model"], item["metadata"]["input_tokens"]) == ("gpt-4o-mini-2024-07-18", 20)


def test_phoenixs_spans_are_the_same_turns_in_each_of_its_formats(cli):
    assert counts(cli("import", PHOENIX, *D)) == (5, 0)
    found = {item["id"]: item for item in cli("export", "items", *D)}
    check_the_rag_turn(found["3f0ad42ee9f4f0a8e8efef3e06535268"])
    assert found["933fbe91a70a5cc73c49ea13b051cb99"]["metadata"]["session_id"] == "session-42"
    assert all(item["output"] and item["created_at"].startswith("2027-01-01") for item in found.values())

    frame = pd.read_json(PHOENIX, lines=True, dtype=False)
    frame.to_csv("spans.csv", index=False)
    frame.iloc[::-1].to_json("spans.json", orient="records", date_format="iso")
    for name in (PHOENIX, "spans.csv", "spans.json"):
        assert counts(cli("import", name, *D)) == (0, 5)


def test_the_api_reads_a_span_file_as_the_command_does(cli):
    with TestClient(create(), headers={"X-API-Key": "admin-key"}) as api, Path(PHOENIX).open("rb") as file:
        done = api.post("/api/import", params={"dataset": "traced"}, files={"file": file})
    assert counts(done.json()) == (5, 0)
    assert counts(cli("import", PHOENIX, *D)) == (0, 5)


@pytest.mark.parametrize("form", ["one", "list", "lines"])
def test_mlflows_traces(cli, form):
    trace = json.loads(Path(MLFLOW).read_text(encoding="utf-8"))
    trace["info"]["trace_metadata"] |= {"mlflow.trace.session": "s1", "plan": "pro"}
    name = lines({"one": [trace], "list": [[trace]], "lines": [trace, trace]}[form], "traces.json")
    assert counts(cli("import", name, *D)) == (1, 0)
    (item,) = cli("export", "items", *D)
    check_the_rag_turn(item)
    assert item["id"] == "82b15f0f548147277f8ba3f8ea1645e1"
    assert (item["metadata"]["session_id"], item["metadata"]["plan"]) == ("s1", "pro")


def test_an_otlp_file_gives_the_item_that_sending_it_would(cli):
    assert counts(cli("import", str(CAPTURES / "vercel6-tools" / "01.json"), *D)) == (1, 0)
    (item,) = cli("export", "items", *D)
    sent = read_trace(traces("vercel6-tools")[0]).item.model_dump(mode="json", exclude={"created_at", "split", "group"})
    assert {key: item[key] for key in sent} == sent
    requests = [json.loads((CAPTURES / "vercel7-session" / f"0{n}.json").read_bytes()) for n in (1, 2)]
    assert counts(cli("import", lines(requests), *D)) == (2, 0)


def test_langfuses_observations_and_the_traces_that_make_no_item(cli):
    done = cli("import", lines(LANGFUSE), *D)
    assert (counts(done), done["traces_left_out"]) == ((1, 0), {"no_model_call": 1})
    (item,) = cli("export", "items", *D)
    assert (item["id"], item["output"]) == ("t1", '{"role": "assistant", "content": "x"}')
    assert item["metadata"] == {
        "session_id": "s1",
        "model": "m",
        "latency_ms": 750,
        "input_tokens": 20,
        "output_tokens": 10,
    }
    pd.DataFrame(LANGFUSE).to_csv("spans.csv", index=False)
    assert counts(cli("import", "spans.csv", *D)) == (0, 1)
    error = cli("import", lines(LANGFUSE[1:2]), *D, status=2)["error"]
    assert error == "No trace of the file holds a turn. Traces that made no item: 1 without a model call."


def test_a_dataset_that_has_the_spans_as_rows_is_not_doubled(cli):
    assert counts(cli("import", lines(LANGFUSE), *D, "--map", "input=input")) == (3, 0)
    assert counts(cli("import", lines(LANGFUSE), *D)) == (0, 3)

    by_hand = ("--map", "input=attributes.input.value", "--skip-empty")
    assert cli("import", PHOENIX, "--dataset", "rows", *by_hand)["accepted"] == 5
    assert "another dataset" in cli("import", PHOENIX, "--dataset", "rows", status=2)["error"]


def test_a_row_that_is_no_span_refuses_the_file(cli):
    error = cli("import", lines([*LANGFUSE, {"input": "q"}]), *D, status=2)["error"]
    assert error == "line 4: an observation has no id or trace_id."
    assert cli("list", "datasets")["datasets"] == []
