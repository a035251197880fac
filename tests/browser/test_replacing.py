"""A stricter judge takes over, and the trend goes on."""

from datetime import UTC, datetime, time, timedelta

import pytest

from judgeforge_core.domain.judges import Judge
from judgeforge_core.services.lab.replacing import switching, trials
from judgeforge_core.services.runs import monitors
from judgeforge_core.settings import today
from tests import build
from tests.processes import until
from tests.services.runs import live

DAYS, A_DAY = 20, 50


def send(first, days, broken=0):
    """Each answer says how hard it is to pass, from 0 to 99. The first `broken` of a day pass no judge."""
    build.send(
        *(
            {"id": f"{day}-{n}", "input": f"Day {day}, question {n}, at {99 if n < broken else (2 * n + day % 2)}"}
            | {"output": "a", "created_at": first + timedelta(days=day)}
            for day in days
            for n in range(A_DAY)
        )
    )
    until(lambda: not live.backlog(), about="for the worker")


@pytest.mark.slow
def test_a_stricter_judge_shows_no_change_and_a_later_fall_is_found(app, provider):
    provider.answer = lambda asked: live.number(asked) < (81 if asked.model == "strict" else 94)
    build.judge(provider, max_in_flight=32, **live.A_CENT)
    live.watch(daily_cost=100)
    first = datetime.combine(today() - timedelta(days=DAYS), time(12), UTC)
    send(first, range(12))

    app.open("monitors", dataset="live").follow("Replace a judge")
    app.type("Model", "strict").type("$ for a million tokens in", "50").type("$ for a million tokens out", "0")
    app.press("Make it the candidate").sees("300 items, 300 model calls").press("Try it")
    app.sees("strict is stricter than model", "The trend will step by -1", "would pin it to 2 points", "It saves 50%")
    live.edit(Judge, "strict", model="other")
    app.press("Switch and bridge").sees("Nothing was switched")
    live.edit(Judge, "strict", model="strict")
    app.turn_to("monitors", dataset="live", view="Replace a judge")
    app.press("Switch and bridge").sees("The trend of correct is bridged", "Undo the switch")

    switch = trials.standing_switch(monitors.listing()[0])
    switching.undo(switch)
    app.press("Undo the switch").sees("Meanwhile this monitor was moved from strict to model")
    switching.switch(switch, "bridge")

    send(first, range(12, 17))
    app.turn_to("monitors", dataset="live", view="Replace a judge")
    app.follow("See the trend").sees("No lasting change shows", "strict took over from model")

    send(first, range(17, 20), broken=20)
    app.turn_to("drift", dataset="live", days="30").sees("correct fell from 81")
