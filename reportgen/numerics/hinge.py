"""A weighted linear support vector machine, by coordinate ascent on its dual."""

import numpy as np

from reportgen.arrays import Floats
from reportgen.numerics.compiled import vectorised

_INTERCEPT_SCALE = 2.0  # the intercept is a constant column this large, so it bears a quarter of the penalty
_TOLERANCE = 1e-3
_MOST_VISITS = 3_000_000


def hinge_path(x: Floats, reward: Floats, penalties: Floats, most_passes: int = 200) -> Floats:
    """(penalties, 1 + p): minimise mean |reward| × hinge(sign(reward) × score) + penalty × ‖β‖² / 2, for each.

    Each fit starts from the one before, so list the largest penalty first.
    """
    passes = int(np.clip(_MOST_VISITS // len(x), 5, most_passes))
    # Sorted rows would make the coordinates zigzag.
    order = np.random.default_rng(0).permutation(len(x))
    signed = np.column_stack([np.full(len(x), _INTERCEPT_SCALE), x[order]])
    signed *= np.sign(reward[order])[:, None]
    path = _ascend(signed, np.abs(reward[order]) / len(x), penalties, passes)
    path[:, 0] *= _INTERCEPT_SCALE
    return path


@vectorised
def _ascend(signed, weight, penalties, most_passes) -> Floats:  # type: ignore[no-untyped-def]
    n, p = signed.shape
    dual, beta, length = np.zeros(n), np.zeros(p), np.zeros(n)
    path = np.empty((len(penalties), p))
    for row in range(n):
        for column in range(p):
            length[row] += signed[row, column] ** 2
    for step in range(len(penalties)):
        for sweep in range(most_passes):
            worst = 0.0
            # A stride that changes from pass to pass converges as a fresh shuffle would.
            block = 1 + sweep % 7
            for offset in range(block):
                for row in range(offset, n, block):
                    if weight[row] == 0.0:
                        continue
                    shortfall = 1.0
                    for column in range(p):
                        shortfall -= signed[row, column] * beta[column]
                    moved = min(max(dual[row] + shortfall / length[row], 0.0), weight[row] / penalties[step])
                    if moved != dual[row]:
                        worst, change = max(worst, abs(shortfall)), moved - dual[row]
                        for column in range(p):
                            beta[column] += change * signed[row, column]
                        dual[row] = moved
            if worst < _TOLERANCE:
                break
        for column in range(p):
            path[step, column] = beta[column]
    return path
