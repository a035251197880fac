"""Connect a judge: its key and secret headers, which can be set and never read, its models, and a trial call."""

from fastapi import APIRouter
from pydantic import Field

from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.specs import Strict
from judgeforge_core.schemas.judges import JudgeConnection, TrialResult
from judgeforge_core.services.catalog import lookup
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.scoring import trials
from judgeforge_core.services.setup import connections

router = APIRouter(prefix="/judges/{name:path}", tags=["Judges"])


class Key(Strict):
    key: str = Field(min_length=1, max_length=10_000, repr=False, json_schema_extra={"writeOnly": True})


class SecretHeader(Strict):
    header: str = Field(min_length=1, max_length=100, description="One of the judge's `secret_headers`.")
    value: str = Field(min_length=1, max_length=10_000, repr=False, json_schema_extra={"writeOnly": True})


@router.get("/connection")
def get_connection(name: str) -> JudgeConnection:
    """Its address, where its key and secret headers come from (`pasted`, or a variable), and any problem."""
    return JudgeConnection.from_judge(lookup.stored(Judge, name))


@router.put("/key")
def set_key(name: str, given: Key) -> JudgeConnection:
    """Stored encrypted, for the judge's present address alone. A paused judge tries again."""
    connections.set_key(Catalog().get(Judge, name), given.key)
    return get_connection(name)


@router.delete("/key", status_code=204)
def forget_key(name: str) -> None:
    """Deletes the pasted key."""
    connections.forget_key(lookup.stored(Judge, name))


@router.put("/secret-header")
def set_secret_header(name: str, given: SecretHeader) -> JudgeConnection:
    """Kept like a key."""
    connections.set_header(Catalog().get(Judge, name), given.header, given.value)
    return get_connection(name)


@router.delete("/secret-header", status_code=204)
def forget_secret_header(name: str, header: str) -> None:
    """Deletes a pasted header's value."""
    connections.forget_header(lookup.stored(Judge, name), header)


@router.post("/resume")
def resume_judge(name: str) -> JudgeConnection:
    """Lets a paused judge try again."""
    connections.resume(Catalog().get(Judge, name))
    return get_connection(name)


@router.get("/models")
def list_models(name: str) -> list[str]:
    """Asks the provider."""
    return connections.models(Catalog().get(Judge, name).spec)


@router.post("/test")
def try_judge(name: str) -> TrialResult:
    """One small call, which gives no score. 422 says what to fix."""
    return TrialResult.from_trial(trials.test(Catalog().get(Judge, name).spec))
