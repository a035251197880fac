"""The kept count of past items is the count that the rows give now."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from judgeforge_core.domain.items import Item
from judgeforge_core.domain.periods import Period
from judgeforge_core.services.analysis import traffic_size
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.data import ingest
from judgeforge_core.settings import today
from judgeforge_core.store import drafts, items, traffic, upkeep_marks
from judgeforge_core.store.postgres import db
from judgeforge_core.store.selection import Chosen


def item(name, days_ago, topic="a"):
    when = datetime.now(UTC) - timedelta(days=days_ago)
    return Item(id=name, input="Hello", output="Hi", created_at=when, metadata={"topic": topic})


def send(one):
    ingest.ingest([ingest.Incoming(one, "bot")])


@pytest.mark.parametrize("seed", range(2))
def test_it_follows_any_sequence_of_changes(database, seed):
    chance, period = random.Random(seed), Period.ending(today(), 10)
    send(item("first", 5))
    bot = datasets.get("bot")
    for _ in range(80):
        name, step = f"i{chance.randrange(8)}", chance.choice(["send", "send", "amend", "delete", "add up"])
        changed = item(name, chance.choice([0, 0.9, 1.5, 2.5, 3, 5, 20]), chance.choice("ab"))
        stored = items.by_name(bot.id, [name]).get(name)
        if step == "add up":
            upkeep_marks.add_up_changes()
        elif step == "send" or not stored:
            send(changed)
        elif step == "amend":
            drafts.amend([stored.revision_id], [items.encode(changed)])
        else:
            db.run("DELETE FROM items WHERE id = %(id)s", id=stored.id)
        for tags in ((), ("topic=a",)):
            assert traffic_size.count(bot, period, tags) == traffic.in_period(bot.id, period, tags).count()


def test_todays_traffic_does_not_have_the_past_counted_again(database, monkeypatch):
    send(item("old", 5))
    bot, period = datasets.get("bot"), Period.ending(today(), 10)
    assert traffic_size.count(bot, period, ()) == 1

    counts, count = [], Chosen.count
    monkeypatch.setattr(Chosen, "count", lambda chosen: counts.append(chosen) or count(chosen))
    send(item("new", 0))
    assert (traffic_size.count(bot, period, ()), len(counts)) == (2, 1)


def test_a_restore_is_noticed_though_as_many_changes_follow(database, cli, tmp_path):
    send(item("first", 5))
    bot, period = datasets.get("bot"), Period.ending(today(), 10)
    cli("backup", tmp_path / "all.zip")
    send(item("second", 5))
    assert traffic_size.count(bot, period, ["topic=a"]) == 2

    cli("restore", tmp_path / "all.zip", "--overwrite")
    send(item("third", 5, "b"))
    assert traffic_size.count(bot, period, ["topic=a"]) == 1
