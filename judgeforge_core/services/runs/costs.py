"""How many calls a run would make and what they would cost, before anything is spent."""

from collections.abc import Iterable

from judgeforge_core.domain.costs import CostEstimate
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.masking.rule import Masking
from judgeforge_core.domain.runs import Plan
from judgeforge_core.domain.selection import ALL, Selection
from judgeforge_core.judging.prices import cost_of
from judgeforge_core.services.catalog import splits
from judgeforge_core.services.runs import reply_lengths, request_sizes, runs
from judgeforge_core.services.runs.request_sizes import CallSizes
from judgeforge_core.store import calls
from judgeforge_core.store.selection import Chosen, choose

SAMPLE = 2000


def expected_cost(dataset: Dataset, plan: Plan, selection: Selection = ALL, *, fresh: bool = False) -> CostEstimate:
    """Work out the calls and the cost of judging the selected items."""
    if selection.split:
        splits.ensure(dataset)
    return expected_cost_of_chosen(choose(dataset.id, selection), plan, fresh=fresh)


def expected_cost_of_chosen(
    chosen: Chosen, plan: Plan, *, fresh: bool = False, missing_output: str | None = None
) -> CostEstimate:
    """Work out the calls and the cost. Of many items or large ones, they are scaled up from a sample.

    `missing_output` stands in for the answers that are yet to be given.
    """
    chosen = runs.judged_by(plan, chosen)
    sample = chosen.with_text().oldest(SAMPLE)
    found = request_sizes.of_revisions(sample, plan, missing_output)
    count = len(sample) if len(sample) < SAMPLE else chosen.count_with_text()
    return _scaled_up(found.calls, found.items, count, plan, fresh=fresh)


def expected_cost_of_sample(sample: Iterable[Item], size: int, count: int, plan: Plan, rule: Masking) -> CostEstimate:
    """Scale up to `count` items from `size` of them, which need not be stored."""
    return _scaled_up(request_sizes.of_items(sample, plan, rule), size, count, plan, fresh=False)


def _scaled_up(found: list[CallSizes], sampled: int, count: int, plan: Plan, *, fresh: bool) -> CostEstimate:
    judges = {judge.version_id: judge for judge in plan.judges}
    made = reused = unpriced = guessed = 0
    cost = 0.0
    for call in found:
        judge = judges[call.judge_version_id]
        known = {} if fresh else calls.reusable(judge.id, [digest for digest, _ in call.requests])
        sizes = [tokens for digest, tokens in call.requests if digest not in known]
        reused += len(call.requests) - len(sizes)
        made += len(sizes)
        if not sizes:
            continue
        reply = reply_lengths.expected(judge, call.metrics, call.prompt_digest)
        price = cost_of(judge.spec, judge.spec.model, call.fixed_tokens + sum(sizes) // len(sizes), reply.tokens)
        if price and reply.guessed:
            guessed += len(sizes)
        if price is None:
            unpriced += len(sizes)
        else:
            cost += len(sizes) * price
    scale = count / sampled if sampled else 0
    return CostEstimate(
        items=count,
        calls=round(made * scale),
        reused=round(reused * scale),
        unpriced=round(unpriced * scale),
        cost=cost * scale,
        guessed=round(guessed * scale),
        is_ceiling=plan.last_judge is not None,
    )
