from pathlib import Path

import pytest

from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.services.setup import definitions
from judgeforge_core.store.postgres import db

# Nothing here calls a judge.
EXAMPLE = """
metrics:
  - {name: correct, type: boolean, requires_reference: true, judge_instructions: "...", explanation: "..."}
  - {name: relevance, type: numeric, min: 1, max: 5, step: 1}
  - {name: tone, type: categorical, categories: [friendly, neutral, rude]}
  - {name: advice, type: text}
  - {name: preference, type: pairwise}
rubrics:
  - {name: support, metrics: [{metric: correct, weight: 2}, {metric: relevance, weight: 1, floor: 3}]}
judges:
  - {name: local, provider: openai-compatible, base_url: "http://127.0.0.1:9/v1", model: small, max_in_flight: 1}
juries:
  - {name: panel, judges: [local, other, third]}
monitors:
  - {dataset: live, rubric: support, judge: local, sample: 1.0, anchors: golden}
"""
MEMBERS = "judges: [{name: other, provider: contains}, {name: third, provider: exact-match}]"


@pytest.fixture
def apply(cli, tmp_path):
    def run(text, status=0):
        (tmp_path / "lab.yaml").write_text(text, encoding="utf-8")
        return cli("apply", "lab.yaml", status=status)

    return run


def everything():
    tables = ("definitions", "versions", "monitors", "datasets", "runs")
    return [db.column(f"SELECT t::text FROM {table} t ORDER BY id") for table in tables]


def test_a_fault_late_in_the_file_leaves_nothing_behind(apply):
    before = everything()
    assert "no judge named 'other'" in apply(EXAMPLE, status=2)["error"]
    assert everything() == before


def test_applying_twice_changes_nothing(apply):
    apply(MEMBERS)
    first = apply(EXAMPLE)
    assert (first["created"], first["updated"]) == (7, 2)
    before = everything()
    assert apply(EXAMPLE)["unchanged"] == 9
    assert everything() == before


def test_a_metric_without_a_rubric_in_the_file_joins_the_default_one(apply, cli):
    apply(MEMBERS)
    apply(EXAMPLE)
    default = next(rubric for rubric in cli("list", "rubrics")["rubrics"] if rubric["name"] == "default")
    assert {"advice", "correct", "preference"} & {entry["metric"] for entry in default["metrics"]} == {"advice"}


def test_a_scale_and_its_rubric_change_together(apply, cli):
    text = "metrics: [{name: m, type: numeric, max: TOP}]\nrubrics: [{name: r, metrics: [{metric: m, floor: LOW}]}]"
    apply(text.replace("TOP", "100").replace("LOW", "80"))
    smaller = text.replace("TOP", "10").replace("LOW", "3")
    assert apply(smaller)["updated"] == 2
    assert apply(smaller)["unchanged"] == 2
    assert cli("list", "rubrics")["rubrics"][-1]["metrics"][0]["floor"] == 3


def test_more_metrics_than_a_rubric_holds_can_be_made(apply):
    assert apply("metrics:\n" + "".join(f"- {{name: m{n}, type: boolean}}\n" for n in range(60)))["created"] == 60
    assert apply("metrics: [{name: last, type: boolean}]")["created"] == 1


def test_the_exported_lab_applies_here_and_elsewhere(apply, cli, new_database, configure):
    apply(MEMBERS)
    apply(EXAMPLE)
    again = apply(cli("export-lab", text=True))
    assert (again["created"], again["updated"]) == (0, 0)
    definitions.save(Judge(name="third", provider="contains", instructions={"advice": "Be brief."}))
    definitions.set_archived(Metric, "advice", True)
    definitions.set_archived(Judge, "other", True)
    text = cli("export-lab", text=True)
    configure(DATABASE_URL=new_database())
    db.engine().dispose()
    apply(text)
    assert cli("export-lab", text=True).count("\n") == text.count("\n")
    assert definitions.listing(Jury) == []
    assert [monitor["name"] for monitor in cli("list", "monitors")["monitors"]] == ["live: support by local"]


def test_the_manuals_example_applies(apply):
    manual = (Path(__file__).parents[3] / "docs" / "how-to" / "define-metrics.md").read_text(encoding="utf-8")
    assert apply(manual.split("```yaml")[1].split("```")[0])["created"] == 8
