"""Judging speed beside arize-phoenix-evals: `python -m bench.judging [PEER_PYTHON] [ROUNDS]`.

Both judge the same short items on one pass/fail metric against the same stub, in turns. A rate runs from the stub's
first request to its last reply for the peer, and to the last score being stored for JudgeForge, which is a fresh
`judgeforge run` each time.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from bench import rig

IN_FLIGHT = 256


def main(peer_python: str | None, rounds: int) -> None:
    with rig.stub() as url:
        rig.prepare_sums(url, 12_000, IN_FLIGHT)

        def both(items: int, **settings: float) -> tuple[float, float | None]:
            rates = [
                (_ours(url, items, settings)["rate"], peer_python and _peers(peer_python, url, items, settings))
                for _ in range(rounds)
            ]
            return statistics.median(ours for ours, _ in rates), statistics.median(
                float(peer or 0) for _, peer in rates
            ) or None

        for what, settings in (
            ("0.5 s latency, 256 in flight", {"latency": 0.5}),
            ("No latency", {}),
        ):
            ours, peer = both(3072, **settings)
            against = (
                f"{ours:.0f}/s against {peer:.0f}/s: {ours / peer:.2f} times" if peer else f"{ours:.0f}/s; no peer"
            )
            rig.report(what, against)
            if settings:
                rig.report("The same, of the limit of 512/s", f"{ours / 512:.0%}")

        steady = statistics.median(_steady(_ours(url, 12_000, {"latency": 0.5, "uneven": True})) for _ in range(rounds))
        rig.report(
            "Log-normal latency, mean 0.5 s, steady state",
            f"{steady:.0f}/s, {steady / 512:.0%} of the limit",
        )

        capped = _ours(url, 1536, {"latency": 0.5, "capacity": 32})
        used, refused = capped["rate"] / 64, capped["refused"] / len(capped["arrivals"])
        measured = f"{capped['failed']} failed, {used:.0%} of its capacity, {refused:.1%} refused"
        rig.report(
            "429 above 32 in flight, judge at 256",
            measured,
        )


def _ours(url: str, items: int, settings: dict[str, Any]) -> dict[str, Any]:
    from judgeforge_core.store.postgres import db

    rig.fetch(f"{url}/reset", settings)
    options = [
        "--dataset",
        "sums",
        "--metric",
        "correct",
        "--judge",
        "stub",
        "--limit",
        str(items),
        "--fresh",
        "--json",
    ]
    run = json.loads(subprocess.run([*rig.JUDGEFORGE, "run", *options], check=True, stdout=subprocess.PIPE).stdout)
    stored, last = db.rows("SELECT count(*), max(scored_at) FROM scores WHERE run_id = %(run)s", run=run["run"])[0]
    assert stored == items
    log: dict[str, Any] = rig.fetch(f"{url}/stats")
    return log | {"rate": items / (last.timestamp() - log["arrivals"][0]), "failed": run["failed"]}


def _peers(python: str, url: str, items: int, settings: dict[str, Any]) -> float:
    script = str(Path(__file__).with_name("peer.py"))
    subprocess.run([python, "-P", script, url, str(items), str(IN_FLIGHT), json.dumps(settings)], check=True)
    log = rig.fetch(f"{url}/stats")
    return float(items / (log["answers"][-1] - log["arrivals"][0]))


def _steady(log: dict[str, Any]) -> float:
    """From three seconds after the first request until the last is sent, when the slots begin to empty."""
    start, end = log["arrivals"][0] + 3, log["arrivals"][-1]
    return float(sum(start <= moment <= end for moment in log["answers"]) / (end - start))


if __name__ == "__main__":
    peer = str(Path(sys.argv[1]).absolute()) if sys.argv[1:] and sys.argv[1] else None
    with tempfile.TemporaryDirectory(prefix="judgeforge-bench-") as folder, rig.own_postgres(Path(folder)):
        main(peer, int(sys.argv[2]) if sys.argv[2:] else 3)
