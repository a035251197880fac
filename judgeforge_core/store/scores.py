"""Scores. Triggers keep `current_scores` and the rollups in step with what is added here."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple, Required, TypedDict, Unpack

from judgeforge_core.domain.datasets import StoredItem
from judgeforge_core.domain.metrics import Metric, Value
from judgeforge_core.domain.raters import Rater
from judgeforge_core.domain.scores import Score
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.domain.verdicts import Failure, Mark, Order, Status, Verdict
from judgeforge_core.store.conversations import CONVERSATION_VERSIONS, RATED_ITEMS
from judgeforge_core.store.postgres import db
from judgeforge_core.store.same_answer import has_answer

OF_OTHER_ANSWER, OF_OTHER_REFERENCE = 0, 1  # a conversation counts as the answer, and a context as the reference
_WRITTEN = """
    item_id, revision, metric_id, metric_version_id, metric_schema_version, judge_id, judge_version_id, ordering,
    status, value, number, bucket, explanation, failure, mark, judge_prompt_hash, pending_trigger, run_id,
    run_item_id, lease, call_id, fingerprint, decided_by
"""
_SELECT = f"""
    SELECT s.id, s.item_id AS item_pk, i.external_id AS item_id, s.revision, m.name AS metric, s.metric_version_id,
           s.metric_schema_version, j.name AS rater, j.kind = 'jury' AS by_jury, s.judge_version_id,
           s.ordering AS "order", s.status, s.value,
           s.explanation, s.failure, s.mark, s.judge_prompt_hash, s.pending_trigger, s.scored_at, s.run_id AS run,
           s.call_id, s.reused, s.counts, c.score_id IS NOT DISTINCT FROM s.id AS current,
           CASE WHEN s.metric_version_id = ANY({CONVERSATION_VERSIONS}) THEN score_fit(s.id) = {OF_OTHER_ANSWER}
                ELSE (SELECT NOT {has_answer("s.revision")} FROM revisions r WHERE r.item_id = s.item_id AND r.latest)
           END AS answer_replaced,
           s.decided_by
    FROM scores s
    JOIN items i ON i.id = s.item_id
    JOIN definitions m ON m.id = s.metric_id
    JOIN definitions j ON j.id = s.judge_id
    LEFT JOIN current_scores c
        ON (c.item_id, c.metric_id, c.judge_id, c.ordering) = (s.item_id, s.metric_id, s.judge_id, s.ordering)
"""
# A retried row has scores from earlier leases too; the last try is the run's result.
OF_FINISHED_ROW = "EXISTS (SELECT FROM run_items w WHERE (w.id, w.lease, w.state) = (s.run_item_id, s.lease, 'done'))"


class ScoreSource(TypedDict, total=False):
    """Where a score came from. What is left out is not sent, which keeps a large import's rows small."""

    pending_trigger: Required[str]
    scored_at: datetime | None  # now, unless given
    fingerprint: bytes  # of an imported rating
    run_id: int
    run_item_id: int
    lease: int
    counts: bool  # true, unless given
    judge_prompt_hash: str | None
    call_id: int | None
    reused: bool
    decided_by: str


class NewScore(ScoreSource):
    item_id: int
    revision: int
    metric_id: int
    metric_version_id: int
    metric_schema_version: int
    judge_id: int
    judge_version_id: int
    ordering: Order
    status: Status
    value: Value | None
    number: float | None
    bucket: str
    explanation: str
    failure: Failure | None
    mark: Mark | None


class ImportedScore(NamedTuple):
    item_id: int
    fingerprint: bytes
    metric_version_id: int
    judge_version_id: int


class LastImportedScore(NamedTuple):
    id: int
    item_id: int
    metric_id: int
    metric_schema_version: int
    judge_id: int
    ordering: Order
    value: Value | None
    fingerprint: bytes
    answer_since: int
    before_upgrade: bool  # it was stored before a file's last word counted


