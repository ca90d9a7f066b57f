"""Bayesian regression that finds out from the data how sparse and how large its effects are.

Each coefficient is zero or normal (spike and slab). The posterior is approximated by coordinate ascent, as in
Carbonetto and Stephens's varbvs, under several priors, which are then averaged by their evidence.
"""

import math
from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats
from reportgen.numerics.compiled import vectorised

_MOST_SWEEPS = 30
_NEGLIGIBLE = 0.02
_TOLERANCE = 1e-3  # in standard errors


@dataclass(frozen=True)
class Priors:
    inclusion: Floats  # (priors, p) the chance that a coefficient is not zero
    spread: Floats  # (priors, p) its standard deviation if so
    weight: Floats  # (priors,)


@dataclass(frozen=True)
class Posterior:
    mean: Floats  # (p,)
    inclusion: Floats  # (p,)
    weight: Floats  # (priors,)
    means: Floats  # (priors, p)
    kept: Floats  # (p,) the share of each coefficient's unshrunk estimate that survives
    log_evidence: float  # of the priors together
    each_log_evidence: Floats  # (priors,)


def shrink(information: Floats, moment: Floats, priors: Priors, start: Floats | None = None) -> Posterior:
    """The posterior for the log likelihood moment'β − β' information β / 2."""
    means = np.zeros(priors.spread.shape) if start is None else start.copy()
    inclusion = np.zeros_like(means)
    evidence = _ascend(information, moment, priors.inclusion, priors.spread**2, means, inclusion)
    precision = np.maximum(np.diag(information), 1e-12)
    each_kept = inclusion * precision * priors.spread**2 / (1 + precision * priors.spread**2)
    evidence += _dependence(information, each_kept)
    weight = priors.weight * np.exp(evidence - evidence.max())
    together = float(np.log(weight.sum()) + evidence.max())
    weight /= weight.sum()
    return Posterior(
        weight @ means, weight @ inclusion, weight, means, weight @ each_kept, together, evidence
    )


@vectorised
def _ascend(information, moment, chance, slab, means, inclusion) -> Floats:  # type: ignore[no-untyped-def]
    n_priors, p = means.shape
    evidence, fitted, residual = np.zeros(n_priors), np.zeros(p), np.zeros(p)
    variance, log_narrowing = np.zeros(p), np.zeros(p)
    for prior in range(n_priors):
        mean = means[prior]
        for j in range(p):
            variance[j] = 1 / (information[j, j] + 1 / slab[prior, j])
            log_narrowing[j] = math.log(variance[j] / slab[prior, j])
            total = 0.0
            for k in range(p):
                total += information[j, k] * mean[k]
            fitted[j] = total
        for _ in range(_MOST_SWEEPS):
            largest = 0.0
            for j in range(p):
                own, odds = information[j, j], chance[prior, j]
                residual[j] = moment[j] - fitted[j] + own * mean[j]
                included = odds
                if 0 < odds < 1:
                    log_factor = (log_narrowing[j] + residual[j] ** 2 * variance[j]) / 2
                    included = odds / (odds + (1 - odds) * math.exp(-log_factor))
                inclusion[prior, j] = included
                change = included * variance[j] * residual[j] - mean[j]
                if change != 0:
                    mean[j] += change
                    largest = max(largest, change * change * own)
                    for k in range(p):
                        fitted[k] += information[j, k] * change
            if largest < _TOLERANCE**2:
                break
        for j in range(p):
            evidence[prior] += mean[j] * (moment[j] - fitted[j] / 2)
            if chance[prior, j] > 0:
                # What the bound loses at this coordinate, beyond the likelihood at the mean.
                log_factor = (log_narrowing[j] + residual[j] ** 2 * variance[j]) / 2
                alone = log_factor + math.log(chance[prior, j] / inclusion[prior, j])
                evidence[prior] -= mean[j] * (residual[j] - information[j, j] * mean[j] / 2) - alone
    return evidence


@vectorised
def _dependence(information, kept) -> Floats:  # type: ignore[no-untyped-def]
    """What the bound misses by treating correlated coefficients as independent: exact for a normal prior.

    It is minus half the log determinant of the posterior's partial correlations, by Cholesky's method.
    """
    n_priors, p = kept.shape
    missed, live, scale, root = np.zeros(n_priors), np.zeros(p, np.int64), np.zeros(p), np.zeros((p, p))
    for prior in range(n_priors):
        n_live = 0
        for j in range(p):
            if kept[prior, j] > _NEGLIGIBLE:
                live[n_live], scale[n_live] = j, math.sqrt(kept[prior, j] / information[j, j])
                n_live += 1
        for j in range(n_live):
            for k in range(j + 1):
                rest = 1.0 if k == j else information[live[j], live[k]] * scale[j] * scale[k]
                for earlier in range(k):
                    rest -= root[j, earlier] * root[k, earlier]
                root[j, k] = math.sqrt(max(rest, 1e-12)) if k == j else rest / root[k, k]
            missed[prior] -= math.log(root[j, j])
    return missed
