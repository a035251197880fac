"""The top of the overview: a bot's line, and what to do."""

from datetime import UTC, datetime, time, timedelta

from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.problems import Description
from judgeforge_core.services.catalog import datasets, explorer
from judgeforge_core.services.data import erasing
from judgeforge_core.services.monitoring import attention, markers, score_news, weekly
from judgeforge_core.services.monitoring.problems import board, fixes
from judgeforge_core.services.monitoring.sentences.attention import bots_in_brief
from judgeforge_core.settings import today
from tests import build
from tests.services.monitoring import streams
from tests.services.monitoring.test_events import day, traffic

WEEK = Period.ending(today(), 7)


def now():
    return attention.of_bot(datasets.get("live"), WEEK, [])


def test_a_fall_in_one_segment_is_told_until_it_is_mended_and_leads_to_its_chart(database):
    def passes(number, place):
        return 0.05 if number >= 15 and place % 25 == 4 else 0.92

    bot = traffic(passes, about=lambda number, place: {"shop": "outlet" if place % 25 == 4 else "main"})

    found = now()
    assert found.verdict == "got worse"
    assert found.line.startswith("In shop=outlet alone, correct fell")
    ((text, link),) = found.steps
    assert text.startswith("Nothing on record explains")
    assert (link.page, link.parameters["change"]) == ("drift", f"{day(15)}, shop=outlet")

    markers.add_release_note(bot, day(15), "New prices")
    assert now().steps[0].text.endswith("after a release (New prices). Decide whether to keep it.")
    long_known = attention.of_bot(bot, Period(today(), today()), [])
    assert long_known.line == found.line
    before = attention.of_bot(bot, Period.ending(day(14), 7), [])
    assert (before.verdict, before.line, before.steps) == ("nothing stands out", "No score changed clearly.", [])


def test_the_kept_news_follows_a_score_a_label_an_edit_and_a_deletion(database):
    build.metric()
    build.send(*({"id": f"i{n}", "input": f"Q{n}", "output": "A"} for n in range(4)))
    bot = datasets.get("live")
    assert now().verdict == "not measured"

    build.ratings([True] * 4, "live", rater="recorded", rater_kind="judge")
    assert now().line.startswith("4 scored")
    assert score_news.of_bot(bot, WEEK) is score_news.of_bot(bot, WEEK)

    build.ratings([True], "live", lane="audit")
    assert now().trust.checks[0].labelled == 1

    build.send({"id": "i1", "input": "Q1", "output": "Another answer"})
    assert now().line.startswith("3 scored")

    erasing.erase_item(explorer.item(bot, "i2"))
    assert now().line.startswith("2 scored")

    rude = board.create(bot, Description(name="Rude"), "analyst")
    assert now().line.endswith("'Rude' is open, and its size is not known.")
    assert [step.link.page for step in now().steps] == ["problems"]

    fixes.ship(rude, "analyst")
    assert now().line.endswith("A fix for it is shipped.")


def scored(days_ago, **passes):
    """Send one day's answers, with a list of verdicts for each metric."""
    at = datetime.combine(today() - timedelta(days=days_ago), time(), UTC)
    names = [f"{days_ago}-{n}" for n in range(max(map(len, passes.values())))]
    build.send(*({"id": name, "input": name, "output": "A", "created_at": at} for name in names))
    for metric, verdicts in passes.items():
        build.metric(metric)
        build.ratings(dict(zip(names, verdicts, strict=True)), "live", metric, "recorded", "judge")


def test_without_a_period_before_it_is_too_early_and_the_weakest_metric_is_named(database):
    scored(0, correct=[True] * 21, safe=[False] * 6 + [True] * 15)
    weakest = "The weakest, safe, is at 71.4% (pass rate) on 21 answers."
    assert (now().verdict, now().line) == ("too early", f"21 scored, with no period before to compare with. {weakest}")
    review = weekly.of_week(today())
    assert review.headline == "It is too early to tell for live."
    assert review.bots[0].state.endswith(weakest)
    assert bots_in_brief(troubled=0, unmeasured=0, early=1, better=0, in_all=2) == "It is too early to tell for 1 bot."


def test_one_bot_is_not_counted_as_one_of_one():
    assert bots_in_brief(troubled=1, unmeasured=0, early=0, better=0, in_all=1) == "The bot needs attention."
    assert bots_in_brief(troubled=0, unmeasured=0, early=0, better=0, in_all=1) == "Nothing stands out in the bot."


def test_a_handful_of_scores_before_is_no_evidence_of_calm(database):
    scored(7, correct=[True] * 2)
    scored(0, correct=[False] * 3 + [True] * 7)
    assert now().verdict == "too early"
    assert now().line == (
        "Too few answers were scored to compare with the period before. correct is at 70.0% (pass rate) on 10 answers."
    )
    assert weekly.of_week(today()).bots[0].state.startswith("Too few answers were scored to compare with the week")


def test_a_steady_metric_does_not_vouch_for_a_new_one(database):
    scored(7, correct=[True] * 40)
    scored(0, correct=[True] * 40, safe=[False, True] * 20)
    assert now().verdict == "too early"
    assert now().line.startswith("safe cannot be compared with the period before. safe is at 50.0%")


def test_a_clear_gain_is_called_one(database):
    for back in range(14):
        scored(back, correct=[back < 7] * 10)
    assert now().verdict == "got better"
    assert now().line.startswith("correct is better than in the period before.")


def test_the_version_that_came_with_a_gain_is_named(database):
    traffic(lambda number, _: 0.6 if number < 15 else 0.95, about=lambda number, _: {"bot": f"v{1 + (number >= 15)}"})
    assert now().verdict == "got better"
    for said in (now().line, weekly.of_week(day(15)).bots[0].state):
        assert "At that time the traffic went from bot=v1 to bot=v2." in said


def test_a_gain_that_an_edit_of_the_metric_made_is_not_the_bots(database):
    items = streams.traffic([20] * 24)
    build.items(items, "bot")
    for instructions, mine, passes in (("Be strict.", items[:280], 8), ("Be kind.", items[280:], 18)):
        build.metric(judge_instructions=instructions)
        streams.add_ratings(streams.rated(mine, lambda _, place, passes=passes: place < passes))
    found = attention.of_bot(datasets.get("bot"), Period(streams.day(14), streams.day(20)), [])
    assert found.verdict == "scoring changed"


def test_the_weekly_lead_names_the_worst_segment(database):
    bot = traffic(
        lambda number, place: 0.05 if number >= 15 and place % 4 == 0 else 0.95,
        about=lambda _, place: {"shop": f"s{place % 4}"},
    )
    assert "It is worst in shop=s0" in weekly.of_week(day(15), bot).bots[0].state
