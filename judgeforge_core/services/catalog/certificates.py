"""Find the certificate that a cascade may use for a metric on a dataset."""

from collections.abc import Sequence
from dataclasses import dataclass

from judgeforge_core.domain.cascades import Certificate, Rule, Use
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.runs import Plan
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.services.catalog.versions import Versions
from judgeforge_core.stats import certificate_watch
from judgeforge_core.store import certificates


@dataclass(frozen=True, kw_only=True)
class Standing:
    metric: Versioned[Metric]
    dataset_id: int
    in_force: Certificate | None  # without one, everything escalates
    own: Sequence[Certificate]  # this dataset's entries under the present members and metric, the oldest first
    lapsed: Certificate | None  # the last one that would be in force, but for an edit

    @property
    def rule(self) -> Rule | None:
        return self.in_force.rule if self.in_force else None

    @property
    def is_borrowed(self) -> bool:
        return self.in_force is not None and self.in_force.dataset_id != self.dataset_id

    @property
    def withdrawal(self) -> Certificate | None:
        """The last one, unless a certificate has been given since."""
        last = next((each for each in reversed(self.own) if each.state != "refused"), None)
        return last if last and last.state == "withdrawn" else None

    def use(self) -> Use:
        """Read what the certificate in force has done here."""
        stored = certificates.use(self.in_force.id, self.dataset_id) if self.in_force else None
        return stored or Use(suspicion=certificate_watch.BORROWED if self.is_borrowed else 0)


def standing(plan: Plan, metric: Versioned[Metric], dataset_id: int, versions: Versions | None = None) -> Standing:
    """Take the dataset's own certificate. Without one take another dataset's, unless one has failed here."""
    assert plan.jury
    versions = versions or Versions()
    wanted = [versions.signature(metric, judge) for judge in plan.judges], plan.jury.spec.max_disagreement

    def fits(entry: Certificate) -> bool:
        asked = [versions.signature_of(entry.metric_version_id, judge) for judge in entry.judge_version_ids]
        return (asked, entry.max_disagreement) == wanted

    history = certificates.history(plan.jury.id, metric.id)
    fitting = list(filter(fits, history))
    in_force = _in_force(fitting, dataset_id)
    return Standing(
        metric=metric,
        dataset_id=dataset_id,
        in_force=in_force,
        own=[each for each in fitting if each.dataset_id == dataset_id],
        lapsed=None if in_force else _in_force([each for each in history if each not in fitting], dataset_id),
    )


def standings(plan: Plan, dataset_id: int) -> list[Standing]:
    """Give one for each metric that a cascade decides. None for another plan."""
    versions, metrics = Versions(), plan.metrics if plan.last_judge else ()
    return [standing(plan, metric, dataset_id, versions) for metric in metrics if metric.spec.type != "text"]


def _in_force(history: Sequence[Certificate], dataset_id: int) -> Certificate | None:
    last = {each.dataset_id: each for each in history if each.state != "refused"}
    if dataset_id in last:
        return last[dataset_id] if last[dataset_id].rule else None
    return max((each for each in last.values() if each.rule), key=lambda each: each.id, default=None)
