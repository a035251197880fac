"""The metrics that track a dataset's problems, or once did."""

from typing import NamedTuple

from judgeforge_core.store.postgres import db


class ProblemMetric(NamedTuple):
    problem_id: int
    problem: str
    metric_id: int
    monitor_id: int | None  # None once tracking has stopped


def of_dataset(dataset_id: int) -> list[ProblemMetric]:
    sql = """
        SELECT p.id AS problem_id, p.name AS problem, coalesce(p.metric_id, t.metric_id) AS metric_id, t.monitor_id
        FROM problems p LEFT JOIN problem_metrics t ON t.problem_id = p.id
        WHERE p.dataset_id = %(id)s AND coalesce(p.metric_id, t.metric_id) IS NOT NULL ORDER BY p.id
    """
    return db.named_rows(ProblemMetric, sql, id=dataset_id)
