"""Traces that the captures do not have, built by hand."""

import json
from itertools import count
from typing import Any

import pytest

from judgeforge_core.domain.items import MAX_ITEM_CHARACTERS, NO_QUESTION, Item
from judgeforge_core.traces.spans import Event, Span
from judgeforge_core.traces.turns import CUT_SHORT, needed, read_trace

QUESTION, ANSWER = "How long do I have to return boots?", "You have 30 days, and return postage is free."
PASSAGES = ["Unused items can be returned within 30 days.", "Return postage is free in Norway and Sweden."]
SYSTEM, ASKED = {"role": "system", "content": "You are a help desk."}, {"role": "user", "content": QUESTION}
TOOLS = [{"type": "function", "function": {"name": "policy", "parameters": {}}}]
CALL = {
    "role": "assistant",
    "content": None,
    "tool_calls": [{"id": "c1", "type": "function", "function": {"name": "policy", "arguments": "{}"}}],
}
RESULT = {"role": "tool", "tool_call_id": "c1", "content": "30 days"}
_numbers = count(1)


def span(attributes: dict[str, Any], parent: Span | None = None, *, error: str = "", **fields: Any) -> Span:
    """Make a span that starts after the last one ended. A root lasts."""
    number = next(_numbers)
    start = 1_800_000_000 * 10**9 + number * 10**7
    return Span(
        trace_id="a" * 32,
        span_id=f"{number:016x}",
        parent_id=parent.span_id if parent else "",
        start_ns=start,
        end_ns=start + (10**6 if parent else 10**9),
        is_error=bool(error),
        status_message=error,
        attributes=attributes,
        **fields,
    )


def step(kind: str, given: Any = None, gave: Any = None, parent: Span | None = None, **fields: Any) -> Span:
    values = {"input.value": given, "output.value": gave}
    texts = {key: each if isinstance(each, str) else json.dumps(each) for key, each in values.items() if each}
    return span({"openinference.span.kind": kind} | texts | fields.pop("more", {}), parent, **fields)


def call(messages: list[Any], reply: Any, parent: Span | None = None, tools: Any = None, **fields: Any) -> Span:
    message = {"role": "assistant", "content": reply} if isinstance(reply, str) else reply
    response = reply and {"choices": [{"message": message}], "usage": {"prompt_tokens": 20, "completion_tokens": 10}}
    return step("LLM", {"messages": messages, "tools": tools}, response, parent, **fields)


def told(instruction: str, text: str) -> list[Any]:
    return [{"role": "system", "content": instruction}, {"role": "user", "content": text}]


def item_of(*spans: Span) -> Item:
    reading = read_trace(map(needed, spans))
    assert reading == read_trace(reversed(spans))
    assert reading.item, reading
    return reading.item


@pytest.mark.parametrize("root_has_text", [True, False])
def test_the_answer_is_told_from_a_rewrite_a_check_and_a_title(root_has_text: bool) -> None:
    root = step("CHAIN", QUESTION, ANSWER) if root_has_text else span({})
    item = item_of(
        root,
        call(told("Rewrite the question for a search engine.", QUESTION), "boots return period in days", root),
        call([SYSTEM, ASKED], ANSWER, root),
        call(told("Er svaret trygt? Svar ja eller nei.", ANSWER), "ja", root),
        call(told("Write a short title for this chat.", QUESTION), "Returning boots", root),
    )
    assert (item.input, item.output, item.metadata["input_tokens"]) == ([SYSTEM, ASKED], ANSWER, 80)


def test_a_short_answer_after_a_retrieval_is_no_afterthought() -> None:
    root = span({})
    first = call(told("Lag et søk.", QUESTION), "how many days to return a pair of boots", root)
    found = step("RETRIEVER", "boots", PASSAGES, root)
    assert item_of(root, first, found, call([SYSTEM, ASKED], "30 days.", root)).output == "30 days."


def test_a_guardrails_refusal_is_the_answer() -> None:
    root = step("CHAIN", QUESTION, "I cannot help with that.")
    item = item_of(root, call(told("Classify the message as safe or unsafe.", QUESTION), "unsafe", root))
    assert (item.input, item.output) == ([ASKED], "I cannot help with that.")


