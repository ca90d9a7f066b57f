"""The tuned rules' boundary: MiLD's direction on a stacked first stage, refined and cut by estimated value."""

import numpy as np
from scipy.optimize import minimize

from reportgen.arrays import Floats
from reportgen.learning.benefit_sample import BenefitSample
from reportgen.learning.classes import Hyperplane, better_for_all, class_moments
from reportgen.numerics.minimax import minimax_boundary
from reportgen.numerics.newton import UnsolvedError
from reportgen.numerics.regression import expit, with_intercept
from reportgen.numerics.threshold import best_threshold

_PENALTY = 0.1  # on a slope whose covariate surely matters; it grows as that chance falls
_SOFTNESS = 0.3  # of the boundary that the refinement starts from, in standard deviations of the score
_MOST_REFINEMENTS = 30
_MINORITY_STAKE = (0.06, 0.2)  # over this range, the pull toward an even split grows from nothing to full
_CERTAINTY = 5  # the pull goes as this power of the chance that the effect varies at all
_LOSS_ALLOWED = 1.5  # to the patients whom the pull moves, in standard errors of the average benefit
_LEAST_STAKE = 0.002  # of the benefit at stake, that a split must add to the better single arm

ONE_ARM = "No split has a better estimated value than giving everyone one arm."


def tuned_hyperplane(sample: BenefitSample, benefit: Floats) -> Hyperplane:
    """The score is scaled so that it rises one for one with the estimated benefit."""
    z, stake, ridge = sample.z, benefit * sample.weights, _PENALTY / sample.relevance
    classes = class_moments(z, benefit, np.abs(stake))
    if classes is None:
        return better_for_all(z, stake, ONE_ARM)
    try:
        slopes = minimax_boundary(classes[0].widened(ridge), classes[1].widened(ridge), sample.signs).slopes
    except UnsolvedError:
        return better_for_all(z, stake, ONE_ARM)
    cut = valued_threshold(z @ slopes, stake)
    if np.isfinite(cut):
        slopes = _refined(z, stake, np.append(-cut, slopes), ridge, sample.signs)
        cut = valued_threshold(z @ slopes, stake)
    if np.isinf(cut):
        return better_for_all(z, stake, ONE_ARM)
    score = z @ slopes
    cut = _toward_even_split(cut, score, benefit, sample)
    centred = score - np.average(score, weights=sample.weights)
    scale = float(abs(centred @ stake) / (centred**2 @ sample.weights)) or 1.0
    return Hyperplane(-cut * scale, slopes * scale)


def valued_threshold(score: Floats, stake: Floats) -> float:
    """The cut with the best estimated value; infinite if it gains next to nothing over one arm for all."""
    cut = best_threshold(score, stake)
    gain = float(stake[score > cut].sum()) - max(float(stake.sum()), 0)
    return cut if gain > _LEAST_STAKE * np.abs(stake).sum() else np.inf


def _refined(z: Floats, stake: Floats, start: Floats, ridge: Floats, signs: Floats) -> Floats:
    """Two moments describe a curved class poorly, so climb from MiLD's boundary on the smoothed value.

    The climb is meant to stop early. Every step improves on the start, so there is no convergence to wait for.
    """
    x, stake, penalty = with_intercept(z), stake / np.abs(stake).mean(), np.append(0.0, ridge)

    def loss(beta: Floats) -> tuple[float, Floats]:
        treated = expit(x @ beta)
        gradient = penalty * beta - (stake * treated * (1 - treated)) @ x
        return float(penalty @ beta**2 / 2 - stake @ treated), gradient

    bounds = (
        [(0 if sign > 0 else None, 0 if sign < 0 else None) for sign in (0, *signs)] if signs.any() else None
    )
    start = start / ((x @ start).std() * _SOFTNESS)
    found = minimize(
        loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": _MOST_REFINEMENTS}
    )
    return np.asarray(found.x[1:])


def _toward_even_split(cut: float, score: Floats, benefit: Floats, sample: BenefitSample) -> float:
    """Where each arm clearly suits some patients, move toward an even split as far as the data cannot object.

    The first stage shrinks the benefit's variation more than a clear average, which pushes the best cut outward.
    What the patients moved may lose is set by the standard error, so the pull fades as the trial grows.
    """
    stake = benefit * sample.weights
    minority = min(stake[stake > 0].sum(), -stake[stake < 0].sum()) / np.abs(stake).sum()
    pull = np.interp(minority, _MINORITY_STAKE, (0, 1)) * sample.varies**_CERTAINTY
    middle = np.mean(
        [
            sign * np.quantile(sign * score, 0.5, weights=sample.weights, method="inverted_cdf")
            for sign in (1, -1)
        ]
    )
    side = 1.0 if middle > cut else -1.0
    beyond = side * (score - cut)
    ahead, position = np.unique(beyond[beyond > 0], return_inverse=True)
    loss = np.cumsum(
        np.bincount(
            position, (side * stake - _LOSS_ALLOWED * sample.uncertainty * sample.weights)[beyond > 0]
        )
    )
    allowed = np.flatnonzero(((loss <= 0) & (ahead < pull * abs(middle - cut)))[:-1])
    return float(cut + side * (ahead[allowed[-1]] + ahead[allowed[-1] + 1]) / 2) if len(allowed) else cut
