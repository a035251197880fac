"""The gate passes only what it measured."""

import pytest

from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.rubrics import Rubric
from judgeforge_core.domain.selection import Selection
from judgeforge_core.services.analysis.releases import diff, head_to_head
from judgeforge_core.services.analysis.releases.release import Release
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.data import ingest
from judgeforge_core.services.monitoring import overview
from judgeforge_core.services.runs import backfills, monitors
from judgeforge_core.services.runs.sentences import BUDGET_SPENT
from judgeforge_core.services.setup import definitions
from tests import build
from tests.figures.marked import item, labelled
from tests.services.runs.live import edit, watch, work

pytestmark = pytest.mark.usefixtures("model")
SUMMARISE = "Summarise the document."


def judged(rows, dataset, **options):
    build.items(rows, dataset)
    return build.run(dataset, **options).run.id


@pytest.fixture
def failing(cli):
    """The checks that failed, each as its name or `name:metric`."""

    def gate(*options):
        found = cli("gate", *options, status=1)
        return [":".join(filter(None, (c["name"], c["metric"]))) for c in found["checks"] if not c["passed"]]

    return gate


def summaries(good, *, ids="doc", contexts="Document", order=1):
    rows = [
        {"id": ids and f"{ids}{n}", "input": SUMMARISE, "output": f"{'good' if good else 'bad'} {n}"}
        | {"context": contexts and f"{contexts} {n}"}
        for n in range(40)
    ]
    return rows[::order]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({}, {}),
        ({}, {"ids": "other", "order": -1}),
        ({"ids": None}, {"ids": None}),
        ({}, {"contexts": "Retrieved anew"}),
        ({"ids": None, "contexts": None}, {"ids": None, "contexts": None}),
    ],
    ids=["both", "by context", "without ids", "by id", "nothing tells them apart"],
)
def test_items_that_share_an_input_are_each_a_pair(cli, failing, before, after):
    baseline = judged(summaries(True, **before), "old")
    assert failing("--run", judged(summaries(False, **after), "new"), "--baseline", baseline) == ["baseline:correct"]
    same = cli("gate", "--run", judged(summaries(True, **after), "same"), "--baseline", baseline)
    assert "on 40 shared inputs" in same["checks"][-1]["detail"]
    arms = Release(datasets.get("old")), Release(datasets.get("new"))
    outcome = diff.of_releases(*arms)
    assert (outcome.changes[0].change.result.n, outcome.verdict) == (40, "worse")
    assert datasets.size(head_to_head.make_pairs(*arms)) == 40


def test_under_half_of_the_baseline_must_not_stand_for_it(cli, failing):
    baseline = judged([item(n) for n in range(40)], "old")
    assert failing("--run", judged([item(n) for n in range(19)], "few"), "--baseline", baseline) == ["pairing"]
    unpairable = judged(summaries(True, ids="other", contexts="Retrieved anew"), "new")
    assert "pairing" in failing("--run", unpairable, "--baseline", judged(summaries(True), "summaries"))


def test_a_baseline_is_of_the_answers_that_it_judged(failing):
    baseline = judged([item(n) for n in range(20)], "bot")
    run = judged([item(n, good=False) for n in range(20)], "bot")
    assert failing("--run", run, "--baseline", baseline) == ["baseline:correct"]


def test_a_missing_output_counts_against_the_gate(cli, failing):
    baseline = judged([item(n) for n in range(40)], "old")
    run = judged([item(0), *(item(n, output=None) for n in range(1, 40))], "silent")
    assert failing("--run", run, "--threshold", 0.9) == ["outputs", "threshold:correct"]
    assert failing("--run", run, "--threshold", 0.9, "--max-failed", 1) == ["threshold:correct"]
    assert failing("--run", run, "--baseline", baseline, "--max-failed", 1) == ["baseline:correct"]
    one = judged([item(0, output=None), *(item(n) for n in range(1, 40))], "one")
    assert cli("gate", "--run", one, "--threshold", 0.975)["passed"]
    assert failing("--run", one, "--threshold", 0.98) == ["threshold:correct"]


