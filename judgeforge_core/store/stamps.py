"""Short values that change whenever the rows behind a figure do, and cost far less to read than those rows.

Postgres gives a row a new `xmin` with each write, also with one of an upgrade or a restore. So a stamp needs no
trigger, and no writer has to know of it.
"""

from datetime import datetime
from typing import NamedTuple

from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.runs import Run
from judgeforge_core.domain.specs import Versioned
from judgeforge_core.domain.text import name_key
from judgeforge_core.store import conversations
from judgeforge_core.store.postgres import db
from judgeforge_core.store.selection import Chosen

_DEFINING_TABLES = ("definitions", "versions", "calibrations", "reworded_prompts")
_PLANNING_TABLES = ("monitors", "problem_metrics", "definitions", "versions")


class RevisionStamp(NamedTuple):
    id: int
    item_id: int
    dataset_id: int
    written: str
    turns: str | None


class DestinationStamp(NamedTuple):
    of_segments: str
    of_the_rest: tuple[str, ...]


def of_rows(table: str) -> str:
    """Write the aggregate that stands for a set of rows, by their places and the writes that made them."""
    return f"count(*) || ':' || coalesce(sum(hashtidextended({table}.ctid, {table}.xmin::text::bigint)), 0)"


def _of_items(ids_sql: str) -> list[str]:
    return [
        f"SELECT {of_rows('i')} FROM items i WHERE i.id = ANY(ARRAY({ids_sql}))",
        f"SELECT {of_rows('r')} FROM revisions r WHERE r.item_id = ANY(ARRAY({ids_sql})) AND r.latest",
    ]


def _side_by_side(parts: list[str]) -> str:
    return "SELECT " + ", ".join(f"({part})" for part in parts)


def of_ratings(
    chosen: Chosen, metric: Versioned[Metric], others: int, run_ids: list[int], *, current: bool
) -> tuple[str, ...]:
    """Stamp the chosen items that have a label and the newest `others`, with their labels and scores on a metric."""
    matching = f"SELECT r.item_id FROM revisions r WHERE {conversations.units(chosen, metric.spec.scope).where}"
    labels = "human_reviews h WHERE h.dataset_id = %(dataset)s AND h.metric_id = %(stamped_metric)s"
    scored = "item_id = ANY(ARRAY(SELECT item_id FROM these)) AND metric_id = %(stamped_metric)s"
    parts = [
        "SELECT count(*) || ':' || coalesce(sum(hashint8extended(item_id, 0)), 0) FROM these",
        f"SELECT {of_rows('h')} FROM {labels}",
        *_of_items("SELECT item_id FROM these UNION ALL SELECT item_id FROM labelled"),
        # Scores are never changed in what a figure reads, so their ids are enough.
        f"SELECT count(*) || ':' || sum(id) FROM scores WHERE {scored}",
        f"SELECT {of_rows('w')} FROM run_items w WHERE w.run_id = ANY(%(stamped_runs)s::bigint[])",
        "SELECT aliases()::text",
        *(f"SELECT {of_rows(table)} FROM {table}" for table in _DEFINING_TABLES),
    ]
    if current:
        parts.append(f"SELECT count(*) || ':' || sum(score_id) FROM current_scores WHERE {scored}")
    if metric.spec.scope == "conversation":
        parts.append("SELECT md5(string_agg(conversation_at(item_id)::text, '' ORDER BY item_id)) FROM labelled")
    sql = f"""
        WITH labelled AS MATERIALIZED (SELECT DISTINCT h.item_id FROM {labels}),
        these AS MATERIALIZED (
            {matching} AND r.item_id IN (SELECT item_id FROM labelled)
            UNION ALL ({matching} ORDER BY r.created_at DESC, r.item_id DESC LIMIT %(others)s))
        {_side_by_side(parts)}
    """
    return tuple(db.rows(sql, stamped_metric=metric.id, stamped_runs=run_ids, others=others, **chosen.values)[0])


