"""The scores that policies are judged by. Every model is cross-fitted, and no chance is floored."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.contracts.cohort import Cohort
from reportgen.estimability import LEAST_FOLLOWED, round_down
from reportgen.numerics.terms import Dictionary, Regression, select_terms
from reportgen.scores.censoring import FollowUp, large_groups
from reportgen.scores.design import Design
from reportgen.scores.doubly_robust import Scores, held_out_means
from reportgen.scores.models import OutcomeModels

MATERIAL_SHARE = 0.05
LEAST_CHANCE = 0.01
_MOST_PULL = 0.25  # of the outcome's range, by which one patient may move an arm's value
_TINY = float(np.finfo(np.float32).tiny)  # only keeps 0 / 0 out of the sums


@dataclass(frozen=True)
class Support:
    """Whether weights can stand in for what was not seen."""

    obstacle: str | None = None  # why no interval is valid
    unfollowed_share: float | None = None  # of patients, whose chance of reaching the horizon is too small
    horizon: float | None = None  # one that would do


def model_rows(design: Design, models: OutcomeModels) -> Ints:
    """(n,) each patient's row in the models, which hold the usable patients first, and the rest of the cohort last."""
    usable = design.usable
    return np.where(usable, np.cumsum(usable) - 1, len(models.x) - np.cumsum(~usable[::-1])[::-1])


def held_out_scores(
    cohort: Cohort, design: Design, models: OutcomeModels, follow_up: FollowUp | None
) -> Scores:
    usable = design.usable
    order = np.argsort(~usable, kind="stable")
    rows = model_rows(design, models)[order]
    pseudo, followed = models.uncensored(follow_up, _TINY)
    chances, x = np.maximum(design.chances, _TINY), np.hstack([models.x[rows], large_groups(cohort)[order]])
    if design.is_modelled:
        x = _flexible(x, pseudo, models.cohort)
    means = np.empty_like(chances)
    means[order] = held_out_means(
        x, models.cohort.arm, pseudo, models.forests.means[rows], models.cohort.cluster
    )
    if design.is_modelled:
        means = np.clip(means, *models.outcome.limits)
        # Each arm's weights are made to add up to the number of patients.
        received = cohort.arm[:, None] == np.arange(cohort.n_arms)
        chances = chances * ((design.weights * usable) @ (received / chances)) / len(cohort)

    own_pseudo, own_followed = means[np.arange(len(cohort)), cohort.arm], np.zeros(len(cohort))
    own_pseudo[usable], own_followed[usable] = pseudo, followed
    sign = models.outcome.sign
    return Scores(cohort.arm, sign * own_pseudo, sign * means, chances, usable, own_followed)


def _flexible(x: Floats, pseudo: Floats, patients: Cohort) -> Floats:
    """Where weights are modelled, the outcome's regression is the second line of defence, so it gets curves too.

    The modelled chances are no predictor here: cross-fitting moves each against the patient's own arm.
    """
    dictionary = Dictionary.of(x)
    n = len(patients)
    arms = 1.0 * (patients.arm[:, None] == np.arange(1, patients.n_arms))
    fitted: Ints = np.arange(n)
    regression = Regression(dictionary.take(fitted), pseudo, False, arms, np.ones(n), patients.cluster)
    return dictionary.design(select_terms(regression, fitted))


def support_for(design: Design, models: OutcomeModels, follow_up: FollowUp | None) -> Support:
    unfollowed = None
    if follow_up and models.grid:
        shares = (follow_up.on_grid < LEAST_FOLLOWED).mean(axis=0)
        unfollowed = float(shares[-1])
        if unfollowed > MATERIAL_SHARE:
            # Half the limit leaves room for the model to move when it is refitted to the shorter horizon.
            horizon = round_down(float(models.grid.edges[shares <= MATERIAL_SHARE / 2].max())) or None
            obstacle = (
                f"For {unfollowed:.0%} of patients, the chance of being followed to the horizon is under "
                f"{LEAST_FOLLOWED}, so no weighting can stand in for them."
            )
            return Support(obstacle, unfollowed, horizon)
    for chances, of_what in (
        (design.propensity, "receiving one of the arms"),
        (design.chances, "receiving one of the arms and having a known outcome"),
    ):
        least = min(LEAST_CHANCE, float(chances.mean(axis=0).min()) / 10)
        share = float(np.average(chances.min(axis=1) < least, weights=design.weights))
        if share > MATERIAL_SHARE:
            obstacle = (
                f"For {share:.0%} of patients, the chance of {of_what} is under {LEAST_CHANCE}, so the arms cannot "
                "be compared among patients like them."
            )
            return Support(obstacle, unfollowed)
    return Support(None, unfollowed)


def dominant_patient(scores: Scores, weights: Floats, observed: Floats) -> str | None:
    """Why no interval is valid, if one patient's weight has run away."""
    pull = np.abs(scores.values - np.median(scores.values, axis=0)).max(axis=1) * weights / weights.sum()
    if pull.max() <= _MOST_PULL * np.ptp(observed[scores.usable]) or not np.ptp(observed[scores.usable]):
        return None
    return "One patient's weight is so large that it would decide the result, so no interval is valid."
