"""A run's counts, cost and reuse, and steering it."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from judgeforge_core.cli import judging
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.runs import Progress
from judgeforge_core.services.runs import runs
from judgeforge_core.services.setup import definitions
from judgeforge_core.store.postgres import db
from judgeforge_core.worker import foreground
from tests import build
from tests.processes import until
from tests.services.scoring.checks import Barrier, assert_whole, launch

RUN = ("run", "--dataset", "golden", "--metric", "correct", "--judge", "model")
pytestmark = pytest.mark.usefixtures("lab")


def counts(document):
    return document["ok"], document["failed"], document["skipped"]


def test_an_unreadable_reply_is_counted_as_a_failure_and_has_no_value(cli, provider):
    provider.answer = lambda asked: "No idea." if "Answer 3" in asked.user else False
    assert counts(cli(*RUN)) == (9, 1, 0)
    assert [(s["item_id"], s["value"]) for s in build.scores() if s["status"] == "failed"] == [("i3", None)]
    assert_whole()


def test_an_item_that_lacks_what_a_metric_needs_is_skipped_with_the_reason(cli, provider):
    build.metric("matches", requires_reference=True)
    rows = [{"output": "a", "reference": "b"}, {"output": "a"}, {"reference": "b"}]
    build.items([{"id": f"i{n}", "input": "q"} | row for n, row in enumerate(rows)], "gaps")
    assert counts(cli("run", "--dataset", "gaps", "--metric", "matches", "--judge", "model")) == (1, 0, 2)
    reasons = {s["item_id"]: s["explanation"] for s in build.scores("gaps")}
    assert "reference" in reasons["i1"]
    assert "output" in reasons["i2"]
    assert len(provider.asked) == 1


def test_readable_verdicts_are_reused_unless_fresh(cli, provider):
    provider.script("No idea.")
    cli(*RUN)
    assert counts(cli(*RUN)) == (10, 0, 0)
    assert len(provider.asked) == 11
    cli(*RUN, "--fresh")
    assert len(provider.asked) == 21


def test_limit_takes_the_first_items(cli):
    assert counts(cli(*RUN, "--limit", 3)) == (3, 0, 0)
    assert {s["item_id"] for s in build.scores()} == {"i0", "i1", "i2"}


def test_a_detached_run_only_queues(cli, provider):
    document = cli(*RUN, "--detach")
    assert (*counts(document), document["pending"]) == (0, 0, 0, 10)
    assert db.column("SELECT task_name FROM procrastinate_jobs") == ["drain"]
    assert not provider.asked
    assert [each["calls"] for each in cli("status", status=1)["waiting"]] == [10]
    assert "No worker" in cli("status", status=1, text=True)


def test_a_command_leaves_other_runs_to_the_workers(cli):
    waiting = launch()
    cli(*RUN, "--limit", 2)
    assert runs.status(waiting).progress == Progress(pending=10)


@pytest.mark.parametrize(
    "arguments",
    [
        "--dataset nowhere --metric correct --judge model",
        "--dataset golden --metric nothing --judge model",
        "--dataset golden --metric correct --judge nobody",
        "--dataset golden --metric correct",
        "--dataset golden --judge model",
        "--dataset golden --metric correct --rubric default --judge model",
        "--dataset golden --metric correct --judge model --where a=b",
        "--dataset golden --metric correct --judge model --split other",
    ],
)
def test_a_run_that_cannot_start_is_refused_and_leaves_nothing(cli, arguments):
    assert cli("run", *arguments.split(), status=2)["error"]
    assert not runs.recent(None)


def test_a_judge_without_its_key_is_refused_with_what_to_set(cli):
    definitions.save(Judge.parse(name="model", provider="openai", model="any"))
    assert "OPENAI_API_KEY" in cli(*RUN, status=2)["error"]


def test_the_estimate_counts_calls_and_knows_what_is_reused(cli, provider):
    build.judge(provider, input_price=1, output_price=2)
    before = cli(*RUN, "--dry-run")
    assert (before["calls"], before["unpriced"], len(provider.asked)) == (10, 0, 0)
    cli(*RUN, "--limit", 4)
    after = cli(*RUN, "--dry-run")
    assert (after["calls"], after["reused"]) == (6, 4)
    assert after["cost"] == pytest.approx(cli(*RUN, "--dry-run", "--fresh")["cost"] * 0.6) != 0
    assert cli(*RUN, "--dry-run", "--fresh")["calls"] == 10


def test_tokens_are_kept_and_an_unknown_cost_is_not_zero(cli, provider):
    assert cli(*RUN)["raters"][0]["spend"]["unpriced"] == 10
    assert db.rows("SELECT DISTINCT input_tokens, output_tokens, cost FROM calls") == [(100, 20, None)]
    build.judge(provider, input_price=1, output_price=2)
    spend = cli(*RUN, "--fresh")["raters"][0]["spend"]
    assert (spend["unpriced"], spend["cost"]) == (0, pytest.approx(10 * 140 / 1e6))


def test_cancel_keeps_the_calls_under_way_and_resume_does_the_rest(provider):
    barrier, run = Barrier(provider, 2), launch()
    with ThreadPoolExecutor() as pool:
        working = pool.submit(build.complete, run)
        barrier.wait(4)
        runs.cancel(run)
        until(lambda: runs.status(run).progress.cancelled == 4)
        barrier.open()
    assert (working.result().state, working.result().progress) == ("cancelled", Progress(ok=6, cancelled=4))
    assert runs.resume(run) == 4
    assert build.complete(run).progress == Progress(ok=10)
    assert len(provider.asked) == 10
    assert_whole()


def test_a_long_run_prints_its_progress_into_a_log(provider, monkeypatch, capsys):
    monkeypatch.setattr(judging, "LOG_SECONDS", 0)
    monkeypatch.setattr(foreground, "REPORT_SECONDS", 0)
    judging.complete(launch())
    assert "Run 1: 0 of 10." in capsys.readouterr().err


def test_retry_asks_again_for_the_failures_alone(provider):
    provider.script("No idea.", "No idea.")
    run = build.run().run
    assert runs.retry_failures(run) == 2
    assert build.complete(run).progress == Progress(ok=10)
    assert [s["pending_trigger"] for s in build.scores()] == ["run"] * 10 + ["retry"] * 2


def test_a_run_keeps_its_versions_when_the_metric_is_edited_and_the_judge_archived(provider):
    barrier, run = Barrier(provider, 2), launch()
    with ThreadPoolExecutor() as pool:
        working = pool.submit(build.complete, run)
        barrier.wait(4)
        build.metric(type="numeric", min=1, max=5, judge_instructions="Something else.")
        definitions.set_archived(Judge, "model", True)
        barrier.open()
    assert working.result().progress == Progress(ok=10)
    assert {(s["value"], s["metric_schema_version"]) for s in build.scores()} == {(True, 1)}
    assert len({asked.system for asked in provider.asked}) == 1
    assert_whole()
