"""The kinds of file behind the cases: their relatives, and what only looks like them."""

import csv
import io
import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judgeforge_core.domain.errors import InputError
from judgeforge_core.files.items import ItemReader, LabelColumn, read_items
from tests.files.samples import cells, items, table, workbook

ASKED, ANSWERED = {"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}
CHAT, SYSTEM = [ASKED, ANSWERED], {"role": "system", "content": "Be kind."}


def lines(*records):
    return "\n".join(map(json.dumps, records))


def grid(records):
    columns = list(dict.fromkeys(key for record in records for key in record))
    rows = [[record.get(column) for column in columns] for record in records]
    return [columns, *([json.dumps(cell) if isinstance(cell, list | dict) else cell for cell in row] for row in rows)]


def sheet(*records):
    text = io.StringIO()
    csv.writer(text).writerows(grid(records))
    return text.getvalue()


@pytest.fixture(params=["jsonl", "csv", "xlsx"])
def read(request):
    write = {"jsonl": lines, "csv": sheet, "xlsx": lambda *records: workbook(Data=grid(records))}[request.param]
    return lambda *records, **options: items(write(*records), f"a.{request.param}", **options)


def test_messages_are_found_wherever_a_file_keeps_them(read):
    for record in (
        {"messages": CHAT, "output": ""},
        {"log": CHAT, "tags": ["a"]},
        {"input": {"messages": CHAT}},
        {"input": [ASKED], "output": [{"index": 0, "message": ANSWERED}]},
        {"custom_id": "r", "params": {"model": "m", "messages": CHAT}},
        {"data": {"messages": [ASKED], "answer": "Hello"}},
        {"data": {"chat": CHAT}},
        {"prompt": {"raw": json.dumps([ASKED]), "label": "x"}, "response": {"output": "Hello"}},
        {"chosen": CHAT, "rejected": [ASKED, {"role": "assistant", "content": "Go"}]},
        {"messages": json.dumps(CHAT)},
        {"prompt": "Hi", "messages": CHAT},
        {"body": {"model": "m", "input": "Hi"}, "output": "Hello"},
        {"messages": f"[{ASKED}\n {ANSWERED}]"},
    ):
        [item] = read(record)
        assert (item.input, item.output) == ([ASKED], "Hello"), record


def test_the_system_prompt_and_tools_beside_messages_join_them(read):
    [item] = read({"conversations": CHAT, "system": "Be kind.", "tools": json.dumps([{"name": "stock"}])})
    assert (item.input, item.tools, item.steps, item.metadata) == ([SYSTEM, ASKED], [{"name": "stock"}], [], {})
    assert read({"input": "q", "system": "v2"})[0].metadata == {"system": "v2"}


def test_steps_of_another_shape_stay_metadata(read):
    first, second = read({"input": "q", "Steps": [{"name": "f", "arguments": {}}]}, {"input": "r", "Steps": "three"})
    assert (first.steps[0].name, first.metadata, second.steps, second.metadata) == ("f", {}, None, {"Steps": "three"})
    [item] = read({"input": "q", "toolsCalled": [{"name": "f", "inputParameters": {"a": 1}, "output": "x"}]})
    assert (item.steps[0].arguments, item.steps[0].result) == ({"a": 1}, "x")


def test_earlier_turns_are_kept_wherever_they_stand(read):
    more, reply = {"role": "user", "content": "More?"}, {"role": "assistant", "content": "No"}
    for record in (
        {"prompt": "Hi", "chosen": [*CHAT, more, reply], "rejected": [*CHAT, more, ANSWERED]},
        {"input": {"messages": CHAT, "question": "More?"}, "output": "No"},
    ):
        [item] = read(record)
        assert (item.input, item.output) == ([*CHAT, more], "No"), record


def test_a_line_break_may_be_typed_into_a_cell_of_messages(read):
    assert read({"messages": '[{"role": "user", "content": "a\nb"}]'})[0].question == "a\nb"


def test_rows_may_mix_text_and_messages(read):
    assert [item.output for item in read({"input": "q", "output": "a"}, {"messages": CHAT})] == ["a", "Hello"]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ([ASKED, {"role": "user", "blob": 1}], "message 2 cannot be read"),
        ([{"who": "me", "said": "Hi"}], "message 1 cannot be read"),
        ('[{"role": "user", "content": "H', "not valid JSON"),
        ([], "is empty"),
        ([{"role": "user", "content": " "}], "is empty"),
    ],
)
def test_an_unreadable_message_refuses_the_file(read, bad, cause):
    with pytest.raises(InputError, match=f"(line 2|row 3): .*{cause}"):
        read({"messages": CHAT}, {"messages": bad})


def test_what_only_looks_like_messages_stays_text(read):
    for text in ('[{"role": "potter", "name": "x"}]', '{"role": "user", "text": "x"}', '"Hi"', r"C:\users\u0041"):
        assert read({"input": "q", "output": text})[0].output == text
    assert read({"input": '[{"role": "user"} is broken, why?'})[0].input.endswith("why?")


def test_session_and_user_headers_give_their_keys(read):
    [item] = read({"input": "q", "Thread-ID": "t", "metadata.userId": "u"})
    assert item.metadata == {"Thread-ID": "t", "userId": "u", "session_id": "t", "user_id": "u"}
    assert read({"input": "q", "conversationId": "c", "session_id": "s"})[0].session_id == "s"


