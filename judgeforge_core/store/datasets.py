"""Datasets, and the metadata keys by which they can be broken down."""

from collections.abc import Iterable
from datetime import datetime

from judgeforge_core.domain.datasets import Dataset, DatasetKind
from judgeforge_core.domain.text import name_key
from judgeforge_core.settings import zone
from judgeforge_core.store import db

MAX_SEGMENT_KEYS = 10
MAX_SEGMENT_VALUES = 50
MAX_KEYS_SEEN = 200
_SELECT = "SELECT id, name, kind, simulated, description, created_at FROM datasets"


def find(name: str) -> Dataset | None:
    return next(iter(db.objects(Dataset, f"{_SELECT} WHERE name_key = %(key)s", key=name_key(name))), None)


def by_id(dataset_id: int) -> Dataset:
    return db.objects(Dataset, f"{_SELECT} WHERE id = %(id)s", id=dataset_id)[0]


def listing() -> list[Dataset]:
    return db.objects(Dataset, f"{_SELECT} ORDER BY name_key")


def create(name: str, kind: DatasetKind, description: str = "", simulated: bool = False) -> None:
    db.run(
        """
        INSERT INTO datasets (name, name_key, kind, description, simulated, hour_origin)
        VALUES (%(name)s, %(key)s, %(kind)s, %(description)s, %(simulated)s, %(origin)s)
        ON CONFLICT DO NOTHING
        """,
        name=name,
        key=name_key(name),
        kind=kind,
        description=description,
        simulated=simulated,
        origin=hour_origin(),
    )


def hour_origin() -> datetime:
    return datetime(2025, 1, 1, tzinfo=zone())


def set_kind(dataset_id: int, kind: DatasetKind) -> None:
    db.run("UPDATE datasets SET kind = %(kind)s WHERE id = %(id)s", id=dataset_id, kind=kind)


def headers(dataset_id: int) -> dict[str, str]:
    """The item field, or '' for metadata, under each header of the sheet that was imported."""
    return dict(db.value("SELECT headers FROM datasets WHERE id = %(id)s", id=dataset_id))


def set_headers(dataset_id: int, fields: dict[str, str]) -> None:
    text = db.as_json(list(fields.items()))
    db.run("UPDATE datasets SET headers = %(headers)s WHERE id = %(id)s", id=dataset_id, headers=text)


def size(dataset_id: int, cap: int | None = None) -> int:
    sql = "SELECT count(*) FROM (SELECT FROM items WHERE dataset_id = %(id)s LIMIT %(cap)s) AS counted"
    return int(db.value(sql, id=dataset_id, cap=cap))


def segments(dataset_id: int) -> dict[str, list[str]]:
    """The `key=value` tags of each key that has rollups."""
    sql = "SELECT key, tags FROM segments WHERE dataset_id = %(id)s AND tracked ORDER BY key"
    return {found.key: sorted(found.tags) for found in db.rows(sql, id=dataset_id)}


def note_tags(dataset_id: int, tags: Iterable[str]) -> None:
    """Track a key from its first appearance, and give it up for good once it has too many values.

    Tracking starts before any item with the key has a score, so no rollup is ever built after the fact.
    """
    seen: dict[str, set[str]] = {}
    for tag in tags:
        seen.setdefault(tag.partition("=")[0], set()).add(tag)
    if not seen:
        return
    known = {r.key: r for r in db.rows("SELECT * FROM segments WHERE dataset_id = %(id)s", id=dataset_id)}
    tracked = sum(found.tracked for found in known.values())
    keys = len(known)
    for key, values in sorted(seen.items()):
        if key in known:
            if not known[key].tracked or values <= set(known[key].tags):
                continue
            track = True
        elif keys >= MAX_KEYS_SEEN:
            continue
        else:
            keys += 1
            track = tracked < MAX_SEGMENT_KEYS and len(values) <= MAX_SEGMENT_VALUES
            tracked += track
        db.run(
            """
            INSERT INTO segments AS s VALUES (%(id)s, %(key)s, %(track)s, %(tags)s)
            ON CONFLICT (dataset_id, key) DO UPDATE SET (tracked, tags) = (
                SELECT s.tracked AND excluded.tracked AND count(DISTINCT tag) <= %(most)s, array_agg(DISTINCT tag)
                FROM unnest(s.tags || excluded.tags) AS tag)
            """,
            id=dataset_id,
            key=key,
            track=track,
            tags=sorted(values)[: MAX_SEGMENT_VALUES + 1],
            most=MAX_SEGMENT_VALUES,
        )
