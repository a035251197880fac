"""The results of the judge-mcp tools, with the keys and rounding that their clients expect."""

from collections.abc import Callable

from pydantic import BaseModel

from judgeforge_core.domain.judges import MCP_PREFIX, Judge
from judgeforge_core.domain.levels import Interval
from judgeforge_core.domain.rubrics import Rubric, Weighing
from judgeforge_core.domain.runs import Run
from judgeforge_core.schemas.runs import RunStatus
from judgeforge_core.schemas.tool_results import (
    BucketFigures,
    GoldenDetail,
    GoldenResult,
    ModelAgreement,
    ModelComparison,
    RewriteRubric,
    RunLink,
    ScoredText,
    StoppedRun,
    Thresholds,
    ToolError,
)
from judgeforge_core.services.analysis import buckets, results
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.runs.runs import Status
from judgeforge_core.stats.closeness import closeness
from judgeforge_core.stats.intervals import share
from judgeforge_core.stats.kappa import kappa

TOLERANCE = 1.0


def outcome(status: Status, read: Callable[[Run], BaseModel]) -> tuple[BaseModel, RunLink]:
    """Give what `read` makes of the run, with its link; or an error if it stopped early or a judge gave nothing."""
    run = status.run
    progress = RunStatus.from_status(status)
    link = RunLink(run=run.id, url=progress.url)
    found = [results.of_run(run, rater, None) for rater in run.plan.deciders]
    problem = "" if status.state == "finished" else " ".join(status.waiting_for) or "The run was cancelled."
    for each in found:
        # A scorecard of the pre-filtered items alone would praise a judge that never answered.
        if not problem and (called := each.called) and all(score.status == "failed" for score in called):
            problem = f"{each.rater.name} gave no usable verdict. {called[0].explanation}"
    if not problem:
        return read(run), link
    if any(judge.name.startswith(MCP_PREFIX) for judge in run.plan.judges):
        problem += " (JUDGE_API_BASE, JUDGE_API_KEY and JUDGE_MODEL set this judge's address, key and model.)"
    completed = set.intersection(*(set(each.outcomes.weighed(run.plan.weighing)) for each in found))
    return StoppedRun(error=problem, completed_items=len(completed), no_result=progress.no_result), link


def item_document(run: Run) -> ScoredText | ToolError:
    result = results.of_run(run).items[0]
    if failed := next((score for score in result.scores.values() if score.status == "failed"), None):
        return ToolError(error=f"{failed.rater} gave no usable verdict on {failed.metric}. {failed.explanation}")
    total = result.total(run.plan.weighing)
    scored = {name: score for name, score in result.scores.items() if score.status == "ok"}
    explanations = {name: score.explanation for name, score in result.scores.items()}
    specs = {metric.name: metric.spec for metric in run.plan.metrics}
    weakest_first = sorted(scored, key=lambda n: specs[n].goodness(specs[n].number(scored[n].value or 0) or 0))
    return ScoredText(
        rubric=run.plan.rubric.name if run.plan.rubric else None,
        scores={n: float(s.value) if type(s.value) is int else s.value for n, s in scored.items()},
        total=round(total.value, 2) if total else None,
        verdict=total.verdict if total else None,
        rationale=" ".join(dict.fromkeys(explanations[name] for name in weakest_first))[:300],
        prefiltered=result.prefiltered,
        under_floor=list(total.under_floor) if total else [],
        partial=bool(total and total.partial),
        explanations=explanations,
    )


