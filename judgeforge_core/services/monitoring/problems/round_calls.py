"""A round's calls: within its limits, a few at a time, and patient with a provider in trouble."""

import time
from collections.abc import Callable, Sequence

from judgeforge_core.domain.costs import Spend
from judgeforge_core.domain.discovery import Ending, Round
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.judging.providers.presets import in_flight_limit
from judgeforge_core.judging.replies import CallError, Reply
from judgeforge_core.services.monitoring.problems import discovery
from judgeforge_core.services.scoring import direct_calls
from judgeforge_core.services.scoring.direct_calls import Question
from judgeforge_core.store import rounds
from judgeforge_core.store.queue import jobs, ledger

MOST_AT_ONCE = 16
WAITS = (1.0, 3.0, 9.0)  # seconds, after each chunk in a row that got no answer
LONGEST_WAIT = 60.0
LOOK_SECONDS = 0.25
# Between two chunks, other work gets the judge for as long as the chunk had it, within these bounds.
MAKE_WAY_SECONDS = (2.0, 30.0)


class RoundEndedError(Exception):
    def __init__(self, ending: Ending, detail: str = "") -> None:
        self.ending, self.detail = ending, detail


def is_trouble(answer: Reply | CallError) -> bool:
    """Tell whether a call says nothing about its item, which is then asked about again."""
    return isinstance(answer, CallError) and (answer.action != "fail" or answer.down)


class Caller:
    def __init__(self, of: Round, judge: Versioned[Judge], is_ending: Callable[[], bool]) -> None:
        self.judge = judge
        self._round, self._is_ending = of, is_ending
        # At most ten seconds' worth, since the judge is held while its calls wait for their start.
        paced = (judge.spec.max_per_minute or 10**6) // 6
        self._widest = max(min(in_flight_limit(judge.spec), MOST_AT_ONCE, paced), 1)
        self.at_once = 1
        self._requests_per_call = 1
        self._dearest = 0.0  # of the calls that sorted an answer
        self._unanswered = 0
        self._last_error: CallError | None = None
        self._took = 0.0

    def now(self) -> Round:
        """Give the round as it stands, or end the work if that is asked."""
        if self._is_ending():
            raise RoundEndedError("interrupted")
        found = rounds.by_id(self._round.id)
        if not found or found.ending or found.turn != self._round.turn:
            raise RoundEndedError("stopped")
        return found

    def affordable(self, price: float | None) -> int:
        """Count the calls that the limits still allow."""
        now = self.now()
        calls = (now.max_calls - now.calls) // self._requests_per_call
        each = max(price or 0, self._dearest)
        return calls if now.max_cost is None or not each else min(calls, int((now.max_cost - now.cost) / each))

    def ask(self, questions: Sequence[Question]) -> list[Reply | CallError]:
        """Put as many of the questions as the limits allow, from the first. Call `recover` after storing them."""
        self._make_way()
        price = discovery.mean_price(self.judge.spec, [each.prompt for each in questions])
        asked = questions[: max(self.affordable(price), 0)]
        reserved = len(asked) * self._requests_per_call
        if not asked or not rounds.reserve(self._round, reserved):
            raise self._out_of_calls()
        started = time.monotonic()
        found = direct_calls.ask(self.judge.spec, asked, "discovery")
        self._took = time.monotonic() - started
        # A note stands for a field that the model refused, which took a request. Each chunk finds that out anew.
        self._requests_per_call = 1 + max(len(each.notes) for each in found)
        answers = [each.answer for each in found]
        unpriced = sum(isinstance(each, Reply) and each.cost is None for each in answers)
        cost = sum(each.cost or 0 for each in answers)
        extra = max(len(asked) * self._requests_per_call - reserved, 0)
        rounds.charge(self._round.id, Spend(calls=extra, unpriced=unpriced, cost=cost))
        if asked[0].item_pk:
            self._dearest = max(self._dearest, *(each.cost or 0 for each in answers))
        return answers

    def recover(self, answers: Sequence[Reply | CallError]) -> None:
        """Set the pace by the last answers. Wait if the provider is in trouble, and end the round if it stays so."""
        errors = [each for each in answers if isinstance(each, CallError) and is_trouble(each)]
        self._last_error = errors[-1] if len(errors) == len(answers) else None
        if fatal := next((each for each in errors if each.action == "pause"), None):
            raise RoundEndedError("error", fatal.without_item)
        wait = max((each.retry_after or WAITS[0] for each in errors if each.action == "slow_down"), default=0)
        if self._last_error:
            if self._unanswered == len(WAITS):
                raise RoundEndedError("error", self._last_error.without_item)
            self.at_once, wait = 1, max(wait, WAITS[self._unanswered])
            self._unanswered += 1
        else:
            self._unanswered = 0
            if wait:
                self._widest = max(len(answers) - len(errors), 1)
            self.at_once = min(self.at_once * 4, self._widest)
        self._wait(min(wait, LONGEST_WAIT))

    def _out_of_calls(self) -> RoundEndedError:
        if self._last_error:
            return RoundEndedError("error", self._last_error.without_item)
        return RoundEndedError("limit")

    def _make_way(self) -> None:
        if self._took and ledger.pending_pairs(self.judge.id) and jobs.heartbeats():
            jobs.wake([self.judge.id])
            self._wait(min(max(self._took, MAKE_WAY_SECONDS[0]), MAKE_WAY_SECONDS[1]))

    def _wait(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while (left := until - time.monotonic()) > 0:
            self.now()
            time.sleep(min(left, LOOK_SECONDS))
