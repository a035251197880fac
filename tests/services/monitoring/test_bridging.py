"""Trends across a bridged switch of judge, from imported scores."""

from datetime import UTC, datetime, time, timedelta

import pytest

from judgeforge_core.domain.bridges import Bridge, Shift, Step
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.verdicts import Verdict
from judgeforge_core.services.catalog import datasets, lookup
from judgeforge_core.services.monitoring import drift, drift_details, overview
from judgeforge_core.services.setup import definitions
from judgeforge_core.store import bridges, scores
from judgeforge_core.store import items as item_store
from judgeforge_core.store.postgres import db
from tests import build
from tests.services.monitoring import noticing
from tests.services.monitoring.streams import add_ratings, command, day, rated, today_is, traffic

VOLUME = 40


def bot_with(days, volume=VOLUME, **metadata):
    build.metric("correct")
    items = traffic([volume] * days, **metadata)
    build.items(items, "bot")
    return items


def score(items, rater, value, days=range(999), places=range(999), metric="correct"):
    chosen = [each for each in items if (at := each["id"].split("-")) and int(at[0]) in days and int(at[1]) in places]
    add_ratings(rated(chosen, value, metric, rater))


def passing(twentieths):
    return lambda _, place: place % 20 < twentieths


def bridge(old, new, on, value, error=0.02, metric="correct", shares=None, made_on=None):
    bridges.add(
        Bridge(
            dataset_id=datasets.get("bot").id,
            metric_id=lookup.stored(Metric, metric).id,
            schema_version=1,
            old_id=lookup.stored_rater(old).id,
            new_id=lookup.stored_rater(new).id,
            step=Step(n=300, level=None if value is None else Shift(value=value, error=error), shares=shares or {}),
            switched_at=datetime.combine(day(made_on or on), time(12), UTC),
            scored_until=day(on - 1),
        )
    )


def result(*options):
    return command("drift", "--dataset", "bot", *options)


def levels_by_day():
    (series,) = drift.History(datasets.get("bot")).series
    return [(tally.n, round(tally.total / tally.n, 3)) for tally in series.days.values()]


def test_a_stricter_judge_is_no_event_and_the_day_of_the_switch_joins_both(database):
    items = bot_with(21, user_id=lambda number, place: f"u{number}-{place // 2}")
    score(items, "kind", passing(18), range(14))
    score(items, "kind", passing(18), [14], range(20))
    score(items, "strict", passing(12), [14], range(20, 40))
    score(items, "strict", passing(12), range(15, 21))
    assert len(result()["series"]) == 2

    bridge("kind", "strict", 14, -0.3)

    found = result()
    assert levels_by_day() == [(VOLUME, 0.6)] * 21
    assert found["events"] == found["anchor_changes"] == result("--judge", "kind")["events"] == []
    ((series,), (switch,)) = found["series"], found["switches"]
    assert (series["judge"], series["n"], series["bridged_days"], series["can_tell"]) == ("strict", 840, 15, True)
    assert (switch["day"], switch["from"], switch["to"], switch["n"]) == (str(day(14)), "kind", "strict", 300)
    assert switch["step"]["interval"] == pytest.approx([-0.339, -0.261], abs=0.001)

    (state,) = overview.summarise(datasets.get("bot"), Period(day(14), day(20))).metrics
    assert (state.moved, state.now.n, state.before.value) == (None, 280, pytest.approx(0.6))
    assert "a step of -30.0 points (-33.9 to -26.1), measured on 300 answers" in state.bridging
    (line,) = command("report", "--week", day(14), "--dataset", "bot")["bots"][0]["metrics"]
    assert (line["judge"], line["moved"], line["trend"][-21:]) == ("strict", None, pytest.approx([0.6] * 21))
    (before,) = command("report", "--week", day(7), "--dataset", "bot")["bots"][0]["metrics"]
    assert (before["judge"], before["this_week_level"]["value"]) == ("kind", pytest.approx(0.9))


@pytest.mark.parametrize("fall", [14, 15])
def test_a_real_fall_at_the_switch_is_found_and_placed(database, fall):
    items = bot_with(19, topic=lambda _, place: "billing" if place < 20 else "other")
    score(items, "kind", passing(18), range(14))
    score(
        items, "strict", lambda number, place: place % 20 < (2 if number >= fall and place < 20 else 14), range(14, 19)
    )
    bridge("kind", "strict", 14, -0.2)

    (watch,) = drift.survey(datasets.get("bot")).watches
    (finding,) = watch.findings
    assert (finding.start, finding.detected) == (day(fall), day(fall + 2))
    assert (finding.change.before.value, finding.change.after.value) == pytest.approx((0.7, 0.4), abs=0.02)
    assert "topic=billing went from 70.0% to 10.0%" in drift_details.where(watch.dataset, finding).sentence


