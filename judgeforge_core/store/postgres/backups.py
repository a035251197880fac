"""The whole schema as a zip of COPY files. It needs no pg_dump, so it moves between any supported Postgres."""

import json
import zipfile
from contextlib import suppress
from graphlib import TopologicalSorter
from typing import IO, Any

import psycopg
from psycopg import sql

from judgeforge_core.domain.errors import InputError
from judgeforge_core.store.postgres import db, migrations
from judgeforge_core.store.queue import judge_lock

FORMAT = 1
MANIFEST = "manifest.json"
CHUNK = 2**20
# Raw spans expire, and a backup must not keep them longer. Those that still have to make their item are kept.
_ONLY = {
    "traces": "due_at IS NOT NULL",
    "trace_parts": "(dataset_key, trace_id) IN (SELECT dataset_key, trace_id FROM traces WHERE due_at IS NOT NULL)",
    "trace_refusals": "false",
}


def write(file: IO[bytes]) -> dict[str, int]:
    """Write one consistent snapshot. Gives the number of rows in each table."""
    with db.transaction(), zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        db.run("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        tables, counts = _tables(), {}
        cursor = db.driver().cursor()
        for name, columns in tables.items():
            with (
                archive.open(f"{name}.tsv", "w", force_zip64=True) as member,
                cursor.copy(_copy_out(name, columns)) as copy,
            ):
                buffer = bytearray()
                for data in copy:
                    buffer += data
                    if len(buffer) > CHUNK:
                        member.write(buffer)
                        buffer.clear()
                member.write(buffer)
            counts[name] = cursor.rowcount
        done = sorted(name for name in migrations.applied() if not name.startswith("procrastinate/"))
        # Not the highest id: a deleted row's number may still be referred to, and must not be given out again.
        last_ids = {
            name: db.value("SELECT pg_sequence_last_value(pg_get_serial_sequence(%(table)s, 'id'))", table=name)
            for name, columns in tables.items()
            if "id" in columns
        }
        manifest = {"format": FORMAT, "migrations": done, "rows": counts, "last_ids": last_ids}
        archive.writestr(MANIFEST, json.dumps(manifest, indent=1))
    return counts


def read(archive: zipfile.ZipFile) -> dict[str, int]:
    """Replace the schema by the backup's, then migrate it. Within the caller's transaction."""
    manifest: dict[str, Any] = json.loads(archive.read(MANIFEST))
    if manifest["format"] > FORMAT:
        raise InputError("This backup was written by a newer JudgeForge. Upgrade first; nothing was changed.")
    migrations.refuse_newer(set(manifest["migrations"]))
    db.lock("migrate")
    judge_lock.revoke_all()
    _lock_tables()
    _empty_schema()
    migrations.migrate(up_to=max(name for name in manifest["migrations"] if name[0].isdigit()), restoring=True)
    for name in manifest["migrations"]:
        migrations.mark(name)
    cursor, counts, tables = db.driver().cursor(), {}, _tables()
    put_back = _take_off_indexes_and_keys()
    for name, columns in tables.items():
        # What the triggers derive is in the backup already.
        db.run(f"ALTER TABLE {name} DISABLE TRIGGER USER")
        try:
            with archive.open(f"{name}.tsv") as member, cursor.copy(_copy_in(name, columns)) as copy:
                while data := member.read(CHUNK):
                    copy.write(data)
        except (psycopg.DataError, psycopg.IntegrityError):
            raise InputError(f"The backup is damaged: its {name} cannot be loaded. Nothing was changed.") from None
        counts[name] = cursor.rowcount
        db.run(f"ALTER TABLE {name} ENABLE TRIGGER USER")
        if "id" in columns:
            last = manifest["last_ids"][name]
            db.run("SELECT setval(pg_get_serial_sequence(%(table)s, 'id'), %(last)s)", table=name, last=last)
    if counts != manifest["rows"]:
        raise InputError("The backup is damaged: its tables do not have the rows that it lists. Nothing was changed.")
    db.run("SET LOCAL maintenance_work_mem = '256MB'")
    try:
        for statement in put_back:
            db.driver().execute(statement.encode())
    except psycopg.IntegrityError:
        raise InputError("The backup is damaged: its tables do not fit together. Nothing was changed.") from None
    migrations.migrate(restoring=True)
    db.run(f"ANALYZE {', '.join(counts)}")
    return counts


def holds_own_data(given_labels: list[str]) -> bool:
    """Tell whether there is more than what a first start puts there, which carries one of these labels."""
    sql = """
        SELECT EXISTS (SELECT FROM datasets) OR EXISTS (SELECT FROM versions WHERE label <> ALL(%(labels)s))
            OR EXISTS (SELECT FROM judge_states WHERE key_cipher IS NOT NULL)
            OR EXISTS (SELECT FROM definitions WHERE archived) OR EXISTS (SELECT FROM bots)
    """
    return bool(migrations.applied()) and bool(db.value(sql, labels=given_labels))


def size() -> int:
    """Give the bytes that the tables take, without their indexes. It reads none of them."""
    sql = """
        SELECT coalesce(sum(pg_table_size(oid)), 0) FROM pg_class
        WHERE relnamespace = %(schema)s::regnamespace AND relkind = 'r' AND relname <> 'trace_parts'
    """
    return int(db.value(sql, schema=db.SCHEMA))


def _take_off_indexes_and_keys() -> list[str]:
    """Drop foreign keys and plain indexes, and give the statements that put them back.

    Building or checking each once is far quicker than doing so for each row that is loaded.
    """
    found = db.rows(
        """
        SELECT 1 AS stage, indexrelid AS made, 'DROP INDEX ' || indexrelid::regclass AS take_off,
               pg_get_indexdef(indexrelid) AS put_back
        FROM pg_index JOIN pg_class t ON t.oid = indrelid
        WHERE t.relnamespace = %(schema)s::regnamespace
          AND NOT EXISTS (SELECT FROM pg_constraint WHERE conindid = indexrelid)
        UNION ALL
        SELECT 2, oid, concat('ALTER TABLE ', conrelid::regclass, ' DROP CONSTRAINT ', quote_ident(conname)),
               concat('ALTER TABLE ', conrelid::regclass, ' ADD CONSTRAINT ', quote_ident(conname), ' ',
                      pg_get_constraintdef(oid))
        FROM pg_constraint WHERE connamespace = %(schema)s::regnamespace AND contype = 'f'
        ORDER BY stage, made
        """,
        schema=db.SCHEMA,
    )
    for each in found:
        db.driver().execute(each.take_off.encode())
    return [each.put_back for each in found]


def _lock_tables() -> None:
    """Wait until nobody uses any table. Others lock them in their own order, so give way after a deadlock."""
    names = db.column("SELECT tablename FROM pg_tables WHERE schemaname = %(schema)s ORDER BY 1", schema=db.SCHEMA)
    if not names:
        return
    statement = sql.SQL("LOCK TABLE {}").format(sql.SQL(", ").join(map(sql.Identifier, names)))
    while True:
        with suppress(psycopg.errors.DeadlockDetected), db.driver().transaction():
            db.driver().execute(statement)
            return


def _empty_schema() -> None:
    """The schema itself stays, since its owner may lack the right to create it again."""
    found = db.rows(
        """
        SELECT o.type, o.identity FROM pg_depend d, pg_identify_object(d.classid, d.objid, 0) AS o
        WHERE d.refclassid = 'pg_namespace'::regclass AND d.refobjid = to_regnamespace(%(schema)s)
          AND o.type IN ('table', 'function', 'type')
        """,
        schema=db.SCHEMA,
    )
    for each in found:
        # A function that takes a table's row has gone with that table.
        db.driver().execute(f"DROP {each.type} IF EXISTS {each.identity} CASCADE".encode())


def _tables() -> dict[str, list[str]]:
    """Each with its columns, after those that it refers to. The job queue is rebuilt from the ledger.

    Sign-ins are left out, or a restore would revive those that have ended since.
    """
    found = db.rows(
        """
        SELECT t.relname AS name,
               ARRAY(SELECT attname::text FROM pg_attribute
                     WHERE attrelid = t.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum) AS columns,
               ARRAY(SELECT confrelid::regclass::text FROM pg_constraint
                     WHERE conrelid = t.oid AND contype = 'f') AS needs
        FROM pg_class t
        WHERE t.relnamespace = %(schema)s::regnamespace AND t.relkind = 'r'
          AND t.relname NOT IN ('migrations', 'sign_ins', 'sign_in_password', 'unit_days')
          AND NOT starts_with(t.relname, 'procrastinate_')
        ORDER BY 1
        """,
        schema=db.SCHEMA,
    )
    columns = {table.name: table.columns for table in found}
    return {name: columns[name] for name in TopologicalSorter({t.name: t.needs for t in found}).static_order()}


def _copy_out(table: str, columns: list[str]) -> sql.Composed:
    names, only = sql.SQL(", ").join(map(sql.Identifier, columns)), sql.SQL(_ONLY.get(table, "true"))
    return sql.SQL("COPY (SELECT {} FROM {} WHERE {}) TO STDOUT").format(names, sql.Identifier(table), only)


def _copy_in(table: str, columns: list[str]) -> sql.Composed:
    names = sql.SQL(", ").join(map(sql.Identifier, columns))
    return sql.SQL("COPY {} ({}) FROM STDIN").format(sql.Identifier(table), names)
