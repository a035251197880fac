"""Read what stands beside an input, in a file's row or a bot's request: prompts, history, calls and ids."""

import math
import re
import unicodedata
from functools import lru_cache
from typing import Any

from judgeforge_core.domain.message_parts import spelt_as_step
from judgeforge_core.domain.message_shapes import MESSAGE_KEYS, SYSTEM_KEYS, holds_messages, read_messages
from judgeforge_core.domain.messages import Json, from_json
from judgeforge_core.domain.turns import are_steps, are_tools

PROMPT_KEYS = (*SYSTEM_KEYS, "system_prompt")
HISTORY_KEYS = ("history", "chat_history", "conversation_history")
FITS = {"steps": are_steps, "tools": are_tools}

_NOT_A_LETTER = re.compile(r"[\W_]+")
# The folded keys that give these keys of the metadata, the surest first.
_IDS = {"session_id": ("sessionid", "conversationid", "threadid"), "user_id": ("userid", "enduserid")}
_IN_A_REQUEST = {*MESSAGE_KEYS, *SYSTEM_KEYS, "input", "output"}
_NO_INPUT = {"output", "output_b", "reference", "context", "metadata", "steps", "tools"}


def folded(key: str) -> str:
    """Fold a key, so that `Ground Truth`, `ground_truth` and `groundTruth` are one."""
    return _NOT_A_LETTER.sub("", unicodedata.normalize("NFKC", key).casefold())


_MEANINGS = {
    **dict.fromkeys(map(folded, PROMPT_KEYS), "system"),
    **dict.fromkeys(map(folded, HISTORY_KEYS), "history"),
    "instruction": "instruction",
    "steps": "steps",
    "toolscalled": "steps",
    "tools": "tools",
    **{folded(key): key for key in ("actual_output", "expected_output", "retrieval_context")},
}


def gathered(sent: Json) -> Json:
    """Read a request as a file's row is read. Gives `sent` itself where nothing stands beside its fields."""
    keys, fields = _meant(tuple(sent)), sent
    if keys or sent.get("input") is None:
        fields = _with_turn(dict(sent), keys)
    metadata = {} if sent.get("metadata") is None else sent["metadata"]
    if isinstance(metadata, dict) and (metadata or id_keys(tuple(sent))) and (ids := ids_in(metadata | sent)):
        fields = {key: value for key, value in fields.items() if key not in ids} | {"metadata": metadata | ids}
    return fields


@lru_cache(maxsize=256)
def id_keys(keys: tuple[str, ...]) -> list[tuple[str, list[str]]]:
    """List `session_id` and `user_id`, each with the keys that spell it otherwise."""
    by_fold = {folded(key).removeprefix("metadata").removeprefix("attributes"): key for key in keys}
    found = ((name, [by_fold[each] for each in spellings if each in by_fold]) for name, spellings in _IDS.items())
    return [(name, some) for name, some in found if some and some != [name]]


def ids_in(metadata: Json) -> Json:
    """Find the `session_id` and `user_id` that metadata has only under another name."""
    found = {}
    for name, keys in id_keys(tuple(metadata)):
        ids = [text for key in keys if (text := _id_text(metadata[key]))]
        if ids and not _id_text(metadata.get(name)) and not isinstance(metadata.get(name), dict | list):
            found[name] = ids[0]
    return found


def fitting(field: str, key: str, value: object) -> list[Any] | None:
    """Give a value as the field `steps` or `tools`, or None if it is other data."""
    if folded(key) == "toolscalled" and isinstance(value, list):
        value = list(map(spelt_as_step, value))
    return value if isinstance(value, list) and FITS[field](value) else None


def task_text(*texts: str) -> str:
    """Join Alpaca's instruction and what it is to be applied to."""
    return "\n\n".join(text for text in texts if text.strip())


def with_history(question: str, history: object) -> list[Any] | None:
    """Put messages, or pairs of a question and its answer, before a question. None if the history is neither."""
    if not isinstance(history, list) or not history:
        return None
    asked = {"role": "user", "content": question}
    if holds_messages(history):
        said = read_messages(history, strict=False)
        has_it = said and (said[-1].role, said[-1].text.strip()) == ("user", question.strip())
        return history if has_it else [*history, asked]
    if not all(isinstance(pair, list) and list(map(type, pair)) == [str, str] for pair in history):
        return None
    turns = (zip(("user", "assistant"), pair, strict=True) for pair in history)
    return [*({"role": role, "content": text} for turn in turns for role, text in turn), asked]


