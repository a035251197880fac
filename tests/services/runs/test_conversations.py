import json
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from judgeforge_core.domain.errors import ReplacesLabelsError
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.selection import Selection
from judgeforge_core.files.items import LabelColumn
from judgeforge_core.services.analysis.releases import diff
from judgeforge_core.services.analysis.releases.release import Release
from judgeforge_core.services.catalog import datasets, explorer, lookup
from judgeforge_core.services.data import curation, erasing, ingest
from judgeforge_core.services.review import labelling
from judgeforge_core.services.runs import backfills, conversations, monitors
from judgeforge_core.store import reviews
from tests import build
from tests.services.runs.live import edit, panel, watch
from tests.services.runs.talks import basis, current, judge_the_quiet, set_up, turn
from tests.store import recount


@pytest.fixture(autouse=True)
def model(database, provider, monkeypatch):
    return set_up(provider, monkeypatch)


def test_a_run_gives_one_score_for_each_session_and_its_judge_sees_every_step(provider, cli):
    step = {"name": "look_up", "arguments": {"order": 7}, "result": "lost"}
    alone = {"id": "alone", "input": [{"role": "user", "content": "Anyone there?"}]}
    build.items([turn("a", 1), turn("b", 0, "angry"), turn("a", 0, steps=[step]), turn("b", 1), alone], "logs")
    done = cli("run", "--dataset", "logs", "--metric", "resolved", "--judge", "model")
    assert current("logs") == {"a1": True, "b1": False, "alone": True}
    seen = next(asked.part("conversation") for asked in provider.asked if "a1" in asked.user)
    places = [seen.index(text) for text in ("Ask a0", "look_up", "lost", "Reply a0", "Ask a1", "Reply a1")]
    assert places == sorted(places)
    assert len(provider.asked) == 3
    assert all(check["passed"] for check in cli("gate", "--dataset", "logs", "--threshold", 0.6)["checks"]), done
    assert (basis("logs").n, basis("logs").items) == (3, 3)


def test_a_monitor_waits_for_quiet_and_judges_turns_at_once(provider):
    monitor = watch(rubric="both")
    now = datetime.now(UTC) - timedelta(minutes=10)
    build.send(turn("a", 0, at=now), turn("a", 1, at=now), turn("b", 0), {"id": "alone", "input": "q", "output": "a"})
    monitors.sweep()
    judge_the_quiet()
    assert current() == {"b0": True, "alone": True}
    assert (len(provider.asked), conversations.count_open(monitor)) == (6, 1)
    watch(rubric="both", quiet_minutes=9)
    judge_the_quiet()
    assert current().keys() == {"a1", "b0", "alone"}


def test_a_conversation_that_goes_on_is_judged_again_and_counts_once(provider):
    monitor = watch(rubric="whole")
    build.send(turn("a", 0), turn("a", 1))
    assert (monitors.sweep(), backfills.size(monitor, 100)) == (0, 0)
    judge_the_quiet()
    assert current() == {"a1": True}
    build.send(turn("a", 5, "angry"))
    judge_the_quiet()
    assert current() == {"a5": False}
    assert (basis().n, basis().items, len(provider.asked)) == (1, 1, 2)
    build.send(turn("a", 5, "angry"))
    assert (monitors.sweep(), conversations.queue_quiet(), backfills.size(monitor, 100)) == (0, 0, 0)


def test_a_jury_decides_again_when_a_middle_turn_comes_late(provider):
    panel(provider)
    watch(rubric="whole", jury="panel")
    build.send(turn("a", 0), turn("a", 2))
    judge_the_quiet()
    assert current(rater="panel") == {"a2": True}
    build.send(turn("a", 1, "angry"))
    judge_the_quiet()
    assert current(rater="panel") == {"a2": False}


