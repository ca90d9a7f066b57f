"""The minimax linear decision between two classes known by their moments: Zhao and others (2019), section 2.3."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from reportgen.arrays import Floats
from reportgen.numerics.conic import solve
from reportgen.numerics.newton import UnsolvedError
from reportgen.numerics.regression import weighted_products

_SINGULAR = 1e-10  # relative to the largest eigenvalue
_SEPARATED_AT = 1e4  # a κ this large comes from the floor on the eigenvalues


@dataclass(frozen=True)
class Moments:
    mean: Floats  # (p,)
    covariance: Floats  # (p, p)

    def widened(self, rho: float | Floats) -> Moments:
        """Σ + ρI, the worst covariance within ρ of this one."""
        return Moments(self.mean, self.covariance + np.eye(len(self.mean)) * rho)

    def distance(self, shift: Floats) -> float:
        """The Mahalanobis length of a shift."""
        if not shift.any():
            return 0.0
        spread, axes = np.linalg.eigh(self.covariance)
        return float(np.sqrt(np.sum((shift @ axes) ** 2 / np.maximum(spread, _SINGULAR))))

    @property
    def size(self) -> float:
        """‖Σ‖_F."""
        return float(np.linalg.norm(self.covariance))


def weighted_moments(z: Floats, weights: Floats) -> Moments:
    """The weights enter to the first power. The paper's section 2.4 squares them, which is a misprint."""
    share = weights / weights.sum()
    mean = share @ z
    return Moments(mean, weighted_products(z - mean, share))


@dataclass(frozen=True)
class Boundary:
    intercept: float
    slopes: Floats  # (p,) scaled so that the class means' scores differ by 1
    kappa: float | None  # None where the classes are perfectly separated


def minimax_boundary(upper: Moments, lower: Moments, signs: Floats | None = None) -> Boundary:
    """Solve (6). `signs` holds 1, −1 or 0 (free) for each slope. Raises UnsolvedError if no slopes will do."""
    gap = upper.mean - lower.mean
    if not np.any(np.abs(gap) > 1e-9):
        raise UnsolvedError("the classes have the same mean")
    # Axes that make both covariances diagonal leave cvxpy with 3p parameters, and not 2p².
    spread, axes = np.linalg.eigh(upper.covariance + lower.covariance)
    white = axes / np.sqrt(np.maximum(spread, _SINGULAR * max(spread[-1], 1.0)))
    upper_part, turn = np.linalg.eigh(white.T @ upper.covariance @ white)
    basis, upper_part = white @ turn, np.clip(upper_part, 0, 1)
    turned_gap = gap @ basis
    values = {
        "upper": np.sqrt(upper_part),
        "lower": np.sqrt(1 - upper_part),
        "gap": turned_gap / np.linalg.norm(turned_gap),
    }
    signs = np.zeros(len(gap)) if signs is None else signs
    if signs.any():
        values["signed"] = (signs[:, None] * basis)[signs != 0]
    slopes = basis @ solve(_problem, (len(gap), np.count_nonzero(signs)), **values)["u"]
    slopes /= slopes @ gap
    slopes[(signs != 0) & (signs * slopes < 1e-6 * np.abs(slopes).max())] = 0.0
    above, below = (np.sqrt(max(float(slopes @ side.covariance @ slopes), 0.0)) for side in (upper, lower))
    if above + below < 1 / _SEPARATED_AT:
        return Boundary(float(0.5 - slopes @ upper.mean), slopes, None)
    kappa = 1 / (above + below)
    return Boundary(float(kappa * above - slopes @ upper.mean), slopes, float(kappa))


def _problem(shape: tuple[int, int]) -> Any:
    import cvxpy

    size, n_signed = shape
    u = cvxpy.Variable(size, name="u")
    upper, lower, gap = (cvxpy.Parameter(size, name=name) for name in ("upper", "lower", "gap"))
    constraints = [gap @ u == 1]
    if n_signed:
        constraints.append(cvxpy.Parameter((n_signed, size), name="signed") @ u >= 0)
    spread = cvxpy.norm(cvxpy.multiply(upper, u)) + cvxpy.norm(cvxpy.multiply(lower, u))
    return cvxpy.Problem(cvxpy.Minimize(spread), constraints)


def worst_case_agreement(kappa: float | None, nu: float) -> float | None:
    """α = (κ − ν)² / (1 + (κ − ν)²). There is none when ν ≥ κ."""
    if kappa is None:
        return 1.0 if nu < _SEPARATED_AT / 10 else None
    return (kappa - nu) ** 2 / (1 + (kappa - nu) ** 2) if nu < kappa else None