def record(
    item: StoredItem,
    metric: Versioned[Metric],
    rater: Rater,
    order: Order,
    verdict: Verdict,
    **source: Unpack[ScoreSource],
) -> NewScore:
    """Make a row for `add`."""
    value = verdict.value
    if verdict.decided_by:
        source["decided_by"] = verdict.decided_by
    return {
        "item_id": item.id,
        "revision": item.revision,
        "metric_id": metric.id,
        "metric_version_id": metric.version_id,
        "metric_schema_version": metric.schema_version,
        "judge_id": rater.id,
        "judge_version_id": rater.version_id,
        "ordering": order,
        "status": verdict.status,
        "value": value,
        "number": None if value is None else metric.spec.number(value),
        "bucket": "" if value is None else metric.spec.bucket(value),
        "explanation": verdict.explanation,
        "failure": verdict.failure,
        "mark": verdict.mark,
        **source,
    }


def add(records: Sequence[NewScore]) -> int:
    """Store scores, and give how many were new. An imported rating that is there already is passed over."""
    if not records:
        return 0
    return db.run(
        f"""
        INSERT INTO scores ({_WRITTEN}, scored_at, counts, reused, stored_at)
        SELECT {_WRITTEN}, coalesce(scored_at, clock_timestamp()), coalesce(counts, true), coalesce(reused, false),
               CASE WHEN scored_at IS NOT NULL THEN clock_timestamp() END
        FROM json_populate_recordset(null::scores, %(rows)s)
        ON CONFLICT (fingerprint) WHERE fingerprint IS NOT NULL DO NOTHING
        """,
        rows=db.as_json(records),
    )


def given_earlier(records: Sequence[NewScore]) -> set[bytes]:
    """Give the fingerprints of those that repeat, to the moment, a verdict on what their item was before."""
    if not records:
        return set()
    sql = f"""
        SELECT given.fingerprint FROM json_populate_recordset(null::scores, %(rows)s) AS given
        WHERE NOT EXISTS (SELECT FROM scores WHERE fingerprint = given.fingerprint OFFSET 0) AND EXISTS (
            SELECT FROM scores s WHERE s.item_id = ANY({RATED_ITEMS}) AND s.scored_at = given.scored_at
              AND (s.metric_id, s.metric_schema_version, s.judge_id, s.ordering)
                = (given.metric_id, given.metric_schema_version, given.judge_id, given.ordering)
              AND s.value IS NOT DISTINCT FROM given.value OFFSET 0)
    """
    return set(db.column(sql, rows=db.as_json(records)))


def bring_back(revision_ids: list[int]) -> None:
    """Where one of these new revisions returns to earlier texts, make their scores current again."""
    db.run("SELECT bring_scores_back(%(ids)s::bigint[])", ids=revision_ids)


def fits(score_ids: Iterable[int]) -> dict[int, int]:
    """Tell how well each fits its item now: `OF_OTHER_ANSWER`, `OF_OTHER_REFERENCE`, or better."""
    sql = "SELECT id, score_fit(id) FROM unnest(%(ids)s::bigint[]) AS id"
    return {row[0]: row[1] for row in db.rows(sql, ids=list(score_ids))}


def by_id(score_ids: Iterable[int]) -> dict[int, Score]:
    found = db.objects(Score, f"{_SELECT} WHERE s.id = ANY(%(ids)s)", ids=list(score_ids))
    return {score.id: score for score in found}


def reasons_behind(jury_score_ids: list[int]) -> dict[int, str]:
    """Find, for each of a jury's scores, the explanation of the member that came closest to its value.

    A cascade's score has that in its own.
    """
    sql = """
        SELECT DISTINCT ON (jury.id) jury.id, d.name, member.explanation FROM scores jury
        JOIN scores member ON (member.item_id, member.revision, member.metric_id, member.run_id)
                            = (jury.item_id, jury.revision, jury.metric_id, jury.run_id)
        JOIN definitions d ON d.id = member.judge_id AND d.kind = 'judge'
        WHERE jury.id = ANY(%(ids)s) AND jury.decided_by IS NULL AND member.status = 'ok' AND member.explanation <> ''
        ORDER BY jury.id, abs(member.number - jury.number), d.name
    """
    return {row.id: f"{row.name}: {row.explanation}" for row in db.rows(sql, ids=jury_score_ids)}


