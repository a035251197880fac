"""Look up metrics, rubrics, judges and juries by name, and make a plan of them."""

from collections.abc import Sequence
from difflib import get_close_matches
from typing import TypeVar

from judgeforge_core.domain.errors import InputError, NotFoundError
from judgeforge_core.domain.judges import CODE_PROVIDERS, MATCHING_RULES, Judge
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.raters import Rater, is_jury
from judgeforge_core.domain.rubrics import Rubric, Weighing
from judgeforge_core.domain.runs import Plan
from judgeforge_core.domain.specs import Spec, Versioned
from judgeforge_core.domain.text import clean, name_key, shorten
from judgeforge_core.store import definitions

S = TypeVar("S", bound=Spec)


class Catalog:
    """The versions in use, read once."""

    def __init__(self) -> None:
        self._entries = {(type(v.spec), name_key(v.name)): v for v in definitions.all_current()}

    def every(self, spec_type: type[S]) -> list[Versioned[S]]:
        return [entry.of_kind(spec_type) for (kind, _), entry in self._entries.items() if kind is spec_type]

    def find(self, spec_type: type[S], name: str) -> Versioned[S] | None:
        entry = self._entries.get((spec_type, name_key(name)))
        return entry.of_kind(spec_type) if entry else None

    def get(self, spec_type: type[S], name: str, *, or_jury: bool = False) -> Versioned[S]:
        """Find a definition, or raise `NotFoundError`.

        `name@3` is version 3, and `name@label` the newest draft with that label.
        """
        found = self.find(spec_type, name) or _other_version(spec_type, name)
        if found:
            return found
        kind = definitions.kind_of(spec_type)
        if definitions.find(spec_type, name):
            raise NotFoundError(f"The {kind} '{name}' is archived. Restore it first.")
        juries = [jury.name for jury in self.every(Jury)] if or_jury else []
        raise missing(kind, name, [entry.name for entry in self.every(spec_type)] + juries)

    def rater(self, name: str) -> Rater:
        """Find a judge or a jury."""
        names_a_jury = self.find(Jury, name) or (not self.find(Judge, name) and definitions.find(Jury, name))
        return self.get(Jury, name) if names_a_jury else self.get(Judge, name, or_jury=True)

    def raters(self) -> list[Rater]:
        """List the judges and juries that can be asked for new scores, model judges first."""
        judges = [judge for judge in self.every(Judge) if judge.spec.provider != "recorded"]
        juries = [
            jury
            for jury in self.every(Jury)
            if {name_key(name) for name in jury.spec.judges} <= {name_key(judge.name) for judge in judges}
        ]
        return [*self.model_judges(), *juries, *(judge for judge in judges if not judge.spec.makes_calls)]

    def model_judges(self) -> list[Versioned[Judge]]:
        return [judge for judge in self.every(Judge) if judge.spec.makes_calls]

    def metrics_of(self, rubric: Rubric) -> tuple[Versioned[Metric], ...]:
        """List the rubric's metrics, without the archived ones."""
        return tuple(filter(None, (self.find(Metric, entry.metric) for entry in rubric.metrics)))

    def weighing(self, rubric: Rubric) -> Weighing:
        metrics = {metric.name: metric.spec for metric in self.metrics_of(rubric)}
        return Weighing(rubric, metrics, definitions.rest_of_rubric(rubric, metrics))

    def plan(self, raters: Sequence[str], *, rubric: str | None = None, metrics: Sequence[str] = ()) -> Plan:
        """Build a plan from names.

        `raters` are judges, or one jury. Given both a rubric and metrics, the rubric weighs those metrics.
        """
        if not raters:
            raise InputError("Name a judge or a jury.")
        if not (rubric or metrics):
            raise InputError("Name a metric or a rubric.")
        weighed = self.get(Rubric, rubric) if rubric else None
        chosen = _distinct([self.get(Metric, name) for name in metrics])
        if weighed and not chosen:
            chosen = self.metrics_of(weighed.spec)
        if not chosen:
            raise all_archived(rubric)
        return self.plan_of_metrics(raters, chosen, weighed)

    def plan_of_metrics(
        self, raters: Sequence[str], chosen: tuple[Versioned[Metric], ...], weighed: Versioned[Rubric] | None = None
    ) -> Plan:
        """Build a plan for metrics that are at hand, and need not be stored yet."""
        found = _distinct([_under_present_rules(self.rater(name)) for name in raters])
        jury = next((rater for rater in found if is_jury(rater)), None)
        if jury and len(found) > 1:
            raise InputError("A run has either judges or one jury. A jury's members are scored too.")
        members = [self.get(Judge, name) for name in jury.spec.judges] if jury else found
        judges = tuple(member.of_kind(Judge) for member in members)
        for judge in judges:
            if judge.spec.provider == "recorded":
                raise InputError(f"'{judge.name}' is a recorded judge: it has imported scores and cannot give more.")
        unjudged = definitions.rest_of_rubric(weighed.spec, [metric.name for metric in chosen]) if weighed else ()
        return Plan(chosen, judges, weighed, jury, unjudged)


def stored(spec_type: type[S], name: str) -> Versioned[S]:
    """Find a definition, archived or not, for reading what has been judged."""
    return definitions.find(spec_type, name) or Catalog().get(spec_type, name)


def stored_rater(name: str) -> Rater:
    return definitions.find(Jury, name) or definitions.find(Judge, name) or Catalog().rater(name)


def all_archived(rubric: str | None) -> InputError:
    return InputError(f"Every metric of the rubric '{rubric}' is archived.")


def missing(kind: str, name: str, known: Sequence[str]) -> NotFoundError:
    """Make the error for an unknown name. It says what there is instead, the likeliest first."""
    close = get_close_matches(name[:100], known, n=12, cutoff=0)
    more = f" and {len(known) - len(close):,} more" if len(known) > len(close) else ""
    hint = f"There are: {', '.join(close)}{more}." if close else "There are none yet."
    return NotFoundError(f"There is no {kind} named '{shorten(clean(name), 100)}'. {hint}")


def _other_version(spec_type: type[S], name: str) -> Versioned[S] | None:
    base, _, wanted = name.rpartition("@")
    definition = definitions.find(spec_type, base) if base else None
    versions = reversed(definitions.history(definition)) if definition else ()
    return next((v for v in versions if str(v.version or v.label) == wanted), None)


def _under_present_rules(rater: Rater) -> Rater:
    """A code judge's earlier matching rules are gone, so no new score is stored under a version that had them."""
    if not (isinstance(rater.spec, Judge) and rater.spec.provider in CODE_PROVIDERS):
        return rater
    if rater.schema_version == MATCHING_RULES:
        return rater
    renewed = (each for each in definitions.history(rater) if each.schema_version == MATCHING_RULES)
    found = next((each for each in renewed if each.spec == rater.spec), None)
    if not found:
        raise InputError(f"Version {rater.version} of '{rater.name}' matched by earlier rules. Name a later one.")
    return found


def _distinct(found: Sequence[Versioned[S]]) -> tuple[Versioned[S], ...]:
    return tuple({entry.version_id: entry for entry in found}.values())
