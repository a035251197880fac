"""Carry out a try: get each question's answer, then queue the judging.

A failed call does not tell whose fault it is. So a question counts as failed only if the connection gave
another answer both before and after its last attempt. Otherwise the try stops, and the question waits.
A bot's 429 is the question's own only if, more than once, the bot answers another straight after it.
"""

import logging
from collections import Counter, deque
from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta

from judgeforge_core.domain.datasets import StoredItem
from judgeforge_core.domain.errors import SetupError, UnavailableError, UserError
from judgeforge_core.domain.runs import ATTEMPTS
from judgeforge_core.domain.selection import Selection
from judgeforge_core.domain.tries import Answer, Try, answered
from judgeforge_core.judging.answering import EMPTY
from judgeforge_core.judging.replies import CallError
from judgeforge_core.services import access
from judgeforge_core.services.catalog import datasets, masking
from judgeforge_core.services.data import masked_writes, revising
from judgeforge_core.services.lab.tries import planning, sentences
from judgeforge_core.services.lab.tries.asking import Asker, HaltedError, is_turned_away
from judgeforge_core.services.runs import runs
from judgeforge_core.store import items, tries
from judgeforge_core.store import runs as run_store
from judgeforge_core.store.postgres import db

log = logging.getLogger(__name__)
RETRY_SECONDS = 0.5  # doubled each time
CHECKS = 4  # calls that must all fail before the connection is given up
SILENT_BATCHES = 2  # in a row, after which the connection is checked
SINGLED_OUT = 2  # times that a bot refuses a question and answers another, after which it counts as unanswered
_ABOUT_THE_QUESTION = ("too_long", "filtered", "refused")


@access.needs("edit")
def carry_out(
    try_id: int,
    is_ending: Callable[[], bool] = lambda: False,
    report: Callable[[int], None] = lambda _: None,
    *,
    wake: bool = True,
) -> None:
    """Work until the judging is queued, unless another process does. `report` gets the count of each stored batch.

    `wake` is false for a caller that will do the judging itself.
    """
    with tries.carrier_lock(try_id) as taken:
        of = tries.by_id(try_id)
        if not (taken and of and of.stage == "answering"):
            return
        try:
            if of.waiting:
                _Answering(of, Asker(of, is_ending), report).answer_all()
            _queue_judging(of, wake)
        except HaltedError:
            return
        except UnavailableError:
            raise
        except UserError as error:
            tries.end(try_id, "stopped", str(error))
        except Exception:  # left as it is, it would be taken up and paid for again every ten seconds
            log.exception("Try %s failed.", try_id)
            tries.end(try_id, "stopped", sentences.BROKE)


