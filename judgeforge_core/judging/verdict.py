"""Read verdicts from a reply. In doubt the result is a failure: a guess would become a score."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace

from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.text import clean, shorten
from judgeforge_core.domain.values import read_value
from judgeforge_core.domain.verdicts import Order, Verdict
from judgeforge_core.judging.loose_json import (
    KEY,
    SPACE,
    STRICT,
    MalformedError,
    ObjectMembers,
    Reader,
    TooTangledError,
)
from judgeforge_core.judging.replies import Reply

MAX_WRAPPERS = 4
MAX_OBJECTS = 2000
MAX_BRACKETS = 50_000

_NORMAL = ("", "stop", "end_turn", "eos", "eos_token")
_CUT = ("length", "max_tokens", "model_length", "model_context_window_exceeded")
_EXPLANATION = ("explanation", "reasoning", "reason", "rationale")
_WRAPPERS = ("output", "result", "verdict", "json", "response")
_SWAPPED = {"A": "B", "B": "A"}

_THOUGHT = r"(?:think|thinking|thought|reasoning)"
_THOUGHT_END = re.compile(rf"(?i:</{_THOUGHT}>|\[/think\]|◁/think▷|<\|channel\|>final<\|message\|>)")
_LANDMARK = re.compile(
    rf"(?P<brace>\{{)|(?P<opens>(?i:<{_THOUGHT}>|\[think\]|◁think▷|<\|channel\|>analysis))"
    rf"|(?P<closes>{_THOUGHT_END.pattern})"
    r"""|(?P<tail>["'”](?i:value)["'”]\s{0,9}:[^{}\n]{1,80}+\s{0,9}\})"""
)
_FIRST_KEY = re.compile(KEY)
_PACKAGING = re.compile(rf"(?:{SPACE}|[`~\[\],;]|(?<=`)\w{{1,10}}|<[/|\w]{{1,20}}>)*+")
_PLACEHOLDER = re.compile(r"\.\.\.|…|<[^<>]*>")
# The judge's own apology, and not one that it finds in the answer.
_APOLOGY = re.compile(
    r"\A\W*(sorry|apolog)|\b(I['’]m|I am) (\w+ )?(sorry|unable)|\b(I|my) (\w+ )?apolog"
    r"|\bI (cannot|can['’]t|won['’]t|will not)",
    re.I,
)


class _UnreadableError(Exception):
    """The message is the reason that the user sees."""


def read_verdicts(reply: Reply, metrics: Sequence[Metric], order: Order = "AB") -> dict[str, Verdict]:
    """A verdict for each metric, by name. A pairwise value names the item's own answer in either order."""
    text = reply.refusal or reply.text or ""
    failure = _unfinished(text, "refusal" if reply.refusal else reply.finish_reason or "")
    found: dict[str, list[ObjectMembers]] = {}
    if failure is None:
        try:
            found = _find(text, [_fold(metric.name) for metric in metrics])
        except _UnreadableError as error:
            failure = Verdict.failed("unreadable", str(error))
        except TooTangledError:
            failure = Verdict.failed("unreadable", "The reply is too tangled to hold one clear verdict.")
    if failure is None and not found:
        refused = "{" not in text and _APOLOGY.search(text, 0, 300)
        failure = Verdict.failed("refused" if refused else "unreadable", f"The reply holds no verdict: {_quoted(text)}")
    return {m.name: failure or _decide(m, found.get(_fold(m.name), []), order) for m in metrics}


def _unfinished(text: str, finish_reason: str) -> Verdict | None:
    finish = finish_reason.strip().casefold()
    if finish == "refusal":
        return Verdict.failed("refused", f"The model refused: {_quoted(text)}")
    if finish.startswith("content_filter") or finish == "safety":
        return Verdict.failed("filtered", f"The provider's filter stopped the reply: {_quoted(finish_reason)}")
    if finish in _CUT:
        advice = "Raise the judge's max_tokens, or the model's context size."
        return Verdict.failed("cut_off", f"The reply was cut off at the token limit. {advice}")
    if finish not in _NORMAL:
        return Verdict.failed("unreadable", f"The reply did not finish normally: {_quoted(finish_reason)}")
    if not text.strip():
        advice = "With a reasoning model on a local server, set output_mode to prompt."
        return Verdict.failed("unreadable", f"The reply is empty. {advice}")
    return None


def _find(text: str, names: list[str]) -> dict[str, list[ObjectMembers]]:
    """Every object that offers a verdict, by the metric's folded name."""
    values, alone = _values(text, names)
    for _ in range(MAX_WRAPPERS):
        inner = _unwrapped(values[0], names) if alone and len(values) == 1 else None
        if inner is None:
            break
        values, alone = _values(inner, names) if isinstance(inner, str) else ([inner], True)
    found: dict[str, list[ObjectMembers]] = {}
    for count, (node, depth) in enumerate(_objects(values, names, 0)):
        if count > MAX_OBJECTS:
            raise TooTangledError
        # Amid prose, an object without an explanation is more likely a quotation than a verdict.
        trusted = alone and depth == 0
        for name, entry in _entries(node, names, trusted):
            explanations = _under(entry, _EXPLANATION)
            if (explanations or (trusted and _under(entry, ("value",)))) and not _is_template(entry):
                found.setdefault(name, []).append(entry)
    return found


def _values(text: str, names: list[str]) -> tuple[list[object], bool]:
    """The JSON values outside the model's thinking, and whether the reply is nothing but them."""
    if text.count("{") + text.count("[") > MAX_BRACKETS:
        raise TooTangledError
    try:
        return [STRICT.decode(text)], True
    except (ValueError, RecursionError):
        pass
    reader = Reader(text)
    values: list[object] = []
    alone, broken, at = True, False, 0
    while mark := _LANDMARK.search(text, at):
        reader.spend(5)
        alone = alone and bool(_PACKAGING.fullmatch(text, at, mark.start()))
        at = mark.end()
        if mark["opens"]:
            end = _THOUGHT_END.search(text, at)
            at = end.end() if end else len(text)
        elif mark["closes"]:  # some chat templates put the opening tag into the prompt
            values, alone, broken = [], True, False
        elif mark["tail"]:  # the end of a verdict whose start was read as something else
            broken = True
        elif key := _FIRST_KEY.match(text, at):
            try:
                value, at = reader.read(mark.start())
                values.append(value)
            except MalformedError:
                alone = False
                broken = broken or _fold("".join(key.groups(""))) in ("value", *_EXPLANATION, *names)
        else:
            alone = False
    if broken:
        raise _UnreadableError(f"The reply holds a verdict that is broken or incomplete: {_quoted(text)}")
    return values, alone and bool(_PACKAGING.fullmatch(text, at))


def _unwrapped(value: object, names: list[str]) -> object:
    """What a list of one, a wrapper of one key or a second JSON encoding holds. None for anything else."""
    if isinstance(value, ObjectMembers):
        wrappers = (*_WRAPPERS, *names) if len(names) == 1 else set(_WRAPPERS) - set(names)
        if len(value) != 1 or _fold(value[0][0]) not in wrappers or _is_answer(value, names):
            return None
        return value[0][1] if isinstance(value[0][1], str | list) else None
    if isinstance(value, list):
        return value[0] if len(value) == 1 else None
    return value if isinstance(value, str) and "{" in value else None


def _objects(values: list[object], names: list[str], depth: int) -> Iterator[tuple[ObjectMembers, int]]:
    """The outermost objects that answer the question. What such an object holds is never searched."""
    if len(values) > MAX_OBJECTS:
        raise TooTangledError
    for value in values:
        if isinstance(value, ObjectMembers) and _is_answer(value, names):
            yield value, depth
        elif isinstance(value, list) and depth < MAX_WRAPPERS:
            children = [child for _, child in value] if isinstance(value, ObjectMembers) else value
            yield from _objects(children, names, depth + 1)


def _is_answer(node: ObjectMembers, names: list[str]) -> bool:
    return bool(_under(node, names if len(names) > 1 else ("value", "explanation")))


def _entries(node: ObjectMembers, names: list[str], trusted: bool) -> Iterator[tuple[str, ObjectMembers]]:
    if len(names) == 1:
        yield names[0], node
        return
    for key, child in node:
        if (name := _fold(key)) not in names:
            continue
        if isinstance(child, ObjectMembers):
            yield name, child
        elif trusted and name not in ("value", *_EXPLANATION):
            yield name, ObjectMembers([("value", child)])


def _is_template(entry: ObjectMembers) -> bool:
    """Whether the model only repeats the format or the schema."""
    values = _under(entry, ("value",))
    return bool(values) and all(
        bool(_under(value, ("type",)))
        if isinstance(value, ObjectMembers)
        else isinstance(value, str)
        and bool(_PLACEHOLDER.fullmatch(value))
        and any(_PLACEHOLDER.fullmatch(_text(reason)) for reason in _under(entry, _EXPLANATION))
        for value in values
    )


def _decide(metric: Metric, entries: list[ObjectMembers], order: Order) -> Verdict:
    verdicts = []
    for entry in entries:
        explanation = next(filter(None, map(_text, _under(entry, _EXPLANATION))), "")
        for raw in _under(entry, ("value",)) or [None]:
            if raw is None:
                verdicts.append(Verdict.failed("unreadable", f"The verdict has no value: {_quoted(explanation)}"))
            elif isinstance(raw, list):
                verdicts.append(Verdict.failed("invalid_value", "The value is a list or an object."))
            else:
                verdicts.append(read_value(metric, raw, explanation))
    if not verdicts:
        return Verdict.failed("unreadable", f"The reply holds no verdict on {metric.name}.")
    if len({verdict.value for verdict in verdicts}) > 1:
        return Verdict.failed("unreadable", "The reply holds verdicts that differ.")
    verdict = verdicts[-1]
    if metric.type == "pairwise" and order == "BA" and verdict.value in _SWAPPED:
        return replace(verdict, value=_SWAPPED[str(verdict.value)])
    return verdict


def _under(node: ObjectMembers, keys: Sequence[str]) -> list[object]:
    if len(node) > MAX_OBJECTS:
        raise TooTangledError
    return [value for key, value in node if _fold(key) in keys]


def _text(explanation: object) -> str:
    if isinstance(explanation, list):
        return "\n".join(part for part in explanation if isinstance(part, str))
    return explanation.strip() if isinstance(explanation, str) else ""


def _fold(key: str) -> str:
    if not key.isascii():
        key = "".join(c for c in unicodedata.normalize("NFKC", key[:200]) if unicodedata.category(c) != "Cf")
    return key.strip().casefold()


def _quoted(text: str) -> str:
    return f"'{clean(shorten(text, 200))}'"
