"""The scored sheet of a file of 50,000 rows, and its items and scores as CSV: `python -m bench.sheets`."""

import csv
import gc
import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from bench import rig

ROWS, METRICS = 50_000, ["correct", "complete"]


def score_a_file() -> int:
    """Import and judge a file of seven columns, and give the run's number."""
    with Path("answers.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "question", "answer", "reference", "topic", "language", "note"])
        for n in range(ROWS):
            answer = f"Order {n} left on day {n % 28 + 1}. " + "It usually arrives within three working days. " * 5
            writer.writerow([f"t{n}", f"Where is order {n}?", answer, f"day {n % 27 + 1}", "shipping", "en", f"={n}"])
    entries = "".join(f"  - {{name: {name}, type: boolean, requires_reference: true}}\n" for name in METRICS)
    Path("lab.yaml").write_text(f"metrics:\n{entries}")
    _command("apply", "lab.yaml")
    _command("import", "answers.csv", "--dataset", "sheet")
    metrics = [f"--metric={name}" for name in METRICS]
    return int(json.loads(_command("run", "--dataset", "sheet", "--judge", "code-contains", *metrics, "--json"))["run"])


def _command(*arguments: str) -> bytes:
    return subprocess.check_output([*rig.JUDGEFORGE, *arguments], stderr=subprocess.DEVNULL)


def cpu_seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def measure(run: int) -> None:
    from judgeforge_core.cli.main import GARBAGE_THRESHOLD
    from judgeforge_core.services.analysis import sheets
    from judgeforge_core.services.catalog import datasets
    from judgeforge_core.services.data import exports
    from judgeforge_core.services.runs import runs

    gc.set_threshold(GARBAGE_THRESHOLD)  # as in a server
    dataset = datasets.get("sheet")
    downloads = {
        f"Scored sheet of {ROWS:,} rows and {len(METRICS)} metrics": lambda: sheets.scored_sheet(runs.get(run)),
        f"Its {ROWS:,} items as CSV": lambda: exports.download(dataset, "items", "csv"),
        f"Its {ROWS * len(METRICS):,} scores as CSV": lambda: exports.download(dataset, "scores", "csv"),
    }
    for what, download in downloads.items():
        rig.report(what, f"{cpu_seconds(download):.1f} CPU s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="judgeforge-bench-") as folder, rig.own_postgres(Path(folder)):
        measure(score_a_file())
