"""What happened to a metric or its judge, and when: the marks on a drift chart."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date, datetime
from itertools import pairwise
from typing import Literal

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.specs import Spec, Versioned
from judgeforge_core.domain.text import clean
from judgeforge_core.services import access
from judgeforge_core.services.analysis.levels import Series
from judgeforge_core.services.catalog.masking import storable
from judgeforge_core.services.monitoring.sentences import markers as sentences
from judgeforge_core.services.runs import runs
from judgeforge_core.services.runs.requests import calls_of
from judgeforge_core.settings import zone
from judgeforge_core.store import calibrations, calls, certificates, datasets, definitions, masking
from judgeforge_core.store import release_notes as note_store
from judgeforge_core.store.fixes import Shipped
from judgeforge_core.store.postgres import db
from judgeforge_core.store.release_notes import ReleaseNote

Kind = Literal["prompt", "masking", "cascade", "schema", "model", "switch", "release"]
MAX_NOTE = 300


@dataclass(frozen=True, order=True)
class Marker:
    day: date
    kind: Kind
    text: str
    author: str | None = field(default=None, compare=False)

    @property
    def is_edit(self) -> bool:
        """Whether it changed what the judge reads, or who decides."""
        return self.kind in ("prompt", "masking", "cascade")


class Markers:
    """For all of one dataset's series, which share most of what is read here."""

    def __init__(self, dataset: Dataset, every: list[Series], fixes: list[Shipped]) -> None:
        self._every, self._dataset = every, dataset
        self._notes = [Marker(note.day, "release", note.text, note.author) for note in release_notes(dataset)]
        self._notes += [
            Marker(_day(fix.shipped_at), "release", sentences.fix_shipped(fix.problem, fix.note)) for fix in fixes
        ]
        # What changed the text that a model is sent, with no edit of the judge.
        self._reforms = [
            Marker(_day(each.changed_at), "masking", sentences.MASKING_SWITCHED[each.change])
            for each in masking.switches(dataset.id)
        ]
        if reformed_at := datasets.reformed_at(dataset.id):
            self._reforms.append(Marker(_day(reformed_at), "prompt", sentences.conversations_reformed()))
        self._runs = runs.recent(dataset, ["monitor"], 200)[::-1]
        self._models = calls.models_first_seen([dataset.id], sorted({one.rater.id for one in every}))
        self._versions = definitions.by_version_id(
            Spec, {each for one in every for pins in one.versions() for each in pins}
        )

    def of(self, series: Series) -> list[Marker]:
        """List a series' marks, the earliest first. A jury has its members' marks too."""
        names = {
            series.rater.name,
            *(series.rater.spec.judges if isinstance(series.rater.spec, Jury) else ()),
        }
        family = [one for one in self._every if one.metric.id == series.metric.id and one.rater.name in names]
        own = [one for one in family if one.rater.id == series.rater.id]
        found = self._notes + self._metric_edits(own) + self._regroupings(series)
        for rater_id in {one.rater.id for one in family}:
            found += self._rater_edits([one for one in family if one.rater.id == rater_id])
        if any(isinstance(o.rater.spec, Judge) and o.rater.spec.makes_calls for o in family):
            found += self._reforms
        if isinstance(series.rater.spec, Jury):
            learnt = calibrations.history(series.rater.id, series.metric.id)
            found += [
                Marker(_day(each.created_at), "prompt", sentences.calibration_learnt(each.version)) for each in learnt
            ]
            found += self._certificates(series)
        return sorted(set(found))

    def _certificates(self, series: Series) -> list[Marker]:
        found, name = [], series.rater.name
        for each in certificates.history(series.rater.id, series.metric.id):
            if each.dataset_id == self._dataset.id and each.state != "refused":
                day = _day(each.doubted_until or each.created_at)
                found.append(Marker(day, "cascade", sentences.certificate(name, is_given=bool(each.rule))))
                if each.doubted_from and _day(each.doubted_from) < day:
                    found.append(Marker(_day(each.doubted_from), "cascade", sentences.cascade_astray(name)))
        return found

    def _metric_edits(self, own: list[Series]) -> list[Marker]:
        found = []
        for day, before, after in self._steps(own, of_metric=True):
            if before.schema_version != after.schema_version:
                found.append(Marker(day, "schema", sentences.scale_changed(after.name, after.version)))
            elif before.of_kind(Metric).spec.as_judged != after.of_kind(Metric).spec.as_judged:
                found.append(Marker(day, "prompt", sentences.edited("metric", after.name, after.version)))
        return found

    def _rater_edits(self, own: list[Series]) -> list[Marker]:
        found = []
        for day, before, after in self._steps(own, of_metric=False):
            if not isinstance(after.spec, Judge):
                if before.spec != after.spec:  # else a member or the calibration changed, which has its own mark
                    found.append(Marker(day, "prompt", sentences.edited("jury", after.name, after.version)))
            elif (earlier := before.of_kind(Judge).spec).model != after.spec.model:
                found.append(Marker(day, "model", sentences.model_switched(after.name, after.spec.model)))
            elif (earlier.as_judged, before.schema_version) != (after.spec.as_judged, after.schema_version):
                found.append(Marker(day, "prompt", sentences.edited("judge", after.name, after.version, after.label)))
        rater, switched = own[0].rater, {marker.day for marker in found if marker.kind == "model"}
        answered = [row for row in self._models if row.judge_id == rater.id][1:]
        return found + [
            Marker(_day(row.hour), "model", sentences.new_model_replied(rater.name, row.model))
            for row in answered
            if _day(row.hour) not in switched
        ]

    def _regroupings(self, series: Series) -> list[Marker]:
        """A metric shares its call with others, so one that joins or leaves changes its prompt too."""
        company = [
            (run, {metric.name for metric in group})
            for run in self._runs
            if series.rater.id in {rater.id for rater in (*run.plan.judges, *run.plan.deciders)}
            for group, order in calls_of(run.plan)
            if order == "AB" and series.metric.id in {metric.id for metric in group}
        ]
        return [
            Marker(_day(run.created_at), "prompt", sentences.regrouped(before ^ after))
            for (earlier, before), (run, after) in pairwise(company)
            if before != after and earlier.monitor_id == run.monitor_id
        ]

    def _steps(self, own: list[Series], *, of_metric: bool) -> list[tuple[date, Versioned[Spec], Versioned[Spec]]]:
        """Each day on which another version of the metric or the judge took over, with the one before it."""
        scored: dict[int, Counter[date]] = {}
        for day, parts in (each for one in own for each in one.by_version.items()):
            for (metric_version_id, rater_version_id), tally in parts.items():
                scored.setdefault(metric_version_id if of_metric else rater_version_id, Counter())[day] += tally.n
        days = {version_id: _took_over(version_id, scored) for version_id in scored}
        ordered = sorted(days, key=lambda version_id: (days[version_id], version_id))
        return [(days[new], self._versions[old], self._versions[new]) for old, new in pairwise(ordered)]


