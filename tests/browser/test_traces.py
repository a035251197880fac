import sys
from pathlib import Path

import pytest

from tests import build
from tests.api.exporter import stored
from tests.processes import until
from tests.provider import Http, Text

BOT = [sys.executable, str(Path(__file__).with_name("traced_bot.py"))]


@pytest.mark.slow
def test_an_instrumented_bot_is_pointed_here_and_its_score_shows(app, server, provider, processes):
    def run_bot(key, *questions):
        variables = {"OTEL_EXPORTER_OTLP_ENDPOINT": server.url, "OTEL_EXPORTER_OTLP_HEADERS": f"x-api-key={key}"}
        bot = processes.start(provider.url, *questions, command=BOT, **variables)
        assert bot.wait(120) == 0, bot.log.read_text()

    build.judge(provider)
    app.open("data", view="Send traces").sees("No trace has arrived", f"{server.url}/v1/traces", "http/protobuf")
    app.sees("OPENINFERENCE_BASE64_IMAGE_MAX_LENGTH", "Set its input and output")
    app.choose("The bot's tracing", "OpenTelemetry").sees("CAPTURE_MESSAGE_CONTENT=span_only")
    assert "ingest-key" not in app.page.content()

    provider.script(Text("Hello."), Text("Yes, in 3 to 5 days."), Http(500, {"error": {"message": "Overloaded"}}))
    run_bot("wrong-key", "Hello?")
    app.sees("The key is missing or wrong")
    run_bot("ingest-key", "Do you ship to Norway?", "And to Peru?")
    app.sees("2 traces arrived in the last hour, and made 2 items")

    until(lambda: any(score["status"] == "ok" for score in build.scores("live")), about="for the monitor")
    answered = next(each for each in stored() if each.item.output)
    assert (answered.item.session_id, answered.item.metadata["input_tokens"]) == ("chat-7", 100)
    app.follow("Items of live").follow(answered.name)
    app.sees("Do you ship to Norway?", "Yes, in 3 to 5 days.", "relevance by model: 5")
    app.open().sees("The bot failed on 1 of 2 turns").follow("See the failed turns").sees("And to Peru?")
    assert "Norway" not in app.main.inner_text()
