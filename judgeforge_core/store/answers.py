"""The revisions that a run judged, or that a dataset has now, as digests."""

from dataclasses import dataclass

from judgeforge_core.domain.pairing import Answer
from judgeforge_core.domain.runs import Run
from judgeforge_core.store.conversations import CONVERSATION_VERSIONS, IS_LAST_TURN
from judgeforge_core.store.postgres import db
from judgeforge_core.store.selection import BLANK, Chosen
from judgeforge_core.store.splits import FOLDED, QUESTION

# The system prompt is what differs between two versions of a bot, so it is no part of what was asked. One message of
# a user then reads the same as its bare text.
_ASKED = FOLDED.format(
    """
    CASE WHEN jsonb_typeof(r.input::jsonb) = 'array' THEN (
        SELECT string_agg(CASE WHEN m ->> 'role' = 'user' THEN m -> 'content' ELSE m END::text, '|' ORDER BY place)
        FROM jsonb_array_elements(r.input::jsonb) WITH ORDINALITY AS messages (m, place)
        WHERE m ->> 'role' NOT IN ('system', 'developer'))
    ELSE r.input::text END
    """
)
_DIGESTS = f"""
    r.item_id AS item_pk, r.id AS revision_id, i.external_id AS name,
           coalesce({_ASKED}, {QUESTION}) AS input, {QUESTION} AS whole_input,
           md5(r.context::text) AS context, md5(r.reference) AS reference, md5(r.output) AS output,
           md5(r.output_b) AS output_b, md5(r.steps::text) AS steps, r.session::text AS session
"""
# A monitor's run may have judged an item in several revisions.
_OF_RUN = f"""
    SELECT item_id, max(revision_id) AS revision_id,
           bool_or(metric_version_ids && {CONVERSATION_VERSIONS}) AS as_a_whole
    FROM run_items WHERE run_id = %(run)s
    GROUP BY item_id ORDER BY item_id LIMIT %(limit)s
"""
# Among the turns that a run judged as a conversation, whatever the dataset has gained since.
_ENDS_CONVERSATION = """
    as_a_whole AND (r.session IS NULL OR row_number() OVER (
        PARTITION BY r.session, as_a_whole ORDER BY r.created_at DESC, r.item_id DESC) = 1)
"""
_TEXTS = "({0}.input::text, {0}.output, {0}.output_b, {0}.reference, {0}.context::text, {0}.steps::text)"
_EDITED = f"""
    NOT r.latest AND EXISTS (SELECT FROM revisions now WHERE now.item_id = r.item_id AND now.latest
                             AND {_TEXTS.format("now")} IS DISTINCT FROM {_TEXTS.format("r")})
"""
_OF_CONVERSATIONS = """
    EXISTS (SELECT FROM runs JOIN versions v ON v.id = ANY(runs.metric_version_ids)
            WHERE runs.id = %(run)s AND runs.purpose <> 'monitor' AND v.spec ->> 'scope' = 'conversation')
"""
_JOINED_A_SESSION = f"""
    NOT r.latest AND r.session IS NULL AND {_OF_CONVERSATIONS}
    AND EXISTS (SELECT FROM revisions now WHERE now.item_id = r.item_id AND now.latest AND now.session IS NOT NULL)
"""
# The sessions of the `judged` that are not as the run read them, which was between its start and their last score.
_CHANGED_SESSIONS = f"""
    SELECT own.session FROM runs, (
        SELECT r.session, array_agg(r.item_id) AS item_ids FROM judged JOIN revisions r ON r.id = judged.revision_id
        WHERE r.session IS NOT NULL AND {_OF_CONVERSATIONS} GROUP BY r.session) AS own
    WHERE runs.id = %(run)s AND CASE WHEN may_have_changed(runs.dataset_id, own.session, runs.created_at)
    THEN EXISTS (
        SELECT FROM (SELECT runs.created_at UNION
                     SELECT coalesce(max(scored_at), runs.created_at) FROM scores
                     WHERE item_id = ANY(own.item_ids) AND run_id + 0 = runs.id) AS read (at)
        WHERE turns_at(runs.dataset_id, own.session, read.at, NULL)
              IS DISTINCT FROM turns_at(runs.dataset_id, own.session, 'infinity', NULL)) END
"""
_CHANGED = f"({_EDITED} OR {_JOINED_A_SESSION} OR (r.session IN ({_CHANGED_SESSIONS})) IS TRUE)"


