import json
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from judgeforge_core.domain.calibration import Calibration
from judgeforge_core.domain.errors import InputError
from judgeforge_core.stats.calibration import fit, predict
from tests.stats.simulated import panel, rating_matrices


def noisy(k, n=400):
    rng = np.random.default_rng(0)
    truth = rng.binomial(k - 1, 0.6, n)
    return truth, truth[:, None] * [1, 0.3, 20] + rng.normal([2, 0, 50], [1, 1, 30], (n, 3))


@pytest.mark.parametrize("k", [2, 5])
def test_the_fit_matches_scikit_learn(k):
    truth, values = noisy(k)
    weights = np.array(fit(values, truth, k, ordered=True).weights)
    model = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-9, max_iter=1000)).fit(values, truth)
    chances = softmax(values @ weights[:-1] + weights[-1], axis=1)
    np.testing.assert_allclose(chances, model.predict_proba(values), atol=1e-4)


@pytest.mark.parametrize("k", [2, 5, 101])
def test_grades_occur_as_often_as_in_the_labels(k):
    truth, values = noisy(k)
    assert sorted(predict(fit(values, truth, k, ordered=True), values)) == sorted(truth)


@pytest.mark.parametrize("k", [3, 20])
def test_a_member_that_mixes_categories_up_is_read_correctly(k):
    truth, values = panel(np.random.default_rng(1), 600, [1, 0], k)
    values = (values + 1) % k
    assert (predict(fit(values, truth, k, ordered=False), values) == truth).all()


def test_equally_likely_categories_give_no_verdict():
    assert predict(fit([[0], [0]], [0, 1], 2, ordered=False), [[0]]).tolist() == [-1]


@given(rating_matrices, st.booleans(), st.integers(1, 3))
def test_a_calibration_survives_json_and_gives_only_grades_that_it_saw(matrix, ordered, labels):
    empty = np.isnan(matrix).all(axis=1)
    assume(not empty.all())
    truth = np.arange(len(matrix)) % labels * 2
    model = fit(matrix, truth, 6, ordered=ordered)
    grades = predict(Calibration(**json.loads(json.dumps(asdict(model), allow_nan=False))), matrix)
    assert (grades == predict(model, matrix)).all()
    assert (grades[empty] == -1).all()
    assert set(grades) <= {-1, *truth}


def test_without_labels_the_error_says_what_is_needed():
    with pytest.raises(InputError, match="human label"):
        fit([[1.0], [np.nan]], [-1, 1], 2, ordered=True)
