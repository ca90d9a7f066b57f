"""The steps that all MiLD rules share: from estimated benefits to two classes, and from pairs to several arms."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from reportgen.arrays import Floats
from reportgen.contracts.findings import Guarantee
from reportgen.learning.training import Fitted, TrainingSet
from reportgen.numerics.minimax import Moments, weighted_moments
from reportgen.numerics.threshold import best_threshold

LEAST_IN_CLASS = 5


@dataclass(frozen=True)
class Hyperplane:
    """Between two arms, on some columns. Its positive side gets the later arm."""

    intercept: float
    slopes: Floats  # (columns,)
    note: str | None = None
    guarantee: Guarantee | None = None

    def score(self, z: Floats) -> Floats:
        return np.asarray(self.intercept + z @ self.slopes)


def class_moments(z: Floats, benefit: Floats, weights: Floats) -> tuple[Moments, Moments] | None:
    """Of those who benefit, then of the others. None if either class is too small for moments."""
    sides = [(benefit > 0) & (weights > 0), (benefit < 0) & (weights > 0)]
    if not z.shape[1] or min(side.sum() for side in sides) < LEAST_IN_CLASS:
        return None
    return weighted_moments(z[sides[0]], weights[sides[0]]), weighted_moments(z[sides[1]], weights[sides[1]])


def better_for_all(z: Floats, benefit: Floats, note: str) -> Hyperplane:
    return Hyperplane(1.0 if benefit.sum() > 0 else -1.0, np.zeros(z.shape[1]), note)


def slope_signs(training: TrainingSet) -> Floats:
    """(p,) 1 or −1 where the study constrains a slope's sign, and 0 elsewhere."""
    encoder, signs = training.encoder, training.settings.signs
    named = [signs.get(encoder.specs[column.covariate].name) for column in encoder.columns]
    return np.array([{"positive": 1.0, "negative": -1.0, None: 0.0}[sign] for sign in named])


def cap_price(benefit: Floats, cap: float) -> float:
    """The benefit that only `cap` of the patients exceed; zero if the cap has room for all who benefit."""
    return max(float(np.quantile(benefit, 1 - cap)), 0.0) if cap < 1 else 0.0


def between_two_arms(
    training: TrainingSet, z: Floats, means: Floats, separate: Callable[[Floats], Hyperplane]
) -> Hyperplane:
    """From each arm's estimated means. `separate` is given the benefits, and uses those at the rows `z`."""
    benefit = means[:, 1] - means[:, 0] - training.burden[1]
    intended = benefit[-(len(training.target_rows) or len(z)) :]
    if not (price := cap_price(intended, training.settings.max_share)):
        return separate(benefit)
    # The direction is the one that best finds those who will fit under the cap. The cap itself comes later.
    plane = separate(benefit - price)
    if not plane.slopes.any():
        # Those who gain most may all be tied at the price. A lower one still tells them from the others.
        plane = separate(benefit - (price + np.minimum(intended, price).mean()) / 2)
    score = plane.score(z)
    reach = float(np.ptp(score)) or 1.0
    cut = np.clip(best_threshold(score, benefit[: len(z)]), score.min() - reach, score.max() + reach)
    return replace(plane, intercept=plane.intercept - cut, guarantee=None)


def from_pairs(
    training: TrainingSet,
    z: Floats,
    means: Floats,
    separate: Callable[[Floats], Hyperplane],
    scale: Floats | float = 1.0,
) -> Fitted:
    """A linear rule for any number of arms. `z` is the training set's columns divided by `scale`.

    With several arms, each pair's score is put in the outcome's units, and an arm's score is its average lead
    over the arms. That is the nearest set of scores that rank the arms consistently.
    """
    n_arms = training.cohort.n_arms
    if n_arms == 2:
        return as_fitted(training, between_two_arms(training, z, means, separate), scale)
    means, leads = means - training.burden, np.zeros((n_arms, z.shape[1] + 1))
    for first, second in combinations(range(n_arms), 2):
        benefit = means[:, second] - means[:, first]
        plane = separate(benefit)
        score = plane.score(z)
        in_units = max(float(score @ benefit[: len(z)]), 0.0) / (score @ score)
        lead = np.append(plane.intercept, plane.slopes) * in_units
        leads[second] += lead / n_arms
        leads[first] -= lead / n_arms
    against_control = leads[1:] - leads[0]
    return training.linear(against_control[:, 0], against_control[:, 1:] / scale)


def as_fitted(training: TrainingSet, plane: Hyperplane, scale: Floats | float = 1.0) -> Fitted:
    policy = training.linear(plane.intercept, plane.slopes / scale).policy
    return Fitted(policy, (plane.note,) if plane.note else (), plane.guarantee)
