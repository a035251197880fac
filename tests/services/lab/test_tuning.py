import itertools
import json
from types import SimpleNamespace

import pytest

from judgeforge_core.domain.judges import Judge
from judgeforge_core.services.catalog import splits
from judgeforge_core.services.lab import tuning
from judgeforge_core.services.setup import definitions
from tests import build
from tests.processes import until
from tests.provider import DROP, Http, Value
from tests.services.lab.scripted import (
    RULE,
    chance,
    experiment,
    golden,
    halves,
    lenient_until_told,
    numbers_in,
    row,
    sides,
    truth,
)

TUNE = ("tune", "--dataset", "golden", "--metric", "correct", "--judge", "model")


def is_proposing(asked):
    return asked.names == ["instructions", "anchors"]


def proposal(text, examples="none"):
    return {"instructions": Value(text), "anchors": Value(examples)}


def helpful(asked):
    return proposal(RULE, "1, 2") if is_proposing(asked) else lenient_until_told(asked)


def test_a_proposer_that_helps_ends_in_a_proposal_that_is_not_promoted(cli, model):
    golden(120)
    model.answer = helpful
    outcome = cli(*TUNE)
    assert outcome["verdict"] == "proposal"
    assert outcome["candidates"][0]["verdict"] == "better"
    assert [each.version for each in definitions.versions(Judge, "model")] == [1]
    assert not any(experiment().judge.spec.tuning_for("correct"))
    proposed = experiment().variants()[1]
    assert (proposed.title, proposed.spec.instructions) == (outcome["proposal"], {"correct": RULE})
    assert len(proposed.spec.examples["correct"]) == 2
    again = cli("compare", "model@1", outcome["proposal"], "--dataset", "golden", "--metric", "correct")
    assert (again["verdict"], again["n"]) == ("better", outcome["held_out"])
    assert splits.looks(experiment().dataset, experiment().metric) == []


