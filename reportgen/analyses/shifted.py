"""The MiLD paper's shifted design: train on mostly healthier patients, and validate on mostly sicker ones."""

import numpy as np

from reportgen.analyses.values import mean_and_spread, single_arm_label
from reportgen.analyses.variants import unrobust_methods
from reportgen.contracts.findings import Shifted, ShiftedRow
from reportgen.contracts.study_methods import Shift
from reportgen.errors import NotEstimableError
from reportgen.estimability import LEAST_IN_ARM
from reportgen.execution import Execution
from reportgen.splits import shifted_splits
from reportgen.trial import Trial
from reportgen.validation import fit_splits, fixed_among, rule_methods


def shifted_validation(trial: Trial, shift: Shift, execution: Execution) -> Shifted:
    cohort, study, evaluator = trial.cohort, trial.study, trial.evaluator
    index = cohort.covariates.names.index(shift.covariate)
    values, median = cohort.covariates.values[:, index], trial.training.encoder.fill[index]
    healthier = values < median if shift.healthier == "below" else values > median
    sicker = ~healthier & ~np.isnan(values)
    splits = shifted_splits(
        np.flatnonzero(healthier), np.flatnonzero(sicker), shift.repeats, study.validation.seed
    )
    trained = [cohort.arm[split.train[trial.design.usable[split.train]]] for split in splits]
    if min(np.bincount(arms, minlength=cohort.n_arms).min() for arms in trained) < LEAST_IN_ARM / 2:
        raise NotEstimableError(
            f"validation.shift: only {healthier.sum()} of {len(cohort)} patients lie {shift.healthier} the median "
            f"of {shift.covariate}, which leaves too few in an arm to train on."
        )
    methods = {study.rules.label(name): method for name, method in rule_methods(trial).items()}
    methods |= unrobust_methods(study)
    judges = [evaluator] * (len(methods) + cohort.n_arms)
    for label, fixed in fixed_among(methods).items():
        judges[list(methods).index(label)] = evaluator.of(fixed.recommended)
    found = []
    for split, result in zip(
        splits, fit_splits(trial, methods, splits, execution, "Validating under shift"), strict=True
    ):
        arms = np.full((len(methods) + cohort.n_arms, len(cohort)), -1)
        arms[: len(methods), split.test] = [held_out.arms for held_out in result.values()]
        arms[len(methods) :, split.test] = np.arange(cohort.n_arms)[:, None]
        found.append([judge.weighted_values(own[None])[0] for judge, own in zip(judges, arms, strict=True)])
    rows = []
    for label, judge, own in zip(
        [*methods, *map(single_arm_label, cohort.arm_labels)], judges, np.transpose(found), strict=True
    ):
        mean, spread = (None, None) if judge.obstacle else mean_and_spread(own)
        rows.append(ShiftedRow(label=label, value=mean, split_sd=spread))
    return Shifted(
        covariate=cohort.covariates.specs[index].label,
        median=median,
        repeats=shift.repeats,
        n_training=len(splits[0].train),
        n_validation=len(splits[0].test),
        healthier_in_training=float(healthier[splits[0].train].mean()),
        healthier_in_validation=float(healthier[splits[0].test].mean()),
        rows=rows,
    )
