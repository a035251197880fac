"""Read the messages of OpenAI, Anthropic, Gemini, OpenTelemetry, LangChain and ShareGPT as one kind."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.message_parts import (
    Piece,
    first_of,
    holds_results,
    listed_keys,
    name_in,
    pieces_of,
    read_attachment,
    read_call,
    read_invocation,
    read_result,
    spelt_as_step,
)
from judgeforge_core.domain.messages import (
    Attachment,
    Image,
    Json,
    Message,
    Part,
    ToolCall,
    as_text,
    from_json,
    inlined,
    read_arguments,
)

# The keys under which a request or a log holds its messages, and those of the system prompt beside them.
MESSAGE_KEYS = ("messages", "conversations", "conversation", "contents")
SYSTEM_KEYS = ("system", "system_instruction", "systemInstruction", "instructions")
UNREADABLE = "a message that cannot be read"

_ROLES = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human", "customer", "client", "prompter"), "user"),
    **dict.fromkeys(("assistant", "ai", "gpt", "chatgpt", "bot", "chatbot", "model", "agent"), "assistant"),
    **dict.fromkeys(("tool", "function", "observation", "ipython", "function_response"), "tool"),
}
_CONTENT_KEYS = ("content", "parts", "contents", "value", "text", "message", "refusal")
_OPENAI_ROLES = ("system", "developer", "user", "assistant", "tool")
_OPENAI_PARTS = ("text", "image_url", "input_audio", "file", "refusal")
_MEDIA_KEYS = ("images", "experimental_attachments", "attachments")
_INVOCATION_KEYS = ("toolInvocations", "tools_called", "toolsCalled")
_NOT_OPENAI = {*_CONTENT_KEYS[1:-1], "additional_kwargs", "type"}


def read_messages(given: object, *, strict: bool = True) -> list[Message]:
    """Read a list of messages, one message, or a request or response that holds some.

    A message that cannot be read raises `InputError`, which names its place. Without `strict` it becomes an
    attachment, so that it is shown and never judged.
    """
    messages: list[Message] = []
    for place, each in enumerate(_listed(given), start=1):
        try:
            messages += _read(each)
        except InputError as error:
            if strict:
                raise InputError(f"message {place} cannot be read: {error}") from None
            messages.append(Message(_role_of(each) or "user", (Attachment(UNREADABLE, each),)))
    return messages


def holds_messages(given: object) -> bool:
    """Tell whether a value is meant as messages, readable or not, rather than as other data."""
    if not isinstance(given, list | dict):
        return False
    listed = list(_listed(given))
    return bool(listed) and _is_message(listed[0]) and (isinstance(given, list) or _has_content(listed[0]))


def _listed(given: object) -> Iterator[Any]:
    if isinstance(given, list) and not _is_pair(given):
        for each in given:
            yield from _listed(each)
    elif isinstance(given, dict) and "role" not in given and (inner := _wrapped(given)) is not None:
        if system := first_of(given, *SYSTEM_KEYS):
            yield {"role": "system", "content": system}
        yield from _listed(inner)
    else:
        yield given


def _wrapped(holder: Json) -> list[Any] | None:
    """Find the messages of a request, or those of a response's first choice."""
    for key in () if "type" in holder else (*MESSAGE_KEYS, "input", "output"):
        inner = holder.get(key)
        if isinstance(inner, list) and (key in MESSAGE_KEYS or (inner and _is_message(inner[0]))):
            return inner
    if isinstance(holder.get("input"), str) and "model" in holder:  # a request of the Responses API
        return [{"role": "user", "content": holder["input"]}]
    choices = first_of(holder, "choices", "candidates")
    if isinstance(choices, list) and choices and isinstance(choices[0], dict):
        reply = first_of(choices[0], "message", "content", "delta")
        return [{"role": "assistant"} | reply] if isinstance(reply, dict) else None
    return None


def _is_pair(given: object) -> bool:
    """LangChain takes a message as ("human", "text")."""
    return isinstance(given, list) and len(given) == 2 and isinstance(given[0], str) and given[0] in _ROLES


def _is_message(given: object) -> bool:
    if not isinstance(given, dict):
        return _is_pair(given)
    return _role_of(given) is not None or _is_response_item(given)


