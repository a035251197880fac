"""What the pages say first, and what they keep out of the way."""

import sys

import pytest
import streamlit as st
from streamlit.runtime.pages_manager import PagesManager
from streamlit.testing.v1 import AppTest

from judgeforge_core import wording
from judgeforge_core.domain import acting
from judgeforge_core.domain.actors import SYSTEM
from judgeforge_core.domain.leads import first_and_rest
from judgeforge_core.services.catalog import datasets, explorer
from judgeforge_core.services.demo import demo
from judgeforge_core.services.monitoring import weekly
from judgeforge_core.settings import PACKAGE
from judgeforge_core.stats.intervals import Share
from judgeforge_core.ui.common.point_names import Point, sides
from tests import build
from tests.provider import Http
from tests.services.runs.live import send, watch, work

REFUSED = Http(400, {"error": {"message": "This text is refused."}})
TICKETS = "Ticket #; Customer Question ;Bot Answer\n{};Café?;Oui\n{};Thé?;Non\n"


@pytest.fixture
def open_page(database, tmp_path, monkeypatch):
    (tmp_path / "pages").symlink_to(PACKAGE.parent / "pages")
    (tmp_path / "app.py").write_text("import streamlit_app\nstreamlit_app.main()")
    monkeypatch.syspath_prepend(PACKAGE.parent)
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # which Streamlit replaces
    monkeypatch.setattr(type(st.context), "cookies", {})
    monkeypatch.setattr(PagesManager, "is_pages_directory_enabled", False)
    monkeypatch.setattr(acting._Process, "find_actor", staticmethod(lambda: SYSTEM))
    app = AppTest.from_file(str(tmp_path / "app.py"), default_timeout=60).run()

    def opened(page, **parameters):
        app.switch_page(f"pages/{page}.py")
        app.query_params = parameters
        assert not app.run().exception
        return app

    return opened


def said(app):
    return " ".join(each.value for each in (*app.main.markdown, *app.main.caption, *app.main.text)).replace("\\", "")


def bold(app):
    return [each.value.split("**")[1].replace("\\", "") for each in app.main.markdown if each.value.startswith("**")]


def links(app):
    return [each.proto.label for each in app.main.get("page_link")]


def named(widgets, label):
    return next(each for each in widgets if each.label == label)


def upload(open_page, content):
    app = open_page("data", view="Import a file")
    return app.file_uploader[0].set_value(("tickets.csv", content, "text/csv")).run()


def test_the_queue_shows_no_error_of_another_bots_item(open_page, provider):
    build.judge(provider)
    watch(dataset="mine"), watch(dataset="theirs")
    provider.answer = lambda asked: REFUSED
    send(1, "theirs")
    work()
    send(1, "mine")
    assert "The last error of model" in said(open_page("queue", dataset="theirs"))
    assert "error of model" not in said(open_page("queue", dataset="mine"))


def test_the_queue_leads_with_the_items_that_nothing_will_judge(open_page, provider):
    send(3, "bot")
    app = open_page("queue", dataset="bot")
    assert bold(app) == ["3 items are not judged: no monitor watches this dataset."]
    assert links(app) == ["Add a monitor"]
    build.items(2, "file")
    assert bold(open_page("queue", dataset="file")) == ["2 items are not judged: no monitor or run covers them."]
    build.judge(provider)
    watch(dataset="file")
    assert links(open_page("queue", dataset="file")) == ["See the cost of the backfill"]


def test_a_judge_that_only_fails_is_told_with_every_metric_and_no_worst_answers(open_page, provider):
    build.judge(provider)
    watch(rubric=build.rubric("two", build.metric("polite").name, build.metric("true").name))
    provider.answer = lambda asked: "No verdict."
    send(6)
    work()
    app = open_page("overview", dataset="live")
    assert "scored nothing on polite and true since" in said(app) and ": 12 judge errors." in said(app)
    assert "See the judge errors" in links(app) and "Worst answers" not in links(app)


