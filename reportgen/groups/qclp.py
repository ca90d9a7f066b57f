"""The maximin direction: the β in the unit ball with the greatest least product β'b over the groups."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import nnls

from reportgen.arrays import Bools, Floats
from reportgen.numerics.conic import solve

# Both are relative to the longest vector.
_ZERO_MARGIN = 1e-6
_NEARLY_TIGHT = 1e-3


@dataclass(frozen=True)
class Solution:
    nearest: Floats  # (k,) the point of the vectors' convex hull nearest zero; exactly zero in a conflict
    weights: Floats  # (groups,) the convex weights that give it

    @property
    def margin(self) -> float:
        """The optimum of the programme."""
        return float(np.linalg.norm(self.nearest))

    @property
    def binding(self) -> Bools:
        return self.weights > 1e-9


def solve_qclp(vectors: Floats) -> tuple[Floats, float]:
    """Maximise t subject to vectors @ β ≥ t and β'β ≤ 1. Returns β and t."""
    solution = solve(_programme, vectors.shape, vectors=vectors)
    return solution["beta"], solution["t"].item()


def maximin(vectors: Floats) -> Solution:
    """The programme finds the groups that bind. Least squares on those then removes the solver's error."""
    scaled = vectors / (np.linalg.norm(vectors, axis=1).max() or 1.0)
    beta, margin = solve_qclp(scaled)
    tight = scaled @ beta <= margin + _NEARLY_TIGHT
    weights = np.zeros(len(vectors))
    # The least of ‖B'u‖² + (Σu − 1)² over u ≥ 0 is at a multiple of the nearest point's weights.
    system = np.vstack([scaled[tight].T, np.ones(tight.sum())])
    weights[tight] = nnls(system, np.eye(len(system))[-1])[0]
    weights /= weights.sum()
    return Solution(weights @ vectors if margin > _ZERO_MARGIN else np.zeros_like(beta), weights)


def _programme(shape: tuple[int, int]) -> Any:
    import cvxpy

    vectors = cvxpy.Parameter(shape, name="vectors")
    beta, t = cvxpy.Variable(shape[1], name="beta"), cvxpy.Variable(name="t")
    return cvxpy.Problem(cvxpy.Maximize(t), [vectors @ beta >= t, cvxpy.norm(beta) <= 1])
