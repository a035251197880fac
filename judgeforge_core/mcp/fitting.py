"""Fit a tool's result into a model's context, by one rule for all `lab_*` tools.

A result that fits is given as it is. Of one that does not, keep as many rows as fit, the most important first, and
then as much of their texts and details as fits. Every record keeps all its keys, and `omitted` says what was left out.
"""

import json
from bisect import bisect_left
from collections.abc import Callable, Mapping
from itertools import islice
from typing import Any, NamedTuple

# A model of `schemas`, dumped. As a tool's return type, a model would publish a schema that a failure does not fit.
Result = dict[str, Any]
# By the path of a list, such as `bots.metrics`: a sort key that puts its most important rows first.
Ranks = Mapping[str, Callable[[Any], Any]]

MOST_CHARACTERS = 19_000  # leaves room for the protocol's envelope under 20,000
NOTE = "Cut to fit. `url` opens the whole; a narrower call also gives more."
_MOST_ROWS = 1000
_HEADLINE_ROOM = 20  # a headline may be so many times as long as a row's text, or a list of rows
_MOST_FIELDS = 60  # an object with more is a user's own, and no record

# Evidence behind the figures, which gives way before any row does. Paths end in one of these.
_DETAILS = (
    *("bases", "per_label", "pairs", "trend", "points", "examples", "history", "worst", "bots.changes"),
    *("input", "context", "steps", "tools", "metadata", "items.scores", "weak_spots.items", "problems.items"),
    *("parameters", "headers", "json_schema", "expected_tools", "labels", "confusion", "weighted_confusion"),
)
_DETAIL_ENDS = tuple(f".{each}" for each in _DETAILS)
# A part of a matrix would mislead.
_WHOLE_OR_EMPTY = {"labels", "confusion", "weighted_confusion"}
# Objects whose keys are names of metrics or categories, so that each entry is a row.
_BY_NAME = {"levels", "bases", "agreement", "buckets", "per_label", "scores", "explanations", "shares", "share_steps"}
# Objects that a user shaped, at every depth.
_FREE_FORM = {"metadata", "arguments", "tools", "parameters", "headers", "json_schema"}
# In order of time, so the newest are at the end.
_NEWEST_LAST = {"trend", "points", "history", "input"}
_NEWEST_LAST_AT_TOP = {"changes", "anchor_changes", "segment_changes", "incidents", "events", "switches"}
_HEADLINE_FIGURES = {"results.levels", "scores"}


class _Room(NamedTuple):
    text: int  # characters
    details: int  # entries


# From the most generous. Rows are given up to keep the last of these, whose texts still hold any id.
_USUAL = (_Room(4000, 100), _Room(2000, 30), _Room(1000, 10), _Room(500, 5), _Room(300, 2))
# For when not even one row fits otherwise.
_TIGHT = (_Room(300, 0), _Room(100, 0), _Room(20, 0))


def fits(result: Result) -> bool:
    """Measure as a client that escapes every character would, which is no shorter than the text that is sent."""
    return len(json.dumps(result)) <= MOST_CHARACTERS


def fitted(result: Result, url: str, ranks: Ranks | None = None) -> Result:
    """Cut a result that is masked already, since half a personal value is not found. `url` shows the rest."""
    from judgeforge_core.schemas.base import jsonable

    whole: Result = jsonable(result)
    if fits(whole):
        return whole

    def cut(rows: int, room: _Room) -> Result:
        return _Cutter(rows, room, ranks or {}).result(whole, url)

    def most_rows(room: _Room) -> int:
        return bisect_left(range(1, _MOST_ROWS + 1), True, key=lambda rows: not fits(cut(rows, room)))

    for least in (_USUAL[-1], *_TIGHT):
        if rows := most_rows(least):
            return next(filter(fits, (cut(rows, room) for room in (*_USUAL, least))))
    return cut(0, _TIGHT[-1])


