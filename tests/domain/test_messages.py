import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from judgeforge_core.domain.conversations import joined
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.messages import Step
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.judging.item_text import item_text

QUESTION, ANSWER, ARGUMENTS = "Any mugs?", "Twelve.", {"item": "mug"}
CALL = {"id": "c1", "type": "function", "function": {"name": "stock", "arguments": json.dumps(ARGUMENTS)}}
USER = {"role": "user", "content": QUESTION}


def constructor(kind, **fields):
    return {"lc": 1, "type": "constructor", "id": ["langchain", "schema", "messages", kind], "kwargs": fields}


STACKS = {
    "openai": [
        USER,
        {"role": "assistant", "content": None, "tool_calls": [CALL]},
        {"role": "tool", "tool_call_id": "c1", "content": "12"},
        {"role": "assistant", "content": ANSWER, "refusal": None},
    ],
    "openai functions": [
        USER,
        {"role": "assistant", "content": None, "function_call": CALL["function"]},
        {"role": "function", "name": "stock", "content": "12"},
        {"role": "assistant", "content": ANSWER},
    ],
    "responses": [
        {"type": "message", "role": "user", "content": [{"type": "input_text", "text": QUESTION}]},
        {"type": "reasoning", "summary": []},
        {"type": "function_call", "id": "fc", "call_id": "c1", **CALL["function"]},
        {"type": "function_call_output", "call_id": "c1", "output": "12"},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": ANSWER}]},
    ],
    "anthropic": [
        USER,
        {
            "role": "assistant",
            "content": [
                {"type": "thinking", "thinking": "Hm."},
                {"type": "tool_use", "id": "c1", "name": "stock", "input": ARGUMENTS},
            ],
        },
        {
            "role": "user",
            "content": [{"type": "tool_result", "tool_use_id": "c1", "content": [{"type": "text", "text": "12"}]}],
        },
        {"role": "assistant", "content": [{"type": "text", "text": ANSWER}]},
    ],
    "gemini": {
        "contents": [
            {"parts": [{"text": QUESTION}]},
            {"role": "model", "parts": [{"functionCall": {"name": "stock", "args": ARGUMENTS}}]},
            {"role": "user", "parts": [{"functionResponse": {"name": "stock", "response": 12}}]},
            {"role": "model", "parts": [{"text": "Hm.", "thought": True}, {"text": ANSWER}]},
        ]
    },
    "opentelemetry": [
        {"role": "user", "parts": [{"type": "text", "content": QUESTION}]},
        {
            "role": "assistant",
            "parts": [
                {"type": "tool_call", "id": "c1", "name": "stock", "arguments": ARGUMENTS},
                {"type": "tool_call_response", "id": "c1", "response": "12"},
                {"type": "text", "content": ANSWER},
            ],
        },
    ],
    "vercel": [
        USER,
        {
            "role": "assistant",
            "content": [{"type": "tool-call", "toolCallId": "c1", "toolName": "stock", "input": ARGUMENTS}],
        },
        {
            "role": "tool",
            "content": [{"type": "tool-result", "toolCallId": "c1", "output": {"type": "json", "value": 12}}],
        },
        {"role": "assistant", "content": ANSWER},
    ],
    "langchain": [
        ["human", QUESTION],
        constructor(
            "AIMessage",
            content=[{"type": "tool_use", "id": "c1", "name": "stock", "input": ARGUMENTS}],
            tool_calls=[{"name": "stock", "args": ARGUMENTS, "id": "c1"}],
            additional_kwargs={"tool_calls": [CALL]},
        ),
        {"type": "tool", "data": {"content": "12", "tool_call_id": "c1", "id": "m3"}},
        {"type": "ai", "content": ANSWER, "tool_calls": []},
    ],
    "sharegpt": [
        {"from": "human", "value": QUESTION},
        {"from": "function_call", "value": json.dumps({"name": "stock", "arguments": ARGUMENTS})},
        {"from": "observation", "value": "12"},
        {"from": "gpt", "value": ANSWER},
    ],
}


def said(*texts):
    return [{"role": ("user", "assistant")[place % 2], "content": text} for place, text in enumerate(texts)]


@pytest.mark.parametrize("stack", STACKS)
def test_every_stack_gives_the_same_turn(stack):
    item = Item.parse({"input": STACKS[stack]})
    assert (item.input, item.output) == ([USER], ANSWER)
    assert [(s.name, s.arguments, s.result, s.error) for s in item.steps] == [("stock", ARGUMENTS, "12", None)]


@pytest.mark.parametrize("stack", STACKS)
def test_an_earlier_turn_is_kept_in_openais_shape(stack):
    messages = STACKS[stack]["contents"] if stack == "gemini" else STACKS[stack]
    item = Item.parse({"input": [*messages, {"role": "user", "content": "Thanks."}]})
    assert [each["role"] for each in item.input] == ["user", "assistant", "tool", "assistant", "user"]
    assert item.input[1]["tool_calls"][0]["function"] == CALL["function"]
    assert (item.output, item.steps) == (None, None)


def test_a_request_and_its_response_are_a_turn():
    tools = [{"name": "stock", "input_schema": {}}]
    reply = {"choices": [{"message": {"role": "assistant", "content": ANSWER}}]}
    request = {"messages": [USER], "system": "Be brief.", "tools": tools}
    for sent in (request, {"input": request}):
        item = Item.parse(sent | {"output": reply})
        assert item.input == [{"role": "system", "content": "Be brief."}, USER]
        assert (item.output, item.tools, item.steps, item.metadata) == (ANSWER, tools, [], {})


