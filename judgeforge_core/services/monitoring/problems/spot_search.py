"""Search a sample of scored questions for weak spots, and remember the last few searches."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from judgeforge_core.domain.messages import Message
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.services.analysis import item_units
from judgeforge_core.services.catalog import conversations, excerpts
from judgeforge_core.stats import question_space, weak_spots
from judgeforge_core.stats.key_phrases import key_phrases
from judgeforge_core.stats.repeats import failing_repeats
from judgeforge_core.store import item_batches, scored_questions
from judgeforge_core.store.scored_questions import Scope, Scored

_KEPT = 16


class Quote(NamedTuple):
    """Where a phrase stands in a question. The cache holds no text, so none outlives its item."""

    item_pk: int
    start: int
    end: int


@dataclass(frozen=True, kw_only=True)
class Found:
    figures: weak_spots.Spot
    item_pks: list[int]  # the most typical first
    failing: list[int]  # the same, but each wording once before any repeats
    quotes: list[Quote]


@dataclass(frozen=True, kw_only=True)
class Searched:
    spots: list[Found]
    size: int
    failures: int
    worth: float
    questions: int  # different ones
    repeats: list[tuple[int, int, int]]  # the key of an item that fails, the question's failures, and its copies


def searched(scope: Scope, metric: Metric, size: int) -> Searched:
    return _searched(scope, metric, size, scored_questions.fingerprint(scope))


def phrases(metric: Metric, quotes: Sequence[Quote]) -> list[str]:
    """Read the quotes, but for those that are part of a value that is masked now."""
    whole = dict(_asked(metric, [quote.item_pk for quote in quotes]))
    found = [(question_space.readable(whole[pk])[start:end], whole[pk]) for pk, start, end in quotes if pk in whole]
    kept = [phrase for phrase, question in found if phrase in question_space.readable(excerpts.masked(question))]
    return [" ".join(phrase.split()) for phrase in kept]


@lru_cache(maxsize=_KEPT)
def _searched(scope: Scope, metric: Metric, size: int, _fingerprint: tuple[object, ...]) -> Searched:
    drawn = scored_questions.sample(scope, size)
    asked = _questions(metric, [each.item_pk for each in drawn])
    drawn = [each for each in drawn if each.item_pk in asked]
    if not drawn:
        return Searched(spots=[], size=0, failures=0, worth=0, questions=0, repeats=[])
    pks = np.array([each.item_pk for each in drawn])
    failed = np.array([_fails(metric, each) for each in drawn])
    questions = weak_spots.Questions([asked[each.item_pk] for each in drawn])
    units = item_units.of_items([each.revision_id for each in drawn]).numbers
    result = weak_spots.search(questions, failed, units)
    repeats = [(int(pks[place]), k, n) for place, k, n in failing_repeats(questions.numbers, failed, units)]
    spots = []
    for spot in result.spots:
        own = {pk: asked[pk] for pk in pks[spot.members].tolist()}
        named = key_phrases(list(own.values()), [asked[pk] for pk in pks.tolist() if pk not in own])
        failing = spot.members[failed[spot.members]]
        _, firsts = np.unique(questions.numbers[failing], return_index=True)
        failing = np.concatenate([failing[np.sort(firsts)], np.delete(failing, firsts)])
        quotes = [quote for phrase in named if (quote := _quote(phrase, own))]
        spots.append(Found(figures=spot, item_pks=list(own), failing=pks[failing].tolist(), quotes=quotes))
    return Searched(
        spots=spots,
        size=len(drawn),
        failures=int(failed.sum()),
        worth=result.worth,
        questions=len(set(questions.numbers)),
        repeats=repeats,
    )


def _fails(metric: Metric, scored: Scored) -> bool:
    """A value passes in the good half of its scale, whose middle is in neither."""
    return scored.bucket not in metric.good if metric.good else metric.goodness(scored.number or 0) <= 0.5


def _questions(metric: Metric, item_pks: Sequence[int]) -> dict[int, str]:
    return {pk: question_space.readable(question) for pk, question in _asked(metric, item_pks)}


def _asked(metric: Metric, item_pks: Sequence[int]) -> Iterator[tuple[int, str]]:
    return _all_said(item_pks) if metric.scope == "conversation" else scored_questions.questions(item_pks)


def _all_said(item_pks: Sequence[int]) -> Iterator[tuple[int, str]]:
    """Give all that the user said in each conversation, whose last message is often only "Thanks"."""
    for stored in item_batches.each_item(item_pks):
        whole = conversations.up_to(stored)
        said = [each.text for each in whole.history if isinstance(each, Message) and each.role == "user"]
        yield stored.id, "\n".join(said) or whole.question


def _quote(phrase: str, questions: dict[int, str]) -> Quote | None:
    """Find the phrase in its commonest spelling, so that a German noun or "ATM" keeps its capitals."""
    words = r"[\s-]+".join(map(re.escape, phrase.split()))
    pattern = re.compile(words if question_space.is_unspaced(phrase) else rf"(?<![a-z]){words}(?![a-z])", re.IGNORECASE)
    matches = [(pk, match) for pk, question in questions.items() if (match := pattern.search(question))]
    spellings = Counter(match[0] for _, match in matches if match.start())  # any word is capital at the start
    if not matches:
        return None
    pk, match = max(matches, key=lambda each: spellings[each[1][0]])
    return Quote(pk, match.start(), match.end())
