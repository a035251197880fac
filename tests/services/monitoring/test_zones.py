"""Incidents, grades and the daily and weekly steps away from UTC, on simulated traffic."""

import random
from datetime import UTC, date, datetime, timedelta

import pytest

from judgeforge_core.domain.periods import Period
from judgeforge_core.services import upkeep
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.monitoring import drift, incidents, weekly
from judgeforge_core.services.review import labelling
from tests import build
from tests.services.monitoring.monitored import monitor, work
from tests.services.monitoring.streams import today_is


def load(times, values):
    rows = [{"id": f"i{n}", "input": "q", "output": "a", "created_at": at.isoformat()} for n, at in enumerate(times)]
    build.items(rows, "bot")
    build.ratings(values, "bot", "correct", "recorded", "judge")
    return datasets.get("bot")


@pytest.mark.parametrize(
    ("zone", "start", "minutes", "said"),
    [
        ("Europe/Berlin", "2025-10-26T00:30Z", 45, "from 02:30 CEST on 26 Oct to 02:15 CET on 26 Oct"),
        ("America/New_York", "2025-03-09T06:00Z", 120, "from 01:00 EST on 9 Mar to 04:00 EDT on 9 Mar"),
        ("Asia/Kolkata", "2025-03-09T18:30Z", 120, "from 00:00 to 02:00 on 10 Mar"),
    ],
)
def test_an_incident_keeps_its_times_across_midnight_and_a_change_of_the_clocks(
    cli, configure, zone, start, minutes, said
):
    configure(JUDGEFORGE_TIMEZONE=zone)
    start = datetime.fromisoformat(start)
    end = start + timedelta(minutes=minutes)
    times = [start + timedelta(minutes=10 * n) for n in range(-3 * 144, 144)]
    times += [start + timedelta(minutes=n, seconds=30) for n in range(-120, 300)]
    build.metric()
    bot = load(times, [not start <= at < end and n % 10 != 5 for n, at in enumerate(times)])

    (found,) = cli("drift", "--dataset", "bot")["incidents"]
    assert [datetime.fromisoformat(found[key]) for key in ("start", "end")] == [start, end]
    assert said in found["summary"]
    (event,) = drift.History(bot).events
    assert event.is_news_in(Period(event.start, event.start))
    assert str(event.start) == found["start"][:10] == event.lead.explorer["from"]
    assert len(incidents.examples(bot, event.lead)) == 3
    assert min(hour.value for hour in incidents.hours_around(bot, event.lead)) < 0.6
    assert said in weekly.of_week(event.start, bot).bots[0].headline


@pytest.mark.parametrize(
    ("fields", "good", "bad"),
    [({"min": 1, "max": 5}, 4.2, 2.6), ({"min": -50, "max": 50, "higher_is_better": False}, -30, 10)],
)
def test_a_mean_has_its_incident_and_its_lasting_change_on_its_own_scale(cli, configure, fields, good, bad):
    configure(JUDGEFORGE_TIMEZONE="America/Los_Angeles")
    build.metric("correct", "numeric", **fields)
    chance, first = random.Random(0), datetime(2025, 2, 24, 8, tzinfo=UTC)
    times = [first + timedelta(minutes=20 * n) for n in range(24 * 72)]
    means = [bad if n // 72 == 8 or n // 72 >= 19 else good for n in range(len(times))]
    spread = (fields["max"] - fields["min"]) / 6
    load(times, [round(mean + chance.uniform(-spread, spread), 2) for mean in means])

    found = cli("drift", "--dataset", "bot")
    assert [(each["kind"], each["start"]) for each in found["events"]] == [
        ("incident", "2025-03-04"),
        ("change", "2025-03-15"),
    ]
    incident, (change,) = found["incidents"][0], found["changes"]
    figures = [incident["usual"], incident["during"], change["before"], change["after"]]
    assert figures == pytest.approx([good, bad] * 2, abs=spread / 4)


def test_each_monday_draws_from_the_week_that_has_just_ended_there(database, configure, provider):
    configure(JUDGEFORGE_TIMEZONE="America/New_York")
    judge = monitor(provider, audit_size=10)
    # The first and the last minute of a week in which the clocks went forward, and those just outside it.
    times = ["2025-03-03T04:59Z", "2025-03-03T05:00Z", "2025-03-10T03:59Z", "2025-03-10T04:00Z"]
    build.send(*({"id": at, "input": at, "output": "a", "created_at": at} for at in times))
    work(judge)
    owed = []
    for day in (9, 10, 11, 17):
        with today_is(date(2025, 3, day)):
            upkeep.review()
        owed.append(labelling.audit_owed(datasets.get("live")))
    assert owed == [1, 3, 3, 4]
