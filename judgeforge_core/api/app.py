"""The HTTP API: its routes, and how errors become answers."""

from importlib.metadata import version
from json import JSONDecodeError

from fastapi import APIRouter, Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import APIKeyHeader
from fastapi_offline import FastAPIOffline
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from judgeforge_core.api import (
    activity,
    analytics,
    data,
    definitions,
    discovery,
    evaluations,
    expiry,
    feedback,
    files,
    fixes,
    ingest,
    judges,
    notes,
    otlp,
    privacy,
    problems,
    releases,
    replacements,
    runs,
    team,
    tries,
    weak_spots,
)
from judgeforge_core.api.common import PROBLEMS
from judgeforge_core.api.guard import Guard
from judgeforge_core.domain import doors
from judgeforge_core.domain.complaints import json_fault
from judgeforge_core.domain.errors import (
    CannotStoreError,
    ConflictError,
    ForbiddenError,
    NotFoundError,
    TooLargeError,
    UnavailableError,
    UserError,
    describe_problems,
)
from judgeforge_core.domain.text import clean
from judgeforge_core.schemas.runs import Health
from judgeforge_core.services.setup import storage

PATHS = ("/api", "/v1", "/docs", "/docs-assets", "/openapi.json")
_STATUS = {
    ForbiddenError: 403,
    NotFoundError: 404,
    ConflictError: 409,
    TooLargeError: 413,
    UnavailableError: 503,
    CannotStoreError: 503,
}


def create() -> FastAPI:
    app: FastAPI = FastAPIOffline(
        title="JudgeForge",
        version=version("judgeforge"),
        description="Send the key as `X-API-Key`. `INGEST_API_KEY` only sends items, traces and feedback; "
        "`ADMIN_API_KEY` opens everything. `judgeforge keys` prints both. "
        "A named key has a role, or sends to one dataset.",
        redoc_url=None,
        static_url="/docs-assets",
        swagger_ui_parameters={"validatorUrl": None},
    )
    # `Guard` checks the key, before a body is read. This dependency only documents it.
    key = Depends(APIKeyHeader(name="X-API-Key", auto_error=False))
    keyed = APIRouter(dependencies=[key], responses=PROBLEMS)
    # `judges` comes before `definitions`, where a name takes the whole rest of the path, and `weak_spots` before
    # `problems`, which would take it for an id.
    general = (ingest, feedback, judges, definitions, data, files, runs, releases, analytics, otlp, activity, privacy)
    of_problems = (notes, weak_spots, problems, fixes, discovery)
    for module in (*general, *of_problems, evaluations, tries, replacements, team, expiry):
        keyed.include_router(module.router)
    app.include_router(keyed, prefix="/api")
    app.include_router(otlp.exporters, dependencies=[key])
    app.get("/api/health", tags=["Health"])(health)
    app.add_middleware(Guard)
    app.add_middleware(_through_its_door)
    app.exception_handler(UserError)(_user_error)
    app.exception_handler(RequestValidationError)(_invalid)
    app.exception_handler(ClientDisconnect)(lambda *_: JSONResponse({"detail": "The body was cut off."}, 400))
    return app


def health() -> Health:
    """200 while items can be stored, else 503 with the reason. Needs no key."""
    if reason := storage.recent_trouble():
        raise UnavailableError(reason)
    return Health(status="ok")


def _through_its_door(app: ASGIApp) -> ASGIApp:
    """Have advice name the API's parameters, or the arguments of the Python package where that is the caller."""

    async def entered(scope: Scope, receive: Receive, send: Send) -> None:
        is_python = (b"x-judgeforge-client", b"python") in scope.get("headers", ())
        with doors.entered("python" if is_python else "api"):
            await app(scope, receive, send)

    return entered


async def _user_error(_: Request, error: UserError) -> JSONResponse:
    if isinstance(error, CannotStoreError):
        storage.forget()
    status = _STATUS.get(type(error), 422)
    return JSONResponse({"detail": clean(str(error))}, status, {"Retry-After": "2"} if status == 503 else None)


async def _invalid(_: Request, error: RequestValidationError) -> JSONResponse:
    """By field, and without the values, since one may be a key."""
    if isinstance(error.__cause__, JSONDecodeError):
        return JSONResponse({"detail": f"The body is not JSON: {json_fault(error.__cause__)}."}, 422)
    # A place starts with `body`, `query` or `path`, which is worth naming only when nothing follows.
    problems = [{**problem, "loc": problem["loc"][1:] or problem["loc"]} for problem in error.errors()]
    return JSONResponse({"detail": clean(describe_problems(problems))}, 422)
