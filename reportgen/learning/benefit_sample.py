"""The stacked benefits of the patients whom a tuned rule is for: the target's if there is one, else the trial's."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from reportgen.arrays import Bools, Floats
from reportgen.learning.classes import slope_signs
from reportgen.learning.populations import table_weights
from reportgen.learning.training import TrainingSet, computed_once
from reportgen.policies.features import Features

_MOST_ROWS = 50_000
_LEAST_RELEVANCE = 0.01


@dataclass(frozen=True)
class BenefitSample:
    features: Features  # the rows as policies read them
    z: Floats  # (rows, p) with wild values pulled in, and divided by `spread`
    weights: Floats  # (rows,) with mean 1
    benefits: Floats  # (rows, arms) over control, before any burden
    residuals: Floats  # (rows, arms) the doubly robust benefits less those; zero for a target's rows
    spread: Floats  # (p,) of the standardised columns without their wild values
    relevance: Floats  # (p,) the posterior chance that each column modifies the effect
    signs: Floats  # (p,)
    varies: float  # the posterior chance that any does
    uncertainty: float  # the standard error of these patients' average benefit

    def on_columns(self, columns: Bools) -> Self:
        return replace(
            self,
            z=self.z[:, columns],
            spread=self.spread[columns],
            relevance=self.relevance[columns],
            signs=self.signs[columns],
        )


@computed_once
def benefit_sample(training: TrainingSet) -> BenefitSample:
    stack, own = training.first_stage.stack, training.first_stage.stack_rows
    if len(training.target_rows):
        values, z, benefits = training.target_rows, training.target_z, stack.benefits[len(own) :]
        weights: Floats = np.ones(len(z))
        observed = benefits
    else:
        values, z, benefits = training.cohort.covariates.values[own], training.z[own], stack.benefits
        weights = table_weights(training)[own]
        observed = training.scores.values[own] - training.scores.values[own, :1]
    rows = np.sort(np.random.default_rng(training.seed).permutation(len(z))[:_MOST_ROWS])
    tamed, spread = _winsorised(z[rows], training.z[:: len(training.z) // _MOST_ROWS + 1])
    relevance = dict(zip(training.models.encoder.columns, stack.relevance, strict=True))
    unexplained = training.scores.benefits[own] - stack.benefits[: len(own), 1:]
    return BenefitSample(
        features=training.units.features(values[rows]),
        z=tamed / spread,
        spread=spread,
        weights=weights[rows],
        benefits=benefits[rows],
        residuals=observed[rows] - benefits[rows],
        relevance=np.maximum([relevance[column] for column in training.encoder.columns], _LEAST_RELEVANCE),
        signs=slope_signs(training),
        varies=stack.varies,
        uncertainty=float(unexplained.std(axis=0).mean() / np.sqrt(len(own))),
    )


def _winsorised(z: Floats, reference: Floats) -> tuple[Floats, Floats]:
    """Pull in values far beyond the others, one of which would otherwise squeeze its column to nothing."""
    low, high = np.quantile(reference, [0.01, 0.99], axis=0)
    reach = np.where(high > low, high - low, np.inf)
    spread = np.clip(reference, low - reach, high + reach).std(axis=0)
    return np.clip(z, low - reach, high + reach), np.where(spread > 0, spread, 1.0)
