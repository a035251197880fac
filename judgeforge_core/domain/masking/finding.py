"""Find all that is masked in one text. Most texts are done after a few cheap checks."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.masking import card_details, emails, numbers, secrets
from judgeforge_core.domain.masking.found import Found
from judgeforge_core.domain.regexes import compiled
from judgeforge_core.domain.text import shorten

PATTERN_SECONDS = 1.0  # for one pattern on one text
TOKEN_LENGTH = 16
# Numbered for a judge, or with a token of the value in storage.
PLACEHOLDER = re.compile(
    rf"<(EMAIL|PHONE|IBAN|CARD|SECRET|CUSTOM|IMAGE|FILE)_(?:([0-9a-f]{{{TOKEN_LENGTH}}})|[0-9]{{1,9}})>"
)

_ENCODED = re.compile(
    r"data:[\w.+-]{1,40}/[\w.+-]{1,80};base64,[A-Za-z0-9+/]{16,}={0,2}"
    r"|(?<![A-Za-z0-9+/])(?:(?:iVBORw0KGgo|/9j/|_9j_|R0lGOD|UklGR)(?:[A-Za-z0-9+/_-]|\\/){24,}"
    r"(?:\s{1,4}[A-Za-z0-9+/]{60,})*|[A-Za-z0-9+/]{200,})={0,2}"
)
_IMAGE = re.compile(r"data:image/|iVBORw0KGgo|/9j/|_9j_|R0lGOD|UklGR.{7}RUJQ")  # a WAV starts as a WebP does
_UUID = re.compile(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
_SOME_DIGITS = re.compile(r"[0-9](?:[ ()./-]{0,3}[0-9]){6}")
_ESCAPED_SPACE = re.compile(r"\\[nrt]")
_UNUSUAL = re.compile("[\u00a0\u2007\u2009\u202f\u2010-\u2015\u2212０-９]")
_USUAL = str.maketrans(
    "\u00a0\u2007\u2009\u202f\u2010\u2011\u2012\u2013\u2014\u2015\u2212０１２３４５６７８９", "    -------0123456789"
)


def find(text: str, patterns: Sequence[str], label: str = "") -> list[Found]:
    """List the values, which may overlap. `label` is the key under which the text stands.

    Raises `InputError` if a pattern takes too long, since the text can then be neither sent nor stored.
    """
    taken = [each.span() for each in PLACEHOLDER.finditer(text)] if "<" in text else []
    found = [each for pattern in patterns for each in _custom(pattern, text, taken)]
    # What is searched has the text's length. What was found is blanked in it, so that nothing is read twice.
    left = _blanked(text, taken)
    if "\\" in left:
        left = _ESCAPED_SPACE.sub(" \n", left)
    if not left.isascii() and _UNUSUAL.search(left):
        left = left.translate(_USUAL)

    def take(finder: Callable[[str, str], Iterable[Found]]) -> None:
        nonlocal left
        if more := list(finder(left, label)):
            found.extend(more)
            left = _blanked(left, sorted((each.start, each.end) for each in more))

    take(secrets.find)
    if len(left) > 34:
        take(_encoded)
    take(emails.find)
    take(card_details.named)
    if _SOME_DIGITS.search(left):
        if "-" in left:
            left = _UUID.sub("\0" * 36, left)
        for finder in (numbers.ibans, numbers.mistyped_ibans, numbers.cards, numbers.mistyped_cards):
            take(finder)
        take(lambda text, _: card_details.beside(text, [each for each in found if each.kind == "CARD"]))
        take(numbers.phones)
    return found


def _encoded(text: str, label: str) -> Iterator[Found]:
    """Nothing can be masked within an image or a file, so all of it goes."""
    if max(map(len, text.split()), default=0) < 28:
        return
    for match in _ENCODED.finditer(text):
        start = match[0][:2000]
        if _IMAGE.match(start):
            yield Found(*match.span(), "IMAGE", match[0])
        elif start.startswith(("data:", "UklGR")) or len(start) / 5 < sum(map(str.isupper, start)) < len(start) * 0.8:
            yield Found(*match.span(), "FILE", match[0])


def _custom(pattern: str, text: str, taken: list[tuple[int, int]]) -> list[Found]:
    """Search between the placeholders."""
    edges = [0, *(edge for span in taken for edge in span), len(text)]
    try:
        return [
            Found(*match.span(), "CUSTOM", match[0].casefold())
            for start, end in zip(edges[::2], edges[1::2], strict=True)
            for match in compiled(pattern).finditer(text, start, end, timeout=PATTERN_SECONDS)
            if match[0]
        ]
    except (TimeoutError, MemoryError):
        raise InputError(
            f"The mask pattern '{shorten(pattern, 60)}' takes too long on a text. Simplify it: avoid a repeat within "
            "a repeat."
        ) from None


def _blanked(text: str, spans: Iterable[tuple[int, int]]) -> str:
    pieces, place = [], 0
    for start, end in spans:
        if end > place:
            pieces += [text[place:start], "\0" * (end - max(start, place))]
            place = end
    return "".join([*pieces, text[place:]])
