"""One forest for each arm. A patient's own arm is predicted out of bag."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats
from reportgen.contracts.cohort import Cohort
from reportgen.numerics.forest import ForestSettings, regression_forest, survival_forest, to_bins
from reportgen.numerics.time_grid import TimeGrid


@dataclass(frozen=True)
class ArmForests:
    means: Floats  # (rows, arms): the cohort's patients, then any others
    survival: Floats  # (n, m + 1) under the arm received, at the grid's edges


def arm_forests(x: Floats, cohort: Cohort, grid: TimeGrid | None, settings: ForestSettings) -> ArmForests:
    """Every arm's forest has the same seed, so that swapping the arms swaps the forests."""
    bins = to_bins(x, len(cohort))
    means = np.empty((len(x), cohort.n_arms))
    survival = np.empty((len(cohort), len(grid.edges) if grid else 1), np.float32)
    for arm in range(cohort.n_arms):
        rows = np.flatnonzero(cohort.arm == arm)
        clusters = None if cohort.cluster is None else cohort.cluster[rows]
        if grid and cohort.event is not None:
            cell = np.searchsorted(grid.edges, cohort.response[rows], side="right") - 1
            early = cell < grid.n_cells
            event = cohort.event[rows] & early
            forest = survival_forest(
                bins, rows, cell + early, event, grid.event_time, settings, clusters=clusters
            )
        else:
            forest = regression_forest(bins, rows, cohort.response[rows], settings, clusters)
        means[:, arm], survival[rows] = forest.mean, forest.survival
    return ArmForests(means, survival)
