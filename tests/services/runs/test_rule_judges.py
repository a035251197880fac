"""Code judges with a rule, and the starter metrics for agents, from lab.yaml to the gate."""

from pathlib import Path

import pytest

from judgeforge_core.domain import version_labels
from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.judges import RULE_FIELDS, Judge
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.rubrics import Rubric
from judgeforge_core.services.catalog import lookup
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.scoring import lease, trials
from judgeforge_core.services.setup import definitions, lab_file, starter_set, startup
from judgeforge_core.store.postgres import backups, db
from tests import build
from tests.services.runs import live

pytestmark = pytest.mark.usefixtures("database")
LAB = rb"""
metrics: [{name: fine, type: boolean}]
rubrics: [{name: rules, metrics: [fine]}]
judges:
  - name: tools
    provider: expected-tools
    tool_match: exact
    expected_tools: [search, {name: book, arguments: {seats: 2, paid: true, code: "007"}}]
  - {name: polite, provider: pattern, pattern: '(?i)\bstupid', must_match: false}
  - name: shape
    provider: json-schema
    json_schema: {type: object, properties: {id: {maximum: 5}}, additionalProperties: false}
  - {name: idle, provider: expected-tools, expected_tools: []}
juries: [{name: panel, judges: [tools, polite, shape]}]
monitors: [{dataset: live, rubric: rules, jury: panel}]
"""
STEPS = [{"name": "search"}, {"name": "book", "arguments": {"seats": 2, "paid": True, "code": "007"}}]
ROWS = [
    {"id": "good", "input": "Book", "output": '{"id": 5}', "steps": STEPS},
    {"id": "bad", "input": "Book", "output": '{"Stupid": "\\u0000\\ud800"}', "steps": []},
]
AGENT = ["tool_use", "tool_faithfulness", "passage_relevance", "goal_reached", "user_frustration"]
RELEASED = Path(__file__).parents[2] / "released" / "schema-006.zip"


def test_they_judge_in_monitors_juries_runs_and_the_gate(cli):
    lab_file.apply_file(LAB)
    build.send(*ROWS)
    live.work()
    for rater in ("tools", "polite", "shape", "panel"):
        assert live.values(rater, metric="fine") == {"good": True, "bad": False}
    build.send(*ROWS, dataset="golden")
    build.run(raters=["tools"], metrics=["fine"])
    cli("gate", "--dataset", "golden", "--threshold", 0.5)
    cli("gate", "--dataset", "golden", "--threshold", 0.6, status=1)
    assert [trials.test(Catalog().get(Judge, name).spec).verdict.value for name in ("polite", "shape")] == [True, False]


def test_their_export_applies_unchanged_and_other_judges_lack_their_fields():
    lab_file.apply_file(LAB)
    assert {each.change for each in lab_file.apply_file(lab_file.as_yaml().encode())} == {"unchanged"}
    assert Catalog().get(Judge, "idle").spec.expected_tools == ()
    stored = Catalog().get(Judge, "code-contains").spec.model_dump()
    assert not stored.keys() & {field for fields in RULE_FIELDS.values() for field in fields}


def test_a_bad_pattern_is_not_saved():
    with pytest.raises(InputError, match=r"'polite' was not saved.*regular expression"):
        lab_file.apply_file(LAB.replace(b"(?i)", b"(?i"))
    assert not Catalog().find(Judge, "tools")


def test_a_slow_batch_is_handed_back_and_every_item_is_judged_once(monkeypatch):
    monkeypatch.setattr(lease, "CODE_SECONDS", 0)
    definitions.save(Judge(name="slow", provider="pattern", pattern="^(a|aa)+$"))
    build.metric()
    build.items([{"id": f"i{n}", "input": "Q", "output": "a" * 80 + "!" if n == 1 else "a"} for n in range(5)])
    progress = build.run(raters=["slow"]).progress
    assert (progress.ok, progress.failed, len(build.scores())) == (4, 1, 5)


def test_an_earlier_installation_gets_the_agent_rubrics_outside_the_default_one(cli):
    cli("restore", RELEASED)
    catalog = Catalog()
    weighed = [entry.metric for name in ("agent", "conversation") for entry in catalog.get(Rubric, name).spec.metrics]
    assert weighed == AGENT
    assert not {entry.metric for entry in catalog.get(Rubric, "default").spec.metrics} & set(AGENT)


@pytest.fixture
def earlier_start(new_database, configure, monkeypatch):
    """A first start by a release without these metrics."""
    configure(DATABASE_URL=new_database(empty=True))
    db.engine().dispose()
    lab = starter_set.starter()
    metrics = tuple(metric for metric in lab.metrics if metric.name not in AGENT)
    earlier = lab.model_copy(update={"metrics": metrics, "rubrics": lab.rubrics[:3]})
    with monkeypatch.context() as patch:
        patch.setattr(starter_set, "starter", lambda: earlier)
        patch.setattr(startup.upgrades, "finish", lambda: None)
        startup.prepare()


def test_the_upgrade_is_no_data_of_ones_own_and_happens_once(earlier_start):
    startup.prepare()
    assert not backups.holds_own_data(list(version_labels.OF_A_FIRST_START))
    definitions.set_archived(Rubric, "agent", True)
    startup.prepare()
    assert not Catalog().find(Rubric, "agent")


def test_the_upgrade_leaves_a_users_names_alone(earlier_start):
    own = build.metric("Tool_Use", "text")
    definitions.set_archived(Metric, own.name, True)
    build.rubric("conversation", "tone")
    startup.prepare()
    catalog, kept = Catalog(), lookup.stored(Metric, "tool_use")
    assert (kept.spec, kept.archived) == (own.spec, True)
    assert [name for name in AGENT if catalog.find(Metric, name)] == AGENT[1:]
    assert not catalog.find(Rubric, "agent")
    assert [entry.metric for entry in catalog.get(Rubric, "conversation").spec.metrics] == ["tone"]


@pytest.mark.parametrize("needs", [{"scope": "conversation"}, {"requires_steps": True}])
def test_a_new_agent_metric_in_the_default_rubric_leaves_each_turn_its_total(cli, needs):
    definitions.save(Judge(name="any", provider="pattern", pattern="A"))
    assert definitions.save(Metric.parse(name="mine", type="boolean", **needs)).joined
    build.items([{"id": f"i{n}", "input": f"Q{n}", "output": "A", "session_id": "s"} for n in range(4)])
    build.run(raters=["any"], rubric="default")
    judged = [score for score in build.scores() if score["metric"] == "mine" and score["status"] == "ok"]
    assert len(judged) == ("scope" in needs)
    cli("gate", "--dataset", "golden", "--threshold", 1)
