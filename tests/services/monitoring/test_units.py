from datetime import UTC, date, datetime, timedelta

from judgeforge_core.domain.periods import ALWAYS
from judgeforge_core.services.analysis import levels, units
from judgeforge_core.services.catalog import datasets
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
