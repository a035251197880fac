"""Collapses within hours: screened on hourly sums, then confirmed and timed in five-minute steps, by unit.

Values run from 0 (worst) to 1 (best), and times are seconds since 1970. Whether a step raises the alarm depends only on
the values up to it. Without two days of history there are none.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from judgeforge_core.stats.intervals import Floats, Ints
from judgeforge_core.stats.likelihood import evidence_below
from judgeforge_core.stats.minute_sums import STEP, Steps
from judgeforge_core.stats.usual_level import Hours, Usual, usual_level
from judgeforge_core.stats.worst_hours import WorstHours, worst_hours

HOUR, DAY = 3600, 86400
HISTORY_DAYS, LASTING_DAYS = 28, 7
WINDOWS = (np.array([0.5, 1, 2, 3, 4, 6, 9, 12, 18, 24, 36, 48, 72]) * HOUR).astype(int)
# A window must be surely below the usual level, surely more than DIP below it, and seem DEEPER than that.
SURELY_BELOW, SURELY_DEEP = 14.0, 7.0
DIP, DEEPER = 0.10, 0.08
SCREEN_EVIDENCE, SCREEN_DEPTH, DEEP_WINDOW = 5.0, 0.08, DIP + DEEPER / 2
# A fall near the threshold has good hours by chance, so a recovery must hold for a while unless it is beyond doubt.
RECOVERED, SURELY_RECOVERED, HOLDS_FOR = 7.0, 20.0, 2 * DAY
RELAPSE = 3 * HOUR
LOOKS_BACK = 6 * DAY  # from an alarm, for its start
# Traffic has a lull when it stops for this long, and for so many of its usual gaps.
LULL, LULL_GAPS = 3 * HOUR, 12
# Until a weekend has been seen, it may be this much lower.
FIRST_WEEKEND = 0.2

Reader = Callable[[int, int], Steps]
Alarm = tuple[int, int]  # its start, and when it was detected


@dataclass(frozen=True, kw_only=True)
class Collapse:
    start: int
    detected: int
    end: int | None
    lasting: bool
    usual: float
    during: float  # up to its end, or over its first week
    squares: float  # the mean square of those values
    n: int
    worth: float  # how many independent values they are worth
    worst: WorstHours | None


def collapses(hours: Hours, read: Reader, edits: Sequence[int] = (), announced: Sequence[Alarm] = ()) -> list[Collapse]:
    """Find the collapses, the earliest first.

    `read` gives the steps from one time up to another. `edits` are the hours in which the measure itself changed: a
    fall that starts there is a new level, and no collapse. The `announced` alarms stand, whatever later values show.
    """
    return _Scan(hours, read, edits, announced).run()


class _Scan:
    def __init__(self, hours: Hours, read: Reader, edits: Sequence[int], announced: Sequence[Alarm]) -> None:
        self.hours, self.read, self.edits, self.announced = hours, read, edits, sorted(announced)
        self.expected = np.full(len(hours.n), np.nan)
        self.allowance = np.zeros(len(hours.n))  # by how much less than the measured level is expected
        self.is_ordinary = np.ones(len(hours.n), dtype=bool)  # it counts towards the usual level
        self.floor = 0  # no window reaches back beyond this time
        self.found: list[Collapse] = []

    def run(self) -> list[Collapse]:
        hours, place = self.hours, 0
        while place < len(hours.n):
            stop = int(np.searchsorted(hours.day, hours.day[place], "right"))
            usual = self._predict(place, stop)
            alarm = self._next_alarm(place, stop, usual) if usual else None
            place = self._follow(*alarm, usual) if usual and alarm else stop
        return self.found

    def _predict(self, place: int, stop: int) -> Usual | None:
        """Note what is expected of the rest of a day."""
        hours, day = self.hours, int(self.hours.day[place])
        first, last = np.searchsorted(hours.day, [day - HISTORY_DAYS, day])
        history = first + np.flatnonzero(self.is_ordinary[first:last])
        usual = usual_level(hours, history, day) if len(history) else None
        if usual is None:
            self.floor = int(hours.time[stop - 1]) + HOUR
            return None
        self.expected[place:stop] = usual.by_clock[hours.clock[place:stop]]
        self.allowance[place:stop] = 0
        if (day - 1) % 7 >= 5 and not hours.is_weekend[history].any():
            self.allowance[place:stop] = self._first_weekend_gap(place, stop)
            self.expected[place:stop] -= self.allowance[place:stop]
        return usual

    def _first_weekend_gap(self, place: int, stop: int) -> Floats:
        """Allow the gap that the day's earlier hours showed, and the whole allowance until they are enough."""
        n = self.hours.n[place:stop]
        lost = n * self.expected[place:stop] - self.hours.total[place:stop]
        seen, lost = np.cumsum(n) - n, np.cumsum(lost) - lost
        gap = (lost + np.sqrt(seen)) / np.maximum(seen, 1)
        return np.where(seen > 0, np.clip(gap, 0, FIRST_WEEKEND), FIRST_WEEKEND)

    def _next_alarm(self, place: int, stop: int, usual: Usual) -> Alarm | None:
        """Take the first alarm in these hours, unless an announced one came before its start."""
        found = self._first_alarm(place, stop, usual)
        until = found[0] if found else self.hours.time[stop - 1] + HOUR
        for start, detected in self.announced:
            is_due = max(self.hours.time[place], self.floor) < detected <= until
            # Its items may have been deleted since.
            if is_due and len(times := self.read(max(start, self.floor), detected).time):
                return int(times[0]), detected
        return found

    def _first_alarm(self, place: int, stop: int, usual: Usual) -> Alarm | None:
        """Find the start and the time of the first alarm in these hours."""
        checked = self.floor
        for hour, reach in self._screen(place, stop, usual):
            since = max(hour - reach, self.floor)
            steps = self.read(since, hour + HOUR)
            # The hour before may have ended badly, and still have passed the screen.
            if detected := self._confirm(steps, max(hour - HOUR, checked), usual):
                since = min(since, self._first_low_hour(hour))
                return self._start(self.read(since, detected), usual), detected
            checked = hour + HOUR
        return None

    def _first_low_hour(self, alarm: int) -> int:
        """Find the start of the clearest deep stretch before an alarm, which may be longer than any window."""
        hours = self.hours
        own = slice(*np.searchsorted(hours.time, [max(alarm - LOOKS_BACK, self.floor), alarm + 1]))
        sums = _running(hours.n[own], hours.total[own], hours.n[own] * self.expected[own])
        size, total, expected = sums[:, -1:] - sums[:, :-1]
        evidence = np.where(
            expected - total >= DEEP_WINDOW * size, evidence_below(total / size, expected / size, size), 0
        )
        return int(hours.time[own][np.argmax(evidence)]) if evidence.any() else alarm

    def _screen(self, place: int, stop: int, usual: Usual) -> list[tuple[int, int]]:
        """List the hours that end a suspect window, each with how far back to read."""
        hours = self.hours
        first = int(np.searchsorted(hours.time, max(hours.time[place] - WINDOWS[-1], self.floor - HOUR + 1)))
        time, n = hours.time[first:stop], hours.n[first:stop]
        ends = np.arange(max(place, first), stop) - first
        starts = np.searchsorted(time, time[ends, None] + HOUR - WINDOWS[1:])
        sums = _running(n, hours.total[first:stop], n * self.expected[first:stop])
        size, total, expected = sums[:, ends + 1, None] - sums[:, starts]
        level, expected = total / size, expected / size
        is_suspect = evidence_below(level, expected, size / usual.spread / usual.clumping) >= SCREEN_EVIDENCE
        # A short collapse fills only part of its hour or two, while a longer window must be deep itself.
        is_suspect &= expected - level >= np.where(WINDOWS[1:] <= 2 * HOUR, SCREEN_DEPTH, DEEP_WINDOW)
        reach = np.where(is_suspect, WINDOWS[1:], 0).max(axis=1)
        return [(int(time[end]), int(far) + HOUR) for end, far in zip(ends, reach, strict=True) if far]

    def _confirm(self, steps: Steps, after: int, usual: Usual) -> int | None:
        """Find the end of the first step after a time at which a window has collapsed, counted by item and by unit."""
        ends = np.unique(steps.time[steps.time >= after]) + STEP
        if not len(ends):
            return None
        expected = self._expected_at(steps.time)
        alike, unexplained = steps.likeness(usual)
        lasts, firsts = np.searchsorted(steps.time, ends), np.searchsorted(steps.time, ends[:, None] - WINDOWS)
        sums = _running(steps.n, steps.total, steps.n * expected)
        size, total, hoped = sums[:, lasts, None] - sums[:, firsts]
        by_item = _has_collapsed(total / size, hoped / size, size / unexplained, usual)
        # Where a few loud units make the windows deep, they do so in every step, so one look at each is enough.
        looked: set[tuple[int, int]] = set()
        for end, window in np.argwhere(by_item):
            rows = slice(firsts[end, window], lasts[end])
            look = (int(window), int(ends[end] // max(WINDOWS[window] // 12, STEP)))
            if look in looked:
                continue
            looked.add(look)
            weights = steps.weights(alike, rows)
            worth = weights @ steps.n[rows]
            level, hope = weights @ steps.total[rows] / worth, weights @ (steps.n[rows] * expected[rows]) / worth
            if _has_collapsed(np.asarray(level), np.asarray(hope), np.asarray(worth / unexplained), usual):
                return int(ends[end])
        return None

    def _start(self, steps: Steps, usual: Usual) -> int:
        """Find the step from which on the values are least like the usual ones."""
        weights = steps.weights(steps.likeness(usual)[0])
        times, firsts = np.unique(steps.time, return_index=True)
        sums = _running(weights * steps.n, weights * steps.total, weights * steps.n * self._expected_at(steps.time))
        size, total, expected = sums[:, -1:] - sums[:, firsts]
        evidence = evidence_below(total / size, expected / size, size)
        best = int(np.argmax(evidence))
        return int(times[best + np.argmax((evidence + _favour_after_lulls(times))[best:])])

    def _follow(self, start: int, detected: int, usual: Usual) -> int:
        """Record the collapse, and give the place of the hour at which the scan goes on."""
        hours = self.hours
        first, alarm = self._place(start), self._place(detected - 1)
        is_announced = any(since < detected and start < until for since, until in self.announced)
        if self._follows_edit(start, detected) and not is_announced:
            self.is_ordinary[: first + 1] = False
            self.floor = int(hours.time[alarm]) + HOUR
            return alarm + 1
        if self.found and (earlier := self.found[-1]).end and start - earlier.end <= RELAPSE:
            self.found.pop()
        else:
            earlier = None
        began = earlier.start if earlier else start
        stop = max(int(np.searchsorted(hours.time, began + LASTING_DAYS * DAY)), alarm + 1)
        self._predict_through(first, stop, usual)
        end = self._end(first, alarm, stop, detected, usual) or self._end_within_hour(alarm, stop, detected, usual)
        lasting = end is None and stop < len(hours.n)
        until = end or int(hours.time[stop - 1]) + HOUR
        collapse = self._measure(began, until, usual)
        detected = earlier.detected if earlier else detected
        self.found.append(replace(collapse, detected=detected, end=end, lasting=lasting))
        self.floor, last = until, self._place(until - 1)
        if lasting:
            self.is_ordinary[: first + 1] = False
        else:
            self.is_ordinary[first : last + 1] = False
        return last + 1

    def _predict_through(self, start: int, stop: int, usual: Usual) -> None:
        """Note what would have been expected of the days after a collapse's first, from the days before it."""
        hours, day = self.hours, self.hours.day[start]
        first, last = np.searchsorted(hours.day, [day - HISTORY_DAYS, day])
        history = first + np.flatnonzero(self.is_ordinary[first:last] & (hours.day[first:last] < day))
        for later in np.unique(hours.day[start:stop])[1:]:
            own = hours.day == later
            # Predict the same weekday up to the start, since the week before a later day holds the collapse.
            weekday = int(day - (day - later) % 7)
            self.expected[own] = (usual_level(hours, history, weekday) or usual).by_clock[hours.clock[own]]
            self.allowance[own] = 0

    def _end(self, first: int, alarm: int, stop: int, detected: int, usual: Usual) -> int | None:
        """Find the end of the last bad step, once the hours after it are surely better, and near the usual level."""
        hours = self.hours
        n = hours.n[first:stop]
        sums = _running(n, hours.total[first:stop], n * self.expected[first:stop])
        for now in range(alarm - first + 2, stop - first + 1):
            cuts = np.arange(alarm - first + 1, now)
            size, total, expected = sums[:, cuts]
            depth = np.maximum((expected - total) / size, DIP + DEEPER)
            size, total, expected = sums[:, now, None] - sums[:, cuts]
            level, expected = total / size, expected / size
            still_bad = expected - np.minimum(depth, 0.4)
            better = evidence_below(1 - level, 1 - still_bad, size / usual.spread / usual.clumping)
            ahead = int(np.searchsorted(hours.time[first:stop], hours.time[first + now - 1] + HOLDS_FOR))
            size, total, hoped = sums[:, ahead, None] - sums[:, cuts]
            needed = np.where(total >= hoped - DIP * size, RECOVERED, SURELY_RECOVERED)
            if ((better >= needed) & (level >= expected - DIP)).any():
                return self._last_bad_step(first, alarm, first + now, detected)
        return None

    def _end_within_hour(self, alarm: int, stop: int, detected: int, usual: Usual) -> int | None:
        """Find the end of a collapse of minutes from the rest of its hour, where too little has come after that."""
        hours, later = self.hours, slice(alarm + 1, stop)
        steps = self.read(detected - STEP, int(hours.time[alarm]) + HOUR)
        if not len(steps.time):
            return None
        end = self._cut(steps, (DIP + DEEPER) / 2)
        rest = steps.between(end, end + HOUR)
        n, total = np.append(rest.n, hours.n[later]), rest.total.sum() + hours.total[later].sum()
        if not len(rest.time):
            return None
        level, expected = total / n.sum(), n @ np.append(self._expected_at(rest.time), self.expected[later]) / n.sum()
        better = evidence_below(1 - level, 1 - (expected - DIP - DEEPER), n.sum() / usual.spread / usual.clumping)
        return end if better >= SURELY_RECOVERED and level >= expected - DIP else None

    def _last_bad_step(self, first: int, alarm: int, stop: int, detected: int) -> int:
        """Part the bad values from the good ones after them: first by the hour, then by the step."""
        hours = self.hours
        n = hours.n[first:stop]
        lost = np.cumsum(n * self.expected[first:stop] - hours.total[first:stop])
        size, shortest = np.cumsum(n), alarm - first
        cut = shortest + int(np.argmax((lost / np.sqrt(size))[shortest:]))
        # A collapse of minutes is deeper than its hour shows.
        half_depth = float(np.clip(lost[cut] / size[cut] / 2, (DIP + DEEPER) / 2, 0.25))
        last = alarm + int(np.argmax((lost - half_depth * size)[shortest:]))
        since, until = hours.time[max(last - 1, first)], hours.time[min(last + 1, stop - 1)] + HOUR
        steps = self.read(max(int(since), detected - STEP), int(until))
        return self._cut(steps, half_depth) if len(steps.time) else int(hours.time[last]) + HOUR

    def _cut(self, steps: Steps, half_depth: float) -> int:
        """Find the time up to which the steps lie furthest below a line that far under the usual level."""
        times, step = np.unique(steps.time, return_inverse=True)
        short = np.bincount(step, steps.n * (self._expected_at(steps.time) - half_depth) - steps.total)
        return int(times[np.argmax(np.cumsum(short))]) + STEP

    def _measure(self, start: int, until: int, usual: Usual) -> Collapse:
        """Sum the first and the last hour from their steps, and those between from the hourly sums."""
        hours = self.hours
        first, last = self._place(start), self._place(until - 1)
        edges = [self.read(start, min(int(hours.time[first]) + HOUR, until))]
        if last > first:
            edges.append(self.read(int(hours.time[last]), until))
        inner = slice(first + 1, last)
        measured = self.expected + self.allowance
        parts = [(each.n, each.total, each.squares, measured[self._places(each.time)]) for each in edges]
        parts.append((hours.n[inner], hours.total[inner], hours.squares[inner], measured[inner]))
        n, total, squares, expected = map(np.concatenate, zip(*parts, strict=True))
        size, whole = float(n.sum()), slice(first + (hours.time[first] < start), last)
        return Collapse(
            start=start,
            detected=until,
            end=until,
            lasting=False,
            usual=float(n @ expected / size),
            during=float(total.sum() / size),
            squares=float(squares.sum() / size),
            n=round(size),
            worth=max(size / max(usual.clumping, edges[0].unit_size * edges[0].likeness(usual)[0]), 1),
            worst=worst_hours(hours.time[whole], hours.n[whole], hours.total[whole], self.read, usual),
        )

    def _follows_edit(self, start: int, detected: int) -> bool:
        """Whether an edit came before the alarm, and so near the start that no values between clear it."""
        time = self.hours.time
        return any(
            edit < detected and self.hours.n[(time > edit) & (time + HOUR <= start)].sum() < 30 for edit in self.edits
        )

    def _place(self, time: int) -> int:
        return int(np.searchsorted(self.hours.time, time, "right")) - 1

    def _expected_at(self, times: Ints) -> Floats:
        return self.expected[self._places(times)]

    def _places(self, times: Ints) -> Ints:
        return np.searchsorted(self.hours.time, times, "right") - 1


def _has_collapsed(level: Floats, expected: Floats, worth: Floats, usual: Usual) -> NDArray[np.bool_]:
    worth = 1 / (usual.spread / worth + usual.spread * usual.clumping / usual.n)
    dipped = expected - max(DIP + 1.5 * usual.wobble, 4 * usual.wobble)
    is_below = evidence_below(level, expected - usual.wobble, worth) >= SURELY_BELOW
    return is_below & (evidence_below(level, dipped, worth) >= SURELY_DEEP) & (dipped - DEEPER >= level)


def _favour_after_lulls(times: Ints) -> Floats:
    """Give each step the log odds by which a lull before it makes it a likelier start.

    A collapse may begin at any time of a quiet night, so one bad value on the evening before is little reason to
    date it back.
    """
    gaps = np.diff(times)
    lengths = gaps / np.median(gaps) if len(gaps) else gaps
    return np.append(0, np.log(np.where((lengths >= LULL_GAPS) & (gaps >= LULL), lengths, 1)))


def _running(*columns: Floats) -> Floats:
    """Sum each column up to each place, from 0."""
    sums = np.zeros((len(columns), len(columns[0]) + 1))
    np.cumsum(columns, axis=1, out=sums[:, 1:])
    return sums
