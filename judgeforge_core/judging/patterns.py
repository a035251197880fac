"""The `pattern` judge, and regular expressions that give up in time."""

import time

import regex

from judgeforge_core.domain.items import Item
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.messages import Message
from judgeforge_core.domain.metrics import SKIP_REASONS, Metric
from judgeforge_core.domain.regexes import compiled
from judgeforge_core.domain.text import shorten
from judgeforge_core.domain.verdicts import Verdict
from judgeforge_core.judging.findings import Finding

SECONDS = 1.0  # for one item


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
