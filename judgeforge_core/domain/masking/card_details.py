"""Find a card's security code and its expiry date."""

import re
from collections.abc import Iterable, Iterator

from judgeforge_core.domain.masking.found import Found

_REACH = 60  # characters on either side of a card's number
_CODE_NAMES = r"(?:(?<![a-z])(?:cv[vcn]2?|csc)|security[ _]?code|sicherheitscode|prüf(?:ziffer|nummer)|cryptogramme)"
_CODE_HINTS = ("cv", "csc", "security", "sicherheit", "prüf", "crypto")
_IS = r"(?: (?:is|was|ist|lautet|est))?[ .:=#*\"'()-]{0,5}"
_CODE = re.compile(rf"{_CODE_NAMES}(?: code| number)?{_IS}([0-9]{{3,4}})(?![0-9])", re.IGNORECASE)
_CODE_KEY = re.compile(rf"{_CODE_NAMES}$", re.IGNORECASE)
_MONTH = r"((?:0?[1-9]|1[0-2]) ?[/.-] ?(?:20)?[0-9]{2})(?![0-9]|[/.:-][0-9])"
_DATE_NAMES = (
    r"(?<![a-z])(?:exp[a-z]{0,8}|valid(?: thru| through| until| to)?|gültig bis|ablauf[a-z]{0,5})(?:[ _.]{1,2}date)?"
)
_DATE = re.compile(rf"{_DATE_NAMES}(?: on| in| le| en)?{_IS}{_MONTH}", re.IGNORECASE)
_DATE_KEY = re.compile(rf"{_DATE_NAMES}$", re.IGNORECASE)
# Without a word, only a slash tells the date from a price.
_RIGHT_AFTER = re.compile(
    rf"[\s,;|(]{{1,4}}(?=[0-9]{{1,2}} ?/){_MONTH}(?:[\s,;|]{{1,3}}([0-9]{{3,4}})(?![\w/.,:-]?\w))?"
)


def is_code_key(label: str) -> bool:
    return bool(_CODE_KEY.search(label[-40:]))


def named(text: str, label: str) -> Iterator[Found]:
    """Find those that a word or their key gives away."""
    if label and len(text) < 10:
        is_code = text.isdigit() and is_code_key(label)
        if is_code or (re.fullmatch(_MONTH, text) and _DATE_KEY.search(label[-40:])):
            yield Found(0, len(text), "SECRET", text)
    lower = text.lower()
    if any(hint in lower for hint in _CODE_HINTS):
        yield from (Found(*match.span(1), "SECRET", match[1]) for match in _CODE.finditer(text))


def beside(text: str, cards: Iterable[Found]) -> Iterator[Found]:
    for card in cards:
        for match in _DATE.finditer(text, max(card.start - _REACH, 0), card.end + 2 * _REACH):
            if match.start() < card.end + _REACH:
                yield Found(*match.span(1), "SECRET", match[1])
        if after := _RIGHT_AFTER.match(text, card.end):
            yield from (Found(*after.span(group), "SECRET", after[group]) for group in (1, 2) if after[group])
