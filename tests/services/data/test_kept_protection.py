"""A bot goes on sending after its dataset is deleted, and its customers' data stays as well protected."""

import pytest

from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.feedback import SentFeedback
from judgeforge_core.services.catalog import datasets, explorer
from judgeforge_core.services.data import erasing, feedback, import_preview, imports
from judgeforge_core.services.data.protection import of_name
from judgeforge_core.services.setup import lab_file
from judgeforge_core.store.postgres import db
from tests import build
from tests.services.data.test_masking import span

LAB = rb"datasets: [{name: live, mask: store, mask_patterns: ['CUST-\d{6}'], keep_days: 30}]"
ITEM = {"id": "1", "input": "I am CUST-123456, joe@example.com", "output": "Hello"}


def protection(name="live"):
    found = datasets.get(name)
    return (found.mask, found.mask_patterns, found.keep_days, found.has_expiry)


@pytest.fixture
def protected(database):
    lab_file.apply_file(LAB)
    build.send(ITEM)
    return protection()


def test_the_next_dataset_of_its_name_is_masked_and_expires_alike(protected, cli):
    assert "masking and expiry will hold" in cli("delete", "--dataset", "live", status=2)["error"]
    for name in ("Live", "live"):
        cli("delete", "--dataset", "live", "--yes")
        assert datasets.listing() == []
        build.send(ITEM, dataset=name)
        assert protection() == protected
        stored = explorer.item(datasets.get("live"), "1").item.input
        assert "123456" not in stored
        assert "joe@" not in stored


def test_a_file_of_that_name_is_protected_alike_and_passes_that_on(protected):
    erasing.erase_dataset(datasets.get("live"))
    build.items([ITEM], "live")
    assert protection() == protected

    erasing.erase_dataset(datasets.get("live"))
    build.send(ITEM)
    assert protection() == protected


def test_a_file_that_would_lose_its_text_to_a_deleted_datasets_expiry_is_refused(protected):
    erasing.erase_dataset(datasets.get("live"))
    rows = [ITEM, ITEM | {"id": "2", "created_at": "2024-01-01"}]
    assert of_name("LIVE").keep_days == 30
    with pytest.raises(InputError, match=r"30 days old.*deleted dataset.*1 older row, so nothing was imported"):
        build.items(rows, "live")
    assert (datasets.listing(), of_name("live").keep_days) == ([], 30)

    assert imports.import_items(build.table(rows), "other").remarks == ""
    assert imports.import_items(build.table(rows), "live", kind="golden").keep_days is None


def test_an_import_into_a_dataset_that_expires_says_so(protected):
    done = imports.import_items(build.table([ITEM, ITEM | {"id": "2", "created_at": "2024-01-01"}]), "live")
    assert (done.keep_days, done.past_keep_days) == (30, 1)
    assert "lose their text when they are 30 days old. Those that are older" in done.remarks


def test_masking_that_stays_with_a_name_is_told_and_previewed(protected):
    erasing.erase_dataset(datasets.get("live"))
    kept = of_name("live")
    (shown,) = import_preview.first_items(build.table([ITEM]), {}, rule=kept.for_judges)
    assert "I am <" in shown.text and "123456" not in shown.text and "joe@" not in shown.text
    assert "only as placeholders" in kept.notice("live")
    assert imports.import_items(build.table([ITEM]), "live").remarks == kept.notice("live")
    assert (of_name("other").notice("other"), of_name("other").for_judges.is_on) == ("", False)


def test_feedback_and_spans_that_come_before_the_next_item_are_masked(protected):
    erasing.erase_dataset(datasets.get("live"))
    feedback.receive([(SentFeedback(dataset="live", item_id="later", value=False, comment=ITEM["input"]), None)])
    span("2", "1", openinference__span__kind="TOOL", tool__name="find", output__value=ITEM["input"])

    (waiting,) = db.column("SELECT w::text FROM waiting_feedback w")
    (part,) = db.column("SELECT p::text FROM trace_parts p")
    for secret in ("CUST-123456", "joe@"):
        assert secret not in waiting
        assert secret not in part and secret.encode().hex() not in part
    assert "I am" in waiting
    assert "I am" in part or b"I am".hex() in part


def test_what_nobody_chose_is_not_kept_and_masking_is_never_kept_off(database):
    build.send(ITEM)
    assert erasing.consequences(datasets.get("live")) == ""
    erasing.erase_dataset(datasets.get("live"))
    build.items([ITEM], "live")
    assert protection()[0] == "off"

    lab_file.apply_file(b"datasets: [{name: bot, mask: 'off', keep_days: 7}]")
    erasing.erase_dataset(datasets.get("bot"))
    build.send(ITEM, dataset="bot")
    assert protection("bot") == ("judge", (), 7, True)
