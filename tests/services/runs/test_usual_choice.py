import pytest

from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.rubrics import Rubric
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.runs import runs, usual_choice
from judgeforge_core.services.setup import definitions
from tests import build
from tests.services.runs.live import panel


def offered(run):
    choice = usual_choice.after(run, Catalog())
    return (choice.rater, choice.rubric, choice.among(["correct", "polite"]))


def test_a_file_is_offered_what_its_last_run_used(database, provider):
    build.metric()
    build.metric("polite")
    build.rubric("two", "correct", "polite")
    build.items([{"id": "1", "input": "Hello", "output": "Hi", "reference": "Hi"}])
    assert offered(None) == ("code-contains", "default", ["correct", "polite"])
    stand_in = build.run(raters=["code-contains"]).run
    assert offered(stand_in) == ("code-contains", "two", ["correct"])

    for name in ("a-model", "b-model"):
        build.judge(provider, name)
    assert offered(stand_in) == ("a-model", "two", ["correct", "polite"])
    run = build.run(raters=["b-model"], metrics=["polite"]).run
    assert offered(run) == ("b-model", "two", ["polite"])

    definitions.set_archived(Judge, "b-model", True)
    assert offered(runs.get(run.id)) == (None, "two", ["polite"])


@pytest.mark.parametrize(
    ("kind", "name", "left"),
    [
        (Judge, "b", (None, "two", ["polite"])),
        (Jury, "panel", (None, "two", ["polite"])),
        (Rubric, "two", ("panel", None, ["polite"])),
        (Metric, "polite", ("panel", "two", [])),
    ],
)
def test_what_is_archived_is_named_and_nothing_takes_its_place(database, provider, kind, name, left):
    build.rubric("two", build.metric().name, build.metric("polite").name)
    panel(provider)
    run = runs.launch(build.items(1), Catalog().plan(["panel"], rubric="two", metrics=["polite"]), wake=False)
    definitions.set_archived(kind, name, True)
    choice = usual_choice.after(runs.get(run.id), Catalog())
    applying = [each for each in ("correct", "polite") if each != name]
    assert (choice.lost, (choice.rater, choice.rubric, choice.among(applying))) == ((name,), left)
