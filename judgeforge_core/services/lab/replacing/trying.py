"""Run a candidate on a sample of a monitor's traffic and on a golden set, with the cost first."""

from dataclasses import dataclass, replace
from datetime import datetime
from itertools import groupby, product

from judgeforge_core import wording
from judgeforge_core.domain.costs import CostEstimate
from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.errors import ConflictError, InputError
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.monitors import StoredMonitor
from judgeforge_core.domain.replacements import TrialRequest
from judgeforge_core.domain.runs import Plan
from judgeforge_core.domain.selection import ALL, Selection
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.judging.providers.keys import address
from judgeforge_core.services import access
from judgeforge_core.services.analysis import load_ratings
from judgeforge_core.services.analysis.score_columns import Source
from judgeforge_core.services.catalog import datasets
from judgeforge_core.services.catalog.versions import Versions
from judgeforge_core.services.lab.replacing import trials
from judgeforge_core.services.lab.replacing.trials import Trial
from judgeforge_core.services.runs import monitors, runs
from judgeforge_core.services.runs.costs import expected_cost, expected_cost_of_chosen
from judgeforge_core.services.runs.requests import calls_of
from judgeforge_core.services.setup import connections
from judgeforge_core.settings import environment
from judgeforge_core.store import monitors as monitor_store
from judgeforge_core.store import replacements
from judgeforge_core.store.postgres import db
from judgeforge_core.store.queue import judge_states
from judgeforge_core.store.replacements import Drawable
from judgeforge_core.store.selection import choose, of_revisions


@dataclass(frozen=True, kw_only=True)
class _Work:
    old: Plan
    new: Plan
    begun: Trial | None  # the same trial, which goes on
    drawn: list[Drawable]  # for its sample, beyond what it has
    golden: Dataset | None
    on_golden: list[tuple[Plan, Selection]]  # what either judge lacks there


def golden_sets(monitor: StoredMonitor) -> list[Dataset]:
    """List the golden sets with labels on its metrics: that of its anchors, then the newest first."""
    names = {metric.name for metric in monitors.plan_of(monitor).metrics}
    simulated = datasets.by_id(monitor.dataset_id).simulated
    golden = [each for each in datasets.listing() if each.kind == "golden" and each.simulated == simulated]
    labelled = [each for each in golden if names & load_ratings.labelled_metrics(each).keys()]
    return sorted(labelled, key=lambda each: (each.name != monitor.spec.anchors, -each.id))


def cost(monitor: StoredMonitor, wanted: TrialRequest) -> CostEstimate:
    """Work out what `start` would spend."""
    work = _work(monitor, wanted)
    had = replacements.sample(work.begun.run.id).values() if work.begun else ()
    sample = expected_cost_of_chosen(of_revisions([*had, *(each.revision_id for each in work.drawn)]), work.new)
    if not work.golden:
        return sample
    golden = sum((expected_cost(work.golden, plan, lacking) for plan, lacking in work.on_golden), CostEstimate())
    return replace(sample + golden, items=sample.items + golden.items)


@access.needs("edit")
def start(monitor: StoredMonitor, wanted: TrialRequest) -> Trial:
    """Queue the trial, outside the daily budget. Asked for again, it goes on with what it lacks."""
    with db.transaction():
        db.lock(f"replacement:{monitor.id}")
        monitor = trials.monitor_now(monitor.id)
        work = _work(monitor, wanted)
        trial = work.begun or _begin(monitor, work)
        if work.begun:
            _add_to_sample(trial, work.drawn)
            runs.resume(trial.run)
            runs.retry_failures(trial.run)
        _queue_golden(trial, work)
        access.log("edit", f"Tried {trial.new.name} in the place of {trial.old.name}", monitor.spec.title)
    return trials.get(trial.id)


def cost_of_more(trial: Trial, items: int) -> CostEstimate:
    return expected_cost_of_chosen(of_revisions([each.revision_id for each in _more(trial, items)]), trial.run.plan)


@access.needs("edit")
def judge_more(trial: Trial, items: int, *, had: int | None = None) -> Trial:
    """Add about so many items to the sample, unless someone else has since it `had` that size."""
    with db.transaction():
        db.lock(f"replacement:{trial.monitor.id}")
        trial = trials.get(trial.id)
        if trial.stored.state == "switched":
            raise ConflictError(f"The monitor has been switched to {trial.new.name} already.")
        if reason := trials.stale_because(trial):
            raise ConflictError(f"{reason} Try the candidate again.")
        if had not in (None, len(replacements.sample(trial.run.id))):
            return trial
        if runs.status(trial.run, with_spend=False).progress.cancelled:
            raise ConflictError("The trial was cancelled before its end. Resume it first.")
        if not (drawn := _more(trial, items)):
            raise InputError(f"The sample holds all the recent items that {trial.old.name} has scored.")
        _add_to_sample(trial, drawn)
        runs.resume(trial.run)
        more = wording.count(len(drawn), "more item")
        access.log("edit", f"Tried {trial.new.name} on {more}", trial.monitor.spec.title)
    return trials.get(trial.id)


@access.needs("edit")
def copy_with_model(
    judge: Versioned[Judge], model: str, name: str = "", prices: tuple[float | None, float | None] = (None, None)
) -> Versioned[Judge]:
    """Save a copy of a judge and its key, with another model. The old model's prices and window stay behind."""
    if not (model := model.strip()):
        raise InputError("Name the other model.")
    spec = judge.spec.changed(
        name=name.strip() or model[:100],
        model=model,
        input_price=prices[0],
        output_price=prices[1],
        context_tokens=None,
    )
    at = address(spec, environment())
    kept = judge_states.headers(judge.id, at)
    headers = {header: kept[header.lower()] for header in spec.secret_headers if header.lower() in kept}
    return connections.save(spec, connections.Pasted(judge_states.key(judge.id, at) or "", headers), based_on=0).stored


