"""From a typed system prompt to the comparison."""

import pytest

from judgeforge_core.services.lab.tries import lifecycle
from tests import build
from tests.provider import Http, Text


@pytest.mark.slow
def test_a_typed_prompt_becomes_a_judged_version(app, provider):
    build.rubric("whole", build.metric().name)
    build.judge(provider, input_price=1, output_price=2)
    build.items(4)
    provider.answer = lambda asked: Http(401, "No")
    app.open("releases", view="Try a prompt", dataset="golden")
    app.type("System prompt", "Answer in *French*.").choose("Judge on", "Metric: correct")
    app.choose("Judge on", "Rubric: whole")
    app.sees("Answering: 4 calls to model, for about", "Judging: 4 items, 8 model calls")
    assert provider.requests == []
    app.press("Try it").sees("Stopped, which is no verdict on this version. The provider refuses the key.")
    provider.answer = lambda asked: asked.part("output") != "Non" if asked.names else Text("Non")
    app.press("Continue").sees("Finished: 4 of 4 questions answered.").is_free_of_errors()
    (made,) = lifecycle.recent(None)
    assert (made.name, made.request.system_prompt) == ("golden try 1", "Answer in *French*.")
    assert (made.request.rubric, made.request.metrics) == ("whole", ())
    app.follow("See the comparison")
    assert f"a_run={made.baseline_run_id}&b_run={made.run_id}" in app.page.url
    app.sees("Question 0").is_free_of_errors()
