"""Save, archive and compare the versions of metrics, rubrics, judges and juries."""

import difflib
from collections.abc import Collection
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any, Generic, Literal, TypeVar

import yaml
from pydantic import BaseModel

from judgeforge_core.domain.errors import ConflictError, InputError
from judgeforge_core.domain.judges import CODE_PROVIDERS, MATCHING_RULES, Example, Judge
from judgeforge_core.domain.juries import STRATEGIES, Jury
from judgeforge_core.domain.lab import Joined
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.rubrics import DEFAULT_RUBRIC, Rubric, Weighing
from judgeforge_core.domain.specs import Spec, Versioned
from judgeforge_core.domain.text import name_key
from judgeforge_core.domain.values import read_value
from judgeforge_core.judging.code import check_rule
from judgeforge_core.judging.providers.keys import address
from judgeforge_core.services import access
from judgeforge_core.services.catalog import splits
from judgeforge_core.services.catalog.lookup import Catalog, stored
from judgeforge_core.services.catalog.versions import Versions
from judgeforge_core.services.runs import monitors, unwatched
from judgeforge_core.services.setup import sentences
from judgeforge_core.settings import environment
from judgeforge_core.store import definitions
from judgeforge_core.store.postgres import db
from judgeforge_core.store.queue import jobs, judge_states, ledger

S = TypeVar("S", bound=Spec)
Change = Literal["created", "updated", "unchanged"]
MAX_JOINED = 50  # as many metrics as a rubric holds


@dataclass(frozen=True)
class Saved(Generic[S]):
    stored: Versioned[S]
    change: Change
    joined: Joined | None = None


def listing(spec_type: type[S], *, archived: bool = False) -> list[Versioned[S]]:
    return definitions.current(spec_type, archived=archived)


def versions(spec_type: type[S], name: str) -> list[Versioned[S]]:
    """List a definition's versions, oldest first, without drafts."""
    return [each for each in definitions.history(stored(spec_type, name)) if each.version]


@access.needs("edit")
def save(spec: S, *, based_on: int | None = None, label: str = "", join_default: bool = True) -> Saved[S]:
    """Make a new version, unless nothing differs. A new metric joins the default rubric, unless that is declined.

    `based_on` is the version that the editor started from, 0 for something new. If that is no longer the one
    in use, nothing is saved.
    """
    with db.transaction():
        saved = save_alone(spec, based_on=based_on, label=label)
        if saved.change != "unchanged":
            log_saved(saved.stored)
        if isinstance(spec, Metric) and saved.change == "created" and join_default and join_default_rubric([spec]):
            return replace(saved, joined=joined_by(spec.name))
        return saved


def log_saved(saved: Versioned[S]) -> None:
    access.log("edit", f"Saved a {definitions.kind_of(type(saved.spec))}", f"{saved.name}, version {saved.version}")


def save_alone(spec: S, *, based_on: int | None = None, label: str = "") -> Saved[S]:
    """Save without joining the default rubric, for a caller that changes several things at once."""
    with db.transaction():
        db.lock("definitions")
        before = definitions.find(type(spec), spec.name)
        kind = definitions.kind_of(type(spec))
        if before and based_on == 0:
            archived = ", which is archived" if before.archived else ""
            raise ConflictError(f"There is already a {kind} named '{before.name}'{archived}. Choose another name.")
        spec = resolved(spec.changed(name=before.name) if before else spec)
        if before and before.spec == spec:
            if before.archived:
                definitions.set_archived(before.id, False)
                _have_monitors_catch_up(before.id)
            return Saved(before, "updated" if before.archived else "unchanged")
        if before and based_on not in (None, before.version):
            raise ConflictError(
                f"Someone saved version {before.version} of the {kind} '{spec.name}' while you were editing "
                f"version {based_on}. Nothing was overwritten."
            )
        after = definitions.add_version(spec, _schema_version(spec, before), label)
        if isinstance(spec, Judge) and before:
            renew_juries()
            was_stuck = judge_states.get(after.id).paused_reason
            if isinstance(before.spec, Judge) and (was_stuck or before.spec.base_url != spec.base_url):
                ledger.move_unanswered_runs(after.id, before.version_id, after.version_id)
            _judge_changed(after.id, spec)
        if isinstance(spec, Jury) and before:
            monitors.move_waiting_work()
        if isinstance(spec, Metric) and before and isinstance(before.spec, Metric):
            _refit_rubrics(before.spec, spec)
        if before and before.archived:
            _have_monitors_catch_up(before.id)
        return Saved(after, "updated" if before else "created")