def of_sides(dataset_id: int, *, only_labelled: bool) -> tuple[str, ...]:
    """Stamp the items that are divided into dev and test."""
    ids = "SELECT item_id FROM human_reviews" if only_labelled else "SELECT id FROM items"
    return tuple(db.rows(_side_by_side(_of_items(f"{ids} WHERE dataset_id = %(id)s")), id=dataset_id)[0])


def of_destination(name: str) -> DestinationStamp | None:
    """Stamp the dataset of this name with its segments, every monitor, and all that their plans are made of."""
    parts = [
        *(f"SELECT {of_rows(table)} FROM {table} WHERE dataset_id = d.id" for table in ("segments", "expiry_states")),
        *(f"SELECT {of_rows(table)} FROM {table}" for table in _PLANNING_TABLES),
    ]
    sql = f"""{db.PREPARED}
        {_side_by_side(parts)}, d.xmin::text, d.created_at::text FROM datasets d WHERE name_key = %(key)s
    """
    found = db.row(sql, key=name_key(name))
    return DestinationStamp(found[0], found[1:]) if found else None


def end_of_the_past() -> datetime:
    """Give the moment before which `of_past_items` holds. It is by the database's clock, and moves once a day."""
    moment: datetime = db.value("SELECT date_trunc('day', now()) - interval '2 days'")
    return moment


def of_past_items(dataset_id: int) -> tuple[str, ...]:
    """Stamp the times and tags of a dataset's past items. They are too many to read, so triggers count the changes."""
    sql = """
        SELECT d.xmin::text, d.created_at::text,
               (SELECT sum(of_past_items)::text FROM dataset_changes WHERE dataset_id = d.id AND of_past_items > 0)
        FROM datasets d WHERE id = %(id)s
    """
    return tuple(db.row(sql, id=dataset_id) or ())


def of_ended_run(run: Run, *, with_every_change: bool) -> tuple[str, ...] | None:
    """Stamp a run's results, if it has no work left. Quick however long it is.

    Work comes back only through a retry, which takes failed rows, or a resume, which writes the run's own row. Edits
    and deletions of items are counted with the dataset. `with_every_change` also heeds its new items and scores.
    """
    of_judges = "SELECT FROM run_items WHERE judge_id = ANY(%(judges)s) AND run_id = %(run)s AND state = '{}'"
    counted = "n" if with_every_change else "of_past_items"
    parts = [
        f"SELECT {of_rows('w')} FROM run_items w WHERE run_id = %(run)s AND state = 'done' AND failed > 0",
        f"SELECT sum({counted})::text FROM dataset_changes WHERE dataset_id = d.id AND {counted} > 0",
        f"SELECT {of_rows('expiry_states')} FROM expiry_states WHERE dataset_id = d.id",
        "SELECT aliases()::text",
        *(f"SELECT {of_rows(table)} FROM {table}" for table in _DEFINING_TABLES),
    ]
    # Each state is asked for apart, since each has a partial index of its own.
    sql = f"""
        {_side_by_side(parts)}, runs.xmin::text, runs.created_at::text, d.xmin::text
        FROM runs JOIN datasets d ON d.id = runs.dataset_id
        WHERE runs.id = %(run)s
          AND NOT EXISTS ({of_judges.format("pending")}) AND NOT EXISTS ({of_judges.format("leased")})
          AND NOT EXISTS (SELECT FROM run_items WHERE run_id = %(run)s AND state = 'waiting')
    """
    found = db.row(sql, run=run.id, judges=[judge.id for judge in run.plan.judges])
    return tuple(found) if found else None


def of_revisions(revision_ids: list[int], *, with_turns: bool) -> list[RevisionStamp]:
    """Stamp each of these revisions that exists and, if asked, the turns of its session."""
    turns = f"""
        SELECT {of_rows("turn")} FROM revisions turn
        WHERE turn.latest AND (turn.dataset_id, turn.session) = (r.dataset_id, r.session)
    """
    sql = f"""
        SELECT r.id, r.item_id, r.dataset_id, r.xmin::text AS written, ({turns if with_turns else "NULL"}) AS turns
        FROM revisions r WHERE r.id = ANY(%(ids)s) ORDER BY r.id
    """
    return db.named_rows(RevisionStamp, sql, ids=revision_ids)
