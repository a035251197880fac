"""Tell which datasets have changed since a part of the upkeep was last done for them."""

from judgeforge_core.store.postgres import db

# Triggers count what is large. The small tables are digested whole.
_MARKS = """
    WITH counted AS MATERIALIZED (SELECT dataset_id, sum(n) AS n FROM dataset_changes GROUP BY dataset_id)
    SELECT d.id, md5(concat_ws('|', %(occasion)s::text, d::text, coalesce(own.n, 0),
        (SELECT max(id) FROM versions), (SELECT md5(aliases()::text)),
        (SELECT md5(string_agg(x::text, '' ORDER BY id)) FROM definitions x),
        (SELECT concat(count(*), ':', max(confirmed_at)) FROM same_meanings),
        (SELECT string_agg(concat_ws(':', f.id, f.shipped_at), ',' ORDER BY f.id)
         FROM fixes f JOIN problems p ON p.id = f.problem_id WHERE p.dataset_id = d.id),
        -- Anchors may be another dataset's, and their daily verdicts are in no rollup.
        (SELECT string_agg(concat_ws(':', m.id, m.spec, m.pins,
                    (SELECT c.n FROM counted c JOIN datasets a ON a.id = c.dataset_id
                     WHERE a.name = m.spec ->> 'anchors'),
                    (SELECT count(*) FROM run_items WHERE state = 'done' AND run_id = (
                        SELECT max(id) FROM runs WHERE monitor_id = m.id AND purpose = 'anchor'))
                ), ',' ORDER BY m.id)
         FROM monitors m WHERE m.dataset_id = d.id))) AS mark
    FROM datasets d LEFT JOIN counted own ON own.dataset_id = d.id WHERE d.id = ANY(%(ids)s)
"""


def due(part: str, dataset_ids: list[int], occasion: str) -> dict[int, str]:
    """Give the present mark of those that the part was not done for as they are now. A new `occasion` changes all."""
    sql = f"""
        SELECT now.id, now.mark FROM ({_MARKS} OFFSET 0) AS now
        LEFT JOIN upkeep_marks done ON done.dataset_id = now.id AND done.part = %(part)s
        WHERE done.mark IS DISTINCT FROM now.mark ORDER BY now.id
    """
    return {found.id: found.mark for found in db.rows(sql, part=part, ids=dataset_ids, occasion=occasion)}


def note_done(part: str, dataset_id: int, mark: str) -> None:
    sql = """
        INSERT INTO upkeep_marks SELECT id, %(part)s, %(mark)s FROM datasets WHERE id = %(id)s
        ON CONFLICT (dataset_id, part) DO UPDATE SET mark = excluded.mark
    """
    db.run(sql, id=dataset_id, part=part, mark=mark)


def add_up_changes() -> None:
    """Leave one row for each dataset, with the same sums."""
    db.run(
        """
        WITH taken AS (
            DELETE FROM dataset_changes WHERE dataset_id NOT IN (SELECT id FROM datasets) OR dataset_id IN (
                SELECT dataset_id FROM dataset_changes GROUP BY dataset_id HAVING count(*) > 1)
            RETURNING *)
        INSERT INTO dataset_changes
        SELECT dataset_id, sum(n), sum(of_past_items) FROM taken
        WHERE dataset_id IN (SELECT id FROM datasets) GROUP BY dataset_id
        """
    )
