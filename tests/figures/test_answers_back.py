"""An answer that is replaced, and then comes back, has its scores again."""

import pytest

from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.juries import Jury
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.rubrics import Rubric
from judgeforge_core.domain.selection import Selection
from judgeforge_core.services.analysis import load_ratings
from judgeforge_core.services.analysis.score_columns import Source
from judgeforge_core.services.catalog import datasets, explorer, lookup
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.data import ingest
from judgeforge_core.services.review import labelling
from judgeforge_core.services.runs import runs
from judgeforge_core.services.setup import connections
from tests import build
from tests.figures.marked import ON, item, labelled, left_out
from tests.services.runs import live
from tests.store import recount

pytestmark = pytest.mark.usefixtures("model")


@pytest.mark.parametrize("judged_between", [False, True])
def test_every_figure_is_as_before_with_no_new_call(cli, judged_between):
    golden = labelled(6)
    run = build.run().run
    first = next(score for score in build.scores() if score["item_id"] == "i0")

    def figures():
        [card], [level] = cli("agreement", *ON)["raters"], cli("estimate", *ON)["estimates"]
        source = Source("run", run.plan.judges[0], run)
        [of_run] = load_ratings.load(golden, lookup.stored(Metric, "correct"), sources=[source]).judges
        passed = explorer.find(golden, Selection(metric="correct", at_least=1))
        return card["n"], card["kappa"], len(of_run.by_order["AB"]), level["n"], level["raw"], len(passed.ids)

    assert figures() == (6, 1, 6, 6, 0.5, 3)
    ingest.edit(golden, "i0", output="bad")
    assert figures() == (5, 1, 5, 5, 0.4, 2)
    if judged_between:
        build.run()
    ingest.edit(golden, "i0", output="good")
    assert figures() == (6, 1, 6, 6, 0.5, 3)
    given = [score for score in build.scores() if score["item_id"] == "i0"]
    assert given[0] == first
    assert [(each["current"], each["answer_replaced"]) for each in given[1:]] == [(False, True)] * judged_between
    assert recount.mismatches(golden.id) == 0


def test_a_verdict_on_the_answer_between_that_comes_late_does_not_take_its_place(cli):
    golden = labelled(2)
    build.run()
    ingest.edit(golden, "i0", output="bad")
    late = runs.launch(golden, Catalog().plan(["model"], metrics=["correct"]), wake=False)
    ingest.edit(golden, "i0", output="good")
    build.complete(late)
    assert [(s["value"], s["current"]) for s in build.scores() if s["item_id"] == "i0"] == [
        (True, True),
        (False, False),
    ]


def test_it_stays_out_of_agreement_while_the_reference_differs(cli):
    build.metric(judge_instructions="Is it right?", requires_reference=True)
    golden = labelled([item(n, n % 2 == 0, reference="Right") for n in range(4)])
    build.run()
    ingest.edit(golden, "i0", output="bad", reference="Another")
    ingest.edit(golden, "i0", output="good")
    assert left_out(cli("agreement", *ON)["raters"][0]) == {"reference_edited": 1}
    ingest.edit(golden, "i0", reference="Right")
    assert left_out(cli("agreement", *ON)["raters"][0]) == {}


@pytest.mark.parametrize("field", ["reference", "context"])
def test_the_verdict_on_a_reference_or_context_that_comes_back_is_current_again(cli, model, field):
    build.metric(judge_instructions="Is it right?", **{f"requires_{field}": True})
    golden = labelled([item(n, n % 2 == 0, **{field: "Right"}) for n in range(4)])
    build.run()
    ingest.edit(golden, "i0", **{field: "Another"})
    model.answer = lambda _: False
    build.run()
    ingest.edit(golden, "i0", **{field: "Right"})
    assert [(s["value"], s["current"]) for s in build.scores() if s["item_id"] == "i0"] == [
        (True, True),
        (False, False),
    ]
    [card] = cli("agreement", *ON)["raters"]
    assert (card["n"], card["kappa"]) == (4, 1)


