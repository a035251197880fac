"""A label belongs to an answer and a scale, and counts whenever they are current. All labels here are simulated."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.selection import ALL
from judgeforge_core.services.catalog import datasets, explorer, lookup
from judgeforge_core.services.data import curation, exports, ingest
from judgeforge_core.services.review import labelling
from judgeforge_core.store import reviews
from judgeforge_core.store.postgres import db
from tests import build
from tests.figures.marked import item
from tests.services.monitoring.streams import add_ratings
from tests.services.runs.live import edit

LABEL = ("--label", "Verdict=correct")


def label(name, value, rater="person", dataset="golden", **more):
    """As on a page. None takes the label back."""
    stored, metric = explorer.item(datasets.get(dataset), name), lookup.stored(Metric, "correct")
    reviews.add([reviews.record(stored, metric, rater, value, **more)])


def test_a_label_column_can_go_back_to_an_earlier_value(bring, reference):
    for verdict, new in (("pass", 1), ("fail", 1), ("pass", 1), ("pass", 0), ("fail", 1)):
        assert bring(f"id,input,output,Verdict\n1,q,a,{verdict}\n", *LABEL)["labels"] == new
        assert reference() == {"1": verdict == "pass"}


def test_an_emptied_cell_takes_no_label_back_and_the_import_says_so(bring, reference):
    sheet = "id,input,output,Verdict\n1,q,a,{}\n2,r,b,\n3,s,c,pass\n"
    assert bring(sheet.format("fail"), *LABEL)["labels_kept"] == 0
    assert bring(sheet.format(""), *LABEL)["labels_kept"] == 1
    assert reference() == {"1": False, "3": True}


def test_whatever_files_come_the_last_word_stands_and_a_repeat_adds_nothing(reference):
    names = iter(range(1000))

    @given(st.lists(st.lists(st.booleans(), min_size=1, max_size=3), min_size=1, max_size=4))
    def check(files):
        name = f"set {next(names)}"
        build.items(1, name)
        for values in files:
            about = {"item_id": "i0", "metric": "correct"}
            rows = [about | {"rater": k, "rater_kind": k, "value": v} for v in values for k in ("human", "judge")]
            add_ratings(rows, name)
            assert add_ratings(rows, name).accepted == 0
            assert reference(name) == {"i0": values[-1]}
            assert [each["value"] for each in build.scores(name) if each["current"]] == [values[-1]]

    check()


def test_the_same_file_again_does_not_undo_a_later_label(bring, reference):
    sheet = "id,input,output,Verdict\n1,q,a,pass\n"
    bring(sheet, *LABEL)
    label("1", False, "Verdict")
    assert (bring(sheet, *LABEL)["labels"], reference()) == (0, {"1": False})


def test_a_changed_note_is_kept(cli):
    build.items(1)
    for note in ("First look", "Second look", ""):
        build.ratings([True], explanation=note)
    assert [each["explanation"] for each in cli("export", "reviews", "--dataset", "golden")][-1] == "Second look"


def test_without_ids_an_edited_row_is_still_one_answer(bring, reference, cli):
    def sheet(verdict, comment):
        return f"input,output,Verdict,Comment\nq,a,{verdict},{comment}\nr,b,pass,fine\nr,b,pass,fine\n"

    bring(sheet("pass", "fine"), *LABEL)
    for verdict, comment in (("fail", "wrong date"), ("fail", "wrong year"), ("pass", "fine")):
        done = bring(sheet(verdict, comment), *LABEL)
        assert (done["accepted"], done["revised"]) == (1, 1)
        assert list(reference().values()) == [verdict == "pass", True, True]
        assert bring(sheet(verdict, comment), *LABEL)["accepted"] == 0
    assert len(cli("export", "items", "--dataset", "golden")) == 3


@pytest.mark.parametrize(
    ("columns", "first", "second", "options"),
    [
        ("bot,Verdict", ["a,pass", "a,pass"], ["b,pass", "b,pass"], LABEL),
        ("user", ["1", "2"], ["3", "4"], ()),
        ("date,Verdict", ["2026-01-01,pass", "2026-01-02,pass"], ["2026-01-03,pass", "2026-01-04,pass"], LABEL),
    ],
    ids=["another bot", "another log", "another day"],
)
def test_the_same_answer_from_elsewhere_is_no_edit(bring, columns, first, second, options):
    for cells in (first, second):
        done = bring(f"input,output,{columns}\nq,a,{cells[0]}\nr,b,{cells[1]}\n", *options)
        assert (done["accepted"], done["revised"]) == (2, 0)


def test_labels_come_back_with_their_answer(reference):
    golden = build.items([item(0)])
    label("i0", True)
    ingest.edit(golden, "i0", output="bad")
    assert reference() == {}
    label("i0", False)
    for output, wanted in (("good", True), ("other", None), ("bad", False), ("good", True)):
        ingest.edit(golden, "i0", output=output)
        ingest.edit(golden, "i0", reference=f"Beside {output}")
        assert reference().get("i0") is wanted


def test_labels_come_back_with_their_scale(reference):
    build.metric("stars", "numeric", min=1, max=5, step=1)
    build.items(1)
    build.ratings([4], metric="stars")
    edit(Metric, "stars", max=10)
    assert reference(metric="stars") == {}
    build.ratings([9], metric="stars")
    for top, wanted in ((5, 4), (10, 9), (5, 4)):
        edit(Metric, "stars", max=top)
        assert reference(metric="stars") == {"i0": wanted}


def test_the_database_tells_scales_apart_as_a_metric_does():
    plain = {"type": "categorical", "min": 0, "max": 1, "step": None, "categories": [], "good": []}
    numeric = plain | {"type": "numeric", "min": 1, "max": 5}
    scales = [plain | {"categories": list(each)} for each in ("ab", "abc", "ba")]
    scales += [numeric, numeric | {"step": 1}, plain | {"type": "boolean"}, numeric, plain | {"type": "pairwise"}]
    versions = [lookup.stored(Metric, "correct"), *(edit(Metric, "correct", **scale) for scale in scales)]
    sql = "SELECT schema_version, same_as FROM scales WHERE metric_id = %(id)s"
    assert dict(map(tuple, db.rows(sql, id=versions[0].id))) == {
        one.schema_version: next(v.schema_version for v in versions if v.spec.value_schema == one.spec.value_schema)
        for one in versions
    }


def test_a_file_replaces_labelled_answers_only_when_told_to(bring, reference, cli, api):
    bring("id,input,output,Verdict\n1,q,a,pass\n2,r,b,\n", *LABEL)
    second = "id,input,output\n1,q,new\n2,r,new\n3,s,\n"
    assert "1 labelled answer" in bring(second, status=2)["error"]
    query = {"dataset": "golden", "filename": "file.csv"}
    assert api.post("/api/import", params=query, content=second).status_code == 422
    assert [each["output"] for each in cli("export", "items", "--dataset", "golden")] == ["a", "b"]

    assert bring("id,input,output,reference\n1,q,a,Fact\n2,r,other,\n")["revised"] == 2
    done = api.post("/api/import", params=query | {"replace": True}, content=second).json()
    assert [done[key] for key in ("accepted", "revised", "labelled_replaced", "without_output")] == [3, 2, 1, 1]
    assert reference() == {}
    bring("id,input,output\n1,q,a\n")
    assert reference() == {"1": True}


@pytest.mark.parametrize("file_format", ["csv", "jsonl"])
def test_an_export_imports_as_the_labels_that_stood(cli, reference, tmp_path, file_format):
    golden = build.items(5)
    label("i0", True, lane="audit", chance=0.25)
    label("i1", True)
    label("i1", None)
    label("i2", True)
    ingest.edit(golden, "i2", output="Another")
    label("i3", True, "first")
    label("i3", False, "second")
    labelling.settle(explorer.item(golden, "i3"), lookup.stored(Metric, "correct"), "first", "fail")
    edit(Metric, "correct", type="numeric", min=1, max=5)
    label("i4", 1)
    edit(Metric, "correct", type="boolean", min=0, max=1)
    assert reference() == {"i0": True, "i3": False}

    for part in ("items", "reviews"):
        (tmp_path / f"{part}.{file_format}").write_text("".join(exports.lines(golden, part, file_format)))
    cli("import", f"items.{file_format}", "--dataset", "again")
    assert cli("import-ratings", f"reviews.{file_format}", "--dataset", "again")["outdated"] == 2
    assert reference("again") == reference()
    before, after = (cli("export", "reviews", "--dataset", name) for name in ("golden", "again"))
    assert after == [each for each in before if not (each["answer_replaced"] or each["scale_replaced"])]
    for name in ("golden", "again"):
        assert cli("import-ratings", f"reviews.{file_format}", "--dataset", name)["accepted"] == 0


def test_stated_chances_weigh_the_corrected_rate(cli):
    build.items(200, "bot")
    build.ratings([True] * 200, "bot", rater="recorded", rater_kind="judge")
    build.ratings({f"i{n}": False for n in range(40)}, "bot", lane="audit", chance=1)
    build.ratings({f"i{n}": True for n in range(40, 80)}, "bot", lane="audit", chance=0.25)
    assert cli("estimate", "--dataset", "bot")["estimates"][0]["corrected"] == pytest.approx(0.8)


@pytest.mark.parametrize("chance", ["0", "2", "often"])
def test_an_impossible_chance_refuses_the_file(bring, chance):
    build.items(1)
    rows = f"item_id,metric,rater,rater_kind,value,lane,chance\ni0,correct,one,human,pass,audit,{chance}\n"
    assert "row 2: the chance" in bring(rows, command="import-ratings", status=2)["error"]


def promote():
    curation.copy_to_golden(datasets.get("live"), ALL, "golden")


def test_promoting_again_takes_an_undone_label_back_and_leaves_the_sets_own(reference):
    build.send(item(0), item(1), item(2))
    for name in ("i0", "i1", "i2"):
        label(name, True, dataset="live", lane="audit")
    promote()
    label("i1", False)
    for name in ("i0", "i1"):
        label(name, None, dataset="live", lane="audit")
    promote()
    assert reference() == {"i1": False, "i2": True}
    label("i0", False, dataset="live", lane="audit")
    promote()
    assert reference()["i0"] is False


def test_each_answer_of_an_item_gets_its_own_copy(reference):
    for output in ("first", "second", "third", "second"):
        build.send(item(0, output=output))
        label("i0", output == "second", dataset="live")
        promote()
    assert reference() == {"i0": False, "live/i0": True, "live/i0/2": False}


def test_copies_outlast_their_dataset_unless_asked_for(cli, api, reference):
    for how in ("command", "api", "kept"):
        build.send(item(0))
        label("i0", True, dataset="live")
        promote()
        if how == "api":
            api.delete("/api/datasets", params={"dataset": "live", "with_copies": True})
        else:
            cli("delete", "--dataset", "live", "--yes", *(["--with-copies"] if how == "command" else []))
        assert reference() == ({"i0": True} if how == "kept" else {})


def test_erasing_an_item_names_its_copies_and_reaches_those_of_a_deleted_set(cli):
    build.send(item(0))
    promote()
    curation.copy_to_golden(datasets.get("golden"), ALL, "further")
    cli("delete", "--dataset", "golden", "--yes")
    assert "1 copy in 'further'" in cli("delete", "--dataset", "live", "--item", "i0", status=2)["error"]
    cli("delete", "--dataset", "live", "--item", "i0", "--yes")
    assert cli("export", "items", "--dataset", "further") == []


@pytest.mark.parametrize("ids", ["id,", "note,"])
def test_a_label_column_never_labels_an_answer_that_was_edited_since(bring, reference, cli, ids):
    sheet = f"{ids}input,output,Verdict\n1,q,wrong,fail\n"
    bring(sheet, *LABEL)
    (name,) = reference()
    ingest.edit(datasets.get("golden"), name, output="right")
    assert (bring(sheet, *LABEL)["labels"], reference()) == (0, {})
    assert (bring(sheet.replace("fail", "pass"), *LABEL)["labels"], reference()) == (1, {})


def test_promoting_again_brings_a_reference_that_the_copy_lacks(cli):
    build.send(item(0), item(1, reference="Kept"))
    promote()
    for name in ("i0", "i1"):
        ingest.edit(datasets.get("live"), name, reference="Added")
    promote()
    assert [each["reference"] for each in cli("export", "items", "--dataset", "golden")] == ["Added", "Kept"]
