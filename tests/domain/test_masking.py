"""What the masker finds, what it leaves, and how it numbers."""

import json
import random
import re
import time
import uuid

import pytest

from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.masking import finding
from judgeforge_core.domain.masking.masker import Masker
from judgeforge_core.domain.masking.rule import OFF, Masking, checked_patterns

KEY = b"k" * 32
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
# Each row is one value, in several spellings.
PERSONAL = [
    ("EMAIL", ["ann.lee+shop@example.co.uk", "Ann.Lee+Shop@EXAMPLE.co.uk", "ann.lee+shop%40example.co.uk"]),
    ("EMAIL", ["jürgen.müller@bücher.de"]),
    ("EMAIL", ["o'neil@example.ie"]),
    ("PHONE", ["+1 415 555 2671", "(415) 555-2671", "415-555-2671", "415.555.2671", "1-415-555-2671", "+14155552671"]),
    ("PHONE", ["555-123-4567", "(555) 123-4567", "+1 (555) 123-4567"]),
    ("PHONE", ["+44 20 7946 0958", "020 7946 0958", "(020) 7946 0958", "+44 (0)20 7946 0958", "0044 20 7946 0958"]),
    ("PHONE", ["07700 900123", "07700900123", "+447700900123"]),
    ("PHONE", ["+49 30 901820", "030 901820", "030/901820", "(030) 90 18 20", "030 / 901820"]),
    ("PHONE", ["0171 2345678", "0171-2345678", "01712345678", "+49\u00a0171\u00a02345678", "00491712345678"]),
    ("PHONE", ["+33 6 12 34 56 78", "06 12 34 56 78", "06.12.34.56.78", "06-12-34-56-78"]),
    ("PHONE", ["+82 10-1234-5678"]),
    ("IBAN", ["DE89370400440532013000", "DE89 3704 0044 0532 0130 00", "de89 3704 0044 0532 0130 00"]),
    ("IBAN", ["GB82 WEST 1234 5698 7654 32", "gb82west12345698765432"]),
    ("IBAN", ["BE68 5390 0754 7034"]),
    ("CARD", ["4111111111111111", "4111 1111 1111 1111", "4111-1111-1111-1111"]),
    ("CARD", ["3782 822463 10005", "378282246310005"]),
    ("CARD", ["5555 5555 5555 4444"]),
    ("SECRET", ["sk-proj-" + "Ab3" * 12]),
    ("SECRET", ["sk-ant-api03-" + "Zy_9" * 12]),
    ("SECRET", ["AKIA" + "IOSFODNN7EXAMPLE"]),
    ("SECRET", ["ghp_" + "a1B2" * 9]),
    ("SECRET", ["eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjMifQ.c2lnbmF0dXJl"]),
    ("SECRET", ["-----BEGIN RSA PRIVATE KEY-----\nMIIBOgIBAAJB\nAKj34Gkx==\n-----END RSA PRIVATE KEY-----"]),
    ("IMAGE", [f"data:image/png;base64,{PIXEL}"]),
]
KEPT = [
    *("order 1234567890", "order #4155559876", "Order number: 415-555-9876", "112-1234567-1234567", "ORD-2024-000123"),
    *("Bestellnummer 0171 9876543", "invoice 0012345678", "100234567", "order 4000000000000002", "4111 1111 1111 1112"),
    *("1Z999AA10123456784", "9400 1118 9922 3456 7890 12", "00340434161094042557", "JD014600006281234567"),
    *("2026-03-02", "02.03.2026", "03/02/2026", "01-02-2026 10:30", "2026-03-02T12:00:00+01:00", "09:30-17:00"),
    *("0900-1700", "1767225600", "1767225600000", "20260302120000", "$1,234.56", "1.234,56 €", "+1234567.89"),
    *("1 299 000", "0.123456789012", "v1.22.333", "10.0.19045.3803", "192.168.100.200", "react@18.2.0", "logo@2x.png"),
    *("550e8400-e29b-41d4-a716-446655440000", "41111111-1111-1111-1111-111111111111", "ISBN 978-3-16-148410-0"),
    *("4bf92f3577b34da6a3ce929d0e0e4736", "02134-1234", "DE00 3704 0044 0532 0130 00", "@support"),
    *("To reset your password: open Settings", "my password is incorrect", "the bearer of bad news", "max_tokens=4096"),
    *("https://example.com:8080/a?b=1", "task-management-for-everyone"),
]


def mask(given, *patterns, **options):
    return Masker(Masking(True, patterns, KEY), **options).value(given)


def test_every_spelling_of_a_value_gets_one_placeholder():
    for kind, spellings in PERSONAL:
        assert mask([f"It is {each}, thanks." for each in spellings]) == [f"It is <{kind}_1>, thanks."] * len(spellings)


def test_numbers_of_orders_dates_and_prices_stay():
    assert [mask(f"It is {each} now.") for each in KEPT] == [f"It is {each} now." for each in KEPT]


