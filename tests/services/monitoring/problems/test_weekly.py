"""The first screen of the weekly review. The traffic and the labels are simulated."""

import re
from datetime import UTC, datetime, time, timedelta

import pytest
from markdown_it import MarkdownIt

from judgeforge_core.domain.fixes import FixResult, Rate
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.problems import Description
from judgeforge_core.domain.report_lead import Trend, TrendPoint
from judgeforge_core.domain.reports import BotReport
from judgeforge_core.domain.selection import Selection
from judgeforge_core.files import trend_chart
from judgeforge_core.files.report import as_html, as_markdown
from judgeforge_core.services import links
from judgeforge_core.services.catalog import datasets, explorer, lookup
from judgeforge_core.services.data import erasing
from judgeforge_core.services.monitoring import alerts, markers, weekly
from judgeforge_core.services.monitoring.problems import board, fixes
from judgeforge_core.settings import today
from judgeforge_core.store import problems, samples
from judgeforge_core.store import reports as report_store
from judgeforge_core.store.postgres import db
from judgeforge_core.store.selection import choose
from tests import build
from tests.services.monitoring.monitored import monitor, work
from tests.services.monitoring.problems.test_fixes import Bot
from tests.services.monitoring.streams import add_ratings, day, rated, today_is, traffic
from tests.services.monitoring.test_report import MARKUP, Page, falling

WEEK = Period.week_of(day(14))


@pytest.fixture
def bot(database):
    """Three even weeks of 25 answers a day."""
    build.metric()
    items = [item | {"input": f"Question {item['id']}"} for item in traffic([25] * 21)]
    dataset = build.items(items, "bot")
    add_ratings(rated(items, lambda _, place: place < 22))
    return dataset


def noon(when):
    return datetime.combine(when, time(12), UTC)


def make(bot, name, owner="", on=None):
    problem = board.create(bot, Description(name=name, owner=owner), "analyst")
    if on:
        db.run("UPDATE problems SET created_at = %(at)s WHERE id = %(id)s", at=noon(on), id=problem.id)
    return problem


def set_status(problem, status, on):
    board.set_status(problem, status, "analyst")
    db.run(
        "UPDATE problem_entries SET written_at = %(at)s WHERE id = %(id)s",
        at=noon(on),
        id=board.history(problem)[-1].id,
    )


def sort(bot, week, a_day):
    """As a model would sort a week's answers. The first few of each day have a problem."""
    since, until = week.bounds(UTC)
    sample = samples.draw(
        bot.id, "sort", week, [samples.Part(choose(bot.id, Selection(since=since, until=until)), 999)]
    )
    asked, drawn = [each.id for each in a_day], [row.item_pk for row in samples.drawn([sample])]
    samples.cover(sample, asked)
    for stored in explorer.stored_items(drawn).values():
        if has := {each.id: "Seen." for each, n in a_day.items() if int(stored.item.id.split("-")[1]) < n}:
            problems.sort(stored, asked, has, "model", sample)
    samples.set_state(sample, drawn, "done")


def track(problem, value, items, dataset="bot"):
    name = f"has-{problem.id}"
    build.metric(name, higher_is_better=False)
    problems.set_metric(problem.id, lookup.stored(Metric, name).id)
    add_ratings(rated(items, value, name), dataset)


def review(week=WEEK):
    return weekly.of_week(week.first).bots[0]


def test_a_large_problem_is_not_all_is_well_at_any_door(bot, cli):
    assert cli("report", "--week", WEEK.first)["headline"] == "Nothing got measurably worse."
    assert (review().problems_link.parameters["view"], review().problems_note[:24]) == (
        "Read",
        "No problems are recorded",
    )
    invented, small, junk = (make(bot, name) for name in ("Invents a return period", "Too long", "Junk"))
    sort(bot, WEEK, {invented: 3, small: 1, junk: 5})
    board.dismiss(junk, "analyst")

    report = cli("report", "--week", WEEK.first)
    (found,) = report["bots"]
    said = "The largest problem, 'Invents a return period', affects 12% of answers."
    assert report["summary"].startswith(f"bot needs attention.\nbot: {said}")
    assert found["state"] == f"{said} No score changed clearly in 175 answers."
    assert [(each["name"], each["affected"]) for each in found["problems"]] == [(invented.name, 21), (small.name, 7)]
    (decision,) = found["decisions"]
    assert decision["kind"] == "no owner"
    assert decision["url"] == found["problems"][0]["url"] == links.url("problems", dataset="bot", problem=invented.id)
    assert "Nothing needs attention." not in found["next_steps"]
    with today_is(day(21)):
        alerts.notice_week()
    (alert,) = alerts.recent()
    assert said in alert.body and "Answer " not in alert.body
    for text in (cli("report", "--week", WEEK.first, "--format", each, text=True) for each in ("html", "markdown")):
        first_screen = text.partition("Appendix")[0]
        assert found["problems"][0]["example"]["output"] in first_screen
        assert not re.search("kappa|interval|anchors|n=", first_screen.partition("</style>")[2] or first_screen, re.I)


