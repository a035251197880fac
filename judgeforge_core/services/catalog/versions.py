"""Tell which versions of a judge, a jury and a metric would give the same verdicts."""

import json
from typing import TypeVar, cast

from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.raters import Rater, as_rater, is_jury
from judgeforge_core.domain.specs import Spec, Versioned
from judgeforge_core.store import calibrations, definitions
from judgeforge_core.store.calibrations import StoredCalibration

S = TypeVar("S", bound=Spec)


class Versions:
    """Reads each definition's history once, so make one for each figure and do not keep it.

    Scores belong in one figure when their signatures are equal. A new limit or price changes no signature, nor does
    a prompt for another metric.
    """

    def __init__(self) -> None:
        self._histories: dict[int, list[Versioned[Spec]]] = {}
        self._by_id: dict[int, Versioned[Spec]] = {}
        self._judges: dict[str, Versioned[Judge]] = {}
        self._signatures: dict[tuple[int, int], str] = {}

    def metric(self, version_id: int) -> Versioned[Metric]:
        return self._get(version_id).of_kind(Metric)

    def rater(self, version_id: int) -> Rater:
        return as_rater(self._get(version_id))

    def _get(self, version_id: int) -> Versioned[Spec]:
        if version_id not in self._by_id:
            self.history(definitions.by_version_id(Spec, [version_id])[version_id])
        return self._by_id[version_id]

    def history(self, of: Versioned[S]) -> list[Versioned[S]]:
        """List every version and draft, oldest first."""
        if of.id not in self._histories:
            self._histories[of.id] = list(definitions.history(of))
            self._by_id |= {each.version_id: each for each in self._histories[of.id]}
        return cast(list[Versioned[S]], self._histories[of.id])  # all versions of a definition are of one kind

    def in_use(self, version: Versioned[S]) -> Versioned[S]:
        return [each for each in self.history(version) if each.version][-1]

    def signature(self, metric: Versioned[Metric], rater: Rater) -> str:
        """Describe all that this rater's verdicts on this metric depend on."""
        key = (metric.version_id, rater.version_id)
        if key not in self._signatures:
            self._signatures[key] = json.dumps(self._describe(metric, rater), sort_keys=True, default=str)
        return self._signatures[key]

    def signature_of(self, metric_version_id: int, rater_version_id: int) -> str:
        return self.signature(self.metric(metric_version_id), self.rater(rater_version_id))

    def is_outdated(self, metric: Versioned[Metric], rater: Rater) -> bool:
        """Tell whether the versions in use would ask differently. A draft is an experiment, and never outdated."""
        if not (metric.version and rater.version):
            return False
        return self.signature(metric, rater) != self.signature(self.in_use(metric), self.in_use(rater))

    def alike(self, metric: Versioned[Metric], rater: Rater) -> tuple[list[int], list[int]]:
        """Find the ids of the metric's and the rater's versions that ask as these do. A draft stands for itself."""
        wanted = self.signature(metric, rater)
        raters = [each for each in self.history(rater) if each.version] if rater.version else [rater]
        return (
            [each.version_id for each in self.history(metric) if self.signature(each, rater) == wanted],
            [each.version_id for each in raters if self.signature(metric, each) == wanted],
        )

    def members(self, jury: Versioned[Jury]) -> list[Versioned[Judge]]:
        """Find the members as they were when this version of the jury was made."""
        return [
            next(each for each in reversed(history) if each.version and each.version_id < jury.version_id)
            for history in map(self._judge_history, jury.spec.judges)
        ]

    def calibration(self, jury: Versioned[Jury], metric: Versioned[Metric]) -> StoredCalibration | None:
        """Find the calibration that this version of the jury uses, if it is calibrated."""
        if jury.spec.strategy_for(metric.spec) != "calibrated":
            return None
        learnt = calibrations.history(jury.id, metric.id)
        return next((each for each in reversed(learnt) if each.created_at <= jury.created_at), None)

    def has_moved_on(self, jury: Versioned[Jury]) -> bool:
        """Tell whether a member was edited, or a calibration learnt, after this version of the jury was made."""
        for then in self.members(jury):
            now = self.in_use(then)
            if (then.spec.as_judged, then.schema_version) != (now.spec.as_judged, now.schema_version):
                return True
        return calibrations.any_since(jury.id, jury.created_at)

    def _judge_history(self, name: str) -> list[Versioned[Judge]]:
        if name not in self._judges:
            judge = definitions.find(Judge, name)
            assert judge, "a jury's members are checked when it is saved, and are never deleted"
            self._judges[name] = judge
        return self.history(self._judges[name])

    def _describe(self, metric: Versioned[Metric], rater: Rater) -> object:
        if not is_jury(rater):
            return [metric.schema_version, rater.schema_version, rater.of_kind(Judge).spec.request_on(metric.spec)]
        if rater.spec.is_cascade:
            members = [self.signature(metric, member) for member in self.members(rater)]
            return [rater.name, members, "cascade", rater.spec.max_disagreement]
        calibration = self.calibration(rater, metric)
        return [
            rater.name,
            sorted(self.signature(metric, member) for member in self.members(rater)),
            rater.spec.needed,
            rater.spec.strategy_for(metric.spec),
            calibration and calibration.version,
        ]
