"""Cox's model for two arms alone, with Efron's ties, strata, and weights that may change with time."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import brentq
from scipy.special import chdtrc

from reportgen.arrays import Bools, Floats, Ints
from reportgen.numerics.incidence import Histories, Incidence, total_at_risk
from reportgen.numerics.newton import UnsolvedError

_FURTHEST = 15.0  # a log hazard ratio beyond this is infinite for every purpose


@dataclass(frozen=True)
class HazardRatio:
    log_ratio: float
    se: float  # from the information, which holds only for independent patients of weight 1
    influence: Floats  # (patients,) on the log ratio
    proportional_p_value: float | None  # under the same condition


def fit_hazard_ratio(histories: Histories, treated: Bools, stratum: Ints) -> HazardRatio:
    """`treated` and `stratum` are by spell. The score is monotone, so its root is bracketed, and cannot be missed."""
    times = np.unique(histories.stop)

    def place(time: Floats) -> Ints:
        """In one sequence of all strata's times."""
        return stratum * (len(times) + 1) + np.searchsorted(times, time, side="right")

    stops, event, weight = place(histories.stop), histories.event, histories.weight
    places, first, n_tied = np.unique(stops[event], return_index=True, return_counts=True)
    entered = np.searchsorted(places, place(histories.start), side="right")
    left = np.searchsorted(places, stops, side="right")
    arms = (~treated, treated)
    at_risk = np.array([total_at_risk(entered, left, weight * own, len(places)) for own in arms])
    ended = np.array([np.bincount(left, weight * (own & event), len(places) + 1)[1:] for own in arms])

    tie = np.repeat(np.arange(len(places)), n_tied)
    gone = (np.arange(len(tie)) - (np.cumsum(n_tied) - n_tied)[tie]) / n_tied[tie]
    remaining = at_risk[:, tie] - gone * ended[:, tie]
    remaining[remaining < 1e-9 * weight.mean()] = 0
    each = (ended.sum(axis=0) / n_tied)[tie]

    def chance_treated(log_ratio: float) -> Floats:
        return np.asarray(remaining[1] / (remaining[1] + remaining[0] * np.exp(-log_ratio)))

    def score(log_ratio: float) -> float:
        return float(ended[1].sum() - each @ chance_treated(log_ratio))

    if not score(-_FURTHEST) > 0 > score(_FURTHEST):
        raise UnsolvedError("the hazard ratio is zero or infinite")
    log_ratio = float(brentq(score, -_FURTHEST, _FURTHEST, xtol=1e-12))
    chance = chance_treated(log_ratio)
    information, expected = np.bincount(tie, each * chance * (1 - chance)), np.bincount(tie, each * chance)

    # Score residuals: each spell's own event, less what its arm was expected to bring while it was at risk.
    residuals = event * (treated - np.append(0.0, expected / ended.sum(axis=0))[left])
    hazard = each / (remaining[0] + remaining[1] * np.exp(log_ratio))
    for arm, own in enumerate(arms):
        brought = np.exp(arm * log_ratio) * hazard * (arm - chance)
        by_then = np.append(0.0, np.cumsum(np.bincount(tie, brought)))
        after_leaving = np.append(0.0, np.bincount(tie, brought * gone))  # of Efron's share of a tie
        residuals -= own * (by_then[left] - by_then[entered] - event * after_leaving[left])

    pooled = Incidence(replace(histories, competing=np.zeros(len(event), bool)))
    progress = np.append(0.0, np.cumsum(pooled.jumps))[
        np.searchsorted(pooled.times, histories.stop[event][first])
    ]
    progress -= np.average(progress, weights=information)
    spread = float(progress**2 @ information)
    return HazardRatio(
        log_ratio,
        float(1 / np.sqrt(information.sum())),
        np.asarray(np.bincount(histories.patient, weight * residuals) / information.sum()),
        float(chdtrc(1, (progress @ (ended[1] - expected)) ** 2 / spread)) if spread > 1e-12 else None,
    )
