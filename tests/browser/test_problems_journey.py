"""From unlabelled answers to a weekly review that reports a fix. The answers are simulated, and the model scripted."""

import random
import re

import pytest
from playwright.sync_api import expect

from judgeforge_core.settings import today
from judgeforge_core.store.queue import ledger
from tests import build
from tests.processes import until
from tests.provider import Value
from tests.services.monitoring.problems.scripted import Fault, Scripted

pytestmark = pytest.mark.slow

PERIOD = Fault("Invented return period", "It promises a return period that the policy lacks.", "90 days", "#period")
RUDE = Fault("Rude *tone* of voice", "It talks down to the customer.", "Obviously", "#rude")
PASSED_ON = Fault("Passed on", "It sends the customer elsewhere without an answer.", "hotline", "#passed")
FAULTS = {PERIOD: 0.17, RUDE: 0.12, PASSED_ON: 0.1}


def send(name, count, shares):
    chance = random.Random(name)
    keywords, weights = [fault.keyword for fault in shares], list(shares.values())
    said = chance.choices([*keywords, "gladly"], [*weights, 1 - sum(weights)], k=count)
    rows = ({"id": f"{name}{n}", "input": f"Question {n}", "output": f"Well, {each}."} for n, each in enumerate(said))
    build.send(*rows, dataset="shop")


def wait_for_the_judge():
    until(lambda: not (ledger.pending_pairs() or ledger.leased_judges()), 120)


def note_each_fault_once(app):
    box, unseen = app.main.get_by_label("Note", exact=True), set(FAULTS)
    while unseen:
        expect(box).to_be_editable()
        expect(box).to_be_focused()
        shown = app.main.inner_text()
        for fault in [each for each in unseen if f"Well, {each.keyword}." in shown]:
            app.page.keyboard.type(f"Wrong {fault.complaint} ")
            unseen.remove(fault)
        app.page.keyboard.press("Enter")
        expect(app.main).not_to_contain_text(re.compile(re.search(r"Item old\d+", shown)[0] + r"(?!\d)"))
        app.settle()


def test_notes_lead_to_problems_a_fix_and_a_review_that_reports_it(app, provider):
    provider.answer = Scripted(*FAULTS, otherwise=lambda asked: Value(PERIOD.keyword in asked.part("output")))
    build.judge(provider)
    send("old", 2000, FAULTS)

    app.open("problems", dataset="shop").sees("No problem has been recorded").follow("Read 50 answers")
    app.press("Draw a sample")
    note_each_fault_once(app)
    app.press("How it fails").press("Find problems").sees("It sorted", *(fault.name for fault in FAULTS))

    app.press("Problems").sees("3 problems are open", "sorted by a model").follow(PERIOD.name)
    app.press("Has it").sees("1 confirmed by people")
    app.unfold("Name, definition and owner").type("Owner", "Search team").press("Save").sees("gave it to Search team")
    app.press("Track this").sees("Tracked as the metric invented_return_period")
    wait_for_the_judge()
    app.press("Fix shipped").type("What was changed", "The policy is in the prompt").press("Mark it as shipped")
    app.sees("Too early")
    send("new", 200, FAULTS | {PERIOD: 0.01})
    wait_for_the_judge()

    app.turn_to("weekly", week=today()).sees("shop needs attention", RUDE.name, "The policy is in the prompt")
    fixed = re.compile(r"Fixed: [12]\d% to [0-3](\.\d)?%")
    expect(app.main).to_contain_text(fixed)
    assert fixed.search(app.download("Download HTML").read_text())
    app.follow("All problems").unfold("Fixed (1)").follow(PERIOD.name).sees("found it fixed", "since the fix")
    app.is_free_of_errors()
