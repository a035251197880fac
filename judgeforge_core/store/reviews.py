"""The labels that reviewers gave."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple, NotRequired, TypedDict

from judgeforge_core.domain.datasets import StoredItem
from judgeforge_core.domain.metrics import Metric, Value
from judgeforge_core.domain.scores import Review
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.domain.verdicts import Lane
from judgeforge_core.store import people
from judgeforge_core.store.conversations import CONVERSATION_VERSIONS, RATED_ITEMS
from judgeforge_core.store.postgres import db

_WRITTEN = """
    dataset_id, item_id, revision, metric_id, metric_version_id, metric_schema_version, rater, by_model, value, note,
    lane, chance, settles, fingerprint
"""
_SELECT = """
    SELECT h.id, h.item_id AS item_pk, i.external_id AS item_id, m.name AS metric, h.metric_version_id,
           {rater} AS rater, h.by_model, h.value, h.note, h.lane, h.chance, h.settles, h.rated_at {more}
    FROM {table} h JOIN items i ON i.id = h.item_id JOIN definitions m ON m.id = h.metric_id
"""
_ANSWER = "(SELECT coalesce(same_answer_as, answer_since) FROM revisions WHERE item_id = h.item_id AND {})"
_REPLACED = f"""
    , {_ANSWER.format("latest")} <> {_ANSWER.format("revision = h.revision")}
      OR h.metric_version_id = ANY({CONVERSATION_VERSIONS})
         AND (h.conversation = conversation_at(h.item_id)) IS NOT TRUE AS answer_replaced,
    (h.metric_id, h.metric_schema_version) NOT IN (
        SELECT s.metric_id, s.schema_version FROM scales s JOIN scales now USING (metric_id, same_as)
        JOIN versions v ON (v.definition_id, v.schema_version) = (now.metric_id, now.schema_version)
        JOIN definitions d ON (d.id, d.version) = (v.definition_id, v.version)) AS scale_replaced
