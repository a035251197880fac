import re

import pytest
from playwright.sync_api import expect

from judgeforge_core.services.monitoring.problems import notes, reading
from tests import build

pytestmark = pytest.mark.slow


def item_shown(reader):
    return re.search(r"Item (i\d+)", reader.main.inner_text())[1]


def test_a_sample_is_read_blind_by_keyboard_and_a_tag_becomes_a_problem(server, visit):
    build.metric()
    bot = build.items(10, "bot")
    build.ratings([True] * 10, "bot", rater="judge", rater_kind="judge", explanation="the-secret-verdict")
    reader = visit(server).open("problems", dataset="bot", view="Read").press("Draw a sample")
    box, keys = reader.main.get_by_label("Note", exact=True), reader.page.keyboard

    def write(text, key, then):
        expect(box).to_be_editable()
        expect(box).to_be_focused()
        name = item_shown(reader)
        keys.type(text)
        keys.press(key)
        expect(reader.main).not_to_contain_text(f"Item {name}")
        reader.sees(then)
        return name

    first = write("So **curt** #Rude", "Enter", "1 of 10 read")
    write("", "Alt+ArrowDown", "1 skipped")
    third = item_shown(reader)
    expect(box).to_be_focused()
    keys.type("Also #r")
    keys.press("Tab")
    reader.open("problems", dataset="bot", view="Read").sees(f"Item {third}")
    expect(box).to_have_value("Also #rude ")
    write("", "Alt+ArrowUp", "skipped before")
    write("", "Alt+ArrowUp", "read before")
    assert write(" indeed", "Enter", "skipped before") == first
    write("", "Enter", "3 of 10 read")
    assert {note.item_id: note.text for note in notes.recent(bot, 10)} == {
        first: "So **curt** #Rude indeed",
        third: "Also #rude",
    }
    assert not any(b"the-secret-verdict" in frame for frame in reader.received if isinstance(frame, bytes))

    reader.sees("2 of 3 read: 67%").type("Search notes and explanations", "secret").sees("2 answers found")
    reader.press("Make a problem").type("Definition", "The answer is rude.").press("Make it").sees("a problem now")
    assert reading.progress(bot).read == 3
    reader.turn_to("explorer", dataset="bot", q="curt").sees("1 matching", "Found in a note", "So **curt**")
    reader.follow(first).type("Your note", "Fine after all").press("Save note").sees("Fine after all")
    assert notes.recent(bot, 1)[0].text == "Fine after all"
    reader.is_free_of_errors()
    assert reader.strangers == []
