"""Write as ingest does, and take it back."""

import secrets

import psycopg

from judgeforge_core.domain.errors import CannotStoreError
from judgeforge_core.store.postgres import db

# With an id below zero, so that no number is used up and two trials never wait for each other.
_ITEM = """
    INSERT INTO datasets (id, name, name_key, kind, hour_origin)
    VALUES (-{number}, 'trial {number}', 'trial {number}', 'live', now());
    INSERT INTO items (id, dataset_id, external_id) VALUES (-{number}, -{number}, 'trial');
    INSERT INTO revisions (id, item_id, dataset_id, revision, answer_since, monitored, created_at,
                           tags, input, metadata, words)
    VALUES (-{number}, -{number}, -{number}, 1, 1, false, now(), ARRAY[]::text[], '""', json_build_object(), '')
"""
# On a full disk a row may still fit into a page that is there already. This needs 270 kB of new space, more than a
# page for each table and index of an ingest. It is not logged, and the rollback frees it at once.
_NEW_SPACE = "CREATE UNLOGGED TABLE trial_{number} AS SELECT ''::name AS filler FROM generate_series(1, 2800)"


def attempt() -> None:
    """Try a write, and raise what an ingest would raise."""
    number = secrets.randbits(62)
    with db.transaction() as connection:
        try:
            # Shorter than Postgres's search for deadlocks, so that a restore is never the one to give way.
            db.run("SET LOCAL lock_timeout = '500ms'")
            db.run(_NEW_SPACE.format(number=number))
            db.run(_ITEM.format(number=number))
        except psycopg.errors.LockNotAvailable as error:
            raise CannotStoreError("The tables are locked, as during a restore, so nothing can be stored.") from error
        connection.rollback()
