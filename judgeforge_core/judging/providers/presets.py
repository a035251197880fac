"""What JudgeForge knows about each provider. No model is named here: names go stale."""

from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import urlsplit

from judgeforge_core.domain.judges import Judge, Provider


@dataclass(frozen=True)
class Preset:
    title: str
    hint: str
    base_url: str | None = None
    key_variable: str | None = None
    max_in_flight: int = 1
    max_tokens: int = 1024
    limit_field: str = "max_tokens"
    temperature: float | None = 0

    @property
    def needs_key(self) -> bool:
        return self.key_variable is not None


PRESETS: dict[Provider, Preset] = {
    "openai": Preset(
        "OpenAI",
        "Paste an API key from the OpenAI platform, or set OPENAI_API_KEY.",
        "https://api.openai.com/v1",
        "OPENAI_API_KEY",
        max_in_flight=16,
        max_tokens=8192,
        limit_field="max_completion_tokens",
    ),
    "azure": Preset(
        "Azure OpenAI",
        "Give the resource's endpoint and key; the model is the name of your deployment.",
        None,
        "AZURE_OPENAI_API_KEY",
        max_in_flight=8,
        max_tokens=4096,  # Azure counts the whole limit against the tokens per minute
        limit_field="max_completion_tokens",
    ),
    "anthropic": Preset(
        "Anthropic",
        "Paste an API key from the Claude Console, or set ANTHROPIC_API_KEY.",
        "https://api.anthropic.com",
        "ANTHROPIC_API_KEY",
        max_in_flight=8,
        max_tokens=8192,
    ),
    "mistral": Preset(
        "Mistral",
        "Paste an API key from Mistral's console, or set MISTRAL_API_KEY.",
        "https://api.mistral.ai/v1",
        "MISTRAL_API_KEY",
        max_in_flight=4,
        max_tokens=8192,
    ),
    "gemini": Preset(
        "Gemini",
        "Paste an API key from Google AI Studio, or set GEMINI_API_KEY.",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "GEMINI_API_KEY",
        max_in_flight=8,
        max_tokens=8192,
        temperature=None,  # Google advises against setting one on its current models
    ),
    "ollama": Preset(
        "Ollama",
        "Start Ollama and pull a model; no key is needed.",
        "http://localhost:11434/v1",
        max_tokens=8192,  # a model that can think does so unasked
    ),
    "lmstudio": Preset(
        "LM Studio",
        "Start LM Studio's server and load a model; no key is needed.",
        "http://localhost:1234/v1",
        max_in_flight=2,
        max_tokens=8192,
    ),
    "openai-compatible": Preset(
        "OpenAI-compatible server",
        "For vLLM, llama.cpp or a gateway: give its address, which usually ends in /v1.",
        max_in_flight=4,
    ),
    "webhook": Preset(
        "Webhook",
        "An address of yours, such as an n8n workflow, receives each item and returns the verdict.",
        max_in_flight=4,
    ),
    "claude-cli": Preset(
        "Claude CLI",
        "Runs the claude program on the worker's machine, under the subscription that is logged in there.",
        max_in_flight=2,
    ),
    "exact-match": Preset("Exact match", "Passes an output that equals the reference.", max_in_flight=256),
    "contains": Preset("Contains", "Passes an output that contains the reference.", max_in_flight=256),
    "token-overlap": Preset(
        "Token overlap", "Scores the words that the output and the reference share.", max_in_flight=256
    ),
    "expected-tools": Preset(
        "Expected tools", "Passes a turn whose tool calls are the expected ones.", max_in_flight=256
    ),
    "pattern": Preset("Pattern", "Searches the output for a regular expression.", max_in_flight=256),
    "json-schema": Preset(
        "JSON schema", "Passes an output that is JSON and fits a schema, also inside a code fence.", max_in_flight=256
    ),
    "recorded": Preset("Recorded", "Verdicts imported from a file; this judge gives no new ones."),
}

_HOSTS: dict[str, Provider] = {
    "api.openai.com": "openai",
    "openai.azure.com": "azure",
    "cognitiveservices.azure.com": "azure",
    "services.ai.azure.com": "azure",
    "api.mistral.ai": "mistral",
    "generativelanguage.googleapis.com": "gemini",
}
_PORTS: dict[int | None, Provider] = {11434: "ollama", 1234: "lmstudio"}


def dialect(judge: Judge) -> Provider:
    """Whose rules the requests follow. A compatible server at a well-known address is that provider."""
    if judge.provider == "openai-compatible" and judge.base_url:
        return known_at(judge.base_url) or judge.provider
    return judge.provider


@lru_cache(maxsize=256)
def known_at(address: str) -> Provider | None:
    """Recognise a provider by its host or port."""
    parts = urlsplit(address)
    hosts = (provider for host, provider in _HOSTS.items() if f".{parts.hostname}".endswith(f".{host}"))
    return next(hosts, _PORTS.get(parts.port))


def in_flight_limit(judge: Judge) -> int:
    return judge.max_in_flight or PRESETS[dialect(judge)].max_in_flight
