"""What a person wrote about an answer. A word that starts with # is a tag."""

import unicodedata
from dataclasses import dataclass
from datetime import datetime

import regex

from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.text import clean, name_key, shorten

LONGEST_NOTE = 5000
LONGEST_TAG = 60
# Text without spaces runs up to the sign, but C# and a link's fragment are no tags. Nor is "order #1234".
_TAG = regex.compile(
    r"(?:\G|(?<![\p{Latin}\d/&=?]))[#\uff03](?![\d-]+(?![\w-]))(?P<tag>\w+(?:-\w+)*)",
)


@dataclass(frozen=True, kw_only=True)
class Note:
    item_pk: int
    item_id: str
    text: str
    tags: list[str]  # in lower case
    author: str  # empty for a person without a name
    written_at: datetime
    answer_replaced: bool  # it is about an answer that the item no longer has


def tags_in(text: str) -> list[str]:
    """List a text's distinct tags, in lower case."""
    found = (name_key(match["tag"]) for match in _TAG.finditer(text))
    return list(dict.fromkeys(tag for tag in found if len(tag) <= LONGEST_TAG))


def as_tag(typed: str) -> str:
    """Read a tag that was typed alone, with or without its sign. It keeps its letter case."""
    tag = unicodedata.normalize("NFC", clean(typed)).strip().lstrip("#\uff03")
    if tags_in(f"#{tag}") != [name_key(tag)]:
        raise InputError(
            f"'{shorten(tag, 80)}' cannot be a tag. Use one word of up to {LONGEST_TAG} letters, digits, - or _, "
            "and not only digits."
        )
    return tag


def retagged(text: str, old: str, new: str) -> str:
    """Write the tag `new` wherever the text has `old`."""
    return _TAG.sub(lambda match: f"#{new}" if name_key(match["tag"]) == old else match[0], text)
