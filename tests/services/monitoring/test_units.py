from datetime import UTC, date, datetime, timedelta

import numpy as np
import pytest

from bench import units as simulated
from judgeforge_core.domain.periods import ALWAYS, Period
from judgeforge_core.services.analysis import levels, units
from judgeforge_core.services.catalog import datasets, explorer
from judgeforge_core.services.data import erasing
from judgeforge_core.services.monitoring import drift, overview, weekly
from judgeforge_core.stats.intervals import wilson
from judgeforge_core.store import units as unit_store
from judgeforge_core.store.postgres import db
from tests import build

MONDAY = date(2026, 3, 2)


def load(rows, prefix="i"):
    """Import (day, verdict, fields) for each item, and give the dataset."""
    about = {"input": "Q", "output": "A"}
    build.items(
        [
            {"id": f"{prefix}{n}", "created_at": f"{MONDAY + timedelta(days=day)}T12:00Z", **about, **fields}
            for n, (day, _, fields) in enumerate(rows)
        ],
        "bot",
    )
    build.ratings({f"{prefix}{n}": row[1] for n, row in enumerate(rows)}, "bot", "correct", "judge", "judge")
    return datasets.get("bot")


def sums(bot):
    (series,) = levels.series(bot, ALWAYS, first=True)
    found = units.by_unit(bot, series, datetime(2026, 1, 1, tzinfo=UTC), datetime(2027, 1, 1, tzinfo=UTC))
    return sorted((each.kind, each.name or "", each.n, each.total) for each in found)


def test_the_unit_is_the_user_else_the_conversation_else_the_item(database):
    build.metric()
    assert not units.has_units(load([(0, True, {})], "plain"))
    bot = load(
        [
            (0, True, {"user_id": "ann", "session_id": "a"}),
            (1, False, {"user_id": "ann", "session_id": "b"}),
            (0, True, {"user_id": "Anonymous", "session_id": "c"}),
            (0, True, {"session_id": "c"}),
            (0, False, {"group": "g"}),
            (0, None, {"group": "g"}),
        ]
    )
    assert units.has_units(bot)
    assert sums(bot) == [
        ("conversation", "c", 2, 2),
        ("conversation", "g", 1, 0),
        ("item", "", 1, 1),
        ("user", "ann", 2, 1),
    ]


def test_an_id_that_all_traffic_shares_is_no_unit(database):
    build.metric()
    bot = load([(n // 4, True, {"user_id": "backend", "session_id": f"s{n // 2}"}) for n in range(12)])
    assert sums(bot) == [("conversation", f"s{n}", 2, 2) for n in range(6)]


def test_conversations_widen_the_interval_and_cached_days_follow_new_scores(database, monkeypatch):
    build.metric()
    bot = load([(n // 8 % 7, n >= 40, {"session_id": f"s{n // 8}"}) for n in range(160)])
    week = Period.week_of(MONDAY)
    now = overview.summarise(bot, week).metrics[0].now
    assert (now.value, now.n, now.units) == (0.75, 160, 20)
    assert now.interval == pytest.approx(wilson(15, 20), abs=0.03)

    with monkeypatch.context() as patch:
        patch.delattr(unit_store, "day_parts")
        assert overview.summarise(bot, week).metrics[0].now == now
    load([(0, True, {"session_id": "late"})], "late")
    assert overview.summarise(bot, week).metrics[0].now.units == 21


@pytest.mark.parametrize(
    ("fields", "good", "bad"),
    [
        ({}, True, False),
        ({"type": "numeric", "min": 1, "max": 5}, 5, 1),
        ({"type": "categorical", "categories": ["fine", "rude"], "good": ["fine"]}, "fine", "rude"),
    ],
)
def test_a_fall_in_conversations_is_a_change_that_counts_its_items(database, fields, good, bad):
    build.metric(**fields)
    rows = [(n // 40, bad if n // 4 % 10 < (1 if n < 560 else 7) else good, {"session_id": n // 4}) for n in range(840)]
    bot = load(rows)
    (change,) = drift.survey(bot).watches[0].changes
    assert (date.fromordinal(change.start), change.before.n, change.after.n) == (date(2026, 3, 16), 560, 280)
    assert overview.summarise(bot, Period.week_of(date(2026, 3, 16))).metrics[0].moved == "worse"


def test_one_failing_user_is_named_changes_nothing_and_is_forgotten_with_their_items(database):
    build.metric()
    load([(n // 60, n % 10 > 0, {"user_id": f"u{n}"}) for n in range(21 * 60)])
    bot = load([(16 + n // 18, False, {"user_id": "mallory", "session_id": n}) for n in range(54)], "loud")
    (watch,) = drift.survey(bot).watches
    (loud,) = watch.loud_users
    assert not watch.signs
    assert loud.sentence.startswith(
        "One user, mallory, had 23% of the scored answers from 18 Mar to 20 Mar, with correct at 0.0% against 90.0%"
    )
    assert loud.explorer["where"] == "user_id=mallory"

    week = Period.week_of(loud.first)
    (report,) = weekly.of_week(week.first, bot).bots
    assert report.metrics[0].moved is None
    assert report.loud_users == overview.summarise(bot, week).loud_users == [loud.note]
    assert not weekly.of_week(MONDAY, bot).bots[0].loud_users
    assert "mallory" not in str(db.rows("SELECT content FROM reports") + db.rows("SELECT * FROM unit_days"))

    with db.transaction():
        for n in range(54):
            erasing.erase_item(explorer.item(bot, f"loud{n}"))
    assert not db.value("SELECT count(*) FROM unit_days WHERE day BETWEEN '2026-03-18' AND '2026-03-20'")
    assert "mallory" not in weekly.of_week(week.first, bot).model_dump_json()


def test_a_user_who_is_always_loud_is_named_for_the_days_on_which_they_fail(database):
    build.metric()
    load([(n // 20, n % 10 > 0, {}) for n in range(20 * 20)])
    bot = load([(n // 15, n < 17 * 15, {"user_id": "acme"}) for n in range(20 * 15)], "acme")
    (loud,) = drift.survey(bot).watches[0].loud_users
    assert (loud.user, loud.first, loud.last, loud.level) == ("acme", date(2026, 3, 19), date(2026, 3, 21), 0)


@pytest.mark.parametrize(
    "how",
    [
        {"wobble": 0.02, "weekend": 0.2, "metrics": 5},
        {"wobble": 0.02, "weekend": 0.2, "missing": (12, 13)},
        {"n": 10_000, "wobble": 0.01},
        {"n": 100, "turns": 8},
    ],
)
def test_steady_weeks_are_seldom_called_moved(how):
    assert np.mean(simulated.moved(np.random.default_rng(1), 100, 14, **how)) <= 0.08


@pytest.mark.parametrize("how", [{"n": 100}, {"length": 1, "days": 2}, {"length": 2, "days": 4}, {"wobble": 0.02}])
def test_a_fall_of_ten_points_is_called(how):
    assert np.mean(simulated.moved(np.random.default_rng(1), 50, **{"days": 14, "fall": 0.1} | how)) >= 0.85


def test_conversations_keep_their_coverage_and_raise_few_false_changes():
    rng = np.random.default_rng(1)
    assert np.mean(simulated.covered(rng, 150, n=100, turns=8)) >= 0.92
    assert sum(simulated.changed(rng, 15, n=100, turns=8)) <= 2
