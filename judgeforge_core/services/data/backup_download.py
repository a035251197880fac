"""A backup for a page or a route. Its temporary file has no name, so it is gone once it is closed."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import datetime
from typing import IO

from judgeforge_core.domain.errors import TooLargeError
from judgeforge_core.services import access
from judgeforge_core.settings import zone
from judgeforge_core.store.postgres import backups

# Of the tables. A page holds the whole backup in memory.
MOST_MB_FOR_A_PAGE = 500


def file_name() -> str:
    return f"judgeforge-{datetime.now(zone()):%Y-%m-%d}.zip"


@access.needs("administer")
def require_small() -> None:
    if (megabytes := backups.size() / 2**20) > MOST_MB_FOR_A_PAGE:
        raise TooLargeError(
            f"The database has {megabytes:,.0f} MB, and a page can give {MOST_MB_FOR_A_PAGE:,} MB. "
            "Run 'judgeforge backup FILE' on the server, or use GET /api/backup."
        )


@access.needs("administer")
def in_memory() -> bytes:
    require_small()
    return b"".join(_written())


@access.needs("administer")
def chunks() -> Iterator[bytes]:
    return _written()


def _written() -> Iterator[bytes]:
    """Write the whole backup first, so that a failure is an error and a slow reader holds no snapshot open."""
    with ExitStack() as on_failure:
        file = on_failure.enter_context(tempfile.TemporaryFile())
        rows = backups.write(file)
        access.log("export", "Downloaded a backup", f"{sum(rows.values()):,} rows")
        on_failure.pop_all()
    return _read(file)


def _read(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(backups.CHUNK):
            yield chunk
