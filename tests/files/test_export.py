import csv
import io
import json
from datetime import UTC, datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from judgeforge_core.domain.items import Item
from judgeforge_core.files.export import Sheet, csv_lines, jsonl_lines, write_xlsx
from judgeforge_core.files.inert import mark, unmark
from judgeforge_core.files.mapping import ITEM_FIELDS
from tests.files.samples import cells, items

MOMENT = datetime(2026, 3, 1, 10, tzinfo=UTC)
PIECES = ['["a"]', '[{"role": "user"}]', "[]", "_x000A_", "007", *"'=+-@\",; \t\n\r\u2028é😀"]
tricky = st.lists(st.sampled_from(PIECES), max_size=4).map("".join)
texts = tricky | st.text(max_size=10)
any_item = st.builds(
    Item,
    input=texts.filter(str.strip)
    | st.builds(lambda text: [{"role": "user", "content": text}], texts.filter(str.strip)),
    output=st.none() | texts,
    output_b=st.none() | texts,
    reference=st.none() | texts,
    context=st.none() | texts | st.lists(texts, max_size=2),
    created_at=st.sampled_from([None, MOMENT]),
    group=st.none() | texts,
    split=st.sampled_from([None, "dev", "test"]),
    metadata=st.dictionaries(texts, st.none() | texts | st.integers() | st.lists(st.booleans()), max_size=2),
)


def xlsx(columns, rows, **options):
    file = io.BytesIO()
    write_xlsx(file, [Sheet("Data", columns, rows)], **options)
    return file.getvalue()


@pytest.mark.parametrize("extension", ["csv", "jsonl"])
@given(st.lists(any_item, min_size=1, max_size=3))
def test_exported_items_import_as_the_same_items(extension, given_items):
    originals = [item.model_copy(update={"id": f"-{n}"}) for n, item in enumerate(given_items)]
    records = [item.model_dump() for item in originals]
    lines = csv_lines(records, ITEM_FIELDS) if extension == "csv" else jsonl_lines(records)
    assert items("".join(lines), f"a.{extension}") == originals


@given(texts, st.booleans())
def test_marking_is_reversible_and_leaves_no_formula(text, exact):
    marked = mark(text, exact=exact)
    assert unmark(marked) == text
    assert not marked.lstrip().startswith(tuple("=+-@"))


def test_csv_makes_text_inert_and_leaves_numbers():
    record = {
        "=h": "=1+1",
        "text": "-5",
        "number": -5,
        "none": None,
        "at": MOMENT,
        "list": ["a"],
        "yes": True,
    }
    header, row = csv.reader(csv_lines([record], list(record)))
    assert header[0] == "'=h"
    assert row == ["'=1+1", "'-5", "-5", "", "2026-03-01T10:00:00+00:00", '["a"]', "true"]


def test_an_ordinary_apostrophe_is_kept():
    assert cells("input,output\n'tis,'a'\n") == [{"input": "'tis", "output": "'a'"}]


def test_a_json_line_is_one_line_of_valid_json():
    [line] = "".join(jsonl_lines([{"a": "é\u2028\ud800", "n": float("nan")}])).encode().decode().splitlines()
    assert json.loads(line) == {"a": "é\u2028\ufffd", "n": None}


def test_xlsx_text_is_never_a_formula_and_what_does_not_fit_is_shown():
    data = xlsx(["=h", "b", "c", "d", "e", "f"], [["=1+1", "#N/A", "a\x1bb", "😀" * 20_000, 4.5, MOMENT]])
    sheet = openpyxl.load_workbook(io.BytesIO(data)).active
    assert [cell.data_type for cell in (sheet["A1"], *sheet[2])] == list("sssssns")
    assert sheet["A1"].font.b and sheet.freeze_panes == "A2" and sheet["A2"].alignment.wrap_text
    assert sheet["C2"].value == "a␛b"
    assert sheet["D2"].value.endswith("the full text has 20,000 characters]")
    assert len(sheet["D2"].value.encode("utf-16-le")) <= 2 * 32_767


@given(st.lists(tricky.filter(bool), min_size=1, max_size=5))
def test_xlsx_text_reads_back_and_the_about_sheet_is_not_data(values):
    data = xlsx(["n", "text"], enumerate(values), about=["input", "Judged by a model."])
    assert [row["text"] for row in cells(data, "a.xlsx")] == values
