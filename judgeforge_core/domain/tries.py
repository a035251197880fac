"""A try puts a dataset's questions to a model under a system prompt, or to a bot, and judges the answers."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from judgeforge_core.domain.errors import NamesFieldsError
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.judges import Judge, checked_address
from judgeforge_core.domain.runs import Pins
from judgeforge_core.domain.specs import Strict
from judgeforge_core.domain.text import Name, shorten

MOST_QUESTIONS = 5000
BotFormat = Literal["chat", "plain"]
Stage = Literal["answering", "stopped", "cancelled", "answered"]
State = Literal["answering", "stopped", "cancelled", "judging", "finished"]
# These describe the answer that a question came with, and would be untrue of a new one.
_OF_THE_ANSWER = {"error", "bot_error", "cut_off", "model", "latency_ms", "input_tokens", "output_tokens"}


class Bot(Strict):
    """A bot's own HTTP address."""

    address: str = Field(max_length=2000, description="One that ends in /v1 gets /chat/completions in the chat format.")
    format: BotFormat = Field("chat", description="OpenAI's chat format, or `input` answered by `output`.")
    model: str = Field("", max_length=300, description="Sent in the chat format, if the bot needs one.")
    timeout: float = Field(60, gt=0, le=3600, description="Seconds for one answer.")
    max_in_flight: int = Field(4, ge=1, le=64)
    max_per_minute: int | None = Field(None, ge=1, le=10**7)

    @field_validator("address")
    @classmethod
    def _address(cls, value: str) -> str:
        return checked_address(value)

    @property
    def title(self) -> str:
        """The address without its query, which may hold a token."""
        return self.address.partition("?")[0]

    def as_webhook(self) -> Judge:
        """Describe it to the judges' transport. This is never saved, so no bot is offered as a judge."""
        is_base = self.format == "chat" and self.address.endswith("/v1")
        return Judge(
            name=shorten(f"bot at {self.title.partition('//')[2]}", 60),
            provider="webhook",
            base_url=f"{self.address}/chat/completions" if is_base else self.address,
            timeout=self.timeout,
            max_in_flight=self.max_in_flight,
            max_per_minute=self.max_per_minute,
        )


class TryRequest(Strict):
    """Who answers, and who judges."""

    name: Name | None = Field(None, description="Of the new version's dataset. One is made up by default.")
    model: str | None = Field(None, description="A model judge, whose connection answers.")
    system_prompt: str = Field("", max_length=200_000)
    bot: Bot | None = None
    judge: str = Field(description="A judge or a jury.")
    metrics: tuple[str, ...] = Field((), max_length=50)
    rubric: str | None = None
    baseline: str | None = Field(None, description="The dataset to compare with. By default the questions' own.")
    limit: int | None = Field(None, ge=1, le=MOST_QUESTIONS, description="Only the first so many questions.")

    @model_validator(mode="after")
    def _has_one_answerer(self) -> Self:
        if bool(self.model) == bool(self.bot):
            raise NamesFieldsError("give either {} or {}", "model", "bot")
        if self.model and not self.system_prompt.strip():
            raise NamesFieldsError("a model needs {}", "system_prompt")
        if self.bot and self.system_prompt.strip():
            raise NamesFieldsError("a bot has its own prompt, so leave out {}", "system_prompt")
        return self

    @property
    def answerer(self) -> str:
        return self.bot.title if self.bot else self.model or ""


@dataclass(frozen=True, kw_only=True)
class Try:
    id: int
    name: str  # of the dataset that holds its answers
    dataset_id: int
    source: str | None  # the dataset of its questions; None once that is deleted
    baseline_id: int | None
    request: TryRequest
    pins: Pins
    stage: Stage
    detail: str  # why it stopped
    run_id: int | None
    baseline_run_id: int | None
    created_at: datetime
    author: str | None
    answered: int
    failed: int  # questions that count against the bot
    waiting: int

    @property
    def questions(self) -> int:
        return self.answered + self.failed + self.waiting


@dataclass(frozen=True, kw_only=True)
class Answer:
    """What came of a question: a text, or the reason that there is none."""

    text: str | None = None
    error: str | None = None
    is_cut_off: bool = False  # at the limit of tokens


def answered(question: Item, answer: Answer) -> Item:
    """Make the new version's item. It keeps nothing of the answer that the question came with."""
    metadata = {key: value for key, value in question.metadata.items() if key not in _OF_THE_ANSWER}
    if answer.text is None:
        metadata |= {"error": answer.error, "bot_error": True}
    if answer.is_cut_off:
        metadata["cut_off"] = True
    emptied = dict.fromkeys(("output_b", "steps", "tools", "created_at"))
    return question.model_copy(update=emptied | {"output": answer.text, "metadata": metadata})