def test_an_agent_inside_a_tool_is_one_step() -> None:
    root = span({})
    first = call([SYSTEM, ASKED], CALL, root, TOOLS)
    tool = step("TOOL", {}, "30 days", root, name="policy")
    inner = [call(told("You look up policies.", "returns"), "30 days", tool), step("TOOL", "x", "y", tool, name="db")]
    assert read_trace([root, first, tool, *inner]).lack == "only_tool_calls"
    item = item_of(root, first, tool, *inner, call([SYSTEM, ASKED, CALL, RESULT], ANSWER, root, TOOLS))
    assert [(each.name, each.result) for each in item.steps or []] == [("policy", "30 days")]
    assert (item.output, item.tools, item.metadata["output_tokens"]) == (ANSWER, TOOLS, 30)


def test_an_earlier_turns_calls_are_history_and_not_steps() -> None:
    history = [SYSTEM, ASKED, CALL, RESULT, {"role": "assistant", "content": ANSWER}, {"role": "user", "content": "Ok"}]
    item = item_of(call(history, "Anything else?", tools=TOOLS))
    assert (item.input, item.steps) == (history, [])


def test_a_tool_that_the_code_called_is_a_step() -> None:
    root = step("AGENT", QUESTION, ANSWER)
    tool = step("TOOL", {"user": 7}, None, root, name="profile", error="no such user")
    item = item_of(root, tool, call([SYSTEM, ASKED], ANSWER, root))
    assert [(each.name, each.arguments, each.error) for each in item.steps or []] == [
        ("profile", {"user": 7}, "no such user")
    ]
    assert item.bot_error is None


def test_the_steps_of_a_call_before_the_answering_one_are_kept() -> None:
    root = span({})
    planning = [call([SYSTEM, ASKED], CALL, root, TOOLS), call([SYSTEM, ASKED, CALL, RESULT], "Done.", root, TOOLS)]
    item = item_of(root, *planning, call(told("Answer kindly. Found: 30 days", QUESTION), ANSWER, root))
    assert (item.output, [each.result for each in item.steps or []]) == (ANSWER, ["30 days"])


@pytest.mark.parametrize("source", ["root", "retriever", "root without a retriever"])
def test_the_question_is_taken_out_of_its_template(source: str) -> None:
    root = (
        span({})
        if source == "retriever"
        else step("CHAIN", {"session": "s-1", "question": QUESTION}, {"answer": ANSWER})
    )
    found = [] if "without" in source else [step("RETRIEVER", QUESTION, [{"text": each} for each in PASSAGES], root)]
    wrapped = f"Context:\n{PASSAGES[0]}\n{PASSAGES[1]}\n\nQuestion: {QUESTION}"
    item = item_of(root, *found, call([{"role": "user", "content": wrapped}], ANSWER, root))
    assert item.input == [ASKED]
    assert item.passages == (PASSAGES if found else [wrapped.removesuffix(QUESTION).strip()])


def test_a_value_that_a_prompt_is_built_around_is_not_the_question() -> None:
    root = step("CHAIN", "bears", "A joke.")
    assert (
        item_of(root, call(told("Be funny.", "Tell a joke about bears"), "A joke.", root)).question
        == "Tell a joke about bears"
    )


def test_a_reranker_gives_the_order() -> None:
    root = step("CHAIN", QUESTION, ANSWER)
    found = step("RETRIEVER", QUESTION, [*PASSAGES, "Tents are on sale."], root)
    ranked = {f"reranker.output_documents.{n}.document.content": each for n, each in enumerate(PASSAGES[::-1])}
    assert item_of(root, found, step("RERANKER", parent=root, more=ranked)).passages == PASSAGES[::-1]


def test_a_retry_and_a_fallback_are_no_failure_but_a_crash_after_the_answer_is() -> None:
    root = span({})
    failed = call([SYSTEM, ASKED], None, root, error="overloaded")
    assert item_of(root, failed).bot_error == "overloaded"
    assert item_of(root, failed, call([SYSTEM, ASKED], ANSWER, root)).output == ANSWER
    root = step("CHAIN", QUESTION, "Please try again later.")
    assert item_of(root, call([SYSTEM, ASKED], None, root, error="overloaded")).output == "Please try again later."
    root = step("CHAIN", QUESTION, error="KeyError: 'name'")
    item = item_of(root, call([SYSTEM, ASKED], ANSWER, root))
    assert (item.output, item.bot_error, item.metadata["bot_error"]) == (None, "KeyError: 'name'", True)


def test_a_failure_before_any_model_call_is_kept() -> None:
    root = step("CHAIN", QUESTION, error="index is down")
    item = item_of(root, step("RETRIEVER", QUESTION, None, root, error="index is down"))
    assert (item.question, item.bot_error) == (QUESTION, "index is down")


