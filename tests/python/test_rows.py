from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from judgeforge import JudgeForgeError
from judgeforge_core.domain.judges import Judge
from judgeforge_core.services.catalog import datasets, explorer
from judgeforge_core.services.data import ingest
from judgeforge_core.services.setup import definitions
from tests import build
from tests.python.conftest import CODE, questions


def stored(name):
    return explorer.item(datasets.get("bot"), name).item


def test_a_frame_is_read_like_a_file_with_its_gaps_and_numpy_values(lab):
    columns = {
        "Question": ["One?", "Two?", "Three?"],
        "Answer": ["7 it is", "no", None],
        "Expected": [7, 8, np.nan],
        "timestamp": pd.to_datetime(["2026-01-02 10:00", None, None]),
        "contexts": [np.array(["a", "b"]), None, np.nan],
        "weight": np.array([0.1, 2, 3], dtype="float32"),
        "seen": pd.array([True, None, False]),
    }
    scores = lab.evaluate(pd.DataFrame(columns, index=pd.Index(["007", "8", "9"], name="id")), **CODE).scores
    assert list(scores.columns) == ["item_id", "metric", "judge", "status", "value", "explanation"]
    assert scores[["item_id", "status", "value"]].to_numpy().tolist() == [
        ["007", "ok", True],
        ["8", "ok", False],
        ["9", "skipped", None],
    ]
    first = stored("007")
    assert (first.reference, first.context, first.metadata) == ("7", ["a", "b"], {"weight": 0.1, "seen": True})
    assert first.created_at.day == 2


@pytest.mark.parametrize("name", ["rows.csv", "rows.xlsx"])
def test_a_task_gets_a_files_inputs_and_none_of_its_labels(lab, name):
    frame = pd.DataFrame({"id": ["a", "b"], "prompt": ["A?", "B?"], "answer": "old", "gold": "A", "human": "pass"})
    (frame.to_csv if name.endswith("csv") else frame.to_excel)(name, index=False)
    result = lab.evaluate(Path(name), **CODE, task=str.upper, labels={"human": "correctness"})
    assert result.scores.value.tolist() == [True, False]
    assert (stored("a").output, stored("a").metadata) == ("A?", {})
    assert lab._client.get("/reviews", dataset="bot")["data"] == []


def test_labelled_answers_are_replaced_only_when_asked(lab):
    rows = [{"input": f"Q{n}", "output": "yes" if n else "no", "reference": "yes", "human": n > 0} for n in range(4)]
    lab.evaluate(rows, **CODE, labels={"human": "correctness"})
    agreement = lab.agreement("bot", "correctness")
    assert agreement.table[["name", "n", "kappa"]].to_numpy().tolist() == [["code-contains", 4, 1.0]]

    with pytest.raises(JudgeForgeError, match="4 labelled answers"):
        lab.evaluate(rows, **CODE, task=pytest.fail)
    with pytest.raises(JudgeForgeError, match="3 labelled answers"):
        lab.evaluate([row | {"output": "no"} for row in rows], **CODE)
    assert lab.scores("bot").value.tolist() == [False, True, True, True]
    lab.evaluate(rows, **CODE, task=lambda _: "no", replace=True)
    assert lab.scores("bot").value.tolist() == [False] * 4


def test_rows_without_ids_revise_their_questions_item(lab):
    rows = [{"input": "Sum up.", "context": text, "reference": text} for text in "ab"] + [{"input": "Hello"}] * 2
    build.items([row | {"output": "imported"} for row in rows], "bot")
    first = lab.evaluate(rows, **CODE, task=lambda _: "a").scores
    second = lab.evaluate(rows[::-1], **CODE, task=lambda _: "b").scores
    assert datasets.size(datasets.get("bot")) == 4
    assert (first.value.tolist()[:2], second.value.tolist()[:2]) == ([True, False], [False, True])
    assert lab.scores("bot").equals(second)


def test_the_bots_answer_is_judged_and_not_a_persons_edit_of_it(lab):
    lab.evaluate(questions(1), **CODE, task=lambda _: "no")
    ingest.edit(datasets.get("bot"), "000", output="yes")
    assert lab.evaluate(questions(1), **CODE, task=lambda _: "no").scores.value.tolist() == [False]


def test_a_conversation_is_not_judged_with_turns_of_an_earlier_version(lab, model):
    build.metric("resolved", scope="conversation")
    turns, judging = [row | {"session_id": 7} for row in questions(3)], model | {"metrics": "resolved"}
    assert lab.evaluate(turns, **judging, task=str).scores.item_id.tolist() == ["002"]
    for task in (None, pytest.fail):
        with pytest.raises(JudgeForgeError, match="the turn '001'"):
            lab.evaluate(turns[::2], **judging, task=task)


def test_what_is_wrong_is_said_before_the_task_is_called_or_anything_is_stored(lab):
    build.send({"input": "Hello", "output": "Hi"})
    definitions.save(Judge.parse(name="keyless", provider="openai", model="m"))
    before = datasets.listing()
    for rows, options, message in [
        (questions(1), {"metrics": "corectness"}, "corectness"),
        (questions(1), {"metrics": []}, "metric or a rubric"),
        (questions(1), {"judge": "nobody"}, "nobody"),
        (questions(1), {"judge": "keyless"}, "OPENAI_API_KEY"),
        (questions(1), {"dataset": " "}, "dataset"),
        (questions(1), {"dataset": "live"}, "traffic"),
        (questions(1), {"concurrency": 0}, "concurrency"),
        ([], {}, "no rows"),
        (["Question"], {}, "row 1 is of type str"),
        ([{"input": "Q"}, {"input": None}], {}, "item 2: the input"),
        ([{"input": "Q", "extra": object()}], {}, "cannot be sent"),
        ("missing.csv", {}, "missing.csv"),
    ]:
        for task in (None, pytest.fail):
            with pytest.raises(JudgeForgeError, match=message):
                lab.evaluate(rows, **CODE | options, task=task)
    assert datasets.listing() == before
