"""From a weak spot to a problem."""

import pytest

from judgeforge_core.services.monitoring.problems import board, weak_spots
from tests import build
from tests.services.monitoring.problems import simulated

pytestmark = pytest.mark.slow


def test_a_weak_spot_shows_its_items_and_becomes_a_problem(app):
    build.metric()
    bot, _, _ = simulated.bot()
    app.open("problems", dataset="bot", view="Where it fails", metric="correct", judge="model")
    app.sees("1 kind of question fails 'correct' more than the rest", "Questions about ", "From 500 items of bot")
    (spot,) = weak_spots.find(bot, "correct").spots
    app.unfold(f"All {len(spot.items)}, the failing ones first")
    app.press("Make a problem")
    app.sees("It is a problem now")
    assert ["erstattung" in each.name.lower() for each in board.listing(bot)] == [True]
