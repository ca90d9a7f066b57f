"""Damped Newton steps for a smooth concave objective with a ridge penalty."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats

# At given coefficients: the objective, and a call that gives its gradient and its negative Hessian.
Objective = Callable[[Floats], tuple[float, Callable[[], tuple[Floats, Floats]]]]


class UnsolvedError(ArithmeticError):
    """A problem has no solution, or its iterations did not find it."""


@dataclass(frozen=True)
class Maximum:
    reached: Floats  # (p,) where the steps ended
    rise: float  # of the penalised objective, from the start
    converged: bool

    @property
    def coefficients(self) -> Floats:
        if not self.converged:
            raise UnsolvedError("the fit did not converge")
        return self.reached


def maximise(objective: Objective, penalty: Floats, tolerance: float = 1e-9, most_steps: int = 60) -> Maximum:
    """Maximise objective(β) − Σ penalty β² / 2, from zero."""
    beta = np.zeros(len(penalty))
    start, derivatives = objective(beta)
    height = start
    for _ in range(most_steps):
        gradient, information = derivatives()
        gradient = gradient - penalty * beta
        try:
            step = np.linalg.solve(information + np.diag(penalty), gradient)
        except np.linalg.LinAlgError:
            break
        if abs(gradient @ step) < tolerance * max(1.0, abs(height)):
            return Maximum(beta + step, height - start, converged=True)
        for _ in range(40):
            trial = beta + step
            with np.errstate(all="ignore"):  # a step that overflows is simply halved
                value, derivatives = objective(trial)
            value -= float(penalty @ trial**2) / 2
            if np.isfinite(value) and value >= height:
                break
            step = step / 2
        else:
            break
        beta, height = trial, value
    return Maximum(beta, height - start, converged=False)
