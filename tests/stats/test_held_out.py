import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from judgeforge_core.domain.juries import Jury, combine, without_quorum
from judgeforge_core.domain.metrics import Metric
from judgeforge_core.domain.verdicts import Verdict
from judgeforge_core.stats.held_out import HeldOut, folds, vote
from tests.stats.simulated import panel, rating_matrices


@given(rating_matrices, st.sampled_from([("graded", "median"), ("nominal", "majority")]))
def test_the_vote_is_what_a_live_jury_says(matrix, kind):
    scale, strategy = kind
    metric = Metric(name="m", type="numeric", min=0, max=2, step=1)
    jury = Jury(name="j", judges=tuple("abcd"[: matrix.shape[1]]))
    for row, grade in zip(matrix.tolist(), vote(matrix, 3, scale), strict=True):
        members = {
            name: Verdict.failed("invalid_value", "") if np.isnan(value) else Verdict("ok", value)
            for name, value in zip(jury.judges, row, strict=True)
        }
        live = without_quorum(jury, metric, members) or combine(strategy, metric, members)
        assert grade == (-1 if live.value is None else metric.grade(live.value))


def test_a_fold_holds_whole_groups():
    by_group = folds(np.arange(200) // 4, seed=0).reshape(50, 4)
    assert (by_group == by_group[:, :1]).all()
    assert np.bincount(by_group[:, 0]).tolist() == [10] * 5


def test_a_folds_own_labels_never_reach_its_grades():
    truth, values = panel(np.random.default_rng(0), 100, [0.4] * 4, k=3)
    groups = np.arange(100) // 2
    first = folds(groups, seed=0) == 0
    for method in ("single", "calibrated"):
        before, after = (
            HeldOut(values, labels, 3, "graded", groups, 0).grades(method, lambda ranking: ranking[:1])
            for labels in (truth, np.where(first, values[:, 3].astype(int), truth))
        )
        assert (before[first] == after[first]).all()
