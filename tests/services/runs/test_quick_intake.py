"""What ingest and estimates keep or skip, to be quick, changes no result."""

from judgeforge_core.domain.items import Item
from judgeforge_core.domain.selection import ALL
from judgeforge_core.services import upkeep
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.data import ingest
from judgeforge_core.services.runs import costs, live, monitors
from judgeforge_core.store import expired_texts, items, segments
from judgeforge_core.store.postgres import db
from judgeforge_core.store.selection import choose
from tests import build
from tests.services.runs.live import send, values, watch, work


def test_the_next_item_follows_an_edit_of_the_judge_the_rubric_and_the_monitor(database, provider):
    build.judge(provider)
    watch()
    send([0])
    work()
    build.judge(provider, model="newer")
    build.metric("polite")
    build.rubric("one", "correct", "polite")
    send([1])
    work()
    assert provider.asked[-1].model == "newer"
    assert values(metric="polite").keys() == {"i1"}

    watch(enabled=False)
    send([2])
    work()
    assert values().keys() == {"i0", "i1"}


def test_an_item_that_woke_no_judge_is_found_by_the_worker(database, provider, monkeypatch):
    monkeypatch.setattr(live, "_AWAKE_SECONDS", 600)
    build.judge(provider)
    watch()
    send([0])
    work()
    db.run("DELETE FROM procrastinate_jobs")
    send([1])
    assert db.value("SELECT count(*) FROM procrastinate_jobs") == 0
    upkeep.wake_judges_with_work()
    assert db.column("SELECT task_name FROM procrastinate_jobs") == ["drain"]


def test_an_estimate_from_a_sample_counts_no_expired_item(database, provider, monkeypatch):
    monkeypatch.setattr(costs, "SAMPLE", 5)
    build.metric()
    build.judge(provider)
    send(12, "bot")
    bot = datasets.get("bot")
    expired_texts.mark(choose(bot.id, ALL).oldest(3))
    estimate = costs.expected_cost(bot, Catalog().plan(["model"], metrics=["correct"]))
    assert (estimate.items, estimate.calls) == (9, 9)


def test_a_run_that_was_taken_back_is_not_remembered(database, provider):
    build.judge(provider)
    watch()
    with db.rehearsal():
        send([0])
        send([1])
    send([2])
    work()
    assert values().keys() == {"i2"}


def test_the_next_item_follows_a_change_of_its_datasets_tags_and_masking(database):
    def take(name, country):
        item = Item(id=name, input="Write to ada@example.com", output="Done", metadata={"country": country})
        ingest.ingest([ingest.Incoming(item, "bot")])

    take("a", "no")
    with db.rehearsal():
        take("b", "se")
        take("c", "se")
    take("d", "se")
    bot = datasets.get("bot")
    assert segments.every_tag(bot.id) == {"country": ["country=no", "country=se"]}

    db.run("UPDATE datasets SET mask = 'store'")
    take("e", "se")
    assert "ada@" not in items.by_name(bot.id, ["e"])["e"].item.input


def test_a_lone_items_plan_looks_it_up_by_its_key_though_the_table_was_empty(database, provider):
    build.judge(provider)
    watch()
    with db.transaction():
        for number in range(8):
            send([number])
        name = db.value(
            "SELECT name FROM pg_prepared_statements WHERE statement ~ 'INTO run_items' AND generic_plans > 0"
        )
        plan = "\n".join(db.column(f"EXPLAIN EXECUTE {name} (NULL, NULL, NULL, NULL)"))
    assert "Index Scan using revisions_pkey" in plan


def test_the_default_monitor_starts_once_another_datasets_monitor_is_gone(database, provider):
    build.judge(provider)
    other = watch(dataset="other")
    send([0])
    send([1])
    assert not monitors.listing(datasets.get("live"))

    monitors.remove(other)
    send([2])
    assert [each.origin for each in monitors.listing(datasets.get("live"))] == ["default"]
    assert db.value("SELECT count(DISTINCT item_id) FROM run_items") == 1
