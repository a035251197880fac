"""The top of the overview: a bot's line, and what to do."""

from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.problems import Description
from judgeforge_core.services.catalog import datasets, explorer
from judgeforge_core.services.data import erasing
from judgeforge_core.services.monitoring import attention, markers, score_news
from judgeforge_core.services.monitoring.problems import board
from judgeforge_core.settings import today
from tests import build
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

    board.create(bot, Description(name="Rude"), "analyst")
    assert now().line.endswith("'Rude' is open, and its size is not known.")
    assert [step.link.page for step in now().steps] == ["problems"]
