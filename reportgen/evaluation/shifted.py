"""The MiLD paper's shifted design: train on mostly healthier patients, and validate on mostly sicker ones."""

from functools import partial

import numpy as np

from reportgen.contracts.findings import Shifted, ShiftedRow
from reportgen.contracts.study_methods import Shift
from reportgen.errors import NotEstimableError
from reportgen.estimability import LEAST_IN_ARM
from reportgen.evaluation.folds import fit_fold, unrobust_key, unrobust_names
from reportgen.evaluation.splits import shifted_splits
from reportgen.evaluation.values import Yardstick, mean_and_spread, single_arm_label
from reportgen.execution import Execution
from reportgen.rules.table import METHODS
from reportgen.rules.training import Training


def shifted_validation(
    training: Training, shift: Shift, yardstick: Yardstick, execution: Execution
) -> Shifted:
    cohort, study = training.cohort, training.study
    index = cohort.covariates.names.index(shift.covariate)
    values, median = cohort.covariates.values[:, index], training.encoder.fill[index]
    healthier = values < median if shift.healthier == "below" else values > median
    sicker = ~healthier & ~np.isnan(values)
    splits = shifted_splits(
        np.flatnonzero(healthier), np.flatnonzero(sicker), shift.repeats, study.validation.seed
    )
    if (
        min(np.bincount(cohort.arm[split.train], minlength=cohort.n_arms).min() for split in splits)
        < LEAST_IN_ARM / 2
    ):
        raise NotEstimableError(
            f"validation.shift: only {healthier.sum()} of {len(cohort)} patients lie {shift.healthier} the median "
            f"of {shift.covariate}, which leaves too few in an arm to train on."
        )
    labels: dict[str, str] = {}
    for name in study.rule_names:
        labels[name] = METHODS[name].label
        if name in unrobust_names(study):
            labels[unrobust_key(name)] = unrobust_key(METHODS[name].label)
    work = partial(fit_fold, cohort, study, variants=True)
    found = []
    for split, result in zip(splits, execution.map(work, splits, "Validating under shift"), strict=True):
        policies = [result.recommended[key] for key in labels]
        policies += [np.full(len(split.test), arm) for arm in range(cohort.n_arms)]
        found.append(yardstick.take(split.test).weighted_values(np.array(policies)))
    rows = []
    for label, own in zip(
        [*labels.values(), *map(single_arm_label, cohort.arm_labels)], np.transpose(found), strict=True
    ):
        mean, spread = (None, None) if yardstick.obstacle else mean_and_spread(own)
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
