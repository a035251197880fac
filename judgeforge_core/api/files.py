"""Import and export files, with the options that the commands have."""

import asyncio
import tempfile
from collections.abc import AsyncIterator
from typing import Annotated, BinaryIO, cast

from fastapi import APIRouter, Depends, Query, Request
from fastapi.responses import Response, StreamingResponse

from judgeforge_core.api.common import OfDataset
from judgeforge_core.domain.batches import by_size
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.text import assignments
from judgeforge_core.files.tables import Table, open_table
from judgeforge_core.services.analysis import sheets
from judgeforge_core.services.data import exports, imports
from judgeforge_core.services.data.imports import Imported
from judgeforge_core.services.runs import runs

router = APIRouter(tags=["Files"])
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_BYTES = {"type": "string", "format": "binary"}
FILE_BODY = {
    "requestBody": {
        "required": True,
        "content": {
            "multipart/form-data": {"schema": {"type": "object", "properties": {"file": _BYTES}, "required": ["file"]}},
            "application/octet-stream": {"schema": _BYTES},
        },
    }
}


async def _table(
    request: Request,
    filename: Annotated[str, Query(description="Its ending tells the format. A form's file has its own.")] = "",
    sheet: Annotated[str | None, Query(description="Of a workbook that has several.")] = None,
    encoding: Annotated[str, Query(description="Of a text file, such as cp1252.")] = "utf-8-sig",
    rows: Annotated[str | None, Query(description="The path of the list of a JSON file that holds the rows.")] = None,
) -> AsyncIterator[Table]:
    async def opened(file: object, name: str) -> Table:
        if not name:
            raise InputError("filename: required, since its ending tells the format, as in filename=answers.csv")
        return await asyncio.to_thread(
            open_table, cast(BinaryIO, file), name, encoding=encoding, sheet=sheet, rows_at=rows
        )

    if request.headers.get("content-type", "").startswith("multipart/form-data"):
        async with request.form(max_files=1) as form:
            upload = form.get("file")
            if upload is None or isinstance(upload, str) or len(form) > 1:
                raise InputError("The form must hold one file, named file. Options go in the query.")
            yield await opened(upload.file, filename or upload.filename or "")
    else:
        with tempfile.TemporaryFile() as file:
            async for chunk in request.stream():
                file.write(chunk)
            yield await opened(file, filename)


Uploaded = Annotated[Table, Depends(_table)]
DayFirst = Annotated[bool | None, Query(description="How to read 01/02/2026.")]


@router.post("/import", openapi_extra=FILE_BODY)
def import_items(
    dataset: str,
    table: Uploaded,
    mapped: Annotated[
        list[str] | None, Query(alias="map", description="Which is which, as FIELD=COLUMN or a dotted path.")
    ] = None,
    label: Annotated[list[str] | None, Query(description="A column of human labels, as COLUMN=METRIC.")] = None,
    day_first: DayFirst = None,
    replace: Annotated[bool, Query(description="Let the file replace answers that have labels.")] = False,
    skip_empty: Annotated[bool, Query(description="Leave out rows without an input.")] = False,
) -> Imported:
    """All or nothing. Nothing is judged until you ask."""
    labels, mapping = imports.label_columns("label", label), assignments("map", mapped)
    return imports.import_items(
        table,
        dataset,
        mapping=mapping,
        labels=labels,
        day_first=day_first,
        replace_labelled=replace,
        skip_empty=skip_empty,
    )


@router.post("/import-ratings", openapi_extra=FILE_BODY)
def import_ratings(
    dataset: str,
    table: Uploaded,
    renamed: Annotated[list[str] | None, Query(alias="as", description="A name in the file, as NAME=METRIC.")] = None,
    day_first: DayFirst = None,
) -> Imported:
    """People's labels and recorded judges' verdicts, one to a row. All or nothing."""
    return imports.import_ratings(table, dataset, metrics=assignments("as", renamed), day_first=day_first)


@router.get("/export", response_class=StreamingResponse)
def export(
    dataset: OfDataset,
    part: exports.Part,
    format: exports.Format = "jsonl",
    bom: Annotated[bool, Query(description="Start a CSV with the byte-order mark that Excel needs.")] = False,
) -> StreamingResponse:
    """A dataset's items, scores or labels as a file."""
    chunks = ("".join(lines) for lines in by_size(exports.lines(dataset, part, format, bom=bom), len, 200))
    return StreamingResponse(chunks, media_type="text/csv" if format == "csv" else "application/x-ndjson")


@router.get("/runs/{run_id}/sheet", response_class=Response)
def get_scored_sheet(run_id: int) -> Response:
    """The imported file as xlsx, with score and explanation columns."""
    disposition = {"Content-Disposition": f'attachment; filename="run-{run_id}.xlsx"'}
    return Response(sheets.scored_sheet(runs.get(run_id)), media_type=XLSX, headers=disposition)