def _has_content(given: object) -> bool:
    keys = (*_CONTENT_KEYS, "tool_calls", "function_call", *_INVOCATION_KEYS)
    return not isinstance(given, dict) or _is_response_item(given) or any(key in _fields(given) for key in keys)


def _fields(message: Json) -> Json:
    """LangChain's two ways of writing a message down keep its fields one level lower."""
    path, inner = message.get("id"), message.get("kwargs")
    if isinstance(inner, dict) and isinstance(path, list) and path:
        return {"type": path[-1]} | inner
    inner = message.get("data")
    return {"type": message["type"]} | inner if isinstance(inner, dict) and "type" in message else message


def _role_of(message: object) -> str | None:
    if not isinstance(message, dict):
        return None
    fields = _fields(message)
    author = fields.get("author")
    named = author.get("role") if isinstance(author, dict) else fields.get("role")
    if isinstance(named, str):
        return _ROLES.get(named.strip().casefold(), named.strip() or None)
    speaker = first_of(fields, "from", "speaker", "sender", "author")
    if isinstance(speaker, str) and speaker.casefold() in (*_ROLES, "function_call"):
        return _ROLES.get(speaker.casefold(), "assistant")
    kind = str(fields.get("type")).casefold().removesuffix("chunk").removesuffix("message")
    if kind in _ROLES and "content" in fields:
        return _ROLES[kind]
    return "user" if fields.keys() <= {"parts", "role"} and "parts" in fields else None  # Gemini's default


def _is_response_item(item: Json) -> bool:
    kind = item.get("type")
    return isinstance(kind, str) and (
        kind.endswith(("_call", "_call_output")) or kind in ("reasoning", "mcp_list_tools")
    )


def _read(given: object) -> list[Message]:
    if isinstance(given, list):
        given = {"role": given[0], "content": given[1]}
    if not isinstance(given, dict):
        raise InputError("it must be an object with a role and its content")
    role = _role_of(given)
    if role is None:
        if _is_response_item(given):
            return _response_item(given)
        raise InputError(f"it has no role, only {listed_keys(given)}")
    messages = _spoken(role, _fields(given))
    return [replace(messages[0], as_given=given)] if len(messages) == 1 and _is_openai(given) else messages


def _spoken(role: str, fields: Json) -> list[Message]:
    content = first_of(fields, *_CONTENT_KEYS)
    if isinstance(content, str) and _has_its_content_in_parts(fields):
        content = fields["parts"]
    if fields.get("from") == "function_call":  # ShareGPT
        calls = from_json(content) if isinstance(content, str) else content
        return [Message(role, calls=tuple(map(read_call, calls if isinstance(calls, list) else [calls])))]
    if role == "tool" and not holds_results(content):
        if not _has_content(fields) and not fields.keys() & {"result", "output", "response", "error"}:
            raise InputError(f"it has no content, only {listed_keys(fields)}")
        result = read_result(fields if content is None else fields | {"content": content})
        media = [_in_a_result(piece) for piece in _media_beside(fields) if isinstance(piece, Part)]
        return [replace(result, parts=(*result.parts, *media)) if media else result]
    pieces = [*pieces_of(content), *_media_beside(fields), *_calls_beside(fields)]
    pieces = [*_invocations_beside(fields, pieces), *pieces]
    if fields.get("audio"):
        pieces.append(Attachment("audio", {"type": "audio", "audio": fields["audio"]}))
    if not pieces and not (role == "assistant" and _has_content(fields)):  # a model may have said nothing
        raise InputError(f"it has no text, only {listed_keys(fields)}")
    messages = _messages(role, name_in(fields, "name"), pieces)
    if passages := first_of(fields, "retrieval_context", "retrievalContext"):
        listed = passages if isinstance(passages, list) else [passages]
        last = max((place for place, each in enumerate(messages) if each.role == role), default=0)
        messages[last] = replace(messages[last], passages=tuple(map(as_text, listed)))
    return messages


