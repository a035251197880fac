import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.items import MAX_ITEM_CHARACTERS, Item, parse_filter
from judgeforge_core.domain.text import clean, words

texts = st.text(st.characters() | st.sampled_from("\0\ud800\udfff"), max_size=8)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=6,
)
metadata = st.dictionaries(texts, values, max_size=4)


def storable(item):
    text = json.dumps(item.model_dump(exclude={"created_at"}), allow_nan=False, ensure_ascii=False)
    return b"\\u0000" not in text.replace("\\\\", "").encode()


@given(st.dictionaries(st.sampled_from(list(Item.model_fields)) | texts, values, max_size=3))
def test_any_fields_give_a_storable_item_or_a_storable_message(fields):
    try:
        item = Item.parse({"input": "q"} | fields)
    except InputError as error:
        message = str(error).encode()
    else:
        message = b""
        assert storable(item)
    assert b"\0" not in message


@given(texts, metadata)
def test_an_item_survives_json_unchanged(output, more):
    item = Item.parse({"input": "q", "output": output, "metadata": more})
    assert Item.parse(json.loads(json.dumps(item.model_dump()))).digest() == item.digest()


@given(st.dictionaries(st.text("abc"), values, max_size=4))
def test_the_digest_ignores_id_time_and_the_order_of_keys(more):
    first = Item.parse({"id": 1, "input": "q", "metadata": more, "created_at": "2026-01-01T00:00:00Z"})
    assert Item.parse({"input": "q", "metadata": dict(reversed(more.items()))}).digest() == first.digest()


def test_other_fields_become_metadata_that_filters_match():
    item = Item.parse({"input": "q", "bot": " shop ", "metadata": {"user": {"paid": True}, "tags": ["a", "b"]}})
    assert item.tags() == ["bot=shop", "tags=a", "tags=b", "user.paid=true"]
    assert parse_filter("metadata.bot = shop") == "bot=shop"


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"input": " "}, "input: must not be empty"),
        ({"input": ["hello"]}, "input: message 1 cannot be read"),
        ({"context": [["a"]]}, "^context: must be text, or a list of texts$"),
        ({"metadata": [1]}, "metadata: must be an object"),
        ({"bot": "a", "metadata": {"bot": "b"}}, "bot: has another value"),
        ({"created_at": "0001-01-01T00:00:00"}, "created_at"),
        ({"x" * MAX_ITEM_CHARACTERS: 1}, "longer than the limit"),
        ({"deep": json.loads("[" * 40 + "]" * 40)}, "deep: nested deeper"),
    ],
)
def test_a_bad_item_names_its_field(fields, message):
    with pytest.raises(InputError, match=message):
        Item.parse({"input": "q"} | fields)


@given(st.text(st.characters(max_codepoint=127), max_size=200))
def test_ascii_text_has_the_same_words_and_cleaning_beside_other_scripts(text):
    assert words(f"{text} ж") == [*words(text), "ж"]
    assert clean(f"{text}é") == f"{clean(text)}é"
