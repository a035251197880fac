"""Where a metric's level changed for good, and whether the product, the judge or a definition did it."""

import math
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Literal

import numpy as np

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.periods import ALWAYS, Period, day_name
from judgeforge_core.services import anchors, levels, phrases
from judgeforge_core.services.anchors import AnchorLog
from judgeforge_core.services.documents import Document
from judgeforge_core.services.levels import Series
from judgeforge_core.services.markers import Marker, Markers
from judgeforge_core.stats.anchor_changes import anchor_changes
from judgeforge_core.stats.cause import LEAST_ANCHORS, Attribution, cause_of
from judgeforge_core.stats.changes import Change, Drift, category_changes, mean_changes, rate_changes
from judgeforge_core.stats.detectable import detectable_fall

Cause = Literal["product", "judge", "both", "definition", "unknown"]
# The start of a change is itself an estimate, and the less sure the longer the change took to show.
NEAR_DAYS, FARTHEST_DAYS = 2, 7
RECENT_DAYS = 14
CAUSES: dict[Cause, str] = {
    "product": "the product changed",
    "judge": "the judge changed",
    "both": "the product and the judge both changed",
    "definition": "a definition was edited",
    "unknown": "the cause is unknown",
}


@dataclass(frozen=True)
class Finding:
    series: Series
    change: Change
    attribution: Attribution
    near: list[Marker]
    anchors_saw_edit: bool

    @property
    def start(self) -> date:
        return date.fromordinal(self.change.start)

    @property
    def detected(self) -> date:
        return date.fromordinal(self.change.detected)

    @property
    def periods(self) -> tuple[Period, Period]:
        """The days of the old level, and of the new one."""
        before, after = (
            Period(*map(date.fromordinal, (s.first, s.last))) for s in (self.change.before, self.change.after)
        )
        return before, after

    @property
    def edits(self) -> list[Marker]:
        return [marker for marker in self.near if marker.kind == "prompt"]

    @property
    def cause(self) -> Cause:
        """An edit at that time explains it, unless anchors judged on both sides of the edit did not move."""
        harmless = self.attribution.cause == "product" and self.anchors_saw_edit
        return "definition" if self.edits and not harmless else self.attribution.cause

    @property
    def is_worse(self) -> bool | None:
        metric, category = self.series.metric.spec, self.change.category
        if not metric.has_direction:
            return None
        return (self.change.shift < 0) == (category in metric.good if category else metric.higher_is_better)

    @property
    def what(self) -> str:
        metric, change = self.series.metric.spec, self.change
        subject = f"The share of '{change.category}' in {metric.name}" if change.category else metric.name
        return (
            f"{subject} {'fell' if change.shift < 0 else 'rose'} from {phrases.on_scale(metric, change.before.value)} "
            f"to {phrases.on_scale(metric, change.after.value)} on {day_name(self.start)}: {CAUSES[self.cause]}."
        )

    @property
    def evidence(self) -> str:
        metric, found = self.series.metric.spec, self.attribution
        near = "".join(
            f" On {day_name(m.day)}: {m.text}." for m in self.near if m.kind != "prompt" or self.cause != "definition"
        )
        moved = ""
        if found.shift is not None and found.interval and found.anchors >= LEAST_ANCHORS:
            shift = phrases.change(metric, levels.Difference(found.shift, found.interval))
            moved = f"The {found.anchors} anchors, which never change, moved by {shift}"
        traffic = phrases.shift(metric, self.change.shift)
        if self.cause == "definition":
            edits = " ".join(f"{edit.text} on {day_name(edit.day)}." for edit in self.edits)
            return edits + f" {moved}." * bool(moved and self.anchors_saw_edit) + near
        if not moved:
            few = f"Only {found.anchors} of the {LEAST_ANCHORS} anchors needed" if found.anchors else "No anchors"
            return f"{few} were judged on both sides of it, so the product and the judge cannot be told apart.{near}"
        reading = {
            "product": f"which rules out the traffic's {traffic}",
            "judge": f"beyond their repeat noise and in line with the traffic's {traffic}",
            "both": f"beyond their repeat noise, yet not enough to explain the traffic's {traffic}",
            "unknown": f"which neither shows nor rules out the traffic's {traffic}; more anchors or days would tell",
        }
        return f"{moved}, {reading[found.cause]}.{near}"


