"""`diff`, the gate and the Releases page are one computation, and name what broke."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.markdown import plain
from judgeforge_core.schemas.releases import DiffResult
from judgeforge_core.services.analysis.releases import diff
from judgeforge_core.services.analysis.releases.release import Release
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.setup import definitions
from tests import build
from tests.figures.marked import item
from tests.services.runs.live import edit

pytestmark = pytest.mark.usefixtures("model")


def judged(rows, dataset, **options):
    build.items(rows, dataset)
    return build.run(dataset, **options).run.id


def version(bad, size=40, **fields):
    return [item(n, n not in bad, **fields) for n in range(size)]


def ids(numbers):
    return [f"i{n}" for n in numbers]


def test_diff_names_the_broken_and_the_fixed_items_of_b(cli):
    old = judged(version({0, 1}), "old")
    new = judged([row | {"id": f"new-{row['id']}"} for row in version(range(1, 14))], "new")
    found = cli("diff", old, new)
    [metric] = found["metrics"]
    assert (metric["n"], metric["verdict"], metric["difference"]) == (40, "worse", pytest.approx(-11 / 40))
    assert metric["interval"][0] < -11 / 40 < metric["interval"][1] < 0
    assert (metric["broken"], metric["fixed"]) == ([f"new-i{n}" for n in range(2, 14)], ["new-i0"])
    assert found["conclusion"] == f"new (run {new}) is worse than old (run {old}): correct fell from 95% to 67.5%."
    assert f"/releases?dataset=new&a_run={old}&b_run={new}" in found["url"]
    assert cli("diff", new, old)["verdict"] == "better"


def test_the_gate_names_what_broke_and_writes_markdown(cli, tmp_path):
    old, file = judged(version(()), "old"), tmp_path / "summary.md"
    rows = version(range(12))
    rows[0] |= {"output": "bad ![x](http://127.0.0.1/x.png) @someone `a` | b\n# title"}
    rows[1] |= {"output": None, "metadata": {"error": "KeyError: order"}}
    new = judged(rows, "new")
    text = cli("gate", "--run", new, "--baseline", old, "--markdown", file, status=1, text=True)
    assert "Broken (12):\n  i0  correct: pass → fail\n" in text
    assert "i1  correct: pass → no answer" in text and "KeyError: order" in text and "Also i10, i11." in text
    assert text.rstrip().endswith(f"a_run={old}&b_run={new}&judge=model")
    markdown = file.read_text(encoding="utf-8")
    assert "| correct | 100.0% | 70.0% | -30.0 points" in markdown and "**FAIL**" in markdown
    assert "  - Now: `` bad ![x](http://127.0.0.1/x.png) @someone `a` | b # title ``\n" in markdown
    assert plain(f"new (run {new}) gave no answer to 1 question, which counts against it.") in markdown


def test_markdown_is_added_to_a_github_summary_and_replaces_any_other_file(cli, tmp_path, monkeypatch):
    run, shared, own = judged(version(()), "new"), tmp_path / "step.md", tmp_path / "own.md"
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(shared))
    for file in (shared, own):
        file.write_text("Earlier.")
        cli("gate", "--run", run, "--threshold", 0.9, "--markdown", file)
    assert "Earlier." not in own.read_text("utf-8")
    assert shared.read_text("utf-8") == f"Earlier.\n{own.read_text('utf-8')}"


def test_a_missed_threshold_names_the_failing_items(cli):
    run = judged(version({3, 5}, 10), "new")
    assert [each["item_id"] for each in cli("gate", "--run", run, "--threshold", 0.9, status=1)["failing"]] == ids(
        [3, 5]
    )
    assert cli("gate", "--run", run, "--threshold", 0.8)["failing"] == []


def test_a_judge_error_is_neither_broken_nor_fixed(cli):
    old = judged(version({0}, 10), "old")
    new = judged([item(n, output="unreadable" if n < 2 else "good") for n in range(10)], "new")
    found = cli("diff", old, new)
    assert [(each["n"], each["broken"], each["fixed"]) for each in found["metrics"]] == [(8, [], [])]
    assert found["gaps"][0].endswith("has no score on 2.")


def test_answers_pair_though_the_system_prompt_changed(cli):
    def under(prompt, rows):
        chat = lambda row: [{"role": "system", "content": prompt}, {"role": "user", "content": row["input"]}]  # noqa: E731
        return [row | {"input": chat(row)} for row in rows]

    bare, old = judged(version(()), "bare"), judged(under("Be brief.", version(())), "old")
    new = judged(under("Be thorough.", version(range(10))), "new")
    for baseline in (old, bare):
        assert [(each["n"], each["broken"]) for each in cli("diff", baseline, new)["metrics"]] == [(40, ids(range(10)))]


def test_a_run_is_compared_as_it_was_after_its_dataset_took_new_answers(cli):
    first, second = judged(version(()), "bot"), judged(version(range(10)), "bot")
    before = cli("diff", first, second)
    judged(version(range(30)), "bot")
    assert cli("diff", first, second) == before
    assert before["metrics"][0]["broken"] == ids(range(10)) and "Before:   good\n    Now:      bad" in before["report"]


def test_a_gain_on_a_few_of_the_questions_is_not_better(cli):
    found = cli("diff", judged(version(range(12)), "old"), judged(version((), 12), "new"))
    assert (found["verdict"], found["conclusion"][:10]) == ("inconclusive", "Too little")


def test_runs_that_cannot_be_compared_are_refused(cli):
    old = judged(version((), 4), "old")
    assert "two different" in cli("diff", old, old, status=2)["error"]
    assert "no run 99" in cli("diff", old, 99, status=2)["error"]
    edit(Judge, "model", model="kind")
    assert "different versions" in cli("diff", old, judged(version((), 4), "new"), status=2)["error"]


def test_every_door_gives_the_same_verdicts(cli, model):
    for name in ("tone", "safe"):
        build.metric(name, judge_instructions=name)
    marks, names = {"correct": "C", "tone": "T", "safe": "S"}, iter(range(100))
    model.answer = lambda asked: {metric: mark in asked.part("output") for metric, mark in marks.items()}
    counts = st.lists(st.integers(0, 9), min_size=3, max_size=3)

    def run_of(failures):
        name = f"v{next(names)}"
        outputs = ["".join(m for m, bad in zip("CTS", failures, strict=True) if n >= bad) + "." for n in range(20)]
        return name, judged([item(n, output=text) for n, text in enumerate(outputs)], name, metrics=list(marks))

    @settings(max_examples=4)
    @given(before=counts, after=counts)
    def check(before, after):
        (a, old), (b, new) = run_of(before), run_of(after)
        by_runs = cli("diff", old, new)
        gate = cli("gate", "--run", new, "--baseline", old, status=int(by_runs["verdict"] == "worse"))
        assert gate["metrics"] == by_runs["metrics"]
        page = DiffResult.from_diff(diff.of_releases(Release(datasets.get(a)), Release(datasets.get(b))))
        assert page.verdict == by_runs["verdict"]
        assert {m.metric: (m.verdict, m.n, sorted(m.broken)) for m in page.metrics} == {
            m["metric"]: (m["verdict"], m["n"], sorted(m["broken"])) for m in by_runs["metrics"]
        }

    check()
    found = cli("diff", run_of([0, 0, 0])[1], run_of([6, 0, 0])[1])
    assert found["metrics"][0]["verdict"] == "inconclusive" and "Among 3 metrics" in found["metrics"][0]["conclusion"]
    assert (found["verdict"], found["total"]["difference"]) == ("worse", pytest.approx(-0.1))
    assert "the total, of equal weights, moves by -10.0 points" in found["report"] and "| Total |" in found["markdown"]


def test_equal_inputs_pair_by_their_reference_before_their_row_number(cli):
    rows = [item(n, n < 3, input="Yes", reference=f"r{n}") for n in range(6)]
    turned = [row | {"id": f"i{n}"} for n, row in enumerate(reversed(rows))]
    [metric] = cli("diff", judged(rows, "old"), judged(turned, "new"))["metrics"]
    assert (metric["n"], metric["broken"], metric["fixed"]) == (6, [], [])


@pytest.mark.parametrize(("broken", "status"), [(4, 1), (2, 1), (1, 0), (0, 0)])
def test_a_set_too_small_for_a_test_does_not_pass_when_half_of_it_broke(cli, broken, status):
    old, new = judged(version((), 4), "old"), judged(version(range(broken), 4), "new")
    assert cli("gate", "--run", new, "--baseline", old, status=status)["metrics"][0]["verdict"] == "inconclusive"
    assert ("looks worse" in cli("diff", old, new)["conclusion"]) == bool(status)


def test_the_gate_says_why_a_named_metric_was_not_measured(cli):
    build.metric("exact", requires_reference=True)
    run = judged(version((), 4), "new", metrics=["correct", "exact"])
    report = cli("gate", "--run", run, "--threshold", 0.5, status=1)["report"].splitlines()
    assert report[0] == "The gate failed on: failures of exact." and "requires a reference" in report[1]
    run = judged([item(n, output="unreadable") for n in range(4)], "mute")
    assert "model: The reply holds no verdict" in cli("gate", "--run", run, "--threshold", 0.5, status=1)["report"]


def test_a_jurys_reason_is_that_of_a_member_who_agrees(cli, model):
    for name in ("kind", "second"):
        build.judge(model, name, model=name)
    definitions.save(Jury.parse(name="panel", judges=["kind", "model", "second"]))
    run = judged(version({0}, 2), "new", raters=["panel"])
    [failing] = cli("gate", "--run", run, "--threshold", 1, status=1)["failing"]
    assert failing["reason"].startswith("model: ") and "(Majority of: " in failing["reason"]
