"""Text that Postgres and the model SDKs can take."""

import math
import re
import unicodedata
from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, StringConstraints

from judgeforge_core.domain.errors import InputError

MAX_NESTING = 50
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[^\W{_UNSPACED}]{{1,40}}|[{_UNSPACED}]")
_WORD_OR_PAIR = re.compile(rf"([^\W{_UNSPACED}]{{1,40}})|(?=([{_UNSPACED}]{{1,2}})).")
_ASCII_WORD = re.compile(r"[a-z0-9_]{1,40}")  # the same words, in a third of the time
# Accents, and the optional vowel points of Hebrew and Arabic. The marks of Hindi, Thai and Japanese make other words,
# and so do those of the Cyrillic letters short i, short u and yi.
_ACCENT = re.compile(
    "[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u064b-\u0652\u0670]"
    "(?<!\u0438\u0306)(?<!\u0443\u0306)(?<!\u0456\u0308)"
)
# Unicode does not take these letters apart.
_PLAIN_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "\u0131": "i", "æ": "ae", "œ": "oe"}


def clean(text: str) -> str:
    """Replace NUL and lone surrogates with U+FFFD."""
    return text.replace("\0", "\ufffd") if text.isascii() else _UNSTORABLE.sub("\ufffd", text)


def clean_all(value: Any, depth: int = 0) -> Any:
    """`clean` every string in a JSON-like value, keys included."""
    if isinstance(value, str):
        return clean(value)
    if depth > MAX_NESTING:
        raise InputError(f"nested deeper than the limit of {MAX_NESTING} levels")
    if isinstance(value, dict):
        return {clean_all(key): clean_all(child, depth + 1) for key, child in value.items()}
    if isinstance(value, list | tuple):
        return [clean_all(child, depth + 1) for child in value]
    return value


def assignments(option: str, given: Sequence[str] | None) -> dict[str, str]:
    """Read the values of an option that is written A=B."""
    if wrong := [each for each in given or () if "=" not in each]:
        raise InputError(f"{option} is written with an equals sign, as A=B, not as '{shorten(clean(wrong[0]))}'.")
    return {left.strip(): right.strip() for left, _, right in (clean(each).partition("=") for each in given or ())}


def shorten(text: str, length: int = 120) -> str:
    """Cut a text to one line of at most `length` characters."""
    line = " ".join(text[: length * 4].split())
    return line if len(line) <= length else line[: length - 1] + "…"


def _printable(name: str) -> str:
    if not name.isprintable():
        raise ValueError("a name cannot hold line breaks or control characters")
    return name


Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=100),
    BeforeValidator(lambda name: clean_all(name)),
    AfterValidator(_printable),
]


def name_key(name: str) -> str:
    """Fold a name, so that those that differ only in letter case or outer spaces are one."""
    return unicodedata.normalize("NFC", clean(name)).strip().casefold()


def fold(text: str) -> str:
    """Drop what search ignores: letter case and accents."""
    if text.isascii():
        return text.lower()
    bare = _ACCENT.sub("", unicodedata.normalize("NFD", text).casefold())
    for letter, plain in _PLAIN_LETTERS.items():
        bare = bare.replace(letter, plain)
    return unicodedata.normalize("NFC", bare)


def words(text: str) -> list[str]:
    """List the distinct words that search matches. Scripts without spaces match by character."""
    folded = fold(text)
    return list(dict.fromkeys((_ASCII_WORD if folded.isascii() else _WORD).findall(folded)))


def phrase_words(text: str) -> list[str]:
    """As `words`, but in scripts without spaces each character goes with the next, so that only neighbours match."""
    if text.isascii():
        return words(text)
    return list(dict.fromkeys(word or pair for word, pair in _WORD_OR_PAIR.findall(fold(text))))


def around(text: str, wanted: Sequence[str], length: int) -> str:
    """Cut a text to one line that shows the first place where it has one of these folded words."""
    line = " ".join(unicodedata.normalize("NFC", text).split())
    pattern = rf"(?<![^\W{_UNSPACED}](?![{_UNSPACED}]))(?:{'|'.join(map(re.escape, wanted))})"
    found = re.search(pattern, fold(line))
    if not found or len(line) <= length:
        return shorten(line, length)
    # Folding lengthens some letters, such as ß, and drops some marks.
    place = bisect(list(accumulate(len(fold(letter)) for letter in line)), found.start())
    start = max(place - length // 4, 0)
    return shorten(f"…{line[start:]}" if start else line, length)


def word_matches(text: str) -> list[re.Match[str]]:
    """Find each word of a text in its place."""
    return list(_WORD.finditer(text))


def is_unspaced(text: str) -> bool:
    """Tell whether a text is wholly in a script without spaces."""
    return re.fullmatch(f"[{_UNSPACED}]+", text) is not None


class WrittenNumber(float):
    """A number of a JSON text whose digits a float would not give back, such as 4.50."""

    __slots__ = ("digits",)
    digits: str


def read_decimal(digits: str) -> float:
    """Read a JSON number so that it keeps its digits in a text field. For a reader's `parse_float`."""
    number = float(digits)
    if repr(number) == digits or not math.isfinite(number):
        return number
    written = WrittenNumber(number)
    written.digits = digits
    return written


def djb2(text: str) -> str:
    """A short hash of the code points, for people to compare. It is not an identity."""
    value = 5381
    for character in text:
        value = (value * 33 + ord(character)) & 0xFFFFFFFF
    return f"{value:08x}"
