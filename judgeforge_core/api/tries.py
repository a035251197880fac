"""Try a bot's prompt: put a dataset's questions to a model or a bot, and judge the answers."""

from fastapi import APIRouter
from pydantic import Field

from judgeforge_core.api.common import After, Limit, OfDataset, page
from judgeforge_core.domain.specs import Strict
from judgeforge_core.domain.tries import Bot, TryRequest
from judgeforge_core.schemas.base import Page
from judgeforge_core.schemas.tries import TryEstimate, TryStatus
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.lab.tries import bots, lifecycle, planning
from judgeforge_core.services.lab.tries.bots import KnownBot

router = APIRouter(tags=["Releases"])


class BotKey(Strict):
    key: str = Field("", max_length=10_000, repr=False, description="The bot's. Without it, the stored one is used.")


class NewTry(TryRequest, BotKey):
    def without_key(self) -> TryRequest:
        return TryRequest.parse(**self.model_dump(exclude={"key"}))


class NewBot(Bot, BotKey):
    pass


@router.post("/tries/estimate")
def estimate_try(dataset: OfDataset, wanted: NewTry) -> TryEstimate:
    """The calls and cost of answering and judging, without retries. Spends nothing."""
    return TryEstimate.of(wanted, planning.expected_cost(dataset, wanted))


@router.post("/tries", status_code=202)
def start_try(dataset: OfDataset, wanted: NewTry) -> TryStatus:
    """A worker does it. While the same try is under way, that one is the answer."""
    return TryStatus.of(lifecycle.start(dataset, wanted.without_key(), wanted.key, in_worker=True))


@router.get("/tries")
def list_tries(dataset: str | None = None, after: After = 0, limit: Limit = 20) -> Page[TryStatus]:
    """The newest first. With `dataset`, the tries of its questions and the one that made it."""
    found = lifecycle.recent(datasets.get(dataset) if dataset else None, limit + 1, after)
    return page(found, limit, TryStatus.of, lambda _: after + limit)


@router.get("/tries/{try_id}")
def get_try(try_id: int) -> TryStatus:
    """A try's state and result."""
    return TryStatus.of(lifecycle.get(try_id))


@router.post("/tries/{try_id}/cancel")
def cancel_try(try_id: int) -> TryStatus:
    """The answers and verdicts so far are kept."""
    lifecycle.cancel(lifecycle.get(try_id))
    return get_try(try_id)


@router.post("/tries/{try_id}/continue", status_code=202)
def continue_try(try_id: int, given: BotKey | None = None) -> TryStatus:
    """Asks the questions that are left, and judges the answers."""
    return TryStatus.of(lifecycle.resume(lifecycle.get(try_id), given.key if given else "", in_worker=True))


@router.get("/bots")
def list_bots() -> list[KnownBot]:
    """The addresses that were tried. A key is never given back."""
    return bots.listing()


@router.put("/bots")
def save_bot(given: NewBot) -> list[KnownBot]:
    """Changes a bot's key, format or limits, which a stopped try takes up when it is continued."""
    bots.save(Bot.parse(**given.model_dump(exclude={"key"})), given.key)
    return bots.listing()


@router.delete("/bots")
def forget_bot(address: str) -> list[KnownBot]:
    """Forgets the address and its key."""
    bots.forget(address)
    return bots.listing()
