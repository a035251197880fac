"""Read a row for what it means: messages as a turn, JSON in a cell as its content, and what stands beside them."""

from typing import Any, NamedTuple

from judgeforge_core.domain import beside, doors
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.message_parts import first_of
from judgeforge_core.domain.message_shapes import MESSAGE_KEYS, SYSTEM_KEYS, holds_messages, read_messages
from judgeforge_core.domain.text import WrittenNumber
from judgeforge_core.domain.turns import are_tools
from judgeforge_core.files.columns import ITEM_HEADERS, Layout, header_key
from judgeforge_core.files.dates import DateColumn
from judgeforge_core.files.literals import json_in, list_in, may_be_json, unescaped
from judgeforge_core.files.mapping import TEXT_FIELDS, Placement
from judgeforge_core.files.message_cells import asks, is_broken_conversation, is_conversation, reply_in, user_texts
from judgeforge_core.files.paths import Path, without
from judgeforge_core.files.plain_fields import EmptyInputError, plain_fields
from judgeforge_core.files.rows import Row, Table, cell_text, is_blank, is_empty, is_missing, quoted

_IN_THE_TURN = {*MESSAGE_KEYS, *SYSTEM_KEYS, "input", "output"}


class Fields(NamedTuple):
    given: dict[str, Any]
    is_plain: bool  # nothing was read into the row

    def item(self) -> Item:
        given = self.given
        answers = () if self.is_plain else (given.get("output"), given.get("output_b"))
        has_messages = not isinstance(given["input"], str) or any(isinstance(each, list | dict) for each in answers)
        return Item.parse(given) if has_messages else Item.model_validate(given)


