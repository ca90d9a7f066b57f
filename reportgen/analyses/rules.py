"""What the fitted rules say: their equations, their stability, and whom they send where."""

import numpy as np

from reportgen.analyses.origin import describe_stated
from reportgen.analyses.planning import planned_sizes
from reportgen.analyses.values import rule_performance
from reportgen.analyses.wording import wording
from reportgen.contracts.catalogue import catalogue
from reportgen.contracts.cohort import Stated
from reportgen.contracts.findings import Equation, RuleResult, Term, WorkedLine, WorkedPatient
from reportgen.learning.populations import trial_population
from reportgen.learning.training import Fitted, TrainingSet
from reportgen.policies.features import Features
from reportgen.policies.linear import LinearScore
from reportgen.policies.policy import Policy
from reportgen.trial import Trial
from reportgen.validation import CrossValidation

_CONDITIONS = "Conditions that were stated in advance. Nothing about them was learned from these patients."
_FROZEN = "A rule that another study saved. It was applied as it stands, and neither refitted nor rescaled."


def summarise_rules(
    trial: Trial, fits: dict[str, Fitted], validation: CrossValidation, leading: int
) -> dict[str, RuleResult]:
    cohort, rules = trial.cohort, trial.study.rules
    primary, fixed = validation.recommendations(rules.primary), validation.fixed
    features = {name: _features(trial, name) for name in fits}
    arms = {
        name: fixed[name].recommended.arms[0] if name in fixed else fitted.policy.choose(features[name])
        for name, fitted in fits.items()
    }
    results = {}
    for name, fitted in fits.items():
        policy, held_out, own = fitted.policy, validation.recommendations(name), features[name]
        rival = None if name == rules.primary else primary
        tailored = [fold.policy for fold in validation.of(name) if fold.tailored]
        if name in fixed:
            description = _CONDITIONS if policy.kind == "conditions" else _FROZEN
            equations = _stated_equations(cohort.stated[name], own, cohort.arm_labels)
            frozen = held_out.arms if held_out.tailored_share else None
        else:
            description = catalogue()[name].description
            equations = _equations(trial.training, policy, tailored)
            frozen = arms[name][None] if policy.tailors(own) else None
        weights = held_out.stand_in
        sent = np.unique(arms[name] if weights is None else arms[name][weights > 0])
        results[name] = RuleResult(
            **dict(rule_performance(rules.label(name), trial.evaluator, held_out, rival)),
            description=description,
            kind=policy.kind,
            equations=equations,
            shares=(np.bincount(arms[name], weights, cohort.n_arms) / len(cohort)).tolist(),
            changed_share=float(np.average(arms[name] != leading, weights=weights)),
            single_arm=cohort.arm_labels[sent[0]] if len(sent) == 1 else None,
            single_arm_folds=0 if name in fixed else len(validation.results) - len(tailored),
            lottery_share=policy.lottery and np.mean(policy.lottery.entrants(policy.score_matrix(own)[:, 1])),
            guarantee=fitted.guarantee,
            wording=wording(policy, own),
            stated=describe_stated(trial, name, fixed[name]) if name in fixed else None,
            confirmation=planned_sizes(trial, held_out, frozen),
            agreement={other: float(np.mean(arms[name] == arms[other])) for other in fits},
            notes=list(fitted.notes),
        )
    return results


def _features(trial: Trial, name: str) -> Features:
    if stated := trial.cohort.stated.get(name):
        return stated.rule.features(stated.patients)
    return trial_population(trial.training).features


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


def _stated_equations(stated: Stated, features: Features, labels: tuple[str, ...]) -> list[Equation]:
    """Against this study's control, and standardised among its patients. A factor's first level is its reference."""
    if not (scores := linear_scores(stated.rule)):
        return []
    by_arm = np.zeros((len(labels), 1 + features.plain.shape[1]))
    by_arm[list(stated.arms[1:])] = [
        np.append(own.intercept, own.slopes(features.covariates)) for own in scores
    ]
    means, spreads, equations = features.plain.mean(axis=0), features.plain.std(axis=0), []
    for label, row in zip(labels[1:], by_arm[1:] - by_arm[0], strict=True):
        intercept, slopes, terms, start = row[0], row[1:], [], 0
        for own in features.covariates:
            base = slopes[start] if own.levels else 0.0
            intercept += base
            names = [f"{own.label}: {level}" for level in own.levels] if own.levels else [own.term]
            for position, name in list(enumerate(names, start))[bool(own.levels) :]:
                slope = slopes[position] - base
                terms.append(
                    Term(
                        covariate=own.name,
                        label=name,
                        unit=own.unit,
                        reference=own.levels[0] if own.levels else None,
                        original=slope,
                        standardised=slope * spreads[position],
                    )
                )
            start += len(names)
        at_means = row[0] + slopes @ means
        equations.append(
            Equation(arm=label, intercept=intercept, standardised_intercept=at_means, terms=terms)
        )
    return equations


def worked_patient(policy: Policy, arms: tuple[str, ...]) -> WorkedPatient | None:
    """None for a rule that is not a sum that can be worked by hand, against the first of `arms`."""
    if not (scores := linear_scores(policy)) or policy.lottery or tuple(policy.arms) != arms:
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
