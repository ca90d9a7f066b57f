"""The chance that something befell a patient, by a flexible and cross-fitted logistic regression."""

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.numerics.regression import expit, folds_of, left_out_shifts, logistic, with_intercept
from reportgen.numerics.terms import Regression, select_terms

_PENALTIES = (1000.0, 100.0, 10.0, 1.0)  # on standardised terms
_UNDERSMOOTHING = 3.0  # the penalty that predicts best would leave some imbalance, so a lighter one is used
_FREE = 1e-3  # the penalty on the intercept and the given columns, which only keeps them finite
_MOST_ROWS = 100_000
_LEAST_OF_EITHER = 5  # with fewer patients of one kind, only their share can be learned


def modelled_chance(regression: Regression, rows: Ints) -> Floats:
    """(n,) P(y = 1), fitted to `rows`. Each of those is predicted without its own fold."""
    y = regression.y
    if min(y[rows].sum(), (1 - y[rows]).sum()) < _LEAST_OF_EITHER:
        return np.full(len(y), np.average(y[rows], weights=regression.weights[rows]))
    free = with_intercept(regression.given)
    design = np.hstack([free, regression.dictionary.design(select_terms(regression, rows))])
    rows = np.sort(np.random.default_rng(0).permutation(rows)[:_MOST_ROWS])
    x, y, weights = design[rows], y[rows], regression.weights[rows]
    fold = folds_of(len(rows), None if regression.clusters is None else regression.clusters[rows])

    def log_odds(penalty: float) -> Floats:
        penalties = np.where(np.arange(x.shape[1]) < free.shape[1], _FREE, penalty)
        found = design @ logistic(x, y, penalties, weights=weights)
        chance = expit(found[rows])
        fitted_range = found[rows].min(), found[rows].max()
        found[rows] += left_out_shifts(
            x, weights * (y - chance), weights * chance * (1 - chance), penalties, fold
        )
        # Nobody is given a more extreme chance than the fit saw.
        return np.asarray(np.clip(found, *fitted_range))

    def log_loss(penalty: float) -> float:
        return float(weights @ np.logaddexp(0, (1 - 2 * y) * log_odds(penalty)[rows]))

    return expit(log_odds(min(_PENALTIES, key=log_loss) / _UNDERSMOOTHING))
