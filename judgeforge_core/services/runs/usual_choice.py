"""The judge, rubric and metrics to offer for a file: those of its last run, whose verdicts are then reused."""

from collections.abc import Sequence
from dataclasses import dataclass

from judgeforge_core.domain.rubrics import DEFAULT_RUBRIC, Rubric
from judgeforge_core.domain.runs import Run
from judgeforge_core.services.catalog.lookup import Catalog

WITHOUT_A_MODEL = "code-contains"  # an exact match would fail every answer that is a sentence


@dataclass(frozen=True)
class Choice:
    rater: str
    rubric: str
    metrics: frozenset[str] = frozenset()  # of the last run

    def among(self, applying: Sequence[str]) -> list[str]:
        return [name for name in applying if name in self.metrics] or list(applying)


def after(last: Run | None, catalog: Catalog) -> Choice:
    """The catalog must have a judge and a rubric."""
    raters = [each.name for each in catalog.raters()]
    rubrics = {each.name: {metric.name for metric in catalog.metrics_of(each.spec)} for each in catalog.every(Rubric)}
    has_models = bool(catalog.model_judges())
    first = Choice(
        WITHOUT_A_MODEL if WITHOUT_A_MODEL in raters and not has_models else raters[0],
        DEFAULT_RUBRIC if DEFAULT_RUBRIC in rubrics else next(iter(rubrics)),
    )
    if not last:
        return first
    rater, metrics = last.plan.deciders[0].name, frozenset(metric.name for metric in last.plan.metrics)
    if last.plan.rubric and last.plan.rubric.name in rubrics:
        rubric = last.plan.rubric.name
    else:
        rubric = next((name for name in (first.rubric, *rubrics) if metrics <= rubrics[name]), first.rubric)
    if rater not in raters or (rater == WITHOUT_A_MODEL and has_models):  # it stood in until a model was connected
        return Choice(first.rater, rubric)
    return Choice(rater, rubric, metrics)