@pytest.mark.parametrize("scope", ["turn", "conversation"])
def test_the_gate_reads_the_run_of_the_answers_that_came_back(cli, model, scope):
    model.answer = lambda asked: "Nonsense" not in str(asked.body)
    build.metric(judge_instructions="Is it right?", scope=scope)
    first, second = (
        [item(n, output=said, metadata={"session_id": n // 2}) for n in range(4)] for said in ("Yes", "Nonsense")
    )
    made = []
    for rows in (first, second):
        build.items(rows)
        made.append(build.run().run.id)
    assert cli("gate", *ON, "--threshold", 0.9, status=1)["run"] == made[1]
    build.items(first)
    assert cli("gate", *ON, "--threshold", 0.9)["run"] == made[0]
    build.items([first[0] | {"output": "new"}])
    build.items([first[0] | {"output": "new", "group": "later"}])
    assert cli("gate", *ON, "--threshold", 0.9, status=1)["run"] == made[1]


def test_an_answer_that_was_withdrawn_while_its_judge_was_paused_is_not_paid_for(model):
    live.watch()
    build.send(item(0))
    live.work()
    model.answer = lambda _: live.BAD_KEY
    build.send(item(0, good=False))
    live.work()
    build.send(item(0))
    asked = []
    model.answer = asked.append
    connections.resume(lookup.stored(Judge, "model"))
    live.work()
    assert (asked, live.backlog(), live.values()) == ([], 0, {"i0": True})


TALK = {"a1": ("a", "Nonsense"), "a2": ("a", "Yes"), "a3": ("a", "Yes"), "b1": ("b", "Yes"), "b2": ("b", "Yes")}


def talk(**changed):
    """Each turn is its session and answer, and may have an hour other than its number."""
    rows = []
    for name, (session, output, *hour) in (TALK | changed).items():
        when = f"2026-01-05T0{hour[0] if hour else name[1]}:00:00Z"
        rows.append({"id": name, "input": name, "output": output, "created_at": when, "session_id": session})
    build.items(rows, replace_labelled=True)


@pytest.mark.parametrize(
    ("changed", "standing"),
    [
        ({"a1": ("a", "Yes")}, {"b2": True}),
        ({"a3": ("a", "No")}, {"b2": True}),
        ({"a1": ("b", "Nonsense")}, {}),
        ({"a3": ("b", "Yes", 0)}, {}),
        ({"a3": ("", "Yes")}, {"b2": True}),
        ({"a1": ("a", "Nonsense", 4)}, {"b2": True}),
    ],
    ids=["first answer", "last answer", "first moved", "last moved", "last alone", "reordered"],
)
def test_a_conversations_verdict_counts_only_while_it_is_as_it_was_judged(cli, model, changed, standing):
    def counted():
        return {s["item_id"]: s["value"] for s in build.scores() if s["current"] and not s["answer_replaced"]}

    def gate(status):
        found = cli("gate", *ON, "--threshold", 0.1, status=status)
        return found["run"], [check["name"] for check in found["checks"] if not check["passed"]]

    build.metric(judge_instructions="Is it right?", scope="conversation")
    model.answer = lambda asked: "Nonsense" not in str(asked.body)
    talk()
    build.ratings({"a3": False, "b2": True})
    first = build.run().run
    talk(**changed)
    assert (counted(), gate(1)) == (standing, (first.id, ["current"]))
    model.answer = lambda _: True
    build.run()
    talk()
    assert (counted(), gate(0)) == ({"a3": False, "b2": True}, (first.id, []))
    [card] = cli("agreement", *ON)["raters"]
    assert (card["n"], card["kappa"]) == (2, 1)
    source = Source("by version", first.plan.judges[0])
    [column] = load_ratings.load(datasets.get("golden"), lookup.stored(Metric, "correct"), sources=[source]).judges
    assert sorted(column.by_order["AB"].values()) == [False, True]
    assert recount.mismatches(first.dataset_id) == 0


def test_the_gate_goes_back_to_the_run_of_a_judge_that_was_put_back(cli):
    labelled(4)
    first = build.run().run
    live.edit(Judge, "model", model="kind")
    build.run()
    live.edit(Judge, "model", model="model")
    assert cli("gate", *ON, "--threshold", 0.9, status=1)["run"] == first.id


def test_the_gate_goes_back_to_the_run_of_a_rubric_and_a_jury_that_were_put_back(cli, model):
    labelled(4)
    build.metric("other")
    build.rubric("all", "correct")
    live.panel(model, "abc")
    live.panel(model, "ab")
    first = build.run(raters=["panel"], rubric="all").run
    live.edit(Rubric, "all", metrics=["correct", "other"])
    live.edit(Jury, "panel", judges=["a", "b", "c"])
    build.run(raters=["panel"], rubric="all")
    live.edit(Rubric, "all", metrics=["correct"])
    live.edit(Jury, "panel", judges=["a", "b"])
    assert cli("gate", "--dataset", "golden", "--threshold", 0.1)["run"] == first.id


def test_a_turn_that_comes_late_ends_a_verdict_and_a_label_that_did_not_see_it(cli, model):
    def counted():
        return {s["item_id"] for s in build.scores() if s["current"]}

    metric = build.metric(scope="conversation")
    model.answer = lambda _: True
    talk()
    build.run()
    desk = labelling.LabellingQueue(datasets.get("golden"), metric, "curated", "first")
    labelling.fill(desk, 2, 0)
    task, shown = desk.next()
    turns = desk.turns_of(shown)
    talk(**{f"{shown.name[0]}0": (shown.name[0], "Nonsense")})
    assert counted() == {"a3", "b2"} - {shown.name}
    assert desk.label(task, shown, "pass", turns=turns) == "conversation"
    assert [each["answer_replaced"] for each in cli("export", "reviews", "--dataset", "golden")] == [True]
    assert desk.next()[0].id == task.id


def test_a_recorded_verdict_with_an_old_time_is_of_the_conversation_as_it_was_imported(cli):
    build.metric(scope="conversation")
    talk()
    talk(a1=("a", "Yes"))
    build.ratings({"a3": True, "b2": False})
    build.ratings({"a3": True, "b2": False}, rater="recorded", rater_kind="judge", rated_at="2026-01-06T00:00:00Z")
    assert [card["n"] for card in cli("agreement", *ON)["raters"]] == [2]
