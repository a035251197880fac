"""How it fails: from an empty view, through a stopped round, to problems with their shares."""

import asyncio
import threading

import pytest

from judgeforge_core.services.monitoring.problems import discovery
from tests import build
from tests.processes import until
from tests.services.monitoring.problems.scripted import Fault, Scripted, is_sorting

pytestmark = pytest.mark.slow

MARKUP = Fault("A **rude** <i>tone</i>", "It says <b>obviously</b>, :red[twice].", "Obviously")


def test_a_round_shows_its_cost_can_be_stopped_and_continued_and_lists_the_problems(app, provider):
    model, may_sort = Scripted(MARKUP), threading.Event()

    async def answer(asked):
        while is_sorting(asked) and not may_sort.is_set():
            await asyncio.sleep(0.05)
        return model(asked)

    provider.answer = answer
    build.judge(provider, "local", input_price=1, output_price=1)
    build.items(
        [{"id": f"i{n}", "input": "Why?", "output": "So." if n % 5 else "Obviously."} for n in range(20)], "bot"
    )
    app.open("problems", dataset="bot", view="How it fails").sees("no notes, failed answers or thumbs down")

    build.ratings([n % 5 > 0 for n in range(20)], "bot", "correctness", rater="earlier", rater_kind="judge")
    app.open("problems", dataset="bot", view="How it fails").sees("21 model calls; about $")
    assert not provider.asked
    app.press("Find problems").sees("0 of 20")
    until(lambda: provider.in_flight)
    app.press("Stop").sees("The round was stopped.")
    may_sort.set()
    until(lambda: discovery.get(1).done)  # the calls that were under way
    app.open("problems", dataset="bot", view="How it fails")
    app.press("Continue").sees("It sorted 20 answers", MARKUP.name, MARKUP.definition, "found among 20 answers")
    app.unfold("Every week: off").type("Most dollars a week", "2").press("Switch on").sees("200 calls and $2.00")
    app.page.set_viewport_size({"width": 1280, "height": 1300})
    app.unfold("Every week: on")
    app.is_free_of_errors()
