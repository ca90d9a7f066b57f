"""Missing outcomes and covariates: how likely each was to be recorded, and which gaps cannot be imputed."""

from collections.abc import Collection, Iterator

import numpy as np
from scipy.special import chdtrc

from reportgen.arrays import Bools, Floats
from reportgen.contracts.cohort import Cohort
from reportgen.numerics.regression import with_intercept
from reportgen.numerics.terms import (
    Dictionary,
    Regression,
    chi_squares,
    dependence_p_value,
)
from reportgen.scores.assignment import baseline_columns, imbalance_p_value, outcome_columns
from reportgen.scores.chances import modelled_chance

_GAPS_DIFFER_AT = 0.002  # for all covariates together: by chance, a rule seldom loses one
_CONFOUNDS_AT = 0.05
_PREDICTS_MISSING_AT = 0.001  # a false finding would cost a trial its patients with that gap
_FEW_MISSING = 0.03  # of an arm's outcomes: so few leave little bias, whatever is imputed
_NEARLY_COMPLETE = 0.1  # of the patients may lack the column
_MOST_ROWS = 50_000


def outcome_chance(cohort: Cohort, names: Collection[str], weights: Floats) -> Floats:
    """(n, arms) the chance that the outcome is known, given the named columns, under each arm."""
    if cohort.known.all():
        return np.ones((len(cohort), cohort.n_arms))
    regression = _of_known_outcomes(cohort, baseline_columns(cohort, names), weights)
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
    outcome = outcome_columns(cohort)
    surprise = (cohort.arm[:, None] == np.arange(cohort.n_arms)) - chances
    surprise = surprise[:, 1:] if cohort.n_arms == 2 else surprise
    candidates = np.hstack([surprise * column[:, None] for column in with_intercept(outcome).T])
    # Gaps that follow a baseline trait would otherwise seem to follow the outcome, and through it the arm.
    rows = np.arange(len(gaps))[:: len(gaps) // _MOST_ROWS + 1]
    baseline = _explaining_gaps(cohort.take(rows), gaps[rows])
    design = with_intercept(np.hstack([outcome[rows], baseline.straight]))
    clusters = None if cohort.cluster is None else cohort.cluster[rows]
    regression = Regression(baseline, 1.0 * gaps[rows], True, outcome[rows], np.ones(len(rows)), clusters)
    statistics = chi_squares(regression.scores(candidates[rows], design, *regression.residuals(design)))
    return bool(chdtrc(1, statistics.max()) * len(statistics) * n_tests < _GAPS_DIFFER_AT)


def _explaining_gaps(cohort: Cohort, lacking: Bools) -> Dictionary:
    """The columns that are nearly complete, but for those whose own gaps are the ones to be explained."""
    unfit = {
        name for name, gaps in gaps_by_name(cohort) if gaps.mean() > _NEARLY_COMPLETE or lacking[gaps].all()
    }
    return baseline_columns(cohort, set(cohort.all_covariates.names) - unfit)


def predicts_missing_outcomes(cohort: Cohort, name: str, gaps: Bools) -> bool:
    """Whether a column's known values tell, in some arm, whose outcome is missing."""
    if cohort.known.all():
        return False
    known = cohort.take(~gaps)
    regression = _of_known_outcomes(
        known, baseline_columns(known, [name], with_groups=False), np.ones(len(known))
    )
    arms = [np.flatnonzero(known.arm == arm) for arm in range(known.n_arms)]
    return any(
        dependence_p_value(regression, rows) * len(arms) < _PREDICTS_MISSING_AT
        for rows in arms
        if _FEW_MISSING * len(rows) < np.sum(1 - regression.y[rows]) < len(rows)
    )


def _of_known_outcomes(cohort: Cohort, columns: Dictionary, weights: Floats) -> Regression:
    return Regression(columns, 1.0 * cohort.known, True, np.zeros((len(cohort), 0)), weights, cohort.cluster)


def confounds(cohort: Cohort, name: str, gaps: Bools, shares: Floats) -> bool:
    """Whether a column's known values predict the arm."""
    known = cohort.take(~gaps)
    columns = baseline_columns(known, [name])
    return imbalance_p_value(known, columns, shares[~gaps], np.ones(len(known))) < _CONFOUNDS_AT


def recorded_weights(cohort: Cohort, recorded: Bools) -> Floats:
    """(n,) with mean 1: zero for a patient who lacks something, and for the others one over their chance of having it.

    In each arm, that chance may depend on the outcome and the other covariates (missing at random).
    """
    if recorded.all() or not recorded.any():
        return 1.0 * recorded
    outcome = outcome_columns(cohort)
    columns = Dictionary.of(
        np.hstack([_explaining_gaps(cohort, ~recorded).straight, outcome])
    )  # for its steps
    regression = Regression(columns, 1.0 * recorded, True, outcome, np.ones(len(cohort)), cohort.cluster)
    weights = np.zeros(len(cohort))
    for own in (cohort.arm == arm for arm in np.unique(cohort.arm[recorded])):
        weights[own & recorded] = 1 / modelled_chance(regression, np.flatnonzero(own))[own & recorded]
    return np.asarray(weights / weights.mean())