def imported_from(judge_id: int, metric: Versioned[Metric], item_ids: list[int]) -> list[ImportedScore]:
    sql = """
        SELECT item_id, fingerprint, metric_version_id, judge_version_id FROM scores
        WHERE item_id = ANY(%(items)s) AND metric_id = %(metric)s AND metric_schema_version = %(schema)s
          AND judge_id = %(judge)s AND fingerprint IS NOT NULL
    """
    return db.named_rows(
        ImportedScore, sql, items=item_ids, metric=metric.id, schema=metric.schema_version, judge=judge_id
    )


def last_imported(item_ids: list[int]) -> list[LastImportedScore]:
    """Load what files said last of the answers that these items have now, by metric, scale, judge and order."""
    sql = """
        SELECT DISTINCT ON (s.item_id, s.metric_id, s.metric_schema_version, s.judge_id, s.ordering)
               s.id, s.item_id, s.metric_id, s.metric_schema_version, s.judge_id, s.ordering, s.value, s.fingerprint,
               r.answer_since,
               s.scored_at < (SELECT applied_at FROM migrations WHERE name = '011_labels.sql') AS before_upgrade
        FROM scores s JOIN revisions r ON r.item_id = s.item_id AND r.latest AND s.revision >= r.answer_since
        WHERE s.item_id = ANY(%(ids)s) AND s.fingerprint IS NOT NULL
        ORDER BY s.item_id, s.metric_id, s.metric_schema_version, s.judge_id, s.ordering,
                 s.revision DESC, s.scored_at DESC, s.id DESC
    """
    return db.named_rows(LastImportedScore, sql, ids=item_ids)


def history(item_id: int) -> list[Score]:
    return db.objects(Score, f"{_SELECT} WHERE s.item_id = %(id)s ORDER BY s.scored_at, s.id", id=item_id)


def current(item_ids: Iterable[int]) -> list[Score]:
    # The ids are given for both tables, since the planner carries no `ANY` across a join.
    where = "s.item_id = ANY(%(ids)s) AND c.item_id = ANY(%(ids)s) AND c.score_id = s.id"
    return db.objects(Score, f"{_SELECT} WHERE {where} ORDER BY s.item_id, m.id, j.id", ids=list(item_ids))


def current_in(dataset_id: int) -> Iterator[Score]:
    """Stream a dataset's current scores, item by item."""
    where = "c.dataset_id = %(id)s AND i.dataset_id = %(id)s AND c.score_id = s.id"
    sql = f"{_SELECT} WHERE {where} ORDER BY s.item_id, m.id, j.id, s.ordering"
    return (Score(*found) for found in db.stream(sql, id=dataset_id))


def of_run(run_id: int, item_ids: list[int] | None = None) -> Iterator[Score]:
    """Stream a run's scores, item by item: those of all its items, or of these."""
    where = db.all_of({"s.run_id = %(run)s": True, "s.item_id = ANY(%(items)s::bigint[])": item_ids is not None})
    sql = f"{_SELECT} WHERE {where} AND {OF_FINISHED_ROW} ORDER BY s.item_id, s.id"
    return (Score(*found) for found in db.stream(sql, run=run_id, items=item_ids))


def every(dataset_id: int) -> Iterator[Score]:
    """Stream a dataset's scores with their history, the oldest first."""
    sql = f"{_SELECT} WHERE i.dataset_id = %(id)s ORDER BY s.scored_at, s.id"
    return (Score(*found) for found in db.stream(sql, id=dataset_id))


def after(dataset_id: int, score_id: int, limit: int, *, item_id: int | None, only_current: bool) -> list[Score]:
    """Load a page of scores, in the order of their ids."""
    where = "i.dataset_id = %(dataset)s AND s.id > %(after)s"
    if item_id is not None:
        where += " AND s.item_id = %(item)s"
    if only_current:
        where += " AND c.score_id = s.id"
    sql = f"{_SELECT} WHERE {where} ORDER BY s.id LIMIT %(limit)s"
    return db.objects(Score, sql, dataset=dataset_id, after=score_id, limit=limit, item=item_id)
