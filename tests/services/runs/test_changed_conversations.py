"""No door makes a verdict or label count for turns that it never saw."""

import random
import re
from datetime import timedelta

import pytest

from judgeforge_core.domain.metrics import Metric
from judgeforge_core.files.items import LabelColumn
from judgeforge_core.services.catalog import conversations, datasets, lookup
from judgeforge_core.services.data import exports, imports, ingest
from judgeforge_core.services.runs import backfills
from judgeforge_core.store import item_batches, reviews
from tests import build
from tests.services.runs.live import watch, work
from tests.services.runs.talks import LONG_AGO, basis, current, judge_the_quiet, set_up, turn
from tests.store import recount

TURNS = [turn(session, number) for session in "ab" for number in (2, 4)]
CHANGES = {
    "earlier turn edited": turn("a", 2, "angry"),
    "last turn edited": turn("a", 4, "angry"),
    "late turn": turn("a", 1, "angry"),
    "next turn": turn("a", 6, "angry"),
}
any_change = pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)


@pytest.fixture(autouse=True)
def model(database, provider, monkeypatch):
    return set_up(provider, monkeypatch)


def recorded(values, at="2026-01-02T00:00:00Z", metric="resolved"):
    return build.ratings(values, metric=metric, rater="recorded", rater_kind="judge", rated_at=at)


def gate(cli, status, dataset="golden", judge="recorded", metric="resolved"):
    found = cli("gate", "--dataset", dataset, "--metric", metric, "--judge", judge, "--threshold", 0.9, status=status)
    return [check["name"] for check in found["checks"] if not check["passed"]]


def labelled(cli):
    return [each["item_id"] for each in cli("export", "reviews", "--dataset", "golden") if not each["answer_replaced"]]


@any_change
def test_recorded_verdicts_pass_no_gate_after_a_change_even_when_their_file_comes_again(cli, change):
    def label():
        return build.ratings({"a4": True, "b4": True}, metric="resolved", rated_at="2026-01-02T00:00:00Z")

    build.items(TURNS)
    recorded({"a4": True, "b4": True})
    label()
    assert gate(cli, 0) == []
    build.items([change], replace_labelled=True)
    for again in (recorded({"a4": True, "b4": True}), label()):
        assert (again.accepted, again.duplicates) == (0, 2)
    assert gate(cli, 1) == ["current"]
    recorded({"a4": True}, at="2026-01-03T00:00:00Z")
    assert gate(cli, 0) == []


def test_the_dated_verdict_on_an_earlier_answer_is_a_repeat_and_an_undated_one_is_new(cli):
    build.items(TURNS[:2])
    recorded({"a2": True, "a4": True}, metric="correct")
    build.items([CHANGES["last turn edited"]])
    assert recorded({"a2": True, "a4": True}, metric="correct").accepted == 0
    assert gate(cli, 1, metric="correct") == ["current"]
    assert recorded({"a4": True}, at=None, metric="correct").accepted == 1
    assert gate(cli, 0, metric="correct") == []


def test_a_verdict_with_an_earlier_date_brings_back_none_that_is_stale():
    build.items(TURNS)
    recorded({"a4": True})
    build.items([CHANGES["earlier turn edited"]])
    recorded({"a4": False}, at="2026-01-01T00:00:00Z")
    assert current("golden", "recorded") == {"a4": False}


def test_a_judge_error_brings_back_no_verdict_that_is_stale(provider):
    build.items(TURNS)
    build.run(metrics=["resolved"])
    build.items([CHANGES["earlier turn edited"]])
    provider.answer = lambda _: "no verdict"
    build.run(metrics=["resolved"])
    assert current("golden") == {"a4": None, "b4": True}


@any_change
def test_a_copy_by_export_has_the_verdicts_of_its_source(cli, change):
    def counted(name):
        return {s["item_id"] for s in build.scores(name) if s["current"] and not s["answer_replaced"]}

    build.items(TURNS)
    build.run(metrics=["resolved"])
    build.items([change])
    golden = datasets.get("golden")
    build.items(list(exports.records(golden, "items")), "copy")
    imports.import_ratings(build.table(list(exports.records(golden, "scores"))), "copy")
    assert counted("copy") == counted("golden") == ({"a4", "b4"} if change["id"] == "a6" else {"b4"})


