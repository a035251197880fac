"""Falls within a segment, and each event told once, on simulated traffic with recorded scores."""

import re
from dataclasses import replace
from datetime import UTC, datetime, time, timedelta

import numpy as np
import pytest

from judgeforge_core.domain.periods import Period, day_name
from judgeforge_core.services.catalog import datasets, explorer
from judgeforge_core.services.data import erasing
from judgeforge_core.services.monitoring import alerts, attention, drift, weekly
from judgeforge_core.services.monitoring.events import Event
from judgeforge_core.settings import today
from tests import build
from tests.services.monitoring import noticing
from tests.services.runs import live

DAYS, A_DAY = 21, 100
TOPICS = 10


def day(number):
    return today() - timedelta(days=DAYS - number)


def traffic(passes, metrics=("correct",), about=lambda number, place: {}):
    """`passes(day, place)` is an answer's chance. An answer's topic is its place modulo `TOPICS`."""
    rng, rows, verdicts = np.random.default_rng(3), [], {}
    for number in range(DAYS):
        for place in range(A_DAY):
            name, topic = f"{number}-{place}", place % TOPICS
            at = datetime.combine(day(number), time(), UTC) + timedelta(days=place / A_DAY)
            metadata = {"topic": f"t{topic}", "desk": f"d{topic // 3}"} | about(number, place)
            rows.append({"id": name, "input": name, "output": "a", "created_at": at, "metadata": metadata})
            verdicts[name] = bool(rng.random() < passes(number, place))
    build.send(*rows)
    for metric in metrics:
        build.metric(metric)
        build.ratings(verdicts, "live", metric, "recorded", "judge")
    return datasets.get("live")


def broken_topic(number, place):
    return 0.1 if number >= 18 and place % TOPICS == 4 else 0.92


def test_a_segments_fall_is_named_once_through_every_door(cli):
    bot = traffic(broken_topic, ("correct", "complete"))
    found = cli("drift", "--dataset", "live")
    assert [(each["metric"], each["segment"]) for each in found["segment_changes"]] == [
        ("correct", "topic=t4"),
        ("complete", "topic=t4"),
    ]
    fall = found["segment_changes"][0]
    assert (fall["start"], fall["end"], fall["n_after"]) == (str(day(18)), None, 30)
    assert fall["after"] < 0.25 < 0.85 < min(fall["before"], fall["rest"])
    assert [sorted(event["metrics"]) for event in found["events"]] == [["complete", "correct"]]
    assert "topic=t4" in cli("drift", "--dataset", "live", text=True)

    for _ in range(2):
        noticing.notice_incidents()
        noticing.notice_drift()
    assert len(alerts.recent()) == 1
    (report,) = weekly.of_week(day(18), bot).bots
    assert report.headline.count("fell") == 1
    assert any("topic=t4" in note.what + note.why for note in report.changes)
    assert "fell" not in drift.History(bot).headline(Period(day(0), day(10)))


@pytest.mark.parametrize(
    ("lasting", "lead", "said"),
    [
        ((0.92, 0.6), "correct", r"correct fell from .* With it, safe went from \d+% to \d+% until 14:\d\d on"),
        ((0.6, 0.95), "safe", r"Answers broke from .* With it, correct went from [\d.]+% to [\d.]+% and stayed there"),
    ],
    ids=["a fall", "a gain"],
)
def test_one_event_tells_which_metric_recovered_and_which_did_not(cli, lasting, lead, said):
    bot = traffic(lambda number, _: lasting[number >= 14])
    build.metric("safe")
    verdicts = {
        f"{n}-{at}": at % 20 != 0 and not (n == 14 and 30 <= at < 60) for n in range(DAYS) for at in range(A_DAY)
    }
    build.ratings(verdicts, "live", "safe", "recorded", "judge")
    [event] = drift.History(bot).events
    assert re.search(said, event.what)
    assert re.search(said, weekly.of_week(day(14), bot).bots[0].state)
    assert f"Part of the event under {lead} by recorded" in cli("drift", "--dataset", "live", text=True)


