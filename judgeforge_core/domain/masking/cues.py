"""Read what the words before a number say that it is."""

import re

_NEAR, _FAR = 40, 160  # characters
_PHONE_WORDS = (
    r"phone|\bt[eé]l\b|mobil|\bcell|\bfax|whatsapp|my number|contact number|msisdn|tel[eé]fon|handy|rufnummer"
    r"|meine nummer|festnetz|portable|mon num[eé]ro(?! d)|móvil"
)
_PHONE = re.compile(_PHONE_WORDS)
_CALLING = re.compile(
    rf"{_PHONE_WORDS}|\bcall|\bdial|\bring\b|\bsms|\btext me|\breach|contact|\bruf|anruf|rückruf|erreich"
    r"|\br?appel|\bjoindre|\bjoignable"
    r"|(?:user|session)[ .]?id $"  # so that such an id is masked in all of its items, whatever else they say
)
_CARD_WORDS = r"\b(?:credit|debit|master)?card|karte|\bcarte|\bvisa\b|\bamex\b"
_CARD = re.compile(_CARD_WORDS)
_NUMBER = r"(?:numbers?|nummer|num|no|nr|ids?|code|n°)"
_IS = r"(?: (?:is|are|was|ist|lautet|est))?[ .:=#*\"']{0,5}\Z"
_THE_CARD = re.compile(rf"(?:{_CARD_WORDS})n?(?: bancaire)?[ -]?{_NUMBER}?{_IS}")
_THE_IBAN = re.compile(rf"\biban[ -]?{_NUMBER}?{_IS}")
_THE_ORDER = re.compile(
    r"\b(?:(?:order|tracking|invoice|ticket|ref|reference|sku|serial|parcel|shipment|booking|isbn|ean|imei|version"
    r"|commande|facture|colis|suivi)s?|(?:bestell|auftrag|rechnung|sendung|artikel|kundenn)[a-zä]{0,10})"
    rf"[ .-]{{0,2}}(?P<number>{_NUMBER})?(?P<link>{_IS})"
)
_PART_OF_A_CODE = re.compile(r"(?:\b[a-z]{2,4}-|[$€£])\Z")
_A_SUBJECT = re.compile(r"\b(?:about|regarding|concerning|re|wegen|bezüglich|concernant|au sujet de)[ :#]{1,3}\Z")
_CLAUSE_END = re.compile(r"[,;!?\n]|(?<!\btel)(?<!\btél)(?<!\bno)(?<!\bnr)(?<!\bref)\. ")
_LISTED = re.compile(r"#?([0-9][0-9-]{4,24})(?:,? (?:and|or|und|oder|et|ou|&) |[,/] ?| / )#?\Z")
_DIGIT = re.compile(r"[0-9]")


def before(text: str, start: int, end: int, label: str) -> str:
    """Give the words before a number, or before the list of like numbers in which it stands."""
    words = text[max(start - _FAR, 0) : start].rpartition("\0")[2] if start else f"{label} "
    shape = _DIGIT.sub("0", text[start:end])
    while (listed := _LISTED.search(words, max(len(words) - _NEAR, 0))) and _DIGIT.sub("0", listed[1]) == shape:
        words = words[: listed.start()]
    return words.lower().replace("_", " ")


def is_phone(words: str, *, looks_like_one: bool) -> bool:
    near = words[-_NEAR:]
    if order := _THE_ORDER.search(near):
        # "order 123" and "order number: 123" name the order. In "... for the order: 123" it may only stand in the way.
        is_named = bool(order["number"]) or "#" in order["link"] or not order["link"].strip(" .")
        clause = _clause(words)
        if _PHONE.search(clause):
            return looks_like_one or not is_named
        return looks_like_one and not is_named and bool(_CALLING.search(clause))
    is_announced = bool(_CALLING.search(near)) and not _A_SUBJECT.search(near)
    if _PART_OF_A_CODE.search(near):
        return is_announced and near.endswith("-")
    return looks_like_one or is_announced


def rule_out_a_card(words: str) -> bool:
    near = words[-_NEAR:]
    return bool(_THE_ORDER.search(near) or _PART_OF_A_CODE.search(near)) and not _CARD.search(_clause(words))


def announce_a_card(words: str) -> bool:
    return bool(_THE_CARD.search(words[-_NEAR:]))


def announce_an_iban(words: str) -> bool:
    return bool(_THE_IBAN.search(words[-_NEAR:]))


def _clause(words: str) -> str:
    return _CLAUSE_END.split(words)[-1]
