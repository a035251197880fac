"""Files as other tools write them, each through the command."""

import io
import json
from pathlib import Path

import openpyxl
import pytest
from fastapi.testclient import TestClient

from judgeforge_core.api.app import create
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.selection import Selection
from judgeforge_core.judging.verdict import Reply, read_verdicts
from judgeforge_core.services.analysis import sheets
from judgeforge_core.services.catalog import datasets, explorer
from judgeforge_core.services.data import uploads
from judgeforge_core.services.runs import runs
from tests import build

CASES = Path(__file__).parents[2] / "files" / "cases"
CLOSE = "When do you close?"


def user(text):
    return {"role": "user", "content": text}


@pytest.fixture
def imported(cli):
    """Imports a case into a dataset of its name, and gives the counts and the items."""
    cli("apply", CASES / "lab.yaml")

    def run(name, *options):
        done = cli("import", CASES / name, "--dataset", Path(name).name, *options)
        return done, cli("export", "items", "--dataset", Path(name).name)

    return run


def values(items, *fields):
    return [tuple(item[field] for field in fields) for item in items]


def labels(cli, name):
    return [(each["rater"], each["value"]) for each in cli("export", "reviews", "--dataset", name)]


TURNS = {
    "alpaca-filled.json": [("Translate into German.\n\nThe kiln is hot.", "Der Ofen ist heiß.")],
    "alpaca-mixed.json": [
        ("Name one kind of clay.", "Stoneware."),
        ("Translate into German.\n\nThe kiln is hot.", "Der Ofen ist heiß."),
    ],
    "braintrust-log.csv": [
        ([user("Can I book a wheel?")], "Yes, on Tuesday."),
        ([user("Do you ship?")], "Within the country."),
    ],
    "sharegpt.json": [([user("Do you sell clay?")], "Yes, in 10 kg bags.")],
    "sharegpt-pair.json": [([user("Do you sell clay?")], "Yes, in 10 kg bags.")],
    "escaped-json-cells.csv": [('{"question": "会员卡怎么办理"}', "请到前台办理"), ([user("几点关门")], "晚上九点")],
    "deepeval-test-run.json": [(CLOSE, "At six."), ("Do you take cash?", "No.")],
    "promptfoo-results.json": [(CLOSE, "At six."), ("Do you take cash?", "No.")],
    "label-studio.json": [(CLOSE, "At six.")],
    "openai-batch-input.jsonl": [([user(CLOSE)], None)],
    "space-after-quote.csv": [("Hello", "Hi there"), ("Bye", "See you")],
}


def test_plain_shapes_need_no_option(imported):
    for name, turns in TURNS.items():
        assert values(imported(name)[1], "input", "output") == turns, name
    assert imported("sharegpt-pair.json")[1][0]["output_b"] == "Maybe."
    assert imported("openai-batch-input.jsonl")[1][0]["metadata"]["body"] == {"model": "some-model"}


def test_naming_the_columns_gives_the_same(imported):
    for name, *maps in (
        ("alpaca-mixed.json", "input=instruction"),
        ("sharegpt.json", "input=conversations"),
        ("sharegpt-pair.json", "input=conversations", "output=chosen", "output_b=rejected"),
        ("deepeval-test-run.json", "input=testRunData"),
        ("promptfoo-results.json", "input=results"),
        ("label-studio.json", "input=data.question"),
        ("openai-batch-input.jsonl", "input=body"),
    ):
        assert values(imported(name, *(f"--map={each}" for each in maps))[1], "input", "output") == TURNS[name], name
        assert imported(name)[0]["accepted"] == 0, name


def test_the_judge_sees_what_the_file_holds(cli, imported, provider):
    build.judge(provider)
    for name, metric, *texts in (
        ("message-parts.jsonl", "helpful", "user: Do you sell saucers?", "user: Do you sell teapots?", "spoons?"),
        ("parallel-tool-calls.jsonl", "helpful", "call_plates", "cancel_table", "B7"),
        ("image-part.jsonl", "helpful", "item_image", "image_url"),
        ("chat-messages-only.jsonl", "helpful", "No, only on weekdays.", "user: And the raku one?"),
        ("deepeval-dataset.json", "grounded", "We are shut on Sundays."),
    ):
        imported(name)
        cli("run", "--dataset", name, "--metric", metric, "--judge", "model")
        assert {score["status"] for score in cli("export", "scores", "--dataset", name)} == {"ok"}
        sent = repr(provider.requests)
        assert all(text in sent for text in texts), name


def test_code_judges_score_the_cases_rightly(cli, imported):
    for name, judge, wanted in (
        ("code-judge-signs.jsonl", "code-exact-match", [False] * 4),
        ("code-judge-scripts.jsonl", "code-contains", [True] * 6),
        ("reference-list.csv", "code-exact-match", [True, None]),
        ("json-decimals.jsonl", "code-exact-match", [True, True]),
    ):
        _, items = imported(name)
        cli("run", "--dataset", name, "--metric", "same", "--judge", judge)
        scores = {score["item_id"]: score["value"] for score in cli("export", "scores", "--dataset", name)}
        assert [scores.get(item["id"]) for item in items] == wanted, name


def test_passages_become_the_context(imported):
    assert imported("deepeval-dataset.csv")[1][0]["context"] == ["We close at six.", "Sundays we are shut."]
    _, items = imported("deepeval-test-run.json")
    assert values(items, "reference", "context") == [("Six", ["We close at six."]), ("Yes", ["We take cash."])]


def test_escaped_cells_are_found(imported):
    imported("escaped-json-cells.csv")
    dataset = datasets.get("escaped-json-cells.csv")
    for words, name in (("会员卡", "t1"), ("前台", "t1"), ("九点", "t2")):
        assert explorer.find(dataset, Selection(words=words)).ids == [explorer.item(dataset, name).id]


