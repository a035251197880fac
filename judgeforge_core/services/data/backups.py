"""Back everything up, and restore it."""

import os
import tempfile
import time
import zipfile
import zlib
from pathlib import Path

from judgeforge_core.domain import version_labels
from judgeforge_core.domain.errors import InputError
from judgeforge_core.services.data import erasing, late_arrivals
from judgeforge_core.services.setup import kept_masking, upgrades
from judgeforge_core.store.postgres import backups, db, intake, own_accounts


def backup(path: Path) -> dict[str, int]:
    """Write a backup that only its owner can read. An earlier one is replaced only once the new one is whole."""
    if path.exists() and not (path.is_file() and (_is_backup(path) or not path.stat().st_size)):
        raise InputError(f"{path} exists and is no backup. Choose another name.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent}.")
    erasing.finish_deletions()  # or the backup would keep what was deleted
    # Not hidden, since a killed process leaves it behind with customers' text in it.
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=f"{path.name[:100]}.partial-") as folder:
        draft = Path(folder) / "backup"
        draft.touch(mode=0o600)
        with draft.open("wb") as file:
            counts = backups.write(file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    return counts


def restore(path: Path, *, overwrite: bool = False, began: float | None = None) -> dict[str, int]:
    """Restore all or nothing. The file is checked to its end before any data is touched.

    Ingest is refused from the start. What it took since the command `began`, by `time.monotonic`, is taken again.
    """
    began = time.monotonic() if began is None else began
    damaged = InputError(f"{path} is not a JudgeForge backup, or is damaged. Nothing was changed.")
    with path.open("rb") as file, db.transaction():
        try:
            archive = zipfile.ZipFile(file)
            if not overwrite:
                _refuse_own_data()  # before a JudgeForge at work is disturbed
            intake.close()
            if archive.testzip():
                raise damaged
        except InputError:
            raise
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError):
            raise damaged from None
        if not overwrite:
            _refuse_own_data()
        late = late_arrivals.since(began)
        with kept_masking.at_least_as_strict():
            try:
                with own_accounts.kept():
                    counts = backups.read(archive)
            except InputError:
                raise
            except (LookupError, TypeError, ValueError):
                raise damaged from None
            upgrades.finish()
        late_arrivals.take_again(late)
        return counts


def _refuse_own_data() -> None:
    if backups.holds_own_data(list(version_labels.OF_A_FIRST_START)):
        raise InputError("This JudgeForge has data of its own. Back it up, then add --overwrite to replace it.")
    if own_accounts.exist():
        raise InputError(
            "This JudgeForge has accounts or API keys of its own. Add --overwrite to restore all the same: "
            "they stay as they are, and the backup's others are added."
        )


def _is_backup(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return backups.MANIFEST in archive.namelist()