class _Answering:
    def __init__(self, of: Try, asker: Asker, report: Callable[[int], None]) -> None:
        self._try, self._asker, self._report = of, asker, report
        self._failures: dict[int, Answer | CallError] = {}  # the last of each question, by its revision
        self._singled_out: Counter[int] = Counter()

    def answer_all(self) -> None:
        for attempt in range(ATTEMPTS):
            if not (due := [each for each in tries.waiting(self._try.id) if self._is_worth_asking(each)]):
                break
            if attempt:
                self._asker.wait(RETRY_SECONDS * 2 ** (attempt - 1))
            if attempt == ATTEMPTS - 1 and self._is_in_doubt():
                self._check_connection()
            self._ask_each(due, is_first=not attempt)
        if self._is_in_doubt():
            self._check_connection()
        for revision_id, failure in list(self._failures.items()):
            if isinstance(failure, CallError) and failure.down and self._try.request.model:
                raise SetupError(failure.message)  # a provider that comes and goes says nothing about a prompt
            self._store({revision_id: Answer(error=failure.message) if isinstance(failure, CallError) else failure})

    def _ask_each(self, revision_ids: Sequence[int], *, is_first: bool) -> None:
        queue, silent = deque(revision_ids), 0
        while queue:
            batch = [queue.popleft() for _ in range(min(self._asker.at_once, len(queue)))]
            # A check of the connection may have got one's answer meanwhile.
            results = self._ask(tries.still_waiting(self._try.id, batch))
            refused = {
                key: each for key, each in results.items() if isinstance(each, CallError) and is_turned_away(each)
            }
            queue.extend(refused)  # at the end, so that they hold up no other
            if refused and self._try.request.bot and self._asker.keeps_being_refused:
                self._check_refusals(refused)
            heard = [result for result in results.values() if not is_turned_away(result)]
            errors = [each for each in heard if isinstance(each, CallError) and _casts_doubt(each)]
            if not errors or len(errors) < len(heard):
                silent = 0
                continue
            silent += 1
            if (is_first and silent >= SILENT_BATCHES) or any(each.down or each.action == "pause" for each in errors):
                self._check_connection()
                silent = 0

    def _ask(self, revision_ids: Sequence[int]) -> dict[int, Answer | CallError]:
        """Ask, store the answers, and note the failures. A question that was erased meanwhile is left out."""
        questions = list(items.by_revision_id(revision_ids).values())
        if not questions:
            return {}
        results = dict(zip((each.revision_id for each in questions), self._asker.ask(questions), strict=True))
        self._failures |= {
            each.revision_id: results[each.revision_id]
            for each in questions
            if each.dataset_id != self._try.dataset_id and not is_turned_away(results[each.revision_id])
        }
        self._store({key: each for key, each in results.items() if isinstance(each, Answer) and each != EMPTY})
        self._erase_calls_if_deleted(questions)
        return results

    def _erase_calls_if_deleted(self, questions: Sequence[StoredItem]) -> None:
        if not tries.stage(self._try.id):
            tries.erase_calls(self._try.dataset_id, [each.id for each in questions])

    def _check_refusals(self, refused: Mapping[int, CallError]) -> None:
        """Find out whether the bot turns every call away, or only these questions."""
        others = tries.some_answered(self._try.dataset_id, 1) or [
            each for each in tries.waiting(self._try.id) if each not in refused
        ]
        # From the middle, since neighbours often fail alike.
        if not (others and (other := items.by_revision_id([others[len(others) // 2]]))):
            return
        ((revision_id, question),) = other.items()
        answer = self._asker.answers_right_now(question)
        self._erase_calls_if_deleted([question])
        if answer is None:
            return
        if answer != EMPTY:
            self._store({revision_id: answer})
        self._singled_out.update(refused.keys())
        self._store(
            {key: Answer(error=each.message) for key, each in refused.items() if self._singled_out[key] >= SINGLED_OUT}
        )

    def _check_connection(self) -> None:
        """Raise `SetupError` unless some question gets a reply: one that got an answer before, else a waiting one."""
        known = tries.some_answered(self._try.dataset_id, CHECKS)
        # From the far end, since neighbours often fail alike.
        last_first = tries.waiting(self._try.id)[::-1]
        waiting = sorted(last_first, key=lambda each: each in self._failures)
        candidates, refused, checks = known or waiting, 0, 0
        while candidates:
            chosen = candidates[checks % len(candidates)]
            result = self._ask([chosen]).get(chosen)
            if result is None:
                return self._check_connection()  # it was erased just now
            if not (isinstance(result, CallError) and _casts_doubt(result)):
                return None
            if is_turned_away(result):
                candidates = [*candidates[1:], candidates[0]]  # the refusal may be this question's own
                continue
            checks, refused = checks + 1, refused + (result.action == "pause")
            if checks == CHECKS or refused:
                raise SetupError(result.message)
            self._asker.wait(RETRY_SECONDS * 2 ** (checks - 1))
        return None

    def _is_worth_asking(self, revision_id: int) -> bool:
        failure = self._failures.get(revision_id)
        return not (isinstance(failure, CallError) and failure.action == "fail")

    def _is_in_doubt(self) -> bool:
        return any(isinstance(each, CallError) and _casts_doubt(each) for each in self._failures.values())

    def _store(self, answers: Mapping[int, Answer]) -> None:
        """Add the answers to the version. A question that was erased or answered meanwhile gets none."""
        if not answers:
            return
        of = self._try
        with db.transaction():
            db.lock("definitions")  # as erasing does, which must see every copy
            places = tries.take_questions(of.id, list(answers))
            if questions := list(items.by_revision_id(places).values()):
                self._add(questions, answers, places)
        for revision_id in answers:
            self._failures.pop(revision_id, None)
        self._report(len(places))

    def _add(self, questions: list[StoredItem], answers: Mapping[int, Answer], places: Mapping[int, int]) -> None:
        of = self._try
        made = [
            # The times keep a conversation's turns in order, whichever was answered first.
            answered(each.item, answers[each.revision_id]).model_copy(
                update={
                    "split": each.split,
                    "created_at": of.created_at + timedelta(microseconds=places[each.revision_id]),
                }
            )
            for each in questions
        ]
        version = datasets.by_id(of.dataset_id)
        rule = masking.for_copies(version, *map(datasets.by_id, {each.dataset_id for each in questions}))
        revising.store(version, masked_writes.items(version, rule, made), "file")
        stored = items.by_name(of.dataset_id, [each.name for each in questions])
        copies = {each.id: stored[each.name].id for each in questions}
        items.note_copies(copies.items())
        tries.move_calls(of.dataset_id, copies)


def _casts_doubt(error: CallError) -> bool:
    return error.failure not in _ABOUT_THE_QUESTION


def _queue_judging(started: Try, wake: bool) -> None:
    with db.transaction():
        of = tries.by_id(started.id) if tries.stage(started.id, lock=True) == "answering" else None
        if not of:
            return
        if not of.questions:
            raise SetupError(sentences.NO_QUESTIONS_LEFT)
        plan, earlier = run_store.pinned_plan(of.pins), None
        if of.baseline_id:
            baseline = datasets.by_id(of.baseline_id)
            if shared := planning.same_questions(baseline, tries.item_pks(of.dataset_id)):
                earlier = planning.judged_already(baseline, plan, shared) or runs.launch(
                    baseline, plan, Selection(item_ids=shared), wake=wake
                )
        run = runs.launch(datasets.by_id(of.dataset_id), plan, wake=wake)
        tries.note_runs(of.id, run.id, earlier.id if earlier else None)
