"""Metrics, rubrics, judges, juries and monitors, in the shape that lab.yaml gives them."""

import asyncio
import json
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from fastapi.responses import PlainTextResponse
from pydantic import BeforeValidator

from judgeforge_core.api.common import After, Limit, page_of_list
from judgeforge_core.domain.datasets import DatasetEntry
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.lab import Applied, LabFile
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.monitors import Monitor
from judgeforge_core.domain.rubrics import Rubric
from judgeforge_core.domain.specs import Spec
from judgeforge_core.files.lab_yaml import parse_lab, read_lab
from judgeforge_core.schemas.base import Page
from judgeforge_core.schemas.definitions import (
    JudgeHistory,
    JudgeVersion,
    JuryHistory,
    JuryVersion,
    MetricHistory,
    MetricVersion,
    MonitorState,
    RubricHistory,
    RubricVersion,
    SavedJudge,
    SavedJury,
    SavedMetric,
    SavedMonitor,
    SavedRubric,
    Version,
)
from judgeforge_core.schemas.runs import BackfillEstimate, RunStatus, StartedBackfill
from judgeforge_core.services.catalog import lookup
from judgeforge_core.services.runs import backfills, monitors, runs
from judgeforge_core.services.setup import definitions, lab_file

router = APIRouter()
BasedOn = Annotated[int | None, Query(ge=0, description="The version you edited; 409 if there is a newer one.")]
JoinDefault = Annotated[bool, Query(description="False keeps a new metric out of the default rubric.")]
_READ_ONLY = {*Version.model_fields, "versions", "change", "joined", "spent_today", "problem", "origin"}
_SECTIONS = {"metrics": "Metric", "rubrics": "Rubric", "judges": "Judge", "juries": "Jury", "monitors": "Monitor"}
_LAB_BODY = {
    "requestBody": {
        "required": True,
        "content": {
            "application/json": {
                "schema": {
                    "type": "object",
                    "additionalProperties": False,
                    "properties": {
                        section: {"type": "array", "items": {"$ref": f"#/components/schemas/{schema}"}}
                        for section, schema in _SECTIONS.items()
                    }
                    | {"datasets": {"type": "array", "items": DatasetEntry.model_json_schema()}},
                }
            },
            "application/yaml": {"schema": {"type": "string"}},
        },
    }
}


@BeforeValidator
def _as_it_was_read(body: Any) -> Any:
    """What a GET gave can be edited and sent back."""
    return {key: value for key, value in body.items() if key not in _READ_ONLY} if isinstance(body, dict) else body


def _save_metric(
    spec: Annotated[Metric, _as_it_was_read], based_on: BasedOn = None, join_default: JoinDefault = True
) -> SavedMetric:
    """Creates or updates by name. A new one joins the default rubric; `joined` names the monitors that judge it."""
    saved = definitions.save(spec, based_on=based_on, join_default=join_default)
    return SavedMetric.from_stored(saved.stored, change=saved.change, joined=saved.joined)


def _add_routes(
    plural: str,
    spec_type: type[Spec],
    version_type: type[Version],
    saved_type: type[Version],
    history_type: type[Version],
) -> None:
    kind = spec_type.__name__.lower()
    routes = APIRouter(prefix=f"/{plural}", tags=[plural.capitalize()])

    @routes.get("", name=f"List {plural}", response_model=Page[version_type])  # type: ignore[valid-type]
    def listing(archived: bool = False, after: After = 0, limit: Limit = 100) -> Page[Version]:
        return page_of_list(definitions.listing(spec_type, archived=archived), after, limit, version_type.from_stored)

    def save(spec: Any, based_on: BasedOn = None) -> Version:
        """Creates or updates by name. Any difference makes a new version."""
        saved = definitions.save(spec, based_on=based_on)
        return saved_type.from_stored(saved.stored, change=saved.change)

    save.__annotations__["spec"] = Annotated[spec_type, _as_it_was_read]
    routes.post("", name=f"Save a {kind}", response_model=saved_type)(_save_metric if spec_type is Metric else save)

    @routes.get("/{name:path}", name=f"Get a {kind} with its versions", response_model=history_type)
    def one(name: str) -> Version:
        versions = [version_type.from_stored(each) for each in definitions.versions(spec_type, name)]
        return history_type.from_stored(lookup.stored(spec_type, name), versions=versions)

    @routes.delete("/{name:path}", name=f"Archive a {kind}", status_code=204)
    def archive(name: str) -> None:
        """Its scores stay, and a run or backfill under way finishes with it. Saving it again restores it."""
        definitions.set_archived(spec_type, name, True)

    router.include_router(routes)


_add_routes("metrics", Metric, MetricVersion, SavedMetric, MetricHistory)
_add_routes("rubrics", Rubric, RubricVersion, SavedRubric, RubricHistory)
_add_routes("judges", Judge, JudgeVersion, SavedJudge, JudgeHistory)
_add_routes("juries", Jury, JuryVersion, SavedJury, JuryHistory)


@router.get("/monitors", tags=["Monitors"])
def list_monitors(after: After = 0, limit: Limit = 100) -> Page[MonitorState]:
    return page_of_list(monitors.listing(), after, limit, MonitorState.from_stored)


@router.post("/monitors", tags=["Monitors"])
def save_monitor(spec: Annotated[Monitor, _as_it_was_read]) -> SavedMonitor:
    """Items that are there already wait for a backfill."""
    return SavedMonitor(change=monitors.save(spec))


@router.delete("/monitors", tags=["Monitors"], status_code=204)
def remove_monitor(name: str) -> None:
    """Its scores stay."""
    monitors.remove(monitors.get(name))


@router.post("/monitors/backfill", tags=["Monitors"])
def backfill(name: str, accept_cost: bool = False, metric: str | None = None) -> StartedBackfill | BackfillEstimate:
    """Gives the estimate for the items that came before the monitor; judges them with `accept_cost`.

    With `metric`, it is for the judged items that lack this one.
    """
    monitor = monitors.get(name)
    estimate = backfills.cost(monitor, metric)
    if not accept_cost:
        return BackfillEstimate(estimate=estimate)
    started = RunStatus.from_status(runs.status(backfills.start(monitor, metric)))
    return StartedBackfill(**dict(started), estimate=estimate)


@router.post("/apply", tags=["Lab"], openapi_extra=_LAB_BODY)
async def apply_lab(request: Request, overwrite: bool = False) -> list[Applied]:
    """A whole lab.yaml, as YAML or as JSON; all or nothing. `overwrite` also undoes later edits."""
    body = await request.body()
    return await asyncio.to_thread(lambda: lab_file.apply(_lab(body), overwrite=overwrite))


@router.get("/lab", tags=["Lab"], response_class=PlainTextResponse)
def get_lab() -> PlainTextResponse:
    """The present set-up as a lab.yaml. It holds no keys."""
    return PlainTextResponse(lab_file.as_yaml(), media_type="application/yaml")


def _lab(body: bytes) -> LabFile:
    try:
        document = json.loads(body)
    except (ValueError, RecursionError):
        return read_lab(body)
    return parse_lab(document)