@pytest.mark.parametrize("rubric", ["whole", "both"])
@pytest.mark.parametrize("change", ["earlier turn edited", "late turn"])
def test_a_backfill_offers_a_conversation_that_a_file_changed(rubric, change):
    monitor = watch(rubric=rubric)
    build.send(*TURNS)
    work()
    judge_the_quiet()
    build.items([CHANGES[change]], "live")
    assert current() == {"b4": True}
    assert backfills.size(monitor, 10) == (1 if rubric == "whole" else 2)
    build.complete(backfills.start(monitor))
    assert (current(), backfills.size(monitor, 10)) == ({"a4": False, "b4": True}, 0)


@pytest.mark.parametrize("rubric", ["whole", "both"])
@any_change
def test_a_monitored_conversation_that_a_file_changed_passes_no_gate_until_it_is_judged(cli, rubric, change):
    monitor = watch(rubric=rubric)
    build.send(*TURNS)
    work()
    judge_the_quiet()
    assert gate(cli, 0, "live", "model") == []
    build.items([change], "live")
    assert gate(cli, 1, "live", "model") == ["current"]
    build.complete(backfills.start(monitor))
    assert gate(cli, 1, "live", "model") == ["threshold"]


@pytest.mark.usefixtures("living_worker")
@pytest.mark.parametrize(("terms", "status"), [({}, 0), ({"enabled": False}, 1), ({"daily_calls": 2}, 1)])
def test_a_conversation_that_waits_to_be_quiet_passes_only_under_a_working_monitor(cli, terms, status):
    watch(rubric="whole")
    build.send(*TURNS)
    judge_the_quiet()
    build.send(CHANGES["earlier turn edited"])
    watch(rubric="whole", **terms)
    assert gate(cli, status, "live", "model") == ["current"] * status


def test_another_bots_open_conversation_of_the_same_id_hides_none_from_a_backfill():
    monitor = watch(rubric="whole")
    watch(rubric="whole", dataset="other")
    build.send(*TURNS)
    judge_the_quiet()
    build.send(*TURNS, dataset="other")
    build.items([CHANGES["earlier turn edited"]], "live")
    assert backfills.size(monitor, 10) == 1


def test_a_rating_from_before_a_persons_edit_counts_only_once_that_is_undone(cli):
    def load():
        done = build.ratings({"a4": True, "b4": True}, metric="resolved", rated_at=LONG_AGO + timedelta(hours=1))
        return done.accepted, done.outdated, sorted(labelled(cli))

    build.items(TURNS)
    ingest.edit(datasets.get("golden"), "a2", output="Go away.")
    assert load() == (1, 1, ["b4"])
    ingest.edit(datasets.get("golden"), "a2", output="Reply a2.")
    assert load() == (1, 0, ["a4", "b4"])


@pytest.mark.parametrize("change", ["by hand", *CHANGES])
def test_an_undated_label_that_comes_again_does_not_count_for_a_changed_conversation(cli, change):
    def load(value=True):
        done = build.ratings({"a4": value}, metric="resolved")
        assert ("give them a rated_at" in done.remarks) == bool(done.outdated)
        return done.outdated, bool(labelled(cli))

    build.items(TURNS)
    load()
    if change == "by hand":
        ingest.edit(datasets.get("golden"), "a2", output="Go away.")
    else:
        build.items([CHANGES[change]], replace_labelled=True)
    assert load() == (1, False)
    assert load(False) == (0, True)


@pytest.mark.parametrize("named", [["a6"], ["a2", "a4", "a6"]])
def test_an_undated_label_that_names_a_new_last_turn_is_new(cli, named):
    build.items(TURNS)
    build.ratings({"a4": True}, metric="resolved")
    build.items([CHANGES["next turn"]])
    done = build.ratings(dict.fromkeys(named, True), metric="resolved")
    assert (done.accepted, done.outdated, labelled(cli)) == (1, 0, ["a6"])
    build.items([turn("a", 8)])
    assert build.ratings(dict.fromkeys(named, True), metric="resolved").accepted == 0
    assert labelled(cli) == []


def test_an_undated_label_of_an_unchanged_conversation_is_not_outdated():
    build.items(TURNS)
    build.ratings({"a4": True}, metric="resolved", rated_at="2026-01-02T00:00:00Z")
    assert build.ratings({"a2": True}, metric="resolved").outdated == 0


def test_the_label_of_the_latest_turn_counts_whatever_the_order_of_the_rows(cli):
    build.items(TURNS)
    done = build.ratings({"a4": True, "a2": False, "b2": True}, metric="resolved")
    standing = reviews.standing(datasets.get("golden").id, lookup.stored(Metric, "resolved"))
    assert {each.item_id: each.value for each in standing} == {"a4": True, "b4": True}
    assert done.remarks.endswith("count for the whole conversation as it is now: 1.")


