"""A-learning of a linear benefit c + w'b, which is right if either the baseline or the propensity model is.

It solves Σ (A − π)(1, w)e = 0 and Σ (1, x)e = 0, where e = Y − (1, x)'θ − A(c + w'b).
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lstsq
from scipy.special import chdtrc

from reportgen.arrays import Bools, Floats, Ints
from reportgen.groups.whitening import NO_VARIANCE, column_means, flat_axes, scatter, white_axes
from reportgen.inference import Sampling
from reportgen.numerics.regression import with_intercept
from reportgen.scores.assignment import LEAST_PROPENSITY
from reportgen.scores.doubly_robust import Scores

_SINGULAR = 1e-11  # relative to the largest singular value
_MOST_LEVERAGE = 0.9  # at 1, a patient's residual is zero and there is no fit without them


@dataclass(frozen=True)
class Sample:
    """One group's patients."""

    w: Floats  # (n, k) the benefit's terms
    adjusters: Floats  # (n, q) the baseline's terms, which span `w`
    treated: Floats  # (n,) 0 or 1
    outcome: Floats  # (n,)
    propensity: Floats  # (n,) the chance of being treated
    assignment: Floats | None = None  # (n, r) the terms of a logistic propensity model
    cluster: Ints | None = None  # (n,) from 0, where the group holds several clusters

    def __len__(self) -> int:
        return len(self.outcome)

    def take(self, rows: Ints) -> Sample:
        assignment = None if self.assignment is None else self.assignment[rows]
        columns = (self.w, self.adjusters, self.treated, self.outcome, self.propensity)
        w, adjusters, treated, outcome, propensity = (column[rows] for column in columns)
        return Sample(w, adjusters, treated, outcome, propensity, assignment)


@dataclass(frozen=True)
class Benefit:
    coefficients: Floats  # (1 + k,) c, then b
    basis: Floats  # (1 + k, m) orthonormal: the intercept, then the slopes that the sample can tell
    jacobian: Floats  # (m, m) of the estimating equations in that basis, with the baseline profiled out
    errors: Floats  # (n,) e

    @property
    def intercept(self) -> float:
        return float(self.coefficients[0])

    @property
    def slopes(self) -> Floats:
        return self.coefficients[1:]

    def at(self, w: Floats) -> Floats:
        return np.asarray(self.intercept + w @ self.slopes)


@dataclass(frozen=True)
class Sandwich:
    covariance: Floats  # (1 + k, 1 + k)
    degrees_of_freedom: int
    p_value: float | None  # of the test that all slopes are zero
    left_out_errors: Floats  # (n,)


def fit_benefit(sample: Sample) -> Benefit:
    """A slope along which either arm has no variation is fixed at zero."""
    basis = _estimable_basis(sample)
    terms, treated = with_intercept(sample.w), sample.treated == 1
    instruments = terms * (sample.treated - sample.propensity)[:, None]
    centred, axes = _centred_axes(sample.adjusters)
    # Resampling repeats this for every group, so the baseline is taken out of the sums, and not of each row.
    explained, mean = instruments.T @ centred @ axes @ axes.T, column_means(instruments)

    def products(rows: Bools | slice, values: Floats) -> Floats:
        """Of the instruments, less what the baseline explains, with values that are zero outside the rows."""
        whole = instruments[rows].T @ values - explained @ (centred[rows].T @ values)
        return np.asarray(basis.T @ (whole - np.multiply.outer(mean, len(values) * column_means(values))))

    jacobian = products(treated, terms[treated]) @ basis
    moment = products(slice(None), sample.outcome)
    coefficients = basis @ lstsq(jacobian, moment, _SINGULAR, check_finite=False, lapack_driver="gelsy")[0]
    rest = sample.outcome - sample.treated * (terms @ coefficients)
    return Benefit(
        coefficients, basis, jacobian, rest - rest.mean() - centred @ (axes @ (rest @ centred @ axes))
    )


def arm_scores(sample: Sample, benefit: Benefit) -> Floats:
    """(n, 2): doubly robust scores from the group's own models."""
    means = (sample.outcome - benefit.errors)[:, None] + benefit.at(sample.w)[:, None] * (
        np.arange(2) - sample.treated[:, None]
    )
    chances = np.maximum(np.column_stack([1 - sample.propensity, sample.propensity]), LEAST_PROPENSITY)
    ones = np.ones(len(sample))
    return Scores(sample.treated.astype(int), sample.outcome, means, chances, ones > 0, ones).values