@pytest.mark.parametrize("later", [0.62, 0.95])
def test_a_metric_that_collapsed_and_then_rose_for_good_is_told_so(database, later):
    bot = traffic(lambda number, place: 0.62 if number < 14 else 0 if number == 14 and place < 40 else later)
    [event] = drift.History(bot).events
    assert "Answers broke" in event.what
    assert ("Afterwards, correct stayed at 9" in event.what) == (later > 0.9)
    verdict = attention.of_bot(bot, Period(day(14), day(20)), []).verdict
    assert verdict == ("needs attention" if later > 0.9 else "got worse")


def test_a_collapse_is_told_beside_the_lower_level_that_followed_it(database):
    bot = traffic(lambda number, place: 0.93 if number < 12 else 0.04 if number == 12 and place < 80 else 0.83)
    [event] = drift.History(bot).events
    for told in (event.what, weekly.of_week(day(12), bot).bots[0].state):
        assert re.search(r"correct fell from 9.* to 8.*\. Answers broke from .*: \d% passed 'correct'", told)
        assert told.count("Answers broke") == 1


def test_the_worst_hours_are_told_where_a_collapse_never_recovered(database):
    bot = traffic(lambda number, place: 0.93 if number < 12 else 0.02 if number == 12 and place < 50 else 0.68)
    [event] = drift.History(bot).events
    assert re.search(
        rf"^correct fell .* worst hours, from 0\d:00 to 1\d:00 on {day_name(day(12))}, \d% passed", event.what
    )


def test_a_gain_is_told_alone_in_the_days_after_its_collapse(database):
    history = drift.History(traffic(lambda n, place: 0.62 if n < 14 else 0 if n == 14 and place < 40 else 0.95))
    [event] = history.events_in(Period(day(15), day(20)))
    assert (event.is_bad_news, event.what.startswith("correct rose")) == (False, True)


def test_a_segments_fall_is_news_in_the_days_that_it_ends_in(database):
    bot = traffic(lambda number, place: 0.05 if 9 <= number < 19 and place % TOPICS == 4 else 0.92)
    line = attention.of_bot(bot, Period(day(15), day(20)), []).line
    assert line.startswith("In topic=t4 alone") and f"recovered after {day_name(day(18))}" in line


def test_a_weeks_review_leaves_out_a_bot_that_began_after_it(database):
    traffic(lambda number, place: 0.92)
    build.send({"input": "q", "output": "a"}, dataset="new")
    assert [bot.dataset for bot in weekly.of_week(day(7)).bots] == ["live"]
    assert {bot.dataset for bot in weekly.of_week(today()).bots} == {"live", "new"}


def test_a_segment_that_fell_on_another_day_than_all_traffic_has_its_own_date(database):
    [event] = drift.History(traffic(lambda number, place: 0.02 if number >= 16 and place % TOPICS < 3 else 0.92)).events
    assert re.search(r"worst in desk=d0, which went from [\d.]+% to [\d.]+%\.$", event.what)
    earlier = replace(event.lead, change=replace(event.lead.change, start=day(15).toordinal()))
    assert Event((earlier, *event.signs[1:])).what.endswith(f"% on {day_name(day(16))}.")


@pytest.mark.parametrize(
    ("days", "kind"), [(range(18, 21), "segment_change"), (range(20, 21), "incident"), (range(18, 19), "incident")]
)
def test_the_version_that_came_with_it_is_named_for_every_kind_of_event(cli, days, kind):
    passes = broken_topic if kind == "segment_change" else lambda number, _: 0.05 if number in days else 0.92
    bot = traffic(passes, about=lambda number, _: {"bot": "v2" if number in days else "v1"})
    [report] = weekly.of_week(day(days[0]), bot).bots
    assert [event.kind for event in report.events] == [kind]
    for said in (report.events[0].switch, report.events[0].why, cli("drift", "--dataset", "live", text=True)):
        assert "At that time the traffic went from bot=v1 to bot=v2." in said


def test_a_deleted_segment_leaves_no_alert_with_its_name(database):
    bot = traffic(broken_topic)
    noticing.notice_drift()
    assert any("topic=t4" in alert.title + alert.body for alert in alerts.recent())
    for name in (f"{number}-{place}" for number in range(DAYS) for place in range(4, A_DAY, TOPICS)):
        erasing.erase_item(explorer.item(bot, name))
    assert not any("t4" in alert.title + alert.body + alert.link for alert in alerts.recent())


