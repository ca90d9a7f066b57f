"""Normal intervals and tests."""

import math
from statistics import NormalDist

from reportgen.contracts.base import Estimate

Z_95 = 1.959963984540054


def normal_estimate(value: float, se: float) -> Estimate:
    return Estimate(value=value, se=se, lower=value - Z_95 * se, upper=value + Z_95 * se)


def student_estimate(value: float, se: float, degrees_of_freedom: float, level: float = 0.95) -> Estimate:
    """With infinite degrees of freedom, the interval is the normal one."""
    if math.isinf(degrees_of_freedom):
        quantile = NormalDist().inv_cdf((1 + level) / 2)
    else:
        from scipy.special import stdtrit  # here, so that `check` starts quickly

        quantile = float(stdtrit(degrees_of_freedom, (1 + level) / 2))
    return Estimate(value=value, se=se, lower=value - quantile * se, upper=value + quantile * se)


def proportion(share: float, n: float) -> Estimate:
    """With Wilson's interval, which has a width even when the share is 0 or 1."""
    se, pull = math.sqrt(share * (1 - share) / n), Z_95**2 / n
    centre, reach = (share + pull / 2) / (1 + pull), math.hypot(Z_95 * se, pull / 2) / (1 + pull)
    lower, upper = min(max(centre - reach, 0), share), max(min(centre + reach, 1), share)
    return Estimate(value=share, se=se, lower=lower, upper=upper)


def upper_tail(z: float) -> float:
    return math.erfc(z / math.sqrt(2)) / 2


def within(estimate: Estimate, least: float, most: float) -> Estimate:
    """With the interval cut to the values that are possible."""
    if estimate.value is None or estimate.lower is None or estimate.upper is None:
        return estimate
    lower, upper = (
        max(estimate.lower, min(least, estimate.value)),
        min(estimate.upper, max(most, estimate.value)),
    )
    return estimate.model_copy(update={"lower": lower, "upper": upper})
