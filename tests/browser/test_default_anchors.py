import pytest

from judgeforge_core.services.runs import monitors
from tests import build

pytestmark = pytest.mark.slow


def test_the_monitors_page_prices_the_default_anchors_and_switches_them_off(app, provider):
    build.metric(judge_instructions="Is it right?")
    build.rubric("default", "correct")
    build.judge(provider)
    build.send(*({"input": f"Question {n}", "output": f"Answer {n}"} for n in range(3)))
    app.open("monitors", dataset="live").sees("Anchors: 50 from live", "Each day: 3 items, 3 model calls")
    app.press("Switch anchors off").sees("It has no anchors")
    assert [(each.origin, each.spec.anchors) for each in monitors.listing()] == [("default", None)]
