"""A Bayesian average over the models in which one subgroup's benefit differs from everyone else's.

A subgroup is set by a threshold on one column, or on each of two. Such a model has one jump for each arm, so its
evidence has a closed form.
"""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.numerics.forest import to_bins
from reportgen.numerics.trees import N_BINS

_JUMP_SPREAD = 0.8  # in residual standard deviations
_ONE_THRESHOLD = 0.2  # the prior chance, against two
_MOST_COLUMNS = 5  # those likeliest alone; the pairs of the others carry next to no weight


@dataclass(frozen=True)
class SubgroupFit:
    effects: Floats  # (rows, arms - 1) against control, with mean 0
    log_evidence: float  # against a constant effect
    relevance: Floats  # (columns,) the posterior chance that each one sets the subgroup
    degrees_of_freedom: float


@dataclass(frozen=True)
class _Jumps:
    """The posterior of each subgroup's jumps, were it the one."""

    log_evidence: Floats  # (...)
    mean: Floats  # (arms - 1, ...)
    sum_of_squares: Floats  # (...) of the fitted values, expected


def fit_subgroups(x: Floats, contrasts: Floats, residual: Floats, chances: Floats) -> SubgroupFit:
    """Fit to the first n rows, whose `residual` has unit noise. `chances` (columns,) is the prior, and sums to 1."""
    n, n_columns = len(residual), x.shape[1]
    bins = to_bins(x, n)
    # Turned to be uncorrelated, or several arms' shared control would count as evidence once for each.
    variances, axes = np.linalg.eigh(contrasts.T @ contrasts)
    turn = axes * np.sqrt(variances.mean() / variances) @ axes.T
    contrasts = contrasts @ turn
    precision = contrasts.T**2
    total = precision.sum(axis=1)
    score = contrasts.T * residual
    score -= precision * (score.sum(axis=1) / total)[:, None]

    def below(cells: Ints, size: int) -> Floats:
        """(2, arms - 1, len(cells), size) each cell's total score and precision."""
        return np.array(
            [
                [[np.bincount(own[:n], each, size) for own in cells] for each in part]
                for part in (score, precision)
            ]
        )

    # A column's cuts share its chance equally. There is one above each bin in use but the last.
    in_use = np.array([np.bincount(own[:n], minlength=N_BINS) > 0 for own in bins])
    in_use[np.arange(n_columns), bins[:, :n].max(axis=1)] = False
    prior = chances[:, None] * in_use / np.maximum(in_use.sum(axis=1, keepdims=True), 1)
    one = _jumps(below(bins, N_BINS).cumsum(axis=-1), total)
    alone = prior * np.exp(one.log_evidence - one.log_evidence.max())

    likeliest = np.argsort(-np.log(alone.sum(axis=1) + 1e-300).round(6), kind="stable")[:_MOST_COLUMNS]
    first, second = (likeliest[each] for each in np.triu_indices(len(likeliest), 1))
    cells = bins[first].astype(np.int16) * N_BINS + bins[second]
    table = below(cells, N_BINS**2).reshape(2, len(total), len(cells), N_BINS, N_BINS).cumsum(-1).cumsum(-2)
    low, left, top = table, table[..., -1:], table[..., -1:, :]
    two = _jumps(
        np.stack([low, left - low, top - low, table[..., -1:, -1:] - left - top + low], axis=2), total
    )

    peak = max(one.log_evidence.max(), two.log_evidence.max(initial=0))
    alone = _ONE_THRESHOLD * prior * np.exp(one.log_evidence - peak)
    # Each pair comes in two orders, and has four corners.
    paired = (
        (1 - _ONE_THRESHOLD)
        / 2
        * prior[first, :, None]
        * prior[second, None]
        * np.exp(two.log_evidence - peak)
    )
    evidence = alone.sum() + paired.sum()
    alone, paired = alone / evidence, paired / evidence

    steps = _from_the_top(alone * one.mean, -1)
    low, left, top, high = np.moveaxis(paired * two.mean, 1, 0)
    corners = _from_the_top(_from_the_top(low - left - top + high, -1), -2)
    corners += _from_the_top((left - high).sum(axis=-1, keepdims=True), -2)
    corners += _from_the_top((top - high).sum(axis=-2, keepdims=True), -1)
    effects = np.zeros((len(total), len(x)))
    for column, own in enumerate(bins):
        effects += steps[:, column, own]
    for pair, own in enumerate(cells):
        effects += corners[:, pair].reshape(len(total), -1)[:, own]
    effects -= ((effects[:, :n] * precision).sum(axis=1) / total)[:, None]

    of_pair = paired.sum(axis=(0, 2, 3))
    relevance = alone.sum(axis=1) + np.bincount(np.append(first, second), np.tile(of_pair, 2), n_columns)
    # By Tweedie's formula, a posterior mean's degrees of freedom are the posterior variance of the fitted values.
    expected = np.sum(alone * one.sum_of_squares) + np.sum(paired * two.sum_of_squares)
    freedom = expected - np.sum(precision * effects[:, :n] ** 2)
    return SubgroupFit(effects.T @ turn, float(np.log(evidence) + peak), relevance, float(freedom))


def _jumps(sums: Floats, total: Floats) -> _Jumps:
    """From each subgroup's (2, arms - 1, ...) totals. The average effect is fitted too, and takes its share."""
    score, precision = sums
    information = precision * (1 - (precision.T / total).T)
    variance = 1 / (information + _JUMP_SPREAD**-2)
    mean = score * variance
    log_evidence = (np.log(variance / _JUMP_SPREAD**2) + score * mean).sum(axis=0) / 2
    return _Jumps(log_evidence, mean, (information * (variance + mean**2)).sum(axis=0))


def _from_the_top(values: Floats, axis: int) -> Floats:
    return np.flip(np.flip(values, axis).cumsum(axis), axis)
