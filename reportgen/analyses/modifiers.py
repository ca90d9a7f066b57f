"""Does the benefit vary between patients, and with what? The doubly robust scores against each covariate."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from reportgen.analyses.subgroups import bands
from reportgen.arrays import Floats, Ints
from reportgen.contracts.benefit import Modifier
from reportgen.contracts.cohort import Cohort, Covariates, CovariateSpec
from reportgen.contracts.findings import HeterogeneityTest
from reportgen.encoding import RARE_LEVEL
from reportgen.estimability import count_by_arm
from reportgen.evaluation import Evaluator
from reportgen.numerics.randomisation import Term, dependence
from reportgen.scores.held_out import LEAST_CHANCE
from reportgen.trial import Trial

_METHOD = "a randomisation test of the doubly robust benefit against each covariate, and against all together"
_MOST_BLOCKS = 500  # of patients or clusters, whose arms are drawn again together
_STEPS = (0.1, 0.25, 0.5, 0.75, 0.9)  # quantiles
_TREND = 0.6  # the prior chance that a number which modifies the benefit does so steadily
_BEND = 0.1  # that it acts alike at both ends; the steps share the rest
_N_DRAWN = 3
_N_BANDS = 4


def find_modifiers(trial: Trial, n_drawn: int = _N_DRAWN) -> tuple[HeterogeneityTest, list[Modifier]]:
    """The global test, and the covariates by their evidence. The first `n_drawn` get the benefit along them."""
    evaluator, covariates = trial.outcome_evaluator, trial.cohort.covariates
    blocks, chances = _blocks(trial.cohort, trial.design.propensity)
    terms = {} if evaluator.obstacle else _terms(evaluator, covariates, trial.design.set_aside, blocks)
    if not terms:
        reason = evaluator.obstacle or "No covariate varies enough between the patients."
        return HeterogeneityTest(p_value=None, reason=reason, method=_METHOD), []
    found, tested = dependence(list(terms.values()), chances), list(terms)
    modifiers = [
        Modifier(
            covariate=covariates.specs[tested[position]].name,
            label=covariates.specs[tested[position]].label,
            p_value=found.own_p_values[position],
            adjusted_p_value=found.adjusted_p_values[position],
            bands=bands(trial, tested[position], _N_BANDS) if rank < n_drawn else [],
        )
        for rank, position in enumerate(np.argsort(-found.evidence, kind="stable"))
    ]
    return HeterogeneityTest(p_value=found.p_value, method=_METHOD), modifiers


def _blocks(cohort: Cohort, propensity: Floats) -> tuple[Ints, Floats]:
    """(n,) each patient's block of units that share an arm and a like chance of it; and (blocks,) that chance.

    It is the chance in a choice between control and another arm. For clusters that hold several arms, it is a half.
    """
    unit = np.arange(len(cohort)) if cohort.cluster is None else np.unique_inverse(cohort.cluster)[1]
    has_arm = count_by_arm(unit, cohort.arm, cohort.n_arms) > 0
    is_mixed = has_arm.sum(axis=1) > 1
    kind = np.where(is_mixed, cohort.n_arms, has_arm.argmax(axis=1))
    own = propensity[np.arange(len(cohort)), cohort.arm]
    other = np.where(cohort.arm == 0, propensity[:, 1:].mean(axis=1), propensity[:, 0])
    chances = np.clip(own, LEAST_CHANCE, None) / np.clip([own, other], LEAST_CHANCE, None).sum(axis=0)
    chances = np.where(is_mixed, 0.5, np.bincount(unit, chances) / np.bincount(unit)).round(9)

    order = np.lexsort([np.random.default_rng(0).permutation(len(kind)), chances])
    size, leader = math.ceil(len(kind) / _MOST_BLOCKS), np.empty(len(kind), int)
    for alike in (order[kind[order] == each] for each in np.unique(kind)):
        leader[alike] = alike[np.arange(len(alike)) // size * size]
    block = np.unique_inverse(leader)[1]
    return block[unit], np.bincount(block, chances) / np.bincount(block)


def _terms(
    evaluator: Evaluator, covariates: Covariates, set_aside: frozenset[str], blocks: Ints
) -> dict[int, list[Term]]:
    """By the covariate's position. A patient with a gap adds nothing to that covariate's terms."""
    sampling, benefits = evaluator.sampling, evaluator.scores.benefits
    shares, patients = sampling.shares, np.arange(len(benefits))
    residuals = shares[:, None] * (benefits - shares @ benefits)
    by_block = [csr_array((own, (blocks, patients))) for own in residuals.T]
    terms: dict[int, list[Term]] = {}
    for index in np.argsort(covariates.names).tolist():
        spec, values = covariates.specs[index], covariates.values[:, index]
        known = ~np.isnan(values) & (shares > 0)
        for shape, prior, is_trend in () if spec.name in set_aside else _shapes(spec, values[known]):
            centred = np.zeros(len(patients))
            centred[known] = shape - np.average(shape, weights=shares[known])
            terms.setdefault(index, []).extend(Term(totals @ centred, prior, is_trend) for totals in by_block)
    return terms


def _shapes(spec: CovariateSpec, values: Floats) -> Iterator[tuple[Floats, float, bool]]:
    """The ways in which a covariate might act, each with its prior weight, and whether it is a trend."""
    distinct, position, counts = np.unique(values, return_inverse=True, return_counts=True)
    if len(values) - counts.max(initial=0) < RARE_LEVEL:
        return
    if len(distinct) == 2:
        yield 1.0 * position, 1.0, True
    elif spec.levels:
        for level in np.flatnonzero(counts >= RARE_LEVEL):
            yield 1.0 * (position == level), float(counts[level]), True
    else:
        reached = np.cumsum(counts) / len(values)
        ranks = (reached - counts / len(values) / 2)[position]
        yield ranks, _TREND, True
        yield (ranks - 0.5) ** 2, _BEND, False
        cuts = np.unique([np.abs(reached[:-1] - share).round(9).argmin() for share in _STEPS])
        for cut in cuts:
            yield 1.0 * (position > cut), (1 - _TREND - _BEND) / len(cuts), False