def test_results_without_ids_follow_their_calls_and_a_failure_is_an_error():
    calls = [{"functionCall": {"name": name, "args": {"n": n}}} for n, name in enumerate("aab")]
    results = [{"functionResponse": {"name": name, "response": text}} for name, text in ("b2", "a0", "a1")]
    item = Item.parse({"input": [USER, {"role": "model", "parts": calls}, {"role": "user", "parts": results}]})
    assert [step.result for step in item.steps] == ["0", "1", "2"]
    failed = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": "No", "is_error": 1}]}
    (step,) = Item.parse({"input": [*STACKS["anthropic"][:2], failed]}).steps
    assert (step.result, step.error) == (None, "No")


def test_an_output_beside_the_messages_wins_and_nothing_said_is_lost():
    assert Item.parse({"input": said("q", "a"), "output": "a"}).input == said("q")
    assert Item.parse({"input": said("q", "One moment."), "output": "a"}).input == said("q", "One moment.")


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ({"role": "user", "body": "Hello"}, "no text, only the keys role, body"),
        ({"role": "user", "parts": []}, "no text"),
        ({"role": "user", "content": None}, "no text"),
        ({"role": "user", "content": [{"type": "hologram", "data": "x"}]}, "type 'hologram'"),
        ({"content": "Hello"}, "no role"),
        ({"role": "assistant", "tool_calls": [{"id": "c"}]}, "has no name"),
    ],
)
def test_an_unreadable_message_is_refused_by_name(message, cause):
    with pytest.raises(InputError, match=f"input: message 2 cannot be read: .*{cause}"):
        Item.parse({"input": [USER, message], "output": "a"})


@pytest.mark.parametrize("other", [3, ["search"], [{"name": "retrieve", "ms": 4}], {"count": 2}, "none"])
def test_steps_of_another_shape_stay_metadata(other):
    item = Item.parse({"input": "q", "steps": other, "tools": 7})
    assert (item.steps, item.tools, item.metadata) == (None, None, {"steps": other, "tools": 7})


@pytest.mark.parametrize("arguments", ['{"a": NaN}', '{"a": 1e999}', '{"a": "\\u0000\\ud800"}', "{broken", "[1]"])
def test_any_arguments_become_an_object_that_can_be_stored(arguments):
    (step,) = Item.parse({"input": "q", "steps": [{"name": "f", "arguments": arguments}]}).steps
    assert len(step.arguments) == 1
    assert "\0" not in json.dumps(step.arguments, allow_nan=False, ensure_ascii=False).encode().decode()


WORDS = [
    *("role", "content", "parts", "type", "text", "name", "id", "tool_calls", "function", "arguments", "messages"),
    *("user", "assistant", "tool", "system", "tool_result", "tool_use", "image_url", "url", "source", "data"),
    *("from", "value", "function_call", "choices", "message", "kwargs", "error", "output", "input", "", " ", "Hello"),
]
words = st.sampled_from(WORDS)
anything = st.recursive(
    st.none() | st.booleans() | st.integers(0, 2) | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=4),
    max_leaves=10,
)


def places(value):
    for key, child in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(child, dict | list):
            yield from places(child)


@st.composite
def damaged(draw):
    fields = {"input": json.loads(json.dumps(draw(st.sampled_from(list(STACKS.values())))))}
    for _ in range(draw(st.integers(1, 3))):
        holder, key = draw(st.sampled_from(list(places(fields))))
        holder[draw(st.just(key) | words) if isinstance(holder, dict) else key] = draw(anything)
    return fields | draw(st.dictionaries(st.sampled_from(["output", "steps", "tools"]), anything, max_size=1))


@settings(max_examples=600)
@given(damaged())
def test_damaged_messages_are_refused_or_read_once_and_for_all(fields):
    try:
        item = Item.parse(fields)
    except InputError as refusal:
        assert str(refusal)
        return
    assert Item.parse(json.loads(item.model_dump_json())) == item
    assert any(isinstance(entry, Step) or not entry.is_blank for entry in item.history)
    assert item_text(item, [Metric(name="m", type="boolean", scope="conversation")]).text


@given(st.lists(st.sampled_from(["whole", "none", "window", "with steps"]), min_size=1, max_size=6), st.booleans())
def test_a_conversation_is_told_once_whatever_history_its_turns_repeat(histories, always_yes):
    turns, texts, with_steps = [], [], []
    for number, history in enumerate(histories):
        question = {"role": "user", "content": "Yes." if always_yes else f"q{number}"}
        earlier = {"whole": said(*texts), "none": [], "window": said(*texts)[-2:], "with steps": with_steps}[history]
        call = {"role": "assistant", "function_call": {"name": f"f{number}", "arguments": "{}"}}
        end = [question, call, {"role": "function", "content": "done"}, {"role": "assistant", "content": f"a{number}"}]
        turns.append(Item.parse({"input": [{"role": "system", "content": f"Rules {number}"}, *earlier, *end]}))
        texts += [question["content"], f"a{number}"]
        with_steps = with_steps + end
    whole = joined(turns)
    told = [each.name if isinstance(each, Step) else each.text for each in [*whole.history, *whole.steps, *whole.reply]]
    assert told == ["Rules 0", *(t for n in range(len(turns)) for t in (texts[2 * n], f"f{n}", f"a{n}"))]


def test_a_turn_that_was_never_sent_is_taken_from_the_next_ones_history():
    turns = [Item.parse({"input": said("q0", "a0")}), Item.parse({"input": said("q0", "a0", "q1", "a1", "q2", "a2")})]
    assert joined(turns).input == said("q0", "a0", "q1", "a1", "q2")