def test_imported_scores_pass_only_when_they_are_of_most_of_the_present_answers(cli, failing):
    options = ("--dataset", "golden", "--metric", "correct", "--judge", "recorded", "--threshold", 0.9)
    build.items([item(n) for n in range(10)])
    build.ratings([True], rater="recorded", rater_kind="judge")
    assert failing(*options) == ["threshold:correct"]
    build.ratings([True] * 10, rater="recorded", rater_kind="judge")
    assert cli("gate", *options)["passed"]
    build.items([item(0, good=False)])
    assert failing(*options) == ["current"]
    build.items([item(0), *(item(n, output=None) for n in range(10, 14))])
    assert "outputs" in failing(*options)


def test_a_threshold_is_not_met_on_the_few_items_that_the_metric_applies_to(failing):
    build.metric("grounded", requires_context=True)
    run = judged([item(0, context="A passage"), *map(item, range(1, 10))], "bot", metrics=["grounded"])
    assert failing("--run", run, "--threshold", 0.9) == ["threshold:grounded"]


@pytest.fixture
def rubric(model):
    """Answers pass `correct`, and pass `grounded` where their context says so."""
    build.metric("grounded", requires_context=True)
    definitions.save_alone(Rubric.parse(name="both", metrics=[{"metric": "correct", "weight": 9}, "grounded"]))
    model.answer = lambda asked: "good" in (asked.part("context") or asked.part("output"))


@pytest.mark.parametrize("with_context", [0, 10])
def test_a_metric_that_the_candidate_no_longer_measures_fails(rubric, failing, with_context):
    baseline = judged([item(n, context="good" if n < 10 else "bad") for n in range(40)], "old", rubric="both")
    rows = [item(n, context="good" if n < with_context else None) for n in range(40)]
    assert "measured:grounded" in failing("--run", judged(rows, "new", rubric="both"), "--baseline", baseline)


def test_a_metric_that_the_candidate_was_not_run_on_fails_unless_one_is_named(rubric, cli, failing):
    rows = [item(n, context="good") for n in range(10)]
    options = ("--baseline", judged(rows, "old", rubric="both"), "--run", judged(rows, "new"))
    assert failing(*options) == ["measured:grounded"]
    assert cli("gate", *options, "--metric", "correct")["passed"]


def test_a_better_total_does_not_hide_a_worse_metric(rubric, cli, failing):
    baseline = judged([item(n, n >= 20, context="good") for n in range(40)], "old", rubric="both")

    def with_ungrounded(count):
        rows = [item(n, context="bad" if n < count else "good") for n in range(40)]
        return ("--run", judged(rows, f"new {count}", rubric="both"), "--baseline", baseline)

    assert failing(*with_ungrounded(7)) == ["baseline:grounded"]
    # Six losses have p = 0.031, which is under 5% and over a metric's half of it.
    assert cli("gate", *with_ungrounded(6))["passed"]


def test_a_good_total_does_not_hide_a_metric_under_its_floor(model, cli, failing):
    build.metric("grade", "numeric", min=1, max=5, step=1)
    metrics = [{"metric": "correct", "weight": 9, "floor": 1}, {"metric": "grade", "floor": 3}]
    definitions.save_alone(Rubric.parse(name="floored", metrics=metrics))
    model.answer = lambda asked: {"correct": "good" in asked.part("output"), "grade": int(asked.part("output")[-1])}

    def run(name, grade, wrong):
        return judged(
            [item(n, output=f"{'bad' if n < wrong else 'good'} {grade}") for n in range(40)], name, rubric="floored"
        )

    assert cli("gate", "--run", run("fine", 3, 2), "--threshold", 0.7)["passed"]
    assert failing("--run", run("low", 2, 0), "--threshold", 0.7) == ["floor:grade"]
    wrong = run("wrong", 5, 4)
    assert failing("--run", wrong, "--threshold", 0.7) == ["floor:correct"]
    assert cli("gate", "--run", wrong, "--threshold", 0.7, "--max-under-floor", 0.1)["passed"]
    assert cli("gate", "--run", wrong, "--baseline", run("as wrong", 5, 4))["passed"]
    assert failing("--run", wrong, "--baseline", run("right", 5, 0)) == ["floor:correct"]


