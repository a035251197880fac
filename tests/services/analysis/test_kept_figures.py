"""What the lab's pages keep between loads is never stale, and never another visitor's."""

import pytest

from judgeforge_core.domain import acting
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.selection import Selection
from judgeforge_core.services.analysis import jury_choice
from judgeforge_core.services.analysis.scorecards import scorecard
from judgeforge_core.services.catalog import datasets, explorer, lookup, splits
from judgeforge_core.services.catalog.lookup import Catalog
from judgeforge_core.services.catalog.memo import Memo
from judgeforge_core.services.data import erasing
from judgeforge_core.services.runs import costs
from judgeforge_core.services.setup import definitions
from judgeforge_core.store import drafts, items
from judgeforge_core.store import splits as split_store
from judgeforge_core.store.postgres import db
from tests import build
from tests.roles.lab import actor

pytestmark = pytest.mark.usefixtures("database")


def load(selection=Selection()):  # noqa: B008
    return jury_choice.load(datasets.get("golden"), lookup.stored(Metric, "correct"), selection)


def card():
    ratings = load()
    return scorecard(ratings, ratings.column("recorded"), ratings.reference())


def delete(name):
    with db.transaction():
        erasing.erase_items([explorer.item(datasets.get("golden"), name).id])


@pytest.fixture
def rated():
    build.metric()
    build.items(12)
    build.ratings([True, False] * 5)
    build.ratings([True, False] * 4, rater="recorded", rater_kind="judge")


def test_a_score_a_label_an_edit_and_a_deletion_each_refresh_a_figure(rated):
    assert card() is card() and (card().n, card().accuracy.value) == (8, 1)
    build.ratings({"i8": True, "i9": False}, rater="recorded", rater_kind="judge")
    assert card().n == 10
    build.ratings({"i0": False})
    assert card().accuracy.value == 0.9
    build.items([{"id": "i0", "input": "Question 0", "output": "Another answer"}], replace_labelled=True)
    assert (card().n, card().accuracy.value) == (9, 1)
    delete("i1")
    assert card().n == 8
    build.items([{"id": "new", "input": "A new question", "output": "A new answer"}])
    assert "new" in {row.item_id for row in load().rows}


def test_an_edit_of_a_judge_marks_the_kept_scores_as_outdated(rated, provider):
    judge = build.judge(provider)
    build.run()
    assert not load().column("model").outdated
    definitions.save(judge.spec.changed(model="another"))
    assert load().column("model").outdated


def test_a_table_with_real_names_is_not_given_to_one_who_may_not_see_them(rated):
    assert [column.name for column in load().labellers] == ["person"]
    with acting.acting_as(actor("viewer")):
        assert load().labellers[0].name.startswith("Reviewer ")


def test_a_twin_of_a_test_item_leaves_the_kept_dev_side():
    build.metric()
    rows = [{"id": f"i{n}", "input": f"Question {n}", "output": "Yes", "split": "dev"} for n in range(3)]
    golden = build.items(rows)
    build.ratings([True] * 3)
    assert len(splits.safe_to_learn_from(golden)) == 3
    build.items([rows[0] | {"id": "twin", "split": "test"}])
    build.ratings({"twin": True})
    assert len(splits.safe_to_learn_from(golden)) == 2


def test_stored_digests_follow_a_text_that_is_amended_in_place(rated):
    load()
    stored = explorer.item(datasets.get("golden"), "i0")
    assert not split_store.without_digests(stored.dataset_id, only_labelled=True)
    amended = stored.item.model_copy(update={"output": "Amended"})
    drafts.amend([stored.revision_id], [items.encode(amended)])
    assert split_store.answers_of_stored([stored.id]) == {stored.id: split_store.answers_of([amended])[0]}


def test_an_estimate_follows_the_turns_the_prompt_and_the_calls_made(provider):
    def turn(number, output):
        return {"id": f"t{number}", "input": f"Question {number}", "output": output, "metadata": {"session_id": "s"}}

    def estimate():
        return costs.expected_cost(datasets.get("golden"), Catalog().plan(["model"], metrics=["correct"]))

    build.metric(scope="conversation")
    build.judge(provider, input_price=1, output_price=1)
    build.items([turn(0, "Short"), turn(1, "The end")])
    first = estimate()
    assert estimate() == first and first.calls == 1
    build.items([turn(0, "Much longer. " * 100)], replace_labelled=True)
    longer = estimate()
    assert longer.cost > first.cost
    definitions.save(lookup.stored(Judge, "model").spec.changed(instructions={"correct": "Be strict. " * 100}))
    assert estimate().cost > longer.cost
    build.run()
    assert (estimate().calls, estimate().reused) == (0, 1)


def test_a_memo_keeps_its_bound_and_nothing_that_changed_while_it_was_made():
    memo, dropped = Memo(4, len, lambda value: dropped.append(value)), []
    for key in ("aa", "bb", "aa", "cc", "too long"):
        memo.get(key, lambda: 1, key.upper)
    assert dropped == ["BB", "TOO LONG"]
    stamps = iter([1, 2, 1, 1])
    assert memo.get("d", stamps.__next__, lambda: "X") == "X"
    assert memo.get("d", stamps.__next__, lambda: "Y") == "Y"
