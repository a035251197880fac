from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.selection import Selection
from judgeforge_core.services.analysis import agreement, load_ratings
from judgeforge_core.services.catalog import datasets, explorer, lookup
from judgeforge_core.services.data import curation, exports, ingest
from judgeforge_core.services.review import labelling
from judgeforge_core.store.postgres import db
from tests import build

N = 40


@pytest.fixture(autouse=True)
def sheet(database):
    """The judges differ on i0 to i5."""
    build.metric()
    made = build.items(N, "sheet")
    build.ratings([n % 2 == 0 for n in range(N)], "sheet", rater="judge", rater_kind="judge")
    build.ratings([(n % 2 == 0) ^ (n < 6) for n in range(N)], "sheet", rater="other", rater_kind="judge")
    return made


def metric():
    return lookup.stored(Metric, "correct")


def desk(rater="ana", lane="audit"):
    return labelling.LabellingQueue(datasets.get("sheet"), metric(), lane, rater)


def label_all(at, value=True):
    names = []
    while found := at.next():
        at.label(*found, value)
        names.append(found[1].name)
    return names


def at_hand(at):
    return at.next()[1].name


def labels():
    return [(each["item_id"], each["value"]) for each in exports.records(datasets.get("sheet"), "reviews")]


def everything():
    return load_ratings.load(datasets.get("sheet"), metric(), lanes=labelling.ALL_LANES)


@pytest.mark.parametrize(("overlap", "twice"), [(0, 0), (0.2, 6), (1, 30)])
def test_reviewers_at_work_together_share_only_the_overlap(overlap, twice):
    assert labelling.fill(desk(), 30, overlap) == 30
    with ThreadPoolExecutor(3) as pool:
        done = list(pool.map(label_all, map(desk, ["ana", "ben", "cy"])))
    assert all(len(set(names)) == len(names) for names in done)
    assert Counter(Counter(name for names in done for name in names).values()) == Counter({1: 30 - twice, 2: twice})


def test_an_item_is_held_across_a_reload_and_freed_when_its_reviewer_is_gone():
    labelling.fill(desk(), 1, 0)
    held = at_hand(desk())
    assert (at_hand(desk()), desk("ben").next()) == (held, None)
    db.run("UPDATE review_claims SET since = since - interval '11 minutes'")
    assert (at_hand(desk("ben")), desk().next()) == (held, None)


def test_a_skipped_item_is_no_label_and_goes_to_someone_else():
    labelling.fill(desk(), 2, 0)
    task, stored = desk().next()
    desk().skip(task)
    assert (at_hand(desk()) != stored.name, at_hand(desk("ben")), labels()) == (True, stored.name, [])


def test_undo_walks_back_through_labels_and_skips_and_keeps_the_record(sheet):
    labelling.fill(desk(), 5, 0)
    ana = desk()
    ana.undo()
    first = ana.next()
    ana.label(*first, "pass", "A note")
    second = ana.next()
    ana.skip(second[0])
    ana.next()
    ana.undo()
    assert ana.next() == second
    ana.undo()
    assert (ana.next(), everything().reference().n, labelling.audit_owed(sheet)) == (first, 0, 5)
    ana.label(*first, "fail")
    assert [value for _, value in labels()] == [True, None, False]
    assert (everything().reference().values, ana.next()) == ([False], second)


def test_a_label_that_cannot_be_read_saves_nothing():
    labelling.fill(desk(), 1, 0)
    found = desk().next()
    with pytest.raises(InputError):
        desk().label(*found, "perhaps")
    assert (labels(), desk().next()) == ([], found)


def test_a_name_is_one_person_whatever_its_case():
    labelling.fill(desk(), 1, 1)
    label_all(desk("Ana"))
    assert labelling.reviewer("ANA") == "Ana"


def test_an_audit_records_each_draws_chance_and_never_draws_an_item_twice(sheet):
    build.items([{"id": "unscored", "input": "Q", "output": "A"}], "sheet")
    assert [labelling.fill(desk(), size, 0) for size in (10, 15, 99, 1)] == [10, 15, 15, 0]
    names = label_all(desk())
    assert sorted(names) == sorted(f"i{n}" for n in range(N)) and names != [f"i{n}" for n in range(N)]
    recorded = Counter((each["lane"], each["chance"]) for each in exports.records(sheet, "reviews"))
    assert recorded == {("audit", 0.25): 10, ("audit", 0.5): 15, ("audit", 1): 15}


def test_labelling_at_random_ends_in_the_scorecard_which_disputed_labels_stay_out_of(cli):
    assert [labelling.fill(desk(lane="disputed"), 4, 0) for _ in range(3)] == [4, 2, 0]
    assert desk().next() is None
    assert sorted(label_all(desk(lane="disputed"))) == [f"i{n}" for n in range(6)]
    labelling.fill(desk(), 10, 0)
    label_all(desk("ben"))
    ask = ("--dataset", "sheet", "--metric", "correct")
    assert [cli("agreement", *ask, *lane)["raters"][0]["n"] for lane in ([], ["--lane", "disputed"])] == [10, 6]
    assert cli("estimate", *ask, "--judge", "judge")["estimates"][0]["audited"] == 10


