"""Penalised linear and logistic regression."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.numerics.newton import Objective, maximise

_RIDGE_PENALTIES = np.array([1e6, 1e4, 3e3, 1e3, 300, 100, 30, 10, 3, 1])
_FOLDS = 20
_ROWS_AT_ONCE = 1024


def with_intercept(x: Floats) -> Floats:
    return np.column_stack([np.ones(len(x)), x])


def weighted_products(x: Floats, weights: Floats) -> Floats:
    """x' diag(weights) x, from blocks of rows that stay in the processor's cache."""
    total, root = np.zeros((x.shape[1], x.shape[1])), np.sqrt(weights)[:, None]
    for start in range(0, len(x), _ROWS_AT_ONCE):
        rooted = x[start : start + _ROWS_AT_ONCE] * root[start : start + _ROWS_AT_ONCE]
        total += rooted.T @ rooted
    return total


def _softplus(x: Floats) -> Floats:
    """log(1 + eˣ), several times as quick as `np.logaddexp`."""
    return np.asarray(np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x))))


def expit(log_odds: Floats) -> Floats:
    # scipy has this too, but `check` imports this module, and must start quickly.
    return np.asarray(np.exp(-_softplus(-log_odds)))


def normal_likelihood(x: Floats, y: Floats) -> Objective:
    """With unit variance."""
    information, moment = x.T @ x, y @ x
    return lambda beta: (
        float(beta @ (moment - information @ beta / 2)),
        lambda: (moment - information @ beta, information),
    )


def logistic(
    x: Floats, y: Floats, penalty: float | Floats, offset: float | Floats = 0.0, weights: float | Floats = 1.0
) -> Floats:
    """The coefficients of `x` as given, with a ridge penalty. Add a column of ones for an intercept."""
    penalties = np.broadcast_to(penalty, x.shape[1]).astype(float)
    return maximise(logistic_likelihood(x, y, offset, weights), penalties).coefficients


def logistic_likelihood(
    x: Floats, y: Floats, offset: float | Floats = 0.0, weights: float | Floats = 1.0
) -> Objective:
    def objective(beta: Floats) -> tuple[float, Callable[[], tuple[Floats, Floats]]]:
        log_odds = offset + x @ beta

        def derivatives() -> tuple[Floats, Floats]:
            chance = expit(log_odds)
            return (weights * (y - chance)) @ x, weighted_products(x, weights * chance * (1 - chance))

        return float(np.sum(weights * (y * log_odds - _softplus(log_odds)))), derivatives

    return objective


def left_out_shifts(x: Floats, residual: Floats, working: Floats, penalty: Floats, fold: Ints) -> Floats:
    """(n,) how each row's linear predictor moves when its fold is left out of a penalised fit.

    It is one Newton step from the whole fit, which for least squares is exact.
    """
    rooted = x * np.sqrt(working)[:, None]
    information, shifts = rooted.T @ rooted + np.diag(penalty), np.empty(len(x))
    for own in (fold == number for number in np.unique(fold)):
        shifts[own] = -x[own] @ np.linalg.solve(
            information - rooted[own].T @ rooted[own], residual[own] @ x[own]
        )
    return shifts


def folds_of(n: int, clusters: Ints | None) -> Ints:
    """(n,) folds for cross-fitting, each made of whole clusters."""
    units = np.arange(n) if clusters is None else np.unique(clusters, return_inverse=True)[1]
    return np.asarray(np.random.default_rng(0).permutation(int(units.max()) + 1)[units] % _FOLDS)


def least_squares(x: Floats, y: Floats, penalty: float | Floats) -> Floats:
    return np.linalg.solve(x.T @ x + np.eye(x.shape[1]) * penalty, x.T @ y)


@dataclass(frozen=True)
class Ridge:
    intercept: float
    slopes: Floats  # (p,)
    left_out: Floats  # (n,) each row's prediction from the other rows


def tuned_ridge(x: Floats, y: Floats, clusters: Ints | None = None) -> Ridge:
    """Ridge regression on standardised columns, with the penalty that best predicts a row or cluster left out."""
    n, centre, mean = len(y), x.mean(axis=0), float(y.mean())
    if n < 3:
        return Ridge(mean, np.zeros(x.shape[1]), np.full(n, mean))
    centred = x - centre
    spread, axes = np.linalg.eigh(centred.T @ centred)
    rotated = centred @ axes
    shrink = 1 / (spread[:, None] + _RIDGE_PENALTIES)
    paths = ((y - mean) @ rotated)[:, None] * shrink
    errors = (y - mean)[:, None] - rotated @ paths
    if clusters is None or np.ptp(clusters) == 0:
        errors /= 1 - 1 / n - rotated**2 @ shrink
    else:
        design, fold = with_intercept(centred), folds_of(n, clusters)
        for own, penalty in zip(errors.T, _RIDGE_PENALTIES, strict=True):
            own -= left_out_shifts(
                design, own, np.ones(n), np.append(0.0, np.full(x.shape[1], penalty)), fold
            )
    best = int(np.argmin((errors**2).sum(axis=0)))
    slopes = axes @ paths[:, best]
    return Ridge(mean - float(centre @ slopes), slopes, y - errors[:, best])