def save_draft(spec: S, label: str, *, overwrite: bool = True) -> Versioned[S]:
    """Save a version that only experiments use. The same draft is not stored twice."""
    with db.transaction():
        db.lock("definitions")
        current = stored(type(spec), spec.name)
        spec = resolved(spec.changed(name=current.name))
        drafts = [e for e in definitions.history(current) if not e.version and name_key(e.label) == name_key(label)]
        if drafts and drafts[-1].spec == spec:
            return drafts[-1]
        if drafts and not overwrite:
            raise ConflictError(f"'{current.name}' already has a variant '{drafts[-1].label}'. Choose another name.")
        return definitions.add_version(spec, _schema_version(spec, current), label, draft=True)


@access.needs("edit")
def set_archived(spec_type: type[Spec], name: str, archived: bool) -> None:
    """Archive or restore. Every score stays, and runs under way finish with the versions that they pinned."""
    with db.transaction():
        db.lock("definitions")
        found = stored(spec_type, name)
        definitions.set_archived(found.id, archived)
        if found.archived == archived:
            return
        if archived:
            monitors.move_waiting_work()
        else:
            _have_monitors_catch_up(found.id)
        done = "Archived" if archived else "Restored"
        access.log("edit", f"{done} a {definitions.kind_of(spec_type)}", found.name)


def _have_monitors_catch_up(restored_id: int) -> None:
    monitors.move_waiting_work(restored_id)
    jobs.defer_upkeep("monitors", None)


@access.needs("edit")
def archive_unless_it_stops(found: Versioned[Spec], *, accepted: Collection[str] = ()) -> list[str]:
    """Archive it, unless that stops a monitor that is not among the `accepted`. Then name all that it would stop."""
    with db.transaction():
        db.lock("definitions")
        db.lock("monitors")
        stopped = _stopped_by_archiving(found)
        if not set(stopped) <= set(accepted):
            return stopped
        set_archived(type(found.spec), found.name, True)
        return []


def _stopped_by_archiving(found: Versioned[Spec]) -> list[str]:
    """Name the monitors that could not judge without it."""
    before = {each.monitor for each in unwatched.stopped_monitors()}
    with db.rehearsal():
        definitions.set_archived(found.id, True)
        return [each.monitor for each in unwatched.stopped_monitors() if each.monitor and each.monitor not in before]


def renew_juries() -> None:
    """Give a new version to each jury whose members or calibration changed, so that its scores can be told apart."""
    with db.transaction():
        db.lock("definitions")
        known = Versions()
        for jury in definitions.current(Jury, archived=True):
            if known.has_moved_on(jury):
                definitions.add_version(jury.spec, 1, sentences.JURY_RENEWED)
                definitions.set_archived(jury.id, jury.archived)


def would_join(metric: Metric) -> Joined | None:
    """Tell what saving this as a new metric would do to the default rubric."""
    rubric = Catalog().find(Rubric, DEFAULT_RUBRIC)
    if not (rubric and _joining(rubric.spec, [metric])):
        return None
    return Joined(rubric.name, [each.spec.title for each in monitors.affected_by(rubric.id) if not each.pins])


def joined_by(metric: str) -> Joined:
    """Tell who judges a metric that has just joined the default rubric."""
    return Joined(DEFAULT_RUBRIC, [each.spec.title for each in monitors.affected_by(stored(Metric, metric).id)])


def join_default_rubric(metrics: list[Metric]) -> list[str]:
    """Add each with the mean weight, and give the names of those that joined."""
    catalog = Catalog()
    found = catalog.find(Rubric, DEFAULT_RUBRIC)
    if not (found and (joining := _joining(found.spec, metrics))):
        return []
    rubric = found.spec
    weight = float(f"{fmean(entry.weight for entry in rubric.metrics):.2g}")
    joined = rubric.changed(metrics=[*rubric.metrics, *({"metric": m.name, "weight": weight} for m in joining)])
    old, new = catalog.weighing(rubric), catalog.weighing(joined)
    save_alone(_on_scale(joined, old, new), label=sentences.METRIC_JOINED)
    return [metric.name for metric in joining]


def difference(before: BaseModel, after: BaseModel) -> str:
    """Give a unified diff of the two as YAML."""
    texts = [
        yaml.safe_dump(spec.model_dump(mode="json"), sort_keys=False, allow_unicode=True) for spec in (before, after)
    ]
    return text_difference(*texts)


