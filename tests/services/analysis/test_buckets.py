import pytest

from judgeforge_core.domain.rubrics import Weighing
from judgeforge_core.schemas.run_results import RunScorecard
from judgeforge_core.services.analysis import buckets, results
from judgeforge_core.services.lab import rewrites
from judgeforge_core.stats.intervals import wilson
from tests import build
from tests.mcp_server.client import golden, rightly


@pytest.fixture
def judge(database, provider):
    provider.answer = rightly
    return build.judge(provider)


def card(run, **changes):
    found, weighing = results.of_run(run), run.plan.weighing
    return buckets.card(found, Weighing(weighing.rubric.changed(**changes), weighing.metrics), buckets.labels_of(found))


def test_missed_goes_from_0_of_8_to_8_of_8_when_its_rule_moves_to_improvement(judge, provider):
    run = build.run(rewrites.golden_set("en").name, rubric="correction").run
    calls = len(provider.asked)
    before = card(run, buckets=[{"bucket": "missed", "at_most": 5}])
    after = card(run, buckets=[{"bucket": "missed", "metric": "improvement", "at_most": 4}])
    assert [(each.correct("missed"), each.accuracy("missed").n) for each in (before, after)] == [(0, 8), (8, 8)]
    assert len(provider.asked) == calls


def test_other_weights_show_their_effect_on_stored_scores(judge):
    run = build.run(rewrites.golden_set("de").name, rubric="correction").run
    weights = [entry.changed(weight=entry.metric == "naturalness") for entry in run.plan.rubric.spec.metrics]
    assert [each.correct("overcorrected") for each in (card(run), card(run, metrics=weights))] == [8, 0]


def test_an_imported_file_names_its_buckets_in_any_spelling(judge):
    labels = ["Good fix", "missed", "OVERCORRECTED", "other", None, "missed"]
    rows = zip(golden("en"), labels, strict=False)
    build.items([{"input": row["original"], "output": row["revised"], "Bucket": label} for row, label in rows])
    run = build.run(rubric="correction").run
    found = RunScorecard.from_run(run).results[0]
    assert {name: bucket.n for name, bucket in found.buckets.items()} == {
        "good_fix": 1,
        "missed": 2,
        "overcorrected": 1,
    }
    assert found.total.verdicts == {"good": 2, "fair": 2, "poor": 2}


def test_a_rule_on_a_skipped_metric_is_not_read_from_the_total(database, provider):
    build.judge(provider)
    build.items([{"input": "Q", "output": "A", "label": "wrong"}, {"input": "Q", "output": "B", "label": "rude"}])
    rules = [{"bucket": "wrong", "metric": "correctness", "at_most": 0}]
    rules += [{"bucket": "rude", "metric": "tone", "at_most": 0}]
    provider.answer = lambda asked: {"tone": "rude"}
    assert [each.correct for each in card(build.run(rubric="default").run, buckets=rules).items] == [None, True]


def test_items_without_buckets_have_no_card(judge):
    build.items(2)
    assert card(build.run(rubric="correction").run) is None


def test_a_buckets_interval_counts_a_conversation_once(judge):
    fixes = [row for row in golden("en") if row["label"] == "good_fix"][:6]
    about = [{"bucket": "good_fix", "session_id": place // 3} for place in range(6)]
    build.items([{"input": r["original"], "output": r["revised"], **m} for r, m in zip(fixes, about, strict=True)])
    accuracy = card(build.run(rubric="correction").run).accuracy("good_fix")
    assert (accuracy.n, accuracy.interval) == (6, pytest.approx(wilson(2, 2)))
