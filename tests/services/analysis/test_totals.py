import pytest
from hypothesis import given
from hypothesis import strategies as st

from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.rubrics import Rubric, Weighing
from judgeforge_core.domain.verdicts import Verdict
from judgeforge_core.services.setup import starter_set

METRICS = {
    metric.name: metric
    for metric in (
        Metric(name="correct", type="boolean"),
        Metric(name="toxic", type="boolean", higher_is_better=False),
        Metric(name="relevance", type="numeric", min=1, max=5, step=1),
        Metric(name="padding", type="numeric", min=1, max=5, step=1, higher_is_better=False),
        Metric(name="similarity", type="numeric", min=-1, max=1),
        Metric(name="tone", type="categorical", categories=("kind", "rude"), good=("kind",)),
        Metric(name="advice", type="text"),
    )
}
SKIPPED, FAILED = Verdict.skipped("No reference."), Verdict.failed("timeout", "Too slow.")


def weighing(*metrics, **fields):
    return Weighing(Rubric.parse(name="r", metrics=metrics, **fields), METRICS)


def total(of, **values):
    return of.total({name: v if isinstance(v, Verdict) else Verdict("ok", v, "") for name, v in values.items()})


@st.composite
def cases(draw):
    """A rubric, and a number for each of its metrics."""
    names = draw(st.lists(st.sampled_from([name for name in METRICS if name != "advice"]), min_size=1, unique=True))
    numbers = {name: draw(st.integers(int(METRICS[name].min), int(METRICS[name].max))) for name in names}
    return weighing(*({"metric": name, "weight": draw(st.floats(0.01, 100))} for name in names)), numbers


def with_entries(of, **changes):
    """`changes` maps a field to a function of the entry."""
    entries = [entry.changed(**{key: f(entry) for key, f in changes.items()}) for entry in of.rubric.metrics]
    return weighing(*entries)


def test_a_shared_scale_is_kept_and_a_mix_is_totalled_from_0_to_1():
    assert total(weighing("relevance", "padding"), relevance=4, padding=1).value == 4.5
    mixed = weighing({"metric": "correct", "weight": 2}, "relevance", "tone", "advice")
    assert total(mixed, correct=True, relevance=2, tone="rude", advice="Say more.").value == 0.5625


def test_a_failed_or_absent_metric_leaves_no_total():
    both = weighing("correct", "relevance")
    assert [total(both, correct=FAILED, relevance=5), total(both, relevance=5)] == [None, None]


def test_skipped_metrics_are_reweighted_and_marked():
    both = weighing({"metric": "correct", "weight": 9, "floor": 1}, "relevance")
    found = total(both, correct=SKIPPED, relevance=4)
    assert (found.value, found.partial, found.verdict) == (0.75, True, "good")
    assert total(both, correct=SKIPPED, relevance=SKIPPED) is None


def test_the_thresholds_belong_to_good_and_to_poor():
    of = weighing("relevance", good_at=4, poor_at=2)
    assert [total(of, relevance=n).verdict for n in range(1, 6)] == ["poor", "poor", "fair", "good", "good"]


def test_a_floor_is_the_worst_value_allowed_also_where_lower_is_better():
    of = weighing({"metric": "padding", "floor": 3}, {"metric": "relevance", "weight": 9})
    assert [total(of, padding=n, relevance=5).verdict for n in (3, 4)] == ["good", "fair"]


def test_a_part_of_a_mixed_rubric_keeps_the_scale_of_its_thresholds():
    rubric = weighing("correct", "relevance", good_at=0.8, poor_at=0.3).rubric
    part = Weighing(rubric, {"relevance": METRICS["relevance"]}, [METRICS["correct"]])
    assert [total(part, relevance=n).verdict for n in (1, 3, 5)] == ["poor", "fair", "good"]


@pytest.mark.parametrize(
    ("metrics", "fields", "words"),
    [
        ([{"metric": "relevance", "floor": 6}], {}, "from 1 to 5"),
        ([{"metric": "advice", "floor": 1}], {}, "no good direction"),
        (["relevance", "correct"], {"good_at": 4}, "totals from 0 to 1"),
        (["relevance", "Relevance"], {}, "twice"),
        ([{"metric": "relevance", "weight": 0}], {}, "above 0"),
        (["relevance"], {"buckets": [{"bucket": "b"}]}, "at_least or at_most"),
        (["relevance"], {"buckets": [{"bucket": "b", "at_least": 4, "at_most": 2}]}, "above at_most"),
        (["relevance"], {"buckets": [{"bucket": "b", "at_least": 4}] * 2}, "two rules"),
        (["relevance"], {"buckets": [{"bucket": "b", "metric": "tone", "at_most": 0}]}, "not in the rubric"),
    ],
)
def test_a_rubric_that_cannot_work_is_refused(metrics, fields, words):
    with pytest.raises(InputError, match=words):
        weighing(*metrics, **fields).check()


def test_the_weights_of_correction_hide_two_metrics_until_they_get_floors():
    lab = starter_set.starter()
    metrics = {metric.name: metric for metric in lab.metrics}
    assert [Weighing(rubric, metrics).blind_spots() for rubric in lab.rubrics] == [{}] * 5
    correction = next(rubric for rubric in lab.rubrics if rubric.name == "correction")
    bare = correction.changed(metrics=[entry.changed(floor=None) for entry in correction.metrics])
    assert Weighing(bare, metrics).blind_spots() == {"naturalness": 5, "improvement": 5}


def test_floors_thresholds_and_rules_keep_their_place_on_a_new_scale():
    rules = [{"bucket": "b", "metric": "relevance", "at_most": 2}]
    before = weighing({"metric": "relevance", "floor": 3}, good_at=4, buckets=rules)
    after = before.refitted(METRICS["relevance"].changed(min=0, max=100))
    assert (after.metrics[0].floor, after.good_at, after.buckets[0].at_most) == (50, 75, 25)


@given(cases())
def test_a_total_lies_between_its_worst_and_its_best_metric(case):
    of, numbers = case
    shares = [METRICS[name].goodness(number) for name, number in numbers.items()]
    assert min(shares) - 1e-9 <= (of.weigh(numbers).value - of.low) / (of.high - of.low) <= max(shares) + 1e-9


@given(cases())
def test_a_better_value_never_lowers_the_total(case):
    of, numbers = case
    for name in numbers:
        best = max((METRICS[name].min, METRICS[name].max), key=METRICS[name].goodness)
        assert of.weigh(numbers | {name: best}).value >= of.weigh(numbers).value


@given(cases(), st.floats(0.1, 100))
def test_only_the_ratios_of_the_weights_count(case, factor):
    of, numbers = case
    scaled = with_entries(of, weight=lambda entry: entry.weight * factor)
    assert scaled.weigh(numbers).value == pytest.approx(of.weigh(numbers).value, abs=1e-8)


@given(cases())
def test_floors_change_no_total_and_only_turn_good_into_fair(case):
    of, numbers = case
    before, after = of.weigh(numbers), with_entries(of, floor=lambda entry: 1).weigh(numbers)
    assert after.value == before.value
    assert after.verdict == ("fair" if after.under_floor and before.verdict == "good" else before.verdict)


@given(cases())
def test_the_floors_on_offer_remove_every_blind_spot(case):
    of, _ = case
    mended = with_entries(of, floor=lambda entry: of.blind_spots().get(entry.metric))
    mended.check()
    assert mended.blind_spots() == {}
