import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.values import Scale, read_value, scale_of

BOOLEAN = Metric(name="m", type="boolean")
TOXIC = Metric(name="m", type="boolean", higher_is_better=False)
GRADED = Metric(name="m", type="numeric", min=1, max=5, step=1)
WIDE = Metric(name="m", type="numeric", max=10_000)
TONE = Metric(name="m", type="categorical", categories=("Friendly", "very rude", "3"))
PAIR = Metric(name="m", type="pairwise")
TEXT = Metric(name="m", type="text")
anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()) | st.text("01245.,/e- \0"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
    max_leaves=2,
)


@pytest.mark.parametrize(
    ("metric", "raws", "value"),
    [
        (BOOLEAN, ["Pass", "yes", "TRUE", "1", 1, 1.0, True, " y\u200b", "✔\ufe0f"], True),
        (BOOLEAN, ["FAIL", "no", "False", "0", 0, False], False),
        (TOXIC, ["pass", "no"], False),
        (GRADED, ["4", "4,0", 4, "4/5", "4 out of 5", "\uff14"], 4.0),
        (GRADED, ["3.5"], 3.5),
        (TONE, ["VERY  rude "], "very rude"),
        (TONE, [3, 3.0], "3"),
        (PAIR, ["Tie", "draw"], "tie"),
    ],
)
def test_labels_are_read_as_people_type_them(metric, raws, value):
    assert [repr(read_value(metric, raw).value) for raw in raws] == [repr(value)] * len(raws)


@pytest.mark.parametrize(
    ("metric", "raw"),
    [(BOOLEAN, "N/A"), (BOOLEAN, 2), (GRADED, "4/10"), (GRADED, True), (GRADED, "1e999"), (WIDE, "1,234"), (TEXT, " ")],
)
def test_a_doubtful_label_is_not_guessed(metric, raw):
    assert read_value(metric, raw).failure == "invalid_value"


@given(st.sampled_from([BOOLEAN, GRADED, TONE, PAIR, TEXT]), anything)
def test_anything_is_a_value_of_the_metric_or_a_storable_failure(metric, raw):
    verdict = read_value(metric, raw)
    assert (verdict.status == "ok") == (verdict.value is not None)
    assert b"\0" not in f"{verdict.value}{verdict.explanation}".encode()
    if verdict.value is not None and metric.grades:
        assert 0 <= metric.grade(verdict.value) < len(metric.grades)


@given(st.floats(-1, 7) | st.sampled_from([0.5, 5.5, math.nan, math.inf]))
def test_an_eighth_of_the_range_outside_is_clamped_and_more_fails(number):
    verdict = read_value(GRADED, number)
    if 1 <= number <= 5:
        assert (verdict.value, verdict.mark) == (number, None)
    elif 0.5 <= number <= 5.5:
        assert (verdict.value, verdict.mark) == (1 if number < 1 else 5, "clamped")
    else:
        assert verdict.status == "failed"


@given(st.floats(1, 5))
def test_a_decimal_comma_reads_as_a_point(number):
    assert read_value(GRADED, repr(number).replace(".", ",")).value == number


@pytest.mark.parametrize("metric", [BOOLEAN, TOXIC, GRADED, TONE, PAIR])
def test_what_is_shown_reads_back(metric):
    assert tuple(read_value(metric, metric.show(grade)).value for grade in metric.grades) == metric.grades


@pytest.mark.parametrize(
    ("column", "scale"),
    [
        (["Pass", "✗"], Scale("pass or fail")),
        ([1, 0.0, "fail"], Scale("yes or no")),
        (["A", "tie"], Scale("pairwise")),
        ([1, "2.0", "4/5"], Scale("numeric", low=1, high=5, step=1)),
        (["1,5", 3], Scale("numeric", low=1, high=3, step=0.5)),
        ([0.12, 0.8], Scale("numeric", low=0, high=1)),
        (["Warm", " warm", "cold"], Scale("categorical", categories=("Warm", "cold"))),
        (["warm"], None),
        (["1e999", 2], None),
        ([f"Remark {n}" for n in range(50)], None),
    ],
)
def test_a_columns_scale_is_found(column, scale):
    assert scale_of(column) == scale


@given(st.lists(st.integers(-9, 9) | st.floats(-9, 9) | st.sampled_from(["2,5", "yes", "Warm", "WARM "]), min_size=1))
def test_a_metric_on_a_columns_scale_takes_all_of_its_values(column):
    scale = scale_of(column)
    if scale and scale.kind == "numeric":
        metric = Metric(name="m", type="numeric", min=scale.low, max=scale.high + 1, step=scale.step)
    elif scale:
        metric = Metric(name="m", type="categorical", categories=scale.categories) if scale.categories else BOOLEAN
    else:
        metric = None
    verdicts = [read_value(metric, raw) for raw in column if metric]
    assert all(verdict.status == "ok" and not verdict.mark for verdict in verdicts)
