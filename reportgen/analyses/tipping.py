"""How far missing outcomes would have to depart from missing at random to change the conclusion."""

import numpy as np

from reportgen.analyses.overall import adjusted_difference
from reportgen.contracts.base import Estimate
from reportgen.contracts.design import TippingPoint
from reportgen.trial import Trial

_GRID = np.array([-1, -0.5, 0, 0.5, 1, 1.5])  # multiples of the shift that changes the conclusion


def tipping_points(trial: Trial) -> list[TippingPoint]:
    pairs = [(arm, shifted) for arm in range(1, trial.cohort.n_arms) for shifted in (arm, 0)]
    return [found for arm, shifted in pairs if (found := _tipping_point(trial, arm, shifted))]


def _tipping_point(trial: Trial, arm: int, shifted: int) -> TippingPoint | None:
    """A shift δ among the missing moves an arm's mean by δ times the share who would be missing under that arm."""
    cohort, design, difference = trial.cohort, trial.design, adjusted_difference(trial, arm)
    missing = ~cohort.known & (cohort.arm == shifted) & (design.weights > 0)
    if not missing.any() or difference.value is None or difference.lower is None or difference.upper is None:
        return None
    weights = design.weights * (cohort.arm == shifted) / design.propensity[:, shifted]
    share = float(weights[missing].sum() / weights.sum())
    slope = share if shifted == arm else -share
    tipping = -min(difference.lower, difference.upper, key=abs) / slope
    expected = trial.outcome.reported(trial.evaluator.scores.means[missing, shifted])
    least, most = trial.outcome.limits
    room = np.array([least, most]) - np.average(expected, weights=weights[missing])
    shifts = np.unique(np.clip(_GRID * tipping, *room) + 0.0)
    figures = {"value": difference.value, "lower": difference.lower, "upper": difference.upper}
    return TippingPoint(
        arm=cohort.arm_labels[arm],
        shifted_arm=cohort.arm_labels[shifted],
        missing_share=share,
        to_no_difference=-difference.value / slope,
        to_other_conclusion=tipping,
        possible=bool(room[0] <= tipping <= room[1]),
        no_difference_possible=bool(room[0] <= -difference.value / slope <= room[1]),
        shifts=shifts.tolist(),
        differences=[
            Estimate.model_validate({name: figure + slope * shift for name, figure in figures.items()})
            for shift in shifts
        ],
    )
