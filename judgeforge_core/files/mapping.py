"""Decide where each field of an item is: by the user's choice, by the headers, and by what the cells hold."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from judgeforge_core.domain import doors
from judgeforge_core.domain.beside import HISTORY_KEYS, PROMPT_KEYS
from judgeforge_core.domain.errors import InputError
from judgeforge_core.files.columns import ITEM_HEADERS, Headers, header_key
from judgeforge_core.files.literals import json_in
from judgeforge_core.files.message_cells import are_conversations, asks, is_named_for_messages
from judgeforge_core.files.paths import Path, children, find_path
from judgeforge_core.files.ratings import looks_like_ratings
from judgeforge_core.files.rows import ChoiceError, Row, Table, is_empty, listed, quoted

ITEM_FIELDS = (*ITEM_HEADERS.fields, "steps", "tools")
TEXT_FIELDS = ("input", "output", "output_b", "reference", "context")
# A cell of another shape under one of these headers stays metadata.
_OF_A_TURN = Headers(
    steps=["tools called"], tools=[], system=[", ".join(PROMPT_KEYS[1:])], history=[", ".join(HISTORY_KEYS[1:])]
)

Chosen = dict[str, Path | None]  # by field; None leaves it without a column


@dataclass(frozen=True, kw_only=True)
class Placement:
    """Where a file has its items' fields."""

    paths: Chosen  # also `system` and `history`, for what goes before the input
    rivals: dict[str, list[str]] = field(default_factory=dict)  # by field, the columns that are equally good
    stand_ins: dict[str, list[str]] = field(default_factory=dict)  # by field, the columns for rows that lack it
    task_input: str | None = None  # Alpaca's `input`, which follows the instruction
    has_conversations: bool = False

    @property
    def names(self) -> dict[str, str]:
        """Each placed field's column or path, as a user would name it."""
        return {name: str(path) for name, path in self.paths.items() if path and name in ITEM_FIELDS}


def chosen_paths(table: Table, chosen: Mapping[str, str] | None) -> Chosen:
    """Read a user's choices as the file spells them."""
    paths: Chosen = {}
    for name, column in (chosen or {}).items():
        known = next((each for each in ITEM_FIELDS if header_key(each) == header_key(name)), None)
        if known is None:
            raise InputError(f"{quoted(name)} is not a field of an item. Use {', '.join(ITEM_FIELDS)}.")
        paths[known] = find_path(table, column) if column.strip() else None
    return paths


def by_headers(table: Table, chosen: Chosen, taken: Collection[Path]) -> Chosen:
    """Add to the choices the columns whose header alone names a field."""
    found = _candidates(table, [path.column for path in _free(table, chosen, taken)])
    return {name: Path(best[0]) for name, best in found.items() if len(best) == 1} | chosen


def place(table: Table, chosen: Chosen, taken: Collection[Path] = ()) -> Placement:
    """Complete the choices with guesses. `taken` holds labels."""
    rows, free = table.sample(), _free(table, chosen, taken)
    found = _candidates(table, _without_empty_rivals(table, [path.column for path in free], chosen))
    paths: Chosen = {name: Path(best[0]) for name, best in found.items() if len(best) == 1}
    rivals = {name: best for name, best in found.items() if len(best) > 1 and name not in chosen}
    paths |= _fullest_input(rivals.get("input", []), rows) | _of_promptfoo(free, rows) | chosen
    paths = _of_a_pair(free, paths, rivals) | paths

    if "input" not in paths and "input" not in rivals:
        best = _inputs_by_content([path for path in free if path not in paths.values()], paths, rows)
        if len(best) == 1:
            paths["input"] = best[0]
        elif best:
            rivals["input"] = list(map(str, best))
    source = paths.get("input")
    if source and source.keys:
        beside = [path for path in children(Path(source.column, source.keys[:-1]), rows) if path not in taken]
        paths = _named([path for path in beside if path not in paths.values()], TEXT_FIELDS[1:]) | paths
    paths = _named([path for path in free if path not in paths.values()], ()) | paths

    has_conversations = source is not None and (
        is_named_for_messages(source.name) or are_conversations([source.read(row.cells) for row in rows])
    )
    task_input = None
    if not has_conversations and (task := _of_alpaca(free, source, is_chosen="input" in chosen)):
        paths["input"], task_input = task
    spare = [path.column for path in free if path not in paths.values() and path.column != task_input]
    stand_ins = {
        "input": [column for column in spare if is_named_for_messages(column)],
        "context": [column for column in spare if ITEM_HEADERS.field(column) == "context"],
    }
    return Placement(
        paths=paths,
        rivals=rivals,
        stand_ins={name: some for name, some in stand_ins.items() if some and paths.get(name) and name not in chosen},
        task_input=task_input,
        has_conversations=has_conversations,
    )


def check(table: Table, placement: Placement) -> None:
    """Refuse a placement that leaves the input, or the choice of the output, open."""
    for name in ("input", "output"):
        if name in placement.rivals and name not in placement.paths:
            raise ChoiceError(
                f"The columns {listed(placement.rivals[name])} could each be the {name}.",
                by_option=f"Choose one, with {doors.mapping(name)}.",
                on_page=f"Choose one under {name.capitalize()}.",
            )
    if placement.paths.get("input"):
        return
    if looks_like_ratings(table.columns):
        raise InputError("This file holds ratings, not items. Import it as ratings (import-ratings).")
    by_option = f"Name one of them input, or choose it with {doors.mapping('input')}, or a path such as data.question."
    on_page = "Choose it under Input, which also takes a path such as data.question."
    if table.lists:
        how = doors.worded("choose it with --rows", api="choose it with `rows`", python="pass that list as the rows")
        by_option += f" If the rows are in another list, {how}: {listed(table.lists)}."
        on_page += " If the rows are in another list, choose it under 'List that holds the rows'."
    what = f"No column holds the input. The file's columns are {listed(table.columns)}."
    raise ChoiceError(what, by_option=by_option, on_page=on_page)


