"""A large dataset for the scale benchmark: 90 days of simulated traffic, each item with five scores."""

import json
import random
import subprocess
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psutil

from bench import rig
from judgeforge_core.domain.datasets import Dataset

DATASET = "big"
RARE_WORD = "zeppelin"
TOPICS = ("billing", "shipping", "returns", "account", "product", "warranty")
LAB = """
metrics:
  - {{name: resolved, type: boolean}}
  - {{name: polite, type: boolean}}
  - {{name: useful, type: numeric, min: 1, max: 5, step: 1}}
  - {{name: clear, type: numeric}}
  - {{name: mood, type: categorical, categories: [calm, tense, angry], good: [calm]}}
rubrics: [{{name: five, metrics: [resolved, polite, useful, clear, mood]}}]
judges: [{{name: stub, provider: openai-compatible, base_url: "{url}/v1", model: stub, max_in_flight: 64}}]
monitors: [{{dataset: big, rubric: five, judge: stub, daily_calls: 100000000}}]
"""
# Straight into the tables, since judging a million items takes its time; the triggers do their usual work.
_JUDGED = """
WITH work AS (
    INSERT INTO run_items (run_id, item_id, revision_id, judge_id, judge_version_id, lease, ok, state,
                           ordering, pending_trigger, metric_version_ids)
    SELECT %(run)s, item_id, id, %(judge)s, %(version)s, 1, 5, 'done', 'AB', 'ingest', %(versions)s
    FROM revisions WHERE id > %(after)s AND id <= %(until)s RETURNING id, item_id, revision_id
), called AS (
    INSERT INTO calls (run_item_id, run_id, dataset_id, item_id, judge_id, created_at, cost, latency_ms, reusable,
                       prompt_digest, request_hash, model, finish_reason, reply)
    SELECT w.id, %(run)s, r.dataset_id, w.item_id, %(judge)s, r.created_at, 0.0002, 800, true, '',
           sha256(w.id::text::bytea), 'stub', 'stop', repeat('A simulated reply. ', 12)
    FROM work w JOIN revisions r ON r.id = w.revision_id RETURNING id, run_item_id, item_id, created_at
)
INSERT INTO scores (item_id, metric_id, metric_version_id, judge_id, judge_version_id, run_id, run_item_id, call_id,
                    scored_at, revision, metric_schema_version, lease, counts, reused, ordering, pending_trigger,
                    explanation, status, failure, value, number, bucket)
SELECT c.item_id, m.id, m.version, %(judge)s, %(version)s, %(run)s, c.run_item_id, c.id, c.created_at, 1, 1, 1, true,
       false, 'AB', 'ingest', 'A simulated verdict, about as long as a short real one would be.',
       CASE WHEN v.value IS NULL THEN 'failed' ELSE 'ok' END, CASE WHEN v.value IS NULL THEN 'timeout' END,
       v.value, v.number, coalesce(v.bucket, '')
FROM called c CROSS JOIN unnest(%(metrics)s::bigint[], %(versions)s::bigint[]) WITH ORDINALITY AS m (id, version, place)
LEFT JOIN json_to_recordset(%(values)s) AS v (place integer, lot integer, value jsonb, number float8, bucket text)
    ON (v.place, v.lot) = (m.place, (hashint8(c.item_id * 7 + m.place) & 1048575) %% 500)
"""


def item(number: int, chance: random.Random, when: datetime | None = None) -> dict[str, object]:
    """About 350 characters, with words as unevenly common as a language's."""

    def text(words: int) -> str:
        return " ".join(f"w{int(20_000 ** chance.random())}x" for _ in range(words))

    metadata = {
        "topic": chance.choice(TOPICS),
        "channel": chance.choice(("chat", "email")),
        "user": f"u{number % 50_021}",
    }
    output = f"About your order: {text(40)}" + f" {RARE_WORD}" * (number % 20_000 == 1)
    return {
        "id": f"n{number}",
        "input": text(12),
        "output": output,
        "metadata": metadata,
        "created_at": when and when.isoformat(),
    }


def import_items(count: int) -> tuple[float, float]:
    """Through `judgeforge import`. Gives its rows a second, start-up included, and its peak memory in MB."""
    path, chance, start = Path("items.jsonl"), random.Random(1), datetime.now(UTC) - timedelta(days=90)
    with path.open("w") as file:
        for number in range(count):
            print(json.dumps(item(number, chance, start + timedelta(days=90 * number / count))), file=file)
    seconds, megabytes = measured([*rig.JUDGEFORGE, "import", str(path), "--dataset", DATASET])
    path.unlink()
    return count / seconds, megabytes


def measured(command: list[str]) -> tuple[float, float]:
    """A command's seconds, and its peak memory in MB."""
    started, peak = time.perf_counter(), 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.05)
    assert process.returncode == 0
    return time.perf_counter() - started, peak / 2**20


def judge_and_audit(count: int) -> None:
    from judgeforge_core.domain.periods import Period
    from judgeforge_core.services.catalog import datasets
    from judgeforge_core.services.catalog.lookup import Catalog
    from judgeforge_core.services.review import labelling
    from judgeforge_core.settings import today

    dataset, plan, chance = datasets.get(DATASET), Catalog().plan(["stub"], rubric="five"), random.Random(2)
    judge(dataset, 0, count)
    for weeks in range(1, 5):
        week = Period.week_of(today() - timedelta(weeks=weeks))
        labelling.draw_audit(dataset, plan.metrics[:1], 30, period=week)
    desk = labelling.LabellingQueue(dataset, plan.metrics[0], "audit", "simulated reviewer")
    for _ in range(100):
        desk.label(*desk.next() or (), chance.random() < 0.85)
    vacuum()


def judge(dataset: Dataset, after: int, count: int) -> None:
    """Score the `count` revisions that follow the one numbered `after`."""
    from judgeforge_core.services.catalog.lookup import Catalog
    from judgeforge_core.store import runs
    from judgeforge_core.store.postgres import db

    plan, chance = Catalog().plan(["stub"], rubric="five"), random.Random(2)
    values = [
        {
            "place": place,
            "lot": lot,
            "value": value,
            "number": metric.spec.number(value),
            "bucket": metric.spec.bucket(value),
        }
        for place, metric in enumerate(plan.metrics, 1)
        for lot in range(1, 500)  # lot 0 is a failure
        for value in [max(chance.choices(metric.spec.grades, k=3)) if metric.spec.grades else round(chance.random(), 2)]
    ]
    fixed = {
        "run": runs.create(dataset.id, "monitor", plan),
        "judge": plan.judges[0].id,
        "version": plan.judges[0].version_id,
        "metrics": [metric.id for metric in plan.metrics],
        "versions": [metric.version_id for metric in plan.metrics],
        "values": db.as_json(values),
    }
    for start in range(after, after + count, 5000):
        db.run(_JUDGED, after=start, until=min(start + 5000, after + count), **fixed)


def vacuum() -> None:
    from judgeforge_core.store.postgres import db

    with db.engine().connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.exec_driver_sql("VACUUM ANALYZE")  # as autovacuum has on data that grew over months
