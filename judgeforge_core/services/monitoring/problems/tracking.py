"""Track a problem: make it a yes/no metric on its bot's monitor, and judge enough answers to tell its rate."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from judgeforge_core.domain.costs import CostEstimate
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.errors import ConflictError, InputError
from judgeforge_core.domain.fixes import BEFORE_DAYS, Gap, Stretch
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.monitors import Monitor, StoredMonitor
from judgeforge_core.domain.problems import Problem
from judgeforge_core.domain.raters import is_jury
from judgeforge_core.domain.runs import Plan
from judgeforge_core.domain.selection import Selection
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.domain.text import name_key, shorten
from judgeforge_core.services import access
from judgeforge_core.services.catalog import authors
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.catalog.versions import Versions
from judgeforge_core.services.monitoring.problems import board, tracked_metric
from judgeforge_core.services.monitoring.problems.sentences import tracking as sentences
from judgeforge_core.services.runs import monitors, runs
from judgeforge_core.services.runs.costs import expected_cost_of_chosen
from judgeforge_core.services.setup import definitions
from judgeforge_core.store import fixes, items, problems, tracking
from judgeforge_core.store import monitors as monitor_store
from judgeforge_core.store import runs as run_store
from judgeforge_core.store.postgres import db
from judgeforge_core.store.selection import Chosen, choose, of_revisions
from judgeforge_core.store.tracking import Alike, Link

SAMPLE = 500  # answers on each side of a fix


@dataclass(frozen=True, kw_only=True)
class Offer:
    """What tracking would do now. For a problem that is tracked, it is what is missing."""

    plan: Plan
    monitor: Monitor
    stored: StoredMonitor | None  # None if the monitor would be made
    sample: list[int]  # of revisions
    gaps: list[Gap]  # that the sample fills
    cost: CostEstimate  # of the sample, and of the answers that people labelled


@dataclass(frozen=True, kw_only=True)
class Tracked:
    metric: str
    judge: str
    monitor: str
    labels: int
    waiting: int  # answers of its samples
    waiting_new: int  # answers that came since
    scorecard_run: int | None


def state(dataset: Dataset, problem: Problem) -> Tracked | None:
    """None unless a monitor judges the problem."""
    watch = tracked_metric.watch_of(dataset, problem)
    if not watch:
        return None
    return Tracked(
        metric=watch.plan.metrics[0].name,
        judge=watch.plan.deciders[0].name,
        monitor=watch.monitor.spec.title,
        labels=len(tracking.labelled(problem.id)),
        waiting=tracking.waiting(dataset.id, watch.plan.metrics[0].version_id),
        waiting_new=tracking.waiting_new(watch.monitor.id, watch.alike.metrics),
        scorecard_run=run_store.with_key(watch.examples_key),
    )


def is_catching_up(dataset: Dataset, problem: Problem) -> bool:
    """Tell whether earlier answers are queued for its judge."""
    found = state(dataset, problem)
    return bool(found and found.waiting)


def judges_to_choose(dataset: Dataset, problem: Problem) -> list[str] | None:
    """List the judges and juries that can read a definition. None if the bot's monitor has one already."""
    if _monitor_for(dataset, problem):
        return None
    catalog = Catalog()
    models = {judge.name for judge in catalog.model_judges()}
    return [each.name for each in catalog.raters() if models & set(each.spec.judges if is_jury(each) else [each.name])]


def offer(dataset: Dataset, problem: Problem, judge: str | None = None) -> Offer:
    """Work out what `track` would judge, and the cost. It stores nothing."""
    if problem.status == "dismissed":
        raise InputError(f"'{problem.name}' is dismissed. Open it again to track it.")
    spec, earlier = tracked_metric.wanted(problem), tracked_metric.metric_of(problem)
    is_stored = earlier is not None and earlier.spec == spec
    metric = earlier if earlier and is_stored else Versioned(0, 0, 1, 1, spec, "", datetime.now(UTC), False)
    stored, plan = _monitor_for(dataset, problem) or (None, _plan_by(judge, metric))
    plan = tracked_metric.alone(plan, metric)
    runs.refuse_paying_for_simulation(dataset, plan)
    if judge and name_key(judge) != name_key(plan.deciders[0].name):
        raise InputError(f"The monitor of '{dataset.name}' is judged by '{plan.deciders[0].name}'. Name no judge.")
    monitor = stored.spec if stored else _new_monitor(dataset, plan)
    alike = Alike(*Versions().alike(metric, plan.deciders[0])) if is_stored else Alike([], [])
    drawn = _samples(dataset, problem, monitor, alike)
    sample = sorted({each for revisions in drawn.values() for each in revisions})
    is_watched = tracked_metric.watch_of(dataset, problem) is not None
    said = [] if is_watched else tracking.words(dataset.id, problem.id)[: tracked_metric.MOST_EXAMPLES]
    examples = [each.revision_id for each in items.by_id(word.item_pk for word in said).values()]
    # An answer that is in both may be asked about twice at once.
    sampled, labelled = (expected_cost_of_chosen(of_revisions(each), plan) for each in (sample, examples))
    cost = replace(sampled + labelled, items=len({*sample, *examples}))
    return Offer(plan=plan, monitor=monitor, stored=stored, sample=sample, gaps=list(drawn), cost=cost)


