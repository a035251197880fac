"""Stored bridges."""

from dataclasses import asdict

from pydantic import TypeAdapter

from judgeforge_core.domain.bridges import Bridge
from judgeforge_core.store.postgres import db

_COLUMNS = "dataset_id, metric_id, schema_version, old_id, new_id, step, switched_at, scored_until"
_BRIDGE = TypeAdapter(Bridge)


def add(bridge: Bridge) -> None:
    sql = f"INSERT INTO bridges ({_COLUMNS}) SELECT {_COLUMNS} FROM json_populate_record(null::bridges, %(row)s)"
    db.run(sql, row=db.as_json(asdict(bridge)))


def of_dataset(dataset_id: int) -> list[Bridge]:
    """List a dataset's bridges, the oldest first."""
    sql = "SELECT to_json(b) FROM bridges b WHERE dataset_id = %(dataset)s ORDER BY switched_at, id"
    return [_BRIDGE.validate_python(row) for row in db.column(sql, dataset=dataset_id)]
