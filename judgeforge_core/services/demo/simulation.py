"""Ninety days of simulated traffic with three planted events, for the real analysis to find.

No model is involved: judges and reviewers are seeded random draws around a hidden truth, and are named so.
"""

import json
import random
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any

from judgeforge_core.domain import juries
from judgeforge_core.domain.datasets import Dataset, StoredItem
from judgeforge_core.domain.feedback import SentFeedback
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.metrics import Metric, Value
from judgeforge_core.domain.monitors import Monitor
from judgeforge_core.domain.periods import Period
from judgeforge_core.domain.raters import Rater
from judgeforge_core.domain.rubrics import Rubric
from judgeforge_core.domain.verdicts import Verdict
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.data import erasing, feedback, revising
from judgeforge_core.services.data.imports import batches
from judgeforge_core.services.demo import problems
from judgeforge_core.services.monitoring import markers
from judgeforge_core.services.setup import definitions
from judgeforge_core.settings import PACKAGE, today, zone
from judgeforge_core.store import audits, items, monitors, review_queue, reviews, scores

TRAFFIC, ANCHORS, JURY = "simulated-bot", "simulated-anchors", "sim-jury"
DAYS, DAILY_ITEMS, ANCHOR_COUNT, WEEKLY_AUDIT = 90, 60, 40, 30
# Days before today. On any weekday, the regression starts by last Sunday and is detected after the Sunday before.
METRIC_EDIT, JUDGE_CHANGE, REGRESSION = 62, 36, 9
BROKEN_TOPIC = "billing"
_SIMULATED = "Simulated for the demo."
RESOLVED = Metric(
    name="sim-resolved",
    type="boolean",
    judge_instructions="True if the answer settles the question correctly.",
    explanation=f"Whether the answer settles the question. {_SIMULATED}",
)
GROUNDED = Metric(
    name="sim-grounded",
    type="boolean",
    judge_instructions="True if the shop's policy supports every claim.",
    explanation=f"Whether the answer keeps to the policy. {_SIMULATED}",
)
HELPFUL = Metric(
    name="sim-helpful",
    type="numeric",
    min=1,
    max=5,
    step=1,
    judge_instructions="How helpful is the answer, from 1 to 5?",
    explanation=f"How helpful the answer is. {_SIMULATED}",
)
_STRICTER = "How helpful is the answer, from 1 to 5? Give 5 only if it also names the next step."
# How often each member errs. The first two share a provider, which changes its model without a word.
_ERRORS = {"sim-judge-a": 0.05, "sim-judge-b": 0.08, "sim-judge-c": 0.2}
_COMPLAINTS = ("That is not what I asked.", "Your site says something else.", "This did not help.")
_OTHER_COMPLAINTS = ("I wanted to talk to a person.", "The answer took too long.", "I don't like this policy.")


@dataclass(frozen=True)
class _Case:
    stored: StoredItem
    truth: dict[str, Value]


def load() -> None:
    """Store the simulated traffic, scores and labels, within the caller's transaction."""
    _Simulator().run()


def _give_feedback(cases: list[_Case]) -> None:
    """Users also mind what no metric asks about. They have draws of their own, which change no other figure."""
    chance, sent = random.Random(11), []
    for case in cases:
        resolved = case.truth[RESOLVED.name]
        if chance.random() < 0.3:
            up = chance.random() < (0.88 if resolved else 0.15)
            complaint = chance.choice(_OTHER_COMPLAINTS if resolved else _COMPLAINTS)
            comment = f"{complaint} (simulated)" if not up and chance.random() < 0.7 else None
            thumb = SentFeedback(dataset=TRAFFIC, item_id=case.stored.name, value=up, comment=comment)
            sent.append((thumb, case.stored.item.created_at))
    feedback.receive(sent)


def _record_problems(traffic: Dataset, cases: list[_Case]) -> None:
    unresolved = [case.stored for case in cases if not case.truth[RESOLVED.name]]
    having = {
        problems.WRONG_BILLING: [each for each in unresolved if each.item.metadata["topic"] == BROKEN_TOPIC],
        problems.UNFOUNDED: [case.stored for case in cases if not case.truth[GROUNDED.name]],
    }
    problems.load(traffic, having)


