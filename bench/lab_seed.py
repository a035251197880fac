"""Large simulated golden sets for the benchmark of the lab pages."""

import random
from collections.abc import Iterable
from itertools import islice

from judgeforge_core.domain.datasets import Dataset
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.services.catalog import datasets, lookup, splits
from judgeforge_core.services.data import ingest
from judgeforge_core.services.lab.experiments import Experiment
from judgeforge_core.services.setup import lab_file, startup
from judgeforge_core.store import runs
from judgeforge_core.store.postgres import db

JUDGES = [f"judge-{number}" for number in range(8)]
_JUDGE = "  - {{name: {}, provider: openai-compatible, base_url: 'http://127.0.0.1:{}/v1', model: stub}}\n"
_METRICS = """
metrics:
  - {name: correct, type: boolean, judge_instructions: The answer correctly answers the question.}
  - {name: resolved, type: boolean, scope: conversation, judge_instructions: The customer got what they came for.}
judges:
"""
_TRUTH = "((hashint8(r.item_id) & 1023) < 700)"
_UNITS = "revisions r WHERE r.dataset_id = %(dataset)s AND r.metadata ->> 'goes_on' IS NULL"
_LABELLED = f"""
INSERT INTO human_reviews (dataset_id, item_id, revision, metric_id, metric_version_id, metric_schema_version, rater,
                           by_model, value, note, lane, settles, rated_at)
SELECT r.dataset_id, r.item_id, 1, %(metric)s, %(metric_version)s, 1, 'simulated', true, to_jsonb({_TRUTH}), '',
       'curated', false, now()
FROM {_UNITS}
"""
_JUDGED = f"""
WITH called AS (
    INSERT INTO calls (run_id, dataset_id, item_id, judge_id, created_at, cost, latency_ms, reusable, prompt_digest,
                       request_hash, model, finish_reason, reply)
    SELECT %(run)s, r.dataset_id, r.item_id, %(judge)s, now(), %(cost)s, 800, true, '', sha256(r.id::text::bytea),
           'stub', 'stop', 'A simulated reply.'
    FROM {_UNITS} RETURNING id, item_id
)
INSERT INTO scores (item_id, metric_id, metric_version_id, judge_id, judge_version_id, call_id, scored_at, revision,
                    metric_schema_version, counts, reused, ordering, pending_trigger, explanation, status, value,
                    number, bucket, judge_prompt_hash)
SELECT r.item_id, %(metric)s, %(metric_version)s, %(judge)s, %(judge_version)s, r.id, now(), 1, 1, true, false, 'AB',
       'ingest', 'A simulated verdict.', 'ok', to_jsonb(said), said::integer, said::text, %(prompt)s
FROM called r, LATERAL (SELECT {_TRUTH} <> ((hashint8(r.item_id * 99 + %(judge)s) & 1023) < %(errs)s)) AS v (said)
"""


def prepare(port: int) -> None:
    """Define the metrics and judges. Nobody listens on `port`, and no judge is called."""
    startup.prepare()
    lab_file.apply_file((_METRICS + "".join(_JUDGE.format(name, port) for name in JUDGES)).encode())


def short_answers(name: str, count: int) -> None:
    chance = random.Random(1)
    made = (Item(input=_text(chance, 12), output=_text(chance, 40)) for _ in range(count))
    _label_and_judge(_store(name, made), "correct", JUDGES)


def long_answers(name: str, count: int, characters: int) -> None:
    chance = random.Random(2)
    passages = [_text(chance, 200)[:1000] for _ in range(20)]
    contexts = (" ".join(chance.choices(passages, k=characters // 1000)) for _ in range(count))
    _store(name, (Item(input=_text(chance, 12), context=each, output=_text(chance, 40)) for each in contexts))


def chats(name: str, count: int, turns: int) -> None:
    """Each conversation is one item, whose input holds its messages."""
    chance = random.Random(3)
    lines = [_text(chance, 20) for _ in range(200)]

    def chat() -> Item:
        roles = ["user", "assistant"] * (turns - 1) + ["user"]
        return Item(input=[{"role": role, "content": chance.choice(lines)} for role in roles], output=lines[0])

    _label_and_judge(_store(name, (chat() for _ in range(count))), "correct", JUDGES[:1])


def sessions(name: str, count: int, turns: int) -> None:
    """Each turn is an item, and the label stands on the last."""
    chance = random.Random(4)

    def turn(session: int, number: int) -> Item:
        metadata = {"session_id": f"s{session}"} | ({"goes_on": "yes"} if number < turns - 1 else {})
        return Item(input=_text(chance, 5), output=_text(chance, 10), metadata=metadata)

    made = (turn(session, number) for session in range(count) for number in range(turns))
    _label_and_judge(_store(name, made), "resolved", JUDGES[:1])


def _text(chance: random.Random, words: int) -> str:
    return " ".join(f"w{int(20_000 ** chance.random())}x" for _ in range(words))


def _store(name: str, items: Iterable[Item]) -> Dataset:
    incoming = (ingest.Incoming(item, name) for item in items)
    while batch := list(islice(incoming, 500)):
        ingest.ingest(batch)
    db.run("UPDATE datasets SET kind = 'golden' WHERE name = %(name)s", name=name)
    return datasets.get(name)


def _label_and_judge(dataset: Dataset, metric_name: str, judges: list[str]) -> None:
    """Each judge is twice as dear as the one before, and errs less."""
    metric = lookup.stored(Metric, metric_name)
    about = {"dataset": dataset.id, "metric": metric.id, "metric_version": metric.version_id}
    db.run("ANALYZE")
    db.run(_LABELLED, **about)
    for place, name in enumerate(judges):
        plan = lookup.Catalog().plan([name], metrics=[metric_name])
        (judge,) = plan.judges
        db.run(
            _JUDGED,
            run=runs.create(dataset.id, "monitor", plan),
            judge=judge.id,
            judge_version=judge.version_id,
            prompt=Experiment(dataset, judge, metric)._instructions(judge).prompt_hash,
            cost=0.0001 * 2**place,
            errs=100 - 12 * place,
            **about,
        )
    splits.ensure(dataset)
    with db.engine().connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.exec_driver_sql("VACUUM ANALYZE")  # as autovacuum would soon
