"""What stays of an item's metadata once its text has expired."""

import hashlib
import json
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.items import EXPIRED, Item
from judgeforge_core.domain.masking.finding import PLACEHOLDER, find

# A user or a conversation must still count once, and erasure must still find it.
ID_KEYS = ("user_id", "session_id")
# The scorecard breaks its figures down by these.
BUCKET_KEYS = ("bucket", "label")
LONGEST_NAME, MOST_WORDS = 60, 4
MOST_VALUES = 25  # of a key that is not known to hold categories
FEW_VALUES = 5
# What such a key holds is a person's, or free text, however often it recurs.
_PERSONAL_KEY = re.compile(
    r"(^|[^a-z])(notes?|comments?|remarks?|text|message|description|summary|query|question|e?mail|(tele)?phone|tel|fax"
    r"|mobile|addr|address|street|zip|post(al)?.?code|(ship|bill|deliver).?to|ip|iban|card|secret|password|dob|surname"
    r"|birth.?(day|date)|customer|user|contact|recipient)$|^name$|(user|customer|client|first|last|full).?name$"
)
_CATEGORY_KEY = re.compile(
    r"(^|[^a-z])(topic|intent|category|language|lang|locale|plan|tier|segment|channel|platform|country|region|market"
    r"|product|department|difficulty|model|version|release|variant|experiment|environment|env)$"
)
_NUMBER_OR_ADDRESS = re.compile(r"\d(?:\D?\d){6}|(?:\d+\.){3}\d|^\d+\w?,? \w+ \w")


class ValueUse(NamedTuple):
    """How some of the items that have one value of a key are spread."""

    items: int
    people: int  # users, or else conversations, or else items
    first: datetime
    last: datetime


def holds_categories(key: str, uses: Sequence[ValueUse]) -> bool:
    """Tell whether an automatic segment plainly sorts items into kinds. `uses` has an entry for each of its values."""
    words = _words(key)
    if _PERSONAL_KEY.search(words) or 2 * sum(use.items > 1 for use in uses) < len(uses):
        return False
    is_shared = 2 * sum(use.people > 1 for use in uses) > len(uses)
    if _CATEGORY_KEY.search(words):
        return is_shared or len(uses) <= FEW_VALUES
    # A value that all items of its time have sorts nothing.
    in_order = sorted(uses, key=lambda use: use.first)
    are_side_by_side = any(later.first <= earlier.last for earlier, later in pairwise(in_order))
    return is_shared and are_side_by_side and len(uses) <= MOST_VALUES


@dataclass(frozen=True, kw_only=True)
class Keeping:
    """Tells a dataset's segments from its free text."""

    declared: Collection[str] = ()  # keys that someone named as segments
    categories: Collection[str] = ()  # the automatic segments that hold categories
    patterns: tuple[str, ...] = ()  # the dataset's own, for masking

    def keeps(self, tag: str) -> bool:
        key, _, value = tag.partition("=")
        if key in ID_KEYS or key in self.declared:
            return True
        if value in ("true", "false"):
            return not _would_be_masked(key, "", self.patterns)
        return (key in self.categories or key in BUCKET_KEYS) and _is_category(key, value, self.patterns)

    def metadata(self, given: dict[str, Any]) -> dict[str, Any]:
        kept = self._kept("", given) or {}
        kept |= {key: given[key] for key in ID_KEYS if key in given}
        if given.get("error") and "error" not in kept:  # the turn still counts as a bot's error
            kept["error"] = EXPIRED
        return kept

    def _kept(self, key: str, value: Any) -> Any:
        """Give what stays of a value, or None. Keys join as in `Item.tags`."""
        if isinstance(value, dict):
            children = {name: self._kept(f"{key}.{name}" if key else name, child) for name, child in value.items()}
            return {name: child for name, child in children.items() if child is not None} or None
        if isinstance(value, list):
            return [kept for child in value if (kept := self._kept(key, child)) is not None] or None
        written = value.strip() if isinstance(value, str) else json.dumps(value)
        return value if self.keeps(f"{key}={written}") else None


def _is_category(key: str, value: str, patterns: tuple[str, ...]) -> bool:
    if len(value) > LONGEST_NAME or len(value.split()) > MOST_WORDS or "@" in value:
        return False
    if _NUMBER_OR_ADDRESS.search(value) and not _CATEGORY_KEY.search(_words(key)):
        return False
    return not (_would_be_masked(value, key, patterns) or _would_be_masked(key, "", patterns))


@lru_cache(maxsize=4096)
def _would_be_masked(text: str, label: str, patterns: tuple[str, ...]) -> bool:
    try:
        return bool(PLACEHOLDER.search(text)) or any(each.is_sure for each in find(text, patterns, label))
    except InputError:  # a slow pattern must not hold expiry up
        return True


def _words(key: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", key).lower()


def answer_digest(item: Item) -> bytes:
    """Hash what `Item.same_answer` compares."""
    steps = item.model_dump(include={"steps"}).get("steps") or None
    return hashlib.sha256(json.dumps([item.input, item.output, item.output_b, steps], sort_keys=True).encode()).digest()
