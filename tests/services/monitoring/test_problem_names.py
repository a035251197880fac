"""How the Overview, Drift, alerts and the weekly review tell of problems and fixes. All data is simulated."""

from datetime import date

from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.periods import Period, day_name
from judgeforge_core.services.catalog import lookup
from judgeforge_core.services.monitoring import attention, drift, markers, overview
from judgeforge_core.services.monitoring.problem_names import ProblemNames
from judgeforge_core.services.monitoring.problems import fixes, tracking
from judgeforge_core.services.review import labelling
from judgeforge_core.services.runs import monitors
from judgeforge_core.settings import today
from judgeforge_core.store.postgres import db
from tests import build
from tests.services.monitoring import noticing
from tests.services.monitoring.problems.test_fixes import Bot, titles
from tests.services.monitoring.problems.test_fixes import day as ago
from tests.services.monitoring.problems.test_weekly import WEEK, make, noon, review, track
from tests.services.monitoring.streams import add_ratings, day, rated, today_is, traffic


def rename(problem_id, name):
    db.run("UPDATE problems SET name = %(name)s WHERE id = %(id)s", name=name, id=problem_id)


def fixed_bot(provider, before, after, last):
    build.judge(provider)
    bot = Bot()
    db.run("UPDATE problems SET created_at = %(at)s", at=noon(day(0)))
    for n in range(last + 14, last - 1, -1):
        bot.answer(n, before if n > last + 4 else after, 60)
    bot.ship(last + 4)
    assert bot.look().verdict == "fixed"
    return bot


def test_a_fall_is_blamed_only_on_what_was_shipped_by_its_start_and_names_it(database):
    build.metric()
    items = traffic([20] * 21)
    bot = build.items(items, "bot")
    add_ratings(rated(items, lambda n, place: place < (18 if n < 15 else 11)))
    start, problem = review().events[0].start, make(bot, "Invents things")
    fixes.ship(problem, "analyst", 'A "new" prompt', day(17))
    markers.add_release_note(bot, day(16), "New index")
    assert (start, [each.kind for each in review().decisions]) == (day(15), ["unexplained"])
    fixes.correct(problem, "analyst", when=day(14))
    assert 'after a release (Fix for Invents things: A "new" prompt).' in review().decisions[0].text
    rename(problem.id, "Makes\\things up")
    assert "(Fix for Makes\\things up: A" in review().decisions[0].text
    stored = db.value("SELECT content::text FROM reports")
    assert "things" not in stored and "prompt" not in stored


def test_a_fall_at_its_fix_is_good_news_told_once_also_after_tracking_stops(database, provider):
    with today_is(day(20)):
        bot = fixed_bot(provider, 30, 5, last=1)
        build.metric()
        good = {f"i{n}": n % 60 >= (18 if n < 600 else 3) for n in range(bot.sent)}
        build.ratings(good, "bot", rater="other", rater_kind="judge")
        (monitor,) = monitors.listing(bot.dataset)
        assert [each.problem for each in ProblemNames.of(bot.dataset).on_monitor(monitor.id)] == ["Rude"]
        tracking.untrack(bot.problem, "analyst")
        assert not ProblemNames.of(bot.dataset).on_monitor(monitor.id)
        rename(bot.id, "Curt")
        said = f"'Curt' fell from 30% to 5% on {day_name(ago(5))}, when its fix was shipped."
        assert drift.History(bot.dataset).headline() == f"{said} With it, correct went from 70.0% to 95.0%."
        headline = overview.summarise(bot.dataset, Period.ending(today(), 7)).headline
        assert headline.startswith(said) and "rude" not in headline
        noticing.notice_drift()
        assert titles() == ["bot: the problem 'Rude' is fixed"]
        found = review()
        assert [each.verdict for each in found.fixes] == ["fixed"]
        assert [each.what for each in found.events] == [
            f"correct rose from 70.0% to 95.0% on {day_name(ago(5))}, when the fix for 'Curt' was shipped."
        ]


def test_a_clear_rise_that_is_no_return_gets_an_alert(database, provider):
    with today_is(day(40)):
        bot = fixed_bot(provider, 80, 0, last=12)
        for n in range(11, 0, -1):
            bot.answer(n, 0 if n > 4 else 15, 60)
        noticing.notice_drift()
        assert bot.look().verdict == "fixed"
        assert [title.partition(" on ")[0] for title in titles()[1:]] == ["bot: 'Rude' rose from 0% to 15%"]


def test_the_trust_line_names_the_problem_and_its_link_leads_to_labels_that_count(database):
    items = traffic([10] * 28)
    bot = build.items(items, "bot")
    problem = make(bot, "Rude")
    track(problem, lambda _, place: place < 3, items)
    assert review().trust.sentence.endswith("recent answers for 'Rude'.")
    rename(problem.id, "Curt")
    trust = review().trust
    assert trust.sentence.endswith("recent answers for 'Curt'.")
    assert ProblemNames.of(bot).name_for(lookup.stored(Metric, f"has-{problem.id}")) == "Curt"
    assert "The largest open problem is 'Curt', in 30% of answers" in attention.of_bot(bot, WEEK, []).line
    link = trust.to_label
    period = Period(date.fromisoformat(link["from"]), date.fromisoformat(link["to"]))
    assert period == Period(day(0), WEEK.last)
    desk = labelling.LabellingQueue(bot, lookup.stored(Metric, link["metric"]), link["lane"], "simulated")
    labelling.fill(desk, 5, 0, period)
    while found := desk.next():
        desk.label(*found, True)
    assert review().trust.checks[0].labelled == 5
