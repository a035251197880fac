"""Find IBANs, card numbers and phone numbers, and leave order numbers, dates and prices alone.

Every expression has a bounded length, so the time is linear. `label` is the key under which the text stands.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from judgeforge_core.domain.masking import cues
from judgeforge_core.domain.masking.found import Found

_START = r"(?<![A-Za-z0-9])(?<![0-9][-./:])"
_END = r"(?![A-Za-z0-9]|[-.:/][0-9])"
_IBAN_START = r"[A-Za-z]{2}(?=[ 0-9][0-9])(?:(?<![A-Za-z0-9]..)|(?<=(?:IBAN|iban|Iban)..)) ?[0-9]{2}"
_IBAN = re.compile(rf"{_IBAN_START}(?:[ -]{{0,2}}[A-Za-z0-9]){{11,31}}")
_LIKE_AN_IBAN = re.compile(
    rf"{_IBAN_START}(?:[ -]?[A-Za-z]{{4}})?(?:[ -]?(?=[A-Za-z]{{0,3}}[0-9])[A-Za-z0-9]{{4}}){{2,8}}"
    r"(?:[ -]?[0-9]{1,3})?[A-Za-z0-9]{0,8}"
)
_LIKE_A_CARD = re.compile(rf"(?=[0-9]){_START}(?:[0-9]{{12,20}}|[0-9]{{4}}(?:[ .-][0-9]{{3,6}}){{2,3}})(?![A-Za-z0-9])")
_CARD = re.compile(rf"(?=[2-6]){_START}(?:[0-9]{{13,19}}|[0-9]{{4}}(?:[ .-]{{1,3}}[0-9]{{3,8}}){{2,4}})(?![A-Za-z0-9])")
_TWELVE_DIGITS = re.compile(r"[0-9](?:[ .-]?[0-9]){11}")
_ISSUED = re.compile(r"4(?:\d{12}|\d{15}|\d{18})|(?:5\d|2[2-7])\d{14}|3[47]\d{13}|3[0689]\d{12}|(?:35|6\d)\d{14,17}")
_PHONE = re.compile(
    rf"(?=[+(]|0 ?[0-9]{{2}}|0[1-9][ .-]|1?[ .-]?\(?[2-9][0-9]{{2}})(?! ){_START}"
    r"\(?\+? ?[0-9](?:[ ()./-]{0,3}[0-9]){6,19}|\+[0-9]{8,15}"
)
_GROUPS_BEFORE = re.compile(r"(?<![0-9])([0-9]{4} )?[0-9]{4} $")
_GROUP_AFTER = re.compile(r" [0-9]{2,4}(?![0-9/.:])")
_PHONE_END = re.compile(rf"{_END}|(?=x[0-9]|ext)")
_US = re.compile(r"(?:1[ .-]?)?(?:\([2-9]\d\d\)[ -]?\d{3}[ .-]?|[2-9]\d\d[ ./-]\d{3}[ .-])\d{4}")
_US_LOOSE = re.compile(r"1?[2-9]\d{9}")
_US_LOCAL = re.compile(r"[2-9]\d\d[ .-]\d{4}")
_AREA_CODE_FIRST = re.compile(
    r"\(?0 ?[1-9]\d{1,4}\)?[ /-]{1,3}\d[\d -]+|\(0[1-9]\d{1,4}\)\d[\d -]+|0[1-9](?:[ .-]\d\d){4}"
)
_SHORT_PREFIX = re.compile(r"0[1-9][ -]\d{8}|0[1-9](?:[ -]\d{4}){2}")
_ZIP_CODE = re.compile(r"\d{5}-\d{4}")
_MOBILE = re.compile(r"07\d{9}|01[567]\d{8,9}")
_DATE_OR_AMOUNT = re.compile(r"\d\d?[./-]\d\d?[./-]\d{2,4}(?: |$)|\d{4}-\d\d-\d\d(?: |$)|\+? ?[\d ]+\.\d\d?$")
_GROUP = re.compile(r"[A-Za-z0-9]+")
# These write a zero before the area code at home, where their numbers cannot be told apart.
_WITH_A_ZERO = (33, 44, 49)

Reader = Callable[[str, int, int, str], Found | None]


def ibans(text: str, label: str) -> Iterator[Found]:
    return _scan(_IBAN, _iban, text, label)


def cards(text: str, label: str) -> Iterator[Found]:
    return _scan(_CARD, _card, text, label)


def mistyped_ibans(text: str, label: str) -> Iterator[Found]:
    """One wrong digit leaves the others as telling, so what is called an IBAN needs no check digit."""
    if "iban" not in f"{label} {text}".lower():
        return
    for match in _LIKE_AN_IBAN.finditer(text):
        if cues.announce_an_iban(cues.before(text, *match.span(), label)):
            yield Found(*match.span(), "IBAN", "".join(_GROUP.findall(match[0])).upper())


def mistyped_cards(text: str, label: str) -> Iterator[Found]:
    if not _TWELVE_DIGITS.search(text):
        return
    for match in _LIKE_A_CARD.finditer(text):
        if cues.announce_a_card(cues.before(text, *match.span(), label)):
            yield Found(*match.span(), "CARD", _digits(match[0]))


def phones(text: str, label: str) -> Iterator[Found]:
    return _scan(_PHONE, _phone, text, label)


def _scan(candidates: re.Pattern[str], read: Reader, text: str, label: str) -> Iterator[Found]:
    """A candidate may run on into the next number or word, so its last groups are dropped until it reads."""
    place = 0
    while match := candidates.search(text, place):
        start = match.start()
        ends = [group.end() for group in _GROUP.finditer(text, start, match.end())]
        readings = (read(text, start, end, label) for end in reversed(ends) if end - start >= 7)
        if found := next(filter(None, readings), None):
            yield found
        place = found.end if found else ends[0]


def _iban(text: str, start: int, end: int, label: str) -> Found | None:
    compact = text[start:end].replace(" ", "").replace("-", "").upper()
    if len(compact) < 15 or _GROUP.match(text, end, end + 1) or not _is_iban(compact):
        return None
    return Found(start, end, "IBAN", compact)


@lru_cache(maxsize=1024)
def _is_iban(compact: str) -> bool:
    from stdnum import iban

    return bool(iban.is_valid(compact, check_country=False))


def _card(text: str, start: int, end: int, label: str) -> Found | None:
    digits = _digits(text[start:end])
    if not _ISSUED.fullmatch(digits) or not _passes_luhn(digits) or _is_within_groups(text, start, end):
        return None
    if len(digits) == end - start and cues.rule_out_a_card(cues.before(text, start, end, label)):
        return None
    return Found(start, end, "CARD", digits)


@lru_cache(maxsize=1024)
def _passes_luhn(digits: str) -> bool:
    from stdnum import luhn

    return bool(luhn.is_valid(digits))


def _phone(text: str, start: int, end: int, label: str) -> Found | None:
    written = text[start:end]
    if not _PHONE_END.match(text, end) or not (reading := _read_phone(written)):
        return None
    number, is_plainly_one = reading
    if "+" in written:
        return Found(start, end, "PHONE", number)
    if written[-2] == " " or _is_within_groups(text, start, end):
        return None
    is_sure = cues.is_phone(cues.before(text, start, end, label), looks_like_one=is_plainly_one)
    return Found(start, end, "PHONE", number, is_sure)


@lru_cache(maxsize=4096)
def _read_phone(written: str) -> tuple[str, bool] | None:
    """Give the number in one spelling, and tell whether its form alone says that it is a phone number."""
    digits = _digits(written)
    is_bare = digits == written
    if _DATE_OR_AMOUNT.match(written) or written.count("(") != written.count(")"):
        return None
    if "+" in written:
        return (number, True) if (number := _international(digits, strictly=False)) else None
    if digits.startswith("00"):
        number = _international(digits[2:], strictly=True)
        return (number, not is_bare or number.startswith("0")) if number else None
    if digits.startswith("0"):
        if not 8 <= len(digits) <= 13 or (len(digits) > 11 and not _international(f"49{digits[1:]}", strictly=True)):
            return None
        if _MOBILE.fullmatch(digits):
            return digits, True
        if _AREA_CODE_FIRST.fullmatch(written):
            return digits, len(digits) >= 9 and not _ZIP_CODE.fullmatch(written)
        return (digits, False) if is_bare or "." in written or _SHORT_PREFIX.fullmatch(written) else None
    if _US.fullmatch(written):
        return f"+1{digits[-10:]}", True
    if _US_LOOSE.fullmatch(digits):
        return f"+1{digits[-10:]}", False
    if _US_LOCAL.fullmatch(written):
        return digits, False
    number = _international(digits, strictly=True) if is_bare and 11 <= len(digits) <= 13 else None
    return (number, False) if number else None


def _international(digits: str, *, strictly: bool) -> str | None:
    import phonenumbers

    try:
        number = phonenumbers.parse(f"+{digits}")
    except phonenumbers.NumberParseException:
        return None
    is_whole = phonenumbers.is_possible_number_with_reason(number) == phonenumbers.ValidationResult.IS_POSSIBLE
    national = phonenumbers.national_significant_number(number)
    # German numbers may be of almost any length, and would take in the number that follows them.
    if not is_whole or len(digits) < 9 or (number.country_code == 49 and len(national) > 11):
        return None
    if strictly and not phonenumbers.is_valid_number(number):
        return None
    return f"0{national}" if number.country_code in _WITH_A_ZERO else f"+{number.country_code}{national}"


def _is_within_groups(text: str, start: int, end: int) -> bool:
    """Tell a stretch of a longer number that is written in fours, such as a tracking number."""
    before = _GROUPS_BEFORE.search(text, max(start - 10, 0), start)
    return bool(before and (before[1] or _GROUP_AFTER.match(text, end)))


def _digits(text: str) -> str:
    return "".join(filter(str.isdigit, text))
