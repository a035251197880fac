"""Replace personal values by placeholders: the same value by the same one, in all that is masked together."""

import json
import re
from collections import Counter
from collections.abc import Callable
from typing import Any, TypeVar, cast

from judgeforge_core.domain.items import Item
from judgeforge_core.domain.masking.card_details import is_code_key
from judgeforge_core.domain.masking.finding import PLACEHOLDER, find
from judgeforge_core.domain.masking.found import Found
from judgeforge_core.domain.masking.rule import Masking
from judgeforge_core.domain.messages import Step, from_json
from judgeforge_core.domain.text import clean

T = TypeVar("T")
Change = Callable[[str, str], str]  # of a text, given the key under which it stands

# What more metrics see comes first, so that an edit of the reference does not renumber the answer.
_FIELDS = ("input", "steps", "output", "output_b", "reference", "context", "tools", "metadata", "group")
# The words that give messages and steps their shape. No pattern may take them.
_SHAPE = frozenset(
    {"role", "content", "type", "text", "name", "id", "function", "arguments", "result", "error", "tool_calls"}
    | {"tool_call_id", "image_url", "url", "user", "assistant", "system", "tool", "session_id", "user_id"}
)
_JSON_TOKEN = re.compile(r'("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|-?[0-9][0-9.eE+-]*')
_MONTH = re.compile(r"\d\d? ?[/.-] ?\d{2,4}")  # a card's expiry, which is also part of other dates
_ROUNDS = 4  # a placeholder can lay bare a value that was glued to the one that it replaced
_MOST_REPEATED_SECRETS = 20


class Masker:
    """Masks one item, or whatever else is read together. Masking the result again changes nothing.

    For a judge, values are numbered: `<EMAIL_1>`. `for_storage` gives each a keyed token instead, since the turns
    of a conversation and the spans of a trace arrive apart, and must agree without knowing of each other.
    """

    def __init__(self, rule: Masking, *, for_storage: bool = False) -> None:
        self._rule, self._for_storage = rule, for_storage
        self._found: dict[tuple[str, str], list[Found]] = {}
        self._phones: set[str] = set()  # their tokens
        self._secrets: dict[str, None] = {}
        self._taken: set[str] = set()
        self._counts: Counter[str] = Counter()
        self._placeholders: dict[tuple[str, str], str] = {}
        self._originals: dict[str, str] = {}
        self._has_work = False

    def item(self, item: Item) -> Item:
        """Mask all but its id, which no judge is sent."""
        if not self._rule.is_on:
            return item
        fields = {name: value for name in _FIELDS if (value := getattr(item, name))}
        masked = self.value(fields)
        return item if masked is fields else item.model_copy(update=masked)

    def value(self, given: T) -> T:
        """Mask a text, or texts and numbers in lists and dicts. Gives the same object if nothing is personal."""
        if not self._rule.is_on:
            return given
        _changed(given, self._survey)
        return cast(T, _changed(given, self._mask)) if self._has_work else given

    def restored(self, text: str) -> str:
        """Put the values back into a reply to what was masked."""
        return PLACEHOLDER.sub(lambda match: self._originals.get(match[0], match[0]), text)

    def _survey(self, text: str, label: str) -> str:
        """Note the placeholders that are there already, and the values that may come again without their cue."""
        if "<" in text:
            for match in PLACEHOLDER.finditer(text):
                self._taken.add(match[0])
                self._has_work |= bool(match[2]) and not self._for_storage
                if match[1] == "PHONE" and match[2]:
                    self._phones.add(match[2])
        for each in self._find(text, label):
            self._has_work |= each.is_sure or bool(self._phones)
            if each.kind == "PHONE" and each.is_sure:
                self._phones.add(self._rule.token("PHONE", each.value))
            elif each.kind == "SECRET" and _is_distinctive(each.value) and len(self._secrets) < _MOST_REPEATED_SECRETS:
                self._secrets[each.value] = None
        return text

    def _find(self, text: str, label: str) -> list[Found]:
        if (text, label) not in self._found:
            self._found[text, label] = [] if text in _SHAPE else find(text, self._rule.patterns, label)
        return self._found[text, label]

    def _mask(self, text: str, label: str) -> str:
        if "<" in text and not self._for_storage:
            text = PLACEHOLDER.sub(lambda m: self._numbered(m[1], m[2], m[0]) if m[2] else m[0], text)
        for _ in range(_ROUNDS):
            found = [each for each in self._find(text, label) if self._is_personal(each)]
            for secret in (secret for secret in self._secrets if secret in text):
                again = re.finditer(rf"(?<![\w<]){re.escape(secret)}(?!\w)", text)
                found += [Found(*match.span(), "SECRET", secret) for match in again]
            if not found:
                break
            pieces, place = [], 0
            for each in _joined(found, text):
                pieces += [text[place : each.start], self._placeholder(each, text[each.start : each.end])]
                place = each.end
            text = "".join([*pieces, text[place:]])
        return text

    def _is_personal(self, found: Found) -> bool:
        return found.is_sure or self._rule.token(found.kind, found.value) in self._phones

    def _placeholder(self, found: Found, written: str) -> str:
        token = self._rule.token(found.kind, found.value)
        return f"<{found.kind}_{token}>" if self._for_storage else self._numbered(found.kind, token, written)

    def _numbered(self, kind: str, token: str, written: str) -> str:
        while (kind, token) not in self._placeholders:
            self._counts[kind] += 1
            if (placeholder := f"<{kind}_{self._counts[kind]}>") not in self._taken:
                self._placeholders[kind, token], self._originals[placeholder] = placeholder, written
        return self._placeholders[kind, token]


