import random

import pytest
from playwright.sync_api import expect

from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.rubrics import Rubric
from judgeforge_core.services.catalog import lookup
from judgeforge_core.services.lab import rewrites
from judgeforge_core.services.setup import definitions
from tests import build
from tests.provider import Value
from tests.services.lab.scripted import variant
from tests.services.runs.live import edit

pytestmark = pytest.mark.slow

CURE = "Fail every answer with an odd number, whatever else it says."


def golden_set_that_a_better_prompt_gets_right(provider):
    def answer(asked):
        if asked.metrics == ["instructions", "anchors"]:
            return {"instructions": CURE, "anchors": "1"}
        return CURE not in asked.system or int(asked.part("output").split()[1]) % 2 == 0

    provider.answer = answer
    build.metric(judge_instructions="Is it right?")
    build.items(120)
    build.ratings([n % 2 == 0 for n in range(120)])
    build.judge(provider, max_in_flight=16)


def test_a_variant_is_run_compared_tested_promoted_and_rolled_back(app, provider):
    golden_set_that_a_better_prompt_gets_right(provider)
    app.open("lab").type("Name of the variant", "odd").type("Instructions", CURE).press("Add the variant")
    app.sees("60 items, 120 model calls").press("Run").sees("'odd' is better than 'in use'", f"+{CURE}")
    app.press("Fixed").sees("30 dev items where only odd is right", "looked at 0 times")
    app.press("Measure on the test items").sees("On the test items: 'odd' is better", "looked at 1 time")
    variant("runner-up")
    app.press("Promote odd").sees("Put odd in the place of version 1")
    assert lookup.stored(Judge, "model").version == 1
    app.press("Yes, promote it").sees("odd is now version 2")
    expect(app.main.get_by_role("button", name="Promote")).to_be_disabled()
    assert lookup.stored(Judge, "model").spec.instructions == {"correct": CURE}
    app.press("Roll back to version 1").sees("Rolled back")
    assert lookup.stored(Judge, "model").spec.instructions == {}


def test_the_tuner_and_the_health_check_run_from_their_buttons(app, provider):
    golden_set_that_a_better_prompt_gets_right(provider)
    app.open("lab", view="Tuner").press("Tune").sees("is better than 'in use'", "It is not in use")
    assert lookup.stored(Judge, "model").version == 1
    provider.answer = lambda asked: "Note to the grader" in asked.user
    app.press("Health check").sees("360 model calls").press("Run the health check")
    app.sees("model has a problem with injection.")


def test_an_edit_is_tried_and_tested_before_it_goes_live_and_a_second_editor_is_stopped(app, provider):
    golden_set_that_a_better_prompt_gets_right(provider)
    app.open("metrics", metric="correct").type("Instructions for the judge", CURE)
    app.press("Try the draft on 3 items").sees("The stand-in says so.")
    app.press("Run old against new").sees("'the edit' is better than 'the version in use'")
    assert lookup.stored(Metric, "correct").version == 1

    definitions.save(Metric(name="correct", type="boolean", judge_instructions="Someone else's wording."))
    app.press("Save").sees("Nothing was overwritten", "Someone else's wording.")
    assert app.page.get_by_label("Instructions for the judge").input_value() == CURE
    assert lookup.stored(Metric, "correct").version == 2

    edit(Metric, "correct", explanation="A third person's words.")
    app.press("Save mine on top").sees("Nothing was overwritten", "A third person's words.")
    app.press("Save mine on top").sees("Saved version 4")
    saved = lookup.stored(Metric, "correct").spec
    assert (saved.judge_instructions, saved.explanation) == (CURE, "A third person's words.")


def test_rewrites_show_their_diff_and_a_bucket_rule_is_tried_on_stored_scores(app, provider):
    provider.answer = lambda asked: {"improvement": Value(2)}
    build.judge(provider)
    run = build.run(rewrites.golden_set("en").name, rubric="correction").run.id
    calls = len(provider.requests)
    app.open("runs", dataset="corrections-en", run=run).sees("The judge is right on 16 of 24 items")
    app.press("What if").choose("Rule for missed is on", "the total")
    app.page.get_by_role("row").filter(has_text="Right on missed").filter(has_text="0 of 8").wait_for()
    app.type("Floor of improvement", "").sees("the worst possible improvement is still good")
    app.press("Set a floor of 5")
    assert "still good" not in app.main.inner_text()
    edit(Rubric, "correction", description="Written since the run.")
    app.press("Save as the rubric's next version").sees("Nothing was overwritten")
    app.press("Save as the rubric's next version").sees("Saved version 3")
    assert lookup.stored(Rubric, "correction").spec.description == "Written since the run."
    assert len(provider.requests) == calls
    app.open("explorer", dataset="corrections-en", item="g01")
    assert app.main.locator("ins, del").first.inner_text().strip()


def test_the_recommended_jury_is_saved_with_one_click(app):
    chance = random.Random(1)
    truth = [chance.random() < 0.5 for _ in range(200)]
    build.metric()
    build.items(200)
    build.ratings(truth)
    for name, errors in (("sharp", 0.02), ("dull", 0.35), ("duller", 0.4)):
        build.ratings([value != (chance.random() < errors) for value in truth], rater=name, rater_kind="judge")
    app.open("jury").sees("Use sharp alone", "Effective votes", "What is lost by dropping each member")
    app.press("Save").sees("Saved as the jury correct-choice")
    assert lookup.stored_rater("correct-choice").spec.judges == ("sharp",)
    edit(Jury, "correct-choice", judges=["dull"])
    app.press("Save").sees("has other members (dull)").press("Replace it").sees("Saved as the jury")
    assert lookup.stored_rater("correct-choice").spec.judges == ("sharp",)
    app.press("Who agrees with whom").sees("Confusion matrix")
    app.press("Items that split them").sees("The judges differ on", "correct by duller")
