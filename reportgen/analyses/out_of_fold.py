"""Outcomes by the arm that each patient was recommended while held out."""

import numpy as np

from reportgen.analyses.samples import describe_sample
from reportgen.analyses.weighted import WeightedPatients
from reportgen.arrays import Ints
from reportgen.contracts.findings import OutOfFold, RecommendedGroup
from reportgen.scores.assignment import LEAST_PROPENSITY
from reportgen.trial import Trial
from reportgen.validation import CrossValidation


def commonest_arm(recommended: Ints, n_arms: int) -> Ints:
    """Each patient's commonest recommendation over the repeats. The first repeat breaks a tie."""
    votes = [(recommended == arm).sum(axis=0) + (recommended[0] == arm) / 2 for arm in range(n_arms)]
    return np.asarray(np.argmax(votes, axis=0))


def out_of_fold(trial: Trial, validation: CrossValidation) -> OutOfFold:
    """Of the primary rule or, if that sends everyone to one arm, of the first rule that does not."""
    study, design, labels = trial.study, trial.design, trial.cohort.arm_labels
    judged = {
        name: own for name in study.rule_names if not (own := validation.recommendations(name)).obstacle
    }
    if not judged:
        return OutOfFold(rule=study.rules.primary, accordance=[], groups=[])
    each = {name: commonest_arm(own.arms, len(labels)) for name, own in judged.items()}
    name = next((name for name, arms in each.items() if np.ptp(arms)), next(iter(each)))
    weights = trial.evaluator.of(judged[name]).sampling.weights
    # Unweighted, accordance would mostly mean being recommended the larger arm, and so reflect prognosis.
    chances = np.maximum(design.chances[trial.evaluator.scores.received], LEAST_PROPENSITY)
    patients = WeightedPatients.by_design(trial, weights / chances)
    recommended, received = each[name][design.usable], patients.cohort.arm
    return OutOfFold(
        rule=name,
        accordance=[
            describe_sample("Received the arm recommended", patients, recommended == received, study),
            describe_sample("Received another arm", patients, recommended != received, study),
        ],
        groups=[
            RecommendedGroup(
                recommended=labels[chosen],
                n=int(np.sum(recommended == chosen)),
                by_arm=[
                    describe_sample(label, patients, (recommended == chosen) & (received == arm), study)
                    for arm, label in enumerate(labels)
                ],
            )
            for chosen in np.unique(recommended)
        ],
    )
