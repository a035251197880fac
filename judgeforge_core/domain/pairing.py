"""Pair the answers that two versions of a bot gave to the same questions."""

import statistics
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

from judgeforge_core.domain.metrics import Scope


@dataclass(frozen=True, slots=True, kw_only=True)
class Answer:
    """One revision of an item, with digests in place of its texts."""

    item_pk: int
    revision_id: int
    name: str
    input: str  # without its system prompt
    whole_input: str = ""
    context: str | None
    reference: str | None
    output: str | None
    output_b: str | None
    steps: str | None = None
    session: str | None = None
    is_last_turn: bool = True


@dataclass(frozen=True, slots=True)
class Pair:
    """A side has several answers where one version answered the very same question more often than the other."""

    before: tuple[Answer, ...]
    after: tuple[Answer, ...]

    @property
    def firsts(self) -> tuple[Answer, Answer]:
        return self.before[0], self.after[0]


Key = Callable[[Answer], Hashable]
# What tells equal inputs apart, the surest first. Ids may be row numbers, and retrieval may have changed.
_KEYS: tuple[Key, ...] = (
    lambda answer: (answer.context, answer.reference, answer.whole_input),
    lambda answer: (answer.context, answer.reference),
    lambda answer: (answer.name, answer.context, answer.reference),
    lambda answer: answer.context,
    lambda answer: (answer.name, answer.context),
    lambda answer: answer.reference,
    lambda answer: answer.name,
)


def pair_answers(before: Sequence[Answer], after: Sequence[Answer]) -> list[Pair]:
    """Pair by input, and tell equal inputs apart by id, context and reference. No answer is used twice."""
    later = _grouped(after, lambda answer: answer.input)
    earlier = _grouped(before, lambda answer: answer.input)
    return [pair for text, answers in earlier.items() if text in later for pair in _pair_within(answers, later[text])]


def pair_conversations(before: Sequence[Answer], after: Sequence[Answer]) -> list[Pair]:
    """Pair by session, else by id, else by input. Two versions of a bot seldom hold the very same conversation."""
    earlier, later = (
        _grouped([answer for answer in side if answer.is_last_turn], lambda answer: answer.session or answer.name)
        for side in (before, after)
    )
    pairs = [Pair(tuple(earlier.pop(key)), tuple(later.pop(key))) for key in list(earlier) if key in later]
    return pairs + pair_answers(*([*chain(*side.values())] for side in (earlier, later)))


def pair_for(scope: Scope, before: Sequence[Answer], after: Sequence[Answer]) -> list[Pair]:
    return pair_conversations(before, after) if scope == "conversation" else pair_answers(before, after)


def without_superseded(after: Sequence[Answer], before: Sequence[Answer]) -> list[Answer]:
    """Leave out an earlier item that is still there beside a new answer to its input, or it would pair with itself.

    That is what a second file without ids leaves in one dataset.
    """
    known = {answer.item_pk for answer in before}
    new = [answer for answer in after if answer.item_pk not in known]
    superseded = {answer.revision_id for pair in pair_answers(before, new) for answer in pair.before}
    return [answer for answer in after if answer.revision_id not in superseded]


def mean_value(answers: Sequence[Answer], values: Mapping[int, float]) -> float:
    """Average one side of a pair, from values by item. NaN if none of its answers has one."""
    known = [values[answer.item_pk] for answer in answers if answer.item_pk in values]
    return statistics.fmean(known) if known else float("nan")


def _pair_within(before: list[Answer], after: list[Answer]) -> list[Pair]:
    """Pair answers that all have one input."""
    if len(before) == len(after) == 1:
        return [Pair(tuple(before), tuple(after))]
    pairs: list[Pair] = []
    for key in _KEYS:
        mine, theirs = _grouped(before, key), _grouped(after, key)
        matched = {value: None for value in mine if len(mine[value]) == len(theirs.get(value, ())) == 1}
        pairs += [Pair(tuple(mine[value]), tuple(theirs[value])) for value in matched]
        before = [answer for answer in before if key(answer) not in matched]
        after = [answer for answer in after if key(answer) not in matched]

    mine, theirs = _grouped(before, _question), _grouped(after, _question)
    for question in [each for each in mine if each in theirs]:
        pairs += _deal(mine.pop(question), theirs.pop(question))
    if len(mine) == len(theirs) == 1:  # one question, asked repeatedly, whose retrieval changed
        pairs += _deal(mine.popitem()[1], theirs.popitem()[1])
    return pairs


def _question(answer: Answer) -> Hashable:
    return (answer.context, answer.reference)


def _deal(before: list[Answer], after: list[Answer]) -> list[Pair]:
    """Pair answers that nothing tells apart, in turn. The longer side's surplus is shared out."""
    count = min(len(before), len(after))
    return [Pair(tuple(before[place::count]), tuple(after[place::count])) for place in range(count)]


def _grouped(answers: Sequence[Answer], key: Key) -> dict[Hashable, list[Answer]]:
    groups: dict[Hashable, list[Answer]] = {}
    for answer in answers:
        groups.setdefault(key(answer), []).append(answer)
    return groups
