"""Track a problem, ship a fix and read the verdict, on the problem's own screen."""

import pytest

from judgeforge_core.domain.problems import Description
from judgeforge_core.services.catalog import explorer
from judgeforge_core.services.monitoring.problems import board
from judgeforge_core.store.queue import ledger
from tests import build
from tests.processes import until
from tests.provider import Value

pytestmark = pytest.mark.slow


def is_idle():
    return not (ledger.pending_pairs() or ledger.leased_judges())


def test_no_click_lands_on_a_problem_that_nobody_chose(app):
    bot = build.items(1, "bot")
    mine, first, chosen = (board.create(bot, Description(name=name), "") for name in ("Mine", "First", "Chosen"))
    app.open("problems", dataset="bot", problem=mine.id).press("Merge").choose("Merge this problem into", "Chosen")
    board.edit(chosen, Description(name="Renamed"), "another")
    app.press("Merge into it")
    assert not board.merged_into(first)

    board.unmerge(mine, "another")
    app.open("problems", dataset="bot", problem=mine.id).type("Comment", "Half done")
    board.merge(mine, first, "another")
    app.press("Dismiss").sees("'Mine' was merged into 'First'").press("Add the comment")
    assert (board.by_id(first.id).status, board.history(first)[-1].text) == ("open", "Half done")


def test_a_problem_is_tracked_and_found_fixed(app, provider):
    provider.answer = lambda asked: Value(asked.part("output") == "Go away.")
    build.judge(provider)
    said = ["Go away.", "Gladly."] * 30
    bot = build.items([{"id": f"i{n}", "input": f"Question {n}", "output": each} for n, each in enumerate(said)], "bot")
    problem = board.create(bot, Description(name="Rude *tone*", definition="It is rude."), "analyst")
    board.decide(problem, [explorer.item(bot, "i0")], True, "analyst")
    board.decide(problem, [explorer.item(bot, "i1")], False, "analyst")

    app.open("problems", dataset="bot", problem=problem.id).sees("60 items, 62 model calls")
    app.press("Track this").sees("Tracked as the metric rude_tone")
    until(is_idle)
    app.press("Fix shipped").type("What was changed", "A kinder prompt").press("Mark it as shipped")
    app.sees("Too early: no new answers are coming in", "A kinder prompt")

    build.items([{"id": f"new{n}", "input": f"New {n}", "output": "Gladly."} for n in range(40)], "bot")
    app.open("problems", dataset="bot", problem=problem.id).press("Judge them")
    until(is_idle)
    app.open("problems", dataset="bot", problem=problem.id).sees("Fixed: 50% to 0%")
    assert board.get(bot, problem.id).status == "fixed"
    app.follow("Its judge's scorecard").sees("Improve the judge")
    app.open("monitors", dataset="bot").unfold("Edit").sees("Tracked on the Problems page")
    app.press("Save").sees("The monitor is saved.")
