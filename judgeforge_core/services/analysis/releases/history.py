"""The versions of a bot that answered one golden set's questions, and how each did."""

import math
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import lru_cache

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.levels import Level, Tally
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.pairing import Answer, mean_value, pair_for
from judgeforge_core.domain.raters import Rater
from judgeforge_core.domain.runs import Run
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.services.analysis import item_units
from judgeforge_core.services.analysis.levels import level_by_unit
from judgeforge_core.services.analysis.releases import paired_scores
from judgeforge_core.services.analysis.releases.release import MOST_ITEMS, Release
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.catalog.versions import Versions
from judgeforge_core.store import answers, bot_versions, runs

RUNS_LOOKED_AT = 300
MOST_VERSIONS = 50
MOST_KEPT = 100_000  # answers in memory while one history is drawn
LARGEST_RUN = 20  # times the size of the set; a larger run is of something else
SMALL_RUN = 2000  # items, which are read whatever the size of the set


@dataclass(frozen=True, kw_only=True)
class Result:
    """How one run did on the set's questions."""

    answers: int  # equal where two runs judged the same answers to them
    arrived: int  # the number of their newest revision
    level: Level
    missing: int  # questions that the bot failed to answer, which count as the worst
    judge_errors: int
    left_out: int  # the other questions without a value: not asked, skipped or not judged yet


@dataclass(frozen=True, kw_only=True)
class Version:
    release: Release
    run: Run
    since: datetime  # when these answers were first judged
    result: Result
    signature: str  # equal where judge and metric asked the same


@dataclass(frozen=True)
class _Asked:
    run: Run
    metric: Versioned[Metric]
    rater: Rater

    def state(self) -> tuple[object, ...]:
        """Give a key that changes whenever the results do."""
        return (self.run.id, self.run.created_at, self.metric.id, self.rater.id, bot_versions.stamp(self.run.id))


@dataclass
class _Known:
    """What was found out about runs for one set. A run's answers never change, and reading them takes the time."""

    related: dict[tuple[int, datetime], bool] = field(default_factory=dict)
    results: dict[tuple[object, ...], Result | None] = field(default_factory=dict)


@lru_cache(maxsize=32)
def _known_of(dataset: Dataset, revisions: int) -> _Known:
    return _Known()


