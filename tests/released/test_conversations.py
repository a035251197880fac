"""`chats-006.zip` holds `files/chats.jsonl` and one unreadable message, labelled and judged by a released version."""

from pathlib import Path

import pytest

from judgeforge_core.services.catalog import datasets, explorer
from judgeforge_core.services.monitoring import drift
from tests import build
from tests.store import recount

HERE = Path(__file__).parent


@pytest.fixture(autouse=True)
def chats(cli):
    cli("restore", HERE / "chats-006.zip")
    return datasets.get("chats")


def test_stored_messages_become_turns_and_keep_their_labels(cli, chats):
    items = cli("export", "items", "--dataset", "chats")
    answers = ["Only on weekdays.", "Three kinds.", "Twelve.", "In bags.", "Done.", "Until six.", "Hi."]
    assert [item["output"] for item in items] == answers
    assert items[1]["input"] == [{"role": "user", "content": "Do you sell teapots?"}]
    assert [step["name"] for item in items for step in item["steps"] or ()] == ["stock", "cancel"]
    assert items[4]["metadata"] == {"tools": 3}
    assert explorer.as_sent(explorer.item(chats, items[1]["id"]))["input"][0]["parts"]
    assert [review["answer_replaced"] for review in cli("export", "reviews", "--dataset", "chats")] == [False] * 6
    assert len(cli("export", "scores", "--dataset", "chats")) == 7
    assert recount.mismatches(chats.id) == 0


def test_they_are_judged_rightly_or_skipped(provider):
    build.judge(provider)
    assert build.run("chats", metrics=["helpful"]).progress.ok == 6
    assert any("user: Do you sell teapots?" in asked.user for asked in provider.asked)
    (odd,) = (s for s in build.scores("chats") if (s["item_id"], s["rater"]) == ("odd", "model"))
    assert (odd["status"], "cannot be read" in odd["explanation"]) == ("skipped", True)


def test_their_file_adds_nothing(cli):
    done = cli("import", HERE / "files" / "chats.jsonl", "--dataset", "chats", "--label", "human=helpful")
    assert (done["accepted"], done["duplicates"], done["labels"]) == (0, 6, 0)


def test_the_chart_marks_the_judges_new_view(chats):
    (watch,) = drift.survey(chats, judge="earlier").watches
    assert [(marker.kind, "conversations" in marker.text) for marker in watch.markers] == [("prompt", True)]
