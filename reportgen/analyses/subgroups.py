"""The benefit within parts of the population. No part drops the patients who have a gap."""

from collections.abc import Iterator

import numpy as np

from reportgen.arrays import Bools, Floats
from reportgen.contracts.base import Estimate
from reportgen.contracts.cohort import CovariateSpec
from reportgen.contracts.findings import Subgroup
from reportgen.contracts.privacy import two_values
from reportgen.scores.gaps import gaps_differ_by_arm, recorded_weights
from reportgen.trial import Trial

_LEAST_IN_ARM = 5
_MOST_LEVELS = 12
_STOOD_IN_FOR = "These patients cannot be compared among themselves, so those with a value stand in for them."


def stand_in_weights(trial: Trial, gaps: Bools) -> Floats | None:
    """(n,) by which the patients with a value also stand for those with a gap. None if the gaps can stand alone.

    Gaps that differ by arm arose after baseline, and selecting on them would break the comparison.
    """
    if not gaps.any() or gaps.all():
        return None
    if not trial.design.weights[gaps].any():
        return 1.0 * ~gaps
    differ = gaps_differ_by_arm(trial.cohort, gaps, trial.design.propensity)
    return recorded_weights(trial.cohort, ~gaps) if differ else None


def benefit_among(trial: Trial, members: Floats, arm: int) -> Estimate:
    """Of an arm over control. `members` (n,) is each patient's weight in the part, and zero outside it."""
    evaluator, seen = trial.evaluator, (members > 0) & trial.design.usable
    if np.bincount(trial.cohort.arm[seen], minlength=trial.cohort.n_arms)[[0, arm]].min() < _LEAST_IN_ARM:
        return Estimate(reason=f"An arm has fewer than {_LEAST_IN_ARM} of these patients.")
    if np.ptp(evaluator.observed[seen]) == 0:
        return Estimate(reason="The outcome does not vary among these patients.")
    return evaluator.among(members).difference(arm, 0)


def baseline_subgroups(trial: Trial, arm: int) -> list[Subgroup]:
    found, covariates = [], trial.cohort.covariates
    for spec, values in zip(covariates.specs, covariates.values.T, strict=True):
        gaps = np.isnan(values)
        weights = stand_in_weights(trial, gaps)
        for level, rows in _halves_or_levels(spec, values):
            benefit = benefit_among(trial, rows * (1.0 if weights is None else weights), arm)
            found.append(Subgroup(covariate=spec.label, level=level, n=int(rows.sum()), benefit=benefit))
        if gaps.any():
            benefit = (
                benefit_among(trial, 1.0 * gaps, arm) if weights is None else Estimate(reason=_STOOD_IN_FOR)
            )
            found.append(Subgroup(covariate=spec.label, level="Missing", n=int(gaps.sum()), benefit=benefit))
    return found


def _halves_or_levels(spec: CovariateSpec, values: Floats) -> Iterator[tuple[str, Bools]]:
    """A factor's commonest levels, or a number either side of its median."""
    known = values[~np.isnan(values)]
    if spec.levels is not None:
        counts = np.bincount(known.astype(int), minlength=len(spec.levels))
        for level in sorted(np.argsort(-counts, kind="stable")[:_MOST_LEVELS]):
            yield spec.levels[level], values == level
    elif both := two_values(known):
        yield from ((f"{value:g}", values == value) for value in both)
    elif len(distinct := np.unique(known)) > 2:
        cut = min(float(np.quantile(known, 0.5, method="lower")), distinct[-2])
        short = float(f"{cut:.4g}")
        cut = short if distinct[0] <= short < distinct[-1] else cut
        shown = f"{cut:.10g}".replace("-", "−", cut < 0)
        yield f"≤ {shown}", values <= cut
        yield f"> {shown}", values > cut
