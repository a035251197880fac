"""One loud user is named on the pages, and leads to their items."""

import pytest

from tests import build
from tests.services.monitoring.test_units import load

pytestmark = pytest.mark.slow


def test_a_loud_user_is_named_and_their_items_are_one_click_away(app):
    build.metric()
    load([(n // 60, n % 10 > 0, {"session_id": f"s{n // 4}"}) for n in range(21 * 60)])
    load([(16 + n // 18, False, {"user_id": "*mal*"}) for n in range(54)], "loud")
    named = "One user, *mal*, had 23% of the scored answers from 18 Mar to 20 Mar"
    app.open("weekly", week="2026-03-16").sees(named)
    app.open("", dataset="bot", **{"from": "2026-03-16", "to": "2026-03-22"}).sees(named, "no clear change")
    app.follow("See their items")
    app.sees("54 matching.")
