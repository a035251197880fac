"""Calls that someone waits for, outside any run. They keep the judge's limits, and are logged like all others."""

import asyncio
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Literal

from judgeforge_core.domain.errors import SetupError
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.masking.masker import Masker
from judgeforge_core.domain.masking.rule import OFF, Masking
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.judging.prompt import Prompt
from judgeforge_core.judging.providers.client import Client
from judgeforge_core.judging.providers.presets import in_flight_limit
from judgeforge_core.judging.replies import CallError, Reply
from judgeforge_core.services.catalog import datasets, masking
from judgeforge_core.services.scoring import sentences, tasks
from judgeforge_core.services.setup import connections
from judgeforge_core.services.setup.connections import Connection
from judgeforge_core.store import calls, definitions, items
from judgeforge_core.store.postgres import db
from judgeforge_core.store.queue import judge_lock, judge_states

Purpose = Literal["test", "try-out", "proposal", "discovery", "answer"]
RECHECK_SECONDS = 1  # a question that waited so long for its turn may have been erased or masked since
MOST_PATIENCE_SECONDS = 130  # for the judge's calls under way to end


@dataclass(frozen=True, kw_only=True)
class Question:
    prompt: Prompt
    dataset_id: int | None = None  # whose spend it adds to, and whose masking it must have
    item_pk: int | None = None  # with which it is erased
    quoted_pks: tuple[int, ...] = ()  # the items that it shows, if several

    @property
    def items_shown(self) -> set[int]:
        return {*self.quoted_pks, *([self.item_pk] if self.item_pk else [])}


@dataclass(frozen=True)
class Answered:
    answer: Reply | CallError
    seconds: float
    notes: tuple[str, ...]


def ask(spec: Judge, questions: Sequence[Question], purpose: Purpose, pasted: str = "") -> list[Answered]:
    """Put the questions to a judge, and log the calls.

    `spec` need not be saved. Where it has a saved judge's name and address, it shares that judge's limits.
    """
    saved, way = definitions.find(Judge, spec.name), connections.connect(spec, pasted)
    return ask_at(spec, way, saved, questions, purpose)


def ask_at(
    spec: Judge, way: Connection, saved: Versioned[Judge] | None, questions: Sequence[Question], purpose: Purpose
) -> list[Answered]:
    """Do as `ask`, over a connection that is given. No key is looked up."""
    if way.problem:
        raise SetupError(way.problem)
    if not _are_masked(questions):
        raise SetupError("Nothing was sent, since the request was not masked as its dataset now asks. Try again.")
    shares_limits = saved if saved and connections.connection(saved).address == way.address else None
    with _turn(shares_limits):
        starts = _reserve_starts(shares_limits, spec, len(questions))
        found = asyncio.run(
            connections.with_client(spec, way, lambda client: _ask_all(client, spec, questions, starts))
        )
    stored = {each.id: masking.in_storage(each) for each in datasets.listing()}
    found = [
        replace(each, answer=_storable(each.answer, stored.get(question.dataset_id or 0, OFF)))
        for question, each in zip(questions, found, strict=True)
    ]
    records: list[calls.NewCall] = [
        {
            "judge_id": saved.id if saved else None,
            "unsaved_judge": None if saved else spec.name,
            "run_id": None,
            "run_item_id": None,
            "purpose": purpose,
            "reusable": False,
            "prompt_digest": b"",
            "request_hash": b"",
            "dataset_id": question.dataset_id,
            "item_id": question.item_pk,
            "latency_ms": round(each.seconds * 1000),
            **tasks.logged(each.answer),
        }
        for question, each in zip(questions, found, strict=True)
    ]
    with db.transaction():
        # The call on an item that was deleted meanwhile goes with it.
        kept = items.hold([pk for question in questions for pk in question.items_shown])
        calls.add([each for each, question in zip(records, questions, strict=True) if question.items_shown <= kept])
    return found


def _are_masked(questions: Sequence[Question]) -> bool:
    of_datasets = masking.every()
    of_items = masking.of_item_ids({pk for question in questions for pk in question.items_shown})
    return all(
        each.prompt.masking.covers(rule)
        for each in questions
        for rule in (of_datasets.get(each.dataset_id or 0, OFF), *(of_items.get(pk, OFF) for pk in each.items_shown))
    )


def _may_still_go(question: Question) -> bool:
    shown = items.by_id(question.items_shown).values()
    return sum(not each.item.is_expired for each in shown) == len(question.items_shown) and _are_masked([question])


def _storable(answer: Reply | CallError, rule: Masking) -> Reply | CallError:
    """A bot may answer with personal data of its own, which the log of calls would keep."""
    mask = Masker(rule, for_storage=True).value

    def masked(reply: Reply) -> Reply:
        return replace(reply, text=mask(reply.text), refusal=mask(reply.refusal))

    if isinstance(answer, Reply):
        return masked(answer)
    return replace(answer, message=mask(answer.message), discarded=answer.discarded and masked(answer.discarded))


@contextmanager
def _turn(judge: Versioned[Judge] | None) -> Iterator[None]:
    if judge is None:
        yield
        return
    with judge_lock.borrowed(judge.id, min(judge.spec.timeout + 10, MOST_PATIENCE_SECONDS)) as taken:
        if not taken:
            raise SetupError(f"'{judge.name}' is still busy with other calls. Try again in a moment.")
        yield


def _reserve_starts(judge: Versioned[Judge] | None, spec: Judge, count: int) -> list[float]:
    """Give the earliest time for each call, as `time.time()`, and keep the judge's next call after them."""
    if not spec.max_per_minute:
        return [0.0] * count
    gap, following = 60 / spec.max_per_minute, judge and judge_states.get(judge.id).next_call_at
    first = max(time.time(), following.timestamp() if following else 0)
    if judge:
        with db.transaction():
            judge_states.update(judge.id, next_call_at=datetime.fromtimestamp(first + count * gap, UTC))
    return [first + place * gap for place in range(count)]


async def _ask_all(client: Client, spec: Judge, questions: Sequence[Question], starts: list[float]) -> list[Answered]:
    slots, began = asyncio.Semaphore(in_flight_limit(spec)), time.monotonic()

    async def one(question: Question, start: float) -> Answered:
        await asyncio.sleep(start - time.time())
        async with slots:
            has_waited = time.monotonic() - began > RECHECK_SECONDS
            if has_waited and not await asyncio.to_thread(_may_still_go, question):
                return Answered(CallError("retry", "internal", sentences.WITHDRAWN), 0, ())
            started = time.monotonic()
            return Answered(await client.ask(question.prompt), time.monotonic() - started, tuple(client.notes))

    return await asyncio.gather(*map(one, questions, starts))
