"""Estimate, start, stop, continue and discard a round of discovery. `round_work.py` carries it out."""

import json
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from judgeforge_core.domain.costs import CostEstimate
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.discovery import Allowance, Case, Round
from judgeforge_core.domain.errors import ConflictError, InputError, NotFoundError
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.masking.rule import Masking
from judgeforge_core.domain.problems import Problem
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.judging import discovery as prompts
from judgeforge_core.judging.discovery import Named
from judgeforge_core.judging.prices import cost_of, estimate_tokens
from judgeforge_core.judging.prompt import Prompt
from judgeforge_core.services import access
from judgeforge_core.services.catalog import authors, masking
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.monitoring.problems import evidence
from judgeforge_core.services.runs.request_sizes import TOKENS_PER_IMAGE
from judgeforge_core.services.runs.requests import RequestBuilder
from judgeforge_core.store import items, problems, rounds, samples
from judgeforge_core.store.postgres import db
from judgeforge_core.store.queue import jobs

SPARE = 20  # one call in so many is kept back for retries
PRICED_ITEMS = 30
TOKENS_PER_FIELD = 60  # of a reply
_LIKELY_NEW = [Named(name="A problem that is yet to be named", definition="word " * 25)] * 4


class NoEvidenceError(InputError):
    """There is nothing for a model to read."""


def model(allowed: Allowance) -> Versioned[Judge]:
    """Find the judge, and refuse one that cannot do the work."""
    judge = Catalog().get(Judge, allowed.judge)
    if not judge.spec.makes_calls:
        kind = "recorded" if judge.spec.provider == "recorded" else "code"
        raise InputError(f"'{judge.name}' is a {kind} judge. Finding problems takes a model: connect one under Judges.")
    if allowed.max_cost and cost_of(judge.spec, judge.spec.model, 1, 1) is None:
        raise InputError(
            f"The price of '{judge.name}' is unknown, so no limit in dollars can hold. "
            "Set its price under Judges, or limit only the calls."
        )
    return judge


def cases(dataset: Dataset, monday: date | None = None) -> list[Case]:
    if found := evidence.gather(dataset, monday):
        return found
    raise NoEvidenceError(
        f"Nothing says yet what is wrong with '{dataset.name}': it has no notes, failed answers or thumbs down. "
        "Read a sample and write notes on the Problems page, or judge its answers on a metric."
    )


def expected_cost(dataset: Dataset, allowed: Allowance, monday: date | None = None) -> CostEstimate:
    """Work out the calls and the cost of a new round, without retries."""
    judge, read = model(allowed).spec, cases(dataset, monday)
    wanted = sample_size(allowed.max_calls - 1)
    found = evidence.population(dataset, monday, wanted)
    if not found:
        raise InputError(f"'{dataset.name}' has no answers {'in that week ' if monday else ''}to sort.")
    every = problems.every(dataset.id)
    some = [each.item for each in items.by_revision_id(found[1].some(PRICED_ITEMS)).values()]
    standing = [named(each) for each in every if not each.merged_into and each.status != "dismissed"]
    rule = masking.of(dataset.id)
    each_sort = mean_price(judge, [sorting_prompt(judge, [*standing, *_LIKELY_NEW], item, rule) for item in some])
    proposing = mean_price(judge, [prompts.proposing_prompt(judge, read, list(map(named, every)), rule)])
    size = found[1].count(wanted)
    if each_sort is None or proposing is None:
        return CostEstimate(items=size, calls=size + 1, unpriced=size + 1)
    if allowed.max_cost and each_sort:
        affordable = int((allowed.max_cost - proposing) / each_sort)
        if affordable < 2:  # one for each stratum
            raise InputError(f"The limit in dollars is too low for a round with '{allowed.judge}'. Raise it.")
        size = min(size, sample_size(affordable))
    return CostEstimate(items=size, calls=size + 1, cost=proposing + size * each_sort)


def cost_to_continue(stopped: Round, max_calls: int | None = None) -> CostEstimate:
    judge = model(Allowance(judge=stopped.judge)).spec
    left = waiting(stopped)[:max_calls]
    asked = list(asked_about(stopped).values())
    some = items.by_id(left[:PRICED_ITEMS]).values()
    rule = masking.of(stopped.dataset_id)
    price = mean_price(judge, [sorting_prompt(judge, asked, each.item, rule) for each in some])
    size = len(left)
    return CostEstimate(items=size, calls=size, unpriced=size if price is None else 0, cost=size * (price or 0))


@access.needs("edit")
def start(dataset: Dataset, allowed: Allowance, author: str, *, in_worker: bool, monday: date | None = None) -> Round:
    """Record a round. With `in_worker` a worker carries it out; else the caller does, at once."""
    allowed = allowed.changed(judge=model(allowed).name)
    expected_cost(dataset, allowed, monday)
    with db.transaction():
        _refuse_a_second(dataset.id)
        access.log("edit", "Started a round of discovery", dataset.name)
        return _begin(rounds.add(dataset.id, allowed, authors.signed(author), monday, in_worker))


