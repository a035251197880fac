"""Find messages, questions, answers and passages in what a span took and gave, which can be any JSON."""

import json
import re
from dataclasses import dataclass
from typing import Any

from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.masking.finding import PLACEHOLDER as MASKED
from judgeforge_core.domain.message_parts import first_of
from judgeforge_core.domain.message_shapes import UNREADABLE, holds_messages, read_messages
from judgeforge_core.domain.messages import Attachment, Json, Message, as_text
from judgeforge_core.domain.text import clean, shorten
from judgeforge_core.domain.turns import are_tools
from judgeforge_core.traces.spans import Attributes

_QUESTION_KEYS = (
    *("question", "user_question", "user_input", "user_message", "user_query", "user_prompt", "user_msg", "query"),
    *("query_str", "message", "input", "inputs", "prompt", "text", "task", "request", "body", "new_message"),
)
_ANSWER_KEYS = (
    *("answer", "final_answer", "final_output", "output", "outputs", "output_text", "response", "reply", "result"),
    *("generation", "completion", "text", "content", "message", "raw"),
)
_PASSAGE_KEYS = ("page_content", "pageContent", "content", "text", "document", "chunk", "passage", "snippet", "body")
_PASSAGE_LISTS = ("documents", "docs", "passages", "chunks", "results", "matches", "nodes", "hits", "context")
_STARTS_AS_JSON = re.compile(r'\s*(\[\s*)*\{\s*"')
# What a tracer writes for a value that it hides or cannot serialise.
_PLACEHOLDER = re.compile(r"__REDACTED__|<[\w.]+( object .*| at 0x\w+)?>|<truncated .*>|null|None")
# An object as Python prints it, and what a handler returns that has sent its answer another way.
_PRINTED = re.compile(r"""\{'|\[[{'<]|\('|\[?[A-Z]\w*\(\w+=|\w+=['"]|RunResult:""")
_RECEIPTS = {"ok", "done", "sent", "success", "completed", "true", "200"}


@dataclass(frozen=True, slots=True)
class Cut:
    """JSON that a limit on an attribute's length has cut short."""

    text: str


def decoded(value: Any, *, quoted: bool = False) -> Any:
    """Give the object or list that a text spells, `Cut`, or else the text. With `quoted`, texts are JSON too."""
    if not isinstance(value, str):
        return value
    if value.lstrip()[:1] in (("{", "[", '"') if quoted else ("{", "[")):
        try:
            value = json.loads(value, strict=False)
        except (ValueError, RecursionError) as error:
            is_open_text = value.startswith('"') and str(error).startswith("Unterminated")
            return Cut(value) if is_open_text or _STARTS_AS_JSON.match(value) else value
    is_hidden = isinstance(value, str) and len(value) < 200 and _PLACEHOLDER.fullmatch(value)
    # What masking wrote looks alike, but stands for a value, such as the user's id.
    return None if is_hidden and not MASKED.fullmatch(value) else value


def under(attributes: Attributes, prefix: str) -> Attributes:
    """Give the attributes whose names start so, by the rest of their names."""
    return {key[len(prefix) :]: value for key, value in attributes.items() if key.startswith(prefix)}


def numbered(attributes: Attributes, prefix: str) -> list[Attributes]:
    """Gather `PREFIX.N.KEY` into a list, in the order of N."""
    entries: dict[int, Attributes] = {}
    for key, value in under(attributes, prefix + ".").items():
        number, _, rest = key.partition(".")
        if number.isdecimal() and len(number) < 9:
            entries.setdefault(int(number), {})[rest] = value
    return [entries[number] for number in sorted(entries)]


def object_in(value: object) -> Json:
    found = decoded(value)
    return found if isinstance(found, dict) else {}


def text_in(value: object) -> str | None:
    return value if isinstance(value, str) and value.strip() else None


def count_in(fields: Json, *keys: str) -> int | None:
    digits = str(first_of(fields, *keys)).removesuffix(".0")
    return int(digits) if digits.isdecimal() and len(digits) < 13 else None


def messages_in(value: object) -> list[Message]:
    """Read messages, if the value holds some. One that was sent without its text is blank."""
    if not holds_messages(value):
        return []
    return [Message(each.role) if _is_hollow(each) else each for each in read_messages(value, strict=False)]


def is_unreadable(message: Message) -> bool:
    return any(isinstance(part, Attachment) and part.kind == UNREADABLE for part in message.parts)


def why_unreadable(message: Message) -> str:
    try:
        read_messages([part.as_given for part in message.parts if isinstance(part, Attachment)])
    except InputError as error:
        return shorten(clean(str(error)).replace("message 1", "a message", 1), 300)
    return UNREADABLE


def prompt_in(request: object) -> list[Message]:
    """Read what a model was sent: messages, a provider's request, or bare text."""
    if isinstance(request, str):
        return [Message("user", (request,))] if request.strip() else []
    if isinstance(request, list):
        return messages_in(request) or (prompt_in(request[0]) if len(request) == 1 else [])
    if not isinstance(request, dict):
        return []
    if "args" in request and "kwargs" in request:
        return next(filter(None, map(messages_in, _arguments(request))), [])
    if not (messages := messages_in(request)):
        messages = prompt_in(first_of(request, "messages", "contents", "input", "prompt", "prompts"))
    settings = request | object_in(request.get("config"))  # Gemini's
    return with_system(
        first_of(settings, "system", "instructions", "system_instruction", "systemInstruction"), messages
    )


