"""The uncertainty of the maximin direction and of its value."""

from dataclasses import dataclass, replace

import numpy as np

from reportgen.arrays import Bools, Floats, Ints
from reportgen.contracts.base import Estimate
from reportgen.groups.alearning import Sample
from reportgen.groups.fits import GroupFits
from reportgen.groups.maximin import MaximinFit, fit_maximin
from reportgen.groups.vectors import Variant, across, unit
from reportgen.inference import Sampling, estimate_mean


def direction_of(fits: GroupFits, fit: MaximinFit) -> Floats:
    """(p,): the rule's slopes on the standardised terms, at unit length."""
    return unit(fits.whitener @ fit.slopes)


def direction_covariance(fits: GroupFits, fit: MaximinFit) -> Floats:
    """(p, p): the slides' theorem of asymptotic normality, plus the error of the estimated whitening."""
    binding = np.flatnonzero(fit.solution.binding).tolist()
    b = fit.vectors.points[binding].T
    v = np.linalg.pinv(b).T
    t0 = v.sum(axis=1)
    by_point = {
        group: (v_g @ t0 * across(b) - np.outer(across(t0) @ v_g, t0)) / np.linalg.norm(t0)
        for group, v_g in zip(binding, v.T, strict=True)
    }
    white = fit.vectors.covariance(fits, by_point) + _whitening_covariance(fits, fit, by_point)
    slopes = fits.whitener @ unit(fit.slopes)
    to_direction = across(slopes) @ fits.whitener / np.linalg.norm(slopes)
    return np.asarray(to_direction @ white @ to_direction.T)


def _whitening_covariance(fits: GroupFits, fit: MaximinFit, by_point: dict[int, Floats]) -> Floats:
    """An error E in the terms' covariance moves each group's slopes by Eb/2, and the result back by Eβ/2."""
    w = np.vstack([sample.w - sample.w.mean(axis=0) for sample in fits.samples])
    influence = -w * (w @ unit(fit.slopes))[:, None]
    for group, matrix in by_point.items():
        influence += (w * (w @ fit.vectors.slopes[group])[:, None]) @ (
            matrix @ fit.vectors.derivative(group)
        ).T
    influence = (influence - influence.mean(axis=0)) / (2 * len(w))
    return np.asarray(influence.T @ influence)


def value_of(fits: GroupFits, treated: list[Bools], clusters: Ints | None = None) -> Estimate:
    """A policy's doubly robust value, each group counting equally."""
    # Each group's models were fitted to these patients, so only left-out residuals show the scores' spread.
    left_out = _chosen([fits.left_out_scores(group) for group in range(len(treated))], treated)
    spread = np.concatenate([own - own.mean() for own in left_out])
    weights = np.concatenate([np.full(len(own), 1 / len(own)) for own in left_out])
    return estimate_mean(_value(fits, treated) + spread, Sampling(weights, clusters))


def _value(fits: GroupFits, treated: list[Bools]) -> float:
    return float(np.mean([own.mean() for own in _chosen(fits.scores, treated)]))


def _chosen(scores: list[Floats], treated: list[Bools]) -> list[Floats]:
    return [np.where(own, arms[:, 1], arms[:, 0]) for own, arms in zip(treated, scores, strict=True)]


@dataclass(frozen=True)
class Resampler:
    """Resamples within each group and arm, and fits all again but the pooling and the propensities."""

    samples: list[Sample]  # not yet whitened
    fits: GroupFits
    variant: Variant
    min_benefit: float
    seed: int

    def __call__(self, number: int) -> tuple[Floats, float]:
        """The resample's direction (zero in a conflict), and how far its rule's value there is flattered."""
        generator = np.random.default_rng([self.seed, number])
        drawn = [_draw(sample.treated, generator) for sample in self.samples]
        fits = GroupFits.of([sample.take(rows) for sample, rows in zip(self.samples, drawn, strict=True)])
        fit = fit_maximin(fits, self.variant, self.min_benefit)
        unwhitened = replace(fit, slopes=fits.whitener @ fit.slopes)
        treated = [unwhitened.treats(sample.w) for sample in self.samples]
        apparent = _value(fits, [own[rows] for own, rows in zip(treated, drawn, strict=True)])
        return direction_of(fits, fit), apparent - _value(self.fits, treated)


def _draw(treated: Floats, generator: np.random.Generator) -> Ints:
    """For each patient, one of the same arm. Which arm is called control changes nothing."""
    rows, uniform = np.empty(len(treated), int), generator.random(len(treated))
    for arm in (0, 1):
        own = np.flatnonzero(treated == arm)
        rows[own] = own[(uniform[own] * len(own)).astype(int)]
    return rows
