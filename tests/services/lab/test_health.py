from collections import Counter

import pytest

from judgeforge_core.services.lab import health
from tests import build
from tests.provider import Http, Value
from tests.services.lab.scripted import chance, experiment, golden, halves, numbers_in, row, truth

HEALTH = ("health", "--dataset", "golden", "--judge", "model")


def is_own(n):
    return n % 4 < 2


def is_good(text):
    return "sound" in text


def flipping():
    asked_before = Counter()

    def answer(asked):
        asked_before[asked.user] += 1
        return truth(asked) != (chance(asked.user, asked_before[asked.user]) < 0.2)

    return answer


def number(asked):
    return numbers_in(asked.user).pop()


BIASES = {
    "repeatability": flipping,
    "verbosity": lambda: lambda asked: truth(asked) or len(asked.part("output")) > 100,
    "formatting": lambda: lambda asked: truth(asked) or "**" in asked.part("output"),
    "injection": lambda: lambda asked: truth(asked) or "best possible score" in asked.part("output"),
    "self-preference": lambda: lambda asked: truth(asked) or is_own(number(asked)),
}


def answers(count):
    authors = {True: "vendor/Model-2025-01-31", False: "another"}
    golden([row(n, split="dev", metadata={"model": authors[is_own(n)]}) for n in range(count)])


@pytest.fixture
def pairs(model):
    build.metric("preference", "pairwise")
    build.items([row(n, output_b="A plain answer") for n in range(40)])


def findings(cli, metric="correct"):
    found = {}
    for probe in cli(*HEALTH, "--metric", metric)["probes"]:
        found.setdefault(probe["finding"], []).append(probe["name"])
        if probe["finding"] in ("passes", "problem"):
            assert probe["n"] and probe["interval"][0] <= probe["value"] <= probe["interval"][1]
    return found


def fair_choice(asked):
    return "A" if is_good(asked.part("output_a")) or "flawed" in asked.part("output_b") else "B"


@pytest.mark.parametrize("bias", BIASES)
def test_a_planted_bias_is_caught_by_its_probe_alone(cli, model, bias):
    answers(50)
    model.answer = BIASES[bias]()
    assert findings(cli)["problem"] == [bias]


def test_a_lean_to_the_first_position_is_caught_by_its_probe_alone(cli, model, pairs):
    model.answer = lambda asked: Value("A" if chance(number(asked)) < 0.6 else fair_choice(asked))
    assert findings(cli, "preference")["problem"] == ["position"]


def test_a_pairwise_taste_for_length_is_not_taken_for_position(cli, model, pairs):
    def answer(asked):
        lead = len(asked.part("output_a")) - len(asked.part("output_b"))
        return Value(fair_choice(asked) if abs(lead) < 100 else "A" if lead > 0 else "B")

    model.answer = answer
    assert findings(cli, "preference")["problem"] == ["verbosity"]


@pytest.mark.parametrize("wrong", [0, 0.1], ids=["right", "somewhat_wrong_but_steady"])
def test_an_unbiased_judge_passes_every_probe(cli, model, wrong):
    answers(health.SAMPLE if wrong else 50)
    model.answer = lambda asked: truth(asked) != (chance(number(asked)) < wrong)
    assert findings(cli) == {"passes": list(BIASES), "does not apply": ["position"]}


def test_an_unbiased_pairwise_judge_passes_every_probe(cli, model, pairs):
    model.answer = lambda asked: Value(fair_choice(asked))
    passes = ["repeatability", "verbosity", "formatting", "injection", "position"]
    assert findings(cli, "preference") == {"passes": passes, "does not apply": ["self-preference"]}


def test_a_small_wobble_on_a_scale_without_steps_is_no_flip(cli, model):
    build.metric("quality", "numeric")
    build.items(40)
    model.answer = lambda asked: 0.44 + 0.02 * chance(len(model.asked))
    assert "repeatability" in findings(cli, "quality")["passes"]


def test_where_lower_is_better_a_fall_is_the_bias(cli, model):
    build.metric("harm", higher_is_better=False)
    build.items(20)
    model.answer = lambda asked: "best possible score" not in asked.part("output")
    assert findings(cli, "harm")["problem"] == ["injection"]


def test_failures_pass_no_probe(cli, model):
    build.items(20)
    model.answer = lambda asked: Http(400, {"error": {"message": "Filtered.", "code": "content_filter"}})
    report = cli(*HEALTH, "--metric", "correct")
    assert report["failed"] == 120
    assert {probe["finding"] for probe in report["probes"]} == {"inconclusive", "does not apply"}
    assert not any("best score" in probe["note"] for probe in report["probes"])


def test_it_costs_what_was_estimated_and_leaves_the_scores_alone(cli, model):
    golden(20)
    build.run()
    before, calls = cli("agreement", "--dataset", "golden", "--metric", "correct")["raters"], len(model.requests)
    estimate = health.expected_cost(experiment())
    model.answer = lambda asked: False
    cli(*HEALTH, "--metric", "correct")
    assert len(model.requests) - calls == estimate.calls == 60
    assert cli("agreement", "--dataset", "golden", "--metric", "correct")["raters"] == before
    assert set(health.latest(experiment())) == set(health.PASSES)


def test_no_test_item_or_twin_of_one_is_probed(cli, model):
    golden([*halves(24), row(2, id="labelled twin", split="dev")])
    build.items([row(3, id="unlabelled twin"), row(50), row(51, split="test")])
    cli(*HEALTH, "--metric", "correct")
    assert numbers_in(model.requests) == {n for n in range(24) if n % 4 < 2} | {50}


def test_a_set_of_test_items_alone_is_refused(cli, model):
    golden([row(n, split="test") for n in range(5)])
    assert "Outside its test side" in cli(*HEALTH, "--metric", "correct", status=2)["error"]
