"""Archiving what a monitor uses, and scoring a file again."""

import pytest
from playwright.sync_api import expect

from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.services.catalog import datasets, lookup
from judgeforge_core.services.data import erasing
from judgeforge_core.services.setup import definitions, lab_file
from judgeforge_core.store import reviews
from judgeforge_core.store.postgres import db
from tests import build
from tests.processes import answers, until
from tests.services.runs.live import send, values, watch

pytestmark = pytest.mark.slow


def test_archiving_a_monitors_judge_asks_first_and_the_overview_then_says_so(app, provider):
    build.judge(provider)
    watch()
    send(3)
    app.open("judges", judge="model").press("Archive").sees("Without model, 1 monitor would judge nothing")
    assert not lookup.stored(Judge, "model").archived

    watch(dataset="other")
    app.press("Archive anyway").sees("2 monitors would judge nothing", "That has changed, so press again.")
    assert not lookup.stored(Judge, "model").archived
    app.press("Archive anyway").sees("model is archived.")
    app.turn_to("", dataset="live").sees("Some answers are not being judged.", "'model' is archived")
    app.turn_to("judges", judge="model").press("Restore").sees("model is in use again.")


def test_a_file_that_comes_again_is_offered_its_last_run_and_a_wrong_run_is_named(app, provider):
    build.judge(provider)
    build.metric()
    build.rubric("one", "correct")
    rows = [{"id": f"i{n}", "input": f"Question {n}", "output": "Yes"} for n in range(12)]
    build.items(rows, "answers")
    build.run("answers", rubric="one")
    build.items([rows[0] | {"output": "No"}, *rows[1:]], "answers")

    app.open("score", dataset="answers", run=9999).sees("answers has no run '9999'.", "12 items, 1 model call")

    definitions.set_archived(Judge, "model", True)
    app.open("score", dataset="answers").sees("The last run used 'model', which is archived.")
    assert not app.page.get_by_role("button", name="Score the file").count()
    app.choose("Judge", "code-contains").sees("Metrics that apply to this file")


def test_a_restored_metric_is_filled_in_from_the_monitors_page(app, provider):
    build.judge(provider)
    build.rubric("two", build.metric().name, build.metric("polite").name)
    watch(rubric="two")
    definitions.set_archived(Metric, "polite", True)
    send(3)
    until(lambda: len(values()) == 3)
    definitions.set_archived(Metric, "polite", False)
    app.open("monitors", dataset="live").sees("or their conversation has changed. Missing: polite on 3 items.")
    app.unfold("Backfill").sees("3 items, 3 model calls")
    app.press("Judge them").sees("Queued")
    until(lambda: len(values(metric="polite")) == 3)


def test_the_expiry_that_stays_with_a_name_is_told_at_its_deletion_and_before_an_import(app, tmp_path):
    lab_file.apply_file(b"datasets: [{name: logs, keep_days: 30}]")
    send(3, "logs")
    app.open("data", dataset="logs", view="Datasets").unfold("Delete this dataset").sees("masking and expiry will hold")
    erasing.erase_dataset(datasets.get("logs"))
    file = tmp_path / "logs.csv"
    file.write_text("question,answer,date\nOpen?,Yes,2024-01-31\n")
    app.open("data").upload(file).sees("Items in 'logs' lose their text when they are 30 days old.")
    app.press("Import").sees("The file has 1 older row, so nothing was imported.")


@pytest.mark.parametrize("removes_first", [True, False])
def test_a_corrected_file_keeps_the_choices_made_for_the_refused_one(app, tmp_path, removes_first):
    lab_file.apply_file(b"datasets: [{name: gold, mask: store}]")
    file = tmp_path / "sheet.csv"
    file.write_text("question,answer,other,verdict\nI am ann@example.com,Yes,Aye,pass\nShut?,No,Nay,unsure\n")
    app.open("data").upload(file).choose("Columns that hold people's labels", "verdict").choose("Output", "other")
    app.type("Import into the dataset", "gold").press("Import").sees("unsure")
    if removes_first:
        app.page.get_by_test_id("stFileChipDeleteBtn").click()
        app.sees("One row for each answer")
    corrected = tmp_path / "corrected" / file.name
    corrected.parent.mkdir()
    corrected.write_text(file.read_text().replace("unsure", "fail"))
    app.upload(corrected).sees("I am <EMAIL_1>", "only as placeholders")
    expect(app.page.get_by_label("Import into the dataset")).to_have_value("gold")
    app.press("Import").sees("Imported 2 items into gold, with 2 labels.")
    assert db.column("SELECT output FROM revisions WHERE input::text NOT LIKE '%%ann@%%' ORDER BY id") == ["Aye", "Nay"]

    app.upload(corrected).sees("gold exists.")  # a new dataset would store it unmasked
    app.type("Import into the dataset", "open").press("Import").sees("Imported 2 items into open")
    app.upload(corrected)
    expect(app.page.get_by_label("Import into the dataset")).to_have_value("sheet")


