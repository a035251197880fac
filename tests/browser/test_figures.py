"""The pages give the commands' figures, and say what those stand on."""

import pytest
from playwright.sync_api import expect

from judgeforge_core import wording
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.selection import Selection
from judgeforge_core.settings import today
from tests import build
from tests.figures.marked import ON, item, labelled, reads_the_mark
from tests.services.lab.scripted import experiment, variant
from tests.services.monitoring.streams import add_ratings, day, rated, traffic
from tests.services.runs.live import BAD_KEY, edit, watch

pytestmark = pytest.mark.slow


def prepare(provider):
    build.metric(judge_instructions="Is it right?")
    provider.answer = reads_the_mark
    for name in ("model", "kind"):
        build.judge(provider, name)


def test_each_pages_headline_is_the_commands(app, provider, cli):
    prepare(provider)
    labelled(60, rater="gold")
    build.ratings([n % 3 == 0 for n in range(60)], rater="first")
    build.ratings([n % 3 == 0 for n in range(50)], rater="second")
    build.items([item(0, output="unreadable"), item(61, output=None)], replace_labelled=True)
    build.ratings({f"i{n}": n % 2 == 1 for n in range(1, 7)}, rater="gold")
    build.run(raters=["model"], selection=Selection(limit=50))
    run = build.run(raters=["kind"]).run.id
    first = Period.week_of(today()).before.before.before.first
    items = traffic([20] * 21, first=first)
    build.items(items, "bot")
    add_ratings(rated(items, lambda d, n: n < (18 if d < 15 else 8)))
    build.ratings({f"{d}-{n}": n < 7 for d in range(21) for n in range(d % 4, 20, 4)}, "bot", lane="audit")

    card = next(each for each in cli("agreement", *ON)["raters"] if each["name"] == "model")
    app.turn_to("runs", dataset="golden", judge="model").sees(card["conclusion"], f"{card['kappa']:.2f}")
    app.sees("Left out: 10 not judged.")
    app.turn_to("jury", dataset="golden").sees(cli("jury", *ON)["conclusion"])
    alpha = cli("agreement", *ON)["alpha"]
    app.turn_to("review", dataset="golden", metric="correct", view="Agreement between people").sees(f"{alpha:.2f}")
    gated = cli("gate", "--run", run, "--threshold", 0.5)["checks"][-1]["detail"]
    app.turn_to("score", dataset="golden").sees(gated.partition(" is ")[2].partition(";")[0])
    compared = cli("compare", "model", "kind", *ON, "--split", "dev")
    app.turn_to("lab", dataset="golden", judge="model").sees(f"From {compared['n']} items of golden (dev side)")

    (estimate,) = cli("estimate", "--dataset", "bot")["estimates"]
    (change,) = cli("drift", "--dataset", "bot")["changes"]
    app.turn_to("drift", dataset="bot").sees(change["summary"])
    app.unfold("Does the judge agree with people?")
    app.sees(estimate["conclusion"])
    app.turn_to("", dataset="bot", days="custom", to=day(20, first), **{"from": first})
    app.sees(wording.percent(estimate["raw"], 1), estimate["conclusion"])
    (bot,) = cli("report")["bots"]
    app.turn_to("weekly").sees(bot["state"], bot["trust"]["sentence"], bot["decisions"][0]["text"])
    expect(app.main.get_by_role("img", name="90% on")).to_be_visible()
    assert "kappa" not in app.main.inner_text().lower()
    app.unfold("The figures of bot")
    app.sees(bot["headline"], bot["metrics"][0]["this_week"], bot["metrics"][0]["corrected"])


def test_a_paused_or_failing_member_does_not_hide_the_others(app, provider):
    prepare(provider)
    labelled(30)
    for name in ("paused", "broken"):
        build.judge(provider, name)
    provider.answer = lambda asked: BAD_KEY if asked.model == "paused" else reads_the_mark(asked)
    run = build.run(raters=["model", "kind", "paused", "broken"]).run.id
    app.turn_to("jury", dataset="golden").sees("Use model alone", "paused is left out", "broken is left out. It failed")
    app.turn_to("runs", dataset="golden", run=run).sees("Waiting for paused", "on 100% of 30 answers")


def test_after_an_edit_no_page_passes_the_earlier_figures_off_as_the_present_ones(app, provider):
    prepare(provider)
    labelled(40)
    build.run()
    build.items([item(n) for n in range(5)], "sheet")
    build.run("sheet")
    app.turn_to("score", dataset="sheet").sees("was measured on correct: on golden against your reviewers, kappa 1.00")
    assert "not yet validated" not in app.main.inner_text()

    app.turn_to("lab", dataset="golden", judge="model").press("Measure on the test items").sees("(test side)")
    build.metric("polite")
    watch(rubric=build.rubric("both", "correct", "polite"))
    app.press("Tuner").press("Experiments").sees("Measure on the test items")
    expect(app.main).not_to_contain_text("(test side)")

    experiment().promote(variant())
    app.turn_to("runs", dataset="golden", judge="model").sees("These scores are from an earlier version")
    app.turn_to("jury", dataset="golden").sees("model is left out. Its scores are from an earlier version")
    edit(Judge, "model", model="kind")
    build.run("sheet")
    app.turn_to("score", dataset="sheet").sees("not yet validated")
    build.items([item(n, good=n > 0) for n in range(5)], "sheet")
    build.run("sheet", selection=Selection(limit=3))
    app.turn_to("").turn_to("score", dataset="sheet").sees("No run has judged all of this file")
    expect(app.main).not_to_contain_text("Download the scored sheet")


def test_a_rewording_is_confirmed_and_taken_back_on_the_metrics_page(app, provider):
    prepare(provider)
    labelled(40, "bot", lane="audit")
    build.run("bot")
    edit(Metric, "correct", judge_instructions="Is it correct?")
    app.turn_to("", dataset="bot").sees("correct was reworded").follow("Compare the wordings")
    app.sees("40 audit labels", "+judge_instructions: Is it correct?").press("The meaning is the same")
    app.turn_to("", dataset="bot").sees("People would say 50.0%")
    app.turn_to("metrics", metric="correct")
    app.unfold("Counted in the corrected rate: 40 audit labels given under the wording of version 1")
    app.press("Take the confirmation back").sees("no longer correct")
    app.turn_to("", dataset="bot").sees("correct was reworded")
