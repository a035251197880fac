"""How many calls a run would make and what they would cost, before anything is spent."""

import json
from collections.abc import Callable, Mapping, Sequence

from judgeforge_core.domain.costs import CostEstimate
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.masking.rule import OFF, Masking
from judgeforge_core.domain.runs import Plan
from judgeforge_core.domain.selection import ALL, Selection
from judgeforge_core.judging.prices import cost_of, estimate_tokens
from judgeforge_core.judging.prompt import Prompt
from judgeforge_core.services.catalog import conversations, masking, splits
from judgeforge_core.services.runs import reply_lengths, runs
from judgeforge_core.services.runs.requests import RequestBuilder, calls_of
from judgeforge_core.store import calls, items
from judgeforge_core.store.selection import Chosen, choose

SAMPLE = 2000
TOKENS_PER_IMAGE = 1000  # providers count from some hundreds to about 1,600


def expected_cost(dataset: Dataset, plan: Plan, selection: Selection = ALL, *, fresh: bool = False) -> CostEstimate:
    """Work out the calls and the cost of judging the selected items."""
    if selection.split:
        splits.ensure(dataset)
    return expected_cost_of_chosen(choose(dataset.id, selection), plan, fresh=fresh)


def expected_cost_of_chosen(
    chosen: Chosen, plan: Plan, *, fresh: bool = False, missing_output: str | None = None
) -> CostEstimate:
    """Work out the calls and the cost. Beyond `SAMPLE` items, they are scaled up from so many.

    `missing_output` stands in for the answers that are yet to be given.
    """
    chosen = runs.judged_by(plan, chosen.with_text())
    count = chosen.count()
    sample = items.by_revision_id(chosen.some(SAMPLE)).values()
    seen = {"turn": [stored.item for stored in sample], "conversation": []}
    if missing_output:
        seen["turn"] = [item.model_copy(update={"output": item.output or missing_output}) for item in seen["turn"]]
    if plan.conversation_metrics:
        seen["conversation"] = conversations.up_to(conversations.only_last_turns(sample))
    rules = masking.of_items(sample)
    by_name = {stored.item.id: rules[stored.id] for stored in sample}
    return expected_cost_of_sample(seen, count, plan, lambda item: by_name.get(item.id, OFF), fresh=fresh)


def expected_cost_of_sample(
    seen: Mapping[str, Sequence[Item]],
    count: int,
    plan: Plan,
    rule_of: Callable[[Item], Masking],
    *,
    fresh: bool = False,
) -> CostEstimate:
    """Scale up to `count` items from a sample, given by scope. Its items need not be stored."""
    made = reused = unpriced = guessed = 0
    cost = 0.0
    for judge in (judge for judge in plan.judges if judge.spec.makes_calls):
        for metrics, order in calls_of(plan):
            specs, sample = tuple(metric.spec for metric in metrics), seen[metrics[0].spec.scope]
            rules = dict.fromkeys(map(rule_of, sample))
            builders = {rule: RequestBuilder(judge.spec, specs, rule) for rule in rules}
            requests = [builders[rule_of(item)].request(item, order) for item in sample]
            asked = [(request.hash, request.prompt) for request in requests if request.prompt]
            known = {} if fresh else calls.reusable(judge.id, [digest for digest, _ in asked])
            sizes = [_tokens(prompt) for digest, prompt in asked if digest not in known]
            reused += len(asked) - len(sizes)
            made += len(sizes)
            if not sizes:
                continue
            builder = next(iter(builders.values()))
            fixed = estimate_tokens(builder.instructions.system + json.dumps(builder.instructions.schema))
            reply = reply_lengths.expected(judge, len(metrics), builder.digest)
            price = cost_of(judge.spec, judge.spec.model, fixed + sum(sizes) // len(sizes), reply.tokens)
            if price and reply.guessed:
                guessed += len(sizes)
            if price is None:
                unpriced += len(sizes)
            else:
                cost += len(sizes) * price
    scale = count / len(seen["turn"]) if seen["turn"] else 0
    return CostEstimate(
        items=count,
        calls=round(made * scale),
        reused=round(reused * scale),
        unpriced=round(unpriced * scale),
        cost=cost * scale,
        guessed=round(guessed * scale),
        is_ceiling=plan.last_judge is not None,
    )


def _tokens(prompt: Prompt) -> int:
    return estimate_tokens(prompt.user) + TOKENS_PER_IMAGE * len(prompt.images)
