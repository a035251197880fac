"""What a run stored in place of values."""

from dataclasses import dataclass
from typing import Literal

from judgeforge_core.store.postgres import db
from judgeforge_core.store.scores import OF_FINISHED_ROW


@dataclass(frozen=True)
class Unscored:
    """The skips of one reason, or the failures of one kind. The explanation and revision are of one of them."""

    judge_version_id: int
    metric_version_id: int
    status: Literal["failed", "skipped"]
    items: int
    explanation: str
    revision_id: int


def without_any_value(run_id: int) -> list[Unscored]:
    """List the skips and failures of each rater and metric that the run has no value of, the commonest first."""
    # One value is soon found, which spares the reading of a long run.
    sql = f"""
        WITH lacking AS MATERIALIZED (
            SELECT rater, metric
            FROM runs, unnest(judge_version_ids || jury_version_id) AS rater, unnest(metric_version_ids) AS metric
            WHERE runs.id = %(run)s AND rater IS NOT NULL AND (
                SELECT s.id FROM scores s
                WHERE s.run_id = %(run)s AND (s.judge_version_id, s.metric_version_id) = (rater, metric)
                  AND s.status = 'ok' AND {OF_FINISHED_ROW} ORDER BY s.run_item_id LIMIT 1) IS NULL),
        kinds AS (
            SELECT judge_version_id, metric_version_id, status, count(DISTINCT item_id) AS items, max(id) AS example
            FROM scores s WHERE run_id = %(run)s AND EXISTS (SELECT FROM lacking) AND {OF_FINISHED_ROW}
              AND (judge_version_id, metric_version_id) IN (SELECT * FROM lacking)
            GROUP BY judge_version_id, metric_version_id, status, failure,
                     CASE status WHEN 'skipped' THEN explanation END)
        SELECT k.judge_version_id, k.metric_version_id, k.status, k.items, r.id AS revision_id,
               coalesce(nullif(s.explanation, ''), s.failure, '') AS explanation
        FROM kinds k JOIN scores s ON s.id = k.example JOIN revisions r USING (item_id, revision)
        ORDER BY k.judge_version_id, k.metric_version_id, k.items DESC, k.example
    """
    return db.objects(Unscored, sql, run=run_id)