def _free(table: Table, chosen: Chosen, taken: Collection[Path]) -> list[Path]:
    return [path for path in map(Path, table.columns) if path not in chosen.values() and path not in taken]


def _candidates(table: Table, columns: Sequence[str]) -> dict[str, list[str]]:
    """Rows of JSON may spell one key in several ways, which are then one candidate."""
    return {
        name: best[:1] if table.typed and len(set(map(header_key, best))) == 1 else best
        for name, best in ITEM_HEADERS.candidates(columns).items()
    }


def _without_empty_rivals(table: Table, columns: list[str], chosen: Chosen) -> list[str]:
    """Drop each column that is empty throughout, where another one for the same field is not."""
    groups = [[c for c in columns if ITEM_HEADERS.field(c) == name] for name in TEXT_FIELDS if name not in chosen]
    groups = [group for group in groups if len(group) > 1]
    empty = {column for group in groups for column in group}
    for row in table.rows() if groups else ():
        empty = {column for column in empty if is_empty(row.cells.get(column))}
        best = (ITEM_HEADERS.candidates(group).popitem()[1] for group in groups)
        if all(empty.isdisjoint(some) for some in best):
            break
    dropped = {column for group in groups if not empty.issuperset(group) for column in group if column in empty}
    return [column for column in columns if column not in dropped]


def _named(paths: Sequence[Path], fields: Collection[str]) -> Chosen:
    """Find these fields, and the steps, tools, system prompt and history, by the last key of each path."""
    by_name = {path.name: path for path in paths}
    found = {name: key for name, key in ITEM_HEADERS.guess(by_name).items() if name in fields}
    return {name: by_name[key] for name, key in (found | _OF_A_TURN.guess(by_name)).items()}


def _fullest_input(rivals: Sequence[str], rows: Sequence[Row]) -> Chosen:
    """Choose the messages, where the rival columns only quote a user's turn of them."""
    for column in rivals:
        others = [other for other in rivals if other != column]
        quotes = ((row.cells.get(column), row.cells.get(other)) for row in rows for other in others)
        holds_them = are_conversations([row.cells.get(column) for row in rows])
        if holds_them and all(is_empty(quote) or asks(json_in(cell), quote) for cell, quote in quotes):
            return {"input": Path(column)}
    return {}


def _of_promptfoo(free: Sequence[Path], rows: Sequence[Row]) -> Chosen:
    prompt, response = Path("prompt", ("raw",)), Path("response", ("output",))
    if Path("prompt") not in free or prompt not in children(Path("prompt"), rows):
        return {}
    found = _named(children(Path("vars"), rows), ("reference", "context")) | {"input": prompt}
    return found | {"output": response} if Path("response") in free else found


def _of_a_pair(free: Sequence[Path], paths: Chosen, rivals: Collection[str]) -> Chosen:
    """Preference data calls its two answers chosen and rejected."""
    by_key = {header_key(path.column): path for path in (*free, *filter(None, [paths.get("output")]))}
    for first, second in (("chosen", "rejected"), ("chosenresponse", "rejectedresponse")):
        is_pair = by_key.keys() >= {first, second} and "output" not in rivals
        if is_pair and paths.get("output", by_key[first]) == by_key[first]:
            return {"output": by_key[first], "output_b": by_key[second]}
    return {}


def _of_alpaca(free: Sequence[Path], source: Path | None, *, is_chosen: bool) -> tuple[Path, str] | None:
    """Find the instruction, and the column of what it is to be applied to."""
    by_key = {header_key(path.column): path for path in (*free, *filter(None, [source])) if not path.keys}
    instruction, given = by_key.get("instruction"), by_key.get("input")
    if instruction and given and (source == instruction or (source == given and not is_chosen)):
        return instruction, given.column
    return None


def _inputs_by_content(free: Sequence[Path], paths: Chosen, rows: Sequence[Row]) -> list[Path]:
    """With no header to go by: the columns that hold messages, else the keys of an object that name an input."""

    def conversations(among: Sequence[Path]) -> list[Path]:
        among = [path for path in among if _OF_A_TURN.field(path.name) != "system"]
        return [path for path in among if are_conversations([path.read(row.cells) for row in rows])]

    def holds_an_answer(path: Path) -> bool:
        return not _named(children(path, rows), TEXT_FIELDS[1:]).keys().isdisjoint(TEXT_FIELDS)

    free = [path for path in free if _OF_A_TURN.field(path.name) != "system"]  # Gemini writes it as a message
    inner = [child for path in free for child in children(path, rows)]
    best_keys = ITEM_HEADERS.candidates({path.name for path in inner}).get("input", [])
    return (
        [path for path in conversations(free) if not holds_an_answer(path)]
        or [path for path in inner if path.name in best_keys]
        or conversations(inner)
        or conversations([output] if (output := paths.get("output")) else [])  # it repeats what it answers
        or [path for path in free if header_key(path.column) == "conversations"]
    )
