"""Which wordings of a metric ask the same of people. Audit labels correct a rate only under such a wording."""

from dataclasses import dataclass

from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.services import access
from judgeforge_core.services.catalog import sentences
from judgeforge_core.store import definitions, meanings


@dataclass(frozen=True)
class Confirmation:
    metric: str
    version: int | None
    earlier_version: int | None
    same: bool

    @property
    def sentence(self) -> str:
        return sentences.confirmation(self.metric, self.version, self.earlier_version, same=self.same)


@dataclass(frozen=True)
class Wording:
    """An earlier wording on the present scale, by the last version that had it."""

    version: Versioned[Metric]
    labels: int
    confirmed: bool


def same_as(metric: Versioned[Metric]) -> set[int]:
    """Find the ids of the versions that are worded as this one, or were confirmed to mean the same."""
    wordings = {each.version_id: each.spec.meaning for each in _on_its_scale(metric)}
    links = [{wordings.get(earlier), wordings.get(later)} for earlier, later in meanings.confirmed(metric.id)]
    same = {metric.spec.meaning}
    while more := {each for link in links if link & same for each in link if each} - same:
        same |= more
    return {version_id for version_id, wording in wordings.items() if wording in same}


def audited_wordings(metric: Versioned[Metric]) -> list[Wording]:
    """List the earlier wordings under which audit labels were given, the newest first."""
    by_wording: dict[object, list[Versioned[Metric]]] = {}
    for version in reversed(_on_its_scale(metric)):
        if version.spec.meaning != metric.spec.meaning:
            by_wording.setdefault(version.spec.meaning, []).append(version)
    if not by_wording:
        return []
    counts, same = meanings.audit_labels(metric.id), same_as(metric)
    return [
        Wording(versions[0], labels, confirmed=versions[0].version_id in same)
        for versions in by_wording.values()
        if (labels := sum(counts.get(version.version_id, 0) for version in versions))
    ]


@access.needs("edit")
def set_same(metric: Versioned[Metric], version: int | None, *, same: bool) -> Confirmation:
    """Confirm that an earlier version means what this one does, or take that back. By default, the last wording."""
    others = [each for each in _on_its_scale(metric) if each.spec.meaning != metric.spec.meaning]
    earlier = next((each for each in reversed(others) if version in (None, each.version)), None)
    if not earlier:
        known = ", ".join(str(each.version) for each in others) or "none"
        raise InputError(f"Name a version of '{metric.name}' on its scale with another wording. There are: {known}.")
    if same:
        meanings.confirm(earlier.version_id, metric.version_id)
    else:
        meanings.take_back([each.version_id for each in others if each.spec.meaning == earlier.spec.meaning])
    access.log("edit", "Confirmed a rewording" if same else "Took back a rewording", metric.name)
    return Confirmation(metric.name, metric.version, earlier.version, same)


def _on_its_scale(metric: Versioned[Metric]) -> list[Versioned[Metric]]:
    history = definitions.history(metric)
    return [each for each in history if each.version and each.spec.value_schema == metric.spec.value_schema]