@pytest.mark.parametrize(
    ("given", "masked"),
    [
        ("call me on 4155552671", "call me on <PHONE_1>"),
        ("Call about order 4155552671", "Call about order 4155552671"),
        ("Tel. 030901820", "Tel. <PHONE_1>"),
        ("(415) 555-2671, that is 4155552671", "<PHONE_1>, that is <PHONE_1>"),
        ("+44 20 7946 0958 2 times", "<PHONE_1> 2 times"),
        ("020 7946 0958 020 7946 0959 2 times", "<PHONE_1> <PHONE_2> 2 times"),
        ("4111 1111 1111 1111 12/27 123", "<CARD_1> <SECRET_1> <SECRET_2>"),
        ("4111111111111111 exp 12/27 cvv 737", "<CARD_1> exp <SECRET_1> cvv <SECRET_2>"),
        ("4111111111111111, 12/2027 on 03/12/2027", "<CARD_1>, <SECRET_1> on 03/12/2027"),
        ("4111111111111111 10.50", "<CARD_1> 10.50"),
        ({"cvv": 737, "expiry": "12/27", "sum": 737}, {"cvv": "<SECRET_1>", "expiry": "<SECRET_2>", "sum": 737}),
        ({"mobile": "06.12.34.56.78"}, {"mobile": "<PHONE_1>"}),
        ("BE68 5390 0754 7034 and more", "<IBAN_1> and more"),
        ("메일은 ann@example.com입니다", "메일은 <EMAIL_1>입니다"),
        ("password: hunter22. So hunter22 it is", "password: <SECRET_1>. So <SECRET_1> it is"),
        ("my password is Tr0ub4dor&3", "my password is <SECRET_1>"),
        ("?api_key=abc123&page=2", "?api_key=<SECRET_1>&page=2"),
        ("Authorization: Bearer abc.123-xyz", "Authorization: Bearer <SECRET_1>"),
        ("postgres://app:p@ss@db.example.com/x", "postgres://app:<SECRET_1>@db.example.com/x"),
        ("<EMAIL_1> is not a@b.de or c@d.de", "<EMAIL_1> is not <EMAIL_2> or <EMAIL_3>"),
        ('Got {"to": "Hi\\nann@example.com"}', 'Got {"to": "Hi\\n<EMAIL_1>"}'),
        ('{"card": 4111111111111111, "sum": 10.50}', '{"card": "<CARD_1>", "sum": 10.50}'),
        ('{"phone":4155552671,"order_id":4155559999}', '{"phone":"<PHONE_1>","order_id":4155559999}'),
        ({"ann@example.com": {"password": "swordfish"}}, {"<EMAIL_1>": {"password": "<SECRET_1>"}}),
    ],
)
def test_a_value_is_read_with_what_stands_around_it(given, masked):
    assert mask(given) == masked


# What stands in «» is masked as that kind, and all else stays.
MARKED = {
    "CARD": [
        "card used for this order: «4012888888881881»",
        "the card I used for the order is «4012888888881881»",
        "Kreditkarte zur Bestellung: «4012888888881881»",
        "please refund «4012888888881881»",
        "My card failed. The order is 4012888888881881",
        "card number «4111 1111 1111 1112» and card no. «1234567890123456»",
        "my card is «4111 1111 1111 1111» 251 euros went",
    ],
    "PHONE": [
        "phone number for the order: «07700 900123»",
        "the phone on my order is «415-555-0132»",
        "the phone on my order is «4155550132»",
        "Telefon zur Bestellung: «0171 2345678»",
        "Tel. zur Bestellung: «0171 2345678»",
        "I want to cancel my order, call «415-555-0132»",
        "call me about my order: «415-555-0132»",
        "order 7310000123, «415-555-0132»",
        "the phone I bought with order number 7310000123",
        "My phone broke, the order is 7310000123",
        "Mon téléphone : «06.12.34.56.79»",
        "tél «01.42.68.53.00»",
        "mon portable «0612345671»",
        "appelez-moi au «0612345671»",
        "mon numéro de commande est 0612345671",
        "Tel. «06-12345678»",
        "I called about 7310000123 yesterday",
        "I called from «4155550132» yesterday",
        "Orders 01712345678, 01712345679 and 01712345670",
        "Call «01712345678», «01712345679»",
        "call me on 01.02.2026",
    ],
    "EMAIL": [
        *("contact...«ann@x.com»", "«ann@x.com».Thanks", "«ann@x.com».thanks", "«ann@x.co.uk».Bye", "_«ann@x.com»_"),
        *("«Ann@Mail.Hp.Com»", "«ann@x.com.au»", r"«jane\_doe81@gmail.com»", "«jane78 @ gmail.com»"),
        *("«jane79@gmail,com»", "«jane [at] example.com»", "find us @ example.com", "2 @ 3.50", "Thanks. @ann.lee"),
    ],
    "IBAN": [
        "IBAN«DE89370400440532013000»",
        "my IBAN is «DE00 3704 0044 0532 0130 00» and more",
        "IBAN: «GB00WEST12345698765432».",
    ],
    "SECRET": [
        *("cvv «737»", "CVC: «1234», thanks", "the security code is «737»", "pw: «Tr0ub4dor&3»", "it expires 12/27"),
        "password: «correct horse battery»",
        "password: «correct horse battery» and it fails",
        "password: «swordfish» user: ann",
        "password: «hunter22» stopped working",
        "I forgot my password: can you reset it?",
        "I forgot my password: send me a link",
        "password: doesn't work",
    ],
}


