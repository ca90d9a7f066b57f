"""Linear outcome-weighted learning on centred outcomes, with its penalty tuned in the training data."""

import numpy as np

from reportgen.learning.training import Fitted, TrainingSet
from reportgen.numerics.hinge import hinge_path
from reportgen.numerics.regression import with_intercept

ABOUT = {"label": "OWL", "several_arms": False, "compared": 4}

_PENALTIES = np.array([1, 1 / 4, 1 / 16, 1 / 64])
_INNER_FOLDS = 3
_SOLVER_NOISE = 2e-4  # of the largest coefficient
_PASSES_WHILE_TUNING = 15
_MOST_ROWS_WHILE_TUNING = 20_000


def fit(training: TrainingSet) -> Fitted:
    """Outcomes are centred, so that neither their origin nor their direction changes the rule."""
    z, weights = training.z, training.scores.weights
    outcome = training.models.outcome.sign * training.models.response.value
    reward = weights * (outcome - np.average(outcome, weights=weights)) * (2.0 * training.cohort.arm - 1)
    reward /= np.abs(reward).mean() or 1.0
    rows = np.random.default_rng(training.seed).permutation(len(z))[:_MOST_ROWS_WHILE_TUNING]
    value = np.zeros(len(_PENALTIES))
    for fold in range(_INNER_FOLDS):
        held_out = np.arange(len(rows)) % _INNER_FOLDS == fold
        fitted, tested = rows[~held_out], rows[held_out]
        path = hinge_path(z[fitted], reward[fitted], _PENALTIES, _PASSES_WHILE_TUNING)
        value += reward[tested] @ np.sign(with_intercept(z[tested]) @ path.T)
    best = hinge_path(z, reward, _PENALTIES[: np.argmax(value.round(6)) + 1])[-1]
    best[np.abs(best) < _SOLVER_NOISE * np.abs(best).max()] = 0
    return training.linear(best[0], best[1:])