class Watch:
    """One series over its whole history. Each item counts with its first value, on the day of the answer."""

    def __init__(self, dataset: Dataset, series: Series, markers: Markers, anchor_set: Dataset | None) -> None:
        self.dataset, self.series, self._markers, self._anchor_set = dataset, series, markers, anchor_set
        self.metric: Metric = series.metric.spec
        self.charts, self.changes = _detect(series)

    @cached_property
    def markers(self) -> list[Marker]:
        return self._markers.of(self.series)

    @cached_property
    def anchors(self) -> AnchorLog:
        return anchors.log_for(self.dataset, self.series, self._anchor_set)

    @cached_property
    def findings(self) -> list[Finding]:
        found = []
        for change in self.changes:
            matrix = self.anchors.matrix(change.category)
            attribution = cause_of(change, self.anchors.days, matrix, self.metric.min, self.metric.max)
            reach = min(max(change.detected - change.start, NEAR_DAYS), FARTHEST_DAYS)
            # Across a gap in the traffic, anything since the old level's last day may be the cause.
            since = min(change.start - reach, change.before.last)
            near = [marker for marker in self.markers if since <= marker.day.toordinal() <= change.start + reach]
            saw_edit = self.anchors.would_show_edit(change.before.first, change.after.last)
            found.append(Finding(self.series, change, attribution, near, saw_edit))
        return found

    @cached_property
    def anchor_drift(self) -> Drift | None:
        if not (self.metric.has_direction and len(self.anchors.values) >= LEAST_ANCHORS):
            return None
        higher = self.metric.goodness(self.metric.max) == 1
        return anchor_changes(
            self.anchors.days,
            self.anchors.matrix(),
            self.metric.min,
            self.metric.max,
            higher_is_better=higher,
        )

    @property
    def hidden_judge_changes(self) -> list[Change]:
        """The anchors moved while the traffic did not, which can mean that a kinder judge hides a worse product."""
        known = [each.start for each in self.changes] + [m.day.toordinal() for m in self.markers if m.kind == "prompt"]
        moves = self.anchor_drift.changes if self.anchor_drift else ()
        return [move for move in moves if all(abs(move.start - day) > 2 * NEAR_DAYS for day in known)]

    def hidden_sentence(self, move: Change) -> str:
        before, after = (phrases.on_scale(self.metric, side.value) for side in (move.before, move.after))
        return (
            f"The anchors of {self.metric.name} moved from {before} to {after} on "
            f"{day_name(date.fromordinal(move.start))} while the traffic shows no change: "
            f"{self.series.rater.name} changed, and may be hiding a change in the product."
        )

    def detectable(self, until: date) -> float | None:
        """The smallest lasting turn for the worse that the volume of the two weeks up to this day could show."""
        days = [day for day, tally in self.series.days.items() if tally.n and day <= until]
        recent = self.series.tally(Period.ending(until, RECENT_DAYS))
        if not (recent.n and self.metric.has_direction):
            return None
        history, mean = (until - days[0]).days + 1, recent.total / recent.n
        deviation = math.sqrt(max(recent.squares / recent.n - mean**2, 0)) if self.metric.type == "numeric" else None
        return detectable_fall(
            recent.n / min(history, RECENT_DAYS),
            mean,
            self.metric.min,
            self.metric.max,
            deviation=deviation,
            wobble=self.charts[None].wobble if None in self.charts else None,
            baseline_days=min(history, 30),
            higher_is_better=self.metric.goodness(self.metric.max) == 1,
        )

    def sensitivity(self, until: date) -> str:
        if not self.metric.has_direction:
            return ""
        fall = self.detectable(until)
        turn = "fall" if self.metric.goodness(self.metric.max) else "rise"
        if fall is None:
            return (
                f"There is too little recent traffic or history to show a {turn} of any size: no alarm is not "
                "good news."
            )
        size = phrases.shift(self.metric, fall).lstrip("+")
        return f"At the recent volume, a lasting {turn} of {size} would show within a week; a smaller one may not."


def watches(
    dataset: Dataset, metric: str | None = None, judge: str | None = None, anchor_set: Dataset | None = None
) -> list[Watch]:
    every = history(dataset)
    return watch_these(dataset, every, levels.narrowed(every, metric, judge), anchor_set)


def history(dataset: Dataset) -> list[Series]:
    return [one for one in levels.series(dataset, ALWAYS, first=True) if one.metric.spec.type != "text"]


def watch_these(
    dataset: Dataset, every: list[Series], wanted: list[Series], anchor_set: Dataset | None = None
) -> list[Watch]:
    markers = Markers(dataset, every)
    return [Watch(dataset, one, markers, anchor_set) for one in wanted]


def document(found: list[Watch]) -> Document:
    def about(watch: Watch, change: Change) -> Document:
        return {
            "metric": watch.metric.name,
            "judge": watch.series.rater.name,
            "start": date.fromordinal(change.start),
            "detected": date.fromordinal(change.detected),
            "before": change.before.value,
            "after": change.after.value,
            "before_interval": change.before.interval,
            "after_interval": change.after.interval,
            "n_before": change.before.n,
            "n_after": change.after.n,
            "category": change.category,
        }

    changes = [
        about(watch, each.change) | {"cause": each.cause, "summary": each.what, "evidence": each.evidence}
        for watch in found
        for each in watch.findings
    ]
    return {
        "changes": sorted(changes, key=lambda change: change["start"]),
        "anchor_changes": [
            about(watch, move) | {"summary": watch.hidden_sentence(move)}
            for watch in found
            for move in watch.hidden_judge_changes
        ],
        "series": [
            {
                "metric": watch.metric.name,
                "judge": watch.series.rater.name,
                "n": watch.series.tally(ALWAYS).n,
                "days": len(watch.series.days),
                "anchors": len(watch.anchors.values),
                "smallest_detectable_fall": watch.detectable(max(watch.series.days)),
            }
            for watch in found
        ],
    }


def _detect(series: Series) -> tuple[dict[str | None, Drift], tuple[Change, ...]]:
    """One chart under the key None, or one for each category; and the changes."""
    metric = series.metric.spec
    days, tallies = [day.toordinal() for day in series.days], list(series.days.values())
    n, total = [tally.n for tally in tallies], [tally.total for tally in tallies]
    if metric.type in ("categorical", "pairwise"):
        labels = list(map(str, metric.grades))
        shares = category_changes(days, np.array([[t.buckets[label] for label in labels] for t in tallies]), labels)
        return dict(shares.shares.items()), shares.changes
    if metric.type == "boolean":
        drift = rate_changes(days, n, np.round(total), higher_is_better=metric.higher_is_better)
    else:
        squares = [tally.squares for tally in tallies]
        drift = mean_changes(days, n, total, squares, metric.min, metric.max, higher_is_better=metric.higher_is_better)
    return {None: drift}, drift.changes
