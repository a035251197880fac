import pytest

from judgeforge_core.settings import today
from tests import build
from tests.services.monitoring.streams import FIRST, add_ratings, day, passing, rated, traffic
from tests.services.monitoring.test_bridging import bridge

pytestmark = pytest.mark.slow


def test_each_page_carries_the_trend_across_a_bridged_switch(app):
    first = day(-27, today())
    build.metric("correct")
    items = traffic([100] * 27, first)
    build.items(items, "bot", kind="live")
    add_ratings(rated(items[:2150], passing(0.94), rater="kind"))
    add_ratings(rated(items[2150:], passing(0.81, seed=1), rater="strict"))
    bridge("kind", "strict", (day(21, first) - FIRST).days, -0.13)

    app.open("drift", dataset="bot").sees("No lasting change shows", "a step of -13.0 points", "hollow points")
    app.open("drift", dataset="bot", judge="kind").sees("kind has scored nothing after")
    app.open("", dataset="bot").sees("No score changed clearly", "bridged to the scale of strict")
