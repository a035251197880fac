"""An error names fields as its reader knows them."""

import re
from itertools import product

import pytest

from judgeforge_core.domain import doors
from judgeforge_core.domain.datasets import DatasetEntry
from judgeforge_core.domain.errors import InputError, validated
from judgeforge_core.domain.feedback import SentFeedback
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.monitors import Monitor
from judgeforge_core.domain.rubrics import Rubric
from judgeforge_core.domain.tries import TryRequest

NAMES = {"base_url": "Address", "headers": "Headers", "secret_headers": "Secrets", "input_price": "in"}


@pytest.mark.parametrize(
    ("fields", "in_a_file", "on_a_page"),
    [
        ({"base_url": "ftp://x"}, "base_url: must be", "Address: must be"),
        ({"provider": "webhook"}, "base_url is required for the provider webhook", "Address is required for"),
        ({"input_price": 1}, "give both input_price and output_price,", "give both in and output_price,"),
        (
            {"headers": {"base_url_key": "x"}},
            "headers: anyone can read these, so list base_url_key in secret_headers and",
            "Headers: anyone can read these, so list base_url_key in Secrets and",
        ),
    ],
)
def test_fields_are_renamed_and_the_users_own_words_are_not(fields, in_a_file, on_a_page):
    for names, expected in ((None, in_a_file), (NAMES, on_a_page)):
        with pytest.raises(InputError, match=f"^{expected}"):
            validated(Judge, {"name": "j", "provider": "openai", "model": "m"} | fields, names)


@pytest.mark.parametrize(
    ("door", "expected"),
    [
        ("command", "metrics, entry 2, weight: must be a number; good_at: must be a number"),
        ("page", "Metrics, entry 2, weight: must be a number; Good at: must be a number"),
        ("api", "metrics[1].weight: must be a number; good_at: must be a number"),
    ],
)
def test_a_field_is_named_as_its_door_does(door, expected):
    with doors.entered(door), pytest.raises(InputError) as error:
        Rubric.parse(name="r", metrics=["a", {"metric": "b", "weight": "much"}], good_at=[])
    assert str(error.value) == expected


@pytest.mark.parametrize("model", [Item, Judge, Jury, Metric, Monitor, Rubric, DatasetEntry, SentFeedback, TryRequest])
def test_no_wrong_value_of_any_field_is_told_in_the_validators_words(model):
    raw = re.compile(
        r"should|Input |Value error|Field required|instance of|\w\[[a-z]|constrained|cannot be used|https?://err"
    )
    said = []
    for field, wrong in product(
        model.model_fields, [None, "", "x" * 70_000, -1, 1.5, 1e300, True, [], [[]], {"a": {}}]
    ):
        try:
            validated(model, {field: wrong})
        except InputError as error:
            said.append(str(error))
    assert said and not list(filter(raw.search, said))
