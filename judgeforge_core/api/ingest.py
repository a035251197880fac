"""`POST /api/ingest`."""

import asyncio
import json
from dataclasses import dataclass
from itertools import islice
from typing import Any

from fastapi import APIRouter, Request
from pydantic import Field

from judgeforge_core.api import lanes
from judgeforge_core.api.lanes import Lane
from judgeforge_core.domain import acting
from judgeforge_core.domain.actors import Actor
from judgeforge_core.domain.complaints import json_fault
from judgeforge_core.domain.errors import ConflictError, ForbiddenError, InputError, TooLargeError, UnavailableError
from judgeforge_core.domain.items import MAX_DEPTH, MAX_ITEM_CHARACTERS, Item
from judgeforge_core.domain.monitors import LIVE
from judgeforge_core.domain.specs import Strict
from judgeforge_core.domain.text import Name, read_decimal
from judgeforge_core.services import access
from judgeforge_core.services.data import ingest
from judgeforge_core.services.data.ingest import Counted, Incoming
from judgeforge_core.services.setup import api_keys

MAX_BATCH = 10_000
SMALL_BYTES = 20_000
router = APIRouter(tags=["Ingest"])


class Routing(Strict):
    dataset: Name = Field(LIVE, description="One for each bot; made on first use.")
    jury: bool | Name = Field(False, description="Also judge it with this jury; true for the only one.")


def _body_schema() -> dict[str, Any]:
    item = Item.model_json_schema()
    item["properties"]["steps"]["anyOf"][0]["items"] = item.pop("$defs")["Step"]
    routing = Routing.model_json_schema()["properties"]
    item["properties"] |= routing
    items = {"type": "array", "items": item, "maxItems": MAX_BATCH}
    batch = {
        "title": "Batch",
        "type": "object",
        "required": ["items"],
        "properties": {"items": items, **routing},
    }
    example = {"id": "chat-1", "input": "Do you ship to Norway?", "output": "Yes, in 3 to 5 days."}
    return {
        "required": True,
        "content": {"application/json": {"schema": {"anyOf": [item, batch]}, "example": example}},
    }


@router.post(
    "/ingest",
    status_code=202,
    response_model_exclude_defaults=True,
    openapi_extra={"requestBody": _body_schema()},
    description=f"One item, or up to {MAX_BATCH:,} under `items`, each of at most {MAX_ITEM_CHARACTERS:,} characters "
    f"and {MAX_DEPTH} levels. Sending an id again changes nothing, unless its content differs: that adds a revision. "
    "A bad item stores none of the batch. The ingest key revises no item of a golden set, and adds to one only if a "
    "monitor watches it.",
)
async def ingest_items(request: Request) -> Counted:
    body = await request.body()
    if len(body) > SMALL_BYTES or b'"jury"' in body:
        batch = await asyncio.to_thread(_parsed, body)
        [counted] = await lanes.run(_lane(batch), lambda: _stored([batch]))
    else:
        counted = await _intake.submit(_parsed(body))
    if counted.refused and not (counted.accepted or counted.duplicates):
        raise ForbiddenError(
            "The ingest key cannot revise an item of a golden set, or a labelled one of a file. Give the new answer "
            "an id of its own, or use ADMIN_API_KEY."
        )
    return counted


def _parsed(body: bytes) -> list[Incoming]:
    try:
        document = json.loads(body, parse_float=read_decimal)
    except RecursionError:
        raise InputError(f"The body is nested deeper than the limit of {MAX_DEPTH} levels.") from None
    except ValueError as error:
        raise InputError(f"The body is not JSON: {json_fault(error)}.") from None
    if not isinstance(document, dict):
        raise InputError('Send one item as an object, or several as {"items": [...]}.')
    if "items" not in document or "input" in document or "messages" in document:
        return [_incoming(document, {}, set())]
    given = document.pop("items")
    if not isinstance(given, list):
        raise InputError("items: must be a list")
    if len(given) > MAX_BATCH:
        raise TooLargeError(f"A batch holds at most {MAX_BATCH:,} items; this one has {len(given):,}.")
    Routing.parse(**document)
    juries: set[str | bool] = set()
    batch = []
    for place, fields in enumerate(given):
        try:
            batch.append(_incoming(fields, document, juries))
        except InputError as error:
            raise InputError(f"items[{place}].{error}" if ":" in str(error) else f"items[{place}]: {error}") from None
    return batch


def _incoming(fields: object, shared: dict[str, Any], checked_juries: set[str | bool]) -> Incoming:
    if not isinstance(fields, dict):
        raise InputError("an item must be an object")
    own = {key: value for key in Routing.model_fields if (value := fields.pop(key, None)) is not None}
    routing = Routing.parse(**(shared | own))
    if routing.jury and routing.jury not in checked_juries:
        ingest.check_jury(routing.jury)
        checked_juries.add(routing.jury)
    dataset = api_keys.dataset_to_send_to(routing.dataset if "dataset" in routing.model_fields_set else None) or LIVE
    item, plain = ingest.read_item(fields)
    return Incoming(item, dataset, routing.jury, may_change_golden=access.may("edit"), plain=plain)


def _lane(batch: list[Incoming]) -> Lane:
    return lanes.lane_of(incoming.dataset for incoming in batch)


def _stored(batches: list[list[Incoming]]) -> list[Counted]:
    everything = [incoming for batch in batches for incoming in batch]
    try:
        new = iter(ingest.ingest_each(everything))
    except ConflictError:  # two batches held each other's ids; the other one has gone through by now
        new = iter(ingest.ingest_each(everything))
    return [ingest.count(islice(new, len(batch))) for batch in batches]


@dataclass
class _Waiting:
    batch: list[Incoming]
    answer: asyncio.Future[Counted]


class _Intake:
    """One key's small requests for one bot that arrive during a commit share the next. Each is answered after it."""

    def __init__(self) -> None:
        self.waiting: dict[tuple[Actor, Lane], list[_Waiting]] = {}
        self.writers: dict[tuple[Actor, Lane], asyncio.Task[None]] = {}

    async def submit(self, batch: list[Incoming]) -> Counted:
        request = _Waiting(batch, asyncio.get_running_loop().create_future())
        sender = (acting.current(), _lane(batch))
        self.waiting.setdefault(sender, []).append(request)
        if sender not in self.writers:
            self.writers[sender] = asyncio.create_task(self._write_all(*sender))
        return await asyncio.shield(request.answer)

    async def _write_all(self, actor: Actor, lane: Lane) -> None:
        try:
            while requests := self.waiting.pop((actor, lane), None):
                await self._write(lane, requests)
        finally:
            del self.writers[actor, lane]

    async def _write(self, lane: Lane, requests: list[_Waiting]) -> None:
        try:
            answers = await lanes.run(lane, lambda: _stored([request.batch for request in requests]))
        except Exception as error:  # handed to the request that it belongs to
            for request in requests:
                if len(requests) == 1 or isinstance(error, UnavailableError):
                    request.answer.set_exception(error)
                else:
                    await self._write(lane, [request])
        else:
            for request, answer in zip(requests, answers, strict=True):
                request.answer.set_result(answer)


_intake = _Intake()