@pytest.mark.parametrize(
    "change",
    [
        lambda: build.items([item(0, good=False)]),
        lambda: build.items([item(0, reference="Another")]),
        lambda: build.items([item(99, good=False)]),
        lambda: build.run(selection=Selection(limit=3)),
        lambda: edit(Judge, "model", model="other"),
        lambda: edit(Metric, "correct", judge_instructions="Is it flawless?"),
    ],
    ids=["answer", "reference", "new item", "partial run", "judge", "metric"],
)
def test_a_dataset_passes_only_on_a_run_of_what_it_holds_now(cli, failing, change):
    run = judged([item(n) for n in range(10)], "golden")
    ingest.edit(datasets.get("golden"), "i0", metadata={"changes": "no verdict"})
    edit(Judge, "model", timeout=5)
    assert cli("gate", "--dataset", "golden", "--threshold", 0.5)["passed"]
    change()
    assert failing("--dataset", "golden", "--threshold", 0.5) == ["current"]
    assert cli("gate", "--run", run, "--threshold", 0.5)["passed"]
    build.run()
    assert cli("gate", "--dataset", "golden", "--threshold", 0.5)["passed"]


def test_a_kinder_judge_does_not_clear_a_worse_bot(failing):
    baseline = judged([item(n) for n in range(20)], "old")
    edit(Judge, "model", model="kind")
    assert failing("--run", judged([item(n, False) for n in range(20)], "new"), "--baseline", baseline) == ["versions"]
    with pytest.raises(InputError, match="different versions"):
        arms = Release(datasets.get("old")), Release(datasets.get("new"))
        diff.of_releases(*arms)


def test_a_tuned_judge_is_measured_on_all_of_the_live_audit_labels(cli):
    labelled(20)
    edit(Judge, "model", instructions={"correct": "Look for the word good."})
    build.send(*(item(n, n % 2 == 0) for n in range(30)))
    build.ratings([n % 2 == 0 for n in range(30)], "live", lane="audit")
    build.run("live")
    check = cli("gate", "--dataset", "live", "--min-kappa", 0.9)["checks"][-1]
    assert (check["name"], check["basis"]["n"]) == ("kappa", 30)


def test_kappa_does_not_pass_on_a_few_of_the_labels(cli, failing):
    labelled(20)
    build.ratings([True, False], rater="recorded", rater_kind="judge")
    options = ("--dataset", "golden", "--metric", "correct", "--min-kappa", 0.5)
    assert failing(*options, "--judge", "recorded") == ["kappa:correct"]
    build.run(selection=Selection(limit=4))
    assert failing(*options) == ["current"]
    build.run(selection=Selection(split="test"))
    assert cli("gate", *options)["passed"]


def test_a_second_file_without_ids_is_not_paired_with_the_first_ones_answers(failing):
    baseline = judged([item(n, id=None) for n in range(30)], "bot")
    judged([item(n, False, id=None) for n in range(30)], "bot")
    assert failing("--dataset", "bot", "--baseline", baseline) == ["baseline:correct"]
    assert failing("--dataset", "bot", "--threshold", 0.4) == ["current"]


def test_empty_outputs_count_as_missing(failing, model):
    model.answer = lambda asked: True
    run = judged([item(0), *(item(n, output=" " * (n % 2)) for n in range(1, 20))], "bot")
    assert failing("--run", run, "--threshold", 0.9) == ["outputs"]


def test_a_rubric_of_one_metric_has_its_floor_checked_as_it_stands_now(cli, failing):
    definitions.save_alone(Rubric.parse(name="one", metrics=[{"metric": "correct", "floor": 1}]))
    judged([item(n, n % 5 > 0) for n in range(20)], "bot", rubric="one")
    assert failing("--dataset", "bot", "--threshold", 0.7) == ["floor:correct"]
    edit(Rubric, "one", metrics=[{"metric": "correct"}])
    assert "current" in failing("--dataset", "bot", "--threshold", 0.7)


def test_a_floor_is_not_called_met_on_a_single_item(cli):
    build.metric("grounded", requires_context=True)
    definitions.save_alone(Rubric.parse(name="both", metrics=["correct", {"metric": "grounded", "floor": 1}]))
    run = judged([item(n, context=None if n else "Text") for n in range(30)], "bot", rubric="both")
    checks = cli("gate", "--run", run, "--threshold", 0.9)["checks"]
    assert "floor" not in [check["name"] for check in checks]
    assert "Too few items were measured on grounded" in checks[-1]["detail"]


def test_a_baseline_that_measured_a_handful_passes_nothing(failing):
    build.metric("grounded", requires_context=True)
    baseline = judged([item(n, context="Text" if n < 2 else None) for n in range(40)], "old", metrics=["grounded"])
    run = judged([item(n, False, context="Text") for n in range(40)], "new", metrics=["grounded"])
    assert failing("--run", run, "--baseline", baseline) == ["baseline:grounded", "measured:grounded"]


