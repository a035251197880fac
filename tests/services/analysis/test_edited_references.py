"""A verdict that stands on an earlier reference or context is not compared with the labels."""

import pytest

from tests import build

ROWS = [{"id": f"i{n}", "input": f"Q{n}", "output": f"A{n}", "reference": "Old", "context": "Old"} for n in range(6)]


@pytest.mark.parametrize(
    ("needs", "field", "edited"),
    [("reference", "reference", 2), ("context", "context", 2), ("reference", "context", 0)],
)
def test_it_is_left_out_until_it_is_judged_again_or_the_edit_is_undone(provider, cli, needs, field, edited):
    def counted():
        basis = cli("agreement", "--dataset", "golden", "--metric", "correct")["raters"][0]["basis"]
        return basis["n"], basis["left_out"]["reference_edited"]

    build.metric(**{f"requires_{needs}": True})
    build.items(ROWS)
    build.ratings([True, False] * 3)
    build.judge(provider)
    build.run()
    assert counted() == (6, 0)

    build.items([row | {field: "New"} for row in ROWS[:2]])
    assert counted() == (6 - edited, edited)
    build.items(ROWS[:1])
    assert counted() == (6 - edited // 2, edited // 2)
    build.run()
    assert counted() == (6, 0)
