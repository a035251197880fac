from judgeforge_core.domain.judges import Judge
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.runs import usual_choice
from judgeforge_core.services.setup import definitions
from tests import build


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
    assert offered(run)[0] == "a-model"
