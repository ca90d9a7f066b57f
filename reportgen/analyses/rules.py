"""What the fitted rules say: their equations, their stability, and whom they send where."""

import numpy as np

from reportgen.analyses.values import rule_performance
from reportgen.contracts.catalogue import catalogue
from reportgen.contracts.findings import Equation, RuleResult, Term, WorkedLine, WorkedPatient
from reportgen.learning.populations import trial_population
from reportgen.learning.training import Fitted, TrainingSet
from reportgen.policies.linear import LinearScore
from reportgen.policies.policy import Policy
from reportgen.trial import Trial
from reportgen.validation import CrossValidation


def summarise_rules(
    trial: Trial, fits: dict[str, Fitted], validation: CrossValidation, leading: int
) -> dict[str, RuleResult]:
    cohort, features = trial.cohort, trial_population(trial.training).features
    primary = validation.recommendations(trial.study.rules.primary)
    arms = {name: fitted.policy.choose(features) for name, fitted in fits.items()}
    results = {}
    for name, fitted in fits.items():
        policy, learner = fitted.policy, catalogue()[name]
        rival = None if name == trial.study.rules.primary else primary
        performance = rule_performance(
            learner.label, trial.evaluator, validation.recommendations(name), rival
        )
        tailored = [held_out.policy for held_out in validation.of(name) if held_out.tailored]
        results[name] = RuleResult(
            **dict(performance),
            description=learner.description,
            kind=policy.kind,
            equations=_equations(trial.training, policy, tailored),
            shares=(np.bincount(arms[name], minlength=cohort.n_arms) / len(cohort)).tolist(),
            changed_share=float(np.mean(arms[name] != leading)),
            single_arm=cohort.arm_labels[arms[name][0]] if np.ptp(arms[name]) == 0 else None,
            single_arm_folds=len(validation.results) - len(tailored),
            lottery_share=policy.lottery
            and np.mean(policy.lottery.entrants(policy.score_matrix(features)[:, 1])),
            guarantee=fitted.guarantee,
            agreement={other: float(np.mean(arms[name] == arms[other])) for other in fits},
            notes=list(fitted.notes),
        )
    return results


def linear_scores(policy: Policy) -> list[LinearScore]:
    """Empty unless the policy is linear."""
    return [score for score in policy.scores if isinstance(score, LinearScore) and policy.kind == "linear"]


def _equations(training: TrainingSet, policy: Policy, of_folds: list[Policy]) -> list[Equation]:
    encoder, labels, equations = training.encoder, training.encoder.labels, []
    fold_scores = [scores for scores in map(linear_scores, of_folds) if scores]
    for index, score in enumerate(linear_scores(policy)):
        slopes = training.units.standardised_slopes(score)
        resampled = np.array([training.units.standardised_slopes(scores[index]) for scores in fold_scores])
        spreads = None
        if len(resampled):
            lengths = np.linalg.norm(resampled, axis=1, keepdims=True)
            spreads = np.quantile(
                resampled / np.where(lengths > 0, lengths, 1), [0.1, 0.5, 0.9], axis=0
            ).T.tolist()
        terms = []
        for position in encoder.display_order:
            covariate = encoder.columns[position].covariate
            spec, slope = encoder.specs[covariate], slopes[position]
            terms.append(
                Term(
                    covariate=spec.name,
                    label=labels[position],
                    unit=spec.unit,
                    reference=spec.levels[encoder.references[covariate]] if spec.levels else None,
                    original=slope / encoder.scale[position],
                    standardised=slope,
                    resampled=tuple(spreads[position]) if spreads else None,
                    same_sign=np.mean(np.sign(resampled[:, position]) == np.sign(slope))
                    if spreads and slope
                    else None,
                )
            )
        at_means = score.intercept + (slopes / encoder.scale) @ encoder.centre
        equations.append(
            Equation(arm=score.arm, intercept=score.intercept, standardised_intercept=at_means, terms=terms)
        )
    return equations


def worked_patient(policy: Policy) -> WorkedPatient | None:
    """None for a rule that is not a sum that can be worked by hand."""
    if not (scores := linear_scores(policy)) or policy.lottery:
        return None
    lines = []
    for covariate in policy.covariates:
        entries = [score.coefficients[covariate.name] for score in scores]
        if isinstance(covariate.fill, str):
            points = [entry[covariate.fill] for entry in entries if isinstance(entry, dict)]
        else:
            value = float(covariate.transformed(np.array([covariate.fill]))[0])
            points = [entry * value for entry in entries if not isinstance(entry, dict)]
        lines.append(WorkedLine(label=covariate.label, value=covariate.fill, points=points))
    intercepts = [score.intercept for score in scores]
    totals = np.sum([intercepts, *(line.points for line in lines)], axis=0).tolist()
    recommended = policy.arms[int(np.argmax([0.0, *totals]))]
    return WorkedPatient(lines=lines, intercepts=intercepts, scores=totals, recommended=recommended)
