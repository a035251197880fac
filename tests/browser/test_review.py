import re

import pytest
from playwright.sync_api import expect

from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.data import exports, ingest
from tests import build


def item_shown(reviewer):
    return re.search(r"Item (i\d+)", reviewer.main.inner_text())[1]


@pytest.mark.slow
def test_two_browsers_label_blind_by_keyboard_without_colliding(server, visit):
    build.metric()
    build.items(10)
    build.ratings([True] * 10, rater="judge", rater_kind="judge", explanation="the-secret-verdict")
    first, second = visit(server), visit(server)
    first.open("review", metric="correct").type("Your name", "first").press("Fill the lane").sees("10 items added")
    second.open("review", metric="correct").type("Your name", "second")

    skipped = item_shown(first)
    first.key("s")
    assert item_shown(first) != skipped
    first.key("u").sees(f"Item {skipped}")
    first.key("f").sees("You have labelled 1").key("u").sees("You have labelled 0", f"Item {skipped}")
    first.type("Note (optional; write it before you label)", "Looks right")

    for done in range(6):
        for reviewer, key in ((first, "p"), (second, "f")):
            reviewer.sees(f"You have labelled {done}").key(key)
    for reviewer in (first, second):
        reviewer.sees("This lane has nothing more for you")
        assert not any(b"the-secret-verdict" in frame for frame in reviewer.received)

    reviews = list(exports.records(datasets.get("golden"), "reviews"))
    standing = {(review["item_id"], review["rater"]): review for review in reviews}
    assert len({item for item, _ in standing}) == 10
    assert len(standing) == 12  # a fifth of the items went to both
    assert {(rater, review["value"]) for (_, rater), review in standing.items()} == {("first", True), ("second", False)}
    assert standing[skipped, "first"]["explanation"] == "Looks right"
    assert {(review["lane"], review["chance"]) for review in reviews} == {("audit", 1.0)}

    first.press("Agreement between people").sees("unreliable", "2 conflicts to settle")
    first.press("Settle as pass").sees("1 conflict to settle", "1 settlement", "Settled as pass by first")
    first.press("Take back").sees("2 conflicts to settle", "is taken back")
    first.press("Promote").press("Promote to a golden set").press("Copy, with their labels")
    first.sees("golden-golden gained 10 items")


@pytest.mark.slow
def test_a_label_keeps_its_name_its_note_and_the_answer_that_was_seen(server, visit):
    build.metric()
    dataset = build.items(3)
    ana, note = visit(server), "Note (optional; write it before you label)"

    def write(label, words):
        ana.page.get_by_label(label, exact=True).fill(words)
        ana.key("Enter")

    ana.open("review", metric="correct", lane="curated")
    write("Your name", "Ana Müller")
    ana.press("Fill the lane").sees("Item i0")
    write("Your name", "Ana; Müller")
    ana.key("p").sees("Item i1", "Takes back your 'pass' on i0")

    write(note, "Too short")
    ingest.edit(dataset, "i1", output="A second answer")
    ana.key("f").sees("The answer of item i1 was changed", "kept for the earlier answer", "A second answer")
    expect(ana.page.get_by_label(note, exact=True)).to_have_value("Too short")
    ingest.edit(dataset, "i1", output="A third answer")
    write(note, "Better")
    ana.sees("Read it again", "A third answer").key("p").sees("Item i2")
    given = [(each["rater"], each["value"], each["explanation"]) for each in exports.records(dataset, "reviews")]
    assert given == [("Ana; Müller", *each) for each in ((True, ""), (False, "Too short"), (True, "Better"))]

    ana.page.reload()
    ana.sees("You have labelled 2").choose("Lane", "Audit")
    ana.main.get_by_test_id("stSelectbox").last.locator("input").click()
    ana.page.get_by_role("option").filter(has_text="Curated").click()
    ana.sees("Item i2").key("s").sees("Item i2, which you skipped earlier", "Fill the lane")
    build.metric(type="numeric", min=1, max=5, step=1)
    ana.key("p").sees("scale for item i2 was changed", "You have labelled 0")

    assert "Ana" not in ana.page.url
    other = visit(server).open("review", metric="correct", lane="curated", **{"as": "Ana"})
    other.sees("Type your name to start")


@pytest.mark.slow
def test_a_file_whose_answer_column_was_not_recognised_says_so(app, provider):
    build.judge(provider)
    build.metric()
    build.items([{"id": "i0", "input": "Q", "what it said": "A"}])
    named = ("'what it said' became metadata", "choose it under 'Output'")
    app.open("score").sees(*named)
    build.ratings([True])
    run = build.run().run.id
    for page, parameters in (("score", {}), ("runs", {}), ("runs", {"run": run})):
        app.turn_to(page, **parameters).sees("No result from model on correct", *named)
