"""Levels, drift, the weekly review and the scored sheet, on traffic that is not tidy."""

import io
from datetime import date, timedelta

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.monitors import Monitor
from judgeforge_core.domain.periods import ALWAYS, Period, stray_days
from judgeforge_core.domain.rubrics import Rubric
from judgeforge_core.domain.selection import Selection
from judgeforge_core.services.analysis import levels, results, sheets
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.data import ingest, uploads
from judgeforge_core.services.monitoring import drift, overview
from judgeforge_core.services.runs import monitors, runs
from judgeforge_core.services.setup import definitions
from judgeforge_core.settings import today
from tests import build
from tests.figures.marked import item, left_out
from tests.provider import Value
from tests.services.monitoring.streams import add_ratings, day, rated, traffic
from tests.services.runs.live import edit, panel, work

pytestmark = pytest.mark.usefixtures("model")
FALL_WEEK = Period.week_of(day(14))


@pytest.fixture
def fallen(model):
    """A monitor has judged three weeks of 20 answers a day, which fell from 90% to 30% on the 16th day."""
    definitions.save_alone(Rubric.parse(name="one", metrics=["correct"]))
    monitors.save(Monitor(name="watch", rubric="one", judge="model"))
    marks = ["good" if n < (18 if d < 15 else 6) else "bad" for d in range(21) for n in range(20)]
    build.send(*(row | {"output": mark} for row, mark in zip(traffic([20] * 21), marks, strict=True)))
    work()
    return datasets.get("live")


@pytest.mark.parametrize("rater", [{"judge": "other"}, {"jury": "panel"}])
def test_a_judge_that_takes_over_does_not_hide_the_stretch_before(fallen, model, cli, rater):
    panel(model, ["model", "other"])
    monitors.save(Monitor(name="watch", rubric="one", **rater))
    build.send(item("new", created_at=f"{day(20)}T20:00Z"))
    work()
    (name,) = rater.values()

    history = drift.History(fallen)
    assert history.headline().startswith("correct fell from 90.0% to 30.")
    marks = [(m.day, m.text) for m in history.reported[0].markers if m.kind == "switch"]
    assert marks == [(day(20), f"{name} took over from model")]
    assert cli("drift", "--dataset", "live")["switches"] == [
        {"metric": "correct", "day": str(day(20)), "from": "model", "to": name}
    ]
    assert overview.summarise(fallen, FALL_WEEK).scored == 141
    (bot,) = cli("report", "--week", day(14))["bots"]
    assert [(line["judge"], line["moved"]) for line in bot["metrics"]] == [("model", "worse"), (name, None)]
    assert "fell from 90.0%" in bot["headline"] and "took over" in bot["headline"]
    assert bot["operations"]["Answers scored"] == "141"


def test_a_new_scale_does_not_hide_it_either(fallen, model):
    edit(Metric, "correct", type="numeric", min=1, max=5, step=1)
    model.answer = lambda _: 5
    build.send(item("new", created_at=f"{day(20)}T20:00Z"))
    work()
    assert drift.History(fallen).headline().startswith("correct fell")
    assert overview.summarise(fallen, FALL_WEEK).scored == 141


def test_a_second_opinion_on_the_same_items_is_no_stretch(fallen, model):
    build.judge(model, "kind")
    build.run("live", raters=["kind"], selection=Selection(limit=50))
    assert [watch.series.rater.name for watch in drift.History(fallen).reported] == ["model"]


def test_too_few_days_are_not_called_calm():
    items = traffic([30] * 3)
    bot = build.items(items, "bot")
    add_ratings(rated(items, lambda *_: True))
    assert drift.History(bot).headline().startswith("It is too early to tell")


