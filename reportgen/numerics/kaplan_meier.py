"""The Kaplan-Meier curve of censoring, in numpy alone so that `check` and the folds stay quick."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Bools, Floats


@dataclass(frozen=True)
class Steps:
    """A function of time that is `values[0]` up to the first jump."""

    jumps: Floats  # (k,)
    values: Floats  # (k + 1,)

    def just_before(self, time: Floats | float) -> Floats:
        return np.asarray(self.values[np.searchsorted(self.jumps, time, side="left")])


def uncensored_curve(time: Floats, event: Bools) -> Steps:
    """G(t), the chance of not being censored by t. At a tied time, events leave the risk set first."""
    distinct, position, n_leaving = np.unique(time, return_inverse=True, return_counts=True)
    n_events, n_at_risk = np.bincount(position, event), np.cumsum(n_leaving[::-1])[::-1]
    hazard = (n_leaving - n_events) / np.maximum(n_at_risk - n_events, 1)
    return Steps(distinct, np.append(1.0, np.cumprod(1 - hazard)))
