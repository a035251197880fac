"""The metadata keys seen in a dataset, with their values as `key=value` tags."""

from collections.abc import Collection, Mapping, Sequence

from judgeforge_core.domain.segments import MAX_DECLARED_VALUES, MetadataKey, NotedTags, Segmentation
from judgeforge_core.store.postgres import db

Tags = Mapping[str, Collection[str]]  # by key
_GIVEN = "json_to_recordset(%(given)s) AS g (key text, tags text[])"


def state(dataset_id: int) -> Segmentation:
    dataset = db.row("SELECT declared_segments, keys_surveyed FROM datasets WHERE id = %(id)s", id=dataset_id)
    sql = """
        SELECT key AS name, cardinality(tags) AS values, crowded, tracked, complete
        FROM segments WHERE dataset_id = %(id)s
    """
    return Segmentation(
        keys=db.objects(MetadataKey, sql, id=dataset_id),
        declared=dataset.declared_segments if dataset else None,
        surveyed=dataset.keys_surveyed if dataset else True,
    )


def tags(dataset_id: int, keys: Collection[str]) -> dict[str, list[str]]:
    """Give the tags of those among these keys whose rollups are complete."""
    sql = "SELECT key, tags FROM segments WHERE dataset_id = %(id)s AND complete AND key = ANY(%(keys)s) ORDER BY key"
    return {found.key: sorted(found.tags) for found in db.rows(sql, id=dataset_id, keys=list(keys))}


def every_tag(dataset_id: int) -> dict[str, list[str]]:
    sql = "SELECT key, tags FROM segments WHERE dataset_id = %(id)s ORDER BY key"
    return {found.key: found.tags for found in db.rows(sql, id=dataset_id)}


def noted(dataset_id: int) -> NotedTags:
    """Takes no lock, so that ordinary requests do not take turns."""
    sql = "SELECT key, CASE WHEN NOT crowded THEN tags END FROM segments WHERE dataset_id = %(id)s"
    return NotedTags({key: None if tags is None else set(tags) for key, tags in db.rows(sql, id=dataset_id)})


def add(dataset_id: int, seen: Tags, tracking: Collection[str] = ()) -> None:
    """Add keys and values. A key in `tracking` that is new has no scores yet, so its rollups are complete."""
    db.run(
        f"""
        INSERT INTO segments AS s (dataset_id, key, tags, crowded, tracked, complete)
        SELECT %(id)s, key, tags, cardinality(tags) > %(most)s, key = ANY(%(tracking)s), key = ANY(%(tracking)s)
        FROM {_GIVEN} ORDER BY key
        ON CONFLICT (dataset_id, key) DO UPDATE SET (tags, crowded) = (
            SELECT array_agg(DISTINCT tag), s.crowded OR count(DISTINCT tag) > %(most)s
            FROM unnest(s.tags || excluded.tags) AS tag)
        """,
        id=dataset_id,
        given=_as_json(seen),
        tracking=list(tracking),
        most=MAX_DECLARED_VALUES,
    )


def survey(dataset_id: int, most_keys: int, first: Sequence[str]) -> dict[str, list[str]]:
    """Read the tags of all revisions. Where there are too many keys, take `first` and then the commonest."""
    sql = """
        SELECT key, array_agg(tag) FILTER (WHERE place <= %(most)s + 1) AS tags FROM (
            SELECT split_part(tag, '=', 1) AS key, tag, count(*) AS uses,
                   row_number() OVER (PARTITION BY split_part(tag, '=', 1)) AS place
            FROM items i JOIN revisions r ON r.item_id = i.id, unnest(r.tags) AS tag
            WHERE i.dataset_id = %(id)s GROUP BY tag
        ) AS seen
        GROUP BY key ORDER BY key = ANY(%(first)s) DESC, sum(uses) DESC, key LIMIT %(keys)s
    """
    found = db.rows(sql, id=dataset_id, most=MAX_DECLARED_VALUES, keys=most_keys, first=list(first))
    return {each.key: each.tags for each in found}


def mark_surveyed(dataset_id: int, declared: Sequence[str] | None) -> None:
    """Mark a dataset's keys as surveyed, unless others were declared during the survey."""
    sql = """
        UPDATE datasets SET keys_surveyed = true
        WHERE id = %(id)s AND declared_segments IS NOT DISTINCT FROM %(declared)s::text[]
    """
    db.run(sql, id=dataset_id, declared=declared)


def declare(dataset_id: int, keys: list[str] | None, *, survey_again: bool) -> None:
    sql = """
        UPDATE datasets SET declared_segments = %(keys)s, keys_surveyed = keys_surveyed AND NOT %(again)s
        WHERE id = %(id)s
    """
    db.run(sql, id=dataset_id, keys=keys, again=survey_again)


def track_only(dataset_id: int, keys: Collection[str]) -> None:
    sql = """
        UPDATE segments SET tracked = NOT tracked, complete = false
        WHERE dataset_id = %(id)s AND tracked <> (key = ANY(%(keys)s))
    """
    db.run(sql, id=dataset_id, keys=list(keys))


def mark_complete(dataset_id: int, keys: Collection[str]) -> None:
    sql = "UPDATE segments SET complete = true WHERE dataset_id = %(id)s AND key = ANY(%(keys)s)"
    db.run(sql, id=dataset_id, keys=list(keys))


def _as_json(seen: Tags) -> str:
    return db.as_json([{"key": key, "tags": list(each)[: MAX_DECLARED_VALUES + 1]} for key, each in seen.items()])