def test_no_text_of_a_problem_is_stored_and_a_deleted_example_is_gone(bot):
    sort(bot, WEEK, {make(bot, "Invents things"): 3})
    example = review().problems[0].example
    stored = db.value("SELECT content::text FROM reports")
    assert "Invents" not in stored and example.output not in stored
    erasing.erase_item(explorer.item(bot, example.item_id))
    assert review().problems[0].example.item_id != example.item_id


def test_a_past_week_has_its_own_problems_with_their_status_then(bot):
    early, late = make(bot, "early", on=day(1)), make(bot, "late")
    sort(bot, WEEK.before, {early: 3})
    set_status(early, "dismissed", day(16))
    sort(bot, WEEK, {late: 4})
    (then,) = review(WEEK.before).problems
    assert (then.name, then.status, review(WEEK.before).decisions) == ("early", "open", [])
    assert [each.name for each in review().problems] == ["late"]
    (later,) = review(Period.week_of(day(21))).problems
    assert later.size == "16% of answers, about 28 of 175, measured on 17 Mar to 23 Mar 2025 and not on this week."


def test_only_a_clear_change_is_up_or_down(bot):
    grows, wobbles = make(bot, "grows"), make(bot, "wobbles")
    sort(bot, WEEK.before, {grows: 1, wobbles: 2})
    sort(bot, WEEK, {grows: 6, wobbles: 2})
    assert [(each.direction, each.size.partition(". ")[2]) for each in review().problems] == [
        ("up", "Up from 4% the week before."),
        (None, "No clear change from 8% the week before."),
    ]


def test_a_tracked_problem_is_told_once(bot):
    assert not review().problems
    track(make(bot, "rude", "support team"), lambda n, place: place < (2 if n < 14 else 15), traffic([25] * 21))
    found = review()
    assert found.headline == (
        "The largest problem, 'rude', affects 60% of answers, up from 8%. No other change shows in 175 scored answers."
    )
    assert (found.events, found.decisions, len(found.problems[0].trend.points)) == ([], [], 21)
    assert int(found.problems[0].example.item_id.split("-")[1]) < 15


def test_fixes_are_told_and_those_that_failed_need_a_decision(bot, monkeypatch):
    verdicts = {"fixed": 0.04, "no change": 0.16, "back again": 0.15}
    made = {verdict: make(bot, verdict, "support team", on=day(0)) for verdict in verdicts}
    old = make(bot, "old", on=day(0))
    for problem in made.values():
        set_status(problem, "fix shipped", day(10))
    set_status(old, "fixed", day(3))
    results = [
        FixResult(
            problem_id=problem.id,
            shipped_at=noon(day(1 if problem is old else 10)),
            note="New prompt",
            verdict=verdict,
            before=Rate(share=0.17, interval=(0.1, 0.2), n=200),
            after=Rate(share=verdicts[verdict], interval=(0, 0.2), n=200),
        )
        for verdict, problem in [*made.items(), ("fixed", old)]
    ]
    monkeypatch.setattr(fixes, "results", lambda dataset, until: results)
    found = review()
    assert [each.verdict for each in found.fixes] == list(verdicts)
    assert [each.status for each in found.problems] == ["fix shipped", "back again"]
    assert [each.kind for each in found.decisions] == ["back again", "failed fix"]
    assert found.decisions[1].text.startswith("The fix for 'no change' has not clearly helped.")
    assert "'fixed' is fixed: 17% to 4%." in found.state


def test_the_running_week_tells_a_fix_that_was_shipped_and_found_fixed_today(database, provider):
    build.judge(provider)
    with today_is(day(16)):
        bot = Bot()
        for ago in (3, 2, 1):
            bot.answer(ago, 30)
        bot.ship(0, hour=9)
        bot.answer(0, 1, n=200)
        ahead = weekly.of_week(today())
        bot.look()
        report = weekly.of_week(today())
    (found,) = report.bots
    assert (report.finished, found.problems, ahead.bots[0].state) == (False, [], found.state)
    assert [(each.outcome, each.note) for each in found.fixes] == [("Fixed: 30% to 1%", "New prompt")]
    assert found.state.startswith("'Rude' is fixed: 30% to 1%.")


