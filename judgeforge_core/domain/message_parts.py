"""Read what a message holds: its texts, images, tool calls and results, as each stack spells them."""

import base64
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import groupby
from typing import Any

from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.messages import (
    Attachment,
    Image,
    Json,
    Message,
    Part,
    ToolCall,
    as_text,
    read_arguments,
)
from judgeforge_core.domain.text import clean, shorten

Piece = Part | ToolCall | Message  # a message among a message's parts is a tool's result

# The user never saw these, and they are not the answer.
_HIDDEN = {"reasoning", "thinking", "redacted_thinking", "reasoning_content", "step_start", "cache_point"}
# An interface's own data, its links to sources, and its requests for consent are no part of what was said.
_INTERFACE = ("source", "source_url", "source_document", "tool_approval_request", "tool_approval_response")
_TEXTS = {"text", "input_text", "output_text", "summary_text", "refusal", "text_plain"}
_IMAGES = {"image", "image_url", "input_image", "image_file"}
_TAKEN_OUT = {
    "@@@langfuseMedia:": "an image that Langfuse's media upload took out of the trace",
    "__REDACTED__": "an image that OpenInference hid or found too large",
}
_MEDIA = {"file", "input_file", "document", "blob", "uri", "inline_data", "file_data", "media"}
_RECORDINGS = {"audio": "audio", "input_audio": "audio", "output_audio": "audio", "video": "video"}
_CALLS = {"tool_call", "tool_use", "function_call", "server_tool_use", "server_tool_call", "mcp_tool_use"}
_RESULTS = {"tool_result", "tool_call_response", "function_response", "server_tool_call_response", "tool_error"}
# Gemini and Bedrock name a part by its only key.
_KEYED = {
    "functionCall": "function_call",
    "function_call": "function_call",
    "toolUse": "tool_use",
    "functionResponse": "function_response",
    "function_response": "function_response",
    "toolResult": "tool_result",
    "inlineData": "inline_data",
    "inline_data": "inline_data",
    "fileData": "file_data",
    "file_data": "file_data",
    "image": "image",
    "image_url": "image",
    "reasoningContent": "reasoning",
    "cachePoint": "cache_point",
}
_CODE = ("executableCode", "executable_code", "codeExecutionResult", "code_execution_result")
_CALL_IDS = ("tool_call_id", "tool_use_id", "call_id", "toolCallId", "toolUseId", "id")


def first_of(fields: Json, *keys: str) -> Any:
    """Give the value of the first of these keys that has one."""
    for key in keys:  # a generator takes three times as long, and every message comes through here
        if (value := fields.get(key)) is not None:
            return value
    return None


def name_in(fields: Json, *keys: str) -> str | None:
    found = first_of(fields, *keys)
    return str(found) or None if isinstance(found, str | int) else None


def pieces_of(content: object) -> Iterator[Piece]:
    """Read a message's content. Raises `InputError` for a part of an unknown kind."""
    if isinstance(content, list):
        for part in _with_whole_sentences(content):
            yield from _part(part) if isinstance(part, dict) else pieces_of(part)
    elif isinstance(content, dict):
        if isinstance(content.get("parts"), list):
            yield from pieces_of(content["parts"])
        elif is_known_part(content):
            yield from _part(content)
        elif content:
            yield as_text(content)
    elif content is not None:
        yield as_text(content)


def is_known_part(part: Json) -> bool:
    return _reader_of(_kind_and_fields(part)[0]) is not None


def read_call(fields: object) -> ToolCall:
    """Read a tool call, whose name and arguments may stand under `function`."""
    if not isinstance(fields, dict):
        raise InputError("a tool call must be an object with a name")
    inner = first_of(fields, "function", "custom", "server_tool_call")
    both = fields | inner if isinstance(inner, dict) else fields
    name = name_in(both, "name", "toolName", "tool_name")
    if not name:
        raise InputError("a tool call has no name")
    arguments = read_arguments(first_of(both, "arguments", "args", "input", "parameters", "rawInput"))
    return ToolCall(name, arguments, name_in(fields, *_CALL_IDS))


