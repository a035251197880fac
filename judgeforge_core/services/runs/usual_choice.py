"""The judge, rubric and metrics to offer for a file: those of its last run, whose verdicts are then reused."""

from collections.abc import Sequence
from dataclasses import dataclass

from judgeforge_core.domain.rubrics import DEFAULT_RUBRIC, Rubric
from judgeforge_core.domain.runs import Run
from judgeforge_core.services.catalog.lookup import Catalog

WITHOUT_A_MODEL = "code-contains"  # an exact match would fail every answer that is a sentence


@dataclass(frozen=True)
class Choice:
    """Where that of the last run cannot be used, none is offered: another's scores would be paid for, and differ."""

    rater: str | None
    rubric: str | None
    metrics: frozenset[str] = frozenset()  # of the last run
    lost: tuple[str, ...] = ()  # the names of what the last run used, and is archived

    def among(self, applying: Sequence[str]) -> list[str]:
        again = [name for name in applying if name in self.metrics]
        return again if again or self.lost else list(applying)


def after(last: Run | None, catalog: Catalog) -> Choice:
    """The catalog must have a judge and a rubric."""
    raters = [each.name for each in catalog.raters()]
    rubrics = {each.name: {metric.name for metric in catalog.metrics_of(each.spec)} for each in catalog.every(Rubric)}
    has_models = bool(catalog.model_judges())
    usual_rater = WITHOUT_A_MODEL if WITHOUT_A_MODEL in raters and not has_models else raters[0]
    usual_rubric = DEFAULT_RUBRIC if DEFAULT_RUBRIC in rubrics else next(iter(rubrics))
    if not last:
        return Choice(usual_rater, usual_rubric)
    rater, metrics = last.plan.deciders[0].name, frozenset(metric.name for metric in last.plan.metrics)
    if last.plan.rubric:
        rubric = last.plan.rubric.name if last.plan.rubric.name in rubrics else None
    else:
        rubric = next((name for name in (usual_rubric, *rubrics) if metrics <= rubrics[name]), usual_rubric)
    if rater == WITHOUT_A_MODEL and has_models:  # it stood in until a model was connected
        return Choice(usual_rater, rubric or usual_rubric)
    return Choice(rater if rater in raters else None, rubric, metrics, tuple(last.plan.archived))
