"""Decide a cascade's rows: from its cheap members where its certificate allows, and else by its last judge."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from judgeforge_core.domain import juries
from judgeforge_core.domain.cascades import Escalation, Use
from judgeforge_core.domain.datasets import StoredItem
from judgeforge_core.domain.metrics import Metric, Value
from judgeforge_core.domain.runs import Plan, Run
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.domain.verdicts import Order, Verdict
from judgeforge_core.services.catalog import certificates
from judgeforge_core.services.catalog.certificates import Standing
from judgeforge_core.services.catalog.versions import Versions
from judgeforge_core.services.scoring import sentences
from judgeforge_core.stats import cascade, certificate_watch
from judgeforge_core.stats.cascade_signals import signals
from judgeforge_core.stats.grades import graded
from judgeforge_core.stats.text_signals import text_signals
from judgeforge_core.store import certificates as certificate_store
from judgeforge_core.store.postgres import db
from judgeforge_core.store.queue import jobs, jury_rows
from judgeforge_core.store.queue.jury_rows import MemberRow
from judgeforge_core.store.queue.ledger import Work

Votes = Mapping[str, Mapping[str, Verdict]]  # by metric and member


@dataclass(frozen=True)
class _Guess:
    """What the last judge would say, going by the cheap members."""

    value: Value
    confidence: float


@dataclass
class _Watched:
    """One metric of one run, with what this batch adds to the use of its certificate."""

    run: Run
    plan: Plan  # on that metric alone
    standing: Standing
    check_share: float
    decided: int = 0
    escalated: int = 0
    checks: list[bool] = field(default_factory=list)  # whether each differed


class Cascades:
    """Decides one batch of ready rows. `store` must follow in the same transaction.

    A monitor's cheap verdicts are held until its last judge is seen to answer, or owes nothing. In an outage the
    easy answers alone would otherwise make the rate.
    """

    def __init__(self, *, holds: bool) -> None:
        self._holds = holds
        self._held: list[int] = []
        self._monitored: dict[int, Run] = {}
        self._answered: set[int] = set()  # the runs in which the last judge has just given a verdict
        self._versions = Versions()
        self._watched: dict[tuple[int, int], _Watched] = {}
        self._escalations: list[jury_rows.Escalated] = []

    def verdicts(
        self, row: Work, run: Run, item: StoredItem, members: Sequence[MemberRow], votes: Votes
    ) -> dict[str, Verdict] | None:
        """Give the row's verdicts, or None after holding it or passing it on to the last judge."""
        assert run.plan.last_judge
        last = run.plan.last_judge
        watched = {m.name: self._watch(run, m) for m in run.plan.metrics if m.name in votes and m.spec.type != "text"}
        guesses = {name: _sure_guess(each, item, row.ordering, votes[name]) for name, each in watched.items()}
        asked = next((member for member in members if member.judge_version_id == last.version_id), None)
        if self._holds and run.purpose == "monitor":
            self._monitored[run.id] = run
            if asked and asked.status == "ok":
                self._answered.add(run.id)
        if not asked:
            is_selective = all(each.standing.rule for each in watched.values())
            share = max((each.check_share for each in watched.values()), default=0)
            is_check = run.counts and _lot(item) < share
            if is_check or not all(guesses.values()):
                why: Escalation | None = ("check" if is_check else "unsure") if is_selective else None
                self._escalations.append(jury_rows.Escalated(row.id, last.id, last.version_id, why))
                return None
            if run.id in self._monitored:
                self._held.append(row.id)
                return None
        verdicts = dict.fromkeys(votes, juries.TEXT_IS_NOT_COMBINED)
        for name, each in watched.items():
            guess = guesses[name]
            if asked:
                verdicts[name] = _by_last_judge(each, votes[name], guess, asked.escalation)
            elif guess:
                verdicts[name] = _by_cheap_members(each, votes[name], guess)
            if run.counts:
                _count(each, guess, verdicts[name], asked)
        return verdicts

    def take_turn(self) -> None:
        """Wait for the other members' batches, so that none holds a row that another has just missed releasing."""
        for run_id in sorted(self._monitored):
            db.lock(f"cascade:{run_id}")

    def store(self) -> None:
        """Queue the last judges' calls, add to the certificates' use, and withdraw those that the checks refute."""
        used = [each for each in self._watched.values() if each.decided]
        # In one order, since members' transactions take turns here.
        for each in sorted(used, key=lambda each: (each.standing.dataset_id, each.standing.metric.id)):
            self._add_use(each)
        if self._held:
            jury_rows.hold(self._held)
        if self._escalations:
            jury_rows.escalate(self._escalations)
            jobs.wake(each.judge_id for each in self._escalations)

    def released(self) -> list[Work]:
        """Lock the held rows that may now be decided. It follows `store`."""
        found = []
        for run in self._monitored.values():
            assert run.plan.last_judge
            if run.id in self._answered or not jury_rows.owes_verdicts(run.plan.last_judge.id, run.id):
                found += jury_rows.lock_held(run.id)
        return found

    def _add_use(self, of: _Watched) -> None:
        standing = of.standing
        assert standing.in_force and standing.rule
        db.lock(f"certificate:{standing.dataset_id}:{standing.metric.id}")
        before = standing.use()
        suspicion = certificate_watch.after(before.suspicion, of.checks, standing.rule.bound)
        now = Use(
            decided=before.decided + of.decided,
            escalated=before.escalated + of.escalated,
            checked=before.checked + len(of.checks),
            differed=before.differed + sum(of.checks),
            suspicion=suspicion,
            calm_score_id=certificate_store.newest_score_id() if of.checks and not suspicion else before.calm_score_id,
        )
        certificate_store.set_use(standing.in_force.id, standing.dataset_id, now)
        if before.suspicion < certificate_watch.ALARM <= suspicion:
            self._withdraw(of, max(now.calm_score_id, standing.in_force.last_score_id))

    def _withdraw(self, of: _Watched, calm_score_id: int) -> None:
        """What the cheap members have decided since the checks were last calm goes to the last judge after all."""
        assert of.plan.jury and of.standing.rule
        last = of.plan.judges[-1]
        doubted = jury_rows.reopen_cheap_verdicts(of.run.id, of.plan.jury.id, last.name, calm_score_id)
        self._escalations += [
            jury_rows.Escalated(each.jury_row, last.id, last.version_id, "unsure") for each in doubted
        ]
        note = sentences.refuted(last.name, of.standing.rule.bound, len(doubted))
        times = [each.item_time for each in doubted]
        certificate_store.add(of.plan, of.standing.dataset_id, "withdrawn", None, note, doubted=times)

    def _watch(self, run: Run, metric: Versioned[Metric]) -> _Watched:
        key = (run.id, metric.id)
        if key not in self._watched:
            standing = certificates.standing(run.plan, metric, run.dataset_id, self._versions)
            share = certificate_watch.check_share(standing.use().suspicion)
            self._watched[key] = _Watched(run, replace(run.plan, metrics=(metric,)), standing, share)
        return self._watched[key]


