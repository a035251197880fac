import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judgeforge_core.domain.errors import InputError
from judgeforge_core.domain.items import Item
from judgeforge_core.domain.judges import Judge
from judgeforge_core.domain.metrics import Metric

KEY = "sk-not-a-real-key"


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"min": 5, "max": 1}, "min must be below max"),
        ({"min": 1, "max": 5, "step": 3}, "divide the range"),
        ({"step": 0.001}, "at most 101 grades"),
        ({"max": math.nan}, "max"),
        ({"type": "boolean", "max": 5}, "only a numeric"),
        ({"type": "categorical", "categories": ["a", "A"]}, "two or more different"),
        ({"type": "categorical", "categories": ["a", "b"], "good": ["c"]}, "own categories"),
        ({"requires_refrence": True}, "requires_refrence"),
        ({"name": "a\nb"}, "line breaks"),
    ],
)
def test_an_inconsistent_metric_is_refused(fields, message):
    with pytest.raises(InputError, match=message):
        Metric.parse(**{"name": "m", "type": "numeric"} | fields)


@given(st.integers(-50, 50), st.sampled_from([0.1, 0.25, 1, 3]), st.integers(1, 100))
def test_a_value_between_steps_rounds_half_up(low, step, steps):
    metric = Metric(name="m", type="numeric", min=low, max=low + step * steps, step=step)
    assert [metric.grade(grade) for grade in metric.grades] == list(range(steps + 1))
    assert [metric.grade(grade - step / 2) for grade in metric.grades[1:]] == list(range(1, steps + 1))


def test_an_item_is_skipped_for_what_it_lacks_and_an_empty_answer_is_judged():
    plain = Metric(name="m", type="boolean")
    item = Item(input="q", output="", reference=" ", context=[])
    assert plain.skip_reason(item) is None
    assert "no output" in plain.skip_reason(Item(input="q"))
    assert "reference" in plain.changed(requires_reference=True).skip_reason(item)
    assert "context" in plain.changed(requires_context=True).skip_reason(item)
    assert "second output" in plain.changed(type="pairwise").skip_reason(item)


@pytest.mark.parametrize(
    "fields",
    [
        {"base_url": f"http://me:{KEY}@127.0.0.1"},
        {"base_url": f"http://me:{KEY}"},
        {"base_url": KEY},
        {"parameters": {"api_key": KEY}},
        {"parameters": {"extra_headers": {"Authorization": KEY}}},
        {"parameters": {"seed": math.inf}},
        {"parameters": {"deep": json.loads("[" * 300 + "]" * 300)}},
    ],
)
def test_a_judge_holds_no_key_and_nothing_that_cannot_be_stored(fields):
    with pytest.raises(InputError) as refused:
        Judge.parse(name="j", provider="openai", model="m", **fields)
    assert KEY not in str(refused.value)
