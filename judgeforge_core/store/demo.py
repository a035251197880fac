"""What tells that a part of the demo is in use, and deleting a definition that is not."""

from judgeforge_core.store.postgres import db


def has_later_items(dataset_id: int) -> bool:
    """Tell whether items were added after the transaction that made the dataset."""
    sql = """
        SELECT EXISTS (SELECT FROM revisions r JOIN datasets d ON d.id = r.dataset_id
                       WHERE d.id = %(id)s AND r.revision = 1 AND r.received_at > d.created_at)
    """
    return bool(db.value(sql, id=dataset_id))


def was_worked_on(dataset_id: int) -> bool:
    """Tell whether someone edited, labelled, annotated or watched its items, or brought verdicts on them."""
    sql = """
        SELECT EXISTS (SELECT FROM revisions WHERE dataset_id = %(id)s AND revision > 1)
            OR EXISTS (SELECT FROM human_reviews WHERE dataset_id = %(id)s AND rater <> 'model-labelled')
            OR EXISTS (SELECT FROM notes n JOIN items i ON i.id = n.item_id WHERE i.dataset_id = %(id)s)
            OR EXISTS (SELECT FROM monitors WHERE dataset_id = %(id)s)
            OR EXISTS (SELECT FROM calls WHERE dataset_id = %(id)s)
            OR EXISTS (SELECT FROM scores s JOIN items i ON i.id = s.item_id
                       WHERE i.dataset_id = %(id)s AND s.pending_trigger = 'import')
    """
    return bool(db.value(sql, id=dataset_id))


def is_named(definition_id: int, name: str) -> bool:
    """Tell whether a monitor, a run or any version of another definition refers to it, where no foreign key does."""
    sql = """
        SELECT EXISTS (SELECT FROM versions WHERE definition_id <> %(id)s AND strpos(lower(spec::text), %(quoted)s) > 0)
            OR EXISTS (SELECT FROM monitors WHERE strpos(lower(spec::text), %(quoted)s) > 0)
            OR EXISTS (SELECT FROM runs WHERE metric_version_ids || judge_version_ids
                                              && ARRAY(SELECT id FROM versions WHERE definition_id = %(id)s))
    """
    return bool(db.value(sql, id=definition_id, quoted=f'"{name.lower()}"'))


def delete_unless_used(definition_id: int) -> bool:
    """Delete a definition with its versions. False if a score, a label or any other row stands on it."""
    # A block takes no parameters. Its handler undoes the block alone, and the transaction goes on.
    db.run(
        f"""
        DO $$ BEGIN
            DELETE FROM judge_states WHERE judge_id = {definition_id:d};
            DELETE FROM versions WHERE definition_id = {definition_id:d};
            DELETE FROM definitions WHERE id = {definition_id:d};
        EXCEPTION WHEN foreign_key_violation THEN NULL;
        END $$
        """
    )
    return not db.value("SELECT count(*) FROM definitions WHERE id = %(id)s", id=definition_id)
