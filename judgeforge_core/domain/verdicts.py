"""A verdict is a value, a failure or a skip. A failure never has a value."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from judgeforge_core.domain.metrics import Value

Status = Literal["ok", "failed", "skipped"]
Order = Literal["AB", "BA"]
Mark = Literal["clamped", "prefiltered"]
Lane = Literal["curated", "audit", "disputed"]
Failure = Literal[
    "unreadable",  # no single verdict could be found in the reply
    "invalid_value",  # the value is not one of the metric's
    "cut_off",
    "refused",
    "filtered",
    "too_long",
    "timeout",
    "connection",
    "rejected",  # the provider would not take this request
    "provider_error",
    "no_verdict",  # a recorded judge's null
    "no_quorum",
    "no_majority",
    "no_calibration",  # a calibrated jury's is missing, or stale
    "internal",
]
# Why a call failed, where JudgeForge can act on it.
ErrorCause = Literal["schema_refused", "images_refused"]


@dataclass(frozen=True, slots=True)
class Verdict:
    """For a failure or a skip, `explanation` gives the reason in a sentence."""

    status: Status
    value: Value | None = None
    explanation: str = ""
    failure: Failure | None = None
    mark: Mark | None = None
    decided_by: str | None = None  # the members of a cascade that gave it

    @classmethod
    def failed(cls, failure: Failure, reason: str) -> "Verdict":
        return cls("failed", explanation=reason, failure=failure)

    @classmethod
    def skipped(cls, reason: str) -> "Verdict":
        return cls("skipped", explanation=reason)


def are_prefiltered(verdicts: Iterable[Verdict]) -> bool:
    return all(verdict.mark == "prefiltered" for verdict in verdicts)
