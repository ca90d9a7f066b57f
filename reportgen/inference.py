"""The one place where a value, a gain or a difference gets its interval."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from reportgen.arrays import Bools, Floats, Ints
from reportgen.contracts.base import Estimate
from reportgen.numerics.intervals import student_estimate

_MOST_LEVERAGE = 0.9  # at 1, a residual is zero and says nothing of its own variance
_LEAST_DEGREES_OF_FREEDOM = 1.0


@dataclass(frozen=True)
class Sampling:
    """How the patients stand for a population, and which of them are not independent."""

    weights: Floats  # (n,) on any scale; zero for a patient outside the population
    clusters: Ints | None = None  # (n,)
    # (n,) how far the design magnifies each patient's noise. With clusters, it sets the degrees of freedom.
    magnification: Floats | None = None
    calibrated_on: Floats | None = None  # (n, k) features whose weighted means the weights fix
    n_calibrating: int | None = None  # the independent rows that those means were taken from

    @classmethod
    def equal(cls, n: int, clusters: Ints | None = None) -> Self:
        return cls(np.ones(n), clusters)

    def among(self, members: Bools | Floats) -> Self:
        """A part of the population. A weight that is not 0 or 1 lets a member stand in for others."""
        return replace(self, weights=self.weights * members, calibrated_on=None, n_calibrating=None)

    @cached_property
    def shares(self) -> Floats:
        return np.asarray(self.weights / self.weights.sum())

    def totals(self, values: Floats) -> Floats:
        """(..., units): summed within each cluster."""
        if self.clusters is None:
            return values
        return np.array([np.bincount(self.clusters, row) for row in np.atleast_2d(values)]).reshape(
            *values.shape[:-1], -1
        )

    @cached_property
    def projection(self) -> tuple[Floats, Floats]:
        """(n, k) twice: the centred features F, and F (F'WF)⁻¹. Together they regress on the features."""
        assert self.calibrated_on is not None, "only calibrated weights have features"
        centred = self.calibrated_on - self.shares @ self.calibrated_on
        centred /= np.where(centred.std(axis=0) > 0, centred.std(axis=0), 1)
        gram = (centred.T * np.abs(self.shares)) @ centred
        return centred, centred @ np.linalg.pinv(gram, rtol=1e-10, hermitian=True)

    def degrees_of_freedom(self, n_means: int) -> float:
        """Satterthwaite's, from how evenly the design spreads the variance over the units."""
        if self.clusters is None and self.calibrated_on is None:
            return np.inf
        noise = np.abs(self.shares) * (1 if self.magnification is None else self.magnification)
        variances = self.totals(noise) ** 2
        return max(float(variances.sum() ** 2 / (variances @ variances)) - n_means, _LEAST_DEGREES_OF_FREEDOM)


def estimate_mean(
    contributions: Floats,
    sampling: Sampling,
    *,
    allowance: float = 0.0,
    settled: Floats | float = 0.0,
    n_means: int = 1,
    least_variance: float = 0.0,
    level: float = 0.95,
) -> Estimate:
    """The weighted mean of (n,) or (repeats, n) contributions, with a sandwich interval.

    Each patient's contribution is averaged over the repeats, and summed within its cluster. Bell and McCaffrey's
    correction for small samples allows for the `n_means` means that were taken out of the contributions.

    Where they come from refitted policies, each patient tests one and trains the others, so the part that varies
    with the training set is counted again, `allowance` times. `settled` (n,) is a part known not to vary with it.
    """
    contributions = np.atleast_2d(contributions)
    shares, average = sampling.shares, contributions.mean(axis=0)
    value = float(shares @ average)
    unit_shares = sampling.totals(np.abs(shares))
    if np.count_nonzero(unit_shares) <= n_means:
        units = "patients" if sampling.clusters is None else "clusters"
        return Estimate(value=value, reason=f"There are too few {units} for an interval.")

    residuals, variance = average - value, 0.0
    if sampling.calibrated_on is not None:
        # Calibration removes the variation that the features explain, but for the sampling of their means.
        centred, solved = sampling.projection
        explained = solved @ ((np.abs(shares) * residuals) @ centred)
        leverage = np.minimum(np.abs(shares) * (solved * centred).sum(axis=1), _MOST_LEVERAGE)
        residuals = (residuals - explained) / (1 - leverage)
        variance = float(np.abs(shares) @ explained**2) / (sampling.n_calibrating or np.inf)
    correction = 1 / (1 - np.minimum(n_means * unit_shares, _MOST_LEVERAGE))
    variance += float(sampling.totals(shares * residuals) ** 2 @ correction)
    if allowance:
        variance += _training_variance(contributions - settled, sampling, allowance)
    se = float(np.sqrt(max(variance, least_variance)))
    return student_estimate(value, se, sampling.degrees_of_freedom(n_means), level)


def _training_variance(varying: Floats, sampling: Sampling, allowance: float) -> float:
    """The spread between repeats. One repeat shows none of it, so then all that could vary is taken to."""
    totals = sampling.totals(sampling.shares * (varying - varying.mean(axis=0) @ sampling.shares))
    whole = float((totals**2).mean(axis=0).sum())
    return whole if len(totals) == 1 else min(allowance * float(totals.var(axis=0, ddof=1).sum()), whole)