def read_result(fields: Json) -> Message:
    """Read a tool's result, be it a part or a whole message."""
    keys = ("content", "response", "result", "output", "value", "text", "server_tool_call_response", "error")
    value = first_of(fields, *keys)
    is_error = bool(first_of(fields, "is_error", "isError", "error")) or fields.get("status") == "error"
    if isinstance(value, dict) and value.keys() == {"type", "value"}:  # Vercel's wrapper
        value, is_error = value["value"], is_error or str(value["type"]).startswith("error")
    return Message(
        "tool",
        _result_parts(value),
        name=name_in(fields, "name", "toolName", "tool_name"),
        call_id=name_in(fields, *_CALL_IDS),
        is_error=is_error,
    )


def read_invocation(fields: object) -> list[Piece]:
    """Read a call that has its result in the same object, as Vercel and DeepEval write it."""
    call = read_call(fields)
    given = fields if isinstance(fields, dict) else {}
    error = first_of(given, "errorText", "error") or {"output-error": "failed", "output-denied": "denied"}.get(
        str(given.get("state"))
    )
    result = error or first_of(given, "result", "output")
    if result is None:
        return [call]
    return [call, read_result({"name": call.name, "id": call.id, "result": result, "is_error": bool(error)})]


def spelt_as_step(call: object) -> object:
    """Give an entry of DeepEval's `tools_called` the keys of a step."""
    if isinstance(call, str):
        return {"name": call, "arguments": {}}
    if not isinstance(call, dict):
        return call
    names = {"input_parameters": "arguments", "inputParameters": "arguments", "args": "arguments", "output": "result"}
    return {"arguments": {}} | {names.get(key, key): value for key, value in call.items() if value is not None}


def read_attachment(given: object, *, is_image: bool) -> Iterator[Piece]:
    """Read an image or a file that stands beside a message's content."""
    fields = given if isinstance(given, dict) else {"url": given}
    yield from _part(fields if is_known_part(fields) else fields | {"type": "image" if is_image else "file"})


def holds_results(content: object) -> bool:
    parts = content if isinstance(content, list) else []
    return any(isinstance(part, dict) and _reader_of(_kind_and_fields(part)[0]) is _result for part in parts)


def _with_whole_sentences(parts: list[Any]) -> list[Any]:
    """Anthropic cuts a text into blocks wherever a citation starts or ends."""
    if len(parts) < 2 or not any(isinstance(part, dict) and part.get("citations") for part in parts):
        return parts
    joined: list[Any] = []
    for is_text, run in groupby(parts, lambda part: isinstance(part, dict) and isinstance(part.get("text"), str)):
        blocks = list(run)
        is_cut = is_text and any(block.get("citations") for block in blocks)
        joined += ["".join(block["text"] for block in blocks)] if is_cut else blocks
    return joined


def _result_parts(value: object) -> tuple[Part, ...]:
    """A tool may return any JSON, so only a list that is all texts and images is read as parts."""
    if value is None:
        return ()
    if isinstance(value, list) and value and all(isinstance(part, dict) and _is_shown(part) for part in value):
        return tuple(piece for piece in pieces_of(value) if isinstance(piece, Part))
    return (as_text(value),)


def _is_shown(part: Json) -> bool:
    if isinstance(part.get("text"), str):
        return part.keys() <= {"type", "text", "annotations", "cache_control", "citations", "id"}
    if part.get("type") == "document":
        return isinstance(part.get("source"), dict)
    return str(part.get("type")) in _IMAGES and (_address(part) or "").startswith("data:")


def _kind_and_fields(part: Json) -> tuple[str, Json]:
    if isinstance(kind := part.get("type"), str):
        if kind == "tool-invocation" and isinstance(part.get("toolInvocation"), dict):
            return "invocation", part["toolInvocation"]
        if kind == "dynamic-tool" or (kind.startswith("tool-") and _is_named_by_type(part)):
            return "invocation", {"toolName": kind.removeprefix("tool-")} | part
        return "source" if kind.startswith(("data-", "source-")) else kind.casefold().replace("-", "_"), part
    for key, kind in _KEYED.items():
        if isinstance(part.get(key), dict):
            return kind, part[key]
    if any(part.get(key) for key in _CODE):
        return "text", {"text": as_text(first_of(part, *_CODE))}
    if "text" in part:
        return "reasoning" if part.get("thought") else "text", part
    return "", part


