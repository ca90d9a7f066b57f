"""The linear rule that loses least when the truth is known: the yardstick for learned rules."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from reportgen.arrays import Floats, Ints
from reportgen.contracts.cohort import Covariates
from reportgen.simulation.scenarios.laws import own


def design_matrix(covariates: Covariates) -> Floats:
    """A column for each number (or its log), and for each level of a factor but its first."""
    blocks = []
    for spec, column in zip(covariates.specs, covariates.values.T, strict=True):
        if spec.levels:
            blocks.append(column[:, None] == np.arange(1, len(spec.levels)))
        else:
            blocks.append(spec.transformed(column))
    return np.column_stack(blocks).astype(float)


@dataclass(frozen=True)
class LinearRule:
    intercepts: Floats  # (arms,)
    slopes: Floats  # (columns of the design matrix, arms)

    def recommend(self, covariates: Covariates) -> Ints:
        return np.asarray((self.intercepts + design_matrix(covariates) @ self.slopes).argmax(axis=1))


def best_linear_rule(covariates: Covariates, losses: Floats) -> LinearRule:
    """Minimise a smoothed loss, ever less smooth, from several starts, and keep the best rule seen."""
    x = design_matrix(covariates)
    centre, spread = x.mean(axis=0), np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), 1)
    z = np.column_stack([np.ones(len(x)), (x - centre) / spread])
    losses = losses / (losses.mean() or 1)

    everyone = np.zeros((z.shape[1], losses.shape[1]))
    everyone[0, losses.mean(axis=0).argmin()] = 1
    # Least squares follows the size of the benefit. Logistic regression finds a truly linear boundary.
    starts = [np.linalg.lstsq(z, losses.mean(axis=1, keepdims=True) - losses)[0], _classify(z, losses)]
    candidates = [everyone, *starts]
    for weights in starts:
        for sharpness in (3, 10, 30, 100):
            weights = _descend(z, losses, sharpness * weights / (np.linalg.norm(weights) or 1))
            candidates.append(weights)
    best = min(candidates, key=lambda weights: own(losses, (z @ weights).argmax(axis=1)).mean())
    slopes = best[1:] / spread[:, None]
    return LinearRule(best[0] - centre @ slopes, slopes)


def _classify(z: Floats, losses: Floats) -> Floats:
    """The multinomial logistic regression of each patient's best arm."""
    columns = np.ascontiguousarray(z.T)
    best = np.arange(losses.shape[1])[:, None] == losses.argmin(axis=1)

    def loss_and_gradient(flat: Floats) -> tuple[float, Floats]:
        log_chances = log_softmax(flat.reshape(len(columns), -1).T @ columns, axis=0)
        return -float((best * log_chances).sum()), (columns @ (np.exp(log_chances) - best).T).ravel()

    start = np.zeros(len(columns) * len(best))
    found = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options={"maxiter": 60})
    return np.asarray(found.x.reshape(len(columns), -1))


def _descend(z: Floats, losses: Floats, start: Floats) -> Floats:
    """Turn the weights, keeping their length, to lower the loss of the rule that picks an arm by softmax."""
    length = np.linalg.norm(start)
    if not length:
        return start
    columns, by_arm = np.ascontiguousarray(z.T), np.ascontiguousarray(losses.T)

    def loss_and_gradient(flat: Floats) -> tuple[float, Floats]:
        norm = np.linalg.norm(flat)
        unit = flat / norm
        chances = softmax(length * unit.reshape(start.shape).T @ columns, axis=0)
        expected = (chances * by_arm).sum(axis=0)
        gradient = (columns @ (chances * (by_arm - expected)).T).ravel() * length / len(z)
        return float(expected.mean()), (gradient - unit * (unit @ gradient)) / norm

    found = minimize(
        loss_and_gradient, start.ravel() / length, jac=True, method="L-BFGS-B", options={"maxiter": 30}
    )
    return np.asarray(found.x.reshape(start.shape))
