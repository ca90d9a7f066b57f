"""Subgroups and stated rules may use columns that the design never examined. Do those go with the arm?"""

from collections.abc import Iterator

import numpy as np

from reportgen.arrays import Floats
from reportgen.contracts.cautions import Caution
from reportgen.contracts.filters import columns_of
from reportgen.inference import estimate_mean
from reportgen.stated import Fixed, with_gaps
from reportgen.trial import Trial

_UNEVEN_AT = 0.001
_WHY = (
    "differs between the arms by more than chance. A column that it uses may have been recorded after treatment "
    "began, or may be a confounder that is not among the covariates. Either would bias its results."
)


def balance_cautions(trial: Trial, rules: dict[str, Fixed]) -> Iterator[Caution]:
    cohort = trial.cohort
    examined = set(cohort.all_covariates.names)
    for name, member in cohort.subgroups.items():
        if set(columns_of(trial.study.subgroups[name])) - examined and _goes_with_arm(trial, member):
            yield Caution(code="uneven-groups", message=f"Who is in the subgroup “{name}” {_WHY}")
    for name, stated in cohort.stated.items():
        advice = np.where(with_gaps(stated), np.nan, rules[name].wanted)
        if stated.rule.uses() - examined and _goes_with_arm(trial, advice):
            yield Caution(code="uneven-groups", message=f"What the rule “{name}” recommends {_WHY}")


def _goes_with_arm(trial: Trial, values: Floats) -> bool:
    """A score test against each patient's chance of each arm. A gap adds nothing."""
    sampling, known = trial.outcome_evaluator.sampling, ~np.isnan(values)
    if not sampling.shares[known].any():
        return False
    centred = np.where(known, values - np.average(values[known], weights=sampling.shares[known]), 0.0)
    for arm, chance in enumerate(trial.design.propensity.T):
        found = estimate_mean(
            centred * ((trial.cohort.arm == arm) - chance),
            sampling,
            # A few patients who all had the commoner arm would show almost no variance of their own.
            least_variance=float((sampling.shares * centred) ** 2 @ (chance * (1 - chance))),
            level=1 - _UNEVEN_AT,
        )
        if (found.lower or 0.0) > 1e-12 or (found.upper or 0.0) < -1e-12:
            return True
    return False
