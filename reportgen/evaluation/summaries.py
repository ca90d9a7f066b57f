"""What the fitted rules say: their equations, their stability, and whom they send where."""

from dataclasses import replace

import numpy as np

from reportgen.arrays import Bools, Floats, Ints
from reportgen.contracts.descriptives import Sample
from reportgen.contracts.findings import (
    Equation,
    OutOfFold,
    Policy,
    RecommendedGroup,
    RuleResult,
    Term,
    WorkedLine,
    WorkedPatient,
)
from reportgen.contracts.rule import SavedRule
from reportgen.contracts.study import Study
from reportgen.contracts.study_methods import RuleName
from reportgen.evaluation.folds import CrossValidation, unrobust_key, unrobust_names
from reportgen.evaluation.samples import describe_sample
from reportgen.evaluation.values import Yardstick, single_arm_label
from reportgen.rules.fit import Fit
from reportgen.rules.table import METHODS
from reportgen.rules.training import Training
from reportgen.weighting.propensity import LEAST_PROPENSITY


def summarise_rules(
    training: Training,
    fits: dict[RuleName, Fit],
    validation: CrossValidation,
    yardstick: Yardstick,
    leading: int,
) -> dict[RuleName, RuleResult]:
    cohort, primary = training.cohort, training.study.rules.primary
    advice = {name: fit.recommend(training.z) for name, fit in fits.items()}
    results = {}
    for name, fit in fits.items():
        rival = None if name == primary else validation.recommended[primary]
        policy = yardstick.policy(METHODS[name].label, validation.held_out(name), rival)
        results[name] = RuleResult(
            **dict(policy),
            equations=[]
            if fit.waves
            else _equations(training, fit, _fold_slopes(training, validation, name)),
            shares=(np.bincount(advice[name], minlength=cohort.n_arms) / len(cohort)).tolist(),
            changed_share=float(np.mean(advice[name] != leading)),
            single_arm=cohort.arm_labels[advice[name][0]] if np.ptp(advice[name]) == 0 else None,
            single_arm_folds=validation.one_arm_folds(name),
            guarantee=fit.guarantee,
            agreement={other: float(np.mean(advice[name] == advice[other])) for other in fits},
            notes=list(fit.notes),
        )
    return results


def single_arms(training: Training, validation: CrossValidation, yardstick: Yardstick) -> list[Policy]:
    """The primary rule's lead over a single arm is a gain like the verdict's, and has the same kind of interval."""
    primary, policies = validation.held_out(training.study.rules.primary), []
    for arm, label in enumerate(training.cohort.arm_labels):
        lead = yardstick.gain(replace(primary, comparator=np.eye(training.cohort.n_arms)[None, None, arm]))
        policy = yardstick.policy(single_arm_label(label), validation.everyone(arm), None)
        policies.append(policy.model_copy(update={"primary_lead": lead}))
    return policies


def unrobust(study: Study, validation: CrossValidation, yardstick: Yardstick) -> list[Policy]:
    primary = validation.recommended[study.rules.primary]
    return [
        yardstick.policy(unrobust_key(METHODS[name].label), validation.held_out(unrobust_key(name)), primary)
        for name in unrobust_names(study)
    ]


def _fold_slopes(training: Training, validation: CrossValidation, name: RuleName) -> Floats:
    """(folds that tailored, arms - 1, p), on the final rule's columns. A column that a fold lacked is zero."""
    where = {(c.covariate, c.levels[:1]): index for index, c in enumerate(training.encoder.columns)}
    tailored = [result for result in validation.results if name not in result.one_arm]
    slopes = np.zeros((len(tailored), training.cohort.n_arms - 1, len(where)))
    for fold, result in enumerate(tailored):
        for column, own in zip(result.columns, result.slopes[name].T, strict=True):
            if (key := (column.covariate, column.levels[:1])) in where:
                slopes[fold, :, where[key]] = own
    return slopes


