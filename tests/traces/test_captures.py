import copy
import json
import random
from dataclasses import replace
from typing import Any

import pytest

from judgeforge_core.domain.items import NO_QUESTION, Item
from judgeforge_core.domain.messages import Message
from judgeforge_core.traces.spans import Span
from judgeforge_core.traces.turns import needed, read_trace
from tests.traces.captured import NAMES, expected, traces

WITHOUT_TEXT = ["otel_openai_default-chat", "otel_openai_true-chat"]
ODD_VALUES: list[Any] = [
    *(None, "", " ", 0, -1, 1.5, True, [], {}, [[]], [None], ["user"], {"role": 5}, "null", "[]", "{}", '""', "[{}]"),
    *('[{"role": "user"}]', '[{"role": "user", "parts": 5}]', '{"messages": [1]}', '{"args": 1, "kwargs": 2}'),
    *('[{"role": "user", "content": " "}]', '[{"role": "assistant", "content": ""}]', '"\\ud800\\u0000"', "[NaN]"),
]


@pytest.mark.parametrize("name", [name for name in NAMES if name not in WITHOUT_TEXT])
def test_a_capture_gives_its_turns_as_far_as_they_were_sent(name: str) -> None:
    truth = expected(name)
    absent = truth["absent_from_capture"]
    readings = [(read_trace(spans), spans) for spans in traces(name)]
    assert {reading.lack for reading, _ in readings} <= {None, "only_tool_calls", "no_model_call"}
    items = [(reading.item, spans) for reading, spans in readings if reading.item]
    assert len(items) == len(truth["turns"])
    for place, ((item, spans), turn) in enumerate(zip(items, truth["turns"], strict=True)):
        assert item.id == spans[0].trace_id
        assert item.created_at
        assert item.created_at.timestamp() == pytest.approx(spans[0].start_ns / 1e9, abs=1e-3)
        assert item.question == (NO_QUESTION if "input" in absent else turn["input"])
        assert item.output == turn["output"]
        assert item.passages == (
            []
            if "document_ids" in absent and name != "traceloop_openai-rag"
            else [each["text"] for each in turn["documents"]]
        )
        assert (turn["error"] in (item.bot_error or "")) if turn["error"] else "error" not in item.metadata
        assert item.metadata.get("bot_error", False) == bool(turn["error"])
        if "system" not in absent:
            first = item.history[0]
            assert isinstance(first, Message)
            assert (first.role, first.text[: len(truth["system"])]) == ("system", truth["system"])
            assert len(item.history) == 2 + 2 * place + truth.get("earlier_messages", 0)
        _check_steps(item, turn["tool_calls"], absent)
        _check_metadata(item, truth, name)


def _check_steps(item: Item, calls: list[dict[str, Any]], absent: list[str]) -> None:
    steps = item.steps or []
    assert [(s.id, s.name, s.arguments) for s in steps] == [(c["id"], c["name"], c["arguments"]) for c in calls]
    for step, call in zip(steps, calls, strict=True):
        assert (step.result and json.loads(step.result.replace("'", '"'))) == call["result"]
        assert step.has_failed == bool(call["error"])
        assert "tool_error" in absent or step.error == call["error"]


def _check_metadata(item: Item, truth: dict[str, Any], name: str) -> None:
    given = dict(item.metadata)
    for key in ("session_id", "user_id"):
        value = given.pop(key, None)
        if truth[key] and key not in truth["absent_from_capture"]:
            assert value == truth[key]
    if "model" not in truth["absent_from_capture"]:
        assert given.pop("model") in (truth["model"], truth["response_model"])
    if item.output:
        calls = 1 if name.endswith("noroot") else truth["model_calls"] // len(truth["turns"])
        assert (given.pop("input_tokens"), given.pop("output_tokens")) == (20 * calls, 10 * calls)
    assert given.pop("latency_ms") >= 0
    assert given.keys() <= {"error", "bot_error", "finish_reason"}


@pytest.mark.parametrize("name", WITHOUT_TEXT)
def test_a_capture_without_text_says_so(name: str) -> None:
    (reading,) = map(read_trace, traces(name))
    assert (reading.item, reading.lack, reading.convention) == (None, "no_text", "otel_genai")


def test_order_repeats_and_trimming_change_no_reading() -> None:
    dice = random.Random(16)
    for name in NAMES:
        for spans in traces(name):
            mixed = [*spans, *dice.choices(spans, k=3)]
            dice.shuffle(mixed)
            assert read_trace(mixed) == read_trace(map(needed, mixed)) == read_trace(spans), name


def test_what_is_kept_has_no_stack_trace_or_header() -> None:
    kept = repr([needed(span) for name in NAMES for spans in traces(name) for span in spans])
    for dropped in ("[frames removed]", "user-agent", "server.address", "gen_ai.task.input", "logfire."):
        assert dropped not in kept


def test_a_part_of_a_trace_never_gives_a_wrong_answer() -> None:
    """Spans are sent as they end."""
    for name in NAMES:
        answers = {turn["output"] for turn in expected(name)["turns"]}
        for spans in traces(name):
            ended = sorted(spans, key=lambda span: span.end_ns)
            for count in range(1, len(ended)):
                item = read_trace(ended[:count]).item
                assert item is None or item.output in answers, (name, count)


@pytest.mark.parametrize("seed", range(4))
def test_damaged_spans_never_give_an_empty_item(seed: int) -> None:
    dice = random.Random(seed)
    for name in NAMES * 3:
        for spans in traces(name):
            reading = read_trace(needed(_damaged(span, spans, dice)) for span in spans if dice.random() < 0.9)
            assert "unknown shape (" not in reading.detail, name
            assert (reading.item is None) != (reading.lack is None)
            if item := reading.item:
                assert item.question.strip(), name
                assert Item.parse(item.model_dump()).question == item.question, name
                assert (item.output or item.bot_error or "").strip(), name
                assert "\\u0000" not in json.dumps(item.model_dump(mode="json"), allow_nan=False).replace("\\\\", "")


def _damaged(span: Span, others: list[Span], dice: random.Random) -> Span:
    attributes = {key: _mutated(value, dice) for key, value in span.attributes.items() if dice.random() < 0.93}
    events = [replace(each, body=_mutated(each.body, dice), attributes=dict(each.attributes)) for each in span.events]
    parent = dice.choice(others).span_id if dice.random() < 0.05 else span.parent_id
    return replace(
        span, attributes=attributes, events=events, parent_id=parent, is_error=span.is_error or dice.random() < 0.02
    )


def _mutated(value: Any, dice: random.Random) -> Any:
    chance = dice.random()
    if chance < 0.04:
        return copy.deepcopy(dice.choice(ODD_VALUES))
    if isinstance(value, dict):
        return {key: _mutated(each, dice) for key, each in value.items() if dice.random() < 0.97}
    if isinstance(value, list):
        return [_mutated(each, dice) for each in value]
    if isinstance(value, str) and chance < 0.08:
        return value[: dice.randrange(len(value) + 1)]
    if isinstance(value, str) and chance < 0.5 and value.startswith(('{"', '[{"')):
        return json.dumps(_mutated(json.loads(value), dice))
    return value