@pytest.mark.parametrize(
    "returned",
    ["<starlette.responses.StreamingResponse object at 0x7f>", f"AgentRunResult(output='{ANSWER}')", {"result": "ok"}],
)
def test_a_printed_object_or_a_receipt_is_neither_question_nor_answer(returned: Any) -> None:
    root = step("CHAIN", f"ChatRequest(message='{QUESTION}')", returned)
    item = item_of(root, call([SYSTEM, ASKED], ANSWER, root))
    assert (item.question, item.output) == (QUESTION, ANSWER)


def test_a_chat_in_one_trace_has_only_its_last_turns_steps() -> None:
    root, first = span({}), [SYSTEM, ASKED, CALL, RESULT]
    spans = [call(first[:2], CALL, root, TOOLS), step("TOOL", {}, "30 days", root, name="policy")]
    second = [*first, {"role": "assistant", "content": ANSWER}, {"role": "user", "content": "Thanks"}]
    item = item_of(root, *spans, call(first, ANSWER, root, TOOLS), call(second, "Bye", root, TOOLS))
    assert (item.input, item.steps, item.output) == (second, [], "Bye")


@pytest.mark.parametrize(
    ("attributes", "lack"),
    [
        ({"http.route": "/health"}, "no_model_call"),
        ({"gen_ai.operation.name": "embeddings", "gen_ai.request.model": "e"}, "no_model_call"),
        ({"openinference.span.kind": "EMBEDDING", "input.value": "a text", "output.value": "[1]"}, "no_model_call"),
        ({"openinference.span.kind": "TOOL", "input.value": "a", "output.value": "b"}, "only_tool_calls"),
        ({"openinference.span.kind": "LLM", "input.value": "__REDACTED__", "output.value": "__REDACTED__"}, "no_text"),
        ({"gen_ai.input.messages": '[{"role": "user", "parts": [{"type": "text"}]}]'}, "no_text"),
    ],
)
def test_a_trace_that_is_no_turn_says_why(attributes: dict[str, Any], lack: str) -> None:
    assert read_trace([needed(span(attributes))]).lack == lack


def test_a_blank_question_or_an_unknown_part_makes_no_item_unless_the_turn_failed() -> None:
    blank = [SYSTEM, {"role": "user", "content": " "}]
    assert read_trace([call(blank, ANSWER)]).lack == "no_text"
    assert item_of(call(blank, None, error="bad request")).input == NO_QUESTION
    odd = [{"role": "user", "content": [{"type": "hologram"}]}, {"role": "assistant", "content": "Hm."}, ASKED]
    assert "'hologram'" in read_trace([call(odd, ANSWER)]).detail
    assert item_of(call(odd, None, error="bad request")).question == QUESTION


def test_cut_messages_are_never_a_question() -> None:
    cut = {
        "gen_ai.input.messages": json.dumps([SYSTEM, ASKED])[:70],
        "gen_ai.output.messages": json.dumps([{"role": "assistant", "content": ANSWER}]),
    }
    assert read_trace([span(cut)]).detail == CUT_SHORT
    root = step("CHAIN", QUESTION)
    item = item_of(root, span(cut, root))
    assert (item.question, item.output) == (QUESTION, ANSWER)