def _equations(training: Training, fit: Fit, fold_slopes: Floats) -> list[Equation]:
    encoder, labels, equations = training.encoder, training.encoder.labels, []
    for index, (intercept, slopes) in enumerate(zip(fit.intercepts, fit.slopes, strict=True)):
        lengths = np.linalg.norm(fold_slopes[:, index], axis=1, keepdims=True)
        resampled = fold_slopes[:, index] / np.where(lengths > 0, lengths, 1)
        spreads = np.quantile(resampled, [0.1, 0.5, 0.9], axis=0).T.tolist() if len(resampled) else None
        terms = []
        for position in encoder.display_order:
            covariate = encoder.columns[position].covariate
            spec, slope = encoder.specs[covariate], slopes[position]
            same_sign = np.sign(resampled[:, position]) == np.sign(slope)
            terms.append(
                Term(
                    covariate=spec.name,
                    label=labels[position],
                    unit=spec.unit,
                    reference=spec.levels[encoder.references[covariate]] if spec.levels else None,
                    original=slope / encoder.scale[position],
                    standardised=slope,
                    resampled=tuple(spreads[position]) if spreads else None,
                    same_sign=float(same_sign.mean()) if spreads and slope else None,
                )
            )
        equations.append(
            Equation(
                arm=training.cohort.arm_labels[index + 1],
                intercept=intercept - (slopes / encoder.scale) @ encoder.centre,
                standardised_intercept=intercept,
                terms=terms,
            )
        )
    return equations


def worked_patient(rule: SavedRule) -> WorkedPatient | None:
    """None for a rule that cannot be worked by hand."""
    if rule.scores[0].waves:
        return None
    lines = []
    for covariate in rule.covariates:
        entries = [score.coefficients[covariate.name] for score in rule.scores]
        if isinstance(covariate.fill, str):
            points = [entry[covariate.fill] for entry in entries if isinstance(entry, dict)]
        else:
            value = np.log(covariate.fill) if covariate.transform == "log" else covariate.fill
            points = [float(entry * value) for entry in entries if not isinstance(entry, dict)]
        lines.append(WorkedLine(label=covariate.label, value=covariate.fill, points=points))
    intercepts = [score.intercept for score in rule.scores]
    scores = np.sum([intercepts, *(line.points for line in lines)], axis=0).tolist()
    recommended = rule.arms[int(np.argmax([0.0, *scores]))]
    return WorkedPatient(lines=lines, intercepts=intercepts, scores=scores, recommended=recommended)


def commonest_advice(recommended: Ints, n_arms: int) -> Ints:
    """Each patient's commonest recommendation over the repeats. The first repeat breaks a tie."""
    votes = [(recommended == arm).sum(axis=0) + (recommended[0] == arm) / 2 for arm in range(n_arms)]
    return np.asarray(np.argmax(votes, axis=0))


def out_of_fold(training: Training, validation: CrossValidation, yardstick: Yardstick) -> OutOfFold:
    """Of the primary rule or, if that sends everyone to one arm, of the first rule that does not."""
    cohort, names = training.cohort, training.study.rule_names
    each = {name: commonest_advice(validation.recommended[name], cohort.n_arms) for name in names}
    name = next((name for name in names if np.ptp(each[name])), names[0])
    advice = each[name]
    # Unweighted, accordance would mostly mean being recommended the larger arm, and so reflect prognosis.
    weights = 1 / np.maximum(yardstick.propensity[np.arange(len(cohort)), cohort.arm], LEAST_PROPENSITY)

    def sample(label: str, rows: Bools) -> Sample:
        return describe_sample(label, cohort, rows, training.outcome, weights)

    return OutOfFold(
        rule=name,
        accordance=[
            sample("Received the arm recommended", advice == cohort.arm),
            sample("Received another arm", advice != cohort.arm),
        ],
        groups=[
            RecommendedGroup(
                recommended=cohort.arm_labels[recommended],
                n=int(np.sum(advice == recommended)),
                by_arm=[
                    sample(label, (advice == recommended) & (cohort.arm == arm))
                    for arm, label in enumerate(cohort.arm_labels)
                ],
            )
            for recommended in np.unique(advice)
        ],
    )
