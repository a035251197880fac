"""Choosing two versions of a bot, judging both, and the history of a golden set."""

import pytest

from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.services.analysis.releases import changed_answers, choices, diff, head_to_head, judging, reports
from judgeforge_core.services.analysis.releases.history import History
from judgeforge_core.services.analysis.releases.release import Release
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.runs import runs
from judgeforge_core.store import items
from tests import build
from tests.figures.marked import item
from tests.provider import Value

pytestmark = pytest.mark.usefixtures("model")


def version(bad, size=10, **fields):
    return [item(n, n not in bad, **fields) for n in range(size)]


def judged(rows, dataset, **options):
    build.items(rows, dataset)
    return build.run(dataset, **options).run


def test_the_default_is_the_two_latest_that_share_questions_and_never_pairs():
    old, new = build.items(version({0}), "old"), build.items(version({1}), "new")
    build.items([item(0, input="Something else")], "other")
    head_to_head.make_pairs(Release(old), Release(new))
    assert [each.name for each in choices.offered()] == ["other", "new", "old"]
    assert choices.latest_two(choices.offered()) == (Release(old), Release(new))
    assert choices.latest_two([new]) is None
    first = build.run("new").run
    build.items(version({2}), "new")
    assert choices.latest_two(choices.offered()) == (Release.of_run(first), Release(new))


def test_an_earlier_run_is_judged_again_as_it_was_and_changes_no_current_score(model):
    first = judged(version({0}), "bot")
    latest = judged(version(range(8)), "bot")
    build.judge(model, "second")
    a, b, plan = Release.of_run(first), Release(datasets.get("bot")), Catalog().plan(["second"], metrics=["correct"])
    assert judging.expected_cost(a, b, plan).calls == 20
    again, now = judging.launch(a, b, plan)
    assert judging.under_way(a, b) == [now]
    for run in (now, again):
        build.complete(run)
    assert diff.of_releases(Release.of_run(again), b, "second").changes[0].levels == pytest.approx((0.9, 0.2))
    assert runs.recent(b.dataset, ["golden"]) == [now, latest, first]
    assert judging.expected_cost(a, b, plan).calls == 0
    assert [each.result.level.value for each in History(b.dataset).versions("correct", "second")] == [0.9, 0.2]


def test_a_conversation_that_has_changed_is_not_judged_again():
    build.metric("resolved", scope="conversation")
    first = judged(version({0}, session_id="s"), "bot")
    b = Release(build.items(version({1}, session_id="s"), "bot"))
    with pytest.raises(InputError, match="have changed since"):
        judging.launch(Release.of_run(first), b, Catalog().plan(["model"], metrics=["resolved"]))
    assert runs.recent(b.dataset) == [first]


def test_a_runs_conversation_is_shown_with_the_turns_that_it_had():
    first = judged([item(n, output=f"old {n}", session_id="s") for n in range(3)], "bot")
    a = Release.of_run(first)
    [last] = items.by_revision_id([a.answers()[-1].revision_id]).values()
    build.items([item(n, output=f"new {n}", session_id="s") for n in range(3)], "bot")
    whole = changed_answers.conversation(a, last)
    assert [message.text for message in whole.history[1::2]] + [whole.output] == ["old 0", "old 1", "old 2"]


def test_a_pairwise_judge_is_priced_before_anything_is_stored_and_follows_the_answers(model):
    a, b = Release(build.items(version({0}), "old")), Release(build.items(version({1}), "new"))
    model.answer = lambda asked: Value("tie")
    [offered] = head_to_head.metrics_offered(Catalog())
    assert head_to_head.expected_cost(a, b, offered, "model").calls == 20
    assert len(datasets.listing()) == 2 and not Catalog().find(Metric, "preference")
    build.complete(head_to_head.launch(a, b, offered, "model"))
    metric = Catalog().get(Metric, "preference")
    assert head_to_head.count(a, b, metric, "model").result.n == 10
    build.items([item(5, output="Another answer")], "new")
    basis = head_to_head.count(a, b, metric, "model").basis
    assert (basis.n, basis.left_out.answer_replaced, basis.items) == (9, 1, 10)
    assert head_to_head.expected_cost(a, b, metric, "model").calls == 2
    build.complete(head_to_head.launch(a, b, metric, "model"))
    assert head_to_head.count(a, b, metric, "model").stale == 0
    build.items([item(n, output="Quite new") for n in range(8)], "new")
    assert head_to_head.count(a, b, metric, "model") is None


def test_a_history_has_one_version_for_each_set_of_answers_on_the_sets_questions():
    judged(version({0}), "golden")
    same = judged(version({0}), "copy")
    judged(version((), 4), "too few")
    judged([item(n, output="bad" if n < 2 else "unreadable") for n in range(10)], "hardly judged")
    rows = version({0, *range(10, 20)}, 20)
    rows[1] |= {"output": None, "metadata": {"error": "timeout"}}
    rows[2] |= {"output": "unreadable"}
    wider = judged(rows[:9] + rows[10:], "wider")
    first, second = History(datasets.get("golden")).versions("correct", "model")
    assert (first.run, first.result.level.value, second.run) == (same, 0.9, wider)
    result = second.result
    assert (result.level.value, result.level.n) == (6 / 8, 8)
    assert (result.missing, result.judge_errors, result.left_out) == (1, 1, 1)
    assert first.signature == second.signature

    build.metric(judge_instructions="Is it quite right?")
    judged(version({3, 4}), "golden")
    *earlier, third = History(datasets.get("golden")).versions("correct", "model")
    assert (len(earlier), third.result.level.value) == (2, 0.8) and third.signature != second.signature


def prefers_good(asked):
    first, second = ("good" in asked.part(part) for part in ("output_a", "output_b"))
    return Value("tie" if first == second else "A" if first else "B")


def contested(model):
    """Give two versions of which the second lost three pairs and won one, and the metric."""
    a, b = (
        Release(build.items([item(n, output=f"{'bad' if n in bad else 'good'} {name}") for n in range(6)], name))
        for name, bad in (("old", {0}), ("new", {1, 2, 3}))
    )
    model.answer = prefers_good
    build.complete(head_to_head.launch(a, b, head_to_head.metrics_offered(Catalog())[0], "model"))
    return a, b, Catalog().get(Metric, "preference")


def test_swapped_sides_mirror_the_pairwise_result_and_are_not_paid_for_again(model):
    a, b, metric = contested(model)
    straight, swapped = head_to_head.count(a, b, metric, "model"), head_to_head.count(b, a, metric, "model")
    assert (len(straight.losses), swapped.wins, swapped.losses) == (3, straight.losses, straight.wins)
    assert swapped.result.difference == -straight.result.difference
    assert head_to_head.latest_run(b, a) == head_to_head.latest_run(a, b)
    [lost] = head_to_head.load(swapped, swapped.losses)
    assert (lost.before, lost.after) == ("good new", "bad old")
    build.items([item(5, output="bad now")], "new")
    assert head_to_head.expected_cost(b, a, metric, "model").calls == 2
    build.complete(head_to_head.launch(b, a, metric, "model"))
    assert (len(model.requests), len(datasets.listing())) == (14, 3)
    assert len(head_to_head.count(b, a, metric, "model").wins) == 4


def test_a_pairwise_result_is_exported_even_without_scores(model):
    a, b, metric = contested(model)
    markdown = reports.export(a, b, None, head_to_head.count(a, b, metric, "model"))
    assert "it wins 1, loses 3 and ties 2" in markdown
    lost, won = markdown.split("#### Lost (3)")[1].split("#### Won (1)")
    assert "Now: `bad new`" in lost and "Now: `good new`" in won