def _took_over(version_id: int, scored: dict[int, Counter[date]]) -> date:
    """The day that best parts its items from older versions'. It may have judged a few earlier items late."""
    own = scored[version_id]
    older = sum((days for other, days in scored.items() if other < version_id), Counter[date]())
    misplaced, by_day = 0, {}
    for day in sorted(own.keys() | older.keys()):
        by_day[day] = misplaced
        misplaced += own[day] - older[day]
    return min(sorted(own), key=by_day.__getitem__)


def release_notes(dataset: Dataset) -> list[ReleaseNote]:
    return note_store.release_notes(dataset.id)


@access.needs("edit")
def add_release_note(dataset: Dataset, day: date, text: str) -> None:
    text = storable(dataset.id, " ".join(clean(text).split()))
    if not 0 < len(text) <= MAX_NOTE:
        raise InputError(f"Say what was released, in at most {MAX_NOTE} characters.")
    with db.transaction():
        note_store.add(dataset.id, day, text)
        access.log("edit", "Added a release note", dataset.name)


@access.needs("edit")
def remove_release_note(note: ReleaseNote) -> None:
    with db.transaction():
        if note_store.remove(note.id):
            access.log("deletion", "Removed a release note", f"of {note.day}")


def _day(moment: datetime) -> date:
    return moment.astimezone(zone()).date()
