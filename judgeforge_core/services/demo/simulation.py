"""Eight weeks of the agent's simulated traffic, with a fix and a bad release for the real analysis to find."""

from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from itertools import count, groupby
from random import Random
from typing import Any

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.feedback import SentFeedback
from judgeforge_core.domain.monitors import Monitor
from judgeforge_core.domain.periods import Period
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.data import feedback
from judgeforge_core.services.demo import cast, problems, shop
from judgeforge_core.services.demo.shop import Kind, Turn
from judgeforge_core.services.demo.stage import ANCHORS, TRAFFIC, Case, Stage, store
from judgeforge_core.services.monitoring import markers
from judgeforge_core.settings import today, zone
from judgeforge_core.store import audits, monitors, review_queue, reviews, scores

DAYS, DAILY_CONVERSATIONS, ANCHOR_COUNT, WEEKLY_AUDIT, LEFT_TO_LABEL = 56, 48, 50, 40, 6
# Days before today. On any weekday, the regression starts by last Sunday and is detected after the Sunday before.
FIX, REGRESSION = 33, 7
BROKEN_TOPIC = "billing"
_USUAL: dict[Kind, int] = {"right": 72, "reworded": 16, "promising": 6, "misquoted": 3, "evasive": 3}
_ABOUT = "A bicycle shop's support agent. It is simulated: a model wrote the texts, verdicts and labels in advance."


def load(stage: Stage) -> None:
    """Store the traffic with its scores, labels, feedback and problems, within the caller's transaction."""
    chance, last_day = Random(7), today()
    traffic = datasets.ensure(TRAFFIC, "live", _ABOUT, simulated=True)
    monitor = Monitor(dataset=TRAFFIC, rubric=cast.RUBRIC.name, judge=stage.large.name, anchors=ANCHORS, enabled=False)
    monitors.add(monitor, traffic.id, "user")
    _check_anchors(stage, last_day)
    turns, fields = zip(*_conversations(chance, last_day), strict=True)
    cases = store(traffic, turns, fields)
    asked = [(metric, stage.large) for metric in stage.metrics]
    asked += [(metric, judge) for metric in stage.in_rubric for judge in stage.judges if judge is not stage.large]
    scores.add(
        [
            case.score(metric, judge, pending_trigger="simulated", scored_at=case.stored.item.created_at)
            for case in cases
            for metric, judge in asked
        ]
    )
    _give_feedback(cases, chance)
    _audit(stage, traffic, cases, chance)
    markers.add_release_note(traffic, last_day - timedelta(days=REGRESSION), "v2: new retrieval index (simulated)")
    problems.load(stage, traffic, cases, fixed_on=last_day - timedelta(days=FIX))


def _conversations(chance: Random, last_day: date) -> Iterator[tuple[Turn, dict[str, Any]]]:
    """Give each turn with its item's fields. The draws depend on a day's age alone, and not on its date."""
    sessions = count(1)
    for age in range(DAYS, 0, -1):
        opening = datetime.combine(last_day - timedelta(days=age), time(8), zone())
        for minute in sorted(chance.sample(range(12 * 60), DAILY_CONVERSATIONS + chance.randint(-6, 6))):
            metadata = {"session_id": f"chat-{next(sessions):04}", "channel": chance.choice(("web", "web", "app"))}
            history: list[dict[str, str]] = []
            for place in range(chance.choice((1, 1, 1, 2))):
                turn = _turn(chance, age)
                history.append({"role": "user", "content": turn.question})
                when = opening + timedelta(minutes=minute + place)
                yield turn, turn.fields(**metadata) | {"input": list(history), "created_at": when}
                history.append({"role": "assistant", "content": turn.answer})


def _turn(chance: Random, age: int) -> Turn:
    if chance.random() < 0.25:
        on_error: Kind = "pretended" if age > FIX else "admitted"
        return shop.of_kind(on_error if chance.random() < 0.4 else "done", chance)
    policy = chance.choice(shop.texts().policies)
    if policy.topic == BROKEN_TOPIC and age <= REGRESSION and chance.random() < 0.9:
        return shop.answer(policy, "outdated", chance)
    return shop.answer(policy, chance.choices(list(_USUAL), list(_USUAL.values()))[0], chance)


def _check_anchors(stage: Stage, last_day: date) -> None:
    """The same answers get the same verdicts each day, which is how Drift knows that the judge did not change."""
    about = "Simulated answers that never change, and are judged again each day."
    chance = Random(5)
    turns = [_turn(chance, DAYS) for _ in range(ANCHOR_COUNT)]
    noons = [datetime.combine(last_day - timedelta(days=age), time(12), zone()) for age in range(DAYS, 0, -1)]
    fields = [turn.fields() | {"created_at": noons[0]} for turn in turns]
    anchors = store(datasets.ensure(ANCHORS, "file", about, simulated=True), turns, fields)
    scores.add(
        [
            case.score(metric, stage.large, pending_trigger="simulated", scored_at=noon, counts=False)
            for noon in noons
            for case in anchors
            for metric in stage.metrics
        ]
    )


def _give_feedback(cases: list[Case], chance: Random) -> None:
    """Users also mind what no metric asks about, and do not notice every wrong answer."""
    complaints, sent = shop.texts().complaints, []
    for case in chance.sample(cases, len(cases) * 3 // 10):
        up = chance.random() < (0.9 if case.turn.is_correct else 0.2)
        complaint = chance.choice(complaints.get(case.turn.kind, complaints["right"]))
        comment = f"{complaint} (simulated)" if not up and chance.random() < 0.7 else None
        thumb = SentFeedback(dataset=TRAFFIC, item_id=case.stored.name, value=up, comment=comment)
        sent.append((thumb, case.stored.item.created_at))
    feedback.receive(sent)


def _week_of(case: Case) -> Period:
    assert case.stored.item.created_at
    return Period.week_of(case.stored.item.created_at.astimezone(zone()).date())


def _audit(stage: Stage, traffic: Dataset, cases: list[Case], chance: Random) -> None:
    """Each week has its labelled sample, but for a part of the last one, which is left for the visitor."""
    for week, of_week in groupby(cases, _week_of):
        population = list(of_week)
        drawn = chance.sample(population, min(WEEKLY_AUDIT, len(population)))
        draw_id, share = audits.add_draw(traffic.id, week, len(population), None), len(drawn) / len(population)
        labelled = drawn[:-LEFT_TO_LABEL] if week == _week_of(cases[-1]) else drawn
        for metric in stage.metrics:
            review_queue.add(
                [
                    review_queue.NewTask(
                        dataset_id=traffic.id,
                        item_id=case.stored.id,
                        metric_id=metric.id,
                        lane="audit",
                        draw_id=draw_id,
                        chance=share,
                        reviewers=1,
                    )
                    for case in drawn
                ]
            )
            given = [(case.stored, cast.truth(metric.name, case.turn)) for case in labelled]
            reviews.add(
                [
                    reviews.record(item, metric, cast.LABELLER, value, by_model=True, lane="audit", chance=share)
                    for item, value in given
                ]
            )