def test_labels_are_read_as_each_tool_writes_them(cli, imported):
    imported("pairwise-1-2.json", "--label", "preference=better")
    assert [value for _, value in labels(cli, "pairwise-1-2.json")] == ["A", "B", "tie"]
    assert [imported("label-studio.json", "--label", "annotations=helpful")[0]["labels"] for _ in range(2)] == [1, 0]
    assert labels(cli, "label-studio.json") == [("annotator 1", True)]
    refused = cli("import", CASES / "infinite-label.jsonl", "--dataset", "d", "--label", "grade=grade", status=2)
    assert "'inf' is not a number" in refused["error"]


def test_a_conversation_without_an_output_is_counted_with_a_hint(cli, imported):
    done, _ = imported("agent-trajectory.json", "--map", "input=traj", "--label", "reward=helpful")
    assert (done["without_output"], done["open_conversations"], done["labels"]) == (1, 1, 1)
    assert "A conversation metric can" in cli("import", CASES / "agent-trajectory.json", "--dataset", "d", text=True)


def test_rows_without_an_input_can_be_left_out(cli, imported):
    name = "spans-some-without-input.csv"
    maps = ("--map", "input=attributes.input.value", "--map", "output=attributes.output.value")
    assert "--skip-empty" in cli("import", CASES / name, "--dataset", "d", *maps, status=2)["error"]
    done, items = imported(name, *maps, "--skip-empty")
    assert (done["left_out"], done["duplicates"], values(items, "input", "output")) == (1, 0, [(CLOSE, "At six.")])


@pytest.mark.parametrize("file_format", ["csv", "jsonl"])
def test_exports_of_turns_import_again_as_the_same_items(cli, imported, file_format):
    texts = ['[{"role": "assistant", "content": "x"}]', '{"role": "assistant", "content": "x"}', '"\\u4f1a"']
    build.send(*({"input": text, "output": text, "steps": 3} for text in texts), dataset="sent")
    names = ["support-log.csv", "agent-steps.jsonl", "parallel-tool-calls.jsonl", "agent-trajectory.json", *TURNS]
    for name in names:
        imported(name)
    for name in ("sent", *names):
        file = Path(f"export.{file_format}")
        file.write_text(cli("export", "items", "--dataset", name, "--format", file_format, "--bom", text=True))
        assert file.read_bytes().startswith(b"\xef\xbb\xbf") == (file_format == "csv")
        assert cli("import", file, "--dataset", name)["accepted"] == 0, name
        cli("import", file, "--dataset", f"copy {name}")
        assert cli("export", "items", "--dataset", f"copy {name}") == cli("export", "items", "--dataset", name)


def test_the_scored_sheet_gives_the_file_back(cli, imported, provider):
    build.judge(provider)
    for name in ("alpaca-mixed.json", "sharegpt.json", "label-studio.json", "agent-steps.jsonl"):
        imported(name)
        done = cli("run", "--dataset", name, "--metric", "helpful", "--judge", "model")
        header, *rows = openpyxl.load_workbook(io.BytesIO(sheets.scored_sheet(runs.get(done["run"])))).active.values
        text = (CASES / name).read_text()
        records = map(json.loads, text.splitlines()) if name.endswith("l") else json.loads(text)
        for record, row in zip(records, rows, strict=True):
            for key, value in record.items():
                cell = row[header.index(key)]
                assert (json.loads(cell) if isinstance(value, list | dict) else cell or "") == value, name


def test_the_public_trajectories_import_with_every_call(cli, imported, reference_data):
    file = reference_data / "tau-airline" / "gpt-4o-airline.json"
    done, items = imported(file)
    assert (done["accepted"], done["open_conversations"]) == (200, 200)
    earlier = sum(len(message.get("tool_calls") or ()) for item in items for message in item["input"])
    assert earlier + sum(len(item["steps"] or ()) for item in items) == 1164
    assert cli("import", file, "--dataset", "d", "--map", "input=traj", "--label", "reward=helpful")["labels"] == 200


def test_the_api_has_the_same_options(database):
    document = {"a": [{"input": "other"}], "b": [{"data": {"q": "Open?", "ok": "yes"}}, {"data": {}}]}
    query = {"dataset": "d", "filename": "a.json", "map": "input=data.q", "label": "data.ok=correctness"}
    with TestClient(create(), headers={"X-API-Key": "admin-key"}) as api:
        done = api.post("/api/import", params=query | {"rows": "b", "skip_empty": True}, json=document).json()
        assert [done[key] for key in ("accepted", "labels", "left_out", "without_output")] == [1, 1, 1, 1]
        exported = api.get("/api/export", params={"dataset": "d", "part": "items", "format": "csv", "bom": True})
        assert exported.content.startswith(b"\xef\xbb\xbfid,")


def test_prose_that_mentions_an_apology_is_no_refusal():
    reply = Reply(text=(CASES / "prose-reply.txt").read_text(), finish_reason="stop")
    assert read_verdicts(reply, [Metric(name="better", type="pairwise")])["better"].failure == "unreadable"


def test_a_sheet_of_stored_items_has_the_output_that_the_messages_gave(cli, imported, provider, monkeypatch):
    build.judge(provider)
    monkeypatch.setattr(uploads, "MOST_ROWS", 0)
    imported("support-log.csv")
    done = cli("run", "--dataset", "support-log.csv", "--metric", "helpful", "--judge", "model")
    header, first, _ = openpyxl.load_workbook(io.BytesIO(sheets.scored_sheet(runs.get(done["run"])))).active.values
    row = dict(zip(header, first, strict=True))
    assert (row["output"], row["Conversation ID"], json.loads(row["steps"])[0]["name"]) == ("Twelve.", "c1", "stock")
