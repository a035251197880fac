"""Files that the released version imported come again.

`cases-006.zip` is its backup after each line of `files/cases.txt` (a file and its `--map`s) was imported into a dataset
of that name, and each item was given a simulated label.
"""

from pathlib import Path

import pytest

from judgeforge_core.domain.metrics import Metric
from judgeforge_core.services.catalog import datasets, explorer, lookup
from judgeforge_core.services.data import edited_rows, edits
from judgeforge_core.store import reviews

HERE = Path(__file__).parent
CASES = HERE.parent / "files" / "cases"
IMPORTS = (HERE / "files" / "cases.txt").read_text().splitlines()
WHOLE_DOCUMENTS = ("deepeval-test-run.json", "promptfoo-results.json")  # each was one item


@pytest.fixture
def again(cli):
    cli("restore", HERE / "cases-006.zip")

    def run(line, *, with_maps=True, dataset=None, file=None):
        name, *maps = line.split()
        options = [f"--map={each}" for each in maps if with_maps]
        return cli("import", file or CASES / name, "--dataset", dataset or line, *options)

    return run


def labelled(dataset):
    return sorted(label.item_id for label in reviews.standing(datasets.get(dataset).id, lookup.stored(Metric, "grade")))


def contents(cli, dataset):
    return [
        item | {"id": None, "created_at": None, "split": None} for item in cli("export", "items", "--dataset", dataset)
    ]


@pytest.mark.parametrize("with_maps", [True, False])
def test_each_keeps_its_items_and_labels_and_gets_the_better_reading(cli, again, monkeypatch, with_maps):
    monkeypatch.setattr(edited_rows, "MOST_ROWS", 0)  # as for a file too large to be compared row by row
    for line in IMPORTS:
        is_whole = line.startswith(WHOLE_DOCUMENTS)
        if is_whole and not with_maps:
            continue
        before = labelled(line)
        first, second = again(line, with_maps=with_maps), again(line, with_maps=with_maps)
        assert (first["accepted"], first["duplicates"]) == (0, len(before)), line
        assert (second["accepted"], second["reread"]) == (0, 0), line
        assert labelled(line) == before, line
        if not is_whole:
            again(line, with_maps=with_maps, dataset=f"new {line}")
            assert contents(cli, line) == contents(cli, f"new {line}"), line


def test_a_new_dataset_gets_the_same_ids(cli, again):
    for line in ("alpaca-filled.json", "chat-messages-only.jsonl", "agent-steps.jsonl", "support-log.csv"):
        again(line, dataset=f"new {line}")
        assert sorted(item["id"] for item in cli("export", "items", "--dataset", f"new {line}")) == labelled(line)


def test_a_path_in_place_of_its_column_keeps_the_labels(cli, again):
    line = "label-studio.json input=data"
    assert again("label-studio.json input=data.question", dataset=line)["reread"] == 1
    assert (contents(cli, line)[0]["output"], labelled(line)) == ("At six.", ["1"])


def test_an_edit_outlasts_the_file(again):
    line = "alpaca-filled.json"
    (name,) = labelled(line)
    edits.edit_item(datasets.get(line), explorer.item(datasets.get(line), name), reference="Der Brennofen ist heiß.")
    assert again(line)["accepted"] == 0
    assert explorer.item(datasets.get(line), name).item.reference == "Der Brennofen ist heiß."
    assert labelled(line) == [name]


def test_a_row_with_a_new_comment_is_still_the_labelled_item(cli, again, tmp_path):
    line, file = "alpaca-filled.json", tmp_path / "edited.json"
    file.write_text((CASES / line).read_text().replace('"output"', '"comment": "fine", "output"'))
    before = labelled(line)
    assert again(line, file=file)["revised"] == 1
    assert [item["input"] for item in contents(cli, line)] == ["Translate into German.\n\nThe kiln is hot."]
    assert labelled(line) == before


def test_another_answer_under_a_labelled_id_is_still_refused(cli, again, tmp_path):
    line, file = "escaped-json-cells.csv", tmp_path / "other.csv"
    file.write_text((CASES / line).read_text().replace("u4e5d", "u516b"))
    assert "would replace 1 labelled" in cli("import", file, "--dataset", line, status=2)["error"]
