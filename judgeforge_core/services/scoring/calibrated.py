"""Use a jury's stored calibration, for as long as it fits its members and its metric."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from judgeforge_core.domain import juries
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.specs import Spec, Versioned
from judgeforge_core.domain.verdicts import Verdict
from judgeforge_core.services.scoring import sentences
from judgeforge_core.stats.calibration import predict
from judgeforge_core.stats.grades import graded, positions
from judgeforge_core.store import calibrations, definitions
from judgeforge_core.store.calibrations import StoredCalibration


@dataclass(frozen=True)
class Standing:
    """`problem` says why the calibration is not in use. `members` are in the order that it takes them."""

    stored: StoredCalibration | None
    members: list[str]
    problem: str | None


def standing(jury: Versioned[Jury], metric: Versioned[Metric], judges: Sequence[Versioned[Judge]]) -> Standing:
    """Find the jury's latest calibration, and tell whether it still fits."""
    stored = next(reversed(calibrations.history(jury.id, metric.id)), None)
    if not stored:
        return Standing(None, [], sentences.NO_CALIBRATION)
    then = definitions.by_version_id(Spec, [stored.metric_version_id, *stored.judge_version_ids])
    learnt_on = then[stored.metric_version_id].of_kind(Metric).spec
    members = {
        then[each].name: then[each].of_kind(Judge).spec.request_on(learnt_on) for each in stored.judge_version_ids
    }
    now = {judge.name: judge.spec.request_on(learnt_on) for judge in judges}
    changed = [name for name in members | now if members.get(name) != now.get(name)]
    asks_otherwise = any(j.spec.request_on(learnt_on) != j.spec.request_on(metric.spec) for j in judges)
    metric_changed = asks_otherwise or learnt_on.value_schema != metric.spec.value_schema
    problem = None
    if changed or metric_changed:
        problem = sentences.stale_calibration(changed, metric.name if metric_changed else None)
    return Standing(stored, list(members), problem)


class Calibrations:
    """Reads each calibration once for a batch of verdicts."""

    def __init__(self) -> None:
        self._known: dict[tuple[int, ...], Standing] = {}

    def verdict(
        self,
        jury: Versioned[Jury],
        metric: Versioned[Metric],
        judges: Sequence[Versioned[Judge]],
        votes: Mapping[str, Verdict],
    ) -> Verdict:
        """Give the calibrated verdict, or a failure where no calibration fits.

        A stale calibration would give wrong grades, and a plain vote others than the jury's series holds.
        """
        key = (jury.version_id, metric.version_id, *(judge.version_id for judge in judges))
        if key not in self._known:
            self._known[key] = standing(jury, metric, judges)
        known = self._known[key]
        if known.problem or not known.stored:
            return Verdict.failed("no_calibration", sentences.needs_calibration(known.problem))
        values = [votes[name].value if name in votes else None for name in known.members]
        grade = predict(known.stored.model, [positions(metric.spec, values)])[0]
        explanation = sentences.calibrated_verdict(known.stored.version, juries.listed(metric.spec, votes))
        return Verdict("ok", graded(metric.spec).grades[grade], explanation)
