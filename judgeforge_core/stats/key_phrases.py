"""The few phrases that tell some questions from the others."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence

from judgeforge_core.stats.question_space import Words, is_unspaced, words_of

_MOST_PHRASES, _MOST_OWN, _MOST_OTHERS, _MOST_CANDIDATES = 3, 150, 1500, 1000
_LEAST_SHARE = 0.12
_NEGATIONS = re.compile(r"not|no|cannot|\w+n't|nicht|kein\w*")
_FILLERS = re.compile(
    r"a|about|after|all|am|an|and|any|are|as|at|be|been|but|by|can|could|did|do|does|for|from|get|got|had|has|have|"
    r"hello|help|hi|how|i|i'\w+|if|in|is|it|it's|just|know|like|me|my|need|of|on|or|please|should|so|some|still|tell|"
    r"than|thanks|that|the|there|this|to|want|was|we|what|what's|when|where|which|who|why|will|with|would|yet|you|your|"
    r"aber|als|auch|auf|aus|bei|bin|bitte|danke|das|dass|dem|den|der|des|die|ein(e[mnrs]?)?|es|für|habe|haben|hallo|"
    r"hat|ich|ihr|im|ist|kann|können|mein(e[mnrs]?)?|mich|mir|mit|möchte|nach|noch|oder|schon|sie|sind|und|vom|von|"
    r"wann|warum|werden|wie|wir|wird|wo|wurde|zu|zum|zur"
)
# Kanji and katakana carry the subject of a Japanese sentence, and hiragana its grammar.
_HIRAGANA = re.compile("[\u3041-\u309f]+")
_THAI_LEADING_VOWELS, _THAI_TRAILING_VOWELS = "เแโใไ", "ะาำๆ"


def key_phrases(own: Sequence[str], others: Sequence[str]) -> list[str]:
    """Choose phrases that many of `own` have and few `others`, in lower case. `own` has the most typical first."""
    inside = list(dict.fromkeys(map(words_of, own)))[:_MOST_OWN]
    outside = [_line(words) for words in dict.fromkeys(map(words_of, others[:_MOST_OTHERS]))]
    counts = Counter(phrase for words in inside for phrase in sorted(set(_phrases(words))))
    scores = {}
    for phrase, count in counts.most_common(_MOST_CANDIDATES):
        if count < max(2, _LEAST_SHARE * len(inside)):
            break
        wanted = phrase if is_unspaced(phrase) else f" {phrase} "
        share, elsewhere = count / len(inside), (sum(wanted in line for line in outside) + 1) / (len(outside) + 1)
        if share > 2 * elsewhere:
            # Of phrases that nearly always come together, the longer says more.
            length = len(phrase) / 4 if is_unspaced(phrase) else len(phrase.split())
            scores[phrase] = share * math.log(share / elsewhere) * length**0.3
    chosen: list[str] = []
    for phrase in sorted(scores, key=lambda each: (-scores[each], each)):
        if len(chosen) < _MOST_PHRASES and not any(_overlap(phrase, each) for each in chosen):
            chosen.append(phrase)
    return chosen


def _line(words: Words) -> str:
    return f" {' '.join(words)} "


def _phrases(words: Words) -> Iterator[str]:
    for start, first in enumerate(words):
        if is_unspaced(first):
            yield from (part for run in _HIRAGANA.split(first) for part in _parts(run))
        elif not _FILLERS.fullmatch(first):
            for end, last in enumerate(words[start : start + 3], start + 1):
                if is_unspaced(last):
                    break
                if len(last) > 1 and not (_FILLERS.fullmatch(last) or _NEGATIONS.fullmatch(last)):
                    yield " ".join(words[start:end])


def _parts(run: str) -> Iterator[str]:
    """Give the stretches of a text without spaces that cut no letter from its marks."""
    cuts = [
        place
        for place in range(len(run) + 1)
        if place in (0, len(run))
        or not (
            unicodedata.category(run[place]).startswith("M")
            or run[place] in _THAI_TRAILING_VOWELS
            or run[place - 1] in _THAI_LEADING_VOWELS
        )
    ]
    for index, start in enumerate(cuts):
        yield from (run[start:end] for end in cuts[index + 2 : index + 11])


def _overlap(one: str, other: str) -> bool:
    """Tell whether they share a word or its stem."""
    if is_unspaced(one) or is_unspaced(other):
        return any(one[place : place + 2] in other for place in range(len(one) - 1))
    stems = [{word[:5].rstrip("s") for word in each.split() if not _FILLERS.fullmatch(word)} for each in (one, other)]
    return bool(stems[0] & stems[1])