class History:
    def __init__(self, dataset: Dataset) -> None:
        own = Release(dataset).answers()
        revisions = [answer.revision_id for answer in own]
        self._dataset, self._questions, self._known = dataset, own, _known_of(dataset, hash(tuple(revisions)))
        self._units = dict(zip(revisions, item_units.of_items(revisions).numbers.tolist(), strict=True))
        self._read: dict[int, list[Answer]] = {}
        found = runs.by_id(bot_versions.runs_of_versions(RUNS_LOOKED_AT)).values()
        self._runs = sorted(filter(self._is_related, found), key=lambda run: -run.id)

    def scorers(self) -> dict[str, list[str]]:
        """List, by metric, the judges that have scored a version. The latest run's come first."""
        found: dict[str, dict[str, None]] = {}
        for run in self._runs:
            for judge, metrics in Release(self._dataset, run=run).scorers().items():
                for metric in metrics:
                    found.setdefault(metric, {})[judge] = None
        return {metric: list(judges) for metric, judges in found.items()}

    def versions(self, metric: str, judge: str) -> list[Version]:
        """List one version for each distinct set of answers, in the order they arrived, on the metric's latest scale.

        Of several runs on the same answers the latest counts, unless an earlier one got further.
        """
        known, scale = Versions(), None
        found: dict[int, Version] = {}
        arrived: dict[int, int] = {}
        for run in self._runs:
            asked = _asked(run, metric, judge)
            if not asked or scale not in (None, asked.metric.schema_version):
                continue
            result = self._result(asked)
            if not result:
                continue
            scale, later = asked.metric.schema_version, found.get(result.answers)
            arrived[result.answers] = min(result.arrived, arrived.get(result.answers, result.arrived))
            if later and later.result.left_out <= result.left_out:
                found[result.answers] = replace(later, since=run.created_at)
            elif later or len(found) < MOST_VERSIONS:
                signature = known.signature(asked.metric, asked.rater)
                found[result.answers] = Version(
                    release=Release.of_run(run), run=run, since=run.created_at, result=result, signature=signature
                )
        return sorted(found.values(), key=lambda version: (arrived[version.result.answers], version.run.id))

    def _is_related(self, run: Run) -> bool:
        key = (run.id, run.created_at)
        if key not in self._known.related:
            self._known.related[key] = self._may_be_a_version(run) and self._shares_questions(run)
        return self._known.related[key]

    def _may_be_a_version(self, run: Run) -> bool:
        plan, size = run.plan, len(self._questions)
        calls_an_item = len(plan.metrics) * (len(plan.judges) + 1)
        most = min(max(LARGEST_RUN * size, SMALL_RUN), MOST_ITEMS) * calls_an_item
        return any(metric.spec.has_direction for metric in plan.metrics) and bot_versions.calls_in(run.id, most) < most

    def _answers(self, run: Run) -> list[Answer]:
        return self._read[run.id] if run.id in self._read else answers.of_run(run.id)

    def _shares_questions(self, run: Run) -> bool:
        asked, given = {answer.input for answer in self._questions}, answers.of_run(run.id)
        shares = any(answer.input in asked for answer in given)
        if shares and sum(map(len, self._read.values())) < MOST_KEPT:
            self._read[run.id] = given
        return shares

    def _result(self, asked: _Asked) -> Result | None:
        state = asked.state()
        if state not in self._known.results:
            self._known.results[state] = self._measure(asked)
        return self._known.results[state]

    def _measure(self, asked: _Asked) -> Result | None:
        """None for a run that answered under half of the questions, or has no verdict on most of its answers."""
        metric, given = asked.metric.spec, self._answers(asked.run)
        pairs = pair_for(metric.scope, self._questions, given)
        size = sum(metric.scope == "turn" or answer.is_last_turn for answer in self._questions)
        if sum(len(pair.before) for pair in pairs) <= size / 2:
            return None
        scores = {each.item_pk: each for each in bot_versions.values(asked.run.id, asked.metric.id, asked.rater.id)}
        goodness = paired_scores.goodness(given, metric, {item_pk: each.value for item_pk, each in scores.items()})
        worst, best = metric.worst_number, max(metric.min, metric.max, key=metric.goodness)
        numbers, units, errors = [], [], 0
        for pair in pairs:
            if not math.isnan(share := mean_value(pair.after, goodness)):
                numbers.append(worst + share * (best - worst))
                units.append(self._units[pair.before[0].revision_id])
            elif any(each.item_pk in scores and scores[each.item_pk].failed for each in pair.after):
                errors += 1
        waiting = sum(all(each.item_pk not in scores for each in pair.after) for pair in pairs)
        if not numbers or waiting + errors > len(pairs) / 2:
            return None
        tally = Tally(n=len(numbers), total=sum(numbers), squares=sum(number**2 for number in numbers), failed=errors)
        counted = [answer for pair in pairs for answer in pair.after]
        return Result(
            answers=hash(tuple(sorted(f"{each.input} {each.output} {each.context} {each.steps}" for each in counted))),
            arrived=max(each.revision_id for each in counted),
            level=level_by_unit(metric, tally, item_units.worth(numbers, units)),
            missing=sum(each.output is None for each in counted) if metric.scope == "turn" else 0,
            judge_errors=errors,
            left_out=size - len(numbers) - errors,
        )


def is_a_set(dataset: Dataset) -> bool:
    """Tell a fixed set of questions from traffic, or from a log that is too large to be one."""
    return dataset.kind != "live" and datasets.size(dataset, MOST_ITEMS + 1) <= MOST_ITEMS


def _asked(run: Run, metric: str, judge: str) -> _Asked | None:
    wanted = next((each for each in run.plan.metrics if each.name == metric and each.spec.has_direction), None)
    rater = next((each for each in run.plan.scorers if each.name == judge), None)
    return _Asked(run, wanted, rater) if wanted and rater else None
