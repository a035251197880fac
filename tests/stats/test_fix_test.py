"""Quick versions of bench/fixes.py, and the cases that a rate alone would get wrong."""

from dataclasses import replace

import numpy as np
import pytest

from bench import fixes
from bench.fixes import BOTS, Bot
from judgeforge_core.stats.fix_test import Answers, Baseline

MONDAY = 701


def days(first, *rates, n=1000, unit=0):
    size = np.full(len(rates), float(n))
    return Answers(np.arange(len(rates)) + first, np.full(len(rates), unit), size, np.round(size * rates))


@pytest.mark.parametrize("name", BOTS)
def test_a_fix_that_changed_nothing_is_rarely_called_fixed_when_looked_at_daily(name):
    assert fixes.false_fixes(BOTS[name], 60) <= 0.05


def test_nor_when_looked_at_hourly():
    assert fixes.false_fixes(replace(BOTS["conversations of 8"], looks=24), 200, days=10) <= 0.05


def test_a_real_fix_is_found_within_days():
    assert fixes.days_to_fixed(Bot(100), 30)[1] <= 4


def test_a_return_is_found_and_a_calm_is_not_called_one():
    assert all(at is None for at in fixes.returns(BOTS["wobbling days"], 10))
    assert all(30 <= at < 40 for at in fixes.returns(Bot(100), 10, back_on=30))


@pytest.mark.parametrize(
    ("rate", "finding"), [(0.04, "fixed"), (0.12, "small fall"), (0.17, "no change"), (0.3, "worse")]
)
def test_only_a_substantial_fall_is_fixed(rate, finding):
    before = Baseline(days(MONDAY - 28, *[0.17] * 28, n=20_000))
    assert before.compare(days(MONDAY, *[rate] * 28, n=20_000)) == finding


def test_a_calm_weekend_is_no_fix():
    before = Baseline(days(MONDAY - 14, *([0.2] * 5 + [0.04] * 2) * 2, *[0.2] * 5))
    assert before.compare(days(MONDAY + 5, 0.04, 0.04)) != "fixed"


def test_one_contented_user_is_no_fix():
    before = Baseline(days(MONDAY - 7, *[0.17] * 7))
    assert before.compare(days(MONDAY, 0.0, unit=5)) == "too early"


def test_a_problem_that_began_lately_is_compared_from_its_start():
    before = Baseline(days(MONDAY - 25, *[0.02] * 25, *[0.17] * 3))
    assert before.answers.share == pytest.approx(0.17)
    assert before.compare(days(MONDAY + 3, 0.02)) == "fixed"
