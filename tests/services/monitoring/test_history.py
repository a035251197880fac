"""Edits, late scores, awkward volumes and time zones."""

import random
from pathlib import Path

import pytest

from judgeforge_core.domain.errors import InputError
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.monitoring import drift, drift_details, markers
from tests import build
from tests.services.monitoring.streams import add_ratings, anchor_items, anchor_ratings, day, passing, rated, traffic


@pytest.fixture(autouse=True)
def _metric(database):
    build.metric(judge_instructions="Is it right?")


def falling(number, place):
    """Of 20 items a day, 18 pass until day 14 and 8 from then on."""
    return place < (18 if number < 14 else 8)


def edit(cli, fields="type: boolean, judge_instructions: Be strict."):
    Path("lab.yaml").write_text(f"metrics: [{{name: correct, {fields}}}]")
    cli("apply", "lab.yaml")


def watch():
    return drift.survey(datasets.get("bot")).watches[-1]


def around_an_edit(cli, anchors=None, late=()):
    """The `late` items of the first fortnight are scored only after the edit."""
    items = traffic([20] * 24)
    build.items(items, "bot")
    build.items(anchor_items(), "frozen")
    for days in (range(14), range(14, 24)):
        mine = [item for place, item in enumerate(items) if (14 if item["id"] in late else place // 20) in days]
        add_ratings(rated(mine, falling))
        if anchors:
            add_ratings(anchor_ratings(days, anchors), "frozen")
        edit(cli)


def cause(cli):
    (change,) = cli("drift", "--dataset", "bot", "--anchors", "frozen")["changes"]
    assert change["start"] == str(day(14))
    return change["cause"]


@pytest.mark.parametrize(
    ("anchors", "expected"),
    [
        (None, "definition"),
        (lambda number, place: falling(number, place % 20), "definition"),
        (lambda _, place: place < 45, "product"),
    ],
    ids=["no anchors", "anchors that fell", "anchors that the edit left alone"],
)
def test_an_edit_between_two_imports_is_the_cause_unless_anchors_clear_it(cli, anchors, expected):
    around_an_edit(cli, anchors)
    assert cause(cli) == expected


def test_anchors_that_were_never_judged_under_the_old_definition_do_not_clear_an_edit(cli):
    around_an_edit(cli)
    add_ratings(anchor_ratings(range(24), lambda _, place: place < 45), "frozen")
    assert cause(cli) == "definition"


def test_an_old_item_scored_late_does_not_misdate_an_edit(cli):
    around_an_edit(cli, late={"2-0", "3-5"})
    assert [(marker.day, marker.kind) for marker in watch().markers] == [(day(14), "prompt")]
    assert cause(cli) == "definition"


def test_a_new_explanation_for_people_is_no_edit(cli):
    items = traffic([20] * 24)
    build.items(items, "bot")
    add_ratings(rated(items[:280], falling))
    edit(cli, "type: boolean, judge_instructions: 'Is it right?', explanation: Whether it is right.")
    add_ratings(rated(items[280:], falling))
    assert [(each.cause, each.near) for each in watch().findings] == [("unknown", [])]


def test_a_new_scale_starts_a_new_series_with_a_marker(cli):
    items = traffic([20] * 24)
    build.items(items, "bot")
    add_ratings(rated(items[:280], falling))
    edit(cli, "type: numeric, min: 1, max: 5")
    add_ratings(rated(items[280:], lambda _, place: 1 + place % 5))
    found = cli("drift", "--dataset", "bot")
    assert (found["changes"], [each["n"] for each in found["series"]]) == ([], [280, 200])
    assert [(marker.day, marker.kind) for marker in watch().markers] == [(day(14), "schema")]


def test_judging_again_does_not_rewrite_history(cli):
    items = traffic([20] * 24)
    build.items(items, "bot")
    add_ratings(rated(items, falling))
    before = cli("drift", "--dataset", "bot")
    edit(cli)
    add_ratings(rated(items, lambda *_: True))
    assert cli("estimate", "--dataset", "bot")["estimates"][0]["raw"] == 1
    assert cli("drift", "--dataset", "bot") == before
    assert len(before["changes"]) == 1


def test_thin_days_gaps_uneven_volume_and_failures_raise_no_alarm(cli):
    chance, verdict = random.Random(3), passing(0.85)
    volumes = [0 if 30 <= number < 45 else chance.choice((0, 1, 2, 3, 20, 90)) for number in range(90)]
    items = traffic(volumes)
    build.items(items, "bot")

    def value(number, place):
        return None if 60 <= number < 70 and place % 2 else verdict(number, place) and volumes[number] > 1

    add_ratings(rated(items, value))
    assert cli("drift", "--dataset", "bot")["changes"] == []


@pytest.mark.parametrize("value", [True, None])
def test_one_verdict_or_none_is_not_called_healthy(cli, value):
    items = traffic([1])
    build.items(items, "bot")
    assert cli("drift", "--dataset", "bot")["changes"] == []
    add_ratings(rated(items, lambda *_: value))
    assert cli("drift", "--dataset", "bot")["changes"] == []
    assert "No lasting change. At the recent" not in cli("drift", "--dataset", "bot", text=True)


@pytest.mark.parametrize(
    ("zone", "clock", "start"),
    [
        ("UTC", "18:40:00Z", 14),
        ("Asia/Kolkata", "18:40:00Z", 15),
        ("Asia/Kolkata", "18:20:00Z", 14),
        ("America/Los_Angeles", "03:00:00Z", 13),
    ],
)
def test_days_follow_the_configured_zone(cli, configure, zone, clock, start):
    configure(JUDGEFORGE_TIMEZONE=zone)
    items = traffic([20] * 20, clock=clock)
    build.items(items, "bot")
    add_ratings(rated(items, falling))
    (change,) = cli("drift", "--dataset", "bot")["changes"]
    assert (change["start"], change["before"], change["after"]) == pytest.approx((str(day(start)), 0.9, 0.4))


def test_a_release_note_joins_the_evidence_until_it_is_removed():
    items = traffic([20] * 20)
    bot = build.items(items, "bot")
    add_ratings(rated(items, falling))
    markers.add_release_note(bot, day(3), "Long before")
    markers.add_release_note(bot, day(14), "A new\nretriever")
    (finding,) = watch().findings
    assert finding.cause == "unknown"
    assert finding.evidence.endswith("apart. On 17 Mar: A new retriever.")
    markers.remove_release_note(markers.release_notes(bot)[1])
    assert [marker.text for marker in watch().markers] == ["Long before"]
    with pytest.raises(InputError):
        markers.add_release_note(bot, day(3), " ")


def where(topic, value):
    items = traffic([40] * 24, topic=topic, channel=lambda number, place: ("chat", "email")[(number + place) % 2])
    bot = build.items(items, "bot")
    add_ratings(rated(items, value))
    (finding,) = watch().findings
    found = drift_details.where(bot, finding)
    return found, drift_details.examples(bot, finding, found.tags)


def test_a_fall_within_one_segment_names_it_and_shows_its_answers():
    found, examples = where(
        lambda _, place: ("billing", "returns", "shipping", "other")[place // 10],
        lambda number, place: place % 10 < (1 if number >= 14 and place < 10 else 9),
    )
    assert found.tags == ("topic=billing",)
    assert found.explanations[0].breakdown.quality.value == pytest.approx(-0.2)
    assert found.explanations[0].breakdown.mix.value == pytest.approx(0)
    assert [each.stored.item.metadata["topic"] for each in examples] == ["billing"] * 3
    assert all(each.scores[0].value is False and each.stored.item.created_at.date() >= day(14) for each in examples)


def test_more_hard_questions_are_put_down_to_the_mix():
    def topic(number, place):
        return "hard" if place < (10 if number < 14 else 30) else "easy"

    found, _ = where(topic, lambda number, place: place % 10 < (3 if topic(number, place) == "hard" else 9))
    assert found.sentence.startswith("The mix of traffic by topic moved")
    assert found.explanations[0].breakdown.mix.value == pytest.approx(-0.3)


def test_a_fall_everywhere_blames_no_segment():
    found, examples = where(lambda _, place: f"t{place // 20}", lambda number, place: falling(number, place % 20))
    assert (found.explanations, found.tags, len(examples)) == ([], (), 3)
