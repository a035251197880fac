"""A small installation with something on every page, and a way to tell what was written to it."""

from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta

from judgeforge_core.domain.actors import Actor
from judgeforge_core.domain.feedback import SentFeedback
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.monitors import Monitor
from judgeforge_core.domain.problems import Description
from judgeforge_core.services.catalog import datasets, explorer
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.data import feedback
from judgeforge_core.services.monitoring import markers
from judgeforge_core.services.monitoring.problems import board, fixes, notes, reading
from judgeforge_core.services.review import labelling
from judgeforge_core.services.runs import monitors
from judgeforge_core.services.setup import definitions
from judgeforge_core.settings import today
from judgeforge_core.store.postgres import db
from tests import build

# In every text that is not queued for labelling, and in all that judges and people said.
PLANTED = "PLANTED"
# What reading may write.
HOUSEKEEPING = {"unit_days", "reports", "test_looks", "explanation_words", "unindexed_items", "dataset_changes"}
# And these columns: an item's side and digests, a fix's result and a key's last use.
WORKED_OUT = ("assigned_split", "result", "measured_at", "last_used_at", "twin_question", "twin_answer")


@dataclass(frozen=True)
class Lab:
    runs: tuple[int, int]
    problem: int


def actor(role):
    return Actor(name=f"The {role}", role=role, door="page")


def fill(provider):
    build.judge(provider)
    definitions.save(Jury.parse(name="panel", judges=["model", "code-contains"]))
    runs = (_golden("golden"), _golden("next"))
    noon = datetime.combine(today(), time(12), UTC)
    feedback.receive([(SentFeedback(dataset="live", item_id="t0", value=False, comment=PLANTED), None)])
    build.send(
        *(
            {"id": f"t{n}", "input": f"{PLANTED} {n}", "output": "no" if n % 3 else "yes", "reference": "yes"}
            | {"created_at": noon - timedelta(days=1 + n % 14), "metadata": {"topic": "ab"[n % 2], "user_id": f"u{n}"}}
            for n in range(28)
        )
    )
    build.run("live", ["code-contains"], ["correctness"])
    monitors.save(Monitor.parse(name="watch", dataset="live", judge="code-contains"))
    live = datasets.get("live")
    seen = explorer.item(live, "t1")
    markers.add_release_note(live, today(), PLANTED)
    reading.draw(live, 3)
    notes.write(seen, f"{PLANTED} #rude", "Ana")
    board.create(live, Description(name=f"{PLANTED} too"), "Ana")
    problem = board.create(live, Description(name=PLANTED, definition=f"It is {PLANTED}."), "Ana")
    board.decide(problem, [seen], True, "Ana")
    board.comment(problem, PLANTED, "Ana")
    fixes.ship(problem, "Ana", PLANTED, today() - timedelta(days=3))
    golden = build.items(
        [{"id": f"open{n}", "input": f"To label {n}", "output": "a", "reference": "a"} for n in range(3)]
    )
    labelling.fill(labelling.LabellingQueue(golden, Catalog().get(Metric, "correctness"), "curated", "Ana"), 3, 0)
    return Lab(runs, problem.id)


def _golden(name):
    truth = [n % 2 == 0 for n in range(12)]
    rows = [{"id": f"i{n}", "input": f"{PLANTED} {n}", "reference": "yes"} for n in range(12)]
    build.items([row | {"output": "yes" if good else "no"} for row, good in zip(rows, truth, strict=True)], name)
    build.ratings(truth, name, "correctness", f"{PLANTED} one")
    build.ratings([not truth[0], *truth[1:]], name, "correctness", f"{PLANTED} two")
    return build.run(name, ["model", "code-contains"], ["correctness"]).run.id


def tables():
    """Give a fingerprint of each table."""
    names = db.column("SELECT tablename FROM pg_tables WHERE schemaname = %(schema)s", schema=db.SCHEMA)
    row = "to_jsonb(t)" + "".join(f" - '{column}'" for column in WORKED_OUT)
    each = f"SELECT '{{0}}', sum(hashtext(({row})::text)) FROM {{0}} t"
    return dict(map(tuple, db.rows(" UNION ALL ".join(map(each.format, names)))))


def changed_since(before):
    return {name for name, now in tables().items() if now != before[name]}
