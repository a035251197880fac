import pytest

from judgeforge_core.domain.judges import Judge
from judgeforge_core.judging.providers.keys import address, key_from_environment, missing_key
from judgeforge_core.judging.providers.presets import PRESETS, in_flight_limit

ENV = {
    "OPENAI_API_KEY": "openai",
    "ANTHROPIC_API_KEY": "anthropic",
    "AZURE_OPENAI_API_KEY": "azure",
    "AZURE_OPENAI_ENDPOINT": "https://mine.openai.azure.com/",
    "JUDGE_API_KEY": "general",
    "JUDGE_API_BASE": "https://gateway.example/v1/",
    "JUDGE_MY_JUDGE_API_KEY": "named",
    "JUDGE_MY_JUDGE_API_BASE": "https://named.example/v1",
}


def judge(provider, base_url=None, name="my-judge"):
    return Judge(name=name, provider=provider, base_url=base_url, model="m")


@pytest.mark.parametrize(
    ("provider", "base_url", "key"),
    [
        ("openai", None, "openai"),
        ("openai-compatible", "https://API.openai.com:443/v1/", "openai"),
        ("openai", "https://other.example/v1", None),
        ("openai", "http://api.openai.com/v1", None),
        ("openai", "https://api.openai.com.other.example/v1", None),
        ("anthropic", None, "anthropic"),
        ("anthropic", "https://other.example", None),
        ("azure", None, "azure"),
        ("azure", "https://mine.openai.azure.com/openai/v1/", "azure"),
        ("azure", "https://theirs.openai.azure.com", None),
        ("openai-compatible", "https://gateway.example/v1", "general"),
        ("openai-compatible", "https://gateway.example/other", None),
        ("webhook", "https://named.example/v1", "named"),
        ("mistral", None, None),
        ("claude-cli", None, None),
    ],
)
def test_a_key_goes_only_to_its_address(provider, base_url, key):
    found = key_from_environment(judge(provider, base_url), ENV)
    assert (found and found[1]) == key


def test_a_key_without_a_base_is_openais_or_nobodys():
    env = {"JUDGE_API_KEY": "general", "JUDGE_MY_JUDGE_API_KEY": "named"}
    assert key_from_environment(judge("openai"), env) == ("JUDGE_API_KEY", "general")
    assert key_from_environment(judge("ollama"), env) is None


@pytest.mark.parametrize(
    ("provider", "base_url", "expected"),
    [
        ("azure", None, "https://mine.openai.azure.com/openai/v1"),
        ("azure", "https://a.example/openai/deployments/d?api-version=1", "https://a.example/openai/v1"),
        ("anthropic", "https://a.example/v1", "https://a.example"),
        ("ollama", "http://box:11434", "http://box:11434/v1"),
        ("openai-compatible", "http://box/v1/chat/completions", "http://box/v1"),
        ("webhook", "http://box/chat/completions", "http://box/chat/completions"),
        ("contains", None, None),
    ],
)
def test_an_address_is_completed(provider, base_url, expected):
    assert address(judge(provider, base_url), ENV) == expected


def test_a_missing_key_says_what_to_set():
    def message(spec, key=None):
        return missing_key(spec, address(spec, {}), key)

    assert "OPENAI_API_KEY" in message(judge("openai"))
    assert "JUDGE_MY_JUDGE_API_BASE=https://a.example/v1" in message(judge("openai", "https://a.example/v1"))
    assert "JUDGE_API_KEY" in message(judge("openai-compatible", "https://api.openai.com/v1", "default"))
    assert "AZURE_OPENAI_ENDPOINT" in message(judge("azure"), "key")
    assert message(judge("openai"), "key") is message(judge("ollama")) is None


def test_every_provider_has_a_preset_and_local_ones_go_slowly():
    assert set(PRESETS) == set(Judge.model_fields["provider"].annotation.__args__)
    assert in_flight_limit(judge("openai-compatible", "http://box:11434/v1")) == 1
    assert in_flight_limit(judge("ollama").changed(max_in_flight=7)) == 7
