import json

import pytest

from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.items import Item
from judgeforge_core.files.columns import ITEM_HEADERS
from judgeforge_core.files.items import LabelColumn, read_items
from judgeforge_core.files.mapping import ITEM_FIELDS
from tests.files.samples import items, table


def lines(*records):
    return "\n".join(map(json.dumps, records))


def test_the_fields_are_those_of_an_item():
    assert tuple(Item.model_fields) == ITEM_FIELDS


def test_common_headers_map_by_themselves():
    columns = ["Question", "ANSWER", "Ground Truth", "contexts", "Time stamp", "topic"]
    assert ITEM_HEADERS.guess(columns) == dict(
        zip(["input", "output", "reference", "context", "created_at"], columns, strict=False)
    )
    assert ITEM_HEADERS.guess(["Original", "Revised"]) == {"input": "Original", "output": "Revised"}
    assert ITEM_HEADERS.guess(["question", "Input"]) == {"input": "Input"}


def test_equally_good_columns_need_a_choice():
    text = "question,prompt\nq,p\n"
    assert ITEM_HEADERS.guess(["question", "prompt"]) == {}
    with pytest.raises(InputError, match="'question', 'prompt' could each be the input"):
        items(text)
    [item] = items(text, mapping={"input": "Prompt"})
    assert (item.input, item.metadata) == ("p", {"question": "q"})


def test_a_padded_header_does_not_trim_the_text():
    found = items("input, output\nq,  indented\nr,plain\ns,plain\n")
    assert [item.output for item in found] == ["  indented", "plain", "plain"]


def test_an_unmapped_field_becomes_metadata():
    [item] = items("input,date\nq,spring\n", mapping={"created_at": ""})
    assert (item.created_at, item.metadata) == (None, {"date": "spring"})


def test_cells_stay_text_and_judged_text_keeps_its_spaces():
    [item] = items("id,input,output,reference,code\n 007 , q ,N/A,None,010\n")
    assert item == Item(id="007", input=" q ", output="N/A", reference="None", metadata={"code": "010"})


def test_metadata_is_gathered_from_every_kind_of_column():
    [item] = items('input,metadata,metadata.bot,topic,blank\nq,"{""n"": 1}",b,t,\n')
    assert item.metadata == {"n": 1, "bot": "b", "topic": "t"}


@pytest.mark.parametrize("cell", ['"[""a"", ""b""]"', "\"['a', 'b']\"", "['a' 'b']"])
def test_a_context_cell_can_hold_a_list(cell):
    assert items(f"input,context\nq,{cell}\n")[0].context == ["a", "b"]


def test_only_a_list_of_messages_is_a_conversation():
    found = items('input,output\n"[{""role"": ""user"", ""content"": ""Hi""}]",a\n"[""x""]",a\n[],a\n')
    assert [item.input for item in found] == [[{"role": "user", "content": "Hi"}], '["x"]', "[]"]


def test_json_values_become_text():
    record = {"id": 7.0, "input": 2, "output": {"a": True}, "reference": ["x", "y"], "n": float("nan")}
    assert items(lines(record), "a.json") == [Item(id="7", input="2", output='{"a": true}', reference="x | y")]


def test_keys_that_first_appear_late_in_json_are_mapped():
    text = lines(*[{"input": "q"}] * 300, {"Input": "r", "expected": "e", "mark": False})
    *_, last = read_items(table(text, "a.jsonl"), labels=[LabelColumn("mark", "correct", "me")])
    assert (last.item.input, last.item.reference, last.item.metadata) == ("r", "e", {})
    assert last.ratings[0].value is False


def test_label_columns_give_ratings_and_blank_labels_give_none():
    opened = table("id,input,Gold\n1,q,Pass\n2,r, \n3,s,\n")
    rows = list(read_items(opened, labels=[LabelColumn("gold", "correct", "me", "model")]))
    assert [(r.item_id, r.rater_kind, r.value, r.place) for row in rows for r in row.ratings] == [
        ("1", "model", "Pass", "row 2")
    ]
    assert (rows[0].item.reference, rows[0].item.metadata) == (None, {})


def test_derived_ids_keep_identical_rows_and_do_not_depend_on_their_order():
    rows = ["q,", "q,", "q,2026-01-01", "r,"]
    ids = [item.id for item in items("\n".join(["input,date", *rows]))]
    assert len(set(ids)) == 4 and ids[1] == ids[0] + "-2"
    assert {item.id for item in items("\n".join(["input,date", *reversed(rows)]))} == set(ids)


def test_an_identical_repeat_of_an_id_passes():
    assert [item.id for item in items("id,input\n1,q\n1,q\n")] == ["1", "1"]


def test_nul_and_lone_surrogates_are_replaced():
    text = lines({"id": "a\0", "input": "\ud800", "k\0": ["\udfff"], "mark": "\0"})
    [row] = read_items(table(text, "a.jsonl"), labels=[LabelColumn("mark", "m", "me")])
    assert row.item == Item(id="a\ufffd", input="\ufffd", metadata={"k\ufffd": ["\ufffd"]})
    assert row.ratings[0].value == "\ufffd"


def test_the_order_of_dates_is_settled_from_the_end_of_a_long_file():
    found = items("input,date\n" + "q,01/02/2024\n" * 2000 + "q,01/13/2024\n")
    assert len(found) == 2001 and found[0].created_at.month == 1


@pytest.mark.parametrize(
    ("text", "mapping", "message"),
    [
        ("Frage,Antwort\na,b", {}, "No column holds the input.*'Frage', 'Antwort'"),
        ("input\nq", {"output": "x"}, "no column 'x'"),
        ("input\nq", {"outcome": "input"}, "'outcome' is not a field"),
        ("item_id,metric,rater,value\n1,m,me,4", {}, "holds ratings"),
        ("id,input\n1,q\n2,r\n1,s", {}, "row 4: the id '1' is also in row 2"),
        ("id,question\n1,q\n2, ", {}, "row 3: the input in the column 'question' is empty"),
        ("input,output,n\nq,a,1\nTotal,,1", {}, "row 3: 'Total' starts a row of totals"),
        ("input,split\nq,left", {}, "row 2: the split 'left'"),
        ("input,date\nq,spring", {}, "row 2: 'spring' is not a date"),
        ("input,x,metadata.x\nq,1,2", {}, "row 2: the metadata 'x' is given twice"),
        ('{"input": "q", "x": ' + "[" * 99 + "]" * 99 + "}", {}, "item 1: .*nested deeper"),
    ],
)
def test_a_fault_names_its_place(text, mapping, message):
    with pytest.raises(InputError, match=message):
        items(text, "a.json" if text.startswith("{") else "a.csv", mapping=mapping)


@pytest.mark.parametrize("name", ["nq301-passfail", "hanna-ordinal", "llmbar-pairwise"])
def test_the_public_sets_are_read_unchanged(reference_data, name):
    data = (reference_data / name / "items.jsonl").read_bytes()
    assert items(data, "items.jsonl") == [Item(**json.loads(line)) for line in data.splitlines()]
