"""The code judges that check a rule: expected tools, a pattern and a JSON schema."""

import json
import time

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.regexes import compiled
from judgeforge_core.judging import patterns
from judgeforge_core.judging.code import can_judge, check_rule, judge_by_code

PASSES = Metric(name="m", type="boolean")
SHARE = Metric(name="m", type="numeric")
WHOLE = PASSES.changed(scope="conversation")
SLOW, BAIT = "^(a|aa)+$", "a" * 80 + "!"
ORDER = {"type": "object", "required": ["id"], "properties": {"id": {"type": "integer"}}}
DRAFT_7 = "http://json-schema.org/draft-07/schema#"
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["name", "arguments", "function", "id"]), inner, max_size=3)
    ),
)


def verdict(provider, rule, metric=PASSES, **item):
    judge = Judge.parse(name="j", provider=provider, **rule)
    return judge_by_code(judge, Item.parse({"input": "Q", "output": "A"} | item), metric)


def tools(expected, called, match="at-least", metric=PASSES, **item):
    steps = called and [each if isinstance(each, dict) else {"name": each} for each in called]
    rule = {"expected_tools": expected, "tool_match": match}
    return verdict("expected-tools", rule, metric, steps=[] if called == "" else steps, **item)


def fits(schema, output):
    return verdict("json-schema", {"json_schema": schema}, output=output)


def book(**arguments):
    return {"name": "book", "arguments": arguments}


@pytest.mark.parametrize(
    ("expected", "called", "shares"),
    [
        ("ab", "ab", (1, 1, 1)),
        ("ab", "axb", (1, 1, 2 / 3)),
        ("ab", "ba", (1, 0.5, 0.5)),
        ("aa", "a", (0.5, 0.5, 0.5)),
        ("ab", "", (0, 0, 0)),
        ("", "", (1, 1, 1)),
        ("", "a", (0, 0, 0)),
    ],
)
def test_calls_match_at_least_in_order_or_exactly(expected, called, shares):
    for match, share in zip(("at-least", "in-order", "exact"), shares, strict=True):
        assert tools(list(expected), called, match, SHARE).value == pytest.approx(share)
        assert tools(list(expected), called, match).value is (share == 1)


def test_listed_arguments_must_be_equal_as_json_and_others_are_free():
    assert tools([book(seats=1)], [book(seats=1.0, meal="fish")]).value is True
    assert tools([book(seats=1)], [book(seats=True)]).value is False
    assert 'seats is "1", not 1' in tools([book(seats=1)], [book(seats="1")]).explanation
    assert "seats is missing" in tools([book(seats=None)], [book()]).explanation
    assert tools(["book", book(seats=1)], [book(seats=1), book(seats=2)]).value is True


@pytest.mark.parametrize(
    "item",
    [
        {"expected_tools": ["find_seat", book(seats=2)], "reference": '["other"]'},
        {"expected_tools": "book"},
        {"expected_tools": [{"name": "book", "input_parameters": {"seats": 2}}]},
        {"expected_tools": [{"type": "function", "function": {"name": "book", "arguments": '{"seats": 2}'}}]},
        {"expected_tools": " ", "reference": json.dumps([book(seats=2)])},
        {"reference": "find_seat, book"},
        {"reference": "book", "tools": [{"name": "book"}]},
    ],
)
def test_an_item_may_list_its_own_tools(item):
    assert tools(None, ["find_seat", book(seats=2)], **item).value is True
    assert tools(None, ["other"], **item).value is False


def test_what_cannot_be_compared_is_no_score():
    assert tools(["book"], None).status == "skipped"
    for reference in (None, "Paris", "It is in Paris.", "42", "[1, 2]"):
        assert tools(None, ["book"], reference=reference).status == "skipped"
    assert tools(None, ["book"], expected_tools=[3]).status == "failed"


def test_a_conversation_is_checked_whole_and_a_turn_alone():
    call = {"id": "1", "type": "function", "function": {"name": "search", "arguments": "{}"}}
    history = [
        {"role": "user", "content": "Find one"},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "Found"},
        {"role": "assistant", "content": "Sorry for the wait"},
        {"role": "user", "content": "Book it"},
    ]
    for metric in (PASSES, WHOLE):
        assert tools(["search", "book"], ["book"], "exact", metric, input=history).value is (metric is WHOLE)
        assert verdict("pattern", {"pattern": "Sorry"}, metric, input=history).value is (metric is WHOLE)
    assert verdict("pattern", {"pattern": "Find"}, WHOLE, input=history).value is False
    assert tools(["search"], None, "exact", WHOLE, input=history, output=None).value is True


@pytest.mark.parametrize(("must_match", "output"), [(True, "No. 7"), (True, ""), (False, "No. 7"), (False, "")])
def test_a_pass_is_the_metrics_good_value(must_match, output):
    rule, passed = {"pattern": r"\d", "must_match": must_match}, must_match == bool(output)
    lower = SHARE.changed(min=1, max=5, higher_is_better=False)
    assert verdict("pattern", rule, output=output).value is passed
    assert verdict("pattern", rule, PASSES.changed(higher_is_better=False), output=output).value is not passed
    assert verdict("pattern", rule, lower, output=output).value == (1 if passed else 5)
    assert not can_judge(Judge(name="j", provider="pattern", **rule), Metric(name="m", type="text"))


