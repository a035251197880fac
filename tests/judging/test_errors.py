import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judgeforge_core.judging.providers.errors import call_error
from judgeforge_core.judging.replies import CallError
from tests.judging.calls import ask, judge_at
from tests.provider import Http, Text


def error(status, message="Something.", **fields):
    return Http(status, {"error": {"message": message, **fields}})


def gemini(quota):
    details = [{"violations": [{"quotaId": quota}]}, {"retryDelay": "7s"}]
    body = {"message": "Check your plan and billing.", "status": "RESOURCE_EXHAUSTED", "details": details}
    return Http(429, [{"error": body}])


def outcome(provider, name, answer):
    provider.script(answer)
    result = ask(judge_at(provider, name))
    assert len(provider.requests) == 1
    return result


@pytest.mark.parametrize(
    ("name", "answer", "advice"),
    [
        ("openai", error(429, type="insufficient_quota"), "billing"),
        ("openai", error(429, code="project_spend_limit_exceeded"), "billing"),
        ("anthropic", error(402, type="billing_error"), "billing"),
        ("anthropic", error(400, "You have reached your specified API usage limits."), "billing"),
        (
            "anthropic",
            error(429, type="rate_limit_error", error_code="enforced_spend_limit_reached"),
            "billing",
        ),
        ("gemini", gemini("GenerateRequestsPerDayPerProjectPerModel"), "daily"),
        ("azure", Http(403, {"message": "Out of call volume quota."}), "quota"),
        ("gemini", Http(400, [{"error": {"message": "API key not valid."}}]), "key"),
        ("ollama", error(404, "model 'm' not found"), "model's name"),
        ("mistral", Http(400, {"message": "Invalid model: m", "type": "invalid_model"}), "model is unknown"),
        ("mistral", Http(422, {"message": {"detail": [{"type": "extra_forbidden"}]}}), "parameters"),
        ("lmstudio", Http(400, {"error": "'response_format.type' must be 'text'"}), "output_mode"),
        ("webhook", Http(200, {"message": "Workflow was started"}), "last node"),
    ],
)
def test_what_would_fail_every_item_pauses_the_judge(provider, name, answer, advice):
    result = outcome(provider, name, answer)
    assert (result.action, advice in result.message) == ("pause", True)


@pytest.mark.parametrize(
    ("name", "answer", "wait"),
    [
        ("azure", Http(429, {}, {"retry-after-ms": "1500", "Retry-After": "2"}), 1.5),
        ("openai", error(429, "Rate limit. See your billing page.", code="rate_limit_exceeded"), None),
        ("openai", error(503, code="server_is_overloaded"), None),
        ("openai-compatible", error(200, code=429), None),
        ("anthropic", Http(429, {}, {"Retry-After": "4000000"}), 3600),
        ("anthropic", error(529, type="overloaded_error"), None),
        ("mistral", Http(429, {"type": "rate_limited"}, {"Retry-After": "Sat, 01 Jan 2000 00:00:00 GMT"}), 0),
        ("gemini", gemini("GenerateRequestsPerMinutePerProjectPerModel"), 7),
    ],
)
def test_a_rate_limit_slows_the_judge(provider, name, answer, wait):
    result = outcome(provider, name, answer)
    assert (result.action, result.retry_after) == ("slow_down", wait)


@pytest.mark.parametrize(
    ("name", "answer", "failure"),
    [
        ("azure", error(400, code="content_filter"), "filtered"),
        ("openai", error(400, code="context_length_exceeded"), "too_long"),
        ("openai", error(429, "Request too large for m on tokens per min. Something."), "too_long"),
        ("anthropic", error(400, "prompt is too long. Something."), "too_long"),
        ("openai-compatible", error(400, type="exceed_context_size_error", code=400), "too_long"),
        ("openai-compatible", error(400), "rejected"),
        ("webhook", Http(422, {"detail": [{"msg": "Something.", "input": "my billing"}]}), "rejected"),
    ],
)
def test_one_item_fails_with_the_providers_words(provider, name, answer, failure):
    result = outcome(provider, name, answer)
    assert (result.action, result.failure, "Something." in result.message) == ("fail", failure, True)


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("anthropic", Text("{", "schema_enforcement_failed")),
        ("mistral", Text("{", "error")),
        ("openai", Http(200, {"choices": None})),
    ],
)
def test_a_reply_that_the_provider_spoiled_is_retried(provider, name, answer):
    assert outcome(provider, name, answer).action == "retry"


KEYS = st.sampled_from(["error", "message", "detail", "details", "code", "violations", "retryDelay"])
BODIES = st.recursive(
    st.none() | st.integers() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner),
    max_leaves=8,
)


@given(st.integers(300, 599), BODIES, st.text())
def test_an_error_of_any_shape_is_classified(status, body, header):
    result = call_error(status, {"retry-after": header}, json.dumps(body).encode())
    assert f"HTTP {status}" in result.message
    assert 0 <= (result.retry_after or 0) <= 3600


def test_an_error_without_an_answer_is_told_though_an_item_shares_its_words():
    message, asked = (
        "The connection to 127.0.0.1:1 failed (Errno 111).",
        "The connection to my router failed. Order 111?",
    )
    assert CallError("retry", "connection", message, down=True, asked=asked).without_item == message
    assert CallError("retry", "timeout", message, billed=True, asked=asked).without_item == message
    assert "111" not in CallError("retry", "timeout", "HTTP 504: order 111", billed=True, asked=asked).without_item
