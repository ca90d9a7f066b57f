"""This program's extension: MiLD-tuned on covariates chosen one at a time, with a factor's levels kept together, and
a charge for each.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from reportgen.arrays import Bools, Floats, Ints
from reportgen.learning.benefit_sample import BenefitSample, benefit_sample
from reportgen.learning.burden import within_cap
from reportgen.learning.classes import as_fitted, between_two_arms
from reportgen.learning.populations import intended_population
from reportgen.learning.training import Fitted, TrainingSet, computed_once
from reportgen.learning.tuned import tuned_hyperplane

ABOUT = {"label": "MiLD-sparse", "several_arms": False, "weighs_burden": True, "asks_only_for_used": True}

_LONGEST_PATH = 8
_WORTH_A_COVARIATE = 0.01  # of the benefit at stake


@dataclass(frozen=True)
class Step:
    added: int  # the covariate
    fitted: Fitted  # before any cap
    kept: float  # the share of the benefit at stake that the rule is estimated to keep


def most_covariates(training: TrainingSet) -> int:
    return min(training.settings.max_covariates or _LONGEST_PATH, len(training.units.covariates))


def fit(training: TrainingSet) -> Fitted:
    """The step with the best estimated value, once each covariate is charged for."""
    steps = path(training)
    return steps[
        int(np.argmax([step.kept - _WORTH_A_COVARIATE * size for size, step in enumerate(steps)]))
    ].fitted


@computed_once
def path(training: TrainingSet) -> list[Step]:
    """The rule on one covariate, on two, and so on."""
    if not training.z.shape[1]:
        return []
    sample, owner = (
        benefit_sample(training),
        np.array([column.covariate for column in training.encoder.columns]),
    )
    net = sample.benefits[:, 1] - training.burden[1]
    stake, steps = net * sample.weights, []
    chosen = np.zeros(len(owner), bool)
    for covariate in _forward_order(sample, net, owner, most_covariates(training)):
        chosen = chosen | (owner == covariate)
        fitted = _fit_on(training, sample, chosen)
        capped = within_cap(fitted, training.settings.max_share, intended_population(training))
        kept = stake @ capped.policy.choose(sample.features) / (np.abs(stake).sum() or 1)
        steps.append(Step(covariate, fitted, float(kept)))
    return steps


def _fit_on(training: TrainingSet, sample: BenefitSample, chosen: Bools) -> Fitted:
    own = sample.on_columns(chosen)
    plane = between_two_arms(training, own.z, own.benefits, partial(tuned_hyperplane, own))
    slopes = np.zeros(len(chosen))
    slopes[chosen] = plane.slopes
    return as_fitted(training, replace(plane, slopes=slopes), sample.spread)


def _forward_order(sample: BenefitSample, benefit: Floats, owner: Ints, most: int) -> list[int]:
    """Each next covariate is the one that explains most of the remaining benefit, with a sign that is allowed."""
    centred = (sample.z - np.average(sample.z, axis=0, weights=sample.weights)) * np.sqrt(sample.weights)[
        :, None
    ]
    gram = centred.T @ centred + np.eye(len(owner))
    moment = (benefit * np.sqrt(sample.weights)) @ centred
    order: list[int] = []

    def explained(covariate: int) -> tuple[bool, float]:
        columns = np.isin(owner, [*order, covariate])
        slopes = np.linalg.solve(gram[columns][:, columns], moment[columns])
        allowed = (slopes * sample.signs[columns])[owner[columns] == covariate] >= 0
        return bool(allowed.all()), float(slopes @ moment[columns])

    while len(order) < most and (
        left := [int(index) for index in dict.fromkeys(owner) if index not in order]
    ):
        order.append(max(left, key=explained))
    return order
