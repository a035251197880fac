"""Keep a problem's metric, its labels and its place on a monitor in step. Callers have `held` the problem."""

import hashlib
import re
from dataclasses import dataclass, replace
from itertools import count

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.monitors import StoredMonitor
from judgeforge_core.domain.problems import Problem
from judgeforge_core.domain.runs import Plan
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.services.catalog import authors, datasets
from judgeforge_core.services.catalog.versions import Versions
from judgeforge_core.services.monitoring.problems.sentences import tracking as sentences
from judgeforge_core.services.runs import monitors, runs
from judgeforge_core.services.setup import definitions
from judgeforge_core.store import definitions as definition_store
from judgeforge_core.store import items, problems, reviews, tracking
from judgeforge_core.store import monitors as monitor_store
from judgeforge_core.store import runs as run_store
from judgeforge_core.store.selection import of_revisions
from judgeforge_core.store.tracking import Alike, Link

NO_NAME = "anonymous"
MOST_EXAMPLES = 500  # that are judged for the scorecard


@dataclass(frozen=True)
class Watch:
    """The monitor that judges a problem, and its plan for that metric alone."""

    monitor: StoredMonitor
    plan: Plan

    @property
    def alike(self) -> Alike:
        return Alike(*Versions().alike(self.plan.metrics[0], self.plan.deciders[0]))

    @property
    def examples_key(self) -> str:
        return f"examples:{self.monitor.id}:{hashlib.sha256(repr(self.plan.pins()).encode()).hexdigest()[:20]}"


def watch_of(dataset: Dataset, problem: Problem) -> Watch | None:
    """None unless the problem is tracked, by a monitor that is switched on and can judge its metric."""
    link = tracking.link_of(problem.id) if problem.metric_id else None
    for monitor, plan in monitors.working(dataset) if link else ():
        metric = next((each for each in plan.metrics if each.id == problem.metric_id), None)
        if link and monitor.id == link.monitor_id and metric and metric.spec.type == "boolean":
            return Watch(monitor, alone(plan, metric))
    return None


def alone(plan: Plan, metric: Versioned[Metric]) -> Plan:
    return replace(plan, metrics=(metric,), rubric=None, unjudged=())


def metric_of(problem: Problem) -> Versioned[Metric] | None:
    """Find the metric that tracks it, or once did."""
    link = tracking.link_of(problem.id)
    return definition_store.by_id(Metric, link.metric_id) if link else None


def wanted(problem: Problem) -> Metric:
    """Word its metric. Instructions that someone improved stay for as long as the definition does."""
    earlier = metric_of(problem)
    if earlier and earlier.spec.type == "boolean" and not _was_redefined_untracked(problem):
        return earlier.spec
    return Metric.parse(
        name=earlier.name if earlier else _free_name(problem),
        type="boolean",
        higher_is_better=False,
        sees_all=True,
        judge_instructions=sentences.instructions(problem),
        explanation=sentences.explanation(problem),
    )


def reword(problem: Problem) -> None:
    """Give a tracked problem's metric a new version, after its definition was edited."""
    if problem.metric_id and (metric := metric_of(problem)) and not metric.archived:
        texts = {"judge_instructions": sentences.instructions(problem), "explanation": sentences.explanation(problem)}
        definitions.save_alone(metric.spec.changed(**texts))


def stop(problem: Problem, author: str) -> None:
    """Take it off its monitor, with the calls that wait. Its metric, scores and labels stay."""
    if not (problem.metric_id and (link := tracking.link_of(problem.id))):
        return
    tracking.drop_waiting_work(problem.dataset_id, link)
    tracking.set_link(problem.id, Link(link.metric_id, None))
    remove_idle_monitors(problem.dataset_id)
    problems.set_metric(problem.id, None)
    problems.add_entry(problem.id, "untracked", authors.signed(author))


def remove_idle_monitors(dataset_id: int) -> None:
    for monitor in monitor_store.every(dataset_id):
        if not (monitor.spec.rubric or monitor.tracked):
            monitors.remove(monitor)


def follow_labels(problem: Problem, *, again: bool = False) -> None:
    """Make people's words on a tracked problem its metric's labels, and have its judge score those answers.

    With `again`, it queues them even if no word is new.
    """
    metric = metric_of(problem) if problem.metric_id else None
    if not metric or metric.spec.type != "boolean":
        return
    said, written = tracking.words(problem.dataset_id, problem.id), tracking.labelled(problem.id)
    gone, new = sorted(set(written) - set(said)), sorted(set(said) - set(written))
    dataset = datasets.by_id(problem.dataset_id)
    watch = None if dataset.simulated else watch_of(dataset, problem)
    if not (gone or new or again) and (not watch or run_store.with_key(watch.examples_key)):
        return
    seen = items.by_id({each.item_pk for each in (*said, *gone)})
    reviews.add([reviews.record(seen[each.item_pk], metric, each.author or NO_NAME, None) for each in gone])
    reviews.add([reviews.record(seen[each.item_pk], metric, each.author or NO_NAME, each.belongs) for each in new])
    tracking.note_labels(problem.id, gone, new)
    if watch and said:
        judge_examples(dataset, watch, [seen[each.item_pk].revision_id for each in said[:MOST_EXAMPLES]])


def judge_examples(dataset: Dataset, watch: Watch, revision_ids: list[int]) -> None:
    """They are no random sample. As an experiment, their scores are in a scorecard and in no rate."""
    title = sentences.examples_title(watch.plan.title)
    run_id = run_store.create(
        dataset.id, "experiment", watch.plan, title=title, monitor_id=watch.monitor.id, once_key=watch.examples_key
    )
    if not runs.get(run_id).cancelled:
        runs.queue(dataset, run_id, watch.plan, of_revisions(revision_ids), "experiment")


def _was_redefined_untracked(problem: Problem) -> bool:
    history = problems.entries(problem.id)
    last = next((each.kind for each in reversed(history) if each.kind in ("redefined", "tracked", "untracked")), None)
    return not problem.metric_id and last == "redefined"


def _free_name(problem: Problem) -> str:
    stem = re.sub(r"[\s/\\@,;:=\"'`*<>\[\]()#?&]+", "_", problem.name.lower()).strip("_.")[:60] or "problem"
    names = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
    return next(name for name in names if not definition_store.find(Metric, name))
