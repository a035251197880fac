"""Versions of metrics, rubrics, judges and juries."""

import json
from collections.abc import Collection, Iterable
from datetime import datetime
from functools import lru_cache
from typing import TypeVar

from judgeforge_core.domain.authors import present_author
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.rubrics import Rubric, unjudged_metrics
from judgeforge_core.domain.specs import Spec, Versioned
from judgeforge_core.domain.text import name_key
from judgeforge_core.store.postgres import db

S = TypeVar("S", bound=Spec)
KINDS: dict[str, type[Spec]] = {"metric": Metric, "rubric": Rubric, "judge": Judge, "jury": Jury}
_SELECT = """
    SELECT d.id, v.id AS version_id, v.version, v.schema_version, d.kind, v.spec::text, v.label, v.created_at,
           d.archived, v.author
    FROM definitions d JOIN versions v ON v.definition_id = d.id
"""


def kind_of(spec_type: type[Spec]) -> str:
    return spec_type.__name__.lower()


def find(spec_type: type[S], name: str) -> Versioned[S] | None:
    """The version in use, archived or not. Letter case does not matter."""
    where = "d.kind = %(kind)s AND d.name_key = %(key)s AND v.version = d.version"
    return next(iter(_load(spec_type, where, kind=kind_of(spec_type), key=name_key(name))), None)


def is_rater(name: str) -> bool:
    return bool(find(Judge, name) or find(Jury, name))


def current(spec_type: type[S], *, archived: bool = False) -> list[Versioned[S]]:
    """In the order they were made; archived ones too when asked."""
    where = "d.kind = %(kind)s AND v.version = d.version AND (%(archived)s OR NOT d.archived) ORDER BY d.id"
    return _load(spec_type, where, kind=kind_of(spec_type), archived=archived)


def all_current() -> list[Versioned[Spec]]:
    """Every kind at once, without the archived."""
    sql = f"{_SELECT} WHERE v.version = d.version AND NOT d.archived ORDER BY d.id"
    return [_versioned(*row) for row in db.rows(sql)]


def rest_of_rubric(rubric: Rubric, judged: Collection[str], when: datetime | None = None) -> tuple[Metric, ...]:
    """Load the rubric's metrics that are not judged, as they stood at that time or stand now."""
    keys = [name_key(entry.metric) for entry in rubric.metrics if entry.metric not in judged]
    if not keys:
        return ()
    where = """
        d.kind = 'metric' AND d.name_key = ANY(%(keys)s) AND v.version = (
            SELECT max(version) FROM versions
            WHERE definition_id = d.id AND created_at <= coalesce(%(when)s, created_at))
    """
    return unjudged_metrics(rubric, judged, _load(Metric, where, keys=keys, when=when))


def history(of: Versioned[S]) -> list[Versioned[S]]:
    """Every version and draft, oldest first."""
    return _load(type(of.spec), "d.id = %(id)s ORDER BY v.id", id=of.id)


def by_version_id(spec_type: type[S], version_ids: Iterable[int]) -> dict[int, Versioned[S]]:
    return {found.version_id: found for found in _load(spec_type, "v.id = ANY(%(ids)s)", ids=list(version_ids))}


def hold_unchanged(version: Versioned[Spec]) -> bool:
    """Keep the version from losing a deleted item until the transaction ends. False if that has begun already."""
    held = _load(Spec, "v.id = %(id)s FOR SHARE OF v SKIP LOCKED", id=version.version_id)
    return [each.spec for each in held] == [version.spec]


def by_id(spec_type: type[S], definition_id: int) -> Versioned[S]:
    return _load(spec_type, "d.id = %(id)s AND v.version = d.version", id=definition_id)[0]


def add_version(spec: S, schema_version: int, label: str = "", *, draft: bool = False) -> Versioned[S]:
    """Store a version and, unless it is a draft, put it in use. The caller holds the lock on definitions."""
    kind = kind_of(type(spec))
    definition = db.row(
        """
        INSERT INTO definitions AS d (kind, name, name_key, version) VALUES (%(kind)s, %(name)s, %(key)s, %(step)s)
        ON CONFLICT (replace(kind, 'jury', 'judge'), name_key) DO UPDATE
        SET version = d.version + %(step)s, archived = d.archived AND %(step)s = 0 WHERE d.kind = excluded.kind
        RETURNING id, version
        """,
        kind=kind,
        name=spec.name,
        key=name_key(spec.name),
        step=0 if draft else 1,
    )
    if definition is None:
        raise InputError(f"A judge and a jury cannot share the name '{spec.name}'.")
    version_id = db.value(
        """
        INSERT INTO versions (definition_id, version, schema_version, label, spec, author)
        VALUES (%(id)s, %(version)s, %(schema_version)s, %(label)s, %(spec)s, %(author)s) RETURNING id
        """,
        id=definition.id,
        version=None if draft else definition.version,
        schema_version=schema_version,
        label=label,
        spec=spec.model_dump_json(),
        author=present_author(),
    )
    return by_version_id(type(spec), [version_id])[version_id]


def set_archived(definition_id: int, archived: bool) -> None:
    db.run(
        "UPDATE definitions SET archived = %(archived)s WHERE id = %(id)s",
        id=definition_id,
        archived=archived,
    )


def _load(spec_type: type[S], where: str, **values: object) -> list[Versioned[S]]:
    return [_versioned(*row).of_kind(spec_type) for row in db.rows(f"{_SELECT} WHERE {where}", **values)]


def _versioned(
    definition_id: int,
    version_id: int,
    version: int | None,
    schema_version: int,
    kind: str,
    spec: str,
    label: str,
    created_at: datetime,
    archived: bool,
    author: str | None,
) -> Versioned[Spec]:
    """From the columns of `_SELECT`."""
    return Versioned(
        definition_id, version_id, version, schema_version, _parse(kind, spec), label, created_at, archived, author
    )


@lru_cache(maxsize=512)
def _parse(kind: str, text: str) -> Spec:
    return KINDS[kind].model_validate(json.loads(text))
