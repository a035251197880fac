"""An admin finds, downloads and erases a user, and downloads a backup."""

import json
import zipfile

import pytest

from tests import build
from tests.api.exporter import stored


@pytest.mark.slow
def test_a_user_is_found_downloaded_and_erased_and_a_backup_needs_no_dataset(app):
    app.open("data", view="Erase and back up")
    assert "manifest.json" in zipfile.ZipFile(app.download("Download a backup")).namelist()
    build.send(*({"id": user, "input": "Where is my order?", "user_id": user} for user in ("*ann* 7", "bob")))
    app.type("User id", "*ann* 7")
    app.press("Find")
    app.sees("Found 1 item (1 in 'live')")
    assert [each["id"] for each in json.loads(app.download("Download their data").read_text())["items"]] == ["*ann* 7"]
    app.press("Erase this user")
    app.sees("everything of '*ann* 7'")
    assert len(stored()) == 2 and "ann" not in app.page.url
    app.press("Erase for good")
    app.sees("Erased 1 item")
    assert [each.name for each in stored()] == ["bob"]
