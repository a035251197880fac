"""What was measured stays when a problem's judge, definition or tracking changes. The scores are simulated."""

from datetime import UTC, datetime, time, timedelta

import pytest

from judgeforge_core.domain.errors import ConflictError
from judgeforge_core.domain.periods import Period
from judgeforge_core.services.monitoring import alert_delivery, attention, drift, weekly
from judgeforge_core.services.monitoring.problems import board, fixes, standings, tracking
from judgeforge_core.services.monitoring.problems.sentences import board as sizes
from judgeforge_core.services.monitoring.problems.sentences.fixes import caveat, outcome
from judgeforge_core.services.monitoring.problems.sentences.tracking import missing
from judgeforge_core.services.runs import monitors
from judgeforge_core.settings import today
from judgeforge_core.store import problem_metrics
from judgeforge_core.store.postgres import db
from tests import build
from tests.services.monitoring import noticing, streams
from tests.services.monitoring.problems.test_fixes import Bot, day, titles
from tests.services.monitoring.test_bridging import bridge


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
    assert attention.of_bot(bot.dataset, Period.ending(today(), 7), []).line.endswith(
        "'Rude' is open, and its size is not known."
    )
    bot.answer(2, 20, 100)
    change_judge(bot)
    bot.answer(1, 30, 10)
    assert "affects 20% of answers" in review(bot).state
    bot.answer(1, 30, 20)
    assert "affects 30% of answers" in review(bot).state


def test_a_new_judges_day_does_not_pass_for_the_week(bot):
    bot.answer(2, 40)
    change_judge(bot)
    bot.answer(0, 0, 40)
    found = review(bot)
    assert summary(bot) == "None found among 40 answers judged, 19 Mar 2025."
    assert (found.problems, found.problems_note) == ([], "1 open problem was found in no answer.")
    bot.answer(0, 100, 10)
    assert summary(bot) == "20% of answers: about 10 of 50, 19 Mar 2025."
    assert "affects 20% of answers (19 Mar 2025)." in review(bot).state


def test_a_share_since_a_fix_is_not_scaled_to_days_after_tracking_stopped(bot):
    bot.answer(3, 20)
    bot.ship(2)
    bot.answer(2, 50)
    stop(bot)
    build.send({"input": "New", "output": "-", "created_at": f"{day(0)}T12:00:00Z"}, dataset="bot")
    (line,) = review(bot).problems
    assert (line.answers, line.last_day) == (100, day(2))


@pytest.mark.parametrize("drift_is_first", [True, False])
def test_a_fix_that_does_harm_leads_the_review_and_has_one_alert(bot, drift_is_first):
    for ago in range(14, 4, -1):
        bot.answer(ago, 10, 40)
    bot.ship(4)
    for ago in range(4, 0, -1):
        bot.answer(ago, 60, 40)
    assert [event.is_bad_news for event in drift.History(bot.dataset).events] == [True]
    steps = [noticing.notice_drift, noticing.notice_incidents, bot.look]
    for step in 2 * (steps if drift_is_first else steps[::-1]):
        step()
    assert titles() == ["bot: the problem 'Rude' got worse after its fix"]
    found = review(bot)
    for line in (found.state, found.headline):
        assert line.startswith("'Rude' got worse after its fix: 10% to 60%.") and "No other" not in line
    fixes.take_back(bot.problem, "analyst")
    noticing.notice_drift()
    assert len(titles()) == 1


def test_a_fall_that_two_judges_saw_is_one_event(bot):
    for ago in range(15, 0, -1):
        bot.answer(ago, 40 if ago > 5 else 0, 40)
    bot.ship(5)
    change_judge(bot)
    said = {f"i{n}": n < 400 and n % 40 < 15 for n in range(40, bot.sent)}
    build.ratings(said, "bot", "rude", rater="other", rater_kind="judge")
    (event,) = drift.History(bot.dataset).events
    assert len({sign.series.rater.name for sign in event.signs}) == 2
    assert event.what.count("fell") == 1


@pytest.mark.parametrize("after", [2, 50])
def test_a_bridged_switch_on_the_day_of_a_fix_is_no_verdict_on_it(bot, after):
    for ago in range(14, 4, -1):
        bot.answer(ago, 20, 50)
    bot.ship(4)
    change_judge(bot)
    for ago in range(4, 0, -1):
        bot.answer(ago, after, 50)
    bridge("model", "other", 12, (after - 20) / 100, metric="rude")
    assert (bot.look().verdict, bot.problem.status) == ("not measured", "fix shipped")
    assert drift.History(bot.dataset).events == []
    assert [line.moved for line in review(bot).metrics] == [None]


def test_not_watched_is_sent_once_and_only_while_it_holds(bot, monkeypatch):
    sent = []
    monkeypatch.setattr(alert_delivery, "targets", lambda: ["json://127.0.0.1"])
    monkeypatch.setattr(alert_delivery, "_send", lambda url, title, text: sent.append(title))
    bot.answer(3, 30)
    bot.ship(2)
    bot.answer(2, 0)
    bot.look()
    db.run("DELETE FROM run_items")  # their scores were stored directly
    change_judge(bot)
    assert (bot.look().is_blind, len(titles())) == (True, 2)
    tracking.track(bot.dataset, bot.problem, "analyst")
    alert_delivery.deliver()
    assert (bot.look().is_blind, len(titles()), review(bot).decisions) == (True, 1, [])
    for name in ("Curt", "Short"):
        board.edit(bot.problem, bot.problem.description.changed(name=name, definition=f"It is {name}."), "analyst")
        bot.look()
        alert_delivery.deliver()
    assert sent == ["bot: the problem 'Rude' is fixed", "bot: the fixed problem 'Curt' is not watched"]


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
