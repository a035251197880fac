"""A personal value in a text."""

from typing import NamedTuple


class Found(NamedTuple):
    start: int
    end: int
    kind: str  # as its placeholder names it
    value: str  # the same for every spelling
    is_sure: bool = True  # false for bare digits, which count only if the item has that phone number elsewhere
