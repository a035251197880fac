"""A judge gives scores: a model behind a provider, a piece of code, or a record of earlier verdicts."""

import re
from contextlib import suppress
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator

from judgeforge_core.domain.errors import InputError, NamesFieldsError
from judgeforge_core.domain.expected_tools import MAX_EXPECTED, ExpectedTool, ToolMatch, checked_json
from judgeforge_core.domain.headers import check_names, is_sendable, looks_secret, picking_the_model, unsendable
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.metrics import Metric, Value
from judgeforge_core.domain.specs import Spec, Strict

Provider = Literal[
    "openai",
    "azure",
    "anthropic",
    "mistral",
    "gemini",
    "ollama",
    "lmstudio",
    "openai-compatible",
    "webhook",
    "claude-cli",
    "exact-match",
    "contains",
    "token-overlap",
    "expected-tools",
    "pattern",
    "json-schema",
    "recorded",
]
# A code judge compares words with the reference, or checks a rule that these fields of its own give.
WORD_PROVIDERS = ("exact-match", "contains", "token-overlap")
RULE_FIELDS = {
    "expected-tools": ("expected_tools", "tool_match"),
    "pattern": ("pattern", "must_match"),
    "json-schema": ("json_schema",),
}
CODE_PROVIDERS = (*WORD_PROVIDERS, *RULE_FIELDS)
# Judges that an MCP client named by their model. They never start watching live traffic by themselves.
MCP_PREFIX = "mcp/"
# Raised when the code judges' matching changes. It is stored as their versions' `schema_version`.
MATCHING_RULES = 2
_WORDING = ("judge_instructions", "explanation")
_CONNECTION = {"base_url", "timeout", "headers", "secret_headers", "auth"}
_SPELLINGS = {
    "azure-openai": "azure",
    "lm-studio": "lmstudio",
    "vllm": "openai-compatible",
    "llama.cpp": "openai-compatible",
}
_SECRET = re.compile(r".*apikey.*|key|token|secret|password|authorization")


def names_a_secret(fields: object) -> bool:
    """Tell whether one of these fields, or of the headers among them, is named like a key."""
    for name, value in fields.items() if isinstance(fields, dict) else ():
        letters = re.sub(r"[\W_]+", "", name[:200].casefold())
        if _SECRET.fullmatch(letters) or (letters.endswith("headers") and names_a_secret(value)):
            return True
    return False


def checked_address(value: str) -> str:
    """Give an address as it is kept, or raise `ValueError`."""
    try:
        parts = urlsplit(value.strip())
        port = parts.port
    except ValueError:  # its message quotes what it cannot read, which may be a key
        raise ValueError("not a valid address") from None
    if parts.scheme not in ("http", "https") or not parts.hostname or port == 0:
        raise ValueError("must be an address that starts with http:// or https://")
    if parts.username or parts.password:
        raise ValueError("must not hold a user name or password; give the key separately")
    return value.strip().rstrip("/")


class Example(Strict):
    """A worked example in a judge's prompt: a few-shot anchor."""

    item: Item
    value: Value
    explanation: str = ""
    dataset: str | None = Field(None, description="Where the item came from; its id is `item.id`.")

    @field_validator("item", mode="before")
    @classmethod
    def _as_a_turn(cls, given: object) -> object:
        """A stored judge must open even if its example has a message that cannot be read."""
        with suppress(InputError):
            return Item.parse(given)
        return given