def test_disputes_need_two_judges():
    build.metric("other metric")
    at = labelling.LabellingQueue(datasets.get("sheet"), lookup.stored(Metric, "other metric"), "disputed", "ana")
    with pytest.raises(InputError, match="two judges"):
        labelling.fill(at, 5, 0)


def test_the_curated_lane_takes_unlabelled_items_and_makes_a_golden_set():
    build.ratings([True] * 37, "sheet", lane="audit")
    assert labelling.fill(desk(lane="curated"), 10, 0) == 3
    assert label_all(desk(lane="curated")) == ["i37", "i38", "i39"]
    assert datasets.get("sheet").kind == "golden"


@pytest.mark.parametrize("lane", ["curated", "audit"])
def test_items_are_open_again_on_a_new_scale(lane):
    labelling.fill(desk(lane=lane), 5, 0)
    names = label_all(desk(lane=lane))
    build.metric(type="numeric", min=1, max=5, step=1)
    assert label_all(desk(lane=lane), 4) == names


def test_a_task_whose_answer_changed_is_open_again_with_its_chance_after_the_new_ones(sheet):
    labelling.fill(desk(), 10, 0)
    first, *_ = label_all(desk())
    ingest.edit(sheet, first, output="Mended")
    assert labelling.audit_owed(sheet) == 1
    labelling.fill(desk(), 2, 0)
    assert label_all(desk("ben"))[2:] == [first]
    assert [each["chance"] for each in exports.records(sheet, "reviews") if each["item_id"] == first] == [0.25, 0.25]


def test_skipped_items_return_after_the_rest_and_stay_unknown_until_labelled(sheet, cli):
    def unknown():
        return cli("estimate", "--dataset", "sheet", "--judge", "judge")["estimates"][0]["unknown"]["skipped"]

    labelling.fill(desk(), N, 0)
    ana, skipped = desk(), []
    for _ in range(2):
        skipped.append(ana.next(with_skipped=True)[0])
        ana.skip(skipped[-1])
    assert len(label_all(ana)) == N - 2
    for before in skipped * 2:
        task, _ = ana.next(with_skipped=True)
        assert (task.id, task.skipped, unknown()) == (before.id, True, pytest.approx(2 / N))
        ana.skip(task)
    ana.undo()
    assert unknown() == pytest.approx(2 / N)
    assert len(label_all(desk("ben"))) == 2
    assert (unknown(), ana.next(with_skipped=True)) == (0, None)
    desk("ben").undo()
    assert unknown() == pytest.approx(1 / N)


@pytest.mark.parametrize(
    ("needs", "offered"),
    [
        ({}, ["bare", "blank", "full", "passages"]),
        ({"requires_reference": True}, ["full"]),
        ({"requires_context": True}, ["full", "passages"]),
        ({"type": "pairwise"}, ["blank", "full"]),
    ],
)
def test_only_items_with_what_the_metric_needs_are_offered(needs, offered):
    fields = {
        "bare": {},
        "blank": {"output": "", "output_b": "", "reference": " \n", "context": ["", " "]},
        "full": {"output_b": "B", "reference": "R", "context": "C"},
        "passages": {"context": ["", "C"]},
        "unanswered": {"output": None, "reference": "R", "context": "C"},
    }
    for name, queued_before in (("early", True), ("late", False)):
        dataset = datasets.ensure(name, "file")
        build.send(*({"id": i, "input": "Q", "output": "A"} | more for i, more in fields.items()), dataset=name)
        if queued_before:
            labelling.fill(labelling.LabellingQueue(dataset, build.metric(name), "curated", "ana"), 9, 0)
        at = labelling.LabellingQueue(dataset, build.metric(name, **needs), "curated", "ana")
        assert labelling.fill(at, 9, 0) == (0 if queued_before else len(offered))
        assert labelling.lanes(dataset, "ana")[0].open_to_me == len(offered)
        assert sorted(label_all(at, "A" if "type" in needs else True)) == offered


def test_a_label_for_an_answer_that_changed_meanwhile_is_kept_apart_and_says_so(sheet):
    labelling.fill(desk(), 2, 0)
    task, seen = desk().next()
    ingest.edit(sheet, seen.name, output="Mended")
    assert desk().label(task, seen, "fail", "Wrong") == "answer"
    again, shown = desk().next()
    assert (again, shown.item.output, labels(), everything().reference().n) == (task, "Mended", [(seen.name, False)], 0)
    earlier = desk()
    build.metric(type="numeric", min=1, max=5, step=1)
    assert (earlier.label(task, shown, "pass"), desk().label(task, shown, 5)) == ("scale", None)


