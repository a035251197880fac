"""What was measured stays when a problem's judge, definition or tracking changes. The scores are simulated."""

from datetime import UTC, datetime, time, timedelta

import pytest

from judgeforge_core.domain.errors import ConflictError
from judgeforge_core.services.monitoring import weekly
from judgeforge_core.services.monitoring.problems import board, fixes, standings, tracking
from judgeforge_core.services.monitoring.problems.sentences import board as sizes
from judgeforge_core.services.monitoring.problems.sentences.fixes import caveat, outcome
from judgeforge_core.services.monitoring.problems.sentences.tracking import missing
from judgeforge_core.services.runs import monitors
from judgeforge_core.store import problem_metrics
from judgeforge_core.store.postgres import db
from tests import build
from tests.services.monitoring import streams
from tests.services.monitoring.problems.test_fixes import Bot, day, titles


@pytest.fixture
def bot(database, provider):
    """Today is a Wednesday."""
    build.judge(provider)
    build.judge(provider, "other")
    with streams.today_is(streams.day(16)):
        yield Bot()


def change_judge(bot):
    (monitor,) = monitors.listing(bot.dataset)
    monitors.save(monitor.spec.changed(judge="other"), monitor)


def redefine(bot):
    board.edit(bot.problem, bot.problem.description.changed(definition="It swears."), "analyst")


def stop(bot):
    tracking.untrack(bot.problem, "analyst")


def review(bot, ago=0):
    return weekly.of_week(day(ago), bot.dataset).bots[0]


def summary(bot):
    return sizes.summary(standings.of_problem(bot.dataset, bot.problem))


@pytest.mark.parametrize(("change", "after"), [(change_judge, 2), (redefine, 20), (stop, 2)])
def test_a_past_week_keeps_its_fix_and_the_problem_its_size(bot, change, after):
    bot.answer(8, 20, 300)
    bot.ship(7)
    bot.answer(7, after, 300)
    then, size = review(bot, 7), summary(bot)
    change(bot)
    now = review(bot, 7)
    assert then.fixes[0].verdict == ("fixed" if after == 2 else "no change")
    assert (now.fixes, now.state, now.decisions) == (then.fixes, then.state, then.decisions)
    assert summary(bot) == (f"{size} It is no longer watched." if change is stop else size)
    (link,) = problem_metrics.of_dataset(bot.dataset.id)
    assert (link.problem, link.monitor_id is None) == ("Rude", change is stop)


def test_a_few_answers_are_no_headline_and_replace_no_figure(bot):
    assert summary(bot) == "Not measured yet. It is tracked, and no recent answer is judged."
    bot.answer(2, 20, 10)
    found = review(bot)
    assert found.problems[0].size == "Too few answers to tell its share: found among 10 answers judged."
    assert ("%" in found.headline, found.problems[0].share, found.decisions) == (False, None, [])
    bot.answer(2, 20, 100)
    change_judge(bot)
    bot.answer(1, 30, 10)
    assert "affects 20% of answers" in review(bot).state
    bot.answer(1, 30, 20)
    assert "affects 30% of answers" in review(bot).state


def test_a_return_has_one_figure(bot):
    bot.answer(5, 20, 300)
    bot.ship(4)
    bot.answer(4, 0, 150)
    assert (bot.look().verdict, summary(bot)) == ("fixed", "None found among 150 answers judged since the fix.")
    bot.answer(2, 30, 100)
    assert bot.look().verdict == "back again"
    bot.answer(1, 20, 100)
    assert outcome(bot.look()) == "Back again: 25% of answers, against 20% before the fix"
    assert summary(bot) == "25% of answers since it came back on 17 Mar: about 50 of 200."
    assert review(bot).problems[0].size.endswith("about 50 of 200. It was 20% before the fix.")


def test_a_fixed_problem_whose_return_would_go_unseen_needs_a_decision(bot):
    bot.answer(30, 20, 300)
    bot.ship(29)
    bot.answer(29, 2, 150)
    bot.look()
    db.run("DELETE FROM run_items")  # their scores were stored directly
    change_judge(bot)
    bot.answer(1, 20, 40)
    assert (outcome(bot.look()), "unseen" in caveat(bot.look())) == ("Fixed: 20% to 2%", True)
    assert titles()[1:] == ["bot: the fixed problem 'Rude' is not watched"]
    assert ([each.kind for each in review(bot).decisions], review(bot, 29).decisions) == (["unwatched"], [])
    assert missing(tracking.offer(bot.dataset, bot.problem).gaps).startswith(
        "Its present judge and definition have scored no answer from before the fix and only 40 answers since the fix."
    )


def test_a_past_result_on_many_answers_is_read_once_until_the_fix_changes(bot, monkeypatch):
    bot.answer(8, 20)
    bot.ship(7)
    bot.answer(7, 20)
    bot.look()
    monkeypatch.setattr(fixes, "MANY_ANSWERS", 100)
    monkeypatch.setattr(fixes, "FRESH", timedelta(days=365_000))
    (first,) = fixes.results(bot.dataset, day(3))
    assert fixes.results(bot.dataset, day(3))[0] is first
    fixes.correct(bot.problem, "analyst", "Another note")
    assert fixes.results(bot.dataset, day(3))[0].note == "Another note"


def test_answers_that_wait_are_counted(bot):
    build.send({"input": "New", "output": "-"}, dataset="bot")
    assert tracking.state(bot.dataset, bot.problem).waiting_new == 1


def test_the_second_of_two_people_is_told_and_changes_nothing(bot):
    bot.ship(3)
    seen = bot.look()
    with fixes.as_seen(bot.problem, seen):
        fixes.correct(bot.problem, "ann", "Hers")
    for stale in (seen, None):
        with pytest.raises(ConflictError, match=r"Someone was first.*Hers"), fixes.as_seen(bot.problem, stale):
            fixes.ship(bot.problem, "bob", "His", datetime.combine(day(1), time(), UTC))
    assert bot.look().note == "Hers"
