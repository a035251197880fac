"""Find where one text quotes another, so that the quote can go when its source is deleted."""

from collections.abc import Iterable

from judgeforge_core.domain.text import word_matches

DELETED = "[deleted]"
# A run of words is a quote from this many words and characters on. Scripts without spaces have a word to a character.
LEAST_WORDS, LEAST_CHARACTERS = 4, 8
LONG_WORD = 16


def quotes(texts: Iterable[str], sources: Iterable[str]) -> list[str]:
    """List the parts of the texts that come from a source, the longest first.

    Those are runs of its words, and single words that look like a name, a number or part of an address.
    """
    source_words = [[match[0].casefold() for match in word_matches(source)] for source in sources]
    known = {word for each in source_words for word in each}
    runs = {tuple(each[at : at + LEAST_WORDS]) for each in source_words for at in range(len(each) - LEAST_WORDS + 1)}
    found: set[str] = set()
    for text in texts:
        found.update(_runs_in(text, runs))
        found.update(m[0] for m in word_matches(text) if m[0].casefold() in known and _identifies(text, *m.span()))
    return sorted(found, key=lambda quote: (-len(quote), quote))


def _runs_in(text: str, runs: set[tuple[str, ...]]) -> list[str]:
    """Runs that overlap are one quote."""
    matches = word_matches(text)
    own = [match[0].casefold() for match in matches]
    spans: list[tuple[int, int]] = []
    for at in range(len(own) - LEAST_WORDS + 1):
        if tuple(own[at : at + LEAST_WORDS]) in runs:
            start, end = matches[at].start(), matches[at + LEAST_WORDS - 1].end()
            if spans and start < spans[-1][1]:
                start = spans.pop()[0]
            spans.append((start, end))
    return [text[start:end] for start, end in spans if end - start >= LEAST_CHARACTERS]


def _identifies(text: str, start: int, end: int) -> bool:
    word, before = text[start:end], text[:start].rstrip()
    is_name = word != word.lower() and before[-1:] not in ("", ".", "!", "?")
    in_address = "@" in text[:start].rpartition(" ")[2] + text[end:].partition(" ")[0]
    return len(word) > 2 and (is_name or in_address or len(word) >= LONG_WORD or any(map(str.isdigit, word)))
