"""The calls that judges made, and the fixed parts of their prompts."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple, TypedDict

from judgeforge_core.domain.calls import CallRecord
from judgeforge_core.domain.costs import Spend
from judgeforge_core.domain.masking.rule import Masking
from judgeforge_core.domain.text import clean
from judgeforge_core.domain.verdicts import ErrorCause, Order
from judgeforge_core.store.postgres import db

_WRITTEN = """
    run_item_id, run_id, dataset_id, item_id, judge_id, cost, latency_ms, input_tokens, output_tokens, cached_tokens,
    reusable, prompt_digest, request_hash, model, finish_reason, error, reply, purpose, unsaved_judge, saved, cause
"""
_SELECT = """
    SELECT c.id, c.run_id AS run, d.name AS dataset, i.external_id AS item_id,
           coalesce(j.name, c.unsaved_judge) AS judge, c.created_at, c.model,
           c.latency_ms, c.input_tokens, c.output_tokens, c.cost, c.finish_reason, c.error, c.reply, c.purpose
    FROM {} c LEFT JOIN items i ON i.id = c.item_id LEFT JOIN definitions j ON j.id = c.judge_id
    LEFT JOIN datasets d ON d.id = c.dataset_id WHERE d.deleted IS NOT TRUE
"""


class CallAnswer(TypedDict, total=False):
    """The columns of `calls` that say what came back."""

    cost: float | None
    saved: float | None
    input_tokens: int | None
    output_tokens: int | None
    cached_tokens: int | None
    model: str | None
    finish_reason: str | None
    reply: str | None
    error: str
    cause: ErrorCause | None


class NewCall(CallAnswer):
    """A row for `add`. What the answer leaves out is null."""

    run_id: int | None
    run_item_id: int | None
    purpose: str | None  # of a call in no run
    dataset_id: int | None
    item_id: int | None
    judge_id: int | None
    unsaved_judge: str | None  # the name of a judge that has no id
    latency_ms: int | None
    prompt_digest: bytes
    request_hash: bytes | None
    reusable: bool


@dataclass(frozen=True)
class Sent:
    """What it takes to show a call's request again."""

    system: str
    schema: dict[str, Any]
    revision_id: int
    metric_version_ids: list[int]
    ordering: Order
    alteration: str | None
    mask_patterns: list[str] | None  # None if it was sent unmasked


@dataclass(frozen=True)
class Output:
    """Sums over the calls of one version of a judge with one prompt."""

    spec: dict[str, Any]
    prompt_digest: bytes
    calls: int
    metrics: int
    tokens: int


class ReusableReply(NamedTuple):
    request_hash: bytes
    id: int
    reply: str
    finish_reason: str | None


class ModelSeen(NamedTuple):
    judge_id: int
    model: str
    hour: datetime


def add(records: Sequence[NewCall]) -> dict[int, int]:
    """Store calls. Gives the call's id for each ledger row."""
    if not records:
        return {}
    sql = f"""
        INSERT INTO calls ({_WRITTEN}) SELECT {_WRITTEN} FROM json_populate_recordset(null::calls, %(rows)s)
        RETURNING run_item_id, id
    """
    return {found.run_item_id: found.id for found in db.rows(sql, rows=db.as_json(records))}


def add_prompt(digest: bytes, judge_version_id: int, system: str, schema: dict[str, Any], rule: Masking) -> None:
    db.run(
        "INSERT INTO prompts VALUES (%(digest)s, %(judge)s, %(system)s, %(schema)s, %(mask)s) ON CONFLICT DO NOTHING",
        mask=list(rule.patterns) if rule.is_on else None,
        digest=digest,
        judge=judge_version_id,
        system=system,
        schema=db.as_json(schema),
    )


def reusable(judge_id: int, request_hashes: list[bytes]) -> dict[bytes, ReusableReply]:
    """Find the newest wholly readable reply that this judge gave to each request."""
    found = db.named_rows(
        ReusableReply,
        """
        SELECT c.* FROM unnest(%(hashes)s::bytea[]) AS h (hash), LATERAL (
            SELECT request_hash, id, reply, finish_reason FROM calls
            WHERE request_hash = h.hash AND reusable AND judge_id = %(judge)s ORDER BY id + 0 DESC LIMIT 1) AS c
        """,
        hashes=request_hashes,
        judge=judge_id,
    )
    return {r.request_hash: r for r in found}


def with_cause(run_id: int, cause: ErrorCause) -> set[int]:
    """Find the ids of a run's calls that failed for this cause."""
    return set(db.column("SELECT id FROM calls WHERE run_id = %(run)s AND cause = %(cause)s", run=run_id, cause=cause))


def by_id(call_id: int) -> CallRecord | None:
    return next(iter(db.objects(CallRecord, f"{_SELECT.format('calls')} AND c.id = %(id)s", id=call_id)), None)


def sent(call_id: int) -> Sent | None:
    found = db.objects(
        Sent,
        """
        SELECT p.system, p.schema, w.revision_id, w.metric_version_ids, w.ordering, runs.alteration, p.mask_patterns
        FROM calls c JOIN prompts p ON p.digest = c.prompt_digest JOIN run_items w ON w.id = c.run_item_id
        JOIN runs ON runs.id = c.run_id WHERE c.id = %(id)s
        """,
        id=call_id,
    )
    return next(iter(found), None)


