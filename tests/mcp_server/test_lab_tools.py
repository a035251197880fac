import pytest

from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.problems import Description
from judgeforge_core.domain.rubrics import Rubric
from judgeforge_core.schemas import listings
from judgeforge_core.services.catalog import datasets, explorer
from judgeforge_core.services.monitoring.problems import board
from judgeforge_core.services.setup import definitions, mask_setting
from tests import build
from tests.provider import NO_QUOTA


@pytest.fixture
def lab(tools, provider):
    """Ten labelled items, and a judge that fails the first three, of which the third is right."""
    build.metric()
    build.items(10)
    build.ratings([False] * 2 + [True] * 8)
    build.judge(provider)
    provider.answer = lambda asked: asked.part("output") not in ("Answer 0", "Answer 1", "Answer 2")
    return tools


def test_no_tool_that_can_spend_money_is_read_only(tools):
    listed = tools.listed()
    spending = {"judge_score_text", "judge_run_golden_set", "judge_compare_models", "lab_score_item", "lab_start_run"}
    for name, tool in listed.items():
        hints = tool.annotations
        assert (hints.read_only_hint, hints.open_world_hint) == (name not in spending, name in spending)
    assert {listed[name].annotations.destructive_hint for name in spending} == {False}
    assert all(tool.description for tool in listed.values())


def test_a_masked_dataset_is_scored_without_its_personal_values(lab, provider):
    row = {"input": "I am quokka@example.com", "output": "Hello quokka@example.com"}
    build.rubric("one", "correct")
    for name in ("bot", "mcp-items"):
        mask_setting.change(datasets.ensure(name, "file"), "judge")
    build.items([row], "bot")
    lab("lab_start_run", dataset="bot", metric="correct", judge="model")
    lab("lab_score_item", input=row["input"], output="Bye quokka@example.com", rubric="one", judge="model")
    assert [each.part("output") for each in provider.asked] == ["Hello <EMAIL_1>", "Bye <EMAIL_1>"]
    assert "quokka" not in str([each.body for each in provider.asked])


def test_what_there_is_can_be_listed(lab):
    names = {what: [each["name"] for each in lab("lab_list", what=what)[what]] for what in ("datasets", "judges")}
    assert (names["datasets"], "model" in names["judges"]) == (["golden"], True)
    assert "meaning" in [each["name"] for each in lab("lab_list", what="metrics")["metrics"]]
    assert lab("lab_list", what="monitors") == {"monitors": []}


def test_an_item_is_scored_on_any_rubric_without_the_metrics_that_do_not_apply(tools, provider):
    provider.answer = lambda asked: {"relevance": 2}
    result = tools("lab_score_item", input="Capital of France?", output="Paris", reference="Paris")
    assert result["scores"] == {
        "correctness": True,
        "relevance": 2,
        "completeness": 5,
        "tone": "friendly",
        "safety": True,
    }
    assert (result["total"], result["verdict"], result["partial"]) == (0.91, "fair", True)


@pytest.mark.parametrize("text", ["42", "null", '{"city": "Paris"}', '["a", "b"]'])
def test_a_reference_that_looks_like_json_stays_text(tools, provider, text):
    tools("lab_score_item", input="Q", output="A", reference=text, context=text)
    assert text in [asked.part("reference") for asked in provider.asked]
    assert text in [asked.part("context") for asked in provider.asked]


def test_a_jury_can_score_an_item(tools, provider):
    for name in "abc":
        build.judge(provider, name)
    definitions.save(Jury(name="panel", judges=("a", "b", "c")))
    provider.answer = lambda asked: 1 if asked.model == "a" else 8
    result = tools("lab_score_item", input="She go.", output="She goes.", rubric="correction", judge="panel")
    assert (result["total"], len(provider.asked)) == (8, 3)


def test_a_run_gives_the_figures_of_the_command_line(lab, cli):
    run = lab("lab_start_run", dataset="golden", judge="model", metric="correct")
    assert (run["ok"], run["state"], run["agreement"]["correct"][0]["accuracy"]) == (10, "finished", 0.9)
    assert lab("lab_run_scorecard", run=run["run"]) == run
    agreement = lab("lab_agreement", dataset="golden", metric="correct")
    assert agreement["raters"] == cli("agreement", "--dataset", "golden", "--metric", "correct")["raters"]
    worst = lab("lab_worst_items", dataset="golden", metric="correct", limit=3)["items"]
    assert sorted(item["id"] for item in worst) == ["i0", "i1", "i2"]
    spots = lab("lab_weak_spots", dataset="golden", metric="correct")
    assert (spots["outcome"], "/problems?dataset=golden&view=Where" in spots["url"]) == ("too little data", True)
    assert lab("lab_drift", dataset="golden")["changes"] == []
    assert lab("lab_corrected_rate", dataset="golden")["estimates"][0]["raw"] == pytest.approx(0.7)
    assert "/weekly?week=" in lab("lab_weekly_report")["url"]


