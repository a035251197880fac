"""A try's calls: a few at a time, within the limits of the model or the bot."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from judgeforge_core.domain.datasets import StoredItem
from judgeforge_core.domain.errors import SetupError
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.masking.masker import Masker
from judgeforge_core.domain.tries import Answer, Try
from judgeforge_core.judging import answering
from judgeforge_core.judging.prompt import Prompt
from judgeforge_core.judging.providers.presets import in_flight_limit
from judgeforge_core.judging.replies import CallError
from judgeforge_core.services.catalog import masking
from judgeforge_core.services.lab.tries import bots, planning
from judgeforge_core.services.scoring import direct_calls
from judgeforge_core.services.scoring.direct_calls import Question
from judgeforge_core.store import tries
from judgeforge_core.store.queue import jobs, ledger

MOST_AT_ONCE = 64
LOOK_SECONDS = 0.25
SLOW_DOWN_SECONDS = 1.0  # where a 429 names no wait; doubled for each in a row
LONGEST_WAIT = 300.0
MOST_TURNED_AWAY = 7  # batches in a row
DOUBTFUL_AFTER = 3  # such batches, when it is worth finding out whether their questions are the cause
# Between two batches, other work gets the judge for as long as the batch had it, within these bounds.
MAKE_WAY_SECONDS = (2.0, 30.0)


class HaltedError(Exception):
    """The try was cancelled or deleted, or this process is ending."""


def is_turned_away(result: Answer | CallError) -> bool:
    return isinstance(result, CallError) and result.action == "slow_down"


class Asker:
    def __init__(self, of: Try, is_ending: Callable[[], bool]) -> None:
        self._try, self._is_ending = of, is_ending
        self._bot = of.request.bot
        self._model = None if self._bot else planning.model(of.request.answerer)
        self._spec = self._bot.as_webhook() if self._bot else planning.model(of.request.answerer).spec
        # At most ten seconds' worth, since a judge is held while its calls wait for their start.
        paced = (self._spec.max_per_minute or 10**6) // 6
        self._widest = max(min(in_flight_limit(self._spec), MOST_AT_ONCE, paced), 1)
        self.at_once = 1  # a wrong key is found with one call
        self._turned_away = 0
        self._pause = 0.0  # before the next batch
        self._last_straw: CallError | None = None  # the refusal after which no further batch is put
        # A judge's pace is stored, and so holds between batches by itself.
        self._gap = 60 / self._bot.max_per_minute if self._bot and self._bot.max_per_minute else 0.0

    @property
    def keeps_being_refused(self) -> bool:
        return self._turned_away == DOUBTFUL_AFTER or self._last_straw is not None

    def ask(self, questions: Sequence[StoredItem]) -> list[Answer | CallError]:
        """Put one batch. Raises `SetupError` where the other side keeps turning calls away."""
        if self._last_straw:
            raise SetupError(self._last_straw.message)
        self.wait(self._pause)
        started = time.monotonic()
        results = self._call(questions)
        self._pause = max(self._pause_for_others(time.monotonic() - started), self._pause_for_limits(results))
        return results

    def answers_right_now(self, question: StoredItem) -> Answer | None:
        """Put one question straight after a refusal. After a wait, its answer would only show that a limit lifted."""
        self.wait(self._gap)
        (result,) = self._call([question])
        if isinstance(result, CallError):
            return None
        self._turned_away, self._last_straw, self._pause = 0, None, self._gap
        return result

    def wait(self, seconds: float) -> None:
        """Raises `HaltedError` as soon as the work should end."""
        until = time.monotonic() + seconds
        while not self._is_ending() and tries.stage(self._try.id) == "answering":
            if (left := until - time.monotonic()) <= 0:
                return
            time.sleep(min(left, LOOK_SECONDS))
        raise HaltedError

    def _call(self, questions: Sequence[StoredItem]) -> list[Answer | CallError]:
        bot, of_try = self._bot, masking.own(self._try.dataset_id)
        rules = {pk: of_try | rule for pk, rule in masking.of_items(questions).items()}
        maskers = [Masker(rules[each.id]) for each in questions]
        asked = [
            Question(
                prompt=replace(self._prompt(masker.item(each.item)), masking=rules[each.id]),
                dataset_id=self._try.dataset_id,
                item_pk=each.id,
            )
            for each, masker in zip(questions, maskers, strict=True)
        ]
        if bot:
            found = direct_calls.ask_at(self._spec, bots.connection(bot), None, asked, "answer")
            results = [answering.read_bot(bot, each.answer) for each in found]
        else:
            results = [answering.read_model(each.answer) for each in direct_calls.ask(self._spec, asked, "answer")]
        # An answer is stored beside the real question and reference, so its placeholders become their values again.
        return [
            replace(each, text=masker.restored(each.text)) if isinstance(each, Answer) and each.text else each
            for each, masker in zip(results, maskers, strict=True)
        ]

    def _prompt(self, item: Item) -> Prompt:
        if self._bot:
            return answering.bot_prompt(self._bot, item)
        return answering.model_prompt(self._try.request.system_prompt, item)

    def _pause_for_others(self, took: float) -> float:
        if self._model and ledger.pending_pairs(self._model.id) and jobs.heartbeats():
            jobs.wake([self._model.id])
            return min(max(took, MAKE_WAY_SECONDS[0]), MAKE_WAY_SECONDS[1])
        return 0

    def _pause_for_limits(self, results: Sequence[Answer | CallError]) -> float:
        refusals = [each for each in results if isinstance(each, CallError) and is_turned_away(each)]
        self._turned_away = self._turned_away + 1 if len(refusals) == len(results) else 0
        if not refusals:
            self.at_once = min(self.at_once * 2, self._widest)
            return self._gap
        self.at_once = max(len(results) - len(refusals), 1)
        wait = max(each.retry_after or SLOW_DOWN_SECONDS * 2**self._turned_away for each in refusals)
        if self._turned_away >= MOST_TURNED_AWAY or (self._turned_away and wait > LONGEST_WAIT):
            self._last_straw = refusals[-1]
        # Too long to wait for, and perhaps for this question alone. The next batch tells.
        return max(self._gap, wait if wait <= LONGEST_WAIT else SLOW_DOWN_SECONDS)
