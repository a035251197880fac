"""Runs, the gate and versions of a bot, where the items come in conversations of 8."""

import re

import numpy as np
import pytest

from judgeforge_core import wording
from judgeforge_core.domain.pairing import Answer
from judgeforge_core.services.analysis import item_units, results
from judgeforge_core.services.analysis.releases import diff, head_to_head
from judgeforge_core.services.analysis.releases.release import Release
from judgeforge_core.services.analysis.sentences import releases as sentences
from judgeforge_core.stats.intervals import mean_interval, wilson
from judgeforge_core.stats.paired import compare_numbers
from judgeforge_core.store import units as unit_store
from tests import build
from tests.provider import Value


def version(name, broken, fields, count=96):
    """A bot version whose first `broken` answers are flawed."""
    rows = [
        {"id": n, "input": f"Question {n}", "output": "flawed" if n < broken else "sound", "metadata": fields(n)}
        for n in range(count)
    ]
    return build.items(rows, name)


def in_conversations(n):
    return {"session_id": f"s{n // 8}", "user_id": "tester"}


@pytest.fixture
def judge(database, provider):
    build.metric()
    build.judge(provider)
    provider.answer = lambda asked: "sound" in asked.part("output")


@pytest.mark.parametrize(
    ("fields", "verdict", "units"), [(in_conversations, "inconclusive", 12), (lambda _: {}, "worse", None)]
)
def test_one_broken_conversation_is_not_eight_broken_answers(cli, judge, provider, fields, verdict, units):
    old, new = Release(version("old", 0, fields)), Release(version("new", 8, fields))
    before, after = build.run("old").run, build.run("new").run
    cli("gate", "--run", after.id, "--baseline", before.id, status=int(verdict == "worse"))
    compared = diff.of_releases(old, new)
    assert compared.verdict == verdict
    ending = r"inputs from 12 conversations\. It would take about \d+ more conversations to tell" if units else "inputs"
    assert re.search(rf"96 shared {ending}\.$", sentences.of_metric(compared, compared.changes[0]))

    found = results.of_run(after)
    level = found.levels["correct"]
    assert level.units == found.totals.units == units
    shown = wording.level_with_units(after.plan.metrics[0].spec, level)
    assert shown.endswith("n=96 from 12 users or conversations)" if units else "n=96)")
    assert level.interval == (pytest.approx(wilson(11, 12), abs=0.08) if units else wilson(88, 96))
    assert found.totals.interval == pytest.approx(level.interval)

    better = build.metric("better", "pairwise")
    provider.answer = lambda asked: Value(
        "tie" if asked.part("output_a") == asked.part("output_b") else "A" if "sound" in asked.part("output_a") else "B"
    )
    build.run(head_to_head.make_pairs(old, new).name, metrics=["better"])
    assert head_to_head.count(old, new, better, "model").result.verdict == verdict


@pytest.mark.parametrize(
    ("fields", "broken", "count", "words"),
    [
        (in_conversations, 40, 80, "but in only 5 of 10 conversations, too few to tell for the bot at large."),
        (in_conversations, 8, 80, "but in only 1 of 10 conversations"),
        (in_conversations, 8, 72, "but in only 1 of 9 conversations"),
        (lambda n: {"user_id": n // 3}, 15, 36, "but in only 5 of 12 users"),
        (lambda n: {"user_id": max(n, 83)}, 84, 120, "but in only 1 of 37 users"),
        (lambda n: {"user_id": n % 3}, 24, 24, "but from only 3 users"),
        (lambda n: {"user_id": n // 2}, 16, 24, "on 24 shared inputs from 12 users."),
    ],
)
def test_a_large_fall_is_worse_in_the_gate_and_the_comparison_alike(cli, judge, fields, broken, count, words):
    old, new = Release(version("old", 0, fields, count)), Release(version("new", broken, fields, count))
    before, after = build.run("old").run, build.run("new").run
    checks = cli("gate", "--run", after.id, "--baseline", before.id, status=1)["checks"]
    [failed] = [check for check in checks if not check["passed"]]
    compared = diff.of_releases(old, new)
    assert (failed["name"], compared.verdict) == ("baseline", "worse")
    assert wording.change(compared.changes[0].metric, compared.changes[0].moved) in failed["detail"]
    for line in (failed["detail"], sentences.of_metric(compared, compared.changes[0])):
        assert words in line
        assert line.startswith("Worse on these answers: ") == words.startswith("but")


def test_intervals_cover_and_equal_versions_are_seldom_called_different(monkeypatch):
    monkeypatch.setattr(unit_store, "ids_named", lambda ids: {n: [f"session_id={n // 8}"] for n in ids})
    texts = dict.fromkeys(("context", "reference", "output", "output_b"))
    answers = [Answer(item_pk=n, revision_id=n, name="", input="", **texts) for n in range(200)]
    units = item_units.of_pairs([(each, each) for each in answers]).numbers
    rng, covered, called, called_as_items = np.random.default_rng(1), [], [], []
    for _ in range(200):
        before, after = (rng.random((2, 200)) < rng.beta(0.85, 0.15, (2, 25)).repeat(8, axis=1)).astype(float)
        size = item_units.worth(after, units).size
        low, high = mean_interval(size, size * after.mean(), size * after.mean(), 0, 1)
        covered.append(low <= 0.85 <= high)
        called.append(compare_numbers(before, after, groups=units).p_value < 0.05)
        called_as_items.append(compare_numbers(before, after).p_value < 0.05)
    assert np.mean(covered) >= 0.92
    assert np.mean(called) <= 0.06 < 0.2 <= np.mean(called_as_items)
