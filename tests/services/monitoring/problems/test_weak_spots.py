"""Where it fails, through its doors."""

import json

import numpy as np
import pytest

from judgeforge_core.domain.errors import ConflictError
from judgeforge_core.domain.periods import Period
from judgeforge_core.mcp.fitting import fitted
from judgeforge_core.schemas.weak_spots import WeakSpotsResult
from judgeforge_core.services.catalog import explorer
from judgeforge_core.services.data import erasing
from judgeforge_core.services.monitoring.problems import board, spot_search, weak_spots
from judgeforge_core.settings import today
from tests import build
from tests.services.monitoring.problems import simulated

ASK = ("problems", "--dataset", "bot", "--metric")


@pytest.fixture(autouse=True)
def correct(database):
    build.metric()


def judged(values, metric="correct", rater="model", dataset="bot"):
    build.ratings(values, dataset, metric, rater, "judge")


def test_the_command_names_the_spot_by_the_users_last_words(cli):
    def chat(question):
        earlier = [("system", "Du bist der Bankbot. " * 50), ("user", "Guten Tag"), ("assistant", "Ja?")]
        return [{"role": role, "content": said} for role, said in [*earlier, ("user", question)]]

    _, topics, failed = simulated.bot(as_input=chat)
    build.items([{"id": "unjudged", "input": "Rückerstattung?", "output": "Nein."}], "bot")
    result = cli(*ASK, "correct")
    (spot,) = result["weak_spots"]
    members = [int(each[1:]) for each in spot["items"]]
    assert (topics[members] == 0).mean() > 0.85 and len(members) > 0.7 * (topics == 0).sum()
    assert 0 < failed[members].sum() < len(members)
    assert spot["interval"][0] < 0.7 < spot["interval"][1]
    assert spot["rest_rate"] == pytest.approx(np.delete(failed, members).mean())
    assert (result["judge"], result["judge_choice"], result["basis"]["left_out"]["not_judged"]) == ("model", "only", 1)
    assert spot["name"].startswith("Questions about ") and "erstattung" in spot["name"].lower()
    assert f"{spot['name']}: {spot['rate']:.0%} fail, against" in cli(*ASK, "correct", text=True)


def test_every_kind_of_metric_fails_on_its_bad_side(cli):
    _, _, failed = simulated.bot()
    expected = cli(*ASK, "correct")["weak_spots"]
    kinds = {
        "rude": ({"higher_is_better": False}, True, False),
        "stars": ({"type": "numeric", "min": 1, "max": 5}, 3, 4),
        "risk": ({"type": "numeric", "higher_is_better": False}, 0.9, 0.2),
        "tone": ({"type": "categorical", "categories": ["kind", "curt"], "good": ["kind"]}, "curt", "kind"),
    }
    for name, (fields, bad, good) in kinds.items():
        build.metric(name, **fields)
        judged([bad if each else good for each in failed], name)
        assert cli(*ASK, name)["weak_spots"] == expected
    build.metric("topic", "categorical", categories=["a", "b"])
    assert "counts as failing" in cli(*ASK, "topic", status=2)["error"]
    assert "no judge named" in cli(*ASK, "correct", "--judge", "nobody", status=2)["error"]


def test_too_little_data_is_not_called_even(cli):
    bot = build.items(300, "bot")
    assert cli(*ASK, "correct")["outcome"] == "too little data"
    judged([True, False] * 10)
    assert "Score about 180 more" in cli(*ASK, "correct")["summary"]
    judged([True, False] * 150, rater="busy")
    result = cli(*ASK, "correct")
    assert (result["judge"], result["judge_choice"], result["outcome"]) == ("busy", "largest", "too little data")
    assert weak_spots.find(bot, "correct", period=Period.ending(today(), 7).before).searched == 0
    even, _, _ = simulated.bot(weak=(), dataset="even")
    assert weak_spots.find(even, "correct").outcome == "none found"


def test_a_few_failures_are_too_few_to_tell(cli):
    simulated.bot(weak=())
    judged([n >= 8 for n in range(500)])
    result = cli(*ASK, "correct")
    assert result["outcome"] == "too little data" and "Too few failures to tell: only 8 of 500" in result["summary"]


