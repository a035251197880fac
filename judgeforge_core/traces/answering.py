"""Tell which of a trace's model calls answered the user, and which span stands for the whole turn."""

import re
from collections.abc import Sequence

from judgeforge_core.traces.conventions.langfuse import APP_ROOT
from judgeforge_core.traces.operations import Operation
from judgeforge_core.traces.side_calls import answers_a_query, without_side_calls

_SHORT_REPLY = 60
_CHORE_NAME = re.compile(
    r"title|guard|moderat|classif|rewrit|rephras|condens|suggest|follow.?up|rout(er|ing)|(?<!up)grade", re.I
)
_CHORE_PROMPT = re.compile(
    r"\b(write|generate|create|give|suggest|make|produce)\b[^.\n]{0,40}\b(title|follow-up questions|search quer)"
    r"|\b(rewrite|rephrase|reformulate)\b[^.\n]{0,60}\b(question|query)|standalone question"
    r"|\b(classify|guardrail|moderator|moderation)\b|\bsafe\W+or\W+unsafe\b",
    re.I,
)


def model_calls(operations: Sequence[Operation]) -> list[Operation]:
    """List the calls that may have spoken to the user, as they ended. A call that two tracers saw is listed once."""
    calls = [each for each in operations if each.kind == "model" and not each.is_aside]
    doubles = set()
    for call in calls:
        for outer in (each for each in call.ancestors if each.kind == "model"):
            if call.prompt and (call.reply or not outer.reply):
                doubles.add(outer)
            else:
                doubles.add(call)
    single = [call for call in calls if call not in doubles] or calls
    return sorted(single, key=lambda each: (each.span.end_ns or _last_event(each), each.span.start_ns))


def frame_of(calls: Sequence[Operation]) -> Operation | None:
    """Find the outermost span around all these calls that knows the question or the answer."""
    around = [each for each in reversed(calls[0].ancestors) if all(each in call.ancestors for call in calls[1:])]
    framing = [each for each in around if each.kind in ("agent", "chain", "model")]
    return next((each for each in framing if each.prompt or each.reply), None)


def lone_frame(operations: Sequence[Operation]) -> Operation | None:
    """Find the span that stands for a turn whose model calls were not traced."""
    kinds = {each.kind for each in operations}
    is_indexing = "embedding" in kinds and "retriever" not in kinds
    own = [each for each in operations if each.kind in ("agent", "chain") and not each.is_aside]
    # A chain whose parent is missing may be a step of the turn, and its output is no answer.
    whole = [each for each in own if each.kind == "agent" or (not is_indexing and _is_outermost(each))]
    whole.sort(key=lambda each: len(each.ancestors))
    with_text = (each for each in whole if each.prompt)
    return next(with_text, None) or next((each for each in whole if each.kind == "agent"), None)


def answering_call(calls: Sequence[Operation], operations: Sequence[Operation], answer: str) -> Operation:
    """Choose the call that gave the turn's `answer`, or, where that is not known, the last that is not a chore."""
    if len(calls) == 1:
        return calls[0]
    if answer := answer.strip():
        same = [call for call in reversed(calls) if call.answer.strip() == answer]
        if same:
            return next((call for call in same if not is_chore(call)), same[0])
        if within := [call for call in reversed(calls) if _overlap(call.answer.strip(), answer)]:
            return max(within, key=lambda call: len(call.answer))
    standing = [call for call in calls if not _was_retried(call, calls)]
    *earlier, last = without_side_calls([call for call in standing if not is_chore(call)] or standing, operations)
    while earlier and _is_afterthought(last, earlier[-1], operations):
        last = earlier.pop()
    return last


def is_chore(call: Operation) -> bool:
    """Tell a call that rewrites a query, checks a text or names the chat, by its name or its instruction."""
    if call.tools and not any(message.calls for message in call.reply):
        return False
    named = [call, *(each for each in call.ancestors[:3] if each.parent or each.convention == "vercel")]
    keys = ("ai.telemetry.functionId", "gen_ai.agent.name")
    names = " ".join(f"{each.span.name} {[each.span.attributes.get(key) for key in keys]}" for each in named)
    if _CHORE_NAME.search(names.replace("OpenRouter", "")):
        return True
    return not call.tools and bool(call.prompt and _CHORE_PROMPT.search(call.prompt[0].text[:200]))


def _is_outermost(chain: Operation) -> bool:
    if any(each.kind != "other" and each.input is not None for each in chain.ancestors):
        return False
    top = (chain.ancestors[-1] if chain.ancestors else chain).span
    return top.is_root or bool(top.attributes.get(APP_ROOT))


def _overlap(one: str, other: str) -> bool:
    shorter, longer = sorted((one, other), key=len)
    return shorter in longer and (len(shorter) > 20 or len(shorter) * 2 > len(longer))


def _was_retried(call: Operation, calls: Sequence[Operation]) -> bool:
    return bool(call.error and call.prompt) and any(not other.error and other.prompt == call.prompt for other in calls)


def _is_afterthought(call: Operation, before: Operation, operations: Sequence[Operation]) -> bool:
    """Tell a title or a verdict in any language: a few words under another instruction, right after a longer answer."""
    if call.tools or before.error or not 0 < len(call.answer) < min(_SHORT_REPLY, len(before.answer) / 2):
        return False
    if call.prompt[:1] == before.prompt[:1] or answers_a_query(call, before):
        return False
    fetches = (each.span for each in operations if each.kind in ("retriever", "tool"))
    return not any(before.span.end_ns <= span.start_ns <= call.span.start_ns for span in fetches)


def _last_event(call: Operation) -> int:
    return max((event.time_ns for event in call.span.events), default=0)
