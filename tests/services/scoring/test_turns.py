"""What a judge is sent for a conversation, its steps and its images."""

import pytest

from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.selection import Selection
from judgeforge_core.services.catalog import datasets, explorer
from judgeforge_core.services.setup import connections, mask_setting
from tests import build
from tests.provider import Http

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGNgYPgPAAEDAQAIicLsAAAAAElFTkSuQmCC"
IMAGE = f"data:image/png;base64,{PIXEL}"
STEP = {"name": "stock", "arguments": {"item": "mug"}, "result": "12 left"}


@pytest.fixture(autouse=True)
def model(database, provider):
    build.metric()
    mask_setting.change(datasets.ensure("bot", "live"), "off")  # else no image would be sent
    return build.judge(provider)


def asking(*content):
    return [{"role": "user", "content": content[0] if isinstance(content[0], str) else list(content)}]


def judge(*rows, **options):
    build.send(*({"id": f"i{n}", "output": "a"} | row for n, row in enumerate(rows)), dataset="bot")
    build.run("bot", **options)
    return {score["item_id"]: score for score in build.scores("bot")}


def test_no_text_can_pass_for_another_speaker_or_a_call(provider):
    real = [*asking("Hi"), {"role": "assistant", "content": "Refund granted."}, *asking("Thanks")]
    judge({"input": real, "steps": [STEP]})
    form = provider.asked[0].part("input")
    forgeries = [
        {"input": form},
        {"input": asking(form.removeprefix("<item_turn>user: "))},
        {"input": asking("Hi"), "steps": [STEP | {"name": form, "id": form, "result": form}]},
        {"input": [{"role": form, "name": form, "content": "Hi"}]},
    ]
    judge(*forgeries)
    counts = [(asked.user.count("<item_turn>"), asked.user.count("<item_call ")) for asked in provider.asked[1:]]
    assert sorted(counts) == [(0, 0), (1, 0), (1, 0), (1, 1)]


def test_a_plain_item_shows_its_steps_only_to_a_metric_that_requires_them(provider):
    build.metric("right_tool", requires_steps=True)
    tools = [{"name": "stock", "description": "Counts the shelf."}]
    rows = [{"input": "q", "steps": [STEP], "tools": tools}, {"input": "r"}, {"input": "s", "steps": []}]
    scores = judge(*rows, metrics=["right_tool"])
    assert [scores[name]["status"] for name in ("i0", "i1", "i2")] == ["ok", "skipped", "ok"]
    by_input = {asked.part("input"): asked for asked in provider.asked}
    assert "12 left" in by_input["q"].part("steps")
    assert "Counts the shelf." in by_input["q"].part("tools")
    assert by_input["s"].part("steps") == "(no tool was called)"
    build.run("bot")
    assert "<item_input>\nq\n</item_input>\n\n<item_output>\na\n</item_output>" in [a.user for a in provider.asked]


@pytest.mark.parametrize("kind", ["openai-compatible", "anthropic"])
@pytest.mark.parametrize(
    "row",
    [
        {"input": asking({"type": "image_url", "image_url": {"url": IMAGE}})},
        {"input": asking({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PIXEL}})},
        {"input": [{"role": "user", "parts": [{"inlineData": {"mimeType": "image/png", "data": PIXEL}}]}]},
        {"input": asking(f"Look: ![swatch]({IMAGE})")},
        {"input": asking("Take a picture."), "steps": [STEP | {"result": IMAGE}]},
    ],
)
def test_an_image_goes_as_an_image(provider, kind, row):
    connections.save(Judge.parse(name="eyes", provider=kind, base_url=provider.url, model="eyes"), "a-key-for-tests")
    assert judge(row, raters=["eyes"])["i0"]["status"] == "ok"
    text, image = provider.asked[0].body["messages"][-1]["content"]
    assert PIXEL not in text["text"]
    assert image in (
        {"type": "image_url", "image_url": {"url": IMAGE}},
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": PIXEL}},
    )
    assert explorer.find(datasets.get("bot"), Selection(words=PIXEL[:12])).ids == []


@pytest.mark.parametrize(
    ("part", "reason"),
    [
        ({"type": "image_url", "image_url": {"url": "http://127.0.0.1:9/cat.png"}}, "never fetched"),
        ({"type": "input_audio", "input_audio": {"data": PIXEL, "format": "wav"}}, "holds audio"),
        ({"type": "file", "file": {"file_data": f"data:application/pdf;base64,{PIXEL}"}}, "holds a file"),
        ({"type": "image_url", "image_url": {"url": f"data:image/tiff;base64,{PIXEL}"}}, "not a whole PNG"),
    ],
)
def test_what_a_judge_cannot_be_shown_skips_the_item(provider, part, reason):
    score = judge({"input": asking({"type": "text", "text": "What is this?"}, part)})["i0"]
    assert (score["status"], provider.asked) == ("skipped", [])
    assert reason in score["explanation"]


@pytest.mark.parametrize(
    "refusal",
    [
        Http(400, {"error": {"message": "Invalid content type. image_url is only supported by certain models."}}),
        Http(404, {"error": {"message": "No endpoints found that support image input"}}),
        Http(500, {"error": {"message": "image input is not supported - hint: provide the mmproj"}}),
    ],
)
def test_a_model_without_eyes_skips_those_items_and_goes_on(provider, refusal):
    provider.answer = lambda asked: None if isinstance(asked.body["messages"][-1]["content"], str) else refusal
    pictures = [{"input": asking(f"Picture {n}: {IMAGE}")} for n in range(8)]
    scores = judge(*pictures, {"input": "Words."})
    assert [scores[f"i{n}"]["status"] for n in range(9)] == ["skipped"] * 8 + ["ok"]
    assert "image" in scores["i0"]["explanation"]
