"""Stored calibrations."""

from dataclasses import asdict, dataclass
from datetime import datetime

from judgeforge_core.domain.calibration import Calibration
from judgeforge_core.store.postgres import db


@dataclass(frozen=True)
class StoredCalibration:
    version: int
    metric_version_id: int
    judge_version_ids: list[int]
    dataset: str
    model: Calibration
    created_at: datetime


def add(
    jury_id: int,
    metric_id: int,
    metric_version_id: int,
    judges: list[int],
    dataset: str,
    model: Calibration,
) -> None:
    db.run(
        """
        INSERT INTO calibrations (jury_id, metric_id, metric_version_id, judge_version_ids, dataset, model)
        VALUES (%(jury)s, %(metric)s, %(version)s, %(judges)s, %(dataset)s, %(model)s)
        """,
        jury=jury_id,
        metric=metric_id,
        version=metric_version_id,
        judges=judges,
        dataset=dataset,
        model=db.as_json(asdict(model)),
    )


def history(jury_id: int, metric_id: int) -> list[StoredCalibration]:
    """List a jury's calibrations on a metric, the oldest first."""
    found = db.rows(
        """
        SELECT row_number() OVER (ORDER BY id) AS version, metric_version_id, judge_version_ids, dataset, model,
               created_at
        FROM calibrations WHERE jury_id = %(jury)s AND metric_id = %(metric)s ORDER BY id
        """,
        jury=jury_id,
        metric=metric_id,
    )
    return [
        StoredCalibration(
            r.version, r.metric_version_id, r.judge_version_ids, r.dataset, Calibration(**r.model), r.created_at
        )
        for r in found
    ]


def any_since(jury_id: int, when: datetime) -> bool:
    sql = "SELECT EXISTS (SELECT FROM calibrations WHERE jury_id = %(jury)s AND created_at > %(when)s)"
    return bool(db.value(sql, jury=jury_id, when=when))
