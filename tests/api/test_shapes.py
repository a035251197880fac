"""Ingest and files read one record alike, lose nothing of it, and show the judge no base64."""

import base64
import json
import random
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.judging.item_text import item_text
from judgeforge_core.services.data import ingest
from judgeforge_core.services.setup.rearranging import rearrange_all
from tests.files.samples import items

LINES = (Path(__file__).parents[1] / "files" / "beside.jsonl").read_text().splitlines()
RECORDS = {record["id"]: record for record in map(json.loads, LINES)}
PNG = RECORDS["ollama"]["messages"][0]["images"][0]
BLOB = base64.b64encode(random.Random(1).randbytes(600)).decode()
USER, BOT = {"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}
TEXT = {"input": "Hi", "output": "Hello"}
CALLED = {"name": "refund", "input_parameters": {"a": 1}, "output": "done"}


def read(record):
    item, _ = ingest.read_item(record)
    assert items(json.dumps(record), "a.jsonl")[0].digest() == item.digest()
    assert Item.parse(item.model_dump()) == item
    return item


def seen(item):
    return item_text(item, [Metric(name="m", type="boolean", requires_steps=True)])


def calls(item):
    return [(step.name, step.arguments, step.error or step.result) for step in item.steps]


@pytest.mark.parametrize(
    ("name", "said", "steps", "output", "images"),
    [
        ("ollama", "user: what is in the picture\n[an image]", [], "a tile", 1),
        ("vercel4", "user: wx4", ["weather"], "cold4", 0),
        ("vercel", "user: wx", ["weather"], "cold", 0),
        ("deepconv", "user: refund", ["refund"], "ok", 0),
        (
            "alphist",
            "system: translator\n\nuser: hot in German?\n\nassistant: heiss\n\nuser: and in French?",
            [],
            "chaud",
            0,
        ),
        ("mcpimg", "shot", ["shot"], "ok", 1),
        ("anth_server", "user: news?", ["web_search"], "The kiln is open.", 0),
        ("resp", "system: Be brief\n\nuser: stock?", ["file_search"], "Twelve", 0),
        ("glaive", "user: tip?", ["tip"], "5 dollars", 0),
        ("gem", "system: Be brief\n\nuser: weather\n[an image]", ["wx"], "3 degrees", 1),
    ],
)
def test_a_record_is_read_whole(name, said, steps, output, images):
    item = read(RECORDS[name])
    assert (item.input_text, [step.name for step in item.steps or ()], item.output) == (said, steps, output)
    assert all(step.result for step in item.steps or ())
    assert item.metadata.keys() <= {"scenario"}
    shown = seen(item)
    assert ([image.base64 for image in shown.images], shown.unseen) == ([PNG] * images, None)
    assert PNG[:20] not in shown.text
    assert "Zm9v" * 5 not in shown.text


def test_deepeval_gives_steps_and_passages():
    assert read(RECORDS["deepconv"]).context == ["30 days"]
    assert read(RECORDS["deepconv"] | {"context": "policy"}).metadata["retrieval_context"] == ["30 days"]
    assert calls(read(TEXT | {"tools_called": [CALLED]})) == [("refund", {"a": 1}, "done")]
    case = read({"input": "q", "actual_output": "a", "expected_output": "e", "retrieval_context": ["p"]})
    assert (case.output, case.reference, case.context, case.metadata) == ("a", "e", ["p"], {})
    later = read({"turns": [*RECORDS["deepconv"]["turns"], USER, BOT]})
    assert (later.context, later.input[-2]["retrieval_context"]) == (None, ["30 days"])


def test_vercels_parts_give_each_call_once():
    done = {"state": "result", "toolCallId": "c", "toolName": "wx", "args": {}, "result": "1"}
    parts = [{"type": "tool-invocation", "toolInvocation": done}, {"type": "text", "text": "Hello"}]
    assert calls(read({"messages": [USER, BOT | {"parts": parts, "toolInvocations": [done]}]})) == [("wx", {}, "1")]
    parts = [
        {"type": "dynamic-tool", "toolName": "a", "toolCallId": "1", "state": "output-error", "errorText": "down"},
        {"type": "tool-get-Order", "toolCallId": "2", "state": "input-available", "input": {"n": 1}},
        {"type": "data-weather", "data": {"t": 1}},
    ]
    item = read({"messages": [USER, {"role": "assistant", "parts": parts}]})
    assert calls(item) == [("a", {}, "down"), ("get-Order", {"n": 1}, None)]
    with pytest.raises(InputError, match="'Odd-part'"):
        read({"messages": [{"role": "user", "parts": [{"type": "Odd-part"}]}]})


def test_attachments_are_shown_or_named():
    def shown(url):
        return seen(read({"messages": [USER | {"experimental_attachments": [{"name": "a", "url": url}]}, BOT]}))

    assert shown(f"data:image/png;base64,{PNG}").images[0].base64 == PNG
    assert "Hi\nmugs" in shown("data:text/plain;base64,bXVncw==").text
    assert shown(f"data:application/pdf;base64,{BLOB}").unseen == "a file"


def test_a_tools_message_may_have_images_and_files():
    result = {"role": "tool", "content": "done", "images": [PNG], "attachments": [{"url": "https://example.com/a"}]}
    shown = seen(read({"messages": [USER, result, BOT, USER, BOT]}))
    assert (shown.images[0].base64, "[a file]" in shown.text) == (PNG, True)


def test_label_studios_dialogue_is_a_conversation():
    dialogue = [{"author": "user", "text": "hi"}, {"author": "assistant", "text": "yo"}]
    (item,) = items(json.dumps([{"id": 1, "data": {"dialogue": dialogue}, "annotations": []}]), "a.json")
    assert (item.question, item.output) == ("hi", "yo")


def test_other_data_under_these_names_stays_metadata():
    others = {"system": "bot-a", "history": [1, 2], "tools": "[3]", "instructions": "see wiki"}
    assert read(TEXT | others).metadata == others
    assert read({"messages": [USER, BOT], "system": {"os": "linux"}}).metadata == {"system": {"os": "linux"}}


def test_what_goes_before_a_text_is_read():
    assert read({"instruction": "Sum up", "input": "A tale", "output": "a"}).input == "Sum up\n\nA tale"
    assert read({"instruction": "Hi", "output": "a", "system": "Be kind"}).input_text == "system: Be kind\n\nuser: Hi"
    assert read(TEXT | {"chat_history": [USER, BOT]}).input == [USER, BOT, USER]
    assert read(TEXT | {"chat_history": [USER, BOT, USER]}).input == [USER, BOT, USER]
    assert read({"instructions": "Be kind", "input": "Hi", "output": [BOT]}).input[0]["content"] == "Be kind"


@pytest.mark.parametrize("key", ["conversation_id", "thread_id", "sessionId"])
def test_ids_are_found_under_any_name(key):
    for ids in ({key: 7, "userId": "u"}, {"metadata": {key: "7", "userId": "u"}}):
        item = read(TEXT | ids)
        assert (item.session_id, item.metadata["user_id"]) == ("7", "u")
    assert read(TEXT | {key: "other", "session_id": "own"}).session_id == "own"


def test_base64_is_found_at_any_depth_and_in_any_spelling():
    wrapped = base64.encodebytes(base64.b64decode(PNG)).decode()
    for value in ({"a": [{"b64_json": PNG}]}, json.dumps({"a": json.dumps([PNG]).replace("/", "\\/")}), [wrapped]):
        step = {"name": "t", "arguments": {"shot": value}, "result": {"pdf": BLOB, "more": value}}
        shown = seen(read(TEXT | {"steps": [step]}))
        assert [image.base64 for image in shown.images] == [PNG, PNG]
        assert BLOB[20:60] not in shown.text
        assert "800 characters of encoded data" in shown.text


@pytest.mark.parametrize("text", ["ab12" * 80, "ACGT" * 80, "/srv/Shop/orders" * 20, BLOB[:64]])
def test_hashes_paths_and_tokens_stay(text):
    assert text in seen(read(TEXT | {"steps": [{"name": "t", "result": text}]})).text


def test_a_call_in_the_history_shows_that_the_last_turn_made_none():
    earlier = RECORDS["vercel4"]["messages"]
    assert read({"messages": [*earlier, USER, BOT]}).steps == []
    assert read({"messages": [*earlier, USER], "output": "Hello"}).steps is None
    assert read({"messages": [USER, BOT, USER, BOT]}).steps is None


@pytest.mark.parametrize("name", [{"id": "1"}, {"created_at": "2026-01-01T00:00:00Z"}])
@pytest.mark.parametrize(
    "record",
    [
        TEXT | {"conversation_id": "c", "userId": "u"},
        TEXT | {"instruction": "Greet", "tools_called": [CALLED]},
        {"input": [USER, BOT], "instructions": "Be brief", "thread_id": "t"},
    ],
)
def test_an_item_that_was_stored_as_it_came_stays_a_duplicate(api, record, name):
    ingest.ingest([ingest.Incoming(Item.model_validate(record | name))])
    rearrange_all()
    assert api("POST /ingest", record | name, status=202)["duplicates"] == 1
    counts = [api("POST /ingest", record | {"id": "new"}, status=202)["duplicates"] for _ in range(2)]
    assert counts == [0, 1]
    assert api("GET /items/new", dataset="live")["metadata"] != Item.model_validate(record).metadata


def test_messages_nested_too_deeply_are_refused():
    deep = [USER]
    for _ in range(3000):
        deep = [deep]
    with pytest.raises(InputError, match="nested"):
        ingest.read_item({"turns": deep})


KEYS = (
    "role content parts type images attachments toolInvocations toolInvocation tools_called retrieval_context state "
    "name url text citations output toolCallId history system instruction tools userId messages"
)
WORDS = ["user", "assistant", "tool", "text", "tool-a", "dynamic-tool", "tool-invocation", "data:text/a", "[", "", PNG]
OBJECTS = st.recursive(
    st.sampled_from([*WORDS, None, 1, True]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=3),
    max_leaves=6,
)
EXTRAS = st.dictionaries(st.sampled_from(KEYS.split()), OBJECTS, max_size=3)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(EXTRAS, EXTRAS, EXTRAS)
def test_any_record_is_refused_or_read_for_good(asked, answered, others):
    item = None
    with suppress(InputError):
        item, _ = ingest.read_item({"input": [USER | asked, BOT | answered]} | others)
    if item:
        assert Item.parse(item.model_dump()) == item
        assert seen(item).text
