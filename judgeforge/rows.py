"""Hand rows to the API as a file, so that they are read exactly as an import reads them."""

from __future__ import annotations

import dataclasses
import json
import math
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any, BinaryIO, TypeAlias
from uuid import UUID

from judgeforge.errors import JudgeForgeError

if TYPE_CHECKING:
    import pandas as pd

Rows: TypeAlias = "pd.DataFrame | Iterable[Mapping[str, Any]] | str | os.PathLike[str]"
_KINDS = "rows must be a DataFrame, a list of dicts or a file's path"


@contextmanager
def as_file(rows: Rows) -> Iterator[tuple[str, bytes | BinaryIO]]:
    """Give a name, whose ending tells the format, and the content."""
    if isinstance(rows, str | os.PathLike):
        with opened(rows) as file:
            yield Path(rows).name, file
        return
    records = _records(rows)
    if not records:
        raise JudgeForgeError("There are no rows to evaluate.")
    yield "rows.json", as_json(records)


def opened(path: str | os.PathLike[str]) -> BinaryIO:
    try:
        return Path(path).expanduser().open("rb")
    except OSError as error:
        raise JudgeForgeError(f"{os.fspath(path)}: {error.strerror}") from None


def as_json(content: object) -> bytes:
    try:
        return json.dumps(plain(content)).encode()
    except (TypeError, RecursionError) as error:
        raise JudgeForgeError(f"A value cannot be sent: {error}") from None


def plain(value: Any) -> Any:
    """Turn a value into JSON's types. Every kind of gap becomes None. Raises `TypeError` for what has no such form."""
    numpy, pandas = sys.modules.get("numpy"), sys.modules.get("pandas")  # unless loaded, they made no value
    if isinstance(value, Enum):
        return plain(value.value)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {str(key): plain(child) for key, child in value.items()}
    if isinstance(value, list | tuple):
        return [plain(child) for child in value]
    if pandas and (value is pandas.NaT or value is pandas.NA):
        return None
    if numpy and isinstance(value, numpy.floating):
        return plain(float(str(value)))  # a float32's 0.1 stays 0.1
    if numpy and isinstance(value, numpy.datetime64):
        return plain(value.astype("datetime64[us]").item())
    if numpy and isinstance(value, numpy.generic | numpy.ndarray):
        return plain(value.tolist())
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Decimal | UUID | PurePath | timedelta):
        return str(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return plain(dataclasses.asdict(value))
    if hasattr(value, "model_dump"):
        return plain(value.model_dump())
    raise TypeError(f"a {type(value).__name__} is neither text, a number, a list nor a dict")


def _records(rows: Any) -> list[Mapping[Any, Any]]:
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(rows, pandas.DataFrame):
        return _of_frame(rows)
    if isinstance(rows, Mapping) or not isinstance(rows, Iterable):
        raise JudgeForgeError(f"{_KINDS}, not {type(rows).__name__}.")
    records = list(rows)
    for number, record in enumerate(records, 1):
        if not isinstance(record, Mapping):
            raise JudgeForgeError(f"{_KINDS}, but row {number} is of type {type(record).__name__}.")
    return records


def _of_frame(frame: pd.DataFrame) -> list[Mapping[Any, Any]]:
    """A named index is a column like any other. One without a name only numbers the rows."""
    if not frame.columns.is_unique:
        raise JudgeForgeError(f"The column '{frame.columns[frame.columns.duplicated()][0]}' appears twice.")
    if named := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(level=named)
    columns = {}
    for name, column in frame.items():
        # One gap turns a column's 7 into 7.0, which is another text to a judge.
        has_gaps = column.dtype.kind == "f" and column.hasnans
        columns[name] = (column.convert_dtypes() if has_gaps else column).array
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
