"""A number for every patient, censored or not, whose mean is the restricted mean."""

import numpy as np

from reportgen.arrays import Floats
from reportgen.numerics.compiled import compiled
from reportgen.numerics.time_grid import TimeGrid
from reportgen.outcomes.protocol import Response
from reportgen.scores.censoring import FollowUp


def doubly_robust_time(
    response: Response, grid: TimeGrid, survival: Floats, follow_up: FollowUp, floor: float
) -> Floats:
    """Q₀ + Σ (Qⱼ − Qⱼ₋₁) / G(tⱼ−) + observed × (Y − Q) / G(Y−), summed over the edges that the patient reached.

    Qⱼ is the restricted mean of those who survive to edge j. The sum is unbiased if either G or the survival
    curves are right. G is raised to `floor`.
    """
    weight = response.observed / np.maximum(follow_up.at_own_time, floor)
    return _augment(response.value, weight, grid.cell, grid.event_time, survival, follow_up.on_grid, floor)


@compiled
def _augment(time, weight, cell, event_time, survival, followed, floor) -> Floats:  # type: ignore[no-untyped-def]
    n_cells = len(event_time) - 1
    expected, pseudo = np.empty(n_cells), np.empty(len(time))
    for patient in range(len(time)):
        later = event_time[n_cells]
        for edge in range(n_cells - 1, -1, -1):
            alive = np.float64(survival[patient, edge])
            outlives = survival[patient, edge + 1] / alive if alive > 0 else 0.0
            later = event_time[edge] + outlives * (later - event_time[edge])
            expected[edge] = later
        last = min(cell[patient], n_cells - 1)
        total = expected[0] + weight[patient] * (time[patient] - expected[last])
        for edge in range(1, last + 1):
            total += (expected[edge] - expected[edge - 1]) / max(followed[patient, edge], floor)
        pseudo[patient] = total
    return pseudo
