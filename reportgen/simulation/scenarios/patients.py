"""Distributions of covariates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.special import ndtri

from reportgen.arrays import Floats, Ints
from reportgen.contracts.cohort import Covariates, CovariateSpec


@dataclass(frozen=True)
class Patients:
    specs: tuple[CovariateSpec, ...]
    sample: Callable[[int, Generator], Floats]

    def draw(self, n: int, rng: Generator) -> Covariates:
        return Covariates(self.specs, self.sample(n, rng))


def spec(name: str, levels: Sequence[str] | None = None) -> CovariateSpec:
    return CovariateSpec(name=name, label=name, levels=None if levels is None else list(levels))


def numbered(count: int) -> tuple[CovariateSpec, ...]:
    return tuple(spec(f"x{j}") for j in range(1, count + 1))


def correlated_normals(n: int, count: int, correlation: float, rng: Generator) -> Floats:
    """Standard normal columns, every pair with the same correlation."""
    apart, shared = rng.standard_normal((n, count)), rng.standard_normal((n, 1))
    return np.sqrt(1 - correlation) * apart + np.sqrt(correlation) * shared if correlation else apart


def levels_of(z: Floats, shares: Sequence[float]) -> Ints:
    """Cut a standard normal variable into levels with these shares."""
    return np.searchsorted(ndtri(np.cumsum(shares)[:-1]), z)


def normal(count: int, means: Sequence[float] = (), sd: float = 1.0, correlation: float = 0.0) -> Patients:
    """x1, x2, ..., of which the first few have the `means` given and the rest mean zero."""
    centre = np.pad(np.asarray(means, dtype=float), (0, count - len(means)))
    return Patients(
        numbered(count), lambda n, rng: centre + sd * correlated_normals(n, count, correlation, rng)
    )


def _skewed(n: int, rng: Generator) -> Floats:
    return np.asarray(np.exp(0.8 * correlated_normals(n, 8, 0.2, rng)))


def _binary(n: int, rng: Generator) -> Floats:
    shares = np.array([0.5, 0.35, 0.25, 0.6, 0.15, 0.4, 0.3, 0.1])
    return np.asarray(correlated_normals(n, len(shares), 0.2, rng) < ndtri(shares), dtype=float)


def _clinical(n: int, rng: Generator) -> Floats:
    z = correlated_normals(n, 7, 0.2, rng)
    return np.column_stack(
        [
            63 + 10 * z[:, 0],
            levels_of(z[:, 1], [0.55, 0.45]),
            levels_of(z[:, 2], [0.3, 0.45, 0.25]),
            20 * np.exp(0.7 * z[:, 3]),
            levels_of(z[:, 4], [0.75, 0.25]),
            13 - 1.5 * z[:, 5],
            27 * np.exp(0.16 * z[:, 6]),
        ]
    )


SKEWED = Patients(numbered(8), _skewed)
BINARY = Patients(tuple(spec(f"x{j}", ["no", "yes"]) for j in range(1, 9)), _binary)
CLINICAL = Patients(
    (
        spec("age"),
        spec("sex", ["male", "female"]),
        spec("stage", ["I", "II", "III"]),
        spec("marker"),
        spec("diabetes", ["no", "yes"]),
        spec("haemoglobin"),
        spec("bmi"),
    ),
    _clinical,
)
