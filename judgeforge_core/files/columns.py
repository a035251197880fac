"""Which column holds which field, going by the headers that people and other tools write."""

import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

from judgeforge_core.domain.beside import folded
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.text import clean, name_key
from judgeforge_core.files.rows import Table, listed, quoted

header_key = folded


def tidy_name(name: str) -> str:
    """Remove the differences that cannot be seen: kinds of space, and accents stored apart."""
    return " ".join(unicodedata.normalize("NFC", clean(name)).replace("\ufeff", "").split())


class Headers:
    """The headers of each field, in groups from the surest to the least sure."""

    def __init__(self, **synonyms: Sequence[str]) -> None:
        self.fields = tuple(synonyms)
        self._ranked = {
            header_key(header): (field, rank)
            for field, groups in synonyms.items()
            for rank, group in enumerate([field, *groups], start=1)
            for header in group.split(",")
        }

    def field(self, column: str) -> str | None:
        found = self._ranked.get(header_key(column)) if len(column) < 100 else None
        return found[0] if found else None

    def candidates(self, columns: Iterable[str]) -> dict[str, list[str]]:
        """List each field's best columns: more than one when they are equally good."""
        ranks: dict[str, dict[int, list[str]]] = {}
        for column in columns:
            if found := self._ranked.get(header_key(column)):
                field, rank = found
                ranks.setdefault(field, {}).setdefault(0 if column == field else rank, []).append(column)
        return {field: ranks[field][min(ranks[field])] for field in self.fields if field in ranks}

    def guess(self, columns: Iterable[str]) -> dict[str, str]:
        return {field: best[0] for field, best in self.candidates(columns).items() if len(best) == 1}


ITEM_HEADERS = Headers(
    id=["item id", "uuid, case id, test id, test case id, example id, sample id, row id"],
    input=[
        "inputs, question, questions, prompt, prompts, query, messages, conversation, user input, "
        "user message, user question, user query, user prompt, customer message, input text",
        "instruction, request, original, original text, source text",
        "customer question, customer query, customer input, customer request, client question, client message, "
        "visitor question, visitor message, user request, user text, question text",
    ],
    output=[
        "outputs, actual output, actual answer, model output, model answer, model response, bot answer, "
        "bot response, ai answer, ai response, llm output, llm answer, llm response, generated answer, "
        "assistant response, output text, output a, answer a, response a, output 1, answer 1, response 1",
        "answer, answers, response, responses, completion, reply, prediction, generation",
        "revised, revised text, rewrite, rewritten, assistant, actual",
        "bot reply, bot message, bot output, chatbot answer, chatbot response, chatbot reply, agent answer, "
        "agent response, agent reply, assistant answer, assistant reply, ai reply, answer text",
    ],
    output_b=["answer b, response b, output 2, answer 2, response 2"],
    reference=[
        "references, reference answer, reference output, expected output, expected answer, "
        "expected response, ground truth, ground truths, gold answer, golden answer, correct answer, "
        "ideal answer",
        "expected, gold, ideal, target",
    ],
    context=[
        "contexts, retrieved context, retrieved contexts, retrieval context",
        "documents, passages, passage",
    ],
    created_at=["timestamp, created, created on, datetime", "date"],
    group=["group id"],
    split=[],
    metadata=["meta"],
)
RATING_HEADERS = Headers(
    item_id=["item", "id"],
    metric=["metric name, criterion, dimension"],
    rater=["rater name, rater id", "reviewer, annotator, labeller, labeler, judge"],
    rater_kind=["rater type", "kind"],
    value=["score, label, rating, verdict, grade"],
    explanation=["reason, reasoning, rationale", "note, notes, comment, comments"],
    rated_at=["scored at, reviewed at", "timestamp, created at", "date"],
    order=[],
    lane=[],
    status=[],
    chance=[],
    settles=[],
    answer_replaced=[],
    scale_replaced=[],
)


def has_rating_columns(columns: Iterable[str]) -> bool:
    return {"item_id", "metric", "value"} <= RATING_HEADERS.candidates(columns).keys()


def has_input_column(columns: Iterable[str]) -> bool:
    return any(ITEM_HEADERS.field(column) == "input" for column in columns)


def known_fields(cells: Sequence[str]) -> int:
    """How many fields these cells name, if they can be the header of items or ratings; else 0."""
    if not (has_input_column(cells) or has_rating_columns(cells)):
        return 0
    return max(len(headers.candidates(cells)) for headers in (ITEM_HEADERS, RATING_HEADERS))


def find_column(name: str, columns: Sequence[str]) -> str:
    """The column that a user means, in whichever case and spacing it was typed."""
    for key in (str, name_key, header_key):
        matches = [column for column in columns if key(column) == key(name) != ""]
        if len(matches) == 1:
            return matches[0]
    raise InputError(f"The file has no column {quoted(name)}. Its columns are {listed(columns)}.")


class Layout:
    """Where each field is in a row. Rows of JSON differ in their keys, so each set of keys is placed."""

    def __init__(
        self,
        headers: Headers,
        columns: Collection[str],
        mapping: Mapping[str, str],
        taken: Collection[str] = (),
    ) -> None:
        """A field that `mapping` gives an empty name has no column. `taken` columns are left alone."""
        self._headers, self._columns, self._mapping, self._taken = headers, columns, mapping, taken
        self._placed: dict[tuple[str, ...], tuple[dict[str, str], list[str]]] = {}

    def place_fields(self, cells: Mapping[str, Any]) -> tuple[dict[str, str], list[str]]:
        """The column of each field, and the columns that are left over."""
        keys = tuple(cells)
        if keys not in self._placed:
            if len(self._placed) > 1000:
                self._placed.clear()
            self._placed[keys] = self._place(keys)
        return self._placed[keys]

    def column(self, table: Table, field: str) -> Iterator[tuple[str, object]]:
        """One field's cells, each with its place."""
        for row in table.rows():
            if key := self.place_fields(row.cells)[0].get(field):
                yield row.place, row.cells[key]

    def _place(self, keys: tuple[str, ...]) -> tuple[dict[str, str], list[str]]:
        used = {*self._mapping.values(), *self._taken}
        free = [key for key in keys if key not in used]
        late = self._headers.guess(key for key in free if key not in self._columns)
        fields = {field: key for field, key in late.items() if field not in self._mapping}
        respelt = {header_key(key): key for key in free if header_key(key)}
        for field, column in self._mapping.items():
            if column and (key := column if column in keys else respelt.get(header_key(column))):
                fields[field] = key
        return fields, [key for key in free if key not in fields.values()]
