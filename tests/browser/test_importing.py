"""The import form on files that are more than a plain sheet."""

import json

import pytest

from judgeforge_core.services.catalog import datasets, explorer

pytestmark = pytest.mark.slow


def test_a_nested_log_is_chosen_previewed_and_imported(app, tmp_path):
    chat = [{"role": "user", "content": "Any mugs?"}, {"role": "assistant", "content": "Twelve."}]
    thanked = [*chat, {"role": "user", "content": "Thanks."}]
    live = [{"id": "a", "log": {"turns": chat}}, {"id": "b", "log": None}, {"id": "c", "log": {"turns": thanked}}]
    file = tmp_path / "logs.json"
    file.write_text(json.dumps({"drafts": [{"note": "none"}], "days": {"live": live}, "tries": [{"log": {"x": chat}}]}))

    app.open("score").upload(file).choose("List that holds the rows", "drafts").sees("Choose it under Input")
    app.choose("List that holds the rows", "days.live").sees("tick 'Leave out rows without an input'")
    app.main.get_by_text("Leave out rows without an input", exact=True).click()
    app.sees("<item_turn>user: Any mugs?</item_turn>")
    app.choose("Item to preview", "item 3").sees("only a conversation metric can judge it")
    app.press("Import").sees("Imported 2 items", "which were left out: 1", "A conversation metric can still judge")
    assert explorer.item(datasets.get("logs"), "a").item.output == "Twelve."