class Judge(Spec):
    provider: Provider
    base_url: str | None = Field(None, max_length=2000, description="The provider's own by default.")
    model: str = Field("", max_length=300, description="A webhook and `claude-cli` need none.")
    output_mode: Literal["schema", "prompt"] = Field(
        "schema", description="`prompt` asks for JSON in words only, for servers that cannot force it."
    )
    temperature: float | Literal["auto"] | None = Field(
        "auto", description="`auto` sends 0 where the model takes it; null sends none."
    )
    max_tokens: int | None = Field(None, ge=1, le=1_000_000, description="The limit on a reply, thinking included.")
    context_tokens: int | None = Field(None, ge=1, le=10**9, description="Longer prompts are not sent.")
    parameters: dict[str, Any] = Field({}, description="Merged into each request last. A null removes a field.")
    # Left out while unused, so that a judge without them is stored and exported as by earlier releases.
    headers: dict[str, str] = Field({}, exclude_if=lambda given: not given, description="Sent with each request.")
    secret_headers: tuple[str, ...] = Field(
        (), exclude_if=lambda given: not given, description="The names of headers whose values are kept like keys."
    )
    auth: Literal["key", "entra"] = Field(
        "key", exclude_if=lambda given: given == "key", description="`entra` signs in to Azure with Entra ID."
    )
    timeout: float = Field(120, gt=0, le=3600, description="Seconds for one call.")
    max_in_flight: int | None = Field(None, ge=1, le=1024, description="The provider's usual by default.")
    max_per_minute: int | None = Field(None, ge=1, le=10**7, description="A limit on calls, across all workers.")
    input_price: float | None = Field(None, ge=0, le=1e6, description="US dollars for a million tokens.")
    output_price: float | None = Field(None, ge=0, le=1e6, description="Give both prices or neither.")
    call_price: float | None = Field(
        None,
        ge=0,
        le=1e6,
        exclude_if=lambda given: given is None,
        description="US dollars for one of a recorded judge's verdicts, to compare it with others. Nothing is spent.",
    )
    threshold: float = Field(0.5, ge=0, le=1, description="The token overlap that passes.")
    # The rules of code judges, which are left out while unused too.
    expected_tools: tuple[ExpectedTool, ...] | None = Field(
        None,
        max_length=MAX_EXPECTED,
        exclude_if=lambda given: given is None,
        description="Names, or names with arguments. Without it, each item's own; an empty list expects no call.",
    )
    tool_match: ToolMatch = Field(
        "at-least",
        exclude_if=lambda given: given == "at-least",
        description="`in-order` allows other calls between the expected ones, and `exact` allows none.",
    )
    pattern: str = Field("", max_length=10_000, exclude_if=lambda given: not given, description="A regular expression.")
    must_match: bool = Field(True, exclude_if=lambda given: given, description="False passes what does not match.")
    json_schema: dict[str, Any] | None = Field(
        None, exclude_if=lambda given: given is None, description="What the output must fit."
    )
    template: str | None = Field(
        None,
        max_length=50_000,
        description="Replaces the system prompt. `{metrics}`, `{examples}` and `{format}` are filled in, or appended.",
    )
    instructions: dict[str, str] = Field({}, description="By metric: replaces its `judge_instructions`.")
    examples: dict[str, tuple[Example, ...]] = Field({}, description="By metric: few-shot anchors.")

    @field_validator("provider", mode="before")
    @classmethod
    def _spelling(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        name = value.strip().casefold().replace("_", "-").replace(" ", "-")
        return _SPELLINGS.get(name, name)

    @field_validator("base_url")
    @classmethod
    def _address(cls, value: str | None) -> str | None:
        if value is None or not value.strip():
            return None
        return checked_address(value)

    @field_validator("parameters")
    @classmethod
    def _storable_openly(cls, value: dict[str, Any]) -> dict[str, Any]:
        if names_a_secret(value):
            raise ValueError("must not hold a key, since anyone can read them; give the key separately")
        return checked_json(value)

    @field_validator("json_schema")
    @classmethod
    def _json(cls, value: dict[str, Any] | None) -> dict[str, Any] | None:
        return value and checked_json(value)

    @field_validator("headers")
    @classmethod
    def _open_headers(cls, given: dict[str, str]) -> dict[str, str]:
        check_names(list(given))
        headers = {name: value.strip() for name, value in given.items()}
        for name, value in headers.items():
            if looks_secret(name, value):
                raise NamesFieldsError(
                    "anyone can read these, so list {name} in {} and give its value apart", "secret_headers", name=name
                )
            if not is_sendable(value):
                raise ValueError(unsendable(name))
        return headers

    @model_validator(mode="after")
    def _reachable(self) -> Self:
        names = [*self.headers, *self.secret_headers]
        check_names(names)
        if names and (not self.makes_calls or self.provider == "claude-cli"):
            raise ValueError(f"the provider {self.provider} sends no headers")
        if self.auth == "entra" and self.provider != "azure":
            raise ValueError("Entra ID is only for the provider azure")
        if self.auth == "entra" and "authorization" in map(str.lower, names):
            raise ValueError("Entra ID needs the header Authorization for its token")
        return self

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.makes_calls and self.provider not in ("webhook", "claude-cli") and not self.model.strip():
            raise ValueError("model is required")
        if self.provider in ("openai-compatible", "webhook") and not self.base_url:
            raise NamesFieldsError("{} is required for the provider {provider}", "base_url", provider=self.provider)
        if (self.input_price is None) != (self.output_price is None):
            raise NamesFieldsError("give both {} and {}, or neither", "input_price", "output_price")
        if self.call_price is not None and self.provider != "recorded":
            raise NamesFieldsError("{} is only for the provider recorded", "call_price")
        return self

    @model_validator(mode="after")
    def _has_its_rule(self) -> Self:
        for provider, fields in RULE_FIELDS.items():
            for field in fields:
                if provider != self.provider and getattr(self, field) != Judge.model_fields[field].default:
                    raise NamesFieldsError("{} is only for the provider {provider}", field, provider=provider)
        if self.provider == "pattern" and not self.pattern:
            raise NamesFieldsError("{} is required", "pattern")
        if self.provider == "json-schema" and self.json_schema is None:
            raise NamesFieldsError("{} is required", "json_schema")
        return self

    @property
    def as_judged(self) -> dict[str, Any]:
        """What its answers depend on. Limits, prices, most headers and the way to sign in change no score."""
        limits = {
            "timeout",
            "max_in_flight",
            "max_per_minute",
            "context_tokens",
            "input_price",
            "output_price",
            "call_price",
        }
        own = self.model_dump(exclude=limits | {"headers", "secret_headers", "auth"})
        return own | {"headers": self.model_headers} if self.model_headers else own

    @property
    def model_headers(self) -> dict[str, str]:
        return picking_the_model(self.headers)

    @property
    def route(self) -> str:
        """How its calls get to the model. Equal for versions that differ only in what they ask."""
        return self.model_dump_json(include=_CONNECTION)

    def has_model_of(self, other: "Judge") -> bool:
        return (self.provider, self.model, self.model_headers) == (other.provider, other.model, other.model_headers)

    def reached_as(self, later: "Judge") -> "Judge":
        """Give this version at the address of a later one, if that is for the same model."""
        if not self.has_model_of(later):
            return self
        return self.model_copy(update={field: getattr(later, field) for field in _CONNECTION})

    def request_on(self, metric: Metric) -> dict[str, Any]:
        """Describe all that this judge's verdicts on one metric depend on."""
        if self.provider == "recorded":
            return {"judge": self.as_judged}
        asked = metric.as_judged
        if self.instructions.get(metric.name, "").strip() or not self.makes_calls:
            asked = {field: value for field, value in asked.items() if field not in _WORDING}
        own = self.as_judged
        for field in ("instructions", "examples"):
            own[field] = own[field].get(metric.name) or None
        return {"judge": own, "metric": asked}

    def tuning_for(self, metric: str) -> tuple[object, ...]:
        """Give the parts of its prompt that may have been fitted to labels. All are None for an untuned judge."""
        return (self.instructions.get(metric) or None, self.examples.get(metric) or None, self.template or None)

    @property
    def makes_calls(self) -> bool:
        """Whether judging may cost money."""
        return self.provider not in (*CODE_PROVIDERS, "recorded")
