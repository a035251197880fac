import base64
import io

import PIL.Image
import pytest
from playwright.sync_api import expect

from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.monitors import Monitor
from judgeforge_core.services.catalog import datasets, explorer, lookup
from judgeforge_core.services.data import exports
from judgeforge_core.services.runs import monitors
from tests import build

pytestmark = pytest.mark.slow

MARKUP = "![x](http://127.0.0.1:9/x.png) **bold** :red[red] <b>b</b>"


def png():
    file = io.BytesIO()
    PIL.Image.new("RGB", (120, 60), "teal").save(file, "PNG")
    return base64.b64encode(file.getvalue()).decode()


def image(url):
    return {"type": "image_url", "image_url": {"url": url}}


def agent():
    shown = [
        {"type": "text", "text": MARKUP},
        image(f"data:image/png;base64,{png()}"),
        image(f"data:image/png;base64,{png()[:80]}"),
        image("http://127.0.0.1:9/remote.png"),
        {"type": "input_audio", "input_audio": {"data": png(), "format": "wav"}},
    ]
    return {
        "id": "agent",
        "input": [{"role": "system", "content": "Be kind. " * 60}, {"role": "user", "content": shown}],
        "steps": [
            {"name": MARKUP, "arguments": {"q": MARKUP}, "result": {"type": "image", "data": png()}},
            {"name": "refund", "arguments": {"order": 7}, "error": "No such order"},
        ],
        "tools": [{"type": "function", "function": {"name": "refund", "description": "Pays back"}}],
        "context": ["First\n\npassage", "Second passage"],
        "output": "Sorry, I could not.",
    }


def session(turns, name="s1"):
    return [
        {
            "id": f"{name}-{n}",
            "input": f"Question {n}?",
            "output": f"Answer {n}.",
            "context": f"Source {n}",
            "created_at": f"2026-01-05T10:{n // 60:02}:{n % 60:02}Z",
            "metadata": {"session_id": name, "topic": "billing", "resolved explanation": "the-secret-verdict"},
        }
        for n in range(1, turns + 1)
    ]


def test_an_agents_turn_shows_as_a_chat_and_survives_an_edit(app):
    failed = {"id": "failed", "input": "Hello?", "metadata": {"error": "Timeout after 30 s"}}
    build.send(agent(), failed)
    dataset = datasets.get("live")
    app.open("explorer").sees("(the bot failed) Timeout after 30 s").follow("failed").sees("gave no answer")
    app.turn_to("explorer", item="agent").sees(MARKUP, "cannot be shown", "never fetched", "audio", "Passage 2")
    expect(app.main.locator("img")).to_have_count(1)
    expect(app.main.locator("img")).to_have_js_property("naturalWidth", 120)
    expect(app.main.locator("summary").filter(has_text="refund")).to_contain_text("failed")
    expect(app.main.locator("summary").filter(has_text="**bold**")).to_have_count(1)
    expect(app.main.get_by_text("No such order")).to_be_hidden()
    app.unfold("refund")
    expect(app.main.get_by_text("No such order")).to_be_visible()
    app.unfold("1 tool offered").sees("Pays back")
    assert not any(png()[:40].encode() in frame for frame in app.received)

    before = explorer.item(dataset, "agent").item
    app.unfold("Edit the reference or context").type("Passage 2", "Mended").type("A new passage", "Third")
    app.press("Save").sees("Saved as a new revision")
    after = explorer.item(dataset, "agent").item
    assert after.context == ["First\n\npassage", "Mended", "Third"]
    assert (after.input, after.steps, after.tools) == (before.input, before.steps, before.tools)


def test_a_long_conversation_is_read_whole_and_labelled_blind_on_its_last_turn(app):
    build.metric("resolved", scope="conversation")
    dataset = build.items(session(200))
    build.ratings(
        {"s1-200": True}, metric="resolved", rater="judge", rater_kind="judge", explanation="the-secret-verdict"
    )
    app.open("review", metric="resolved").type("Your name", "Ana").press("Fill the lane")
    app.sees("1 conversation added", "Conversation s1, up to item s1-200", "Question 1?", "Answer 200.")
    app.unfold("Messages and steps 55 to 104 of 399").sees("Question 40?")
    app.unfold("Metadata").sees("topic: billing", "Withheld: 1 column").unfold("Context").sees("Source 1")
    assert not any(b"the-secret-verdict" in frame for frame in app.received)
    app.key("f").sees("This lane has nothing more for you")
    assert [(each["item_id"], each["value"]) for each in exports.records(dataset, "reviews")] == [("s1-200", False)]

    app.turn_to("explorer", item="s1-2").sees("Turn 2 of 200").follow("Next turn").sees("Turn 3 of 200")
    app.follow("Whole conversation").sees("200 turns", "Question 1?", "resolved by judge: pass", "Label from Ana")
    build.items(session(201)[-1:])
    app.turn_to("explorer", item="s1-7", show="conversation").sees("Answer 201.", "up to turn 200. It has gone on")
    app.turn_to("explorer", metric="resolved").sees("1 conversation matching")


def test_the_forms_keep_scope_steps_and_the_quiet_time(app, provider):
    build.judge(provider)
    build.metric("resolved")
    build.rubric("whole", "resolved")
    monitors.save(Monitor(judge="model", rubric="whole", quiet_minutes=40))
    build.items(session(3), "live")
    app.open("monitors", dataset="live").unfold("Edit").type("Audit items a week", "7")
    app.press("Save").sees("The monitor is saved")
    assert monitors.listing(datasets.get("live"))[0].spec.quiet_minutes == 40

    app.turn_to("metrics", dataset="live", metric="resolved")
    app.main.get_by_text("Each whole conversation").click()
    app.sees("This changes the scope", "Question 1?", "Answer 3.").press("Try the draft on 1 conversation")
    app.unfold("The whole conversation")
    expect(app.main.get_by_test_id("stChatMessage")).to_have_count(6)
    app.main.get_by_text("Needs the steps").click()
    app.settle().press("Save")
    saved = lookup.stored(Metric, "resolved").spec
    assert (saved.scope, saved.requires_steps) == ("conversation", True)

    build.send({"input": "Hi", "output": "Hello", "metadata": {"session_id": "s2"}})
    app.turn_to("queue", dataset="live").sees("1 conversation waits to be quiet for 40 minutes")
    app.turn_to("monitors", dataset="live").unfold("Edit").type("Minutes of quiet that end a conversation", "25")
    app.press("Save").sees("1 conversation waits to be quiet for 25 minutes")
