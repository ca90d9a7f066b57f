"""The scores that policies are judged by. Every model is cross-fitted, and no chance is floored."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from reportgen.arrays import Floats, Ints
from reportgen.contracts.cohort import Cohort
from reportgen.estimability import LEAST_FOLLOWED, round_down
from reportgen.numerics.terms import Dictionary, Regression, select_terms
from reportgen.scores.censoring import FollowUp
from reportgen.scores.design import Design
from reportgen.scores.doubly_robust import Scores, held_out_means
from reportgen.scores.models import OutcomeModels

MATERIAL_SHARE = 0.05
LEAST_CHANCE = 0.01
_TINY = float(np.finfo(np.float32).tiny)  # only keeps 0 / 0 out of the sums


@dataclass(frozen=True)
class Support:
    """Whether weights can stand in for what was not seen."""

    obstacle: str | None = None  # why no interval is valid
    unfollowed_share: float | None = None  # of patients, whose chance of reaching the horizon is too small
    horizon: float | None = None  # one that would do


def held_out_scores(
    cohort: Cohort, design: Design, models: OutcomeModels, follow_up: FollowUp | None
) -> Scores:
    """`models` are of the usable patients, and their last `others` are the rest of the cohort."""
    usable, n_usable = design.usable, len(models.cohort)
    order = np.argsort(~usable, kind="stable")
    rows = np.append(np.arange(n_usable), np.arange(len(models.x) - (len(cohort) - n_usable), len(models.x)))
    pseudo, followed = models.uncensored(follow_up, _TINY)
    chances, x = np.maximum(design.chances, _TINY), models.x[rows]
    if design.is_modelled:
        x = _flexible(x, chances[order], pseudo, models.cohort)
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


def _flexible(x: Floats, chances: Floats, pseudo: Floats, patients: Cohort) -> Floats:
    """Where weights are modelled, the outcome's regression is the second line of defence, so it gets curves too."""
    log_odds = logit(np.clip(chances, 1e-4, 1 - 1e-4))
    dictionary = Dictionary.of(np.hstack([x, log_odds.round(9)]))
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
