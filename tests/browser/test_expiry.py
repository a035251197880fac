"""An admin sets `keep_days` on the Data page, and is asked first."""

import pytest

from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.data import expiring
from tests import build


@pytest.mark.slow
def test_the_page_counts_asks_and_then_shows_the_item_as_expired(app):
    old = {"id": "old", "input": "Where?", "output": "Here.", "created_at": "2026-03-16T12:00:00Z"}
    build.items([old | {"user_id": "u1", "tel": "07911 123600"}], "bot")
    app.open("data", view="Datasets", dataset="bot").sees("kept for ever", "Golden sets and anchors do not expire")
    app.type("Days to keep text", "30")
    app.press("Save expiry")
    app.sees("removes the text of 1 item now", "only these keys stay: user_id.", "cannot be undone")
    assert datasets.get("bot").keep_days is None
    app.press("Remove old text")
    app.sees("is removed after 30 days")
    expiring.expire_due()
    app.open("explorer", dataset="bot", item="old").sees("This item has expired")