def text_difference(before: str, after: str) -> str:
    return "\n".join(list(difflib.unified_diff(before.splitlines(), after.splitlines(), lineterm="", n=2))[2:])


def _joining(rubric: Rubric, metrics: list[Metric]) -> list[Metric]:
    """Take those that there is room for. Pairwise metrics stay out: live traffic has one answer."""
    return [metric for metric in metrics if metric.type != "pairwise"][: MAX_JOINED - len(rubric.metrics)]


def resolved(spec: S) -> S:
    """Check what it refers to, and spell those names as they are stored."""
    changes: dict[str, Any] = {}
    if isinstance(spec, Rubric):
        metrics = {entry.metric.casefold(): stored(Metric, entry.metric) for entry in spec.metrics}
        changes["metrics"] = [e.changed(metric=metrics[e.metric.casefold()].name) for e in spec.metrics]
        changes["buckets"] = [r.changed(metric=r.metric and metrics[r.metric.casefold()].name) for r in spec.buckets]
        Catalog().weighing(spec.changed(**changes)).check()
    elif isinstance(spec, Jury):
        changes["judges"] = [Catalog().get(Judge, name).name for name in spec.judges]
        changes["strategies"] = {}
        for name, strategy in spec.strategies.items():
            metric = stored(Metric, name).spec
            if strategy not in STRATEGIES[metric.type]:
                suitable = ", ".join(STRATEGIES[metric.type]) or "none"
                raise InputError(f"'{strategy}' does not suit the {metric.type} metric '{name}'. Use: {suitable}.")
            changes["strategies"][metric.name] = strategy
    elif isinstance(spec, Judge):
        try:
            check_rule(spec)
        except InputError as error:
            raise InputError(f"The judge '{spec.name}' was not saved. {error}") from None
        changes["instructions"] = {stored(Metric, name).name: text for name, text in spec.instructions.items()}
        changes["examples"] = {
            stored(Metric, name).name: [_typed(stored(Metric, name).spec, example) for example in shown]
            for name, shown in spec.examples.items()
        }
        splits.refuse_test_items([example for shown in spec.examples.values() for example in shown])
    return spec.changed(**changes)


def _typed(metric: Metric, example: Example) -> Example:
    verdict = read_value(metric, example.value)
    if verdict.value is None:
        raise InputError(f"In an example for '{metric.name}': {verdict.explanation}")
    return example.changed(value=verdict.value)


def _schema_version(spec: Spec, before: Versioned[Spec] | None) -> int:
    if isinstance(spec, Judge) and spec.provider in CODE_PROVIDERS:
        return MATCHING_RULES
    if not (before and isinstance(spec, Metric) and isinstance(before.spec, Metric)):
        return 1
    if spec.value_schema == before.spec.value_schema:
        return before.schema_version
    return max(each.schema_version for each in definitions.history(before) if each.version) + 1


def _refit_rubrics(before: Metric, after: Metric) -> None:
    """The rubrics' floors, thresholds and bucket rules keep their place on a scale that has changed."""
    catalog = Catalog()
    for rubric in catalog.every(Rubric):
        now = catalog.weighing(rubric.spec)
        if after.name in now.metrics:
            refitted = Weighing(rubric.spec, now.metrics | {after.name: before}, now.unjudged).refitted(after)
            if refitted != rubric.spec:
                definitions.add_version(refitted, 1, sentences.refitted(after.name))


def _on_scale(rubric: Rubric, old: Weighing, new: Weighing) -> Rubric:
    """A metric of another range changes the total's scale, on which the thresholds keep their place."""

    def moved(total: float | None) -> float | None:
        if total is None:
            return None
        return round(new.low + (total - old.low) / (old.high - old.low) * (new.high - new.low), 6)

    buckets = [
        rule if rule.metric else rule.changed(at_least=moved(rule.at_least), at_most=moved(rule.at_most))
        for rule in rubric.buckets
    ]
    return rubric.changed(good_at=moved(rubric.good_at), poor_at=moved(rubric.poor_at), buckets=buckets)


def _judge_changed(judge_id: int, spec: Judge) -> None:
    """The edit may be the fix that a paused judge was waiting for."""
    if judge_states.get(judge_id).key_address not in (None, address(spec, environment())):
        judge_states.erase_key(judge_id)
    judge_states.keep_headers(judge_id, address(spec, environment()), spec.secret_headers)
    judge_states.resume(judge_id)
    judge_states.update(judge_id, note=None)
    monitors.move_waiting_work()
    jobs.wake([judge_id])