def golden_document(run: Run) -> GoldenResult:
    found, weighing = results.of_run(run, most=None), run.plan.weighing
    card = buckets.card(found, weighing, buckets.labels_of(found))
    assert card

    def figures(bucket: str | None) -> BucketFigures:
        accuracy = card.accuracy(bucket)
        return BucketFigures(
            n=accuracy.n,
            correct=card.correct(bucket),
            failed=card.failed(bucket),
            accuracy=_rounded(accuracy.value),
            accuracy_interval=_rounded_ends(accuracy.interval),
        )

    asked = card.accuracy(with_prefiltered=False)
    by_item = {result.item_pk: result for result in found.items}
    given = (score for each in card.items for score in by_item[each.item_pk].scores.values())
    reasons = [score.explanation for score in given if score.status == "failed"]
    overall = figures(None)
    return GoldenResult(
        n_items=len(card.items),
        correct=overall.correct,
        failed=overall.failed,
        accuracy=overall.accuracy,
        accuracy_interval=overall.accuracy_interval,
        n_scored=card.accuracy().n,
        buckets={bucket: figures(bucket) for bucket in card.buckets},
        thresholds=Thresholds(good=weighing.good_at, poor=weighing.poor_at),
        model=found.rater.of_kind(Judge).spec.model or found.rater.name,
        kappa=_rounded(card.kappa.value),
        kappa_interval=_rounded_ends(card.kappa.interval),
        accuracy_without_prefiltered=_rounded(asked.value),
        accuracy_without_prefiltered_interval=_rounded_ends(asked.interval),
        n_prefiltered=sum(each.prefiltered for each in card.items),
        failure_reasons=list(dict.fromkeys(reasons))[:3],
        details=[
            GoldenDetail(
                id=by_item[each.item_pk].item_id,
                label=each.bucket,
                total=round(each.total.value, 2) if each.total else None,
                verdict=each.total.verdict if each.total else None,
                correct=each.correct,
                prefiltered=each.prefiltered,
            )
            for each in card.items
        ],
    )


def comparison_document(run: Run) -> ModelComparison:
    """Compare the two judges on the items that both have a total for."""
    weighing = run.plan.weighing
    first, second = (results.of_run(run, judge, None) for judge in run.plan.judges)
    totals = [(a, a.total(weighing), b.total(weighing)) for a, b in zip(first.items, second.items, strict=True)]
    pairs = [(result, round(a.value, 2), round(b.value, 2)) for result, a, b in totals if a and b]
    asked = [pair for pair in pairs if not pair[0].prefiltered]
    return ModelComparison(
        n_items=len(totals),
        failed=len(totals) - len(pairs),
        tolerance=TOLERANCE,
        **dict(_agreement([pair[1:] for pair in pairs], weighing)),
        model_a=first.rater.of_kind(Judge).spec.model or first.rater.name,
        model_b=second.rater.of_kind(Judge).spec.model or second.rater.name,
        without_prefiltered=_agreement([pair[1:] for pair in asked], weighing),
    )


def rubrics_document() -> dict[str, RewriteRubric]:
    """List the rubrics for rewrites: those whose every metric has a value for an unchanged text."""
    catalog = Catalog()
    return {
        rubric.name: RewriteRubric(
            description=rubric.spec.description,
            axes={entry.metric: entry.weight for entry in rubric.spec.metrics},
            guides={metric.name: metric.spec.judge_instructions for metric in metrics},
            floors={entry.metric: entry.floor for entry in rubric.spec.metrics},
        )
        for rubric in catalog.every(Rubric)
        if (metrics := catalog.metrics_of(rubric.spec)) and all(m.spec.when_unchanged is not None for m in metrics)
    }


def _agreement(pairs: list[tuple[float, float]], weighing: Weighing) -> ModelAgreement:
    a, b = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    close = closeness(a, b, weighing.low, weighing.high, TOLERANCE)
    poor_a, poor_b = ([int(total <= weighing.poor_at) for total in side] for side in (a, b))
    same = share(sum(x == y for x, y in zip(poor_a, poor_b, strict=True)), len(pairs))
    beyond_chance = kappa(poor_a, poor_b, 2)
    return ModelAgreement(
        n_scored=len(pairs),
        mean_abs_diff=_rounded(close.mean_absolute.value, 3),
        within_tolerance=_rounded(close.within.value),
        within_tolerance_interval=_rounded_ends(close.within.interval),
        verdict_agreement=_rounded(same.value),
        verdict_agreement_interval=_rounded_ends(same.interval),
        kappa=_rounded(beyond_chance.value),
        kappa_interval=_rounded_ends(beyond_chance.interval),
        mean_abs_diff_interval=_rounded_ends(close.mean_absolute.interval, 3),
    )


def _rounded(figure: float | None, digits: int = 4) -> float | None:
    return None if figure is None else round(figure, digits)


def _rounded_ends(interval: Interval | None, digits: int = 4) -> Interval | None:
    return None if interval is None else (round(interval[0], digits), round(interval[1], digits))