class _Cutter:
    """Makes one cut copy, and notes by path what it left out."""

    def __init__(self, rows: int, room: _Room, ranks: Ranks) -> None:
        self._rows, self._room, self._ranks = rows, room, ranks
        self._counts: dict[str, tuple[int, int]] = {}
        self._shortened: dict[str, None] = {}

    def result(self, whole: Result, url: str) -> Result:
        kept = {key: self._value(value, key) for key, value in whole.items()}
        omitted = {
            "note": NOTE,
            "rows": {path: {"shown": shown, "of": of} for path, (shown, of) in self._counts.items() if shown < of},
            "shortened": list(self._shortened),
        }
        return kept | {"url": url, "omitted": omitted}

    def _value(self, value: Any, path: str) -> Any:
        """Cut what stands under a record's key."""
        key = path.rpartition(".")[2]
        if isinstance(value, str):
            length = self._room.text * (_HEADLINE_ROOM if path == key else 1)
            return value if key == "url" else self._text(value, path, length)
        if not isinstance(value, list | dict) or _is_interval(value) or path.endswith("link.parameters"):
            return value
        if isinstance(value, dict) and key not in _BY_NAME | _FREE_FORM:
            return self._row(value, path)
        if f".{path}".endswith(_DETAIL_ENDS):
            is_lost = key in _WHOLE_OR_EMPTY and len(value) > self._room.details
            kept = self._counted(value, path, 0 if is_lost else self._room.details)
            return self._inside_detail(kept, path, is_free=key in _FREE_FORM)
        is_headline = path in _HEADLINE_FIGURES or (isinstance(value, list) and not any(map(_is_nested, value)))
        kept = self._counted(value, path, self._rows * (_HEADLINE_ROOM if is_headline else 1))
        if isinstance(kept, dict):
            return {name: self._row(each, path) for name, each in kept.items()}
        return [self._row(each, path) for each in kept]

    def _row(self, row: Any, path: str) -> Any:
        if isinstance(row, dict):
            return {key: self._value(value, f"{path}.{key}") for key, value in row.items()}
        if isinstance(row, list):
            inner = f"{path}[]"
            return [self._row(each, inner) for each in self._counted(row, inner, self._rows)]
        return self._text(row, path, self._room.text) if isinstance(row, str) else row

    def _inside_detail(self, value: Any, path: str, *, is_free: bool) -> Any:
        """Its keys may be a user's own, so whatever is cut here is noted under the detail's path."""
        if isinstance(value, str):
            return self._text(value, path, self._room.text)
        if not _is_nested(value) or _is_interval(value):
            return value
        if isinstance(value, list):
            kept = [self._inside_detail(each, path, is_free=is_free) for each in value[: self._room.details]]
            self._note_shortened(path, len(kept) < len(value))
            return kept
        keys = [key for key in value if len(key) <= self._room.text]
        keys = keys[: self._room.details] if is_free or len(keys) > _MOST_FIELDS else keys
        self._note_shortened(path, len(keys) < len(value))
        return {key: self._inside_detail(value[key], path, is_free=is_free or key in _FREE_FORM) for key in keys}

    def _counted(self, rows: Any, path: str, most: int) -> Any:
        """Keep the `most` important rows of a list, or entries of an object."""
        shown, of = self._counts.get(path, (0, 0))
        self._counts[path] = (shown + min(len(rows), most), of + len(rows))
        if isinstance(rows, dict):
            return dict(islice(rows.items(), most))
        if rank := self._ranks.get(path):
            return sorted(rows, key=rank)[:most]
        if path in _NEWEST_LAST_AT_TOP or path.rpartition(".")[2] in _NEWEST_LAST:
            return rows[max(len(rows) - most, 0) :]
        return rows[:most]

    def _text(self, text: str, path: str, length: int) -> str:
        self._note_shortened(path, len(text) > length)
        return text if len(text) <= length else f"{text[:length]}… [{len(text):,} characters in all]"

    def _note_shortened(self, path: str, is_shortened: bool) -> None:
        if is_shortened:
            self._shortened[path] = None


def _is_nested(value: Any) -> bool:
    return isinstance(value, list | dict)


def _is_interval(value: Any) -> bool:
    return isinstance(value, list) and len(value) == 2 and all(isinstance(end, int | float) for end in value)