def with_system(given: Any, key: str, prompt: object, *, is_task: bool) -> Json | None:
    """Put a system prompt before an input. None if it is no prompt, or the messages have their own.

    `system` may as well name the bot, so beside a text it counts only in a task: Alpaca's, or a model's request.
    """
    if not _is_prompt(prompt):
        return None
    if isinstance(given, str):
        return {"messages": [{"role": "user", "content": given}], "system": prompt} if is_task else None
    own = [message.text.strip() for message in read_messages(given, strict=False) if message.role == "system"]
    if own and not (key == "instructions" and isinstance(prompt, str) and prompt.strip() not in own):
        return None
    if is_request(given) and not any(given.get(each) for each in SYSTEM_KEYS):
        return {name: value for name, value in given.items() if name not in SYSTEM_KEYS} | {"system": prompt}
    return {"messages": [given], "system": prompt, "tools": given.get("tools") if is_request(given) else None}


def is_request(value: object) -> bool:
    return isinstance(value, dict) and "role" not in value and not value.keys().isdisjoint(_IN_A_REQUEST)


@lru_cache(maxsize=256)
def _meant(keys: tuple[str, ...]) -> dict[str, str]:
    """Find the key of each thing that may stand beside an input. Its own name wins."""
    found = {_MEANINGS[folded(key)]: key for key in reversed(keys) if folded(key) in _MEANINGS}
    return {name: name if name in keys else key for name, key in found.items()}


def _with_turn(fields: Json, keys: dict[str, str]) -> Json:
    for name in FITS.keys() & keys.keys():
        if (found := fitting(name, keys[name], _opened(fields[keys[name]]))) is not None:
            del fields[keys[name]]
            fields[name] = found
    if fields.get("input") is None and (key := _key_of_messages(fields, keys)):
        fields["input"] = fields.pop(key)
    if "actual_output" in keys and fields.get("output") is None:
        _from_deepeval(fields, keys)
    is_task = holds_messages(fields.get("output"))
    instruction, given = fields.get(keys.get("instruction", "")), fields.get("input")
    if isinstance(instruction, str) and instruction.strip() and isinstance(given, str | None):
        fields["input"], is_task = task_text(fields.pop(keys["instruction"]), given or ""), True
    given = fields.get("input")
    if not (given.strip() if isinstance(given, str) else holds_messages(given)):
        return fields
    if isinstance(given, str) and (key := keys.get("history")) and (told := with_history(given, _opened(fields[key]))):
        fields["input"] = told
        del fields[key]
    if (key := keys.get("system")) and (request := with_system(fields["input"], key, fields[key], is_task=is_task)):
        fields["input"] = request
        del fields[key]
    return fields


def _from_deepeval(fields: Json, keys: dict[str, str]) -> None:
    for name, meaning in (
        ("output", "actual_output"),
        ("reference", "expected_output"),
        ("context", "retrieval_context"),
    ):
        value = fields.get(keys.get(meaning, ""))
        texts = value if name == "context" and isinstance(value, list) else [value]
        if value and not fields.get(name) and all(isinstance(text, str) for text in texts):
            fields[name] = fields.pop(keys[meaning])


def _key_of_messages(fields: Json, keys: dict[str, str]) -> str | None:
    """Find the messages by their key's name, or as the only list of them, such as DeepEval's `turns`."""
    lists = [key for key, value in fields.items() if isinstance(value, list) and holds_messages(value)]
    others = [key for key in lists if key not in _NO_INPUT and key not in keys.values()]
    return next((key for key in MESSAGE_KEYS if key in lists), others[0] if len(others) == 1 else None)


def _is_prompt(value: object) -> bool:
    if isinstance(value, list):
        return bool(value) and all(map(_is_prompt, value))
    if isinstance(value, dict):
        return bool(value.keys() & {"parts", "text", "content", "cachePoint"})
    return isinstance(value, str) and bool(value.strip())


def _opened(value: object) -> object:
    return from_json(value) if isinstance(value, str) and value.lstrip().startswith("[") else value


def _id_text(value: object) -> str:
    if isinstance(value, float):
        return str(value).removesuffix(".0") if math.isfinite(value) else ""
    return str(value).strip() if isinstance(value, str | int) else ""
