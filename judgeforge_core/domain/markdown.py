"""Put any text into Markdown so that it stays text."""

import re

# What a renderer would turn into a link, an emoji or an icon even when its punctuation is escaped. No emoji is
# named by two digits, so a time before a colon stays text.
_ACTIVE = re.compile(r"://|www\.|\S@\S+\.|:(?![0-9]{2}:)[\w+/-]+:|<-|->|--|[<>]=|~=", re.IGNORECASE)
# An underscore within a word, and a colon between digits, are no markup.
_MARKUP = re.compile(r"[\\`*\[\]<>|~$&#!{}]|(?<![a-zA-Z0-9])_|_(?![a-zA-Z0-9])|(?<![0-9]):(?=\S)|:(?=[^\s0-9])")
_STARTS_A_BLOCK = re.compile(r"^(?:[-+=](?= |$)|\d+(?=[.)](?: |$)))")
# Even inside code, a bar ends a table's cell and a bracket ends a badge, so these stay outside it.
_CODE_PIECES = re.compile(r"([`|\[\]])|[^`|\[\]]+")


def plain(text: str) -> str:
    """Escape text onto one line. Anything that looks like an address is set as code, which is never a link."""
    escaped = " ".join(
        _code(word) if _ACTIVE.search(word[:2000]) or word[2000:] else _MARKUP.sub(r"\\\g<0>", word)
        for word in text.split()
    )
    return _STARTS_A_BLOCK.sub(lambda start: start[0] + "\\" if start[0].isdigit() else "\\" + start[0], escaped)


def _code(word: str) -> str:
    return _CODE_PIECES.sub(lambda piece: "\\" + piece[0] if piece[1] else f"`{piece[0]}`", word)