def test_a_pair_counts_once(model, cli):
    build.metric("better", "pairwise")
    bot = build.items([item(n, output_b="other") for n in range(10)], "bot")

    def answer(asked):
        number = int(asked.part("input").split()[1])
        is_ab = asked.part("output_a") == "good"
        if number == 0 and is_ab:
            return "I cannot say."
        return Value("A" if is_ab or number < 4 else "B")

    model.answer = answer
    run = build.run("bot", metrics=["better"]).run
    (series,) = levels.series(bot, ALWAYS)
    level = series.level(ALWAYS)
    assert (level.n, level.failed, level.buckets) == (9, 1, {"A": 6, "tie": 3})
    assert level == results.of_run(run).levels["better"]
    ingest.edit(bot, "i9", output_b="replaced")
    assert levels.series(bot, ALWAYS)[0].level(ALWAYS).buckets == {"A": 5, "tie": 3}


@pytest.mark.parametrize(
    ("other", "thresholds"),
    [
        ({"type": "numeric", "min": 1, "max": 5}, {"poor_at": 1}),
        ({"type": "boolean"}, {"good_at": 0.8, "poor_at": 0.3}),
    ],
)
def test_the_best_grade_is_good_when_only_a_part_of_the_rubric_is_run(model, other, thresholds):
    build.metric("grade", "numeric", min=1, max=5)
    build.metric("other", **other)
    definitions.save_alone(Rubric.parse(name="two", metrics=["grade", "other"], **thresholds))
    model.answer = lambda asked: 5 if "good" in asked.part("output") else 1
    bot = build.items([item(0), item(1, good=False)], "bot")
    plan = Catalog().plan(["model"], rubric="two", metrics=["grade"])
    run = build.complete(runs.launch(bot, plan, wake=False)).run
    edit(Metric, "other", type="numeric", min=0, max=100)
    run = runs.get(run.id)
    totals = [result.total(run.plan.weighing) for result in results.of_run(run).items]
    assert [(total.verdict, total.partial) for total in totals] == [("good", True), ("poor", True)]


def test_the_backlog_of_a_stored_report_is_the_present_one(fallen, cli):
    def backlog():
        (bot,) = cli("report", "--week", day(0))["bots"]
        return bot["operations"]["Backlog"], any("items wait" in step for step in bot["next_steps"])

    build.send(item("waiting"))
    assert backlog() == ("1", True)
    work()
    assert backlog() == ("0", False)
    assert "- Backlog on " in cli("report", "--week", day(0), text=True)


@pytest.mark.parametrize("year", [1970, 2072])
def test_one_misdated_item_moves_no_period(fallen, cli, year):
    before = cli("drift", "--dataset", "live")
    build.send(item("stray", created_at=f"{year}-01-02T12:00Z"))
    work()
    assert levels.span(fallen) == Period(day(0), day(20))
    after = cli("drift", "--dataset", "live")
    assert left_out(after["series"][0]) == {"misdated": 1}
    for document in (before, after):
        del document["series"][0]["basis"]
    assert after == before


@given(st.lists(st.integers(0, 200), min_size=1, max_size=40), st.integers(0, 3000))
def test_traffic_without_long_gaps_has_no_stray_day(volumes, age):
    today = date(2027, 1, 1)
    counts = {today - timedelta(days=age + 7 * week): n + 1 for week, n in enumerate(volumes)}
    assert stray_days(counts, today) == set()
    assert stray_days(counts | {today: 1}, today) & {today} == set()


def test_a_score_of_a_replaced_answer_is_in_no_level_and_no_list_of_the_worst(cli):
    bot = build.items([item(0, good=False, topic="a"), item(1, topic="a"), item(2, output=None, topic="a")], "bot")
    build.run("bot")
    build.items([item(0, topic="a"), item(3, topic="a")], "bot")
    period = levels.span(bot)
    for segment in ("", "topic=a"):
        (state,) = overview.summarise(bot, period, segment).metrics
        assert (state.now.value, state.basis.n, state.basis.items) == (1, 1, 4)
        assert (state.basis.left_out.answer_replaced, state.basis.left_out.no_output) == (1, 1)
    assert cli("report", "--dataset", "bot", "--week", period.first)["bots"][0]["worst"] == []


