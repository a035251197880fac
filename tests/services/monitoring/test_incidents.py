"""Incidents and rises of errors, from imported traffic."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from judgeforge_core.domain.periods import ALWAYS
from judgeforge_core.services.analysis import levels
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.monitoring import failures, incidents
from tests import build
from tests.services.monitoring.streams import add_ratings, day, rated, traffic

VOLUME = 144  # one in ten minutes


def at(number, hour):
    return datetime.combine(day(number), datetime.min.time(), UTC) + timedelta(hours=hour)


def spread(days, **metadata):
    items = traffic([VOLUME] * days, **metadata)
    return [item | {"created_at": at(0, place / 6).isoformat()} for place, item in enumerate(items)]


def is_broken(number, place):
    return number == 3 and 60 <= place < 96


def is_good(number, place):
    return not is_broken(number, place) and place % 10 != 5


def found(since=None):
    bot = datasets.get("bot")
    return [each for one in levels.series(bot, ALWAYS, first=True) for each in incidents.find(bot, one, since)]


def risen():
    bot = datasets.get("bot")
    return failures.find(bot, levels.series(bot, ALWAYS))


@pytest.mark.parametrize(("failing", "start"), [(1, at(4, 9)), (6, at(3, 16))], ids=["stray", "the last hour"])
def test_one_failure_before_a_quiet_night_does_not_date_an_incident_back(database, failing, start):
    def is_open(item):
        number, place = map(int, item["id"].split("-"))
        return 54 <= place < (78 if number == 4 else 102)

    def passes(number, place):
        return number < 4 and place % 12 != 0 and not (number == 3 and place >= 102 - failing)

    items = list(filter(is_open, spread(5)))
    build.items(items, "bot")
    build.metric()
    add_ratings(rated(items, passes))
    assert [each.start for each in found()] == [start]


def test_a_collapse_is_one_incident_on_every_kind_of_metric(database):
    items = spread(5)
    build.items(items, "bot")
    build.metric("correct")
    build.metric("toxic", higher_is_better=False)
    build.metric("helpful", "numeric", min=1, max=5)
    build.metric("tone", "categorical", categories=["kind", "curt"], good=["kind"])
    values = {"correct": (False, True), "toxic": (True, False), "helpful": (1, 5), "tone": ("curt", "kind")}
    for name, pair in values.items():
        add_ratings(rated(items, lambda *when, pair=pair: pair[is_good(*when)], name))

    every = found()

    assert [(each.start, each.end, each.n) for each in every] == [(at(3, 10), at(3, 16) - timedelta(minutes=5), 36)] * 4
    assert {each.what.removeprefix("Answers broke from 10:00 to 15:55 on 6 Mar: ") for each in every} == {
        "0% passed 'correct', against 90% usually.",
        "100% were flagged as 'toxic', against 10% usually.",
        "'helpful' averaged 1.00, against 4.61 usually.",
        "0% were kind on 'tone', against 90% usually.",
    }
    assert all(each.interval[0] <= each.during <= each.interval[1] for each in every)
    assert (len(found(since=day(3))), found(since=day(4))) == (4, [])
    assert len(incidents.examples(datasets.get("bot"), every[0])) == 3


def test_an_open_incident_keeps_its_times_when_it_ends(database):
    items = spread(5)
    build.items(items, "bot")
    build.metric()
    ratings = rated(items, is_good)
    add_ratings(ratings[: 3 * VOLUME + 80])
    (early,) = found(since=day(30))
    add_ratings(ratings[3 * VOLUME + 80 :])
    (late,) = found()

    assert early.is_open
    assert early.what.startswith("Answers have been broken since 10:00 on 6 Mar")
    assert (late.start, late.detected, late.is_open) == (early.start, early.detected, False)


def test_one_failing_user_is_no_incident(database):
    items = spread(5, user_id=lambda *when: "loud" if is_broken(*when) else f"user {when}")
    build.items(items, "bot")
    build.metric()
    add_ratings(rated(items, is_good))

    assert found() == []


@pytest.mark.parametrize(("edited_at", "count"), [(3 * VOLUME + 60, 0), (2 * VOLUME, 1)])
def test_a_fall_that_starts_with_an_edit_is_not_the_bots(database, edited_at, count):
    items = spread(5)
    build.items(items, "bot")
    build.metric(explanation="Is it right?")
    ratings = rated(items, is_good)
    add_ratings(ratings[:edited_at])
    build.metric(explanation="Is it right in every detail?")
    add_ratings(ratings[edited_at:])

    assert len(found()) == count


def test_missing_answers_rise_without_any_score_of_theirs(database):
    chance = random.Random(0)
    items = traffic([100] * 6)
    for item in items:
        if chance.random() < (0.4 if item["id"].startswith("5-") else 0.02):
            del item["output"]
    build.items(items, "bot")
    build.metric()
    add_ratings(rated([item for item in items if "output" in item], lambda *_: True))

    (rise,) = risen()

    assert (rise.kind, rise.start, rise.end, rise.n) == ("missing_answers", day(5), None, 100)
    assert rise.explorer == {"status": "not judged", "from": str(day(5))}


def test_a_judges_errors_are_told_once_for_its_metrics(database):
    items = traffic([100] * 7)
    build.items(items, "bot")
    for name in ("correct", "polite"):
        build.metric(name)
        ratings = rated(items, lambda number, place: place >= (30 if number in (3, 4) else 2) or None, name)
        add_ratings([row if row["value"] else row | {"status": "failed"} for row in ratings])

    (rise,) = risen()

    assert rise.metrics == ("correct", "polite")
    assert rise.what == (
        "Judge errors rose: recorded gave no verdict on 30% of answers from 6 Mar to 7 Mar, against 2% before."
    )
