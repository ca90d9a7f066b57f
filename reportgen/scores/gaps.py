"""Missing outcomes and covariates: how likely each was to be recorded, and which gaps cannot be imputed."""

from collections.abc import Collection, Iterator

import numpy as np
from scipy.special import chdtrc

from reportgen.arrays import Bools, Floats
from reportgen.contracts.cohort import Cohort
from reportgen.numerics.regression import with_intercept
from reportgen.numerics.terms import Dictionary, Regression, chi_squares, normal_scores, standardised
from reportgen.scores.assignment import baseline_columns, imbalance_p_value
from reportgen.scores.chances import modelled_chance

_GAPS_DIFFER_AT = 0.002  # for all covariates together: by chance, a rule seldom loses one
_CONFOUNDS_AT = 0.05


def outcome_chance(cohort: Cohort, names: Collection[str], weights: Floats) -> Floats:
    """(n, arms) the chance that the outcome is known, given the named columns, under each arm."""
    if cohort.known.all():
        return np.ones((len(cohort), cohort.n_arms))
    nothing = np.zeros((len(cohort), 0))
    regression = Regression(
        baseline_columns(cohort, names), 1.0 * cohort.known, True, nothing, weights, cohort.cluster
    )
    arms = [np.flatnonzero((cohort.arm == arm) & (weights > 0)) for arm in range(cohort.n_arms)]
    return np.column_stack([modelled_chance(regression, rows) for rows in arms])


def gaps_by_name(cohort: Cohort) -> Iterator[tuple[str, Bools]]:
    """Each baseline column that is missing for some patients, but not for all."""
    baseline = cohort.all_covariates
    for name, gaps in zip(baseline.names, np.isnan(baseline.values).T, strict=True):
        if gaps.any() and not gaps.all():
            yield name, gaps


def gaps_differ_by_arm(cohort: Cohort, gaps: Bools, chances: Floats, n_tests: int = 1) -> bool:
    """Whether gaps go with the arm, in all patients or in those with some outcome.

    Such a gap arose after baseline, so an imputed value would carry news of the outcome under treatment.
    """
    outcome = _outcome_columns(cohort)
    surprise = (cohort.arm[:, None] == np.arange(cohort.n_arms)) - chances
    surprise = surprise[:, 1:] if cohort.n_arms == 2 else surprise
    candidates = np.hstack([surprise * column[:, None] for column in with_intercept(outcome).T])
    regression = Regression(
        Dictionary.of(outcome[:, :0]), 1.0 * gaps, True, outcome, np.ones(len(gaps)), cohort.cluster
    )
    design = with_intercept(outcome)
    statistics = chi_squares(regression.scores(candidates, design, *regression.residuals(design)))
    return bool(chdtrc(1, statistics.max()) * len(statistics) * n_tests < _GAPS_DIFFER_AT)


def confounds(cohort: Cohort, name: str, gaps: Bools, shares: Floats) -> bool:
    """Whether a column's known values predict the arm."""
    known = cohort.take(~gaps)
    columns = baseline_columns(known, [name])
    return imbalance_p_value(known, columns, shares[~gaps], np.ones(len(known))) < _CONFOUNDS_AT


def recorded_weights(cohort: Cohort, recorded: Bools) -> Floats:
    """(n,) with mean 1: zero for a patient who lacks something, and for the others one over their chance of having it.

    That chance may depend on the arm, the outcome and the complete covariates (missing at random).
    """
    if recorded.all() or not recorded.any():
        return 1.0 * recorded
    outcome, arms = (
        _outcome_columns(cohort),
        standardised(1.0 * (cohort.arm[:, None] == np.arange(1, cohort.n_arms))),
    )
    given = np.hstack([outcome, *(with_intercept(outcome) * arm[:, None] for arm in arms.T)])
    complete = set(cohort.all_covariates.names).difference(name for name, _ in gaps_by_name(cohort))
    everyone = np.ones(len(cohort))
    regression = Regression(
        baseline_columns(cohort, complete), 1.0 * recorded, True, given, everyone, cohort.cluster
    )
    weights = recorded / modelled_chance(regression, np.arange(len(cohort)))
    return np.asarray(weights / weights.mean())


def _outcome_columns(cohort: Cohort) -> Floats:
    """(n, k) standardised: the outcome's rank, each kind of event, and whether the outcome is known."""
    known = cohort.known
    rank = np.where(known, normal_scores(cohort.response, cohort.response[known]), 0.0)
    flags = [flag for flag in (cohort.event, cohort.competing, known) if flag is not None]
    columns = standardised(np.column_stack([rank, *flags]))
    return columns[:, columns.any(axis=0)]
