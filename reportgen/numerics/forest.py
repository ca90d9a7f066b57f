"""A random forest for survival times or numbers, which predicts every row from trees that did not sample it."""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Bools, Floats, Ints
from reportgen.execution import spare_threads
from reportgen.numerics.trees import N_BINS, UNIT, count_below, grow_trees

SAMPLE_SHARE = 0.632  # the distinct rows of a bootstrap sample
LARGEST_SAMPLE = 20_000
_MEMORY_FOR_THREADS = 2**30


@dataclass(frozen=True)
class ForestSettings:
    n_trees: int = 500
    leaf_size: int = 15
    n_tried: int | None = None  # columns tried at a split; by default the square root of their number
    seed: int = 1


@dataclass(frozen=True)
class Prediction:
    mean: Floats  # (rows,)
    survival: Floats  # (training rows, m + 1) at the grid's edges; (training rows, 1) for numbers


def to_bins(x: Floats, n_reference: int) -> Ints:
    """(p, rows) quantile bins of the first `n_reference` rows. Only ranks matter, so units change nothing."""
    bins = np.zeros((max(x.shape[1], 1), len(x)), np.uint8)
    positions = np.arange(1, N_BINS) * n_reference // N_BINS
    for column, values in enumerate(map(np.ascontiguousarray, x.T)):
        ordered = np.sort(values[:n_reference])
        distinct = ordered[np.append(ordered[1:] > ordered[:-1], False)]
        bins[column] = count_below(distinct if len(distinct) < N_BINS else ordered[positions], values)
    return bins


def survival_forest(
    bins: Ints,
    training: Ints,
    cells_at_risk: Ints,
    event: Bools,
    cell_value: Floats,
    settings: ForestSettings,
    extra_at_risk: float = 0.0,
    clusters: Ints | None = None,
) -> Prediction:
    """Σ P(event in cell j) × cell_value[j]: the restricted mean, from log-rank splits and Kaplan-Meier leaves."""
    exits = (2 * cells_at_risk + event).astype(np.uint8)
    scale = cell_value[-1]
    found = _grow(
        bins, training, exits, np.zeros(0, np.int64), cell_value / scale, settings, extra_at_risk, clusters
    )
    return Prediction(found.mean * scale, found.survival)


def regression_forest(
    bins: Ints, training: Ints, response: Floats, settings: ForestSettings, clusters: Ints | None = None
) -> Prediction:
    """The conditional mean, from least-squares splits."""
    centre, scale = response.mean(), response.std() or 1.0
    whole = np.rint((response - centre) / scale * UNIT).astype(np.int64)
    found = _grow(
        bins, training, np.zeros(len(training), np.uint8), whole, np.zeros(1), settings, 0.0, clusters
    )
    return Prediction(centre + found.mean * scale, found.survival)


def _grow(
    bins: Ints,
    training: Ints,
    exits: Ints,
    response: Ints,
    cell_value: Floats,
    settings: ForestSettings,
    extra_at_risk: float,
    clusters: Ints | None,
) -> Prediction:
    """Trees sample whole `clusters` (training rows,), so no row is predicted from its own cluster."""
    n_columns, n_rows = bins.shape
    n, n_cells = len(training), len(cell_value) - 1
    others = np.ones(n_rows, bool)
    others[training] = False
    order = np.concatenate([training, np.flatnonzero(others)])
    ordered = np.ascontiguousarray(bins[:, order])
    n_tried = min(settings.n_tried or math.ceil(math.sqrt(n_columns)), n_columns)
    units = np.arange(n) if clusters is None else np.unique(clusters, return_inverse=True)[1]
    share = min(SAMPLE_SHARE, LARGEST_SAMPLE / n)

    def grow(first: int, last: int) -> tuple[Ints, Ints]:
        totals, curves = np.zeros((n_rows, 2), np.int64), np.zeros((n, n_cells), np.int32)
        options = (extra_at_risk, share, n_tried, settings.leaf_size, settings.seed)
        grow_trees(ordered, exits, units, response, cell_value, *options, first, last, totals, curves)
        return totals, curves

    n_threads = max(1, min(spare_threads(), _MEMORY_FOR_THREADS // (32 * n_rows + 4 * n * n_cells)))
    if n_threads == 1:
        totals, curves = grow(0, settings.n_trees)
    else:
        bounds = [settings.n_trees * part // n_threads for part in range(n_threads + 1)]
        with ThreadPoolExecutor(n_threads) as pool:
            (totals, curves), *rest = pool.map(grow, bounds[:-1], bounds[1:])
        for more_totals, more_curves in rest:
            totals += more_totals
            curves += more_curves

    # In a very small forest every tree may have sampled a row. It gets the others' average.
    seen = totals[:, 1] > 0
    n_trees = np.maximum(totals[:, 1], 1)
    mean = np.empty(n_rows)
    mean[order] = np.where(seen, totals[:, 0] / n_trees, totals[:, 0].sum() / n_trees.sum()) / UNIT**2
    survival = np.ones((n, n_cells + 1), np.float32)
    np.divide(curves, (n_trees[:n] * UNIT)[:, None], out=survival[:, 1:], where=seen[:n, None])
    return Prediction(mean, survival)