def test_a_conversation_is_compared_by_all_that_the_user_said():
    build.metric("solved", scope="conversation")
    texts, topics = simulated.questions(400)
    turns = [
        {"id": f"{name}{n}", "input": said, "output": "Gern.", "metadata": {"session_id": f"s{n}"}, "created_at": when}
        for n, text in enumerate(texts)
        for name, said, when in (("first", text, "2026-03-02T10:00Z"), ("i", "Danke", "2026-03-02T10:01Z"))
    ]
    bot = build.items(turns, "bot")
    judged((~simulated.failures(topics)).tolist(), "solved")
    found = weak_spots.find(bot, "solved")
    (spot,) = found.spots
    assert "erstattung" in spot.name.lower() and "Danke" not in weak_spots.examples(spot).values()
    definition = weak_spots.make_problem(found, spot, "").definition
    assert definition == f"The user asks a question {spot.subject}, and the conversation fails 'solved'."


def test_judge_errors_and_replaced_answers_are_left_out(provider):
    bot = build.items(6, "bot")
    build.judge(provider)
    provider.answer = lambda asked: "neither" if asked.part("output") == "Answer 0" else True
    build.run("bot")
    build.items([{"id": "i1", "input": "Question 1", "output": "Another"}], "bot")
    found = weak_spots.find(bot, "correct")
    assert (found.searched, found.failures, found.basis.n) == (4, 0, 4)
    assert (found.basis.left_out.judge_error, found.basis.left_out.answer_replaced) == (1, 1)


def test_a_large_dataset_is_sampled_the_same_in_any_order(monkeypatch):
    monkeypatch.setattr(weak_spots, "SAMPLE", 400)
    bot, _, failed = simulated.bot(800)
    texts, _ = simulated.questions(800)
    other = build.items([{"id": f"i{n}", "input": texts[n], "output": "Gern."} for n in range(799, -1, -1)], "other")
    judged((~failed).tolist(), dataset="other")
    one, two = (WeakSpotsResult.from_survey(weak_spots.find(each, "correct")) for each in (bot, other))
    assert (one.sampled, one.searched, one.basis.n, one.weak_spots) == (True, 400, 800, two.weak_spots)
    assert one.weak_spots[0].estimated_items == 2 * len(one.weak_spots[0].items)


def test_the_cache_notices_scores_and_deletions_and_holds_no_text(monkeypatch):
    bot, _, _ = simulated.bot()
    kept, searched = [], spot_search.searched
    monkeypatch.setattr(spot_search, "searched", lambda *given: kept.append(searched(*given)) or kept[-1])
    (spot,) = weak_spots.find(bot, "correct").spots
    weak_spots.find(bot, "correct")
    assert kept[0] is kept[1] and "erstattung" not in repr(kept[0]).lower()
    gone = spot.items[spot.failing[0]]
    erasing.erase_item(explorer.item(bot, gone))
    after = weak_spots.find(bot, "correct")
    assert after.searched == 499 and gone not in after.spots[0].items.values()
    judged({f"i{n}": True for n in range(500) if f"i{n}" != gone})
    assert weak_spots.find(bot, "correct").outcome == "none found"


def test_a_problem_gets_the_failing_members_as_unconfirmed_examples():
    bot, _, failed = simulated.bot()
    found = weak_spots.find(bot, "correct")
    (spot,) = found.spots
    problem = weak_spots.make_problem(found, spot, "analyst")
    members = board.memberships(problem)
    assert {each.item_id for each in members} == {each for each in spot.items.values() if failed[int(each[1:])]}
    assert {(each.by_person, each.author) for each in members} == {(False, "weak spot")}
    assert (problem.origin, weak_spots.problem_of(bot, spot)) == ("person", problem)
    with pytest.raises(ConflictError):
        weak_spots.make_problem(found, spot, "analyst")


def test_the_brief_result_is_bounded_whatever_the_ids():
    texts, topics = simulated.questions(800, "Japanese")
    ids = [f"{n}{'長' * 290}" for n in range(800)]
    bot = build.items([{"id": i, "input": t, "output": "はい"} for i, t in zip(ids, texts, strict=True)], "bot")
    judged(dict(zip(ids, (~simulated.failures(topics, (0, 1))).tolist(), strict=True)))
    brief = WeakSpotsResult.in_brief(weak_spots.find(bot, "correct"))
    cut = fitted(brief.model_dump(), brief.url)
    assert len(json.dumps(cut)) < 20_000
    assert [0 < len(spot["items"]) < spot["size"] for spot in cut["weak_spots"]] == [True, True]
