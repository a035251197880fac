"""Take a monitor's waiting rows out of the ledger when it has gone over to another judge, rubric or set of metrics."""

from typing import NamedTuple

from judgeforge_core.domain.runs import Plan
from judgeforge_core.store.conversations import CONVERSATION_VERSIONS
from judgeforge_core.store.postgres import db

_DEFINITION = "(SELECT definition_id FROM versions WHERE id = runs.{})"
_METRICS = """
    SELECT FROM versions v JOIN definitions d ON d.id = v.definition_id WHERE v.id = ANY(runs.metric_version_ids)
"""
_IS_SUPERSEDED = f"""
    judge_version_ids <> %(judges)s::bigint[]
    OR %(jury)s::bigint IS DISTINCT FROM {_DEFINITION.format("jury_version_id")}
    OR %(rubric)s::bigint IS DISTINCT FROM {_DEFINITION.format("rubric_version_id")}
    OR EXISTS ({_METRICS} AND d.archived)
    OR %(restored)s::bigint IS NOT NULL AND NOT EXISTS ({_METRICS} AND d.id = %(restored)s)
"""


class Taken(NamedTuple):
    revision_id: int
    of_its_turn: bool  # else only the verdict on its conversation waited


def take_out(monitor_id: int, plan: Plan, restored_metric_id: int | None = None) -> list[Taken]:
    """Take out the rows that the plan has superseded, and those that were queued without a metric that is back."""
    sql = f"""
        WITH taken AS (
            DELETE FROM run_items WHERE state IN ('pending', 'waiting') AND run_id IN (
                SELECT id FROM runs WHERE monitor_id = %(monitor)s AND purpose = 'monitor' AND ({_IS_SUPERSEDED}))
            RETURNING revision_id, metric_version_ids)
        SELECT revision_id, NOT bool_and(metric_version_ids && {CONVERSATION_VERSIONS}) AS of_its_turn
        FROM taken GROUP BY revision_id
    """
    return db.named_rows(
        Taken,
        sql,
        monitor=monitor_id,
        judges=plan.pins()["judge_version_ids"],
        jury=plan.jury.id if plan.jury else None,
        rubric=plan.rubric.id if plan.rubric else None,
        restored=restored_metric_id,
    )
