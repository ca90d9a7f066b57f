"""The first stage of the tuned rules: the study's initial estimate, stacked with two shrunken regressions."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from reportgen.arrays import Floats
from reportgen.contracts.cohort import Cohort
from reportgen.initial.basis import Basis, basis_for
from reportgen.initial.modifiers import ModifierFit, fit_modifiers
from reportgen.numerics.newton import UnsolvedError
from reportgen.numerics.regression import normal_likelihood
from reportgen.outcomes import Outcome
from reportgen.scores.doubly_robust import Scores

_PRIOR_WEIGHTS = np.array([0.55, 0.1, 0.35])  # the regression, the additive fit, the initial estimate
_PRIOR_SPREAD = 0.2
# The initial estimate's variation is kept in proportion to this power of the chance that any is real.
_DOUBT = 0.3


@dataclass(frozen=True)
class Stack:
    benefits: Floats  # (trial then target rows, arms) over control, with higher better
    varies: float  # the posterior chance that anything modifies the effect
    relevance: Floats  # (columns,) the posterior chance that each one does


def stacked(x: Floats, cohort: Cohort, outcome: Outcome, scores: Scores, initial: Floats) -> Stack:
    """`x` and `initial` hold the trial's rows and then the target's."""
    n, propensity = len(cohort), scores.chances
    basis = basis_for(x, n, scores.benefits)
    contrasts = ((cohort.arm[:, None] == np.arange(cohort.n_arms)) - propensity)[:, 1:]
    noise = float((scores.pseudo - scores.means[np.arange(n), cohort.arm]).std())
    noise = max(noise, float(scores.pseudo.std()) / 100) or 1.0
    residual = (scores.pseudo - (scores.means * propensity).sum(axis=1)) / noise

    # On the outcome's own scale, so it holds where hazards or odds are not proportional.
    additive = fit_modifiers(basis, contrasts, lambda design: normal_likelihood(design, residual), False)
    regression, regressed = additive, noise * additive.effects
    if outcome.information(cohort)[0] > 1 and (
        found := _regression(basis, contrasts, cohort, outcome, noise)
    ):
        regression = found
        effects = np.column_stack([np.zeros(len(x)), regression.effects])
        usual = np.vstack([propensity, np.tile(propensity.mean(axis=0), (len(x) - n, 1))])
        predictors = (regression.prognosis - (usual * effects).sum(axis=1))[:, None] + effects
        means = outcome.sign * outcome.means_at(
            predictors, predictors[np.arange(n), cohort.arm], cohort, noise
        )
        regressed = means[:, 1:] - means[:, :1]

    learners = np.stack([regressed, noise * additive.effects, initial[:, 1:] - initial[:, :1]])
    levels = learners[:, :n].mean(axis=1, keepdims=True)
    optimism = np.array([regression.degrees_of_freedom, additive.degrees_of_freedom, 0]) - contrasts.shape[1]
    weights = _weights(
        ((learners - levels)[:, :n] * contrasts).sum(axis=2) / noise,
        residual - contrasts @ levels.mean(axis=(0, 1)) / noise,
        np.maximum(optimism, 0),
    )
    learners[2] = levels[2] + (learners[2] - levels[2]) * regression.varies**_DOUBT
    benefits = np.column_stack([np.zeros(len(x)), np.tensordot(weights, learners, 1)])
    return Stack(benefits, regression.varies, (regression.relevance + additive.relevance) / 2)


def _regression(
    basis: Basis, contrasts: Floats, cohort: Cohort, outcome: Outcome, noise: float
) -> ModifierFit | None:
    """The outcome's usual regression. None if it does not settle, and the additive fit then takes its place."""
    try:
        return fit_modifiers(basis, contrasts, lambda design: outcome.likelihood(design, cohort, noise), True)
    except UnsolvedError:
        return None


def _weights(predicted: Floats, residual: Floats, optimism: Floats) -> Floats:
    """Non-negative least squares on the R-learner's loss, drawn toward the prior weights.

    A model fitted to these very patients agrees with their noise by its degrees of freedom, which is taken off.
    """
    information = predicted @ predicted.T + np.eye(len(predicted)) / _PRIOR_SPREAD**2
    moment = predicted @ residual - optimism + _PRIOR_WEIGHTS / _PRIOR_SPREAD**2
    root = np.linalg.cholesky(information)
    weights = nnls(root.T, np.linalg.solve(root, moment))[0]
    return np.asarray(weights / weights.sum()) if weights.any() else _PRIOR_WEIGHTS