def test_kappa_does_not_pass_on_the_two_labels_that_are_left(failing):
    build.items([item(n, n % 2 == 0) for n in range(40)])
    build.ratings([True, False])
    assert failing("--run", build.run().run.id, "--min-kappa", 0.8) == ["kappa:correct"]


LIVE = ("--dataset", "live", "--metric", "correct", "--judge", "model")


def monitor(**fields):
    watch(name="watch", rubric=build.rubric("one", "correct"), **fields)


def test_items_that_wait_for_a_monitor_are_not_measured(failing):
    monitor(daily_calls=5)
    build.send(*(item(n, n < 5) for n in range(50)))
    work()
    assert failing(*LIVE, "--threshold", 0.9) == ["finished", "threshold:correct"]


def why_not(cli):
    [check] = [each for each in cli("gate", *LIVE, "--threshold", 0.9, status=1)["checks"] if not each["passed"]]
    return check["detail"]


@pytest.mark.usefixtures("living_worker")
def test_an_answer_that_a_file_replaced_passes_once_a_backfill_has_judged_it(cli, failing):
    monitor()
    build.send(*(item(n) for n in range(20)))
    work()
    build.items([item(1, False), item(2, metadata={"topic": "new"})], "live")
    assert why_not(cli) == "1 answer changed after being scored. Start a backfill on the Monitors page."
    backfill = backfills.start(monitors.listing(datasets.get("live"))[0])
    assert why_not(cli) == "1 answer changed after being scored. Check again once they are judged."
    build.complete(backfill)
    assert cli("gate", *LIVE, "--threshold", 0.9)["checks"][-1]["basis"]["n"] == 20
    assert failing(*LIVE, "--threshold", 0.96) == ["threshold:correct"]


@pytest.mark.usefixtures("living_worker")
@pytest.mark.parametrize("after_a_run", [False, True])
def test_changed_traffic_passes_only_while_its_monitor_is_about_to_judge_it(cli, after_a_run):
    monitor(daily_calls=21)
    build.send(*(item(n) for n in range(20)))
    work()
    if after_a_run:
        build.run("live")
    build.send(item(0, output="good again"))
    assert cli("gate", *LIVE, "--threshold", 0.9)["passed"]
    work()
    build.send(item(1, False))
    assert why_not(cli).startswith(f"1 answer changed after being scored. {BUDGET_SPENT}")


@pytest.mark.usefixtures("living_worker")
@pytest.mark.parametrize("came", ["in a file", "before the monitor", "while it was off"])
def test_items_that_a_monitor_missed_pass_once_a_backfill_has_judged_them(cli, failing, came):
    missed = [item(n, n < 55) for n in range(30, 60)]
    if came == "before the monitor":
        build.items(missed, "live")
    elif came == "while it was off":
        monitor(enabled=False)
        build.send(*missed)
    monitor()
    build.send(*(item(n) for n in range(30)))
    if came == "in a file":
        build.items(missed, "live")
    work()
    assert why_not(cli) == (
        "model has not judged 30 of the 60 items that its monitor watches on correct; at most 5% may lack a verdict. "
        "Start a backfill on the Monitors page."
    )
    build.complete(backfills.start(monitors.listing(datasets.get("live"))[0]))
    assert cli("gate", *LIVE, "--threshold", 0.9)["checks"][-1]["basis"]["n"] == 60
    assert failing(*LIVE, "--threshold", 0.95) == ["threshold:correct"]


@pytest.mark.usefixtures("living_worker")
def test_new_traffic_passes_only_while_its_monitor_is_about_to_judge_it(cli):
    monitor(daily_calls=40)
    build.send(*(item(n) for n in range(30)))
    work()
    build.send(*(item(n) for n in range(30, 40)))
    assert cli("gate", *LIVE, "--threshold", 0.9)["passed"]
    work()
    build.send(*(item(n, False) for n in range(40, 60)))
    assert "not judged 20 of the 60 items" in why_not(cli)
    assert BUDGET_SPENT in why_not(cli)