def _is_distinctive(secret: str) -> bool:
    return len(secret) >= 6 and not secret.isalpha() and not _MONTH.fullmatch(secret)


def _joined(found: list[Found], text: str) -> list[Found]:
    """Put them in order, and make one of those that overlap. Of equal ones, a known kind goes before a pattern."""
    joined: list[Found] = []
    for each in sorted(found, key=lambda each: (each.start, -each.end, each.kind == "CUSTOM")):
        if not joined or each.start >= joined[-1].end:
            joined.append(each)
        elif each.end > joined[-1].end:
            last = joined[-1]
            joined[-1] = last._replace(end=each.end, value=last.value[-500:] + text[last.end : each.end])
    return joined


def _changed(given: Any, change: Change, label: str = "") -> Any:
    if isinstance(given, str):
        return _changed_text(given, change, label)
    if isinstance(given, dict):
        changed: dict[Any, Any] = {}
        for key, value in given.items():
            name = _changed(key, change)
            while name in changed:  # two spellings of one value, as keys
                name = f"{name}'"
            changed[name] = _changed(value, change, key if isinstance(key, str) else "")
        return changed
    if isinstance(given, list | tuple):
        return [_changed(each, change, label) for each in given]
    if isinstance(given, Step):
        return Step.model_construct(**_changed(dict(given), change))
    is_long_enough = type(given) is int and (given > 999 or (given > 99 and is_code_key(label)))
    if is_long_enough or (isinstance(given, float) and given.is_integer() and given > 1e9):
        digits = str(int(given))
        return given if (masked := change(digits, label)) == digits else masked
    return given


def _changed_text(text: str, change: Change, label: str) -> str:
    """In JSON, change each string and number by itself. It then stays JSON, and all else stays as it was written."""
    if not text.lstrip().startswith(("{", "[", '"')) or from_json(text) is text:
        return change(text, label)

    def token(match: re.Match[str]) -> str:
        nonlocal label
        value = from_json(match[1] or match[0])
        masked = _changed(value, change, "" if match[2] else label)
        if match[2]:
            label = value
        if masked == value:
            return match[0]
        return clean(json.dumps(masked, ensure_ascii=match[0].isascii())) + (match[2] or "")

    return _JSON_TOKEN.sub(token, text)
