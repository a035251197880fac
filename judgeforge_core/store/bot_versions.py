"""The datasets and runs that may hold a version of a bot."""

from typing import NamedTuple

from judgeforge_core.domain.metrics import Value
from judgeforge_core.store.postgres import db
from judgeforge_core.store.scores import OF_FINISHED_ROW

AGAIN = "answers of a run again:"  # begins the `once_key` of a run that judges an earlier run's revisions
_HOLDS_A_VERSION = f"(purpose = 'golden' OR starts_with(once_key, '{AGAIN}'))"


class RunValue(NamedTuple):
    item_pk: int
    value: Value | None
    failed: bool


def datasets_by_recency() -> list[int]:
    """List the datasets of single answers, the one with the latest item or edit first. Those of pairs are left out."""
    return db.column(
        """
        SELECT d.id FROM datasets d, LATERAL (
            SELECT max(id) AS newest, bool_or(output_b IS NOT NULL) AS has_pairs
            FROM (SELECT id, output_b FROM revisions WHERE dataset_id = d.id AND latest
                  ORDER BY created_at DESC, item_id DESC LIMIT 50) AS recent) AS seen
        WHERE NOT has_pairs AND NOT d.deleted ORDER BY newest DESC
        """
    )


def runs_of_versions(limit: int, dataset_id: int | None = None) -> list[int]:
    """List the runs that judged a fixed set of answers, the newest first."""
    where = db.all_of({_HOLDS_A_VERSION: True, "dataset_id = %(dataset)s": dataset_id is not None})
    sql = f"SELECT id FROM runs WHERE {where} ORDER BY id DESC LIMIT %(limit)s"
    return db.column(sql, dataset=dataset_id, limit=limit)


def calls_in(run_id: int, cap: int) -> int:
    sql = "SELECT count(*) FROM (SELECT FROM run_items WHERE run_id = %(run)s LIMIT %(cap)s) AS counted"
    return int(db.value(sql, run=run_id, cap=cap))


def stamp(run_id: int) -> tuple[int, int]:
    """Give numbers that change whenever the run's results do."""
    sql = """
        SELECT (SELECT count(*) FROM run_items WHERE run_id = %(run)s AND state = 'done'),
               (SELECT count(*) FROM scores WHERE run_id = %(run)s)
    """
    done, scores = db.rows(sql, run=run_id)[0]
    return done, scores


def values(run_id: int, metric_id: int, judge_id: int) -> list[RunValue]:
    """Load a judge's results on one metric, without their explanations. Of an item's several, the last counts."""
    sql = f"""
        SELECT s.item_id AS item_pk, s.value, s.status = 'failed' AS failed FROM scores s
        WHERE s.run_id = %(run)s AND s.metric_id = %(metric)s AND s.judge_id = %(judge)s AND {OF_FINISHED_ROW}
        ORDER BY s.id
    """
    return db.named_rows(RunValue, sql, run=run_id, metric=metric_id, judge=judge_id)


def latest_revisions(item_ids: list[int]) -> list[int]:
    return db.column("SELECT id FROM revisions WHERE item_id = ANY(%(ids)s) AND latest ORDER BY item_id", ids=item_ids)


def turns_before(revision_id: int, run_id: int) -> list[int]:
    """List in order the earlier turns of a revision's session, each as it was when the run began."""
    sql = """
        SELECT was.id FROM revisions last
        JOIN revisions turn ON (turn.dataset_id, turn.session) = (last.dataset_id, last.session) AND turn.latest
        CROSS JOIN LATERAL (
            SELECT * FROM revisions WHERE item_id = turn.item_id
              AND received_at <= (SELECT created_at FROM runs WHERE id = %(run)s)
            ORDER BY revision DESC LIMIT 1) AS was
        WHERE last.id = %(last)s AND was.session = last.session AND was.item_id <> last.item_id
          AND (was.created_at, was.item_id) < (last.created_at, last.item_id)
        ORDER BY was.created_at, was.item_id
    """
    return db.column(sql, last=revision_id, run=run_id)
