import pytest

from tests import build
from tests.judging.caches import OpenAiCache
from tests.processes import until
from tests.services.runs.live import send, watch

pytestmark = pytest.mark.slow


def test_the_saving_shows_with_a_run_and_on_the_overview(app, provider):
    provider.answer = OpenAiCache()
    build.metric()
    build.judge(provider, "luna", model="openai/gpt-6-luna", input_price=100, output_price=0)
    build.items(10)
    build.ratings([True, False] * 5)
    app.open("runs", dataset="golden")
    app.sees("That is a guess until the judge has scored some items")
    run = build.run(raters=["luna"]).run
    app.open("runs", dataset="golden", run=run.id)
    app.sees("luna: 10 model calls, cost $0.93. Prompt caching saved $1.57 (63%).")
    watch(judge="luna")
    send(2, output="Another answer")
    until(lambda: len(build.scores("live")) == 2)
    app.open(dataset="live")
    app.sees("Prompt caching saved $0.36 (72%).")