def test_a_change_within_the_margin_needs_one_judges_own_days(database):
    items = bot_with(30, 100)
    score(items, "kind", passing(18), range(10))
    score(items, "strict", lambda number, place: place % 20 < (12 if number < 22 else 8), range(10, 30))
    bridge("kind", "strict", 10, -0.1, error=0.1)

    found = result()
    assert [each["start"] for each in found["changes"]] == [str(day(22))]
    assert all(each["start"] >= str(day(21)) for each in found["incidents"])
    (state,) = overview.summarise(datasets.get("bot"), Period(day(10), day(16))).metrics
    assert (state.change.value, state.moved) == (pytest.approx(-0.2), None)


def test_chains_undo_and_a_backfill_under_way_keep_one_level(database):
    items = bot_with(20)
    for rater, rate, days in (("a", 18, range(8)), ("b", 14, range(8, 11)), ("a", 18, range(11, 14))):
        score(items, rater, passing(rate), days)
    score(items, "c", passing(10), range(14, 20))
    bridge("a", "b", 8, -0.2)
    bridge("b", "a", 11, 0.2)
    assert {each["judge"] for each in result()["series"]} == {"a", "c"}

    bridge("a", "c", 14, -0.4)
    assert levels_by_day() == [(VOLUME, 0.5)] * 20

    score(items, "c", passing(10), range(9, 14))
    score(items, "c", passing(10), [7, 8], range(10))  # so far, only answers that pass
    found = result()
    assert levels_by_day() == [(VOLUME, 0.5)] * 20
    assert (found["events"], found["series"][0]["bridged_days"]) == ([], 9)
    assert [(each["from"], each["to"]) for each in found["switches"]] == [("a", "b"), ("b", "a"), ("a", "c")]


def test_switches_of_one_day_are_marked_where_their_scores_begin(database):
    items = bot_with(20)
    for rater, rate, days in (("a", 18, range(8)), ("b", 14, range(8, 11)), ("a", 18, range(11, 14))):
        score(items, rater, passing(rate), days)
    score(items, "b", passing(14), range(14, 17))
    score(items, "c", passing(10), range(17, 20))
    undone_at_once = [("a", "b", 5, -0.2), ("b", "a", 5, 0.2)]
    made = [("a", "b", 8, -0.2), ("b", "a", 11, 0.2), ("a", "b", 14, -0.2), ("b", "c", 17, -0.2)]
    for each in undone_at_once + made:
        bridge(*each, made_on=19)

    told = [(each["from"], each["to"], each["day"]) for each in result()["switches"]]
    assert told == [(old, new, str(day(on))) for old, new, on, _ in made]
    (watch,) = drift.survey(datasets.get("bot")).watches
    assert [each.n for each in watch.charts[None].days] == [VOLUME] * 20


def test_a_move_back_by_an_edit_is_marked_and_a_past_week_keeps_the_judge_that_ended_it(database):
    items = bot_with(21)
    for rater, rate, days in (("a", 18, range(9)), ("b", 14, range(9, 11)), ("a", 18, range(11, 17))):
        score(items, rater, passing(rate), days)
    score(items, "c", passing(10), range(17, 21))
    bridge("a", "b", 9, -0.2)
    bridge("a", "c", 17, -0.4)

    told = [(each["from"], each["to"], each["day"]) for each in result()["switches"]]
    assert told == [("a", "b", str(day(9))), ("b", "a", str(day(11))), ("a", "c", str(day(17)))]
    (state,) = overview.summarise(datasets.get("bot"), Period(day(7), day(13))).metrics
    assert state.now.value == pytest.approx(0.9)


def test_a_jury_that_asks_the_old_judge_about_hard_items_only_is_no_fall(database):
    items = bot_with(20)
    score(items, "large", passing(18), range(12))
    score(items, "large", passing(18), [12], range(20))
    score(items, "large", passing(18), range(12, 20), range(36, 40))
    build.ratings({"19-0": True}, "bot", rater="small", rater_kind="judge")
    jury = definitions.save_alone(Jury.parse(name="panel", judges=["small", "large"])).stored
    by = (lookup.stored(Metric, "correct"), jury, "AB")
    stored = item_store.by_name(datasets.get("bot").id, [each["id"] for each in items[12 * VOLUME + 20 :]])
    said = {name: Verdict("ok", int(name.split("-")[1]) % 20 < 18) for name in stored}
    scores.add([scores.record(stored[name], *by, said[name], pending_trigger="run") for name in stored])
    bridge("large", "panel", 30, 0)

    history = drift.History(datasets.get("bot"))
    by_name = {one.rater.name: one for one in [*history.series, *history.replaced]}
    for name, days in (("panel", 20), ("large", 12)):
        assert [tally.total / tally.n for tally in by_name[name].days.values()] == pytest.approx([0.9] * days)
    assert history.events == []


