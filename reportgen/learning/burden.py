"""The burden of treatment: a least benefit worth treating for, and a cap on the share treated."""

from dataclasses import replace

import numpy as np

from reportgen.arrays import Floats
from reportgen.learning.populations import Population
from reportgen.learning.training import Fitted, TrainingSet
from reportgen.numerics.threshold import best_threshold
from reportgen.policies.lottery import Lottery, tickets

_TIED_WITHIN = 1e-9  # of the largest score: the same patients' scores can differ by rounding
_SPARE = 0.05  # of the cap, that may go unused before lots are drawn for it


def allow_for_burden(fitted: Fitted, training: TrainingSet) -> Fitted:
    """For a method whose scores know nothing of the burden. Only their thresholds move."""
    scores = fitted.policy.score_matrix(training.features)[:, 1:]
    if training.cohort.n_arms == 2:
        net = training.first_stage.means[: len(scores)] - training.burden
        cut = best_threshold(scores[:, 0], net[:, 1] - net[:, 0])
        return (
            training.one_arm(int(cut < 0))
            if np.isinf(cut)
            else replace(fitted, policy=fitted.policy.raised([cut]))
        )
    # One factor for all arms puts the burden in the scores' units, and keeps the arms' ranking.
    agreement = float(np.sum(scores * training.scores.benefits))
    if not agreement > 0:
        return training.one_arm(training.best_arm)
    return replace(fitted, policy=fitted.policy.raised(training.burden[1:] * np.sum(scores**2) / agreement))


def within_cap(fitted: Fitted, max_share: float, population: Population) -> Fitted:
    """Raise the threshold until at most `max_share` are treated. Patients tied there draw lots for the room left."""
    if max_share == 1:
        return fitted
    policy, shares = fitted.policy, population.weights / population.weights.sum()
    score = policy.score_matrix(population.features)[:, 1]
    first_left_out, tolerance = _first_beyond(score, shares, max_share), _TIED_WITHIN * np.abs(score).max()
    if first_left_out <= 0:
        return fitted
    above, tied = score > first_left_out + tolerance, np.abs(score - first_left_out) <= tolerance
    room = max_share - float(shares[above].sum())
    if room > _SPARE * max_share and shares[tied].min() <= room:
        chance = -_first_beyond(-tickets(population.features)[tied], shares[tied], room)
        lottery = Lottery(within=2 * tolerance, chance=chance)
        policy = policy.raised([first_left_out]).model_copy(update={"lottery": lottery})
    else:
        policy = policy.raised(
            [(score[above].min() + first_left_out) / 2 if above.any() else 2 * first_left_out]
        )
    return replace(fitted, policy=policy, guarantee=None)


def _first_beyond(score: Floats, shares: Floats, room: float) -> float:
    """The score of the first patient, from the highest down, for whom there is no room."""
    order = np.argsort(-score, kind="stable")
    position = np.searchsorted(np.cumsum(shares[order]), room * (1 + 1e-12), side="right")
    return float(score[order[min(int(position), len(order) - 1)]])
