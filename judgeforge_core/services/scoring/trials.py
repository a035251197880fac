"""Test a judge, or try a metric on a few items. The versions need not be saved, and no score is stored."""

from collections.abc import Sequence
from dataclasses import dataclass

from judgeforge_core.domain.datasets import StoredItem
from judgeforge_core.domain.errors import InputError, SetupError
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.judges import RULE_FIELDS, Judge
from judgeforge_core.domain.masking.rule import OFF
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.verdicts import Verdict
from judgeforge_core.judging.code import check_rule, judge_by_code
from judgeforge_core.judging.replies import CallError, Reply
from judgeforge_core.judging.verdict import read_verdicts
from judgeforge_core.services import access
from judgeforge_core.services.catalog import conversations, masking
from judgeforge_core.services.runs.requests import RequestBuilder
from judgeforge_core.services.scoring import direct_calls
from judgeforge_core.services.scoring.direct_calls import Answered, Question
from judgeforge_core.services.setup import connections
from judgeforge_core.store import definitions
from judgeforge_core.store.queue import judge_states

TEST_METRIC = Metric(
    name="correct",
    type="boolean",
    requires_reference=True,
    judge_instructions="True if the output gives the same answer as the reference; otherwise false.",
)
TEST_ITEM = Item(input="How many days does a leap year have?", output="A leap year has 366 days.", reference="366")
_RULE_METRIC = Metric(name="passes", type="boolean")
_RULE_ITEM = Item.parse(
    TEST_ITEM.model_dump() | {"steps": [{"name": "calendar"}], "metadata": {"expected_tools": ["calendar"]}}
)


@dataclass(frozen=True)
class Trial:
    verdict: Verdict
    seconds: float = 0
    cost: float | None = 0
    notes: tuple[str, ...] = ()


@access.needs("edit")
def test(spec: Judge, pasted: str = "") -> Trial:
    """Make one small call. Raises `SetupError`, saying what to fix, unless it gives a verdict."""
    if spec.provider == "recorded":
        raise InputError(f"'{spec.name}' is a recorded judge: it has imported scores and cannot give more.")
    if spec.provider in RULE_FIELDS:
        return test_rule(spec, _RULE_ITEM)
    request = RequestBuilder(spec, (TEST_METRIC,), OFF).request(TEST_ITEM)
    if request.prompt:
        (answered,) = direct_calls.ask(spec, [Question(prompt=request.prompt)], "test", pasted)
        trial = _trial(answered, TEST_METRIC)
    else:
        trial = Trial(request.verdicts[TEST_METRIC.name])
    if trial.verdict.status != "ok":
        raise SetupError(trial.verdict.explanation)
    saved = definitions.find(Judge, spec.name)
    if saved and saved.spec == spec and judge_states.get(saved.id).probe_at:
        connections.resume(saved)
    return trial


@access.needs("edit")
def test_rule(spec: Judge, item: Item) -> Trial:
    """Tell whether an example passes a code judge's rule. Raises a `UserError` if the rule gives no verdict."""
    check_rule(spec)
    verdict = judge_by_code(spec, item, _RULE_METRIC)
    if verdict.status != "ok":
        raise SetupError(verdict.explanation)
    return Trial(verdict)


@access.needs("edit")
def try_out(spec: Judge, metric: Metric, items: Sequence[StoredItem]) -> list[Trial]:
    rules = masking.of_items(items)
    builders = {rule: RequestBuilder(spec, (metric,), rule) for rule in set(rules.values())}
    requests = [builders[rules[each.id]].request(conversations.as_seen_by(metric, each)) for each in items]
    questions = [
        Question(prompt=request.prompt, dataset_id=each.dataset_id, item_pk=each.id)
        for each, request in zip(items, requests, strict=True)
        if request.prompt
    ]
    answers = iter(direct_calls.ask(spec, questions, "try-out") if questions else ())
    return [_trial(next(answers), metric) if each.prompt else Trial(each.verdicts[metric.name]) for each in requests]


def _trial(answered: Answered, metric: Metric) -> Trial:
    answer: Reply | CallError = answered.answer
    if isinstance(answer, CallError):
        verdict = Verdict.failed(answer.failure, answer.message)
    else:
        verdict = read_verdicts(answer, (metric,))[metric.name]
    return Trial(verdict, answered.seconds, answer.cost, answered.notes)
