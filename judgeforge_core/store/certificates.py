"""Cascades' certificates, and what each has done."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime

from pydantic import TypeAdapter

from judgeforge_core.domain.cascades import Certificate, Rule, State, Use
from judgeforge_core.domain.runs import Plan
from judgeforge_core.store.postgres import db

_CERTIFICATE = TypeAdapter(Certificate)
_USE = "decided, escalated, checked, differed, suspicion, calm_score_id"


def add(
    plan: Plan,
    dataset_id: int,
    state: State,
    rule: Rule | None,
    note: str,
    *,
    escalated: float | None = None,
    doubted: Sequence[datetime] = (),
) -> None:
    """Add to the history of the plan's cascade on its one metric. `doubted` has the times of items."""
    assert plan.jury and plan.last_judge
    (metric,) = plan.metrics
    db.run(
        """
        INSERT INTO certificates (jury_id, metric_id, dataset_id, state, metric_version_id, judge_version_ids,
                                  max_disagreement, rule, note, scored, last_score_id, escalated, doubted_from,
                                  doubted_until)
        VALUES (%(jury)s, %(metric)s, %(dataset)s, %(state)s, %(version)s, %(judges)s, %(most)s, %(rule)s, %(note)s,
                %(scored)s, %(last)s, %(escalated)s, %(since)s, %(until)s)
        """,
        jury=plan.jury.id,
        metric=metric.id,
        dataset=dataset_id,
        state=state,
        version=metric.version_id,
        judges=[judge.version_id for judge in plan.judges],
        most=plan.jury.spec.max_disagreement,
        rule=rule and db.as_json(asdict(rule)),
        note=note,
        scored=count_scored(dataset_id, metric.id, plan.last_judge.id),
        last=newest_score_id(),
        escalated=escalated,
        since=min(doubted, default=None),
        until=max(doubted, default=None),
    )


def newest_score_id() -> int:
    return int(db.value("SELECT coalesce(max(id), 0) FROM scores"))


def history(jury_id: int, metric_id: int) -> list[Certificate]:
    """List a cascade's entries on a metric for all datasets, the oldest first."""
    sql = "SELECT to_json(c) FROM certificates c WHERE (jury_id, metric_id) = (%(jury)s, %(metric)s) ORDER BY id"
    return [_CERTIFICATE.validate_python(row) for row in db.column(sql, jury=jury_id, metric=metric_id)]


def last_withdrawal(dataset_id: int, metric_id: int, judge_ids: Sequence[int]) -> int:
    """Give the id of the newest score from before any cascade of these judges lost its certificate here, else 0."""
    sql = """
        SELECT coalesce(max(last_score_id), 0) FROM certificates
        WHERE (dataset_id, metric_id, state) = (%(dataset)s, %(metric)s, 'withdrawn')
          AND judge_version_ids <@ ARRAY(SELECT id FROM versions WHERE definition_id = ANY(%(judges)s))
    """
    return int(db.value(sql, dataset=dataset_id, metric=metric_id, judges=list(judge_ids)))


def count_scored(dataset_id: int, metric_id: int, judge_id: int) -> int:
    """Count a judge's current values on a metric."""
    versions = "ANY(ARRAY(SELECT id FROM versions WHERE definition_id = {}))"
    sql = f"""
        SELECT coalesce(sum(n), 0) FROM rollups WHERE (dataset_id, segment, status) = (%(dataset)s, '', 'ok')
          AND metric_version_id = {versions.format("%(metric)s")} AND judge_version_id = {versions.format("%(judge)s")}
    """
    return int(db.value(sql, dataset=dataset_id, metric=metric_id, judge=judge_id))


def mean_costs(dataset_id: int, since: datetime) -> dict[int, float]:
    """Give what a call has cost here of late, for each judge whose calls all had a price."""
    sql = """
        SELECT judge_id, sum(cost) / sum(calls) FROM call_totals
        WHERE dataset_id = %(dataset)s AND hour >= date_trunc('hour', %(since)s)
        GROUP BY 1 HAVING sum(unpriced) = 0 AND sum(calls) > 0
    """
    return {judge_id: float(cost) for judge_id, cost in db.rows(sql, dataset=dataset_id, since=since)}


def use(certificate_id: int, dataset_id: int) -> Use | None:
    sql = f"SELECT {_USE} FROM certificate_uses WHERE (certificate_id, dataset_id) = (%(id)s, %(dataset)s)"
    found = db.row(sql, id=certificate_id, dataset=dataset_id)
    return Use(**found._asdict()) if found else None


def set_use(certificate_id: int, dataset_id: int, now: Use) -> None:
    values = ", ".join(f"%({column})s" for column in _USE.split(", "))
    db.run(
        f"""
        INSERT INTO certificate_uses (certificate_id, dataset_id, {_USE})
        VALUES (%(id)s, %(dataset)s, {values})
        ON CONFLICT (certificate_id, dataset_id) DO UPDATE SET ({_USE}) = ({values})
        """,
        id=certificate_id,
        dataset=dataset_id,
        **asdict(now),
    )
