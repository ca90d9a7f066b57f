"""Parametrised cvxpy problems, compiled once for each shape and solved by Clarabel.

cvxpy's own `solve` spends most of its time putting the parameters into the compiled form. That form is linear
in them, so one product does it here, as in cvxpylayers. It also leaves nothing for threads to share.
"""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import clarabel
import numpy as np
from scipy.sparse import csc_array

from reportgen.arrays import Floats
from reportgen.numerics.newton import UnsolvedError

_compiling = threading.Lock()  # cvxpy numbers its variables with one counter
_TOLERANCE = 1e-11
# Short of our tolerance, "almost" still means that Clarabel's reduced ones were met.
_SOLVED = (clarabel.SolverStatus.Solved, clarabel.SolverStatus.AlmostSolved)


@dataclass(frozen=True)
class _Compiled:
    """Minimise q'x subject to Ax + b lying in the cones. Both maps take the parameters, followed by a 1."""

    objective: Any  # sparse, to q and a constant
    constraints: Any  # sparse, to the columns of A and then b
    no_squares: Any  # an empty matrix, for the quadratic term that Clarabel expects
    cones: list[Any]
    parameters: dict[str, slice]
    variables: dict[str, slice]


@lru_cache(maxsize=256)
def _compiled(build: Callable[[Any], Any], key: Hashable) -> _Compiled:
    import cvxpy
    from cvxpy.reductions.solvers.conic_solvers.clarabel_conif import dims_to_solver_cones

    problem = build(key)
    for parameter in problem.parameters():
        parameter.value = np.ones(parameter.shape)
    data = problem.get_problem_data(cvxpy.CLARABEL, enforce_dpp=True)[0]
    form = data[cvxpy.settings.PARAM_PROB]

    def places(leaves: list[Any], starts: dict[int, int]) -> dict[str, slice]:
        return {leaf.name(): slice(starts[leaf.id], starts[leaf.id] + leaf.size) for leaf in leaves}

    return _Compiled(
        form.q,
        form.A,
        csc_array((form.x.size, form.x.size)),
        dims_to_solver_cones(data["dims"]),
        places(problem.parameters(), form.param_id_to_col),
        places(problem.variables(), form.var_id_to_col),
    )


def solve(build: Callable[[Any], Any], key: Hashable, **parameters: Floats) -> dict[str, Floats]:
    """Solve the problem `build(key)` with its named parameters set, and return its variables, flat, by name."""
    with _compiling:
        form = _compiled(build, key)
    values = np.ones(form.objective.shape[1])
    for name, place in form.parameters.items():
        values[place] = parameters[name].ravel(order="F")
    q = (form.objective @ values)[:-1]
    columns = (form.constraints @ values).reshape(len(q) + 1, -1)
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = _TOLERANCE
    column, row = np.nonzero(columns[:-1])
    starts = np.searchsorted(column, np.arange(len(q) + 1))
    a = csc_array((-columns[column, row], row, starts), shape=(columns.shape[1], len(q)))
    solution = clarabel.DefaultSolver(form.no_squares, q, a, columns[-1], form.cones, settings).solve()
    if solution.status not in _SOLVED:
        raise UnsolvedError(str(solution.status))
    x = np.array(solution.x)
    return {name: x[place] for name, place in form.variables.items()}
