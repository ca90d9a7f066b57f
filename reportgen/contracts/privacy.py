"""What may be published about few patients. Every summary and label goes by these."""

import math

import numpy as np

from reportgen.arrays import Floats
from reportgen.contracts.limits import LEAST_SHOWN


def may_summarise(values: Floats) -> bool:
    return int(np.count_nonzero(~np.isnan(values))) >= LEAST_SHOWN


def two_values(values: Floats) -> list[float] | None:
    """The values of a covariate that has just two, if they may be named: 0 and 1, or each of enough patients."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    is_shown = len(distinct) == 2 and (counts.min() >= LEAST_SHOWN or distinct.tolist() == [0, 1])
    return distinct.tolist() if is_shown else None


def coarse_range(values: Floats) -> tuple[float, float] | None:
    """Round numbers that enclose the values. An end is a patient's own only if enough patients share it.

    Null if there are too few values to summarise.
    """
    if not may_summarise(values):
        return None
    least, greatest = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    step = _round_step((greatest - least) / 20 or abs(least) or 1.0)
    low = least if np.count_nonzero(values == least) >= LEAST_SHOWN else -_next_above(-least, step)
    high = greatest if np.count_nonzero(values == greatest) >= LEAST_SHOWN else _next_above(greatest, step)
    return low + 0.0, high + 0.0


def _round_step(least: float) -> float:
    """The first of 1, 2 and 5 times a power of ten that is no smaller."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * digit for digit in (1, 2, 5, 10) if power * digit >= least)


def _next_above(value: float, step: float) -> float:
    if value == 0:
        return 0.0  # where a scale starts, and no detail of a patient
    multiple = math.floor(value / step + 1e-9) + 1
    return 0.0 if value < 0 <= multiple else float(f"{multiple * step:.15g}")
