"""Erase or export everything of one user, and download a backup."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request
from fastapi.responses import Response, StreamingResponse

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.text import shorten
from judgeforge_core.schemas.data import DeletedItems
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.data import backup_download, user_data, user_export

router = APIRouter()


def _scope(dataset: Annotated[str | None, Query(description="All datasets by default.")] = None) -> Dataset | None:
    return None if dataset is None else datasets.get(dataset)


Scope = Annotated[Dataset | None, Depends(_scope)]
Whose = Annotated[list[str], Query(description="One piece of metadata, as KEY=VALUE.", examples=[["user_id=ann"]])]


@router.delete("/items", tags=["Items"])
def delete_items(request: Request, where: Whose, dataset: Scope) -> DeletedItems:
    """For good: everything of one user, with copies, spans, calls, notes and every text that quotes it."""
    # A filter of `GET /items` that was passed over would delete more than was meant.
    if unknown := request.query_params.keys() - {"where", "dataset"}:
        raise InputError(f"{shorten(min(unknown), 60)}: cannot narrow a deletion. Use where and dataset.")
    return DeletedItems.from_found(user_data.erase(where, dataset))


@router.get("/export-user", tags=["Files"], response_class=Response)
def export_user(where: Whose, dataset: Scope) -> Response:
    """Everything of one user, as one JSON document."""
    content = user_export.document(where, dataset)
    return Response(content, media_type="application/json", headers=_as_file("user-data.json"))


@router.get("/backup", tags=["Files"], response_class=StreamingResponse)
def backup() -> StreamingResponse:
    """The file that `judgeforge backup` writes."""
    headers = _as_file(backup_download.file_name())
    return StreamingResponse(backup_download.chunks(), media_type="application/zip", headers=headers)


def _as_file(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"', "Cache-Control": "no-store"}
