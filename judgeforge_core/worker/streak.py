"""Tell a judge's trouble from an item's, by what else fails and what else is answered."""

from collections.abc import Callable, Iterable
from typing import Literal

from judgeforge_core.judging.replies import CallError
from judgeforge_core.services.scoring.tasks import Task

FAILURES_IN_A_ROW = 5  # of different rows, with no reply between them
MOST_REMEMBERED = 200
PROVED_RETRY_SECONDS = 10
Blame = Literal["item", "judge", "later"]


def may_be_the_judges(error: CallError) -> bool:
    """Tell whether an error may be the judge's. A filtered or too long item never is, nor an unreadable reply."""
    if error.cause == "images_refused":
        return False
    return error.action == "retry" or (error.action == "fail" and error.failure == "rejected")


class Streak:
    """The rows that have failed since the judge last replied."""

    def __init__(self, failing: Iterable[int], has_answered_before: Callable[[], bool]) -> None:
        self.rows = list(failing)
        self._has_answered_before = has_answered_before
        self._replies = 0
        self._first_sent: dict[int, int] = {}  # by row, the replies up to then
        self._last_failed: dict[int, int] = {}
        self._proved: set[int] = set()  # rows that failed while a known item was answered

    @property
    def worth_waiting(self) -> float:
        """Seconds to stay for the retries of rows whose fault is proved, which the next lease would not know."""
        return PROVED_RETRY_SECONDS if self._proved else 0

    def sent(self, task: Task) -> None:
        self._first_sent.setdefault(task.work.id, self._replies)

    def replied(self, task: Task, *, to_known_item: bool = False) -> None:
        self._replies += 1
        self._first_sent.pop(task.work.id, None)
        self._proved.discard(task.work.id)
        if to_known_item:
            self._proved.update(self.rows)
        self.rows = []

    def blame(self, task: Task, error: CallError) -> Blame:
        """Say whose trouble an error is. With "judge" that is a doubt, and with "later" the next call decides."""
        row = task.work.id
        if row in self._proved:
            if error.action == "fail" or task.attempts >= task.run.attempts:
                self._proved.discard(row)
            return "item"
        if row not in self.rows and len(self.rows) < MOST_REMEMBERED:
            self.rows.append(row)
        before, self._last_failed[row] = self._last_failed.get(row, self._first_sent[row]), self._replies
        if len(self.rows) >= FAILURES_IN_A_ROW:
            return "judge"
        if error.action == "fail":
            return "later"
        if task.attempts < task.run.attempts or task.run.attempts == 1:
            return "item"
        # This was its last attempt. It fails only if others were answered meanwhile, or nothing could tell.
        if self._replies > (before if error.down else self._first_sent[row]):
            return "item"
        all_hang = error.failure == "timeout" and len(self.rows) > 1
        return "judge" if error.down or all_hang or self._has_answered_before() else "item"
