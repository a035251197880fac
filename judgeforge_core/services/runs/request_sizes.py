"""The hash and length of each request that a plan would send for some items. No text is kept."""

import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from judgeforge_core.domain.items import Item
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.masking.rule import OFF, Masking
from judgeforge_core.domain.metrics import Scope
from judgeforge_core.domain.runs import Plan
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.domain.verdicts import Order
from judgeforge_core.judging.prices import estimate_tokens
from judgeforge_core.services.catalog import conversations, masking
from judgeforge_core.services.catalog.memo import Memo
from judgeforge_core.services.runs.requests import RequestBuilder, calls_of
from judgeforge_core.store import item_batches, stamps
from judgeforge_core.store import items as item_store

TOKENS_PER_IMAGE = 1000  # providers count from some hundreds to about 1,600
MOST_READ_BYTES = 20 * 2**20  # masking reads a few megabytes a second
MOST_KEPT_REQUESTS = 100_000  # about 15 MB

Seen = tuple[Scope, Item, Masking]  # an item as the metrics of one scope see it, and how it is masked


@dataclass(frozen=True, kw_only=True)
class CallSizes:
    """One judge's requests on one group of metrics, in one order."""

    judge_version_id: int
    metrics: int
    prompt_digest: bytes
    fixed_tokens: int
    requests: list[tuple[bytes, int]] = field(default_factory=list)  # the hash, and the tokens of the item


@dataclass(frozen=True)
class Measured:
    items: int
    calls: list[CallSizes]

    def requests(self) -> int:
        return sum(len(call.requests) for call in self.calls)


@dataclass(frozen=True)
class _Call:
    judge: Versioned[Judge]
    scope: Scope
    order: Order
    builders: dict[Masking, RequestBuilder]


_kept: Memo[Measured] = Memo(MOST_KEPT_REQUESTS, Measured.requests)


def of_items(items: Iterable[Item], plan: Plan, rule: Masking) -> list[CallSizes]:
    """Measure single turns, which need not be stored."""
    return _measure(_calls(plan, [rule]), (("turn", item, rule) for item in items))


def of_revisions(revision_ids: list[int], plan: Plan, missing_output: str | None) -> Measured:
    """Measure stored items, or some of them where they are large.

    `missing_output` stands in for the answers that are yet to be given.
    """
    rows = stamps.of_revisions(revision_ids, with_turns=False)
    by_dataset, inherited = masking.every(), masking.of_item_ids([row.item_id for row in rows])
    rules = {row.id: by_dataset.get(row.dataset_id, OFF) | inherited.get(row.item_id, OFF) for row in rows}
    calls = _calls(plan, list(dict.fromkeys(rules.values())))
    if not calls:
        return Measured(len(rows), [])
    scopes = {call.scope for call in calls}

    def stamp() -> int:
        builders = [(b.judge, b.metrics, b.address, b.digest) for call in calls for b in call.builders.values()]
        written = stamps.of_revisions(revision_ids, with_turns="conversation" in scopes)
        return hash((repr(builders), tuple(rules.items()), tuple(written)))

    def measure() -> Measured:
        some = {revision_id: rules[revision_id] for revision_id in _thinned(list(rules))}
        return Measured(len(some), _measure(calls, _seen(some, scopes, missing_output)))

    versions = tuple(each.version_id for each in (*plan.judges, *plan.metrics))
    key = (versions, hash(tuple(rules)), missing_output)
    return _kept.get(key, stamp, measure)


def _thinned(revision_ids: list[int]) -> list[int]:
    """Take every so many in the order of size, so that short and long ones keep their shares."""
    sizes = item_batches.revision_sizes(revision_ids)
    step = max(math.ceil(sum(sizes.values()) / MOST_READ_BYTES), 1)
    return sorted(sorted(sizes), key=sizes.__getitem__)[step // 2 :: step]


def _calls(plan: Plan, rules: list[Masking]) -> list[_Call]:
    found = []
    for judge in (judge for judge in plan.judges if judge.spec.makes_calls and rules):
        for metrics, order in calls_of(plan):
            specs = tuple(metric.spec for metric in metrics)
            builders = {rule: RequestBuilder(judge.spec, specs, rule) for rule in rules}
            found.append(_Call(judge, specs[0].scope, order, builders))
    return found


def _seen(rules: dict[int, Masking], scopes: set[Scope], missing_output: str | None) -> Iterator[Seen]:
    for batch in item_batches.split_by_revision(rules, int):
        stored = item_store.by_revision_id(batch).values()
        if "turn" in scopes:
            for each in stored:
                is_waiting = missing_output and not each.item.output
                item = each.item.model_copy(update={"output": missing_output}) if is_waiting else each.item
                yield "turn", item, rules[each.revision_id]
        if "conversation" in scopes:
            lasts = conversations.only_last_turns(stored)
            for last, whole in zip(lasts, conversations.each_up_to(lasts), strict=True):
                yield "conversation", whole, rules[last.revision_id]


def _measure(calls: list[_Call], seen: Iterable[Seen]) -> list[CallSizes]:
    found = list(map(_without_requests, calls))
    for scope, item, rule in seen:
        for call, sizes in zip(calls, found, strict=True):
            if call.scope != scope:
                continue
            request = call.builders[rule].request(item, call.order)
            if prompt := request.prompt:
                tokens = estimate_tokens(prompt.user) + TOKENS_PER_IMAGE * len(prompt.images)
                sizes.requests.append((request.hash, tokens))
    return found


def _without_requests(call: _Call) -> CallSizes:
    builder = next(iter(call.builders.values()))
    return CallSizes(
        judge_version_id=call.judge.version_id,
        metrics=len(builder.metrics),
        prompt_digest=builder.digest,
        fixed_tokens=estimate_tokens(builder.instructions.system + json.dumps(builder.instructions.schema)),
    )