def test_a_file_in_another_encoding_opens_the_control_that_its_error_names(open_page):
    app = upload(open_page, TICKETS.format("T-1", "T-2").encode("cp1252"))
    assert "under Encoding, such as 'Windows Western'" in app.main.error[0].value.replace("\\", "")
    assert named(app.expander, "Encoding and date order").proto.expanded
    named(app.selectbox, "Encoding").select("cp1252").run()
    assert not app.main.error
    named(app.button, "Import").click().run()
    item = explorer.item(datasets.get("tickets"), "T-1").item
    assert (item.input, item.output) == ("Café?", "Oui")


def test_ticket_numbers_are_no_ids_where_they_repeat_or_the_dataset_has_others(open_page):
    assert named(upload(open_page, TICKETS.format(7, 7).encode()).selectbox, "Id").value == "(none)"
    build.items(2, "tickets")
    app = upload(open_page, TICKETS.format(7, 8).encode())
    assert named(app.selectbox, "Id").value == "(none)"
    named(app.text_input, "Import into the dataset").set_value("new").run()
    assert named(app.selectbox, "Id").value == "Ticket #"


def test_a_scores_history_is_in_plain_words(open_page, provider):
    build.judge(provider)
    watch()
    for reference in ("Yes", "No"):
        send(1, reference=reference)
        work()
    history = open_page("explorer", dataset="live", item="i0").table[-1].value
    assert list(history["Why it was judged"].drop_duplicates()) == ["new reference", "", "it arrived"]


def test_the_demos_pages_lead_with_one_sentence(open_page):
    demo.load()
    for page in ("overview", "drift"):
        app = open_page(page, dataset="simulated-bot")
        assert bold(app)[0].endswith("the product changed.") and bold(app)[0].count("%") == 2
    assert len(bold(app)) == 1 and not any("%" in label for label in links(app))

    app = open_page("jury", dataset="support-golden")
    assert [each[:4] for each in bold(app)] == ["Use "]
    assert app.table[0].value["Option"].iloc[0].startswith("Recommended")
    assert (
        "Quotes last year's billing policy"
        in named(open_page("explorer", dataset="simulated-bot").selectbox, "Metric").options
    )
    assert all(
        not named(open_page("releases").expander, f"Or upload the answers {side}").proto.expanded
        for side in ("before", "after")
    )
    report = weekly.of_week(weekly.last_full_week().first)
    assert "labels are model-written" in weekly.as_document(report, "html")


def test_a_leads_first_sentence_does_not_end_within_a_number_or_a_name():
    first = "'It's late. Again' fell to 7.5% of last year's."
    assert first_and_rest(f"{first} It's 'bad'. Act.") == (first, "It's 'bad'. Act.")
    assert first_and_rest("One.") == ("One.", "")


def test_a_rate_and_its_interval_have_one_precision():
    assert wording.rate(Share(value=0.98, interval=(0.94, 0.991), n=150)) == "98.0% (94.0% to 99.1%, n=150)"


def test_points_are_named_once_and_on_the_side_that_is_free():
    points = [Point("large", 0.5, 0.5), Point("large", 0.5, 0.5), Point("beside", 0.48, 0.5), Point("last", 1, 1)]
    assert sides(points) == ["right", None, "left", "left"]


def test_deleting_the_anchors_of_a_bot_is_asked_about_and_then_told_and_not_undone_by_a_save(open_page, provider, cli):
    build.judge(provider)
    build.items(3, "frozen")
    watch(dataset="shop", anchors="frozen")
    assert "It holds the anchors of shop" in cli("delete", "--dataset", "frozen", status=2)["error"]
    cli("delete", "--dataset", "frozen", "--yes")
    app = open_page("monitors", dataset="shop")
    assert "Its anchors were deleted with frozen" in said(app)
    assert not any("frozen" in each.options for each in app.selectbox)