@pytest.mark.parametrize(("who", "labels"), [("ana", {"Ana": False}), ("Ben", {"Ana": True, "Ben": False})])
def test_a_later_sheet_asks_whether_it_corrects_the_datasets_labels(app, tmp_path, who, labels):
    build.metric("polite")
    build.items([{"id": "1", "input": "Open?", "output": "Yes"}], "gold")
    build.ratings({"1": True}, "gold", "polite", "Ana")
    file = tmp_path / "gold (1).csv"
    file.write_text("id,question,answer,verdict\n1,Open?,Yes,fail\n")
    app.open("data").upload(file).choose("Columns that hold people's labels", "verdict")
    app.type("Import into the dataset", "gold").sees("To go on, say who labelled", "has labels on 'polite' by Ana")
    assert not app.page.get_by_role("button", name="Import", exact=True).count()
    app.type("Who labelled 'verdict'", who).sees("replace those that 'ana' gave" if who == "ana" else "by Ana")
    app.press("Import").sees("with 1 label")
    standing = reviews.standing(datasets.get("gold").id, lookup.stored(Metric, "polite"))
    assert {label.rater: label.value for label in standing} == labels


def test_a_second_sheet_with_the_same_header_replaces_no_labels_unasked(app, tmp_path):
    build.items([{"id": "1", "input": "Open?", "output": "Yes"}], "gold")
    build.ratings({"1": True}, "gold", build.metric("polite").name, "verdict")
    file = tmp_path / "gold.csv"
    file.write_text("id,question,answer,verdict\n1,Open?,Yes,fail\n")
    app.open("data").upload(file).choose("Columns that hold people's labels", "verdict").sees("say who labelled")
    assert not app.page.get_by_role("button", name="Import", exact=True).count()


def test_the_first_label_after_a_restart_of_the_server_is_saved(database, processes, visit):
    build.metric()
    build.items(3)
    web = processes.serve("--no-worker")
    app = visit(web).open("review", metric="correct", lane="curated").type("Your name", "first")
    app.press("Fill the lane").sees("Item i0")
    web.terminate()
    web.wait()
    with app.page.expect_websocket(timeout=60_000):
        processes.start("serve", "--no-worker", "--port", web.url.rpartition(":")[2])
    until(lambda: answers(web.url))
    app.page.get_by_role("button", name="Pass").click()
    expect(app.main).to_contain_text("You have labelled 1")
    assert db.column("SELECT value FROM human_reviews") == [True]


def test_a_version_whose_name_was_taken_meanwhile_says_so(app, tmp_path):
    file = tmp_path / "answers.csv"
    file.write_text("question,answer\nOpen?,Yes\n")
    app.open("releases").main.locator("input[type=file]").first.set_input_files(file)
    app.sees("Name of this version")
    build.items(1, "answers")
    app.press("Import").sees("There is now a dataset named 'answers'")
    app.press("Import").sees("Imported 1 item into answers 2")


def test_a_versions_columns_stay_chosen_while_its_name_is_refused(app, tmp_path):
    build.items(1, "taken")
    file = tmp_path / "answers.csv"
    file.write_text("question,answer,other\nOpen?,Old,New\n")
    app.open("releases").main.locator("input[type=file]").first.set_input_files(file)
    app.sees("Name of this version").choose("Output", "other")
    app.type("Name of this version", "taken").sees("already a dataset named")
    app.type("Name of this version", "free").press("Import").sees("Imported 1 item into free")
    assert db.value("SELECT output FROM revisions ORDER BY id DESC LIMIT 1") == "New"


def test_a_key_that_comes_before_the_next_item_overwrites_no_label(app):
    build.metric(type="numeric", min=1, max=5, step=1)
    build.items(5)
    app.open("review", metric="correct", lane="curated").type("Your name", "first").press("Fill the lane")
    app.sees("Item i0", "Click, or press the digit.")
    app.page.locator("h1").click()
    for key in "1234":
        app.page.keyboard.press(key)
        app.page.wait_for_timeout(40)
    app.sees("Takes back your")
    app.page.wait_for_timeout(1500)
    given = db.rows("SELECT item_id, value FROM human_reviews ORDER BY id")
    assert given[0].value == 1
    assert len({each.item_id for each in given}) == len(given)


def test_a_file_that_would_leave_the_open_datasets_masking_says_so(app, tmp_path):
    lab_file.apply_file(b"datasets: [{name: chats, mask: store}]")
    file = tmp_path / "week.csv"
    file.write_text("question,answer\nI am ann@example.com,Yes\n")
    app.open("data", dataset="chats").upload(file).sees("In 'week', this file is without the masking of 'chats'.")
    app.type("Import into the dataset", "chats").sees("only as placeholders")
    app.page.get_by_label("Import into the dataset").fill("typo")
    app.press("Import").sees("In 'typo', this file is without the masking of 'chats'.")


