import pytest
from hypothesis import given
from hypothesis import strategies as st

from judgeforge_core.domain.items import Item
from judgeforge_core.domain.judges import WORD_PROVIDERS, Judge
from judgeforge_core.judging.code import can_judge, judge_by_code
from judgeforge_core.judging.prefilter import prefilter
from tests.judging.calls import CORRECT, ITEM, STARS, TONE

MATCHES = CORRECT.changed(requires_reference=True)
GRADED = STARS.changed(requires_reference=True)


def verdict(provider, output, reference, metric=MATCHES):
    item = Item(input="q", output=output, reference=reference)
    return judge_by_code(Judge(name="j", provider=provider), item, metric)


@pytest.mark.parametrize(
    ("provider", "output", "reference", "expected"),
    [
        ("exact-match", "The Beatles!", "beatles", True),
        ("exact-match", "STRASSE", "Weg | Straße", True),
        ("exact-match", "U.S.A.", "USA", True),
        ("exact-match", "1,000", "1000", True),
        ("exact-match", "3.5", "35", False),
        ("exact-match", "-5", "5", False),
        ("exact-match", "", "A", False),
        ("exact-match", "the", "A", False),
        ("contains", "It is in Paris, France.", "paris", True),
        ("contains", "A comparison", "paris", False),
        ("contains", "In 1985", "85", False),
        ("contains", "Paris's mayor", "Paris", True),
        ("contains", "The answer is A.", "A", True),
        ("contains", "首都は東京です", "東京", True),
        ("token-overlap", "red green", "red blue", True),
        ("token-overlap", "red green pink", "red blue", False),
    ],
)
def test_a_code_judge_matches_the_output_with_the_reference(provider, output, reference, expected):
    assert verdict(provider, output, reference).value is expected


@pytest.mark.parametrize("provider", WORD_PROVIDERS)
@pytest.mark.parametrize(
    ("output", "reference"),
    [
        ("-$40", "$40"),
        ("$-40", "$40"),
        ("\N{MINUS SIGN}40 €", "40 €"),
        ("\N{EN DASH}7", "7"),
        ("€40", "$40"),
        ("5%", "$5"),
        (".5", "5"),
        ("-.5", ".5"),
        ("x < 3", "x > 3"),
        ("x<y", "x>y"),
        ("x <= 3", "x < 3"),
        ("x != 3", "x ≥ 3"),
        ("<5", ">5"),
        ("C++", "C#"),
        ("C#", "C"),
        ("O+", "O-"),
        ("B-", "B"),
    ],
)
def test_a_sign_that_changes_the_meaning_fails_the_answer(provider, output, reference):
    assert verdict(provider, output, reference).value is False
    assert verdict(provider, reference, reference).value is True


@pytest.mark.parametrize(
    ("provider", "output", "reference"),
    [
        ("exact-match", "$-40", "-$40"),
        ("exact-match", "$1,000", "1000"),
        ("exact-match", "40 €", "€40"),
        ("exact-match", ".5", "0.5"),
        ("exact-match", "x<=3", "X ≤ 3."),
        ("exact-match", "2+3", "2 + 3"),
        ("exact-match", "1990\N{EN DASH}1995", "1990-1995"),
        ("exact-match", "> **Paris**", "Paris"),
        ("exact-match", "<b>Paris</b>", "# Paris"),
        ("exact-match", "- e-mail", "E mail"),
        ("exact-match", "İzmir", "izmir"),
        ("contains", "It costs $40, or 35 €.", "40"),
        ("contains", "Up 5%-10% in COVID-19", "10%"),
        ("contains", "I write C++.", "c++"),
        ("contains", "So x = 3", "3"),
        ("contains", "Use C++17", "C++"),
        ("contains", "It is on Disney+ now", "Disney"),
        ("exact-match", "12/25/2020", "12-25-2020"),
        ("exact-match", "1 / 2", "½"),
        ("exact-match", "5 km²", "5 km2"),
        ("contains", "商店9点开门。", "9点"),
        ("contains", "수도는 서울입니다.", "서울"),
        ("contains", "ហាងបើកម៉ោងប្រាំបួន", "ម៉ោងប្រាំបួន"),
        ("contains", "ຮ້ານເປີດເກົ້າໂມງ", "ເກົ້າໂມງ"),
        ("contains", "ဆိုင်ကိုးနာရီဖွင့်သည်", "ကိုးနာရီ"),
        ("contains", "राजधानी दिल्ली है", "दिल्ली"),
    ],
)
def test_another_spelling_of_the_same_answer_passes(provider, output, reference):
    assert verdict(provider, output, reference).value is True


@pytest.mark.parametrize(
    ("output", "reference"),
    [
        *[("दिल", "दाल"), ("ไม่", "ไม้"), ("2*3", "2+3"), ("v1.2", "v1.3"), ("x < -y", "x > -y"), ("50% < x", "50% > x")],
        *[("6/2", "6-2"), ("x*y", "x/y"), ("-x", "x"), ("AB-", "AB"), ("10²", "102"), ("√2", "2")],
    ],
)
def test_marks_and_operators_tell_answers_apart(output, reference):
    assert verdict("exact-match", output, reference).value is False


def test_values_follow_the_metrics_range_and_direction():
    assert verdict("token-overlap", "red green", "red blue", GRADED).value == 3
    assert verdict("exact-match", "x", "x", GRADED.changed(higher_is_better=False)).value == 1
    assert verdict("exact-match", "x", "x", MATCHES.changed(higher_is_better=False)).value is False


def test_what_code_cannot_judge_is_skipped():
    for metric in (CORRECT, TONE.changed(requires_reference=True)):
        assert verdict("contains", "x", "x", metric).status == "skipped"
        assert not can_judge(Judge(name="j", provider="contains"), metric)
    assert verdict("contains", "x", None).status == "skipped"


@given(st.sampled_from(WORD_PROVIDERS), st.text().filter(lambda text: text.strip() and "|" not in text))
def test_a_text_matches_itself(provider, text):
    assert verdict(provider, text, text, GRADED).value == 5


def test_only_an_unchanged_rewrite_is_prefiltered():
    metric, same = STARS.changed(when_unchanged=2), Item(input="He go.", output=" He go.\n")
    assert (prefilter(same, metric).value, prefilter(same, metric).mark) == (2, "prefiltered")
    assert prefilter(ITEM, metric) is None
    assert prefilter(same, STARS) is None
