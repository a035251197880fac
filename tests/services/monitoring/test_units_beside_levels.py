"""Thumbs, pairs, the raw rate and rises in failures, where the items name users or conversations."""

import numpy as np
import pytest

from bench import units as simulated
from judgeforge_core.domain.periods import ALWAYS, Period
from judgeforge_core.services.analysis import levels, unit_days
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.monitoring import alerts, drift, overview, weekly
from judgeforge_core.stats.intervals import wilson
from judgeforge_core.stats.rises import rises
from judgeforge_core.store.postgres import db
from tests import build
from tests.provider import Value
from tests.services.monitoring import noticing
from tests.services.monitoring.streams import add_ratings, day, rated, today_is, traffic

WEEK = Period.week_of(day(7))


def conversations(volumes, **metadata):
    return traffic(volumes, session_id=lambda number, place: f"{number}-{place // 8}", **metadata)


def give_thumbs(bot, values):
    for name, value in values.items():
        db.run(
            "INSERT INTO feedback (item_id, dataset_id, value) SELECT id, dataset_id, %(value)s FROM items "
            "WHERE dataset_id = %(bot)s AND external_id = %(name)s "
            "ON CONFLICT (item_id) DO UPDATE SET value = excluded.value",
            bot=bot.id,
            name=name,
            value=value,
        )


def test_thumbs_count_conversations_and_share_the_allowance_with_the_metrics(database):
    build.metric()
    items = conversations([16] * 14)
    bot = build.items(items, "bot")
    add_ratings(rated(items, lambda number, place: place > number % 3))
    alone = weekly.of_week(WEEK.first, bot).bots[0].metrics[0].difference
    down = {f"{number}-{place}" for number in (7, 9, 11) for place in range(8)}
    give_thumbs(bot, {item["id"]: item["id"] not in down for item in items})

    state = overview.summarise(bot, WEEK)
    assert (state.thumbs.now.n, state.thumbs.down, state.thumbs.moved) == (112, 24, None)
    assert state.thumbs.now.interval == pytest.approx(wilson(11, 14), abs=0.05)
    (report,) = weekly.of_week(WEEK.first, bot).bots
    assert state.thumbs.units == 14
    assert "n=112) from 14 users or conversations, no clear change from the week before" in report.feedback
    assert report.metrics[0].difference == state.metrics[0].change
    assert state.metrics[0].change.interval[1] > alone.interval[1]

    give_thumbs(bot, {item["id"]: False for item in items[112:]})
    assert overview.summarise(bot, WEEK).thumbs.moved == "worse"


