"""Bring a database up to this release: our numbered SQL files, and procrastinate's."""

from importlib.util import find_spec
from pathlib import Path

from judgeforge_core.domain.errors import SetupError
from judgeforge_core.settings import APP_FOLDER
from judgeforge_core.store.postgres import db, strays

OLDEST_POSTGRES = 14


def known() -> dict[str, Path]:
    """List our migrations by name, in order."""
    return {path.name: path for path in sorted((APP_FOLDER / "sql").glob("[0-9]*.sql"))}


def applied() -> set[str]:
    if not db.value(
        "SELECT count(*) FROM pg_tables WHERE schemaname = %(s)s AND tablename = 'migrations'", s=db.SCHEMA
    ):
        return set()
    return set(db.column("SELECT name FROM migrations"))


def is_up_to_date() -> bool:
    return applied() >= known().keys()


def migrate(up_to: str | None = None, *, restoring: bool = False) -> None:
    """Apply what is missing, in one transaction. Processes that start together take turns."""
    ours = {name: path for name, path in known().items() if up_to is None or name <= up_to}
    spec = find_spec("procrastinate")
    assert spec and spec.origin
    queue_sql = Path(spec.origin).parent / "sql"
    queue = {f"procrastinate/{path.name}": path for path in sorted(queue_sql.glob("migrations/*.sql"))}
    done = applied()
    refuse_newer(done)
    if done >= ours.keys() | queue.keys():
        return
    with db.transaction():
        db.lock("migrate")
        if not applied():
            _prepare_schema()
            if not restoring:
                strays.bring_home(known(), queue_sql / "schema.sql")
        elif not restoring:
            strays.refuse_to_hide()
        done = applied()
        refuse_newer(done)
        if not done:
            db.run("CREATE TABLE migrations (name text PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())")
            db.driver().execute((queue_sql / "schema.sql").read_bytes())  # holds the result of all its migrations
        for name, path in (queue | ours).items():
            if name not in done:
                if done or name in ours:
                    db.driver().execute(path.read_bytes())
                mark(name)


def mark(name: str) -> bool:
    """Record a step as done. False if it was already."""
    return bool(db.run("INSERT INTO migrations (name) VALUES (%(name)s) ON CONFLICT DO NOTHING", name=name))


def refuse_newer(names: set[str]) -> None:
    if unknown := sorted(name for name in names - known().keys() if name[0].isdigit()):
        raise SetupError(
            f"This data was written by a newer JudgeForge (it has the migration {unknown[-1]}). "
            "Upgrade JudgeForge; nothing was changed."
        )


def _prepare_schema() -> None:
    if int(db.value("SHOW server_version_num")) < OLDEST_POSTGRES * 10_000:
        raise SetupError(f"JudgeForge needs Postgres {OLDEST_POSTGRES} or later.")
    if db.value("SHOW server_encoding") != "UTF8":
        raise SetupError("The database must have the encoding UTF8. Create it with ENCODING 'UTF8'.")
    if not db.value("SELECT count(*) FROM pg_namespace WHERE nspname = %(name)s", name=db.SCHEMA):
        if not db.value("SELECT has_database_privilege(current_database(), 'CREATE')"):
            raise SetupError(f"The database user needs the CREATE right, or a schema '{db.SCHEMA}' of its own.")
        db.run(f"CREATE SCHEMA {db.SCHEMA}")
