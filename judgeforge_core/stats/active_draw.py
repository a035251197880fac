"""Draw an audit where a label tells most: where a predictor of the label is least sure.

This is active statistical inference. The predictor is fitted on earlier labels only, so a poor one costs precision
and adds no bias.
"""

from dataclasses import dataclass

import numpy as np

from judgeforge_core.stats.calibration import one_thread
from judgeforge_core.stats.intervals import Floats, Ints

LEAST_HISTORY = 50  # earlier labels
_LEAST_UNUSUAL = 3  # of them, that differ from the commonest
_EVEN_SHARE = 0.2  # of the draw ignores the predictor, so that no label stands for more than five usual ones
# scikit-learn's C, on standard scores. Many judges say much the same, so from about a dozen signals they share one.
_C_OF_ONE, _C_OF_ALL = 0.3, 4.0


@dataclass(frozen=True)
class Predictions:
    """For each item, the label that is expected and the standard deviation of the real one around it."""

    expected: Floats
    spread: Floats


@one_thread()
def predict(history: Floats, labels: Floats, signals: Floats, *, binary: bool) -> Predictions | None:
    """Fit the `labels` on the signals in `history`, and predict from `signals`. None with too little to learn from.

    Both tables have a row for each item and NaN for a gap. `binary` labels are 0 or 1.
    """
    if len(labels) < LEAST_HISTORY or len(labels) - np.unique(labels, return_counts=True)[1].max() < _LEAST_UNUSUAL:
        return None
    from sklearn.impute import SimpleImputer
    from sklearn.linear_model import LogisticRegression, RidgeCV
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    shared = ~np.isnan(history).all(axis=0) & ~np.isnan(signals).all(axis=0)
    if not shared.any():
        return None
    history, signals = history[:, shared], signals[:, shared]
    freedom = min(_C_OF_ONE, _C_OF_ALL / shared.sum())
    model = LogisticRegression(C=freedom, max_iter=1000) if binary else RidgeCV(alphas=(3, 10, 30, 100, 1000))
    fitted = make_pipeline(SimpleImputer(), StandardScaler(), model).fit(history, labels)
    # Beyond what the history has seen, a straight line would be sure for no reason.
    signals = np.clip(signals, np.nanmin(history, axis=0), np.nanmax(history, axis=0))
    if binary:
        expected = fitted.predict_proba(signals)[:, 1]
        return Predictions(expected, np.sqrt(expected * (1 - expected)))
    expected = np.clip(fitted.predict(signals), labels.min(), labels.max())
    return Predictions(expected, np.full(len(signals), np.sqrt(-model.best_score_)))


def relative_chances(spread: Floats) -> Floats:
    """How much likelier than the average each item should be drawn."""
    return (1 - _EVEN_SHARE) * spread / spread.mean() + _EVEN_SHARE if spread.any() else np.ones(len(spread))


def draw(relative: Floats, size: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Draw `size` different items in proportion to `relative`. Gives their places and the exact chance of each.

    They come in random order, so the first few are a sample like the whole, and a place says nothing of an item.
    """
    size = min(size, len(relative))
    chances = relative * size / relative.sum()
    while (chances > 1).any():  # what an item has beyond certainty goes to the others
        unsure = chances < 1
        chances[~unsure] = 1
        if unsure.any():
            chances[unsure] *= (size - (~unsure).sum()) / chances[unsure].sum()
    # Systematic sampling: evenly spaced points on the chances, laid end to end in random order.
    order = rng.permutation(len(chances))
    hit = np.searchsorted(np.cumsum(chances[order]), rng.random() + np.arange(size), side="right")
    places = rng.permutation(np.unique(order[np.minimum(hit, len(order) - 1)]))
    return places, chances[places]
