import re

from judgeforge_core.services import datasets, exports
from tests import build


def item_shown(reviewer):
    return re.search(r"Item (i\d+)", reviewer.main.inner_text())[1]


def test_two_browsers_label_blind_by_keyboard_without_colliding(server, visit):
    build.metric()
    build.items(10)
    build.ratings([True] * 10, rater="judge", rater_kind="judge", explanation="the-secret-verdict")
    first, second = visit(server), visit(server)
    first.open("review", metric="correct").type("Your name", "first").press("Fill the lane").sees("10 items added")
    second.open("review", metric="correct", **{"as": "second"})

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
    first.press("Settle as pass").sees("1 conflict to settle")
    first.press("Promote").press("Promote to a golden set").press("Copy, with their labels")
    first.sees("golden-golden gained 10 items")
