"""What the pages keep of a run that has ended is what they would read anew."""

import random
from dataclasses import fields

import pytest

from judgeforge_core.domain.metrics import Metric
from judgeforge_core.services.analysis import results, run_reports, run_summaries
from judgeforge_core.services.catalog import explorer
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.data import edits, erasing, uploads
from judgeforge_core.services.runs import ended, runs
from tests import build
from tests.provider import Value
from tests.services.runs.live import edit, number

pytestmark = pytest.mark.usefixtures("database")


def summary(run):
    return run_summaries.of_run(run, run.plan.deciders[0])


def figures(found):
    return {field.name: getattr(found, field.name) for field in fields(results.Summary) if field.name != "outcomes"}


@pytest.mark.parametrize("seed", range(3))
def test_in_any_order_of_changes_the_kept_figures_are_the_true_ones(provider, seed):
    chance = random.Random(seed)
    provider.answer = lambda _: chance.choice([Value(True), Value(False), "No idea."])
    build.judge(provider)
    build.metric()
    dataset = build.items(12)
    run = runs.launch(dataset, Catalog().plan(["model"], metrics=["correct"]), wake=False)
    runs.cancel(run)
    changes = [
        lambda: runs.retry_failures(run),
        lambda: runs.retry_failures(run),
        lambda: edits.edit_item(dataset, explorer.item(dataset, "i1"), reference="Another"),
        lambda: erasing.erase_item(explorer.item(dataset, "i2")),
        lambda: edit(Metric, "correct", judge_instructions="Be strict."),
        lambda: build.items([{"id": "new", "input": "A new question", "output": "Yes"}]),
    ]
    chance.shuffle(changes)
    for change in [lambda: None, lambda: runs.resume(run), *changes]:
        change()
        build.complete(run)
        file = uploads.latest_file(dataset)
        assert figures(summary(run)) == figures(results.of_run(run))
        assert summary(run) is summary(run)
        assert ended.status(run) == runs.status(run)
        assert file.missing_from(run) == runs.lacks(run, file.selection)


def test_nothing_is_kept_of_a_run_that_goes_on(provider):
    build.judge(provider)
    build.metric()
    run = runs.launch(build.items(2), Catalog().plan(["model"], metrics=["correct"]), wake=False)
    assert ended.status(run).active and summary(run) is not summary(run)


def test_no_words_are_kept_and_those_shown_are_read_anew(provider):
    provider.answer = lambda asked: "Unreadable words." if number(asked) == 0 else Value(False, "Telling words.")
    build.judge(provider)
    build.metric()
    dataset = build.items(3)
    run = build.run().run
    found = summary(run)
    assert "words" not in repr(found)
    ((example, count),) = run_summaries.reasons(found)
    assert (example.item_id, example.status, count) == ("i0", "failed", 1)

    erasing.erase_item(explorer.item(dataset, "i1"))
    (answer,) = run_summaries.answers(run, found, found.worst)
    assert (answer.stored.name, answer.scores["correct"].explanation) == ("i2", "Telling words.")


def test_a_long_run_gives_its_first_items_and_is_compared_with_the_labels_of_all(provider):
    build.judge(provider)
    metric = build.metric()
    build.items(5)
    run = build.run().run
    build.items([{"id": "later", "input": "A later question", "output": "Yes"}])
    build.ratings({"i4": True, "later": True})
    first = results.of_run(run, most=3)
    assert (first.more, first.totals.n, [each.item_id for each in first.items]) == (True, 3, ["i0", "i1", "i2"])
    assert [row.item_id for row in run_reports.ratings_of(run, metric).rows] == ["i4"]
