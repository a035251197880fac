"""Tell where a search matched."""

from collections.abc import Sequence
from dataclasses import dataclass

from judgeforge_core.domain.selection import Selection, Source
from judgeforge_core.domain.text import around, phrase_words
from judgeforge_core.services.catalog.explorer import Judged
from judgeforge_core.store import notes, search
from judgeforge_core.store.selection import MAX_SEARCH_WORDS

EXCERPT = 300


@dataclass(frozen=True, kw_only=True)
class Match:
    source: Source
    by: str = ""  # the note's author, or the judge
    metric: str | None = None
    text: str = ""  # the passage of a note or an explanation


def of_items(dataset_id: int, selection: Selection, found: Sequence[Judged]) -> dict[int, list[Match]]:
    """Tell for each item where it has the selection's words."""
    wanted, ids = phrase_words(selection.words)[:MAX_SEARCH_WORDS], [each.stored.id for each in found]
    matches: dict[int, list[Match]] = {each: [] for each in ids}
    if not wanted:
        return matches
    holding = {source: search.holding(dataset_id, selection, source, ids) for source in selection.words_in}
    for item_id in holding.get("texts", ()):
        matches[item_id].append(Match(source="texts"))
    for note in notes.of_items(holding.get("notes", ())):
        if not note.answer_replaced and _held(wanted, note.text) == len(wanted):
            matches[note.item_pk].append(Match(source="notes", by=note.author, text=around(note.text, wanted, EXCERPT)))
    for each in found:
        if each.stored.id in holding.get("explanations", ()):
            matches[each.stored.id] += _explanations(each, wanted)
    return matches


def _explanations(judged: Judged, wanted: list[str]) -> list[Match]:
    """Give those that have all the words or, where the words are spread over several, those that have any."""
    scores = [score for score in judged.standing if score.status == "ok" and not score.by_jury]
    held = [(score, _held(wanted, score.explanation)) for score in scores]
    whole = [score for score, count in held if count == len(wanted)]
    return [
        Match(source="explanations", by=s.rater, metric=s.metric, text=around(s.explanation, wanted, EXCERPT))
        for s in whole or [score for score, count in held if count]
    ]


def _held(wanted: list[str], text: str) -> int:
    present = phrase_words(text)
    return sum(any(word.startswith(start) for word in present) for start in wanted)
