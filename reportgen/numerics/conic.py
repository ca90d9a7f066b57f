"""Parametrised cvxpy problems, compiled once for each shape and solved by Clarabel."""

import threading
import warnings
from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any

import numpy as np

from reportgen.arrays import Floats
from reportgen.numerics.newton import UnsolvedError

# cvxpy's problems hold their parameters' values, so one thread uses them at a time.
_lock = threading.Lock()
_TOLERANCES = {"tol_gap_abs": 1e-11, "tol_gap_rel": 1e-11, "tol_feas": 1e-11}


@lru_cache(maxsize=256)
def _problem(build: Callable[[Any], Any], key: Hashable) -> Any:
    return build(key)


def solve(build: Callable[[Any], Any], key: Hashable, **parameters: Any) -> dict[str, Floats]:
    """Solve the problem `build(key)` with its named parameters set, and return its variables by name."""
    import cvxpy

    with _lock, warnings.catch_warnings():
        # Short of our tolerances, "inaccurate" still means that Clarabel's reduced ones were met.
        warnings.filterwarnings("ignore", "Solution may be inaccurate")
        problem = _problem(build, key)
        for name, value in parameters.items():
            problem.param_dict[name].value = value
        try:
            problem.solve(solver=cvxpy.CLARABEL, warm_start=False, **_TOLERANCES)
        except cvxpy.SolverError as error:
            raise UnsolvedError(str(error)) from error
        if problem.status not in (cvxpy.OPTIMAL, cvxpy.OPTIMAL_INACCURATE):
            raise UnsolvedError(problem.status)
        return {name: np.array(variable.value) for name, variable in problem.var_dict.items()}
