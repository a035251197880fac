"""Archiving what a monitor uses, and scoring a file again."""

import pytest

from judgeforge_core.domain.judges import Judge
from judgeforge_core.services.catalog import lookup
from tests import build
from tests.services.runs.live import send, watch

pytestmark = pytest.mark.slow


def test_archiving_a_monitors_judge_asks_first_and_the_overview_then_says_so(app, provider):
    build.judge(provider)
    watch()
    send(3)
    app.open("judges", judge="model").press("Archive").sees("Without model, 1 monitor would judge nothing")
    assert not lookup.stored(Judge, "model").archived

    app.press("Archive anyway").sees("model is archived.")
    app.turn_to("", dataset="live").sees("Some answers are not being judged.", "'model' is archived")
    app.turn_to("judges", judge="model").press("Restore").sees("model is in use again.")


def test_a_file_that_comes_again_is_offered_its_last_run_and_a_wrong_run_is_named(app, provider):
    build.judge(provider)
    build.metric()
    build.rubric("one", "correct")
    rows = [{"id": f"i{n}", "input": f"Question {n}", "output": "Yes"} for n in range(12)]
    build.items(rows, "answers")
    build.run("answers", rubric="one")
    build.items([rows[0] | {"output": "No"}, *rows[1:]], "answers")

    app.open("score", dataset="answers", run=9999).sees("answers has no run '9999'.", "12 items, 1 model call")
