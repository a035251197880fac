"""A form keeps its draft, and a conflict is said."""

import pytest
from playwright.sync_api import expect

from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.rubrics import Rubric
from judgeforge_core.services.catalog import explorer, lookup
from judgeforge_core.services.data import ingest
from judgeforge_core.services.runs import monitors
from tests import build
from tests.services.lab.scripted import experiment, golden, variant
from tests.services.runs.live import edit, watch

pytestmark = pytest.mark.slow


def holds(app, label, value):
    expect(app.main.get_by_label(label, exact=True).locator("visible=true").first).to_have_value(value)


def test_a_definition_outlives_a_mistake_another_dataset_and_another_page(app, provider):
    build.judge(provider)
    build.items(1, "other")
    watch(rubric="default")
    app.open("metrics", metric="+").type("Name", "tone").type("Instructions for the judge", "Is it brief?")
    app.choose("Type", "One of several").choose("Categories", "short").choose("Categories", "long")
    app.choose("Those that count as good", "short").choose("Dataset", "other")
    app.sees("will judge it from their next item on", "live: default by model")

    app.turn_to("judges", judge="+").choose("Provider", "OpenAI-compatible").type("Name", "second")
    app.type("Address", provider.url.removeprefix("http://")).sees("Address: must be an address that starts with")
    app.choose("Model", "typed-in").type("API key", "sk-made-up")

    app.turn_to("metrics").press("Save").sees("There is already a metric named 'tone'")
    app.type("Name", "brief").press("Save").sees("brief joined the rubric default", "live: default by model")
    saved = lookup.stored(Metric, "brief").spec
    assert (saved.judge_instructions, saved.categories, saved.good) == ("Is it brief?", ("short", "long"), ("short",))

    app.choose("Metric", "New metric")
    holds(app, "Instructions for the judge", "")
    app.main.get_by_label("Instructions for the judge").fill("Typed just before the click")
    for page in ("FAQ", "Metrics"):
        app.go_by_sidebar(page)
        expect(app.main.locator("h1")).to_have_text([page])
        app.settle()
    holds(app, "Instructions for the judge", "Typed just before the click")
    app.type("Name", "aside").main.get_by_text("Add it to the default rubric").click()
    app.sees("No monitor judges it").press("Save").sees("Saved version 1 of aside")
    assert lookup.stored(Rubric, "default").spec.metrics[-1].metric == "brief"

    app.turn_to("judges").type("Address", provider.url).press("Save").sees("Saved version 1 of second")
    app.sees("Using the stored key")
    assert lookup.stored(Judge, "second").spec.model == "typed-in"

    app.turn_to("metrics", rubric="default").type("Weight of tone", "3").type("Floor of safety", "1").turn_to("faq")
    edit(Rubric, "default", description="Theirs")
    app.turn_to("metrics").sees("+description: Theirs").press("Save mine on top").sees("Saved version")
    rubric = lookup.stored(Rubric, "default").spec
    assert (rubric.description, rubric.metrics[4].weight, rubric.metrics[5].floor) == ("Theirs", 3, 1)


def test_the_second_editor_of_an_item_or_monitor_is_told_and_undoes_nothing(app, provider):
    build.judge(provider)
    build.metric()
    dataset = golden(8)
    variant("taken")
    app.open("lab").unfold("New variant").type("Name of the variant", "taken").type("Instructions", "Mine")
    app.turn_to("explorer", item="i0").unfold("Edit the reference or context").type("Reference", "Mine")
    ingest.edit(dataset, "i0", context="Theirs")
    app.press("Save").sees("Nothing was overwritten", "+context: Theirs")
    app.turn_to("explorer").follow("Your edit of i0").press("Save mine on top").sees("Saved as a new revision")
    item = explorer.item(dataset, "i0").item
    assert (item.reference, item.context_text) == ("Mine", "Theirs")

    edit(Judge, "model", model="newer")
    app.turn_to("lab").press("Add the variant").sees("already has a variant 'taken'")
    app.type("Name of the variant", "free").press("Add the variant").sees("Added free")
    added = experiment().variants()[-1].spec
    assert (added.instructions, added.model) == ({"correct": "Mine"}, "newer")

    opened = watch(sample=0.07, where={"Topic": "Billing; refunds"})
    app.turn_to("monitors", dataset="live").unfold("Edit").type("Calls a day, at most", "77")
    monitors.save(opened.spec.changed(daily_cost=3))
    app.press("Save").sees("Nothing was overwritten", "+daily_cost: 3")
    app.turn_to("faq").turn_to("monitors", dataset="live").press("Save mine on top").sees("The monitor is saved")
    assert [each.spec for each in monitors.listing()] == [opened.spec.changed(daily_calls=77, daily_cost=3)]

    app.unfold("Edit").type("Calls a day, at most", "78")
    monitors.remove(opened)
    app.press("Save").sees("Someone removed the monitor").press("Save as a new monitor").sees("of 78 calls")
    app.unfold("Edit").press("Remove").sees("Remove the monitor live: one by model?")
    assert len(monitors.listing()) == 1
    app.press("Yes, remove it").sees("The monitor has stopped")
    assert monitors.listing() == []
