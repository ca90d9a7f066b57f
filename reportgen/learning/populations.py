"""The patients among whom a rule must work: the trial's own, or the target's."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats
from reportgen.learning.training import TrainingSet, computed_once
from reportgen.policies.features import Features
from reportgen.scores.calibration import entropy_balance
from reportgen.scores.target_moments import features_of, moments_of_table

_SLACK = 0.02  # a fold need not match a table exactly, and steadier weights serve it better


@dataclass(frozen=True)
class Population:
    features: Features
    weights: Floats  # (rows,) with mean 1


@computed_once
def trial_population(training: TrainingSet) -> Population:
    values = training.enrolled.values
    same = len(values) == len(training.cohort)
    return Population(training.features if same else training.units.features(values), np.ones(len(values)))


@computed_once
def intended_population(training: TrainingSet) -> Population:
    """Those whom the saved rule is for: the target's rows, the trial reweighted to a table, or else the trial."""
    if len(training.target_rows):
        return Population(training.units.features(training.target_rows), np.ones(len(training.target_rows)))
    return (
        Population(training.features, table_weights(training))
        if training.target_table
        else trial_population(training)
    )


@computed_once
def table_weights(training: TrainingSet) -> Floats:
    """(n,) that give the training patients the figures of the target's table; all 1 without a table."""
    if not training.target_table:
        return np.ones(len(training.cohort))
    moments = moments_of_table(training.encoder, training.target_table)
    return entropy_balance(*features_of(moments, training.cohort.covariates.values), _SLACK).weights
