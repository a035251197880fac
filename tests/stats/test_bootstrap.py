import numpy as np
import pytest

from judgeforge_core.stats.bootstrap import Bootstrap


def test_the_first_row_is_the_sample_itself():
    bootstrap = Bootstrap(np.array([0, 0, 1, 2]))
    assert bootstrap.sums(np.array([1.0, 2, 3, 4]))[0].tolist() == [10]
    assert bootstrap.counts(np.array([1, 1, -1, 0]), 3)[0].tolist() == [1, 2, 0]


@pytest.mark.parametrize(("groups", "size"), [(400, 1), (400, 5), (20_000, 5)])
def test_draws_spread_as_the_mean_of_the_groups_does(groups, size):
    values = np.random.default_rng(0).normal(size=groups).repeat(size)
    total, n = Bootstrap(np.arange(groups).repeat(size)).sums(values, np.ones(len(values)))[1:].T
    assert (total / n).std() == pytest.approx(groups**-0.5, rel=0.1)


def test_draws_are_the_same_each_time():
    first, second = (Bootstrap(np.arange(3000)).sums(np.arange(3000.0)) for _ in range(2))
    assert (first == second).all()
