import io

import openpyxl
import pytest

from judgeforge_core.services.runs import runs
from tests import build
from tests.provider import Http, Value

pytestmark = pytest.mark.slow


def test_from_a_sheet_and_a_key_to_the_items_behind_the_confusion_matrix(app, provider, tmp_path):
    # People pass the 20 even rows. The judge also fails rows 0, 2 and 4, and passes row 1.
    rows = [f"{n:03};Question {n};Answer {n};Fact {n};{'No' if n % 2 else 'Pass'}" for n in range(40)]
    sheet = tmp_path / "support.csv"
    sheet.write_text("\n".join(["Answers of May", "", "ID;Question;Answer;Expected;Human", *rows]))

    def answer(asked):
        number = asked.part("output").removeprefix("Answer ")
        if asked.body["model"] != "stand-in-small" or not number.isdigit():
            return None
        return Value((int(number) % 2 == 0) != (int(number) in (0, 1, 2, 4)), f"I looked at row {number}.")

    provider.answer = answer

    app.open().follow("Import labelled answers").upload(sheet).sees("Which column is which")
    app.choose("Columns that hold people's labels", "Human").choose("Metric of 'Human'", "correctness")
    app.press("Import").sees("Imported 40 items into support, with 40 labels.")

    app.follow("See how far a judge agrees").follow("Connect a model").choose("Provider", "OpenAI-compatible")
    app.type("Address", provider.url).type("API key", "sk-pasted-secret").choose("Model", "stand-in-small")
    provider.script(Http(401, {"error": {"message": "Incorrect API key", "code": "invalid_api_key"}}))
    app.press("Test").sees("Incorrect API key")
    app.press("Test").sees("It works", "Verdict: pass")
    app.press("Save").sees("Saved version 1 of stand-in-small")

    app.follow("Test it against human labels").sees("40 items, 40 model calls; the price is unknown")
    app.press("Launch").sees("Agrees with your reviewers on 90% of 40 answers", "0.80", "Latency")
    counts = [app.page.locator(f".st-key-cell_{cell} button").inner_text() for cell in ("0-0", "0-1", "1-0", "1-1")]
    assert counts == ["19", "1", "3", "17"]

    app.page.locator(".st-key-cell_1-0 button").click()
    app.sees("3 items where your reviewers said pass and stand-in-small said fail", "I looked at row 4.", "004")
    app.page.reload()
    app.sees("I looked at row 4.").unfold("Raw call").sees('"value": false', "100 tokens in")
    assert provider.headers[-1]["Authorization"] == "Bearer sk-pasted-secret"
    assert not any(b"sk-pasted-secret" in frame for frame in app.received)


def test_a_file_without_labels_is_scored_given_back_and_then_checked(app, provider, tmp_path):
    build.judge(provider)
    provider.answer = lambda asked: {"relevance": 1} if "Answer 3" in asked.user and asked.metrics else None
    sheet = tmp_path / "answers.csv"
    sheet.write_text("question,answer,team\n" + "".join(f"Question {n},Answer {n},007\n" for n in range(4)))

    app.open("score").upload(sheet).press("Import").sees("4 items, 4 model calls")
    app.press("Score the file").sees("Of 4 answers: 3 good, 1 fair", "not yet validated", "Output: Answer 3")
    rows = list(
        openpyxl.load_workbook(io.BytesIO(app.download("Download the scored sheet").read_bytes())).active.values
    )
    last = dict(zip(rows[0], rows[-1], strict=True))
    assert (last["answer"], last["team"], last["relevance score"]) == ("Answer 3", "007", 1)
    assert last["relevance explanation"] == "The stand-in says so."

    app.press("Label 50 at random").type("Your name", "first reviewer")
    for done in range(4):
        app.sees(f"You have labelled {done}").key("5")
    app.follow("See the judge's scorecard").sees("Agrees with your reviewers on 75% of 4 answers", "inconclusive")

    sheet.write_text(sheet.read_text() + "Question 4,Answer 4,007\n")
    app.turn_to("score").unfold("Import a new file").upload(sheet).press("Import").sees("5 items, 1 model call")
    assert "Of 4 answers" not in app.main.inner_text()


def test_a_run_is_cancelled_resumed_and_its_failures_retried(app, provider):
    build.items([{"id": f"i{n}", "input": f"Q{n}", "output": f"A{n}", "reference": "R"} for n in range(12)])
    build.ratings([n % 2 == 0 for n in range(12)], metric="correctness")
    build.judge(provider, max_in_flight=1)
    provider.latency = 3
    provider.script("I would rather not say.")

    app.open("runs").type("Only the first", "1").sees("1 item, 1 model call")
    app.page.get_by_label("Only the first").fill("12")
    app.press("Launch").sees("12 model calls")
    assert runs.recent(None) == []  # the click came with an estimate that had not been on the screen
    app.main.get_by_role("button", name="Launch").dblclick()
    app.sees("Judging:").press("Cancel").sees("Cancelled:")
    provider.latency = 0
    app.press("Resume").sees("Finished: 11 scored, 1 judge error")
    app.press("Retry failures").sees("on 50% of 12 answers")
    assert (len(provider.requests), len(runs.recent(None))) == (13, 1)
