"""The metrics that track problems, the labels that were written for them, and the answers to judge."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from judgeforge_core.store.postgres import db
from judgeforge_core.store.same_answer import has_answer
from judgeforge_core.store.selection import Chosen

# Of `revisions r`: its answer has a score, or waits for one, from versions that ask the same.
_COVERED = f"""
    (EXISTS (SELECT FROM current_scores c JOIN scores s ON s.id = c.score_id
             WHERE c.item_id = r.item_id AND {has_answer("s.revision")} AND s.status <> 'failed'
               AND s.metric_version_id = ANY(%(metrics)s) AND s.judge_version_id = ANY(%(raters)s) OFFSET 0)
     OR EXISTS (SELECT FROM run_items w JOIN runs ON runs.id = w.run_id
                WHERE w.item_id = r.item_id AND w.revision_id = r.id AND w.state IN ('pending', 'leased', 'waiting')
                  AND w.metric_version_ids && %(metrics)s::bigint[] AND w.judge_version_id = ANY(%(raters)s)
                  AND runs.purpose IN ('monitor', 'golden', 'requeue') OFFSET 0))
"""


class Link(NamedTuple):
    metric_id: int
    monitor_id: int | None


class Alike(NamedTuple):
    """The ids of a metric's and a rater's versions that ask the same."""

    metrics: list[int]
    raters: list[int]


class Word(NamedTuple):
    """What a person said of an answer."""

    item_pk: int
    answer: int
    author: str
    belongs: bool


def link_of(problem_id: int) -> Link | None:
    sql = "SELECT metric_id, monitor_id FROM problem_metrics WHERE problem_id = %(id)s"
    return next(iter(db.named_rows(Link, sql, id=problem_id)), None)


def set_link(problem_id: int, link: Link) -> None:
    sql = """
        INSERT INTO problem_metrics VALUES (%(id)s, %(metric_id)s, %(monitor_id)s)
        ON CONFLICT (problem_id) DO UPDATE SET metric_id = excluded.metric_id, monitor_id = excluded.monitor_id
    """
    db.run(sql, id=problem_id, **link._asdict())


def drop_waiting_work(dataset_id: int, link: Link) -> None:
    """Take the calls for this metric alone out of the queue. Runs that someone launched go on."""
    sql = """
        DELETE FROM run_items WHERE state IN ('pending', 'waiting')
          AND metric_version_ids <@ ARRAY(SELECT id FROM versions WHERE definition_id = %(metric_id)s)
          AND run_id IN (SELECT id FROM runs WHERE monitor_id = %(monitor_id)s
                                                OR dataset_id = %(dataset)s AND purpose = 'requeue')
    """
    db.run(sql, dataset=dataset_id, **link._asdict())


def waiting(dataset_id: int, metric_version_id: int) -> int:
    """Count the answers of its samples that are not judged yet."""
    sql = """
        SELECT count(DISTINCT item_id) FROM run_items WHERE state IN ('pending', 'leased') AND run_id = ANY(ARRAY(
            SELECT id FROM runs
            WHERE dataset_id = %(id)s AND purpose = 'requeue' AND metric_version_ids = ARRAY[%(metric)s::bigint]))
    """
    return int(db.value(sql, id=dataset_id, metric=metric_version_id))


def waiting_new(monitor_id: int, metric_version_ids: list[int]) -> int:
    """Count the new answers that its monitor has not judged yet."""
    sql = """
        SELECT count(DISTINCT item_id) FROM run_items
        WHERE state IN ('pending', 'leased') AND metric_version_ids && %(metrics)s::bigint[]
          AND run_id = ANY(ARRAY(SELECT id FROM runs WHERE monitor_id = %(id)s AND purpose = 'monitor'))
    """
    return int(db.value(sql, id=monitor_id, metrics=metric_version_ids))


def words(dataset_id: int, problem_id: int) -> list[Word]:
    sql = """
        SELECT v.item_id AS item_pk, coalesce(r.same_answer_as, r.answer_since) AS answer, v.author, v.belongs
        FROM problem_verdicts v JOIN revisions r ON r.item_id = v.item_id AND r.latest
        WHERE v.dataset_id = %(dataset)s AND v.problem_id = %(id)s AND v.by_person ORDER BY v.item_id
    """
    return db.named_rows(Word, sql, dataset=dataset_id, id=problem_id)


def labelled(problem_id: int) -> list[Word]:
    """List the words that have their label, on the answers that the items have now."""
    sql = """
        SELECT l.item_id AS item_pk, l.answer, l.author, l.belongs
        FROM problem_labels l JOIN revisions r ON r.item_id = l.item_id AND r.latest
        WHERE l.problem_id = %(id)s AND l.answer = coalesce(r.same_answer_as, r.answer_since) ORDER BY l.item_id
    """
    return db.named_rows(Word, sql, id=problem_id)


def note_labels(problem_id: int, gone: Sequence[Word], new: Sequence[Word]) -> None:
    given = "json_to_recordset(%(rows)s) AS w (item_pk bigint, answer integer, author text, belongs boolean)"
    db.run(
        f"DELETE FROM problem_labels l USING {given} "
        "WHERE (l.problem_id, l.item_id, l.answer) = (%(id)s, w.item_pk, w.answer)",
        id=problem_id,
        rows=db.as_json([each._asdict() for each in gone]),
    )
    rows = db.as_json([each._asdict() for each in new])
    db.run(f"INSERT INTO problem_labels SELECT %(id)s, w.* FROM {given}", id=problem_id, rows=rows)


def newest(dataset_id: int, until: datetime) -> datetime | None:
    """Find the time of the last answer before a moment."""
    sql = "SELECT max(created_at) FROM revisions WHERE dataset_id = %(id)s AND latest AND created_at < %(until)s"
    found: datetime | None = db.value(sql, id=dataset_id, until=until)
    return found


def count_judged(dataset_id: int, alike: Alike, since: datetime, until: datetime | None, cap: int) -> int:
    """Count the answers with a value, up to `cap`. It starts from the scores, which may be far fewer."""
    sql = """
        SELECT count(*) FROM (
            SELECT FROM current_scores c JOIN scores s ON s.id = c.score_id
            WHERE c.dataset_id = %(id)s AND c.status = 'ok'
              AND c.metric_id = (SELECT min(definition_id) FROM versions WHERE id = ANY(%(metrics)s))
              AND c.created_at >= %(since)s AND c.created_at < coalesce(%(until)s::timestamptz, 'infinity')
              AND s.metric_version_id = ANY(%(metrics)s) AND s.judge_version_id = ANY(%(raters)s)
            LIMIT %(cap)s) AS judged
    """
    return int(db.value(sql, id=dataset_id, since=since, until=until, cap=cap, **alike._asdict()))


def draw(chosen: Chosen, size: int) -> list[int]:
    """Draw revisions at random. The same answers give the same draw, so its cost can be shown first."""
    sql = f"SELECT id FROM {chosen.with_text().revisions} AS r ORDER BY hashint8extended(item_id, 26) LIMIT %(size)s"
    return db.column(sql, size=size, **chosen.values)


def uncovered(revision_ids: list[int], alike: Alike) -> list[int]:
    sql = f"SELECT id FROM revisions r WHERE id = ANY(%(ids)s) AND NOT {_COVERED} ORDER BY id"
    return db.column(sql, ids=revision_ids, **alike._asdict())


def imported(chosen: Chosen) -> Chosen:
    """Narrow to the answers from files, which no monitor judges."""
    return chosen.narrowed("NOT r.monitored")


def sent(chosen: Chosen) -> Chosen:
    return chosen.narrowed("r.monitored")