"""
_ALL = _SELECT.format(rater=people.labeller("h"), more=_REPLACED, table="human_reviews")
_STANDING = _SELECT.format(rater="h.rater", more="", table="standing_reviews")
_LATEST = _SELECT.format(rater="h.rater", more="", table="latest_labels")
_COPY_OF = "sha256(convert_to('copy:' || {}.id || ':' || c.item_id, 'UTF8'))"


class AuditLabel(NamedTuple):
    item_id: int
    fingerprint: bytes | None  # None unless it was imported
    metric_version_id: int


class LastImportedLabel(NamedTuple):
    id: int
    item_id: int
    metric_id: int
    metric_schema_version: int
    rater: str
    lane: Lane
    settles: bool
    value: Value | None
    note: str
    fingerprint: bytes
    answer_since: int
    before_upgrade: bool  # it was stored before a file's last word counted


class NewLabel(TypedDict):
    dataset_id: int
    item_id: int
    revision: int
    metric_id: int
    metric_version_id: int
    metric_schema_version: int
    rater: str
    value: Value | None
    by_model: bool
    note: str
    lane: Lane
    chance: float | None
    settles: bool
    rated_at: datetime | None
    fingerprint: bytes | None
    conversation: NotRequired[str]  # the digest of the one that was seen, where that may not be the present one


def record(
    item: StoredItem,
    metric: Versioned[Metric],
    rater: str,
    value: Value | None,
    *,
    by_model: bool = False,
    note: str = "",
    lane: Lane = "curated",
    chance: float | None = None,
    settles: bool = False,
    rated_at: datetime | None = None,
    fingerprint: bytes | None = None,
) -> NewLabel:
    """Make a row for `add`. `rated_at` is now unless given, and only an imported label has a `fingerprint`."""
    return {
        "dataset_id": item.dataset_id,
        "item_id": item.id,
        "revision": item.revision,
        "metric_id": metric.id,
        "metric_version_id": metric.version_id,
        "metric_schema_version": metric.schema_version,
        "rater": rater,
        "value": value,
        "by_model": by_model,
        "note": note,
        "lane": lane,
        "chance": chance,
        "settles": settles,
        "rated_at": rated_at,
        "fingerprint": fingerprint,
    }


def add(records: Sequence[NewLabel]) -> int:
    """Store labels, and give how many were new. An imported label that is there already is passed over."""
    if not records:
        return 0
    people.add(each["rater"] for each in records if not each["by_model"])
    return db.run(
        f"""
        INSERT INTO human_reviews ({_WRITTEN}, conversation, rated_at)
        SELECT {_WRITTEN}, conversation, coalesce(rated_at, clock_timestamp())
        FROM json_populate_recordset(null::human_reviews, %(rows)s) AS given
        WHERE NOT EXISTS (  -- an export of this very dataset, or the file of an earlier answer
            SELECT FROM human_reviews h WHERE h.item_id = ANY({RATED_ITEMS}) AND h.rated_at = given.rated_at
              AND given.fingerprint IS NOT NULL AND given.rated_at IS NOT NULL
              AND (h.metric_id, h.lane, h.settles, h.value)
                  IS NOT DISTINCT FROM (given.metric_id, given.lane, given.settles, given.value)
              AND {people.labeller("h")} = {people.labeller("given")} OFFSET 0)
        ON CONFLICT (fingerprint) DO NOTHING
        """,
        rows=db.as_json(records),
    )


def imported_before(labels: Sequence[NewLabel], *, at_any_turn: bool) -> set[bytes]:
    """Give the fingerprints of those that a file gave to their conversation when that was not as it is now.

    Without `at_any_turn`, it must have ended with the same turn then.
    """
    if not labels:
        return set()
    sql = f"""
        SELECT given.fingerprint FROM json_populate_recordset(null::human_reviews, %(rows)s) AS given
        WHERE NOT EXISTS (SELECT FROM human_reviews WHERE fingerprint = given.fingerprint OFFSET 0) AND EXISTS (
            SELECT FROM human_reviews h WHERE h.item_id = ANY({RATED_ITEMS}) AND h.fingerprint IS NOT NULL
              AND (%(any_turn)s OR h.item_id = given.item_id)
              AND (h.metric_id, h.metric_schema_version, h.rater, h.lane, h.value)
                = (given.metric_id, given.metric_schema_version, given.rater, given.lane, given.value)
              AND h.conversation IS DISTINCT FROM conversation_at(given.item_id) OFFSET 0)
    """
    return set(db.column(sql, rows=db.as_json(labels), any_turn=at_any_turn))


def copy(copies: Mapping[int, StoredItem], notes: Mapping[str, str]) -> int:
    """Give each copy the standing labels of its original, by item id, once. Gives how many were new.

    Audit labels are no random sample there. Disputed ones are still picked for being hard, and keep their lane.
    A copied label that was taken back since is taken back in the copy too. `notes` gives the wording in the copy
    of each note that is not to be copied as it is.
    """
    rows = db.as_json(
        [
            {"original": original, "dataset_id": made.dataset_id, "item_id": made.id, "revision": made.revision}
            for original, made in copies.items()
        ]
    )
    # `originals` repeats the join's condition, since the planner takes no join into the view.
    sql = f"""
        INSERT INTO human_reviews ({_WRITTEN}, rated_at)
        SELECT c.dataset_id, c.item_id, c.revision, h.metric_id, h.metric_version_id, h.metric_schema_version,
               h.spelling, h.by_model, h.value, coalesce(%(notes)s::jsonb ->> h.note, h.note),
               CASE h.lane WHEN 'audit' THEN 'curated' ELSE h.lane END, NULL,
               h.settles, {_COPY_OF.format("h")}, h.rated_at
        FROM json_to_recordset(%(rows)s) AS c (original bigint, dataset_id bigint, item_id bigint, revision integer)
        JOIN latest_labels h ON h.item_id = c.original
        WHERE h.item_id = ANY(%(originals)s) AND {{}}
        ON CONFLICT (fingerprint) DO NOTHING
    """
    undone = f"""
        h.value IS NULL AND EXISTS (
            SELECT FROM human_reviews given JOIN latest_labels there ON there.fingerprint = {_COPY_OF.format("given")}
            WHERE there.item_id = c.item_id AND there.value IS NOT NULL AND there.scale = h.scale
              AND (given.item_id, given.metric_id, {people.labeller("given")}, given.lane, given.settles)
                = (h.item_id, h.metric_id, h.rater, h.lane, h.settles))
    """
    db.run(sql.format(undone), rows=rows, originals=list(copies), notes=db.as_json(notes))
    return db.run(sql.format("h.value IS NOT NULL"), rows=rows, originals=list(copies), notes=db.as_json(notes))


def standing(dataset_id: int, metric: Versioned[Metric]) -> list[Review]:
    """List the labels that count on this metric's scale."""
    where = "h.dataset_id = %(dataset)s AND h.metric_id = %(metric)s AND h.metric_schema_version = %(schema)s"
    sql = f"{_STANDING} WHERE {where} ORDER BY h.id"
    return [Review(*r) for r in db.rows(sql, dataset=dataset_id, metric=metric.id, schema=metric.schema_version)]


def labelled_items(dataset_id: int, metric: Versioned[Metric], lanes: Sequence[Lane]) -> list[int]:
    """List the items with a label that counts in one of these lanes. A settlement alone is none."""
    sql = """
        SELECT item_id FROM standing_reviews
        WHERE dataset_id = %(dataset)s AND metric_id = %(metric)s AND metric_schema_version = %(schema)s
          AND lane = ANY(%(lanes)s) AND NOT settles
    """
    return db.column(sql, dataset=dataset_id, metric=metric.id, schema=metric.schema_version, lanes=list(lanes))


