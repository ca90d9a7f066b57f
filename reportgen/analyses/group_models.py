"""A group's model of the benefit, as a row of coefficients on the study's own terms."""

import numpy as np
from scipy.linalg import block_diag
from scipy.special import stdtrit

from reportgen.arrays import Floats
from reportgen.contracts.base import Estimate
from reportgen.contracts.groups import GroupModel
from reportgen.encoding import Encoder
from reportgen.groups.alearning import Benefit, Sandwich
from reportgen.groups.vectors import across

NOT_ESTIMABLE = "In at least one arm of the group, the term is constant or follows from the other terms."


def describe_model(
    label: str, benefit: Benefit, errors: Sandwich, whitener: Floats, encoder: Encoder
) -> GroupModel:
    to_terms = block_diag(1.0, whitener)
    values = to_terms @ benefit.coefficients
    ses = np.sqrt(np.maximum(np.diag(to_terms @ errors.covariance @ to_terms.T), 0))
    quantile = float(stdtrit(errors.degrees_of_freedom, 0.975))
    estimable = _estimable(benefit, whitener)

    def estimate(position: int, scale: float = 1.0) -> Estimate:
        if position and not estimable[position - 1]:
            return Estimate(reason=NOT_ESTIMABLE)
        value, se = values[position] / scale, ses[position] / scale
        return Estimate(value=value, se=se, lower=value - quantile * se, upper=value + quantile * se)

    return GroupModel(
        label=label,
        n=len(benefit.errors),
        intercept=estimate(0),
        slopes=[estimate(1 + term) for term in encoder.display_order],
        original_slopes=[estimate(1 + term, encoder.scale[term]) for term in encoder.display_order],
        p_value=errors.p_value,
    )


def _estimable(benefit: Benefit, whitener: Floats) -> list[bool]:
    """A slope is estimable if no direction that the whitening or the group dropped would move it."""
    dropped = np.hstack([across(whitener), whitener @ across(benefit.basis)[1:, 1:]])
    return [bool(reach < 1e-6) for reach in np.abs(dropped).max(axis=1)]