@dataclass(frozen=True, slots=True)
class RunItem:
    item_pk: int
    revision_id: int
    has_output: bool
    is_blank: bool  # its output is empty text, which is judged like any other
    ends_conversation: bool  # it is the latest turn at which the run judges its conversation
    changed: bool  # a text that judges read was edited or replaced after the run


def run_items(run_id: int, limit: int | None) -> list[RunItem]:
    """List a run's items, in the order they came."""
    sql = f"""
        WITH judged AS ({_OF_RUN})
        SELECT r.item_id, r.id, r.output IS NOT NULL, coalesce({BLANK}, false), {_ENDS_CONVERSATION}, {_CHANGED}
        FROM judged JOIN revisions r ON r.id = judged.revision_id ORDER BY r.item_id
    """
    return [RunItem(*row) for row in db.rows(sql, run=run_id, limit=limit)]


def any_changed(run: Run) -> bool:
    """Starts from the dataset's edited items, which are few beside a long run's rows."""
    of_run = "SELECT FROM run_items w JOIN revisions r ON r.id = w.revision_id WHERE w.run_id = %(run)s"
    edited = "SELECT item_id FROM revisions WHERE dataset_id = %(dataset)s AND latest AND revision > 1"
    sql = f"SELECT EXISTS ({of_run} AND w.item_id = ANY(ARRAY({edited})) AND ({_EDITED} OR {_JOINED_A_SESSION}))"
    if run.plan.conversation_metrics:
        judged = "SELECT DISTINCT revision_id FROM run_items WHERE run_id = %(run)s"
        sql = f"WITH judged AS ({judged}) {sql} OR EXISTS ({_CHANGED_SESSIONS})"
    return bool(db.value(sql, run=run.id, dataset=run.dataset_id))


def outside_run(chosen: Chosen, run_id: int) -> Chosen:
    condition = "NOT EXISTS (SELECT FROM run_items w WHERE w.item_id = r.item_id AND w.run_id = %(run)s)"
    return chosen.narrowed(condition, run=run_id)


def asked_again(dataset_id: int) -> tuple[int, int]:
    """Count the items of the latest file whose question an earlier file had under another id, and all its items."""
    sql = f"""
        SELECT count(*) FILTER (WHERE first < received_at), count(*) FROM (
            SELECT r.received_at, max(r.received_at) OVER () AS last,
                   min(r.received_at) OVER (PARTITION BY {QUESTION}, md5(r.context::text)) AS first
            FROM revisions r WHERE r.dataset_id = %(dataset)s AND r.latest AND r.revision = 1 AND NOT r.monitored
        ) AS imported
        WHERE received_at = last
    """
    again, size = db.rows(sql, dataset=dataset_id)[0]
    return again, size


def of_run(run_id: int) -> list[Answer]:
    sql = f"""
        SELECT {_DIGESTS}, {_ENDS_CONVERSATION} AS is_last_turn
        FROM ({_OF_RUN}) AS judged JOIN revisions r ON r.id = judged.revision_id JOIN items i ON i.id = r.item_id
        ORDER BY r.item_id
    """
    return db.objects(Answer, sql, run=run_id, limit=None)


def of_items(item_ids: list[int]) -> list[Answer]:
    """Load these items' digests, the latest answer first."""
    sql = f"""
        SELECT {_DIGESTS}, {IS_LAST_TURN} AS is_last_turn FROM revisions r JOIN items i ON i.id = r.item_id
        WHERE r.item_id = ANY(%(ids)s) AND r.latest ORDER BY r.created_at DESC, r.item_id DESC
    """
    return db.objects(Answer, sql, ids=item_ids)