@pytest.mark.usefixtures("living_worker")
def test_changed_answers_outside_a_monitors_sample_have_to_be_scored_again(cli, failing):
    monitor(sample=0.3)
    build.items([item(n) for n in range(60)], "live")
    build.run("live")
    build.items([item(n, False) for n in range(30)], "live")
    build.complete(backfills.start(monitors.listing(datasets.get("live"))[0]))
    [current] = [each for each in cli("gate", *LIVE, "--threshold", 0.5, status=1)["checks"] if not each["passed"]]
    assert current["detail"].endswith("changed after being scored. Score them again.")
    build.run("live")
    assert cli("gate", *LIVE, "--threshold", 0.5)["passed"]


@pytest.mark.usefixtures("living_worker")
def test_a_monitor_that_is_off_asks_for_nothing_beside_one_that_samples(cli):
    monitor(sample=0.5)
    watch(name="earlier", rubric="one", enabled=False)
    build.send(*(item(n) for n in range(60)))
    work()
    assert cli("gate", *LIVE, "--threshold", 0.9)["passed"]


def test_a_monitor_without_a_sample_lets_no_scores_speak_for_the_traffic(failing):
    monitor()
    build.send(*(item(n) for n in range(20)))
    work()
    monitor(sample=0)
    build.send(*(item(n, False) for n in range(20, 60)))
    assert failing(*LIVE, "--threshold", 0.9) == ["threshold:correct"]


@pytest.mark.usefixtures("living_worker")
def test_a_monitor_owes_no_verdict_on_what_its_metric_skips(cli):
    build.metric(requires_reference=True)
    monitor(sample=0.8)
    build.send(*(item(n, reference="Yes" if n % 5 else None) for n in range(60)), {"id": "open", "input": "Well?"})
    work()
    assert cli("gate", *LIVE, "--threshold", 0.9, "--max-failed", 0.02)["passed"]


def test_a_sample_of_a_handful_does_not_speak_for_the_traffic(cli, failing):
    monitor(sample=0.04)
    build.send(*(item(n) for n in range(100)))
    work()
    assert 0 < len(build.scores("live")) < 10
    assert why_not(cli).endswith("A sample needs 10 verdicts to pass. Wait for more, or run the dataset.")
    assert failing(*LIVE, "--threshold", 0.9) == ["threshold:correct"]


@pytest.mark.parametrize(("needs_it", "status"), [(True, 1), (False, 0)])
def test_a_verdict_on_another_reference_passes_no_gate_if_its_judge_read_that(cli, needs_it, status):
    build.metric(requires_reference=needs_it)
    monitor()
    build.send(*(item(n, reference="Yes") for n in range(20)))
    work()
    build.items([item(1, reference="No")], "live")
    checks = cli("gate", *LIVE, "--threshold", 0.9, status=status)["checks"]
    assert [each["name"] for each in checks if not each["passed"]] == ["current"] * status


def test_a_monitors_days_count_by_their_traffic(cli, failing):
    for sample, good, date in ((1, True, "2025-03-03"), (0.25, False, "2025-03-04")):
        monitor(sample=sample)
        build.send(*(item(f"{date}-{n}", good, created_at=f"{date}T12:00Z") for n in range(60)))
        work()
    assert failing(*LIVE, "--threshold", 0.55) == ["threshold:correct"]
    assert "traffic it is 50.0%" in cli("gate", *LIVE, "--threshold", 0.5)["checks"][-1]["detail"]


def on(topic, good, count):
    return [item(f"{topic}{n}", good, topic=topic) for n in range(count)]


@pytest.mark.parametrize("rest", [{"where": {"topic": "ship"}}, {}], ids=["another filter", "no filter"])
@pytest.mark.parametrize(("billing", "ship", "rate"), [((True, 50), (False, 150), 25), ((False, 20), (True, 180), 90)])
def test_two_monitors_verdicts_count_by_their_traffic(cli, rest, billing, ship, rate):
    monitor(where={"topic": "billing"})
    watch(name="rest", rubric="one", sample=0.15, **rest)
    build.send(*on("billing", *billing), *on("ship", *ship))
    work()
    [*_, check] = cli("gate", *LIVE, "--threshold", 0.5, status=int(rate < 50))["checks"]
    assert f"traffic it is {rate}.0%" in check["detail"]
    assert overview.unequal_samples(datasets.get("live")).startswith("A larger share of topic=billing is judged")


def test_a_sample_that_was_lowered_within_a_day_hides_no_fall(failing):
    for sample, answers in ((1, on("old", True, 100)), (0.1, on("new", False, 150))):
        monitor(sample=sample)
        build.send(*answers)
        work()
    assert failing(*LIVE, "--threshold", 0.65) == ["threshold:correct"]