def search(
    dataset_id: int | None, judge_id: int | None, text: str, *, only_errors: bool, window: int, limit: int
) -> list[CallRecord]:
    """Find the newest calls that hold `text`, among the last `window` that meet the other conditions."""
    conditions = {
        "coalesce(dataset_id, %(dataset)s) = %(dataset)s": dataset_id is not None,
        "judge_id = %(judge)s": judge_id is not None,
        "error IS NOT NULL": only_errors,
    }
    where = db.all_of(conditions)
    recent = f"(SELECT * FROM calls WHERE {where} ORDER BY id DESC LIMIT %(window)s)"
    holds = (
        "strpos(lower(concat_ws(' ', i.external_id, c.model, c.finish_reason, c.error, c.reply)), lower(%(text)s)) > 0"
    )
    return db.objects(
        CallRecord,
        f"{_SELECT.format(recent)} AND {holds} ORDER BY c.id DESC LIMIT %(limit)s",
        dataset=dataset_id,
        judge=judge_id,
        text=clean(text.strip()),
        window=window if text.strip() else limit,
        limit=limit,
    )


def answered_calls(judge_id: int) -> int:
    return int(db.value("SELECT coalesce(sum(calls), 0) FROM call_totals WHERE judge_id = %(id)s", id=judge_id))


def count_of_run(run_id: int) -> int:
    return int(db.value("SELECT count(*) FROM calls WHERE run_id = %(run)s", run=run_id))


def spend_of_run(run_id: int) -> dict[int, Spend]:
    """Sum what was paid in this run, by judge version. An error with a finish reason is a discarded reply."""
    found = db.rows(
        """
        SELECT w.judge_version_id, count(*), count(*) - count(c.cost), coalesce(sum(c.cost), 0),
               percentile_cont(0.5) WITHIN GROUP (ORDER BY c.latency_ms), coalesce(sum(c.saved), 0)
        FROM calls c JOIN run_items w ON w.id = c.run_item_id
        WHERE c.run_id = %(run)s AND (c.error IS NULL OR c.finish_reason IS NOT NULL) GROUP BY 1
        """,
        run=run_id,
    )
    return {r[0]: Spend(*r[1:]) for r in found}


def spend_behind(score_ids: list[int]) -> Spend:
    """Sum what the calls behind these scores cost when they were made."""
    found = db.rows(
        """
        SELECT count(*), count(*) - count(cost), coalesce(sum(cost), 0),
               percentile_cont(0.5) WITHIN GROUP (ORDER BY latency_ms), coalesce(sum(saved), 0)
        FROM calls WHERE error IS NULL AND id IN (SELECT call_id FROM scores WHERE id = ANY(%(ids)s))
        """,
        ids=score_ids,
    )
    return Spend(*found[0])


class PaidCall(NamedTuple):
    judge_id: int | None
    model: str | None
    input_tokens: int | None
    output_tokens: int | None
    cached_tokens: int | None
    cost: float | None


def mean_behind(score_ids: list[int]) -> PaidCall:
    """Average the calls behind one judge's scores. What any of them lacks is unknown."""
    sql = """
        SELECT min(judge_id) AS judge_id, mode() WITHIN GROUP (ORDER BY model) AS model,
               CASE WHEN every(input_tokens IS NOT NULL) THEN avg(input_tokens)::int END AS input_tokens,
               CASE WHEN every(output_tokens IS NOT NULL) THEN avg(output_tokens)::int END AS output_tokens,
               avg(coalesce(cached_tokens, 0))::int AS cached_tokens,
               CASE WHEN every(cost IS NOT NULL) THEN avg(cost) END AS cost
        FROM calls WHERE error IS NULL AND id IN (SELECT call_id FROM scores WHERE id = ANY(%(ids)s))
    """
    return db.named_rows(PaidCall, sql, ids=score_ids)[0]


def spend_between(dataset_id: int, since: datetime, until: datetime) -> Spend:
    found = db.rows(
        """
        SELECT coalesce(sum(calls), 0)::bigint, coalesce(sum(unpriced), 0)::bigint, coalesce(sum(cost), 0),
               null, coalesce(sum(saved), 0)
        FROM call_totals WHERE dataset_id = %(dataset)s AND hour >= %(since)s AND hour < %(until)s
        """,
        dataset=dataset_id,
        since=since,
        until=until,
    )
    return Spend(*found[0])


def recent_output(judge_id: int, limit: int) -> list[Output]:
    """Sum what the judge wrote in its last `limit` calls that counted tokens."""
    return db.objects(
        Output,
        """
        SELECT v.spec, g.prompt_digest, g.calls, g.metrics, g.tokens FROM (
            SELECT w.judge_version_id, c.prompt_digest, count(*) AS calls,
                   sum(cardinality(w.metric_version_ids)) AS metrics, sum(c.output_tokens) AS tokens
            FROM (
                SELECT run_item_id, prompt_digest, output_tokens FROM calls
                -- With `=`, the planner may walk the primary key through all the later calls of other judges.
                WHERE judge_id BETWEEN %(judge)s AND %(judge)s AND output_tokens IS NOT NULL
                ORDER BY judge_id DESC, id DESC LIMIT %(limit)s
            ) AS c JOIN run_items w ON w.id = c.run_item_id GROUP BY 1, 2
        ) AS g JOIN versions v ON v.id = g.judge_version_id
        """,
        judge=judge_id,
        limit=limit,
    )


def models_first_seen(dataset_ids: list[int], judge_ids: list[int]) -> list[ModelSeen]:
    """List each model name that answered for a judge, with the hour in which it first did."""
    return db.named_rows(
        ModelSeen,
        """
        SELECT judge_id, model, min(hour) AS hour FROM call_totals
        WHERE dataset_id = ANY(%(datasets)s) AND judge_id = ANY(%(judges)s) AND model <> ''
        GROUP BY 1, 2 ORDER BY 3
        """,
        datasets=dataset_ids,
        judges=judge_ids,
    )
