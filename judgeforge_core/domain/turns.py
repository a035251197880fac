"""Arrange what was sent as a turn: the messages up to the user's last, the steps after it, and the answer."""

from collections.abc import Sequence
from typing import Any

from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.message_parts import first_of
from judgeforge_core.domain.message_shapes import MESSAGE_KEYS, SYSTEM_KEYS, holds_messages, read_messages
from judgeforge_core.domain.messages import (
    Image,
    Json,
    Message,
    Step,
    as_text,
    in_openai_shape,
    inlined,
    read_arguments,
)
from judgeforge_core.domain.transcripts import entries_of


def are_steps(value: object) -> bool:
    """Tell a list of tool calls from other data under the same name, which stays metadata."""
    return isinstance(value, list) and all(map(_is_step, value))


def are_tools(value: object) -> bool:
    """Tell a list of tools' definitions from other data under the same name."""
    return isinstance(value, list) and all(map(_is_tool, value))


def needs_arranging(fields: Json) -> bool:
    answers = (fields.get("output"), fields.get("output_b"))
    return not isinstance(fields.get("input"), str) or any(isinstance(each, list | dict) for each in answers)


def arranged(given: Json) -> Json:
    """Give an item's fields with its messages in OpenAI's shape, and its steps and answer apart.

    Arranging them again changes nothing. Raises `InputError` for a message that cannot be read.
    """
    fields = _with_input(given)
    question, answer = fields.get("input"), fields.get("output")
    after: list[Message] = []  # what followed the user's last turn
    logs_calls = False
    if isinstance(question, dict) and holds_messages(question) and are_tools(question.get("tools")):
        fields["tools"] = fields.get("tools") or question["tools"]
    if question and (isinstance(question, list) or holds_messages(question)):
        messages = _read("input", question)
        if all(message.is_blank for message in messages):
            raise InputError("input: no message holds any text")
        end = _end_of_input(messages)
        logs_calls = any(message.calls or message.role == "tool" for message in messages[:end])
        fields["input"], after = [in_openai_shape(message) for message in messages[:end]], messages[end:]
    if holds_messages(answer):
        replied = _read("output", answer)
        replied = replied[_end_of_input(replied, default=0) :]  # some repeat the whole conversation
        after = replied if after == replied[: len(after)] else after + replied
        fields["output"] = None
    if holds_messages(fields.get("output_b")):
        fields["output_b"] = _answer(_steps_and_rest(_read("output_b", fields["output_b"]))[1])
    if not after:
        return fields
    fields |= _from_the_end(after, fields, logs_calls=logs_calls)
    return fields | _retrieved(after, fields)


def _retrieved(after: list[Message], fields: Json) -> Json:
    """Make the last turn's passages the context, or metadata where another context is given."""
    passages = [passage for message in after for passage in message.passages]
    if not passages or passages == fields.get("context"):
        return {}
    if not fields.get("context"):
        return {"context": passages}
    if "retrieval_context" in fields:
        return {}
    return {"metadata": _with_key(fields.get("metadata"), "retrieval_context", passages)}


def _with_input(given: Json) -> Json:
    """Take `messages` and its like for a missing input, with the system prompt beside them."""
    key = next((key for key in MESSAGE_KEYS if isinstance(given.get(key), list)), None)
    if given.get("input") is not None or key is None:
        return dict(given)
    request = {"messages": given[key], "system": first_of(given, *SYSTEM_KEYS)}
    rest = {name: value for name, value in given.items() if name != key and name not in SYSTEM_KEYS}
    return rest | {"input": request if holds_messages(request) else given[key]}


def _read(field: str, value: object) -> list[Message]:
    try:
        return read_messages(value)
    except InputError as error:
        raise InputError(f"{field}: {error}") from None


def _end_of_input(messages: Sequence[Message], default: int | None = None) -> int:
    """Count the messages before the bot's last turn. Where it alone spoke, that is `default`, or all."""
    others = [place for place, message in enumerate(messages) if message.role not in ("assistant", "tool")]
    if others and not all(message.is_blank for message in messages[: others[-1] + 1]):
        return others[-1] + 1
    return len(messages) if default is None else default


def _from_the_end(after: list[Message], fields: Json, *, logs_calls: bool) -> Json:
    """Make steps and an output of the bot's last turn. What contradicts the fields beside it stays in the input."""
    steps, rest = _steps_and_rest(after)
    found: Json = {}
    given_steps = fields.get("steps")
    if steps and are_steps(given_steps):
        given_calls = [(step["name"], read_arguments(step.get("arguments"))) for step in fields["steps"]]
        others = [step.model_dump() for step in steps if (step.name, step.arguments) not in given_calls]
        found["steps"] = [*others, *fields["steps"]]
    elif steps:
        if given_steps is not None:
            found["metadata"] = _with_key(fields.get("metadata"), "steps", given_steps)
        found["steps"] = [step.model_dump() for step in steps]
    elif given_steps is None and (logs_calls or (are_tools(fields.get("tools")) and fields["tools"])):
        found["steps"] = []  # it had tools, and a call would have been logged
    answer, given = _answer(rest), fields.get("output")
    if given is None and not _has_attachment(rest):
        found["output"] = answer
    elif answer and answer.strip() != as_text(given).strip() and isinstance(fields.get("input"), list):
        found["input"] = [*fields["input"], *map(in_openai_shape, rest)]
    return found


def _has_attachment(messages: Sequence[Message]) -> bool:
    return any(not isinstance(part, str | Image) for message in messages for part in message.parts)


def _with_key(metadata: Any, key: str, value: object) -> Any:
    return {key: value} | (metadata or {}) if isinstance(metadata, dict | None) else metadata


def _steps_and_rest(messages: Sequence[Message]) -> tuple[list[Step], list[Message]]:
    """Part the bot's turn into its steps, and what it said after the last one."""
    steps: list[Step] = []
    said: list[Message] = []
    for entry in entries_of(messages):
        if isinstance(entry, Step):
            steps.append(entry.model_copy(update={"text": _answer(said) or None}))
            said = []
        elif entry.role == "assistant":
            said.append(entry)
    return steps, said


def _answer(said: Sequence[Message]) -> str | None:
    """Join what the bot said in a row."""
    texts = [inlined(message.parts) for message in said if message.parts]
    return "\n\n".join(filter(None, texts)) if texts else None


def _is_step(value: object) -> bool:
    if not isinstance(value, dict):
        return False
    is_call = "arguments" in value or value.keys() <= Step.model_fields.keys()
    are_texts = isinstance(value.get("id"), str | int | None) and isinstance(value.get("text"), str | None)
    return isinstance(value.get("name"), str) and is_call and are_texts


def _is_tool(value: object) -> bool:
    if not isinstance(value, dict):
        return False
    declared = first_of(value, "function", "toolSpec", "function_declarations", "functionDeclarations")
    return isinstance(declared, dict | list) or isinstance(first_of(value, "name", "type"), str)