def _lot(item: StoredItem) -> float:
    """From 0 to 1. It stays with the item, so that a run asks the same when it is repeated."""
    return int.from_bytes(hashlib.sha256(f"check:{item.name}".encode()).digest()[:8]) / 2**64


def _sure_guess(of: _Watched, stored: StoredItem, order: Order, votes: Mapping[str, Verdict]) -> _Guess | None:
    """None where the certificate does not cover it, or a cheap member has no value."""
    rule, metric, item = of.standing.rule, of.standing.metric.spec, stored.item
    said = [votes[judge.name].value if judge.name in votes else None for judge in of.plan.judges[:-1]]
    if not rule or None in said:
        return None
    texts = text_signals(item.output, item.output_b, item.reference)
    (grade,), (confidence,) = cascade.predict(rule, signals(metric, [[value] for value in said], [texts], order))
    return _Guess(graded(metric).grades[grade], float(confidence)) if confidence >= rule.least_confidence else None


def _by_cheap_members(of: _Watched, votes: Mapping[str, Verdict], guess: _Guess) -> Verdict:
    metric, last = of.standing.metric.spec, of.plan.judges[-1].name
    reason = next((vote.explanation for vote in votes.values() if vote.value == guess.value), "")
    explanation = sentences.decided_cheaply(juries.listed(metric, votes), last, guess.confidence, reason)
    return Verdict("ok", guess.value, explanation, decided_by=", ".join(votes))


def _by_last_judge(of: _Watched, votes: Mapping[str, Verdict], guess: _Guess | None, why: Escalation | None) -> Verdict:
    last = of.plan.judges[-1].name
    verdict = replace(votes[last], decided_by=last)
    if verdict.status != "ok":
        return verdict
    cause = sentences.why_escalated(why, is_certified=bool(of.standing.rule), was_sure=bool(guess))
    return replace(verdict, explanation=sentences.decided_by_last(last, cause, verdict.explanation))


def _count(of: _Watched, guess: _Guess | None, verdict: Verdict, asked: MemberRow | None) -> None:
    """A row that went to the last judge whatever the cheap members said is a check. A reused verdict is no news."""
    if not of.standing.rule or verdict.value is None:
        return
    of.decided += 1
    if asked:
        of.escalated += 1
        if asked.escalation != "unsure" and not asked.reused:
            scale = graded(of.standing.metric.spec)
            of.checks.append(guess is not None and scale.grade(guess.value) != scale.grade(verdict.value))
