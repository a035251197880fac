"""The items and scores of one metric, as narrow rows for statistics."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from judgeforge_core.domain.items import Split
from judgeforge_core.domain.metrics import Scope, Value
from judgeforge_core.domain.verdicts import Order, Status
from judgeforge_core.store import conversations
from judgeforge_core.store.postgres import db
from judgeforge_core.store.same_answer import has_answer
from judgeforge_core.store.scores import OF_FINISHED_ROW, OF_OTHER_ANSWER
from judgeforge_core.store.selection import Chosen
from judgeforge_core.store.splits import TWIN_ANSWER, TWIN_QUESTION

_SCORE = """
    s.item_id, s.judge_id, s.judge_version_id, s.metric_version_id, s.ordering, s.status, s.value, s.id, s.revision,
    s.run_id
"""
_THESE = "s.item_id = ANY(%(items)s) AND s.metric_id = %(metric)s AND s.metric_schema_version = %(schema)s"
_CURRENT = "c.item_id = ANY(%(items)s) AND c.metric_id = %(metric)s AND c.schema_version = %(schema)s"


class RatedItem(NamedTuple):
    id: int
    external_id: str
    group_key: str | None
    question: str  # a digest, which twins share
    answer: str  # a digest of the question with its answer
    split: Split | None
    revision: int
    answer_since: int
    created_at: datetime
    has_output: bool


class ScoreRow(NamedTuple):
    item_id: int
    judge_id: int
    judge_version_id: int
    metric_version_id: int
    ordering: Order
    status: Status
    value: Value | None
    id: int
    revision: int
    run_id: int | None


def rows(chosen: Chosen, labelled: list[int], others: int, scope: Scope) -> list[RatedItem]:
    """Load the chosen among the labelled items, and the newest `others` besides, in the order they came."""
    matching = f"SELECT r.id FROM revisions r WHERE {conversations.units(chosen, scope).where}"
    question, answer = TWIN_QUESTION, TWIN_ANSWER
    if scope == "conversation":  # two that both end with "Thanks" are no twins
        question, answer = (f"coalesce(r.session::text, {digest})" for digest in (question, answer))
    return db.named_rows(
        RatedItem,
        f"""
        SELECT i.id, i.external_id, r.group_key, {question} AS question, {answer} AS answer,
               coalesce(r.split, i.assigned_split) AS split, r.revision, r.answer_since, r.created_at,
               r.output IS NOT NULL AS has_output
        FROM revisions r JOIN items i ON i.id = r.item_id
        WHERE r.id = ANY(ARRAY(
            {matching} AND r.item_id = ANY(%(labelled)s::bigint[])
            UNION ALL ({matching} ORDER BY r.created_at DESC, r.item_id DESC LIMIT %(others)s)))
        ORDER BY i.id
        """,
        labelled=labelled,
        others=others,
        **chosen.values,
    )


def with_same_answer(items: Sequence[RatedItem], *, reference: bool, context: bool) -> dict[tuple[int, int], bool]:
    """Find the items' earlier revisions that have the same answer. True where a text that is asked about differs."""
    revised = [item for item in items if item.revision > 1]
    if not revised:
        return {}
    sql = f"""
        SELECT earlier.item_id, earlier.revision,
               (%(reference)s AND earlier.reference IS DISTINCT FROM r.reference)
               OR (%(context)s AND earlier.context::text IS DISTINCT FROM r.context::text) AS differs
        FROM unnest(%(items)s::bigint[], %(revisions)s::int[]) given (item_id, revision)
        JOIN revisions r USING (item_id, revision)
        JOIN revisions earlier ON earlier.item_id = r.item_id AND earlier.revision < r.revision
        WHERE {has_answer("earlier.revision")}
    """
    ids, revisions = [item.id for item in revised], [item.revision for item in revised]
    found = db.rows(sql, items=ids, revisions=revisions, reference=reference, context=context)
    return {(row.item_id, row.revision): row.differs for row in found}


def of_other_conversations(item_ids: list[int], metric_id: int, schema_version: int) -> set[int]:
    """Find the scores that were given to these items' conversations when a turn was another."""
    sql = f"""
        WITH revised AS MATERIALIZED (
            SELECT item_id FROM revisions
            WHERE item_id = ANY(%(items)s) AND latest
              AND (revision > 1 OR may_have_changed(dataset_id, session, received_at))),
        given AS MATERIALIZED (SELECT s.id FROM revised JOIN scores s USING (item_id) WHERE {_THESE})
        SELECT id FROM given WHERE score_fit(id) = {OF_OTHER_ANSWER}
    """
    return set(db.column(sql, items=item_ids, metric=metric_id, schema=schema_version))


