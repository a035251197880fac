"""Simulated raters whose true agreement is known."""

import numpy as np
from hypothesis import strategies as st

grade_pairs = st.lists(st.tuples(st.integers(-1, 3), st.integers(-1, 3)), max_size=40).map(
    lambda rows: np.array(rows, dtype=int).reshape(-1, 2).T
)
rating_matrices = st.integers(1, 4).flatmap(
    lambda raters: st.lists(
        st.lists(st.sampled_from([np.nan, 0, 1, 2]), min_size=raters, max_size=raters), max_size=45
    ).map(lambda rows: np.array(rows, dtype=float).reshape(-1, raters))
)


def copier(rng, truth, chances, skill, group_size=1):
    """Copies the truth on a share `skill` of the groups and guesses on the rest, so its kappa is `skill`."""
    copies = (rng.random(len(truth) // group_size) < skill).repeat(group_size)
    return np.where(copies, truth, rng.choice(len(chances), len(truth), p=chances))


def panel(rng, n, skills, k=2):
    """The truth, and an items x members matrix of copiers."""
    truth = rng.integers(k, size=n)
    return truth, np.column_stack([copier(rng, truth, [1 / k] * k, skill) for skill in skills]).astype(float)


def coverage(intervals, truth):
    return np.mean([low <= truth <= high for low, high in filter(None, intervals)])