def test_the_trend_is_bridged_before_the_new_judge_has_scored(database):
    items = bot_with(12)
    score(items, "kind", passing(18))
    build.items([{"id": "x", "input": "?", "output": "!"}], "golden")
    build.ratings({"x": True}, rater="strict", rater_kind="judge")
    bridge("kind", "strict", 11, -0.2)
    db.run("UPDATE definitions SET archived = true WHERE name = 'kind'")

    found = result()
    assert levels_by_day() == [(VOLUME, 0.7)] * 12
    assert (found["series"][0]["judge"], len(found["switches"]), found["events"]) == ("strict", 1, [])


def test_numbers_and_categories_are_bridged(database):
    items = bot_with(18)
    build.metric("helpful", "numeric", min=1, max=5)
    build.metric("manner", "categorical", categories=["kind", "curt", "rude"], good=["kind"])
    for rater, days, kind in (("old", range(12), 16), ("new", range(12, 18), 10)):
        score(items, rater, lambda _, place, kind=kind: 5 if place % 20 < kind else 2, days, metric="helpful")
        score(items, rater, lambda _, place, kind=kind: "kind" if place % 20 < kind else "curt", days, metric="manner")
    bridge("old", "new", 12, -0.9, metric="helpful")
    shares = {"kind": Shift(value=-0.3, error=0.02), "curt": Shift(value=0.3, error=0.02)}
    bridge("old", "new", 12, -0.3, metric="manner", shares=shares)

    survey = drift.survey(datasets.get("bot"))
    helpful, manner = survey.watches
    assert survey.events == []
    assert [each.value for each in helpful.charts[None].days] == pytest.approx([3.5] * 18)
    assert [each.value for each in manner.charts["curt"].days] == pytest.approx([0.5] * 18)
    assert manner.series.days[day(0)].buckets == {"kind": 20, "curt": 20}


def test_a_judge_that_is_stricter_in_one_segment_is_no_fall_but_a_later_fall_is(database):
    items = bot_with(22, 100, topic=lambda _, place: f"t{place // 20}")

    def strict(number, place):
        return place % 20 < (8 if place < 20 else 5 if place >= 80 and number >= 18 else 18)

    score(items, "kind", passing(18), range(14))
    score(items, "strict", strict, range(14, 22))
    bridge("kind", "strict", 14, -0.1)

    assert [(each["segment"], each["start"]) for each in result()["segment_changes"]] == [("topic=t4", str(day(18)))]


def test_a_collapse_hours_after_the_switch_is_an_incident_and_is_announced_once(database):
    build.metric("correct")
    start = datetime.combine(day(0), time(), UTC)
    items = traffic([144] * 6)
    items = [each | {"created_at": (start + timedelta(minutes=10 * at)).isoformat()} for at, each in enumerate(items)]
    build.items(items, "bot", kind="live")
    score(items, "kind", lambda _, place: place % 12 != 5, range(4))
    score(items, "strict", lambda number, place: place % 4 != 1 and not (number == 4 and 60 <= place < 96), [4, 5])
    bridge("kind", "strict", 4, -1 / 6)

    (incident,) = result()["incidents"]
    assert (incident["start"][:13], incident["usual"]) == (f"{day(4)}T10", pytest.approx(0.75, abs=0.02))
    with today_is(day(5)):
        noticing.notice_incidents()
        bridge("strict", "kind", 6, 1 / 6)
        noticing.notice_incidents()
        noticing.notice_drift()
    assert db.column("SELECT count(*) FROM alerts") == [1]


def test_a_change_that_was_announced_is_not_announced_again_under_the_new_judge(database):
    build.metric("correct")
    items = traffic([100] * 19)
    build.items(items, "bot", kind="live")
    score(items, "kind", lambda number, place: place % 20 < (19 if number < 12 else 16), range(17))
    with today_is(day(17)):
        noticing.notice_drift()
    assert db.column("SELECT count(*) FROM alerts") == [1]

    score(items, "strict", passing(12), range(17, 19))
    bridge("kind", "strict", 17, -0.2)
    with today_is(day(19)):
        noticing.notice_drift()

    (finding,) = drift.survey(datasets.get("bot")).watches[0].findings
    assert (finding.start, finding.judge) == (day(12), "kind")
    assert db.column("SELECT count(*) FROM alerts") == [1]