@access.needs("edit")
def resume(stopped: Round, *, in_worker: bool, max_calls: int | None = None) -> Round:
    """Sort the rest of a round's sample, in at most `max_calls` more calls; by default as many as that takes."""
    with db.transaction():
        _refuse_a_second(stopped.dataset_id)
        now = get(stopped.id)
        if now.is_discarded:
            raise InputError(f"Round {now.id} is discarded. Restore it first, or start a new one.")
        if not now.can_continue:
            raise InputError(f"Round {now.id} has no answers left to sort. Start a new one.")
        # A limit in dollars that it has not reached still holds.
        dollars = max(now.max_cost - now.cost, 0) if now.max_cost and now.ending != "limit" else None
        model(Allowance(judge=now.judge, max_cost=dollars or None))
        rounds.reopen(now.id, max_calls or calls_to_continue(now), dollars, in_worker)
        access.log("edit", "Continued a round of discovery", f"round {now.id}")
        return _begin(now.id)


def calls_to_continue(stopped: Round) -> int:
    return stopped.waiting + stopped.waiting // SPARE + 3


@access.needs("edit")
def stop(running: Round) -> None:
    """End a round. The calls under way are still stored."""
    with db.transaction():
        rounds.end(running, "stopped")
        if not running.ending:
            access.log("edit", "Stopped a round of discovery", f"round {running.id}")


@access.needs("edit")
def discard(of: Round) -> None:
    """Let a round's shares and examples count nowhere, and stop it if it runs. The problems that it named stay."""
    with db.transaction():
        samples.set_discarded(_sample_of(of), True)
        stop(of)
        if not of.is_discarded:
            access.log("edit", "Discarded a round of discovery", f"round {of.id}")


@access.needs("edit")
def restore(of: Round) -> None:
    with db.transaction():
        samples.set_discarded(_sample_of(of), False)
        if of.is_discarded:
            access.log("edit", "Restored a round of discovery", f"round {of.id}")


@access.needs("edit")
def keep(of: Round) -> None:
    """Let a doubted round count like any other."""
    with db.transaction():
        samples.keep(_sample_of(of))
        if of.is_doubted:
            access.log("edit", "Kept a doubted round of discovery", f"round {of.id}")


def get(round_id: int) -> Round:
    found = rounds.by_id(round_id)
    if found and not found.ending:
        with access.housekeeping():
            rounds.end_abandoned(found.dataset_id)
        found = rounds.by_id(round_id)
    if not found:
        raise NotFoundError(f"There is no round {round_id}.")
    return found


def recent(dataset: Dataset, limit: int) -> list[Round]:
    """List the rounds, the newest first."""
    with access.housekeeping():
        rounds.end_abandoned(dataset.id)
    return rounds.recent(dataset.id, limit)


def latest(dataset: Dataset) -> Round | None:
    """Give the round that runs, else the newest."""
    found = recent(dataset, 100)
    return next((each for each in found if not each.ending), found[0] if found else None)


def sample_size(calls: int) -> int:
    return calls - calls // SPARE


def waiting(of: Round) -> list[int]:
    """List the items that are yet to be sorted, in their order."""
    return [row.item_pk for row in samples.drawn([of.sample_id] if of.sample_id else []) if row.state == "waiting"]


def named(problem: Problem) -> Named:
    return Named(name=problem.name, definition=problem.definition)


def asked_about(of: Round) -> dict[int, Named]:
    """Give the problems that the sample is sorted into, as they are worded now.

    One that is merged or dismissed in mid-round stays, so that its share is right when that is taken back.
    """
    ids = rounds.asked_about(of.sample_id) if of.sample_id else []
    return described(problems.every(of.dataset_id), ids)


def described(every: Sequence[Problem], ids: Sequence[int]) -> dict[int, Named]:
    """Word these problems for sorting. Each covers those that were merged into it and are not asked about apart."""
    found = {}
    for problem in (each for each in every if each.id in ids):
        merged = [each for each in every if each.merged_into == problem.id and each.id not in ids]
        parts = [problem.definition, *(f"Or: {each.definition or each.name}" for each in merged)]
        found[problem.id] = replace(named(problem), definition=" ".join(parts).strip())
    return found


def sorting_prompt(judge: Judge, asked: Sequence[Named], item: Item, rule: Masking) -> Prompt | None:
    """None for an item that a judge would skip."""
    metrics = prompts.sorting_metrics(prompts.masked(asked, rule), item)
    return RequestBuilder(prompts.sorter(judge), metrics, rule).request(item).prompt if metrics else None


def mean_price(judge: Judge, asked: Sequence[Prompt | None]) -> float | None:
    """Estimate what one of these calls costs. None if the judge's price is unknown."""
    given = [prompt for prompt in asked if prompt]
    sent = sum(
        estimate_tokens(each.instructions.system + json.dumps(each.instructions.schema) + each.user)
        + TOKENS_PER_IMAGE * len(each.images)
        for each in given
    )
    written = sum(TOKENS_PER_FIELD * len(each.metrics) for each in given)
    return cost_of(judge, judge.model, sent // max(len(given), 1), written // max(len(given), 1))


def _sample_of(of: Round) -> int:
    if not of.sample_id:
        raise InputError(f"Round {of.id} has sorted no answers, so it counts in no share.")
    return of.sample_id


def _refuse_a_second(dataset_id: int) -> None:
    db.lock(f"discovery:{dataset_id}")
    rounds.end_abandoned(dataset_id)
    if rounds.is_running(dataset_id):
        raise ConflictError("A round is running on this dataset already. Wait for it, or stop it.")


def _begin(round_id: int) -> Round:
    found = rounds.by_id(round_id)
    assert found
    if found.in_worker:
        jobs.defer("discover", f"discover:{found.id}:{found.turn}", round_id=found.id, turn=found.turn)
    return found
