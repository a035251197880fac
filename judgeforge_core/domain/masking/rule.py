"""Whether and by which patterns text is masked, and the keyed stand-ins of what is stored masked."""

import hmac
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.masking.finding import TOKEN_LENGTH, find
from judgeforge_core.domain.regexes import compiled
from judgeforge_core.domain.text import clean, shorten

MAX_PATTERNS = 20
MAX_PATTERN_CHARACTERS = 500
_PSEUDONYM = re.compile(r"masked-[0-9a-f]{24}")
# A trace's id or one that JudgeForge made, in which a dataset's pattern would match only by chance.
_MADE_ID = re.compile(r"[0-9a-f]{32}|(?=\d*[a-f])[0-9a-f]{16,20}(?:-\d+)?")
_HARD_TEXTS = tuple(f"{piece * 200}\n!" for piece in ("a", "A", "1", " ", "a1", "a ", "1-"))


@dataclass(frozen=True)
class Masking:
    is_on: bool = True
    patterns: tuple[str, ...] = ()
    key: bytes = field(default=b"", repr=False, compare=False)  # empty until something is stored masked

    def __or__(self, other: "Masking") -> "Masking":
        """Mask what either masks."""
        patterns = tuple(dict.fromkeys(self.patterns + other.patterns))
        return Masking(self.is_on or other.is_on, patterns, self.key or other.key)

    def covers(self, other: "Masking") -> bool:
        return (self | other) == self

    def token(self, kind: str, value: str) -> str:
        """Stand for a value in storage, alike in every item, span and process."""
        return _digest(self.key, f"{kind}:{value}")[:TOKEN_LENGTH]

    def item_id(self, given: str) -> str:
        """Give the id under which an item is stored masked: a pseudonym, if the id itself is personal."""
        if not self.is_on or _PSEUDONYM.fullmatch(given):
            return given
        found = find(given, () if _MADE_ID.fullmatch(given) else self.patterns)
        return pseudonym(self.key, given) if any(each.is_sure for each in found) else given


OFF = Masking(is_on=False)


def pseudonym(key: bytes, item_id: str) -> str:
    return f"masked-{_digest(key, item_id)[:24]}"


def checked_patterns(given: Sequence[str]) -> tuple[str, ...]:
    """Drop repeats. Raises `InputError` for a pattern that is broken, matches nothing in particular, or is slow."""
    patterns = tuple(dict.fromkeys(given))
    if len(patterns) > MAX_PATTERNS:
        raise InputError(f"A dataset has at most {MAX_PATTERNS} mask patterns.")
    for pattern in patterns:
        if len(pattern) > MAX_PATTERN_CHARACTERS or clean(pattern) != pattern:
            raise InputError(f"A mask pattern is plain text of at most {MAX_PATTERN_CHARACTERS} characters.")
        compiled(pattern)
        for text in _HARD_TEXTS:
            find(text, [pattern])
        if compiled(pattern).fullmatch(""):
            raise InputError(f"The mask pattern '{shorten(pattern, 60)}' matches an empty text. Use + in place of *.")
    return patterns


def _digest(key: bytes, text: str) -> str:
    return hmac.digest(key, text.encode(errors="replace"), "sha256").hex()
