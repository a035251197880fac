"""The traces that tuning leaves: on which datasets someone worked before a prompt was written."""

from datetime import datetime

from judgeforge_core.store.postgres import db

_RUNS = """
    SELECT DISTINCT runs.dataset_id FROM runs JOIN datasets d ON d.id = runs.dataset_id
    WHERE NOT d.deleted AND runs.created_at <= %(until)s
      AND runs.judge_version_ids && ARRAY(SELECT id FROM versions WHERE definition_id = %(judge)s)
      AND (%(metric)s::bigint IS NULL
           OR runs.metric_version_ids && ARRAY(SELECT id FROM versions WHERE definition_id = %(metric)s))
"""


def add_promotion(version_id: int, metric_id: int, dataset_id: int) -> None:
    sql = "INSERT INTO promotions VALUES (%(version)s, %(metric)s, %(dataset)s) ON CONFLICT DO NOTHING"
    db.run(sql, version=version_id, metric=metric_id, dataset=dataset_id)


def promoted_metrics(judge_id: int) -> dict[int, int]:
    """Give the metric that each of the judge's versions was promoted for, by version id."""
    sql = """
        SELECT p.version_id, p.metric_id FROM promotions p JOIN versions v ON v.id = p.version_id
        WHERE v.definition_id = %(judge)s
    """
    return {row.version_id: row.metric_id for row in db.rows(sql, judge=judge_id)}


def add_rollback(version_id: int, to_version_id: int) -> None:
    db.run("INSERT INTO rollbacks VALUES (%(version)s, %(to)s)", version=version_id, to=to_version_id)


def rollbacks(judge_id: int) -> dict[int, int]:
    """By the id of each version that a roll-back made, the id of the version that it went back to."""
    sql = """
        SELECT r.version_id, r.to_version_id FROM rollbacks r JOIN versions v ON v.id = r.version_id
        WHERE v.definition_id = %(judge)s
    """
    return {row.version_id: row.to_version_id for row in db.rows(sql, judge=judge_id)}


def worked_on_in_lab(judge_id: int, metric_id: int | None, until: datetime) -> list[int | None]:
    """List the datasets of the judge's experiments and promotions. None stands for one that is deleted."""
    sql = f"""
        {_RUNS} AND runs.purpose = 'experiment'
        UNION
        SELECT p.dataset_id FROM promotions p JOIN versions v ON v.id = p.version_id
        WHERE v.definition_id = %(judge)s AND v.created_at <= %(until)s
          AND p.metric_id = coalesce(%(metric)s, p.metric_id)
    """
    return db.column(sql, judge=judge_id, metric=metric_id, until=until)


def golden_sets_run(judge_id: int, metric_id: int, until: datetime) -> list[int]:
    sql = f"{_RUNS} AND runs.purpose = 'golden' AND d.kind = 'golden'"
    return db.column(sql, judge=judge_id, metric=metric_id, until=until)


def golden_sets_at_hand(metric_id: int, until: datetime) -> list[int]:
    """List the golden sets with labelled items that were there by then, or whose file names a dev side."""
    sql = """
        SELECT id FROM datasets d WHERE kind = 'golden' AND NOT deleted AND EXISTS (
            SELECT FROM human_reviews h JOIN revisions r ON (r.item_id, r.revision) = (h.item_id, h.revision)
            WHERE h.dataset_id = d.id AND h.metric_id = %(metric)s AND (r.received_at <= %(until)s OR r.split = 'dev'))
    """
    return db.column(sql, metric=metric_id, until=until)
