"""The benefit within parts of the population. No part drops the patients who have a gap."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from reportgen.arrays import Bools, Floats
from reportgen.contracts.base import Estimate
from reportgen.contracts.benefit import Band
from reportgen.contracts.cohort import CovariateSpec
from reportgen.contracts.findings import Subgroup
from reportgen.contracts.limits import LEAST_SHOWN
from reportgen.contracts.privacy import two_values
from reportgen.trial import Trial

MISSING = "Missing"
_MOST_LEVELS = 12
_STOOD_IN_FOR = "These patients cannot be compared among themselves, so those with a value stand in for them."


def benefit_among(trial: Trial, members: Floats, arm: int) -> Estimate:
    """Of an arm over control. `members` (n,) is each patient's weight in the part, and zero outside it."""
    evaluator, seen = trial.outcome_evaluator, (members > 0) & trial.design.usable
    if np.bincount(trial.cohort.arm[seen], minlength=trial.cohort.n_arms)[[0, arm]].min() < LEAST_SHOWN:
        return Estimate(reason=f"An arm has fewer than {LEAST_SHOWN} of these patients.")
    if np.ptp(evaluator.observed[seen]) == 0:
        return Estimate(reason="The outcome does not vary among these patients.")
    return evaluator.among(members).difference(arm, 0)


def baseline_subgroups(trial: Trial, arm: int) -> list[Subgroup]:
    """Every covariate's levels or halves."""
    return [
        Subgroup(covariate=spec.label, level=band.label, n=band.n, benefit=band.benefits[0])
        for index, spec in enumerate(trial.cohort.covariates.specs)
        for band in bands(trial, index, 2, [arm])
    ]


def bands(trial: Trial, covariate: int, n_bands: int, arms: Sequence[int] = ()) -> list[Band]:
    """The benefit of `arms`, by default all but control, along a covariate. Any patients with a gap come last."""
    spec, values = trial.cohort.covariates.specs[covariate], trial.cohort.covariates.values[:, covariate]
    gaps, arms = np.isnan(values), arms or range(1, trial.cohort.n_arms)
    weights = trial.stand_in_weights(gaps)

    def band(label: str, rows: Bools) -> Band:
        members = rows * (1.0 if weights is None else weights)
        benefits = [benefit_among(trial, members, arm) for arm in arms]
        return Band(label=label, n=int(rows.sum()), benefits=benefits)

    found = [band(label, rows) for label, rows in _levels_or_ranges(spec, values, n_bands)]
    if weights is not None:
        stood_in_for = [Estimate(reason=_STOOD_IN_FOR)] * len(arms)
        found.append(Band(label=MISSING, n=int(gaps.sum()), benefits=stood_in_for))
    elif gaps.any():
        found.append(band(MISSING, gaps))
    return found


def _levels_or_ranges(spec: CovariateSpec, values: Floats, n_ranges: int) -> Iterator[tuple[str, Bools]]:
    """A factor's commonest levels, or a number cut at its quantiles."""
    known = values[~np.isnan(values)]
    if spec.levels is not None:
        counts = np.bincount(known.astype(int), minlength=len(spec.levels))
        for level in sorted(np.argsort(-counts, kind="stable")[:_MOST_LEVELS]):
            yield spec.levels[level], values == level
    elif both := two_values(known):
        yield from ((f"{value:g}", values == value) for value in both)
    elif len(distinct := np.unique(known)) > 2:
        quantiles = np.quantile(known, np.arange(1, n_ranges) / n_ranges, method="lower")
        cuts = sorted({_shortened(min(cut, distinct[-2]), distinct) for cut in quantiles})
        shown = [f"{cut:.10g}".replace("-", "−", cut < 0) for cut in cuts]
        labels = [f"≤ {shown[0]}", *(f"> {low} to {high}" for low, high in pairwise(shown)), f"> {shown[-1]}"]
        for label, (low, high) in zip(labels, pairwise([-np.inf, *cuts, np.inf]), strict=True):
            yield label, (values > low) & (values <= high)


def _shortened(cut: float, distinct: Floats) -> float:
    """To four figures, unless nobody would then be left on one side."""
    short = float(f"{cut:.4g}")
    return short if distinct[0] <= short < distinct[-1] else float(cut)
