"""What stays of an item's metadata once its text has expired."""

import hashlib
import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from judgeforge_core.domain.items import EXPIRED, Item

# A user or a conversation must still count once, and erasure must still find it.
ID_KEYS = ("user_id", "session_id")
# The scorecard breaks its figures down by these.
BUCKET_KEYS = ("bucket", "label")
LONGEST_NAME, MOST_WORDS = 60, 4
# What such a key holds is a person's, or free text, however often it recurs.
_PERSONAL_KEY = re.compile(
    r"(^|[^a-z])(notes?|comments?|remarks?|text|message|description|summary|query|question|e?mail|phone|address|ip|iban"
    r"|secret)$|^name$|(user|customer|client|first|last|full).?name$"
)


@dataclass(frozen=True, kw_only=True)
class Keeping:
    """Tells a dataset's segments from its free text."""

    declared: Collection[str] = ()  # keys that someone named as segments
    recurring: Collection[str] = ()  # keys that were chosen as segments by their values, most of which recur

    def keeps(self, tag: str) -> bool:
        key, _, value = tag.partition("=")
        if key in ID_KEYS or key in self.declared or value in ("true", "false"):
            return True
        is_name = len(value) <= LONGEST_NAME and len(value.split()) <= MOST_WORDS and "@" not in value
        return is_name and (key in self.recurring or key in BUCKET_KEYS) and not _PERSONAL_KEY.search(key.lower())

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


def answer_digest(item: Item) -> bytes:
    """Hash what `Item.same_answer` compares."""
    steps = item.model_dump(include={"steps"}).get("steps") or None
    return hashlib.sha256(json.dumps([item.input, item.output, item.output_b, steps], sort_keys=True).encode()).digest()
