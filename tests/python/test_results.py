import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import judgeforge
from judgeforge_core.domain.juries import Jury
from judgeforge_core.services.setup import definitions
from tests import build
from tests.provider import Text
from tests.python.conftest import CODE, questions


def gate(result, **limits):
    try:
        return [check["detail"] for check in result.check(**limits)["checks"]]
    except AssertionError as error:
        return str(error)


def test_the_import_loads_nothing_heavy():
    code = (
        "import sys, judgeforge; print({'pandas', 'numpy', 'httpx2', 'pydantic', 'judgeforge_core'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_failed_check_names_what_broke(lab):
    before = lab.evaluate(questions(20), **CODE, task=lambda _: "yes")
    after = judgeforge.evaluate(questions(20), **CODE, task=lambda asked: "no" if "1" in asked else "yes")
    with pytest.raises(AssertionError, match="Question 1") as failure:
        judgeforge.check(after, baseline=before.run)
    assert "Question 2" not in str(failure.value)
    diff = after.diff(before)
    assert (diff.verdict, len(diff.table.broken[0])) == ("worse", 11)
    with pytest.raises(judgeforge.JudgeForgeError, match="threshold"):
        after.check(threshold=float("nan"), baseline=before)
    assert "too few days" in repr(lab.drift("bot"))


def test_an_unchanged_answer_is_not_paid_for_twice(lab, model, provider):
    lab.evaluate(questions(3), **model, task=str)
    again = lab.evaluate(questions(4), **model, task=str)
    elsewhere = lab.evaluate(questions(4), **model | {"dataset": "other"}, task=str)
    assert len(provider.asked) == 4
    assert again.scores.equals(elsewhere.scores)


def test_a_judges_error_has_no_value_and_users_text_stays_text(lab, model, provider):
    provider.answer = lambda asked: Text("No verdict") if asked.part("output") == "odd" else True
    rows = [{"id": "<script>", "input": "A", "output": "fine"}, {"id": "b", "input": "B", "output": "odd"}]
    result = lab.evaluate(rows, **model | {"dataset": "<b>bot"})
    assert result.scores[["status", "value"]].to_numpy().tolist() == [["ok", True], ["failed", None]]
    shown = result._repr_html_()
    assert "&lt;script&gt;" in shown and "<script>" not in shown and "<b>" not in shown
    assert "1 ok, 1 failed" in repr(result)


def test_a_jury_and_a_pair_give_one_row_for_an_item(lab, model):
    definitions.save(Jury.parse(name="panel", judges=["code-contains", "code-exact-match"]))
    scores = lab.evaluate(questions(1), **CODE | {"judge": "panel"}, task=lambda _: "yes").scores
    assert scores[["judge", "value"]].to_numpy().tolist() == [["panel", True]]
    build.metric("better", "pairwise")
    pair = [{"input": "Q", "output": "a", "output_b": "b"}]
    result = lab.evaluate(pair, dataset="pairs", metrics="better", judge="model")
    assert len(result.scores) == 1 and lab.scores("pairs").equals(result.scores)


def test_evaluations_at_once_do_not_mix(lab):
    def values(answer):
        return lab.evaluate(questions(10), **CODE, task=lambda _: answer).scores.value.tolist()

    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(values, ["yes", "no"])) == [[True] * 10, [False] * 10]


def test_evaluating_again_never_changes_an_earlier_result(lab):
    chance, results, said = random.Random(1), [], []

    def says(result, baseline):
        compared = (gate(result, baseline=baseline), dict(result.diff(baseline))) if baseline else None
        return lab.run(result.run).scores.to_dict(), gate(result, threshold=0.5), compared

    for _ in range(8):
        rows = chance.sample(questions(12), chance.randint(8, 12))
        answers = {row["input"]: chance.choice(["yes", "yes", "no", None]) for row in rows}
        if chance.random() < 0.5:
            rows = [row | {"id": None} for row in rows]
        result = lab.evaluate(rows, **CODE, task=answers.get)
        expected = [answer and answer == "yes" for answer in answers.values()]
        assert sorted(result.scores.value, key=str) == sorted(expected, key=str)
        current = lab.scores("bot")
        assert current[current.item_id.isin(result.scores.item_id)].reset_index(drop=True).equals(result.scores)
        results.append((result, chance.choice(results)[0] if results else None))
        said.append(says(*results[-1]))
    assert [says(*each) for each in results] == said