def test_a_sheet_that_stops_short_of_the_last_turn_does_not_label_it(cli):
    build.items([*TURNS, CHANGES["next turn"]])
    sheet = build.table([each | {"v": "pass" if each["id"][1] == "4" else ""} for each in TURNS])
    done = imports.import_items(sheet, "golden", labels=[LabelColumn("v", "resolved", "first")])
    assert (done.labels, done.outdated, labelled(cli)) == (1, 1, ["b4"])


def test_a_rating_from_before_the_last_turn_is_not_of_it(cli):
    build.items([*TURNS, CHANGES["next turn"]])
    between = (LONG_AGO + timedelta(seconds=5)).isoformat()
    recorded({"a4": True, "b4": True}, at=between)
    build.ratings({"a4": True, "b4": True}, metric="resolved", rated_at=between)
    assert (gate(cli, 1), labelled(cli)) == (["current"], ["b4"])


@pytest.mark.parametrize(("last_day", "rated"), [("01", "a4"), ("02", "a2")])
def test_a_rating_with_a_date_alone_is_of_that_days_turns(last_day, rated):
    times = {2: "2026-01-01T10:00:00Z", 4: f"2026-01-{last_day}T11:00:00Z"}
    build.items([turn("a", number, created_at=at) for number, at in times.items()])
    recorded({"a2": True}, at="2026-01-01")
    assert current("golden", "recorded") == {rated: True}


def test_a_sheet_labels_a_conversation_that_grew_only_if_it_has_all_the_turns(cli):
    def load(*turns):
        build.items([each | {"v": "pass"} for each in turns], labels=[LabelColumn("v", "resolved", "first")])

    load(*TURNS[:2])
    build.items([CHANGES["late turn"]])
    load(*TURNS[:2])
    load(*(each | {"topic": "returns"} for each in TURNS[:2]))
    assert labelled(cli) == []
    load(CHANGES["late turn"], *TURNS[:2])
    assert labelled(cli) == ["a4"]


@pytest.mark.parametrize("edited", ["a2", "a4"])
def test_a_sheet_labels_no_conversation_that_a_person_has_edited_since(cli, edited):
    def load():
        sheet = build.table([TURNS[0] | {"v": ""}, TURNS[1] | {"v": "pass"}])
        done = imports.import_items(sheet, "golden", labels=[LabelColumn("v", "resolved", "first")])
        return done.labels, done.outdated

    assert load() == (1, 0)
    ingest.edit(datasets.get("golden"), edited, output="Go away.")
    assert (load(), labelled(cli)) == ((0, 1), [])
    ingest.edit(datasets.get("golden"), edited, output=f"Reply {edited}.")
    assert (load(), labelled(cli)) == ((0, 0), ["a4"])


@pytest.mark.parametrize("seed", range(2))
def test_a_verdict_that_counts_is_that_of_the_turns_up_to_its_own_after_any_edits(seed):
    chance, stored = random.Random(seed), {}

    def is_calm(up_to):
        own = [each for each in stored.values() if each["session_id"] == up_to["session_id"]]
        return not any("angry" in each["input"] and each["created_at"] <= up_to["created_at"] for each in own)

    for _ in range(25):
        for number in (numbers := chance.sample(range(6), chance.randint(1, 2))):
            text = chance.choice(["", "", "angry"])
            stored[f"t{number}"] = turn("t", number, text, session_id=chance.choice("aab"))
        build.items([stored[f"t{number}"] for number in numbers])
        if chance.random() < 0.4:
            build.run(metrics=["resolved"])
        counted = {s["item_id"]: s["value"] for s in build.scores() if s["current"] and not s["answer_replaced"]}
        assert counted == {name: is_calm(stored[name]) for name in counted}
        assert len(counted) == len({stored[name]["session_id"] for name in counted})
        assert not counted or basis("golden").n == len(counted)
    assert recount.mismatches(datasets.get("golden").id) == 0


@pytest.mark.parametrize("most_bytes", [1, 60, 10_000])
def test_each_conversation_has_its_own_turns_however_they_are_cut_into_batches(monkeypatch, most_bytes):
    monkeypatch.setattr("judgeforge_core.domain.batches.MOST_BYTES", most_bytes)
    lengths = {"a": 3, "b": 1, "c": 4, "d": 2}
    build.items([turn(session, n) for session, length in lengths.items() for n in range(length)])
    lasts = conversations.only_last_turns(list(item_batches.every(datasets.get("golden").id)))
    asked = [re.findall(r"Ask (\w+)", str(whole.input)) for whole in conversations.each_up_to(lasts)]
    assert asked == [[f"{session}{n}" for n in range(length)] for session, length in lengths.items()]