@pytest.mark.parametrize("judge", ["", "default"])
def test_a_run_takes_judge_model_unless_a_judge_is_named(lab, provider, judge):
    assert lab("lab_start_run", dataset="golden", judge=judge, metric="correct", limit=2)["ok"] == 2
    assert {asked.model for asked in provider.asked} == {"large"}


def test_a_run_past_its_limit_of_calls_is_refused_with_the_estimate(lab, provider):
    result = lab("lab_start_run", dataset="golden", judge="model", metric="correct", max_calls=9)
    assert ("max_calls" in result["error"], result["estimate"]["calls"], provider.asked) == (True, 10, [])


def test_a_run_can_be_left_to_the_workers(lab, provider):
    result = lab("lab_start_run", dataset="golden", judge="model", metric="correct", wait=False)
    assert (result["pending"], provider.asked) == (10, [])


def test_a_wrong_name_is_answered_with_the_right_ones(lab):
    assert "golden" in lab("lab_agreement", dataset="gold", metric="correct")["error"]
    assert "no run 99" in lab("lab_run_scorecard", run=99)["error"]
    assert "correct" in lab("lab_worst_items", dataset="golden", metric="correct")["error"]
    assert "metric or a rubric" in lab("lab_start_run", dataset="golden")["error"]


def test_a_run_without_a_verdict_is_a_tool_error_that_gives_the_providers_reason(lab, provider):
    provider.answer = lambda asked: NO_QUOTA
    result = lab.begin("lab_start_run", dataset="golden", judge="model", metric="correct").result()
    assert result.is_error
    assert "You exceeded your quota." in result.content[0].text


def test_metrics_without_a_direction_give_scores_and_no_total(tools):
    build.metric("preference", "pairwise")
    build.metric("advice", "text")
    definitions.save(Rubric.parse(name="open", metrics=["preference", "advice"]))
    result = tools("lab_score_item", input="Q", output="A", output_b="B", rubric="open")
    assert result["scores"] == {"preference": "tie", "advice": "Nothing to add."}  # it chose the first both times
    assert (result["total"], result["verdict"]) == (None, None)


def test_an_unexpected_failure_gives_words_and_no_trace(tools, monkeypatch):
    monkeypatch.setattr(listings, "list_all", lambda what: 1 / 0)
    assert tools("lab_list", what="judges") == {
        "error": "JudgeForge failed unexpectedly (ZeroDivisionError). The server's log has the details."
    }


def test_an_item_may_be_messages_with_steps(tools, provider):
    chat = [{"role": "user", "content": "Any mugs?"}, {"role": "assistant", "content": "Twelve."}]
    for key in ("input", "messages"):
        tools("lab_score_item", **{key: chat}, steps=[{"name": key, "result": "12"}], tools=[{"name": key}])
        assert f'<item_call tool="{key}">' in provider.asked[-1].user
        assert provider.asked[-1].part("output") == "Twelve."
    tools("lab_score_item", input='["a", "b"]', output="A")
    assert provider.asked[-1].part("input") == '["a", "b"]'


def test_problems_are_listed_and_read_with_their_examples(lab):
    golden = datasets.get("golden")
    problem = board.create(golden, Description(name="Rude", owner="support team"), "analyst")
    board.decide(problem, [explorer.item(golden, "i1")], True, "analyst")
    (listed,) = lab("lab_problems", dataset="golden")["problems"]
    assert (listed["name"], listed["owner"], listed["items"], listed["share"]) == ("Rude", "support team", ["i1"], None)
    examples = lab("lab_problem", dataset="golden", name="rude")["examples"]
    assert examples == [{"item_id": "i1", "input": "Question 1", "output": "Answer 1"}]


def test_a_mistyped_argument_is_refused_and_not_ignored(lab):
    refusal = lab("lab_drift", dataset="golden", metrik="correct")
    assert refusal == {"error": "metrik: not a known argument. There are: dataset, metric, judge."}