def test_a_sample_takes_whole_conversations():
    watch(rubric="both", sample=0.5)
    build.send(*(turn(f"s{session}-", number) for session in range(30) for number in range(3)))
    judge_the_quiet()
    turns = [score["item_id"] for score in build.scores("live") if score["metric"] == "correct"]
    assert 3 < len(current()) < 27
    assert sorted(turns) == sorted(f"{last[:-1]}{number}" for last in current() for number in range(3))


def test_a_backdated_turn_stays_in_or_out_of_the_sample_when_it_is_revised():
    def judged():
        return {s["item_id"] for s in build.scores("live") if s["metric"] == "correct" and not s["answer_replaced"]}

    watch(name="watch", sample=0.5)
    build.send(*(turn(f"early{session}-", 0) for session in range(10)))
    watch(name="watch", rubric="both", sample=0.5)
    build.send(*(turn(f"s{session}-", 0) for session in range(30)))
    judge_the_quiet()
    before = judged()
    build.send(*(turn(f"s{session}-", 0, "again") for session in range(30)))
    judge_the_quiet()
    assert judged() == before


def test_deleting_a_turn_takes_the_verdict_that_may_quote_it():
    watch(rubric="whole")
    build.send(turn("a", 0, "angry"), turn("a", 1))
    judge_the_quiet()
    erasing.erase_item(explorer.item(datasets.get("live"), "a0"))
    assert build.scores("live") == []
    judge_the_quiet()
    assert current() == {"a1": True}


def test_a_label_on_any_turn_is_the_conversations_until_it_goes_on(cli):
    rows = [
        turn(s, n, text, ok=ok if n == 0 else None) for s, text, ok in (("a", "", 1), ("b", "angry", 0)) for n in (0, 1)
    ]
    golden = build.items(rows, labels=[LabelColumn("ok", "resolved", "person")])
    build.run(metrics=["resolved"])

    def measured():
        (rater,) = cli("agreement", "--dataset", "golden", "--metric", "resolved")["raters"]
        return rater["n"], rater["accuracy"]

    assert measured() == (2, 1)
    curation.copy_to_golden(golden, Selection(words="b1"), "copied")
    assert [item["id"] for item in cli("export", "items", "--dataset", "copied")] == ["b0", "b1"]
    build.items([turn("a", 2)])
    assert measured() == (1, 1)
    reviews = cli("export", "reviews", "--dataset", "golden")
    assert {review["item_id"]: review["answer_replaced"] for review in reviews} == {"a1": True, "b1": False}
    desk = labelling.LabellingQueue(golden, lookup.stored(Metric, "resolved"), "curated", "person")
    assert labelling.fill(desk, 10, 0) == 1
    assert desk.next()[1].name == "a2"


def test_another_scope_is_another_scale(cli):
    build.items([turn("a", 0), turn("a", 1)])
    build.ratings({"a0": True, "a1": True})
    assert edit(Metric, "correct", scope="conversation").schema_version == 2
    desk = labelling.LabellingQueue(datasets.get("golden"), lookup.stored(Metric, "correct"), "curated", "person")
    assert labelling.fill(desk, 10, 0) == 1


@settings(max_examples=12)
@given(
    st.lists(
        st.tuples(st.sampled_from(["calm", "angry", "delete", "judge"]), st.sampled_from("ab"), st.integers(0, 2)),
        max_size=10,
    )
)
def test_after_any_edits_each_conversation_has_the_score_of_all_its_turns(edits):
    if dataset := datasets.find("live"):
        erasing.erase_dataset(dataset)
    watch(rubric="whole")
    turns = {}
    for action, session, number in edits:
        if action == "judge":
            judge_the_quiet()
        elif action != "delete":
            turns[session, number] = action
            build.send(turn(session, number, action))
        elif turns.pop((session, number), None):
            erasing.erase_item(explorer.item(datasets.get("live"), f"{session}{number}"))
    judge_the_quiet()
    by_session = {s: {n: text for (own, n), text in turns.items() if own == s} for s, _ in turns}
    assert current() == {f"{s}{max(own)}": "angry" not in own.values() for s, own in by_session.items()}
    assert recount.mismatches(datasets.get("live").id) == 0


