"""How patients came to be treated and observed. It is worked out once, for the whole study."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from reportgen.arrays import Bools, Floats, Ints
from reportgen.contracts.cohort import Cohort
from reportgen.scores.assignment import (
    LEAST_PROPENSITY,
    UNBALANCED_AT,
    allocation_shares,
    baseline_columns,
    imbalance_p_value,
    propensity,
)
from reportgen.scores.gaps import (
    confounds,
    gaps_by_name,
    gaps_differ_by_arm,
    outcome_chance,
    predicts_missing_outcomes,
    recorded_weights,
)


@dataclass(frozen=True)
class Design:
    shares: Floats  # (n, arms) of each arm in the patient's stratum
    propensity: Floats  # (n, arms)
    observed: Floats  # (n, arms) the chance that the outcome is known
    # (n,) with mean 1. Zero for a patient who lacks a confounder, or whose stratum lacks an arm; others stand in.
    weights: Floats
    usable: Bools  # (n,) a known outcome, and a weight
    observational: bool
    confounders: tuple[str, ...]  # the columns in the model of assignment
    imbalance_p_value: float  # for the columns that the study did not name under `propensity`
    incomplete_confounders: tuple[str, ...]  # of assignment, or of having a known outcome
    set_aside: frozenset[str]  # covariates whose gaps differ by arm, and which no rule or outcome model uses

    def take(self, rows: Ints | Bools) -> Self:
        by_patient = ("shares", "propensity", "observed", "weights", "usable")
        return replace(self, **{name: getattr(self, name)[rows] for name in by_patient})

    @property
    def chances(self) -> Floats:
        """(n, arms) of receiving each arm, and having a known outcome."""
        return self.propensity * self.observed

    @property
    def is_modelled(self) -> bool:
        return bool(self.confounders or (self.observed < 1).any())

    @property
    def training_chances(self) -> Floats:
        """(usable, arms) of each arm among the usable patients, with a floor."""
        chances = self.chances[self.usable]
        return np.asarray(np.maximum(chances / chances.sum(axis=1, keepdims=True), LEAST_PROPENSITY))


def design_of(cohort: Cohort, randomised: bool | None) -> Design:
    """Assignment depends on the study's `propensity` columns; and on all others, if they are seen to predict it."""
    names = cohort.all_covariates.names
    declared = cohort.propensity_covariates.names if cohort.propensity_covariates else []
    shares, compared = allocation_shares(cohort)
    gaps = dict(gaps_by_name(cohort))
    uneven = {name for name, own in gaps.items() if gaps_differ_by_arm(cohort, own, shares, len(gaps))}
    behind_missing = {name for name, own in gaps.items() if predicts_missing_outcomes(cohort, name, own)}

    def assignment(confounders: list[str]) -> tuple[Floats, Floats, list[str]]:
        # Imputed, such a column would leave its share of the bias behind.
        incomplete = [
            name
            for name, own in gaps.items()
            if name in behind_missing
            or (name in confounders and (name in uneven or confounds(cohort, name, own, shares)))
        ]
        recorded = ~np.any([np.zeros(len(cohort), bool), *(gaps[name] for name in incomplete)], axis=0)
        weights = recorded_weights(cohort, recorded)
        weights = weights * compared / np.mean(weights * compared)
        return propensity(cohort, confounders, shares, weights), weights, incomplete

    confounders = declared or (names if randomised is False else [])
    chances, weights, incomplete = assignment(confounders)
    others = [name for name in names if name not in confounders]
    p_value = _imbalance(cohort, others, uneven, chances, weights)
    if p_value < UNBALANCED_AT and not randomised:
        confounders = names
        chances, weights, incomplete = assignment(confounders)
    set_aside = frozenset(uneven.difference(incomplete))
    return Design(
        shares=shares,
        propensity=chances,
        observed=outcome_chance(cohort, set(names) - set_aside, weights),
        weights=weights,
        usable=cohort.known & (weights > 0),
        observational=bool(confounders) and not randomised,
        confounders=tuple(confounders),
        imbalance_p_value=p_value,
        incomplete_confounders=tuple(incomplete),
        set_aside=set_aside,
    )


def _imbalance(cohort: Cohort, names: list[str], uneven: set[str], chances: Floats, weights: Floats) -> float:
    """A column whose gaps differ by arm is tested among its known values, since the imputed ones differ anyway."""
    tests = [([name for name in names if name not in uneven], np.ones(len(cohort), bool))]
    tests += [([name], ~gaps) for name, gaps in gaps_by_name(cohort) if name in uneven and name in names]
    p_values = []
    for own, known in tests:
        if own:
            patients, standing_in = cohort.take(known), (weights * recorded_weights(cohort, known))[known]
            p_values.append(
                imbalance_p_value(patients, baseline_columns(patients, own), chances[known], standing_in)
            )
    return min(len(p_values) * min(p_values), 1.0) if p_values else 1.0
