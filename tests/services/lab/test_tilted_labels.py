"""The lab on a tilted audit, where each easy item stands for nine times as many as a hard one. Labels are simulated."""

from collections import Counter

import pytest

from tests import build
from tests.services.lab.scripted import RULE, numbers_in, row, truth
from tests.services.lab.test_tuning import TUNE, is_proposing, proposal


def audited(count, hard):
    build.items([row(n, split="dev") for n in range(count)])
    for numbers, chance in ((range(hard), 0.9), (range(hard, count), 0.1)):
        build.ratings({f"i{n}": n % 2 == 0 for n in numbers}, lane="audit", chance=chance)


def test_the_tuner_proposes_nothing_that_mends_hard_items_and_breaks_the_common_ones(cli, model):
    audited(120, hard=90)

    def answer(asked):
        if is_proposing(asked):
            return proposal(RULE)
        is_hard = numbers_in(asked.user).pop() < 90
        return truth(asked) == (is_hard == (RULE in asked.system))

    model.answer = answer
    outcome = cli(*TUNE)
    (tried,) = outcome["candidates"]
    fixed, broken = tried["fixed"], tried["broken"]
    assert fixed > 2 * broken
    assert tried["accuracy_difference"] == pytest.approx((fixed - 9 * broken) / (fixed + 9 * broken))
    assert outcome["verdict"] == "no reliable gain"


def test_flips_on_the_hard_items_count_by_their_share_of_the_population(cli, model):
    audited(20, hard=10)
    times = Counter()

    def answer(asked):
        times[asked.user] += 1
        return numbers_in(asked.user).pop() < 10 and times[asked.user] == 1

    model.answer = answer
    probes = cli("health", "--dataset", "golden", "--judge", "model", "--metric", "correct")["probes"]
    assert (probes[0]["name"], probes[0]["value"]) == ("repeatability", pytest.approx(0.1))