class FieldReader:
    """Reads the rows of one table."""

    def __init__(self, table: Table, placement: Placement, labels: list[Path], day_first: bool | None) -> None:
        self._table, self._placement, self._paths = table, placement, placement.paths
        self.mapping = {name: str(path or "") for name, path in self._paths.items() if name in ITEM_HEADERS.fields}
        self._layout = Layout(ITEM_HEADERS, set(table.columns), self.mapping, {p.column for p in labels if not p.keys})
        self._inner = [path for name, path in self._paths.items() if path and path.keys and name in self.mapping]
        self._inner_labels = [path for path in labels if path.keys]
        self._beside = {name: self._paths.get(name, Path(name)) for name in beside.FITS}
        self.dates = DateColumn(
            lambda: self._layout.column(Table(table.columns, lambda: map(self._opened, table.rows())), "created_at"),
            day_first,
            f" If the column holds no dates, leave it unmapped ({doors.mapping('created_at', '')}).",
        )
        # An export marks or types what is a list, so all else in it is text.
        self._is_export = set(ITEM_HEADERS.fields) <= set(table.columns)
        headers = set(map(header_key, table.columns))
        self._is_deepeval = "retrievalcontext" in headers and bool(headers & {"actualoutput", "expectedoutput"})

        is_by_headers = not (self._inner or self._inner_labels or placement.task_input or placement.stand_ins)
        is_text = is_by_headers and not self._is_deepeval and not beside.id_keys(tuple(table.columns))
        # A row that has only these columns, and only text in them, needs no closer look.
        source = self._paths.get("input")
        self._is_alpaca = source is not None and header_key(source.name) == "instruction"
        closer = [*self._beside.values(), self._paths.get("system") if self._is_alpaca else None]
        self._text_columns = set(table.columns) - {path.column for path in closer if path} if is_text else set()

    def read(self, given: Row) -> Fields:
        if self._is_only_text(given.cells):
            return Fields(plain_fields(given, self._layout, self.dates, typed=self._table.typed), True)
        row, found = self._steps_and_tools(self._opened(given))
        plain = plain_fields(row, self._layout, self.dates, typed=self._table.typed)
        columns = self._layout.place_fields(row.cells)[0]
        fields, metadata = plain | found, plain["metadata"]
        for name in TEXT_FIELDS:
            cell = row.cells[columns[name]] if name in columns else None
            if may_be_json(cell) if isinstance(cell, str) else not is_missing(cell):
                if name == "input":
                    fields |= self._input(row, columns[name], fields)
                else:
                    fields[name] = self._answer(name, cell, fields)
        if asks(reply := fields.get("output"), fields["input"]) and len(user_texts(reply)) > 1:
            fields["input"] = reply  # the answer's cell has the turns that the question's lacks
        if self._is_deepeval and isinstance(fields.get("context"), str):
            fields["context"] = _passages(fields["context"])
        if metadata:
            self._before_the_input(fields, row)
            self._from_metadata(fields)
        return Fields(fields, row is given and fields == plain)

    def _is_only_text(self, cells: dict[str, Any]) -> bool:
        if not self._text_columns.issuperset(cells):
            return False
        return all(cell is None or (type(cell) is str and cell[:1] not in '[{" \t\r\n') for cell in cells.values())

    def _opened(self, row: Row) -> Row:
        """Give each field's value a cell of its own."""
        placement = self._placement
        if not (self._inner or self._inner_labels or placement.stand_ins or placement.task_input):
            return row
        cells = row.cells | {str(path): path.read(row.cells) for path in self._inner}
        for path in (*self._inner, *self._inner_labels):
            if Path(path.column) != self._paths.get("input"):
                cells[path.column] = without(cells.get(path.column), path.keys)
        for name, columns in placement.stand_ins.items():
            if is_empty(cells.get(self.mapping[name])):
                filled = (column for column in columns if not is_empty(cells.get(column)))
                if column := next((c for c in filled if name != "input" or holds_messages(json_in(cells[c]))), None):
                    cells[self.mapping[name]] = cells.pop(column)
        if placement.task_input:
            texts = (cells.get(self.mapping["input"]), cells.pop(placement.task_input, None))
            cells[self.mapping["input"]] = beside.task_text(
                *(_as_written(text) for text in texts if not is_blank(text))
            )
        return row if cells == row.cells else Row(row.place, cells)

    def _steps_and_tools(self, row: Row) -> tuple[Row, dict[str, Any]]:
        found = {}
        for name, path in self._beside.items():
            given = path.read(row.cells) if path else None
            if path and given is not None and (value := beside.fitting(name, path.name, json_in(given))) is not None:
                found[name] = value
                row = Row(row.place, row.cells | {path.column: without(row.cells[path.column], path.keys)})
        return row, found

    def _input(self, row: Row, column: str, fields: dict[str, Any]) -> dict[str, Any]:
        cell, expected = row.cells[column], self._placement.has_conversations and not self._is_export
        value = fields["input"] if self._is_export and isinstance(cell, str) else json_in(cell)
        if value == [] and (expected or cell == []):
            raise EmptyInputError(row.place, column)
        if expected and is_broken_conversation(value):
            raise InputError(f"{row.place}: the messages in the column {quoted(column)} are not valid JSON, or cut.")
        if not is_conversation(value, among_conversations=expected):
            return {"input": self._text(cell)}
        return self._conversation(row, column, value, fields)

    def _conversation(self, row: Row, column: str, value: Any, fields: dict[str, Any]) -> dict[str, Any]:
        """Give the fields that change with the messages: a request's settings, and a blank output."""
        messages = read_messages(value, strict=False)
        if all(message.is_blank for message in messages):
            raise EmptyInputError(row.place, column)
        roles = [message.role for message in messages]
        found, metadata = {"input": value}, dict(fields["metadata"])
        if beside.is_request(value):
            rest = _beside_the_messages(value)
            metadata = {column: rest} | metadata if rest else metadata
            question = first_of(rest, "question", "query", "input")
            if isinstance(question, str) and not any(question.strip() in text for text in user_texts(value)[-1:]):
                asked = [value, {"role": "user", "content": question}]  # the messages are only its history
                found["input"] = {"messages": asked, "tools": value.get("tools")}
                roles.append("user")
        has_blank_output = "output" in fields and is_blank(fields["output"]) and not self._is_export
        if has_blank_output and roles[-1] == "assistant":
            found["output"] = None
        return found | {"metadata": metadata}

    def _answer(self, name: str, cell: Any, fields: dict[str, Any]) -> Any:
        """Read an output, a reference or a context that is more than plain text."""
        if name == "context":
            return self._text(cell) if isinstance(fields[name], str) else fields[name]
        # JSON can hold messages as they are. So its text is text, unless the input came in the same way.
        is_text = self._is_export or (self._table.typed and isinstance(fields["input"], str))
        reply = reply_in(cell if is_text else json_in(cell))
        if name != "reference":
            return self._text(cell) if reply is None else reply
        if reply is not None:
            said = read_messages(reply, strict=False)[-1]
            if said.role == "assistant" and said.parts and all(isinstance(part, str) for part in said.parts):
                return said.text
        if isinstance(cell, list):
            return " | ".join(map(_as_written, cell))
        # Judges expect alternatives joined. Beside an output that is a list too, the list is the answer.
        output = fields.get("output")
        if not (self._table.typed or (output and isinstance(output, str) and list_in(output) is not None)):
            alternatives = list_in(cell) if isinstance(cell, str) else None
            if isinstance(alternatives, list) and all(isinstance(each, str) for each in alternatives):
                return " | ".join(map(cell_text, alternatives)) or None
        return self._text(cell)

    def _text(self, cell: object) -> str:
        is_final = self._table.typed or self._is_export or not isinstance(cell, str)
        return _as_written(cell if is_final else unescaped(str(cell)))

    def _before_the_input(self, fields: dict[str, Any], row: Row) -> None:
        """Move the history and the system prompt from the metadata into the input."""

        def take(path: Path, whole: object) -> None:
            metadata = dict(fields["metadata"])
            if others := without(metadata.pop(path.column, None), path.keys):
                metadata[path.column] = others
            fields.update(input=whole, metadata=metadata)

        history, system = self._paths.get("history"), self._paths.get("system")
        is_text = isinstance(fields["input"], str) and not self._is_export
        if history and is_text and (told := beside.with_history(fields["input"], json_in(history.read(row.cells)))):
            take(history, told)
        if system and not is_empty(prompt := system.read(row.cells)):
            is_task = not self._is_export and (self._is_alpaca or holds_messages(fields.get("output")))
            prompt = opened if holds_messages(opened := json_in(prompt)) else prompt
            if request := beside.with_system(fields["input"], system.name, prompt, is_task=is_task):
                take(system, request)

    def _from_metadata(self, fields: dict[str, Any]) -> None:
        if not self._is_export and (ids := beside.ids_in(fields["metadata"])):
            fields["metadata"] = fields["metadata"] | ids
        for name, fits in beside.FITS.items():  # an export without these columns has them in its metadata
            if name in fields["metadata"] and name not in self._paths and fits(fields["metadata"][name]):
                fields["metadata"] = dict(fields["metadata"])
                fields[name] = fields["metadata"].pop(name)


def _beside_the_messages(request: dict[str, Any]) -> dict[str, Any]:
    """Give what a request holds besides its turn, such as the model's name."""
    has_list = any(isinstance(request.get(key), list) for key in MESSAGE_KEYS)
    read = {*MESSAGE_KEYS, *SYSTEM_KEYS} if has_list else _IN_THE_TURN
    return {key: each for key, each in request.items() if key not in read and not (key == "tools" and are_tools(each))}


def _as_written(cell: object) -> str:
    return cell.digits if isinstance(cell, WrittenNumber) else cell_text(cell)


def _passages(text: str) -> str | list[str]:
    """DeepEval joins passages with a bar. One at the edge of a line belongs to a Markdown table."""
    passages = text.split("|")
    is_table = "\n|" in text or not all(map(str.strip, passages))
    return text if is_table or len(passages) == 1 else [passage.strip() for passage in passages]
