"""What a try would ask, what it is compared with, and what it would cost."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count

from judgeforge_core.domain.costs import CostEstimate
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.errors import InputError, TooLargeError
from judgeforge_core.domain.items import NO_QUESTION
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.pairing import pair_answers
from judgeforge_core.domain.runs import Plan, Run
from judgeforge_core.domain.selection import Selection
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.domain.tries import MOST_QUESTIONS, TryRequest
from judgeforge_core.judging import answering
from judgeforge_core.judging.code import can_judge
from judgeforge_core.judging.prices import cost_of, estimate_tokens
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.runs import costs, runs
from judgeforge_core.store import answers, item_batches, items, search
from judgeforge_core.store.selection import choose, of_revisions

PRICED_QUESTIONS = 100
USUAL_ANSWER = "word " * 200  # stands in for an answer whose length nothing tells
MOST_BASELINE_ITEMS = 20_000


@dataclass(frozen=True, kw_only=True)
class Prepared:
    plan: Plan
    revision_ids: list[int]  # of the questions
    baseline: Dataset | None
    baseline_items: tuple[int, ...]  # those that answer the same questions


@dataclass(frozen=True, kw_only=True)
class TryCost:
    """Without retries. What a bot pays for its own answers is unknown."""

    answering: CostEstimate
    judging: CostEstimate  # of the new answers, as if none had a stored verdict
    baseline: CostEstimate  # of judging the version to compare with

    @property
    def total(self) -> CostEstimate:
        return self.answering + self.judging + self.baseline


def models(catalog: Catalog) -> list[Versioned[Judge]]:
    """List the judges whose connection can answer a question."""
    return [judge for judge in catalog.model_judges() if judge.spec.provider != "webhook"]


def model(name: str) -> Versioned[Judge]:
    judge = Catalog().get(Judge, name)
    if not judge.spec.makes_calls or judge.spec.provider == "webhook":
        raise InputError(f"'{judge.name}' is not a model, so it cannot answer. Connect one under Judges.")
    return judge


def suggested_name(source: Dataset) -> str:
    names = (f"{source.name[:60]} try {number}" for number in count(1))
    return next(name for name in names if not datasets.find(name))


def prepare(source: Dataset, request: TryRequest) -> Prepared:
    """Find all that the request names, and refuse what cannot work."""
    if source.simulated:
        raise InputError(f"'{source.name}' is simulated traffic, which is never sent to a model or a bot.")
    if request.model:
        model(request.model)
    plan = Catalog().plan([request.judge], rubric=request.rubric, metrics=request.metrics)
    if pairwise := [metric.name for metric in plan.metrics if metric.spec.type == "pairwise"]:
        raise InputError(f"'{pairwise[0]}' needs two answers in one item. Choose metrics that judge one answer.")
    if not any(can_judge(judge.spec, metric.spec) for judge in plan.judges for metric in plan.metrics):
        raise InputError(f"'{request.judge}' cannot judge these metrics. Choose a model, or other metrics.")
    chosen = choose(source.id, Selection(limit=request.limit)).with_text().some(MOST_QUESTIONS + 1)
    if len(chosen) > MOST_QUESTIONS:
        raise TooLargeError(
            f"A try asks at most {MOST_QUESTIONS:,} questions, and '{source.name}' has more. Ask only the first ones."
        )
    asked, is_answered = {}, False
    for each in item_batches.each_revision(chosen):
        if each.item.input != NO_QUESTION:
            asked[each.revision_id] = each.id
            is_answered |= each.item.output is not None
    if not asked:
        raise InputError(f"'{source.name}' has no questions. Import some first.")
    revision_ids, item_pks = sorted(asked), tuple(sorted(asked.values()))
    baseline = datasets.get(request.baseline) if request.baseline else source
    if baseline.id == source.id:
        if is_answered:
            return Prepared(plan=plan, revision_ids=revision_ids, baseline=source, baseline_items=item_pks)
        return Prepared(plan=plan, revision_ids=revision_ids, baseline=None, baseline_items=())
    runs.refuse_paying_for_simulation(baseline, plan)
    shared = same_questions(baseline, item_pks)
    if not shared:
        raise InputError(f"'{baseline.name}' answers none of these questions. Compare with another version.")
    return Prepared(plan=plan, revision_ids=revision_ids, baseline=baseline, baseline_items=shared)


def same_questions(baseline: Dataset, item_pks: Sequence[int]) -> tuple[int, ...]:
    """Find the baseline's items that a comparison pairs with these."""
    asked = answers.of_items(list(item_pks))
    named = [each.id for each in items.by_name(baseline.id, [each.name for each in asked]).values()]
    theirs = answers.of_items(sorted({*named, *search.newest(baseline.id, Selection(), MOST_BASELINE_ITEMS)}))
    return tuple(sorted({each.item_pk for pair in pair_answers(theirs, asked) for each in pair.before}))


def judged_already(baseline: Dataset, plan: Plan, item_pks: tuple[int, ...]) -> Run | None:
    """Find a complete run of this plan on just these items as they are now."""
    wanted = set(runs.judged_by(plan, choose(baseline.id, Selection(item_ids=item_pks))).some(len(item_pks)))
    for run in runs.recent(baseline, ["golden"]):
        if run.plan.pins() == plan.pins() and not run.cancelled:
            progress = runs.status(run, with_spend=False).progress
            judged = {each.revision_id for each in answers.run_items(run.id, len(wanted) + 1)}
            if judged == wanted and progress.ok + progress.skipped == progress.total:
                return run
    return None


def expected_cost(source: Dataset, request: TryRequest) -> TryCost:
    prepared = prepare(source, request)
    plan, compared = prepared.plan, CostEstimate()
    if prepared.baseline and not judged_already(prepared.baseline, plan, prepared.baseline_items):
        compared = costs.expected_cost(prepared.baseline, plan, Selection(item_ids=prepared.baseline_items))
    chosen = of_revisions(prepared.revision_ids)
    return TryCost(
        answering=answering_cost(request, prepared.revision_ids),
        judging=costs.expected_cost_of_chosen(chosen, plan, fresh=True, missing_output=USUAL_ANSWER),
        baseline=compared,
    )


def answering_cost(request: TryRequest, revision_ids: Sequence[int]) -> CostEstimate:
    """Price the answers, taking each to be as long as the one that its question came with."""
    size = len(revision_ids)
    unknown = CostEstimate(items=size, calls=size, unpriced=size)
    some = [each.item for each in items.by_revision_id(revision_ids[:: size // PRICED_QUESTIONS + 1]).values()]
    if not (request.model and some):
        return unknown
    spec = model(request.model).spec
    sent = sum(estimate_tokens(answering.model_prompt("", item).user) for item in some) // len(some)
    written = sum(estimate_tokens(item.output or item.reference or USUAL_ANSWER) for item in some) // len(some)
    price = cost_of(spec, spec.model, estimate_tokens(request.system_prompt) + sent, written)
    return unknown if price is None else replace(unknown, unpriced=0, cost=size * price)
