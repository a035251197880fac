"""Runs, and how far they have come."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

from judgeforge_core.domain.authors import present_author
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.rubrics import Rubric
from judgeforge_core.domain.runs import ATTEMPTS, Pins, Plan, Progress, Purpose, Run
from judgeforge_core.domain.specs import Spec, Versioned
from judgeforge_core.store import definitions
from judgeforge_core.store.deleted_datasets import NOT_DELETED
from judgeforge_core.store.postgres import db

_PROGRESS = """
    coalesce(sum(ok) FILTER (WHERE state = 'done'), 0) AS ok,
    coalesce(sum(failed) FILTER (WHERE state = 'done'), 0) AS failed,
    coalesce(sum(skipped) FILTER (WHERE state = 'done'), 0) AS skipped,
    coalesce(sum(cardinality(metric_version_ids)) FILTER (WHERE state IN ('pending', 'leased', 'waiting')), 0)
        AS pending,
    coalesce(sum(cardinality(metric_version_ids)) FILTER (WHERE state = 'cancelled'), 0) AS cancelled
"""


def create(
    dataset_id: int,
    purpose: Purpose,
    plan: Plan,
    *,
    title: str | None = None,
    monitor_id: int | None = None,
    fresh: bool = False,
    attempts: int = ATTEMPTS,
    alteration: str | None = None,
    once_key: str | None = None,
) -> int:
    """Create a run and give its id, or give the id of the one that has this `once_key`."""
    if once_key and (existing := with_key(once_key)):
        return existing
    made = db.value(
        """
        INSERT INTO runs (dataset_id, purpose, title, rubric_version_id, metric_version_ids, judge_version_ids,
                          jury_version_id, monitor_id, fresh, attempts, alteration, once_key, author)
        VALUES (%(dataset)s, %(purpose)s, %(title)s, %(rubric_version_id)s, %(metric_version_ids)s,
                %(judge_version_ids)s, %(jury_version_id)s, %(monitor)s, %(fresh)s, %(attempts)s, %(alteration)s,
                %(key)s, %(author)s)
        ON CONFLICT (once_key) DO NOTHING RETURNING id
        """,
        dataset=dataset_id,
        purpose=purpose,
        title=title or plan.title,
        monitor=monitor_id,
        fresh=fresh,
        attempts=attempts,
        alteration=alteration,
        key=once_key,
        # A monitor's run begins with whichever item comes first, whoever sent it.
        author=None if purpose == "monitor" else present_author(),
        **plan.pins(),
    )
    return int(made or with_key(once_key or "") or 0)


def with_key(once_key: str) -> int | None:
    found: int | None = db.value("SELECT id FROM runs WHERE once_key = %(key)s", key=once_key)
    return found


def made_earlier(once_key: str) -> int | None:
    """Do as `with_key`, but pass over a run that this transaction has made."""
    found: int | None = db.value("SELECT id FROM runs WHERE once_key = %(key)s AND created_at < now()", key=once_key)
    return found


def last_of_series(prefix: str) -> dict[str, int]:
    """Give the newest series' run ids by name, for keys written `prefix series:name`."""
    sql = """
        SELECT id, substr(once_key, %(start)s) AS rest FROM runs WHERE starts_with(once_key, %(prefix)s)
        ORDER BY id DESC LIMIT 20
    """
    found = [(*row.rest.split(":"), row.id) for row in db.rows(sql, prefix=prefix, start=len(prefix) + 1)]
    return {name: run_id for series, name, run_id in found if series == found[0][0]}


def by_id(run_ids: Iterable[int]) -> dict[int, Run]:
    return {run.id: run for run in _load("id = ANY(%(ids)s)", ids=list(run_ids))}


def find(run_id: int) -> Run | None:
    return next(iter(_load(f"id = %(id)s AND {NOT_DELETED}", id=run_id)), None)


def recent(dataset_id: int | None, purposes: Sequence[Purpose] | None, limit: int, offset: int = 0) -> list[Run]:
    where = db.all_of(
        {"dataset_id = %(dataset)s": dataset_id is not None, "purpose = ANY(%(purposes)s)": purposes is not None}
    )
    order = "ORDER BY id DESC LIMIT %(limit)s OFFSET %(offset)s"
    return _load(
        f"{NOT_DELETED} AND {where} {order}",
        dataset=dataset_id,
        purposes=list(purposes or ()),
        limit=limit,
        offset=offset,
    )


