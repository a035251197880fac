"""Have a model sort a round's sample into problems, one answer a call."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from judgeforge_core.domain.datasets import StoredItem
from judgeforge_core.domain.discovery import Round, is_doubtful
from judgeforge_core.judging.discovery import read_sorted
from judgeforge_core.judging.replies import CallError, Reply
from judgeforge_core.services.catalog import masking
from judgeforge_core.services.monitoring.problems import discovery
from judgeforge_core.services.monitoring.problems.round_calls import Caller, RoundEndedError, is_trouble
from judgeforge_core.services.scoring.direct_calls import Question
from judgeforge_core.store import items, problems, samples
from judgeforge_core.store.postgres import db

MOST_STRIKES = 3  # errors on one item while the provider answers others
MOST_UNREADABLE = 10  # replies in a row


@dataclass
class Sorter:
    caller: Caller
    report: Callable[[Round], None]
    _strikes: Counter[int] = field(default_factory=Counter)
    _suspects: set[int] = field(default_factory=set)  # items that got an error since the provider last answered
    _unreadable: int = 0

    def sort(self) -> None:
        queue = discovery.waiting(self.caller.now())
        while queue:
            now, size = self.caller.now(), self.caller.at_once
            self.report(now)
            again, answers = self._sort_chunk(now, queue[:size])
            # Behind the next item, so that an item which always errs is told from a provider that is down.
            rest = queue[size:]
            queue = [*rest[:1], *again, *rest[1:]]
            if self._unreadable >= MOST_UNREADABLE and queue:
                raise RoundEndedError("unreadable")
            if answers and queue:
                self.caller.recover(answers)

    def _sort_chunk(self, now: Round, item_pks: list[int]) -> tuple[list[int], list[Reply | CallError]]:
        """Ask about some items, and store the results. Gives those that still wait, and what came back."""
        asked, seen = discovery.asked_about(now), items.by_id(item_pks)
        judge, wording = self.caller.judge.spec, list(asked.values())
        rule = masking.of(now.dataset_id)
        prompts = {pk: discovery.sorting_prompt(judge, wording, seen[pk].item, rule) for pk in item_pks if pk in seen}
        questions = {
            pk: Question(prompt=prompt, dataset_id=now.dataset_id, item_pk=pk)
            for pk, prompt in prompts.items()
            if prompt
        }
        answers = self.caller.ask(list(questions.values())) if questions else []
        answered = dict(zip(questions, answers, strict=False))
        self._count_strikes(answered)
        results: dict[int, dict[int, str] | None] = dict.fromkeys(prompts.keys() - questions.keys())
        ids = list(asked)
        for pk, answer in answered.items():
            if is_trouble(answer):
                if self._strikes[pk] >= MOST_STRIKES:
                    results[pk] = None
                continue
            found = read_sorted(answer, questions[pk].prompt.metrics, len(ids)) if isinstance(answer, Reply) else None
            results[pk] = None if found is None else {ids[place]: reason for place, reason in found.items()}
            self._unreadable = self._unreadable + 1 if found is None else 0
        _store(now, ids, seen, results)
        return [pk for pk in questions if pk not in results], answers

    def _count_strikes(self, answered: dict[int, Reply | CallError]) -> None:
        """An error counts against its item once the provider answers another, or if it has counted before."""
        erred = {
            pk
            for pk, answer in answered.items()
            if isinstance(answer, CallError) and answer.action == "retry" and not answer.down
        }
        self._suspects |= erred
        if not all(map(is_trouble, answered.values())):
            self._strikes.update(self._suspects)
            self._suspects = set()
        else:
            self._strikes.update(pk for pk in erred if self._strikes[pk])


def _store(
    of: Round, asked: Sequence[int], seen: dict[int, StoredItem], results: dict[int, dict[int, str] | None]
) -> None:
    """Store each item's problems. None leaves it out, as does an answer that was replaced while the model read it."""
    assert of.sample_id
    with db.transaction():
        problems.lock(of.dataset_id)
        present = items.by_id(items.hold(list(results)))
        done = []
        for pk, stored in present.items():
            found = results[pk]
            if found is not None and stored.answer_since == seen[pk].answer_since:
                problems.sort(seen[pk], asked, found, of.judge, of.sample_id)
                done.append(pk)
        samples.set_state(of.sample_id, done, "done")
        samples.set_state(of.sample_id, list(present.keys() - done), "left out")
        samples.set_doubted(of.sample_id, is_doubtful(samples.problem_counts(of.sample_id)))
