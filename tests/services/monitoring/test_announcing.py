"""What the alerts, the JSON and the weekly review say of an event agrees, and stays. The traffic is simulated."""

from datetime import UTC, datetime, time, timedelta

import pytest

from judgeforge_core.domain.periods import Period, day_name
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.monitoring import alerts, drift, troubles, weekly
from judgeforge_core.store.postgres import db
from tests import build
from tests.services.monitoring import noticing, streams
from tests.services.monitoring.test_events import day, traffic


def send(verdicts, prefix):
    """`verdicts` holds each answer's time and verdict."""
    rows = {f"{prefix}{n}": each for n, each in enumerate(verdicts)}
    build.send(*({"id": name, "input": "q", "output": "a", "created_at": at} for name, (at, _) in rows.items()))
    build.ratings({name: passed for name, (_, passed) in rows.items()}, "live", "correct", "recorded", "judge")


def test_a_collapse_of_minutes_that_was_announced_stays_listed_with_its_end(cli):
    traffic(lambda number, place: 0.92)
    noon = datetime.combine(day(20), time(12), UTC)
    send([(noon + timedelta(seconds=15 * n), False) for n in range(40)], "bad")
    noticing.notice_incidents()
    (announced,) = cli("drift", "--dataset", "live")["incidents"]
    send([(noon + timedelta(minutes=10, seconds=3 * n), n % 20 > 0) for n in range(1000)], "good")
    noticing.notice_incidents()
    noticing.notice_drift()

    (listed,) = cli("drift", "--dataset", "live")["incidents"]
    assert (listed["start"], listed["detected"]) == (announced["start"], announced["detected"])
    assert datetime.fromisoformat(listed["end"]) == noon + timedelta(minutes=10)
    assert len(alerts.recent()) == 1
    db.run("DELETE FROM announced_incidents")
    assert cli("drift", "--dataset", "live")["incidents"] == []


def test_an_incident_within_a_known_event_has_the_whole_history_read_only_once(database, monkeypatch):
    bot = traffic(lambda number, place: 0.3 if number >= 16 else 0.92)
    noticing.notice_drift()
    db.run("DELETE FROM announced_incidents")  # as if the incident had shown after the change
    assert troubles.incidents_in(bot, Period(day(20), day(21)))
    noticing.notice_incidents()

    monkeypatch.delattr(drift, "History")
    noticing.notice_incidents()
    assert len(alerts.recent()) == 1


def test_an_event_has_one_day_of_detection_and_each_metrics_figures(cli):
    bot = traffic(lambda number, place: 0.3 if number >= 16 else 0.92, ("correct", "complete"))
    found = cli("drift", "--dataset", "live")
    (event,), change = found["events"], found["changes"][1]
    assert event["detected"] == str(day(16)) < change["detected"]
    assert f"{change['metric']} went from {change['before']:.1%} to {change['after']:.1%}." in event["summary"]
    assert cli("drift", "--dataset", "live", "--metric", "complete")["events"] == [event]
    history = drift.History(bot)
    for sign in history.events[0].signs:
        assert history.when_detected(sign).startswith(f"It was detected on {day_name(day(16))}.")


@pytest.mark.parametrize(("chance", "count"), [(0.05, 1), (0.92, 0)])
def test_a_large_user_has_one_alert_without_their_id_if_they_fail(database, chance, count):
    def user(number, place):
        return {"user_id": "acme" if place % 10 < 3 else f"u{number}-{place}"}

    traffic(lambda number, place: chance if number >= 18 and place % 10 < 3 else 0.92, ("correct", "complete"), user)
    for today in (day(21), day(21), day(24)):
        with streams.today_is(today):
            noticing.notice_incidents()
            noticing.notice_drift()

    assert len(alerts.recent()) == count
    for alert in alerts.recent():
        assert alert.title.startswith("live: One user is having trouble with")
        assert "not as a change in the bot" in alert.body
    assert "acme" not in str(db.rows("SELECT * FROM alerts"))


def test_the_weekly_summary_is_a_headline_and_a_line_for_each_bot_the_worst_first(cli):
    build.metric()
    for name, after in {"a-calm": 18, "b-better": 20, "c-worse": 8}.items():
        before, items = 8 if name == "b-better" else 18, streams.traffic([20] * 28)
        build.items(items, name)
        ratings = streams.rated(items, lambda number, place, pair=(before, after): place < pair[number >= 15])
        streams.add_ratings(ratings, name)
    week = ("report", "--week", streams.day(14))

    headline, *lines = cli(*week)["summary"].split("\n")
    assert headline == "1 of 3 bots needs attention."
    assert (len(lines), lines[0].startswith("c-worse: correct fell")) == (3, True)
    assert f"**{headline}**\n\n- **c-worse**: correct fell" in cli(*week, text=True)
    assert weekly.of_week(streams.day(14), datasets.get("b-better")).headline == "Nothing got measurably worse."
