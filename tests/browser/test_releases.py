import csv

import pytest
from playwright.sync_api import expect

from tests import build
from tests.figures.marked import reads_the_mark
from tests.provider import Value

MARKUP = "![x](http://127.0.0.1:1/x.png) <img src=x>"


def answer(asked):
    if "output_b" not in asked.user:
        return reads_the_mark(asked)
    first, second = ("good" in asked.part(part) for part in ("output_a", "output_b"))
    return Value("tie" if first == second else "A" if first else "B")


def upload(app, side, path, bad):
    with path.open("w", newline="") as file:
        rows = [(f"q{n:02}", f"Question {n}?", f"A {'bad' if n in bad else 'good'} reply {MARKUP}") for n in range(30)]
        csv.writer(file).writerows([("id", "question", "answer"), *rows])
    app.main.locator("input[type=file]").nth(side).set_input_files(path)
    app.sees("Which column is which")


@pytest.mark.slow
def test_two_uploads_lead_to_the_broken_answers(app, provider, tmp_path):
    build.rubric("default", build.metric(judge_instructions="Is it right?").name)
    build.judge(provider)
    provider.answer = answer
    app.open("releases").sees("Choose or upload two versions")
    upload(app, 0, tmp_path / "answers.csv", {0})
    app.press("Import").sees("Imported 30 items into answers.")
    upload(app, 1, tmp_path / "answers.csv", range(1, 13))
    app.type("Name of this version", "answers").sees("already a dataset named 'answers'")
    app.type("Name of this version", "answers 2").press("Import").sees("No judge has scored both", "60 model calls")
    assert provider.requests == []

    app.choose("Judge on", "Rubric: default").sees("60 model calls")
    expect(app.main.get_by_text("Metric: correct")).to_have_count(0)
    app.main.get_by_role("button", name="Judge both").dblclick()
    app.sees("answers 2 is worse than answers: correct fell from 96.7% to 60%.", "Broken (12)", "Fixed (1)")
    app.sees("not yet validated on correct", MARKUP)
    expect(app.main.locator("del")).to_have_text(["good"] * 10)
    expect(app.main.locator("ins")).to_have_text(["bad"] * 10)
    assert len({score["run"] for name in ("answers", "answers 2") for score in build.scores(name)}) == 2
    app.press("Fixed (1)").sees("Question 0?")

    app.press("Add a pairwise judge").sees("it wins 1, loses 12 and ties 17").press("Won (1)").sees("After (B)")
    markdown = app.download("Download as Markdown").read_text(encoding="utf-8")
    assert "#### Broken (12)" in markdown and "it wins 1, loses 12 and ties 17" in markdown
    broken, lost = (markdown.split(f"#### {title} (12)")[1].split("`")[1] for title in ("Broken", "Lost"))
    assert broken == lost
    app.press("History").sees("2 versions answered the questions of answers 2", "60.0%").is_free_of_errors()
    app.open("lab", view="Compare two bot versions", a_set="answers 2", b_set="answers", show="Where B is better")
    app.sees("answers is better than answers 2", "Fixed (12)", "Question 1?")
    app.sees("it wins 12, loses 1 and ties 17").is_free_of_errors()
