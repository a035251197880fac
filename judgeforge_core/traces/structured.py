"""Find an answer that a model gave as the arguments of a call, which no tool runs."""

from collections.abc import Sequence

from judgeforge_core.domain.messages import Json, ToolCall, as_text
from judgeforge_core.traces.operations import Operation

_OF_PYDANTIC_AI = "final_result"
_OF_LANGCHAIN = ("structured_response", "structuredResponse", "parsed")


def answer_names(calls: Sequence[Operation], operations: Sequence[Operation]) -> set[str]:
    """Name the tools that only give an answer its shape."""
    asked = [(call, each) for call in calls for message in call.reply for each in message.calls]
    if not asked:
        return set()
    ran = {each.tool_name for each in operations if each.kind == "tool"}
    return {each.name for call, each in asked if each.name not in ran and _is_returned(each, call)}


def is_answer(name: str, names: set[str]) -> bool:
    return name in names or name.startswith(_OF_PYDANTIC_AI)


def answer_of(call: Operation, names: set[str]) -> str:
    given = [each for message in call.reply for each in message.calls if is_answer(each.name, names)]
    return as_text(given[-1].arguments) if given else ""


def _is_returned(asked: ToolCall, call: Operation) -> bool:
    """Tell whether the code around a model's call returned the arguments as its result."""
    arguments = _filled(asked.arguments)
    for returned in (each.output for each in call.ancestors if arguments and isinstance(each.output, dict)):
        parsed = (returned.get(key) for key in _OF_LANGCHAIN)
        if _filled(returned) == arguments or any(isinstance(p, dict) and p.keys() >= arguments.keys() for p in parsed):
            return True
    return False


def _filled(fields: Json) -> Json:
    """A parser adds the fields that the model left out."""
    return {key: value for key, value in fields.items() if value not in (None, "", [], {})}
