"""What a round of discovery reads, and the answers that it draws from."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from itertools import zip_longest
from typing import TypeVar

from judgeforge_core.domain.datasets import Dataset, StoredItem
from judgeforge_core.domain.discovery import Case, Source
from judgeforge_core.domain.items import EXPIRED
from judgeforge_core.domain.masking.masker import Masker
from judgeforge_core.domain.masking.rule import Masking
from judgeforge_core.domain.periods import ALWAYS, Period
from judgeforge_core.domain.text import name_key, shorten
from judgeforge_core.services.analysis import levels
from judgeforge_core.services.catalog import excerpts, feedback, masking
from judgeforge_core.services.monitoring.problems import notes
from judgeforge_core.settings import today, zone
from judgeforge_core.store import evidence, items, samples, traffic
from judgeforge_core.store.evidence import Remark
from judgeforge_core.store.selection import Chosen

T = TypeVar("T")
DAYS = 28
MOST_CASES = 60
MOST_BYTES = 24_000
MOST_ALIKE = 3  # cases with the very same remark
LOOKED_AT = 5000  # of the newest answers, and of the newest thumbs down
CANDIDATES = 500  # from each source
REMARK, QUESTION, ANSWER = 300, 160, 300  # characters


def gather(dataset: Dataset, monday: date | None = None) -> list[Case]:
    """Pick cases from each source in turn, so that any start of the list is varied too.

    A weekly round reads its week's failures and thumbs, or any where the week has none. Notes count from any time.
    """
    feedback.catch_up(dataset.id)
    written = [
        Remark(note.item_pk, min(note.tags, default=""), note.text)
        for note in notes.recent(dataset, CANDIDATES)
        if note.text.strip() and not note.text.startswith(EXPIRED)
    ]
    failed, disliked = _complaints(dataset, Period.week_of(monday)) if monday else ([], [])
    if not (failed or disliked):
        failed, disliked = _complaints(dataset, ALWAYS)
    sources: dict[Source, list[Remark]] = {"note": written, "judge": failed, "user": disliked}
    picked: dict[int, tuple[Source, str]] = {}
    for source, remark in _in_turn([(name, each) for each in _varied(found)] for name, found in sources.items()):
        if len(picked) < MOST_CASES:
            picked.setdefault(remark.item_pk, (source, remark.text))
    stored = items.by_id(picked)
    rule = masking.of(dataset.id)
    readable = {pk for pk, each in stored.items() if not each.item.is_expired}
    return _within_bytes(
        [_case(stored[pk], source, text, rule) for pk, (source, text) in picked.items() if pk in readable]
    )


def _case(stored: StoredItem, source: Source, remark: str, rule: Masking) -> Case:
    """Mask before any text is cut, since half of a value would not be found."""
    masker = Masker(rule)
    item = masker.item(stored.item)
    return Case(
        item_pk=stored.id,
        source=source,
        remark=shorten(masker.value(remark), REMARK) or "(no comment)",
        question=excerpts.question(item, QUESTION),
        answer=excerpts.answer(item, ANSWER),
    )


def population(dataset: Dataset, monday: date | None, wanted: int) -> tuple[Period, Chosen] | None:
    """Choose a week's answers; or those of the 28 days up to the newest, or all where these are fewer than wanted."""
    if monday:
        period = Period.week_of(monday)
    else:
        # An answer with a date in the future is not the newest.
        so_far = _span(dataset, Period(ALWAYS.first, today() + timedelta(days=1))) or _span(dataset, ALWAYS)
        if not so_far:
            return None
        period = Period(max(so_far.first, Period.ending(so_far.last, DAYS).first), so_far.last)
        if _answers(dataset, period).count(wanted) < wanted:
            period = _span(dataset, ALWAYS) or period
    chosen = _answers(dataset, period)
    return (period, chosen) if chosen.count(1) else None


def draw(dataset: Dataset, period: Period, chosen: Chosen, size: int) -> int:
    """Draw half from the answers that something speaks against, and half from the rest. Each fills the other's lack."""
    suspect, rest = evidence.strata(chosen)
    of_suspect = suspect.count(size - rest.count(size // 2))
    parts = [samples.Part(suspect, of_suspect), samples.Part(rest, size - of_suspect)]
    return samples.draw(dataset.id, "sort", period, parts)


def _complaints(dataset: Dataset, period: Period) -> tuple[list[Remark], list[Remark]]:
    # The very newest answers may still wait for their judge.
    judged = levels.span(dataset)
    scored = Period(period.first, min(period.last, judged.last)) if judged else period
    return (
        evidence.failures(traffic.in_period(dataset.id, scored, ()).with_text(), LOOKED_AT, CANDIDATES),
        evidence.thumbs_down(traffic.in_period(dataset.id, period, ()).with_text(), LOOKED_AT, CANDIDATES),
    )


def _varied(remarks: Sequence[Remark]) -> list[Remark]:
    """Take from each group in turn, and put repeated remarks behind all others."""
    groups, repeated, seen = defaultdict(list), [], Counter[str]()
    for remark in remarks:
        seen[name_key(remark.text)] += 1
        if seen[name_key(remark.text)] <= MOST_ALIKE:
            groups[remark.group].append(remark)
        else:
            repeated.append(remark)
    # Where a code judge or a bare thumb always says the same, the answers themselves are the evidence.
    return _in_turn(groups.values()) + repeated[: MOST_CASES // 3]


def _in_turn(lists: Iterable[Sequence[T]]) -> list[T]:
    return [each for row in zip_longest(*lists) for each in row if each is not None]


def _within_bytes(cases: Sequence[Case]) -> list[Case]:
    kept, size = [], 0
    for case in cases:
        size += len(f"{case.remark}{case.question}{case.answer}".encode())
        if size <= MOST_BYTES:
            kept.append(case)
    return kept


def _answers(dataset: Dataset, period: Period) -> Chosen:
    return evidence.answered(traffic.in_period(dataset.id, period, ()).with_text())


def _span(dataset: Dataset, within: Period) -> Period | None:
    found = evidence.first_and_last(_answers(dataset, within))
    return Period(*(moment.astimezone(zone()).date() for moment in found)) if found else None
