"""A claimed row of the ledger, and how its result is stored."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from judgeforge_core.domain.datasets import StoredItem
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.runs import Run
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.domain.verdicts import Verdict
from judgeforge_core.judging.replies import CallError, Reply
from judgeforge_core.judging.verdict import read_verdicts
from judgeforge_core.services.runs.requests import Request, RequestBuilder
from judgeforge_core.services.scoring import jury_scores
from judgeforge_core.store import calls, monitors, scores
from judgeforge_core.store.postgres import db
from judgeforge_core.store.queue import jury_rows, ledger
from judgeforge_core.store.queue.ledger import Work

FIRST_RETRY_SECONDS = 0.5
MAX_RETRY_SECONDS = 60


@dataclass(slots=True, kw_only=True)
class Task:
    """`request.prompt` is the call to make; without one, `request.verdicts` is the result already."""

    work: Work
    run: Run
    item: StoredItem
    judge: Versioned[Judge]
    metrics: tuple[Versioned[Metric], ...]
    builder: RequestBuilder
    request: Request
    charged_on: date | None = None
    reused_call: int | None = None
    answer: Reply | CallError | None = None  # stays None for a task that is handed back unsent
    latency_ms: int = 0
    excused: bool = False  # its error may be the judge's trouble, so it goes back to the queue as it came
    is_repeat: bool = False  # a probe with an item that is judged already, so only its call is stored
    claimed_under: int = 0  # the id of the judge's version that was in use
    sent_at: float | None = None  # as time.monotonic()
    is_withdrawn: bool = False  # its item was erased, expired or masked after the prompt was made

    def verdicts(self) -> dict[str, Verdict] | None:
        """Read the task's result. None when the row goes back to the queue."""
        if not self.request.prompt:
            return self.request.verdicts
        if isinstance(self.answer, Reply):
            return read_verdicts(self.answer, self.builder.metrics, self.work.ordering)
        if self.answer and self.answer.cause == "images_refused":
            return {metric.name: Verdict.skipped(self.answer.message) for metric in self.metrics}
        # A run with one attempt has a hard limit of calls, which sending a refused one again would break.
        final = ("fail", "slow_down") if self.run.attempts == 1 else ("fail",)
        if self.excused and self.run.attempts > 1:
            return None
        if self.answer and (self.answer.action in final or self.attempts >= self.run.attempts):
            failure = Verdict.failed(self.answer.failure, self.answer.message)
            return {metric.name: failure for metric in self.metrics}
        return None

    def give_up(self, reason: str) -> bool:
        """Make it a failure. False if it was that already."""
        before, self.answer, self.excused = self.answer, CallError("fail", "internal", reason, billed=True), False
        if not self.request.prompt:
            self.request = Request({metric.name: Verdict.failed("internal", reason) for metric in self.metrics})
        return before != self.answer

    @property
    def attempts(self) -> int:
        """Being told to slow down, or to pay, is not the item's fault and is not counted."""
        failed = isinstance(self.answer, CallError) and self.answer.action == "retry"
        is_forgiven = self.excused and self.run.attempts > 1
        return self.work.attempts + 1 if failed and not is_forgiven else self.work.attempts

    @property
    def delay(self) -> float:
        if self.excused or not isinstance(self.answer, CallError) or self.answer.action not in ("retry", "slow_down"):
            return 0
        return min(self.answer.retry_after or FIRST_RETRY_SECONDS * 2.0**self.work.attempts, MAX_RETRY_SECONDS)


def store(tasks: Sequence[Task]) -> None:
    """Store calls, scores and the rows' states in one transaction, for the rows whose lease still holds."""
    results = [(task, task.verdicts()) for task in tasks if not task.is_repeat]
    with db.transaction():
        calls.add([_probe(task, task.answer) for task in tasks if task.is_repeat and task.answer])
        held = ledger.finish([ledger.ending(task.work, got, task.attempts, task.delay) for task, got in results])
        results = [(task, verdicts) for task, verdicts in results if task.work.id in held]
        call_ids = calls.add([_call(task, task.answer, verdicts) for task, verdicts in results if task.answer])
        scores.add(
            [
                _score(task, metric, verdicts[metric.name], call_ids.get(task.work.id))
                for task, verdicts in results
                if verdicts
                for metric in task.metrics
            ]
        )
        _settle_budgets(tasks)
        if voted := [task.work.id for task, verdicts in results if verdicts and task.run.plan.jury]:
            jury_scores.decide(jury_rows.lock_jury_rows(voted))


def _call(task: Task, answer: Reply | CallError, verdicts: dict[str, Verdict] | None) -> calls.NewCall:
    is_readable = bool(verdicts) and all(verdict.status == "ok" for verdict in (verdicts or {}).values())
    return {
        "run_item_id": task.work.id,
        "run_id": task.run.id,
        "dataset_id": task.run.dataset_id,
        "item_id": task.item.id,
        "judge_id": task.judge.id,
        "unsaved_judge": None,
        "purpose": None,
        "latency_ms": task.latency_ms,
        "prompt_digest": task.builder.digest,
        "request_hash": task.request.hash,
        "reusable": is_readable,
        **logged(answer),
    }


def _probe(task: Task, answer: Reply | CallError) -> calls.NewCall:
    return _call(task, answer, None) | {"purpose": "probe", "run_id": None, "run_item_id": None}


def logged(answer: Reply | CallError) -> calls.CallAnswer:
    """Give the columns of `calls` that say what came back."""
    if isinstance(answer, CallError):
        discarded = logged(answer.discarded) if answer.discarded else {}
        return discarded | {"error": answer.message, "cause": answer.cause, "cost": answer.cost}
    return {
        "cost": answer.cost,
        "saved": answer.saved,
        "input_tokens": answer.input_tokens,
        "output_tokens": answer.output_tokens,
        "cached_tokens": answer.cached_tokens,
        "model": answer.model,
        "finish_reason": answer.finish_reason,
        "reply": answer.text or answer.refusal,
    }


def _score(task: Task, metric: Versioned[Metric], verdict: Verdict, call_id: int | None) -> scores.NewScore:
    return scores.record(
        task.item,
        metric,
        task.judge,
        task.work.ordering,
        verdict,
        **ledger.origin(task.work, task.run),
        judge_prompt_hash=task.builder.instructions.prompt_hash if task.judge.spec.makes_calls else None,
        call_id=call_id or task.reused_call,
        reused=task.reused_call is not None,
    )


def _settle_budgets(tasks: Sequence[Task]) -> None:
    """Give back what was charged for calls that were not made, or that the provider turned away."""
    refunds: Counter[tuple[int, date, int]] = Counter()
    costs: defaultdict[tuple[int, date, int], list[float]] = defaultdict(list)
    for task in tasks:
        if task.charged_on and task.run.monitor_id:
            key = (task.run.monitor_id, task.charged_on, task.judge.id)
            if isinstance(task.answer, Reply) or (task.answer and task.answer.billed):
                costs[key].append(task.answer.cost or 0)
            else:
                refunds[key] += 1
    for key in sorted(refunds.keys() | costs.keys()):
        monitors.charge(*key, calls=-refunds[key], settled=len(costs[key]), cost=sum(costs[key]))