def _is_named_by_type(part: Json) -> bool:
    """Tell Vercel's `tool-NAME` from its `tool-call` and `tool-result`, which name their tool in a key."""
    if "state" in part and "toolName" not in part:
        return True
    return "toolCallId" in part and _reader_of(part["type"].replace("-", "_")) is None


def _part(part: Json) -> Iterator[Piece]:
    kind, fields = _kind_and_fields(part)
    if kind in _RECORDINGS:
        yield Attachment(_RECORDINGS[kind], part)
    elif kind in _IMAGES or kind in _MEDIA:
        yield _media(kind, fields, part)
    elif read := _reader_of(kind):
        yield from read(fields)
    elif isinstance(part.get("text"), str):
        yield part["text"]
    elif kind:
        raise InputError(f"a part of the type '{shorten(part['type'], 40)}' cannot be read")
    else:
        raise InputError(f"a part with {listed_keys(part)} cannot be read")


def listed_keys(fields: Json) -> str:
    return "the keys " + shorten(", ".join(map(str, fields)), 80) if fields else "no keys"


def _reader_of(kind: str) -> Callable[[Json], list[Piece]] | None:
    if kind in _TEXTS:
        return _text
    if kind in _CALLS:
        return _call
    if kind in _RESULTS or kind.endswith("_tool_result"):
        return _result
    if kind == "invocation":
        return read_invocation
    if kind in _INTERFACE:
        return _nothing
    if kind == "search_result":
        return _search_result
    return _nothing if kind in _HIDDEN or kind in _RECORDINGS or kind in _IMAGES or kind in _MEDIA else None


def _text(fields: Json) -> list[Piece]:
    text = first_of(fields, "text", "content", "refusal", "value")
    if isinstance(text, dict) and "value" in text:  # OpenAI's threads
        text = text["value"]
    if text is None:
        raise InputError("a text part has no text")
    return [as_text(text)]


def _call(fields: Json) -> list[Piece]:
    return [read_call(fields)]


def _result(fields: Json) -> list[Piece]:
    return [read_result(fields)]


def _search_result(fields: Json) -> list[Piece]:
    return list(_result_parts(fields.get("content")))


def _nothing(fields: Json) -> list[Piece]:
    return []


def _media(kind: str, fields: Json, part: Json) -> Part:
    source = fields.get("source")
    if isinstance(source, dict) and source.get("type") == "text" and isinstance(source.get("data"), str):
        return str(source["data"])
    media_type = _media_type(fields)
    if (url := str(fields.get("url"))).startswith("data:text/"):
        with suppress(ValueError):
            return clean(base64.b64decode(url.partition(";base64,")[2] or "?", validate=True).decode())
    if not (kind in _IMAGES or media_type.startswith("image") or fields.get("modality") == "image"):
        named = str(fields.get("modality") or media_type).partition("/")[0]
        return Attachment(_RECORDINGS.get(named, "a file"), part)
    address = _address(fields)
    if taken := next((kind for mark, kind in _TAKEN_OUT.items() if mark in (address or "")[:80]), None):
        return Attachment(taken, part)
    return Image(address) if address else Attachment("an image that is not in the item", part)


def _media_type(fields: Json) -> str:
    source = fields.get("source")
    both = fields | source if isinstance(source, dict) else fields
    named = name_in(both, "media_type", "mime_type", "mimeType", "mediaType", "contentType")
    if not named and (url := str(both.get("url"))).startswith("data:"):
        return url[5:100].partition(";")[0]
    return named or (f"image/{fields['format']}" if isinstance(fields.get("format"), str) and source else "")


def _address(fields: Json) -> str | None:
    """Find an image's address, or make a `data:` URL of its bytes."""
    inner = first_of(fields, "image_url", "source", "image")
    both = fields | inner if isinstance(inner, dict) else fields
    keys = ("url", "uri", "fileUri", "file_uri", "data", "base64", "bytes", "content", "image_url", "image")
    found = first_of(both, *keys)
    if not isinstance(found, str) or not found:
        return None
    return found if ":" in found[:16] else f"data:{_media_type(fields) or _sniffed(found)};base64,{found}"


def _sniffed(base64: str) -> str:
    starts = {"/9j/": "image/jpeg", "R0lG": "image/gif", "UklG": "image/webp"}
    return starts.get(base64[:4], "image/png")