def test_tau_benchs_conversations_are_judged_with_every_call_in_view(provider, reference_data, cli):
    file = reference_data / "tau-airline" / "gpt-4o-airline.json"
    assert cli("import", file, "--dataset", "tau", "--map", "input=traj", "--label", "reward=resolved")["labels"] == 200
    assert build.run("tau", metrics=["resolved"], fresh=True).progress.ok == 200
    assert sum(asked.user.count("<item_call ") for asked in provider.asked) == 1164
    assert sum(asked.user.count("<item_result>") for asked in provider.asked) == 1164
    assert (
        len(json.loads(file.read_bytes()))
        == cli("agreement", "--dataset", "tau", "--metric", "resolved")["raters"][0]["n"]
    )


def test_a_label_and_a_score_are_of_every_turn(cli):
    rows = [turn("a", 0, ok=True), turn("a", 1)]
    label = [LabelColumn("ok", "resolved", "person")]
    build.items(rows, labels=label)
    build.run(metrics=["resolved"])

    def labels():
        return len(reviews.standing(datasets.get("golden").id, lookup.stored(Metric, "resolved")))

    with pytest.raises(ReplacesLabelsError):
        build.items([turn("a", 0, "angry")])
    build.items([turn("a", 0, "angry")], replace_labelled=True)
    assert (labels(), current("golden")) == (0, {})
    checks = cli("gate", "--dataset", "golden", "--threshold", 0.5, status=1)["checks"]
    assert [check["name"] for check in checks if not check["passed"]] == ["current"]
    build.items([turn("a", 0)])
    assert labels() == 1
    build.items([turn("a", 0, "calm", ok=True)], labels=label, replace_labelled=True)
    assert labels() == 1


def test_a_conversation_that_a_turn_leaves_is_judged_again():
    watch(rubric="whole")
    build.send(turn("a", 0), turn("a", 1, "angry"))
    judge_the_quiet()
    ingest.edit(datasets.get("live"), "a1", metadata={"session_id": "b"})
    judge_the_quiet()
    assert current() == {"a0": True, "a1": False}


def test_two_versions_conversations_are_paired_though_they_went_differently(cli):
    made = {}
    for version, mood, length in (("old", "calm", 2), ("new", "angry", 3)):
        build.items([turn(f"s{n}-", t, f"{mood} {version}") for n in range(12) for t in range(length)], version)
        made[version] = build.run(version, metrics=["resolved"]).run.id
    checks = cli("gate", "--run", made["new"], "--baseline", made["old"], status=1)["checks"]
    assert [check["name"] for check in checks if not check["passed"]] == ["baseline"]
    old, new = (Release(datasets.get(version)) for version in made)
    result = diff.of_releases(old, new).changes[0].change.result
    assert (result.n, result.verdict) == (12, "worse")
    compared = cli("diff", made["old"], made["new"])
    build.items([turn(f"s{n}-", 3, "calm again") for n in range(12)], "new")
    assert cli("diff", made["old"], made["new"])["conclusion"] == compared["conclusion"]


def test_a_turn_that_only_calls_a_tool_is_judged_on_its_steps(cli):
    build.metric("right_tool", requires_steps=True)
    step = {"name": "book", "arguments": {"seats": 2}}
    build.items([{"input": "Book.", "steps": [step]}, {"input": "Book!", "steps": [step], "error": "Timed out."}])
    assert build.run(metrics=["right_tool"]).progress.ok == 1
    checks = cli("gate", "--dataset", "golden", "--threshold", 0.5, "--max-failed", 0.5)["checks"]
    stands_on = next(check["basis"] for check in checks if check["name"] == "threshold")
    assert (stands_on["n"], stands_on["left_out"]["no_output"]) == (1, 1)