def test_candidates_are_scored_on_items_that_the_proposer_has_not_seen(cli, model):
    golden([row(n, group=f"g{n // 3}") for n in range(120)])
    model.answer = helpful
    cli(*TUNE)
    seen = numbers_in([asked.body for asked in model.asked if is_proposing(asked)])
    scored = numbers_in([asked.user for asked in model.asked if RULE in asked.system])
    assert seen and scored
    assert not {n // 3 for n in seen} & {n // 3 for n in scored}


def test_the_proposer_reads_the_reviewers_notes(cli, model):
    build.items(40)
    build.ratings([n % 2 == 0 for n in range(40)], explanation="It cites no source.")
    model.answer = lambda asked: None
    cli(*TUNE)
    assert "It cites no source." in next(filter(is_proposing, model.asked)).user


def test_the_outcome_has_the_cost_of_judge_and_proposer(cli, model):
    golden(60)
    build.judge(model, "wise", input_price=100, output_price=0)
    build.judge(model, "priceless")
    model.answer = helpful
    outcome = cli(*TUNE, "--proposer", "wise")
    models = [asked.model for asked in model.asked]
    assert (outcome["calls"], outcome["unpriced"]) == (len(models), 0)
    assert outcome["cost"] == pytest.approx(models.count("model") * 0.0003 + models.count("wise") * 0.01)
    again = cli(*TUNE, "--proposer", "priceless")
    assert again["cost"] == 0
    assert again["calls"] == again["unpriced"] == len(model.asked) - len(models) > 0


@pytest.mark.parametrize("limit", [40, 600])
@pytest.mark.parametrize("imported", [True, False], ids=["imported", "assigned"])
def test_no_test_item_or_twin_of_one_is_sent_anywhere(cli, model, imported, limit):
    rows = halves(100) if imported else [row(n) for n in range(100)]
    twin = {"split": "dev"} if imported else {}
    twins = [row(n, id=f"i{1000 + n}", input=f" QUESTION  <{n}>", **twin) for n in range(40)]
    golden(rows + twins)
    model.answer = helpful
    cli(*TUNE, "--max-calls", limit)
    tested = {int(name[1:]) % 1000 for name, side in sides(cli).items() if side == "test"}
    assert len(tested) > 40
    assert any(map(is_proposing, model.asked)) and len(model.requests) <= limit
    assert numbers_in(model.requests) and not numbers_in(model.requests) & tested


def test_a_judge_whose_anchor_has_become_a_test_item_is_not_tuned(cli, model):
    build.judge(model, examples={"correct": [{"item": row(2), "value": True}]})
    golden(halves(60))
    assert "test side" in cli(*TUNE, status=2)["error"]
    assert model.requests == []


def test_an_anchor_that_another_set_tests_on_is_dropped_from_the_proposal(cli, model):
    golden(halves(80))
    golden([row(n, split="test") for n in range(80)], "other")
    model.answer = helpful
    assert cli(*TUNE)["verdict"] == "proposal"
    assert experiment().variants()[1].spec.examples == {}


@pytest.mark.parametrize("limit", [0, 3, 12, 20, 75])
def test_the_limit_covers_judge_and_proposer(cli, model, limit):
    golden(200)
    count = itertools.count()
    model.answer = lambda asked: proposal(f"{RULE} {next(count)}") if is_proposing(asked) else False
    assert cli(*TUNE, "--max-calls", limit)["calls"] == len(model.requests) <= limit
    assert bool(model.requests) == (limit >= 20)


@pytest.mark.parametrize(
    "failure",
    [Http(500), DROP, "No JSON.", Http(429, {"error": {"message": "Slow down."}}, {"retry-after-ms": "1"})],
    ids=["server_error", "dropped", "unreadable", "rate_limit"],
)
def test_the_limit_holds_when_the_provider_fails(cli, model, failure):
    golden(200)
    count = itertools.count(1)
    model.answer = lambda asked: failure if next(count) % 4 == 0 else helpful(asked)
    outcome = cli(*TUNE, "--max-calls", 60)
    assert outcome["calls"] == len(model.requests) <= 60
    assert outcome["failed"] > 0


def test_a_judge_that_always_fails_is_not_said_to_agree(cli, model):
    golden(40)
    model.answer = lambda asked: Http(500)
    assert "got no reply to conclude anything" in cli(*TUNE, status=2)["error"]


def test_a_proposer_that_turns_calls_away_is_waited_for_and_is_not_said_to_have_no_idea(cli, model, monkeypatch):
    golden(40)
    waits = []
    monkeypatch.setattr(tuning, "time", SimpleNamespace(sleep=waits.append))
    refusal = Http(429, {"error": {"message": "Slow down."}}, {"retry-after": "7"})
    model.answer = lambda asked: refusal if is_proposing(asked) else lenient_until_told(asked)
    assert "Slow down." in cli(*TUNE, status=2)["error"]
    assert (waits, tuning.latest(experiment()).outcome["verdict"]) == ([7, 7], "stopped")


def test_a_refused_key_stops_the_tuning_and_leaves_no_work(cli, model):
    golden(40)
    model.answer = lambda asked: Http(401, {"error": {"message": "Incorrect API key."}})
    assert cli(*TUNE, status=2)["error"].startswith("model:")
    outcome = tuning.latest(experiment()).outcome
    assert (outcome["verdict"], outcome["calls"]) == ("stopped", len(model.requests))


@pytest.mark.slow
def test_a_tuner_that_can_only_produce_noise_reports_no_gain(model):
    golden(60)
    verdicts = []
    for seed in range(10):
        build.judge(model, parameters={"seed": seed}, max_in_flight=64)
        model.answer = lambda asked: (
            proposal(f"Weigh the answer with great care, in manner {chance(asked.body)}.")
            if is_proposing(asked)
            else truth(asked) != (chance(asked.system, asked.user, asked.body["seed"]) < 0.3)
        )
        outcome = tuning.carry_out(tuning.request(experiment(), "model", 600, in_worker=False), build.complete)
        assert len(outcome.candidates) == 3
        verdicts.append(outcome.verdict)
    assert set(verdicts) == {"no reliable gain"}


def test_always_giving_the_commoner_label_is_no_gain(cli, model):
    golden([row(n, output="A sound answer" if n % 10 else "A flawed answer") for n in range(200)])
    model.answer = lambda asked: (
        proposal(RULE) if is_proposing(asked) else RULE in asked.system or (truth(asked) and chance(asked.user) < 0.5)
    )
    outcome = cli(*TUNE)
    assert (outcome["candidates"][0]["verdict"], outcome["verdict"]) == ("better", "no reliable gain")


@pytest.mark.parametrize("unusable", ["I would rather not.", Http(500), proposal("Try."), proposal("x " * 3000)])
def test_an_unusable_proposal_is_skipped(cli, model, unusable):
    golden(80)
    replies = iter([unusable, proposal(RULE, "0, 99, ², " + "9" * 5000)])
    model.answer = lambda asked: next(replies, unusable) if is_proposing(asked) else lenient_until_told(asked)
    outcome = cli(*TUNE)
    assert (outcome["verdict"], outcome["unusable"]) == ("proposal", 2)


@pytest.mark.parametrize("text", ["", "string", "A string that is long enough to pass for instructions."])
def test_a_stub_that_fills_any_schema_gives_no_gain(cli, model, text):
    def instance(schema):
        if schema["type"] == "object":
            return {name: instance(child) for name, child in schema["properties"].items()}
        return {"string": text, "boolean": True}[schema["type"]]

    golden(60)
    model.answer = lambda asked: json.dumps(instance(asked.schema))
    outcome = cli(*TUNE)
    assert (outcome["verdict"], outcome["proposal"]) == ("no reliable gain", None)
    assert any(map(is_proposing, model.asked))


@pytest.mark.parametrize(
    ("fields", "good", "bad"),
    [
        ({"type": "numeric", "min": 1, "max": 5, "step": 1}, 5, 1),
        ({"type": "numeric"}, 0.9, 0.2),
        ({"type": "categorical", "categories": ["fine", "poor"]}, "fine", "poor"),
    ],
)
def test_other_types_of_metric_are_tuned(cli, model, fields, good, bad):
    build.metric("quality", **fields)
    build.items([row(n) for n in range(100)])
    build.ratings([bad if n % 2 else good for n in range(100)], metric="quality")
    model.answer = lambda asked: helpful(asked) if is_proposing(asked) else Value(good if helpful(asked) else bad)
    assert cli("tune", "--dataset", "golden", "--metric", "quality", "--judge", "model")["verdict"] == "proposal"


def test_both_orders_of_a_pair_count_against_the_limit(cli, model):
    build.metric("preference", "pairwise")
    build.items([row(n, output_b="A plain answer") for n in range(200)])
    build.ratings(["B" if n % 2 else "A" for n in range(200)], metric="preference")

    def answer(asked):
        first_wins = "sound" in asked.part("output_a") or "flawed" in asked.part("output_b")
        return Value("A" if first_wins or RULE not in asked.system else "B")

    model.answer = lambda asked: helpful(asked) if is_proposing(asked) else answer(asked)
    outcome = cli("tune", "--dataset", "golden", "--metric", "preference", "--judge", "model", "--max-calls", 100)
    assert outcome["verdict"] == "proposal"
    assert outcome["calls"] == len(model.requests) <= 100


def test_what_cannot_be_tuned_is_refused(cli, model):
    build.items(20)
    assert "no dev items with a label" in cli(*TUNE, status=2)["error"]
    build.ratings([True] * 20)
    assert "not a model" in cli(*TUNE, "--proposer", "code-exact-match", status=2)["error"]
    assert model.requests == []


def test_an_interrupted_tuning_does_not_seem_to_run_on(model):
    golden(40)

    def interrupt(run):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tuning.carry_out(tuning.request(experiment(), "model", 600, in_worker=False), interrupt)
    assert tuning.latest(experiment()).outcome["verdict"] == "stopped"


def test_a_worker_process_carries_out_a_tuning(model, processes):
    golden(80)
    model.answer = helpful
    tuning.request(experiment(), "model", 600, in_worker=True)
    assert tuning.latest(experiment()).outcome is None
    processes.start("worker")
    outcome = until(lambda: tuning.latest(experiment()).outcome, 180, "for the tuning")
    assert (outcome["verdict"], outcome["calls"]) == ("proposal", len(model.requests))
    assert experiment().judge.version == 1