@access.needs("edit")
def track(dataset: Dataset, problem: Problem, author: str, judge: str | None = None) -> Problem:
    """Track it, or judge what a tracked one lacks. `judge` is for a bot whose monitor has no model judge."""
    with board.held(problem) as now:
        db.lock("definitions")
        db.lock("monitors")
        offered = offer(dataset, now, judge)
        metric = definitions.save_alone(offered.plan.metrics[0].spec).stored
        monitor = offered.stored or _add_monitor(dataset, offered.monitor)
        tracking.set_link(now.id, Link(metric.id, monitor.id))
        tracked_metric.remove_idle_monitors(dataset.id)
        if now.metric_id != metric.id:
            problems.set_metric(now.id, metric.id)
            problems.add_entry(now.id, "tracked", authors.signed(author), metric.name)
        plan, tracked = tracked_metric.alone(offered.plan, metric), replace(now, metric_id=metric.id)
        if offered.sample:
            run_id = run_store.create(dataset.id, "requeue", plan, title=sentences.sample_title(plan.title))
            runs.queue(dataset, run_id, plan, of_revisions(offered.sample), "backfill")
        tracked_metric.follow_labels(tracked, again=True)
        if now.metric_id != metric.id or offered.sample:
            access.log("edit", "Started tracking a problem", board.as_logged(now))
        return tracked


@access.needs("edit")
def untrack(problem: Problem, author: str) -> None:
    with board.held(problem) as now:
        tracked_metric.stop(now, author)
        if now.metric_id:
            access.log("edit", "Stopped tracking a problem", board.as_logged(now))


def answers(dataset: Dataset, monitor: Monitor, since: datetime, until: datetime | None = None) -> Chosen:
    """Choose the answers of a stretch of time that pass the monitor's filter."""
    return choose(dataset.id, Selection(since=since, until=until, tags=tuple(monitor.tags)))


def start_of_before(dataset: Dataset, until: datetime) -> datetime:
    """The weeks before a moment end with their last answer, since a file may be old."""
    return (tracking.newest(dataset.id, until) or until) - timedelta(days=BEFORE_DAYS)


def _samples(dataset: Dataset, problem: Problem, monitor: Monitor, alike: Alike) -> dict[Gap, list[int]]:
    """Draw from each side of the latest fix that has too few answers judged, and from files imported since."""
    now = datetime.now(UTC)
    shipped = [fix.shipped_at for fix in fixes.every(dataset.id) if fix.problem_id == problem.id]
    cut = shipped[-1] if shipped else now
    sides: list[tuple[Stretch, datetime, datetime | None]] = [
        ("before" if shipped else "recent", start_of_before(dataset, cut), cut)
    ]
    if shipped:
        sides.append(("since", cut, None))
    drawn: dict[Gap, list[int]] = {}
    for side, since, until in sides:
        # Half will do, so that the few answers which come and go each day ask for nothing.
        if (judged := tracking.count_judged(dataset.id, alike, since, until, SAMPLE // 2)) < SAMPLE // 2:
            drawn[Gap(side, judged)] = tracking.draw(answers(dataset, monitor, since, until), SAMPLE)
    if shipped and not any(drawn.values()):
        drawn[Gap("imported", 0)] = tracking.draw(tracking.imported(answers(dataset, monitor, cut)), SAMPLE)
    return {gap: missing for gap, revisions in drawn.items() if (missing := tracking.uncovered(revisions, alike))}


def _monitor_for(dataset: Dataset, problem: Problem) -> tuple[StoredMonitor, Plan] | None:
    """Pick the monitor that has it, else the one with a model that sees most of the traffic."""
    link = tracking.link_of(problem.id)
    able = [
        (monitor, plan)
        for monitor, plan in monitors.working(dataset)
        if monitor.spec.sample and any(judge.spec.makes_calls for judge in plan.judges)
    ]

    def rank(each: tuple[StoredMonitor, Plan]) -> tuple[bool, bool, float]:
        return (link is not None and each[0].id == link.monitor_id, not each[0].spec.where, each[0].spec.sample)

    return max(able, key=rank, default=None)


def _plan_by(judge: str | None, metric: Versioned[Metric]) -> Plan:
    if not judge:
        raise InputError("No monitor with a model judges this dataset. Name a judge for the problem.")
    plan = Catalog().plan_of_metrics([judge], (metric,))
    if not any(each.spec.makes_calls for each in plan.judges):
        raise InputError(f"'{judge}' only checks a rule, and cannot read a problem's definition. Name a model.")
    return plan


def _new_monitor(dataset: Dataset, plan: Plan) -> Monitor:
    rater = {"jury" if plan.jury else "judge": plan.deciders[0].name}
    return Monitor.parse(dataset=dataset.name, rubric=None, audit_size=0, **rater)


def _add_monitor(dataset: Dataset, spec: Monitor) -> StoredMonitor:
    """One of that name may be there already, unable to work while its only metric was archived."""
    monitor_store.add(spec, dataset.id, "user")
    found = monitors.get(spec.title)
    if found.dataset_id != dataset.id or not (found.spec.enabled and found.spec.sample):
        raise ConflictError(f"The monitor '{shorten(spec.title)}' judges nothing. Switch it on under Monitors first.")
    return found
