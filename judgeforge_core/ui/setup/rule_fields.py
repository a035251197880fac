"""The form of a code judge that checks a rule, and its test on an example that the visitor types."""

import json
from typing import Any

import streamlit as st

from judgeforge_core.domain.complaints import json_fault
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.expected_tools import ExpectedTool, names_in, read_expected
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.judges import Judge, Provider
from judgeforge_core.domain.messages import Step
from judgeforge_core.services.scoring import trials
from judgeforge_core.ui.common import text
from judgeforge_core.ui.setup.editing import Editor

_MATCHES = {"at-least": "At least these", "in-order": "These in order", "exact": "Exactly these"}
_MATCH_NOTES = ("Any order; other calls are fine", "Other calls may come between", "In order, and no others")
_CALLS = 'search, book    or    ["search", {"name": "book", "arguments": {"seats": 2}}]'
_SCHEMA = '{"type": "object", "required": ["answer"], "properties": {"answer": {"type": "string"}}}'


def show(provider: Provider, draft: Editor[Judge], old: Judge | None) -> dict[str, Any]:
    """Draw the rule's fields, and give them as typed."""
    if provider == "pattern":
        pattern = st.text_area(
            "Pattern",
            old.pattern if old else "",
            height=68,
            placeholder=r"(?i)order #\d+",
            help="Searched anywhere in the output. (?i) ignores case; ^ and $ tie it to the start and the end.",
            **draft.widget("pattern"),
        )
        rules = {True: "Must match", False: "Must not match"}
        place = 1 if old and not old.must_match else 0
        must = st.radio("To pass, the output", rules, place, rules.__getitem__, horizontal=True, **draft.widget("must"))
        # A line break at the end is a slip of the Enter key, unless it was stored so.
        return {"pattern": pattern if old and pattern == old.pattern else pattern.strip("\n"), "must_match": must}
    if provider == "json-schema":
        stored = json.dumps(old.json_schema, indent=2, ensure_ascii=False) if old else ""
        about = "{} passes any JSON. A $ref must point into this schema."
        typed = st.text_area("Schema", stored, 220, placeholder=_SCHEMA, help=about, **draft.widget("schema"))
        return {"json_schema": typed}
    listed = st.text_area(
        "Expected tools",
        _written(old.expected_tools) if old else "",
        height=68,
        placeholder=_CALLS,
        **draft.widget("expected"),
    )
    text.note("Leave it empty to take each item's own metadata.expected_tools or reference. [] expects no call.")
    match = st.radio(
        "The bot must call",
        _MATCHES,
        list(_MATCHES).index(old.tool_match) if old else 0,
        _MATCHES.__getitem__,
        captions=_MATCH_NOTES,
        horizontal=True,
        **draft.widget("match"),
    )
    return {"expected_tools": listed, "tool_match": match}


def parsed(fields: dict[str, Any]) -> dict[str, Any]:
    """Read the fields that are typed as JSON. Raises `InputError`."""
    if "expected_tools" in fields:
        return {"expected_tools": _calls("Expected tools", fields["expected_tools"])}
    if "json_schema" not in fields:
        return {}
    try:
        return {"json_schema": json.loads(fields["json_schema"]) if fields["json_schema"].strip() else None}
    except (ValueError, RecursionError) as error:
        raise InputError(f"The schema is not JSON: {json_fault(error)}.") from None


def example(fields: dict[str, Any], draft: Editor[Judge]) -> dict[str, str]:
    """Ask for an example to test on. It is not saved, so it is no change to the draft."""
    labels = {"output": "An output to test it on"}
    if fields["provider"] == "expected-tools":
        labels = {"called": "Calls to test it on"}
        if not fields["expected_tools"].strip():
            labels["expected"] = "The tools that this test expects"
    return {
        name: column.text_area(
            label, height=68, placeholder=None if name == "output" else _CALLS, key=draft.key(f"test:{name}")
        )
        for column, (name, label) in zip(st.columns(len(labels)), labels.items(), strict=True)
    }


def test(judge: Judge, typed: dict[str, str]) -> None:
    calls = _calls("Calls to test it on", typed.get("called", "")) or ()
    if "expected" in typed and _calls("The tools that this test expects", typed["expected"]) is None:
        raise InputError("Fill in the tools that this test expects, as an item would list them.")
    item = Item.parse(
        {
            "input": "A test",
            "output": typed.get("output", ""),
            "steps": [Step(name=call.name, arguments=call.arguments).model_dump() for call in calls],
            "expected_tools": typed.get("expected"),
        }
    )
    verdict = trials.test_rule(judge, item).verdict
    subject = "This example" if any(typed.values()) else "An empty example"
    if verdict.value:
        text.alert("success", f"{subject} passes. {verdict.explanation}")
    else:
        text.alert("warning", f"{subject} fails. {verdict.explanation}")


def _calls(label: str, typed: str) -> tuple[ExpectedTool, ...] | None:
    try:
        return read_expected(typed) if typed.strip() else None
    except InputError as error:
        raise InputError(f"{label}: {error}.") from None


def _written(tools: tuple[ExpectedTool, ...] | None) -> str:
    if tools is None:
        return ""
    names = [tool.name for tool in tools]
    if names_in(", ".join(names)) == names and not any(tool.arguments for tool in tools):
        return ", ".join(names)
    return json.dumps([tool.model_dump() if tool.arguments else tool.name for tool in tools], ensure_ascii=False)
