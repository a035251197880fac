"""Compile a user's regular expression, unless that alone would take too long."""

import re
from functools import lru_cache

import regex

from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.text import shorten

MAX_SPELT_OUT = 100_000
_PIECE = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\{(\d+)(?:,\d*)?\}|\S", re.DOTALL)


@lru_cache(maxsize=256)
def compiled(pattern: str) -> regex.Pattern[str]:
    """Raises `InputError` for a pattern that cannot be used."""
    try:
        if _spelt_out(pattern) <= MAX_SPELT_OUT:
            return regex.compile(pattern)
        problem = f"its counted repeats come to more than {MAX_SPELT_OUT:,} characters"
    except RecursionError:
        problem = "it is nested too deeply"
    except (regex.error, ValueError, KeyError, OverflowError) as error:
        problem = str(error)
    raise InputError(f"The pattern '{shorten(pattern, 60)}' is not a usable regular expression: {problem}.")


def _spelt_out(pattern: str) -> int:
    """Estimate its length with each `{n}` written out. Compiling does that, and has no time limit."""
    groups, last = [0], 0
    for piece in _PIECE.finditer(pattern):
        if piece[0] == "(":
            groups.append(0)
        elif piece[1]:
            times = max(int(piece[1]), 1)
            groups[-1] += last * (times - 1)
            last *= times
        else:
            last = groups.pop() if piece[0] == ")" and len(groups) > 1 else 1
            groups[-1] += last
    return sum(groups)