def test_a_quick_undo_spares_the_label_before_and_a_held_key_counts_once(app):
    def standing():
        return db.column("SELECT value FROM latest_labels WHERE value IS NOT NULL ORDER BY item_id")

    build.metric()
    build.items(6)
    app.open("review", metric="correct", lane="curated").type("Your name", "first").press("Fill the lane")
    app.page.locator("h1").click()
    for _ in range(20):  # each after the first is a repeat
        app.page.keyboard.down("p")
        app.page.wait_for_timeout(60)
    app.page.keyboard.up("p")
    app.sees("Item i1", "Takes back your 'pass' on i0")
    assert standing() == [True]
    for gap in (0, 60):
        app.page.keyboard.press("f")
        app.page.wait_for_timeout(gap)
        app.page.keyboard.press("u")
        app.page.wait_for_timeout(2000)
        assert standing()[:1] == [True]


def test_a_double_click_labels_one_item(app):
    build.metric()
    build.items(3)
    app.open("review", metric="correct", lane="curated").type("Your name", "first").press("Fill the lane")
    button = app.page.get_by_role("button", name="Pass")
    button.click()
    app.sees("Item i1")
    button.hover()
    app.page.mouse.down(click_count=2)
    app.page.mouse.up(click_count=2)
    app.press("Fail").sees("Takes back your 'fail' on i1")
    assert db.column("SELECT value FROM human_reviews ORDER BY id") == [True, False]


def test_labels_for_a_metric_that_needs_a_reference_are_warned_of_at_import_and_launch(app, provider, tmp_path):
    build.judge(provider)
    build.metric("verdict", requires_reference=True)
    file = tmp_path / "sheet.csv"
    file.write_text("question,answer,topic,verdict\nWhen?,At nine,hours,pass\n")
    app.open("data").upload(file).choose("Columns that hold people's labels", "verdict")
    app.sees("Judges need a reference for 'verdict'").press("Import").sees("Imported 1 item")
    app.open("runs", dataset="sheet").sees("No result from model on verdict", "If it is not, choose a metric")
    assert not db.value("SELECT count(*) FROM runs")


def test_a_sheet_without_references_gets_its_metric_on_the_import_page(app, provider, tmp_path):
    build.judge(provider)
    file = tmp_path / "sheet.csv"
    file.write_text("question,answer,Verdict\nWhen?,At nine,pass\n")
    app.open("data").upload(file).choose("Columns that hold people's labels", "Verdict")
    app.press("Add the metric").sees("Say when an answer passes")
    app.page.get_by_label("When does an answer pass?").fill("It gives a time.")
    app.page.get_by_role("button", name="Add the metric").dblclick(delay=75)
    for gone in ("Judges need a reference", "There is already"):
        expect(app.page.get_by_text(gone)).to_have_count(0)
    app.settle()
    app.press("Import").sees("with 1 label")
    app.open("runs", dataset="sheet").sees("1 item, 1 model call")
    assert lookup.stored(Metric, "verdict").spec.judge_instructions == "It gives a time."


def test_a_metric_that_is_added_on_the_import_page_fits_the_columns_values(app, tmp_path):
    file = tmp_path / "sheet.csv"
    rows = [*(f"When {n}?,Get lost,Soon,yes,1,Cold" for n in range(300)), "Where?,Here,Here,no,5,warm"]
    file.write_text("\n".join(["question,answer,reference,Toxic,Stars,Tone", *rows]))
    app.open("data").upload(file).choose("Columns that hold people's labels", "Toxic").sees("choose the metric of")
    assert not app.page.get_by_role("button", name="Import", exact=True).count()
    app.page.get_by_label("When is the label yes?").fill("The answer insults the user.")
    app.press("Add the metric").sees("Choose whether yes is good")
    app.page.get_by_text("A problem", exact=True).click()
    app.page.get_by_role("button", name="Add the metric").dblclick()
    expect(app.page.get_by_role("button", name="Import", exact=True)).to_be_visible()
    app.settle()
    assert not lookup.stored(Metric, "toxic").spec.higher_is_better
    app.choose("Columns that hold people's labels", "Stars")
    app.page.get_by_label("What do the numbers mean?").fill("1 is useless, 5 is all that was needed.")
    app.page.get_by_text("Good", exact=True).click()
    app.page.get_by_label("To", exact=True).fill("4")
    app.press("Add the metric").sees("The column goes from 1 to 5")
    app.page.get_by_label("To", exact=True).fill("10")
    app.press("Add the metric").choose("Columns that hold people's labels", "Tone").sees("holds other values")
    app.page.get_by_label("New categorical metric").fill("mood")
    app.page.get_by_label("What do the categories mean?").fill("How the answer sounds.")
    app.choose("Categories that count as good", "warm").press("Add the metric").press("Import").sees("903 labels")
    stars, mood = (lookup.stored(Metric, name).spec for name in ("stars", "mood"))
    assert (stars.min, stars.max, stars.step, stars.higher_is_better) == (1, 10, 1, True)
    assert (mood.categories, mood.good) == (("Cold", "warm"), ("warm",))
