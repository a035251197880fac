"""Tell a call that is about an earlier call's answer, such as a check, a title or follow-ups, from a later answer."""

import re
from collections.abc import Sequence

from judgeforge_core.traces import payloads
from judgeforge_core.traces.operations import Operation

_SHORTEST_QUOTE = 12
_LONGEST_QUERY = 200
_QUOTED = 200  # a long answer is often quoted only in part
_SAME_START = 40
_SHARE_KEPT = 0.6
_SENTENCE_END = re.compile(r"[^\d\s][.!](\s|$)|\d[.!]$|[。！।]")
_WORD = re.compile(r"\w{4,}")
_PREPARES = re.compile(r"\b(draft|outline|extract|hypothetical|(make|write|create) (a plan|notes))\b", re.I)
_FINISHES = re.compile(
    r"\b(draft|improve|revise|refine|polish|shorten|rewrite|rephrase|translate|final (answer|reply|response)"
    r"|(answer|reply to|respond to) the (user|customer|question))\b",
    re.I,
)
_ABOUT_THE_CHAT = re.compile(
    r"\b(title|name|summar\w+)\b[^.\n]{0,40}\b(chat|conversation|thread)\b|\b(chat|conversation)\b[^.\n]{0,40}\btitle\b"
    r"|follow.?up questions|\b(might|may|could) ask next\b|^\W*(write|generate|create) an? (\w+ )?title\W*$",
    re.I,
)


def without_side_calls(calls: Sequence[Operation], operations: Sequence[Operation]) -> list[Operation]:
    """Each call is compared with the last one before it that may be the answer."""
    fetches = [each.span.start_ns for each in operations if each.kind in ("retriever", "tool")]
    kept: list[Operation] = []
    for call in calls:
        if not (kept and _is_about(call, kept[-1], fetches)):
            kept.append(call)
    return kept


def answers_a_query(call: Operation, before: Operation) -> bool:
    """Tell sentences that follow from the query or the intent which the call before gave."""
    query = before.answer.strip()
    return _is_prose(call.answer) and not _is_prose(query) and any(query in each.text for each in call.prompt)


def _is_about(call: Operation, before: Operation, fetches: Sequence[int]) -> bool:
    answer = before.answer.strip()
    if not answer or not call.prompt or any(before.span.end_ns <= start <= call.span.start_ns for start in fetches):
        return False
    if any(each.role == "assistant" and each.text.strip() == answer for each in call.prompt):
        last = call.prompt[-1]
        return last.role in ("user", "system") and bool(_ABOUT_THE_CHAT.search(last.text[:_QUOTED]))
    told = [each.text for each in call.prompt if each.role in ("user", "system")]
    if len(answer) < _SHORTEST_QUOTE or not any(answer[:_QUOTED] in text for text in told):
        return False
    if call.tools or not _is_prose(answer) or _start(call) == _start(before):
        return False  # it follows a query or an intent, or is the same bot's next turn
    return not _builds_on(call, before, "\n".join(text.replace(answer, "")[:_QUOTED] for text in told))


def _builds_on(call: Operation, draft: Operation, instruction: str) -> bool:
    """Tell an answer that was made of a draft or of notes."""
    said = call.answer.strip()
    if said.count("?") + said.count("\N{FULLWIDTH QUESTION MARK}") > 1 and not _SENTENCE_END.search(said):
        return False  # only questions
    words = set(_WORD.findall(draft.answer.lower()))
    if words and len(words & set(_WORD.findall(said.lower()))) >= _SHARE_KEPT * len(words):
        return True
    if said and not _is_prose(said):
        return False
    is_prepared = draft.prompt and draft.prompt[0].role == "system" and _PREPARES.search(draft.prompt[0].text[:_QUOTED])
    return bool(is_prepared or _FINISHES.search(instruction)) or len(said) > len(draft.answer)


def _is_prose(text: str) -> bool:
    """Tell sentences from JSON, a label, a search query or a lone question."""
    is_data = not isinstance(payloads.decoded(text.removeprefix("```json").strip("`")), str)
    return not is_data and (len(text) > _LONGEST_QUERY or bool(_SENTENCE_END.search(text)))


def _start(call: Operation) -> str:
    return call.prompt[0].text[:_SAME_START] if call.prompt else ""