@pytest.mark.parametrize(
    ("schema", "output", "passed", "words"),
    [
        (ORDER, ' {"id": 1}\n', True, "fits"),
        (ORDER, '```json\n{"id": 1}\n```', True, "inside its code fence"),
        (ORDER, 'Here: ```json\n{"id": 1}\n```', False, "is not JSON"),
        (ORDER, '{"id": "7"}', False, 'id must be a whole number, but is "7"'),
        (ORDER, json.dumps(["long"] * 999), False, "it must be an object"),
        ({}, "NaN", False, "is not JSON"),
        ({}, "", False, "is not JSON"),
        ({"multipleOf": 0.01}, "19.99", True, "fits"),
        ({"multipleOf": 0.01}, "1e999", False, "must be a multiple of 0.01"),
        ({"uniqueItems": True}, '[{"a": 1}, {"a": 1.0}]', False, "an entry twice"),
        ({"patternProperties": {"^x": ORDER}, "additionalProperties": False}, '{"x": {"id": 1}}', True, "fits"),
        (
            {"patternProperties": {"^x": ORDER}, "additionalProperties": False},
            '{"x": {"id": 1}, "y": 1}',
            False,
            'the field "y"',
        ),
        ({"patternProperties": {"^x": ORDER}}, '{"x": {}}', False, 'x lacks the field "id"'),
        ({"$defs": {"o": ORDER}, "items": {"$ref": "#/$defs/o"}}, "[{}]", False, "[0] lacks"),
        ({"$schema": DRAFT_7, "items": [ORDER], "dependencies": {"a": ["b"]}}, "[{}]", False, "[0] lacks"),
    ],
)
def test_json_fits_or_its_first_violation_is_named(schema, output, passed, words):
    found = fits(schema, output)
    assert (found.value, words in found.explanation) == (passed, True), found


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"pattern": SLOW}, BAIT),
        ({"patternProperties": {SLOW: {}}}, {BAIT: 1}),
        ({"additionalProperties": False, "patternProperties": {SLOW: {}}}, {BAIT: 1}),
        ({"$schema": DRAFT_7, "pattern": SLOW, "items": {"$ref": "#"}}, [BAIT]),
        ({"allOf": [{"items": {"$ref": "#"}}] * 2}, json.loads("[" * 40 + "]" * 40)),
    ],
)
def test_a_check_without_end_is_a_judge_error(monkeypatch, schema, value):
    monkeypatch.setattr(patterns, "SECONDS", 0.05)
    started = time.monotonic()
    found = [fits(schema, json.dumps(value)), verdict("pattern", {"pattern": SLOW, "must_match": False}, output=BAIT)]
    assert [(each.failure, each.value) for each in found] == [("timeout", None)] * 2
    assert time.monotonic() - started < 10


def test_endless_nesting_is_a_judge_error():
    assert fits({"$ref": "#"}, "1").status == fits({}, "[" * 200_000 + "]" * 200_000).status == "failed"


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ({"provider": "pattern"}, "pattern is required"),
        ({"provider": "pattern", "pattern": "(a"}, "missing \\)"),
        ({"provider": "pattern", "pattern": "(a{1000}){1000}"}, "counted repeats"),
        ({"provider": "contains", "must_match": False}, "only for the provider pattern"),
        ({"provider": "json-schema"}, "json_schema is required"),
        ({"json_schema": {"type": "text"}}, "not valid: type must be one of .*, or a list"),
        ({"json_schema": {"items": {"pattern": "["}}}, "regular expression"),
        ({"json_schema": {"$schema": "mine"}}, "must name draft"),
        ({"json_schema": {"items": {"$ref": "#/$defs/none"}}}, "not in it"),
        ({"json_schema": {"$ref": "#/parts/a", "parts": {"a": {"type": 3}}}}, "not valid"),
        ({"json_schema": {"patternProperties": {}, "unevaluatedProperties": False}}, "time limit"),
    ],
)
def test_a_rule_that_cannot_work_is_refused(rule, words):
    with pytest.raises(InputError, match=words):
        check_rule(Judge.parse(**{"name": "j", "provider": "json-schema"} | rule))


def test_a_remote_reference_is_refused_and_never_fetched(provider):
    for schema in ({"$ref": f"{provider.url}/order"}, {"$id": f"{provider.url}/a", "items": {"$ref": "order"}}):
        with pytest.raises(InputError, match="Nothing is fetched"):
            check_rule(Judge(name="j", provider="json-schema", json_schema=schema))
    assert not provider.headers


@seed(1)
@given(JSON)
def test_any_expectation_or_output_gets_a_verdict(value):
    found = tools(None, ["book"], expected_tools=value)
    assert (found.status == "ok") == (found.value is not None)
    assert fits({"const": value}, json.dumps(value)).status == "ok"


@seed(1)
@given(st.text(r"ab()[]{}\|*+?^$,12<>=!P:ixV", min_size=1, max_size=12))
def test_any_pattern_is_refused_or_judges(pattern):
    try:
        compiled(pattern)
    except InputError:
        return
    assert verdict("pattern", {"pattern": pattern}, output="ab12").explanation