def test_a_pairwise_metric_counts_conversations(database):
    build.metric("better", "pairwise")
    won = np.random.default_rng(1).random((21, 5))
    items = [item | {"output_b": "Another"} for item in conversations([40] * 21)]
    bot = build.items(items, "bot")
    add_ratings(rated(items, lambda number, place: "A" if won[number, place // 8] < 0.5 else "B", "better"))
    (days,) = unit_days.read(bot, levels.series(bot, ALWAYS, first=True), first=True)
    assert [each.n for each in days.counted()] == pytest.approx([5] * 21, rel=0.05)
    assert not drift.survey(bot).watches[0].changes


def test_a_pairs_two_orders_are_one_verdict_of_its_unit(database, provider):
    build.metric("better", "pairwise")
    build.judge(provider)
    provider.answer = lambda _: Value("A")
    bot = build.items([item | {"output_b": "Another"} for item in conversations([16])], "bot")
    build.run("bot", metrics=["better"])
    (days,) = unit_days.read(bot, levels.series(bot, ALWAYS))
    assert (days.days[day(0)].buckets, days.days[day(0)].worth.units) == ({"tie": 16}, 2)


def test_the_judges_own_rate_counts_conversations_with_an_audit_and_without(database, cli):
    build.metric()
    items = conversations([32] * 5)
    build.items(items, "bot")
    add_ratings(rated(items, lambda _, place: place >= 8))
    (before,) = cli("estimate", "--dataset", "bot")["estimates"]
    build.ratings({item["id"]: True for item in items[::3]}, "bot", lane="audit")
    (after,) = cli("estimate", "--dataset", "bot")["estimates"]
    assert (before["corrected"], after["corrected"] is None) == (None, False)
    assert before["raw_interval"] == pytest.approx(wilson(15, 20), abs=0.03)
    assert after["raw_interval"] == pytest.approx(before["raw_interval"])
    gate = cli("gate", "--dataset", "bot", "--metric", "correct", "--judge", "recorded", "--threshold", 0.5)
    assert f"{before['raw_interval'][0]:.1%}" in gate["checks"][-1]["detail"]


def load_failures(kind, fails, user):
    """Twelve days of 100 items. `fails` and `user` are functions of the day and the place."""
    build.metric()
    items = traffic([100] * 12, user_id=user)
    failing = {item["id"] for item in items if fails(*map(int, item["id"].split("-")))}
    if kind == "missing_answers":
        build.items([item | {"output": None} if item["id"] in failing else item for item in items], "bot")
        items = [item for item in items if item["id"] not in failing]
    else:
        build.items(items, "bot")
    ratings = rated(items, lambda *_: True)
    add_ratings([row | {"value": None, "status": "failed"} if row["item_id"] in failing else row for row in ratings])
    return datasets.get("bot")


@pytest.mark.parametrize(
    ("kind", "got"),
    [
        ("judge_errors", "no verdict from recorded on 90 of 90 answers"),
        ("missing_answers", "no answer on 90 of 90 turns"),
    ],
)
def test_one_user_whose_items_all_fail_is_named_and_is_no_rise(database, cli, kind, got):
    def is_theirs(number, place):
        return 8 <= number <= 10 and place >= 70

    bot = load_failures(
        kind, lambda n, p: is_theirs(n, p) or p == 0, lambda n, p: "mallory" if is_theirs(n, p) else f"{n}-{p // 2}"
    )
    found = cli("drift", "--dataset", "bot")
    assert not found["failure_rises"]
    assert [each["sentence"] for each in found["loud_users"]] == [
        f"One user, mallory, got {got} from 11 Mar to 13 Mar, against 1% for the rest. "
        "That counts as one user, not as a general rise."
    ]
    (report,) = weekly.of_week(WEEK.first, bot).bots
    assert not report.changes
    assert [each.user for each in report.loud_users + overview.summarise(bot, WEEK).loud_users] == ["mallory"] * 2
    assert "mallory" not in str(db.rows("SELECT content FROM reports") + db.rows("SELECT * FROM unit_days"))

    db.run("UPDATE datasets SET kind = 'live'")
    for today in (day(11), day(12)):
        with today_is(today):
            noticing.notice_drift()
    (alert,) = alerts.recent()
    assert alert.body.startswith(f"One user got {got}")


@pytest.mark.parametrize("kind", ["judge_errors", "missing_answers"])
def test_failures_across_users_are_a_rise(database, kind):
    bot = load_failures(kind, lambda n, p: n in (8, 9) and p % 10 < 3, lambda n, p: f"{n}-{p // 8}")
    survey = drift.survey(bot)
    (rise,) = survey.rises
    assert (rise.kind, rise.start, rise.end, rise.n, survey.failing_users) == (kind, day(8), day(9), 200, [])
    assert rise.after == pytest.approx(0.3)


def test_conversations_that_fail_as_a_whole_seldom_make_a_false_rise():
    rng, by_units, by_items = np.random.default_rng(1), [], []
    for _ in range(40):
        days = simulated.failing(rng, 30, conversations=12, share=0.01)
        counted = days.counted()
        by_units.append(bool(rises([each.n for each in counted], [each.total for each in counted])))
        by_items.append(bool(rises([96] * 30, [tally.total for tally in days.tallies.values()])))
    assert np.mean(by_units) <= 0.05 < np.mean(by_items)