@pytest.mark.parametrize("after", [0.7, 0.3])
def test_a_fall_of_all_traffic_is_one_event_and_no_segments(cli, after):
    traffic(lambda number, place: after if number >= 16 else 0.92)
    found = cli("drift", "--dataset", "live")
    assert ([event["kind"] for event in found["events"]], found["segment_changes"]) == (["change"], [])
    noticing.notice_incidents()
    noticing.notice_drift()
    assert len(alerts.recent()) == 1


def test_one_failing_user_is_no_fall_of_their_segment(cli):
    def user(number, place):
        is_loud = number >= 18 and place % TOPICS == 4 and place < 80
        return {"user_id": "loud" if is_loud else f"u{number}-{place}"}

    traffic(lambda number, place: 0 if user(number, place)["user_id"] == "loud" else 0.92, about=user)
    assert cli("drift", "--dataset", "live")["segment_changes"] == []


def test_scores_that_come_late_reach_the_segments(cli):
    traffic(lambda number, place: 0.92)
    assert cli("drift", "--dataset", "live")["segment_changes"] == []
    late = {f"late-{number}-{n}": day(number) for number in (17, 18, 19, 20) for n in range(15)}
    build.send(
        *({"id": i, "input": "q", "output": "a", "topic": "t2", "created_at": f"{d}T12:00Z"} for i, d in late.items())
    )
    build.ratings(dict.fromkeys(late, False), "live", "correct", "recorded", "judge")
    assert [each["segment"] for each in cli("drift", "--dataset", "live")["segment_changes"]] == ["topic=t2"]


def test_an_incident_in_two_metrics_is_one_alert_at_once_and_one_line(cli):
    bot = traffic(lambda number, place: 0.05 if number == 20 and place >= 50 else 0.92, ("correct", "complete"))
    noticing.notice_incidents()
    (alert,) = alerts.recent()
    assert "broken since 1" in alert.title
    noticing.notice_drift()
    noticing.notice_incidents()
    assert len(alerts.recent()) == 1
    assert [each["end"] for each in cli("drift", "--dataset", "live")["incidents"]] == [None, None]
    assert weekly.of_week(day(20), bot).bots[0].headline.count("broken") == 1


def test_missing_answers_are_a_finding_and_no_calm_week(cli):
    bot = traffic(lambda number, place: 0.92)
    build.send(*({"id": f"m{n}", "input": "q", "created_at": f"{day(19)}T12:00Z"} for n in range(60)))
    found = cli("drift", "--dataset", "live")
    for key in ("failure_rises", "events"):
        assert [(each["kind"], each["start"]) for each in found[key]] == [("missing_answers", str(day(19)))]
    (report,) = weekly.of_week(day(19), bot).bots
    assert "No change shows" not in report.headline
    assert [note.kind for note in report.changes] == ["missing_answers"]
    for _ in range(2):
        noticing.notice_drift()
    assert len(alerts.recent()) == 1


@pytest.mark.parametrize(("last", "said"), [(20, "fell from"), (17, "recovered after")])
def test_a_large_segments_fall_is_one_event_that_says_whether_it_ended(cli, last, said):
    traffic(lambda number, place: 0.02 if 14 <= number <= last and place % TOPICS < 3 else 0.92)
    (event,) = cli("drift", "--dataset", "live")["events"]
    assert ("desk=d0" in event["summary"], said in event["summary"]) == (True, True)
    assert ("recovered" in event["summary"]) == (last < 20)
    noticing.notice_incidents()
    noticing.notice_drift()
    assert len(alerts.recent()) <= 1


def test_items_that_wait_for_a_paused_judge_make_no_calm_week(database, provider):
    build.judge(provider)
    live.watch()
    live.send(20)
    live.work()
    provider.answer = lambda asked: live.BAD_KEY
    live.send(range(20, 50))
    live.work()
    bot = datasets.get("live")
    for headline in (drift.History(bot).headline(), weekly.of_week(today(), bot).bots[0].headline):
        assert headline.startswith("Items wait for their judge (30)")