def sandwich(sample: Sample, benefit: Benefit) -> Sandwich:
    """The sandwich covariance on leave-one-out residuals (HC3), allowing for a fitted propensity.

    A squared residual counts as at least its leverage times the variance of similar patients. Without that,
    a level that only a few patients have, all with one outcome, would seem to be estimated precisely.
    """
    terms = with_intercept(sample.w) @ benefit.basis
    baseline = np.matmul(*_centred_axes(sample.adjusters))
    surprise = (sample.treated - sample.propensity)[:, None]
    instruments = _residuals(terms * surprise, baseline)
    regressors = _residuals(terms * sample.treated[:, None], baseline)
    bread = np.linalg.pinv(benefit.jacobian)
    leverage = 1 / len(sample) + (baseline**2).sum(axis=1) + (regressors @ bread * instruments).sum(axis=1)
    leverage = np.clip(leverage, 0, 1)
    errors = benefit.errors / (1 - np.minimum(leverage, _MOST_LEVERAGE))

    influence = instruments * errors[:, None]
    if sample.assignment is not None:
        design = with_intercept(sample.assignment)
        weighted = design * (sample.propensity * (1 - sample.propensity))[:, None]
        effect = np.linalg.lstsq(weighted.T @ design, weighted.T @ (terms * benefit.errors[:, None]))[0]
        influence -= (design * surprise) @ effect

    degrees_of_freedom = max(len(sample) - 1 - baseline.shape[1] - terms.shape[1], 1)
    squares = benefit.errors**2 * len(sample) / degrees_of_freedom
    typical = np.maximum(squares - _residuals(squares, baseline), squares.mean())
    shortfall = np.maximum(leverage * typical - errors**2, 0)
    inflation = 1.0
    if sample.cluster is not None:
        # As in the jackknife, each cluster's total is enlarged for the two arms' means that it helped to fit.
        n_clusters = int(sample.cluster.max()) + 1
        degrees_of_freedom = max(min(degrees_of_freedom, n_clusters - 2), 1)
        inflation = n_clusters / max(n_clusters - 2, 1)
    totals = inflation * _by_cluster(influence, sample)
    meat = totals.T @ totals + (instruments * shortfall[:, None]).T @ instruments
    covariance = bread @ meat @ bread.T

    p_value = _score_test(sample, instruments, regressors, baseline) if terms.shape[1] > 1 else None
    return Sandwich(benefit.basis @ covariance @ benefit.basis.T, degrees_of_freedom, p_value, errors)


def _score_test(sample: Sample, instruments: Floats, regressors: Floats, baseline: Floats) -> float:
    """The robust score test that all slopes are zero. Wald's rejects too often where events are rare."""
    outcome, constant = _residuals(sample.outcome, baseline), regressors[:, 0]
    along = instruments[:, 0] / (instruments[:, 0] @ constant or 1.0)
    errors = outcome - constant * (along @ outcome)
    beyond = instruments[:, 1:] - np.outer(along, constant @ instruments[:, 1:])
    scores = _by_cluster(beyond * errors[:, None], sample)
    total = scores.sum(axis=0)
    return float(chdtrc(len(total), max(total @ np.linalg.lstsq(scores.T @ scores, total)[0], 0.0)))


def _by_cluster(values: Floats, sample: Sample) -> Floats:
    return Sampling.equal(len(sample), sample.cluster).totals(values.T).T


def _estimable_basis(sample: Sample) -> Floats:
    arms = [sample.w[sample.treated == arm] for arm in (0, 1)]
    flat = np.hstack([flat_axes(scatter(w) / len(w)) for w in arms])
    axes, lengths, _ = np.linalg.svd(flat)
    slopes = axes[:, np.count_nonzero(lengths**2 > NO_VARIANCE) :]
    basis = np.zeros(np.add(slopes.shape, 1))
    basis[0, 0], basis[1:, 1:] = 1.0, slopes
    return basis


def _centred_axes(x: Floats) -> tuple[Floats, Floats]:
    """The centred columns, and the matrix that turns them into orthonormal ones with the same span."""
    centred = x - column_means(x)
    return centred, white_axes(centred.T @ centred / len(x)) / np.sqrt(len(x))


def _residuals(y: Floats, span: Floats) -> Floats:
    return np.asarray(y - column_means(y) - span @ (span.T @ y))
