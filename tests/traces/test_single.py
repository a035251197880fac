"""Single turns as real instrumentations sent them for a scripted model, and their relatives built by hand."""

import json
from pathlib import Path
from typing import Any

import pytest

from judgeforge_core.domain.items import Item
from judgeforge_core.domain.messages import Message, ToolCall
from judgeforge_core.traces.call_ids import with_results_tied
from judgeforge_core.traces.otlp import read_spans
from judgeforge_core.traces.spans import Event, Span
from judgeforge_core.traces.turns import EMPTY_ANSWER, read_trace
from tests.traces.test_turns import ANSWER, ASKED, QUESTION, SYSTEM, call, item_of, span, step, told

SAID = "TRUE: we have twelve mugs and no cups."
AS_JSON = json.dumps({"answer": SAID})
STOCK = [("stock", {"item": "mug"}, "mug=12"), ("stock", {"item": "cup"}, "cup=0")]
TURNS: dict[str, tuple[str | None, list[Any]]] = {
    **{f"{name}-empty": (None, []) for name in ("oi-text", "oi-bare", "lf-bare", "otel-bare", "tl-bare")},
    "oi-bare-rewriteempty": (None, []),
    "lc-fw-secondempty": (None, []),
    "lc-fw-struct": (AS_JSON, STOCK),
    "lc-fw-withstruct": (AS_JSON, []),
    "otel-bare-respweb": (SAID, ["web_search"]),
    **{f"oi-bare-{name}": (SAID, []) for name in ("title", "guard", "followups")},
    **{f"tl-bare-{name}": (SAID, STOCK) for name in ("resptools", "respprev")},
    **{f"pyd-fw-{name}": (SAID, []) for name in ("emptyretry", "validator")},
}


def captured(name: str) -> list[Span]:
    return read_spans((Path(__file__).parent / "single" / f"{name}.pb").read_bytes(), is_json=False).spans


@pytest.mark.parametrize("name", TURNS)
def test_a_captured_turn_has_its_question_answer_and_steps(name: str) -> None:
    item = item_of(*captured(name))
    steps = [(each.name, each.arguments, each.result) if each.result else each.name for each in item.steps or []]
    assert (item.question, item.output, steps) == (f"Any mugs or cups? [{name}]", *TURNS[name])
    assert item.bot_error == (None if item.output else EMPTY_ANSWER)
    assert '"Out"' not in json.dumps(item.tools)
    if name.startswith("pyd"):
        assert [each["role"] for each in item.model_dump()["input"]] == ["system", "user"]


@pytest.mark.parametrize(("name", "cause"), [("lf-text-image", "Langfuse's media"), ("oi-text-bigimage", "too large")])
def test_an_image_that_the_tracer_took_out_names_the_cause(name: str, cause: str) -> None:
    assert cause in Item.parse(item_of(*captured(name)).model_dump()).question


@pytest.mark.parametrize(
    "response",
    [
        {"type": "message", "role": "assistant", "content": []},
        {"object": "response", "status": "incomplete", "output": [{"type": "reasoning"}]},
        {"object": "response", "status": "completed", "output": []},
        {"candidates": [{"finish_reason": "SAFETY"}]},
        {"choices": [{"text": "", "finish_reason": "stop"}]},
    ],
)
def test_each_providers_empty_response_is_the_bots_error(response: Any) -> None:
    assert item_of(step("LLM", {"messages": [ASKED]}, response)).bot_error == EMPTY_ANSWER


def test_an_answer_that_is_hidden_dropped_or_yet_to_come_is_not_an_empty_one() -> None:
    request, role = {"messages": [ASKED]}, {"llm.output_messages.0.message.role": "assistant"}
    hollow = '[{"role": "assistant", "parts": [{"type": "text"}], "finish_reason": "stop"}]'
    traces = [
        [step("LLM", request, "__REDACTED__", more=role)],
        [step("LLM", request, more=role, dropped_attributes=3)],
        [step("LLM", request, {"object": "response", "status": "queued", "output": []})],
        [span({"gen_ai.input.messages": json.dumps([ASKED]), "gen_ai.output.messages": hollow})],
        [span({}, events=[Event(name="gen_ai.user.message", body={"content": QUESTION})])],
        captured("lf-bare-refusal"),
    ]
    assert [read_trace(spans).item for spans in traces] == [None] * len(traces)


def test_a_failure_is_no_item_where_text_capture_is_off() -> None:
    for attributes in (
        {"gen_ai.operation.name": "chat"},
        {"openinference.span.kind": "LLM", "input.value": "__REDACTED__"},
    ):
        assert read_trace([span(attributes, error="overloaded")]).lack == "no_text"


@pytest.mark.parametrize(
    ("first", "instruction", "last"),
    [
        ("hvor lenge kan jeg returnere støvler", "Du er kundeservice.", "30 dager."),
        ("How many days are there for returning boots?", "You are a help desk.", "30 days."),
        ('{"intent": "returns.", "item": "boots"}', "You are a help desk.", "30 days."),
        ("You have 30 days and the return postage is free, dude.", "Gjør det høflig.", ANSWER),
        (ANSWER, "Translate into Norwegian.", "Du har 30 dager, og retur er gratis."),
        ("Look up the period. Name the cost.", "Du er kundeservice.", ANSWER),
    ],
)
def test_an_answer_that_quotes_a_rewrite_or_a_draft_is_the_answer(first: str, instruction: str, last: str) -> None:
    root = span({})
    calls = [call(told("Steg en.", QUESTION), first, root), call(told(instruction, first), last, root)]
    assert item_of(root, *calls).output == last


def test_several_calls_about_the_answer_also_one_that_failed_leave_it_the_answer() -> None:
    root = span({})
    item = item_of(
        root,
        call([SYSTEM, ASKED], ANSWER, root),
        call(told("Er dette lov?", ANSWER), '{"lov": true, "grunn": "Ingenting skadelig her."}', root),
        call(told(f"Hva mer? {ANSWER}", QUESTION), "1. Hvor sender jeg dem? 2. Når får jeg pengene tilbake?", root),
        call(told("Husk dette.", ANSWER), None, root, error="overloaded"),
    )
    assert (item.input, item.output) == ([SYSTEM, ASKED], ANSWER)


def test_results_under_unrelated_ids_are_tied_in_order_only_if_none_is_missing() -> None:
    asked = Message("assistant", calls=(ToolCall("a", {}, "fc_1"), ToolCall("b", {}, "fc_2")))
    results = [Message("tool", ("done",), call_id=each) for each in ("call_x", "call_y")]
    assert [each.call_id for each in with_results_tied([asked, *results])] == [None, "fc_1", "fc_2"]
    assert with_results_tied([asked, results[1]]) == [asked, results[1]]