def test_undo_takes_back_the_label_that_it_names_and_no_other(sheet):
    labelling.fill(desk(lane="curated"), 3, 0)
    names = label_all(desk(lane="curated"))
    named, version = desk(lane="curated").last_step(), metric().version_id
    ingest.edit(sheet, names[2], output="Mended")
    labelling.label(explorer.item(sheet, names[2]), metric(), "ana", "fail")
    build.metric(type="numeric", min=1, max=5, step=1)
    for _ in range(2):  # as from two tabs
        desk(lane="curated").undo(named)
    voided = db.rows("SELECT item_id, revision, metric_version_id FROM human_reviews WHERE value IS NULL")
    assert [tuple(row) for row in voided] == [(named.item_id, 1, version)]


def test_undo_spares_a_later_label_that_came_another_way(sheet):
    labelling.fill(desk(lane="curated"), 1, 0)
    (name,) = label_all(desk(lane="curated"))
    labelling.label(explorer.item(sheet, name), metric(), "ana", "fail")
    desk(lane="curated").undo()
    assert everything().reference().values == [False]


def test_a_settlement_is_listed_and_anyone_can_take_it_back(sheet):
    build.ratings([True], "sheet", rater="ana")
    build.ratings([False], "sheet", rater="ben")
    seen = explorer.item(sheet, "i0")
    assert labelling.settle(seen, metric(), "ana", "fail") is None
    (settled,) = labelling.settlements(sheet, metric())
    assert (settled.item_id, settled.rater, settled.value) == ("i0", "ana", False)
    labelling.unsettle(settled, "ben")
    assert (labelling.settlements(sheet, metric()), labelling.conflicts(everything())) == ([], [0])
    ingest.edit(sheet, "i0", output="Mended")
    assert (labelling.settle(seen, metric(), "ana", "fail"), labelling.settlements(sheet, metric())) == ("answer", [])


def test_a_settled_conflict_becomes_the_reference_and_hides_no_disagreement(sheet):
    build.ratings([True, True, False], "sheet", rater="ana")
    build.ratings([True, False, False], "sheet", rater="ben")
    before = everything()
    assert (labelling.conflicts(before), before.reference().values) == ([1], [True, None, False])
    labelling.settle(explorer.item(sheet, "i1"), metric(), "ana", "fail")
    after = load_ratings.load(sheet, metric())
    assert (labelling.conflicts(after), after.reference().values) == ([], [True, False, False])
    assert agreement.among_people(after).alpha == agreement.among_people(before).alpha


def test_the_alternative_annotator_test_needs_three_people_and_tells_judges_apart(sheet):
    truth, rng = np.arange(N) % 2 == 0, np.random.default_rng(1)
    build.ratings((~truth).tolist(), "sheet", rater="wrong", rater_kind="judge")
    results = []
    for person in ("ana", "ben", "cy"):
        build.ratings((truth ^ (rng.random(N) < 0.1)).tolist(), "sheet", rater=person)
        rated = everything()
        results.append([agreement.could_replace_a_person(rated, rated.column(name)) for name in ("judge", "wrong")])
    assert results[0] == [None, None]
    assert all(test.undefined for test in results[1])
    assert [test.passed for test in results[2]] == [True, False]


def test_reviewed_items_are_promoted_with_their_labels_once(sheet):
    labelling.fill(desk(), 5, 0)
    names = label_all(desk())
    desk().undo()
    done, again = (curation.copy_to_golden(sheet, Selection(labelled=True), "gold set") for _ in range(2))
    assert (done.accepted, done.labels, again.accepted, again.labels) == (4, 4, 0, 0)
    copied = list(exports.records(datasets.get("gold set"), "reviews"))
    assert {(each["item_id"], each["lane"]) for each in copied} == {(name, "curated") for name in names[:4]}


def test_people_who_only_ever_pass_set_no_ceiling(database):
    metric, dataset = build.metric(), build.items(6)
    for rater in ("first", "second"):
        build.ratings([True] * 6, rater=rater)
    told = agreement.among_people(load_ratings.load(dataset, metric)).ceiling()
    assert told == "Your reviewers share 6 items, all with the same label, which cannot tell how far they agree."


@pytest.mark.parametrize("rarer", [0.5, 0.1])
def test_peoples_agreement_says_when_it_is_weighted(sheet, rarer):
    for rater in ("first", "second"):
        for chance, numbers in ((0.5, range(10)), (rarer, range(10, 20))):
            labels = {f"i{n}": n % 2 == 0 or (rater, n) == ("first", 11) for n in numbers}
            build.ratings(labels, "sheet", rater=rater, lane="audit", chance=chance)
    told = agreement.among_people(load_ratings.load(sheet, metric())).ceiling()
    assert told.endswith("weighted by their chance of being drawn.") == (rarer != 0.5)
