"""The first stage of the tuned rules: the study's initial estimate, stacked with three Bayesian models."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls
from scipy.special import softmax

from reportgen.arrays import Floats
from reportgen.contracts.cohort import Cohort
from reportgen.initial.basis import Basis, basis_for
from reportgen.initial.modifiers import ModifierFit, fit_modifiers
from reportgen.initial.subgroups import SubgroupFit, fit_subgroups
from reportgen.numerics.newton import UnsolvedError
from reportgen.numerics.regression import normal_likelihood
from reportgen.outcomes import Outcome
from reportgen.scores.doubly_robust import Scores

# The prior chances of a constant effect, of the regression's modifiers, and of a subgroup.
_KINDS = np.array([0.35, 0.55, 0.1])
# The average effect's prior: spreads on the regression's scale, then their weights with and without modifiers.
# Where the effect varies it tends to vary about zero, but a large average must stay possible. A constant effect
# near zero gets no weight, since every rule is then as good as any other.
_AVERAGE_SPREADS = np.array([0.1, 0.9])
_AVERAGE_IF_VARYING = np.array([0.87, 0.13])
_AVERAGE_IF_CONSTANT = np.array([0.0, 1.0])
_LEEWAY = 2.0  # standard errors by which the regression's average may differ from the additive fit's
_ADDITIVE_WEIGHT = 0.05  # beside the regression, before the data move it
_INITIAL_WEIGHT = (0.1, 0.35)  # where the effect is straight, and where it is curved
_PRIOR_SPREAD = 0.2  # of the stack's weights


@dataclass(frozen=True)
class Stack:
    benefits: Floats  # (trial then target rows, arms) over control, with higher better
    varies: float  # the posterior chance that anything modifies the effect
    relevance: Floats  # (columns,) the posterior chance that each one does


def stacked(x: Floats, cohort: Cohort, outcome: Outcome, scores: Scores, initial: Floats) -> Stack:
    """`x` and `initial` hold the trial's rows and then the target's."""
    n, propensity = len(cohort), scores.chances
    noise = max(float(scores.residuals.std()), float(scores.pseudo.std()) / 100) or 1.0
    basis = basis_for(x, n, scores.benefits, (scores.pseudo - scores.pseudo.mean()) / noise)
    contrasts = ((cohort.arm[:, None] == np.arange(cohort.n_arms)) - propensity)[:, 1:]
    usual = np.vstack([propensity, np.tile(propensity.mean(axis=0), (len(x) - n, 1))])

    def means(fit: ModifierFit, effects: Floats) -> Floats:
        """(rows, arms) on the outcome's own scale, from the regression's."""
        effects = np.column_stack([np.zeros(len(x)), effects])
        predictors = (fit.prognosis - (usual * effects).sum(axis=1))[:, None] + effects
        return outcome.sign * outcome.means_at(predictors, predictors[scores.received], cohort, noise)

    regression = _regression(basis, contrasts, cohort, outcome, noise)
    expected = scores.means
    if regression:
        expected = (expected + means(regression, regression.average + regression.effects)[:n]) / 2
    residual = (scores.pseudo - (expected * propensity).sum(axis=1)) / noise
    residual -= residual.mean()

    # These two are on the outcome's own scale, so they hold where hazards or odds are not proportional.
    additive = fit_modifiers(basis, contrasts, lambda design: normal_likelihood(design, residual), False)
    subgroups = fit_subgroups(x, contrasts, residual, basis.chances)
    leading = regression or additive
    varies, of_subgroup, kept = _weighed(leading, subgroups)

    level = noise * kept * additive.average
    regressed = level + noise * varies * additive.effects
    if regression:
        by_arm = means(regression, kept * regression.average + varies * regression.effects)
        regressed = by_arm[:, 1:] - by_arm[:, :1]
        # The regression's average is the more precise, but only the additive fit's is free of a model.
        error = _LEEWAY * noise * np.sqrt(additive.average_variance)
        level = np.clip(regressed[:n].mean(axis=0), level - error, level + error)

    others = np.stack([noise * additive.effects, noise * subgroups.effects, initial[:, 1:] - initial[:, :1]])
    learners = np.concatenate([regressed[None], varies * others])
    learners -= learners[:, :n].mean(axis=1, keepdims=True)
    of_initial = float(np.interp(leading.curved, (0, 1), _INITIAL_WEIGHT))
    smooth = (1 - of_subgroup) * (1 - of_initial)
    prior = [
        smooth * (1 - _ADDITIVE_WEIGHT),
        smooth * _ADDITIVE_WEIGHT,
        of_subgroup * (1 - of_initial),
        of_initial,
    ]
    weights = _weights(
        (learners[:, :n] * contrasts).sum(axis=2) / noise,
        residual - contrasts @ additive.average,
        varies * np.array([*(fit.degrees_of_freedom for fit in (leading, additive, subgroups)), 0]),
        np.array(prior),
    )
    benefits = np.column_stack([np.zeros(len(x)), level + np.tensordot(weights, learners, 1)])
    in_regressions = (leading.relevance + additive.relevance) / 2
    relevance = (1 - of_subgroup) * in_regressions + of_subgroup * subgroups.relevance
    return Stack(benefits, varies, varies * relevance)


def _weighed(fit: ModifierFit, subgroups: SubgroupFit) -> tuple[float, float, float]:
    """The chance that the effect varies; if so, that it is by a subgroup; and the share of its average to keep."""
    variance = _AVERAGE_SPREADS[:, None] ** 2 + fit.average_variance
    of_average = -(fit.average**2 / variance + np.log(variance)).sum(axis=1) / 2
    of_kind = np.array([0.0, fit.log_evidence, subgroups.log_evidence])
    prior = _KINDS[:, None] * [_AVERAGE_IF_CONSTANT, _AVERAGE_IF_VARYING, _AVERAGE_IF_VARYING]
    log_evidence = of_kind[:, None] + of_average
    posterior = softmax(log_evidence + np.log(prior + 1e-300))
    kept = posterior.sum(axis=0) @ (_AVERAGE_SPREADS[:, None] ** 2 / variance).mean(axis=1)
    of_subgroup = softmax(of_kind[1:] + np.log(_KINDS[1:]))[1]
    return float(posterior[1:].sum()), float(of_subgroup), float(kept)


def _regression(
    basis: Basis, contrasts: Floats, cohort: Cohort, outcome: Outcome, noise: float
) -> ModifierFit | None:
    """The outcome's usual regression. None if it does not settle, and the additive fit then takes its place."""
    if outcome.information(cohort)[0] < 2:
        return None
    try:
        return fit_modifiers(basis, contrasts, lambda design: outcome.likelihood(design, cohort, noise), True)
    except UnsolvedError:
        return None


def _weights(predicted: Floats, residual: Floats, optimism: Floats, prior: Floats) -> Floats:
    """Non-negative least squares on the R-learner's loss, drawn toward the prior weights.

    A model fitted to these very patients agrees with their noise by its degrees of freedom, which is taken off.
    """
    information = predicted @ predicted.T + np.eye(len(predicted)) / _PRIOR_SPREAD**2
    moment = predicted @ residual - optimism + prior / _PRIOR_SPREAD**2
    root = np.linalg.cholesky(information)
    weights = nnls(root.T, np.linalg.solve(root, moment))[0]
    return np.asarray(weights / weights.sum()) if weights.any() else prior
