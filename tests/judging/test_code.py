import pytest
from hypothesis import given
from hypothesis import strategies as st

from judgeforge_core.domain.items import Item
from judgeforge_core.domain.judges import CODE_PROVIDERS, Judge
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
def test_matching(provider, output, reference, expected):
    assert verdict(provider, output, reference).value is expected


def test_values_follow_the_metrics_range_and_direction():
    assert verdict("token-overlap", "red green", "red blue", GRADED).value == 3
    assert verdict("exact-match", "x", "x", GRADED.changed(higher_is_better=False)).value == 1
    assert verdict("exact-match", "x", "x", MATCHES.changed(higher_is_better=False)).value is False


def test_what_code_cannot_judge_is_skipped():
    for metric in (CORRECT, TONE.changed(requires_reference=True)):
        assert verdict("contains", "x", "x", metric).status == "skipped"
        assert not can_judge(Judge(name="j", provider="contains"), metric)
    assert verdict("contains", "x", None).status == "skipped"


@given(st.sampled_from(CODE_PROVIDERS), st.text().filter(lambda text: text.strip() and "|" not in text))
def test_a_text_matches_itself(provider, text):
    assert verdict(provider, text, text, GRADED).value == 5


def test_only_an_unchanged_rewrite_is_prefiltered():
    metric, same = STARS.changed(when_unchanged=2), Item(input="He go.", output=" He go.\n")
    assert (prefilter(same, metric).value, prefilter(same, metric).mark) == (2, "prefiltered")
    assert prefilter(ITEM, metric) is None
    assert prefilter(same, STARS) is None
