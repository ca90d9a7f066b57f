"""P(arm | covariates): the one model of assignment."""

from collections.abc import Collection

import numpy as np
from scipy.special import chdtrc, logit

from reportgen.arrays import Bools, Floats, Ints
from reportgen.contracts.cohort import Cohort
from reportgen.encoding import Encoder
from reportgen.estimability import count_by_arm
from reportgen.numerics.clusters import less_cluster_means, varies_within
from reportgen.numerics.terms import (
    Dictionary,
    Regression,
    chi_squares,
    dependence_p_value,
    normal_scores,
    standardised,
)
from reportgen.scores.censoring import large_groups
from reportgen.scores.chances import modelled_chance

LEAST_PROPENSITY = 0.02  # the floor while a rule is being learned
UNBALANCED_AT = 0.001  # a randomised trial is this unlikely to be taken for a cohort
_LEAST_EXPECTED_IN_ARM = 10  # for a group to have allocation shares of its own


def allocation_strata(cohort: Cohort) -> Ints:
    """(n,) each large group is a stratum, and the small ones share stratum 0 unless their allocations differ.

    Size decides, never a group's own counts by arm: choosing by those would tie the weights to the arm.
    """
    if cohort.group is None:
        return np.zeros(len(cohort), int)
    counts = count_by_arm(cohort.group, cohort.arm, cohort.n_arms)
    sizes = counts.sum(axis=1)
    small = sizes * counts.sum(axis=0).min() / len(cohort) < _LEAST_EXPECTED_IN_ARM
    by_patient = cohort.cluster is None or varies_within(cohort.arm, cohort.cluster)
    if by_patient and (
        _allocations_differ(counts[small & (sizes > 0)]) or _confound(cohort, small[cohort.group])
    ):
        return cohort.group + 1
    return np.where(small[cohort.group], 0, cohort.group + 1)


def _allocations_differ(counts: Ints) -> bool:
    """By Pearson's χ², from (groups, arms)."""
    if len(counts) < 2:
        return False
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    statistic = ((counts - expected) ** 2 / np.where(expected > 0, expected, 1)).sum()
    return bool(chdtrc((len(counts) - 1) * (counts.shape[1] - 1), statistic) < UNBALANCED_AT)


def _confound(cohort: Cohort, rows: Bools) -> bool:
    """Whether a patient's arm goes with the outcomes of the rest of the group. Pooling would call that an effect."""
    if cohort.group is None or not rows.any():
        return False
    arm, group = cohort.arm[rows], cohort.group[rows]
    scores = [
        np.bincount(group, surprise) * np.bincount(group, outcome) - np.bincount(group, surprise * outcome)
        for outcome in (less_cluster_means(column[rows], arm) for column in outcome_columns(cohort).T)
        for surprise in ((arm == own) - np.mean(arm == own) for own in range(cohort.n_arms))
    ]
    return bool(scores and chdtrc(1, chi_squares([np.transpose(scores)]).max()) * len(scores) < UNBALANCED_AT)


def allocation_shares(cohort: Cohort) -> tuple[Floats, Bools]:
    """(n, arms) each arm's share of the patient's stratum; and (n,) whether the stratum compares the arms."""
    stratum = allocation_strata(cohort)
    counts = count_by_arm(stratum, cohort.arm, cohort.n_arms)
    lacking = counts.min(axis=1) == 0
    counts[lacking] = counts.sum(axis=0)
    return np.asarray(counts / counts.sum(axis=1, keepdims=True))[stratum], ~lacking[stratum]


def baseline_columns(cohort: Cohort, names: Collection[str], with_groups: bool = True) -> Dictionary:
    """The named baseline columns, and the large groups, whose products let each assign in its own way."""
    baseline = cohort.all_covariates
    encoder = Encoder.learn(baseline, frozenset(baseline.names).difference(names))
    z = encoder.transform(baseline.values)
    return Dictionary.of(np.hstack([z, large_groups(cohort)]) if with_groups else z)


def propensity(cohort: Cohort, names: Collection[str], shares: Floats, weights: Floats) -> Floats:
    """(n, arms): the strata's `shares`, moved by the named columns. Patients of weight 0 are not fitted."""
    if not names:
        return shares
    regressions = _of_each_arm(cohort, baseline_columns(cohort, names), shares, weights)
    chances = [modelled_chance(regression, np.flatnonzero(weights)) for regression in regressions]
    by_arm = np.column_stack([1 - chances[0], chances[0]] if cohort.n_arms == 2 else chances)
    return np.asarray(by_arm / by_arm.sum(axis=1, keepdims=True))


def imbalance_p_value(cohort: Cohort, columns: Dictionary, chances: Floats, weights: Floats) -> float:
    """Whether the columns predict the arm beyond what the `chances` (n, arms) already say."""
    regressions = _of_each_arm(cohort, columns, chances, weights)
    return min(
        len(regressions) * min(dependence_p_value(r, np.flatnonzero(weights)) for r in regressions), 1.0
    )


def _of_each_arm(cohort: Cohort, columns: Dictionary, chances: Floats, weights: Floats) -> list[Regression]:
    """Each arm against the rest. Two arms need only one regression."""
    regressions = []
    for arm in [1] if cohort.n_arms == 2 else range(cohort.n_arms):
        log_odds = logit(np.clip(chances[:, [arm]], 1e-9, 1 - 1e-9))
        given = log_odds - log_odds.mean() if np.ptp(log_odds) else log_odds[:, :0]
        regressions.append(
            Regression(columns, 1.0 * (cohort.arm == arm), True, given, weights, cohort.cluster)
        )
    return regressions


def outcome_columns(cohort: Cohort) -> Floats:
    """(n, k) standardised: the outcome's rank, each kind of event, and whether the outcome is known."""
    known = cohort.known
    rank = np.where(known, normal_scores(cohort.response, cohort.response[known]), 0.0)
    flags = [flag for flag in (cohort.event, cohort.competing, known) if flag is not None]
    columns = standardised(np.column_stack([rank, *flags]))
    return columns[:, columns.any(axis=0)]
