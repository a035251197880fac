"""Delete on purpose. Everything else only ever adds."""

from collections.abc import Callable

from judgeforge_core.domain.judges import Example, Judge
from judgeforge_core.domain.quotes import whole
from judgeforge_core.store import deleted_datasets, feedback, traces, units
from judgeforge_core.store.postgres import db

# Beyond so many tags, reading a dataset's items once is quicker than asking the index for each.
_FEW_TAGS = 30


def items(item_ids: list[int]) -> None:
    traces.erase_of_items(item_ids)
    # The ledger first, as in a worker's transaction: once these rows are gone, no verdict under way is stored.
    db.run("DELETE FROM run_items WHERE item_id = ANY(%(ids)s)", ids=item_ids)
    feedback.erase_waiting_for_items(item_ids)
    db.run("SELECT FROM items WHERE id = ANY(%(ids)s) ORDER BY id FOR UPDATE", ids=item_ids)
    # Before the items, while the rollup trigger can still read the scores that it takes out.
    db.run("DELETE FROM current_scores WHERE item_id = ANY(%(ids)s)", ids=item_ids)
    units.forget_days_of(item_ids)
    sql = """
        SELECT dataset_id, array_remove(array_agg(DISTINCT tag), NULL) AS tags
        FROM revisions LEFT JOIN unnest(tags) AS tag ON true WHERE item_id = ANY(%(ids)s) GROUP BY 1 ORDER BY 1
    """
    tags = {row.dataset_id: row.tags for row in db.rows(sql, ids=item_ids)}
    for sql in (
        # A tuner's proposal may quote any item of its dataset.
        """
        UPDATE calls SET reply = NULL, error = CASE WHEN error IS NOT NULL THEN '' END
        WHERE item_id IS NULL AND dataset_id = ANY(%(datasets)s)
        """,
        # So may the provider's error that ended a round of discovery, and the one that stopped a try.
        "UPDATE discovery_rounds SET detail = '' WHERE dataset_id = ANY(%(datasets)s) AND detail <> ''",
        "UPDATE tries SET detail = '' WHERE ARRAY[source_id, dataset_id] && %(datasets)s::bigint[] AND detail <> ''",
    ):
        db.run(sql, datasets=list(tags))
    db.run("DELETE FROM items WHERE id = ANY(%(ids)s)", ids=item_ids)
    for dataset_id, own in tags.items():
        forget_tags(dataset_id, own)


def hold_dataset(dataset_id: int) -> bool:
    """Delete its spans and waiting feedback, and wait for its writers. False if it is deleted already."""
    traces.erase_of_dataset(dataset_id)  # before the dataset is locked, as in an exporter's transaction
    feedback.erase_waiting_for_dataset(dataset_id)
    return deleted_datasets.hold(dataset_id)


def dataset(dataset_id: int, name: str) -> None:
    """Hide a held dataset, and delete what stands of it elsewhere. Its items are left to be purged."""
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
    deleted_datasets.hide(dataset_id)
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


def _unused_tags(dataset_id: int, tags: list[str]) -> list[str]:
    """Pick the tags that segments or rollups hold, and that no item has any more."""
    # The order keeps it to the index. With EXISTS, the planner expects an early match and scans for each tag.
    sql = """
        SELECT tag FROM unnest(%(tags)s::text[]) AS tag
        WHERE tag IN (SELECT unnest(tags) FROM segments WHERE dataset_id = %(dataset)s)
           OR (SELECT true FROM rollups WHERE (dataset_id, segment) = (%(dataset)s, tag) ORDER BY hour LIMIT 1)
    """
    held = db.column(sql, dataset=dataset_id, tags=tags)
    left = "FROM revisions WHERE dataset_id = %(dataset)s AND latest"
    if len(held) > _FEW_TAGS:
        sql = f"SELECT unnest(%(tags)s::text[]) EXCEPT SELECT unnest(tags) {left}"
    else:
        sql = f"SELECT tag FROM unnest(%(tags)s::text[]) AS tag WHERE NOT EXISTS (SELECT {left} AND tags @> ARRAY[tag])"
    return db.column(sql, dataset=dataset_id, tags=held)


def forget_tags(dataset_id: int, tags: list[str]) -> None:
    """Metadata values that no other item has are the item's text too."""
    gone = _unused_tags(dataset_id, tags)
    if not gone:
        return
    segments = db.column("SELECT unnest(tags) FROM segments WHERE dataset_id = %(id)s", id=dataset_id)
    for tag in set(gone) & set(segments):
        # A report says in which segment a change lies. It is made again when it is next read.
        sql = "DELETE FROM reports WHERE dataset_id = %(id)s AND strpos((content -> 'changes')::text, %(name)s) > 0"
        db.run(sql, id=dataset_id, name=db.as_json(tag.partition("=")[2])[1:-1])
        _drop_alert_lines(dataset_id, "line ~ %(text)s", whole(tag).pattern)
        sql = """
            UPDATE alerts SET title = regexp_replace(title, %(tag)s, 'a deleted segment', 'g'),
                              link = split_part(link, '&change=', 1)
            WHERE dataset_id = %(id)s AND title ~ %(tag)s
        """
        db.run(sql, id=dataset_id, tag=whole(tag).pattern)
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
