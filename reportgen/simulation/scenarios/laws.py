"""How an outcome arises from covariates and treatment, each law with its exact mean."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.random import Generator
from scipy.special import expit, gamma, gammainc, log_ndtr, ndtr

from reportgen.arrays import Floats, Ints

Surface = Callable[[Floats], Floats]  # covariates (n, p) to one number a patient, (n,)
ByArm = Callable[[Floats], Floats]  # covariates (n, p) to one number a patient and arm, (n, arms)
Censoring = Callable[[Floats, Generator], Floats]  # covariates to the times at which follow-up would end

_SERIES_UP_TO = 4.0
_SERIES_TERMS = 32  # the first left out is under 1e-16


class Law(Protocol):
    def means(self, x: Floats, horizon: float) -> Floats:
        """E[outcome | x, arm] as (n, arms). A time is restricted to the horizon; other outcomes ignore it."""

    def sample(self, x: Floats, arm: Ints, rng: Generator) -> Floats:
        """The outcome under the arm received, before any censoring."""


def by_arm(control: Surface, *differences: Surface) -> ByArm:
    """Control's surface, then that surface plus each other arm's difference."""

    def surfaces(x: Floats) -> Floats:
        return np.asarray(
            control(x)[:, None] + np.column_stack([np.zeros(len(x)), *(each(x) for each in differences)])
        )

    return surfaces


def own(values: Floats, arm: Ints) -> Floats:
    """Each patient's entry for their own arm."""
    return values[np.arange(len(arm)), arm]


def _weibull_mean(log_rate: Floats, shape: float, horizon: float) -> Floats:
    """The integral of exp(−rate · t^shape) from zero to the horizon."""
    hazard, order = np.exp(log_rate) * horizon**shape, 1 / shape
    # Most patients' cumulative hazards are small, and there Kummer's series is far quicker than `gammainc`.
    coefficients = np.cumprod(1 / (order + np.arange(1, _SERIES_TERMS)))
    small, series = np.minimum(hazard, _SERIES_UP_TO), np.zeros_like(hazard)
    for coefficient in coefficients[::-1]:
        series += coefficient
        series *= small
    means, large = horizon * np.exp(-small) * (1 + series), hazard > _SERIES_UP_TO
    means[large] = np.exp(-log_rate[large] * order) * gamma(1 + order) * gammainc(order, hazard[large])
    return np.asarray(means)


@dataclass(frozen=True)
class Weibull:
    """Proportional hazards: the cumulative hazard is exp(log_rate) · t^shape."""

    log_rate: ByArm
    shape: float = 1.0

    def means(self, x: Floats, horizon: float) -> Floats:
        return _weibull_mean(self.log_rate(x), self.shape, horizon)

    def sample(self, x: Floats, arm: Ints, rng: Generator) -> Floats:
        return np.asarray(
            (rng.exponential(size=len(x)) / np.exp(own(self.log_rate(x), arm))) ** (1 / self.shape)
        )


@dataclass(frozen=True)
class LogNormal:
    """An accelerated failure time, whose hazards are not proportional."""

    log_median: ByArm
    sd: float = 1.0

    def means(self, x: Floats, horizon: float) -> Floats:
        centre = self.log_median(x)
        z = (np.log(horizon) - centre) / self.sd
        return np.asarray(np.exp(centre + self.sd**2 / 2 + log_ndtr(z - self.sd)) + horizon * ndtr(-z))

    def sample(self, x: Floats, arm: Ints, rng: Generator) -> Floats:
        return np.asarray(np.exp(rng.normal(own(self.log_median(x), arm), self.sd)))


@dataclass(frozen=True)
class TwoPhase:
    """One constant hazard until `change` and another after it, so that survival curves can cross."""

    early_log_rate: ByArm
    late_log_rate: ByArm
    change: float

    def means(self, x: Floats, horizon: float) -> Floats:
        early, first = self.early_log_rate(x), min(self.change, horizon)
        later = _weibull_mean(self.late_log_rate(x), 1, horizon - first)
        return np.asarray(_weibull_mean(early, 1, first) + np.exp(-np.exp(early) * first) * later)

    def sample(self, x: Floats, arm: Ints, rng: Generator) -> Floats:
        early = Weibull(self.early_log_rate).sample(x, arm, rng)
        return np.where(
            early < self.change, early, self.change + Weibull(self.late_log_rate).sample(x, arm, rng)
        )


@dataclass(frozen=True)
class Mixture:
    """Two unobserved classes of patient."""

    first: Law
    second: Law
    chance_of_first: Surface

    def means(self, x: Floats, horizon: float) -> Floats:
        chance = self.chance_of_first(x)[:, None]
        return np.asarray(
            chance * self.first.means(x, horizon) + (1 - chance) * self.second.means(x, horizon)
        )

    def sample(self, x: Floats, arm: Ints, rng: Generator) -> Floats:
        in_first = rng.random(len(x)) < self.chance_of_first(x)
        return np.where(in_first, self.first.sample(x, arm, rng), self.second.sample(x, arm, rng))


@dataclass(frozen=True)
class TimeLost:
    """An exponential time, whose mean is the time lost to it where another event competes at a constant hazard."""

    event: Weibull
    other_rates: Floats  # (arms,)

    def means(self, x: Floats, horizon: float) -> Floats:
        rate = np.exp(self.event.log_rate(x))
        either = rate + self.other_rates
        return np.asarray(rate / either * (horizon - _weibull_mean(np.log(either), 1, horizon)))

    def sample(self, x: Floats, arm: Ints, rng: Generator) -> Floats:
        return self.event.sample(x, arm, rng)


def normal_noise(x: Floats, rng: Generator) -> Floats:
    return rng.standard_normal(len(x))


@dataclass(frozen=True)
class Additive:
    """A measurement: its mean, plus `sd` times noise of mean zero."""

    mean: ByArm
    sd: float = 1.0
    noise: Callable[[Floats, Generator], Floats] = normal_noise

    def means(self, x: Floats, horizon: float) -> Floats:
        return self.mean(x)

    def sample(self, x: Floats, arm: Ints, rng: Generator) -> Floats:
        return np.asarray(own(self.mean(x), arm) + self.sd * self.noise(x, rng))


@dataclass(frozen=True)
class Logistic:
    log_odds: ByArm

    def means(self, x: Floats, horizon: float) -> Floats:
        return np.asarray(expit(self.log_odds(x)))

    def sample(self, x: Floats, arm: Ints, rng: Generator) -> Floats:
        return np.asarray(rng.random(len(x)) < expit(own(self.log_odds(x), arm)), dtype=float)
