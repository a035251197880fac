"""`POST /api/feedback`, and the scores of Langfuse's SDK."""

import asyncio
import json
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Header, Request

from judgeforge_core.api import lanes
from judgeforge_core.domain import langfuse_scores
from judgeforge_core.domain.complaints import json_fault
from judgeforge_core.domain.errors import InputError, TooLargeError, validated
from judgeforge_core.domain.feedback import WAITS_FOR_ITS_ITEM, SentFeedback
from judgeforge_core.domain.specs import Strict
from judgeforge_core.domain.text import Name
from judgeforge_core.schemas.base import Schema
from judgeforge_core.services.data import feedback
from judgeforge_core.services.data.feedback import Dated
from judgeforge_core.services.setup import api_keys

MAX_BATCH = 10_000
router = APIRouter(tags=["Feedback"])
NamedDataset = Annotated[str | None, Header(alias="X-JudgeForge-Dataset", description="Unless the body names one.")]


class Shared(Strict):
    dataset: Name | None = None


class FeedbackTaken(Schema):
    accepted: int


class ScoresTaken(Schema):
    """The SDK reads `message` for a list and `id` for one score. It logs an error if it finds `accepted`."""

    message: Literal["Accepted"] = "Accepted"
    id: str
    thumbs: int
    passed_over: int


def _body(schema: dict[str, Any], example: object) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema, "example": example}}}}


def _feedback_schema() -> dict[str, Any]:
    one = SentFeedback.model_json_schema()
    properties = {"items": {"type": "array", "items": one, "maxItems": MAX_BATCH}, "dataset": {"type": "string"}}
    return {"anyOf": [one, {"title": "Batch", "type": "object", "required": ["items"], "properties": properties}]}


@router.post(
    "/feedback",
    status_code=202,
    openapi_extra=_body(_feedback_schema(), {"item_id": "chat-1", "value": False, "comment": "It took 9 days."}),
    description=f"An end user's thumb on one item, or up to {MAX_BATCH:,} under `items`. A later value or comment "
    f"replaces the earlier one. It waits {WAITS_FOR_ITS_ITEM.days} days for an item that has not come.",
)
async def send_feedback(request: Request, dataset: NamedDataset = None) -> FeedbackTaken:
    sent = await asyncio.to_thread(_read_feedback, await request.body(), dataset)
    await _store(sent)
    return FeedbackTaken(accepted=len(sent))


@router.post(
    "/public/scores",
    status_code=202,
    openapi_extra=_body(
        {"type": "array", "items": {"type": "object"}, "maxItems": MAX_BATCH},
        [{"traceId": "fa829499a89ae4ba56ca1369be772051", "name": "thumbs_up", "value": 1}],
    ),
)
async def send_langfuse_scores(request: Request, dataset: NamedDataset = None) -> ScoresTaken:
    """Scores as Langfuse's SDK sends them. Thumbs on a trace become feedback, and the rest is passed over."""
    thumbs, answer = await asyncio.to_thread(_read_scores, await request.body(), dataset)
    await _store(thumbs)
    return answer


async def _store(sent: Sequence[Dated]) -> None:
    await lanes.run(lanes.lane_of(each.home or "" for each, _ in sent), lambda: feedback.receive(sent))


def _read_feedback(body: bytes, dataset: str | None) -> list[Dated]:
    document = _json(body)
    if isinstance(document, list):
        document = {"items": document}
    if "items" in document:
        given = _batch(document.pop("items"))
        dataset = Shared.parse(**document).dataset or dataset
        sent = [_one_of_batch(place, fields, dataset) for place, fields in enumerate(given)]
    else:
        sent = [_one(document, dataset)]
    return [(_routed(each), None) for each in sent]


def _routed(sent: SentFeedback) -> SentFeedback:
    return sent.model_copy(update={"dataset": api_keys.dataset_to_send_to(sent.dataset)})


def _one(fields: object, dataset: str | None) -> SentFeedback:
    if not isinstance(fields, dict):
        raise InputError("must be an object")
    return validated(SentFeedback, fields | {"dataset": dataset or None} if fields.get("dataset") is None else fields)


def _one_of_batch(place: int, fields: object, dataset: str | None) -> SentFeedback:
    try:
        return _one(fields, dataset)
    except InputError as error:
        raise InputError(f"items[{place}].{error}" if ":" in str(error) else f"items[{place}]: {error}") from None


def _read_scores(body: bytes, dataset: str | None) -> tuple[Sequence[Dated], ScoresTaken]:
    document = _json(body)
    scores = _batch(document if isinstance(document, list) else [document])
    thumbs = list(
        langfuse_scores.thumbs(scores, api_keys.dataset_to_send_to(Shared.parse(dataset=dataset or None).dataset))
    )
    own_id = document.get("id") if isinstance(document, dict) else None
    echoed = own_id if isinstance(own_id, str) and own_id.isascii() else ""
    return thumbs, ScoresTaken(id=echoed, thumbs=len(thumbs), passed_over=len(scores) - len(thumbs))


def _json(body: bytes) -> dict[str, Any] | list[Any]:
    try:
        document = json.loads(body)
    except RecursionError:
        raise InputError("The body is nested too deeply.") from None
    except ValueError as error:
        raise InputError(f"The body is not JSON: {json_fault(error)}.") from None
    if not isinstance(document, dict | list):
        raise InputError("The body must be an object, or a list of objects.")
    return document


def _batch(given: object) -> list[object]:
    if not isinstance(given, list):
        raise InputError("items: must be a list")
    if len(given) > MAX_BATCH:
        raise TooLargeError(f"A batch holds at most {MAX_BATCH:,}; this one has {len(given):,}.")
    return given
