"""What a call to a judge gives back: a reply, or an error that says what to do next."""

from dataclasses import dataclass, field
from typing import Literal

from judgeforge_core.domain.quotes import split_error, without_echo
from judgeforge_core.domain.verdicts import ErrorCause, Failure

MAX_REPLY_BYTES = 5_000_000

Action = Literal[
    "retry",  # this call may work if it is sent again
    "slow_down",  # the provider wants fewer calls
    "pause",  # every item would fail until someone fixes the judge
    "fail",  # this item cannot be judged; others can
]


@dataclass(frozen=True, slots=True)
class Reply:
    """`input_tokens` includes cached tokens, and `output_tokens` includes thinking. Unknown is None.

    A refusal is also the `text`, under the finish reason `refusal`, so those two fields are all
    that must be stored to read the reply again.
    """

    text: str | None
    finish_reason: str | None
    model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None
    cost: float | None = None
    refusal: str | None = None
    cache_write_tokens: int | None = None
    saved: float | None = None  # by prompt caching; negative where writing to the cache cost extra


@dataclass(frozen=True, slots=True)
class CallError:
    action: Action
    failure: Failure
    message: str
    retry_after: float | None = None
    billed: bool = False  # the provider took the call on, and may charge for it
    cost: float | None = None  # of a billed call, where the answer tells its tokens
    down: bool = False  # by its kind, it says that the server is away
    discarded: Reply | None = None  # a reply that came and is paid for, but must not be read
    cause: ErrorCause | None = None
    asked: str = field(default="", repr=False, compare=False)  # the item as it was sent

    @property
    def without_item(self) -> str:
        """The message for what outlives the item, such as the reason of a judge's pause."""
        if self.failure == "connection" and not self.billed:  # the item was never sent
            return self.message
        if self.failure == "timeout" and not split_error(self.message)[0]:  # no answer came
            return self.message
        return without_echo(self.message, self.asked)


OVERSIZED = CallError("fail", "provider_error", f"The reply is larger than {MAX_REPLY_BYTES // 10**6} MB.", billed=True)
