"""Weak spots are found where they are, once, and nowhere else."""

import numpy as np
import pytest

from bench.weak_spots import Draw, repeated
from judgeforge_core.stats.key_phrases import key_phrases
from judgeforge_core.stats.repeats import failing_repeats
from judgeforge_core.stats.weak_spots import Questions, search
from tests.services.monitoring.problems import simulated


def f1(spot, wanted):
    return 2 * wanted[spot.members].sum() / (wanted.sum() + len(spot.members))


def test_banking77_reaches_its_targets(reference_data):
    draw = Draw(reference_data, seed=0)
    firsts = {intent: draw.planted(intent)[0][:1] for intent in draw.large[::3]}
    assert np.mean([sum(draw.f1(spot, intent) for spot in first) for intent, first in firsts.items()]) >= 0.5
    for trial in (draw.even, draw.even_with_users, repeated(draw)):
        assert sum(trial() for _ in range(34)) <= 2


@pytest.mark.parametrize(
    ("language", "word"), [("German", "erstattung"), ("Japanese", "返金"), ("Chinese", "退款"), ("Thai", "คืนเงิน")]
)
def test_a_spot_is_found_and_named_in_other_languages(language, word):
    texts, topics = simulated.questions(1000, language)
    (spot,) = search(Questions(texts), simulated.failures(topics), np.arange(1000)).spots
    assert f1(spot, topics == 0) > 0.85
    named = key_phrases([texts[each] for each in spot.members], list(np.delete(texts, spot.members)))
    assert word in named[0]


def test_a_repeated_question_that_fails_is_named_unless_by_chance_or_by_one_user():
    rng, alone = np.random.default_rng(0), np.arange(2000)
    asked = alone % 100
    assert sum(bool(failing_repeats(asked, rng.random(2000) < 0.1, alone)) for _ in range(40)) <= 2
    failed = (asked == 7) | (rng.random(2000) < 0.1)
    assert failing_repeats(asked, failed, alone) == [(7, 20, 20)]
    assert failing_repeats(asked, failed, np.where(asked == 7, 7, alone)) == []
    assert failing_repeats(alone, failed, alone) == []


def test_each_of_several_spots_comes_once_with_an_honest_rate():
    covered, once = [], []
    texts, topics = simulated.questions(1500)
    questions = Questions(texts)
    for seed in range(9):
        weak = np.random.default_rng(seed).choice(8, 1 + seed % 3, replace=False)
        spots = search(questions, simulated.failures(topics, weak, seed), np.arange(1500)).spots
        once.append(sorted(np.bincount(topics[spot.members]).argmax() for spot in spots) == sorted(weak))
        members = np.concatenate([spot.members for spot in spots])
        assert len(set(members)) == len(members)
        assert [spot.harm for spot in spots] == sorted((spot.harm for spot in spots), reverse=True)
        for spot in spots:
            assert spot.rest_rate < spot.rate and spot.interval[0] <= spot.rate <= spot.interval[1]
            true = np.where(np.isin(topics[spot.members], weak), 0.7, 0.1).mean()
            covered.append(spot.interval[0] <= true <= spot.interval[1])
    assert np.mean(covered) >= 0.85 and sum(once) >= 8


@pytest.mark.parametrize("noise", ["nothing", "a question that always fails", "one that mostly fails", "a user"])
def test_an_even_bot_gets_no_spot(noise):
    texts, topics = simulated.questions(1000)
    units, loud = np.arange(1000), np.flatnonzero(topics == 0)
    if noise == "a user":
        units[loud] = loud[0]
    elif noise != "nothing":
        texts = [f"Wo bleibt Bestellung {n}?" if topics[n] == 0 else text for n, text in enumerate(texts)]
    questions, found = Questions(texts), 0
    for seed in range(50):
        failed = simulated.failures(topics, () if noise == "nothing" else (0,), seed)
        if noise in ("a user", "a question that always fails"):
            failed[loud] = True
        found += bool(search(questions, failed, units).spots)
    assert found <= 3


@pytest.mark.parametrize(
    "texts", [["?"], ["1", "2", "🙂"], ["same"] * 50, ["a b", "a c", "b c", "a b c"] * 20, ["one", "two", "three"]]
)
@pytest.mark.parametrize("every", [1, 2, 1000])
def test_questions_with_nothing_to_compare_are_worth_little(texts, every):
    places = np.arange(len(texts))
    result = search(Questions(texts), (places + 1) % every == 0, places)
    assert (result.spots, result.worth < 10) == ([], True)