@pytest.mark.usefixtures("living_worker")
def test_verdicts_from_before_a_sample_was_lowered_do_not_make_up_for_what_it_lacks(failing):
    monitor()
    build.send(*on("old", True, 200))
    work()
    monitor(sample=0.1)
    build.items(on("new", False, 60), "live")
    assert failing(*LIVE, "--threshold", 0.9) == ["finished"]


def test_a_filtered_monitors_level_names_its_part_of_the_traffic(cli):
    monitor(where={"topic": "billing"})
    build.send(*on("billing", True, 20), *on("ship", False, 40))
    work()
    [*_, check] = cli("gate", *LIVE, "--threshold", 0.9)["checks"]
    assert check["detail"].endswith("Only the traffic with topic=billing is monitored, and counts.")


@pytest.mark.parametrize("sample", [0.02, 0.03, 0.05])
def test_lowering_the_sample_discards_no_verdict_of_that_day(cli, failing, sample):
    monitor()
    build.send(*on("old", True, 80), *on("older", False, 20))
    work()
    monitor(sample=sample)
    build.send(*on("new", True, 10))
    work()
    assert failing(*LIVE, "--threshold", 0.83) == ["threshold:correct"]
    assert cli("gate", *LIVE, "--threshold", 0.79)["passed"]


@pytest.mark.parametrize(("topic", "failed"), [("billing", ["outputs", "threshold:correct"]), ("ship", [])])
def test_only_missing_outputs_within_a_monitors_filter_count(cli, topic, failed):
    monitor(where={"topic": "billing"})
    unanswered = ({"id": f"none{n}", "input": "Well?", "topic": topic} for n in range(10))
    build.send(*on("billing", True, 30), *on("other", True, 200), *unanswered)
    work()
    checks = cli("gate", *LIVE, "--threshold", 0.9, status=int(bool(failed)))["checks"]
    assert [":".join(filter(None, (c["name"], c["metric"]))) for c in checks if not c["passed"]] == failed


@pytest.mark.parametrize(("topic", "status"), [("billing", 0), ("ship", 1)])
def test_verdicts_outside_an_edited_filter_do_not_decide(cli, topic, status):
    monitor()
    build.send(*on("billing", True, 60), *on("ship", False, 20))
    work()
    monitor(where={"topic": topic})
    [*_, check] = cli("gate", *LIVE, "--threshold", 0.7 if status else 0.9, status=status)["checks"]
    assert f"traffic it is {'0.0' if status else '100.0'}%" in check["detail"]


def test_a_monitor_with_too_few_verdicts_is_not_covered_by_another(cli):
    monitor(where={"topic": "billing"})
    watch(name="rest", rubric="one", sample=0.01, where={"topic": "ship"})
    build.send(*on("billing", True, 60), *on("ship", True, 40))
    work()
    assert why_not(cli).endswith(
        "The sample of topic=ship needs 10 verdicts to pass. Wait for more, or run the dataset."
    )


def test_judge_errors_count_by_the_traffic_that_they_stand_for(cli):
    monitor(where={"topic": "billing"})
    watch(name="rest", rubric="one", sample=0.08, where={"topic": "ship"})
    ship = (item(f"ship{n}", topic="ship", output="unreadable" if n % 2 else "good") for n in range(200))
    build.send(*on("billing", True, 300), *ship)
    work()
    assert why_not(cli).startswith("The judge errors on correct stand for ")


def test_a_trial_run_does_not_stand_for_a_monitored_dataset(cli):
    monitor()
    build.send(*(item(n) for n in range(20)))
    work()
    build.run("live", selection=Selection(limit=3))
    found = cli("gate", *LIVE, "--threshold", 0.9)
    assert (found["run"], found["checks"][-1]["basis"]["n"]) == (None, 20)
    assert found["url"].endswith("/?dataset=live")


def test_a_version_is_not_better_for_the_answers_that_got_no_score():
    judged([item(n, n >= 20) for n in range(100)], "old")
    judged([item(n, output="good" if n < 62 else "unreadable") for n in range(100)], "new")
    arms = Release(datasets.get("old")), Release(datasets.get("new"))
    outcome = diff.of_releases(*arms)
    assert outcome.verdict == "inconclusive"