def _has_its_content_in_parts(fields: Json) -> bool:
    """Vercel repeats the text of a message's parts, and nothing else of them, as its content."""
    parts = fields.get("parts")
    return isinstance(parts, list) and any(isinstance(part, dict) and part.get("type") == "text" for part in parts)


def _in_a_result(part: Part) -> Part:
    """A result holds only texts and an image's bytes."""
    return part if isinstance(part, Image) and part.media_type else inlined([part])


def _media_beside(fields: Json) -> Iterator[Piece]:
    for key in _MEDIA_KEYS:
        if isinstance(listed := fields.get(key), list):
            for each in listed:
                yield from read_attachment(each, is_image=key == "images")


def _invocations_beside(fields: Json, known: list[Piece]) -> Iterator[Piece]:
    """Read the calls that led to a message's text, but for those that it holds anyway."""
    listed = first_of(fields, *_INVOCATION_KEYS)
    if listed is None and isinstance(fields.get("content"), str) and not _has_its_content_in_parts(fields):
        parts = fields["parts"] if isinstance(fields.get("parts"), list) else []
        listed = [part["toolInvocation"] for part in parts if isinstance(part, dict) and "toolInvocation" in part]
    listed = from_json(listed) if isinstance(listed, str) else listed
    for each in listed if isinstance(listed, list) else [listed] if listed else []:
        pieces = read_invocation(spelt_as_step(each))
        if pieces[0] not in known:
            yield from pieces


def _calls_beside(fields: Json) -> list[ToolCall]:
    """LangChain repeats a call in the content, in `tool_calls` and in `additional_kwargs`."""
    more = fields.get("additional_kwargs")
    for holder in (fields, more if isinstance(more, dict) else {}):
        if calls := first_of(holder, "tool_calls", "toolCalls") or holder.get("function_call"):
            calls = from_json(calls) if isinstance(calls, str) else calls
            return [read_call(call) for call in (calls if isinstance(calls, list) else [calls])]
    return []


def _messages(role: str, name: str | None, pieces: Iterable[Piece]) -> list[Message]:
    """Make messages of one message's pieces, in order. A result among them is a tool's message of its own."""
    messages: list[Message] = []
    parts: list[Part] = []
    calls: list[ToolCall] = []

    def close() -> None:
        messages.append(Message(role, tuple(parts), tuple(calls), name))
        parts.clear()
        calls.clear()

    for piece in pieces:
        if isinstance(piece, Message):
            if parts or calls:
                close()
            messages.append(piece)
        elif not isinstance(piece, ToolCall):
            parts.append(piece)
        elif not (piece.id and piece in calls):
            calls.append(piece)
    if parts or calls or not messages:
        close()
    return messages


def _response_item(item: Json) -> list[Message]:
    """Read an item of OpenAI's Responses API that is no message."""
    kind = item["type"]
    if kind.endswith("_call_output"):
        return [read_result(item)]
    if not kind.endswith("_call"):
        return []
    if "name" in item:
        call = read_call(item)
    else:  # one of the provider's own tools, such as web_search_call
        arguments = {key: item[key] for key in ("action", "queries", "code") if item.get(key) is not None}
        call = ToolCall(kind.removesuffix("_call"), read_arguments(arguments), name_in(item, "call_id", "id"))
    result = first_of(item, "output", "outputs", "results", "error")
    answered = [] if result is None else [read_result({"id": call.id, "result": result, "error": item.get("error")})]
    return [Message("assistant", calls=(call,)), *answered]


def _is_openai(message: Json) -> bool:
    if message.get("role") not in _OPENAI_ROLES or message.get("function_call") or message.keys() & _NOT_OPENAI:
        return False
    if any(map(message.get, (*_MEDIA_KEYS, *_INVOCATION_KEYS))):
        return False
    content, calls = message.get("content"), message.get("tool_calls") or []
    if isinstance(content, list):
        if not all(isinstance(p, dict) and p.get("type") in _OPENAI_PARTS and p["type"] in p for p in content):
            return False
    elif not isinstance(content, str) and not (content is None and calls):
        return False
    if "toolCalls" in message or not isinstance(calls, list):
        return False
    return all(
        isinstance(call.get("function"), dict) and isinstance(call["function"].get("arguments"), str) for call in calls
    )
