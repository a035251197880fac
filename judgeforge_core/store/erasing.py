"""Delete on purpose. Everything else only ever adds."""

from collections.abc import Callable

from judgeforge_core.domain.judges import Example, Judge
from judgeforge_core.store import feedback, traces, units
from judgeforge_core.store.postgres import db


def item(item_id: int) -> None:
    traces.erase_of_item(item_id)
    # The ledger first, as in a worker's transaction: once these rows are gone, no verdict under way is stored.
    db.run("DELETE FROM run_items WHERE item_id = %(id)s", id=item_id)
    feedback.erase_waiting_for_item(item_id)
    db.run("SELECT FROM items WHERE id = %(id)s FOR UPDATE", id=item_id)
    # Before the item, while the rollup trigger can still read the scores that it takes out.
    db.run("DELETE FROM current_scores WHERE item_id = %(id)s", id=item_id)
    units.forget_days_of(item_id)
    revisions = db.rows("SELECT dataset_id, tags FROM revisions WHERE item_id = %(id)s", id=item_id)
    # A tuner's proposal may quote any item of its dataset.
    db.run(
        """
        UPDATE calls SET reply = NULL, error = CASE WHEN error IS NOT NULL THEN '' END
        WHERE item_id IS NULL AND dataset_id = (SELECT dataset_id FROM items WHERE id = %(id)s)
        """,
        id=item_id,
    )
    # So may the provider's error that ended a round of discovery.
    sql = "UPDATE discovery_rounds r SET detail = '' FROM items i WHERE i.id = %(id)s AND r.dataset_id = i.dataset_id"
    db.run(f"{sql} AND detail <> ''", id=item_id)
    # And the one that stopped a try.
    sql = "UPDATE tries t SET detail = '' FROM items i WHERE i.id = %(id)s AND detail <> ''"
    db.run(f"{sql} AND i.dataset_id IN (t.source_id, t.dataset_id)", id=item_id)
    db.run("DELETE FROM items WHERE id = %(id)s", id=item_id)
    for revision in revisions:
        forget_tags(revision.dataset_id, revision.tags)


def dataset(dataset_id: int) -> None:
    traces.erase_of_dataset(dataset_id)
    db.run("DELETE FROM run_items WHERE run_id IN (SELECT id FROM runs WHERE dataset_id = %(id)s)", id=dataset_id)
    feedback.erase_waiting_for_dataset(dataset_id)
    db.run("UPDATE tries SET detail = '' WHERE source_id = %(id)s", id=dataset_id)
    # A try's calls on the questions that still wait stand on the items of another dataset.
    db.run(
        """
        DELETE FROM calls c USING tries t, try_questions q, revisions r
        WHERE t.dataset_id = %(id)s AND q.try_id = t.id AND r.id = q.revision_id
          AND (c.item_id, c.dataset_id) = (r.item_id, t.dataset_id)
        """,
        id=dataset_id,
    )
    # Without revisions the rollup trigger finds nothing to subtract; the rollups go with the dataset.
    db.run("DELETE FROM revisions WHERE dataset_id = %(id)s", id=dataset_id)
    db.run("DELETE FROM current_scores WHERE dataset_id = %(id)s", id=dataset_id)
    db.run("DELETE FROM calls WHERE item_id IS NULL AND dataset_id = %(id)s", id=dataset_id)
    name = db.value("DELETE FROM datasets WHERE id = %(id)s RETURNING name", id=dataset_id)
    # The weekly alert has a line for each bot.
    _drop_alert_lines(dataset_id, "starts_with(line, %(text)s)", f"{name}: ")


def every_example() -> list[Example]:
    return [example for _, judge in _judge_versions() for shown in judge.examples.values() for example in shown]


def examples(quotes: Callable[[Example], bool]) -> None:
    """Take few-shot anchors out of every judge version, with the stored prompts that showed them."""
    db.run("SET LOCAL judgeforge.erasing = 'on'")
    for version_id, judge in _judge_versions():
        kept = {name: tuple(e for e in shown if not quotes(e)) for name, shown in judge.examples.items()}
        if kept != judge.examples:
            spec = judge.changed(examples=kept).model_dump_json()
            db.run("UPDATE versions SET spec = %(spec)s WHERE id = %(id)s", id=version_id, spec=spec)
            db.run("DELETE FROM prompts WHERE judge_version_id = %(id)s", id=version_id)


def _judge_versions() -> list[tuple[int, Judge]]:
    sql = "SELECT v.id, v.spec FROM versions v JOIN definitions d ON d.id = v.definition_id WHERE d.kind = 'judge'"
    return [(version.id, Judge.model_validate(version.spec)) for version in db.rows(sql)]


def _drop_alert_lines(dataset_id: int, condition: str, text: str) -> None:
    """From the dataset's alerts and the weekly ones. The alerts stay, or their events would be announced again."""
    lines = "string_to_table(body, chr(10)) AS line"
    db.run(
        f"""
        UPDATE alerts SET body = array_to_string(ARRAY(SELECT line FROM {lines} WHERE NOT {condition}), chr(10))
        WHERE (dataset_id = %(id)s OR starts_with(event, 'week:')) AND EXISTS (SELECT FROM {lines} WHERE {condition})
        """,
        id=dataset_id,
        text=text,
    )


def forget_tags(dataset_id: int, tags: list[str]) -> None:
    """Metadata values that no other item has are the item's text too."""
    sql = """
        SELECT tag FROM unnest(%(tags)s::text[]) AS tag WHERE NOT EXISTS (
            SELECT FROM revisions WHERE dataset_id = %(dataset)s AND latest AND tags @> ARRAY[tag])
    """
    gone = db.column(sql, dataset=dataset_id, tags=tags)
    if not gone:
        return
    segments = db.column("SELECT unnest(tags) FROM segments WHERE dataset_id = %(id)s", id=dataset_id)
    for tag in set(gone) & set(segments):
        # A report says in which segment a change lies. It is made again when it is next read.
        sql = "DELETE FROM reports WHERE dataset_id = %(id)s AND strpos((content -> 'changes')::text, %(name)s) > 0"
        db.run(sql, id=dataset_id, name=db.as_json(tag.partition("=")[2])[1:-1])
        _drop_alert_lines(dataset_id, "strpos(line, %(text)s) > 0", tag)
        sql = """
            UPDATE alerts SET title = replace(title, %(tag)s, 'a deleted segment'),
                              link = split_part(link, '&change=', 1)
            WHERE dataset_id = %(id)s AND strpos(title, %(tag)s) > 0
        """
        db.run(sql, id=dataset_id, tag=tag)
    db.run(
        """
        DELETE FROM rollups WHERE dataset_id = %(dataset)s AND segment = ANY(%(gone)s)
          AND (n = 0 AND first_n = 0 OR split_part(segment, '=', 1) IN (
              SELECT key FROM segments WHERE dataset_id = %(dataset)s AND NOT tracked))
        """,
        dataset=dataset_id,
        gone=gone,
    )
    db.run(
        """
        UPDATE segments SET tags = ARRAY(SELECT unnest(tags) EXCEPT SELECT unnest(%(gone)s::text[]))
        WHERE dataset_id = %(dataset)s AND tags && %(gone)s::text[]
        """,
        dataset=dataset_id,
        gone=gone,
    )
