"""A call to a judge, as the log shows it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from pydantic import Field


@dataclass(frozen=True)
class CallRecord:
    id: int
    run: int | None
    dataset: str | None
    item_id: str | None
    judge: str
    created_at: datetime
    model: str | None
    latency_ms: int
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    finish_reason: str | None
    error: str | None
    reply: str | None
    # A test, a try-out, a tuner's proposal or a probe.
    purpose: Annotated[str | None, Field(description="Of a call in no run.")]
