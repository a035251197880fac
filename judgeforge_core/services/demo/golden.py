"""The demo's golden set: model-labelled answers, three judges' verdicts on them, and a prompt experiment."""

from random import Random

from judgeforge_core.domain import juries
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.judging.prompt import instructions_for
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.demo import cast, shop
from judgeforge_core.services.demo.shop import Kind, Turn
from judgeforge_core.services.demo.stage import GOLDEN, Case, Stage, store
from judgeforge_core.services.setup import definitions
from judgeforge_core.services.setup.starter_set import starter
from judgeforge_core.store import reviews, scores

ABOUT = "Answers of a bicycle shop's support agent. A model wrote them and the labels; the sim- judges are simulated."
# Bad answers are more common here than in traffic, as in any set that was made to test judges.
_MIX: dict[Kind, int] = {
    "right": 140,
    "reworded": 60,
    "promising": 40,
    "misquoted": 60,
    "outdated": 70,
    "evasive": 30,
    "done": 30,
    "admitted": 20,
    "pretended": 30,
}


def load(stage: Stage) -> None:
    cases = store(datasets.ensure(GOLDEN, "golden", ABOUT), _turns())
    for metric in stage.in_rubric:
        _label(cases, metric, metric.name)
        _judge(stage, cases, metric)
    _label_starter_metrics(cases)
    _try_variants(stage, cases)


def _turns() -> list[Turn]:
    chance = Random(3)
    distinct: dict[tuple[str, str], Turn] = {}
    for kind, count in _MIX.items():
        wanted = len(distinct) + count
        while len(distinct) < wanted:
            turn = shop.of_kind(kind, chance)
            distinct.setdefault((turn.question, turn.answer), turn)
    return chance.sample(list(distinct.values()), len(distinct))


def _label(cases: list[Case], metric: Versioned[Metric], meaning: str) -> None:
    reviews.add(
        [
            reviews.record(
                case.stored,
                metric,
                cast.LABELLER,
                cast.truth(meaning, case.turn),
                by_model=True,
                note=cast.reason(meaning, case.turn),
            )
            for case in cases
        ]
    )


def _label_starter_metrics(cases: list[Case]) -> None:
    """A judge of one's own can be tried on these, while they have their scale. They need a reference and passages."""
    catalog, on_policies = Catalog(), [case for case in cases if case.stored.item.reference]
    meanings = {"correctness": cast.CORRECT.name, "groundedness": cast.GROUNDED.name}
    for original in (each for each in starter().metrics if each.name in meanings):
        metric = catalog.find(Metric, original.name)
        if metric and metric.spec.value_schema == original.value_schema:
            _label(on_policies, metric, meanings[original.name])


def _judge(stage: Stage, cases: list[Case], metric: Versioned[Metric]) -> None:
    records = []
    for judge in stage.judges:
        asked = instructions_for(judge.spec, [metric.spec]).prompt_hash
        records += [case.score(metric, judge, pending_trigger="simulated", judge_prompt_hash=asked) for case in cases]
    for case in cases:
        votes = {judge.name: cast.verdict(judge.name, metric.name, case.turn) for judge in stage.judges}
        decided = juries.combine(stage.jury.spec.strategy_for(metric.spec), metric.spec, votes)
        records.append(scores.record(case.stored, metric, stage.jury, "AB", decided, pending_trigger="simulated"))
    scores.add(records)


def _try_variants(stage: Stage, cases: list[Case]) -> None:
    metric = stage.correct
    for label, instructions in cast.VARIANTS.items():
        variant = definitions.save_draft(stage.medium.spec.changed(instructions={metric.name: instructions}), label)
        asked = instructions_for(variant.spec, [metric.spec]).prompt_hash
        scores.add(
            [
                case.score(metric, variant, pending_trigger="simulated", judge_prompt_hash=asked, counts=False)
                for case in cases
            ]
        )