@pytest.mark.parametrize(
    ("request_", "response"),
    [
        (
            {"system": SYSTEM["content"], "messages": [ASKED]},
            {
                "type": "message",
                "role": "assistant",
                "content": [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": ANSWER}],
            },
        ),
        (
            {"model": "g", "contents": QUESTION, "config": {"system_instruction": SYSTEM["content"]}},
            {"candidates": [{"content": {"role": "model", "parts": [{"text": ANSWER}]}}]},
        ),
        (
            {"model": "o", "instructions": SYSTEM["content"], "input": QUESTION},
            {
                "instructions": "x",
                "output": [
                    {"type": "reasoning"},
                    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": ANSWER}]},
                ],
            },
        ),
        (
            {"system": [{"text": SYSTEM["content"]}], "messages": [{"role": "user", "content": [{"text": QUESTION}]}]},
            {"output": {"message": {"role": "assistant", "content": [{"text": ANSWER}]}}},
        ),
        (
            [[{"type": "system", "content": SYSTEM["content"]}, {"type": "human", "content": QUESTION}]],
            {"generations": [[{"text": ANSWER}]]},
        ),
    ],
    ids=["anthropic", "gemini", "responses", "bedrock", "langchain"],
)
def test_a_providers_own_request_and_response_are_read(request_: Any, response: Any) -> None:
    values = {"mlflow.spanType": "CHAT_MODEL", "mlflow.spanInputs": request_, "mlflow.spanOutputs": response}
    item = item_of(span({key: json.dumps(value) for key, value in values.items()}))
    assert (item.input, item.output) == ([SYSTEM, ASKED], ANSWER)


def test_messages_that_the_provider_kept_are_found_in_the_call_before() -> None:
    root = span({})
    first = step(
        "LLM",
        {"model": "o", "input": QUESTION},
        {"output": [{"type": "function_call", "call_id": "c1", "name": "policy", "arguments": "{}"}]},
        root,
    )
    result = {"type": "function_call_output", "call_id": "c1", "output": "30 days"}
    item = item_of(root, first, step("LLM", {"previous_response_id": "r", "input": [result]}, ANSWER, root))
    assert (item.question, item.output, [each.result for each in item.steps or []]) == (QUESTION, ANSWER, ["30 days"])


def test_flattened_prompts_under_another_conventions_root() -> None:
    root = span(
        {
            "langfuse.observation.type": "span",
            "langfuse.trace.tags": ["beta"],
            "langfuse.trace.metadata.plan": "pro",
            "langfuse.trace.metadata.error": "x",
        }
    )
    said = [SYSTEM, ASKED, {"role": "assistant", "tool_calls.0.id": "c1", "tool_calls.0.name": "policy"}, RESULT]
    flat = {f"gen_ai.prompt.{n}.{key}": value for n, message in enumerate(said) for key, value in message.items()}
    flat |= {"llm.request.type": "chat", "gen_ai.completion.0.content": ANSWER, "gen_ai.usage.prompt_tokens": "20"}
    item = item_of(root, span(flat, root, resource={"service.version": "1.4", "deployment.environment.name": "prod"}))
    assert (item.input, item.output, [each.result for each in item.steps or []]) == (
        [SYSTEM, ASKED],
        ANSWER,
        ["30 days"],
    )
    assert item.metadata == {
        "service_version": "1.4",
        "environment": "prod",
        "latency_ms": 1000,
        "input_tokens": 20,
        "tags": ["beta"],
        "plan": "pro",
    }


def test_messages_as_events_of_the_span() -> None:
    events = [
        Event(name="gen_ai.user.message", attributes={"content": json.dumps([{"text": QUESTION}])}),
        Event(name="gen_ai.choice", attributes={"message": json.dumps([{"text": ANSWER}])}),
    ]
    item = item_of(span({"gen_ai.operation.name": "chat"}, events=events))
    assert (item.question, item.output) == (QUESTION, ANSWER)


def test_a_structured_answer_is_no_step() -> None:
    given = {
        "role": "assistant",
        "tool_calls": [{"id": "c", "function": {"name": "final_result", "arguments": '{"days": 30}'}}],
    }
    item = item_of(call([ASKED], given, tools=[{"name": "final_result"}]))
    assert (item.output, item.steps) == ('{"days": 30}', None)


def test_a_structured_answer_keeps_all_its_fields() -> None:
    answer = json.dumps({"message": "You have 30 days.", "days": 30})
    root = step("AGENT", QUESTION, answer)
    assert item_of(root, call([SYSTEM, ASKED], answer, root)).output == answer


def test_a_call_that_two_tracers_saw_counts_once() -> None:
    root = span({})
    outer, inner = (call([SYSTEM, ASKED], ANSWER, root, scope=scope) for scope in ("langchain", "openai"))
    outer.end_ns = inner.end_ns + 1
    assert item_of(root, outer, inner).metadata["input_tokens"] == 20


def test_a_turn_past_the_limit_loses_old_images_then_history_then_text() -> None:
    def shown(size: int) -> dict[str, Any]:
        image = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "A" * size}}
        return {"role": "user", "content": [{"type": "text", "text": QUESTION}, image]}

    reply = {"role": "assistant", "content": ANSWER}
    item = item_of(call([SYSTEM, shown(700_000), reply, shown(700_000)], ANSWER))
    assert (len(item.input), item.input[-1], item.metadata["shortened"]) == (4, shown(700_000), True)

    old = [{"role": role, "content": f"{n} " + "word " * 20_000} for n in range(8) for role in ("user", "assistant")]
    item = item_of(call([SYSTEM, *old, ASKED], ANSWER))
    assert item.input == [SYSTEM, *old[8:], ASKED]

    item = item_of(call([SYSTEM, ASKED, CALL, RESULT | {"content": "row " * MAX_ITEM_CHARACTERS}], ANSWER))
    assert (item.input, item.output) == ([SYSTEM, ASKED], ANSWER)
    assert item.steps
    assert item.steps[0].result.endswith("too long to keep.]")
