"""One event is told once, and alike, by every door."""

import random

import numpy as np
import pytest
from typer.testing import CliRunner

from bench import units
from bench.simulations import seeded
from judgeforge_core.cli.main import app
from judgeforge_core.domain.periods import Period
from judgeforge_core.files.report import as_html, as_markdown
from judgeforge_core.schemas.drift import DriftResult
from judgeforge_core.schemas.monitoring import BotOverview
from judgeforge_core.services import links
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.monitoring import drift, overview, weekly
from judgeforge_core.stats.changes import rate_changes
from tests import build
from tests.services.monitoring.streams import add_ratings, day, rated
from tests.services.monitoring.test_incidents import found, spread


def bot_with(days, **verdicts):
    items = spread(days)
    build.items(items, "bot")
    for name, verdict in verdicts.items():
        build.metric(name)
        add_ratings(rated(items, verdict, name))
    return datasets.get("bot")


def falling(seed, first_place):
    chance = random.Random(seed)
    return lambda number, place: chance.random() < (0.4 if (number, place) >= (16, first_place) else 0.88)


def test_a_lasting_fall_of_two_metrics_is_one_change_at_every_door(database):
    bot = bot_with(21, correct=falling(1, 0), polite=falling(2, 24))

    result = DriftResult.from_survey(drift.survey(bot))
    state = BotOverview.from_overview(overview.summarise(bot, Period.week_of(day(16))))
    report = weekly.of_week(day(16), bot)
    printed = CliRunner().invoke(app, ["drift", "--dataset", "bot"]).output

    (event,) = result.events
    assert (event.kind, event.start, state.events) == ("change", day(16), [event])
    assert state.headline == f"{event.summary} correct and polite are worse than in the period before."
    assert len(result.incidents) == 2
    assert len({each.start for each in result.incidents}) == 1
    assert {(each.told_as, each.summary) for each in result.incidents} == {("change", event.summary)}
    (review,) = report.bots
    assert [line.moved for line in review.metrics] == ["worse", "worse"]
    assert [note.metric for note in review.changes] == ["correct", "polite"]
    assert [note.what for note in review.events] == [event.summary]
    for text in (as_markdown(report, links.url), as_html(report, links.url), printed):
        assert text.count("No anchors were judged") == 1
    assert event.summary in printed
    assert all(each.smallest_detectable_fall < 0.16 for each in result.series)


def test_no_metric_is_called_calm_beside_an_incident(database):
    bot = bot_with(14, correct=lambda number, place: place % 10 != 5 and not (number == 10 and 60 <= place < 78))

    state = overview.summarise(bot, Period.week_of(day(10)))

    assert state.metrics[0].moved is None
    assert state.headline == found()[0].what


def test_a_first_weekend_is_set_against_the_measured_level(database):
    bot_with(6, correct=lambda number, place: place % 10 != 5 and (number, place) < (5, 6))

    (incident,) = found()

    assert incident.usual == pytest.approx(0.9, abs=0.01)


@pytest.mark.parametrize("days", [14, 21, 42])
@pytest.mark.parametrize("last", range(1, 8))
def test_a_large_fall_is_worse_wherever_in_the_week_it_begins(days, last):
    assert sum(units.late_fall(seeded(f"{days} {last}"), 20, days, last)) >= 18


def test_the_first_days_of_a_new_level_do_not_set_the_wobble():
    def wobble(*after):
        passed = [70, 72, 69, 71] * 4 + list(after)
        return rate_changes(np.arange(21), [80] * 21, passed).wobble

    assert wobble(45, 23, 30, 30, 36) == pytest.approx(wobble(29, 35, 33, 25, 36), abs=0.005)
