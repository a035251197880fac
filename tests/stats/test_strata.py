import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from judgeforge_core.stats.intervals import wilson
from judgeforge_core.stats.strata import Stratum, stratified_share

STRATA = st.lists(
    st.tuples(st.integers(1, 10**6), st.integers(1, 300), st.floats(0, 1)).map(
        lambda drawn: Stratum(drawn[0], drawn[1], round(drawn[1] * drawn[2]))
    ),
    min_size=1,
    max_size=4,
)


@given(STRATA)
def test_the_interval_holds_the_share_within_zero_and_one(strata):
    found = stratified_share(strata)
    assert 0 <= found.interval[0] <= found.value <= found.interval[1] <= 1


def test_one_stratum_gives_wilsons_interval():
    assert stratified_share([Stratum(900, 50, 7), Stratum(0, 0, 0)]).interval == pytest.approx(wilson(7, 50))


def test_a_stratum_that_nobody_looked_at_leaves_the_share_unknown():
    assert stratified_share([Stratum(100, 50, 7), Stratum(900, 0, 0)]).value is None


@pytest.mark.parametrize("rates", [(0.6, 0.01), (0.1, 0.1), (0.3, 0.0)])
def test_the_interval_covers_the_populations_share(rates):
    truth, rng = 0.1 * rates[0] + 0.9 * rates[1], np.random.default_rng(1)
    draws = rng.binomial(100, rates, (1000, 2))
    intervals = [stratified_share([Stratum(1000, 100, a), Stratum(9000, 100, b)]).interval for a, b in draws]
    assert np.mean([low <= truth <= high for low, high in intervals]) >= 0.93