def pinned_plan(
    pins: Pins, versions: Mapping[int, Versioned[Spec]] | None = None, made_at: datetime | None = None
) -> Plan:
    """The reverse of `Plan.pins`. `made_at` is when its run was made."""
    versions = versions or definitions.by_version_id(Spec, _version_ids(pins))
    metrics = tuple(versions[each].of_kind(Metric) for each in pins["metric_version_ids"])
    rubric = versions[pins["rubric_version_id"]].of_kind(Rubric) if pins["rubric_version_id"] else None
    judged = [metric.name for metric in metrics]
    return Plan(
        metrics,
        tuple(versions[each].of_kind(Judge) for each in pins["judge_version_ids"]),
        rubric,
        versions[pins["jury_version_id"]].of_kind(Jury) if pins["jury_version_id"] else None,
        definitions.rest_of_rubric(rubric.spec, judged, made_at) if rubric else (),
    )


def monitor_deciders(dataset_id: int, monitor_id: int | None = None) -> set[int]:
    """Find the judges and juries that have been in charge of the dataset's traffic, for one monitor or for any."""
    sql = """
        SELECT DISTINCT v.definition_id FROM runs
        JOIN versions v ON v.id = coalesce(runs.jury_version_id, runs.judge_version_ids[1])
        LEFT JOIN monitors m ON m.id = runs.monitor_id
        WHERE runs.dataset_id = %(dataset)s AND runs.purpose = 'monitor' AND m.origin IS DISTINCT FROM 'jury'
          AND (%(monitor)s::bigint IS NULL OR m.id = %(monitor)s)
    """
    return set(db.column(sql, dataset=dataset_id, monitor=monitor_id))


def progress(run_id: int) -> dict[int, Progress]:
    """Count how far a run has come, by judge or jury version."""
    sql = f"SELECT judge_version_id, {_PROGRESS} FROM run_items WHERE run_id = %(run)s GROUP BY 1"
    return {found[0]: Progress(*map(int, found[1:])) for found in db.rows(sql, run=run_id)}


def unfinished_judges(run: Run) -> list[int]:
    """List the ids of the judges that still have work in it. Quick however long the run is."""
    # The two states are asked for apart, since each has a partial index of its own.
    return db.column(
        """
        SELECT j.id FROM unnest(%(judges)s::bigint[]) AS j (id)
        WHERE EXISTS (SELECT FROM run_items WHERE judge_id = j.id AND run_id = %(run)s AND state = 'pending')
           OR EXISTS (SELECT FROM run_items WHERE judge_id = j.id AND run_id = %(run)s AND state = 'leased')
        """,
        judges=sorted({judge.id for judge in run.plan.judges}),
        run=run.id,
    )


def cancel(run_id: int) -> None:
    """Cancel a run's queued work. Calls under way still finish, and are kept."""
    db.run("UPDATE runs SET cancelled = true WHERE id = %(run)s", run=run_id)
    db.run("UPDATE run_items SET state = 'cancelled' WHERE run_id = %(run)s AND state = 'pending'", run=run_id)
    # Jury rows come second here as in a worker's transaction, so that neither waits for the other.
    db.run("UPDATE run_items SET state = 'cancelled' WHERE run_id = %(run)s AND state = 'waiting'", run=run_id)


def resume(run: Run) -> int:
    db.run("UPDATE runs SET cancelled = false WHERE id = %(run)s", run=run.id)
    return db.run(
        """
        UPDATE run_items SET state = CASE WHEN judge_version_id = %(jury)s THEN 'waiting' ELSE 'pending' END
        WHERE run_id = %(run)s AND state = 'cancelled'
        """,
        run=run.id,
        jury=run.plan.jury.version_id if run.plan.jury else 0,
    )


def _pins(run: db.RawRow) -> Pins:
    return Pins(
        metric_version_ids=run.metric_version_ids,
        judge_version_ids=run.judge_version_ids,
        rubric_version_id=run.rubric_version_id,
        jury_version_id=run.jury_version_id,
    )


def _version_ids(pins: Pins) -> list[int]:
    single = [each for each in (pins["rubric_version_id"], pins["jury_version_id"]) if each]
    return [*pins["metric_version_ids"], *pins["judge_version_ids"], *single]


def _load(where: str, **values: object) -> list[Run]:
    found = db.rows(f"SELECT * FROM runs WHERE {where}", **values)
    if not found:
        return []
    versions = definitions.by_version_id(Spec, {each for r in found for each in _version_ids(_pins(r))})
    return [
        Run(
            r.id,
            r.dataset_id,
            r.purpose,
            r.title,
            pinned_plan(_pins(r), versions, r.created_at),
            r.monitor_id,
            r.fresh,
            r.attempts,
            r.alteration,
            r.cancelled,
            r.created_at,
            r.author,
        )
        for r in found
    ]
