"""How much of a lead is bold, on a page and in a report."""

import re

# A name in quotes may hold a full stop, and an apostrophe within a word.
_QUOTED_OR_END = re.compile(r"(?<!\w)'(?:[^']|'(?=\w)){1,200}'(?!\w)|(?P<end>[.?!])(?= )")


def first_and_rest(said: str) -> tuple[str, str]:
    """Part a lead after its first sentence, which alone is set in bold."""
    for found in _QUOTED_OR_END.finditer(said):
        if found["end"]:
            return said[: found.end()], said[found.end() :].strip()
    return said, ""
