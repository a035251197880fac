"""The `pattern` judge, and regular expressions that give up in time."""

import re
import time
from functools import lru_cache

import regex

from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.messages import Message
from judgeforge_core.domain.metrics import SKIP_REASONS, Metric
from judgeforge_core.domain.text import shorten
from judgeforge_core.domain.verdicts import Verdict
from judgeforge_core.judging.findings import Finding

SECONDS = 1.0  # for one item
MAX_SPELT_OUT = 100_000
_PIECE = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\{(\d+)(?:,\d*)?\}|\S", re.DOTALL)


def check(judge: Judge, item: Item, metric: Metric) -> Finding | Verdict:
    """In a conversation, search all that the bot said. Raises `TimeoutError`."""
    said = [] if item.output is None else [item.output]
    if metric.scope == "conversation":
        earlier = [each.text for each in item.history if isinstance(each, Message) and each.role == "assistant"]
        said = [*earlier, *(step.text for step in item.steps or () if step.text), *said]
    if not said:
        return Verdict.skipped(SKIP_REASONS["output"])
    deadline = time.monotonic() + SECONDS
    found = next(filter(None, (search(judge.pattern, text, deadline) for text in said)), None)
    rule = "must" if judge.must_match else "must not"
    outcome = f"it matches '{shorten(found[0], 80)}'" if found else "it does not"
    return Finding.all_or_nothing(bool(found) == judge.must_match, f"The pattern {rule} match, and {outcome}.")


def search(pattern: str, text: str, deadline: float) -> regex.Match[str] | None:
    """Search until `deadline`, as of `time.monotonic`, while other threads go on. Raises `TimeoutError`."""
    try:
        return compiled(pattern).search(text, timeout=seconds_until(deadline), concurrent=True)
    except MemoryError:  # the library's own limit on backtracking
        raise TimeoutError from None


def seconds_until(deadline: float) -> float:
    """Raises `TimeoutError` once it has passed."""
    left = deadline - time.monotonic()
    if left <= 0:
        raise TimeoutError
    return left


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