@pytest.mark.parametrize("kind", MARKED)
def test_the_words_around_a_value_say_what_it_is(kind):
    given = [re.sub("[«»]", "", each) for each in MARKED[kind]]
    masked = [mask(each) for each in given]
    assert [re.sub(r"_\d>", ">", each) for each in masked] == [re.sub("«.*?»", f"<{kind}>", e) for e in MARKED[kind]]
    assert [mask(each) for each in masked] == masked


def test_an_escaped_mistyped_or_glued_address_keeps_its_placeholder():
    spellings = ["jo_b1@x.com", r"jo\_b1@x\.com", "so...jo_b1@x.com.Thanks", "jo_b1 @ x.com", "jo_b1@x,com"]
    assert re.findall("<.*?>", " ; ".join(mask(spellings))) == ["<EMAIL_1>"] * len(spellings)


def test_json_within_json_stays_json():
    nested = json.dumps({"body": json.dumps({"to": "ü\nann@example.com", "card": 4111111111111111})})
    assert json.loads(json.loads(mask(nested))["body"]) == {"to": "ü\n<EMAIL_1>", "card": "<CARD_1>"}


def test_an_item_has_one_numbering_and_keeps_its_shape():
    step = {"name": "find", "arguments": {"who": "B@x.de"}, "result": {"a@x.de": 1}}
    item = Item.parse({"input": "I am a@x.de", "steps": [step], "output": "b@x.de", "reference": "A@X.de"})
    masked = Masker(Masking()).item(item)
    assert (masked.input, masked.output, masked.reference) == ("I am <EMAIL_1>", "<EMAIL_2>", "<EMAIL_1>")
    assert masked.model_dump()["steps"][0] == {
        "name": "find",
        "arguments": {"who": "<EMAIL_2>"},
        "result": {"<EMAIL_1>": 1},
        "error": None,
    }
    assert Masker(OFF).item(item) is item
    assert mask([{"role": "user", "content": "hi"}], "[a-z]+") == [{"role": "user", "content": "<CUSTOM_1>"}]


def test_a_pattern_never_leaves_part_of_a_value_or_breaks_a_placeholder():
    assert mask("CUST-123456 a@b.de cust-123456", r"(?i)CUST-\d{6}") == "<CUSTOM_1> <EMAIL_1> <CUSTOM_1>"
    assert mask("no 4111 1111 1111 1111 <EMAIL_1>", r"no \d+", r"\d") == "<CUSTOM_1> <EMAIL_1>"


def test_a_stored_value_and_a_real_one_get_the_same_number():
    stored = mask("a@x.de", for_storage=True)
    assert stored == mask("A@x.de", for_storage=True) != mask("b@x.de", for_storage=True)
    assert mask(["b@x.de", stored, "a@x.de"]) == ["<EMAIL_1>", "<EMAIL_2>", "<EMAIL_2>"]


def test_random_mixes_lose_every_value_keep_the_rest_and_mask_once():
    rng = random.Random(20)
    for _ in range(200):
        rows = rng.choices(PERSONAL, k=4)
        kept = [*rng.choices(KEPT, k=3), str(uuid.UUID(int=rng.getrandbits(128))), f"{rng.getrandbits(128):032x}"]
        pieces = [*kept, *(rng.choice(spellings) for _, spellings in rows)]
        rng.shuffle(pieces)
        text = rng.choice([", and ", "\n", "; "]).join(pieces)
        for for_storage in (False, True):
            masked = mask(text, for_storage=for_storage)
            assert all(each in masked for each in kept), text
            placeholders = [each[0] for each in finding.PLACEHOLDER.finditer(masked)]
            assert (len(placeholders), len(set(placeholders))) == (4, len({row[1][0] for row in rows})), text
            assert mask(masked, for_storage=for_storage) == masked


@pytest.mark.parametrize("piece", ["1", "a", "a@", "4111 ", "sk-", "eyJ", "password "])
def test_the_time_is_linear(piece):
    size = 1_000_000 if len(piece) == 1 else 50_000
    started = time.thread_time()
    mask(piece * (size // len(piece)))
    assert time.thread_time() - started < 10  # in quadratic time it would be minutes


def test_bad_and_slow_patterns_are_refused(monkeypatch):
    monkeypatch.setattr(finding, "PATTERN_SECONDS", 0.2)
    for pattern, said in [("(", "not a usable"), (r"\d*", "empty text"), ("(a|aa)+$", "too long"), ("a" * 501, "500")]:
        with pytest.raises(InputError, match=said):
            checked_patterns([pattern])
