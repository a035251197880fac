import pytest

from judgeforge_core import wording
from judgeforge_core.domain.items import Item
from judgeforge_core.services.analysis import results
from judgeforge_core.services.catalog import conversations, datasets, excerpts, explorer
from judgeforge_core.services.data import ingest
from judgeforge_core.services.review import blinding, labelling
from tests import build


def said(*texts):
    return [{"role": ("user", "assistant")[place % 2], "content": text} for place, text in enumerate(texts)]


def turn(number, session="s"):
    when = f"2026-01-05T10:{number:02}:00Z"
    return {"id": f"{session}{number}", "input": "Q", "output": "A", "created_at": when, "session_id": session}


@pytest.mark.parametrize(
    ("fields", "line"),
    [
        ({"input": "Q"}, "(none)"),
        ({"input": "Q", "error": "Timeout"}, "(the bot failed) Timeout"),
        ({"input": "Q", "steps": [{"name": "hand_over"}]}, "(none after 1 step, ending with hand_over)"),
        ({"input": said("Hi", "Booked.", "Bye")}, "(none; the bot's last words were) Booked."),
        ({"input": "Q", "output": f"See data:image/png;base64,{'A' * 80}"}, "See [an image]"),
    ],
)
def test_a_list_says_how_a_turn_ended(fields, line):
    assert excerpts.answer(Item.parse(fields), 100) == line


def test_a_reviewer_gets_the_metadata_without_a_scored_sheets_columns():
    own = {"topic": "loans", "credit score": 700, "order total": 12}
    added = {"tone score": 2, "tone explanation": "Rude", "tone explanation (run 4)": "Curt", "rubric total": 0.2}
    assert blinding.without_verdicts(own | added) == own


def test_an_edit_leaves_messages_as_they_are_even_one_that_cannot_be_read(database):
    messages = [*said("Hi", "Hello"), {"role": "user", "content": 7.5, "tool_calls": "broken"}, *said("So?", "Well")]
    item = Item(id="old", input=messages, context=["One", "Two"])
    ingest.ingest([ingest.Incoming(item, "live", False)])
    assert ingest.edit(datasets.get("live"), "old", reference="Right")
    after = explorer.item(datasets.get("live"), "old").item
    assert (after.input, after.output, after.context, after.reference) == (messages, None, ["One", "Two"], "Right")


def test_a_reviewer_is_told_that_the_conversation_went_on(database):
    metric = build.metric("resolved", scope="conversation")
    desk = labelling.LabellingQueue(build.items([turn(2), turn(1)]), metric, "curated", "Ana")
    labelling.fill(desk, 5, 0)
    task, stored = desk.next()
    assert conversations.turn_names(stored) == ["s1", "s2"]
    build.items([turn(3)])
    assert desk.label(task, stored, True) == "conversation"


def test_figures_count_conversations_and_the_listing_tells_the_scope(provider, cli):
    build.judge(provider)
    metric = build.metric("resolved", scope="conversation")
    build.items([turn(1), turn(2), turn(1, "t")])
    found = results.of_run(build.run(metrics=["resolved"]).run)
    assert wording.basis(found.bases["resolved"]).startswith("From 2 conversations of golden")
    assert wording.level(metric.spec, found.levels["resolved"]).endswith("2 conversations)")
    listed = cli("list", "metrics", text=True)
    assert all(word in listed for word in ("scope", "conversation", "steps"))
