"""The day-by-day walk behind `changes`: on which day did a step or a slide become plain?

A day is tested on the days up to it alone, so later data never moves or withdraws a detection.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from judgeforge_core.stats import daily_sums as sums
from judgeforge_core.stats import level_steps, slides
from judgeforge_core.stats.daily_sums import DailySums
from judgeforge_core.stats.intervals import Floats
from judgeforge_core.stats.level_steps import FIRST_DAYS, LASTING_DAYS, THRESHOLD
from judgeforge_core.stats.weekdays import weekday_offsets, without_weekdays

__all__ = ["FIRST_DAYS", "LASTING_DAYS", "RECENT_DAYS", "Detection", "scan"]

RECENT_DAYS = 28  # which stand for where a slide has got to
_WEEKDAY_MEMORY, _SLIDE_MEMORY = 84, 730
_FIRST_SLIDE_DAYS, _SLIDE_EVERY = 56, 3
_SETTLED_DAYS = 14


@dataclass(frozen=True, kw_only=True)
class Detection:
    """A change, with its days as places in the series."""

    start: int
    detected: int
    sliding: bool  # it was found as a slide, or went on as one


def scan(series: Sequence[DailySums]) -> list[Detection]:
    """Find the changes in series that share their days."""
    walk = _Walk(series)
    for first, end in _blocks(len(series[0].n)):
        walk.learn_weekdays(first, end)
        day = max(first, walk.earliest + LASTING_DAYS - 1)
        while day < end:
            day = walk.advance(day, end)
    return walk.found


def _blocks(days: int) -> Iterator[tuple[int, int]]:
    """Give the spans for which the weekdays are learnt anew: a week at first, and later four."""
    first = FIRST_DAYS
    while first < days:
        end = first + (7 if first < 28 else 14 if first < 56 else 28)
        yield first, min(end, days)
        first = end


class _Walk:
    def __init__(self, series: Sequence[DailySums]) -> None:
        self.found: list[Detection] = []
        self.earliest = FIRST_DAYS  # on which the next level may begin
        self._starts = [0]  # of the baselines, of which a slide has many
        self._raw, self._hurdle = series, float(np.log(len(series)))
        self._series: list[DailySums] = []
        self._calm: list[Floats] = []

    def learn_weekdays(self, today: int, end: int) -> None:
        """Take the rhythm of the days before today out of all days up to `end`."""
        first = max(0, today - _WEEKDAY_MEMORY)
        starts = sorted({max(0, start - first) for start in self._starts})
        self._series, self._calm = [], []
        for one in self._raw:
            past = one[first:today]
            offsets = weekday_offsets(past, starts) if today > FIRST_DAYS else np.zeros(7)
            level = float(past.n @ (past.mean - offsets[past.days % 7]) / past.n.sum())
            even = without_weekdays(one[:end], offsets, level)
            self._series.append(even)
            self._calm.append(sums.without_spikes(even, sums.relative_variance(even[first:today])))

    def advance(self, day: int, end: int) -> int:
        """Test the days from `day` until the baseline moves, and give the next day to test."""
        block, since = np.arange(day, end), self._starts[-1]
        pairs = list(zip(self._series, self._calm, strict=True))
        promising = np.array([level_steps.promising(one, calm, since, self.earliest, block) for one, calm in pairs])
        slide_due = (block % _SLIDE_EVERY == 0) & (block - since >= _FIRST_SLIDE_DAYS - 1)
        for today in block[promising.any(axis=0) | slide_due].tolist():
            hopeful = np.flatnonzero(promising[:, today - day]).tolist()
            if self._stepped(today, hopeful) or (slide_due[today - day] and self._slid(today)):
                return max(today + 1, self.earliest + LASTING_DAYS - 1)
        return end

    def _stepped(self, today: int, hopeful: list[int]) -> bool:
        tests = [
            (
                *level_steps.step_evidence(self._series[which], self._calm[which], self._starts, self.earliest, today),
                which,
            )
            for which in hopeful
        ]
        evidence, start, which = max(tests, default=(0.0, 0, 0))
        if evidence < THRESHOLD + self._hurdle:
            return False
        if not self._continues_slide(which, start, today):
            self.found.append(Detection(start=start, detected=today, sliding=False))
        elif today - start < _SETTLED_DAYS:
            return False  # a few more days may yet show a step on top of the slide
        else:
            self.found[-1] = replace(self.found[-1], sliding=True)
        self._starts.append(start)
        self.earliest = today + 1
        return True

    def _slid(self, today: int) -> bool:
        # The last two days are left out: they may be the start of a collapse.
        span = slice(max(self._starts[-1], today - _SLIDE_MEMORY), today - 1)
        pairs = enumerate(zip(self._series, self._calm, strict=True))
        evidence, which = max((slides.slide_evidence(one[span], calm[span]), which) for which, (one, calm) in pairs)
        if evidence < slides.SLIDE_THRESHOLD + self._hurdle:
            return False
        start = max(self.earliest, today + 1 - RECENT_DAYS)
        if self._continues_slide(which, start, today):
            self.found[-1] = replace(self.found[-1], sliding=True)
        else:
            self.found.append(Detection(start=start, detected=today, sliding=True))
        self._starts.append(start)
        self.earliest = today + 1
        return True

    def _continues_slide(self, which: int, start: int, today: int) -> bool:
        """Whether one ramp accounts for both the last change and this new level."""
        if not self.found:
            return False
        last = self.found[-1]
        first = max(begun for begun in self._starts if begun < last.start)
        part = self._series[which][first : today + 1]
        calm = np.concatenate([self._calm[which][first : today - 1], part.n[-2:]])
        shapes = slides.Shapes(part, calm, 0, last.start - first)
        if shapes.ramp is None:
            return False
        cuts = sorted({0, self._starts[-1] - first, start - first})
        older, old, new = sums.levels(calm + sums.TINY, part.mean, cuts)[[0, start - first - 1, -1]]
        beyond = shapes.step_beyond(shapes.ramp, start - first) - level_steps.window_cost(today + 1 - start)
        if (old - older) * (new - old) <= 0 or beyond >= THRESHOLD + 1:
            return False
        return last.sliding or shapes.ramp.gain > shapes.steps(cuts) - 1