def test_only_a_column_that_is_empty_throughout_yields_to_its_synonym(read):
    assert read({"input": "q", "output": None, "answer": "a"})[0].output == "a"
    found = read(*[{"input": "q", "output": None, "answer": "gold"}] * 300, {"input": "q", "output": "a"})
    assert (found[0].output, found[-1].output) == (None, "a")


def test_a_bar_parts_passages_only_in_deepevals_files(read):
    assert read({"input": "q", "context": "a|b"})[0].context == "a|b"
    markdown = "| a | b |\n| 1 | 2 |"
    assert read({"input": "q", "actual_output": "a", "retrieval_context": markdown})[0].context == markdown


def test_paths_take_indexes_and_a_real_column_wins(read):
    record = {"a": {"q": "inner", "turns": [{"t": "x"}, {"t": "y"}], "b.c": "dotted"}, "a.q": "real"}
    [item] = read(record, mapping={"input": "a.q", "output": "a.turns[-1].t", "reference": "a.b.c"})
    assert (item.input, item.output, item.reference) == ("real", "y", "dotted")
    with pytest.raises(InputError, match=r"no column 'a.z'.*Inside them are 'a.q'"):
        read(record, mapping={"input": "a.z"})


def test_two_paths_of_one_row_are_two_items(read):
    record = {"input": "q", "answers": {"old": "a", "new": "b"}}
    assert len({read(record, mapping={"output": f"answers.{key}"})[0].id for key in ("old", "new")}) == 2


def test_the_list_of_rows_can_be_chosen():
    text = json.dumps({"sets": {"dev": [{"input": "q"}], "test": [{"input": "r"}]}})
    with pytest.raises(InputError, match=r"'sets.dev', 'sets.test'.*--rows"):
        table(text, "a.json")
    assert cells(text, "a.json", rows_at="sets.test") == [{"input": "r"}]
    assert cells(f"{text}\n{text}", "a.jsonl", rows_at="sets.dev") == [{"input": "q"}] * 2
    with pytest.raises(InputError, match="no list 'sets'"):
        table(text, "a.json", rows_at="sets")
    for document in ({"id": "c", "traj": CHAT}, {"runs": [{"traj": CHAT}]}, {"conversations": [{"messages": CHAT}]}):
        assert [item.output for item in items(json.dumps(document), "a.json")] == ["Hello"], document


def annotation(by, cancelled=False, **values):
    result = [{"from_name": name, "value": value} for name, value in values.items()]
    return {"completed_by": by, "was_cancelled": cancelled, "result": result}


def rated(text, column, metric="m", **options):
    rows = read_items(table(text, "a.jsonl"), labels=[LabelColumn(column, metric, "me", **options)])
    return [(rating.rater, rating.value, rating.explanation) for row in rows for rating in row.ratings]


def test_each_annotation_that_was_not_cancelled_is_a_label():
    first = annotation(1, ok={"choices": ["Pass"]}, why={"text": ["Clear."]}, stars={"rating": 4})
    second = annotation({"email": "b@example.com"}, ok={"choices": ["Fail"]})
    text = lines(
        {"data": {"question": "q"}, "annotations": [first, second, annotation(3, True, ok={"choices": ["x"]})]}
    )
    assert rated(text, "annotations.ok") == [("annotator 1", "Pass", "Clear."), ("b@example.com", "Fail", "")]
    assert rated(text, "annotations", "Stars") == [("annotator 1", 4, "Clear.")]
    assert rated(text, "annotations.1.result.0.value.choices.0") == [("me", "Fail", "")]
    with pytest.raises(InputError, match=r"several fields.*--label annotations.ok=METRIC"):
        rated(text, "annotations")


def test_numbers_are_sides_only_where_they_cannot_count_from_zero():
    def sides(*numbers):
        text = lines(*({"input": "q", "output_a": "a", "output_b": "b", "won": each} for each in numbers))
        return [value for _, value, _ in rated(text, "won", is_pairwise=True)]

    assert (sides(1, 2.0), sides(0, 1), sides(0, 1, 2)) == (["A", "B"], [0, 1], [0, 1, 2])


@given(st.lists(st.tuples(*[st.text('a ",\n', max_size=6)] * 2), min_size=1, max_size=4))
def test_spaces_after_a_closing_quote_change_no_cell(rows):
    def text(space):
        quoted = (",".join('"x' + cell.replace('"', '""') + f'"{space}' for cell in row) for row in rows)
        return "\n".join(["input,output", *quoted])

    assert cells(text(" ")) == cells(text(""))


KEYS = "input output messages role content system tools steps instruction data prompt raw response chosen rejected"
KEY = st.sampled_from([*KEYS.split(), "context", "reference", "annotations", "result", "value", "name", "thread_id"])
LEAF = st.sampled_from([None, 1, 2.5, "", "x", "user", "assistant", "[]", '"\\ud800"', '{"a', ASKED, ANSWERED, CHAT])
VALUE = st.recursive(LEAF, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEY, inner, max_size=3))


@given(st.lists(st.dictionaries(KEY, VALUE, min_size=1, max_size=5), min_size=1, max_size=3))
def test_any_records_give_items_with_an_input_or_a_refusal(records):
    labels = [LabelColumn("annotations", "m", "me")] if "annotations" in records[0] else []
    for text, name in (
        (lines(*records), "a.jsonl"),
        (json.dumps({"x": records}), "a.json"),
        (sheet(*records), "a.csv"),
    ):
        with suppress(InputError):
            rows = list(ItemReader(table(text, name), labels=labels, skip_empty=True).rows(with_plain=True))
            assert all(row.item.id and row.item.input_text.strip() for row in rows)
            assert len({row.item.id for row in rows}) == len(rows)
