import numpy as np
import pytest
from hypothesis import given

from judgeforge_core.stats.closeness import closeness
from tests.stats.simulated import rating_matrices


def test_differences_are_rated_minus_reference_and_the_tolerance_is_inclusive():
    result = closeness([0.7, 0.5, 0.9, np.nan], [0.8, 0.5, 0.5, 1], 0, 1, 0.1)
    assert (result.within.value, result.within.n) == (pytest.approx(2 / 3), 3)
    assert result.mean_absolute.value == pytest.approx(0.5 / 3)
    assert result.mean_signed.value == pytest.approx(-0.1)


@given(rating_matrices)
def test_the_signed_mean_never_exceeds_the_absolute_one(matrix):
    result = closeness(matrix[:, 0], matrix[:, -1], 0, 2, 1)
    assert result.within.n == 0 or abs(result.mean_signed.value) <= result.mean_absolute.value


def test_no_items_give_no_figures():
    assert closeness([], [], 1, 5, 1).mean_absolute.value is None
