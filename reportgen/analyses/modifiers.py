"""Does the benefit vary between patients, and with what? The doubly robust scores against each covariate."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from reportgen.analyses.subgroups import bands
from reportgen.arrays import Floats
from reportgen.contracts.benefit import Modifier
from reportgen.contracts.cohort import Covariates, CovariateSpec
from reportgen.contracts.findings import HeterogeneityTest
from reportgen.encoding import RARE_LEVEL
from reportgen.evaluation import Evaluator
from reportgen.numerics.sign_flips import Term, dependence
from reportgen.trial import Trial

_METHOD = "a sign-flip test of the doubly robust benefit against each covariate, and against all together"
_MOST_BLOCKS = 500  # of patients or clusters, whose signs are flipped together
_STEPS = (0.1, 0.25, 0.5, 0.75, 0.9)  # quantiles
_TREND = 0.6  # the prior chance that a number which modifies the benefit does so steadily
_BEND = 0.1  # that it acts alike at both ends; the steps share the rest
_N_DRAWN = 3
_N_BANDS = 4


def find_modifiers(trial: Trial, n_drawn: int = _N_DRAWN) -> tuple[HeterogeneityTest, list[Modifier]]:
    """The global test, and the covariates by their evidence. The first `n_drawn` get the benefit along them."""
    evaluator, covariates = trial.outcome_evaluator, trial.cohort.covariates
    terms = {} if evaluator.obstacle else _terms(evaluator, covariates, trial.design.set_aside)
    if not terms:
        reason = evaluator.obstacle or "No covariate varies enough between the patients."
        return HeterogeneityTest(p_value=None, reason=reason, method=_METHOD), []
    found, tested = dependence(list(terms.values())), list(terms)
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


def _terms(evaluator: Evaluator, covariates: Covariates, set_aside: frozenset[str]) -> dict[int, list[Term]]:
    """By the covariate's position. A patient with a gap adds nothing to that covariate's terms."""
    sampling, benefits = evaluator.sampling, evaluator.scores.benefits
    shares, patients = sampling.shares, np.arange(len(benefits))
    blocks = (patients if sampling.clusters is None else sampling.clusters) % _MOST_BLOCKS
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
