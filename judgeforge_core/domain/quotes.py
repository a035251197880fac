"""Find where one text quotes another, so that the quote can go when its source is deleted."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from judgeforge_core.domain.text import is_unspaced, word_matches

DELETED = "[deleted]"
# A run is a quote from this many words on. Scripts without spaces have a word to a character, and names of three.
LEAST_WORDS, LEAST_UNSPACED = 4, 3
LONG_WORD = 16
_ADDRESS = re.compile(r"\w[\w.+-]{0,63}@[\w-]+(?:\.[\w-]+)+")
_STATUS = re.compile(r"\bHTTP \d{3}: ")
_ESCAPE = re.compile(r"\\+(?:(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2})|[nrt])")
_SHORTEST_LINE, _LINE_START = 6, 12
Run = tuple[str, ...]


class Phrase(NamedTuple):
    text: str
    pattern: str  # finds it where it counts, in Python and in Postgres alike

    def taken_from(self, text: str) -> str:
        return re.sub(self.pattern, DELETED, text)


def whole(text: str) -> Phrase:
    """Find a text only where it is no part of a longer word or number."""
    start = "(?<![A-Za-z0-9])" if re.match("[A-Za-z0-9]", text) else ""
    end = "(?![A-Za-z0-9])" if re.match("[A-Za-z0-9]", text[-1:]) else ""
    return Phrase(text, f"{start}{re.escape(text)}{end}")


def quotes(texts: Iterable[str], sources: list[str]) -> list[str]:
    """List the parts of the texts that come from a source, the longest first.

    Those are runs of its words, and single words that look like a name, a number or part of an address on either side.
    """
    runs = {run for source in sources for run, _, _ in _runs(source)}
    known = {match[0].casefold() for source in sources for match in word_matches(source)}
    marked = {word for source in sources for word in _identifiers(source)}
    found: set[str] = set()
    for text in texts:
        found.update(_shared_runs(text, runs))
        telling = marked | (known & _identifiers(text))
        found.update(match[0] for match in word_matches(text) if match[0].casefold() in telling)
    return sorted(found, key=lambda quote: (-len(quote), quote))


def literal_quotes(texts: Iterable[str], sources: list[str]) -> list[str]:
    """List the quotes in instructions, which a plain word that a source happens to have must not spoil.

    Those are runs of words, whole addresses, and single words that look like a name or a number in both.
    """
    runs = {run for source in sources for run, _, _ in _runs(source)}
    addresses = {each.casefold() for source in sources for each in _addresses(source)}
    spelt = {match[0] for source in sources for match in word_matches(source)}
    marked = {word for source in sources for word in _identifiers(source)}
    found: set[str] = set()
    for text in texts:
        found.update(_shared_runs(text, runs), (each for each in _addresses(text) if each.casefold() in addresses))
        own = _identifiers(text)
        for word in (match[0] for match in word_matches(text)):
            stands_out = word != word.lower() or len(word) >= LONG_WORD or any(map(str.isdigit, word))
            if stands_out and (word.casefold() in marked or (word in spelt and word.casefold() in own)):
                found.add(word)
    return sorted(found, key=lambda quote: (-len(quote), quote))


def split_error(message: str) -> tuple[str, str]:
    """Part a call's error into JudgeForge's own words with the status, and the provider's, which may quote an item."""
    status = _STATUS.search(message)
    return (message[: status.end()], message[status.end() :]) if status else ("", message)


def without_echo(message: str, asked: str) -> str:
    """Drop the provider's words from a call's error if they repeat any of its request, also escaped or cut short."""
    own, providers = split_error(message)
    said = _ESCAPE.sub(lambda found: chr(int(found[1][1:], 16)) if found[1] else " ", providers)
    starts = (line.strip()[:_LINE_START] for line in asked.splitlines())
    if quotes([said], [asked]) or any(len(start) >= _SHORTEST_LINE and start in said for start in starts):
        return f"{own}Its words repeat an item, and are in the log of calls."
    return message


def _addresses(text: str) -> list[str]:
    return [each for part in text.split() if "@" in part for each in _ADDRESS.findall(part)]


def _runs(text: str) -> Iterator[tuple[Run, int, int]]:
    """Give the shortest run that starts at each word, with its place."""
    matches = word_matches(text)
    for at in range(len(matches)):
        is_short = is_unspaced("".join(match[0] for match in matches[at : at + LEAST_UNSPACED]))
        length = LEAST_UNSPACED if is_short else LEAST_WORDS
        if len(run := matches[at : at + length]) == length:
            yield tuple(match[0].casefold() for match in run), run[0].start(), run[-1].end()


def _shared_runs(text: str, runs: set[Run]) -> list[str]:
    """Runs that overlap are one quote."""
    spans: list[tuple[int, int]] = []
    for run, start, end in _runs(text):
        if run not in runs:
            continue
        if spans and start < spans[-1][1]:
            spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
        else:
            spans.append((start, end))
    return [text[start:end] for start, end in spans]


def _identifiers(text: str) -> set[str]:
    addresses = " ".join(part for part in text.split() if "@" in part)
    found = [match[0] for match in word_matches(addresses)]
    for match in word_matches(text):
        word, before = match[0], text[max(match.start() - 20, 0) : match.start()].rstrip()
        is_name = word != word.lower() and before[-1:] not in ("", ".", "!", "?")
        if is_name or len(word) >= LONG_WORD or any(map(str.isdigit, word)):
            found.append(word)
    return {word.casefold() for word in found if len(word) > 2}
