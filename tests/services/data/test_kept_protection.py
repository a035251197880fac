"""A bot goes on sending after its dataset is deleted, and its customers' data stays as well protected."""

import pytest

from judgeforge_core.services.catalog import datasets, explorer
from judgeforge_core.services.data import erasing
from judgeforge_core.services.setup import lab_file
from tests import build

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


def test_a_file_of_that_name_is_masked_but_does_not_expire(protected):
    erasing.erase_dataset(datasets.get("live"))
    build.items([ITEM], "live")
    assert protection() == ("store", (r"CUST-\d{6}",), None, False)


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
