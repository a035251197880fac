"""What ingest and estimates keep or skip, to be quick, changes no result."""

from judgeforge_core.domain.selection import ALL
from judgeforge_core.services import upkeep
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.runs import costs, monitors
from judgeforge_core.store import expired_texts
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
    monkeypatch.setattr(monitors, "_AWAKE_SECONDS", 600)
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