def test_a_dataset_with_problems_and_no_scores_is_a_bot_and_its_markup_stays_text(database):
    items = [item | {"input": MARKUP, "output": MARKUP} for item in traffic([25] * 7, first=WEEK.first)]
    bot = build.items(items, "logs")
    assert not weekly.of_week(WEEK.first).bots
    sort(bot, WEEK, {make(bot, "<img src=x> [a](b)", owner="<i>me</i>"): 1})
    report = weekly.of_week(WEEK.first)
    assert report.headline == "Nothing got measurably worse. 1 problem is still open."
    assert report.bots[0].trust is None
    for source in (as_html(report, links.url), MarkdownIt().render(as_markdown(report, links.url))):
        page = Page(source)
        assert not page.tags & {"script", "img", "i"}
        assert "<img src=x> [a](b)" in page.text and "Owner: <i>me</i>" in page.text


def test_the_judges_are_trusted_only_as_far_as_they_were_checked(bot):
    audited = [(n, place) for n in range(7, 10) for place in range(25)]
    assert review().trust.verdict == "not checked"
    build.ratings({f"{n}-{place}": place < 22 for n, place in audited}, "bot", lane="audit")
    [check] = review().trust.checks
    assert review().trust.sentence == (
        "Can the judges be trusted? Yes. They agree well with people on correct. "
        f"That goes by 75 audit labels on the answers of {Period(check.first_day, check.last_day)}."
    )
    assert review(WEEK.before.before).trust.verdict == "not checked"
    build.metric("polite")
    add_ratings(rated(traffic([25] * 21), lambda _, place: place % 2 == 0, "polite"))
    assert review().trust.verdict == "partly"
    build.ratings({f"{n}-{place}": place % 3 == 0 for n, place in audited}, "bot", "polite", lane="audit")
    assert (review().trust.verdict, [each.kind for each in review().decisions]) == ("no", ["judge"])


def test_a_models_labels_are_not_told_as_peoples(bot):
    labels = {f"{n}-{place}": place < 22 for n in range(7, 10) for place in range(25)}
    build.ratings(labels, "bot", lane="audit", rater="large", rater_kind="model")
    assert "They agree well with model-labelled answers on correct. That goes by 75 " in review().trust.sentence


def test_a_fall_is_unexplained_until_it_has_a_release_note(database):
    build.metric()
    items = traffic([20] * 21)
    bot = build.items(items, "bot")
    add_ratings(rated(items, falling))
    assert [each.kind for each in review().decisions] == ["unexplained"]
    fixes.ship(make(bot, "Invents things"), "analyst", "", day(15))
    assert "Fix for Invents things" in review().events[0].why
    assert "Invents" not in db.value("SELECT content::text FROM reports")
    markers.add_release_note(bot, day(15), "New index")
    (decision,) = review().decisions
    assert (decision.kind, "New index" in decision.text) == ("release", True)


def test_the_worst_answers_come_from_the_monitored_metrics(database, provider):
    judge, items = monitor(provider), traffic([4], first=today() - timedelta(days=7))
    build.send(*items)
    work(judge)
    build.metric("one-off")
    add_ratings(rated(items, lambda *_: False, "one-off"), "live")
    (found,) = weekly.of_week(weekly.last_full_week().first, datasets.get("live")).bots
    assert [line.metric for line in found.metrics] == ["correct", "one-off"]
    assert not [answer for answer in found.worst if "one-off" in answer.score]
    assert "correct" in found.trend.title


def test_a_report_stored_without_a_first_screen_opens(bot):
    new = review()
    content = report_store.stored_report(bot.id, WEEK.first).content
    released = ("dataset", "simulated", "headline", "changes", "metrics", "worst", "operations", "next_steps")
    old = {key: content[key] for key in released}
    assert BotReport.model_validate(old).headline == new.headline
    report_store.store_report(bot.id, WEEK.first, "an earlier method", old)
    assert review() == new


@pytest.mark.parametrize(
    ("values", "fields", "labels"),
    [
        ([1, 1], {}, ["80%", "90%", "100%"]),
        ([0, 0], {"from_zero": True}, ["0%", "1%", "2%"]),
        ([0.17, 0.04], {"from_zero": True}, ["0%", "10%", "20%"]),
        ([1.2, 4.9], {"scale": (1, 5)}, ["1", "3", "5"]),
    ],
)
def test_a_chart_has_dates_and_a_round_scale(values, fields, labels):
    points = [TrendPoint(day=day(14 + n), value=value, n=10) for n, value in enumerate(values)]
    svg = trend_chart.as_svg(Trend(title="", points=points, **fields), WEEK, 100)
    assert re.findall(">([^<]+)</text>", svg) == ["this week", *labels, "10 Mar", "17 Mar"]