def current_judges(item_ids: list[int], metric_id: int, schema_version: int) -> list[int]:
    sql = f"SELECT DISTINCT judge_id FROM current_scores c WHERE {_CURRENT}"
    return db.column(sql, items=item_ids, metric=metric_id, schema=schema_version)


def current_scores(item_ids: list[int], metric_id: int, schema_version: int, judge_id: int) -> list[ScoreRow]:
    return db.named_rows(
        ScoreRow,
        f"""
        SELECT {_SCORE} FROM current_scores c JOIN scores s ON s.id = c.score_id
        WHERE {_CURRENT} AND c.judge_id = %(judge)s
        """,
        judge=judge_id,
        items=item_ids,
        metric=metric_id,
        schema=schema_version,
    )


def scores_of_examples(item_ids: list[int], metric_id: int, schema_version: int) -> list[ScoreRow]:
    """Load the last scores of a tracked problem's examples, where they have no current one. They are in no rate."""
    sql = f"""
        SELECT DISTINCT ON (s.item_id, s.judge_id) {_SCORE} FROM scores s JOIN runs ON runs.id = s.run_id
        WHERE {_THESE} AND starts_with(runs.once_key, 'examples:') AND NOT EXISTS (
            SELECT FROM current_scores c
            WHERE (c.item_id, c.metric_id, c.judge_id) = (s.item_id, s.metric_id, s.judge_id))
        ORDER BY s.item_id, s.judge_id, s.id DESC
    """
    return db.named_rows(ScoreRow, sql, items=item_ids, metric=metric_id, schema=schema_version)


def scores_of_run(item_ids: list[int], metric_id: int, schema_version: int, run_id: int) -> list[ScoreRow]:
    sql = f"SELECT {_SCORE} FROM scores s WHERE {_THESE} AND s.run_id = %(run)s AND {OF_FINISHED_ROW} ORDER BY s.id"
    return db.named_rows(ScoreRow, sql, items=item_ids, metric=metric_id, schema=schema_version, run=run_id)


def scores_of_versions(
    item_ids: list[int], metric_version_ids: list[int], judge_version_ids: list[int], prompt_hash: str | None
) -> list[ScoreRow]:
    """Load scores from any run but a probe. An item's last row is its latest value, or else its latest failure."""
    return db.named_rows(
        ScoreRow,
        f"""
        SELECT {_SCORE} FROM scores s LEFT JOIN runs ON runs.id = s.run_id
        WHERE s.item_id = ANY(%(items)s) AND s.metric_version_id = ANY(%(metrics)s)
          AND s.judge_version_id = ANY(%(judges)s) AND runs.purpose IS DISTINCT FROM 'probe'
          AND (%(prompt)s::text IS NULL OR s.judge_prompt_hash = %(prompt)s
               OR s.judge_prompt_hash IN (SELECT earlier_hash FROM reworded_prompts WHERE present_hash = %(prompt)s))
        ORDER BY s.revision, s.status = 'ok', s.id
        """,
        items=item_ids,
        metrics=metric_version_ids,
        judges=judge_version_ids,
        prompt=prompt_hash,
    )


def counted_scores(item_ids: list[int], metric_version_ids: list[int], judge_version_ids: list[int]) -> list[ScoreRow]:
    """Load the scores that were current once. An item's last row would still be, had no other version judged."""
    return db.named_rows(
        ScoreRow,
        f"""
        SELECT {_SCORE} FROM scores s
        WHERE s.item_id = ANY(%(items)s) AND s.metric_version_id = ANY(%(metrics)s)
          AND s.judge_version_id = ANY(%(judges)s) AND s.counts
        ORDER BY s.revision, s.status = 'ok', s.scored_at, s.id
        """,
        items=item_ids,
        metrics=metric_version_ids,
        judges=judge_version_ids,
    )


def items_of_run(run_id: int) -> list[int]:
    return db.column("SELECT DISTINCT item_id FROM run_items WHERE run_id = %(run)s ORDER BY 1", run=run_id)


def labelled_in_run(dataset_id: int, run_id: int) -> list[int]:
    sql = """
        SELECT DISTINCT item_id FROM human_reviews h WHERE dataset_id = %(dataset)s
          AND EXISTS (SELECT FROM run_items WHERE item_id = h.item_id AND run_id = %(run)s) ORDER BY 1
    """
    return db.column(sql, dataset=dataset_id, run=run_id)