def audit_labels_by(rater: str, metric: Versioned[Metric], item_ids: list[int]) -> list[AuditLabel]:
    sql = """
        SELECT item_id, fingerprint, metric_version_id FROM human_reviews
        WHERE item_id = ANY(%(items)s) AND metric_id = %(metric)s AND metric_schema_version = %(schema)s
          AND rater = %(rater)s AND lane = 'audit'
    """
    return db.named_rows(AuditLabel, sql, items=item_ids, metric=metric.id, schema=metric.schema_version, rater=rater)


def standing_for(item_ids: Sequence[int]) -> list[Review]:
    """List these items' labels on the answers that they have now, on any scale."""
    sql = f"{_LATEST} WHERE h.item_id = ANY(%(ids)s) AND h.value IS NOT NULL ORDER BY h.id"
    return db.objects(Review, sql, ids=list(item_ids))


def last_imported(item_ids: list[int]) -> list[LastImportedLabel]:
    """Load what files said last of the answers that these items have now, by metric, scale, rater and lane."""
    sql = """
        SELECT DISTINCT ON (h.item_id, h.metric_id, h.metric_schema_version, h.rater, h.lane, h.settles)
               h.id, h.item_id, h.metric_id, h.metric_schema_version, h.rater, h.lane, h.settles, h.value, h.note,
               h.fingerprint, r.answer_since,
               h.rated_at < (SELECT applied_at FROM migrations WHERE name = '011_labels.sql') AS before_upgrade
        FROM human_reviews h JOIN revisions r ON r.item_id = h.item_id AND r.latest AND h.revision >= r.answer_since
        WHERE h.item_id = ANY(%(ids)s) AND h.fingerprint IS NOT NULL
        ORDER BY h.item_id, h.metric_id, h.metric_schema_version, h.rater, h.lane, h.settles,
                 h.revision DESC, h.rated_at DESC, h.id DESC
    """
    return db.named_rows(LastImportedLabel, sql, ids=item_ids)


def counts(dataset_id: int) -> dict[tuple[int, int], int]:
    """Count the items with a label, by metric id and schema version."""
    sql = """
        SELECT metric_id, metric_schema_version, count(DISTINCT item_id) FROM standing_reviews
        WHERE dataset_id = %(dataset)s GROUP BY 1, 2
    """
    return {(metric, schema): n for metric, schema, n in db.rows(sql, dataset=dataset_id)}


def labelled_and_scored(metric_id: int, metric_version_ids: list[int], judge_version_ids: list[int]) -> dict[int, int]:
    """Count the items that have both a label and a value from one of these versions, by dataset."""
    sql = """
        SELECT dataset_id, count(DISTINCT item_id) FROM human_reviews h
        WHERE metric_id = %(metric)s AND EXISTS (
            SELECT FROM scores s WHERE s.item_id = h.item_id AND s.status = 'ok'
              AND s.metric_version_id = ANY(%(metrics)s) AND s.judge_version_id = ANY(%(judges)s) OFFSET 0)
        GROUP BY 1
    """
    found = db.rows(sql, metric=metric_id, metrics=metric_version_ids, judges=judge_version_ids)
    return {row[0]: row[1] for row in found}


def imported_by(dataset_id: int) -> list[tuple[str, str]]:
    """List the metrics on which files brought people's labels, each with a rater who gave them."""
    sql = f"""
        SELECT DISTINCT m.name, {people.labeller("h")} FROM human_reviews h JOIN definitions m ON m.id = h.metric_id
        WHERE h.dataset_id = %(dataset)s AND h.fingerprint IS NOT NULL AND NOT h.by_model ORDER BY 1, 2
    """
    return [(metric, rater) for metric, rater in db.rows(sql, dataset=dataset_id)]


def raters() -> list[str]:
    return db.column("SELECT DISTINCT rater FROM human_reviews WHERE NOT by_model ORDER BY 1")


def every(dataset_id: int) -> Iterator[Review]:
    sql = f"{_ALL} WHERE h.dataset_id = %(id)s ORDER BY h.rated_at, h.id"
    return (Review(*found) for found in db.stream(sql, id=dataset_id))


def after(dataset_id: int, review_id: int, limit: int) -> list[Review]:
    sql = f"{_ALL} WHERE h.dataset_id = %(id)s AND h.id > %(after)s ORDER BY h.id LIMIT %(limit)s"
    return db.objects(Review, sql, id=dataset_id, after=review_id, limit=limit)