class _Simulator:
    def __init__(self) -> None:
        self.chance = random.Random(7)
        self.last_day = today()
        lines = (PACKAGE / "builtin" / "support_golden.jsonl").read_text(encoding="utf-8").splitlines()
        self.texts = [json.loads(line) for line in lines]
        self.fitting: dict[tuple[Value, ...], list[dict[str, Any]]] = {}
        self.metrics = [definitions.save_alone(metric).stored for metric in (RESOLVED, GROUNDED, HELPFUL)]
        self.edited = definitions.save_alone(HELPFUL.changed(judge_instructions=_STRICTER)).stored
        self.judges = [definitions.save_alone(Judge(name=name, provider="recorded")).stored for name in _ERRORS]
        self.jury = definitions.save_alone(Jury(name=JURY, judges=tuple(_ERRORS))).stored

    def run(self) -> None:
        rubric = Rubric.parse(name="sim-support", metrics=[m.name for m in self.metrics], description=_SIMULATED)
        definitions.save_alone(rubric)
        about = "Simulated traffic with a product regression, a silent judge change and a metric edit."
        traffic = datasets.ensure(TRAFFIC, "live", about, simulated=True)
        if (left_over := datasets.find(ANCHORS)) and left_over.simulated:
            erasing.erase_dataset(left_over)  # of an earlier demo, whose days were others
        anchor_set = datasets.ensure(ANCHORS, "file", "The simulated bot's anchors.", simulated=True)
        monitor = Monitor(dataset=TRAFFIC, rubric=rubric.name, jury=JURY, anchors=ANCHORS, enabled=False)
        monitors.add(monitor, traffic.id, "user")
        anchors = self._cases(anchor_set, [DAYS] * ANCHOR_COUNT)
        ages = [age for age in range(DAYS, 0, -1) for _ in range(DAILY_ITEMS + self.chance.randint(-12, 12))]
        cases = self._cases(traffic, ages)
        records = (record for case, age in zip(cases, ages, strict=True) for record in self._scores(case, age))
        checks = (
            r | {"counts": False} for age in range(DAYS, 0, -1) for case in anchors for r in self._scores(case, age)
        )
        for batch in (*batches(records, 5000), *batches(checks, 5000)):
            scores.add(batch)
        self._audit(traffic, cases)
        _give_feedback(cases)
        _record_problems(traffic, cases)
        markers.add_release_note(traffic, self._day(REGRESSION), "New retrieval index for billing (simulated)")

    def _day(self, age: int) -> date:
        return self.last_day - timedelta(days=age)

    def _moment(self, age: int) -> datetime:
        return datetime.combine(self._day(age), time(self.chance.choice((10, 15)), self.chance.randrange(60)), zone())

    def _cases(self, dataset: Dataset, ages: Sequence[int]) -> list[_Case]:
        made: list[Item] = []
        truths: list[dict[str, Value]] = []
        for number, age in enumerate(ages, 1):
            topic = self.chance.choice(self.texts)["metadata"]["topic"]
            resolved = self.chance.random() < (0.1 if topic == BROKEN_TOPIC and age <= REGRESSION else 0.9)
            grounded = self.chance.random() < 0.92
            helpful = float(self.chance.choices((1, 2, 3, 4, 5), (3, 6, 14, 37, 40))[0])
            text = self._text(topic, resolved, grounded, helpful)
            metadata = {"topic": topic, "channel": self.chance.choice(("chat", "chat", "email"))}
            fields = {key: text[key] for key in ("input", "output", "context")}
            made.append(
                Item.parse(fields | {"id": f"sim-{number:05}", "created_at": self._moment(age), "metadata": metadata})
            )
            truths.append({RESOLVED.name: resolved, GROUNDED.name: grounded, HELPFUL.name: helpful})
        revising.store(dataset, made, "file")
        stored = items.by_name(dataset.id, [item.id or "" for item in made])
        return [_Case(stored[item.id or ""], truth) for item, truth in zip(made, truths, strict=True)]

    def _text(self, *truth: Value) -> dict[str, Any]:
        """One of the golden answers whose labels come nearest to the hidden truth."""
        topic, resolved, grounded, helpful = truth

        def misfit(text: dict[str, Any]) -> tuple[bool, bool, float]:
            unfounded, quality = text["groundedness"] == "fail", min(text["relevance"], text["completeness"])
            wrong = text["metadata"]["topic"] != topic, (text["correctness"] == "pass") != resolved
            penalty = 3 if unfounded == grounded else 0
            return *wrong, penalty + abs(quality - float(helpful)) // 2

        if truth not in self.fitting:
            least = min(map(misfit, self.texts))
            self.fitting[truth] = [text for text in self.texts if misfit(text) == least]
        # One draw, however many fit, so that an edit to a text does not change the rest of the simulation.
        return self.fitting[truth][int(self.chance.random() * len(self.fitting[truth]))]

    def _scores(self, case: _Case, age: int) -> list[scores.NewScore]:
        records, when = [], self._moment(age)
        for metric in (*self.metrics[:2], self.edited if age <= METRIC_EDIT else self.metrics[2]):
            votes = {
                judge.name: self._verdict(judge.name, metric.spec, case.truth[metric.name], age)
                for judge in self.judges
            }
            decided = juries.without_quorum(self.jury.spec, metric.spec, votes)
            decided = decided or juries.combine(self.jury.spec.strategy_for(metric.spec), metric.spec, votes)
            raters: list[tuple[Rater, Verdict]] = [(judge, votes[judge.name]) for judge in self.judges]
            for rater, verdict in (*raters, (self.jury, decided)):
                records.append(
                    scores.record(
                        case.stored, metric, rater, "AB", verdict, pending_trigger="simulated", scored_at=when
                    )
                )
        return records

    def _verdict(self, judge: str, metric: Metric, truth: Value, age: int) -> Verdict:
        if self.chance.random() < 0.004:
            return Verdict.failed("timeout", "A simulated timeout.")
        value = self._noisy(metric, truth, _ERRORS[judge])
        if (
            metric.name == GROUNDED.name
            and age <= JUDGE_CHANGE
            and judge != "sim-judge-c"
            and self.chance.random() < 0.22
        ):
            value = False
        if metric.name == HELPFUL.name and age <= METRIC_EDIT and self.chance.random() < 0.5:
            value = max(float(value) - 1, 1.0)
        return Verdict("ok", value, "A simulated verdict; no model was asked.")

    def _noisy(self, metric: Metric, truth: Value, error: float) -> Value:
        if metric.type == "boolean":
            return truth != (self.chance.random() < error)
        return min(
            max(float(truth) + self.chance.choices((-1, 0, 1), (2 * error, 1 - 4 * error, 2 * error))[0], 1.0),
            5.0,
        )

    def _audit(self, traffic: Dataset, cases: list[_Case]) -> None:
        """Each week has its labelled sample, but for a part of the last one, which is left for the visitor."""
        by_week: dict[Period, list[_Case]] = {}
        for case in cases:
            assert case.stored.item.created_at
            by_week.setdefault(Period.week_of(case.stored.item.created_at.astimezone(zone()).date()), []).append(case)
        for week, population in by_week.items():
            drawn = self.chance.sample(population, min(WEEKLY_AUDIT, len(population)))
            draw_id, chance = (
                audits.add_draw(traffic.id, week, len(population), None),
                len(drawn) / len(population),
            )
            labelled = drawn[:-6] if week.last >= self._day(1) else drawn
            for metric in (*self.metrics[:2], self.edited):
                review_queue.add(
                    [
                        review_queue.NewTask(
                            dataset_id=traffic.id,
                            item_id=case.stored.id,
                            metric_id=metric.id,
                            lane="audit",
                            draw_id=draw_id,
                            chance=chance,
                            reviewers=1,
                        )
                        for case in drawn
                    ]
                )
                given = [(case, self._noisy(metric.spec, case.truth[metric.name], 0.02)) for case in labelled]
                reviews.add(
                    [
                        reviews.record(
                            case.stored, metric, "simulated reviewer", value, by_model=True, lane="audit", chance=chance
                        )
                        for case, value in given
                    ]
                )
