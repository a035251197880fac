"""Learn from labels which human grade a judge's or a jury's values stand for."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from judgeforge_core.domain.calibration import Calibration
from judgeforge_core.domain.errors import InputError
from judgeforge_core.stats.intervals import Floats, Ints
from judgeforge_core.stats.weighted import kept_weights

# A finer scale is learned in this many bands; the cuts still reach each of its grades.
MAX_BANDS = 11


def fit(
    values: ArrayLike, reference: ArrayLike, k: int, *, ordered: bool, stands_for: ArrayLike | None = None
) -> Calibration:
    """Fit an L2-regularised (C = 1) logistic model from items x members values to the reference's grades.

    On an ordered scale (graded or boolean) the values are numbers in any unit, and the model's expected
    grade is cut so that grades occur as often as in the labels. Otherwise they are grade indexes, and the
    likeliest category wins. Gaps are NaN. Without a labelled item that has a value it raises `InputError`.
    `stands_for` weighs labels that were drawn with unequal chances.
    """
    matrix, grades = np.asarray(values, dtype=float), np.asarray(reference, dtype=np.int64)
    kept = (grades >= 0) & ~np.isnan(matrix).all(axis=1)
    matrix, grades = matrix[kept], grades[kept]
    if not len(grades):
        raise InputError("Calibration needs items that have both a human label and a judge's score.")
    counted = kept_weights(stands_for, kept)
    if counted is None:
        counted = np.ones(len(grades))
    bands = grades * MAX_BANDS // k if ordered and k > MAX_BANDS else grades
    classes = np.unique(bands, return_inverse=True)[1]
    levels = np.bincount(classes, grades * counted) / np.bincount(classes, counted)

    if not ordered:
        weights = _logistic(_one_hot(matrix, k), classes, counted)
        return Calibration(
            k=k, ordered=False, levels=levels.tolist(), weights=weights.tolist(), fill=[], cuts=[], n=len(grades)
        )
    known = (~np.isnan(matrix) * counted[:, None]).sum(axis=0)
    fill = np.nansum(matrix * counted[:, None], axis=0) / np.where(known > 0, known, 1)
    features = np.where(np.isnan(matrix), fill, matrix)
    # Standard scores keep the penalty the same on every scale; the stored weights take raw values.
    deviation = np.where(np.ptp(features, axis=0) > 1e-9, features.std(axis=0), 1)
    weights = _logistic((features - fill) / deviation, classes, counted)
    weights[:-1] /= deviation[:, None]
    weights[-1] -= fill @ weights[:-1]
    cuts = _matched_cuts(_chances(features, weights) @ levels, grades, k, counted)
    return Calibration(
        k=k,
        ordered=True,
        levels=levels.tolist(),
        weights=weights.tolist(),
        fill=fill.tolist(),
        cuts=cuts,
        n=len(grades),
    )


def predict(calibration: Calibration, values: ArrayLike) -> Ints:
    """The grade of each row of values, with members in the order of the fit. -1 for a row without any."""
    matrix = np.asarray(values, dtype=float)
    gaps, weights, levels = np.isnan(matrix), np.array(calibration.weights), np.array(calibration.levels)
    if calibration.ordered:
        expected = _chances(np.where(gaps, calibration.fill, matrix), weights) @ levels
        grades = np.searchsorted(calibration.cuts, expected)
    else:
        chances = _chances(_one_hot(matrix, calibration.k), weights)
        tied = (chances >= chances.max(axis=1, keepdims=True) - 1e-9).sum(axis=1) > 1
        grades = np.where(tied, -1, levels[chances.argmax(axis=1)])
    return np.where(gaps.all(axis=1), -1, grades).astype(np.int64)


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep BLAS to one thread. On a busy machine, its threads make many small fits twenty times slower."""
    with threadpool_limits(1):
        yield


def _one_hot(matrix: Floats, k: int) -> Floats:
    return np.equal.outer(matrix, np.arange(k)).reshape(len(matrix), matrix.shape[1] * k).astype(float)


def _chances(features: Floats, weights: Floats) -> Floats:
    # Classes run along the first axis here, where numpy reduces a short axis many times faster.
    logits = weights[:-1].T @ features.T + weights[-1][:, None]
    odds = np.exp(logits - logits.max(axis=0))
    chances: Floats = (odds / odds.sum(axis=0)).T
    return chances


def _matched_cuts(expected: Floats, grades: Ints, k: int, counted: Floats) -> list[float]:
    """Items with the same score cannot be parted, so each cut takes the gap nearest to its share."""
    scores, places = np.unique(expected.round(9), return_inverse=True)
    counts = np.bincount(places, counted)
    gaps = np.concatenate([[-1], (scores[:-1] + scores[1:]) / 2, [k]])
    below, wanted = np.append(0, counts.cumsum()), np.bincount(grades, counted, k).cumsum()[:-1]
    return [float(gaps[np.abs(below - count).argmin()]) for count in wanted]


def _logistic(features: Floats, classes: Ints, counted: Floats) -> Floats:
    """Multinomial weights with the intercepts, which are not penalised, in the last row."""
    count = int(classes.max()) + 1
    weights = np.zeros((features.shape[1] + 1, count))
    if count == 1:
        return weights
    from sklearn.linear_model import LogisticRegression

    used = np.asarray(features.any(axis=0))
    used[0] = True  # scikit-learn needs a column, even where only the intercepts can be learnt
    model = LogisticRegression(solver="newton-cg", tol=1e-7).fit(features[:, used], classes, sample_weight=counted)
    # Two classes give one column of weights, which is the second's. The first keeps zeros.
    weights[np.append(used, True), -len(model.intercept_) :] = np.vstack([model.coef_.T, model.intercept_])
    return weights