def with_system(system: object, messages: list[Message]) -> list[Message]:
    """Put a system prompt that was sent apart before its messages."""
    if not system or isinstance(system, Cut) or not messages or any(each.role == "system" for each in messages):
        return messages
    said = [each for each in messages_in([{"role": "system", "content": system}]) if not is_unreadable(each)]
    return said + messages


def reply_in(response: object) -> list[Message]:
    """Read what a model gave: messages, a provider's response, or bare text."""
    if isinstance(response, str):
        return [Message("assistant", (response,))] if response.strip() else []
    if messages := messages_in(response):
        # Gemini's client can run the tools by itself, within one traced call.
        ran = first_of(object_in(response), "automatic_function_calling_history", "automaticFunctionCallingHistory")
        return last_turn(messages_in(ran)) + last_turn(messages)
    if isinstance(response, list):
        return reply_in(response[0]) if len(response) == 1 else []
    if not isinstance(response, dict):
        return []
    inner = first_of(response, "generations", "choices", "message", "output", "text", "completion", "kwargs")
    return reply_in(inner[:1] if isinstance(inner, list) else inner)


def is_empty_reply(response: object) -> bool:
    """Tell a response that is all there and holds nothing, from one whose text was left out."""
    if isinstance(response, list) and len(response) == 1 and not holds_messages(response):
        return is_empty_reply(response[0])
    if holds_messages(response):
        return all(each.is_blank for each in read_messages(response, strict=False))
    if not isinstance(response, dict):
        return False
    if response.get("object") == "response":
        return response.get("output") == [] and response.get("status") in ("completed", "incomplete")
    if listed := first_of(response, "generations", "choices", "candidates"):
        return isinstance(listed, list) and is_empty_reply(listed[0])
    if "message" in response:
        return is_empty_reply(response["message"])
    is_blocked = bool(first_of(response, "finishReason", "finish_reason")) and not response.get("content")
    return not text_in(response.get("text")) and (is_blocked or response.get("text") == "")


def last_turn(messages: list[Message]) -> list[Message]:
    """Give what the bot and its tools said after anyone else last spoke."""
    others = [place for place, each in enumerate(messages) if each.role not in ("assistant", "tool")]
    return messages[others[-1] + 1 :] if others else messages


def asked_in(given: object) -> list[Message]:
    """Find the conversation, or the user's question, among the arguments of the bot's own function."""
    if isinstance(given, str):
        return [] if _PRINTED.match(given) else prompt_in(given)
    if isinstance(given, dict) and "args" in given and "kwargs" in given:
        positional = given["args"] if isinstance(given["args"], list) else []
        return asked_in(given["kwargs"]) or asked_in(positional)
    if isinstance(given, dict):
        named = [asked_in(given[key]) for key in _QUESTION_KEYS if given.get(key)]
        if (messages := messages_in(given)) and (not last_turn(messages) or not any(named)):
            return messages
        history = messages or messages_in(first_of(given, "history", "chat_history"))
        return next((history + found if len(found) == 1 else found for found in named if found), [])
    if not isinstance(given, list):
        return []
    if messages := messages_in(given):
        return messages
    # Unnamed arguments can also be ids and a history. A question has the most words, and ends the conversation.
    found = [each for each in map(asked_in, given) if each and each[-1].role == "user"]
    return max(found, key=lambda each: len(each[-1].text.split()), default=[])


def answered_in(returned: object) -> list[Message]:
    """Find the answer in what the bot's own function returned."""
    if isinstance(returned, dict):
        if "role" not in returned and text_in(returned.get("answer")):
            return reply_in(returned["answer"])
        inner = (answered_in(returned[key]) for key in _ANSWER_KEYS if returned.get(key))
        return last_turn(messages_in(returned)) or next(filter(None, inner), [])
    if isinstance(returned, str):
        return [] if returned.lower() in _RECEIPTS or _PRINTED.match(returned) else reply_in(returned)
    return last_turn(messages_in(returned))


def passages_in(returned: object) -> list[str]:
    """List the texts of the documents that a retriever returned."""
    if isinstance(returned, dict):
        return passages_in(first_of(returned, *_PASSAGE_LISTS))
    if not isinstance(returned, list):
        return [returned] if isinstance(returned, str) and returned.strip() else []
    if len(returned) == 1 and isinstance(returned[0], list) and all(isinstance(each, str) for each in returned[0]):
        return passages_in(returned[0])  # a list for each query
    return [text for text in map(_passage, returned) if text]


def tools_in(definitions: object) -> list[Json]:
    listed = decoded(definitions)
    tools = [decoded(each) for each in listed] if isinstance(listed, list) else []
    return [tool for tool in tools if are_tools([tool])]


def written(value: object) -> str:
    return value.text if isinstance(value, Cut) else as_text(value)


def _passage(document: object) -> str | None:
    if isinstance(document, list) and document:  # with its score
        return _passage(document[0])
    if not isinstance(document, dict):
        return text_in(document)
    inner = (document.get(key) for key in (*_PASSAGE_KEYS, "kwargs", "node", "payload", "_source", "metadata"))
    return next(filter(None, map(_passage, inner)), None)


def _arguments(call: Json) -> list[Any]:
    positional = call["args"] if isinstance(call["args"], list) else []
    return [call["kwargs"], *positional]


def _is_hollow(message: Message) -> bool:
    if not is_unreadable(message) or not isinstance(part := message.parts[0], Attachment):
        return False
    given = part.as_given
    if not isinstance(given, dict):
        return False
    parts = given.get("parts")
    if isinstance(parts, list):
        return all(each == {"type": "text"} for each in parts)
    return not any(value for key, value in given.items() if key not in ("role", "name", "finish_reason"))
