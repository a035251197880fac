from concurrent.futures import ThreadPoolExecutor

import pytest

from judgeforge_core.domain.errors import InputError, NotFoundError
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.rubrics import Rubric
from judgeforge_core.services.catalog import datasets, lookup
from judgeforge_core.services.data import ingest
from judgeforge_core.services.monitoring import overview
from judgeforge_core.services.runs import backfills, monitors, queue, runs
from judgeforge_core.services.setup import definitions
from judgeforge_core.settings import today
from tests import build
from tests.services.runs.live import BAD_KEY, backlog, edit, number, send, values, watch, work
from tests.store import recount


@pytest.fixture(autouse=True)
def model(database, provider):
    return build.judge(provider)


def test_the_only_model_judge_watches_live_and_no_other_dataset():
    send(2)
    send(2, "other bot")
    assert (backlog(), backlog("other bot")) == (2, 0)
    work()
    assert [(each.origin, each.spec.rubric) for each in monitors.listing()] == [("default", "default")]
    assert values(metric="relevance") == {"i0": 5, "i1": 5}


def test_nothing_starts_by_itself_with_two_model_judges(provider):
    build.judge(provider, "second")
    send(2)
    assert (monitors.listing(), backlog()) == ([], 0)


def test_nothing_starts_by_itself_beside_a_monitor_of_ones_own():
    watch(dataset="other bot")
    send(2)
    assert backlog() == 0


def test_first_items_that_arrive_together_are_all_queued():
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: send([n]), range(8)))
    assert (len(monitors.listing()), backlog()) == (1, 8)


def test_a_removed_default_monitor_stays_off():
    send(1)
    work()
    monitors.remove(*monitors.listing())
    send([1])
    assert (backlog(), monitors.sweep()) == (0, 0)


def test_a_monitor_of_ones_own_replaces_the_default():
    send(1)
    work()
    mine = watch()
    assert monitors.listing() == [mine]


def test_a_file_is_not_judged_unasked_even_in_a_watched_dataset():
    monitor = watch()
    build.items(3, "live")
    build.items(3, "sheet")
    assert (monitors.sweep(), queue.waiting()) == (0, [])
    assert backfills.size(monitor, 100) == 3


def test_the_sample_is_its_share_and_the_rest_never_waits():
    monitor = watch(sample=0.25)
    send(400)
    assert 70 < backlog() < 130
    assert (monitors.sweep(), backfills.size(monitor, 1000)) == (0, 0)


def test_only_items_with_all_of_the_metadata_are_judged():
    watch(where={"topic": "billing", "paid": True, "tier": 2})
    send([0], metadata={"topic": "billing", "paid": True, "tier": 2})
    send([1], metadata={"topic": "billing", "paid": False, "tier": 2})
    send([2])
    work()
    assert values() == {"i0": True}


@pytest.mark.parametrize("pinned", [True, False])
def test_edits_reach_a_monitor_unless_it_is_pinned(provider, pinned):
    watch(pinned=pinned)
    edit(Metric, "correct", judge_instructions="Be strict.")
    edit(Judge, "model", model="newer")
    watch(pinned=pinned, daily_calls=99)
    send(1)
    work()
    [asked] = provider.asked
    assert ("Be strict." in asked.system, asked.model) == ((False, "model") if pinned else (True, "newer"))


def test_a_new_metric_is_used_from_the_next_item_on():
    send([0])
    definitions.save(Metric.parse(name="brief", type="boolean"))
    assert monitors.affected_by(lookup.stored(Metric, "brief").id) == monitors.listing() != []
    send([1])
    monitors.sweep()
    work()
    assert values(metric="brief") == {"i1": True}
    assert backfills.size(*monitors.listing(), 100) == 0


def test_earlier_items_wait_for_a_backfill_which_is_outside_the_budget(provider):
    send(3, "bot")
    monitor = watch(dataset="bot", daily_calls=1)
    assert (monitors.sweep(), backlog("bot"), backfills.cost(monitor).calls) == (0, 0, 3)
    backfills.start(monitor)
    with pytest.raises(InputError, match="No item is waiting"):
        backfills.start(monitor)
    work()
    assert [score["pending_trigger"] for score in build.scores("bot")] == ["backfill"] * 3
    assert backfills.size(monitor, 100) == 0