def _work(monitor: StoredMonitor, wanted: TrialRequest) -> _Work:
    if monitor.origin == "jury":
        raise InputError("This monitor only holds the budget of the items that ask for its jury, so it has no trend.")
    old = monitors.plan_of(monitor)
    new = trials.candidate_plan(old, wanted.candidate)
    runs.refuse_paying_for_simulation(datasets.by_id(monitor.dataset_id), new)
    begun = trials.open_trial(monitor, new.deciders[0].name)
    if begun and not trials.stale_because(begun):
        drawn = _more(begun, wanted.items - len(replacements.sample(begun.run.id)))
    else:
        begun, drawn = None, _draw(_drawable(monitor, old, None), wanted.items)
        if not drawn:
            raise InputError(
                f"{old.deciders[0].name}, as it is now, has scored nothing of '{monitor.spec.dataset}' that can be "
                "judged again, so there is nothing to compare with. Change the judge in the monitor's settings."
            )
    golden = _golden(monitor, wanted.golden)
    on_golden = [lacking for plan in (new, old) if golden and (lacking := _lacking(golden, plan))]
    return _Work(old=old, new=new, begun=begun, drawn=drawn, golden=golden, on_golden=on_golden)


def _golden(monitor: StoredMonitor, wanted: str | bool) -> Dataset | None:
    if isinstance(wanted, bool):
        return next(iter(golden_sets(monitor)), None) if wanted else None
    golden = datasets.get(wanted)
    if golden not in golden_sets(monitor):
        raise InputError(f"'{golden.name}' is not a golden set with labels on one of this monitor's metrics.")
    return golden


def _lacking(golden: Dataset, plan: Plan) -> tuple[Plan, Selection] | None:
    """Find the labelled items that the judge has no value for, and those of the monitor's calls that they need."""
    labelled, rater = load_ratings.labelled_metrics(golden), plan.deciders[0]
    items: set[int] = set()
    lacking = set()
    for metric in (metric for metric in plan.metrics if metric.name in labelled):
        ratings = load_ratings.load(golden, metric, sources=[Source(rater.name, rater)])
        column = ratings.columns[-1]
        if rows := set(range(len(ratings.rows))) - (column.asked - column.failed):
            items |= {ratings.rows[row].item_pk for row in rows}
            lacking.add(metric.id)
    asked = {each.id for group, _ in calls_of(plan) if lacking & {m.id for m in group} for each in group}
    needed = replace(plan, metrics=tuple(m for m in plan.metrics if m.id in asked), rubric=None, unjudged=())
    return (needed, Selection(item_ids=tuple(sorted(items)))) if items else None


def _begin(monitor: StoredMonitor, work: _Work) -> Trial:
    new = work.new.deciders[0]
    run = runs.launch(
        datasets.by_id(monitor.dataset_id),
        work.new,
        purpose="trial",
        trigger="experiment",
        title=f"{new.name} in the place of {work.old.deciders[0].name}",
        revisions=[each.revision_id for each in work.drawn],
    )
    until = max(each.created_at for each in _drawable(monitor, work.old, None))
    return trials.get(replacements.add(monitor.id, work.old, new.id, run.id, until))


def _queue_golden(trial: Trial, work: _Work) -> None:
    golden_id, earlier = work.golden.id if work.golden else None, trial.runs[1:]
    if golden_id == trial.stored.golden_id and (not work.on_golden or any(map(runs.unfinished_judges, earlier))):
        return
    for run in earlier:
        runs.cancel(run)
    started, versions = [], Versions()
    for plan, lacking in work.on_golden:
        assert work.golden
        # What a pinned version says must not become the current scores of the version in use.
        is_past = any(versions.is_outdated(metric, plan.deciders[0]) for metric in plan.metrics)
        if choose(work.golden.id, lacking).with_text().count(1):
            started.append(runs.launch(work.golden, plan, lacking, purpose="trial" if is_past else "golden").id)
    replacements.set_golden(trial.id, golden_id, started)


def _add_to_sample(trial: Trial, drawn: list[Drawable]) -> None:
    chosen = of_revisions([each.revision_id for each in drawn])
    runs.queue(datasets.by_id(trial.run.dataset_id), trial.run.id, trial.run.plan, chosen, "experiment")


def _more(trial: Trial, items: int) -> list[Drawable]:
    had = replacements.sample(trial.run.id)
    pool = _drawable(trial.monitor, trial.old_plan, trial.stored.drawn_until) if items > 0 else []
    return _draw([each for each in pool if each.item_pk not in had], items)


def _drawable(monitor: StoredMonitor, old: Plan, until: datetime | None) -> list[Drawable]:
    versions = Versions()
    alike = [pair for metric in old.metrics for pair in product(*versions.alike(metric, old.deciders[0]))]
    traffic = choose(monitor.dataset_id, ALL).with_text()
    # The scores tell which items were in its sample, whose share may have changed since.
    unsampled = replace(monitor, spec=monitor.spec.changed(sample=1))
    return replacements.drawable(monitor_store.watched(traffic, unsampled, whole_sessions=False), alike, until)


def _draw(pool: list[Drawable], items: int) -> list[Drawable]:
    drawn: list[Drawable] = []
    for _, conversation in groupby(pool, key=lambda each: each.lot):
        if len(drawn) >= items:
            break
        drawn += conversation
    return drawn
