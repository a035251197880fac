"""The `expected-tools` judge: compare the calls that a bot made with those that were expected."""

import json
import re
from collections.abc import Sequence

from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.expected_tools import ExpectedTool, ToolMatch, names_in, read_expected
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.messages import Step, as_text
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.text import shorten
from judgeforge_core.domain.verdicts import Verdict
from judgeforge_core.judging.findings import Finding, comparable

_LIKE_CODE = re.compile(r"_|^[a-z]{2,}[A-Z]")
_NOTHING_EXPECTED = (
    "No tools are expected of this item. List them in the judge, in metadata.expected_tools, "
    'or in the reference as JSON, such as ["search"].'
)
Fits = list[list[bool]]  # for each expected call, which of the steps are that call


def check(judge: Judge, item: Item, metric: Metric) -> Finding | Verdict:
    earlier = [each for each in item.history if isinstance(each, Step)] if metric.scope == "conversation" else []
    if item.steps is None and not earlier:
        return Verdict.skipped("The item's steps were not recorded.")
    try:
        expected = _expected_of(item, metric) if judge.expected_tools is None else judge.expected_tools
    except InputError as error:
        return Verdict.failed("unreadable", f"The item's metadata.expected_tools cannot be read: {error}.")
    if expected is None:
        return Verdict.skipped(_NOTHING_EXPECTED)
    return _compare(expected, [*earlier, *(item.steps or ())], judge.tool_match)


def _expected_of(item: Item, metric: Metric) -> tuple[ExpectedTool, ...] | None:
    listed = item.metadata.get("expected_tools")
    if listed is not None and as_text(listed).strip():
        return read_expected(listed)
    reference = item.reference or ""
    # A reference such as "Paris" is an answer, though it could be a tool's name.
    if (names := names_in(reference)) and not metric.requires_reference:
        offered = as_text(item.tools or [])
        if not any(_LIKE_CODE.search(name) or f'"name": "{name}"' in offered for name in names):
            return None
    try:
        return read_expected(reference)
    except InputError:
        return None


def _compare(expected: Sequence[ExpectedTool], steps: Sequence[Step], match: ToolMatch) -> Finding:
    called = f"Called: {shorten(', '.join(step.name for step in steps), 300) or 'no tool'}."
    if not expected:
        return Finding.all_or_nothing(not steps, f"No call was expected. {called}")
    fits = [[step.name == tool.name and _other_argument(tool, step) is None for step in steps] for tool in expected]
    pairs = _pair_up(fits) if steps else {}
    found = len(pairs) if match == "at-least" else _count_in_order(fits)
    wanted = max(len(expected), len(steps)) if match == "exact" else len(expected)
    spare = [steps[place] for place in sorted(set(range(len(steps))) - set(pairs.values()))]
    if missing := [tool for place, tool in enumerate(expected) if place not in pairs]:
        reason = _why_missing(missing[0], spare, steps)
    elif found < len(expected):
        reason = f"The calls are not in the expected order: {shorten(', '.join(t.name for t in expected), 300)}."
    elif found < wanted:
        reason = f"A call of {shorten(spare[0].name, 80)} was not expected."
    else:
        reason = "Every expected call was made."
    return Finding(passed=found == wanted, share=found / wanted, reason=f"{reason} {called}")


def _other_argument(tool: ExpectedTool, step: Step) -> str | None:
    """Name the first expected argument that the call lacks, or gives another value."""
    for name, value in tool.arguments.items():
        if name not in step.arguments or comparable(step.arguments[name]) != comparable(value):
            return name
    return None


def _pair_up(fits: Fits) -> dict[int, int]:
    """Give as many expected calls as possible a step of their own. Taking the first that fits could rob another."""
    from scipy.optimize import linear_sum_assignment

    rows, columns = linear_sum_assignment(fits, maximize=True)
    return {int(row): int(column) for row, column in zip(rows, columns, strict=True) if fits[row][column]}


def _count_in_order(fits: Fits) -> int:
    """Count the longest common subsequence."""
    above = [0] * (len(fits[0]) + 1)
    for row in fits:
        longest = [0]
        for place, is_fit in enumerate(row):
            longest.append(above[place] + 1 if is_fit else max(above[place + 1], longest[place]))
        above = longest
    return above[-1]


def _why_missing(tool: ExpectedTool, spare: Sequence[Step], steps: Sequence[Step]) -> str:
    name = shorten(tool.name, 80)
    for step in spare:
        if step.name == tool.name and (argument := _other_argument(tool, step)) is not None:
            given = _shown(step.arguments[argument]) if argument in step.arguments else "missing"
            return f"In the call of {name}, {shorten(argument, 80)} is {given}, not {_shown(tool.arguments[argument])}."
    if any(step.name == tool.name for step in steps):
        return f"{name} was called less often than expected."
    return f"{name} was not called."


def _shown(value: object) -> str:
    return shorten(json.dumps(value, ensure_ascii=False), 80)
