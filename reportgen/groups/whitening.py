"""Coordinates in which the terms are uncorrelated within groups, with unit variance, as the theory needs.

Another order, unit or coding of the terms only rotates these coordinates, and no later step sees a rotation.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import eigh

from reportgen.arrays import Floats

# Terms are standardised, so a variance this small is rounding error.
NO_VARIANCE = 1e-9


def column_means(x: Floats) -> Floats:
    """Several times as quick as `mean`, where rows are short."""
    return np.asarray(np.ones(len(x)) @ x / len(x))


def scatter(x: Floats) -> Floats:
    """The sums of squares and products about the mean."""
    centred = x - column_means(x)
    return np.asarray(centred.T @ centred)


def white_axes(covariance: Floats) -> Floats:
    """The principal axes with variance, each divided by its standard deviation."""
    variances, axes = np.linalg.eigh(covariance)
    varies = variances > NO_VARIANCE
    return np.asarray(axes[:, varies] / np.sqrt(variances[varies]))


def flat_axes(covariance: Floats) -> Floats:
    """The principal axes without variance."""
    return np.asarray(eigh(covariance, subset_by_value=(-np.inf, NO_VARIANCE), check_finite=False)[1])


def whitening(z_by_group: Sequence[Floats]) -> Floats:
    """W, of shape (p, rank), such that z @ W is white. A slope β there is the slope W @ β on z."""
    within = np.sum([scatter(z) for z in z_by_group], axis=0) / sum(len(z) for z in z_by_group)
    return white_axes(within)