def test_the_sheet_has_every_row_and_only_scores_of_the_texts_beside_them():
    build.items([item(n) for n in range(5)])
    whole, part = build.run().run, build.run(selection=Selection(limit=3)).run
    golden = datasets.get("golden")
    assert uploads.latest_file(golden).latest_run([part, whole]) == whole
    ingest.edit(golden, "i1", output="bad")
    assert uploads.latest_file(golden).latest_run([part, whole]) is None

    def cells(run):
        header, *rows = openpyxl.load_workbook(io.BytesIO(sheets.scored_sheet(run)))["Data"].values
        return [(row[header.index("output")], row[header.index("correct score")]) for row in rows]

    assert cells(part) == [("good", "pass")] * 3 + [("good", None)] * 2
    assert cells(build.run().run)[:2] == [("good", "pass"), ("bad", "fail")]


def test_a_member_that_gets_another_model_is_no_edit_of_its_jury(model):
    panel(model, "a")
    build.items(traffic([2]), "bot")
    build.run("bot", raters=["panel"])
    edit(Judge, "a", model="newer")
    bot = build.items(traffic([2, 2])[2:], "bot")
    build.run("bot", raters=["panel"])
    history = drift.History(bot)
    jury = next(one for one in history.series if one.rater.name == "panel")
    assert {marker.kind for marker in history.watch(jury).markers} == {"model"}


def test_a_judge_that_takes_over_and_only_fails_is_named_first(fallen, model, cli):
    build.judge(model, "broken")
    monitors.save(Monitor(name="watch", rubric="one", judge="broken"))
    build.send(*(item(n, created_at=f"{day(22)}T12:00Z") for n in range(10)))
    work()
    said = "broken has scored nothing on correct since 25 Mar: 10 judge errors."
    history = drift.History(fallen)
    assert history.headline().startswith(said)
    assert "no later change can show" in history.reported[0].sensitivity()
    assert said in overview.summarise(fallen, Period.week_of(day(22))).headline
    assert cli("report", "--week", day(22))["bots"][0]["headline"].startswith(said)
    assert [(each["judge"], each["errors"]) for each in cli("drift", "--dataset", "live")["stalls"]] == [("broken", 10)]


def test_a_switch_stays_marked_when_the_new_judge_scores_the_past_too(fallen, model):
    build.judge(model, "other")
    monitors.save(Monitor(name="watch", rubric="one", judge="other"))
    build.send(item("new", created_at=f"{day(21)}T12:00Z"))
    work()
    old, _ = overview.summarise(fallen, Period(day(20), day(21))).metrics
    assert (old.basis.left_out.other_judge, old.basis.left_out.not_judged) == (1, 0)
    build.run("live", raters=["other"])
    assert [(switch.day, str(switch)) for switch in drift.History(fallen).switches] == [
        (day(21), "other took over from model")
    ]


def test_a_member_does_not_speak_for_a_jury_that_could_not_decide(model):
    panel(model, "ab", strategies={"correct": "calibrated"})
    monitors.save(Monitor(name="watch", rubric=build.rubric("one", "correct"), jury="panel"))
    build.send(*(item(n) for n in range(10)))
    work()
    state = overview.summarise(datasets.get("live"), Period.ending(today(), 7))
    assert (state.scored, [each.series.rater.name for each in state.metrics]) == (0, ["panel"])


def test_a_third_judge_takes_over_from_the_second_alone(fallen, model):
    for number, name in ((21, "second"), (22, "third")):
        build.judge(model, name)
        monitors.save(Monitor(name="watch", rubric="one", judge=name))
        build.send(item(name, created_at=f"{day(number)}T12:00Z"))
        work()
    told = list(map(str, drift.History(fallen).switches))
    assert told == ["second took over from model", "third took over from second"]