def test_the_sweep_picks_up_once_what_came_while_the_judge_was_archived():
    monitor = watch()
    definitions.set_archived(Judge, "model", True)
    send(3)
    assert (monitors.sweep(), backlog()) == (0, 3)
    assert "archived" in queue.monitor_problem(monitor)
    definitions.set_archived(Judge, "model", False)
    assert (monitors.sweep(), monitors.sweep()) == (3, 0)
    work()
    assert (len(values()), monitors.sweep()) == (3, 0)


def test_items_from_while_it_was_switched_off_wait_for_a_backfill():
    watch(enabled=False)
    send(2)
    monitor = watch()
    assert (monitors.sweep(), backfills.size(monitor, 100)) == (0, 2)


def test_mending_a_paused_judge_moves_its_waiting_items(provider):
    provider.answer = lambda asked: BAD_KEY if asked.model == "model" else True
    watch()
    send(6)
    work()
    assert (values(), backlog()) == ({}, 6)
    edit(Judge, "model", model="mended")
    work()
    assert [score["value"] for score in build.scores("live")] == [True] * 6
    assert backlog() == 0


def test_removing_a_monitor_keeps_its_scores_and_stops_its_work(provider):
    monitor = watch()
    build.judge(provider, "second")
    send([0])
    work()
    send([1])
    monitors.remove(monitor)
    assert (values(), backlog()) == ({"i0": True}, 0)


def test_saving_twice_changes_nothing_and_a_bad_name_saves_nothing():
    monitor = watch()
    assert monitors.save(monitor.spec.changed(judge="MODEL")) == "unchanged"
    with pytest.raises(NotFoundError, match="nobody"):
        watch(dataset="bot", judge="nobody")
    assert (monitors.listing(), datasets.find("bot")) == ([monitor], None)


@pytest.mark.parametrize(("golden", "live"), [(40, 4), (4, 40)])
def test_golden_runs_and_live_traffic_do_not_starve_each_other(provider, golden, live):
    edit(Judge, "model", max_in_flight=1)
    watch()
    plan = lookup.Catalog().plan(["model"], metrics=["correct"])
    steps = [(golden, lambda: runs.launch(build.items(golden), plan)), (live, lambda: send(range(100, 100 + live)))]
    for _, start in sorted(steps, key=lambda step: -step[0]):
        start()
    work()
    few = [place for place, asked in enumerate(provider.asked) if (number(asked) >= 100) == (live < golden)]
    assert (len(few), len(provider.asked)) == (4, 44)
    assert max(few) < 20


def test_every_type_has_an_aggregate_of_current_scores_that_equals_a_recount(provider):
    build.metric()
    build.metric("grade", "numeric", min=1, max=5, step=1)
    build.metric("share", "numeric")
    build.metric("mood", "categorical", categories=["kind", "rude"], good=["kind"])
    build.metric("topic", "categorical", categories=["bills", "other"])
    build.metric("advice", "text")
    definitions.save(Rubric.parse(name="all", metrics=["correct", "grade", "share", "mood", "topic", "advice"]))
    low = {"correct": False, "grade": 1, "share": 0.2, "mood": "rude", "topic": "other"}
    provider.answer = lambda asked: "no verdict" if number(asked) == 4 else low if "bad" in asked.user else None
    watch(rubric="all")
    send(5, metadata={"channel": "chat"})
    work()
    live = datasets.get("live")
    ingest.edit(live, "i0", output="A bad answer", metadata={"channel": "mail"})
    work()
    levels = {each.series.metric.name: each.now for each in overview.summarise(live, Period.ending(today(), 7)).metrics}
    means = {name: level.value for name, level in levels.items()}
    assert means == pytest.approx(
        {"correct": 0.75, "grade": 4, "share": 0.8, "mood": 0.75, "topic": None, "advice": None}
    )
    assert levels["topic"].buckets == {"bills": 3, "other": 1}
    assert {(level.n, level.failed) for level in levels.values()} == {(4, 1)}
    assert recount.mismatches(live.id) == 0
