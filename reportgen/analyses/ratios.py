"""Relative effects of an arm against control, and numbers needed to treat."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from reportgen.analyses.weighted import WeightedPatients
from reportgen.contracts.base import Estimate
from reportgen.contracts.descriptives import Sample
from reportgen.evaluation import Evaluator
from reportgen.numerics.hazard_ratio import fit_hazard_ratio
from reportgen.numerics.intervals import normal_estimate
from reportgen.numerics.newton import UnsolvedError

_NO_RATIO = Estimate(reason="In one arm, nobody or everybody had the event.")


@dataclass(frozen=True)
class HazardRatio:
    estimate: Estimate
    p_value: float | None = None
    proportional_p_value: float | None = None
    log_estimate: Estimate | None = None


def hazard_ratio(pair: WeightedPatients, stratified: bool = False) -> HazardRatio:
    """`pair` holds control and one other arm. Groups are the strata. Weights or clusters need a sandwich."""
    cohort, histories = pair.cohort, pair.histories()
    stratum = cohort.group if stratified and cohort.group is not None else np.zeros(len(cohort), int)
    try:
        fit = fit_hazard_ratio(
            histories, cohort.arm[histories.patient] > 0, stratum[histories.patient].astype(int)
        )
    except UnsolvedError:
        return HazardRatio(Estimate(reason="One arm has no event while the other is still at risk."))
    if pair.is_plain:
        logged = normal_estimate(fit.log_ratio, fit.se * math.sqrt(pair.weights[0]))
    else:
        logged = pair.estimate(fit.log_ratio, fit.influence, n_means=2)
    proportional = fit.proportional_p_value if pair.is_plain else None
    return HazardRatio(exponentiated(logged), wald_p_value(logged, pair), proportional, logged)


def crude_ratios(pair: WeightedPatients, arm: Sample, control: Sample) -> tuple[Estimate, Estimate]:
    """The risk ratio and the odds ratio, with Katz's and Woolf's intervals if patients are independent."""
    risks = np.array([arm.mean, control.mean], float)

    def ratio(logs: np.ndarray, slopes: np.ndarray) -> Estimate:
        influence, gap = pair.contrast_influence(*slopes), float(logs[0] - logs[1])
        plain = normal_estimate(gap, float(np.linalg.norm(influence)))
        return exponentiated(plain if pair.is_plain else pair.estimate(gap, influence, n_means=2))

    if not ((risks > 0) & (risks < 1)).all():
        return _NO_RATIO, _NO_RATIO
    return ratio(np.log(risks), 1 / risks), ratio(np.log(risks / (1 - risks)), 1 / (risks * (1 - risks)))


def adjusted_ratios(evaluator: Evaluator, arm: int) -> tuple[Estimate, Estimate]:
    """The marginal risk ratio and odds ratio, by the delta method on the doubly robust scores."""
    values = evaluator.outcome.reported(evaluator.scores.values[:, [arm, 0]])
    risks = evaluator.sampling.shares @ values

    def ratio(logs: np.ndarray, slopes: np.ndarray) -> Estimate:
        return exponentiated(evaluator.mean((logs + slopes * (values - risks)) @ [1, -1]))

    seen = evaluator.scores.usable & (evaluator.sampling.weights != 0)
    outcomes = [set(evaluator.observed[seen & (evaluator.scores.arm == own)]) for own in (arm, 0)]
    if not ((risks > 0) & (risks < 1)).all() or min(map(len, outcomes)) < 2:
        return _NO_RATIO, _NO_RATIO
    return ratio(np.log(risks), 1 / risks), ratio(np.log(risks / (1 - risks)), 1 / (risks * (1 - risks)))


def number_needed(difference: Estimate, sign: float) -> Estimate:
    """From a difference in risk, which is a benefit where `sign` times it is positive (Altman, 1998)."""
    if not difference.value or difference.lower is None or difference.upper is None:
        return Estimate(reason=difference.reason or "The arms do not differ.")
    if difference.lower <= 0 <= difference.upper:
        return Estimate(value=sign / difference.value, reason="The data allow both benefit and harm.")
    lower, upper = sorted((sign / difference.lower, sign / difference.upper))
    return Estimate(value=sign / difference.value, lower=lower, upper=upper)


def exponentiated(logged: Estimate) -> Estimate:
    value, lower, upper = (
        None if x is None else math.exp(min(x, 700)) for x in (logged.value, logged.lower, logged.upper)
    )
    return Estimate(value=value, lower=lower, upper=upper, reason=logged.reason)


def wald_p_value(estimate: Estimate, pair: WeightedPatients) -> float | None:
    if estimate.value is None or not estimate.se:
        return None
    return float(2 * stdtr(pair.sampling().degrees_of_freedom(2), -abs(estimate.value) / estimate.se))
