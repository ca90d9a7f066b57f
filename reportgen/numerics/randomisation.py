"""Whether a benefit depends on any of many covariates, tested by drawing the arms again.

Each statistic is studentised, so the test also holds where the arms differ in spread (Chung and Romano, 2013).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from reportgen.arrays import Floats

_DRAWS = 4000
# Blocks in one product. It saves memory, and OpenBLAS 0.3.34's Haswell kernel can crash on more, on Windows.
_AT_ONCE = 128
_EXPECTED_SIGNAL = (
    0.85  # the share of a true modifier's squared statistic that is signal, as at z of about 2.6
)
_FOR_ONE = 0.8  # of the test's level, spent on the strongest covariate; the rest goes to all of them together


@dataclass(frozen=True)
class Term:
    """A function of one covariate, with one degree of freedom."""

    scores: Floats  # (blocks,) totals over independent blocks of patients, with mean zero under the null
    prior: float  # relative to the covariate's other terms
    is_trend: bool  # whether many weak modifiers would act through such terms


@dataclass(frozen=True)
class Dependence:
    p_value: float
    evidence: Floats  # (covariates,) a log Bayes factor, which ranks them
    own_p_values: Floats  # (covariates,)
    adjusted_p_values: Floats  # (covariates,) against the strongest of all in each draw (Westfall and Young)


def dependence(covariates: Sequence[Sequence[Term]], chances: Floats) -> Dependence:
    """`chances` (blocks,) are of the arm that each block had. Row 0 of every array is the data, and the rest draws."""
    terms = [term for own in covariates for term in own]
    priors = np.array([term.prior / sum(other.prior for other in own) for own in covariates for term in own])
    scores = np.column_stack([term.scores / (np.linalg.norm(term.scores) or 1) for term in terms])
    # In the other arm, a score changes its sign and its weight. Signs alone would miss the skew of unequal arms.
    stays = np.random.default_rng(0).random((_DRAWS, len(scores)), np.float32) < chances
    stays[0] = True
    totals, variances = np.zeros((2, _DRAWS, len(terms)))
    for start in range(0, len(scores), _AT_ONCE):
        part = slice(start, start + _AT_ONCE)
        multipliers = np.where(stays[:, part], 1.0, chances[part] / (chances[part] - 1))
        totals += multipliers @ scores[part]
        variances += multipliers**2 @ scores[part] ** 2
    squares = totals**2 / np.maximum(variances, np.finfo(float).tiny)
    starts = np.cumsum([0, *map(len, covariates[:-1])])
    factors = priors * np.exp(_EXPECTED_SIGNAL * squares / 2)
    evidence = np.log(np.add.reduceat(factors, starts, axis=1)).round(9)
    strongest = evidence.max(axis=1)
    together = squares[:, [term.is_trend for term in terms]].sum(axis=1).round(9)
    combined = np.minimum(_tail_shares(strongest) / _FOR_ONE, _tail_shares(together) / (1 - _FOR_ONE))

    # Beyond every draw, Bonferroni's bound says how far beyond.
    bounds = np.minimum.reduceat(chdtrc(1, squares[0]) / priors, starts)
    return Dependence(
        p_value=float(_or_bound(np.mean(combined <= combined[0]), len(starts) * bounds.min() / _FOR_ONE)),
        evidence=evidence[0],
        own_p_values=_or_bound((evidence >= evidence[0]).mean(axis=0), bounds),
        adjusted_p_values=_or_bound((strongest[:, None] >= evidence[0]).mean(axis=0), len(starts) * bounds),
    )


def _tail_shares(statistics: Floats) -> Floats:
    return np.asarray(1 - np.searchsorted(np.sort(statistics), statistics) / len(statistics))


def _or_bound(p_values: Floats | np.floating, bounds: Floats) -> Floats:
    return np.asarray(np.where(p_values * _DRAWS < 1.5, np.minimum(p_values, bounds), p_values))
