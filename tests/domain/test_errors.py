"""An error names fields as its reader knows them."""

import pytest

from judgeforge_core.domain.errors import InputError, validated
from judgeforge_core.domain.judges import Judge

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
