"""Replacing a monitor's judge: the cost first, what the trial found, and the switch."""

from datetime import datetime
from typing import Literal, Self

from pydantic import Field

from judgeforge_core import wording
from judgeforge_core.domain.basis import LeftOut
from judgeforge_core.domain.costs import CostEstimate
from judgeforge_core.domain.levels import Interval
from judgeforge_core.schemas.base import Schema
from judgeforge_core.services import links
from judgeforge_core.services.lab.replacing import findings, sentences, switching, trials
from judgeforge_core.services.lab.replacing.findings import OnTraffic, WithPeople
from judgeforge_core.services.lab.replacing.trials import Trial
from judgeforge_core.services.runs import runs
from judgeforge_core.stats.intervals import Share
from judgeforge_core.stats.judge_step import JudgeStep


class ReplacementEstimate(Schema):
    items: int
    calls: int
    reused: int
    unpriced: int = Field(description="Calls of unknown price, which `cost` leaves out.")
    cost: float
    summary: str

    @classmethod
    def of(cls, cost: CostEstimate) -> Self:
        counts = {"items": cost.items, "calls": cost.calls, "reused": cost.reused, "unpriced": cost.unpriced}
        return cls(**counts, cost=cost.cost, summary=wording.expected_cost(cost))


class TrendStep(Schema):
    old: float
    new: float
    difference: float
    interval: Interval

    @classmethod
    def of(cls, step: JudgeStep) -> Self:
        return cls(old=step.old, new=step.new, difference=step.value, interval=step.interval)


class AgreementWithPeople(Schema):
    against: str
    n: int
    old_accuracy: float | None
    new_accuracy: float | None
    old_kappa: float | None
    new_kappa: float | None
    difference: float | None = Field(description="In accuracy, the candidate's minus the old judge's.")
    interval: Interval | None
    verdict: str
    summary: str

    @classmethod
    def of(cls, people: WithPeople) -> Self:
        paired = people.compared.accuracy
        return cls(
            against=people.new.against,
            n=paired.n,
            old_accuracy=people.old.accuracy.value,
            new_accuracy=people.new.accuracy.value,
            old_kappa=people.old.headline.value,
            new_kappa=people.new.headline.value,
            difference=paired.difference,
            interval=paired.interval,
            verdict=paired.verdict,
            summary=people.compared.conclusion,
        )


class ReplacedMetric(Schema):
    metric: str
    n: int
    left_out: LeftOut
    people: AgreementWithPeople | None
    agreement: Share = Field(description="With the old judge, on the sample.")
    step: TrendStep | None
    shares: dict[str, TrendStep] = Field(description="The step of each label of a categorical or pairwise metric.")
    restarts: bool = Field(description="Too few items show its step, so a switch gives it no bridge.")
    more_needed: int = Field(description="Items that would pin the step to 2 points, or 2% of the scale.")
    summary: str

    @classmethod
    def of(cls, trial: Trial, found: OnTraffic, people: WithPeople | None) -> Self:
        return cls(
            metric=found.metric.name,
            n=found.basis.n,
            left_out=found.basis.left_out,
            people=AgreementWithPeople.of(people) if people else None,
            agreement=found.agreement,
            step=TrendStep.of(found.level) if found.level else None,
            shares={label: TrendStep.of(step) for label, step in found.shares.items()},
            restarts=found.restarts,
            more_needed=found.more_needed,
            summary=wording.sentences(
                sentences.lead(trial, found, people),
                sentences.step(found),
                sentences.precision(found),
                sentences.agreement(trial, found),
                wording.left_out(found.basis),
            ),
        )


class ReplacementSaving(Schema):
    old: float | None = Field(description="US dollars for 1,000 items; null is unknown.")
    new: float | None
    share: float | None
    summary: str


class ReplacementStatus(Schema):
    id: int
    monitor: str
    dataset: str
    old: str
    candidate: str
    golden: str | None
    state: Literal["running", "waiting", "tried", "stale", "switched", "undone"]
    waiting_for: list[str]
    obstacle: str | None = Field(description="Why it cannot be switched to now.")
    runs: list[int] = Field(description="The sample's, then those on the golden set.")
    backfill_run: int | None
    items: int
    more_needed: int
    metrics: list[ReplacedMetric]
    saving: ReplacementSaving
    changed_at: datetime
    author: str | None
    summary: str
    link: str

    @classmethod
    def of(cls, trial: Trial) -> Self:
        found, people, saved = findings.on_traffic(trial), findings.with_people(trial), trial.stored
        statuses = [runs.status(run, with_spend=False) for run in trial.runs]
        waiting_for = list(dict.fromkeys(reason for status in statuses for reason in status.waiting_for))
        is_open = saved.state != "switched"
        obstacle = switching.obstacle(trial) if is_open else None
        state: Literal["running", "waiting", "tried", "stale", "switched", "undone"] = saved.state
        if is_open and trials.stale_because(trial):
            state = "stale"
        elif is_open and any(status.active for status in statuses):
            state = "waiting" if waiting_for else "running"
        spec, saving = trial.monitor.spec, found.saving
        warning = (obstacle or sentences.restarts(found)) if is_open else None
        return cls(
            id=trial.id,
            monitor=spec.title,
            dataset=spec.dataset,
            old=trial.old.name,
            candidate=trial.new.name,
            golden=trial.golden.name if trial.golden else None,
            state=state,
            waiting_for=waiting_for,
            obstacle=obstacle,
            runs=[status.run.id for status in statuses],
            backfill_run=saved.backfill_run_id,
            items=found.items,
            more_needed=found.more_needed,
            metrics=[ReplacedMetric.of(trial, each, people.get(each.metric.name)) for each in found.metrics],
            saving=ReplacementSaving(
                old=saving.old, new=saving.new, share=saving.share, summary=sentences.saving(trial, found)
            ),
            changed_at=saved.changed_at,
            author=saved.author,
            summary=wording.sentences(sentences.state(trial), warning, *waiting_for),
            link=links.url(
                "monitors",
                dataset=spec.dataset,
                view="Replace a judge",
                monitor=trial.monitor.id,
                candidate=trial.new.name,
            ),
        )
